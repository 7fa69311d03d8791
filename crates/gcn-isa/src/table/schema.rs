//! The types that the instruction table is compiled to.

use super::{Name, SymbolSet};
use crate::target::Dialect;
use std::ops::BitOr;

/// Up to three runs of bits as (lowest bit, width), the least significant run first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field(pub [u8; 6]);

impl Field {
    pub fn width(self) -> u32 {
        u32::from(self.0[1] + self.0[3] + self.0[5])
    }

    pub fn max(self) -> u64 {
        (1 << self.width()) - 1
    }

    #[inline]
    pub fn get(self, bits: u128) -> u64 {
        let [low, width, low2, width2, low3, width3] = self.0;
        let run = |low: u8, width: u8| (bits >> (low & 127)) as u64 & ((1 << width) - 1);
        match width2 {
            0 => run(low, width),
            _ => run(low, width) | run(low2, width2) << width | run(low3, width3) << (width + width2),
        }
    }

    /// The bits that hold `value`, which is cut to the field's width.
    #[inline]
    pub fn place(self, value: u64) -> u128 {
        let [low, width, low2, width2, low3, width3] = self.0;
        let run = |value: u64, low: u8, width: u8| u128::from(value & ((1 << width) - 1)) << (low & 127);
        match width2 {
            0 => run(value, low, width),
            _ => {
                run(value, low, width)
                    | run(value >> width, low2, width2)
                    | run(value >> (width + width2), low3, width3)
            }
        }
    }

    #[inline]
    pub fn mask(self) -> u128 {
        self.place(u64::MAX)
    }

    /// As `get`, for a register's field: one run, within one half of the bits.
    #[inline]
    pub fn get_narrow(self, bits: u128) -> u16 {
        let [low, width, ..] = self.0;
        let half = if low < 64 { bits as u64 } else { (bits >> 64) as u64 };
        (half >> (low & 63) & !(u64::MAX << (width & 63))) as u16
    }

    /// As `place`, for a register's field.
    #[inline]
    pub fn place_narrow(self, value: u16) -> u128 {
        let [low, width, ..] = self.0;
        u128::from(u64::from(value) & !(u64::MAX << (width & 63))) << (low & 127)
    }
}

/// The position of one bit, or [`NO`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bit(pub u8);

pub const NO: Bit = Bit(u8::MAX);

impl Bit {
    pub fn exists(self) -> bool {
        self != NO
    }

    #[inline]
    pub fn mask(self) -> u128 {
        1u128.checked_shl(self.0.into()).unwrap_or(0)
    }

    #[inline]
    pub fn get(self, bits: u128) -> bool {
        self.exists() && bits >> (self.0 & 127) & 1 != 0
    }
}

/// The things that an operand may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class(pub u16);

impl Class {
    /// With the trap temporaries and the other registers that are addressed like them.
    pub const SGPR: Class = Class(1);
    /// `vcc` and `vcc_lo`. `vcc_hi` counts as an SGPR.
    pub const VCC: Class = Class(1 << 1);
    pub const M0: Class = Class(1 << 2);
    pub const EXEC: Class = Class(1 << 3);
    pub const NULL: Class = Class(1 << 4);
    /// Read-only values such as `src_scc` and `src_shared_base`.
    pub const STATE: Class = Class(1 << 5);
    pub const LDS_DIRECT: Class = Class(1 << 6);
    pub const INLINE: Class = Class(1 << 7);
    pub const LITERAL: Class = Class(1 << 8);
    pub const LITERAL64: Class = Class(1 << 9);
    pub const VGPR: Class = Class(1 << 10);
    pub const AGPR: Class = Class(1 << 11);
    pub const OFF: Class = Class(1 << 12);
    pub const VECTOR: Class = Class(Class::VGPR.0 | Class::AGPR.0);
    pub const CONSTANT: Class = Class(Class::INLINE.0 | Class::LITERAL.0);

    #[inline]
    pub fn meets(self, other: Class) -> bool {
        self.0 & other.0 != 0
    }
}

/// How a constant is converted for an operand. Integers wider than 64 bits, and 16-bit pairs, are `B32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    B16,
    F16,
    Bf16,
    B32,
    F32,
    /// An inline constant fills the low half.
    F16x2,
    Bf16x2,
    /// An inline constant fills both halves.
    F16Pair,
    /// The hardware extends a 32-bit literal with zeros.
    B64,
    /// The hardware extends a 32-bit literal with its sign.
    I64,
    F64,
}

