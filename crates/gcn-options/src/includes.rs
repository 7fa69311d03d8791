//! The files that a source asks for.

use std::io;
use std::path::{Component, PathBuf};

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

    /// The same, known to lie at this path, so that `#pragma once` knows it by any name.
    #[doc(hidden)]
    pub fn with_real_path(self, real_path: Option<PathBuf>) -> IncludedFile {
        IncludedFile { real_path, ..self }
    }

    /// What tells it from other files. Without a real path, that is its name with `.` and `..` carried out.
    #[doc(hidden)]
    pub fn identity(&self) -> String {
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    /// The file that the file called `from` names as `name`. [`io::ErrorKind::NotFound`] makes
    /// `__has_include` false.
    fn read(&mut self, name: &str, from: &str, kind: IncludeKind) -> io::Result<IncludedFile>;
}

impl<F: FnMut(&str, &str) -> io::Result<IncludedFile>> Includes for F {
    fn read(&mut self, name: &str, from: &str, _: IncludeKind) -> io::Result<IncludedFile> {
        self(name, from)
    }
}

/// For sources that stand alone.
#[derive(Clone, Copy, Debug)]
pub struct NoIncludes;

impl Includes for NoIncludes {
    fn read(&mut self, _: &str, _: &str, _: IncludeKind) -> io::Result<IncludedFile> {
        Err(io::ErrorKind::NotFound.into())
    }
}
