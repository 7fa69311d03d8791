//! Follows the addresses that code computes from its own, to find jump tables and the distances that stay numbers.
//!
//! Only the low word of an address is followed. Whatever cannot be explained freezes the code around it.

use super::held::{Base, Held, Traced};
use crate::code_object::CodeObject;
use foldhash::HashMap;
use gcn_flow::{Address, Analysis, Body, Ending, Kinds, Knowledge, Loss, NodeId, PcUse, Places, Step, pc_use, solve};
use gcn_isa::{Decoder, Family, Flow, Name, Operand, Space};
use gcn_semantics::Word;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Table {
    pub start: Base,
    /// Of an entry, in bytes.
    pub width: u8,
    /// What an entry is added to. `None` for its own address.
    pub base: Option<Base>,
    /// The jump through it.
    pub jump: Address,
}

#[derive(Default)]
pub(super) struct Computed {
    pub tables: BTreeSet<Table>,
    pub numbers: BTreeSet<Base>,
    /// Places from which on a function cannot change, and ones whose whole function cannot.
    pub frozen_after: BTreeSet<Address>,
    pub frozen_around: BTreeSet<Address>,
    /// Where expressions lead. No table runs into one.
    pub targets: BTreeSet<Address>,
    /// The reads of the program counter that have been followed.
    pub followed: BTreeSet<Address>,
}

/// A register that one path leaves without an address keeps that of another.
type State = BTreeMap<Slot, Held>;

/// An SGPR with lane 0, or the lane of a VGPR to which one is spilled.
type Slot = (u16, i64);

struct Tracer<'t> {
    owner: &'t CodeObject<'t>,
    body: &'t Body<'t>,
    /// What the steps of the sequences that become expressions leave in a register, if they are the last.
    sequences: HashMap<usize, Option<(u16, Base)>>,
    /// Set for the last pass, when the states are final.
    found: Option<&'t mut Computed>,
    explained: BTreeSet<usize>,
    /// An address in code has gone where it cannot be followed.
    has_leak: bool,
}

pub(super) fn trace(owner: &CodeObject, body: &Body, found: &mut Computed) {
    let function = body.function;
    let mut sequences = HashMap::default();
    for reference in &body.references {
        let start = body.placed(reference.steps.start);
        let Some(PcUse::Address(address)) = pc_use(Decoder::new(function.target), function.code, start) else {
            continue;
        };
        sequences.insert(reference.steps.start, None);
        let result = address.pair.zip(reference.target.map(|origin| Base { origin, is_anchor: false, offset: 0 }));
        sequences.insert(reference.steps.end - 1, result);
        found.targets.extend(reference.target);
    }
    let mut tracer = Tracer { owner, body, sequences, found: None, explained: BTreeSet::new(), has_leak: false };
    let paths = &body.paths;
    let mut at_cases = State::new();
    let seeds = |at_cases: State| {
        let entries = paths.entries.iter().map(|&root| (root, State::new()));
        entries.chain(paths.hidden.iter().map(move |&root| (root, at_cases.clone())))
    };
    let mut states = solve(paths, &mut tracer, seeds(State::new()));
    if !paths.hidden.is_empty() {
        // The code that only computed jumps reach starts with the registers that they leave.
        for (node, state) in paths.ids().zip(states).filter(|(node, _)| paths.node(*node).ending == Ending::Lost) {
            let mut state = state.unwrap_or_default();
            tracer.pass(node, &mut state);
            tracer.merge(&mut at_cases, &state);
        }
        states = solve(paths, &mut tracer, seeds(at_cases));
    }
    tracer.found = Some(found);
    for (node, state) in paths.ids().zip(states) {
        tracer.pass(node, &mut state.unwrap_or_default());
    }
    let is_unexplained = |&(step, loss): &(usize, Loss)| {
        matches!(loss, Loss::Jump | Loss::Call)
            && !tracer.explained.contains(&step)
            && body.kinds(step).contains(Kinds::TRANSFER)
    };
    if tracer.has_leak && body.losses.iter().any(is_unexplained) {
        tracer.record(|found| found.frozen_around.insert(function.start()));
    }
}

