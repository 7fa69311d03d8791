//! Output files, which appear whole or not at all.

use crate::Failure;
use crate::draft::Draft;
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

pub fn write_output(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    stream_output(path, |stream| stream.write_all(bytes).map_err(|error| cannot_write(path, error)))
}

/// Gives `write` a buffered stream to `path`, or to standard output for `-`.
/// An earlier file is replaced only once `write` has succeeded, and the new one has its permissions.
pub fn stream_output(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<(), Failure>) -> Result<(), Failure> {
    stream_copy(path, path, write)
}

/// As [`stream_output`], with the permissions of `original` if that is a file.
pub fn stream_copy(
    original: &Path,
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let failed = |error| cannot_write(path, error);
    let write_to = |stream: &mut dyn Write| {
        let mut buffered = BufWriter::with_capacity(64 << 10, stream);
        write(&mut buffered)?;
        buffered.flush().map_err(failed)
    };
    if path == Path::new("-") {
        return write_to(&mut io::stdout().lock());
    }
    let Some(target) = replaceable_file(path).map_err(failed)? else {
        return write_to(&mut File::options().append(true).open(path).map_err(failed)?);
    };
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let model = [original, path].into_iter().find_map(|path| fs::metadata(path).ok().filter(Metadata::is_file));
    let mut draft = Draft::create(folder, model.as_ref()).map_err(failed)?;
    write_to(&mut draft.file)?;
    draft.publish(folder, &target).map_err(failed)
}

/// The regular file that `path` leads to or would create. `None` for devices, pipes and open descriptors.
fn replaceable_file(path: &Path) -> io::Result<Option<PathBuf>> {
    /// As many as Linux follows.
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..=MOST_LINKS {
        match fs::symlink_metadata(&path) {
            Ok(metadata) if metadata.is_symlink() => {
                let folder = path.parent().unwrap_or(Path::new(""));
                // These links stand for open descriptors, and their text is no path to write to.
                if fs::canonicalize(folder)
                    .is_ok_and(|folder| folder.starts_with("/proc") || folder == Path::new("/dev"))
                {
                    return Ok(None);
                }
                path = folder.join(fs::read_link(&path)?);
            }
            Ok(metadata) if !metadata.is_file() => return Ok(None),
            _ => return Ok(Some(path)),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

pub(crate) fn cannot_write(path: &Path, error: io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::Input(format!("cannot write {}: {error}", path.display())),
    }
}

/// Fails if writing `output` would replace one of `inputs`.
pub fn refuse_overwrite<P: AsRef<Path>>(output: &Path, inputs: impl IntoIterator<Item = P>) -> Result<(), Failure> {
    if output == Path::new("-") || !output.is_file() {
        return Ok(());
    }
    let target = fs::canonicalize(output).map_err(|error| cannot_write(output, error))?;
    if inputs.into_iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == target)) {
        return Err(Failure::Input(format!("the output {} is also an input", output.display())));
    }
    Ok(())
}

/// Prints `TOOL: error: PLACE: MESSAGE` on standard error, and the hint below it.
pub fn report_diagnostic(tool: &str, diagnostic: &gcn_toolchain::Diagnostic) {
    let text = |text: &str| text.replace(char::is_control, "\u{fffd}");
    let place = diagnostic.object.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
    let hint = diagnostic.hint.as_deref().map(|hint| format!("\n  hint: {}", text(hint))).unwrap_or_default();
    crate::report(tool, diagnostic.severity, &format!("{place}{}{hint}", text(&diagnostic.message)));
}
