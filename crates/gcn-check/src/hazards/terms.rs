//! The words of the hazard table: sets of targets, sets of instructions, and conditions.

use super::matrix::{Pipeline, has_low_rate};
use super::rule::{Encounter, On, Side};
use gcn_flow::{Counter, Kinds, Places, Step, Waits, fits};
use gcn_isa::Generation::*;
use gcn_isa::{Feature, Generation, Name, Portion, Setting, Target, WaveSize};

fn generation(target: Target) -> Generation {
    target.processor().generation()
}

pub const GFX6: On = |it| generation(it) == Gfx6;
pub const GFX6_7: On = |it| generation(it) <= Gfx7;
pub const GFX6_9: On = |it| generation(it) <= Gfx9;
pub const GFX8_9: On = |it| matches!(generation(it), Gfx8 | Gfx9);
pub const GFX9: On = |it| generation(it) == Gfx9;
pub const GFX7_TO_90A: On = |it| GFX6_9(it) && !GFX6(it) && !CDNA3_4(it);
pub const GFX908: On = |it| it.processor().has(Feature::Mai) && !CDNA2_4(it);
pub const GFX90A: On = |it| CDNA2_4(it) && !CDNA3_4(it);
pub const GFX942: On = |it| CDNA3_4(it) && !GFX950(it);
pub const GFX950: On = |it| it.processor().has(Feature::Cdna4);
pub const CDNA2_4: On = |it| it.processor().has(Feature::Cdna2);
pub const CDNA3_4: On = |it| it.processor().has(Feature::Cdna3);
pub const GFX10: On = |it| generation(it) == Gfx10;
pub const GFX10_1: On = |it| GFX10(it) && !it.processor().has(Feature::Rdna2);
pub const GFX11_0: On = |it| generation(it) == Gfx11 && !it.processor().has(Feature::Rdna35);
pub const GFX11_WAVE64: On = |it| generation(it) == Gfx11 && it.wave_size == WaveSize::Wave64;
pub const GFX11_12: On = |it| matches!(generation(it), Gfx11 | Gfx12);
pub const GFX11_ON: On = |it| (Gfx11..=Gfx12_5).contains(&generation(it));
pub const GFX12_0: On = |it| generation(it) == Gfx12;
pub const GFX12_5: On = |it| generation(it) == Gfx12_5;
pub const FULL_RATE_WMMA: On = |it| GFX12_5(it) && !LOW_RATE_WMMA(it);
pub const LOW_RATE_WMMA: On = |it| has_low_rate(it.processor());
pub const GFX10_1_AND_11_ON: On = |it| GFX10_1(it) || GFX11_ON(it);
pub const XNACK: On =
    |it| matches!(it.id.xnack, Setting::Any | Setting::On) || GFX12_5(it) && it.id.xnack != Setting::Off;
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
pub const FLAT: Side = Side::of(Kinds::FLAT);
pub const DS: Side = Side::of(Kinds::DS);
pub const LDS_DIRECT: Side = Side::of(Kinds::LDS_DIRECT);
pub const EXPORT: Side = Side::of(Kinds::EXPORT);
pub const MEMORY: Side = VMEM.or(DS);

pub const READ_LANE: Side = VALU.named(&["v_readlane_b32", "v_readfirstlane_b32"]);
pub const SELECT_LANE: Side = VALU.named(&["v_readlane_b32", "v_writelane_b32"]);
pub const ANY_LANE: Side = VALU.named(&["v_readlane_b32", "v_readfirstlane_b32", "v_writelane_b32"]);
pub const SWAP_LANES: Side = VALU.named(&["v_permlane*_swap_b32"]);
pub const CMPX: Side = VALU.named(&["v_cmpx_*"]);
pub const DOT: Side = VALU.named(&["v_dot*"]);
pub const ACC_READ: Side = VALU.named(&["v_accvgpr_read_b32"]);
pub const ACC_WRITE: Side = VALU.named(&["v_accvgpr_write_b32"]);
pub const MFMA_OR_ACC_WRITE: Side = VALU.named(&["v_mfma_*", "v_accvgpr_write_b32"]);
pub const VCC_BRANCH: Side = BRANCH.named(&["s_cbranch_vcc*"]);
pub const REAL_VALU: Side = VALU.named(&["!v_nop"]);
pub const WIDE_STORE: Side = VMEM.reads(Places::VECTOR).through(&[Name::Vdata]).when(has_exposed_data);

pub const XDL: Side = MATRIX.when(|it| Pipeline::of(it) == Pipeline::Xdl);
pub const NOT_XDL: Side = MATRIX.when(|it| Pipeline::of(it) != Pipeline::Xdl);
pub const DGEMM: Side = MATRIX.named(&["*f64"]);
pub const RESULT: Side = MATRIX.writes(Places::VECTOR);
/// The operands that hold A, B, a sparse index and scales.
pub const FACTORS: &[Name] = &[Name::Src0, Name::Src1, Name::IndexKey, Name::Scale0, Name::Scale1];
/// The operands that hold C.
pub const ADDEND: &[Name] = &[Name::Src2, Name::Vdst];
pub const SOURCES: &[Name] = &[Name::Src0, Name::Src1, Name::Src2, Name::Scale0, Name::Scale1];
pub const RESULT_OR_FACTORS: &[Name] = &[Name::Vdst, Name::Src0, Name::Src1, Name::IndexKey];

/// A wait until this `Counter` is 0.
pub const fn drain<const COUNTER: u8>() -> Side {
    SALU.or(CONTROL).named(&["s_wait*"]).when(|step| step.waits.is_zero(COUNTER))
}

