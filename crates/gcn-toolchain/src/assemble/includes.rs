//! The files that a source asks for.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

/// An include resolver's answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IncludedFile {
    /// What diagnostics call it, and what the resolver is told when this file includes another.
    pub name: String,
    /// Its bytes.
    pub contents: Vec<u8>,
    /// Where it is on disk, with all links followed.
    real_path: Option<PathBuf>,
}

impl IncludedFile {
    /// A file with this name and these contents.
    pub fn new(name: impl Into<String>, contents: impl Into<Vec<u8>>) -> IncludedFile {
        IncludedFile { name: name.into(), contents: contents.into(), real_path: None }
    }

    /// What tells it from other files. Without a real path, that is its name with `.` and `..` carried out.
    fn identity(&self) -> String {
        let mut path = PathBuf::new();
        for component in self.real_path.as_deref().unwrap_or(self.name.as_ref()).components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir if path.file_name().is_some() => _ = path.pop(),
                _ => path.push(component),
            }
        }
        path.display().to_string()
    }
}

/// How a source asks for a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IncludeKind {
    /// `.include` or `.incbin`
    Directive,
    /// `#include "name"`, or `-include`
    Quoted,
    /// `#include <name>`
    Angled,
    /// `#include_next`
    Next,
}

/// Finds included files. A closure that takes the name and the including file's is one.
pub trait Includes {
    /// The file that the file called `from` names as `name`.
    fn read(&mut self, name: &str, from: &str, kind: IncludeKind) -> io::Result<IncludedFile>;
}

impl<F: FnMut(&str, &str) -> io::Result<IncludedFile>> Includes for F {
    fn read(&mut self, name: &str, from: &str, _: IncludeKind) -> io::Result<IncludedFile> {
        self(name, from)
    }
}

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
        let (given, beside) = (self.folders.iter().map(PathBuf::as_path), Path::new(from).parent());
        let folders: Vec<_> = match kind {
            // llvm-mc looks in the first two.
            IncludeKind::Directive => [Path::new("")].into_iter().chain(given).chain(beside).collect(),
            IncludeKind::Quoted => beside.into_iter().chain(given).collect(),
            IncludeKind::Angled if Path::new(name).is_absolute() => vec![Path::new("")],
            IncludeKind::Angled => given.collect(),
            IncludeKind::Next => {
                let own = given.clone().enumerate().filter(|(_, folder)| Path::new(from).starts_with(folder));
                let own = own.min_by_key(|(_, folder)| std::cmp::Reverse(folder.as_os_str().len()));
                given.skip(own.map_or(0, |(index, _)| index + 1)).collect()
            }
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
        let (path, mut contents) = (self.find(name, from, kind)?, Vec::new());
        File::open(&path)?.take(self.limit.saturating_add(1)).read_to_end(&mut contents)?;
        if contents.len() as u64 > self.limit {
            return Err(io::Error::other(format!("it has more than the {} bytes of `--max-output`", self.limit)));
        }
        let name = path.display().to_string();
        let real_path = if kind == IncludeKind::Directive { None } else { path.canonicalize().ok() };
        self.found.push(path);
        Ok(IncludedFile { name, contents, real_path })
    }
}

/// A resolver as the stages see it.
pub(super) struct Resolver<'i> {
    pub includes: &'i mut dyn Includes,
    /// What the preprocessor has read, by name, for the edits that belong there.
    pub originals: BTreeMap<String, Vec<u8>>,
}

impl gcn_asm::Includes for Resolver<'_> {
    fn read(&mut self, name: &str, from: &str) -> io::Result<gcn_asm::IncludedFile> {
        let IncludedFile { name, contents, .. } = self.includes.read(name, from, IncludeKind::Directive)?;
        Ok(gcn_asm::IncludedFile { name, contents })
    }
}

impl gcn_preprocess::Includes for Resolver<'_> {
    fn read(&mut self, request: gcn_preprocess::Request) -> io::Result<gcn_preprocess::IncludedFile> {
        let kind = match request {
            gcn_preprocess::Request { next: true, .. } => IncludeKind::Next,
            gcn_preprocess::Request { angled: true, .. } => IncludeKind::Angled,
            _ => IncludeKind::Quoted,
        };
        let file = self.includes.read(request.name, request.from, kind)?;
        self.originals.entry(file.name.clone()).or_insert_with(|| file.contents.clone());
        Ok(gcn_preprocess::IncludedFile { identity: file.identity(), name: file.name, contents: file.contents })
    }
}
