//! The words of the hazard table: sets of targets, sets of instructions, and conditions.

use super::rule::{Encounter, On, Side};
use crate::setting::addresses::LdsUse;
use gcn_flow::{Kinds, Places, Step, Use, VSKIP_BIT};
use gcn_isa::Generation::*;
use gcn_isa::{Condition, Counter, DataType, Family, Feature, Flags, Generation, Name};
use gcn_isa::{Op, Pipeline, Portion, Setting, Target, Waits, WaveSize};

fn generation(target: Target) -> Generation {
    target.processor().generation()
}

fn is_generic(target: Target) -> bool {
    target.processor().generic_version().is_some()
}

pub const GFX6: On = |it| generation(it) == Gfx6;
pub const GFX6_7: On = |it| generation(it) <= Gfx7;
pub const GFX6_9: On = |it| generation(it) <= Gfx9;
pub const GFX7_9: On = |it| GFX6_9(it) && !GFX6(it);
pub const GFX8_9: On = |it| matches!(generation(it), Gfx8 | Gfx9);
pub const GFX9: On = |it| generation(it) == Gfx9;
pub const GFX7_TO_90A: On = |it| GFX6_9(it) && !GFX6(it) && !CDNA3_4(it);
pub const GFX908: On = |it| it.processor().has(Feature::Mai) && !CDNA2_4(it);
pub const GFX90A: On = |it| CDNA2_4(it) && !CDNA3_4(it);
pub const GFX942: On = |it| CDNA3_4(it) && !GFX950(it);
/// With the generic target, which HIP loads there.
pub const GFX950: On = |it| it.processor().has(Feature::Cdna4) || GFX9_4_GENERIC(it);
const GFX9_4_GENERIC: On = |it| CDNA3_4(it) && is_generic(it);
pub const CDNA2_4: On = |it| it.processor().has(Feature::Cdna2);
pub const CDNA3_4: On = |it| it.processor().has(Feature::Cdna3);
pub const GFX6_11: On = |it| generation(it) <= Gfx11;
pub const SCALAR_STORES: On = |it| GFX8_9(it) || GFX10_1(it);
pub const GFX10: On = |it| generation(it) == Gfx10;
pub const GFX10_1: On = |it| GFX10(it) && !it.processor().has(Feature::Rdna2);
pub const GFX11_0: On = |it| generation(it) == Gfx11 && !it.processor().has(Feature::Rdna35);
pub const GFX11: On = |it| generation(it) == Gfx11;
pub const EXPORT_PRIORITY_BUG: On = |it| it.processor().has(Feature::ExportPriorityBug);
pub const GFX11_WAVE64: On = |it| generation(it) == Gfx11 && it.wave_size == WaveSize::Wave64;
pub const GFX11_12: On = |it| matches!(generation(it), Gfx11 | Gfx12);
pub const GFX11_ON: On = |it| (Gfx11..=Gfx12_5).contains(&generation(it));
pub const GFX12_0: On = |it| generation(it) == Gfx12;
pub const GFX12_ON: On = |it| generation(it) >= Gfx12;
pub const GFX12_5: On = |it| generation(it) == Gfx12_5;
pub const GFX10_1_AND_11_ON: On = |it| GFX10_1(it) || GFX11_ON(it);
pub const XNACK: On = |it| match it.id.xnack {
    Setting::Any | Setting::On => true,
    Setting::Off => false,
    Setting::Unsupported => GFX12_5(it),
};
pub const XNACK_GFX8_9: On = |it| XNACK(it) && GFX8_9(it);

pub const ANY: Side = Side::of(Kinds::all());
pub const SALU: Side = Side::of(Kinds::SALU);
pub const CONTROL: Side = Side::of(Kinds::CONTROL);
pub const BRANCH: Side = Side::of(Kinds::BRANCH);
pub const TRANSFER: Side = Side::of(Kinds::TRANSFER);
pub const SMEM: Side = Side::of(Kinds::SMEM);
/// With matrix instructions.
pub const VALU: Side = Side::of(Kinds::VALU);
pub const PLAIN_VALU: Side = Side::of(Kinds::PLAIN_VALU);
pub const TRANS: Side = Side::of(Kinds::TRANSCENDENTAL);
pub const DUAL: Side = Side::of(Kinds::DUAL);
pub const PACKED: Side = Side::of(Kinds::PACKED);
pub const SELECTING: Side = Side::of(Kinds::SELECTING);
pub const DPP: Side = Side::of(Kinds::DPP);
pub const INTERP: Side = Side::of(Kinds::INTERPOLATION);
pub const MATRIX: Side = Side::of(Kinds::MATRIX);
pub const VMEM: Side = Side::of(Kinds::VMEM);
pub const BUFFER: Side = Side::of(Kinds::BUFFER);
pub const IMAGE: Side = Side::of(Kinds::IMAGE);
pub const DS: Side = Side::of(Kinds::DS);
pub const LDS_DIRECT: Side = Side::of(Kinds::LDS_DIRECT);
pub const EXPORT: Side = Side::of(Kinds::EXPORT);
pub const MEMORY: Side = VMEM.or(DS);

