//! Finds the forms of a mnemonic, and takes the first that fits the line.

use super::form::read_whole;
use super::mnemonic::{Spelled, lacking_in};
use crate::operands::matcher::Matcher;
use crate::table::schema::{Kind, Shape, Suffix, Traits};
use crate::table::{Form, Name};
use crate::target::{Dialect, Target};
use crate::text::cursor::Cursor;
use crate::text::expression::Expressions;
use crate::text::problem::{Mismatch, Problem, Reason};

/// The mismatch of the form that came closest.
#[derive(Default)]
pub struct Closest {
    pub mismatch: Option<Mismatch>,
    rank: (usize, u32),
    lets_faults_pass: bool,
}

impl Closest {
    pub fn letting_faults_pass() -> Closest {
        Closest { lets_faults_pass: true, ..Closest::default() }
    }

    /// Takes `problem` if it is a fault. Unless that may pass, it ends the search, and `None` is returned.
    #[cold]
    pub fn judge(&mut self, problem: &mut Option<Problem>) -> Option<()> {
        let fault = problem.take_if(|problem| problem.fault().is_some()).filter(|_| !self.lets_faults_pass);
        let Some(fault) = fault else { return Some(()) };
        (self.mismatch, self.rank) = (Some(fault.into()), (usize::MAX, u32::MAX));
        None
    }

    fn offer(&mut self, mismatch: Mismatch, reached: usize, shape: &Shape) {
        // At one place, a stated cause says more than a list of what would fit, and a long list more than a short.
        let rank = match mismatch.reason {
            Reason::Surplus => (mismatch.span.start, 0),
            Reason::Expected(_) if shape.is(Traits::SPELLING) => (mismatch.span.start, 0),
            Reason::Expected(slot) => match slot.kind {
                Kind::Register(register) => (mismatch.span.start, 1 + register.class.0.count_ones()),
                _ => (mismatch.span.start, 1),
            },
            _ => (reached, u32::MAX),
        };
        if self.mismatch.is_none() || rank > self.rank {
            (self.mismatch, self.rank) = (Some(mismatch), rank);
        }
    }
}

/// Gives `finish` the first of the `wanted` forms that fits, with the matcher that has read the line.
#[inline]
pub fn first_fit<T>(
    target: Target,
    line: &[u8],
    expressions: &mut dyn Expressions,
    wanted: impl Fn(Form) -> bool,
    closest: &mut Closest,
    finish: impl FnOnce(&mut Matcher, Form) -> T,
) -> Option<T> {
    let mut cursor = Cursor::new(line);
    let spelled = Spelled::take(&mut cursor)?;
    let skipped = Traits::SECOND | lacking_in(target);
    for form in spelled.forms(target.processor()) {
        if form.shape().is(skipped) || !wanted(form) {
            continue;
        }
        let mut matcher = Matcher::new(cursor, expressions, target, form);
        match read_whole(&mut matcher) {
            Ok(()) if form.shape().is(Traits::NAMED_HALF) && wants_longer(&matcher, spelled) => {}
            Ok(()) => {
                if matcher.problem.is_some() {
                    closest.judge(&mut matcher.problem)?;
                }
                return Some(finish(&mut matcher, form));
            }
            Err(mismatch) if !form.shape().is(Traits::LLVM38) => {
                closest.offer(mismatch, matcher.cursor.at, form.shape())
            }
            Err(_) => {}
        }
    }
    None
}

#[cold]
fn wants_longer(matcher: &Matcher, spelled: Spelled) -> bool {
    let operation = &matcher.operation;
    operation.target.dialect == Dialect::Llvm24
        && operation.target.real_true16
        && spelled.suffix == Suffix::None
        && matches!(operation.shape.suffix, Suffix::E32 | Suffix::Dpp)
        && operation.register(Name::Src0).is_some_and(|source| source.half.is_some())
        && !matcher.cursor.line[matcher.span_of(1)].contains(&b'.')
}
