//! Reads in a loop that come before every write of their register, so that the first pass finds nothing there.

use crate::setting::tables::Notes;
use gcn_flow::{Analysis, Body, Ending, Kinds, NodeId, PlaceSet, Places, Step, Use, solve};
use gcn_isa::Family;

/// What a loop, with all those inside it, does that bears on whether a first read counts.
#[derive(Clone)]
pub(super) struct LoopFacts {
    /// What some instruction writes without reading it.
    pub replaced: PlaceSet,
    /// It can leave out lanes, or choose between two values.
    pub can_discard: bool,
}

/// Where a step lies in a loop.
#[derive(Clone, Copy)]
struct Position {
    /// In [`LoopMap::loops`].
    number: usize,
    /// The loop has changed EXEC before it.
    is_masked: bool,
}

pub(super) struct LoopMap {
    loops: Vec<LoopFacts>,
    /// By step.
    positions: Vec<Option<Position>>,
}

impl LoopMap {
    pub fn of(body: &Body) -> LoopMap {
        let mut map = LoopMap { loops: Vec::new(), positions: vec![None; body.len()] };
        for nodes in body.paths.nodes.chunk_by(|a, b| a.in_loop == b.in_loop).filter(|nodes| nodes[0].in_loop) {
            let mut facts = LoopFacts { replaced: PlaceSet::EMPTY, can_discard: false };
            let mut is_masked = false;
            for step in nodes.iter().flat_map(|node| body.steps(node.steps.clone())) {
                map.positions[step.index].get_or_insert(Position { number: map.loops.len(), is_masked });
                is_masked |= step.writes(Places::EXEC);
                let chooses = step.instruction.operations().any(|it| it.op().family() == Family::Select);
                facts.can_discard |= is_masked || chooses;
                for result in step.uses.iter().filter(|it| it.writes && !step.reads(it.places)) {
                    facts.replaced.set(result.places, true);
                }
            }
            map.loops.push(facts);
        }
        map
    }

    /// The loop of a step, and whether that has changed EXEC before it.
    pub fn around(&self, index: usize) -> Option<(&LoopFacts, bool)> {
        let position = self.positions[index]?;
        Some((&self.loops[position.number], position.is_masked))
    }
}

#[derive(Clone)]
struct State {
    /// What some path has neither written nor read.
    untouched: PlaceSet,
    /// What some path has written and not read.
    written: PlaceSet,
}

/// A read that counts, as all paths come to it.
#[derive(Clone, Copy)]
pub(super) struct FirstRead {
    pub step: usize,
    pub operand: Use,
    /// The first run of its registers that nothing can have written when the wave first reads them.
    pub unwritten: Places,
}

struct FirstPass<'f> {
    body: &'f Body<'f>,
    storage: &'f dyn Fn(Places) -> Places,
    counts: &'f dyn Fn(&Use, Step) -> bool,
    /// Without places if a write can come first.
    reads: Notes<FirstRead>,
}

impl FirstPass<'_> {
    fn read(&mut self, state: &mut State, step: Step, operand: &Use) {
        let stored = (self.storage)(operand.places);
        let is_open = |place| state.untouched.has(place) || state.written.has(place);
        if !stored.iter().any(is_open) || !(self.counts)(operand, step) {
            return;
        }
        let is_unwritten = |place: &u16| state.untouched.has(*place) && !state.written.has(*place);
        let skipped = stored.iter().take_while(|place| !is_unwritten(place)).count();
        let count = stored.iter().skip(skipped).take_while(is_unwritten).count();
        let unwritten = Places::new(operand.places.start + skipped as u16, count as u16);
        self.reads.push(FirstRead { step: step.index, operand: *operand, unwritten });
        state.untouched.set(stored, false);
        state.written.set(stored, false);
    }

    fn write(&self, state: &mut State, places: Places) {
        for place in (self.storage)(places).iter() {
            if state.untouched.has(place) {
                state.untouched.set(Places::new(place, 1), false);
                state.written.set(Places::new(place, 1), true);
            }
        }
    }
}

impl Analysis for FirstPass<'_> {
    type State = State;

    fn pass(&mut self, id: NodeId, state: &mut State) {
        const ALL_WRITTEN: State = State { untouched: PlaceSet::EMPTY, written: PlaceSet::FULL };
        let node = self.body.paths.node(id);
        self.reads.start_pass(id);
        for index in node.steps.clone() {
            let Some(step) = self.body.step(index).filter(|step| !step.is(Kinds::INDEXED)) else {
                *state = ALL_WRITTEN;
                continue;
            };
            for operand in step.uses.iter().filter(|it| it.reads) {
                self.read(state, step, operand);
            }
            for result in step.uses.iter().filter(|it| it.writes) {
                self.write(state, result.places);
            }
        }
        if node.ending != Ending::Plain {
            *state = ALL_WRITTEN;
        }
    }

    fn merge(&self, known: &mut State, arriving: &State) -> bool {
        known.untouched.unite(&arriving.untouched) | known.written.unite(&arriving.written)
    }
}

/// The reads that `counts` takes, and before which no path writes. `lacking` has no value at the entry, and `storage`
/// says where a register is kept.
pub(super) fn first_reads(
    body: &Body,
    lacking: PlaceSet,
    storage: &dyn Fn(Places) -> Places,
    counts: &dyn Fn(&Use, Step) -> bool,
) -> Vec<FirstRead> {
    let paths = &body.paths;
    let start = State { untouched: lacking, written: PlaceSet::EMPTY };
    let mut analysis = FirstPass { body, storage, counts, reads: Notes::new(paths) };
    solve(paths, &mut analysis, paths.entries.iter().map(|&root| (root, start.clone())));
    let mut reads = analysis.reads.finish();
    reads.sort_by_key(|read| (read.step, read.operand.places.start));
    // A step can be in several nodes.
    let copies = reads.chunk_by(|a, b| a.step == b.step && a.operand.places == b.operand.places);
    copies.filter(|same| same.iter().all(|read| read.unwritten.count() > 0)).map(|same| same[0]).collect()
}
