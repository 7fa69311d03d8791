//! What an instruction waits for, and the instructions that wait for something.

use crate::decode::Instruction;
use crate::encode::build::{Argument, Unbuildable};
use crate::operands::kinds::control::{gather, scatter};
use crate::table::facts::{Counter, Family};
use crate::table::{Name, Op, SymbolSet};
use crate::target::{Generation, Processor, Target};

/// The instruction that waits for one counter alone, from GFX12 on.
const OWN_WAITS: [(Counter, Op); 10] = [
    (Counter::Load, Op::SWaitLoadcnt),
    (Counter::Store, Op::SWaitStorecnt),
    (Counter::Lds, Op::SWaitDscnt),
    (Counter::Sample, Op::SWaitSamplecnt),
    (Counter::Bvh, Op::SWaitBvhcnt),
    (Counter::Export, Op::SWaitExpcnt),
    (Counter::Scalar, Op::SWaitKmcnt),
    (Counter::Translation, Op::SWaitXcnt),
    (Counter::Async, Op::SWaitAsynccnt),
    (Counter::Tensor, Op::SWaitTensorcnt),
];

/// An instruction whose operand has a field for each of several counters.
struct SharedWait {
    op: Op,
    symbols: SymbolSet,
    fields: &'static [(Counter, &'static [u8])],
}

const MEMORY_WAIT: SharedWait = SharedWait {
    op: Op::SWaitcnt,
    symbols: SymbolSet::WaitCounter,
    fields: &[(Counter::Load, b"vmcnt"), (Counter::Export, b"expcnt"), (Counter::Lds, b"lgkmcnt")],
};

const ALU_WAIT: SharedWait = SharedWait {
    op: Op::SWaitcntDepctr,
    symbols: SymbolSet::AluCounter,
    fields: &[
        (Counter::VaVdst, b"depctr_va_vdst"),
        (Counter::VmVsrc, b"depctr_vm_vsrc"),
        (Counter::SaSdst, b"depctr_sa_sdst"),
        (Counter::VaSdst, b"depctr_va_sdst"),
        (Counter::VaVcc, b"depctr_va_vcc"),
    ],
};

impl SharedWait {
    fn masks(&self, processor: Processor) -> impl Iterator<Item = (Counter, u64)> {
        self.fields.iter().filter_map(move |&(counter, name)| Some((counter, self.symbols.value(processor, name)?)))
    }

    /// A field at its maximum waits for nothing.
    fn read(&self, processor: Processor, operand: u64) -> Waits {
        let mut waits = Waits::NONE;
        for (counter, mask) in self.masks(processor) {
            if operand & mask != mask {
                waits.require(counter, gather(operand, mask) as u8);
            }
        }
        waits
    }

    /// Takes its counters out of `waits`. `None` if it has none of them.
    fn build(&self, target: Target, waits: &mut Waits) -> Result<Option<Instruction>, Unbuildable> {
        let processor = target.processor();
        let before = *waits;
        let mut operand = self.symbols.on(processor).fold(0, |all, (_, mask)| all | mask);
        for (counter, mask) in self.masks(processor) {
            if let Some(count) = waits.take(counter) {
                operand = operand & !mask | scatter(gather(mask, mask).min(count.into()), mask);
            }
        }
        if *waits == before {
            return Ok(None);
        }
        Instruction::build(target, self.op, &[Argument::Integer(operand as i64)]).map(Some)
    }
}

const COUNTERS: [Counter; 15] = {
    use Counter::*;
    [Load, Store, Sample, Bvh, Export, Lds, Scalar, Translation, Async, Tensor, VaVdst, VmVsrc, SaSdst, VaSdst, VaVcc]
};

impl Counter {
    pub fn all() -> impl Iterator<Item = Counter> {
        COUNTERS.into_iter()
    }

    /// It is a field of `s_waitcnt_depctr`, and counts no memory operations.
    pub fn is_for_alu(self) -> bool {
        self as u8 >= Counter::VaVdst as u8
    }

    /// The most operations that it can count. The hardware issues no more until one is done.
    pub fn capacity(self, processor: Processor) -> u8 {
        match (self, processor.generation()) {
            (Counter::Export | Counter::Bvh | Counter::VmVsrc, _) => 7,
            (Counter::VaVdst, _) => 15,
            (Counter::Load, generation) if generation <= Generation::Gfx8 => 15,
            (Counter::Lds, generation) if generation <= Generation::Gfx9 => 15,
            (Counter::Scalar, _) => 31,
            _ => 63,
        }
    }
}

