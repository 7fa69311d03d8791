//! What a user chooses. `gcn-toolchain` exports these types as they are.

#![warn(missing_docs)]

use gcn_check::CheckOptions;
use gcn_isa::Syntax;
use gcn_options::{Limits, OptionError, OptionType, Options, Value};
use std::num::NonZeroUsize;

/// How to assemble. The defaults are those of `gcn-as`, but for `threads` and `compilation_folder`.
#[derive(Clone, Debug, Default, Options)]
#[option(of = Assemble)]
#[non_exhaustive]
pub struct AssembleOptions {
    /// A target ID such as `gfx90a:xnack-`. Without it, the source must name its target.
    #[option(c = 1)]
    pub target: Option<String>,
    /// A list such as `+wavefrontsize64,-xnack`, as for `--mattr`.
    #[option(kind = CommaList, c = 2)]
    pub features: String,
    /// Such as `amdgcn-amd-amdpal` or `amdgpu9.42-amd-amdhsa`. Without it, the source decides, or else
    /// `amdgcn-amd-amdhsa`.
    #[option(c = 3)]
    pub triple: Option<String>,
    /// From 1 to 6. Without it, the source decides, or else 6.
    #[option(c = 101)]
    pub code_object_version: Option<u8>,
    /// Whose reading to take where releases of LLVM differ.
    #[option(c = 4)]
    pub syntax: Syntax,
    /// Symbols to define before the first line, as with `--defsym`.
    #[option(kind = Symbols, with = set_symbols, no_c)]
    pub symbols: Vec<(String, i64)>,
    /// The same for floats, as with `--defsym SCALE=0.125`. Each must be finite, and no name can be in `symbols` too.
    #[option(skip)]
    pub float_symbols: Vec<(String, f64)>,
    /// What diagnostics and debug information call the source, and where it is taken to lie. Without it, `<source>`.
    #[option(kind = Path, c = 5, c_name = "GCN_SOURCE_NAME")]
    pub name: Option<String>,

    /// Whether the C preprocessor runs first. Without it, it does if the source's name ends in `.S`.
    #[option(c = 102)]
    pub preprocess: Option<bool>,
    /// The preprocessor's macros, in order, each with its text as for `-D`.
    ///
    /// `None` removes a macro, as `-U` does.
    #[option(kind = Macros, with = set_defines, no_c)]
    pub defines: Vec<(String, Option<String>)>,
    /// Files for the preprocessor to read in front of the source, as with `-include`.
    #[option(kind = Path, c = 14, c_name = "GCN_PRELUDE")]
    pub preludes: Vec<String>,

    /// Describe the source's lines in DWARF: `-g`.
    #[option(c = 103)]
    pub debug_info: bool,
    /// Write DWARF 5 even where the source does not ask for it.
    #[option(c = 123)]
    pub dwarf5: bool,
    /// The folder that debug information names as the one that paths start from.
    #[option(kind = Path, c = 15)]
    pub compilation_folder: String,
    /// Each start of a path in debug information, and what stands for it. The last that fits counts.
    #[option(kind = Texts, with = set_path_prefixes, no_c)]
    pub path_prefixes: Vec<(String, String)>,

    /// Check the code as `gcn-as --check` does. Findings become warnings, or errors where they are denied.
    #[option(skip)]
    pub check: Option<CheckOptions>,
    /// The rules to lift, with or without `check`, as for `--allow`.
    #[option(skip)]
    pub allow: Vec<String>,
    /// Insert the waits and the padding that the code lacks, as in a kernel block.
    #[option(c = 105)]
    pub insert_waits: bool,
    /// What `Assembly::listing` is to hold.
    #[option(skip)]
    pub listing: Option<Listing>,

    /// Stop after this many errors; 0 for never. Without it, 20.
    #[option(c = 107)]
    pub error_limit: Option<usize>,
    /// Make a source's warnings errors.
    #[option(c = 106)]
    pub fatal_warnings: bool,
    /// Leave a source's warnings out.
    #[option(c = 124)]
    pub no_warnings: bool,
    /// Where a runaway source is stopped.
    #[option(flatten)]
    pub limits: Limits,
    /// The most threads that a large input may use. Without it, only the caller's.
    ///
    /// [`NonZeroUsize::MAX`] means one for each processor.
    #[option(c = 111)]
    pub threads: Option<NonZeroUsize>,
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

impl AssembleOptions {
    /// The defaults, for a target ID such as `gfx90a:xnack-`.
    pub fn for_target(target: impl Into<String>) -> AssembleOptions {
        AssembleOptions { target: Some(target.into()), ..AssembleOptions::default() }
    }

    #[doc(hidden)]
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("<source>")
    }

    /// Gives a symbol an integer, in place of any value that it has in `symbols` or `float_symbols`.
    pub fn define_symbol(&mut self, name: &str, value: i64) {
        self.float_symbols.retain(|(known, _)| known != name);
        define(&mut self.symbols, name, value);
    }

    /// The same for a float.
    pub fn define_float_symbol(&mut self, name: &str, value: f64) {
        self.symbols.retain(|(known, _)| known != name);
        define(&mut self.float_symbols, name, value);
    }

    /// Gives a macro of the preprocessor a text, in place of any that it has in `defines`.
    pub fn define_macro(&mut self, name: &str, text: &str) {
        define(&mut self.defines, name, Some(text.to_owned()));
    }

    fn set_symbols(&mut self, all: Value) -> Result<(), OptionError> {
        self.symbols.clear();
        self.float_symbols.clear();
        for (name, value) in all.into_entries()? {
            match value {
                Value::Float(float) => self.float_symbols.push((name, float)),
                // A source may write 64 bits with or without a sign.
                Value::Integer(number) if let Ok(signed) = i64::try_from(number) => self.symbols.push((name, signed)),
                other => self.symbols.push((name, u64::from_value(other)?.cast_signed())),
            }
        }
        Ok(())
    }

    fn set_defines(&mut self, all: Value) -> Result<(), OptionError> {
        self.defines = entries(all)?;
        Ok(())
    }

    fn set_path_prefixes(&mut self, all: Value) -> Result<(), OptionError> {
        self.path_prefixes = entries(all)?;
        Ok(())
    }
}

fn entries<T: OptionType>(map: Value) -> Result<Vec<(String, T)>, OptionError> {
    map.into_entries()?.into_iter().map(|(name, value)| Ok((name, T::from_value(value)?))).collect()
}

fn define<T>(symbols: &mut Vec<(String, T)>, name: &str, value: T) {
    match symbols.iter_mut().rfind(|(known, _)| known == name) {
        Some((_, known)) => *known = value,
        None => symbols.push((name.to_owned(), value)),
    }
}
