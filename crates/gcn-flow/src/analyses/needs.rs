//! The registers that a kernel needs, with those of the functions that it calls.

use super::call_graph::CallGraph;
use super::callees::positions_of;
use crate::body::{Body, Loss, Reader};
use crate::instruction::kinds::Kinds;
use crate::instruction::places::Places;
use crate::instruction::step::Step;
use crate::program::{Address, Function, Program};
use gcn_isa::{Family, Feature, Generation, Name, Op, Space, Unit};

/// A count, and the first instruction that needs so many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Peak {
    pub count: u32,
    pub at: Option<Address>,
}

impl Peak {
    /// Takes the other if it is higher, and says whether it was.
    fn raise(&mut self, other: Peak) -> bool {
        let is_higher = other.count > self.count;
        if is_higher {
            *self = other;
        }
        is_higher
    }
}

/// Counts of registers are one more than the highest number. The others are 0 or 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub vgprs: Peak,
    pub agprs: Peak,
    /// Without VCC and its kin.
    pub sgprs: Peak,
    pub vcc: Peak,
    pub flat_scratch: Peak,
    /// gfx90a: up to the last VGPR that ends a granule and is the count of a 64-bit shift.
    pub shift_vgprs: Peak,
    pub matrices: Peak,
    /// An instruction names an address in LDS.
    pub lds: Peak,
    /// A `scratch_*` instruction.
    pub scratch: Peak,
    /// A function's access to its stack, through the buffer in `s[0:3]`.
    pub stack_buffer: Peak,
    /// Code may run that the counts leave out.
    pub unknown_code: Peak,
    /// Registers are reached through M0, so there may be more than the code names.
    pub indexing: Peak,
}

/// What one function needs by itself, and whom it calls.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    needs: Needs,
    callees: Vec<Address>,
}

impl Usage {
    pub fn of(body: &Body) -> Usage {
        let processor = body.processor();
        let numbered = Places::new(0, processor.sgpr_count() as u16);
        let flat_scratch = Places::new(numbered.end, if processor.generation() <= Generation::Gfx9 { 2 } else { 0 });
        let has_shift_bug = processor.has(Feature::ShiftCountBug);
        let mut needs = Needs::default();
        let raise = |peak: &mut Peak, count: u16, index: usize| {
            if u32::from(count) > peak.count {
                *peak = Peak { count: count.into(), at: Some(body.address(index)) };
            }
        };
        for step in body.covered_steps() {
            for places in step.uses.iter().map(|it| it.places) {
                let (peak, count) = match places.start {
                    start if start >= Places::AGPR.start => (&mut needs.agprs, places.end - Places::AGPR.start),
                    start if start >= Places::VGPR.start => (&mut needs.vgprs, places.end - Places::VGPR.start),
                    start if start < numbered.end => (&mut needs.sgprs, places.end.min(numbered.end)),
                    _ if places.overlaps(Places::VCC) => (&mut needs.vcc, 1),
                    _ if places.overlaps(flat_scratch) => (&mut needs.flat_scratch, 1),
                    _ => continue,
                };
                raise(peak, count, step.index);
            }
            if has_shift_bug && let Some(count) = shift_count(step) {
                raise(&mut needs.shift_vgprs, count.end - Places::VGPR.start, step.index);
            }
            raise(&mut needs.lds, addresses_lds(step).into(), step.index);
            raise(&mut needs.scratch, addresses_scratch(step).into(), step.index);
            let is_stack = body.follows_convention && step.operand(Name::Srsrc).is_some_and(|it| it.start == 0);
            raise(&mut needs.stack_buffer, is_stack.into(), step.index);
            raise(&mut needs.matrices, step.is(Kinds::MATRIX).into(), step.index);
        }
        for &(index, loss) in &body.losses {
            raise(if loss == Loss::Index { &mut needs.indexing } else { &mut needs.unknown_code }, 1, index);
        }
        let mut callees = body.callees.clone();
        if body.has_unknown_callee {
            raise(&mut needs.unknown_code, 1, body.first_unknown_call().unwrap_or(0));
            callees.extend(body.references.iter().filter_map(|reference| reference.target));
        }
        Usage { needs, callees }
    }
}

