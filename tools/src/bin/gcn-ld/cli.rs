//! The options, under ld.lld's names.

use crate::inputs::InputList;
use clap::{Args, Parser, ValueEnum};
use gcn_options::Choice;
use gcn_toolchain::{BuildId, HashStyle, Limits};
use gcn_tools::NamedArguments;
use std::path::PathBuf;

/// Build systems look for the words in brackets to learn which options a linker takes.
pub const VERSION: &str = concat!("version ", env!("CARGO_PKG_VERSION"), " (compatible with GNU linkers)");

const EXAMPLES: &str = "\
Long options take one dash or two, and @FILE stands for the words in FILE.

Examples:
  gcn-ld k.o -o k.co
  gcn-ld --no-undefined --gc-sections a.o b.o -L lib -lmath -o k.co
  gcn-ld --bundle --compress gfx90a.co gfx1100.co -o k.hsaco
  gcn-ld --replace-in libfoo.so patched.co -o libfoo.patched.so
  clang --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib --ld-path=gcn-ld k.cl -o k.co";

/// Link AMD GPU objects into a loadable code object
#[derive(Parser)]
#[command(name = crate::NAME, version = VERSION, after_help = EXAMPLES, args_override_self = true)]
pub struct Cli {
    #[command(flatten)]
    pub named: NamedArguments,
    #[command(flatten)]
    pub inputs: InputList,
    /// Search DIR for the archives that -l names
    #[arg(short = 'L', long, value_name = "DIR")]
    pub library_path: Vec<PathBuf>,
    /// Write to FILE, or to standard output for -
    #[arg(short, long, value_name = "FILE", default_value = "a.out")]
    pub output: PathBuf,

    /// Make a shared object, which may leave symbols for the loader to find
    #[arg(long, alias = "Bshareable", conflicts_with_all = ["pie", "relocatable"], help_heading = "Kind of output")]
    pub shared: bool,
    /// Make a position-independent executable
    #[arg(long, alias = "pic-executable", conflicts_with = "relocatable", help_heading = "Kind of output")]
    pub pie: bool,
    /// Make one object of several, to link later
    #[arg(short, long, help_heading = "Kind of output")]
    pub relocatable: bool,
    /// Pack linked code objects into an offload bundle
    #[arg(long, conflicts_with_all = LINK_ONLY, help_heading = "Kind of output")]
    pub bundle: bool,
    /// Compress the bundle with zstd
    #[arg(long, requires = "bundle", help_heading = "Kind of output")]
    compress: bool,
    /// Write a copy of FILE, a bundle, archive or host file, with the input in place of one of its code objects
    #[arg(long, value_name = "FILE", conflicts_with_all = LINK_ONLY, conflicts_with = "bundle", help_heading = "Kind of output")]
    pub replace_in: Option<PathBuf>,
    /// With --replace-in: the code object with this index in gcn-objdump's list
    #[arg(long, value_name = "N", requires = "replace_in", help_heading = "Kind of output")]
    index: Option<usize>,
    /// With --replace-in: lift the refusals with these names, or `all`, as the host changes too
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "replace_in", help_heading = "Kind of output")]
    allow: Vec<String>,
    /// With --replace-in: the most bytes that a compressed bundle may unpack to [default: 4 GiB]
    #[arg(long, value_name = "BYTES", requires = "replace_in", help_heading = "Kind of output")]
    max_unpacked_size: Option<u64>,

    #[command(flatten)]
    pub symbols: Symbols,
    #[command(flatten)]
    pub contents: Contents,

    /// Write a link map to FILE
    #[arg(long = "Map", value_name = "FILE", help_heading = "Reports")]
    pub map: Option<PathBuf>,
    /// Print a link map
    #[arg(short = 'M', long, help_heading = "Reports")]
    pub print_map: bool,
    /// Treat warnings as errors
    #[arg(long, overrides_with = "no_fatal_warnings", help_heading = "Reports")]
    pub fatal_warnings: bool,
    #[arg(long, hide = true)]
    no_fatal_warnings: bool,
    /// Only warn of output that the loader cannot use
    #[arg(long = "noinhibit-exec", help_heading = "Reports")]
    force: bool,
    /// Print no warnings
    #[arg(short = 'w', long, help_heading = "Reports")]
    pub no_warnings: bool,
    /// Stop after N errors; 0 shows all
    #[arg(long, value_name = "N", default_value_t = Limits::ERRORS, help_heading = "Reports")]
    pub error_limit: usize,
    /// Print the version, then link
    #[arg(short = 'v', long, help_heading = "Reports")]
    pub verbose: bool,

    #[command(flatten)]
    _without_effect: WithoutEffect,
}

/// What a bundle has no use for.
const LINK_ONLY: [&str; 7] = ["shared", "pie", "relocatable", "map", "print_map", "Symbols", "Contents"];

