//! Follows the addresses that code computes from its own, to find jump tables and the distances that stay numbers.
//!
//! Only the low word of an address is followed. Whatever cannot be explained freezes the code around it.

use crate::code_object::CodeObject;
use foldhash::HashMap;
use gcn_flow::{Address, Analysis, Body, Ending, Kinds, Loss, NodeId, PcUse, Places, Step, pc_use, solve};
use gcn_isa::{Decoder, Flow, Generation, Name, OperandValue};
use std::collections::{BTreeMap, BTreeSet};

/// A place that moves with the code, and a distance from it that does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Base {
    pub origin: Address,
    /// The origin is an `s_getpc_b64`, and not what an expression leads to.
    pub is_anchor: bool,
    pub offset: i64,
}

impl Base {
    pub fn place(self) -> Address {
        self.origin.plus(self.offset)
    }

    fn plus(self, distance: i64) -> Base {
        Base { offset: self.offset.wrapping_add(distance), ..self }
    }
}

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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Held {
    Exact(Base),
    /// With an unknown number added, which is not negative.
    Indexed(Base),
    /// What was loaded from an address, and in how many bytes.
    Entry(Base, u8),
    /// An entry of a table, added to a base.
    Case(Base, u8, Option<Base>),
    /// Anything else that comes from this place.
    Lost(Base),
}