impl Analysis for Tracer<'_> {
    type State = State;

    fn pass(&mut self, node: NodeId, state: &mut State) {
        for step in self.body.steps(self.body.paths.node(node).steps.clone()) {
            if !state.is_empty() || step.is(Kinds::READS_PC) || self.sequences.contains_key(&step.index) {
                self.advance(step, state);
            }
        }
    }

    fn merge(&self, known: &mut State, arriving: &State) -> bool {
        let mut is_changed = false;
        for (&register, &held) in arriving {
            let merged = match known.get(&register) {
                Some(&old) if old != held => match (old, held) {
                    (Held::Lost(_), _) => old,
                    // A loop that walks a table.
                    (Held::Exact(a) | Held::Indexed(a), Held::Exact(b) | Held::Indexed(b))
                        if a.origin == b.origin && a.offset <= b.offset =>
                    {
                        Held::Indexed(a)
                    }
                    // One function or another, or one variable or another: each follows its own expression.
                    _ if self.is_harmless(held) => old,
                    _ => Held::Lost(held.source()),
                },
                _ => held,
            };
            is_changed |= known.insert(register, merged) != Some(merged);
        }
        is_changed
    }
}

impl Tracer<'_> {
    fn record<T>(&mut self, change: impl FnOnce(&mut Computed) -> T) {
        self.found.as_deref_mut().map(change);
    }

    fn is_in_code(&self, base: Base) -> bool {
        self.owner.object.section(base.origin.section).is_code()
    }

    /// Whether moving code cannot make the value wrong.
    fn is_harmless(&self, held: Held) -> bool {
        match held {
            Held::Entry(..) | Held::Exact(Base { is_anchor: false, offset: 0, .. }) => true,
            Held::Exact(base) | Held::Indexed(base) | Held::Lost(base) => !self.is_in_code(base),
            Held::Case(..) => false,
        }
    }

    fn pin(&mut self, base: Base) {
        if self.is_in_code(base) && base.offset != 0 {
            self.record(|found| found.numbers.insert(base));
        }
    }

    fn freeze(&mut self, step: Step, base: Base) {
        let places = [Some(self.body.address(step.index)), self.is_in_code(base).then_some(base.origin)];
        self.record(|found| found.frozen_around.extend(places.into_iter().flatten()));
    }

    fn advance(&mut self, step: Step, state: &mut State) {
        let written = self.results(step, state);
        if step.family() == Family::WriteLane
            && let Some(slot) = lane_of(step, Name::Vdst)
        {
            match held_in(step, Name::Src0, state) {
                Some(held) => state.insert(slot, held),
                None => state.remove(&slot),
            };
        } else if step.family() != Family::WriteLane {
            state.retain(|&(register, _), _| !step.writes(Places::new(register, 1)));
        }
        if let Some((register, held)) = written {
            state.insert((register, 0), held);
        }
    }

    /// The scalar register that a step leaves an address in. Notes what else it does with one.
    fn results(&mut self, step: Step, state: &State) -> Option<(u16, Held)> {
        if let Some(&ending) = self.sequences.get(&step.index) {
            return ending.map(|(pair, base)| (pair, Held::Exact(base)));
        }
        if step.is(Kinds::READS_PC) {
            let pair = scalar_operand(step, Name::Sdst)?;
            let origin = self.body.address(step.index);
            self.record(|found| found.followed.insert(origin));
            let offset = self.body.placed(step.index).size as i64;
            return Some((pair, Held::Exact(Base { origin, is_anchor: true, offset })));
        }
        if matches!(step.instruction.flow(), Flow::IndirectJump | Flow::IndirectCall) {
            self.jump(step, held_in(step, Name::Src0, state)?);
            return None;
        }
        if is_scalar_load(step)
            && let Some(address) = held_in(step, Name::Sbase, state)
        {
            return Some((scalar_operand(step, Name::Sdata)?, self.load(step, address)?));
        }
        if let Some(result) = self.arithmetic(step, state) {
            return Some(result);
        }
        match step.family() {
            Family::ReadLane if let Some(slot) = lane_of(step, Name::Src0) => {
                return Some((scalar_operand(step, Name::Sdst)?, *state.get(&slot)?));
            }
            Family::WriteLane if lane_of(step, Name::Vdst).is_some() => {}
            Family::Prefetch if step.is(Kinds::SMEM) => {}
            _ => self.leak(step, state),
        }
        None
    }

    /// For a step that does something unknown with what it reads.
    fn leak(&mut self, step: Step, state: &State) {
        for read in step.uses.iter().filter(|it| it.reads) {
            for (_, &held) in state.range((read.places.start, i64::MIN)..(read.places.end, i64::MIN)) {
                self.has_leak |= !matches!(held, Held::Entry(..));
                if !self.is_harmless(held) {
                    self.freeze(step, held.source());
                }
            }
        }
    }

    fn jump(&mut self, step: Step, held: Held) {
        let jump = self.body.address(step.index);
        match held {
            Held::Exact(base) if self.is_in_code(base) => self.pin(base),
            Held::Indexed(base) if self.is_in_code(base) => {
                self.pin(base);
                self.record(|found| found.frozen_after.insert(base.place()));
            }
            Held::Case(start, width, base) => {
                if let Some(base) = base {
                    self.pin(base);
                }
                self.record(|found| found.tables.insert(Table { start, width, base, jump }));
            }
            // A pointer, which has its relocation.
            Held::Entry(..) => {}
            _ => self.freeze(step, held.source()),
        }
        self.explained.insert(step.index);
    }

    fn load(&mut self, step: Step, address: Held) -> Option<Held> {
        let (Held::Exact(base) | Held::Indexed(base)) = address else {
            if !self.is_harmless(address) {
                self.freeze(step, address.source());
            }
            return None;
        };
        let base = base.plus(step.instruction.offset());
        self.pin(base);
        match step.instruction.memory()?.bytes? {
            width @ (4 | 8) => Some(Held::Entry(base, width as u8)),
            _ => None,
        }
    }

    /// The result of a copy, an addition or a subtraction that takes in something known.
    fn arithmetic(&self, step: Step, state: &State) -> Option<(u16, Held)> {
        if !step.is(Kinds::SALU) {
            return None;
        }
        let destination = scalar_operand(step, Name::Sdst)?;
        match step.evaluate(&Before { step, state, body: self.body }).get(destination)? {
            Traced::Held(held) => Some((destination, held)),
            _ => None,
        }
    }
}

