//! The ways that a wave can take through a function.

use super::graph::EdgeKind;
use std::ops::Range;

/// A position in [`Paths::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(crate) u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What happens after a node's last instruction that its edges do not show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Nothing.
    Plain,
    /// A function runs under the calling convention, and returns.
    Call,
    /// A return under the calling convention.
    Return,
    /// A function takes over under the calling convention.
    TailCall,
    /// Code runs that is not known.
    Lost,
}

/// A run of instructions. One instruction can be in several: for each call of its subroutine, and for each thing
/// that is known on the way to it and decides a later branch.
#[derive(Clone, Debug)]
pub struct Node {
    /// Never empty.
    pub steps: Range<usize>,
    pub ending: Ending,
    edges: Range<u32>,
    /// It may run more than once.
    pub in_loop: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Paths {
    /// Each before its successors, unless a loop prevents that.
    pub nodes: Vec<Node>,
    edges: Vec<(NodeId, EdgeKind)>,
    /// Where the function starts. A kernel with preloaded arguments has two.
    pub entries: Vec<NodeId>,
    /// Code that only a way in that is not known could lead to.
    pub hidden: Vec<NodeId>,
}

impl Paths {
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    pub fn successors(&self, id: NodeId) -> &[(NodeId, EdgeKind)] {
        let edges = &self.node(id).edges;
        &self.edges[edges.start as usize..edges.end as usize]
    }

    pub(crate) fn add(&mut self, steps: Range<usize>) -> NodeId {
        self.nodes.push(Node { steps, ending: Ending::Plain, edges: 0..0, in_loop: false });
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub(crate) fn connect(&mut self, from: NodeId, ending: Ending, edges: &[(NodeId, EdgeKind)]) {
        let start = self.edges.len() as u32;
        self.edges.extend(edges);
        let node = &mut self.nodes[from.index()];
        (node.ending, node.edges) = (ending, start..self.edges.len() as u32);
    }

    /// Puts the nodes in their order, and marks the loops.
    pub(crate) fn finish(mut self) -> Paths {
        let mut seen = vec![false; self.nodes.len()];
        let (mut order, mut path) = (Vec::with_capacity(seen.len()), Vec::new());
        for &root in self.entries.iter().chain(&self.hidden) {
            if !std::mem::replace(&mut seen[root.index()], true) {
                path.push((root, self.successors(root).iter()));
            }
            while let Some((node, edges)) = path.last_mut() {
                match edges.find(|(to, _)| !std::mem::replace(&mut seen[to.index()], true)) {
                    Some(&(to, _)) => path.push((to, self.successors(to).iter())),
                    None => {
                        order.push(*node);
                        path.pop();
                    }
                }
            }
        }
        let mut ranks = vec![NodeId(0); seen.len()];
        (0..).zip(order.iter().rev()).for_each(|(rank, node)| ranks[node.index()] = NodeId(rank));
        self.nodes = order.iter().rev().map(|&node| self.node(node).clone()).collect();
        let ids = self.edges.iter_mut().map(|(to, _)| to).chain(&mut self.entries).chain(&mut self.hidden);
        ids.for_each(|id| *id = ranks[id.index()]);

        // Every cycle has an edge that goes back over each of its nodes.
        let mut earliest = NodeId(u32::MAX);
        for id in self.ids().rev() {
            earliest = self.successors(id).iter().map(|&(to, _)| to).fold(earliest, NodeId::min);
            self.nodes[id.index()].in_loop = earliest <= id;
        }
        self
    }
}
