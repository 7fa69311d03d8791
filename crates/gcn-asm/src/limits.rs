//! The limits that stop a runaway source, and what each thing counts against them.

use crate::Result;
use crate::assembler::Assembler;
use crate::cursor::{Cursor, Span};
use crate::directives::whole;
use gcn_isa::Problem;

/// What evaluating one node of a formula, or reading one byte of an included file, takes of the expansion limit.
pub(crate) const VISIT_COST: u64 = 4;

/// What a symbol, a fixup or a like item takes of the expansion limit.
pub(crate) const ITEM_COST: u64 = 48;

impl Assembler<'_> {
    pub fn check_nesting(&mut self, line: &Cursor) -> Result {
        let limit = self.options.limits.nesting;
        if self.input.depth() <= limit {
            return Ok(());
        }
        let problem = Problem::new(whole(line), format!("macros, repeats and includes nest more than {limit} deep"));
        Err(self.fatal(problem.with_hint("if the recursion does end, raise `--max-nesting`")))
    }

    /// A formula that stays open is walked at each use, which a source could make quadratic.
    pub fn charge_for_evaluation(&mut self) {
        self.input.spend(self.program.take_visits() * VISIT_COST);
    }

    /// A short line can leave much more in memory than its text.
    #[inline]
    pub fn charge_for_memory(&mut self) {
        let program = &self.program;
        let items = program.symbols.ids().len() + program.formulas.count() + self.fixups.len() + self.other_items;
        let new = items - std::mem::replace(&mut self.charged_items, items);
        if new != 0 && self.input.is_expanding() {
            self.input.spend(new as u64 * ITEM_COST);
        }
    }

    /// Counts `size` more bytes against the output limit.
    #[inline]
    pub fn grow(&mut self, size: u64, span: Span) -> Result {
        self.output_size = self.output_size.saturating_add(size);
        if self.output_size > self.options.limits.output { Err(self.output_limit(span)) } else { Ok(()) }
    }

    pub fn expansion_limit(&mut self, span: Span) -> Problem {
        let message = format!("the source expands to more than {} bytes", self.options.limits.expansion);
        self.fatal(Problem::new(span, message).with_hint("if that is meant, raise `--max-expansion`"))
    }

    fn output_limit(&mut self, span: Span) -> Problem {
        let message = format!("the object would hold more than {} bytes", self.options.limits.output);
        self.fatal(Problem::new(span, message).with_hint("if that is meant, raise `--max-output`"))
    }
}
