//! Registers that a kernel reads before anything has given them a value.

use super::first_pass::{LoopMap, first_reads};
use crate::report::finding::Finding;
use crate::rules::name::RuleName;
use crate::rules::policy::Class;
use crate::setting::context::Context;
use crate::setting::declared::Declared;
use crate::setting::tables::Notes;
use gcn_flow::{Analysis, EdgeKind, Ending, Kinds, NodeId, PlaceSet, Places, Step, SubroutineId, Use, solve};
use gcn_hsa::InputKind;
use gcn_isa::{Condition, Family, Flags, Logic, Name, Op};
use std::collections::BTreeMap;

const NO_VALUE: RuleName = RuleName("no-value");

#[derive(Clone)]
struct State {
    /// What has a value on some path.
    given: PlaceSet,
    /// What has none on some path.
    lacking: PlaceSet,
}

impl State {
    const ALL_GIVEN: State = State { given: PlaceSet::FULL, lacking: PlaceSet::EMPTY };

    fn give(&mut self, places: Places) {
        self.given.set(places, true);
        self.lacking.set(places, false);
    }
}

#[derive(Clone, Copy)]
struct Read {
    step: usize,
    operand: Use,
    /// No path gives it a value.
    is_sure: bool,
}

struct Unset<'c> {
    context: &'c Context<'c>,
    kernel: &'c Declared<'c>,
    reads: Notes<Read>,
    wants_unsure: bool,
    /// Something is computed from what some path has given no value.
    has_doubt: bool,
}

pub(crate) fn check(context: &Context) -> Vec<Finding> {
    let Some(kernel) = context.kernel.filter(|_| context.may_want(NO_VALUE) && context.body.knows_all_ways_in()) else {
        return Vec::new();
    };
    let mut start = State { given: PlaceSet::EMPTY, lacking: PlaceSet::FULL };
    let numbered = context.body.processor().sgpr_count() as u16;
    let inputs = [Places::new(0, kernel.inputs.sgprs), Places::new(Places::VGPR.start, kernel.inputs.vgprs())];
    let special = [
        (numbered, Places::VCC.start),
        (Places::VCC.end, Places::M0.start),
        (Places::EXEC.start, Places::SCC.start),
        (Places::SCC.end, Places::VGPR.start),
    ];
    inputs.into_iter().chain(special.map(|(start, end)| Places { start, end })).for_each(|places| start.give(places));

    let paths = &context.body.paths;
    let wants_unsure = context.wants(NO_VALUE, Class::Strict, 0);
    let mut unset = Unset { context, kernel, reads: Notes::new(paths), wants_unsure, has_doubt: false };
    solve(paths, &mut unset, paths.entries.iter().map(|&root| (root, start.clone())));
    let may_be_in_loop = unset.has_doubt && paths.nodes.iter().any(|node| node.in_loop);
    let mut on_first_pass = if may_be_in_loop { unset.first_pass(start.lacking) } else { BTreeMap::new() };
    let mut reads = unset.reads.finish();
    // A step can be in several nodes.
    let mut visits = vec![0; context.body.len() * usize::from(!reads.is_empty())];
    paths
        .nodes
        .iter()
        .flat_map(|node| node.steps.clone())
        .take_while(|_| !reads.is_empty())
        .for_each(|it| visits[it] += 1);
    reads.sort_by_key(|read| (read.step, !read.is_sure));
    let mut findings = Vec::new();
    for same in reads.chunk_by(|a, b| a.step == b.step) {
        let is_sure = same.iter().filter(|it| it.is_sure && it.operand.operand == same[0].operand.operand).count()
            >= visits[same[0].step];
        if is_sure {
            on_first_pass.remove(&same[0].step);
        }
        if !on_first_pass.contains_key(&same[0].step) {
            findings.push(describe(context, kernel, Read { is_sure, ..same[0] }));
        }
    }
    for (step, places) in on_first_pass {
        let message = format!("`{}` has no value on the first pass of the loop", places.text(kernel.processor));
        findings.push(context.finding(NO_VALUE, step, message).advising("write it before the loop"));
    }
    findings
}

/// Compilers leave out a part of a wide operand where it does not matter, but that cannot be in an address.
fn needs_all(it: &Use, step: Step) -> bool {
    match it.operand {
        Name::Sbase | Name::Saddr | Name::Srsrc => true,
        Name::Vaddr => !step.is(Kinds::IMAGE),
        _ => false,
    }
}

