//! What is known of the values in some registers: constants, offsets from one another, and bounds.

use crate::body::Body;
use crate::control::paths::{Ending, NodeId, SubroutineId};
use crate::control::solver::{Analysis, solve};
use crate::instruction::evaluation::Knowledge;
use crate::instruction::kinds::Kinds;
use crate::instruction::places::{PlaceSet, Places, Use};
use crate::instruction::step::Step;
use crate::instruction::value::{Origin, Value};
use crate::program::Role;
use gcn_isa::{Family, Logic, Name, Side};
use gcn_semantics::LaneQuery;

/// How many registers are followed, and how many values all nodes together may keep. Code that uses an address's register
/// for data too draws in all its VGPRs and AGPRs, and those that the address does come of may be found last.
const MOST_PLACES: usize = 640;
const MOST_VALUES: usize = 1 << 21;

#[derive(Clone)]
struct State {
    /// By slot, each with whether only some lanes may have it.
    values: Vec<(Value, bool)>,
}

/// The values before one step.
pub struct Known<'k> {
    slots: &'k [Option<u16>],
    state: &'k State,
    mask_words: u16,
    lane: Option<u32>,
}

impl Known<'_> {
    pub fn get(&self, place: u16) -> Value {
        let slot = self.slots.get(usize::from(place)).copied().flatten();
        slot.map_or(Value::UNKNOWN, |slot| self.state.values[usize::from(slot)].0)
    }

    /// Whether the lane mask at `place` has all the lanes that the function started with.
    pub fn is_whole(&self, place: u16) -> bool {
        (0..self.mask_words).all(|word| {
            let value = self.get(place + word);
            value == Value::from(Origin::Entry(Places::EXEC.start + word)) || value == Value::constant(u32::MAX)
        })
    }
}

impl Knowledge for Known<'_> {
    type Word = Value;
    const UNKNOWN: Value = Value::UNKNOWN;

    fn get(&self, place: u16) -> Value {
        self.get(place)
    }

    fn ask(&self, query: LaneQuery<Value>) -> Value {
        match query {
            LaneQuery::CountBelow { mask, side } if let Some(mask) = mask.as_constant() => {
                count_below(mask, side, self.lane)
            }
            // What holds in one lane says nothing of another.
            LaneQuery::Read { .. } if self.lane.is_some() => Value::UNKNOWN,
            LaneQuery::Read { value, .. } if value.origin == Origin::Constant => value,
            LaneQuery::Read { value, .. } => Value { origin: Origin::Unnamed, offset: 0, ..value },
            _ => Value::UNKNOWN,
        }
    }
}

fn count_below(mask: u32, side: Side, lane: Option<u32>) -> Value {
    let Some(lane) = lane else {
        let high = if side == Side::Low { 32 } else { 31 };
        return Value { high, is_loose: false, ..Value::from(Origin::derived((side, mask))) };
    };
    let lanes_below = (1_u64 << lane) - 1;
    let on_this_side = if side == Side::Low { lanes_below } else { lanes_below >> 32 };
    Value::constant((mask & on_this_side as u32).count_ones())
}

struct Values<'b> {
    body: &'b Body<'b>,
    /// By place.
    slots: Vec<Option<u16>>,
    followed: Vec<Places>,
    mask_words: u16,
    /// The one lane whose values these are, if not all have them.
    lane: Option<u32>,
}

impl Values<'_> {
    fn walk(&self, id: NodeId, state: &mut State, mut visit: impl FnMut(Step, &Known)) {
        let node = self.body.paths.node(id);
        for index in node.steps.clone() {
            match self.body.step(index) {
                Some(step) => {
                    visit(step, &self.known(state));
                    self.advance(state, step, (!node.in_loop).then_some(id));
                }
                None => state.values.fill((Value::UNKNOWN, false)),
            }
        }
        if node.ending != Ending::Plain {
            state.values.fill((Value::UNKNOWN, false));
        }
    }

    fn known<'k>(&'k self, state: &'k State) -> Known<'k> {
        Known { slots: &self.slots, state, mask_words: self.mask_words, lane: self.lane }
    }

    fn slot(&self, place: u16) -> Option<usize> {
        self.slots.get(usize::from(place)).copied().flatten().map(usize::from)
    }

    /// A VGPR's value is that of the lanes that wrote it. A read of one lane ignores EXEC, or takes lane 0 if that is empty.
    fn may_read_idle_lane(&self, state: &State, step: Step) -> bool {
        let is_masked = |place| self.slot(place).is_some_and(|slot| state.values[slot].1);
        let has_masked_source = || step.operand(Name::Src0).is_some_and(|source| is_masked(source.start));
        match step.family() {
            // A function starts with whichever lanes its caller ran.
            Family::ReadLane => self.body.function.role == Role::Function || has_masked_source(),
            Family::ReadFirstLane => has_masked_source(),
            _ => false,
        }
    }

    /// `once` is the node, if it runs only once, so that what the step gives can have a name.
    fn advance(&self, state: &mut State, step: Step, once: Option<NodeId>) {
        let written = step.uses.iter().filter(|it| it.writes).flat_map(|it| it.places.iter());
        if step.is(Kinds::INDEXED) {
            let file = if step.is(Kinds::SALU) { Places::SCALAR } else { Places::VECTOR };
            let values = self.followed.iter().zip(&mut state.values);
            return values.filter(|(it, _)| file.overlaps(**it)).for_each(|(_, value)| value.0 = Value::UNKNOWN);
        }
        if written.clone().all(|place| self.slot(place).is_none()) {
            return;
        }
        let known = self.known(state);
        let is_masked = !known.is_whole(Places::EXEC.start);
        let results = step.evaluate(&known);
        let is_unsure = self.may_read_idle_lane(state, step) || self.body.may_skip(step.index);
        let has_all_lanes =
            |it: &Use| it.reads && Places::SCALAR.contains(it.places) && known.is_whole(it.places.start);
        let restores = step.family() == Family::Logic(Logic::Or) && step.uses.iter().any(has_all_lanes);
        for place in written {
            let Some(slot) = self.slot(place) else { continue };
            let mut value = if is_unsure { Value::UNKNOWN } else { results.get(place).unwrap_or(Value::UNKNOWN) };
            if restores && Places::EXEC.iter().contains(&place) {
                value = Value::from(Origin::Entry(place));
            } else if value.origin == Origin::Unnamed
                && let Some(node) = once
            {
                value = Value { origin: Origin::derived((node, step.index, place)), offset: 0, ..value };
            }
            state.values[slot] = (value, is_masked && place >= Places::VECTOR.start);
        }
        if step.writes(Places::EXEC) {
            state.values.iter_mut().filter(|it| it.1).for_each(|it| *it = (Value::UNKNOWN, false));
        }
    }
}

