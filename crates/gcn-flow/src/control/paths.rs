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

/// A position in [`Paths::subroutines`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SubroutineId(u32);

impl SubroutineId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One copy of a subroutine's nodes that all its calls share. Only a function whose calls are too many to give each a
/// copy of its own has these.
#[derive(Clone, Debug)]
pub struct Subroutine {
    pub entry: NodeId,
    pub calls: Vec<NodeId>,
    pub returns: Vec<NodeId>,
}

/// Whether a node ends by entering or leaving a shared [`Subroutine`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    None,
    /// Its successors are the entries. `resume` is where this call goes on, if it can return.
    Call {
        resume: Option<NodeId>,
    },
    /// Its successors are where any of the calls goes on.
    Return,
}

/// A run of instructions. One instruction can be in several: for each call of its subroutine, and for each thing
/// that is known on the way to it and decides a later branch.
#[derive(Clone, Debug)]
pub struct Node {
    /// Never empty.
    pub steps: Range<usize>,
    pub ending: Ending,
    pub linkage: Linkage,
    /// The shared subroutine that it is a part of.
    pub subroutine: Option<SubroutineId>,
    edges: Range<u32>,
    /// It may run more than once.
    pub in_loop: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Paths {
    /// Each before its successors, unless a loop prevents that. A shared subroutine follows its first call.
    pub nodes: Vec<Node>,
    edges: Vec<(NodeId, EdgeKind)>,
    /// Where the function starts. A kernel with preloaded arguments has two.
    pub entries: Vec<NodeId>,
    /// Code that only a way in that is not known could lead to.
    pub hidden: Vec<NodeId>,
    pub subroutines: Vec<Subroutine>,
}

impl Paths {
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// All that can run next. A walk along these meets every path that a wave can take, and also those that leave a
    /// shared subroutine for another call than the one they came by.
    pub fn successors(&self, id: NodeId) -> &[(NodeId, EdgeKind)] {
        let edges = &self.node(id).edges;
        &self.edges[edges.start as usize..edges.end as usize]
    }

    /// The successors of a walk that steps over the calls of shared subroutines, and ends at their returns.
    pub fn local_successors(&self, id: NodeId) -> impl Iterator<Item = (NodeId, EdgeKind)> + '_ {
        let (edges, resume) = match self.node(id).linkage {
            Linkage::None => (self.successors(id), None),
            Linkage::Call { resume } => (&[][..], resume),
            Linkage::Return => (&[][..], None),
        };
        edges.iter().copied().chain(resume.map(|resume| (resume, EdgeKind::FallThrough)))
    }

    pub fn subroutine(&self, id: SubroutineId) -> &Subroutine {
        &self.subroutines[id.index()]
    }

