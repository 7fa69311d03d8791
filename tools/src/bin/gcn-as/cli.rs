//! The options.

use clap::Parser;
use gcn_asm::{Limits, Listing, Options};
use gcn_isa::{Syntax, Target, TargetId};
use gcn_object::{CodeObjectVersion, Triple};
use gcn_tools::Failure;
use std::num::NonZeroUsize;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  gcn-as --mcpu=gfx90a kernel.s -o kernel.o
  gcn-as --mcpu=gfx1100 --mattr=+wavefrontsize64 -I include --defsym TILE=16 --shared gemm.s -o gemm.co
  gcn-as --mcpu=gfx942 kernels/*.s --out-dir build -MD
  echo 'v_add_f32 v0, 1.0, v1' | gcn-as --mcpu=gfx900 --show-encoding

The command lines that builds pass to llvm-mc, and to clang for assembly source, work as they are.";

/// Assembles AMD GPU kernels into code objects
#[derive(Parser)]
#[command(name = "gcn-as", version = concat!("version ", env!("CARGO_PKG_VERSION")), after_help = EXAMPLES)]
#[command(args_override_self = true)]
pub struct Cli {
    /// Source files; `-` or none for standard input
    pub inputs: Vec<PathBuf>,

    /// The output file, or `-` for standard output [default: the input's name with `.o`]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write one output for each input into this folder, in parallel
    #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "depfile", "depfile_target"])]
    pub out_dir: Option<PathBuf>,
    /// Link as well, and write a loadable code object
    #[arg(long)]
    shared: bool,
    /// Print the source with macros expanded, and write no object
    #[arg(short = 'E', long, conflicts_with_all = ["shared", "show_encoding"])]
    expand: bool,
    /// Print each instruction with its bytes; an object is written only with `-o`
    #[arg(long)]
    show_encoding: bool,
    /// Describe the source's lines in DWARF
    #[arg(short = 'g', long)]
    debug: bool,
    /// The DWARF version, unless the source asks for 5 [default: 4]
    #[arg(long, value_name = "4|5", value_parser = clap::value_parser!(u8).range(4..=5))]
    dwarf_version: Option<u8>,
    /// The folder that debug information names [default: the current one]
    #[arg(long, value_name = "DIR", alias = "fdebug-compilation-dir")]
    debug_compilation_dir: Option<String>,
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
    #[arg(long, value_name = "TARGET", alias = "offload-arch", help_heading = "Target")]
    mcpu: Option<TargetId>,
    /// Features, such as +wavefrontsize64,-xnack
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, help_heading = "Target")]
    mattr: Vec<String>,
    /// amdgcn-amd-amdhsa, amdgcn-amd-amdpal or amdgcn-mesa-mesa3d [default: the source's, or amdhsa]
    #[arg(long, alias = "target", help_heading = "Target")]
    triple: Option<Triple>,
    /// The code object version [default: the source's, or 6]
    #[arg(long, value_name = "1..6", value_parser = version, help_heading = "Target")]
    #[arg(aliases = ["amdhsa-code-object-version", "mcode-object-version"])]
    code_object_version: Option<CodeObjectVersion>,

    /// List the processors, and exit
    #[arg(long, help_heading = "Target")]
    list_targets: bool,
    /// Show an instruction's forms and operands, and exit
    #[arg(long, value_name = "MNEMONIC", help_heading = "Target")]
    explain: Option<String>,

    /// Search this folder for `.include` and `.incbin`
    #[arg(short = 'I', value_name = "DIR", help_heading = "Source")]
    pub include_folders: Vec<PathBuf>,
    /// Define a symbol
    #[arg(long, value_name = "NAME=VALUE", value_parser = definition, help_heading = "Source")]
    defsym: Vec<(String, i64)>,
    /// Read as this release does, where releases differ: llvm-3.8, llvm-16, llvm-22 or llvm-24
    #[arg(long, value_name = "RELEASE", help_heading = "Source")]
    syntax: Option<Syntax>,

    /// Warn of missing waits, hazards and wrong declarations
    #[arg(long, help_heading = "Checking")]
    pub check: bool,
    #[command(flatten)]
    pub checks: gcn_tools::CheckArguments,

    /// Stop after this many errors; 0 for never
    #[arg(long, value_name = "N", alias = "ferror-limit", help_heading = "Diagnostics and limits")]
    #[arg(default_value_t = Limits::ERRORS)]
    error_limit: usize,
    /// Treat warnings as errors
    #[arg(long, alias = "Werror", help_heading = "Diagnostics and limits")]
    fatal_warnings: bool,
    /// Print no warnings
    #[arg(short = 'w', short_alias = 'W', long, help_heading = "Diagnostics and limits")]
    no_warn: bool,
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
    #[arg(long, hide = true, value_parser = ["obj"])]
    filetype: Option<String>,
    #[arg(long, hide = true, value_parser = ["amdgcn"])]
    arch: Option<String>,
    #[arg(short = 'x', hide = true, value_parser = ["assembler"])]
    language: Option<String>,
    #[arg(short = 'c', long = "assemble", hide = true)]
    assemble_only: bool,
}

fn version(text: &str) -> Result<CodeObjectVersion, &'static str> {
    text.parse().ok().and_then(CodeObjectVersion::from_number).ok_or("the versions are 1 to 6")
}

fn definition(text: &str) -> Result<(String, i64), String> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    let number = gcn_asm::parse_integer(value).ok_or_else(|| format!("`{value}` is not an integer of 64 bits"))?;
    Ok((name.to_owned(), number))
}

impl Cli {
    /// `-x assembler` marks a command line meant for clang, which links unless it is told not to.
    pub fn links(&self) -> bool {
        self.shared || self.language.is_some() && !self.assemble_only && !self.expand
    }

    /// Given a triple and nothing but objects, clang links them.
    pub fn links_objects(&self) -> bool {
        let is_object = |input: &PathBuf| input.extension().is_some_and(|end| end == "o" || end == "a");
        self.triple.is_some() && !self.assemble_only && !self.inputs.is_empty() && self.inputs.iter().all(is_object)
    }

    /// `-filetype` marks a command line meant for llvm-mc, whose output is standard output unless it is named.
    pub fn writes_to_standard_output(&self) -> bool {
        self.filetype.is_some() && self.inputs.len() <= 1
    }

    fn target(&self) -> Result<Option<Target>, Failure> {
        let Some(mut target) = self.mcpu.map(Target::new) else { return Ok(None) };
        target.apply_features(&self.mattr.join(",")).map_err(|error| Failure::Usage(error.to_string()))?;
        Ok(Some(target))
    }

    /// The text that was asked for in place of an assembly.
    pub fn reference(&self) -> Result<Option<String>, Failure> {
        match &self.explain {
            Some(mnemonic) => gcn_isa::explain(mnemonic, self.target()?).map(Some).map_err(Failure::Input),
            None => Ok(self.list_targets.then(gcn_isa::list_targets)),
        }
    }

    pub fn options(&self) -> Result<Options, Failure> {
        let current_folder = || std::env::current_dir().unwrap_or_default().display().to_string();
        let mut limits = Limits::default();
        (limits.nesting, limits.expansion, limits.output) = (self.max_nesting, self.max_expansion, self.max_output);
        Ok(Options {
            target: self.target()?.map(|target| target.id),
            features: self.mattr.join(","),
            triple: self.triple,
            code_object_version: self.code_object_version,
            syntax: self.syntax.unwrap_or_default(),
            symbols: self.defsym.clone(),
            debug: self.debug,
            dwarf5: self.dwarf_version == Some(5),
            compilation_folder: self.debug_compilation_dir.clone().unwrap_or_else(current_folder),
            fatal_warnings: self.fatal_warnings,
            no_warnings: self.no_warn,
            listing: self.expand.then_some(Listing::Expanded).or(self.show_encoding.then_some(Listing::Encodings)),
            error_limit: Some(self.error_limit),
            limits,
            // Several inputs share the threads among them.
            threads: if self.inputs.len() > 1 { Some(NonZeroUsize::MIN) } else { self.threads },
        })
    }
}