#[derive(Args)]
#[command(next_help_heading = "Symbols")]
pub struct Symbols {
    /// Set the entry point to a symbol or an address
    #[arg(short, long, value_name = "SYMBOL")]
    entry: Option<String>,
    /// Take SYMBOL from an archive and keep it, though nothing refers to it
    #[arg(short = 'u', long = "undefined", value_name = "SYMBOL")]
    required: Vec<String>,
    /// Refuse undefined symbols
    #[arg(long, overrides_with_all = ["unresolved_symbols", "warn_unresolved_symbols"])]
    pub no_undefined: bool,
    /// Say whether undefined symbols are refused
    #[arg(long, value_name = "POLICY", hide_possible_values = true)]
    pub unresolved_symbols: Option<Unresolved>,
    /// Only warn of undefined symbols
    #[arg(long)]
    pub warn_unresolved_symbols: bool,
    /// Take the first of several definitions
    #[arg(long)]
    allow_multiple_definition: bool,
    /// With --pie, put all visible symbols in .dynsym
    #[arg(short = 'E', long, overrides_with = "no_export_dynamic")]
    export_dynamic: bool,
    #[arg(long, hide = true)]
    no_export_dynamic: bool,
    /// Bind references to the file's own definitions now, not at load time
    #[arg(long = "Bsymbolic", overrides_with = "symbolic_functions")]
    pub symbolic: bool,
    /// The same, for functions only
    #[arg(long = "Bsymbolic-functions")]
    pub symbolic_functions: bool,
    /// Leave out local symbols
    #[arg(short = 'x', long, overrides_with_all = ["discard_locals", "discard_none"])]
    pub discard_all: bool,
    /// Leave out .L labels
    #[arg(short = 'X', long, overrides_with = "discard_none")]
    pub discard_locals: bool,
    /// Keep all local symbols
    #[arg(long)]
    pub discard_none: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Contents")]
pub struct Contents {
    /// Drop sections that nothing reachable refers to
    #[arg(long, overrides_with = "no_gc_sections")]
    gc_sections: bool,
    #[arg(long, hide = true)]
    no_gc_sections: bool,
    /// Leave out debug sections and the symbols that the loader does not read
    #[arg(short = 's', long, overrides_with = "strip_debug")]
    strip_all: bool,
    /// Leave out debug sections
    #[arg(short = 'S', long)]
    strip_debug: bool,
    /// Add a build ID note: fast, md5, sha1, uuid, 0xHEX or none
    #[arg(long, value_name = "STYLE", num_args = 0..=1, require_equals = true, default_missing_value = "sha1")]
    #[arg(value_parser = parse_build_id)]
    pub build_id: Option<BuildIdChoice>,
    /// Choose the symbol hash tables
    #[arg(long, value_name = "STYLE", default_value = "both", value_parser = HashStyle::words())]
    hash_style: String,
    /// Record NAME as DT_SONAME
    #[arg(long, value_name = "NAME")]
    soname: Option<String>,
    /// defs, undefs, muldefs, now, lazy, [no]relro, [no]text, [no]execstack, [no]separate-code,
    /// max-page-size=N or common-page-size=N
    #[arg(short = 'z', value_name = "KEYWORD")]
    pub keywords: Vec<String>,
}

/// `None` for `--build-id=none`. The alias keeps clap from reading the inner option as "may be absent".
pub type BuildIdChoice = Option<BuildId>;

#[derive(Clone, Copy, ValueEnum)]
pub enum Unresolved {
    ReportAll,
    IgnoreAll,
    IgnoreInObjectFiles,
    IgnoreInSharedLibs,
}

/// What drivers pass that cannot change the output: there are no shared libraries and no bitcode,
/// and every archive stays open to later inputs.
#[derive(Args)]
struct WithoutEffect {
    #[arg(short = 'm', hide = true, value_parser = ["elf64_amdgpu"])]
    emulation: Option<String>,
    #[arg(long, hide = true, value_parser = ["gnu", "ld", "ld.lld"])]
    flavor: Option<String>,
    #[arg(long, hide = true, value_parser = ["none"])]
    icf: Option<String>,
    #[arg(short = 'O', hide = true)]
    optimization: Option<u8>,
    #[arg(long, hide = true, allow_hyphen_values = true, aliases = ["plugin", "mllvm", "threads", "lto", "rpath-link"])]
    plugin_opt: Vec<String>,
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, alias = "save-temps")]
    color_diagnostics: Option<Option<String>>,
    #[arg(long, short = '(', short_alias = ')', hide = true, aliases = FLAGS_WITHOUT_EFFECT)]
    start_group: bool,
}

const FLAGS_WITHOUT_EFFECT: [&str; 16] = [
    "end-group",
    "as-needed",
    "no-as-needed",
    "Bstatic",
    "Bdynamic",
    "static",
    "nostdlib",
    "allow-shlib-undefined",
    "no-allow-shlib-undefined",
    "no-dynamic-linker",
    "no-color-diagnostics",
    "no-undefined-version",
    "enable-new-dtags",
    "demangle",
    "relax",
    "EL",
];

/// The styles choose only the length. Each is a hash of the output, so that the same input gives the same bytes.
fn parse_build_id(style: &str) -> Result<BuildIdChoice, &'static str> {
    Ok(Some(match style {
        "none" => return Ok(None),
        "fast" => BuildId::Hash(8),
        "md5" | "uuid" => BuildId::Hash(16),
        "sha1" | "tree" => BuildId::Hash(20),
        _ => {
            let digits = style.strip_prefix("0x").ok_or("expected fast, md5, sha1, uuid, 0xHEX or none")?;
            let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
            let bytes: Option<_> = (0..digits.len()).step_by(2).map(byte).collect();
            BuildId::Given(bytes.ok_or("expected pairs of hexadecimal digits")?)
        }
    }))
}
