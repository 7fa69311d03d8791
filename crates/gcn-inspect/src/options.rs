//! What the caller can choose.

mod given;

pub use given::{DumpOptions, Job, ListingOptions, Views};

use crate::Patterns;
use gcn_diagnostic::{Audit, AuditSummary, Identity};
use gcn_isa::{Syntax, TargetId};
use gcn_object::{DEFAULT_UNPACK_LIMIT, Section, Triple};
use gcn_options::OptionError;
use std::num::NonZeroUsize;
use std::ops::{Deref, Range};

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

impl TargetOptions {
    /// `target` is a target ID, with or without a triple.
    pub fn parse(target: Option<&str>, features: &str, syntax: Syntax) -> Result<TargetOptions, OptionError> {
        let id = match target {
            Some(text) if text.starts_with("amd") => Some(Triple::with_target(text).map_err(OptionError::new)?.1),
            Some(text) => Some(text.parse().map_err(OptionError::new)?),
            None => None,
        };
        Ok(TargetOptions { id, features: features.into(), syntax })
    }
}

/// What a user has chosen, once it is known to be valid.
#[derive(Clone)]
pub struct Options<'a> {
    /// Its fields are read as if they stood here. One that stands here too is the parsed form, and hides the other.
    pub given: &'a DumpOptions,
    pub target: TargetOptions,
    pub views: Views,
    /// The listing is for people, and has a line such as `L3:` where a branch leads.
    pub short_labels: bool,
    pub read_source: SourceReader<'a>,
    pub targets: Patterns,
    /// Also narrows the kernel table, the disassembly and the control-flow graphs.
    pub kernels: Patterns,
    /// The instructions, symbols and relocations to show.
    pub addresses: Range<u64>,
    /// The most bytes that a compressed bundle or section may unpack to.
    pub unpack_limit: u64,
    /// Which findings of the checker to leave out, and which to call errors.
    pub policy: gcn_check::Policy,
    /// Records the findings, and says which of them its baseline knows.
    pub audit: Option<Audit>,
    /// The output is the same for any number.
    pub threads: NonZeroUsize,
}

impl Deref for Options<'_> {
    type Target = DumpOptions;

    fn deref(&self) -> &DumpOptions {
        self.given
    }
}

impl<'a> Options<'a> {
    pub fn new(given: &'a DumpOptions, read_source: SourceReader<'a>) -> Result<Options<'a>, OptionError> {
        let addresses = given.start_address.unwrap_or(0)..given.stop_address.unwrap_or(u64::MAX);
        if addresses.is_empty() {
            return Err(OptionError::new("the start address must be less than the stop address"));
        }
        let shows_findings = given.job == Job::Show && given.views.check;
        if given.check.audit.is_some() && !shows_findings {
            return Err(OptionError::new("a baseline goes with the view `check`, as text, JSON or SARIF"));
        }
        let mut views = given.views;
        let names_no_view = views == Views::default();
        if names_no_view {
            views.summary = !given.raw;
            views.kernels = !given.raw;
            views.disassembly = !given.json || given.raw;
        }
        Ok(Options {
            given,
            target: TargetOptions::parse(given.target.as_deref(), &given.features, given.syntax)?,
            views,
            short_labels: names_no_view && !given.listing.symbolize_operands,
            read_source,
            targets: Patterns::new(&given.targets),
            kernels: Patterns::new(&given.kernels),
            addresses,
            unpack_limit: given.max_unpacked_size.unwrap_or(DEFAULT_UNPACK_LIMIT),
            policy: given.check.policy()?,
            audit: given.check.audit.clone(),
            threads: given.threads.unwrap_or(NonZeroUsize::MIN),
        })
    }

    /// Whether the selection and the policy leave room for a finding that a baseline has.
    fn looks_for(&self, identity: &Identity) -> bool {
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

impl DumpOptions {
    /// Fails if a target or the name of a finding is unknown, or the addresses are out of order. A job does so too.
    pub fn validate(&self) -> Result<(), OptionError> {
        Options::new(self, &|_| None).map(drop)
    }

    /// As `CheckOptions::audit_summary`. What `targets` and `kernels` leave out is not taken to be gone.
    pub fn audit_summary(&self) -> Option<AuditSummary> {
        let options = Options::new(self, &|_| None).ok()?;
        Some(options.audit.as_ref()?.summary(|identity| options.looks_for(identity)))
    }
}
