//! From a formula to a constant, or to what a relocation can express.
//!
//! Formulas can chain through any number of symbols, so the walk keeps its own stack and remembers its results.

use super::Node;
use super::operators::{Binary, Unary};
use crate::cursor::{Span, show};
use crate::program::Program;
use crate::report::{already_reported, no_target};
use crate::sections::Point;
use crate::symbols::{EntryId, Meaning};
use gcn_isa::{ExprId, Problem, Value};
use gcn_object::RelocationKind;

/// How much is known about the distances between labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Nothing. This is how LLVM reads operands, so it decides between an inline constant and a literal.
    Operand,
    /// The distance between labels with no gap between them.
    Reading,
    /// Every distance within a section.
    LaidOut,
}

/// `plus - minus + constant`
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Term {
    pub plus: Option<EntryId>,
    pub minus: Option<EntryId>,
    pub constant: i64,
    pub specifier: Option<RelocationKind>,
    /// The variable through which `plus` was reached, which is the symbol that a relocation should name.
    pub alias: Option<EntryId>,
}

impl Term {
    fn constant(constant: i64) -> Term {
        Term { constant, ..Term::default() }
    }

    pub fn to_constant(self) -> Result<i64, Fault> {
        self.plus.or(self.minus).map_or(Ok(self.constant), |symbol| Err(Fault::NotConstant(symbol)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    NotConstant(EntryId),
    Cycle,
    DivisionByZero,
    NoTarget,
    Reported,
}

type Outcome = Result<Term, Fault>;

#[derive(Default)]
pub(super) struct Memo {
    /// For each node, the round in which it was last visited, and its outcome then.
    slots: Vec<(u64, Outcome)>,
    round: u64,
    /// Nodes to visit, and whether their operands have been.
    stack: Vec<(ExprId, bool)>,
    visits: u64,
    /// Every symbol on a cycle fails alike, so only the first is reported.
    cycle_reported: bool,
}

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

    pub fn evaluate(&mut self, root: ExprId, stage: Stage) -> Outcome {
        if let Node::Symbol(id, _) = self.formulas.node(root)
            && !matches!(self.symbols[id].meaning, Meaning::Formula(_))
        {
            return self.compute(root, stage);
        }
        if stage != Stage::LaidOut {
            self.forget_results();
        }
        let memo = &mut self.formulas.memo;
        memo.slots.resize(self.formulas.nodes.len(), (0, Err(Fault::Cycle)));
        let (round, mut stack) = (memo.round, std::mem::take(&mut memo.stack));
        stack.push((root, false));
        while let Some((id, ready)) = stack.pop() {
            let index = id.0 as usize;
            if ready {
                self.formulas.memo.slots[index].1 = self.compute(id, stage);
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

    fn outcome(&self, id: ExprId) -> Outcome {
        self.formulas.memo.slots[id.0 as usize].1
    }

    fn each_operand(&self, id: ExprId, mut visit: impl FnMut(ExprId)) {
        match self.formulas.node(id) {
            Node::Symbol(symbol, _) if let Meaning::Formula(formula) = self.symbols[symbol].meaning => visit(formula),
            Node::Constant(_) | Node::Symbol(..) => {}
            Node::Unary(_, operand) => visit(operand),
            Node::Binary(_, left, right) => [left, right].into_iter().for_each(visit),
            Node::Call { first, count, .. } => self.formulas.arguments(first, count).iter().copied().for_each(visit),
        }
    }

    /// The outcome of a node whose operands have theirs.
    fn compute(&self, id: ExprId, stage: Stage) -> Outcome {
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
                operator.apply(constant(left)?, constant(right)?).map(Term::constant).ok_or(Fault::DivisionByZero)
            }
            Node::Call { function, first, count } => {
                let arguments = self.formulas.arguments(first, count).iter().copied().map(constant);
                let processor = self.target.map(|target| target.processor());
                function.apply(&arguments.collect::<Result<Vec<_>, _>>()?, processor).map(Term::constant)
            }
        }
    }

    fn symbol_term(&self, id: EntryId, specifier: Option<RelocationKind>, stage: Stage) -> Outcome {
        let itself = Term { plus: Some(id), specifier, ..Term::default() };
        let term = match self.symbols[id].meaning {
            Meaning::Constant(value) => Term::constant(value),
            Meaning::Formula(formula) => self.outcome(formula)?,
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
                let alias = Some(id).filter(|_| is_address && term.specifier.is_none()).or(term.alias);
                Ok(Term { specifier: specifier.or(term.specifier), alias, ..term })
            }
        }
    }

    fn sum(&self, left: Term, right: Term, stage: Stage) -> Outcome {
        let mut constant = left.constant.wrapping_add(right.constant);
        let (mut added, mut subtracted) = ([left, right], [left.minus, right.minus]);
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

    fn distance(&self, from: EntryId, to: EntryId, stage: Stage) -> Option<i64> {
        if stage == Stage::Operand {
            return None;
        } else if from == to {
            return Some(0);
        }
        let (from, to) = (self.point_of(from)?, self.point_of(to)?);
        let known = stage == Stage::LaidOut || from.gaps == to.gaps;
        let distance = || self.sections.offset(to).wrapping_sub(self.sections.offset(from)) as i64;
        (known && from.section == to.section).then(distance)
    }

    #[cold]
    pub fn explain(&mut self, fault: Fault, stage: Stage, span: Span) -> Problem {
        let id = match fault {
            Fault::Cycle if std::mem::replace(&mut self.formulas.memo.cycle_reported, true) => {
                return already_reported();
            }
            Fault::Cycle => return Problem::new(span, "this depends on a symbol that is defined in terms of itself"),
            Fault::DivisionByZero => return Problem::new(span, "division by zero"),
            Fault::NoTarget => return no_target(span),
            Fault::Reported => return already_reported(),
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
            return already_reported();
        }
        let (when, advice) = match stage {
            Stage::LaidOut => ("", None),
            _ => (" at this point", Some("define it on an earlier line, or with `--defsym`".to_owned())),
        };
        let problem = Problem::new(span, format!("{name} is not defined{when}"));
        match self.symbols.similar(id).map(|close| format!("did you mean `{close}`?")).or(advice) {
            Some(hint) => problem.with_hint(hint),
            None => problem,
        }
    }
}

fn negated(term: Term) -> Outcome {
    match term {
        Term { plus: Some(symbol), specifier: Some(_), .. } => Err(Fault::NotConstant(symbol)),
        _ => Ok(Term { plus: term.minus, minus: term.plus, ..Term::constant(term.constant.wrapping_neg()) }),
    }
}