    /// The shared subroutines that a node may call.
    pub fn callees(&self, id: NodeId) -> impl Iterator<Item = SubroutineId> + '_ {
        let entries = if matches!(self.node(id).linkage, Linkage::Call { .. }) { self.successors(id) } else { &[] };
        entries.iter().filter_map(|&(entry, _)| self.node(entry).subroutine)
    }

    /// For each shared subroutine, the union of what `of_node` gives for its nodes and for those of all that it calls.
    /// `unite` says whether it changed the first, which can happen only a bounded number of times.
    pub fn gather<T: Clone>(
        &self,
        empty: T,
        of_node: impl Fn(NodeId) -> T,
        unite: impl Fn(&mut T, &T) -> bool,
    ) -> Vec<T> {
        let mut unions = vec![empty; self.subroutines.len()];
        for id in self.ids() {
            if let Some(subroutine) = self.node(id).subroutine {
                unite(&mut unions[subroutine.index()], &of_node(id));
            }
        }
        let mut due = Vec::from_iter(0..unions.len());
        while let Some(callee) = due.pop() {
            let inner = unions[callee].clone();
            for &call in &self.subroutines[callee].calls {
                if let Some(caller) = self.node(call).subroutine
                    && unite(&mut unions[caller.index()], &inner)
                {
                    due.push(caller.index());
                }
            }
        }
        unions
    }

    pub(crate) fn add(&mut self, steps: Range<usize>, subroutine: Option<SubroutineId>) -> NodeId {
        let linkage = Linkage::None;
        self.nodes.push(Node { steps, ending: Ending::Plain, linkage, subroutine, edges: 0..0, in_loop: false });
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// Starts a shared subroutine. The next node that is added is its entry.
    pub(crate) fn add_subroutine(&mut self) -> SubroutineId {
        let entry = NodeId(self.nodes.len() as u32);
        self.subroutines.push(Subroutine { entry, calls: Vec::new(), returns: Vec::new() });
        SubroutineId(self.subroutines.len() as u32 - 1)
    }

    pub(crate) fn link(&mut self, id: NodeId, linkage: Linkage) {
        self.nodes[id.index()].linkage = linkage;
    }

    pub(crate) fn connect(&mut self, from: NodeId, ending: Ending, edges: &[(NodeId, EdgeKind)]) {
        let start = self.edges.len() as u32;
        self.edges.extend(edges);
        let node = &mut self.nodes[from.index()];
        (node.ending, node.edges) = (ending, start..self.edges.len() as u32);
    }

    /// Puts the nodes in their order, leads the returns to their calls, and marks the loops.
    pub(crate) fn finish(mut self) -> Paths {
        self.renumber(&self.order());
        self.connect_returns();

        // Every cycle has an edge that goes back over each of its nodes.
        let mut earliest = NodeId(u32::MAX);
        for id in self.ids().rev() {
            earliest = self.local_successors(id).map(|(to, _)| to).fold(earliest, NodeId::min);
            let node = &mut self.nodes[id.index()];
            node.in_loop = earliest <= id || node.subroutine.is_some();
        }
        self
    }

    fn order(&self) -> Vec<NodeId> {
        let mut seen = vec![false; self.nodes.len()];
        // The next one is the last.
        let mut waiting = Vec::with_capacity(self.nodes.len());
        for &root in self.entries.iter().chain(&self.hidden) {
            self.add_in_postorder(root, &mut seen, &mut waiting);
        }
        let mut order = Vec::with_capacity(self.nodes.len());
        while let Some(node) = waiting.pop() {
            order.push(node);
            for callee in self.callees(node) {
                self.add_in_postorder(self.subroutine(callee).entry, &mut seen, &mut waiting);
            }
        }
        order
    }

    fn add_in_postorder(&self, root: NodeId, seen: &mut [bool], list: &mut Vec<NodeId>) {
        if std::mem::replace(&mut seen[root.index()], true) {
            return;
        }
        let mut path = vec![(root, self.local_successors(root))];
        while let Some((node, edges)) = path.last_mut() {
            match edges.find(|(to, _)| !std::mem::replace(&mut seen[to.index()], true)) {
                Some((to, _)) => path.push((to, self.local_successors(to))),
                None => {
                    list.push(*node);
                    path.pop();
                }
            }
        }
    }

    fn renumber(&mut self, order: &[NodeId]) {
        let mut ranks = vec![NodeId(0); self.nodes.len()];
        for (rank, node) in (0..).zip(order) {
            ranks[node.index()] = NodeId(rank);
        }
        self.nodes = order.iter().map(|&node| self.node(node).clone()).collect();
        let targets = self.edges.iter_mut().map(|(to, _)| to);
        let entries = self.subroutines.iter_mut().map(|it| &mut it.entry);
        for id in targets.chain(entries).chain(&mut self.entries).chain(&mut self.hidden) {
            *id = ranks[id.index()];
        }
        for node in &mut self.nodes {
            if let Linkage::Call { resume: Some(id) } = &mut node.linkage {
                *id = ranks[id.index()];
            }
        }
    }

    /// All the returns of a subroutine share one run of edges, so that there are no more edges than calls.
    fn connect_returns(&mut self) {
        let mut subroutines = std::mem::take(&mut self.subroutines);
        for id in self.ids() {
            for callee in self.callees(id) {
                subroutines[callee.index()].calls.push(id);
            }
            if let Node { linkage: Linkage::Return, subroutine: Some(own), .. } = self.node(id) {
                subroutines[own.index()].returns.push(id);
            }
        }
        for subroutine in &subroutines {
            let start = self.edges.len() as u32;
            for &call in &subroutine.calls {
                if let Linkage::Call { resume: Some(resume) } = self.node(call).linkage {
                    self.edges.push((resume, EdgeKind::Taken));
                }
            }
            for id in &subroutine.returns {
                self.nodes[id.index()].edges = start..self.edges.len() as u32;
            }
        }
        self.subroutines = subroutines;
    }
}