/// How many registers an operand has. All but `Words` depend on the instruction's modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// In wave32 and in wave64.
    Words(u8, u8),
    /// One more with `tfe`.
    WithStatus(u8),
    BufferAddress,
    ImageData,
    Gathered,
    MatrixA,
    MatrixB,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

/// What the number in a register field means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    /// An operand number: scalars and constants below 256, VGPRs from there on.
    Code,
    Vgpr,
    Pair,
    Quad,
    AlwaysVcc,
    /// A VGPR without its lowest bit, which is the opposite of the other half's destination.
    OddOrEven,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterSlot {
    pub class: Class,
    pub ty: Type,
    pub width: Width,
    pub access: Access,
    pub coding: Coding,
    pub neg: Bit,
    pub abs: Bit,
    pub sext: Bit,
    /// Set when a `Coding::Vgpr` field holds a scalar operand number instead.
    pub scalar: Bit,
    /// Set for the high half of a register.
    pub half: Bit,
    /// Set for an AGPR.
    pub acc: Bit,
    /// All of the bits above.
    pub marks: u128,
}

/// The values that a number field takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Range {
    Unsigned,
    Signed,
    Either,
}

/// How a listing writes a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Radix {
    Decimal,
    Hex,
    /// Decimal up to 64, like an inline constant.
    Small,
    /// Decimal up to 10.
    BitTable,
}

/// What an image address holds, beyond the offset, bias and compare values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressParts {
    Level,
    Position,
    PositionAndLevel,
    Gradients,
    GradientsAndLevel,
    HalfGradients,
    HalfGradientsAndLevel,
    Ray,
    Ray64,
    Ray8,
    DualRay,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImplicitRegister {
    Vcc,
    Exec,
    M0,
    Scc,
}

/// The kinds of operand and modifier. `operands/kinds/mod.rs` says which file handles each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Register(RegisterSlot),
    /// The slot's name, as a word.
    Keyword,
    /// A literal that is always there.
    Constant(Type),
    RegisterValue,
    /// GFX7's literal SMEM offset.
    WideOffset,
    Number(Range, Radix),
    Branch,
    HardwareRegister,
    Message,
    Counters(SymbolSet),
    Delay,
    GprIndex,
    Version,
    Event,
    Attribute,
    Symbol(SymbolSet),
    ExportSource(u8),
    ImageAddress(u8, AddressParts),

    Flag,
    /// A flag that is set whether it is written or not.
    Implied,
    Value(Range, Radix),
    /// A value that is listed even at its default.
    Always(Range, Radix),
    Required(Range, Radix),
    /// A value with this maximum in wave32, and that in wave64.
    IndexKey(u8, u8),
    /// A name, or its number.
    Choice(SymbolSet),
    AlwaysChoice(SymbolSet),
    Dimension,
    TemporalHint(SymbolSet),
    /// `[0,1,0]`, one element for each bit of the field.
    List,
    /// An `op_sel` that LLVM has only along with `v0.h`, padded to this length.
    HalfList(u8),
    /// An `op_sel` that is listed only for what `v0.h` cannot say.
    QuietList,
    /// A `HalfList` that has the destination twice, because that is also the third source.
    TiedList,
    /// A list of this length, whose last elements are always 0.
    ShortList(u8),
    AlwaysList(u8),
    /// A list that starts with this many zeros.
    LateList(u8),
    OutputScale,
    LanePattern,
    WideLanePattern,
    LaneList,
    BoundControl,
    Swizzle,
    BufferFormat,

    Implicit(ImplicitRegister, Access),
    /// A field that another operand sets.
    Side,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Slot {
    pub name: Name,
    pub kind: Kind,
    pub field: Field,
    pub default: u8,
}

/// The part of the processor that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    Salu,
    /// SOPP: flow control, waits, messages and no-ops.
    Control,
    Smem,
    Valu,
    /// MFMA, SMFMAC, WMMA and SWMMAC.
    Matrix,
    Interpolation,
    LdsDirect,
    Ds,
    Buffer,
    Image,
    Flat,
    Global,
    Scratch,
    Export,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suffix {
    None,
    E32,
    E64,
    Sdwa,
    Dpp,
    E64Dpp,
    /// The three-word dual encoding. LLVM has no way to ask for it.
    E96,
}

