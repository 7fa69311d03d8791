//! What the source has said so far, as far as expressions can see it.

use crate::expression::Formulas;
use crate::predefined::{PREDEFINED, Predefined, RegisterCounts};
use crate::sections::Sections;
use crate::symbols::{Entry, Meaning, Symbols};
use bumpalo::Bump;
use gcn_isa::Target;

pub(crate) struct Program<'a> {
    /// `None` until an option or a directive gives it.
    pub target: Option<Target>,
    pub symbols: Symbols<'a>,
    pub sections: Sections<'a>,
    pub formulas: Formulas,
    pub registers: RegisterCounts,
}

impl<'a> Program<'a> {
    pub fn new(arena: &'a Bump) -> Program<'a> {
        let mut symbols = Symbols::new(arena);
        symbols.reserve(2 * PREDEFINED.len());
        for (name, quantity, era) in PREDEFINED {
            let meaning = Meaning::Predefined(Predefined { quantity, era });
            symbols.add(Entry { name: name.as_bytes(), meaning, ..Entry::default() });
        }
        let (formulas, registers) = Default::default();
        Program { target: None, symbols, sections: Sections::new(), formulas, registers }
    }
}
