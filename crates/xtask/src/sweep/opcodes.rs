//! Every opcode of every encoding. This is written apart from the table, so that it finds what the table lacks.

use gcn_isa::Generation::{self, *};
use std::ops::{Range, RangeInclusive};

struct Space {
    generations: RangeInclusive<Generation>,
    prefix: u32,
    /// The bits that run through all values.
    opcode: Range<u32>,
    /// The other bits, in enough ways that each instruction has valid operands in one.
    operands: &'static [u128],
}

const fn space(
    generations: RangeInclusive<Generation>,
    prefix: u32,
    opcode: Range<u32>,
    operands: &'static [u128],
) -> Space {
    Space { generations, prefix, opcode, operands }
}

const ALL: RangeInclusive<Generation> = Gfx6..=Gfx13;
const IDENTITY_DPP: u128 = 0xff00_e400;
/// A VGPR, an SGPR, DPP, DPP8 and SDWA.
const SHORT_VECTOR: &[u128] = &[
    0x100,
    0,
    IDENTITY_DPP << 32 | 0xfa,
    0xff01_5100 << 32 | 0xfa,
    0xe9,
    0x0006_0600 << 32 | 0xf9,
    0x0606_0000 << 32 | 0xf9,
];
/// One, two and three VGPRs, VGPRs with an SGPR, DPP and DPP8.
const LONG_VECTOR: &[u128] = &[
    0,
    0x100 << 32,
    0x2_0100 << 32,
    0x402_0100 << 32,
    0x400_0100 << 32,
    IDENTITY_DPP << 64 | 0xfa << 32,
    IDENTITY_DPP << 64 | 0x2_00fa << 32,
    IDENTITY_DPP << 64 | 0x402_00fa << 32,
    0xff01_5100 << 64 | 0xfa << 32,
    0xff01_5100 << 64 | 0x2_00fa << 32,
    0xff01_5100 << 64 | 0x402_00fa << 32,
    0xe9 << 32,
    0x2_00e9 << 32,
    0x402_00e9 << 32,
    0x2_0100 << 32 | 0x7e,
];
const PACKED: &[u128] = &[
    0x402_0100 << 32,
    0x1c02_0100 << 32,
    0x1c02_0100 << 32 | 0x4000,
    0x1802_0100 << 32 | 0x4000,
    0x1800_0100 << 32 | 0x4000,
    IDENTITY_DPP << 64 | 0x1c02_00fa << 32 | 0x4000,
    0x1c02_00e9 << 32 | 0x4000,
];
const DUAL: &[u128] = &[0x0000_0301_0000_0100, 0x0000_0101_0000_0100];
const WIDE_DUAL: &[u128] =
    &[0x0a00_0000_0000_0102_0000_0100, 0x0a00_0208_0000_0102_0000_0100, 0x0a02_0208_0000_0102_0000_0100];
const FLAT: &[u128] = &[0, 0x7f << 48, 0x7d << 48, 0x7c << 48, 1 << 55, 0x7c, 1 << 52 | 0x7c, 1 << 49];
const IMAGE: &[u128] = &[0x100, 0x300, 0x9f00, 0x8f80, 0x130, 0x118];
const WIDE_IMAGE: &[u128] = &[0x40_0000, 0xc0_0000, 0x3c0_0010, 0x40_0006, 0x7c7c_0000_7c00_0000_0040_0001];

