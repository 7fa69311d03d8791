//! Reads A or B from the registers, as `f32` in the order of K. Every narrower type fits that exactly.

use super::layout::{Layout, Side, Slot, Style};
use super::modifiers::Negation;
use crate::compute::format::{widen_bf16, widen_f16};
use crate::compute::matrix::{STRIP, Strip};
use crate::compute::small_float::SmallFloat;
use crate::machine::fault::{Fallible, Fault};
use crate::machine::operands::{Operands, Rows};
use crate::machine::wave::{LANES, Row, TEMPORARY_ROWS, Wave};
use gcn_isa::{DataType, Name};

#[derive(Clone, Copy)]
enum Encoding {
    /// With the bits that count.
    F32(u32),
    F16,
    Bf16,
    Float(SmallFloat),
    Integer {
        bits: usize,
        is_signed: bool,
    },
}

pub struct Factor {
    rows: Rows,
    encoding: Encoding,
    slots: Vec<Slot>,
    /// The lane that each lane reads.
    broadcast: Option<[u8; LANES]>,
    /// Of the elements at even and at odd K.
    negated: [bool; 2],
    /// Smaller magnitudes count as 0.
    flushed_below: Option<f32>,
}

impl Encoding {
    fn of(operands: &Operands, side: Side) -> Fallible<Encoding> {
        let facts = operands.instruction.op().facts();
        let (ty, names) = match side {
            Side::A => (facts.source, [Name::Cbsz, Name::MatrixAFmt]),
            Side::B => (facts.second_source, [Name::Blgp, Name::MatrixBFmt]),
        };
        Ok(match ty.ok_or_else(Fault::no_semantics)? {
            DataType::F32 => Encoding::F32(u32::MAX),
            DataType::Xf32 => Encoding::F32(u32::MAX << 13),
            DataType::F16 => Encoding::F16,
            DataType::Bf16 => Encoding::Bf16,
            DataType::I8 => Encoding::Integer { bits: 8, is_signed: true },
            ty @ (DataType::Any4 | DataType::Any8) => {
                let is_signed = operands.modifier(Name::NegLo) >> side as u32 & 1 != 0;
                Encoding::Integer { bits: ty.bits().into(), is_signed }
            }
            DataType::AnySmallFloat => {
                let formats = [SmallFloat::FP8, SmallFloat::BF8, SmallFloat::FP6, SmallFloat::BF6, SmallFloat::FP4];
                let format = formats.get((operands.modifier(names[0]) | operands.modifier(names[1])) as usize);
                Encoding::Float(*format.ok_or_else(|| Fault::unsupported("names a format that does not exist"))?)
            }
            ty => Encoding::Float(SmallFloat::of(ty, operands.processor()).ok_or_else(Fault::no_semantics)?),
        })
    }

    fn bits(self) -> usize {
        match self {
            Encoding::F32(_) => 32,
            Encoding::F16 | Encoding::Bf16 => 16,
            Encoding::Float(format) => format.bits(),
            Encoding::Integer { bits, .. } => bits,
        }
    }
}

impl Factor {
    pub fn new(operands: &Operands, layout: &Layout, side: Side, flushes: bool) -> Fallible<Factor> {
        let encoding = Encoding::of(operands, side)?;
        let least_normal = match encoding {
            Encoding::F16 => SmallFloat::F16.least_normal(),
            _ => f32::MIN_POSITIVE,
        };
        Ok(Factor {
            rows: operands.rows([Name::Src0, Name::Src1][side as usize])?,
            encoding,
            slots: layout.factor(side, encoding.bits()),
            broadcast: broadcast(operands, layout, side)?,
            negated: Negation::of(operands).factors[side as usize],
            flushed_below: flushes.then_some(least_normal),
        })
    }

    pub fn bits(&self) -> usize {
        self.encoding.bits()
    }

    #[inline(always)]
    pub fn read(&self, wave: &mut Wave, out: &mut [Strip<f32>]) {
        let rows = match &self.broadcast {
            Some(sources) => permute(wave, self.rows, sources),
            None => self.rows,
        };
        let rows = &wave.rows[rows.range()];
        let out = &mut out[..self.slots.len()];
        match self.encoding {
            Encoding::F32(kept) => self.unpack::<32>(rows, out, |word| cut(word, kept)),
            Encoding::F16 => self.unpack::<16>(rows, out, widen_f16),
            Encoding::Bf16 => self.unpack::<16>(rows, out, widen_bf16),
            Encoding::Float(format) => match format.bits() {
                8 => self.unpack::<8>(rows, out, |word| format.widen(word)),
                6 => self.unpack::<6>(rows, out, |word| format.widen(word)),
                _ => self.unpack::<4>(rows, out, |word| format.widen(word)),
            },
            Encoding::Integer { bits: 8, is_signed } => self.unpack::<8>(rows, out, |word| integer(word, 8, is_signed)),
            Encoding::Integer { is_signed, .. } => self.unpack::<4>(rows, out, |word| integer(word, 4, is_signed)),
        }
        if self.negated != [false; 2] || self.flushed_below.is_some() {
            self.adjust(out);
        }
    }

