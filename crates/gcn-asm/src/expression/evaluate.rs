//! From a formula to a constant, or to what a relocation can express.
//!
//! Formulas can chain through any number of symbols, so the walk keeps its own stack and remembers its results.

use super::real;
use crate::formula::{Binary, Builtin, Evaluation, Fault, Node, Quotient, Stage, Term, Unary, Value};
use crate::place::Span;
use crate::point::{EntryId, Point};
use crate::problem::{self, Problem};
use crate::program::Program;
use crate::sections::Sections;
use crate::symbols::Meaning;
use crate::text::show;
use gcn_isa::{ExprId, Number};
use gcn_object::{Binding, RelocationKind, SectionId, SymbolKind};

impl Program<'_> {
    pub fn value(&mut self, value: Value, stage: Stage) -> Result<i64, Fault> {
        match value {
            Value::Known(constant) => Ok(constant),
            Value::Deferred(id) => self.evaluate(id, stage)?.to_constant(),
        }
    }

    /// Results at [`Stage::LaidOut`] are kept until this is called.
    pub fn forget_results(&mut self) {
        self.formulas.memo.round += 1;
    }

    /// How many nodes were visited since the last call.
    pub fn take_visits(&mut self) -> u64 {
        std::mem::take(&mut self.formulas.memo.visits)
    }

    pub fn evaluate(&mut self, root: ExprId, stage: Stage) -> Evaluation {
        if let Node::Symbol(id, _) = self.formulas.node(root)
            && !matches!(self.symbols[id].meaning, Meaning::Formula(_))
        {
            return self.compute(root, stage);
        }
        if stage != Stage::LaidOut {
            self.forget_results();
        }
        let count = self.formulas.count();
        let memo = &mut self.formulas.memo;
        memo.slots.resize(count, (0, Err(Fault::Cycle)));
        memo.quotients.resize(count, Quotient::None);
        let round = memo.round;
        let mut stack = std::mem::take(&mut memo.stack);
        stack.push((root, false));
        while let Some((id, ready)) = stack.pop() {
            let index = id.0 as usize;
            if ready {
                self.formulas.memo.slots[index].1 = self.compute(id, stage);
                self.formulas.memo.quotients[index] = self.quotient_of(id);
            } else if self.formulas.memo.slots[index].0 != round {
                // Whoever reads this before it is computed is one of its own operands.
                self.formulas.memo.slots[index] = (round, Err(Fault::Cycle));
                self.formulas.memo.visits += 1;
                stack.push((id, true));
                self.each_operand(id, |operand| stack.push((operand, false)));
            }
        }
        self.formulas.memo.stack = stack;
        self.outcome(root)
    }

    fn outcome(&self, id: ExprId) -> Evaluation {
        self.formulas.memo.slots[id.0 as usize].1
    }

    fn each_operand(&self, id: ExprId, mut visit: impl FnMut(ExprId)) {
        match self.formulas.node(id) {
            Node::Symbol(symbol, _) if let Meaning::Formula(formula) = self.symbols[symbol].meaning => visit(formula),
            Node::Constant(_) | Node::Symbol(..) => {}
            Node::Unary(_, operand) => visit(operand),
            Node::Binary(_, left, right) => {
                visit(left);
                visit(right);
            }
            Node::Call { first, count, .. } => {
                for &argument in self.formulas.arguments(first, count) {
                    visit(argument);
                }
            }
        }
    }

    /// The outcome of a node whose operands have theirs.
    fn compute(&mut self, id: ExprId, stage: Stage) -> Evaluation {
        let constant = |operand| self.outcome(operand)?.to_constant();
        match self.formulas.node(id) {
            Node::Constant(value) => Ok(Term::constant(value)),
            Node::Symbol(symbol, specifier) => self.symbol_term(symbol, specifier, stage),
            Node::Unary(Unary::Negate, operand) => negated(self.outcome(operand)?),
            Node::Unary(operator, operand) => Ok(Term::constant(operator.apply(constant(operand)?))),
            Node::Binary(Binary::Add, left, right) => self.sum(self.outcome(left)?, self.outcome(right)?, stage),
            Node::Binary(Binary::Subtract, left, right) => {
                self.sum(self.outcome(left)?, negated(self.outcome(right)?)?, stage)
            }
            Node::Binary(operator, left, right) => {
                let left = constant(left)?;
                let right = constant(right)?;
                operator.apply(left, right).map(Term::constant).ok_or(Fault::DivisionByZero)
            }
            Node::Call { function, first, count } => {
                let arguments = self.formulas.arguments(first, count).iter().copied().map(constant);
                function.apply(&arguments.collect::<Result<Vec<_>, _>>()?, self.target.processor()).map(Term::constant)
            }
        }
    }

    /// What a formula that has just been evaluated owes to a division. Later symbols and labels show that only now.
    pub fn quotient_of(&self, id: ExprId) -> Quotient {
        let known = |operand: ExprId| self.formulas.memo.quotients[operand.0 as usize];
        let number = |operand| {
            self.outcome(operand).and_then(Term::to_constant).map_or(Number::Deferred(operand), Number::Integer)
        };
        match self.formulas.node(id) {
            Node::Symbol(symbol, None) => match self.symbols[symbol].meaning {
                Meaning::Formula(formula) => self.symbols[symbol].quotient.max(known(formula)),
                _ => self.symbols[symbol].quotient,
            },
            Node::Unary(Unary::Negate, operand) => known(operand),
            Node::Binary(operator, left, right) => {
                known(left).max(known(right)).after(operator, number(left), number(right)).unwrap_or_default()
            }
            Node::Call { function: Builtin::Max | Builtin::Min, first, count } => {
                self.formulas.arguments(first, count).iter().copied().map(known).max().unwrap_or_default()
            }
            _ => Quotient::None,
        }
    }

    fn symbol_term(&self, id: EntryId, specifier: Option<RelocationKind>, stage: Stage) -> Evaluation {
        let itself = Term { plus: Some(id), specifier, ..Term::default() };
        let term = match self.symbols[id].meaning {
            Meaning::Constant(value) => Term::constant(value),
            Meaning::Formula(formula) => self.outcome(formula)?,
            Meaning::Real(_) => return Err(Fault::Real(id)),
            Meaning::Poisoned => return Err(Fault::Reported),
            _ => return Ok(itself),
        };
        match (term.to_constant(), specifier) {
            (Ok(_), None) => Ok(term),
            (Ok(_), _) if stage != Stage::LaidOut => Ok(itself),
            (Ok(value), Some(RelocationKind::ABS32_LO)) => Ok(Term::constant(value & 0xffff_ffff)),
            (Ok(value), Some(RelocationKind::ABS32_HI)) => Ok(Term::constant((value as u64 >> 32) as i64)),
            (Ok(_), Some(RelocationKind::ABS64)) => Ok(term),
            (Ok(_), _) => Ok(itself),
            (Err(_), _) => {
                let is_address = term.minus.is_none() && term.plus.and_then(|plus| self.point_of(plus)).is_some();
                let alias = if is_address && term.specifier.is_none() { Some(id) } else { term.alias };
                Ok(Term { specifier: specifier.or(term.specifier), alias, ..term })
            }
        }
    }

    fn sum(&mut self, left: Term, right: Term, stage: Stage) -> Evaluation {
        let mut constant = left.constant.wrapping_add(right.constant);
        let mut added = [left, right];
        let mut subtracted = [left.minus, right.minus];
        for term in added.iter_mut().filter(|term| term.specifier.is_none()) {
            for minus in &mut subtracted {
                if let Some(distance) = term.plus.zip(*minus).and_then(|(to, from)| self.distance(from, to, stage)) {
                    constant = constant.wrapping_add(distance);
                    (term.plus, term.alias, *minus) = (None, None, None);
                }
            }
        }
        let term = match added.map(|term| term.plus) {
            [Some(first), Some(second)] => return Err(self.not_constant(first, second)),
            [Some(_), None] => added[0],
            [None, _] => added[1],
        };
        match subtracted {
            [Some(first), Some(second)] => Err(self.not_constant(first, second)),
            [first, second] => Ok(Term { minus: first.or(second), constant, ..term }),
        }
    }

    /// Blames whichever of two symbols is not defined.
    fn not_constant(&self, first: EntryId, second: EntryId) -> Fault {
        Fault::NotConstant(if self.symbols[first].is_defined() { second } else { first })
    }

    pub fn point_of(&self, id: EntryId) -> Option<Point> {
        if let Meaning::Label(point) = self.symbols[id].meaning { Some(point) } else { None }
    }

    /// The section and offset of a label.
    pub fn label_address(&self, id: EntryId) -> Option<(SectionId, u64)> {
        let point = self.point_of(id)?;
        let locate = if self.symbols[id].is_in_operand { Sections::byte_offset } else { Sections::offset };
        Some((point.section, locate(&self.sections, point)))
    }

    fn distance(&mut self, from: EntryId, to: EntryId, stage: Stage) -> Option<i64> {
        if stage == Stage::Operand {
            return None;
        } else if from == to {
            return Some(0);
        } else if stage == Stage::Reading {
            let (start, end) = (self.point_of(from)?, self.point_of(to)?);
            return match self.symbols[from].is_in_operand {
                true => self.sections.pin_distance(end, start, true).map(i64::wrapping_neg),
                false => self.sections.pin_distance(start, end, self.symbols[to].is_in_operand),
            };
        }
        let (from_section, from_offset) = self.label_address(from)?;
        let (to_section, to_offset) = self.label_address(to)?;
        if from_section != to_section {
            return None;
        }
        Some(to_offset.wrapping_sub(from_offset) as i64)
    }

    /// The section and offset of a term that is a label, give or take a constant.
    pub fn address_of(&self, term: Term) -> Option<(SectionId, i64)> {
        if term.minus.is_some() || term.specifier.is_some() {
            return None;
        }
        let (section, offset) = self.label_address(term.plus?)?;
        Some((section, (offset as i64).wrapping_add(term.constant)))
    }

    /// The offset of `term` in `section`, if no linker could make it mean another place.
    pub fn local_offset(&self, term: Term, section: SectionId) -> Option<i64> {
        let (_, offset) = self.address_of(term).filter(|address| address.0 == section)?;
        let entry = &self.symbols[term.alias.or(term.plus)?];
        (entry.effective_binding() == Binding::Local && entry.kind != SymbolKind::HSA_KERNEL).then_some(offset)
    }

    /// What a symbol stands for, once the layout is known.
    pub fn term_of(&mut self, id: EntryId) -> Evaluation {
        match self.symbols[id].meaning {
            Meaning::Formula(formula) => self.evaluate(formula, Stage::LaidOut),
            _ => Ok(Term { plus: Some(id), ..Term::default() }),
        }
    }

    pub fn final_term(&mut self, formula: ExprId) -> problem::Result<Term> {
        self.evaluate(formula, Stage::LaidOut).map_err(|fault| self.explain(fault, Stage::LaidOut, 0..0))
    }

    pub fn final_value(&mut self, value: Value) -> problem::Result<i64> {
        self.value(value, Stage::LaidOut).map_err(|fault| self.explain(fault, Stage::LaidOut, 0..0))
    }

    #[cold]
    pub fn explain(&mut self, fault: Fault, stage: Stage, span: Span) -> Problem {
        let id = match fault {
            Fault::Cycle if std::mem::replace(&mut self.formulas.memo.cycle_reported, true) => {
                return Problem::already_reported();
            }
            Fault::Cycle => return Problem::new(span, "this depends on a symbol that is defined in terms of itself"),
            Fault::DivisionByZero => return Problem::new(span, "division by zero"),
            Fault::NoTarget => return Problem::no_target(span),
            Fault::Reported => return Problem::already_reported(),
            Fault::Real(id) => {
                let message = format!("`{}` is a float, and is defined after its use", show(self.symbols[id].name));
                return Problem::new(span, message).with_hint("define it on an earlier line");
            }
            Fault::NotConstant(id) => id,
        };
        let entry = &mut self.symbols[id];
        let name = if entry.name.is_empty() { "the label".to_owned() } else { format!("`{}`", show(entry.name)) };
        if entry.is_defined() {
            let problem = Problem::new(span, format!("expected a constant, but this depends on the address of {name}"));
            return problem.with_hint(match stage {
                Stage::LaidOut => "only the distance between two labels of one section is a constant",
                _ => "the distance between two labels is known here if both come earlier, with nothing of open size between",
            });
        } else if std::mem::replace(&mut entry.blamed, true) {
            return Problem::already_reported();
        }
        let names_a_float = real::named(entry.name).is_some();
        let (when, advice) = match stage {
            Stage::LaidOut => ("", None),
            _ => (" at this point", Some("define it on an earlier line, or with `--defsym`".into())),
        };
        let symbol = show(entry.name).into_owned();
        let kind = gcn_diagnostic::DiagnosticKind::UndefinedSymbol(symbol.clone());
        let problem = Problem::new(span, format!("{name} is not defined{when}")).of_kind(kind);
        if names_a_float {
            return problem.with_hint(
                "outside `.float` and `.double`, write the bits: an f32 has 0x7f800000 for `inf`, 0xff800000 for `-inf` \
                 and 0x7fc00000 for `nan`",
            );
        }
        let respelling = self.symbols.similar(id).map(|close| gcn_isa::Hint::did_you_mean(&symbol, close));
        problem.with_optional_hint(respelling.or(advice))
    }
}

fn negated(term: Term) -> Evaluation {
    match term {
        Term { plus: Some(symbol), specifier: Some(_), .. } => Err(Fault::NotConstant(symbol)),
        _ => Ok(Term { plus: term.minus, minus: term.plus, ..Term::constant(term.constant.wrapping_neg()) }),
    }
}
