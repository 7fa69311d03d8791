//! What the source has said so far, as far as expressions can see it.

use crate::formula::Formulas;
use crate::options::Options;
use crate::predefined::{PREDEFINED, Predefined, Quantity, RegisterCounts};
use crate::sections::Sections;
use crate::symbols::{Entry, Meaning, Symbols};
use crate::target::TargetState;
use bumpalo::Bump;

pub(crate) struct Program<'a> {
    pub target: TargetState<'a>,
    pub symbols: Symbols<'a>,
    pub sections: Sections<'a>,
    pub formulas: Formulas,
    pub registers: RegisterCounts,
}

impl<'a> Program<'a> {
    pub fn new(options: &'a Options, arena: &'a Bump, source: &'a [u8]) -> Program<'a> {
        let mut symbols = Symbols::new(arena, source);
        // Compiler output has about one symbol in 300 bytes.
        symbols.reserve(2 * PREDEFINED.len() + source.len() / 256);
        for (name, quantity, era) in PREDEFINED {
            let meaning = Meaning::Predefined(Predefined { quantity, era });
            symbols.add(Entry { name: name.as_bytes(), meaning, ..Entry::default() });
        }
        let (target, sections) = (TargetState::new(options), Sections::new(options.limits.output));
        Program { target, symbols, sections, formulas: Formulas::default(), registers: RegisterCounts::default() }
    }

    /// `None` if it depends on a target that is not known yet.
    pub fn quantity(&self, quantity: Quantity) -> Option<i64> {
        self.registers.quantity(quantity, self.target.processor())
    }

    /// How many symbols, formulas and other things that take memory there are.
    #[inline]
    pub fn item_count(&self) -> usize {
        self.symbols.ids().len() + self.formulas.count() + self.sections.item_count()
    }
}
