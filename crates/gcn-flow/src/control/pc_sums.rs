//! What scalar registers hold while code adds a distance to the program counter.

use gcn_isa::{Access, Instruction, Name, Operand, OperandValue, RegisterFile, Registers, Unit};
use gcn_semantics::{LaneQuery, Operator, Transform, Wave, Word, evaluate};

/// Which part of a 64-bit distance a literal holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Low,
    High,
    Whole,
}

/// An instruction whose literal is a part of the distance, less `bias`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Carrier {
    pub offset: usize,
    pub part: Part,
    pub bias: i64,
}

/// 32 bits that came from a literal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Literal {
    pub bits: u32,
    pub carrier: Carrier,
}

/// The high word of a distance, with the offset of the instruction that has it as a literal of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct HighWord {
    pub bits: u32,
    pub offset: Option<usize>,
}

/// A word on the way to a sum. Each `Literal` here is the low word of the distance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Term {
    /// It has nothing to do with the program counter.
    Unrelated,
    Constant(u32),
    Literal(Literal),
    /// A literal that is to be subtracted, as its magnitude.
    Negated(Literal),
    PcLow,
    PcHigh,
    /// The high word of the program counter with that of the distance, but no carry yet.
    AwaitingCarry(HighWord),
    Carry(Literal),
    /// Of subtracting a `Negated`.
    Borrow(Literal),
    SumLow(Literal),
    SumHigh(Literal, HighWord),
    /// It comes of the program counter in some other way.
    Unexplained,
}

impl Term {
    fn is_unrelated(self) -> bool {
        matches!(self, Term::Unrelated | Term::Constant(_) | Term::Literal(_) | Term::Negated(_))
    }

    fn as_constant(self) -> Option<u32> {
        match self {
            Term::Constant(bits) | Term::Literal(Literal { bits, .. }) => Some(bits),
            _ => None,
        }
    }

    /// For the operators whose sides can change places.
    fn commuted(self, operator: Operator, other: Term) -> Option<Term> {
        use Term::*;
        Some(match (operator, self, other) {
            (Operator::Add, Literal(mut literal), Constant(amount)) => {
                literal.bits = literal.bits.wrapping_add(amount);
                literal.carrier.bias += i64::from(amount as i32);
                Literal(literal)
            }
            (Operator::Add, PcLow, Literal(low)) => SumLow(low),
            (Operator::Carry, PcLow, Literal(low)) => Carry(low),
            (Operator::Add, PcHigh, Constant(bits)) => AwaitingCarry(HighWord { bits, offset: None }),
            (Operator::Add, PcHigh, Literal(high)) if high.carrier.bias == 0 => {
                AwaitingCarry(HighWord { bits: high.bits, offset: Some(high.carrier.offset) })
            }
            (Operator::Add, AwaitingCarry(high), Carry(low)) => SumHigh(low, high),
            _ => return None,
        })
    }
}

impl Word for Term {
    fn constant(bits: u32) -> Term {
        Term::Constant(bits)
    }

    fn apply(self, operator: Operator, other: Term) -> Term {
        use Term::*;
        if let Some(term) = self.commuted(operator, other).or_else(|| other.commuted(operator, self)) {
            return term;
        }
        let no_high_word = HighWord { bits: 0, offset: None };
        match (operator, self, other) {
            // To subtract a magnitude is to add the negative distance, whose high word is all ones.
            (Operator::Subtract, Constant(0), Literal(low)) if (low.bits as i32) < 0 => Negated(low),
            (Operator::Subtract, PcLow, Negated(low)) => SumLow(low),
            (Operator::Less, PcLow, Negated(low)) => Borrow(low),
            (Operator::Subtract, PcHigh, Constant(0)) => AwaitingCarry(no_high_word),
            (Operator::Subtract, AwaitingCarry(high), Borrow(low)) if high == no_high_word => {
                SumHigh(low, HighWord { bits: u32::MAX, offset: None })
            }
            // `s_abs_i32` asks for the sign.
            (Operator::LessSigned, ..) if let (Some(a), Some(b)) = (self.as_constant(), other.as_constant()) => {
                Constant(a.apply(operator, b))
            }
            _ if self.is_unrelated() && other.is_unrelated() => Unrelated,
            _ => Unexplained,
        }
    }

    fn transform(self, transform: Transform) -> Term {
        match (transform, self) {
            // GFX12 gives 48 bits of the program counter, which compilers then extend.
            (Transform::SignExtend(16), Term::PcHigh) => self,
            _ if self.is_unrelated() => Term::Unrelated,
            _ => Term::Unexplained,
        }
    }

    fn select(self, if_set: Term, if_zero: Term) -> Term {
        match self {
            Term::Constant(0) => if_zero,
            Term::Constant(_) => if_set,
            _ if [self, if_set, if_zero].into_iter().all(Term::is_unrelated) => Term::Unrelated,
            _ => Term::Unexplained,
        }
    }
}

/// The scalar registers and SCC, each as a single register. Those that are left out are [`Term::Unrelated`].
#[derive(Default)]
pub(super) struct Terms {
    held: Vec<(Registers, Term)>,
    /// Of the instruction that is being evaluated.
    offset: usize,
}

pub(super) fn scalar(first: u16) -> Registers {
    Registers { file: RegisterFile::Scalar, first, count: 1 }
}

const SCC: Registers = Registers { file: RegisterFile::Scc, first: 0, count: 1 };

impl Terms {
    pub fn with_pc_in(pair: u16) -> Terms {
        Terms { held: vec![(scalar(pair), Term::PcLow), (scalar(pair + 1), Term::PcHigh)], offset: 0 }
    }

    pub fn get(&self, register: Registers) -> Term {
        self.held.iter().find(|it| it.0 == register).map_or(Term::Unrelated, |it| it.1)
    }

    /// Takes in an instruction, and returns the words of its scalar result with their registers.
    pub fn advance(&mut self, instruction: &Instruction, offset: usize) -> Vec<(u16, Term)> {
        self.offset = offset;
        let outcome = if instruction.unit() == Unit::Salu { evaluate(instruction, self) } else { None };
        for operand in instruction.operands().filter(|it| it.access != Access::Read) {
            if let OperandValue::Registers(written) = operand.value {
                self.held.retain(|it| !written.overlaps(it.0));
            }
        }
        let Some(outcome) = outcome else { return Vec::new() };
        self.held.extend(outcome.flag.map(|flag| (SCC, flag)));
        let destination = instruction.operand(Name::Sdst).map(|it| it.value);
        let (Some(result), Some(OperandValue::Registers(destination))) = (outcome.result, destination) else {
            return Vec::new();
        };
        let written: Vec<_> = (destination.first..).zip(result.iter()).collect();
        self.held.extend(written.iter().map(|&(register, term)| (scalar(register), term)));
        written
    }
}

impl Wave for Terms {
    type Word = Term;

    fn register(&self, operand: &Operand, index: u8) -> Term {
        let OperandValue::Registers(registers) = operand.value else { return Term::Unrelated };
        self.get(Registers { first: registers.first + u16::from(index), count: 1, ..registers })
    }

    fn constant(&self, operand: &Operand, index: u8, bits: u32) -> Term {
        if index != 0 || !matches!(operand.value, OperandValue::Literal(_)) {
            return Term::Constant(bits);
        }
        let part = if operand.ty.bits() == 64 { Part::Whole } else { Part::Low };
        Term::Literal(Literal { bits, carrier: Carrier { offset: self.offset, part, bias: 0 } })
    }

    fn ask(&self, _: LaneQuery<Term>) -> Term {
        Term::Unrelated
    }
}
