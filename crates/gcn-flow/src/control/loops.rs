//! The loops of a function and how they nest, by Havlak's method, which also takes loops with several ways in.

use super::graph::{BlockId, Graph};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    /// The block that a search from the entry meets first.
    pub header: BlockId,
    /// A position in [`Loops::loops`].
    pub parent: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Loops {
    /// Each before those inside it.
    pub loops: Vec<Loop>,
    /// By block, the innermost loop that has it.
    pub innermost: Vec<Option<usize>>,
}

/// A depth-first search. Blocks are numbered as it meets them.
struct Search {
    blocks: Vec<BlockId>,
    /// By number: one more than that of its last descendant.
    ends: Vec<usize>,
    predecessors: Vec<Vec<usize>>,
}

impl Search {
    fn new(graph: &Graph, roots: impl IntoIterator<Item = BlockId>) -> Search {
        let mut search = Search { blocks: Vec::new(), ends: Vec::new(), predecessors: Vec::new() };
        let (mut numbers, mut path) = (vec![None; graph.blocks.len()], Vec::new());
        for root in roots {
            let mut next = Some(root);
            loop {
                if let Some(block) = next {
                    let from = path.last().map(|&(number, _)| number);
                    let number = *numbers[block.index()].get_or_insert_with(|| {
                        path.push((search.blocks.len(), graph.blocks[block.index()].successors.iter()));
                        search.blocks.push(block);
                        search.ends.push(0);
                        search.predecessors.push(Vec::new());
                        search.blocks.len() - 1
                    });
                    search.predecessors[number].extend(from);
                }
                let Some((number, edges)) = path.last_mut() else { break };
                next = edges.next().map(|edge| edge.to);
                if next.is_none() {
                    search.ends[*number] = search.blocks.len();
                    path.pop();
                }
            }
        }
        search
    }
}

/// The header of the outermost loop that is known to have a block, or else the block.
fn outermost(merged_into: &mut [usize], mut number: usize) -> usize {
    while merged_into[number] != number {
        merged_into[number] = merged_into[merged_into[number]];
        number = merged_into[number];
    }
    number
}

impl Loops {
    /// Of the blocks that `roots` lead to. A call is no edge, so a subroutine has its own loops.
    pub fn of(graph: &Graph, roots: impl IntoIterator<Item = BlockId>) -> Loops {
        let Search { blocks, ends, mut predecessors } = Search::new(graph, roots);
        let mut merged_into = Vec::from_iter(0..blocks.len());
        let (mut enclosing, mut is_header) = (vec![None; blocks.len()], vec![false; blocks.len()]);
        for header in (0..blocks.len()).rev() {
            let is_below = |number: &usize| (header..ends[header]).contains(number);
            let (mut due, mut entering): (Vec<_>, Vec<_>) = predecessors[header].drain(..).partition(is_below);
            is_header[header] = !due.is_empty();
            while let Some(number) = due.pop() {
                let member = outermost(&mut merged_into, number);
                if !is_below(&member) {
                    entering.push(member);
                } else if member != header {
                    (merged_into[member], enclosing[member]) = (header, Some(header));
                    due.append(&mut predecessors[member]);
                }
            }
            entering.sort_unstable();
            entering.dedup();
            predecessors[header] = entering;
        }

        let mut found = Loops { loops: Vec::new(), innermost: vec![None; graph.blocks.len()] };
        for (number, &block) in blocks.iter().enumerate() {
            let parent = enclosing[number].and_then(|header: usize| found.innermost[blocks[header].index()]);
            found.innermost[block.index()] = if is_header[number] { Some(found.loops.len()) } else { parent };
            found.loops.extend(is_header[number].then_some(Loop { header: block, parent }));
        }
        found
    }
}