/// The registers before a step.
struct Before<'b> {
    step: Step<'b>,
    state: &'b State,
    body: &'b Body<'b>,
}

impl Before<'_> {
    /// Whether the high word gets only the carry of this addition, so that nothing negative is added.
    fn carries_only(&self) -> bool {
        const NEAR: usize = 8;
        let mut following = self.body.steps(self.step.index + 1..self.step.index + NEAR);
        let carry = following.find(|it| it.is(Kinds::SALU) && it.family() == Family::AddCarry);
        carry.is_some_and(|it| it.instruction.sources().any(|source| source.constant == Some(0)))
    }
}

impl Knowledge for Before<'_> {
    type Word = Traced;
    const UNKNOWN: Traced = Traced::Unexplained;

    fn get(&self, place: u16) -> Traced {
        match self.state.get(&(place, 0)) {
            Some(&held) => Traced::Held(held),
            None if self.step.family() == Family::Add => Traced::Number { is_index: self.carries_only() },
            None => Traced::Unexplained,
        }
    }

    /// The sign of a distance of 64 bits is in its high word.
    fn constant(&self, operand: &Operand, bits: u32) -> Traced {
        match operand.constant {
            Some(whole) if operand.ty.bits() == 64 => Traced::Constant(whole as i64),
            _ => Traced::constant(bits),
        }
    }
}

/// From an address, not through a descriptor.
pub(super) fn is_scalar_load(step: Step) -> bool {
    step.is(Kinds::SMEM) && step.family() == Family::Load && step.instruction.space() == Some(Space::Global)
}

/// Its first register.
fn scalar_operand(step: Step, name: Name) -> Option<u16> {
    step.operand(name).filter(|&places| Places::SCALAR.contains(places)).map(|places| places.start)
}

fn held_in(step: Step, name: Name, state: &State) -> Option<Held> {
    state.get(&(scalar_operand(step, name)?, 0)).copied()
}

/// The lane of a VGPR that a step reads or writes, if a constant names it.
fn lane_of(step: Step, vgpr: Name) -> Option<Slot> {
    Some((step.operand(vgpr)?.start, step.instruction.operand(Name::Src1)?.constant? as i64))
}