fn addresses_lds(step: Step) -> bool {
    step.is(Kinds::ADDRESSED) && step.instruction.space() == Some(Space::Lds) && step.family() != Family::PermuteLanes
}

pub fn addresses_scratch(step: Step) -> bool {
    step.instruction.unit() == Unit::Scratch
}

fn shift_count(step: Step) -> Option<Places> {
    let count = step.uses.iter().find(|it| it.operand == Name::Src0 && Places::VGPR.overlaps(it.places))?;
    let is_shift = || matches!(step.op(), Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64);
    (count.places.end.is_multiple_of(8) && is_shift()).then_some(count.places)
}

const PEAKS: [fn(&mut Needs) -> &mut Peak; 12] = [
    |it| &mut it.vgprs,
    |it| &mut it.agprs,
    |it| &mut it.sgprs,
    |it| &mut it.vcc,
    |it| &mut it.flat_scratch,
    |it| &mut it.shift_vgprs,
    |it| &mut it.matrices,
    |it| &mut it.lds,
    |it| &mut it.scratch,
    |it| &mut it.stack_buffer,
    |it| &mut it.unknown_code,
    |it| &mut it.indexing,
];

impl Needs {
    /// Of all `functions`. As compilers do, this takes a call through a pointer to reach any function.
    pub fn through_pointers<'p>(program: &'p Program<'p>, functions: &'p [Function<'p>]) -> Vec<Needs> {
        let mut all = Needs::of(program, functions, |_| true);
        let mut of_any_callee = Needs::default();
        for (_, needs) in functions.iter().zip(&all).filter(|(function, _)| function.kernel.is_none()) {
            of_any_callee.raise(*needs);
        }
        for needs in all.iter_mut().filter(|needs| needs.unknown_code.count != 0) {
            needs.raise(of_any_callee);
        }
        all
    }

    fn raise(&mut self, mut other: Needs) {
        for peak_of in PEAKS {
            peak_of(self).raise(*peak_of(&mut other));
        }
    }

    /// For each of `functions` that `is_wanted`, or that such a one calls. The rest need nothing.
    pub fn of<'p>(
        program: &'p Program<'p>,
        functions: &'p [Function<'p>],
        is_wanted: impl Fn(&Function) -> bool,
    ) -> Vec<Needs> {
        let mut reader = Reader::new(program, functions);
        let usage = |function| is_wanted(function).then(|| Usage::of(&reader.rough_body(function)));
        let usages = functions.iter().map(usage).collect();
        Needs::with_callees(usages, &mut reader, functions)
    }

    /// As [`Needs::of`], from the usages that are known already.
    pub fn with_callees<'p>(
        mut usages: Vec<Option<Usage>>,
        reader: &mut Reader<'p>,
        functions: &'p [Function<'p>],
    ) -> Vec<Needs> {
        let known: Vec<_> = (0..functions.len()).filter(|&position| usages[position].is_some()).collect();
        let graph = CallGraph::explore(known, |caller| {
            let usage = usages[caller].get_or_insert_with(|| Usage::of(&reader.rough_body(&functions[caller])));
            positions_of(functions, &usage.callees)
        });
        let mut all: Vec<_> = usages.into_iter().map(|usage| usage.unwrap_or_default().needs).collect();
        for peak_of in PEAKS {
            // Starting from the largest count, each function is raised at most once.
            let mut due = graph.called().to_vec();
            due.sort_by_cached_key(|&function| (peak_of(&mut all[function]).count, function));
            graph.hand_up_from(due, |caller, callee| {
                let of_callee = *peak_of(&mut all[callee]);
                peak_of(&mut all[caller]).raise(of_callee)
            });
        }
        all
    }
}
