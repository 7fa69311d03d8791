//! The functions that a body calls under the calling convention, and what they do to the registers.

use super::call_graph::CallGraph;
use super::liveness::{CallEffects, Liveness};
use crate::body::{Body, Reader};
use crate::instruction::places::{PlaceSet, Places};
use crate::program::{Address, Function, Program, Role};
use gcn_isa::{Feature, Processor};
use std::collections::HashMap;

/// Of some functions, and all that they call.
#[derive(Clone, Copy)]
pub struct Called {
    pub effects: CallEffects,
    pub named: PlaceSet,
    /// What they write and do not restore.
    pub clobbers: PlaceSet,
    /// They touch no register but those.
    pub is_complete: bool,
}

impl Called {
    const NOTHING: Called =
        Called { effects: CallEffects::NONE, named: PlaceSet::EMPTY, clobbers: PlaceSet::EMPTY, is_complete: true };

    fn unknown(processor: Processor) -> Called {
        let clobbers = !callee_saved(processor);
        Called { effects: CallEffects::by_convention(), named: PlaceSet::EMPTY, clobbers, is_complete: false }
    }

    /// Adds what a callee changes and names, and says whether any of that is new.
    fn include(&mut self, callee: &Called) -> bool {
        let was_complete = self.is_complete;
        self.is_complete &= callee.is_complete;
        self.effects.writes.unite(&callee.effects.writes)
            | self.named.unite(&callee.named)
            | self.clobbers.unite(&callee.clobbers)
            | (was_complete != self.is_complete)
    }
}

/// What the calling convention has a function restore: every other run of eight above the arguments.
fn callee_saved(processor: Processor) -> PlaceSet {
    let sgprs = [(30, 10), (48, 8), (64, 8), (80, 8), (96, 10)].map(|(first, count)| Places::new(first, count));
    let vgprs = (40..256).step_by(16).map(|first| Places::new(Places::VGPR.start + first, 8));
    let agprs = Places::new(Places::AGPR.start + 32, if processor.has(Feature::UnifiedRegisters) { 224 } else { 0 });
    sgprs.into_iter().chain(vgprs).chain([agprs]).collect()
}

pub struct Callees<'p> {
    functions: &'p [Function<'p>],
    known: HashMap<Address, Called>,
    /// Stands for a function whose code is not at hand.
    unknown: Called,
}

impl<'p> Callees<'p> {
    pub fn new(functions: &'p [Function<'p>], processor: Processor) -> Callees<'p> {
        Callees { functions, known: HashMap::new(), unknown: Called::unknown(processor) }
    }

    /// Of the function by itself, with those that it calls.
    fn analyse(&self, start: Address, reader: &mut Reader<'p>) -> Option<(Called, Vec<Address>)> {
        let body = reader.body(&self.functions[position_of(self.functions, start)?]);
        let liveness = Liveness::of(&body, CallEffects::by_convention());
        let effects = CallEffects { reads: *liveness.before(0)?, writes: liveness.written };
        // To restore a register, a function must first read it.
        let restored = callee_saved(body.processor()) & effects.reads;
        let mut own =
            Called { effects, named: liveness.named, clobbers: effects.writes & !restored, is_complete: true };
        if !body.names_all_registers() {
            own.include(&self.unknown);
        }
        Some((own, body.callees))
    }

    /// Analyses each function that these lead to, once, and hands what it does up to its callers.
    fn learn(&mut self, starts: &[Address], reader: &mut Reader<'p>) {
        let graph = CallGraph::explore(starts.iter().copied(), |start| {
            // What is known has its callees in it already.
            if self.known.contains_key(&start) {
                return Vec::new();
            }
            let (own, callees) = self.analyse(start, reader).unwrap_or((self.unknown, Vec::new()));
            self.known.insert(start, own);
            callees
        });
        graph.hand_up(|caller, callee| {
            let callee = self.known[&callee];
            self.known.get_mut(&caller).is_some_and(|caller| caller.include(&callee))
        });
    }

    /// Of all the calls in a body.
    pub fn of(&mut self, body: &Body<'p>, reader: &mut Reader<'p>) -> Called {
        self.unite(&body.callees, body.has_unknown_callee, reader)
    }

    /// Of one call, with the targets of [`Body::callees_at`].
    pub fn of_call(&mut self, targets: &[Address], reader: &mut Reader<'p>) -> Called {
        self.unite(targets, targets.is_empty(), reader)
    }

    fn unite(&mut self, starts: &[Address], has_unknown: bool, reader: &mut Reader<'p>) -> Called {
        self.learn(starts, reader);
        let mut all = if has_unknown { self.unknown } else { Called::NOTHING };
        for callee in starts.iter().map(|start| &self.known[start]) {
            all.effects.reads.unite(&callee.effects.reads);
            all.include(callee);
        }
        all
    }
}

/// For each of `functions`, whether one that `is_caller` leads to it by such calls.
pub fn callees_of<'p>(
    program: &'p Program<'p>,
    functions: &'p [Function<'p>],
    is_caller: impl Fn(&Function) -> bool,
) -> Vec<bool> {
    let mut is_called = vec![false; functions.len()];
    if functions.iter().all(|function| function.role != Role::Function || is_caller(function)) {
        return is_called;
    }
    let mut reader = Reader::new(program, functions);
    let roots = (0..functions.len()).filter(|&position| is_caller(&functions[position]));
    let graph =
        CallGraph::explore(roots, |caller| positions_of(functions, &reader.rough_body(&functions[caller]).callees));
    for &callee in graph.called() {
        is_called[callee] = true;
    }
    is_called
}

fn position_of(functions: &[Function], start: Address) -> Option<usize> {
    functions.binary_search_by_key(&start, Function::start).ok()
}

/// Of the functions that start at these places. A place where none starts is left out.
pub(super) fn positions_of(functions: &[Function], starts: &[Address]) -> Vec<usize> {
    starts.iter().filter_map(|&start| position_of(functions, start)).collect()
}
