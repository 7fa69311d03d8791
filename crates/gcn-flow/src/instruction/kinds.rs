//! The kinds of instruction that rules speak of. All instructions of one form are of the same kinds.

use gcn_isa::{BarrierStep, Family, Flags, Flow, Instruction, Name, Op, Portion, Unit};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Kinds: u32 {
        const SALU = 1;
        /// Branches, waits, messages and no-ops.
        const CONTROL = 1 << 1;
        const SMEM = 1 << 2;
        /// Vector ALU operations, but for those on matrices.
        const PLAIN_VALU = 1 << 3;
        const MATRIX = 1 << 4;
        const LDS_DIRECT = 1 << 5;
        const DS = 1 << 6;
        const BUFFER = 1 << 7;
        const IMAGE = 1 << 8;
        const FLAT = 1 << 9;
        /// Global and scratch instructions.
        const SEGMENT = 1 << 10;
        const EXPORT = 1 << 11;

        // These come on top of one of the above.
        const INTERPOLATION = 1 << 12;
        const TRANSCENDENTAL = 1 << 13;
        const DPP = 1 << 14;
        const BRANCH = 1 << 15;
        /// A call, a return or another jump through registers.
        const TRANSFER = 1 << 16;
        /// A memory instruction with a result in registers.
        const RETURNING = 1 << 17;
        /// A memory instruction that names an address, unlike a cache operation.
        const ADDRESSED = 1 << 18;
        /// A packed operation, which may leave out a register of a source pair.
        const PACKED = 1 << 19;
        const DUAL = 1 << 20;
        /// A VALU operation that has a way to write only a part of its destination.
        const SELECTING = 1 << 21;
        /// It adds M0 to the number of a register.
        const INDEXED = 1 << 22;
        /// It reads the program counter as a number.
        const READS_PC = 1 << 23;
        /// `s_barrier` and the two halves of a split one.
        const BARRIER = 1 << 24;
        const CLAUSE = 1 << 25;
        const DELAY = 1 << 26;
        const NOP = 1 << 27;
        /// It names another lane of the whole wave.
        const SELECTS_LANE = 1 << 28;

        const VALU = Kinds::PLAIN_VALU.bits() | Kinds::MATRIX.bits();
        const VMEM = Kinds::BUFFER.bits() | Kinds::IMAGE.bits() | Kinds::FLAT.bits() | Kinds::SEGMENT.bits();
    }
}

impl Kinds {
    pub fn of(instruction: &Instruction) -> Kinds {
        let op = instruction.op();
        let mut kinds = match instruction.unit() {
            Unit::Salu => Kinds::SALU,
            Unit::Control => Kinds::CONTROL,
            Unit::Smem => Kinds::SMEM,
            Unit::Valu => Kinds::PLAIN_VALU,
            Unit::Matrix if op.family() == Family::LoadScales => Kinds::PLAIN_VALU,
            Unit::Matrix => Kinds::MATRIX,
            Unit::Interpolation => Kinds::PLAIN_VALU | Kinds::INTERPOLATION,
            Unit::LdsDirect => Kinds::LDS_DIRECT,
            Unit::Ds => Kinds::DS,
            Unit::Buffer => Kinds::BUFFER,
            Unit::Image => Kinds::IMAGE,
            Unit::Flat => Kinds::FLAT,
            Unit::Global | Unit::Scratch => Kinds::SEGMENT,
            Unit::Export => Kinds::EXPORT,
        };
        let has = |name| instruction.field(name).is_some();
        kinds.set(Kinds::TRANSCENDENTAL, instruction.is_transcendental());
        kinds.set(Kinds::DUAL, instruction.is_dual());
        kinds.set(Kinds::INDEXED, op.has(Flags::INDEXED));
        kinds.set(Kinds::SELECTS_LANE, op.has(Flags::NAMES_LANE));
        kinds |= match op.family() {
            Family::GetPc | Family::AddPc => Kinds::READS_PC,
            Family::Barrier(BarrierStep::Whole | BarrierStep::Signal | BarrierStep::Wait) => Kinds::BARRIER,
            Family::Clause => Kinds::CLAUSE,
            Family::Delay => Kinds::DELAY,
            _ => Kinds::empty(),
        };
        kinds.set(Kinds::NOP, op == Op::SNop);
        kinds.set(Kinds::DPP, instruction.is_dpp());
        kinds.set(Kinds::PACKED, kinds.contains(Kinds::PLAIN_VALU) && has(Name::OpSelHi));
        kinds.set(Kinds::SELECTING, kinds.contains(Kinds::PLAIN_VALU) && can_write_a_part(instruction));
        kinds.set(Kinds::BRANCH, matches!(instruction.flow(), Flow::Jump(_) | Flow::ConditionalJump(_)));
        kinds.set(
            Kinds::TRANSFER,
            matches!(instruction.flow(), Flow::Call(_) | Flow::IndirectCall | Flow::IndirectJump),
        );
        if kinds.intersects(Kinds::VMEM | Kinds::DS | Kinds::SMEM) {
            let addresses = [Name::Vaddr, Name::Saddr, Name::Srsrc, Name::Sbase, Name::Addr, Name::Off];
            kinds.set(Kinds::ADDRESSED, addresses.into_iter().any(has));
            kinds.set(Kinds::RETURNING, instruction.operands().any(|operand| operand.access != gcn_isa::Access::Read));
        }
        kinds
    }
}

fn can_write_a_part(instruction: &Instruction) -> bool {
    let has = |name| instruction.field(name).is_some();
    if instruction.op().has(Flags::MIXED) {
        return instruction.operand(Name::Vdst).is_some_and(|result| result.portion == Portion::HighHalf);
    }
    let selects_halves = has(Name::OpSel) && !has(Name::OpSelHi);
    has(Name::DstSel) || selects_halves
}