pub const NO_LOADS: Side = drain::<{ Counter::Load as u8 }>();
pub const NO_STORES: Side = drain::<{ Counter::Store as u8 }>();
pub const NO_LGKM: Side = drain::<{ Counter::Lds as u8 }>();
pub const VA_VDST: Side = drain::<{ Counter::VaVdst as u8 }>();
pub const VM_VSRC: Side = drain::<{ Counter::VmVsrc as u8 }>();
pub const SA_SDST: Side = drain::<{ Counter::SaSdst as u8 }>();
pub const VA_SDST: Side = drain::<{ Counter::VaSdst as u8 }>();
pub const VA_VCC: Side = drain::<{ Counter::VaVcc as u8 }>();
pub const ANY_WAIT: Side = SALU.or(CONTROL).named(&["s_wait*"]);
/// What lets all VALU results land.
pub const VALU_DRAINS: &[Side] = &[VA_VDST, MEMORY.or(EXPORT).or(LDS_DIRECT)];

/// The data of a store that is wider than 64 bits, and that is read late.
fn has_exposed_data(step: Step) -> bool {
    step.operand(Name::Vdata).is_some_and(|data| data.count() > 2)
        && step.operand(Name::Soffset).is_none()
        && (!step.is(Kinds::IMAGE) || step.is_set(Name::R128))
}

pub fn sets_vskip(step: Step) -> bool {
    const VSKIP: u64 = 28;
    let field = step.field(Name::Simm16).unwrap_or(0);
    let (offset, size) = (field >> 6 & 31, (field >> 11) + 1);
    // Setting the whole register is mostly for the sake of its other fields.
    size < 32 && (offset..offset + size).contains(&VSKIP)
}

pub fn gets_status(step: Step) -> bool {
    // STATUS, STATE_PRIV, EXCP_FLAG_PRIV and EXCP_FLAG_USER.
    [2, 4, 17, 18].into_iter().any(|number| step.reads(Places::hardware(number)))
}

/// It writes a part of its destination other than the low end.
pub fn selects_destination(step: Step) -> bool {
    const DWORD: u64 = 6;
    let name = step.instruction.mnemonic();
    let sources = step.instruction.operands().filter(|it| it.name.text().starts_with("src")).count();
    let selected = step.field(Name::OpSel).filter(|_| !step.is(Kinds::PACKED)).unwrap_or(0);
    let is_to_byte = fits(name, "v_cvt_sr_*8_f32") || name.starts_with("v_cvt_scalef32_sr_") && name.contains("8_");
    step.field(Name::DstSel).is_some_and(|part| part != DWORD)
        || step.uses.first().is_some_and(|it| it.portion == Portion::HighHalf)
        || selected >> if is_to_byte { 2 } else { sources } != 0
        || name.starts_with("v_cvt_scalef32_") && name.contains("pk_fp4_")
}

/// The bit that says so in a packed instruction is the one that selects the destination in others.
pub fn selects_high_source(step: Step) -> bool {
    step.field(Name::OpSelHi).is_some_and(|selected| selected & 1 != 0)
}

pub fn overwrites_own_source(step: Step) -> bool {
    let is_source = |places: Places| step.uses.iter().any(|it| !it.writes && it.places.overlaps(places));
    step.uses.iter().any(|it| it.writes && is_source(it.places))
}

pub fn is_load(step: Step) -> bool {
    step.is(Kinds::RETURNING)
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
    ["_atomic_fcmpswap", "_atomic_fmin", "_atomic_fmax"].iter().any(|part| step.instruction.mnemonic().contains(part))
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
    let is_straight = it.second.index.checked_sub(it.first.index + 1) == Some(it.elapsed.wait_states.into())
        && it.body.graph.block_of(it.first.index) == it.body.graph.block_of(it.second.index);
    let renews = |step: Step, places| {
        step.is(Kinds::SALU) && step.uses.iter().any(|it| it.writes && it.places.contains(places)) && step.reads(places)
    };
    !(is_straight
        && it.operands.is_some_and(|(_, read)| {
            it.body.steps(it.first.index + 1..it.second.index).any(|step| renews(step, read.places))
        }))
}

pub fn is_lone_access(it: &Encounter) -> bool {
    super::history::stands_alone(it.body, it.second)
}

pub fn is_same_operation(it: &Encounter) -> bool {
    it.first.instruction.mnemonic() == it.second.instruction.mnemonic()
}

pub fn is_same_address(it: &Encounter) -> bool {
    [Name::Sbase, Name::Vaddr, Name::Saddr, Name::Srsrc, Name::Soffset, Name::Offset]
        .into_iter()
        .all(|name| it.first.field(name) == it.second.field(name))
}

/// Whether all that lies between the two is one instruction with such a name.
pub fn is_parted_by(it: &Encounter, pattern: &str) -> bool {
    let between = it.body.step(it.first.index + 1).filter(|between| between.index + 1 == it.second.index);
    between.is_some_and(|between| fits(between.instruction.mnemonic(), pattern))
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
            let gives = older.clone().any(|source| step.writes(source.places));
            match step.is(Kinds::VALU) {
                true if gives && has_changed => return true,
                true if gives || valus == 2 => {}
                is_valu => due.push((
                    step.index,
                    has_changed || step.is(Kinds::SALU) && step.writes(Places::EXEC),
                    valus + u8::from(is_valu),
                )),
            }
        }
    }
    it.assumes_worst
}
