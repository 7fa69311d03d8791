//! An operation's sources, read from a wave as they are needed.

use crate::domain::{LaneQuery, Wave, Words};
use crate::integer::{Integer, Sign, Single};
use gcn_isa::{Access, DataType, Flags, Instruction, Name, Operand, OperandValue, Unit};

pub struct Inputs<'i, S> {
    pub instruction: &'i Instruction,
    pub wave: &'i S,
    /// In the order in which the operation takes them, without a lane mask.
    sources: [Option<Operand>; 3],
    source_type: DataType,
}

impl<'i, S: Wave> Inputs<'i, S> {
    pub fn new(instruction: &'i Instruction, wave: &'i S, source_type: DataType) -> Inputs<'i, S> {
        let mut numbers = instruction.sources().filter(|source| source.name != Name::Carry);
        let mut sources = std::array::from_fn(|_| numbers.next());
        if instruction.op().has(Flags::REVERSED) {
            sources.swap(0, 1);
        }
        Inputs { instruction, wave, sources, source_type }
    }

    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.sources.iter().flatten()
    }

    pub fn has(&self, position: usize) -> bool {
        self.sources[position].is_some()
    }

    /// One that the instruction lacks is 0.
    pub fn source<I: Integer<S::Word>>(&self, position: usize) -> I {
        match &self.sources[position] {
            Some(operand) => self.read(operand),
            None => I::constant(0),
        }
    }

    pub fn single(&self, position: usize) -> Single<S::Word> {
        self.source(position)
    }

    /// A source of 32 bits or fewer, extended as its type says.
    pub fn narrow(&self, position: usize) -> Single<S::Word> {
        self.single(position).extend(self.source_bits(), self.sign())
    }

    pub fn source_bits(&self) -> u16 {
        self.source_type.bits()
    }

    pub fn sign(&self) -> Sign {
        if self.source_type.is_signed_integer() { Sign::Signed } else { Sign::Unsigned }
    }

    pub fn is_scalar(&self) -> bool {
        self.instruction.unit() == Unit::Salu
    }

    pub fn exec<I: Integer<S::Word>>(&self) -> Option<I> {
        Some(self.read(&self.instruction.operand(Name::Exec)?))
    }

    /// SCC, or this lane's bit of the mask that a vector operation takes.
    pub fn flag(&self) -> Option<Single<S::Word>> {
        if self.is_scalar() {
            return Some(self.read(&self.instruction.operand(Name::Scc)?));
        }
        let mask = self.instruction.operand(Name::Carry).or_else(|| self.instruction.operand(Name::Vcc))?;
        let is_pair = matches!(mask.value, OperandValue::Registers(registers) if registers.count == 2);
        let words = Words { low: self.word(&mask, 0), high: is_pair.then(|| self.word(&mask, 1)) };
        Some(self.ask(LaneQuery::OwnBit(words)))
    }

    /// Whether the operation writes SCC, or a lane mask beside a vector result.
    pub fn writes_flag(&self) -> bool {
        if self.is_scalar() {
            return self.instruction.operand(Name::Scc).is_some_and(|scc| scc.access != Access::Read);
        }
        self.instruction.field(Name::Sdst).is_some() && self.instruction.field(Name::Vdst).is_some()
    }

    pub fn ask(&self, query: LaneQuery<S::Word>) -> Single<S::Word> {
        Single(self.wave.ask(query))
    }

    fn read<I: Integer<S::Word>>(&self, operand: &Operand) -> I {
        I::from_words(|index| self.word(operand, index))
    }

    fn word(&self, operand: &Operand, index: u8) -> S::Word {
        match operand.constant {
            Some(bits) => self.wave.constant(operand, index, (bits >> (32 * index)) as u32),
            None => self.wave.register(operand, index),
        }
    }
}