impl Suffix {
    pub fn text(self) -> &'static str {
        match self {
            Suffix::None => "",
            Suffix::E32 => "_e32",
            Suffix::E64 => "_e64",
            Suffix::Sdwa => "_sdwa",
            Suffix::Dpp => "_dpp",
            Suffix::E64Dpp => "_e64_dpp",
            Suffix::E96 => "_e96",
        }
    }
}

/// The table's `!name` words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits(pub u64);

impl BitOr for Traits {
    type Output = Traits;

    fn bitor(self, other: Traits) -> Traits {
        Traits(self.0 | other.0)
    }
}

/// Gives each name a bit of its own.
macro_rules! traits {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms)]
        enum TraitBit { $($name),* }

        impl Traits {
            $($(#[$doc])* pub const $name: Traits = Traits(1 << TraitBit::$name as u32);)*
        }
    };
}

impl Traits {
    /// All from `JUMP` to `END`.
    pub const FLOW: Traits = Traits(2 * Traits::END.0 - Traits::JUMP.0);
}

traits! {
    SHOWS_SUFFIX,
    /// Listed without its suffix, although an earlier form may take the same text.
    SHADOWED,
    /// Still answers to `_e32`, from when it had that form.
    TAKES_E32,
    /// Another way to write the bits of a different form; never listed.
    SPELLING,
    /// A spelling that only LLVM 3.8 had.
    LLVM38,
    /// A spelling that only LLVM 24 has.
    LLVM24,
    /// A form that LLVM 24 no longer takes.
    DROPPED,
    /// LLVM 24 takes this in one word only with `.l` or `.h` on its source, and otherwise goes on to the longer form.
    NAMED_HALF,
    /// LLVM 22 lacks its modifiers, so a source may have their bits as `stray_bits`.
    LATE_MODIFIERS,
    /// The first half of a dual instruction.
    PARTNER,
    SECOND,
    /// The encoding can be followed by a literal, whether or not an operand may be one.
    LITERAL,
    LITERAL64,
    JUMP,
    CONDITIONAL_JUMP,
    CALL,
    INDIRECT_CALL,
    INDIRECT_JUMP,
    END,
    /// Exempt from `Feature::AlignedVgprs`.
    UNALIGNED,
    // Each of the rest turns on a check in encode/rules.rs.
    WAVE32,
    ONE_SCALAR,
    SEPARATE_RESULT,
    WHOLE_ACCUMULATOR,
    EVEN_DATA,
    IMAGE_ATOMIC,
    COMPARE_SWAP,
    GATHER,
    MULTISAMPLE,
    LANE_IN_M0,
    REQUIRES_MODIFIER,
    /// The hardware misreads an inline constant, so LLVM 24 writes a literal.
    NO_INLINE,
    /// The source is an f16, although constants are converted as for 32 bits.
    F16_SOURCE,
    /// The name promises signed inputs, which only `neg_lo` gives.
    SAYS_SIGNED,
    // These only describe the instruction to analyses.
    TRANSCENDENTAL,
    /// The result, or the data of a store, is one half of a register.
    LOW_HALF,
    HIGH_HALF,
    ONE_SCALAR_WORD,
}

/// A signature joined to a layout: all of an instruction but its name and opcode.
#[derive(Debug)]
pub struct Shape {
    /// The bits before any operand is set.
    pub base: u128,
    /// The bits that tell this shape from others with the same opcode, and their values.
    pub select: u128,
    pub pattern: u128,
    /// The bits that the text of the instruction decides.
    pub covered: u128,
    /// The bits of unused fields that LLVM 24 sets otherwise than `base` has them.
    pub llvm24_flips: u64,
    pub op: Field,
    pub first_slot: u32,
    pub operands: u8,
    pub modifiers: u8,
    pub implicit: u8,
    /// Without a literal or more image addresses.
    pub words: u8,
    pub unit: Unit,
    pub suffix: Suffix,
    /// Of a matrix instruction of CDNA, with its narrowest inputs; else 0.
    pub passes: u8,
    pub traits: Traits,
}

impl Shape {
    #[inline]
    pub fn base_in(&self, dialect: Dialect) -> u128 {
        self.base ^ u128::from(if dialect == Dialect::Llvm24 { self.llvm24_flips } else { 0 })
    }

    #[inline]
    pub fn is(&self, traits: Traits) -> bool {
        self.traits.0 & traits.0 != 0
    }
}
