//! Which lane each lane takes its first source from, with DPP.

use gcn_isa::{Feature, Generation, Instruction, Name, Processor};

pub struct Dpp {
    /// For a lane that is not `in_range`, it is the lane itself.
    pub sources: [u8; 64],
    /// The lanes that have a source.
    pub in_range: u64,
    /// The lanes that the row and bank masks let write.
    pub enabled: u64,
    /// A lane whose source is missing reads 0. Otherwise it writes nothing.
    pub reads_zero: bool,
    /// A source is there even if EXEC has it off.
    pub fetches_inactive: bool,
}

impl Dpp {
    /// `None` without DPP, and for a pattern that means nothing.
    pub fn of(instruction: &Instruction) -> Option<Dpp> {
        let field = |name| instruction.field(name).unwrap_or(0);
        let mut dpp = Dpp {
            sources: [0; 64],
            in_range: u64::MAX,
            enabled: u64::MAX,
            reads_zero: true,
            fetches_inactive: field(Name::Fi) != 0,
        };
        if let Some(list) = instruction.field(Name::Dpp8) {
            dpp.sources = std::array::from_fn(|lane| (lane & !7) as u8 | (list >> (3 * (lane & 7)) & 7) as u8);
            return Some(dpp);
        }
        let control = instruction.field(Name::DppCtrl)? as i32;
        if !exists(control, instruction.target().processor()) {
            return None;
        }
        dpp.reads_zero = field(Name::BoundCtrl) != 0;
        for lane in 0..64 {
            let source = source_lane(control, lane);
            dpp.sources[lane as usize] = source.unwrap_or(lane) as u8;
            dpp.in_range &= !(u64::from(source.is_none()) << lane);
            let is_enabled = field(Name::RowMask) >> (lane / 16) & field(Name::BankMask) >> (lane / 4 % 4) & 1;
            dpp.enabled &= !((is_enabled ^ 1) << lane);
        }
        Some(dpp)
    }
}

fn exists(control: i32, processor: Processor) -> bool {
    let is_gcn = processor.generation() < Generation::Gfx10;
    match control {
        0x000..=0x0ff | 0x101..=0x10f | 0x111..=0x11f | 0x121..=0x12f | 0x140 | 0x141 => true,
        0x130 | 0x134 | 0x138 | 0x13c | 0x142 | 0x143 => is_gcn,
        0x150..=0x15f => !is_gcn || processor.has(Feature::Cdna2),
        0x160..=0x16f => !is_gcn,
        _ => false,
    }
}

/// `None` for a lane whose source would be outside its row or the wave.
fn source_lane(control: i32, lane: i32) -> Option<i32> {
    let row = lane & !15;
    let count = control & 15;
    let within = |source: i32, first: i32, size: i32| (first..first + size).contains(&source).then_some(source);
    match control {
        0x000..=0x0ff => Some(lane & !3 | control >> (2 * (lane & 3)) & 3),
        0x101..=0x10f => within(lane + count, row, 16),
        0x111..=0x11f => within(lane - count, row, 16),
        0x121..=0x12f => Some(row | (lane - count) & 15),
        0x130 => within(lane + 1, 0, 64),
        0x134 => Some((lane + 1) & 63),
        0x138 => within(lane - 1, 0, 64),
        0x13c => Some((lane - 1) & 63),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => within(row - 1, 0, 64),
        0x143 => within((lane & 32) - 1, 0, 64),
        0x150..=0x15f => Some(row | count),
        _ => Some(lane ^ count),
    }
}
