//! What the checker reports.

use crate::rules::name::RuleName;
use crate::rules::policy::{Class, Level, Policy};
use gcn_diagnostic::{Distance, Identity};
use gcn_flow::Address;
use gcn_isa::Instruction;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: RuleName,
    pub class: Class,
    pub message: String,
    /// What to change, such as "insert `s_waitcnt vmcnt(1)`".
    pub fix: String,
    /// The same for a program to apply, all together. There are none where only the author can choose.
    pub edits: Vec<Edit>,
    /// The kernel or function that it is in.
    pub function: Option<String>,
    /// It is in a kernel block, or in code as a block runs it.
    pub is_in_block: bool,
    /// The instruction that goes wrong, or the launch record. `None` if only the metadata is concerned.
    pub site: Option<Site>,
    /// The other place that is involved, and its part in the matter.
    pub cause: Option<(Site, &'static str)>,
    /// The jumps, calls and returns that lead from the cause to the site, each with what happens there.
    pub route: Vec<(Site, &'static str)>,
    /// The steps besides the cause that the same wait is missing for.
    pub(crate) other_causes: Vec<usize>,
    /// From the cause, if that is an instruction.
    pub distance: Option<Distance>,
    /// Like `function` and `distance`, it is filled in once the rules have run.
    pub identity: Identity,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub address: Address,
    /// The text of the instruction there, if it is one.
    pub instruction: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// After any label at that address.
    Insert {
        before: Address,
        instructions: Vec<Instruction>,
    },
    /// With no instructions, it deletes the one there.
    Replace {
        at: Address,
        instructions: Vec<Instruction>,
    },
    /// A directive of the kernel's descriptor, or a key of its header.
    SetField {
        kernel: String,
        field: &'static str,
        value: u64,
    },
    SetMetadata {
        kernel: String,
        key: &'static str,
        value: u64,
    },
}

impl Edit {
    /// Where it changes code.
    pub fn address(&self) -> Option<Address> {
        match *self {
            Edit::Insert { before: address, .. } | Edit::Replace { at: address, .. } => Some(address),
            Edit::SetField { .. } | Edit::SetMetadata { .. } => None,
        }
    }

    /// `other` is the mnemonic at its address, unless the finding is about that instruction.
    pub(crate) fn prose(&self, other: Option<&str>) -> String {
        let list = |instructions: &[Instruction]| match instructions {
            [first, _, _, ..] if instructions.iter().all(|it| it == first) => {
                format!("`{first}` {} times", instructions.len())
            }
            _ => quoted(instructions, " and "),
        };
        let it = other.map_or_else(|| "it".to_owned(), |mnemonic| format!("the `{mnemonic}`"));
        match self {
            Edit::Insert { instructions, .. } if other.is_none() => format!("insert {}", list(instructions)),
            Edit::Insert { instructions, .. } => format!("insert {} before {it}", list(instructions)),
            Edit::Replace { instructions, .. } if instructions.is_empty() => format!("delete {it}"),
            Edit::Replace { instructions, .. } => format!("replace {it} with {}", list(instructions)),
            Edit::SetField { field, value, .. } => format!("set `{field}` to {value}"),
            Edit::SetMetadata { key, value, .. } => format!("set the metadata's `{key}` to {value}"),
        }
    }
}

impl Finding {
    pub(crate) fn new(rule: RuleName, site: impl Into<Option<Site>>, message: impl Into<String>) -> Finding {
        Finding {
            rule,
            class: Class::Usual,
            message: message.into(),
            fix: String::new(),
            edits: Vec::new(),
            function: None,
            is_in_block: false,
            site: site.into(),
            cause: None,
            route: Vec::new(),
            other_causes: Vec::new(),
            distance: None,
            identity: Identity::default(),
        }
    }

    /// What the cause has to do with it, such as "issued here, 7 instructions earlier".
    pub fn cause_note(&self) -> Option<String> {
        let (_, part) = self.cause.as_ref()?;
        Some(match self.distance {
            Some(distance) => format!("{part}, {distance}"),
            None => (*part).to_owned(),
        })
    }

    pub(crate) fn of_class(self, class: Class) -> Finding {
        Finding { class, ..self }
    }

    /// Adds words to the fix.
    pub(crate) fn advising(mut self, advice: &str) -> Finding {
        self.fix += advice;
        self
    }

    /// Adds an edit to the fix, and the words for it.
    pub(crate) fn with_edit(mut self, edit: Edit, other: Option<&str>) -> Finding {
        self.fix += if self.edits.is_empty() { "" } else { ", and " };
        self.fix += &edit.prose(other);
        self.edits.push(edit);
        self
    }

    /// Adds edits of the launch record and of the metadata.
    pub(crate) fn setting(self, edits: impl IntoIterator<Item = Edit>) -> Finding {
        edits.into_iter().fold(self, |finding, edit| finding.with_edit(edit, None))
    }

    pub(crate) fn because(self, site: Site, part: &'static str) -> Finding {
        Finding { cause: Some((site, part)), ..self }
    }
}

impl Policy {
    pub fn level_of(&self, finding: &Finding) -> Level {
        self.level_in(finding.rule, finding.class)
    }
}

impl RuleName {
    /// In a comment that allows findings.
    pub fn covers_finding(self, finding: &Finding) -> bool {
        self.covers(finding.rule) || self == finding.class.group()
    }
}

/// Each in backticks, for a message.
pub fn quoted(instructions: &[Instruction], separator: &str) -> String {
    Vec::from_iter(instructions.iter().map(|it| format!("`{it}`"))).join(separator)
}

/// "1 wait state", "2 wait states".
pub(crate) fn plural(count: impl Into<u64>, thing: &str) -> String {
    let count = count.into();
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}