pub const READ_LANE: Side = VALU.only(reads_lane);
pub const NO_LANE_READ: Side = VALU.only(|op| !reads_lane(op));
pub const WRITE_LANE: Side = VALU.only(|op| op.family() == Family::WriteLane);
pub const SELECT_LANE: Side = VALU.only(|op| matches!(op.family(), Family::ReadLane | Family::WriteLane));
pub const ANY_LANE: Side = VALU.only(|op| reads_lane(op) || op.family() == Family::WriteLane);
pub const SWAP_LANES: Side = VALU.only(|op| op.family() == Family::SwapLanes);
pub const PERMUTE_LANES: Side = VALU.only(|op| matches!(op.family(), Family::PermuteLanes | Family::SwapLanes));
pub const CMPX: Side = VALU.only(|op| op.has(Flags::TO_EXEC));
pub const DIV_FMAS: Side = VALU.only(|op| op.family() == Family::DivideFma);
pub const DOT: Side = VALU.only(is_dot);
pub const NO_DOT: Side = PLAIN_VALU.only(|op| !is_dot(op));
pub const ACC_READ: Side = VALU.only(|op| op == Op::VAccvgprReadB32);
pub const ACC_WRITE: Side = VALU.only(|op| op == Op::VAccvgprWriteB32);
pub const MFMA_OR_ACC_WRITE: Side = VALU.only(|op| is_matrix(op) || op == Op::VAccvgprWriteB32);
pub const VCC_BRANCH: Side =
    BRANCH.only(|op| matches!(op.family(), Family::Branch(Condition::VccZero | Condition::VccNonzero)));
pub const REAL_VALU: Side = VALU.only(|op| op != Op::VNop);
pub const REAL_SALU: Side = SALU.only(|op| !op.is_wait() && op != Op::SVersion);
pub const STORE: Side = VMEM.reads(Places::VECTOR).through(&[Name::Vdata]);
pub const WIDE_STORE: Side = STORE.when(|it| has_wide_data(it) && it.operand(Name::Soffset).is_none());
pub const WIDE_STORE_WITH_OFFSET: Side = STORE.when(|it| has_wide_data(it) && it.operand(Name::Soffset).is_some());
pub const SCALAR_STORE: Side = SMEM.only(|op| op.family() == Family::Store);
pub const SCALAR_BUFFER: Side = SMEM.only(|op| op.has(Flags::BUFFER));
pub const WRITE_BACK: Side = SMEM.only(|op| op == Op::SDcacheWb);
pub const END: Side = CONTROL.only(|op| op.family() == Family::End);
pub const TRAP_RETURN: Side = SALU.only(|op| op.family() == Family::ReturnFromTrap);
pub const DEALLOC_VGPRS: Side = CONTROL.only(|op| op == Op::SSendmsg).when(frees_vgprs);
pub const GETREG: Side = SALU.reads(Places::HARDWARE);
/// Between memory and LDS.
pub const COPY: Side = VMEM.when(reaches_lds);
pub const TENSOR: Side = VMEM.only(|op| op.has(Flags::TENSOR));
pub const ASYNC_ARRIVAL: Side = DS.only(|op| op.has(Flags::ASYNC));
pub const WAVE_SYNC: Side = DS.only(|op| op.family() == Family::WaveSync);
/// Anything but what is itself inserted between instructions.
pub const WORK: Side = ANY.only(|op| !is_padding(op));

