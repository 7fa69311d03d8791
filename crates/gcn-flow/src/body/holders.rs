//! The computed addresses that scalar registers hold, and so where a call or a jump through them can go.

use super::{Body, Reference};
use crate::control::paths::{Ending, NodeId, SubroutineId};
use crate::control::solver::{Analysis, solve};
use crate::instruction::kinds::Kinds;
use crate::instruction::places::Places;
use crate::instruction::step::Step;
use crate::program::Address;
use foldhash::HashMap;
use gcn_isa::{Family, Flow, Name};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

/// How many addresses one register is followed with.
const MOST_ADDRESSES: usize = 64;

/// The SGPRs that a function keeps for its caller under every version of the calling convention.
const CALLEE_SAVED: [Range<u16>; 5] = [32..40, 48..56, 64..72, 80..88, 96..106];

/// How sure it is that a register holds one of some addresses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    /// On some path it holds something else.
    #[default]
    Partial,
    /// It does unless code that is out of sight has written it.
    Assumed,
    Sure,
}

/// Where a call or a jump through registers can go.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Targets {
    /// In order.
    pub addresses: Vec<Address>,
    pub certainty: Certainty,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Half {
    Low,
    High,
}

/// What one register may hold.
#[derive(Clone, Default, PartialEq, Eq)]
struct Held {
    /// In order.
    words: Rc<[(Half, Address)]>,
    certainty: Certainty,
}

impl Held {
    fn or(&self, other: &Held) -> Held {
        let certainty = self.certainty.min(other.certainty);
        if other.words.iter().all(|word| self.words.binary_search(word).is_ok()) {
            return Held { words: self.words.clone(), certainty };
        }
        let mut words = [&self.words[..], &other.words[..]].concat();
        words.sort_unstable();
        words.dedup();
        if words.len() > MOST_ADDRESSES {
            return Held { words: self.words.clone(), certainty: Certainty::Partial };
        }
        Held { words: words.into(), certainty }
    }

    fn addresses(&self, half: Half) -> Vec<Address> {
        self.words.iter().filter(|word| word.0 == half).map(|word| word.1).collect()
    }
}

/// By register. One that is left out holds no such address on any path.
#[derive(Clone, Default)]
struct State(BTreeMap<u16, Held>);

impl State {
    fn get(&self, register: u16) -> Held {
        self.0.get(&register).cloned().unwrap_or_default()
    }

    /// After code that is out of sight, and keeps only those registers.
    fn doubt(&mut self, kept: &[Range<u16>]) {
        for (register, held) in &mut self.0 {
            if !kept.iter().any(|run| run.contains(register)) {
                held.certainty = held.certainty.min(Certainty::Assumed);
            }
        }
    }

    fn targets(&self, pair: u16) -> Targets {
        let (low, high) = (self.get(pair), self.get(pair + 1));
        let addresses = low.addresses(Half::Low);
        let is_whole = addresses.len() == low.words.len()
            && addresses.len() == high.words.len()
            && addresses == high.addresses(Half::High);
        let certainty = if is_whole { low.certainty.min(high.certainty) } else { Certainty::Partial };
        Targets { addresses, certainty }
    }

    /// What a move or a selection writes to each register.
    fn copied_by(&self, step: Step) -> Vec<(u16, Held)> {
        let is_copy =
            step.is(Kinds::SALU) && !step.is(Kinds::INDEXED) && matches!(step.family(), Family::Move | Family::Select);
        let Some(result) = step.operand(Name::Sdst).filter(|_| is_copy) else { return Vec::new() };
        let word = |name, position| step.operand(name).map_or_else(Held::default, |it| self.get(it.start + position));
        let mut copies = Vec::new();
        for (position, register) in (0..).zip(result.iter()) {
            let mut held = word(Name::Src0, position);
            if step.family() == Family::Select {
                held = held.or(&word(Name::Src1, position));
            }
            if !held.words.is_empty() {
                copies.push((register, held));
            }
        }
        copies
    }
}

/// The first of the registers that a step calls or jumps through.
pub(super) fn pair_of(step: Step) -> Option<u16> {
    if !step.is(Kinds::TRANSFER) || step.is(Kinds::READS_PC) {
        return None;
    }
    step.operand(Name::Src0).map(|pair| pair.start)
}

/// Takes states through runs of steps.
struct Walker<'w> {
    body: &'w Body<'w>,
    /// By their last steps.
    sums: HashMap<usize, &'w Reference>,
    /// By step, for all the runs that have it.
    found: BTreeMap<usize, (u16, State)>,
}