/// For each counter, how many operations may still be outstanding after a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Waits([u8; COUNTERS.len()]);

impl Waits {
    pub const NONE: Waits = Waits([u8::MAX; COUNTERS.len()]);
    const ALL: Waits = Waits([0; COUNTERS.len()]);

    #[inline]
    pub fn get(&self, counter: Counter) -> u8 {
        self.0[counter as usize]
    }

    /// For the counter with this number.
    #[inline]
    pub fn is_zero(&self, counter: u8) -> bool {
        self.0[usize::from(counter)] == 0
    }

    #[inline]
    pub fn require(&mut self, counter: Counter, count: u8) {
        self.0[counter as usize] = self.get(counter).min(count);
    }

    fn take(&mut self, counter: Counter) -> Option<u8> {
        let count = std::mem::replace(&mut self.0[counter as usize], u8::MAX);
        (count != u8::MAX).then_some(count)
    }

    /// The weakest wait that does the work of both.
    #[inline]
    pub fn and(self, other: Waits) -> Waits {
        Waits(std::array::from_fn(|index| self.0[index].min(other.0[index])))
    }

    /// The counters that it waits for.
    pub fn iter(self) -> impl Iterator<Item = (Counter, u8)> {
        Counter::all().zip(self.0).filter(|&(_, count)| count != u8::MAX)
    }

    /// The fewest instructions that wait like this.
    pub fn instructions(mut self, target: Target) -> Result<Vec<Instruction>, Unbuildable> {
        let mut instructions = Vec::new();
        if target.processor().generation() >= Generation::Gfx12 {
            instructions.extend(self.take_with_lds(target)?);
        } else {
            if let Some(count) = self.take(Counter::Store) {
                let operands = [Argument::Null, Argument::Integer(count.into())];
                instructions.push(Instruction::build(target, Op::SWaitcntVscnt, &operands)?);
            }
            instructions.extend(MEMORY_WAIT.build(target, &mut self)?);
        }
        for (counter, op) in OWN_WAITS {
            if let Some(count) = self.take(counter) {
                instructions.push(Instruction::build(target, op, &[Argument::Integer(count.into())])?);
            }
        }
        instructions.extend(ALU_WAIT.build(target, &mut self)?);
        Ok(instructions)
    }

    /// One instruction for LDS and for loads or stores, if it waits for both.
    fn take_with_lds(&mut self, target: Target) -> Result<Option<Instruction>, Unbuildable> {
        for (counter, op) in [(Counter::Load, Op::SWaitLoadcntDscnt), (Counter::Store, Op::SWaitStorecntDscnt)] {
            let mut rest = *self;
            if let (Some(count), Some(lds)) = (rest.take(counter), rest.take(Counter::Lds)) {
                *self = rest;
                let operand = Argument::Integer(i64::from(count) << 8 | i64::from(lds));
                return Instruction::build(target, op, &[operand]).map(Some);
            }
        }
        Ok(None)
    }
}

impl Instruction {
    /// Whether instructions of this form can wait for a counter.
    pub fn can_wait(&self) -> bool {
        self.op().is_wait() || self.field(Name::WaitExp).is_some()
    }

    pub fn waits(&self) -> Waits {
        let processor = self.operation.processor();
        let operand = self.operation.value(Name::Simm16);
        let mut waits = Waits::NONE;
        let mut require = |counter, count: u64| waits.require(counter, count.try_into().unwrap_or(u8::MAX));
        match (self.op(), self.op().family()) {
            (Op::SWaitIdle, _) => return Waits::ALL,
            // GFX12 keeps the old instruction, but waits for everything whatever its operand.
            (Op::SWaitcnt, _) if processor.generation() >= Generation::Gfx12 => return Waits::ALL,
            (Op::SWaitcnt, _) => return MEMORY_WAIT.read(processor, operand),
            (Op::SWaitcntDepctr, _) => return ALU_WAIT.read(processor, operand),
            // A register operand can only raise the count, and is taken to be 0.
            (_, Family::WaitFor(counter)) => require(counter, operand),
            (_, Family::WaitWithLds(counter)) => {
                require(counter, operand >> 8 & 0x3f);
                require(Counter::Lds, operand & 0x3f);
            }
            _ => {
                if let Some(count) = self.field(Name::WaitExp) {
                    require(Counter::Export, count);
                }
            }
        }
        waits
    }
}
