//! What a caller chooses.

use gcn_diagnostic::Limits;
use gcn_isa::{Syntax, TargetId};
use gcn_object::{CodeObjectVersion, Triple};
use std::io;
use std::num::NonZeroUsize;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Without it, the source must name its target.
    pub target: Option<TargetId>,
    /// LLVM's `-mattr` list, such as `+wavefrontsize64,-xnack`.
    pub features: String,
    /// Without it, the source's target decides, or else HSA.
    pub triple: Option<Triple>,
    /// Without it, the source's directives decide, or else the newest.
    pub code_object_version: Option<CodeObjectVersion>,
    pub syntax: Syntax,
    /// Symbols that are defined before the first line.
    pub symbols: Vec<(String, i64)>,
    /// Describe the source's own lines in DWARF, unless it has `.loc` directives.
    pub debug: bool,
    /// Write DWARF 5 even where the source does not ask for it with `.file 0`.
    pub dwarf5: bool,
    /// The folder that debug information names as the one that paths start from.
    pub compilation_folder: String,
    pub fatal_warnings: bool,
    pub no_warnings: bool,
    pub listing: Option<Listing>,
    /// Stop after this many errors; 0 for never. Without it, [`Limits::ERRORS`].
    pub error_limit: Option<usize>,
    pub limits: Limits,
    /// The most threads that a large source may use. Without it, one for each processor.
    pub threads: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    /// The source with macros, repeats, conditionals and includes carried out.
    Expanded,
    /// The same, with the bytes of each instruction in a comment.
    Encodings,
}

#[derive(Clone, Debug)]
pub struct IncludedFile {
    /// What diagnostics call it.
    pub name: String,
    pub contents: Vec<u8>,
}

/// Finds the files of `.include` and `.incbin`.
pub trait Includes {
    /// The file that the file called `from` names as `name`.
    fn read(&mut self, name: &str, from: &str) -> io::Result<IncludedFile>;
}

/// For sources that stand alone.
#[derive(Clone, Copy, Debug)]
pub struct NoIncludes;

impl Includes for NoIncludes {
    fn read(&mut self, _: &str, _: &str) -> io::Result<IncludedFile> {
        Err(io::ErrorKind::NotFound.into())
    }
}

/// An integer as the source would write it, with or without a minus sign.
pub fn parse_integer(text: &str) -> Option<i64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let magnitude = u64::try_from(crate::expression::integer(digits.as_bytes())?).ok()?;
    if digits.len() == text.len() { Some(magnitude as i64) } else { 0i64.checked_sub_unsigned(magnitude) }
}
