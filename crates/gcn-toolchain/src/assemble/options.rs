//! How to assemble.

use crate::{CheckOptions, Error, Limits, Syntax};
use gcn_isa::{Cues, Dialect, Target, TargetId};
use gcn_object::{CodeObjectVersion, Triple};
use gcn_preprocess::Definition;
use std::collections::HashSet;
use std::num::NonZeroUsize;

/// How to assemble. The defaults are those of `gcn-as`, but for `threads` and `compilation_folder`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AssembleOptions {
    /// A target ID such as `gfx90a:xnack-`. Without it, the source must name its target.
    pub target: Option<String>,
    /// A list such as `+wavefrontsize64,-xnack`, as for `--mattr`.
    pub features: String,
    /// Such as `amdgcn-amd-amdpal` or `amdgpu9.42-amd-amdhsa`. Without it, the source decides, or else
    /// `amdgcn-amd-amdhsa`.
    pub triple: Option<String>,
    /// From 1 to 6. Without it, the source decides, or else 6.
    pub code_object_version: Option<u8>,
    /// Whose reading to take where releases of LLVM differ.
    pub syntax: Syntax,
    /// Symbols to define before the first line, as with `--defsym`.
    pub symbols: Vec<(String, i64)>,
    /// The same for floats, as with `--defsym SCALE=0.125`. Each must be finite, and no name can be in `symbols` too.
    ///
    /// ```
    /// # use gcn_toolchain::{AssembleOptions, assemble};
    /// let mut options = AssembleOptions::for_target("gfx942");
    /// options.float_symbols.push(("SCALE".into(), 0.125));
    /// assert!(assemble("v_mul_f32 v0, SCALE, v0", &options).is_ok());
    /// assert!(assemble(".long SCALE", &options).is_err());
    /// ```
    pub float_symbols: Vec<(String, f64)>,
    /// What diagnostics, debug information and an include resolver call the source. Without it, `<source>`.
    pub name: Option<String>,

    /// Whether the C preprocessor runs first. Without it, it does if `name` ends in `.S`.
    pub preprocess: Option<bool>,
    /// The preprocessor's macros, in order: a name with its text as for `-D`, or with `None` as for `-U`.
    pub defines: Vec<(String, Option<String>)>,
    /// Files for the preprocessor to read in front of the source, as with `-include`.
    pub preludes: Vec<String>,

    /// Describe the source's lines in DWARF.
    pub debug_info: bool,
    /// Write DWARF 5 even where the source does not ask for it.
    pub dwarf5: bool,
    /// The folder that debug information names as the one that paths start from.
    pub compilation_folder: String,
    /// Each start of a path in debug information, and what stands for it. The last that fits counts.
    pub path_prefixes: Vec<(String, String)>,

    /// Check the code as `gcn-as --check` does. Findings become warnings, or errors where they are denied.
    pub check: Option<CheckOptions>,
    /// The rules to lift, with or without `check`, as for `--allow`.
    pub allow: Vec<String>,
    /// Insert the waits and the padding that the code lacks, as in a kernel block.
    pub insert_waits: bool,
    /// What [`Assembly::listing`](crate::Assembly::listing) is to hold.
    pub listing: Option<crate::Listing>,

    /// Stop after this many errors; 0 for never. Without it, 20.
    pub error_limit: Option<usize>,
    /// Make warnings errors.
    pub fatal_warnings: bool,
    /// Leave warnings out.
    pub no_warnings: bool,
    /// Where a runaway source is stopped.
    ///
    /// ```
    /// # use gcn_toolchain::{AssembleOptions, assemble};
    /// let mut options = AssembleOptions::for_target("gfx942");
    /// options.limits.output = 4096;
    /// assert!(assemble(".zero 4096", &options).is_ok());
    /// assert!(assemble(".zero 4097", &options).unwrap_err().to_string().contains("--max-output"));
    /// ```
    pub limits: Limits,
    /// The most threads that a large source may use. Without it, only the caller's. [`NonZeroUsize::MAX`] means one
    /// for each processor.
    pub threads: Option<NonZeroUsize>,
}

impl AssembleOptions {
    /// The defaults, for a target ID such as `gfx90a:xnack-`.
    pub fn for_target(target: impl Into<String>) -> AssembleOptions {
        AssembleOptions { target: Some(target.into()), ..AssembleOptions::default() }
    }

