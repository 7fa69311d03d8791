//! Output files, which appear whole or not at all.

use crate::Failure;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

pub fn write_output(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    replace(path, bytes.len(), |stream| stream.write_all(bytes).map_err(|error| cannot_write(path, error)))
}

/// Gives `write` a buffered stream to `path`, or to standard output for `-`.
/// An earlier file is replaced only once `write` has succeeded.
pub fn stream_output(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<(), Failure>) -> Result<(), Failure> {
    replace(path, 0, write)
}

/// `size` is how many bytes `write` will write, or 0 if that is not known.
fn replace(path: &Path, size: usize, write: impl FnOnce(&mut dyn Write) -> Result<(), Failure>) -> Result<(), Failure> {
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
    reserve(temporary.as_file(), size);
    write_to(temporary.as_file_mut())?;
    temporary.persist(&target).map(drop).map_err(|error| failed(error.error))
}

/// ext4 writes a file out before it lets it replace another, unless its blocks have been reserved. That takes as long
/// as linking does. Where reserving fails, the write will say so if it matters.
#[cfg(target_os = "linux")]
fn reserve(file: &File, size: usize) {
    let _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::KEEP_SIZE, 0, size as u64);
}

#[cfg(not(target_os = "linux"))]
fn reserve(_: &File, _: usize) {}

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
