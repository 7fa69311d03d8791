//! Included files on disk, and a record of those that were read.

use gcn_options::{IncludeKind, IncludedFile, Includes};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

/// Finds included files on disk, as `gcn-as` does. Nothing else in this library opens a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IncludeFolders {
    /// As for `-I`.
    pub folders: Vec<PathBuf>,
    /// The most that is read of one file, which may be a device without an end.
    pub limit: u64,
    /// The files that have been read, in order. One may be there more than once.
    pub found: Vec<PathBuf>,
}

impl IncludeFolders {
    /// Searches these folders.
    pub fn new(folders: impl IntoIterator<Item = impl Into<PathBuf>>) -> IncludeFolders {
        let folders = folders.into_iter().map(Into::into).collect();
        IncludeFolders { folders, limit: crate::Limits::default().output, found: Vec::new() }
    }

    /// The paths that a request may stand for, in the order in which they are tried.
    #[doc(hidden)]
    pub fn candidates(&self, name: &str, from: &str, kind: IncludeKind) -> Vec<PathBuf> {
        let given = self.folders.iter().map(PathBuf::as_path);
        let beside = Path::new(from).parent();
        let folders: Vec<_> = match kind {
            // llvm-mc looks in the first two.
            IncludeKind::Directive => [Path::new("")].into_iter().chain(given).chain(beside).collect(),
            IncludeKind::Quoted => beside.into_iter().chain(given).collect(),
            IncludeKind::Angled if Path::new(name).is_absolute() => vec![Path::new("")],
            IncludeKind::Next => {
                let own = given.clone().enumerate().filter(|(_, folder)| Path::new(from).starts_with(folder));
                let own = own.min_by_key(|(_, folder)| std::cmp::Reverse(folder.as_os_str().len()));
                given.skip(own.map_or(0, |(index, _)| index + 1)).collect()
            }
            _ => given.collect(),
        };
        folders.iter().map(|folder| folder.join(name)).collect()
    }

    /// The file that a request stands for.
    pub fn find(&self, name: &str, from: &str, kind: IncludeKind) -> io::Result<PathBuf> {
        let paths = self.candidates(name, from, kind);
        match paths.iter().find(|path| path.exists() && !path.is_dir()) {
            Some(path) => Ok(path.clone()),
            None if paths.iter().any(|path| path.is_dir()) => Err(io::Error::other("it is a folder")),
            None => Err(io::Error::new(ErrorKind::NotFound, "no such file")),
        }
    }
}

impl Includes for IncludeFolders {
    fn read(&mut self, name: &str, from: &str, kind: IncludeKind) -> io::Result<IncludedFile> {
        let path = self.find(name, from, kind)?;
        let mut contents = Vec::new();
        File::open(&path)?.take(self.limit.saturating_add(1)).read_to_end(&mut contents)?;
        if contents.len() as u64 > self.limit {
            return Err(io::Error::other(format!("it has more than the {} bytes of `--max-output`", self.limit)));
        }
        let name = path.display().to_string();
        let real_path = if kind == IncludeKind::Directive { None } else { path.canonicalize().ok() };
        self.found.push(path);
        Ok(IncludedFile::new(name, contents).with_real_path(real_path))
    }
}

/// Keeps what the preprocessor reads, for the edits that belong there.
pub(super) struct Recorder<'i> {
    pub includes: &'i mut dyn Includes,
    /// By name.
    pub originals: &'i mut BTreeMap<String, Vec<u8>>,
}

impl Includes for Recorder<'_> {
    fn read(&mut self, name: &str, from: &str, kind: IncludeKind) -> io::Result<IncludedFile> {
        let file = self.includes.read(name, from, kind)?;
        self.originals.entry(file.name.clone()).or_insert_with(|| file.contents.clone());
        Ok(file)
    }
}
