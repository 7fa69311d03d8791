//! A file that is being written, and takes its place only once it is whole.
//!
//! On Linux it has no name until then, so nothing stays behind however the process ends. Elsewhere, and on a file
//! system that has no such files, it has a hidden one.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;
use tempfile::{NamedTempFile, TempPath};

pub(crate) struct Draft {
    pub file: File,
    name: Option<TempPath>,
}

fn hidden<T>(folder: &Path, create: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".gcn").make_in(folder, create)
}

impl Draft {
    /// Without a model, the umask decides who may read the file. With one, nobody else can open it in between.
    pub fn create(folder: &Path, model: Option<&Metadata>) -> io::Result<Draft> {
        let mode = if model.is_some() { 0o600 } else { 0o666 };
        let draft = match linux::create_unnamed(folder, mode) {
            Some(file) => Draft { file, name: None },
            None => {
                let (file, name) = hidden(folder, |name| create_named(name, mode))?.into_parts();
                Draft { file, name: Some(name) }
            }
        };
        if let Some(model) = model {
            copy_permissions(model, &draft.file);
        }
        Ok(draft)
    }

    /// `target` is in the folder that it was created in.
    pub fn publish(self, folder: &Path, target: &Path) -> io::Result<()> {
        let name = match self.name {
            Some(name) => name,
            None if linux::link(&self.file, target).is_ok() => return Ok(()),
            // A link cannot replace a file.
            None => hidden(folder, |name| linux::link(&self.file, name))?.into_temp_path(),
        };
        if linux::exchange(&name, target) {
            // The hidden name now holds the earlier file, and takes it along.
            return Ok(());
        }
        name.persist(target).map_err(|error| error.error)
    }
}

#[cfg(unix)]
fn create_named(name: &Path, mode: u32) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    File::options().write(true).create_new(true).mode(mode).open(name)
}

#[cfg(not(unix))]
fn create_named(name: &Path, _: u32) -> io::Result<File> {
    File::create_new(name)
}

#[cfg(unix)]
fn copy_permissions(model: &Metadata, file: &File) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    // Only some users may give a file away, and some file systems have no owners or modes.
    let _ = fchown(file, Some(model.uid()), Some(model.gid())).or_else(|_| fchown(file, None, Some(model.gid())));
    // As after any write, set-user-ID and set-group-ID are gone.
    let _ = file.set_permissions(std::fs::Permissions::from_mode(model.mode() & 0o777));
}

#[cfg(not(unix))]
fn copy_permissions(_: &Metadata, _: &File) {}

#[cfg(target_os = "linux")]
mod linux {
    use rustix::fs::{AtFlags, CWD, Mode, OFlags, RenameFlags, linkat, open, renameat_with};
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    fn descriptor_path(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    pub fn create_unnamed(folder: &Path, mode: u32) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(open(folder, flags, Mode::from_raw_mode(mode)).ok()?);
        // Without `/proc` it could never get a name.
        descriptor_path(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(CWD, descriptor_path(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    /// Swaps two files at once, where both exist and the system can. Before a plain rename replaces a file, ext4
    /// writes the new one out, which takes as long as linking does.
    pub fn exchange(first: &Path, second: &Path) -> bool {
        renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE).is_ok()
    }
}

#[cfg(not(target_os = "linux"))]
mod linux {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create_unnamed(_: &Path, _: u32) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn exchange(_: &Path, _: &Path) -> bool {
        false
    }
}
