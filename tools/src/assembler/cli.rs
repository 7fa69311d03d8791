//! The options.

use crate::{Failure, NamedArguments};
use clap::{ColorChoice, Parser, ValueEnum};
use gcn_toolchain::{AssembleOptions, AssembleRequest, DisassembleOptions, Limits, Listing, Syntax};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  gcn-as --mcpu=gfx90a kernel.s -o kernel.o
  gcn-as --mcpu=gfx1100 --mattr=+wavefrontsize64 -I include --defsym TILE=16 --shared gemm.s -o gemm.co
  gcn-as --mcpu=gfx942 kernels/*.s --out-dir build -MD
  gcn-as --mcpu=gfx942 -DTILE=16 --insert-waits kernel.S -o kernel.o
  echo 'v_add_f32 v0, 1.0, v1' | gcn-as --mcpu=gfx900 --show-encoding

The command lines that builds pass to llvm-mc, and to clang for assembly source, work as they are.";

const BASELINES: [&str; 2] = ["baseline", "write_baseline"];

/// The options that no argument sets by its name.
const BY_HAND: [&str; 10] = [
    "name",
    "includes",
    "symbols",
    "preprocess",
    "defines",
    "undefines",
    "dwarf5",
    "path_prefixes",
    "baseline",
    "threads",
];

/// Assembles AMD GPU kernels into code objects
#[derive(Parser)]
#[command(name = "gcn-as", version = concat!("version ", env!("CARGO_PKG_VERSION")), after_help = EXAMPLES)]
#[command(args_override_self = true)]
pub struct Cli {
    #[command(flatten)]
    named: NamedArguments,
    /// Source files; `-` or none for standard input
    pub inputs: Vec<PathBuf>,

    /// The output file, or `-` for standard output [default: the input's name with `.o`]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write one output for each input into this folder, in parallel
    #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "depfile", "depfile_target"])]
    pub out_dir: Option<PathBuf>,
    /// Link as well, and write a loadable code object; with `-o`, one for all the inputs
    #[arg(long)]
    shared: bool,
    /// Print plain source, with macros, kernel blocks and insertions carried out, and write no object
    #[arg(short = 'E', long, conflicts_with_all = ["shared", "show_encoding"])]
    expand: bool,
    /// Print each instruction with its bytes; an object is written only with `-o`
    #[arg(long)]
    show_encoding: bool,
    /// Report errors, and write nothing
    #[arg(long, alias = "fsyntax-only")]
    syntax_only: bool,
    /// List bytes that are written as text, such as 0x00,0x00,0x81,0xbf
    #[arg(long, conflicts_with_all = ["shared", "expand", "fix", "out_dir"])]
    #[arg(conflicts_with_all = BASELINES)]
    pub disassemble: bool,
    /// With --disassemble: each byte is two digits, without `0x`
    #[arg(long, requires = "disassemble")]
    pub hex: bool,
    /// Print the version, and the files that are read and written
    #[arg(short, long)]
    pub verbose: bool,
    /// Describe the source's lines in DWARF
    #[arg(short = 'g', long = "debug")]
    debug_info: bool,
    /// The DWARF version, unless the source asks for 5 [default: 4]
    #[arg(long, value_name = "4|5", value_parser = clap::value_parser!(u8).range(4..=5))]
    dwarf_version: Option<u8>,
    /// The folder that debug information names [default: the current one]
    #[arg(long = "debug-compilation-dir", value_name = "DIR", aliases = ["fdebug-compilation-dir", "ffile-compilation-dir"])]
    compilation_folder: Option<String>,
    /// In debug information, write NEW for OLD at the start of a path
    #[arg(long, value_name = "OLD=NEW", value_parser = pair, aliases = ["fdebug-prefix-map", "ffile-prefix-map"])]
    debug_prefix_map: Vec<(String, String)>,
    /// Write a depfile for Make or Ninja, named like the output with `.d`
    #[arg(long = "MD", alias = "MMD")]
    pub write_depfile: bool,
    /// Write a depfile with this name
    #[arg(long = "MF", value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// The target that the depfile names [default: the output]
    #[arg(long = "MT", alias = "MQ", value_name = "TARGET")]
    pub depfile_target: Option<PathBuf>,
    /// Give each included file an empty rule in the depfile
    #[arg(long = "MP")]
    pub phony_rules: bool,
    /// Use at most this many threads [default: one for each processor]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// The processor or target ID, such as gfx90a:xnack- [default: the source's]
    #[arg(long = "mcpu", value_name = "TARGET", alias = "offload-arch", help_heading = "Target")]
    target: Option<String>,
    /// Features, such as +wavefrontsize64,-xnack
    #[arg(long = "mattr", value_name = "LIST", allow_hyphen_values = true, help_heading = "Target")]
    features: Vec<String>,
    /// Such as amdgcn-amd-amdpal or amdgpu9.42-amd-amdhsa [default: the source's, or amdhsa]
    #[arg(long, alias = "target", help_heading = "Target")]
    triple: Option<String>,
    /// The code object version [default: the source's, or 6]
    #[arg(long, value_name = "1..6", help_heading = "Target")]
    #[arg(aliases = ["amdhsa-code-object-version", "mcode-object-version"])]
    code_object_version: Option<u64>,

    /// List the processors, and exit
    #[arg(long, help_heading = "Target")]
    list_targets: bool,
    /// Show a rule of the checker, or the forms and operands of the instructions that match, and exit
    #[arg(long, value_name = "RULE|MNEMONIC", help_heading = "Target")]
    explain: Option<String>,

    /// Search this folder for included files
    #[arg(short = 'I', value_name = "DIR", help_heading = "Source")]
    pub include_folders: Vec<PathBuf>,
    /// The language [default: `assembler-with-cpp` for a `.S` file]
    #[arg(short = 'x', value_parser = ["assembler", WITH_PREPROCESSOR], help_heading = "Source")]
    language: Option<String>,
    /// Define a macro of the C preprocessor; `-U NAME` removes one
    #[arg(short = 'D', value_name = "NAME[=TEXT]", help_heading = "Source")]
    defines: Vec<String>,
    /// Have the C preprocessor read this file first
    #[arg(long = "include", value_name = "FILE", help_heading = "Source")]
    preludes: Vec<String>,
    /// Define a symbol as an integer or a float
    #[arg(long, value_name = "NAME=VALUE", value_parser = definition, help_heading = "Source")]
    defsym: Vec<(String, SymbolValue)>,
    /// Read as this release does, where releases differ: llvm-3.8, llvm-16, llvm-22 or llvm-24
    #[arg(long, value_name = "RELEASE", help_heading = "Source")]
    syntax: Option<Syntax>,

    /// Warn of missing waits, hazards and wrong declarations
    #[arg(long, group = "checking", help_heading = "Checking")]
    check: bool,
    #[command(flatten)]
    pub checks: crate::CheckArguments,
    /// Insert the waits and the padding that the code lacks
    #[arg(long, help_heading = "Checking")]
    insert_waits: bool,
    /// Write them into the source file, and make no object
    #[arg(long, conflicts_with_all = ["shared", "expand", "show_encoding", "out_dir", "syntax_only"], help_heading = "Checking")]
    #[arg(conflicts_with_all = BASELINES)]
    pub fix: bool,

    /// Stop after this many errors; 0 for never
    #[arg(long, value_name = "N", alias = "ferror-limit", help_heading = "Diagnostics and limits")]
    #[arg(default_value_t = Limits::ERRORS)]
    error_limit: usize,
    /// Treat warnings as errors
    #[arg(long, alias = "Werror", help_heading = "Diagnostics and limits")]
    fatal_warnings: bool,
    /// Print no warnings
    #[arg(short = 'w', short_alias = 'W', long = "no-warn", help_heading = "Diagnostics and limits")]
    no_warnings: bool,
    /// With `json`, one object on each line of standard error; with `sarif`, one log there
    #[arg(long, value_name = "FORMAT", default_value = "text", alias = "fdiagnostics-format")]
    #[arg(help_heading = "Diagnostics and limits")]
    pub diagnostics_format: Format,
    /// Colour diagnostics
    #[arg(long, value_name = "WHEN", default_value = "auto", alias = "fdiagnostics-color")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "always", help_heading = "Diagnostics and limits")]
    color: ColorChoice,
    /// How deep macros, repeats and includes may nest
    #[arg(long, value_name = "N", alias = "asm-macro-max-nesting-depth", help_heading = "Diagnostics and limits")]
    #[arg(default_value_t = Limits::default().nesting)]
    max_nesting: usize,
    /// How much text expansions may produce
    #[arg(long, value_name = "BYTES", default_value_t = Limits::default().expansion)]
    #[arg(help_heading = "Diagnostics and limits")]
    max_expansion: u64,
    /// How large the object, and any included file, may be
    #[arg(long, value_name = "BYTES", default_value_t = Limits::default().output)]
    #[arg(help_heading = "Diagnostics and limits")]
    max_output: u64,

    #[arg(long = "Xlinker", hide = true, allow_hyphen_values = true)]
    pub linker_options: Vec<String>,

    // What other assemblers must be told, and this one always does.
    #[arg(long, hide = true, value_parser = ["obj", "null", "asm"])]
    filetype: Option<String>,
    #[arg(long, hide = true, value_parser = ["amdgcn", "amdgpu"])]
    arch: Option<String>,
    #[arg(short = 'c', long = "assemble", hide = true)]
    assemble_only: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[value(alias = "clang")]
    Text,
    Json,
    Sarif,
}

const WITH_PREPROCESSOR: &str = "assembler-with-cpp";

/// Marks the value of a `-D` that stands for `-U`, so that the two keep their order.
pub const UNDEFINE: char = '!';

pub fn is_object(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "o" || end == "a")
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(left, right)| (left.to_owned(), right.to_owned()))
        .ok_or("expected two parts with `=` between them")
}

#[derive(Clone, Copy, Debug)]
pub enum SymbolValue {
    Integer(i64),
    Float(f64),
}

impl SymbolValue {
    pub fn define(self, name: &str, options: &mut AssembleOptions) {
        match self {
            SymbolValue::Integer(value) => options.define_symbol(name, value),
            SymbolValue::Float(value) => options.define_float_symbol(name, value),
        }
    }
}

pub fn definition(text: &str) -> Result<(String, SymbolValue), String> {
    let (name, value) = pair(text).ok().filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    let integer = gcn_toolchain::parse_integer(&value).map(SymbolValue::Integer);
    let number = integer.or_else(|| gcn_toolchain::parse_float(&value).map(SymbolValue::Float));
    Ok((name, number.ok_or_else(|| format!("`{value}` is not an integer of 64 bits, nor a finite float"))?))
}

pub fn preprocessor_macro(text: &str) -> (String, Option<String>) {
    match text.strip_prefix(UNDEFINE) {
        Some(name) => (name.to_owned(), None),
        None => pair(text).map_or((text.to_owned(), Some("1".into())), |(name, value)| (name, Some(value))),
    }
}

impl Cli {
    /// `-x assembler` marks a command line meant for clang, which links unless it is told not to.
    pub fn links(&self) -> bool {
        self.shared || self.language.is_some() && !(self.assemble_only || self.expand || self.fix || self.disassemble)
    }

    /// Given a triple and nothing but objects, clang links them.
    pub fn links_objects(&self) -> bool {
        self.triple.is_some()
            && !self.assemble_only
            && !self.inputs.is_empty()
            && self.inputs.iter().all(|input| is_object(input))
    }

    /// `-filetype` marks a command line meant for llvm-mc, whose output is standard output unless it is named.
    pub fn writes_to_standard_output(&self) -> bool {
        self.filetype.is_some() && self.inputs.len() <= 1
    }

    pub fn writes_nothing(&self) -> bool {
        self.syntax_only || self.filetype.as_deref() == Some("null")
    }

    pub fn listing(&self) -> Option<Listing> {
        let expands = self.expand || self.filetype.as_deref() == Some("asm");
        self.show_encoding.then_some(Listing::Encodings).or(expands.then_some(Listing::Expanded))
    }

    pub fn wants_colour(&self) -> bool {
        self.color == ColorChoice::Always || self.color == ColorChoice::Auto && crate::wants_colour(&std::io::stderr())
    }

    /// The text that was asked for in place of an assembly.
    pub fn reference(&self, options: &AssembleOptions) -> Result<Option<String>, Failure> {
        match &self.explain {
            Some(name) => {
                gcn_toolchain::explain(name, options).map(Some).map_err(|error| Failure::Input(first_message(error)))
            }
            None => Ok(self.list_targets.then(gcn_toolchain::list_targets)),
        }
    }

    /// For `--disassemble`, with the target of `source`.
    pub fn disassemble_options(&self, source: &AssembleOptions) -> DisassembleOptions {
        let mut options = DisassembleOptions::default();
        options.target = source.target.clone();
        options.features = source.features.clone();
        options.syntax = source.syntax;
        options.show_encoding = self.show_encoding;
        options
    }

    /// Without the audit, which takes a file to be read.
    pub fn options(&self) -> Result<AssembleOptions, Failure> {
        let mut request = AssembleRequest::for_file();
        self.named.apply(&mut request, &BY_HAND)?;
        let mut options = request.resolve();
        for (name, value) in &self.defsym {
            value.define(name, &mut options);
        }
        options.preprocess = self.language.as_ref().map(|language| language == WITH_PREPROCESSOR);
        options.defines = self.defines.iter().map(|text| preprocessor_macro(text)).collect();
        options.dwarf5 = self.dwarf_version == Some(5);
        options.path_prefixes = self.debug_prefix_map.clone();
        options.listing = self.listing();
        // Several jobs share the threads among them.
        let is_one_job = self.inputs.len() <= 1 || self.output.is_some();
        if is_one_job {
            options.threads = Some(self.threads.unwrap_or(NonZeroUsize::MAX));
        }
        options.validate()?;
        Ok(options)
    }
}

fn first_message(error: gcn_toolchain::Error) -> String {
    error.diagnostics.into_iter().next().map(|diagnostic| diagnostic.message).unwrap_or_default()
}
