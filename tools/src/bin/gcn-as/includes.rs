//! Finding included files on disk, and telling a build system which they were.

use gcn_asm::{IncludedFile, Includes};
use indexmap::IndexSet;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

pub struct Search<'f> {
    pub folders: &'f [PathBuf],
    /// The most that is read of one file, which may be a device without an end.
    pub limit: u64,
    pub found: IndexSet<PathBuf>,
}

impl Includes for Search<'_> {
    /// Looks where llvm-mc does, in the current folder and then the given ones, and last beside the including file.
    fn read(&mut self, name: &str, from: &str) -> io::Result<IncludedFile> {
        let folders = [Path::new("")].into_iter().chain(self.folders.iter().map(PathBuf::as_path));
        let mut paths = folders.chain(Path::new(from).parent()).map(|folder| folder.join(name));
        let path = match paths.clone().find(|path| path.exists() && !path.is_dir()) {
            Some(path) => path,
            None if paths.any(|path| path.is_dir()) => return Err(io::Error::other("it is a folder")),
            None => return Err(io::Error::new(ErrorKind::NotFound, "no such file")),
        };
        let mut contents = Vec::new();
        File::open(&path)?.take(self.limit.saturating_add(1)).read_to_end(&mut contents)?;
        if contents.len() as u64 > self.limit {
            return Err(io::Error::other(format!("it has more than the {} bytes of `--max-output`", self.limit)));
        }
        let name = path.display().to_string();
        self.found.insert(path);
        Ok(IncludedFile { name, contents })
    }
}

/// A Make rule that says what `target` was built from. With `phony_rules`, deleting an included file breaks no build.
pub fn depfile(
    target: &Path,
    source: Option<&Path>,
    included: &IndexSet<PathBuf>,
    phony_rules: bool,
) -> Result<Vec<u8>, String> {
    let mut rule = escaped(target)?;
    rule.push(b':');
    for path in source.into_iter().chain(included.iter().map(PathBuf::as_path)) {
        rule.extend(b" \\\n  ");
        rule.extend(escaped(path)?);
    }
    rule.push(b'\n');
    for path in included.iter().filter(|_| phony_rules) {
        rule.extend([b"\n", &escaped(path)?[..], b":\n"].concat());
    }
    Ok(rule)
}

/// As Make and Ninja both read a name.
fn escaped(path: &Path) -> Result<Vec<u8>, String> {
    let mut text = Vec::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b'\n' | b'\r' => return Err(format!("a depfile cannot name {path:?}, which has a line break")),
            b' ' | b'\t' => {
                let backslashes = text.iter().rev().take_while(|&&earlier| earlier == b'\\').count();
                text.resize(text.len() + backslashes + 1, b'\\');
            }
            b'#' => text.push(b'\\'),
            b':' if cfg!(not(windows)) => text.push(b'\\'),
            b'$' => text.push(b'$'),
            _ => {}
        }
        text.push(byte);
    }
    Ok(text)
}