impl Held {
    fn source(self) -> Base {
        match self {
            Held::Exact(base) | Held::Indexed(base) | Held::Entry(base, _) | Held::Lost(base) => base,
            Held::Case(table, _, base) => base.unwrap_or(table),
        }
    }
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
    let (paths, mut at_cases) = (&body.paths, State::new());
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
        let register = |name| step.operand(name).filter(|&places| Places::SCALAR.contains(places));
        let held = |name| state.get(&(register(name)?.start, 0)).copied();
        let lane = |name| Some((step.operand(name)?.start, constant(step, Some(Name::Src1))?));
        let mut result = None;
        if let Some(&ending) = self.sequences.get(&step.index) {
            result = ending.map(|(pair, base)| (pair, Held::Exact(base)));
        } else if step.is(Kinds::READS_PC) {
            let (origin, offset) = (self.body.address(step.index), self.body.placed(step.index).size as i64);
            result =
                register(Name::Sdst).map(|pair| (pair.start, Held::Exact(Base { origin, is_anchor: true, offset })));
            self.record(|found| result.map(|_| found.followed.insert(origin)));
        } else if matches!(step.instruction.flow(), Flow::IndirectJump | Flow::IndirectCall) {
            held(Name::Src0).into_iter().for_each(|held| self.jump(step, held));
        } else if step.mnemonic().starts_with("s_load_")
            && let Some(address) = held(Name::Sbase)
        {
            result = register(Name::Sdata).and_then(|data| Some((data.start, self.load(step, address, data)?)));
        } else if let Some(sum) = self.arithmetic(step, held(Name::Src0), held(Name::Src1)).zip(register(Name::Sdst)) {
            result = Some((sum.1.start, sum.0));
        } else if let Some(slot) = lane(Name::Src0).filter(|_| step.mnemonic() == "v_readlane_b32") {
            let destination = step.uses.iter().find(|it| it.writes);
            result = destination.map(|it| it.places.start).zip(state.get(&slot).copied());
        } else if let Some(slot) = lane(Name::Vdst).filter(|_| step.mnemonic() == "v_writelane_b32") {
            match held(Name::Src0) {
                Some(held) => state.insert(slot, held),
                None => state.remove(&slot),
            };
        } else if !step.mnemonic().starts_with("s_prefetch") {
            let read = step.uses.iter().filter(|it| it.reads).map(|it| it.places.iter());
            for &held in read.flat_map(|it| state.range((it.start, i64::MIN)..(it.end, i64::MIN))).map(|it| it.1) {
                self.has_leak |= !matches!(held, Held::Entry(..));
                if !self.is_harmless(held) {
                    self.freeze(step, held.source());
                }
            }
        }
        if step.mnemonic() != "v_writelane_b32" {
            state.retain(|&(register, _), _| !step.writes(Places::new(register, 1)));
        }
        state.extend(result.map(|(register, held)| ((register, 0), held)));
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
                base.into_iter().for_each(|base| self.pin(base));
                self.record(|found| found.tables.insert(Table { start, width, base, jump }));
            }
            // A pointer, which has its relocation.
            Held::Entry(..) => {}
            _ => self.freeze(step, held.source()),
        }
        self.explained.insert(step.index);
    }

    fn load(&mut self, step: Step, address: Held, data: Places) -> Option<Held> {
        let (Held::Exact(base) | Held::Indexed(base)) = address else {
            if !self.is_harmless(address) {
                self.freeze(step, address.source());
            }
            return None;
        };
        let base = base.plus(load_offset(step, self.body.processor().generation()));
        self.pin(base);
        let is_in_words = !step.mnemonic().contains("_u") && !step.mnemonic().contains("_i");
        (is_in_words && data.count() <= 2).then_some(Held::Entry(base, data.count() as u8 * 4))
    }

    /// The result of a copy, an addition or a subtraction that takes in something known.
    fn arithmetic(&self, step: Step, first: Option<Held>, second: Option<Held>) -> Option<Held> {
        let constant = constant(step, None);
        let mnemonic = step.mnemonic();
        let is_sum = matches!(mnemonic, "s_add_u32" | "s_add_co_u32" | "s_add_i32" | "s_add_co_i32" | "s_add_nc_u64");
        let is_difference =
            matches!(mnemonic, "s_sub_u32" | "s_sub_co_u32" | "s_sub_i32" | "s_sub_co_i32" | "s_sub_nc_u64");
        Some(match (first, second) {
            (Some(held), _) if matches!(mnemonic, "s_mov_b32" | "s_mov_b64") => held,
            (Some(Held::Exact(base)), None) if is_difference => Held::Exact(base.plus(-constant?)),
            _ if !is_sum => return None,
            (Some(Held::Entry(table, width)), Some(address)) | (Some(address), Some(Held::Entry(table, width))) => {
                match address {
                    Held::Exact(base) => Held::Case(table, width, Some(base)),
                    Held::Indexed(base) if base == table => Held::Case(table, width, None),
                    _ => return None,
                }
            }
            (Some(held), None) | (None, Some(held)) => match (held, constant) {
                (Held::Exact(base), Some(distance)) => Held::Exact(base.plus(distance)),
                (Held::Indexed(base), Some(distance)) => Held::Indexed(base.plus(distance)),
                (Held::Exact(base) | Held::Indexed(base), None) if self.carries_only(step) => Held::Indexed(base),
                (Held::Entry(..), _) => return None,
                _ => Held::Lost(held.source()),
            },
            _ => return None,
        })
    }

    /// Whether the high word gets only the carry of this addition, so that nothing negative is added.
    fn carries_only(&self, step: Step) -> bool {
        const NEAR: usize = 8;
        let is_carry = |it: &Step| matches!(it.mnemonic(), "s_addc_u32" | "s_add_co_ci_u32");
        let carry = self.body.steps(step.index + 1..step.index + NEAR).find(is_carry);
        carry.is_some_and(|it| it.instruction.operands().any(|operand| operand.value == OperandValue::Immediate(0)))
    }
}

/// The constant in an operand, or the first in any.
fn constant(step: Step, name: Option<Name>) -> Option<i64> {
    let mut operands = step.instruction.operands().filter(|operand| name.is_none_or(|name| name == operand.name));
    operands.find_map(|operand| match operand.value {
        OperandValue::Immediate(value) => Some(value),
        OperandValue::Literal(value) => Some((value as i32).into()),
        _ => None,
    })
}

/// The constant that a scalar load adds to its address.
pub(super) fn load_offset(step: Step, generation: Generation) -> i64 {
    let offset = constant(step, None)
        .or_else(|| step.field(Name::Offset).filter(|_| generation >= Generation::Gfx9).map(|it| it as i64))
        .unwrap_or(0);
    match generation {
        Generation::Gfx6 | Generation::Gfx7 => offset * 4,
        Generation::Gfx8 => offset,
        Generation::Gfx9 | Generation::Gfx10 | Generation::Gfx11 => offset << 43 >> 43,
        _ => offset << 40 >> 40,
    }
}
