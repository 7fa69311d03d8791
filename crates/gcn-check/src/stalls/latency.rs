//! How many cycles after its issue the result of an ALU instruction can be used, as LLVM is seen to count them.

use gcn_flow::{FormTable, Kinds, Step, Use};
use gcn_isa::{DataType, Dialect, Family, Feature, Flags, Generation, Name, Op, Target};

/// The processors and releases that have one set of latencies. Each is a column of the rows.
#[derive(Clone, Copy)]
enum Model {
    /// Also GFX12.0 to LLVM 22.
    Gfx11,
    Gfx12,
    Gfx1250OfLlvm22,
    Gfx1250,
    Gfx1251,
}

impl Model {
    fn of(target: Target) -> Model {
        let is_llvm_24 = target.dialect == Dialect::Llvm24;
        match target.processor().generation() {
            Generation::Gfx12_5 if !is_llvm_24 => Model::Gfx1250OfLlvm22,
            Generation::Gfx12_5 if target.processor().has(Feature::Gfx1251Latencies) => Model::Gfx1251,
            Generation::Gfx12_5 => Model::Gfx1250,
            Generation::Gfx12 | Generation::Gfx13 if is_llvm_24 => Model::Gfx12,
            _ => Model::Gfx11,
        }
    }
}

/// The cycles in each [`Model`].
type Row = [u8; 5];

/// For the lane mask that an instruction writes beside its result.
pub(super) const CARRY_LATENCY: u8 = 2;

const USUAL_LATENCY: u8 = 5;

const USUAL: Row = [USUAL_LATENCY; 5];
const SCALAR_FLOAT: Row = [4, 4, 4, 4, 4];
const SCALAR_INTEGER: Row = [2, 2, 2, 2, 2];
const SLOW_MATRIX: Row = [5, 5, 16, 16, 16];
const MATRIX: Row = [5, 5, 8, 8, 8];
const SCALAR_TRANSCENDENTAL: Row = [7, 8, 8, 8, 8];
const DOUBLE_TRANSCENDENTAL: Row = [40, 40, 38, 38, 6];
const TRANSCENDENTAL: Row = [10, 9, 7, 8, 8];
const TWO_WORDS: Row = [6, 6, 7, 6, 5];
const DOUBLE: Row = [38, 38, 32, 37, 5];
const SLOW_DOUBLE: Row = [38, 38, 32, 37, 6];
const WORD_PRODUCT: Row = [8, 8, 11, 8, 8];
const QUAD_DIFFERENCES: Row = [8, 8, 6, 6, 6];

/// For the instructions of one target.
pub(super) struct Latencies {
    model: Model,
    by_form: FormTable<u8>,
}

impl Latencies {
    pub fn new(target: Target) -> Latencies {
        Latencies { model: Model::of(target), by_form: FormTable::default() }
    }

    pub fn of(&mut self, step: Step, result: &Use) -> u8 {
        if result.operand == Name::Sdst && step.operand(Name::Vdst).is_some() {
            return CARRY_LATENCY;
        }
        // Only a half on `f64` is slow.
        if step.is(Kinds::DUAL) && result.places.count() == 1 {
            return USUAL_LATENCY;
        }
        let cycles = self.by_form.get(step.instruction, || row(step)[self.model as usize]);
        if !step.op().involves(DataType::AnySmallFloat) {
            return cycles;
        }
        let has_8_bits = |name| step.operand(name).is_some_and(|it| it.count() == 16);
        if has_8_bits(Name::Src0) || has_8_bits(Name::Src1) { 2 * cycles } else { cycles }
    }
}

fn row(step: Step) -> Row {
    let op = step.op();
    if step.is(Kinds::SALU) {
        let is_on_floats = op.involves(DataType::F32) || op.involves(DataType::F16);
        return if is_on_floats || op == Op::SGetBarrierState { SCALAR_FLOAT } else { SCALAR_INTEGER };
    }
    if step.is(Kinds::MATRIX) {
        let is_slow = matches!(op.source_type(), Some(DataType::Any4 | DataType::Any8 | DataType::F32));
        return if is_slow { SLOW_MATRIX } else { MATRIX };
    }
    if step.is(Kinds::TRANSCENDENTAL) {
        if step.field(Name::Sdst).is_some() {
            return SCALAR_TRANSCENDENTAL;
        }
        return if op.involves(DataType::F64) { DOUBLE_TRANSCENDENTAL } else { TRANSCENDENTAL };
    }
    if op.involves(DataType::F64) {
        return row_for_doubles(op);
    }
    match op.source_type() {
        Some(DataType::B64 | DataType::U64 | DataType::I64) => row_for_long_integers(op),
        Some(DataType::U32 | DataType::I32) if multiplies(op) => WORD_PRODUCT,
        _ if op.family() == Family::Swap => TWO_WORDS,
        _ if matches!(op, Op::VQsadPkU16U8 | Op::VMqsadU32U8) => QUAD_DIFFERENCES,
        _ => USUAL,
    }
}

fn multiplies(op: Op) -> bool {
    matches!(op.family(), Family::Multiply | Family::MultiplyHigh | Family::MultiplyAdd)
}

fn row_for_doubles(op: Op) -> Row {
    if op.has(Flags::TO_EXEC) || matches!(op, Op::VFmaakF64 | Op::VFmamkF64) {
        return TWO_WORDS;
    }
    let is_slow = matches!(op.family(), Family::Convert | Family::DivideScale | Family::DivideFma);
    if is_slow || op.has(Flags::PACKED) { SLOW_DOUBLE } else { DOUBLE }
}

fn row_for_long_integers(op: Op) -> Row {
    match op.family() {
        Family::Compare(_) | Family::Move | Family::Add | Family::Subtract => TWO_WORDS,
        Family::ShiftLeft | Family::ShiftRight => TWO_WORDS,
        Family::Min | Family::Max => DOUBLE,
        Family::Multiply => SLOW_DOUBLE,
        Family::ShiftAdd if op.has(Flags::PACKED) => SLOW_DOUBLE,
        _ => USUAL,
    }
}
