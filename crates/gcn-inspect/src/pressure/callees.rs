//! What the functions that a body calls do to the registers.

use gcn_flow::{Address, Body, CallEffects, Function, Liveness, PlaceSet, Reader};
use std::collections::{HashMap, HashSet};

/// Of one function alone.
struct Summary {
    effects: CallEffects,
    named: PlaceSet,
    callees: Vec<Address>,
    is_complete: bool,
}

/// Of all that a body calls, at any depth.
pub(super) struct Called {
    pub effects: CallEffects,
    pub named: PlaceSet,
    /// They touch no register but those.
    pub is_complete: bool,
}

/// Whether the code that it runs itself touches only the registers that it names.
pub(super) fn names_all(body: &Body) -> bool {
    body.losses.is_empty() && !body.has_unknown_callee
}

pub(super) struct Callees<'p> {
    functions: &'p [Function<'p>],
    summaries: HashMap<Address, Option<Summary>>,
}

impl<'p> Callees<'p> {
    pub fn new(functions: &'p [Function<'p>]) -> Callees<'p> {
        Callees { functions, summaries: HashMap::new() }
    }

    fn summary(&mut self, start: Address, reader: &mut Reader<'p>) -> Option<&Summary> {
        let summarise = || {
            let body = reader.body(&self.functions[self.functions.binary_search_by_key(&start, Function::start).ok()?]);
            let liveness = Liveness::of(&body, CallEffects::by_convention());
            let effects = CallEffects { reads: *liveness.before(0)?, writes: liveness.written };
            Some(Summary { effects, named: liveness.named, is_complete: names_all(&body), callees: body.callees })
        };
        self.summaries.entry(start).or_insert_with(summarise).as_ref()
    }

    pub fn of(&mut self, body: &Body<'p>, reader: &mut Reader<'p>) -> Called {
        let mut all = Called { effects: CallEffects::NONE, named: PlaceSet::EMPTY, is_complete: true };
        let (mut seen, mut is_unknown) = (HashSet::new(), body.has_unknown_callee);
        let (mut direct, mut indirect) = (body.callees.clone(), Vec::new());
        while let Some((start, is_direct)) =
            direct.pop().map(|it| (it, true)).or_else(|| Some((indirect.pop()?, false)))
        {
            if !seen.insert(start) {
                continue;
            }
            let Some(summary) = self.summary(start, reader) else {
                is_unknown = true;
                continue;
            };
            if is_direct {
                all.effects.reads.unite(&summary.effects.reads);
            }
            all.effects.writes.unite(&summary.effects.writes);
            all.named.unite(&summary.named);
            all.is_complete &= summary.is_complete;
            indirect.extend(&summary.callees);
        }
        all.is_complete &= !is_unknown;
        if is_unknown {
            all.effects.reads.unite(&CallEffects::by_convention().reads);
        }
        if !all.is_complete {
            all.effects.writes.unite(&CallEffects::by_convention().writes);
        }
        all
    }
}
