//! Known findings, and the file that holds them. `docs/baselines.md` is the contract.

use crate::identity::Identity;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU32;

const FORMAT: &str = "gcn-baseline";

/// Every later release must read each version up to its own.
const VERSION: u64 = 1;

/// How many findings of one identity there are at each distance. `None` is for those that have no distance.
pub(crate) type Counts = BTreeMap<Option<u32>, u32>;

/// The findings that are known, each with its distance. An [`Audit`](crate::Audit) makes one, and compares with one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Baseline {
    pub(crate) findings: BTreeMap<Identity, Counts>,
}

/// What a baseline says of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BaselineState {
    /// It has the finding, at this distance or a shorter one.
    Known,
    /// It has none like it.
    New,
    /// It has some like it, and there are more now.
    Surplus {
        /// How many it has.
        known: u64,
    },
    /// It has the finding, further from its cause.
    Closer {
        /// The distance there.
        was: u32,
    },
}

impl BaselineState {
    /// `known`, `new` or `closer`, as in the JSON. A surplus is new.
    pub fn name(self) -> &'static str {
        match self {
            BaselineState::Known => "known",
            BaselineState::New | BaselineState::Surplus { .. } => "new",
            BaselineState::Closer { .. } => "closer",
        }
    }

    /// Why a finding is reported though the baseline has its like.
    pub fn remark(self) -> Option<String> {
        match self {
            BaselineState::Known | BaselineState::New => None,
            BaselineState::Surplus { known } => {
                Some(format!("it has only {known} like this; the new one may be another of them"))
            }
            BaselineState::Closer { was } => Some(format!("the distance from the cause was {was}")),
        }
    }
}

/// Why a file is no baseline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BaselineError(String);

impl fmt::Display for BaselineError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // The parser quotes the file's own text.
        f.write_str(&self.0.replace(char::is_control, "\u{fffd}"))
    }
}

impl std::error::Error for BaselineError {}

/// What every version starts with.
#[derive(Deserialize)]
struct Heading {
    format: Option<serde_json::Value>,
    version: Option<serde_json::Value>,
}

#[derive(Deserialize)]
struct Contents {
    findings: Vec<Entry>,
}

/// A misspelled key would otherwise read as one that is left out, and a lost distance hides a closer cause.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    target: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<String>,
    rule: String,
    group: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    instruction: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    subject: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    distance: Option<u32>,
    count: NonZeroU32,
}

impl Baseline {
    /// Reads a file that [`Baseline::to_json`] of this release or an earlier one wrote.
    pub fn from_json(file: impl AsRef<[u8]>) -> Result<Baseline, BaselineError> {
        let file = file.as_ref();
        let text = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
        check_heading(text)?;
        let contents: Contents = serde_json::from_slice(text).map_err(damaged)?;
        let mut baseline = Baseline::default();
        for (position, entry) in contents.findings.into_iter().enumerate() {
            let Entry { target, function, rule, group, instruction, cause, subject, distance, count } = entry;
            let identity = Identity { target, function, rule, group, instruction, cause, subject };
            // A merge can leave a line twice, and the sum would let a new finding pass.
            if baseline.findings.entry(identity).or_default().insert(distance, count.get()).is_some() {
                return Err(damaged(format_args!("entry {} repeats an earlier one", position + 1)));
            }
        }
        Ok(baseline)
    }

    /// The text of the file: sorted, with a line for each entry.
    pub fn to_json(&self) -> String {
        let mut text = format!("{{\n  \"format\": \"{FORMAT}\",\n  \"version\": {VERSION},\n  \"findings\": [");
        let mut separator = "";
        for (identity, counts) in &self.findings {
            for (&distance, &count) in counts {
                let Some(count) = NonZeroU32::new(count) else { continue };
                let Identity { target, function, rule, group, instruction, cause, subject } = identity.clone();
                let entry = Entry { target, function, rule, group, instruction, cause, subject, distance, count };
                let line = serde_json::to_string(&entry).expect("an entry has only strings and numbers");
                text.extend([separator, "\n    ", &line]);
                separator = ",";
            }
        }
        text + "\n  ]\n}\n"
    }
}

fn check_heading(text: &[u8]) -> Result<(), BaselineError> {
    let foreign = |reason: &str| BaselineError(format!("this is no baseline of gcn: {reason}"));
    if text.starts_with(b"\xff\xfe") || text.starts_with(b"\xfe\xff") {
        return Err(BaselineError("the baseline is in UTF-16; save it as UTF-8".to_owned()));
    }
    match text.trim_ascii_start().first() {
        None => return Err(foreign("the file is empty")),
        Some(b'{') => {}
        Some(_) => return Err(foreign("it is not a JSON object")),
    }
    let heading: Heading = serde_json::from_slice(text).map_err(damaged)?;
    if heading.format.is_none_or(|format| format != FORMAT) {
        return Err(foreign(&format!("it lacks `\"format\": \"{FORMAT}\"`")));
    }
    match heading.version.and_then(|version| version.as_u64()) {
        Some(VERSION) => Ok(()),
        None | Some(0) => Err(damaged("it has no valid `version`")),
        Some(later) => Err(BaselineError(format!(
            "the baseline has version {later}, and this release reads up to {VERSION}; use a later gcn"
        ))),
    }
}

fn damaged(problem: impl fmt::Display) -> BaselineError {
    BaselineError(format!("the baseline is damaged: {problem}"))
}
