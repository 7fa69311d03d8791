//! What a caller chooses.

mod given;

pub use given::{AssembleOptions, Listing};

use crate::text::{Cursor, float};
use gcn_check::Policy;
use gcn_diagnostic::Audit;
use gcn_isa::{Cues, Dialect, Float, Target, TargetId};
use gcn_object::{CodeObjectVersion, Triple};
use gcn_options::OptionError;
use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::ops::Deref;

/// The main file of an assembly.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// What diagnostics and debug information call it.
    pub name: &'a str,
    pub text: &'a [u8],
}

/// What a user has chosen, once it is known to be valid, and what the crates above ask for beside that.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Its fields are read as if they stood here. One that stands here too is the parsed form, and hides the other.
    pub given: AssembleOptions,
    pub target: Option<TargetId>,
    pub triple: Option<Triple>,
    pub code_object_version: Option<CodeObjectVersion>,
    /// The source is the C preprocessor's output, whose line markers name the files that `.include` starts from.
    pub is_preprocessed: bool,
    /// Check all the code, not just that of kernel blocks.
    pub check: bool,
    /// What to do about each kind of finding, and about what is an error by default.
    pub policy: Policy,
    /// Records the findings, and takes those that its baseline knows out of the diagnostics.
    pub audit: Option<Audit>,
    /// Give a finding that has no line of its own the line on which a comment would allow it.
    pub places_every_finding: bool,
    /// Fill in what [`crate::seal`] records.
    pub finds_landmarks: bool,
    /// Fill [`crate::Assembly::insertions`].
    pub describe_insertions: bool,
    /// Fill [`crate::Assembly::survey`], and give findings in macros their edits too.
    pub survey: bool,
    /// The most threads that a large source may use. Without it, one for each processor.
    pub threads: Option<NonZeroUsize>,
}

impl Deref for Options {
    type Target = AssembleOptions;

    fn deref(&self) -> &AssembleOptions {
        &self.given
    }
}

impl Options {
    pub fn new(given: &AssembleOptions) -> Result<Options, OptionError> {
        check_float_symbols(given)?;
        let mut rules = given.check.clone().unwrap_or_default();
        rules.allow.extend_from_slice(&given.allow);
        Ok(Options {
            given: given.clone(),
            target: given.target.as_deref().map(str::parse).transpose().map_err(OptionError::new)?,
            triple: given.triple.as_deref().map(str::parse).transpose().map_err(OptionError::new)?,
            code_object_version: given.code_object_version.map(version).transpose()?,
            is_preprocessed: given.preprocess.unwrap_or(given.name().ends_with(".S")),
            check: given.check.is_some(),
            policy: rules.policy()?,
            audit: rules.audit,
            threads: match given.threads {
                None => Some(NonZeroUsize::MIN),
                Some(NonZeroUsize::MAX) => None,
                most => most,
            },
            ..Options::default()
        })
    }

    /// The target as far as the options give it.
    pub fn stated_target(&self) -> Result<Option<Target>, OptionError> {
        let triple = self.triple.unwrap_or_default();
        let implied = triple.version().map(|version| TargetId::new(version.processor()));
        let Some(id) = self.target.or(implied) else { return Ok(None) };
        let cues = Cues { processor: Some(id.processor), has_amdgpu_triple: triple.is_amdgpu(), ..Cues::default() };
        let id = triple.check(id).map_err(OptionError::new)?;
        let mut target = Target::in_dialect(id, Dialect::decide(self.syntax, cues));
        target.apply_features(&self.features).map_err(OptionError::new)?;
        Ok(Some(target))
    }

    pub(crate) fn most_threads(&self) -> NonZeroUsize {
        self.threads.unwrap_or(gcn_threads::ALL)
    }

    pub(crate) fn mapped_path(&self, path: &[u8]) -> Vec<u8> {
        let map = |(old, new): &(String, String)| Some([new.as_bytes(), path.strip_prefix(old.as_bytes())?].concat());
        self.path_prefixes.iter().rev().find_map(map).unwrap_or_else(|| path.to_vec())
    }
}

impl AssembleOptions {
    /// Fails if no source could be assembled with these options.
    pub fn validate(&self) -> Result<(), OptionError> {
        Options::new(self)?.stated_target()?;
        Ok(())
    }
}

fn version(number: u8) -> Result<CodeObjectVersion, OptionError> {
    let unknown = || OptionError::new(format_args!("there is no code object version {number}; they go from 1 to 6"));
    CodeObjectVersion::from_number(number.into()).ok_or_else(unknown)
}

fn check_float_symbols(given: &AssembleOptions) -> Result<(), OptionError> {
    if given.float_symbols.is_empty() {
        return Ok(());
    }
    let integers: HashSet<_> = given.symbols.iter().map(|(name, _)| name).collect();
    for (name, value) in &given.float_symbols {
        if !value.is_finite() {
            let reason = "a symbol holds only a finite float; give its bits as an integer";
            return Err(OptionError::new(format_args!("`{name}` is {value}, but {reason}")));
        }
        if integers.contains(name) {
            return Err(OptionError::new(format_args!("`{name}` is given both as an integer and as a float")));
        }
    }
    Ok(())
}

/// An integer as the source would write it, with or without a minus sign.
pub fn parse_integer(text: &str) -> Option<i64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let magnitude = u64::try_from(crate::text::integer(digits.as_bytes())?).ok()?;
    if digits.len() == text.len() { Some(magnitude as i64) } else { 0i64.checked_sub_unsigned(magnitude) }
}

/// A finite float as the source would write it, with or without a minus sign.
pub fn parse_float(text: &str) -> Option<f64> {
    // Digits alone are an integer, even if they are too many for one.
    let marks: &[char] = if text.contains(['x', 'X']) { &['p', 'P'] } else { &['.', 'e', 'E'] };
    let mut line = Cursor::new(text.as_bytes());
    let value = f64::from_bits(float(&mut line, Float::Double).ok()?);
    (text.contains(marks) && line.at_end() && value.is_finite()).then_some(value)
}