    /// `value` takes an element from the low bits of a word.
    #[inline(always)]
    fn unpack<const BITS: usize>(&self, rows: &[Row], out: &mut [Strip<f32>], value: impl Fn(u32) -> f32) {
        // So many neighbours in K fill whole words of one lane.
        let together = if BITS == 6 { 16 } else { 32 / BITS };
        for (slots, out) in self.slots.chunks_exact(together).zip(out.chunks_exact_mut(together)) {
            let first_word = slots[0].item * BITS / 32;
            for (index, out) in out.iter_mut().enumerate() {
                let bit = index * BITS;
                let low = *strip_of(&rows[first_word + bit / 32], slots[0].strip);
                let high = *strip_of(&rows[first_word + (bit + BITS - 1) / 32], slots[0].strip);
                for lane in 0..STRIP {
                    let spill = if bit % 32 + BITS > 32 { high[lane] << (32 - bit % 32) } else { 0 };
                    out[lane] = value(low[lane] >> (bit % 32) | spill);
                }
            }
        }
    }

    #[inline(always)]
    fn adjust(&self, strips: &mut [Strip<f32>]) {
        let least = self.flushed_below.unwrap_or(0.0);
        for (k, strip) in strips.iter_mut().enumerate() {
            let sign = u32::from(self.negated[k % 2]) << 31;
            for value in strip {
                let kept = if value.abs() < least { 0.0 } else { *value };
                *value = f32::from_bits(kept.to_bits() ^ sign);
            }
        }
    }
}

#[inline(always)]
pub fn strip_of(row: &Row, strip: usize) -> &Strip<u32> {
    &row.as_chunks().0[strip % (LANES / STRIP)]
}

#[inline(always)]
pub fn strip_of_mut(row: &mut Row, strip: usize) -> &mut Strip<u32> {
    &mut row.as_chunks_mut().0[strip % (LANES / STRIP)]
}

/// A NaN stays one, wherever its mantissa has bits.
#[inline(always)]
fn cut(word: u32, kept: u32) -> f32 {
    f32::from_bits(if f32::from_bits(word).is_nan() { word } else { word & kept })
}

#[inline(always)]
fn integer(word: u32, bits: u32, is_signed: bool) -> f32 {
    let sign = i32::from(is_signed) << (bits - 1);
    (((word & ((1 << bits) - 1)) as i32 ^ sign) - sign) as f32
}

/// Copies the rows to the wave's temporary ones, with their lanes in another order.
#[inline(always)]
fn permute(wave: &mut Wave, rows: Rows, sources: &[u8; LANES]) -> Rows {
    for word in 0..rows.count {
        let row = wave.rows[rows.first + word];
        for (value, &source) in wave.rows[TEMPORARY_ROWS.start + word].iter_mut().zip(sources) {
            *value = row[usize::from(source) % LANES];
        }
    }
    Rows { first: TEMPORARY_ROWS.start, count: rows.count }
}

/// What `cbsz` and `abid` do to A, and `blgp` to B, where they have no other meaning.
fn broadcast(operands: &Operands, layout: &Layout, side: Side) -> Fallible<Option<[u8; LANES]>> {
    let has_formats = operands.instruction.op().involves(DataType::AnySmallFloat);
    let pattern = operands.modifier([Name::Cbsz, Name::Blgp][side as usize]) as usize;
    if layout.style != Style::Mfma || layout.is_sparse || has_formats || pattern == 0 {
        return Ok(None);
    }
    if side == Side::B {
        let strips = match pattern {
            1 => [0, 1, 0, 1],
            2 => [2, 3, 2, 3],
            3 => [1, 2, 3, 0],
            _ => [pattern - 4; 4],
        };
        return Ok(Some(std::array::from_fn(|lane| (strips[lane / STRIP] * STRIP + lane % STRIP) as u8)));
    }
    let sharers = 1 << pattern;
    let chosen = operands.modifier(Name::Abid) as usize;
    if sharers > layout.blocks || chosen >= sharers {
        return Err(Fault::unsupported("has a `cbsz` or an `abid` beyond its blocks, so its result is undefined"));
    }
    let span = sharers * layout.m;
    Ok(Some(std::array::from_fn(|lane| (lane - lane % span + chosen * layout.m + lane % layout.m) as u8)))
}