pub const XDL: Side = MATRIX.when(|it| it.instruction.pipeline() == Some(Pipeline::Xdl));
pub const NOT_XDL: Side = MATRIX.when(|it| it.instruction.pipeline() != Some(Pipeline::Xdl));
pub const DGEMM: Side = MATRIX.only(is_dgemm);
pub const DGEMM_4X4: Side = MATRIX.only(|op| is_dgemm(op) && matches!(op.family(), Family::Matrix(4, 4, _)));
pub const RESULT: Side = MATRIX.writes(Places::VECTOR);
/// The operands that hold A, B, a sparse index and scales.
pub const FACTORS: &[Name] = &[Name::Src0, Name::Src1, Name::IndexKey, Name::Scale0, Name::Scale1];
/// Those without the scales.
pub const UNSCALED: &[Name] = &[Name::Src0, Name::Src1, Name::IndexKey];
/// The operands that hold C.
pub const ADDEND: &[Name] = &[Name::Src2, Name::Vdst];
pub const SOURCES: &[Name] = &[Name::Src0, Name::Src1, Name::Src2, Name::Scale0, Name::Scale1];
/// D, A, B and a sparse index.
pub const WMMA_OPERAND: Side = MATRIX.uses(Places::VGPR).through(&[Name::Vdst, Name::Src0, Name::Src1, Name::IndexKey]);

/// A wait until this `Counter` is 0.
pub const fn drain<const COUNTER: u8>() -> Side {
    ANY_WAIT.when(|step| step.waits.is_zero(COUNTER))
}

pub const NO_LOADS: Side = drain::<{ Counter::Load as u8 }>();
pub const NO_STORES: Side = drain::<{ Counter::Store as u8 }>();
pub const NO_LGKM: Side = drain::<{ Counter::Lds as u8 }>();
pub const VA_VDST: Side = drain::<{ Counter::VaVdst as u8 }>();
pub const VM_VSRC: Side = drain::<{ Counter::VmVsrc as u8 }>();
pub const SA_SDST: Side = drain::<{ Counter::SaSdst as u8 }>();
pub const VA_SDST: Side = drain::<{ Counter::VaSdst as u8 }>();
pub const VA_VCC: Side = drain::<{ Counter::VaVcc as u8 }>();
pub const ANY_WAIT: Side = SALU.or(CONTROL).only(Op::is_wait);
pub const NO_WAIT: Side = ANY.only(|op| !waits_for_counter(op));
/// What lets all VALU results land.
pub const VALU_DRAINS: &[Side] = &[VA_VDST, MEMORY.or(EXPORT), LDS_DIRECT.when(|it| own_wait(it) == 0)];

fn is_padding(op: Op) -> bool {
    op.is_wait() || matches!(op, Op::SNop | Op::VNop | Op::SDelayAlu | Op::SClause)
}

fn waits_for_counter(op: Op) -> bool {
    op.is_wait() && !matches!(op, Op::SWaitIdle | Op::SWaitEvent)
}

fn reads_lane(op: Op) -> bool {
    matches!(op.family(), Family::ReadLane | Family::ReadFirstLane)
}

fn is_dot(op: Op) -> bool {
    matches!(op.family(), Family::Dot(_))
}

fn is_matrix(op: Op) -> bool {
    matches!(op.family(), Family::Matrix(..))
}

pub fn is_dgemm(op: Op) -> bool {
    is_matrix(op) && op.involves(DataType::F64)
}

pub fn is_accvgpr_move(op: Op) -> bool {
    matches!(op, Op::VAccvgprReadB32 | Op::VAccvgprWriteB32)
}

pub fn is_buffer_load(step: Step) -> bool {
    step.is(Kinds::BUFFER) && step.family() == Family::Load
}

/// The data of a store that is wider than 64 bits, and that is read late.
fn has_wide_data(step: Step) -> bool {
    let is_read_late = !step.is(Kinds::IMAGE) || step.is_set(Name::R128);
    is_read_late && step.operand(Name::Vdata).is_some_and(|data| data.count() > 2)
}

pub fn reaches_vskip(step: Step) -> bool {
    step.hardware_bits().contains(&VSKIP_BIT)
}

/// Setting the whole register is mostly for the sake of its other fields.
pub fn sets_vskip(step: Step) -> bool {
    reaches_vskip(step) && step.hardware_bits() != (0..32)
}

// Hardware registers of GFX12.
const STATUS: Places = Places::hardware(2);
pub const STATE_PRIV: Places = Places::hardware(4);
/// EXCP_FLAG_PRIV and EXCP_FLAG_USER.
const EXCEPTION_FLAGS: Places = Places::hardware(17).hull(Places::hardware(18));
const SCRATCH_BASE: Places = Places::hardware(20).hull(Places::hardware(21));
/// XNACK_STATE_PRIV and XNACK_MASK.
const XNACK_STATE: Places = Places::hardware(33).hull(Places::hardware(34));

/// The SGPRs whose numbers the scratch base once had, and which gfx1250 forwards in its place.
pub const OLD_FLAT_SCRATCH: Places = Places::new(102, 2);
/// `src_flat_scratch_base_lo` and `_hi`.
const FLAT_SCRATCH_BASE: Places = Places::new(230, 2);

