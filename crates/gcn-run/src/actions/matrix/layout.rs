//! Where a wave keeps the elements of its matrices.
//!
//! A lane's registers hold a row of *items*, packed from the lowest bit. Sixteen neighbouring lanes make a *strip*.
//! Across a strip lie sixteen *lines*: rows of A, or columns of B, C and D. Sixteen lines make a *group*, and the lines
//! of several blocks follow each other. The other coordinate is dealt out to the strips like cards, a run at a time.

use crate::compute::matrix::{ROWS, STRIP};
use crate::machine::fault::Fallible;
use crate::machine::operands::Operands;
use gcn_isa::{DataType, Feature, Flags, Generation, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// The groups lie side by side in the lanes.
    Mfma,
    /// Every strip has all of A and B, and sums its own rows from its own copy.
    Gfx11,
    Gfx12,
    /// A second group follows the first in the registers.
    Gfx1250,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Slot {
    pub item: usize,
    pub strip: usize,
}

/// Four rows of the result, in one group of columns.
pub struct Tile {
    pub a_group: usize,
    pub b_group: usize,
    /// Where the rows are in A's group.
    pub rows: [usize; ROWS],
    pub sums: [Slot; ROWS],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    A,
    B,
}

pub struct Layout {
    pub style: Style,
    pub m: usize,
    n: usize,
    k: usize,
    pub blocks: usize,
    pub is_sparse: bool,
    is_double: bool,
    /// In a wave.
    strips: usize,
}

/// Deals indexes to `hands`, `run` at a time. Gives the hand that gets this one, and its place there.
fn deal(index: usize, run: usize, hands: usize) -> (usize, usize) {
    (index / run % hands, index / (run * hands) * run + index % run)
}

fn slot(item: usize, strip: usize) -> Slot {
    Slot { item, strip }
}

impl Layout {
    pub fn new(operands: &Operands, [m, n, k]: [u8; 3]) -> Fallible<Layout> {
        let op = operands.instruction.op();
        let style = match operands.generation() {
            Generation::Gfx9 => Style::Mfma,
            Generation::Gfx11 if !operands.processor().has(Feature::Gfx117) => Style::Gfx11,
            Generation::Gfx11 | Generation::Gfx12 => Style::Gfx12,
            _ => Style::Gfx1250,
        };
        let [m, n, k] = [m, n, k].map(usize::from);
        let is_double = op.result_type() == Some(DataType::F64);
        // MFMA computes as many blocks as fill the result's registers.
        let words = operands.rows(Name::Vdst)?.count * operands.lanes();
        let blocks = if style == Style::Mfma { words / (m * n) / (1 + usize::from(is_double)) } else { 1 };
        let is_sparse = op.has(Flags::SPARSE);
        Ok(Layout { style, m, n, k, blocks, is_sparse, is_double, strips: operands.lanes() / STRIP })
    }

    pub fn has_small_blocks(&self) -> bool {
        self.m < STRIP
    }

    /// How many elements of the result a lane has.
    pub fn sums_per_lane(&self) -> usize {
        self.blocks * self.m * self.n / (self.strips * STRIP)
    }

    /// How many elements a line has in the registers.
    pub fn depth(&self, side: Side) -> usize {
        if self.is_sparse && side == Side::A { self.k / 2 } else { self.k }
    }

    pub fn groups(&self, side: Side) -> usize {
        match (self.style, side) {
            (Style::Gfx11, _) => self.strips,
            (_, Side::A) => self.blocks * self.m / STRIP,
            (_, Side::B) => self.blocks * self.n / STRIP,
        }
    }

    /// How many strips share a group's elements.
    fn hands(&self, side: Side, bits: usize) -> usize {
        match self.style {
            Style::Mfma | Style::Gfx11 => self.strips / self.groups(side),
            // Strips stay idle rather than hold less than a register.
            Style::Gfx12 | Style::Gfx1250 => self.strips.min(self.depth(side) * bits / 32),
        }
    }

    /// In a wave of 64, GFX12 deals to both halves of the wave before it comes to the second strip of each.
    fn strip(&self, hand: usize, hands: usize) -> usize {
        if self.style == Style::Gfx12 && hands == 4 { [0, 2, 1, 3][hand] } else { hand }
    }

    /// The places of a factor's elements: for each group, in the order of K.
    ///
    /// On GFX12 the runs of A and B are shorter than here. They are so for both alike, so the same elements meet.
    pub fn factor(&self, side: Side, bits: usize) -> Vec<Slot> {
        let longest_run = match self.style {
            Style::Gfx11 | Style::Gfx12 => usize::MAX,
            Style::Gfx1250 if self.is_sparse && side == Side::B => 256 / bits,
            _ if bits == 6 => 32,
            _ => 128 / bits,
        };
        self.dealt(side, bits, longest_run)
    }

    /// The places of the indexes for a sparse A with elements of this size.
    pub fn indexes(&self, bits: usize) -> Vec<Slot> {
        self.dealt(Side::A, bits, usize::MAX)
    }

    fn dealt(&self, side: Side, bits: usize, longest_run: usize) -> Vec<Slot> {
        let groups = self.groups(side);
        let hands = self.hands(side, bits);
        let items = self.depth(side) / hands;
        let mut slots = Vec::new();
        for group in 0..groups {
            for k in 0..self.depth(side) {
                let (hand, item) = deal(k, items.min(longest_run), hands);
                slots.push(match self.style {
                    Style::Mfma | Style::Gfx11 => slot(item, hand * groups + group),
                    Style::Gfx12 | Style::Gfx1250 => slot(group * items + item, self.strip(hand, hands)),
                });
            }
        }
        slots
    }

    /// Every element of the result is in one of them.
    pub fn tiles(&self) -> Vec<Tile> {
        let mut tiles = Vec::new();
        for b_group in 0..self.groups(Side::B) {
            let rows: Vec<usize> = match self.style {
                Style::Gfx11 => (b_group..self.m).step_by(self.strips).collect(),
                _ => (0..self.m).collect(),
            };
            for &rows in rows.as_chunks::<ROWS>().0 {
                // A block's first group has the same number on both sides.
                let first_group = b_group - b_group % self.n.div_ceil(STRIP);
                tiles.push(Tile {
                    a_group: first_group + rows[0] / STRIP,
                    b_group,
                    rows: rows.map(|row| row % STRIP),
                    sums: rows.map(|row| self.sum(row, b_group)),
                });
            }
        }
        tiles
    }

    fn sum(&self, row: usize, group: usize) -> Slot {
        let run = match self.style {
            Style::Mfma if self.is_double => 1,
            Style::Mfma => 4,
            Style::Gfx11 => 1,
            Style::Gfx12 | Style::Gfx1250 => STRIP / self.strips,
        };
        if self.style != Style::Mfma {
            let (hand, item) = deal(row, run, self.strips);
            return slot(item, self.strip(hand, self.strips));
        }
        // Blocks of 4 by 4 all lie side by side. Larger ones follow each other in the registers.
        let width = if self.has_small_blocks() { self.groups(Side::B) } else { self.n / STRIP };
        let (hand, item) = deal(group / width * self.m + row, run, self.strips / width);
        slot(item, hand * width + group % width)
    }
}