impl<'w> Walker<'w> {
    fn new(body: &'w Body<'w>, references: &'w [Reference]) -> Walker<'w> {
        Walker { body, sums: references.iter().map(|it| (it.steps.end - 1, it)).collect(), found: BTreeMap::new() }
    }

    /// Nothing leads into the middle of `steps`, and only the last can be a call or a jump. Returns its targets.
    fn walk(&mut self, steps: Range<usize>, state: &mut State) -> Targets {
        let mut targets = Targets::default();
        for index in steps.clone() {
            let kinds = self.body.kinds(index);
            if state.0.is_empty() && !kinds.intersects(Kinds::SALU | Kinds::TRANSFER) {
                continue;
            }
            let Some(step) = self.body.step(index) else {
                state.doubt(&[]);
                continue;
            };
            if let Some(pair) = pair_of(step) {
                targets = state.targets(pair);
                self.note(index, pair, state);
            }
            if kinds.contains(Kinds::INDEXED | Kinds::SALU) {
                state.doubt(&[]);
            }
            if step.writes_scalar {
                self.write(step, steps.start, state);
            }
        }
        targets
    }

    fn write(&self, step: Step, run_start: usize, state: &mut State) {
        if !state.0.is_empty() {
            let copies = state.copied_by(step);
            state.0.retain(|&register, _| !step.writes(Places::new(register, 1)));
            state.0.extend(copies);
        }
        if let Some(&&Reference { ref steps, target: Some(target), pair: Some(pair) }) = self.sums.get(&step.index)
            && steps.start >= run_start
        {
            for (register, half) in [(pair, Half::Low), (pair + 1, Half::High)] {
                state.0.insert(register, Held { words: Rc::new([(half, target)]), certainty: Certainty::Sure });
            }
        }
    }

    fn note(&mut self, index: usize, pair: u16, state: &State) {
        let here = State(state.0.range(pair..pair + 2).map(|(&register, held)| (register, held.clone())).collect());
        match self.found.get_mut(&index) {
            Some((_, known)) => _ = merge(known, &here),
            None => _ = self.found.insert(index, (pair, here)),
        }
    }

    fn finish(self) -> Vec<(usize, Targets)> {
        self.found.into_iter().map(|(index, (pair, state))| (index, state.targets(pair))).collect()
    }
}

/// Says whether that changed `known`.
fn merge(known: &mut State, arriving: &State) -> bool {
    let mut is_changed = false;
    for (&register, held) in &mut known.0 {
        let either = held.or(&arriving.get(register));
        is_changed |= either != *held;
        *held = either;
    }
    for (&register, held) in &arriving.0 {
        known.0.entry(register).or_insert_with(|| {
            is_changed = true;
            Held { certainty: Certainty::Partial, ..held.clone() }
        });
    }
    is_changed
}

/// The targets of the calls and jumps from step `first` on that need no paths to be told: no label or call comes between
/// them and their sums.
pub(super) fn nearby_targets(body: &Body, first: usize) -> Vec<(usize, Targets)> {
    let references = &body.references[body.references.partition_point(|it| it.steps.start < first)..];
    if references.is_empty() {
        return Vec::new();
    }
    let mut walker = Walker::new(body, references);
    for block in &body.graph.blocks[body.graph.block_of(first).index()..] {
        let mut start = block.instructions.start;
        for index in block.instructions.clone().filter(|&index| body.kinds(index).contains(Kinds::TRANSFER)) {
            walker.walk(start..index + 1, &mut State::default());
            start = index + 1;
        }
    }
    let mut found = walker.finish();
    found.retain(|(_, targets)| targets.certainty == Certainty::Sure);
    found
}

/// What is taken for granted about the paths.
#[derive(Clone, Copy)]
pub(super) struct Premises<'p> {
    /// Whether a call that is lost will be followed once its targets are known.
    pub may_follow: &'p dyn Fn(usize) -> bool,
    /// The hidden code may run.
    pub runs_hidden: bool,
    /// A jump may land anywhere.
    pub has_stray_jump: bool,
}

struct Holders<'h> {
    walker: Walker<'h>,
    premises: Premises<'h>,
}

impl Analysis for Holders<'_> {
    type State = State;

    fn pass(&mut self, id: NodeId, state: &mut State) {
        let body = self.walker.body;
        let node = body.paths.node(id);
        if self.premises.has_stray_jump {
            state.doubt(&[]);
        }
        let targets = self.walker.walk(node.steps.clone(), state);
        let last = node.steps.end - 1;
        // What its subroutine writes shows when it has been followed.
        let is_promising = targets.certainty == Certainty::Sure
            && body.placed(last).flow() == Flow::IndirectCall
            && (self.premises.may_follow)(last);
        match node.ending {
            Ending::Call => state.doubt(&CALLEE_SAVED),
            Ending::Lost if !is_promising => state.doubt(&[]),
            _ => {}
        }
    }

    fn merge(&self, known: &mut State, arriving: &State) -> bool {
        merge(known, arriving)
    }

    fn resume(&self, callee: SubroutineId, outside: &State, inside: &State) -> State {
        let writes = &self.walker.body.effects(callee).writes;
        let kept = outside.0.iter().filter(|&(&register, _)| !writes.has(register));
        let written = inside.0.iter().filter(|&(&register, _)| writes.has(register));
        State(kept.chain(written).map(|(&register, held)| (register, held.clone())).collect())
    }
}

/// The targets of each call and jump through registers that the paths reach, by step.
pub(super) fn targets_on_paths(body: &Body, premises: Premises) -> Vec<(usize, Targets)> {
    let paths = &body.paths;
    let hidden = if premises.runs_hidden { &paths.hidden[..] } else { &[] };
    let mut holders = Holders { walker: Walker::new(body, &body.references), premises };
    solve(paths, &mut holders, paths.entries.iter().chain(hidden).map(|&root| (root, State::default())));
    holders.walker.finish()
}
