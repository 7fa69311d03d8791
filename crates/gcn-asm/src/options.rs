//! What a caller chooses.

use crate::text::{Cursor, float};
use gcn_diagnostic::{Audit, Limits};
use gcn_isa::{Float, Syntax, TargetId};
use gcn_object::{CodeObjectVersion, Triple};
use std::io;
use std::num::NonZeroUsize;

/// The main file of an assembly.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// What diagnostics and debug information call it.
    pub name: &'a str,
    pub text: &'a [u8],
}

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
    /// The same, for floats. Each is finite.
    pub float_symbols: Vec<(String, f64)>,
    /// Describe the source's own lines in DWARF, unless it has `.loc` directives.
    pub debug: bool,
    /// Write DWARF 5 even where the source does not ask for it with `.file 0`.
    pub dwarf5: bool,
    /// The folder that debug information names as the one that paths start from.
    pub compilation_folder: String,
    /// Each start of a path in debug information, and what stands for it. The last that fits counts.
    pub path_prefixes: Vec<(String, String)>,
    /// The source is the C preprocessor's output, whose line markers name the files that `.include` starts from.
    pub is_preprocessed: bool,
    /// Check all the code, not just that of kernel blocks.
    pub check: bool,
    /// What to do about each kind of finding, and about what is an error by default.
    pub policy: gcn_check::Policy,
    /// Records the findings, and takes those that its baseline knows out of the diagnostics.
    pub audit: Option<Audit>,
    /// Give a finding that has no line of its own the line on which a comment would allow it.
    pub places_every_finding: bool,
    /// Fill in what [`crate::seal`] records.
    pub finds_landmarks: bool,
    /// Insert waits and padding in all the code, not just in kernel blocks.
    pub insert_waits: bool,
    /// Fill [`crate::Assembly::insertions`].
    pub describe_insertions: bool,
    /// Fill [`crate::Assembly::survey`], and give findings in macros their edits too.
    pub survey: bool,
    pub fatal_warnings: bool,
    pub no_warnings: bool,
    pub listing: Option<Listing>,
    /// Stop after this many errors; 0 for never. Without it, [`Limits::ERRORS`].
    pub error_limit: Option<usize>,
    pub limits: Limits,
    /// The most threads that a large source may use. Without it, one for each processor.
    pub threads: Option<NonZeroUsize>,
}

impl Options {
    pub(crate) fn most_threads(&self) -> NonZeroUsize {
        self.threads.unwrap_or(gcn_threads::ALL)
    }

    pub(crate) fn mapped_path(&self, path: &[u8]) -> Vec<u8> {
        let map = |(old, new): &(String, String)| Some([new.as_bytes(), path.strip_prefix(old.as_bytes())?].concat());
        self.path_prefixes.iter().rev().find_map(map).unwrap_or_else(|| path.to_vec())
    }
}

/// A text that assembling can give beside the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Listing {
    /// Plain source, with macros, repeats, conditionals, includes, kernel blocks and insertions carried out, which
    /// llvm-mc assembles to the same object.
    Expanded,
    /// The same lines as they are written, with the bytes of each instruction in a comment.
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
    let magnitude = u64::try_from(crate::text::integer(digits.as_bytes())?).ok()?;
    if digits.len() == text.len() { Some(magnitude as i64) } else { 0i64.checked_sub_unsigned(magnitude) }
}

/// A finite float as the source would write it, with or without a minus sign.
pub fn parse_float(text: &str) -> Option<f64> {
    // Digits alone are an integer, even if they are too many for one.
    let marks: &[char] = if text.contains(['x', 'X']) { &['p', 'P'] } else { &['.', 'e', 'E'] };
    let mut line = Cursor::new(text.as_bytes());
    let value = f64::from_bits(float(&mut line, Float::Double).ok()?);
    (text.contains(marks) && line.at_end() && value.is_finite()).then_some(value)
}
