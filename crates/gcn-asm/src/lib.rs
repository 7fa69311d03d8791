//! Internal to `gcn-toolchain`. The assembler: source in, object and diagnostics out.
//!
//! One pass reads statements from the `input` stack and carries them out. Labels, data and instructions go into a
//! `program`; whatever depends on a later line is left as a fixup or a gap, which `finish` settles.

mod assembler;
mod cursor;
mod directives;
mod dwarf;
mod expression;
mod findings;
mod finish;
mod input;
mod instruction;
mod limits;
mod listing;
mod options;
mod predefined;
mod program;
mod report;
mod scan;
mod sections;
mod source_map;
mod symbols;

pub use gcn_diagnostic::{Diagnostic, Limits, Location, Note, Severity};
pub use options::{IncludedFile, Includes, Listing, NoIncludes, Options, parse_integer};
pub use source_map::SourceMap;

use assembler::Assembler;
use gcn_object::Object;

/// A statement's outcome. The span of a problem is in the statement's text.
type Result<T = ()> = std::result::Result<T, gcn_isa::Problem>;

/// The main file of an assembly.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// What diagnostics and debug information call it.
    pub name: &'a str,
    pub text: &'a [u8],
}

#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// The ELF file, unless there was an error.
    pub object: Option<Vec<u8>>,
    pub diagnostics: Vec<Diagnostic>,
    /// What `.print` printed.
    pub printed: Vec<u8>,
    /// What [`Options::listing`] asked for.
    pub listing: Vec<u8>,
}

/// Looks at a finished object, and returns findings to report with the assembler's own.
pub type Review<'r> = &'r mut dyn FnMut(&Object, &SourceMap) -> Vec<Diagnostic>;

pub fn assemble(source: Source, options: &Options, includes: &mut dyn Includes) -> Assembly {
    run(source, options, includes, None)
}

/// As [`assemble`], but keeps the source line of every instruction for `review`.
pub fn assemble_and_review(source: Source, options: &Options, includes: &mut dyn Includes, review: Review) -> Assembly {
    run(source, options, includes, Some(review))
}

fn run(source: Source, options: &Options, includes: &mut dyn Includes, review: Option<Review>) -> Assembly {
    let arena = bumpalo::Bump::new();
    let mut assembler = Assembler::new(options, includes, &arena, review.is_some());
    assembler.read(source);
    assembler.finish(review)
}
