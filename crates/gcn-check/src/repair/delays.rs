//! What an `s_delay_alu` says: which of the next instructions needs the result of which earlier one.

use super::runs::block_around;
use gcn_flow::{Body, Kinds, Places, Step};
use gcn_isa::{Argument, DataType, Generation, Instruction, Name, Op, Target};
use std::ops::Range;

/// How far back a producer is looked for.
pub(crate) const SIGHT: usize = 64;

pub(crate) const LONGEST_SKIP: usize = 5;

/// The codes that wait for the SALU, from one cycle up.
pub(crate) const SALU_CODES: Range<u8> = 9..12;

/// Whether it counts among the instructions between the two that one delay is for. LLVM 22 counts them all.
pub(crate) fn counts_for_skip(step: Step) -> bool {
    step.op() != Op::SSetVgprMsb
}

/// The pair that a packed instruction names, if it takes only one register of it.
pub(crate) fn whole_pair(places: Places) -> Places {
    if places.count() == 1 { Places::new(places.start & !1, 2) } else { places }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pipe {
    Valu,
    Transcendental,
}

impl Pipe {
    /// AMD's manuals and LLVM 24 count a transcendental instruction on `f64` with the rest of the VALU, and LLVM 22
    /// counts it apart.
    pub fn of(step: Step, body: &Body, doubles: Pipe) -> Option<Pipe> {
        if !step.is(Kinds::VALU) {
            return None;
        }
        let source = step.op().source_type();
        if step.is(Kinds::MATRIX) {
            let is_xdl = body.processor().generation() == Generation::Gfx12_5 && source != Some(DataType::F32);
            return Some(if is_xdl { Pipe::Transcendental } else { Pipe::Valu });
        }
        if !step.is(Kinds::TRANSCENDENTAL) {
            return Some(Pipe::Valu);
        }
        Some(if source == Some(DataType::F64) { doubles } else { Pipe::Transcendental })
    }

    /// Its codes, for the last instruction and those before.
    pub fn codes(self) -> Range<u8> {
        if self == Pipe::Valu { 1..5 } else { 5..8 }
    }
}

/// One of the two that an `s_delay_alu` can state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Dependency {
    /// 0 for none.
    pub code: u8,
    /// The step that waits.
    pub consumer: usize,
}

/// What a dependency points at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Referent {
    Producer(usize),
    /// An instruction that the consumer does not depend on.
    Unrelated,
    /// The SALU, another block, or nothing.
    Unknown,
}

impl Dependency {
    pub fn pipe(self) -> Option<Pipe> {
        [Pipe::Valu, Pipe::Transcendental].into_iter().find(|pipe| pipe.codes().contains(&self.code))
    }

    /// The earlier steps of the block in `pipe`, from the last, each with its code.
    fn candidates<'b>(self, pipe: Pipe, doubles: Pipe, body: &'b Body) -> impl Iterator<Item = (u8, Step<'b>)> {
        let start = block_around(body, self.consumer).start.max(self.consumer.saturating_sub(SIGHT));
        pipe.codes().zip(
            body.steps(start..self.consumer).rev().filter(move |&step| Pipe::of(step, body, doubles) == Some(pipe)),
        )
    }

    fn needs(self, earlier: Step, body: &Body) -> bool {
        let results = || earlier.uses.iter().filter(|it| it.writes);
        let Some(step) = body.step(self.consumer) else { return true };
        let has_pairs = step.skips_a_register();
        let whole = |it: Places| if has_pairs { whole_pair(it) } else { it };
        step.uses.iter().any(|it| results().any(|result| result.places.overlaps(whole(it.places))))
    }

    pub fn referent(self, body: &Body) -> Referent {
        let pipe = self.pipe().filter(|_| self.consumer < body.len());
        let referent = |doubles| match pipe
            .and_then(|pipe| self.candidates(pipe, doubles, body).find(|&(code, _)| code == self.code))
        {
            Some((_, earlier)) if self.needs(earlier, body) => Referent::Producer(earlier.index),
            Some(_) => Referent::Unrelated,
            None => Referent::Unknown,
        };
        match referent(Pipe::Valu) {
            Referent::Unrelated => referent(Pipe::Transcendental),
            referent => referent,
        }
    }

    /// The same, for the last instruction in its pipe that the consumer does depend on.
    pub fn corrected(self, body: &Body) -> Dependency {
        let mut candidates = self.pipe().into_iter().flat_map(|pipe| self.candidates(pipe, Pipe::Valu, body));
        Dependency { code: candidates.find(|&(_, earlier)| self.needs(earlier, body)).map_or(0, |it| it.0), ..self }
    }

    /// The same, with more VALU instructions since its producer.
    pub fn further(self, valus: usize) -> Dependency {
        let code = u8::try_from(usize::from(self.code) + valus).ok().filter(|code| Pipe::Valu.codes().contains(code));
        Dependency { code: if self.pipe() == Some(Pipe::Valu) { code.unwrap_or(0) } else { self.code }, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Delay {
    pub dependencies: [Dependency; 2],
    /// How many instructions the second consumer comes after the first.
    pub skip: usize,
}

impl Delay {
    pub fn of(step: Step, body: &Body) -> Delay {
        let bits = step.field(Name::Simm16).unwrap_or(0);
        let skip = (bits >> 4 & 7) as usize;
        let is_counted = |&index: &usize| body.step(index).is_none_or(counts_for_skip);
        let later = (step.index + 1..).filter(is_counted);
        let dependency =
            |code: u64, skip| Dependency { code: code as u8 & 15, consumer: later.clone().nth(skip).unwrap_or(0) };
        Delay { dependencies: [dependency(bits, 0), dependency(bits >> 7, skip)], skip }
    }

    /// The steps from an `s_delay_alu` to the last instruction that it delays.
    pub fn reach(step: Step, body: &Body) -> Range<usize> {
        let [first, second] = Delay::of(step, body).dependencies;
        let last = if second.code == 0 { first } else { second };
        step.index..(last.consumer + 1).min(body.len())
    }

    /// `None` if it says nothing, or the processor has no delays.
    pub fn instruction(self, target: Target) -> Option<Instruction> {
        let [first, second] = self.dependencies.map(|it| i64::from(it.code.min(SALU_CODES.end - 1)));
        let mut bits = first;
        if second != 0 && self.skip <= LONGEST_SKIP {
            bits |= (self.skip as i64) << 4 | second << 7;
        }
        if bits == 0 {
            return None;
        }
        Instruction::build(target, Op::SDelayAlu, &[Argument::Integer(bits)]).ok()
    }
}
