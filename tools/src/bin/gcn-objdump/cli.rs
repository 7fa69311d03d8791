//! The command line.

use clap::{ArgAction, ArgGroup, Parser, ValueEnum};
use gcn_inspect::{ListingOptions, Options, Patterns, SourceReader, TargetOptions, Views};
use gcn_isa::TargetId;
use std::num::NonZeroUsize;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  gcn-objdump k.co                                  summary, kernels and disassembly
  gcn-objdump librocrand.so                         the code objects in a library
  gcn-objdump --kernels -C --target gfx90a lib.so   registers, LDS and occupancy
  gcn-objdump -d --kernel '*gemm*' lib.so           the code of some kernels
  gcn-objdump --check k.co                          missing waits, hazards and wrong register counts
  gcn-objdump --emit-asm k.co -o k.s                source that rebuilds to the same bytes
  gcn-objdump --cfg --kernel add k.co | dot -Tsvg   a control-flow graph";

const VIEWS: &str = "Views";
const JOBS: &str = "Other jobs";
const SELECTION: &str = "Selection";
const STYLE: &str = "Listing";
const INPUT: &str = "Input";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum When {
    Auto,
    Always,
    Never,
}

/// Shows what is in AMD GPU code objects and in the files that hold them, and turns them back into source.
#[derive(Parser)]
#[command(name = "gcn-objdump", version, after_help = EXAMPLES, disable_help_flag = true, args_override_self = true)]
#[command(group = ArgGroup::new("views").multiple(true))]
pub struct Cli {
    /// Code objects, archives, offload bundles or host files; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Write to this file
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    pub output: PathBuf,
    /// Write JSON, one document for each file
    #[arg(long)]
    pub json: bool,
    /// Use this many threads [default: one for each processor]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Print help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,

    /// Show each kernel's resources; for one kernel, also its arguments and mix of instructions
    #[arg(long, group = "views", help_heading = VIEWS)]
    kernels: bool,
    /// Disassemble the code sections
    #[arg(short, long, group = "views", help_heading = VIEWS)]
    disassemble: bool,
    /// Disassemble all sections
    #[arg(short = 'D', long, group = "views", help_heading = VIEWS)]
    disassemble_all: bool,
    /// Disassemble these symbols
    #[arg(long, value_name = "NAMES", value_delimiter = ',', group = "views", help_heading = VIEWS)]
    disassemble_symbols: Vec<String>,
    /// Show the section headers
    #[arg(short = 'h', long, alias = "headers", group = "views", help_heading = VIEWS)]
    section_headers: bool,
    /// Show the symbol table
    #[arg(short = 't', long, group = "views", help_heading = VIEWS)]
    syms: bool,
    /// Show the dynamic symbol table
    #[arg(short = 'T', long, group = "views", help_heading = VIEWS)]
    dynamic_syms: bool,
    /// Show the relocations; with -d, among the instructions
    #[arg(short, long, group = "views", help_heading = VIEWS)]
    reloc: bool,
    /// Show the dynamic relocations
    #[arg(short = 'R', long, group = "views", help_heading = VIEWS)]
    dynamic_reloc: bool,
    /// Show the bytes of each section
    #[arg(short = 's', long, group = "views", help_heading = VIEWS)]
    full_contents: bool,
    /// Show the notes, with the metadata as YAML
    #[arg(long, group = "views", help_heading = VIEWS)]
    notes: bool,
    /// Write each function's control-flow graph for Graphviz
    #[arg(long, group = "views", help_heading = VIEWS)]
    cfg: bool,
    /// Look for missing waits, hazards and wrong declarations; exit with 1 if there are any
    #[arg(long, group = "views", help_heading = VIEWS)]
    check: bool,
    #[command(flatten)]
    checks: gcn_tools::CheckArguments,

    /// List the code objects; the default for a container
    #[arg(long, conflicts_with_all = ["views", "emit_asm", "extract"], help_heading = JOBS)]
    pub list: bool,
    /// Write source that gcn-as and gcn-ld rebuild to the same bytes
    #[arg(long, conflicts_with = "views", help_heading = JOBS)]
    pub emit_asm: bool,
    /// Write each code object to a file in DIR; with --emit-asm, its source
    #[arg(long, value_name = "DIR", conflicts_with = "views", help_heading = JOBS)]
    pub extract: Option<PathBuf>,
    /// As in llvm-objdump: write each bundle entry beside the input, and describe offload binaries
    #[arg(long, conflicts_with_all = ["views", "list", "emit_asm", "extract", "json"], help_heading = JOBS)]
    pub offloading: bool,

