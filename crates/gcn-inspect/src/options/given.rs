//! What a user chooses. `gcn-toolchain` exports these types as they are.

#![warn(missing_docs)]

use gcn_check::CheckOptions;
use gcn_isa::Syntax;
use gcn_options::{Kind, OptionError, OptionType, Options, Value};
use std::num::NonZeroUsize;

/// What to do with the selected code objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Job {
    /// Show [`DumpOptions::views`]. With none: a summary, the kernels and the code, or the list of a container that
    /// nothing is selected from.
    #[default]
    Show,
    /// A line for each: `--list`.
    List,
    /// Recover source: `--emit-asm`.
    Source,
    /// Store each as a file: `--extract`.
    Extract,
    /// Store the source of each as a file: `--extract --emit-asm`.
    ExtractSource,
    /// Store each bundle entry, under a suffix for the input's name: `--offloading`.
    Offloading,
    /// One page for a browser, which needs no other file: `--html`.
    Html,
}

/// What to show of a file, and how. Each field is named with its option in `gcn-objdump`.
#[derive(Clone, Debug, Default, Options)]
#[option(of = Read)]
#[non_exhaustive]
pub struct DumpOptions {
    /// Make the page of `gcn-objdump --html` in place of showing views.
    ///
    /// In Rust it can be any other [`Job`] too.
    #[option(of = Dump, name = "html", kind = Switch, with = set_html, no_c)]
    pub job: Job,
    /// The parts to show. With none: a summary, the kernels and the code, or the list of a container.
    #[option(of = Dump, no_c)]
    pub views: Views,
    /// What a disassembly looks like.
    #[option(flatten)]
    pub listing: ListingOptions,
    /// Write JSON in place of text: `--json`.
    #[option(of = Diff, c = 120)]
    pub json: bool,
    /// Show C++ names: `-C`.
    #[option(of = Diff, c = 121)]
    pub demangle: bool,
    /// Only the code objects at these places in the list: `--index`.
    #[option(c = 118, c_name = "GCN_INDEX")]
    pub indices: Vec<usize>,
    /// Only the code objects whose target matches one of these patterns, which can have `*` and `?`: `--target`.
    #[option(c = 12, c_name = "GCN_SELECT_TARGET")]
    pub targets: Vec<String>,
    /// Only the kernels that match one of these patterns, and the code objects that have one: `--kernel`.
    #[option(c = 11, c_name = "GCN_SELECT_KERNEL")]
    pub kernels: Vec<String>,
    /// Only these sections: `-j`.
    #[option(c = 23, c_name = "GCN_SELECT_SECTION")]
    pub sections: Vec<String>,
    /// Disassemble only these symbols: `--disassemble-symbols`.
    #[option(c = 24, c_name = "GCN_SELECT_SYMBOL")]
    pub symbols: Vec<String>,
    /// Only the instructions, symbols and relocations from here on: `--start-address`.
    #[option(c = 135)]
    pub start_address: Option<u64>,
    /// Only the instructions, symbols and relocations up to here: `--stop-address`.
    #[option(c = 136)]
    pub stop_address: Option<u64>,
    /// A target ID, with or without a triple, to decode for whatever the file says: `--mcpu`.
    #[option(c = 1)]
    pub target: Option<String>,
    /// A list such as `+wavefrontsize64,+real-true16` to decode with: `--mattr`.
    #[option(kind = CommaList, c = 2)]
    pub features: String,
    /// Whose convention the code follows. By default, the code says: `--syntax`.
    #[option(c = 4)]
    pub syntax: Syntax,
    /// The input is bare machine code for the given target: `--raw`.
    #[option(c = 119)]
    pub raw: bool,
    /// Which findings [`Views::check`] reports.
    #[option(flatten)]
    pub check: CheckOptions,
    /// The most bytes that a compressed bundle or section may unpack to. Without it, 4 GiB.
    #[option(c = 122)]
    pub max_unpacked_size: Option<u64>,
    /// The most threads that a large input may use. Without it, only the caller's.
    #[option(c = 111)]
    pub threads: Option<NonZeroUsize>,
}

impl DumpOptions {
    fn set_html(&mut self, value: Value) -> Result<(), OptionError> {
        self.job = if bool::from_value(value)? { Job::Html } else { Job::Show };
        Ok(())
    }
}

/// The parts to show of each code object, with their options in `gcn-objdump`. They appear in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Options)]
#[option(of = Dump, no_c)]
#[non_exhaustive]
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

/// A list of the names of its fields.
impl OptionType for Views {
    const KIND: Kind = Kind::Choice(view_names);
    const IS_LIST: bool = true;

    fn from_value(names: Value) -> Result<Views, OptionError> {
        let mut views = Views::default();
        for name in Vec::<String>::from_value(names)? {
            if !Views::declares(&name) {
                return Err(OptionError::none_of(&name, &view_names()));
            }
            views.set(&name, Value::Switch(true))?;
        }
        Ok(views)
    }
}

fn view_names() -> Vec<&'static str> {
    Views::declarations().iter().map(|view| view.name).collect()
}

/// What a disassembly looks like, with the options of `gcn-objdump`.
#[derive(Clone, Copy, Debug, Default, Options)]
#[option(of = Disassemble)]
#[non_exhaustive]
pub struct ListingOptions {
    /// Disassemble data too: `-D`.
    #[option(c = 137)]
    pub all_sections: bool,
    /// Decode runs of zeros, rather than print `...`: `-z`.
    #[option(c = 138)]
    pub zeros: bool,
    /// Show the file and line of the source: `-l`.
    #[option(c = 139)]
    pub line_numbers: bool,
    /// Show the text of source lines: `-S`.
    #[option(skip)]
    pub source: bool,
    /// Draw arrows from branches to their targets: `--visualize-jumps`.
    #[option(c = 140)]
    pub jumps: bool,
    /// Add a terminal's codes for colour: `--color`.
    #[option(c = 141)]
    pub colour: bool,
    /// Leave out the words of each instruction: `--no-show-raw-insn`.
    #[option(c = 142)]
    pub hide_encodings: bool,
    /// Leave out the addresses at the start of lines: `--no-leading-addr`.
    #[option(c = 143)]
    pub hide_addresses: bool,
    /// Name the targets of branches, as llvm-objdump does: `--symbolize-operands`.
    #[option(c = 144)]
    pub symbolize_operands: bool,
}
