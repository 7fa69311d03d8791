//! How each kind of instruction makes its lanes' addresses.

pub mod buffer;
mod flat;
pub mod lds;

use super::rows;
use super::storage::{Base, Group};
use crate::machine::fault::{Fallible, Fault};
use crate::machine::operands::{Operands, Place};
use crate::machine::wave::{Row, Wave};
use buffer::BufferAddress;
use flat::{FlatAddress, ScratchAddress};
use gcn_isa::{Name, Unit};
use lds::LdsAddress;

#[derive(Clone, Copy)]
pub struct Request {
    pub lanes: u64,
    /// The bytes at each address.
    pub size: usize,
    /// A buffer's range check takes all of them or none, and not each dword by itself.
    pub is_whole: bool,
    /// For the later words of a block, how far they are from its start.
    pub skipped: u32,
}

impl Request {
    #[inline]
    pub fn new(lanes: u64, size: usize) -> Request {
        Request { lanes, size, is_whole: false, skipped: 0 }
    }

    #[inline]
    fn group(self, base: Base, offsets: &Row) -> Group<'_> {
        Group { base, offsets, lanes: self.lanes, first: 0, size: self.size }
    }
}

/// Addresses that are one base and a row as it stands. That need hold only for the lanes that it puts inside the
/// memory.
pub struct Plain {
    pub base: PlainBase,
    pub offsets: usize,
    /// It also holds only for lanes that agree with lane 0 in this row.
    pub high_words: Option<usize>,
}

pub enum PlainBase {
    /// No access may pass `end`.
    Global { start: u64, end: u64 },
    /// With the second base of a paired access.
    Lds(u32, Option<u32>),
}

pub type Visitor<'a> = dyn FnMut(&Group) -> Fallible + 'a;

pub enum Addressing {
    /// For global instructions too.
    Flat(FlatAddress),
    Scratch(ScratchAddress),
    Buffer(BufferAddress),
    Lds(LdsAddress),
}

impl Addressing {
    pub fn new(operands: &Operands, size: usize) -> Fallible<Addressing> {
        Ok(match operands.instruction.unit() {
            Unit::Flat | Unit::Global => Addressing::Flat(FlatAddress::new(operands, size)?),
            Unit::Scratch => Addressing::Scratch(ScratchAddress::new(operands, size)?),
            Unit::Buffer => Addressing::Buffer(BufferAddress::new(operands)?),
            Unit::Ds => Addressing::Lds(LdsAddress::new(operands, size)?),
            _ => return Err(Fault::no_semantics()),
        })
    }

    #[inline(always)]
    pub fn plain(&self, wave: &Wave) -> Option<Plain> {
        match self {
            Addressing::Flat(address) => address.plain(wave),
            Addressing::Scratch(_) => None,
            Addressing::Buffer(address) => address.plain(wave),
            Addressing::Lds(address) => address.plain(),
        }
    }

    /// Hands over the lanes in groups. What a buffer's range check drops is in none.
    #[inline]
    pub fn visit(&self, wave: &Wave, request: Request, visit: &mut Visitor) -> Fallible {
        if request.lanes == 0 {
            return Ok(());
        }
        match self {
            Addressing::Flat(address) => address.visit(wave, request, visit),
            Addressing::Scratch(address) => address.visit(wave, request, visit),
            Addressing::Buffer(address) => address.visit(wave, request, visit),
            Addressing::Lds(address) => address.visit(wave, request, visit),
        }
    }
}

/// The first row of an operand that may be absent.
fn optional_row(operands: &Operands, name: Name) -> Fallible<Option<usize>> {
    match operands.optional(name)? {
        Some(Place::Rows(rows)) => Ok(Some(rows.first)),
        Some(_) => Err(Fault::no_semantics()),
        None => Ok(None),
    }
}

/// What `scale_offset` multiplies a register by.
pub fn offset_scale(operands: &Operands, size: usize) -> u32 {
    if operands.modifier(Name::ScaleOffset) != 0 { size as u32 } else { 1 }
}

#[inline]
pub fn uniform_pair(wave: &Wave, place: Place) -> u64 {
    u64::from(place.uniform(wave, 0)) | u64::from(place.uniform(wave, 1)) << 32
}

/// Calls `visit` with each high word that some of the lanes have, and with those lanes.
#[inline]
fn by_high_word(high: &Row, mut lanes: u64, mut visit: impl FnMut(u64, u64) -> Fallible) -> Fallible {
    while lanes != 0 {
        let word = high[lanes.trailing_zeros() as usize];
        let alike = rows::equal(high, word) & lanes;
        visit(u64::from(word) << 32, alike)?;
        lanes &= !alike;
    }
    Ok(())
}
