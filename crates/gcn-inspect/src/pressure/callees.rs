//! What the functions that a body calls do to the registers.

use gcn_flow::{Address, Body, CallEffects, Function, Liveness, PlaceSet, Reader};
use std::collections::HashMap;

/// Of some functions, and all that they call.
#[derive(Clone, Copy)]
pub(super) struct Called {
    pub effects: CallEffects,
    pub named: PlaceSet,
    /// They touch no register but those.
    pub is_complete: bool,
}

impl Called {
    const NOTHING: Called = Called { effects: CallEffects::NONE, named: PlaceSet::EMPTY, is_complete: true };

    fn unknown() -> Called {
        Called { effects: CallEffects::by_convention(), named: PlaceSet::EMPTY, is_complete: false }
    }

    /// Adds what a callee changes and names, and says whether any of that is new.
    fn include(&mut self, callee: &Called) -> bool {
        let was_complete = self.is_complete;
        self.is_complete &= callee.is_complete;
        self.effects.writes.unite(&callee.effects.writes)
            | self.named.unite(&callee.named)
            | (was_complete != self.is_complete)
    }
}

/// Whether the code that it runs itself touches only the registers that it names.
pub(super) fn names_all(body: &Body) -> bool {
    body.losses.is_empty() && !body.has_unknown_callee
}

pub(super) struct Callees<'p> {
    functions: &'p [Function<'p>],
    known: HashMap<Address, Called>,
}

impl<'p> Callees<'p> {
    pub fn new(functions: &'p [Function<'p>]) -> Callees<'p> {
        Callees { functions, known: HashMap::new() }
    }

    /// Of the function by itself, with those that it calls.
    fn analyse(&self, start: Address, reader: &mut Reader<'p>) -> Option<(Called, Vec<Address>)> {
        let body = reader.body(&self.functions[self.functions.binary_search_by_key(&start, Function::start).ok()?]);
        let liveness = Liveness::of(&body, CallEffects::by_convention());
        let effects = CallEffects { reads: *liveness.before(0)?, writes: liveness.written };
        let mut own = Called { effects, named: liveness.named, is_complete: true };
        if !names_all(&body) {
            own.include(&Called::unknown());
        }
        Some((own, body.callees))
    }

    /// Analyses each function that these lead to, once, and hands what it does up to its callers.
    fn learn(&mut self, starts: &[Address], reader: &mut Reader<'p>) {
        let (mut due, mut changed, mut callers) = (starts.to_vec(), Vec::new(), HashMap::<_, Vec<_>>::new());
        while let Some(start) = due.pop() {
            changed.push(start);
            if !self.known.contains_key(&start) {
                let (own, callees) = self.analyse(start, reader).unwrap_or((Called::unknown(), Vec::new()));
                self.known.insert(start, own);
                callees.iter().for_each(|&callee| callers.entry(callee).or_default().push(start));
                due.extend(callees);
            }
        }
        while let Some(start) = changed.pop() {
            let callee = self.known[&start];
            for &caller in callers.get(&start).into_iter().flatten() {
                changed.extend(self.known.get_mut(&caller).is_some_and(|it| it.include(&callee)).then_some(caller));
            }
        }
    }

    pub fn of(&mut self, body: &Body<'p>, reader: &mut Reader<'p>) -> Called {
        self.learn(&body.callees, reader);
        let mut all = if body.has_unknown_callee { Called::unknown() } else { Called::NOTHING };
        for callee in body.callees.iter().map(|start| &self.known[start]) {
            all.effects.reads.unite(&callee.effects.reads);
            all.include(callee);
        }
        all
    }
}