pub fn gets_state(step: Step) -> bool {
    step.reads(STATUS) || step.reads(STATE_PRIV)
}

pub fn gets_status(step: Step) -> bool {
    gets_state(step) || step.reads(EXCEPTION_FLAGS)
}

pub fn needs_idle_wave(step: Step) -> bool {
    gets_status(step) || step.reads(SCRATCH_BASE) || step.reads(XNACK_STATE) || step.writes(XNACK_STATE)
}

pub fn reads_scratch_base(step: Step) -> bool {
    step.reads(FLAT_SCRATCH_BASE) || step.reads(SCRATCH_BASE)
}

fn frees_vgprs(step: Step) -> bool {
    const MESSAGE: u64 = 3;
    step.field(Name::Simm16) == Some(MESSAGE)
}

/// The most tensor operations that may be in flight when another starts.
pub const TENSOR_DEPTH: u8 = 10;

pub fn has_lowest_priority(step: Step) -> bool {
    step.op() == Op::SSetprio && !step.is_set(Name::Simm16)
}

/// It writes a part of its destination other than the low end.
pub fn selects_destination(step: Step) -> bool {
    const DWORD: u64 = 6;
    if step.is(Kinds::PACKED) {
        return false;
    }
    if writes_high_half(step) || step.field(Name::DstSel).is_some_and(|part| part != DWORD) {
        return true;
    }
    let op = step.op();
    let is_to_fp4 = op.result_type() == Some(DataType::Fp4);
    let is_stochastic = op.has(Flags::STOCHASTIC);
    // LLVM counts these whichever byte they write.
    if is_to_fp4 && is_stochastic {
        return true;
    }
    let Some(selected) = step.field(Name::OpSel) else { return false };
    let is_to_one_float8 = is_stochastic && matches!(op.result_type(), Some(DataType::Fp8 | DataType::Bf8));
    // Two bits choose a byte. Otherwise the destination's bit follows those of the sources.
    let first_bit = if is_to_fp4 || is_to_one_float8 { 2 } else { source_count(step) };
    selected >> first_bit != 0
}

fn source_count(step: Step) -> usize {
    [Name::Src0, Name::Src1, Name::Src2].into_iter().filter(|&name| step.field(name).is_some()).count()
}

pub fn writes_high_half(step: Step) -> bool {
    step.uses.first().is_some_and(|it| it.portion == Portion::HighHalf)
}

/// The bit that says so in a packed instruction is the one that selects the destination in others.
pub fn selects_high_source(step: Step) -> bool {
    step.field(Name::OpSelHi).is_some_and(|selected| selected & 1 != 0)
}

pub fn overwrites_own_source(step: Step) -> bool {
    let is_source = |places: Places| step.uses.iter().any(|it| it.reads && it.places.overlaps(places));
    step.uses.iter().any(|it| it.writes && is_source(it.places))
}

/// Compilers take a load to one half to read its destination, for the sake of the other half.
pub fn loads_half(step: Step) -> bool {
    is_load(step) && step.uses.iter().any(|it| it.writes && it.portion != Portion::Whole)
}

pub fn is_load(step: Step) -> bool {
    step.is(Kinds::RETURNING)
}

/// A load to LDS is a store there.
pub fn is_store_or_atomic(step: Step) -> bool {
    matches!(step.family(), Family::Store | Family::Atomic(_)) || LdsUse::of(step).is_some()
}

pub fn reaches_lds(step: Step) -> bool {
    step.is(Kinds::DS) || LdsUse::of(step).is_some()
}

pub fn writes_half_of_vcc(step: Step) -> bool {
    step.uses.iter().any(|it| it.writes && it.places.count() == 1 && Places::VCC.overlaps(it.places))
}

pub fn writes_all_of_vcc(step: Step) -> bool {
    step.uses.iter().any(|it| it.writes && it.places.contains(Places::VCC))
}

pub fn has_long_address_list(step: Step) -> bool {
    step.instruction.size() >= 16
}

pub fn has_odd_offset(step: Step) -> bool {
    step.field(Name::Offset).is_some_and(|offset| offset & 6 != 0)
}

pub fn is_float_atomic(step: Step) -> bool {
    step.op().is_atomic() && step.op().result_type().is_some_and(DataType::is_float)
}

pub fn waits_for_nothing_in_flight(step: Step) -> bool {
    *step.waits != Waits::NONE && [Counter::Load, Counter::Lds].iter().all(|&counter| step.waits.get(counter) == 0)
}

