//! Output files, which appear whole or not at all.

use crate::Failure;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

pub fn write_output(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    stream_output(path, |stream| stream.write_all(bytes).map_err(|error| cannot_write(path, error)))
}

/// Gives `write` a buffered stream to `path`, or to standard output for `-`.
/// An earlier file is replaced only once `write` has succeeded.
pub fn stream_output(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<(), Failure>) -> Result<(), Failure> {
    let failed = |error| cannot_write(path, error);
    let write_to = |stream: &mut dyn Write| {
        let mut buffered = BufWriter::with_capacity(64 << 10, stream);
        write(&mut buffered)?;
        buffered.flush().map_err(failed)
    };
    if path == Path::new("-") {
        return write_to(&mut io::stdout().lock());
    }
    let Some(target) = replaceable_file(path) else {
        return write_to(&mut File::options().append(true).open(path).map_err(failed)?);
    };
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Made like any new file, so that the umask decides who may read it.
    let create = |name: &Path| File::create_new(name);
    let mut temporary = tempfile::Builder::new().prefix(".gcn").make_in(folder, create).map_err(failed)?;
    write_to(temporary.as_file_mut())?;
    if exchange(temporary.path(), &target) {
        // The temporary name now holds the earlier file, and takes it along.
        return Ok(());
    }
    temporary.persist(&target).map(drop).map_err(|error| failed(error.error))
}

/// Swaps two files at once, where both exist and the system can. Before a plain rename replaces a file, ext4 writes
/// the new one out, which takes as long as linking does.
#[cfg(target_os = "linux")]
fn exchange(first: &Path, second: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn exchange(_: &Path, _: &Path) -> bool {
    false
}

/// The regular file that `path` leads to or would create. `None` for devices, pipes and open descriptors.
fn replaceable_file(path: &Path) -> Option<PathBuf> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_symlink() => match fs::canonicalize(path) {
            _ if path.starts_with("/dev") || path.starts_with("/proc") => None,
            Ok(target) => target.is_file().then_some(target),
            Err(_) => Some(path.into()),
        },
        Ok(metadata) if !metadata.is_file() => None,
        _ => Some(path.into()),
    }
}

fn cannot_write(path: &Path, error: io::Error) -> Failure {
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
