//! What the caller can choose.

use crate::Patterns;
use gcn_isa::{Syntax, TargetId};
use gcn_object::Section;
use std::num::NonZeroUsize;
use std::ops::Range;

/// Gives the contents of a source file that debug information names.
pub type SourceReader<'a> = &'a (dyn Fn(&str) -> Option<Vec<u8>> + Sync);

/// What `--mcpu`, `--mattr` and `--syntax` say, which counts for more than the file.
#[derive(Clone, Debug, Default)]
pub struct TargetOptions {
    pub id: Option<TargetId>,
    /// Such as `+wavefrontsize64,+real-true16`.
    pub features: String,
    pub syntax: Syntax,
}

/// The parts to show of each code object, with their options in `gcn-objdump`. They appear in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[warn(missing_docs)]
pub struct Views {
    /// The architecture and the entry point: `-f`.
    pub file_header: bool,
    /// The target, the version and the number of kernels.
    pub summary: bool,
    /// The kernel table: `--kernels`.
    pub kernels: bool,
    /// The program headers and the dynamic section: `-p`.
    pub program_headers: bool,
    /// `-h`.
    pub sections: bool,
    /// `-t`.
    pub symbols: bool,
    /// `-T`.
    pub dynamic_symbols: bool,
    /// With `disassembly`, these appear among the instructions: `-r`.
    pub relocations: bool,
    /// `-R`.
    pub dynamic_relocations: bool,
    /// `--notes`.
    pub notes: bool,
    /// The bytes of each section: `-s`.
    pub contents: bool,
    /// `-d`.
    pub disassembly: bool,
    /// `--cfg`.
    pub control_flow: bool,
    /// The live registers at each instruction, and what they mean for each kernel: `--liveness`.
    pub liveness: bool,
    /// `--check`.
    pub check: bool,
}

impl Views {
    /// Every view.
    pub const ALL: Views = Views {
        file_header: true,
        summary: true,
        kernels: true,
        program_headers: true,
        sections: true,
        symbols: true,
        dynamic_symbols: true,
        relocations: true,
        dynamic_relocations: true,
        notes: true,
        contents: true,
        disassembly: true,
        control_flow: true,
        liveness: true,
        check: true,
    };
}

/// What a disassembly looks like, with the options of `gcn-objdump`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
#[warn(missing_docs)]
pub struct ListingOptions {
    /// Disassemble data too: `-D`.
    pub all_sections: bool,
    /// Decode runs of zeros, rather than print `...`: `-z`.
    pub zeros: bool,
    /// Show the file and line of the source: `-l`.
    pub line_numbers: bool,
    /// Show the text of source lines: `-S`.
    pub source: bool,
    /// Draw arrows from branches to their targets: `--visualize-jumps`.
    pub jumps: bool,
    /// Add a terminal's codes for colour: `--color`.
    pub colour: bool,
    /// Leave out the words of each instruction: `--no-show-raw-insn`.
    pub hide_encodings: bool,
    /// Leave out the addresses at the start of lines: `--no-leading-addr`.
    pub hide_addresses: bool,
    /// Name the targets of branches, as llvm-objdump does: `--symbolize-operands`.
    pub symbolize_operands: bool,
}

#[derive(Clone)]
pub struct Options<'a> {
    pub target: TargetOptions,
    pub views: Views,
    pub listing: ListingOptions,
    /// The listing is for people, and has a line such as `L3:` where a branch leads.
    pub short_labels: bool,
    pub read_source: SourceReader<'a>,
    /// Which code objects of a container to show: those that have one of these positions, targets and kernels.
    pub indices: Vec<usize>,
    pub targets: Patterns,
    /// Also narrows the kernel table, the disassembly and the control-flow graphs.
    pub kernels: Patterns,
    /// If not empty, the only sections to show.
    pub sections: Vec<String>,
    /// If not empty, the only symbols to disassemble.
    pub symbols: Vec<String>,
    /// The instructions, symbols and relocations to show.
    pub addresses: Range<u64>,
    /// The input is bare machine code.
    pub raw: bool,
    /// The most bytes that a compressed bundle or section may unpack to.
    pub unpack_limit: u64,
    /// Which findings of the checker to leave out, and which to call errors.
    pub policy: gcn_check::Policy,
    /// Records the findings, and says which of them its baseline knows.
    pub audit: Option<gcn_diagnostic::Audit>,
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
            short_labels: false,
            read_source: &|_| None,
            indices: Vec::new(),
            targets: Patterns::default(),
            kernels: Patterns::default(),
            sections: Vec::new(),
            symbols: Vec::new(),
            addresses: 0..u64::MAX,
            raw: false,
            unpack_limit: gcn_object::DEFAULT_UNPACK_LIMIT,
            policy: gcn_check::Policy::default(),
            audit: None,
            json: false,
            demangle: false,
            threads: NonZeroUsize::MIN,
        }
    }
}

impl Options<'_> {
    /// Whether the selection and the policy leave room for a finding that a baseline has.
    pub fn looks_for(&self, identity: &gcn_diagnostic::Identity) -> bool {
        self.policy.looks_for(identity)
            && self.targets.match_target(identity.target.parse().ok())
            && self.kernels.match_kernel(identity.function.as_deref().unwrap_or_default().as_bytes())
    }

    /// In a table, as in llvm-objdump, the end of the range counts too.
    pub(crate) fn lists(&self, address: u64) -> bool {
        (self.addresses.start..=self.addresses.end).contains(&address)
    }

    pub(crate) fn shows(&self, section: &Section) -> bool {
        self.sections.is_empty() || self.sections.iter().any(|name| *name.as_bytes() == *section.name)
    }
}
