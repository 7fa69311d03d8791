//! The words that start a modifier.

use crate::table::Name;
use crate::table::schema::{Kind, Slot};
use crate::target::{Feature, Generation, Processor};

/// Whether `word` starts this modifier. `has_value` says that a colon follows it.
#[inline]
pub fn answers_to(slot: &Slot, word: &[u8], has_value: bool) -> bool {
    match slot.kind {
        Kind::Flag => word == slot.name.bytes() || word.strip_prefix(b"no") == Some(slot.name.bytes()),
        Kind::Implied => word == slot.name.bytes(),
        Kind::LanePattern | Kind::WideLanePattern => is_pattern(word),
        _ if !has_value => false,
        Kind::OutputScale => word == b"mul" || word == b"div",
        Kind::BufferFormat => word == b"format" || word == b"dfmt" || word == b"nfmt",
        _ => word == slot.name.bytes() || slot.name == Name::Offset && word == b"inst_offset",
    }
}

/// A modifier that has no default.
#[inline]
pub fn is_required(kind: Kind) -> bool {
    matches!(kind, Kind::Required(..) | Kind::Dimension | Kind::LanePattern | Kind::WideLanePattern | Kind::LaneList)
}

/// A way to choose lanes with DPP.
pub struct Pattern {
    pub name: &'static str,
    /// The control value for the lowest argument.
    pub first_control: u64,
    /// The lowest and the highest, if it takes one.
    pub arguments: Option<(i64, i64)>,
    pub is_on: fn(Processor) -> bool,
}

const fn pattern(
    name: &'static str,
    first_control: u64,
    arguments: Option<(i64, i64)>,
    is_on: fn(Processor) -> bool,
) -> Pattern {
    Pattern { name, first_control, arguments, is_on }
}

fn on_gcn(processor: Processor) -> bool {
    processor.generation() < Generation::Gfx10
}

pub const QUAD_PERMUTE: &str = "quad_perm";
/// The only pattern for 64-bit operands.
pub const ROW_BROADCAST: u64 = 0x150;

pub const PATTERNS: [Pattern; 14] = [
    pattern("row_shl", 0x101, Some((1, 15)), |_| true),
    pattern("row_shr", 0x111, Some((1, 15)), |_| true),
    pattern("row_ror", 0x121, Some((1, 15)), |_| true),
    pattern("wave_shl", 0x130, Some((1, 1)), on_gcn),
    pattern("wave_rol", 0x134, Some((1, 1)), on_gcn),
    pattern("wave_shr", 0x138, Some((1, 1)), on_gcn),
    pattern("wave_ror", 0x13c, Some((1, 1)), on_gcn),
    pattern("row_mirror", 0x140, None, |_| true),
    pattern("row_half_mirror", 0x141, None, |_| true),
    pattern("row_bcast", 0x142, Some((15, 15)), on_gcn),
    pattern("row_bcast", 0x143, Some((31, 31)), on_gcn),
    pattern("row_newbcast", ROW_BROADCAST, Some((0, 15)), |processor| processor.has(Feature::Cdna2)),
    pattern("row_share", ROW_BROADCAST, Some((0, 15)), |processor| !on_gcn(processor)),
    pattern("row_xmask", 0x160, Some((0, 15)), |processor| !on_gcn(processor)),
];

fn is_pattern(word: &[u8]) -> bool {
    word == QUAD_PERMUTE.as_bytes() || PATTERNS.iter().any(|pattern| pattern.name.as_bytes() == word)
}
