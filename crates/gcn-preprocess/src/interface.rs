//! What the caller gives and gets.

use gcn_diagnostic::{Diagnostic, Limits};
use gcn_isa::Target;
use std::io;

/// The flags of a run.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Without one, a test of a macro that depends on the processor is an error.
    pub target: Option<Target>,
    /// `-D` and `-U`, in order.
    pub definitions: Vec<Definition>,
    /// `-include`: files that are read after the definitions and before the source.
    pub preludes: Vec<String>,
    /// On nesting and on expansion.
    pub limits: Limits,
}

/// A flag that sets a macro.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Definition {
    /// What follows `-D`: `NAME`, `NAME=VALUE` or `NAME(A,B)=VALUE`.
    Define(String),
    /// What follows `-U`.
    Undefine(String),
}

/// A file that is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request<'a> {
    /// As the source spells it.
    pub name: &'a str,
    /// The file that asks. For `-include` it is `<command line>`, whose folder is the working one.
    pub from: &'a str,
    /// `<name>`, which is not looked for beside `from`.
    pub angled: bool,
    /// `#include_next`: the search starts after the folder in which `from` was found.
    pub next: bool,
}

/// A file that was found.
#[derive(Clone, Debug)]
pub struct IncludedFile {
    /// What messages and line markers call it.
    pub name: String,
    /// The same for each name of one file, and for no other file. `#pragma once` goes by it.
    pub identity: String,
    /// Its bytes.
    pub contents: Vec<u8>,
}

/// Finds files. It gets each request once.
pub trait Includes {
    /// [`io::ErrorKind::NotFound`] makes `__has_include` false.
    fn read(&mut self, request: Request) -> io::Result<IncludedFile>;
}

impl<F: FnMut(Request) -> io::Result<IncludedFile>> Includes for F {
    fn read(&mut self, request: Request) -> io::Result<IncludedFile> {
        self(request)
    }
}

/// The outcome of a run.
#[derive(Clone, Debug)]
pub struct Preprocessed {
    /// Source with `# LINE "FILE"` markers, unless there was an error.
    pub text: Option<Vec<u8>>,
    /// Warnings, and then the error if there was one.
    pub diagnostics: Vec<Diagnostic>,
}
