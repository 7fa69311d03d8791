//! Which release of LLVM a source is read as. This is the one place that decides.

use super::processor::{Feature, Processor};
use std::str::FromStr;

/// A release of LLVM whose reading of the source to take. Old spellings that cannot be mistaken need none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syntax {
    /// LLVM 22, unless the source's triple, processor or code object version shows that it is for another release.
    #[default]
    Current,
    /// LLVM 24.
    Llvm24,
    /// LLVM 22, even with a triple or a processor that it lacks.
    Llvm22,
    /// LLVM 16.
    Llvm16,
    /// LLVM 3.8.
    Llvm3_8,
}

impl Syntax {
    /// The values of `--syntax`.
    pub const NAMES: [(&str, Syntax); 4] = [
        ("llvm-3.8", Syntax::Llvm3_8),
        ("llvm-16", Syntax::Llvm16),
        ("llvm-22", Syntax::Llvm22),
        ("llvm-24", Syntax::Llvm24),
    ];
}

/// Takes the values of `--syntax`.
impl FromStr for Syntax {
    type Err = String;

    fn from_str(text: &str) -> Result<Syntax, String> {
        let found = Syntax::NAMES.iter().find(|(name, _)| *name == text).map(|&(_, syntax)| syntax);
        found.ok_or_else(|| format!("the releases are {}", Syntax::NAMES.map(|(name, _)| name).join(", ")))
    }
}

/// What a source shows of the release that it was written for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cues {
    pub processor: Option<Processor>,
    /// The triple's architecture is `amdgpu`, not `amdgcn`.
    pub has_amdgpu_triple: bool,
    pub age: FormatAge,
}

/// How long ago LLVM stopped writing a source's code object version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FormatAge {
    #[default]
    Current,
    /// Versions 2 and 3.
    Dropped,
    /// Version 1.
    First,
}

/// The reading that holds, from the oldest to the newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dialect {
    /// A flat store has its data first.
    Llvm3_8,
    /// A float for a 16-bit integer operand is an f16, and `.altmacro` leaves bare names alone.
    Llvm16,
    /// A source of code object v1, which LLVM 3.8 and later releases read differently, and nothing says which is meant.
    Undecided,
    /// The source asks for something that LLVM 20 had dropped.
    Llvm19,
    Llvm22,
    /// Unused VOP3 sources are 0x80 from GFX10 on.
    Llvm24,
}

impl Dialect {
    pub fn decide(syntax: Syntax, cues: Cues) -> Dialect {
        let has = |feature| cues.processor.is_some_and(|processor| processor.has(feature));
        match syntax {
            Syntax::Llvm3_8 => Dialect::Llvm3_8,
            Syntax::Llvm16 => Dialect::Llvm16,
            Syntax::Llvm24 => Dialect::Llvm24,
            Syntax::Current if cues.has_amdgpu_triple || has(Feature::AfterLlvm22) => Dialect::Llvm24,
            Syntax::Current if cues.age == FormatAge::First => Dialect::Undecided,
            _ if cues.age != FormatAge::Current || has(Feature::Withdrawn) => Dialect::Llvm19,
            _ => Dialect::Llvm22,
        }
    }

    /// The dialect of a source that names `processor` and shows nothing else.
    pub fn usual(processor: Processor) -> Dialect {
        Dialect::decide(Syntax::Current, Cues { processor: Some(processor), ..Cues::default() })
    }
}
