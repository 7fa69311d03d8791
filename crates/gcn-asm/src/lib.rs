//! Internal to `gcn-toolchain`. The assembler: source in, object and diagnostics out.
//!
//! One pass reads statements from the `input` stack, and hands each to the part that it changes. Labels, data and
//! instructions go into a `program`; whatever depends on a later line is left as a fixup or a gap. `finish` lays that
//! out, has it analysed and edited where the source asks for that, and `review` judges the object.

mod anchors;
mod assembler;
mod block;
mod capabilities;
mod directives;
mod draft;
mod dwarf;
mod edit;
mod expression;
mod finish;
mod foreign;
mod formula;
pub mod grammar;
mod image;
mod input;
mod instruction;
mod journal;
mod kernels;
mod layout;
mod listing;
mod macros;
mod options;
mod place;
mod point;
mod predefined;
mod problem;
mod program;
mod purpose;
mod reader;
mod recovered;
mod report;
mod review;
mod seal;
mod sections;
mod suggestions;
mod survey;
mod symbols;
mod target;
mod text;
pub mod vocabulary;

pub use dwarf::dwarf_register;
pub use finish::Assembled;
pub use gcn_options::NoIncludes;
pub use input::place_in_originals;
pub use options::{AssembleOptions, Listing, Options, Source, parse_float, parse_integer};
pub use purpose::{LineName, Purpose};
pub use review::{ALLOW, UndefinedSymbol};
pub use seal::{mark_bodies, seal};
pub use survey::{Binding, CallId, CodeAddress, Encoded, Inserted, Site, Survey, Value};

use assembler::{Assembler, Pass};
use finish::Outcome;
use gcn_options::Includes;
use input::Library;

pub fn assemble(source: Source, options: &Options, includes: &mut dyn Includes) -> Assembled {
    let arena = bumpalo::Bump::new();
    let mut library = Library::new(includes, &arena);
    let mut pass = Pass::First;
    let mut findings = None;
    loop {
        match finish::finish(Assembler::read(source, options, library, &arena, pass), options, findings) {
            Outcome::Done(assembly) => return assembly,
            // Few sources come to this, so the others do not pay for their lines.
            Outcome::NeedsLines(files, found) => (library, pass, findings) = (files, Pass::WithLines, found),
        }
    }
}