    /// Only code objects for this target, such as gfx90a, gfx90a:xnack- or 'gfx11*'
    #[arg(long, value_name = "PATTERN", value_delimiter = ',', help_heading = SELECTION)]
    target: Vec<String>,
    /// Only kernels with this mangled or C++ name, and the code objects that have one
    #[arg(long, value_name = "PATTERN", help_heading = SELECTION)]
    kernel: Vec<String>,
    /// Only the code object with this index in the list
    #[arg(long, value_name = "N", value_delimiter = ',', help_heading = SELECTION)]
    index: Vec<usize>,
    /// Only this section
    #[arg(short = 'j', long, value_name = "NAME", help_heading = SELECTION)]
    section: Vec<String>,

    /// Demangle C++ names
    #[arg(short = 'C', long, help_heading = STYLE)]
    demangle: bool,
    /// Disassemble, with the file and line of the source
    #[arg(short, long, group = "views", help_heading = STYLE)]
    line_numbers: bool,
    /// Disassemble, with the text of the source
    #[arg(short = 'S', long, group = "views", help_heading = STYLE)]
    source: bool,
    /// Disassemble runs of zeros too
    #[arg(short = 'z', long, help_heading = STYLE)]
    disassemble_zeroes: bool,
    /// Draw arrows from branches to their targets
    #[arg(long, help_heading = STYLE)]
    visualize_jumps: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto", help_heading = STYLE)]
    pub color: When,

    /// Decode for this processor or target ID, whatever the file says
    #[arg(long, value_name = "TARGET", help_heading = INPUT)]
    mcpu: Option<TargetId>,
    /// Features such as +wavefrontsize64 and +real-true16
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true, help_heading = INPUT)]
    mattr: Vec<String>,
    /// The files are bare machine code
    #[arg(long, requires = "mcpu", help_heading = INPUT)]
    raw: bool,
    /// The most bytes that a compressed bundle may unpack to
    #[arg(long, value_name = "BYTES", default_value_t = gcn_object::DEFAULT_UNPACK_LIMIT, help_heading = INPUT)]
    max_unpacked_size: u64,
    /// Taken for scripts that were written for llvm-objdump; the file states its triple
    #[arg(long, hide = true)]
    triple: Option<String>,
    /// llvm-objdump's spelling of --target, which its users also give as `amdgcn`
    #[arg(long, hide = true)]
    arch_name: Option<String>,
}

impl Cli {
    fn named_views(&self) -> Views {
        let implies_disassembly = self.disassemble_all || self.line_numbers || self.source;
        Views {
            summary: false,
            kernels: self.kernels,
            sections: self.section_headers,
            symbols: self.syms,
            dynamic_symbols: self.dynamic_syms,
            relocations: self.reloc,
            dynamic_relocations: self.dynamic_reloc,
            notes: self.notes,
            contents: self.full_contents,
            disassembly: self.disassemble || implies_disassembly || !self.disassemble_symbols.is_empty(),
            control_flow: self.cfg,
            check: self.check,
        }
    }

    fn targets(&self) -> Patterns {
        Patterns::new(self.target.iter().chain(self.arch_name.iter().filter(|name| *name != "amdgcn")))
    }

    /// Whether nothing says what to show, or of which code object.
    pub fn asks_for_nothing(&self) -> bool {
        self.named_views() == Views::default()
            && self.targets().is_empty()
            && self.kernel.is_empty()
            && self.index.is_empty()
    }

    pub fn options<'a>(&self, colour: bool, read_source: SourceReader<'a>) -> Options<'a> {
        let usual =
            Views { summary: !self.raw, kernels: !self.raw, disassembly: !self.json || self.raw, ..Views::default() };
        Options {
            target: TargetOptions { id: self.mcpu, features: self.mattr.join(",") },
            views: Some(self.named_views()).filter(|&views| views != Views::default()).unwrap_or(usual),
            listing: ListingOptions {
                all_sections: self.disassemble_all,
                zeros: self.disassemble_zeroes,
                line_numbers: self.line_numbers,
                source: self.source.then_some(read_source),
                jumps: self.visualize_jumps,
                colour,
            },
            indices: self.index.clone(),
            targets: self.targets(),
            kernels: Patterns::new(&self.kernel),
            sections: self.section.clone(),
            symbols: self.disassemble_symbols.clone(),
            raw: self.raw,
            unpack_limit: self.max_unpacked_size,
            policy: self.checks.policy(),
            json: self.json,
            demangle: self.demangle,
            threads: self.threads.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN),
        }
    }
}