/// Whether a step copies an operand, or keeps some of its bits beside new ones. Loops do so with what has no value yet.
fn only_passes_on(it: &Use, step: Step) -> bool {
    let selects_bits = step.field(Name::Src0Sel).is_some();
    let merges_masks = step.is(Kinds::SALU) && step.reads(Places::EXEC);
    if selects_bits || merges_masks {
        return true;
    }
    let (operation, uses) = step.operation_of(it);
    match operation.op().family() {
        Family::Move | Family::Swap | Family::Select => true,
        Family::ReadLane | Family::ReadFirstLane | Family::WriteLane | Family::SwapLanes => true,
        // Through LDS, the address chooses the lane.
        Family::PermuteLanes => !(step.is(Kinds::SELECTS_LANE) && it.operand == Name::Addr),
        Family::InsertField | Family::Pack(..) | Family::SetBit | Family::ClearBit => true,
        Family::AlignBits | Family::AlignBytes | Family::PermuteBytes => true,
        Family::AndOr | Family::ShiftOr | Family::BitTable => true,
        // With a mask that is the same for all lanes.
        Family::Logic(Logic::And | Logic::AndNot1) => {
            !uses.iter().any(|other| other.reads && other.places != it.places && Places::VGPR.overlaps(other.places))
        }
        _ => false,
    }
}

/// Whether the result depends on the operand.
pub(super) fn is_needed(it: &Use, step: Step) -> bool {
    // Behind a trap, compilers save M0 whatever it has.
    if step.writes(Places::TRAP_TEMPORARIES) {
        return false;
    }
    // Few messages and barriers take a part of their meaning from M0.
    if it.implicit && Places::M0.overlaps(it.places) {
        return step.is(Kinds::DS | Kinds::VMEM | Kinds::INDEXED);
    }
    if it.writes && !it.implicit {
        return computes_from_destination(step.op_of(it));
    }
    !cancels_out(it, step)
}

/// Any other destination that is read keeps some of its bits or lanes, or moves as it is.
fn computes_from_destination(op: Op) -> bool {
    match op.family() {
        Family::Atomic(_) => true,
        Family::Swap | Family::SwapLanes => false,
        _ => op.has(Flags::TIED),
    }
}

/// As in `x - x`.
fn cancels_out(it: &Use, step: Step) -> bool {
    let is_by_difference = match step.op_of(it).family() {
        Family::Logic(logic) => matches!(logic, Logic::Xor | Logic::AndNot1),
        family => matches!(family, Family::Subtract | Family::SubtractBorrow | Family::Compare(_)),
    };
    let is_twin = |other: &&Use| other.reads && !other.implicit && other.places == it.places;
    is_by_difference && step.operation_of(it).1.iter().filter(is_twin).count() > 1
}

/// Whether an edge is taken only where no lane is active.
pub(super) fn skips_all_lanes(body: &gcn_flow::Body, node: NodeId, edge: EdgeKind) -> bool {
    edge == EdgeKind::Taken
        && body.last_step(node).is_some_and(|step| step.family() == Family::Branch(Condition::ExecZero))
}

impl Unset<'_> {
    /// Where VGPRs and AGPRs share a file, the AGPRs are also the VGPRs from `accum_offset` on.
    fn storage(&self, places: Places) -> Places {
        let offset = self.kernel.launch.accum_offset.filter(|_| Places::AGPR.overlaps(places));
        offset.map_or(places, |it| {
            Places::new(places.start - Places::AGPR.start + Places::VGPR.start + it as u16, places.count())
        })
    }

    /// By step, the registers that the first pass of its loop reads without a value.
    fn first_pass(&self, lacking: PlaceSet) -> BTreeMap<usize, Places> {
        let body = self.context.body;
        let loops = LoopMap::of(body);
        // Nothing else in the loop writes it, so no later pass makes up for the first.
        let accumulates = |it: &Use, step: Step| {
            let is_replaced = |place| loops.around(step.index).is_none_or(|(facts, _)| facts.replaced.has(place));
            step.writes(it.places) && !it.places.iter().any(is_replaced)
        };
        let counts = |it: &Use, step: Step| {
            let Some((facts, is_masked)) = loops.around(step.index) else { return false };
            // Compilers compute ahead with what a later choice drops.
            let may_be_speculative = facts.can_discard && !self.kernel.is_block();
            let may_be_dropped = is_masked || may_be_speculative;
            if !is_needed(it, step) || only_passes_on(it, step) {
                return false;
            }
            !may_be_dropped || accumulates(it, step)
        };
        let mut found = BTreeMap::new();
        for read in first_reads(body, lacking, &|places| self.storage(places), &counts) {
            let Some(step) = body.step(read.step) else { continue };
            let is_named_sum = self.kernel.is_block() && accumulates(&read.operand, step);
            let is_part_enough = is_named_sum || needs_all(&read.operand, step);
            if is_part_enough || read.unwritten == read.operand.places {
                found.entry(read.step).or_insert(read.unwritten);
            }
        }
        found
    }

    fn read(&mut self, state: &mut State, step: Step, it: &Use) {
        let places = self.storage(it.places);
        if places.iter().all(|place| !state.lacking.has(place)) || !is_needed(it, step) {
            return;
        }
        self.has_doubt |= !only_passes_on(it, step);
        let needs_all = needs_all(it, step);
        let fails =
            |lacks: &dyn Fn(u16) -> bool| if needs_all { places.iter().any(lacks) } else { places.iter().all(lacks) };
        let is_chosen = matches!(it.operand, Name::Src0 | Name::Src1) && step.op_of(it).family() == Family::Select;
        let is_sure = !is_chosen && fails(&|place| !state.given.has(place));
        let is_possible = self.wants_unsure && fails(&|place| state.lacking.has(place));
        if !is_sure && !is_possible {
            return;
        }
        let lacks = |stored: &u16| if is_sure { !state.given.has(*stored) } else { state.lacking.has(*stored) };
        let skipped = places.iter().position(|stored| lacks(&stored)).unwrap_or(0);
        let count = places.iter().skip(skipped).take_while(lacks).count().max(1);
        let missing = Places::new(it.places.start + skipped as u16, count as u16);
        self.reads.push(Read { step: step.index, operand: Use { places: missing, ..*it }, is_sure });
        state.lacking.set(self.storage(missing), false);
    }
}

