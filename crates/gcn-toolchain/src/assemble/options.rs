//! How to assemble.

use crate::{CheckOptions, Error, Limits, Syntax};
use gcn_isa::{Cues, Dialect, Target, TargetId};
use gcn_object::{CodeObjectVersion, Triple};
use gcn_preprocess::Definition;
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

    pub(super) fn for_assembler(&self) -> Result<gcn_asm::Options, Error> {
        let version = |number: u8| {
            let unknown = || Error::one(format_args!("there is no code object version {number}; they go from 1 to 6"));
            CodeObjectVersion::from_number(number.into()).ok_or_else(unknown)
        };
        let mut rules = self.check.clone().unwrap_or_default();
        rules.allow.extend_from_slice(&self.allow);
        Ok(gcn_asm::Options {
            target: parse_target(self.target.as_deref())?,
            features: self.features.clone(),
            triple: self.triple()?,
            code_object_version: self.code_object_version.map(version).transpose()?,
            syntax: self.syntax,
            symbols: self.symbols.clone(),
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

fn parse_target(target: Option<&str>) -> Result<Option<TargetId>, Error> {
    target.map(str::parse).transpose().map_err(Error::one)
}
