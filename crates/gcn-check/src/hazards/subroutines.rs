//! The hazards that are open after one call of a subroutine that many calls share.
//!
//! The subroutine is followed once, with the producers of all its calls, which are marked as inherited. After a call,
//! its own are open, and of the inherited ones only those that this call brought.

use super::history::History;
use super::model::{Model, Open, State};
use super::selection::{RuleSet, Rules, select};
use gcn_flow::{Analysis, Body, Ending, NodeId, Step, SubroutineId, ones, summarise};

/// What the paths from the start of a shared subroutine do by themselves.
#[derive(Clone)]
struct Summary {
    /// What is left of a producer of every rule, and the history that they add.
    passages: State,
    /// The history that they add on the way to a producer whose rule depends on it. `None` if they have none.
    primers: Option<History>,
}

impl Summary {
    fn start(model: &Model) -> Summary {
        Summary { passages: State { open: vec![Open::unknown(model.relevant)], history: 0 }, primers: None }
    }
}

fn united(first: Option<History>, second: Option<History>) -> Option<History> {
    first.into_iter().chain(second).reduce(|a, b| a | b)
}

struct Measuring<'m> {
    model: &'m Model<'m>,
    may_go: &'m dyn Fn(Step) -> bool,
    /// The rules that depend on the history.
    primed: RuleSet,
}

/// `open` at the end of some paths through a subroutine, which make `passage` of a producer at their start.
fn carried(open: &Open, passage: &Open, rules: &Rules) -> Open {
    let mut carried = *open;
    carried.elapsed = open.elapsed.plus(passage.elapsed);
    carried.rules &= passage.rules & rules.alive_after(carried.elapsed);
    carried
}

/// Drops those that are over, or that another stands for.
fn tidied(mut open: Vec<Open>, history: History) -> State {
    open.retain(|it| it.rules != 0);
    let mut state = State::default();
    state.merge(&State { open, history });
    state
}

impl Analysis for Measuring<'_> {
    type State = Summary;

    fn pass(&mut self, id: NodeId, Summary { passages, primers }: &mut Summary) {
        let Model { body, rules, .. } = *self.model;
        let node = body.paths.node(id);
        for index in node.steps.clone() {
            let Some(step) = body.step(index) else {
                passages.history = History::MAX;
                continue;
            };
            if (self.may_go)(step) {
                continue;
            }
            self.model.pass(&mut passages.open, step);
            let Some(earlier) = rules.earlier else { continue };
            let before = passages.history;
            passages.history = earlier.advance(before, step, body);
            if rules.parts(step).produces & self.primed != 0 {
                *primers = united(*primers, Some(if earlier.includes_producer() { passages.history } else { before }));
            }
        }
        if node.ending != Ending::Plain {
            passages.history = History::MAX;
        }
    }

    fn merge(&self, known: &mut Summary, arriving: &Summary) -> bool {
        let before = known.primers;
        known.primers = united(before, arriving.primers);
        known.passages.merge(&arriving.passages) || known.primers != before
    }

    fn enter(&self, summary: &mut Summary) {
        *summary = Summary::start(self.model);
    }

    fn resume(&self, _: SubroutineId, outside: &Summary, inside: &Summary) -> Summary {
        let mut open = Vec::new();
        for first in &outside.passages.open {
            open.extend(inside.passages.open.iter().map(|second| carried(first, second, self.model.rules)));
        }
        Summary {
            passages: tidied(open, outside.passages.history | inside.passages.history),
            primers: united(outside.primers, inside.primers.map(|it| it | outside.passages.history)),
        }
    }
}

/// Marks all that is open as a call's.
pub(super) fn enter(state: &mut State) {
    for open in &mut state.open {
        open.is_inherited = true;
    }
}

/// The shared subroutines of one function.
pub(super) struct Subroutines<'s> {
    body: &'s Body<'s>,
    rules: &'s Rules,
    /// At the returns of each.
    summaries: Vec<Option<Summary>>,
}

impl<'s> Subroutines<'s> {
    /// A step that `may_go` is not counted on.
    pub fn new(model: &Model<'s>, may_go: &dyn Fn(Step) -> bool) -> Subroutines<'s> {
        let Model { body, rules, .. } = *model;
        let primed = select(&rules.list, |rule| rule.after.is_some());
        let summaries = summarise(&body.paths, &mut Measuring { model, may_go, primed }, &Summary::start(model));
        Subroutines { body, rules, summaries }
    }

    /// A producer of the subroutine's own, less the rules that it has only by the history of another call.
    fn given(&self, mut own: Open, history: History) -> Open {
        let Some(step) = own.step.and_then(|index| self.body.step(index as usize)) else { return own };
        for position in ones(own.rules) {
            let rule = self.rules.list[position];
            let Some(earlier) = rule.after else { continue };
            let is_primed = match rule.producer.touch {
                Some(_) => rule.producer.operands(step).any(|it| earlier.holds(history, it.places)),
                None => earlier.holds(history, Default::default()),
            };
            if !is_primed {
                own.rules &= !(1 << position);
            }
        }
        own
    }

    /// See [`Analysis::resume`].
    pub fn resume(&self, callee: SubroutineId, outside: &State, inside: &State) -> State {
        let Some(Summary { passages, primers }) = &self.summaries[callee.index()] else { return State::default() };
        let own = inside.open.iter().filter(|it| !it.is_inherited);
        let mut open = Vec::from_iter(own.map(|&it| self.given(it, outside.history | primers.unwrap_or(0))));
        // The passages know the distances of this call. The shared state knows the padding that the subroutine lacks.
        for brought in &outside.open {
            let stands_for_it = |it: &&Open| it.is_inherited && (it.step == brought.step || it.step.is_none());
            for left in inside.open.iter().filter(stands_for_it) {
                for passage in &passages.open {
                    let mut after = carried(brought, passage, self.rules);
                    after.elapsed = after.elapsed.most(left.elapsed);
                    after.rules &= left.rules;
                    open.push(after);
                }
            }
        }
        tidied(open, inside.history & (outside.history | passages.history))
    }
}
