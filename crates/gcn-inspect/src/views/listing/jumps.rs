//! Arrows from the branches of a function to their targets.

use super::colour::{RESET, Style};
use gcn_flow::{Piece, decode_range};
use std::collections::BTreeMap;

/// More would push the code off the screen. The longest branches then go without an arrow.
const MAX_LANES: usize = 12;

/// All the branches to one target, as one vertical line.
struct Arrow {
    /// The target and the branches, in ascending order.
    stops: Vec<usize>,
    target: usize,
}

impl Arrow {
    fn top(&self) -> usize {
        self.stops[0]
    }

    fn bottom(&self) -> usize {
        self.stops[self.stops.len() - 1]
    }
}

pub(super) struct Arrows {
    /// From the lane beside the code outwards; in each, arrows by their top.
    lanes: Vec<BTreeMap<usize, Arrow>>,
}

impl Arrows {
    pub fn new(code: &[u8], pieces: &[Piece]) -> Arrows {
        let decoded =
            pieces.iter().filter_map(|it| Some(decode_range(it.decoder()?, code, it.range.clone()))).flatten();
        let mut starts = Vec::new();
        let mut sources = BTreeMap::<usize, Vec<usize>>::new();
        for placed in decoded {
            starts.push(placed.offset);
            if let Some(target) = placed.branch_target().and_then(|target| usize::try_from(target).ok()) {
                sources.entry(target).or_insert_with(|| vec![target]).push(placed.offset);
            }
        }
        let inside = sources.into_iter().filter(|(target, _)| starts.binary_search(target).is_ok());
        let mut arrows: Vec<_> = inside.map(|(target, stops)| Arrow { stops, target }).collect();
        for arrow in arrows.iter_mut() {
            arrow.stops.sort_unstable();
        }
        arrows.sort_by_key(|arrow| arrow.bottom() - arrow.top());

        let mut lanes = Vec::<BTreeMap<usize, Arrow>>::new();
        for arrow in arrows {
            let has_room = |lane: &BTreeMap<usize, Arrow>| {
                lane.range(..=arrow.bottom()).next_back().is_none_or(|(_, other)| other.bottom() < arrow.top())
            };
            match lanes.iter().position(has_room) {
                Some(free) => drop(lanes[free].insert(arrow.top(), arrow)),
                None if lanes.len() < MAX_LANES => lanes.push(BTreeMap::from([(arrow.top(), arrow)])),
                None => {}
            }
        }
        Arrows { lanes }
    }

    /// Writes the margin of the line for the instruction at `offset`.
    pub fn draw(&self, offset: usize, colour: bool, out: &mut Vec<u8>) {
        let mut margin = String::from("  ");
        let mut joined = false;
        let mut reached = false;
        for lane in self.lanes.iter().rev() {
            let arrow = lane.range(..=offset).next_back().map(|(_, arrow)| arrow).filter(|it| it.bottom() >= offset);
            let stops_here = arrow.is_some_and(|arrow| arrow.stops.binary_search(&offset).is_ok());
            margin.push(match (arrow, joined) {
                (None, false) => ' ',
                (None, true) => '─',
                (Some(_), false) if !stops_here => '│',
                (Some(arrow), false) if arrow.top() == offset => '╭',
                (Some(arrow), false) if arrow.bottom() == offset => '╰',
                (Some(_), false) => '├',
                (Some(_), true) => '┼',
            });
            joined |= stops_here;
            reached |= arrow.is_some_and(|arrow| arrow.target == offset);
        }
        margin.push_str(match (reached, joined) {
            (true, _) => "─> ",
            (false, true) => "── ",
            (false, false) => "   ",
        });
        put_margin(&margin, colour, out);
    }

    /// Writes the margin of a line that stands above that instruction.
    pub fn draw_above(&self, offset: usize, colour: bool, out: &mut Vec<u8>) {
        let passes = |lane: &BTreeMap<usize, Arrow>| {
            lane.range(..offset).next_back().is_some_and(|(_, arrow)| arrow.bottom() >= offset)
        };
        let lanes: String = self.lanes.iter().rev().map(|lane| if passes(lane) { '│' } else { ' ' }).collect();
        put_margin(&format!("  {lanes} "), colour, out);
    }
}

fn put_margin(margin: &str, colour: bool, out: &mut Vec<u8>) {
    match colour {
        true => out.extend([Style::Arrow.start(), margin.as_bytes(), RESET].concat()),
        false => out.extend(margin.as_bytes()),
    }
}
