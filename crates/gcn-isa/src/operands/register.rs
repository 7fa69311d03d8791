//! Registers: their numbers, and how their names start.

use crate::table::SymbolSet;
use crate::table::schema::Class;
use crate::target::{Feature, Generation, Processor};
use crate::text::cursor::{Cursor, is_in_word};

/// The operand numbers below this are SGPRs on every processor.
pub const FEWEST_SGPRS: u16 = 102;
pub const VCC: u16 = 106;
pub const EXEC: u16 = 126;
pub const SCC: u16 = 253;
const LDS_DIRECT: u16 = 254;
pub const TRAP_TEMPORARIES_END: u16 = 124;
pub const VECTOR_COUNT: u16 = 256;

/// The sets of named registers, each with how many words its members have; 0 for any number.
pub const NAMED: [(SymbolSet, u8); 3] =
    [(SymbolSet::ScalarPair, 2), (SymbolSet::ScalarRegister, 1), (SymbolSet::ScalarSource, 0)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    Low,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// One element.
    pub class: Class,
    /// The operand number of a scalar, or the index of a vector register.
    pub number: u16,
    /// 0 for those that stand for any number of words, such as `null`.
    pub count: u8,
    pub half: Option<Half>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum File {
    Vgpr,
    Agpr,
    Sgpr,
    TrapTemporary,
}

pub fn first_trap_temporary(processor: Processor) -> u16 {
    if processor.generation() >= Generation::Gfx9 { 108 } else { 112 }
}

impl Register {
    pub fn vector(class: Class, number: u16, count: u8) -> Register {
        Register { class, number, count, half: None }
    }

    pub fn named(number: u16, count: u8) -> Register {
        let class = match (number, count) {
            (VCC, _) => Class::VCC,
            (EXEC | 127, _) => Class::EXEC,
            (124 | 125, 0) => Class::NULL,
            (124 | 125, _) => Class::M0,
            (LDS_DIRECT, _) => Class::LDS_DIRECT,
            (_, 0) => Class::STATE,
            _ => Class::SGPR,
        };
        Register { class, number, count, half: None }
    }

    /// The register with this operand number. Its count is `words` if it has a name at that size.
    #[inline]
    pub fn scalar(processor: Processor, number: u16, words: u8) -> Option<Register> {
        if matches!(number, VCC | EXEC) {
            return Some(Register::named(number, if words == 2 { 2 } else { 1 }));
        } else if u32::from(number) < processor.sgpr_count()
            || (first_trap_temporary(processor)..TRAP_TEMPORARIES_END).contains(&number)
        {
            return Some(Register { class: Class::SGPR, number, count: words, half: None });
        }
        let mut sets = NAMED.iter().skip(usize::from(words != 2));
        sets.find(|(set, _)| set.name(processor, number.into()).is_some())
            .map(|&(_, count)| Register::named(number, count))
    }

    /// Why the hardware cannot address this range, if it cannot.
    #[inline(always)]
    pub fn fault(self, processor: Processor, may_be_unaligned: bool) -> Option<&'static str> {
        if self.count < 2 {
            return None;
        }
        let end = self.number + u16::from(self.count);
        if self.class.meets(Class::VECTOR) {
            let must_align = processor.has(Feature::AlignedVgprs) && !may_be_unaligned;
            return match () {
                _ if end > VECTOR_COUNT && !processor.has(Feature::VgprBanks) => {
                    Some("the last vector register is number 255")
                }
                _ if must_align && !self.number.is_multiple_of(2) => {
                    Some("on this processor, a range of vector registers starts at an even number")
                }
                _ => None,
            };
        }
        let sgprs = processor.sgpr_count() as u16;
        let limit = if self.number < sgprs {
            sgprs
        } else if self.count == 2 {
            u16::MAX
        } else {
            TRAP_TEMPORARIES_END
        };
        match self.count {
            _ if end > limit => Some("this range runs past the last register"),
            2 if !self.number.is_multiple_of(2) => Some("a pair of scalar registers starts at an even number"),
            3.. if !self.number.is_multiple_of(4) => {
                Some("a range of three or more scalar registers starts at a multiple of 4")
            }
            _ => None,
        }
    }
}

/// The file and the length of its prefix, if a numbered register or a range starts here.
#[inline]
pub fn numbered_file(cursor: &Cursor) -> Option<(File, usize)> {
    let (file, length) = match cursor.rest() {
        [b'v', ..] => (File::Vgpr, 1),
        [b's', ..] => (File::Sgpr, 1),
        [b'a', b'c', b'c', ..] => (File::Agpr, 3),
        [b'a', ..] => (File::Agpr, 1),
        [b't', b't', b'm', b'p', ..] => (File::TrapTemporary, 4),
        _ => return None,
    };
    let next = cursor.ahead(length);
    (next.is_ascii_digit() || !is_in_word(next) && cursor.after(length).peek() == b'[').then_some((file, length))
}

/// `5` or `5.h`, `offset` bytes on: the index, the half and the length of the whole word.
#[inline]
pub fn single_index(cursor: &Cursor, offset: usize) -> Option<(u32, Option<Half>, usize)> {
    let (mut index, mut length) = (0u32, offset);
    while cursor.ahead(length).is_ascii_digit() {
        index = index.saturating_mul(10).saturating_add(u32::from(cursor.ahead(length) - b'0'));
        length += 1;
    }
    let half = half_suffix(cursor, length);
    length += 2 * usize::from(half.is_some());
    (!is_in_word(cursor.ahead(length))).then_some((index, half, length))
}

#[inline]
pub fn half_suffix(cursor: &Cursor, offset: usize) -> Option<Half> {
    match (cursor.ahead(offset), cursor.ahead(offset + 1)) {
        (b'.', b'l') => Some(Half::Low),
        (b'.', b'h') => Some(Half::High),
        _ => None,
    }
}

/// Whether an operand that starts with `text` is a register, on any processor.
pub fn starts_with_register(text: &[u8]) -> bool {
    is_at_register(Cursor::new(text))
}

pub fn is_at_register(cursor: Cursor) -> bool {
    match numbered_file(&cursor) {
        Some((_, length)) => !cursor.ahead(length).is_ascii_digit() || single_index(&cursor, length).is_some(),
        None => NAMED.iter().any(|(set, _)| set.is_on_any_processor(cursor.word())),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegisterFile {
    /// By operand number: SGPRs, then VCC, trap temporaries, M0 and EXEC.
    Scalar,
    Vector,
    Accumulator,
    /// The scalar condition code.
    Scc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Registers {
    pub file: RegisterFile,
    pub first: u16,
    pub count: u8,
}

impl Registers {
    pub fn overlaps(self, other: Registers) -> bool {
        let end = |registers: Registers| registers.first + u16::from(registers.count);
        self.file == other.file && self.first < end(other) && other.first < end(self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandValue {
    Registers(Registers),
    /// An inline constant, or an immediate field.
    Immediate(i64),
    /// The constant that follows the instruction.
    Literal(u64),
    /// `off`, `null`, and sources such as `src_shared_base`.
    Other,
}

impl Register {
    pub fn value(self) -> OperandValue {
        let file = match self.class {
            Class::VGPR => RegisterFile::Vector,
            Class::AGPR => RegisterFile::Accumulator,
            Class::STATE if self.number == SCC => {
                return OperandValue::Registers(Registers { file: RegisterFile::Scc, first: 0, count: 1 });
            }
            Class::STATE | Class::NULL | Class::LDS_DIRECT => return OperandValue::Other,
            _ => RegisterFile::Scalar,
        };
        OperandValue::Registers(Registers { file, first: self.number, count: self.count })
    }
}