impl Analysis for Values<'_> {
    type State = State;

    fn pass(&mut self, node: NodeId, state: &mut State) {
        self.walk(node, state, |_, _| {});
    }

    fn merge(&self, known: &mut State, arriving: &State) -> bool {
        known.values.iter_mut().zip(&arriving.values).fold(false, |changed, (ours, theirs)| {
            let value = ours.0.or(theirs.0);
            let both = (value, (ours.1 || theirs.1) && value != Value::UNKNOWN);
            changed | (std::mem::replace(ours, both) != both)
        })
    }

    fn resume(&self, callee: SubroutineId, outside: &State, inside: &State) -> State {
        let writes = &self.body.effects(callee).writes;
        let changes_lanes = Places::EXEC.iter().any(|place| writes.has(place));
        let mut state = inside.clone();
        for (slot, &(value, is_masked)) in outside.values.iter().enumerate() {
            let may_change = writes.has(self.followed[slot].start) || is_masked && changes_lanes;
            if !may_change {
                state.values[slot] = (value, is_masked);
            }
        }
        state
    }
}

/// Calls `visit` before each step, once for each node that has it. `asked` are the registers that it will ask about.
/// `at_entry` says what is known of one, besides that it is what the function started with.
pub fn visit_values(body: &Body, asked: PlaceSet, at_entry: impl Fn(u16) -> Value, visit: impl FnMut(Step, &Known)) {
    visit_values_in_lane(body, None, asked, at_entry, visit);
}

/// As [`visit_values`]. With a `lane`, what `at_entry` says of VGPRs need hold only in that one.
pub fn visit_values_in_lane(
    body: &Body,
    lane: Option<u32>,
    mut asked: PlaceSet,
    at_entry: impl Fn(u16) -> Value,
    mut visit: impl FnMut(Step, &Known),
) {
    let mut followed: Vec<_> =
        Places::EXEC.iter().chain(asked.iter().filter(|it| !Places::EXEC.iter().contains(it))).collect();
    asked.set(Places::EXEC, true);
    // Values mostly flow down the text, so two rounds up it find nearly all that they come of.
    for step in body.steps(0..body.len()).rev().chain(body.steps(0..body.len()).rev()) {
        if !step.has_semantics {
            continue;
        }
        for (_, uses) in step.operations() {
            if !uses.first().is_some_and(|result| asked.has(result.places.start)) {
                continue;
            }
            // Nothing is known of one lane's bit of a mask.
            let sources = uses.iter().filter(|it| it.reads && !matches!(it.operand, Name::Carry | Name::Vcc));
            for place in sources.flat_map(|it| it.places.iter()) {
                if !asked.has(place) {
                    followed.push(place);
                    asked.set(Places::new(place, 1), true);
                }
            }
        }
    }
    followed.truncate(MOST_PLACES.min(MOST_VALUES / body.paths.nodes.len().max(1)).max(8));
    let mut slots = vec![None; Places::VECTOR.end.into()];
    (0..).zip(&followed).for_each(|(slot, &place)| slots[usize::from(place)] = Some(slot));

    let entry = State { values: followed.iter().map(|&place| (at_entry(place), false)).collect() };
    let unknown = State { values: vec![(Value::UNKNOWN, false); followed.len()] };
    let paths = &body.paths;
    let seeds = paths.entries.iter().map(|&root| (root, entry.clone()));
    let seeds = seeds.chain(body.other_ways_in().into_iter().map(|root| (root, unknown.clone())));
    let followed = followed.into_iter().map(|place| Places::new(place, 1)).collect();
    let mask_words = body.function.target.wave_size.lanes() as u16 / 32;
    let mut values = Values { body, slots, followed, mask_words, lane };
    for (node, state) in paths.ids().zip(solve(paths, &mut values, seeds)) {
        state.into_iter().for_each(|mut state| values.walk(node, &mut state, &mut visit));
    }
}
