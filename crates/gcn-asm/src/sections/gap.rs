//! Space whose size only the layout can tell.

use crate::formula::Value;
use crate::place::Place;
use crate::point::Point;
use gcn_isa::ExprId;

/// `s_nop 0`, on every processor.
pub(crate) const NOP: [u8; 4] = [0, 0, 0x80, 0xbf];

/// What fills space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Filler {
    /// The low `size` bytes of `value`, over and over.
    Repeat {
        value: u64,
        size: u8,
    },
    Nops,
}

impl Filler {
    pub const ZEROS: Filler = Filler::Repeat { value: 0, size: 1 };

    pub fn is_zero(self) -> bool {
        matches!(self, Filler::Repeat { value: 0, .. })
    }

    /// Appends `length` bytes. Zeros come first where that is no multiple of the pattern.
    pub fn append(self, out: &mut Vec<u8>, length: usize) {
        let (pattern, size) = match self {
            Filler::Repeat { value, size } => (value.to_le_bytes(), usize::from(size.max(1))),
            Filler::Nops => (u64::from(u32::from_le_bytes(NOP)).to_le_bytes(), NOP.len()),
        };
        let start = out.len() + length % size;
        out.resize(out.len() + length, 0);
        if !self.is_zero() {
            for chunk in out[start..].chunks_exact_mut(size) {
                chunk.copy_from_slice(&pattern[..size]);
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Alignment {
    pub boundary: u64,
    /// If it takes more bytes than this, nothing is done.
    pub most: u64,
}

impl Alignment {
    pub fn padding(self, offset: u64) -> u64 {
        Some(offset.wrapping_neg() % self.boundary).filter(|&padding| padding <= self.most).unwrap_or(0)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum GapKind {
    Align(Alignment),
    Leb128 {
        value: ExprId,
        signed: bool,
    },
    Fill {
        count: ExprId,
        size: u8,
    },
    Org(Value),
    /// Aligns to the size of the code from here to `end`, rounded up to a power of two, but to no more than `most`.
    PreferredAlign {
        most: u64,
        end: ExprId,
    },
    /// Holds these of its section's late bytes.
    Late(usize),
    Subsection,
    /// The `s_nop` that follows a branch whose distance would otherwise be the one that gfx1010 gets wrong.
    BranchPad(ExprId),
}

#[derive(Clone, Debug)]
pub(crate) struct Gap {
    pub point: Point,
    pub kind: GapKind,
    pub filler: Filler,
    pub place: Place,
    pub size: u64,
    /// That of the gap and the bytes after it.
    pub subsection: u32,
    /// What the layout adds, wrapping, to the offsets of the bytes after it.
    pub shift: u64,
}
