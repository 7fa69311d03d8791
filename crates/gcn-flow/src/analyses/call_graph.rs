//! Who calls whom, and the one way in which a function's figures reach its callers.

use foldhash::{HashMap, HashSet};
use std::hash::Hash;

/// `Id` names a function. Calls may form cycles.
pub struct CallGraph<Id> {
    callers: HashMap<Id, Vec<Id>>,
    /// The keys of `callers`, in the order in which they were found.
    called: Vec<Id>,
}

impl<Id: Copy + Eq + Hash> CallGraph<Id> {
    /// The calls of `roots`, and of all that they lead to. `callees_of` is asked once about each function.
    pub fn explore(roots: impl IntoIterator<Item = Id>, mut callees_of: impl FnMut(Id) -> Vec<Id>) -> CallGraph<Id> {
        let mut graph = CallGraph { callers: HashMap::default(), called: Vec::new() };
        let mut explored = HashSet::default();
        let mut due: Vec<_> = roots.into_iter().collect();
        while let Some(caller) = due.pop() {
            if !explored.insert(caller) {
                continue;
            }
            for callee in callees_of(caller) {
                let callers = graph.callers.entry(callee).or_default();
                if callers.is_empty() {
                    graph.called.push(callee);
                    due.push(callee);
                }
                callers.push(caller);
            }
        }
        graph
    }

    /// The functions that have a caller.
    pub fn called(&self) -> &[Id] {
        &self.called
    }

    /// Repeats `raise(caller, callee)` until no figure changes. It adds the callee's figures to the caller's, and says
    /// whether they grew.
    pub fn hand_up(&self, raise: impl FnMut(Id, Id) -> bool) {
        self.hand_up_from(self.called.clone(), raise);
    }

    /// As [`CallGraph::hand_up`], with the called functions in an order of the user's. The last goes first.
    pub fn hand_up_from(&self, mut due: Vec<Id>, mut raise: impl FnMut(Id, Id) -> bool) {
        while let Some(callee) = due.pop() {
            for &caller in self.callers.get(&callee).into_iter().flatten() {
                if raise(caller, callee) {
                    due.push(caller);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::CallGraph;

    #[test]
    fn figures_go_around_a_cycle_and_never_down() {
        let calls = [vec![1], vec![2], vec![1, 3], vec![], vec![3]];
        let mut asked = Vec::new();
        let graph = CallGraph::explore([0, 1], |function: usize| {
            asked.push(function);
            calls[function].clone()
        });
        asked.sort_unstable();
        assert_eq!(asked, [0, 1, 2, 3]);

        let mut figures = [0b1, 0b10, 0b100, 0b1000, 0b10000];
        graph.hand_up(|caller, callee| {
            let before = figures[caller];
            figures[caller] |= figures[callee];
            figures[caller] != before
        });
        assert_eq!(figures, [0b1111, 0b1110, 0b1110, 0b1000, 0b10000]);
    }
}