    /// Fails if no source could be assembled with these options.
    pub fn validate(&self) -> Result<(), Error> {
        self.for_assembler().and_then(|_| self.stated_target()).map(drop)
    }

    pub(super) fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("<source>")
    }

    pub(super) fn preprocesses(&self) -> bool {
        self.preprocess.unwrap_or(self.name().ends_with(".S"))
    }

    fn triple(&self) -> Result<Option<Triple>, Error> {
        self.triple.as_deref().map(str::parse).transpose().map_err(Error::one)
    }

    /// The target as far as the options give it.
    pub(crate) fn stated_target(&self) -> Result<Option<Target>, Error> {
        let triple = self.triple()?.unwrap_or_default();
        let implied = || triple.version().map(|version| TargetId::new(version.processor()));
        let Some(id) = parse_target(self.target.as_deref())?.or_else(implied) else { return Ok(None) };
        let cues = Cues { processor: Some(id.processor), has_amdgpu_triple: triple.is_amdgpu(), ..Cues::default() };
        let mut target = Target::in_dialect(triple.check(id).map_err(Error::one)?, Dialect::decide(self.syntax, cues));
        target.apply_features(&self.features).map_err(Error::one)?;
        Ok(Some(target))
    }

    pub(super) fn for_preprocessor(&self) -> Result<gcn_preprocess::Options, Error> {
        let definition = |(name, text): &(String, Option<String>)| match text {
            Some(text) => Definition::Define(format!("{name}={text}")),
            None => Definition::Undefine(name.clone()),
        };
        let (definitions, preludes) = (self.defines.iter().map(definition).collect(), self.preludes.clone());
        Ok(gcn_preprocess::Options { target: self.stated_target()?, definitions, preludes, limits: self.limits })
    }

    fn check_float_symbols(&self) -> Result<(), Error> {
        if self.float_symbols.is_empty() {
            return Ok(());
        }
        let integers: HashSet<_> = self.symbols.iter().map(|(name, _)| name).collect();
        for (name, value) in &self.float_symbols {
            if !value.is_finite() {
                let reason = "a symbol holds only a finite float; give its bits as an integer";
                return Err(Error::one(format_args!("`{name}` is {value}, but {reason}")));
            }
            if integers.contains(name) {
                return Err(Error::one(format_args!("`{name}` is given both as an integer and as a float")));
            }
        }
        Ok(())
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

    pub(super) fn for_assembler(&self) -> Result<gcn_asm::Options, Error> {
        let version = |number: u8| {
            let unknown = || Error::one(format_args!("there is no code object version {number}; they go from 1 to 6"));
            CodeObjectVersion::from_number(number.into()).ok_or_else(unknown)
        };
        self.check_float_symbols()?;
        let mut rules = self.check.clone().unwrap_or_default();
        rules.allow.extend_from_slice(&self.allow);
        Ok(gcn_asm::Options {
            target: parse_target(self.target.as_deref())?,
            features: self.features.clone(),
            triple: self.triple()?,
            code_object_version: self.code_object_version.map(version).transpose()?,
            syntax: self.syntax,
            symbols: self.symbols.clone(),
            float_symbols: self.float_symbols.clone(),
            debug: self.debug_info,
            dwarf5: self.dwarf5,
            compilation_folder: self.compilation_folder.clone(),
            path_prefixes: self.path_prefixes.clone(),
            is_preprocessed: self.preprocesses(),
            check: self.check.is_some(),
            policy: rules.policy()?,
            audit: rules.audit,
            insert_waits: self.insert_waits,
            fatal_warnings: self.fatal_warnings,
            no_warnings: self.no_warnings,
            listing: self.listing,
            error_limit: self.error_limit,
            limits: self.limits,
            threads: Some(self.threads.unwrap_or(NonZeroUsize::MIN)).filter(|&most| most != NonZeroUsize::MAX),
            ..gcn_asm::Options::default()
        })
    }
}

fn define<T>(symbols: &mut Vec<(String, T)>, name: &str, value: T) {
    match symbols.iter_mut().rfind(|(known, _)| known == name) {
        Some((_, known)) => *known = value,
        None => symbols.push((name.to_owned(), value)),
    }
}

fn parse_target(target: Option<&str>) -> Result<Option<TargetId>, Error> {
    target.map(str::parse).transpose().map_err(Error::one)
}
