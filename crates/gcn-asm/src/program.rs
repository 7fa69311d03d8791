//! What the source has said so far, as far as expressions can see it.

use crate::foreign::ForeignParts;
use crate::formula::{Formulas, Quotient};
use crate::options::{Listing, Options};
use crate::place::Place;
use crate::point::Point;
use crate::predefined::{self, Quantity, RegisterCounts};
use crate::sections::Sections;
use crate::symbols::{Entry, Meaning, Symbols};
use crate::target::TargetState;
use bumpalo::Bump;
use foldhash::HashSet;
use gcn_isa::ExprId;

pub(crate) struct Program<'a> {
    pub target: TargetState<'a>,
    pub symbols: Symbols<'a>,
    pub sections: Sections<'a>,
    pub formulas: Formulas,
    /// The reads of the program counter whose label stays behind what is inserted.
    pub labelled_reads: HashSet<Point>,
    pub registers: RegisterCounts,
    pub foreign: ForeignParts,
    /// Whether an expression has computed a float, or read one from a symbol, since this was last cleared.
    pub has_made_float: bool,
    /// Of the expressions that were read since this was last cleared.
    pub quotient: Quotient,
    /// The float operands whose value was not known on their line. Each may yet turn out to be a quotient.
    pub late_floats: Vec<(ExprId, Place)>,
    /// Whether `inf` and `nan` are floats, as they are in `.float` unless a symbol has the name.
    pub knows_infinity: bool,
}

impl<'a> Program<'a> {
    pub fn new(options: &'a Options, arena: &'a Bump, source: &'a [u8]) -> Program<'a> {
        let mut symbols = Symbols::new(arena, source);
        // Compiler output has about one symbol in 300 bytes.
        symbols.reserve(predefined::all().count() + 16 + source.len() / 256);
        for (name, symbol) in predefined::all() {
            let meaning = Meaning::Predefined(symbol);
            symbols.add(Entry { name: name.as_bytes(), meaning, ..Entry::default() });
        }
        let target = TargetState::new(options);
        let sections = Sections::new(options.limits.output);
        Program {
            target,
            symbols,
            sections,
            formulas: Formulas::default(),
            labelled_reads: HashSet::default(),
            registers: RegisterCounts::default(),
            foreign: ForeignParts::new(options.listing == Some(Listing::Expanded)),
            has_made_float: false,
            quotient: Quotient::None,
            late_floats: Vec::new(),
            knows_infinity: false,
        }
    }

    /// `None` if it depends on a target that is not known yet.
    pub fn quantity(&self, quantity: Quantity) -> Option<i64> {
        self.registers.quantity(quantity, self.target.get())
    }

    /// How many symbols, formulas and other things that take memory there are.
    #[inline]
    pub fn item_count(&self) -> usize {
        self.symbols.ids().len() + self.formulas.count() + self.sections.item_count()
    }
}