pub fn is_same_range(it: &Encounter) -> bool {
    it.operands.is_some_and(|(earlier, later)| earlier.places == later.places)
}

pub fn is_other_range(it: &Encounter) -> bool {
    !is_same_range(it)
}

/// No SALU instruction in between has made a new value of it, for which that would have waited.
pub fn is_still_its_result(it: &Encounter) -> bool {
    let Some((_, read)) = it.operands else { return true };
    let between = it.first.index + 1..it.second.index;
    let is_straight = between.end.checked_sub(between.start) == Some(it.elapsed.wait_states.into())
        && it.body.graph.block_of(it.first.index) == it.body.graph.block_of(it.second.index);
    if !is_straight {
        return true;
    }
    let renews = |step: Step| {
        let replaces_it = step.uses.iter().any(|it| it.writes && it.places.contains(read.places));
        step.is(Kinds::SALU) && replaces_it && step.reads(read.places)
    };
    !it.body.steps(between).any(renews)
}

/// The other half of the dual instruction has, in the same position, another VGPR that is also even or also odd.
pub fn shares_parity(it: &Encounter) -> bool {
    let Some((_, read)) = it.operands else { return false };
    let is_rival = |other: &&Use| other.operand == read.operand && Places::VGPR.contains(other.places);
    let mut rivals = it.second.uses.iter().filter(is_rival).map(|other| other.places.start);
    rivals.any(|rival| rival != read.places.start && rival % 2 == read.places.start % 2)
}

pub fn is_lone_access(it: &Encounter) -> bool {
    super::history::stands_alone(it.body, it.second)
}

pub fn is_same_operation(it: &Encounter) -> bool {
    it.first.op() == it.second.op()
}

pub fn is_same_address(it: &Encounter) -> bool {
    [Name::Sbase, Name::Vaddr, Name::Saddr, Name::Srsrc, Name::Soffset, Name::Offset]
        .into_iter()
        .all(|name| it.first.field(name) == it.second.field(name))
}

/// Whether all that lies between the two is one such operation.
pub fn is_parted_by(it: &Encounter, is_such: fn(Op) -> bool) -> bool {
    let between = it.body.step(it.first.index + 1).filter(|between| between.index + 1 == it.second.index);
    between.is_some_and(|between| is_such(between.op()))
}

/// A direct LDS load may leave more VALU instructions outstanding than have come since the producer.
pub fn outruns_valu(it: &Encounter) -> bool {
    own_wait(it.second) > it.elapsed.valus_behind(it.first).into()
}

pub fn own_wait(load: Step) -> u64 {
    load.field(Name::WaitVdst).or(load.field(Name::WaitVaVdst)).unwrap_or(0)
}

/// Another operand of the consumer is a result from just before the producer, and EXEC changed between the two.
pub fn straddles_exec_change(it: &Encounter) -> bool {
    const SIGHT: usize = 64;
    let is_straight = (it.first.index + 1..it.first.index + SIGHT).contains(&it.second.index);
    let since = it.body.steps(it.first.index..if is_straight { it.second.index } else { it.first.index + 1 });
    let sources = it.second.uses.iter().filter(|source| source.reads && Places::VGPR.overlaps(source.places));
    let sure_results = since.clone().flat_map(|step| step.uses).filter(|it| it.writes && !it.is_widened);
    let older = sources.filter(|source| !sure_results.clone().any(|result| result.places.overlaps(source.places)));
    if older.clone().next().is_none() {
        return false;
    }
    let is_drain =
        |step: &Step| step.is(Kinds::VMEM | Kinds::DS | Kinds::EXPORT) || step.waits.get(Counter::VaVdst) == 0;
    // Each with whether EXEC changes after it, and the VALU instructions that follow.
    let mut due = vec![(it.first.index, false, 0)];
    for _ in 0..SIGHT {
        let Some((later, has_changed, valus)) = due.pop() else { return false };
        if it.assumes_worst && it.body.before(later).nth(SIGHT).is_some() {
            return true;
        }
        for step in
            it.body.before(later).take(SIGHT).filter_map(|index| it.body.step(index)).filter(|step| !is_drain(step))
        {
            if !step.is(Kinds::VALU) {
                let changes_exec = step.is(Kinds::SALU) && step.writes(Places::EXEC);
                due.push((step.index, has_changed || changes_exec, valus));
                continue;
            }
            let gives_source = older.clone().any(|source| step.writes(source.places));
            if gives_source && has_changed {
                return true;
            }
            if !gives_source && valus < 2 {
                due.push((step.index, has_changed, valus + 1));
            }
        }
    }
    it.assumes_worst
}
