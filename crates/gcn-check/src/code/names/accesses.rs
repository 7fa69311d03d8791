//! Who reads and writes each register of a kernel block, and under which name.

use crate::code::unset::is_needed;
use gcn_flow::{Address, Body, Called, Ending, KernelBlock, Kinds, PlaceSet, Placement, Places, Step};
use gcn_hsa::Inputs;
use std::collections::BTreeMap;

/// A position in [`KernelBlock::names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct NameId(u32);

impl NameId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Whose access it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Accessor {
    Name(NameId),
    /// Code of the block, where the register has no name.
    Numbered,
    /// Code outside the block.
    Callee,
    Launch,
}

/// In the order in which they happen at one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Action {
    /// The name starts here, so whatever is in the register came before it.
    Declare,
    Read,
    /// It keeps some lanes or bits.
    WritePart,
    Write,
    /// The function that the instruction calls.
    CalleeRead,
    CalleeWrite,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub step: usize,
    pub action: Action,
    pub accessor: Accessor,
}

/// One register that has a name somewhere.
#[derive(Default)]
pub(super) struct Register {
    pub place: u16,
    /// In the order of their code.
    names: Vec<NameId>,
    /// Whose value it has at the entry.
    pub at_entry: Option<Accessor>,
    /// By step and action.
    pub accesses: Vec<Access>,
}

impl Register {
    pub fn within(&self, steps: std::ops::Range<usize>) -> &[Access] {
        let start = self.accesses.partition_point(|it| it.step < steps.start);
        let length = self.accesses[start..].partition_point(|it| it.step < steps.end);
        &self.accesses[start..start + length]
    }

    fn accessor_at(&self, block: &KernelBlock, at: Address) -> Accessor {
        let started = self.names.partition_point(|id| block.names[id.index()].code.start <= at);
        match self.names[..started].last() {
            Some(&id) if block.names[id.index()].code.contains(&at) => Accessor::Name(id),
            _ if block.code.contains(&at) => Accessor::Numbered,
            _ => Accessor::Callee,
        }
    }

    fn is_shared(&self) -> bool {
        let mut sources = self.accesses.iter().map(|it| it.accessor).chain(self.at_entry);
        let first = sources.next();
        sources.any(|it| Some(it) != first)
    }
}

pub(super) struct Accesses {
    registers: BTreeMap<u16, Register>,
}

impl Accesses {
    /// `called` says what the functions at some addresses do, or with none, a function that is not known.
    pub fn find(
        body: &Body,
        block: &KernelBlock,
        inputs: &Inputs,
        mut called: impl FnMut(&[Address]) -> Called,
    ) -> Accesses {
        let mut this = Accesses { registers: BTreeMap::new() };
        this.add_names(body, block);
        this.add_entry(block, inputs);
        for step in body.covered_steps() {
            this.add_step(block, step, body.address(step.index));
        }

        let calls = body.paths.nodes.iter().filter(|node| matches!(node.ending, Ending::Call | Ending::Lost));
        let mut calls: Vec<_> = calls.map(|node| node.steps.end - 1).collect();
        calls.sort_unstable();
        calls.dedup();
        for step in calls {
            this.add_call(step, &called(body.callees_at(step)));
        }

        for register in this.registers.values_mut() {
            register.accesses.sort_by_key(|it| (it.step, it.action));
        }
        this
    }

    fn add_names(&mut self, body: &Body, block: &KernelBlock) {
        let own_steps = body.own_steps();
        let mut ids: Vec<_> = (0..block.names.len() as u32).map(NameId).collect();
        ids.retain(|id| !block.names[id.index()].code.is_empty());
        ids.sort_by_key(|id| block.names[id.index()].code.start);
        for id in ids {
            let name = &block.names[id.index()];
            let step = own_steps.partition_point(|placed| (placed.offset as u64) < name.code.start.offset);
            for place in name.places.iter() {
                let register = self.registers.entry(place).or_insert(Register { place, ..Register::default() });
                register.names.push(id);
                if name.placement != Placement::Input {
                    register.accesses.push(Access { step, action: Action::Declare, accessor: Accessor::Name(id) });
                }
            }
        }
    }

    fn add_entry(&mut self, block: &KernelBlock, inputs: &Inputs) {
        let given =
            PlaceSet::from_iter([Places::new(0, inputs.sgprs), Places::new(Places::VGPR.start, inputs.vgprs())]);
        for register in self.registers.values_mut().filter(|it| given.has(it.place)) {
            let input = register.names.iter().find(|id| block.names[id.index()].placement == Placement::Input);
            register.at_entry = Some(input.map_or(Accessor::Launch, |&id| Accessor::Name(id)));
        }
    }

    fn add_step(&mut self, block: &KernelBlock, step: Step, at: Address) {
        for it in step.uses {
            let is_read = it.reads && is_needed(it, step);
            let is_only_kept = it.reads && !is_read;
            let keeps_a_part = is_only_kept || !it.replaces();
            let write = if keeps_a_part { Action::WritePart } else { Action::Write };
            let mut named = None;
            for (_, register) in self.registers.range_mut(it.places.iter()) {
                let accessor = register.accessor_at(block, at);
                if is_read {
                    register.accesses.push(Access { step: step.index, action: Action::Read, accessor });
                }
                if it.writes {
                    register.accesses.push(Access { step: step.index, action: write, accessor });
                }
                if let Accessor::Name(id) = accessor {
                    named = Some(id);
                }
            }
            // An index can lead to any register of the name.
            if let Some(id) = named
                && it.writes
                && step.is(Kinds::INDEXED)
            {
                for (_, register) in self.registers.range_mut(block.names[id.index()].places.iter()) {
                    let accessor = Accessor::Name(id);
                    register.accesses.push(Access { step: step.index, action: Action::WritePart, accessor });
                }
            }
        }
    }

    fn add_call(&mut self, step: usize, called: &Called) {
        for (&place, register) in &mut self.registers {
            if called.effects.reads.has(place) {
                register.accesses.push(Access { step, action: Action::CalleeRead, accessor: Accessor::Callee });
            }
            if called.clobbers.has(place) {
                register.accesses.push(Access { step, action: Action::CalleeWrite, accessor: Accessor::Callee });
            }
        }
    }

    pub fn of(&self, place: u16) -> &Register {
        &self.registers[&place]
    }

    /// Those that more than one name or piece of code uses.
    pub fn shared_registers(&self) -> impl Iterator<Item = &Register> {
        self.registers.values().filter(|register| register.is_shared())
    }
}
