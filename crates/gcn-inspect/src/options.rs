//! What the caller can choose.

use crate::{Patterns, TargetOptions};
use gcn_object::Section;
use std::num::NonZeroUsize;

/// Gives the contents of a source file that debug information names.
pub type SourceReader<'a> = &'a (dyn Fn(&str) -> Option<Vec<u8>> + Sync);

/// The parts to show of each code object. They appear in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Views {
    /// Target and version.
    pub summary: bool,
    pub kernels: bool,
    pub sections: bool,
    pub symbols: bool,
    pub dynamic_symbols: bool,
    /// With `disassembly`, these appear among the instructions.
    pub relocations: bool,
    pub dynamic_relocations: bool,
    pub notes: bool,
    pub contents: bool,
    pub disassembly: bool,
    pub control_flow: bool,
    pub check: bool,
}

impl Views {
    pub const ALL: Views = Views {
        summary: true,
        kernels: true,
        sections: true,
        symbols: true,
        dynamic_symbols: true,
        relocations: true,
        dynamic_relocations: true,
        notes: true,
        contents: true,
        disassembly: true,
        control_flow: true,
        check: true,
    };
}

#[derive(Clone, Copy, Default)]
pub struct ListingOptions<'a> {
    /// Disassemble data too.
    pub all_sections: bool,
    /// Decode runs of zeros, rather than print `...`.
    pub zeros: bool,
    pub line_numbers: bool,
    /// Show the text of source lines.
    pub source: Option<SourceReader<'a>>,
    pub jumps: bool,
    pub colour: bool,
}

#[derive(Clone)]
pub struct Options<'a> {
    pub target: TargetOptions,
    pub views: Views,
    pub listing: ListingOptions<'a>,
    /// Which code objects of a container to show: those that have one of these positions, targets and kernels.
    pub indices: Vec<usize>,
    pub targets: Patterns,
    /// Also narrows the kernel table, the disassembly and the control-flow graphs.
    pub kernels: Patterns,
    /// If not empty, the only sections to show.
    pub sections: Vec<String>,
    /// If not empty, the only symbols to disassemble.
    pub symbols: Vec<String>,
    /// The input is bare machine code.
    pub raw: bool,
    /// The most bytes that a compressed bundle or section may unpack to.
    pub unpack_limit: u64,
    /// Which findings of the checker to leave out, and which to call errors.
    pub policy: gcn_check::Policy,
    pub json: bool,
    pub demangle: bool,
    /// The output is the same for any number.
    pub threads: NonZeroUsize,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Options {
            target: TargetOptions::default(),
            views: Views::default(),
            listing: ListingOptions::default(),
            indices: Vec::new(),
            targets: Patterns::default(),
            kernels: Patterns::default(),
            sections: Vec::new(),
            symbols: Vec::new(),
            raw: false,
            unpack_limit: gcn_object::DEFAULT_UNPACK_LIMIT,
            policy: gcn_check::Policy::default(),
            json: false,
            demangle: false,
            threads: NonZeroUsize::MIN,
        }
    }
}

impl Options<'_> {
    pub(crate) fn shows(&self, section: &Section) -> bool {
        self.sections.is_empty() || self.sections.iter().any(|name| *name.as_bytes() == *section.name)
    }
}