const SPACES: &[Space] = &[
    space(ALL, 0x8000_0000, 23..30, &[0, 0x7c_0000]),
    space(ALL, 0xbe80_0000, 8..16, &[0, 0x80]),
    space(ALL, 0xbf00_0000, 16..24, &[0]),
    space(ALL, 0x0000_0000, 25..31, SHORT_VECTOR),
    space(ALL, 0x7c00_0000, 17..25, SHORT_VECTOR),
    space(ALL, 0x7e00_0000, 9..17, SHORT_VECTOR),
    space(Gfx6..=Gfx7, 0xc000_0000, 22..27, &[0]),
    space(Gfx8..=Gfx9, 0xc000_0000, 17..26, &[0]),
    space(Gfx10..=Gfx11, 0xf400_0000, 18..26, &[0]),
    space(Gfx12..=Gfx13, 0xf400_0000, 13..21, &[0]),
    space(Gfx6..=Gfx9, 0xd000_0000, 16..26, LONG_VECTOR),
    space(Gfx10..=Gfx13, 0xd400_0000, 16..26, LONG_VECTOR),
    space(Gfx9..=Gfx9, 0xd380_0000, 16..23, PACKED),
    space(Gfx10..=Gfx13, 0xcc00_0000, 16..24, PACKED),
    space(Gfx9..=Gfx9, 0xd3ac_0000, 80..87, &[0x0402_0100_d380_0800_0002_0100_0000_0000]),
    space(
        Gfx12_5..=Gfx13,
        0xcc35_0000,
        80..88,
        &[0x0402_0100_cc00_0000_0402_0100_0000_0000, 0x1c02_0100_cc00_4000_0402_0100_0000_0000],
    ),
    space(
        Gfx12_5..=Gfx13,
        0xcc3a_0000,
        80..88,
        &[0x0402_0100_cc00_0000_0402_0100_0000_0000, 0x1c02_0100_cc00_4000_0402_0100_0000_0000],
    ),
    space(Gfx11..=Gfx13, 0xc800_0000, 17..26, DUAL),
    space(Gfx12_5..=Gfx13, 0xcf00_0000, 12..24, WIDE_DUAL),
    space(Gfx6..=Gfx10, 0xc800_0000, 16..18, &[0]),
    space(Gfx8..=Gfx9, 0xd400_0000, 16..18, &[0]),
    space(Gfx11..=Gfx13, 0xcd00_0000, 16..23, &[0x402_0100 << 32]),
    space(Gfx11..=Gfx13, 0xce00_0000, 20..22, &[0]),
    space(ALL, 0xd800_0000, 16..26, &[0]),
    space(Gfx6..=Gfx11, 0xe000_0000, 16..26, &[0, 0x4000]),
    space(Gfx6..=Gfx11, 0xe800_0000, 15..19, &[0, 1 << 53]),
    space(Gfx12..=Gfx13, 0xc400_0000, 14..22, &[1 << 55, 1 << 55 | 1 << 52]),
    space(Gfx7..=Gfx11, 0xdc00_0000, 13..25, FLAT),
    space(Gfx12..=Gfx13, 0xec00_0000, 14..26, FLAT),
    space(Gfx6..=Gfx11, 0xf000_0000, 18..26, IMAGE),
    space(Gfx10..=Gfx10, 0xf000_0001, 18..25, IMAGE),
    space(Gfx12..=Gfx13, 0xd000_0000, 14..22, WIDE_IMAGE),
    space(Gfx12..=Gfx13, 0xe400_0000, 14..22, WIDE_IMAGE),
    space(Gfx8..=Gfx9, 0xc400_0000, 4..10, &[0]),
    space(ALL, 0xf800_0000, 4..10, &[0]),
    // Every number of a source, in 32 and in 64 bits, and of a scalar destination.
    space(ALL, 0x7e00_0000, 0..8, &[0x200, 0x1e00]),
    space(ALL, 0xbe80_0000, 16..23, &[0x300, 0x400]),
];

/// The bits of each opcode with each choice of operands.
pub fn all(generation: Generation) -> impl Iterator<Item = u128> {
    SPACES.iter().filter(move |space| space.generations.contains(&generation)).flat_map(|space| {
        let opcodes =
            (0..1 << space.opcode.len()).map(|opcode| u128::from(space.prefix) | opcode << space.opcode.start);
        opcodes.flat_map(|bits| space.operands.iter().map(move |operands| bits | operands))
    })
}