impl Analysis for Unset<'_> {
    type State = State;

    fn pass(&mut self, id: NodeId, state: &mut State) {
        let (body, node) = (self.context.body, self.context.body.paths.node(id));
        self.reads.start_pass(id);
        for index in node.steps.clone() {
            match body.step(index).filter(|step| !step.is(Kinds::INDEXED)) {
                Some(step) => {
                    step.uses.iter().filter(|it| it.reads).for_each(|it| self.read(state, step, it));
                    step.uses.iter().filter(|it| it.writes).for_each(|it| state.give(self.storage(it.places)));
                }
                None => *state = State::ALL_GIVEN,
            }
        }
        if node.ending != Ending::Plain {
            *state = State::ALL_GIVEN;
        }
    }

    fn merge(&self, known: &mut State, arriving: &State) -> bool {
        known.given.unite(&arriving.given) | known.lacking.unite(&arriving.lacking)
    }

    fn resume(&self, callee: SubroutineId, outside: &State, inside: &State) -> State {
        let writes = self.context.body.effects(callee).writes;
        let mut stored = writes;
        for run in writes.runs(Places::AGPR) {
            stored.set(self.storage(run), true);
        }
        State { given: outside.given | (inside.given & stored), lacking: outside.lacking & inside.lacking }
    }

    /// Code that is skipped because no lane runs it would have given no lane a value.
    fn narrow(&self, state: &State, node: NodeId, edge: EdgeKind) -> Option<State> {
        let mut skipped = skips_all_lanes(self.context.body, node, edge).then(|| state.clone())?;
        skipped.lacking = PlaceSet::EMPTY;
        Some(skipped)
    }
}

fn describe(context: &Context, kernel: &Declared, Read { step, operand, is_sure }: Read) -> Finding {
    let (inputs, places) = (kernel.inputs, operand.places);
    let name = places.text(kernel.processor);
    let message = format!("`{name}` has no value{}", if is_sure { "" } else { " on some path" });
    let finding = context.finding(NO_VALUE, step, message).of_class(Class::strict_if(!is_sure));
    let absent = inputs.scalars.iter().filter(|input| !input.is_enabled);
    let is_id = InputKind::is_workgroup_id;
    let has_ids_elsewhere = inputs.scalars.iter().any(|input| input.sgprs.is_empty());
    let dimension = places.start.wrapping_sub(Places::VGPR.start);
    let input = match operand.operand {
        _ if !is_sure => None,
        Name::Sbase | Name::Saddr if places.count() == 2 => {
            absent.clone().find(|input| input.kind == InputKind::KernargPtr)
        }
        Name::Srsrc if places.start < 4 => absent.clone().find(|input| input.kind == InputKind::PrivateSegmentBuffer),
        _ if has_ids_elsewhere => None,
        _ => absent.clone().filter(|input| is_id(input.kind)).nth(places.start.wrapping_sub(inputs.sgprs).into()),
    };
    match input {
        Some(input) => {
            // The IDs before it must be there too.
            let first = if is_id(input.kind) { InputKind::WorkgroupIdX } else { input.kind };
            let wanted = absent.filter(|it| (first as u8..=input.kind as u8).contains(&(it.kind as u8)));
            let finding = kernel.blame(finding).setting(wanted.map(|it| kernel.set(it.field, 1_u8)));
            let home = Places { start: input.sgprs.start, end: input.sgprs.end };
            match is_id(input.kind) || home.overlaps(places) {
                true => finding,
                false => finding.advising(&format!(", and read it from `{}`", home.text(kernel.processor))),
            }
        }
        None if is_sure && (1..3).contains(&dimension) && !inputs.is_packed => kernel
            .blame(finding)
            .with_edit(kernel.set(inputs.dimensions.1, dimension), None)
            .advising(", if it is to be the work-item's ID"),
        None if is_sure && (1..3).contains(&dimension) => finding.advising(&format!(
            "write it first; this processor packs the work-item's IDs that `{}` enables into `v0`",
            inputs.dimensions.1
        )),
        None if is_sure && has_ids_elsewhere && (inputs.sgprs..inputs.sgprs + 3).contains(&places.start) => {
            finding.advising("write it first; this processor has the workgroup's ID in `ttmp9` and `ttmp7`")
        }
        None => finding.advising("write it first"),
    }
}
