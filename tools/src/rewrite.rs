//! Changing files that people edit: all of them or none, under every name that each has.

use crate::Failure;
use crate::output::{cannot_write, write_output};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Gives each file its new text. If one cannot be written, the others get their old text back.
pub fn rewrite_all(files: &[(&Path, &[u8])]) -> Result<(), Failure> {
    let mut originals = Vec::new();
    for &(path, _) in files {
        originals.push(original(path).map_err(|error| cannot_write(path, error))?);
    }
    for (index, &(path, text)) in files.iter().enumerate() {
        let Err(failure) = rewrite(path, text) else { continue };
        for (&(path, _), original) in files[..=index].iter().zip(&originals) {
            if let Some(original) = original
                && fs::read(path).is_ok_and(|now| now != *original)
            {
                rewrite(path, original)?;
            }
        }
        return Err(failure);
    }
    Ok(())
}

fn is_file(path: &Path) -> bool {
    path != Path::new("-") && path.is_file()
}

/// The text of a file that may be changed. `None` for a stream or a new file.
fn original(path: &Path) -> io::Result<Option<Vec<u8>>> {
    if !is_file(path) {
        return Ok(None);
    }
    // Renaming another file over it would pass by its permissions, and so would any write by root.
    if fs::metadata(path)?.permissions().readonly() {
        return Err(io::Error::other("the file is read-only"));
    }
    File::options().write(true).open(path)?;
    fs::read(path).map(Some)
}

fn rewrite(path: &Path, text: &[u8]) -> Result<(), Failure> {
    if !is_file(path) || !may_have_other_names(path) {
        return write_output(path, text);
    }
    let overwrite = || {
        let mut file = File::options().write(true).open(path)?;
        file.write_all(text)?;
        file.set_len(text.len() as u64)
    };
    overwrite().map_err(|error| cannot_write(path, error))
}

#[cfg(unix)]
fn may_have_other_names(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).is_ok_and(|metadata| metadata.nlink() > 1)
}

#[cfg(not(unix))]
fn may_have_other_names(_: &Path) -> bool {
    true
}
