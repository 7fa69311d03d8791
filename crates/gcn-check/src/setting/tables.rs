//! Two small stores that the analyses share.

use gcn_flow::{FormTable, NodeId, Paths, Step};
use std::cell::RefCell;

/// What is worked out once for all instructions of one form.
pub(crate) struct ByForm<T>(RefCell<FormTable<T>>);

impl<T> Default for ByForm<T> {
    fn default() -> ByForm<T> {
        ByForm(RefCell::default())
    }
}

impl<T: Copy> ByForm<T> {
    #[inline(always)]
    pub fn get(&self, step: Step, work_out: impl FnOnce() -> T) -> T {
        self.0.borrow_mut().get(step.instruction, work_out)
    }
}

/// What an analysis found on its last pass through each node. Earlier passes did not know all.
pub(crate) struct Notes<T> {
    /// Each with its node and the number of its pass.
    list: Vec<(usize, u32, T)>,
    passes: Vec<u32>,
    current: usize,
}

impl<T> Notes<T> {
    pub fn new(paths: &Paths) -> Notes<T> {
        Notes { list: Vec::new(), passes: vec![0; paths.nodes.len()], current: 0 }
    }

    pub fn start_pass(&mut self, node: NodeId) {
        self.current = node.index();
        self.passes[self.current] += 1;
    }

    pub fn push(&mut self, note: T) {
        self.list.push((self.current, self.passes[self.current], note));
    }

    pub fn finish(self) -> Vec<T> {
        self.list.into_iter().filter(|&(node, pass, _)| self.passes[node] == pass).map(|(.., note)| note).collect()
    }
}
