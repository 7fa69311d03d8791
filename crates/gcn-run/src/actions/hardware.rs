//! The hardware registers other than MODE, and the clocks.

use super::{Action, Memories, Prepared};
use crate::machine::fault::{Fallible, Fault};
use crate::machine::layout::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::machine::operands::{Operands, Place};
use crate::machine::wave::{SCC, VCC, Wave};
use gcn_isa::{Family, Feature, Generation, Name, Op};

/// The bits of a hardware register that `s_getreg_b32` or `s_setreg_b32` names.
#[derive(Clone, Copy)]
pub struct HardwareField {
    pub register: u8,
    pub offset: u32,
    /// In the field's place.
    pub mask: u32,
}

impl HardwareField {
    pub const MODE: u8 = 1;

    pub fn of(operands: &Operands) -> HardwareField {
        let bits = operands.modifier(Name::Simm16) as u32;
        let offset = bits >> 6 & 31;
        HardwareField { register: bits as u8 & 63, offset, mask: u32::MAX >> (31 - (bits >> 11 & 31)) << offset }
    }
}

#[derive(Clone, Copy)]
enum State {
    Constant(u32),
    Status,
    /// Where a wave runs: only its number in the workgroup means something here.
    Position,
    /// From this bit on.
    ScratchBase(u32),
    /// It ticks once for each instruction of the wave, so that a run repeats.
    Clock(u32),
}

impl State {
    fn read(self, wave: &Wave) -> u32 {
        match self {
            State::Constant(bits) => bits,
            State::Status => {
                wave.scalars[SCC] | u32::from(wave.exec() == 0) << 9 | u32::from(wave.mask(VCC) == 0) << 10
            }
            State::Position => wave.id.wave,
            State::ScratchBase(first) => (wave.scratch_base >> first) as u32,
            State::Clock(first) => (wave.steps >> first) as u32,
        }
    }
}

fn state(operands: &Operands, register: u8) -> Option<State> {
    use Generation::*;
    const IN_CLUSTER: u32 = 1 << 6;
    let generation = operands.generation();
    Some(match register {
        2 if generation < Gfx12 => State::Status,
        4 if generation <= Gfx9 => State::Position,
        15 if (Gfx9..=Gfx11).contains(&generation) => {
            State::Constant((PRIVATE_APERTURE >> 48 | SHARED_APERTURE >> 48 << 16) as u32)
        }
        20 if operands.processor().has(Feature::Cdna3) => State::Constant(0),
        20 if generation >= Gfx10 => State::ScratchBase(0),
        21 if generation >= Gfx10 => State::ScratchBase(32),
        23 if generation >= Gfx10 => State::Position,
        24 if generation >= Gfx10 => State::Constant(0),
        28 if generation >= Gfx12_5 => {
            State::Constant(if operands.dispatch.cluster.is_some() { IN_CLUSTER } else { 0 })
        }
        29 if generation >= Gfx10 => State::Clock(0),
        30 if generation >= Gfx12 => State::Clock(32),
        _ => return None,
    })
}

pub fn prepare(operands: &Operands) -> Prepared {
    const GET_REALTIME: u64 = 131;
    let op = operands.instruction.op();
    let field = HardwareField::of(operands);
    let whole = HardwareField { offset: 0, mask: u32::MAX, ..field };
    let clock = [State::Clock(0), State::Clock(32)];
    match op.family() {
        Family::Clock => read(operands, &clock, whole),
        Family::Message if op.result_type().is_some() && operands.modifier(Name::Message) == GET_REALTIME => {
            read(operands, &clock[..if op == Op::SSendmsgRtnB64 { 2 } else { 1 }], whole)
        }
        Family::GetRegister if op == Op::SGetWaveidInWorkgroup => read(operands, &[State::Position], whole),
        Family::GetRegister | Family::SetRegister if field.register == HardwareField::MODE => Ok(None),
        Family::GetRegister => read(operands, &[state(operands, field.register).ok_or_else(no_register)?], field),
        Family::SetRegister => write(operands, field),
        _ => Ok(None),
    }
}

fn no_register() -> Box<Fault> {
    Fault::unsupported("names a hardware register that does not exist on the CPU")
}

fn read(operands: &Operands, words: &[State], field: HardwareField) -> Prepared {
    let result = operands.place(Name::Sdst).or_else(|_| operands.place(Name::Sdata))?;
    Ok(Some(Box::new(Read { words: words.to_vec(), field, result })))
}

fn write(operands: &Operands, field: HardwareField) -> Prepared {
    let value = operands.place(Name::Sdst).or_else(|_| operands.place(Name::Constant))?;
    if let Some(State::ScratchBase(first)) = state(operands, field.register) {
        return Ok(Some(Box::new(SetScratchBase { first, field, value })));
    }
    // These hold the flags of exceptions, which cannot be read back here, and how instructions are scheduled.
    let has_no_bearing = if operands.generation() >= Generation::Gfx12 { [17, 18, 26] } else { [3; 3] };
    if has_no_bearing.contains(&field.register) { Ok(None) } else { Err(no_register()) }
}

struct Read {
    words: Vec<State>,
    field: HardwareField,
    result: Place,
}

impl Action for Read {
    fn run(&self, wave: &mut Wave, _: &mut Memories) -> Fallible {
        if let Place::Scalars(first) = self.result {
            for (index, word) in self.words.iter().enumerate() {
                wave.scalars[first + index] = (word.read(wave) & self.field.mask) >> self.field.offset;
            }
        }
        Ok(())
    }
}

struct SetScratchBase {
    first: u32,
    field: HardwareField,
    value: Place,
}

impl Action for SetScratchBase {
    fn run(&self, wave: &mut Wave, _: &mut Memories) -> Fallible {
        let bits = self.value.uniform(wave, 0) << self.field.offset & self.field.mask;
        wave.scratch_base &= !(u64::from(self.field.mask) << self.first);
        wave.scratch_base |= u64::from(bits) << self.first;
        Ok(())
    }
}
