//! What the bindings know of an option.

use crate::error::OptionError;
use crate::value::{Kind, Value};

/// A struct whose fields can be set by name. Derive it; the first paragraph of a field's doc comment describes the
/// option in Python and C too.
///
/// | In `#[option(...)]` | Meaning |
/// |---|---|
/// | `of = SET` | Its [`OptionSet`]. On the struct, that of each field that names none. |
/// | `c = NUMBER` | Its constant in C, which never changes. Options of different jobs may share one. |
/// | `c_name = "GCN_NAME"` | The name of that constant, if it is not the option's in capitals. |
/// | `no_c` | C reaches it in another way, or has no use for it. On the struct, so it is for all fields. |
/// | `name = "name"` | Its name, if that is not the field's. |
/// | `kind = KIND` | Its [`Kind`], if that does not follow from the field's type. |
/// | `with = method` | The method that takes its [`Value`]. |
/// | `flatten` | The field is a struct of more options. |
/// | `skip` | The field is for Rust alone. |
pub trait Options {
    /// In the order of the fields.
    fn declarations() -> Vec<&'static Declaration>;

    /// Gives an option a value of its kind. A [`Value::List`] replaces a list, and any other value is added to it.
    fn set(&mut self, name: &str, value: Value) -> Result<(), OptionError>;

    /// Whether it has an option of this name.
    fn declares(name: &str) -> bool {
        Self::declarations().iter().any(|option| option.name == name)
    }

    /// Those that a job with this set takes.
    fn declarations_in(set: OptionSet) -> Vec<&'static Declaration> {
        let mut all = Self::declarations();
        all.retain(|option| set.contains(option.set));
        all
    }
}

/// One option.
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    /// Its keyword in Python, and the ID of its argument on a command line.
    pub name: &'static str,
    /// One paragraph.
    pub doc: &'static str,
    /// The smallest set that has it.
    pub set: OptionSet,
    /// What it takes.
    pub kind: Kind,
    /// Whether it takes any number of those.
    pub is_list: bool,
    /// How C names it.
    pub c: Option<CConstant>,
}

/// A constant of `gcn.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CConstant {
    /// Such as `GCN_TARGET`.
    pub name: &'static str,
    /// Compiled programs hold it.
    pub number: i32,
}

/// The options that a job takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionSet {
    /// What to do about each kind of finding.
    Rule,
    /// Of checking a code object.
    Check,
    /// Of assembling, building and fixing a source.
    Assemble,
    /// Of linking.
    Link,
    /// Of bundling.
    Bundle,
    /// Of replacing a code object.
    Replace,
    /// Which code to read, and how to decode it.
    Read,
    /// Of making a baseline.
    Baseline,
    /// Of making a SARIF log.
    Sarif,
    /// Of comparing.
    Diff,
    /// Of listing.
    Disassemble,
    /// Of showing any views.
    Dump,
    /// Of running a kernel.
    Run,
}

impl OptionSet {
    /// The sets whose options it has beside its own.
    pub fn bases(self) -> &'static [OptionSet] {
        use OptionSet::*;
        match self {
            Rule | Link | Bundle | Replace | Read | Run => &[],
            Check => &[Rule],
            Assemble => &[Check],
            Baseline => &[Read, Rule],
            Sarif => &[Read, Check],
            Diff => &[Read],
            Disassemble => &[Diff],
            Dump => &[Disassemble, Check],
        }
    }

    fn contains(self, other: OptionSet) -> bool {
        self == other || self.bases().iter().any(|base| base.contains(other))
    }
}
