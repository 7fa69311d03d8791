//! What the source tells its reader about a function: its loops, its loads of arguments and its VGPR banks.

use super::computed::is_scalar_load;
use crate::text::printable;
use foldhash::HashMap;
use gcn_flow::{Address, Body, Origin, PlaceSet, Places, Step, Value, visit_values};
use gcn_hsa::InputKind;
use gcn_hsa::metadata::{self, Argument};
use gcn_isa::{Feature, Name};
use std::collections::BTreeMap;

/// The VGPRs of one bank.
const BANK: u16 = 256;

#[derive(Default)]
pub(super) struct Remarks {
    /// For a line before the instruction, and for the end of its own.
    pub before: HashMap<Address, String>,
    pub beside: HashMap<Address, String>,
    /// What is added to the numbers of an instruction's VGPRs, where that is anything.
    pub banks: HashMap<Address, Vec<(Name, u16)>>,
}

impl Remarks {
    pub fn add(&mut self, body: &Body, entry: Option<metadata::Kernel>) {
        self.loops(body);
        if let Some(entry) = entry {
            self.arguments(body, entry);
        }
        if body.processor().has(Feature::VgprBanks) {
            for step in body.steps(0..body.len()).filter(|step| body.function.contains(body.address(step.index))) {
                let vgprs = step.uses.iter().filter(|it| Places::VGPR.contains(it.places));
                let offsets = vgprs.map(|it| (it.operand, (it.places.start - Places::VGPR.start) / BANK * BANK));
                let offsets: Vec<_> = offsets.filter(|it| it.1 != 0).collect();
                if !offsets.is_empty() {
                    self.banks.insert(body.address(step.index), offsets);
                }
            }
        }
    }

    /// A loop is a branch back to an earlier instruction from which the branch can be reached again.
    fn loops(&mut self, body: &Body) {
        let paths = &body.paths;
        let mut latches = BTreeMap::<Address, Vec<Address>>::new();
        for id in paths.ids().filter(|&id| paths.node(id).in_loop) {
            let latch = body.address(paths.node(id).steps.end - 1);
            for (next, _) in paths.local_successors(id).filter(|(next, _)| *next <= id && paths.node(*next).in_loop) {
                latches.entry(body.address(paths.node(next).steps.start)).or_default().push(latch);
            }
        }
        for (number, (head, latches)) in
            (1..).zip(latches.into_iter().filter(|(head, _)| body.function.contains(*head)))
        {
            self.before.insert(head, format!("loop {number}"));
            self.beside.extend(latches.into_iter().map(|latch| (latch, format!("repeats loop {number}"))));
        }
    }

    fn arguments(&mut self, body: &Body, entry: metadata::Kernel) {
        let Some(pointer) = body.function.kernel.and_then(|it| it.launch.inputs.sgpr(InputKind::KernargPtr)) else {
            return;
        };
        let mut arguments: Vec<_> = entry.arguments().enumerate().collect();
        arguments.sort_by_key(|(_, argument)| argument.offset);
        let sources = |step: Step| {
            if !is_scalar_load(step) {
                return None;
            }
            Some((step.operand(Name::Sbase)?.start, step.operand(Name::Soffset).map(|it| it.start)))
        };
        let mut asked = PlaceSet::EMPTY;
        for (base, offset) in body.covered_steps().filter_map(sources) {
            for place in [Some(base), offset].into_iter().flatten() {
                asked.set(Places::new(place, 1), true);
            }
        }
        // A load can be on several paths, which must agree.
        let mut offsets = HashMap::<usize, Option<u32>>::default();
        visit_values(
            body,
            asked,
            |place| Value::from(Origin::Entry(place)),
            |step, known| {
                let Some((base, register)) = sources(step) else { return };
                let address = known.get(base).plus(register.map_or(Value::constant(0), |it| known.get(it)));
                let offset = address.offset.wrapping_add(step.instruction.offset() as u32);
                let offset = (address.origin == Origin::Entry(pointer)).then_some(offset);
                offsets
                    .entry(step.index)
                    .and_modify(|known| *known = known.filter(|&it| Some(it) == offset))
                    .or_insert(offset);
            },
        );
        for (index, offset) in offsets {
            let (Some(offset), Some(step)) = (offset, body.step(index)) else { continue };
            let size = step.instruction.memory().and_then(|access| access.bytes);
            let (Some(data), Some(size)) = (step.operand(Name::Sdata), size) else { continue };
            let bytes = u64::from(offset)..u64::from(offset) + u64::from(size);
            let first = arguments.partition_point(|(_, it)| it.offset.saturating_add(it.size) <= bytes.start);
            let describe = |(number, argument): &(usize, Argument)| {
                let (start, end) = (
                    argument.offset.max(bytes.start),
                    argument.offset.saturating_add(argument.size).clamp(bytes.start, bytes.end),
                );
                let [first, last] =
                    [(start - bytes.start) / 4, (end - bytes.start).div_ceil(4)].map(|it| data.start + it as u16);
                let part =
                    if start > argument.offset { format!("+{}", start - argument.offset) } else { String::new() };
                format!(
                    "{} = {}{part}",
                    Places { start: first, end: last.max(first + 1) }.text(body.processor()),
                    name_of(*number, argument)
                )
            };
            let loaded: Vec<_> =
                arguments[first..].iter().take_while(|(_, it)| it.offset < bytes.end).take(64).map(describe).collect();
            if !loaded.is_empty() {
                self.beside.insert(body.address(index), loaded.join(", "));
            }
        }
    }
}

/// HIP keeps no names.
fn name_of(number: usize, argument: &Argument) -> String {
    let hidden = argument.kind.filter(|kind| kind.to_lowercase().starts_with("hidden"));
    argument.name.or(hidden).map_or(format!("argument {number}"), |name| printable(name.as_bytes()).into())
}
