//! The hazards. A row is `rule(NAME, TARGETS, PRODUCER, CONSUMER, GAP)`, and says that GAP must lie between the two.
//!
//! If both sides name an access, they must meet in a register. `terms.rs` has the words, and `rule.rs` the clauses
//! that may follow a row. Several rows can share a name. A new name needs an entry in `rules.txt`.

use super::elapsed::Elapsed;
use super::history::{Earlier, LDS_ACCESS, LONE_LDS_ACCESS, LONE_VMEM_ACCESS, VMEM_ACCESS};
use super::matrix::{ByProducer, is_xdl_wmma};
use super::rule::Gap::{self, Break, Insert, OwnWait, Shadow, Valus, Wait, WaitStates};
use super::rule::{On, Rule, Side, rule};
use super::terms::*;
use crate::repair::padding::Filler;
use gcn_flow::{Kinds, Places};
use gcn_isa::{Counter, Family, Flags, Name, Op};

const SCALAR: Places = Places::SCALAR;
const SGPR: Places = Places::SGPR;
const SGPR_OR_VCC: Places = Places::SGPR_OR_VCC;
const VCC: Places = Places::VCC;
const EXEC: Places = Places::EXEC;
const M0: Places = Places::M0;
const HARDWARE: Places = Places::HARDWARE;
const VGPR: Places = Places::VGPR;
const AGPR: Places = Places::AGPR;
const VECTOR: Places = Places::VECTOR;

/// Wait states after an XDL and an SGEMM instruction of 2, 4, 8 and 16 passes, and after a 4x4 and a 16x16 DGEMM.
const fn passes(xdl: [u8; 4], sgemm: [u8; 4], dgemm: [u8; 2]) -> Gap {
    Gap::Passes(ByProducer { xdl, sgemm, dgemm })
}

// The wait states until a result has landed in its registers. Only after a DGEMM do they depend on the consumer.
const fn landed_on_gfx90a(dgemm: [u8; 2]) -> Gap {
    passes([5, 0, 11, 19], NONE, dgemm)
}

const fn landed_on_gfx942(dgemm: [u8; 2]) -> Gap {
    passes([5, 7, 11, 19], [4, 0, 10, 18], dgemm)
}

const fn landed_on_gfx950(dgemm: [u8; 2]) -> Gap {
    passes([5, 8, 12, 20], [4, 0, 10, 18], dgemm)
}

/// For a column that needs none, or that the processor lacks.
const NONE: [u8; 4] = [0; 4];

/// Compilers look no further back than this in a run of memory instructions.
const WITHIN_SIGHT: Elapsed = Elapsed { wait_states: 5, ..Elapsed::NEVER };

/// How long a result of DPP was seen to take on gfx1150.
const SLOW_RESULT: Elapsed = Elapsed { wait_states: 26, ..Elapsed::NEVER };

const REWRITE_VCC: Gap = Insert(Filler::RewriteVcc);
const WAIT_VM_VSRC: Gap = Wait(Counter::VmVsrc, 0);
const WAIT_SA_SDST: Gap = Wait(Counter::SaSdst, 0);
const WAIT_VA_SDST: Gap = Wait(Counter::VaSdst, 0);
const WAIT_VA_VCC: Gap = Wait(Counter::VaVcc, 0);
const WAIT_VA_VDST: Gap = Wait(Counter::VaVdst, 0);
const WAIT_STORES: Gap = Wait(Counter::Store, 0);

/// After a page fault, a run of memory instructions is replayed from its start.
const fn replay(on: On, producer: Side, consumer: Side) -> Rule {
    rule("xnack-clause", on, producer, consumer, Break).for_replay()
}

#[rustfmt::skip]
pub(super) static RULES: &[Rule] = &[
    // ---- GFX6 to GFX9
    rule("valu-sgpr-vmem", GFX8_9, VALU.writes(SCALAR), VMEM.reads(SCALAR).explicitly(), WaitStates(5)),
    rule("valu-sgpr-vmem", GFX6_7, VALU.writes(SCALAR), VMEM.reads(SCALAR).explicitly(), WaitStates(5)).precaution(),
    rule("valu-exec-vmem", GFX8_9, VALU.writes(EXEC), VMEM.reads(EXEC), WaitStates(5)).strict(),
    rule("valu-sgpr-smem", GFX6, VALU.writes(SCALAR), SMEM.reads(SCALAR), WaitStates(4)),
    rule("salu-sgpr-smem", GFX6, SALU.writes(SCALAR), SCALAR_BUFFER.reads(SCALAR), WaitStates(4)),
    rule("valu-lane-select", GFX6_9, VALU.writes(SCALAR), SELECT_LANE.reads(SCALAR).through(&[Name::Src1]),
         WaitStates(4)),
    rule("valu-vcc-div-fmas", GFX6_9, VALU.writes(VCC), DIV_FMAS.reads(VCC), WaitStates(4)),
    rule("valu-vgpr-dpp", GFX8_9, VALU.writes(VGPR), DPP.reads(VGPR).through(&[Name::Src0]), WaitStates(2)),
    rule("valu-vgpr-dpp-other", GFX8_9, VALU.writes(VGPR), DPP.reads(VGPR).through(&[Name::Src1, Name::Vdst]),
         WaitStates(2)),
    rule("valu-vgpr-dpp-other", GFX8_9, VALU.writes(VGPR), DPP.writes(VGPR), WaitStates(2)).strict(),
    rule("valu-vgpr-dpp", GFX8_9, MEMORY.writes(VGPR), DPP.uses(VGPR), WaitStates(2)).precaution(),
    rule("valu-exec-dpp", GFX8_9, VALU.writes(EXEC), DPP.reads(EXEC), WaitStates(5)),
    rule("setreg-getreg", GFX6_9, SALU.writes(HARDWARE), SALU.reads(HARDWARE), WaitStates(2)),
    rule("setreg-setreg", GFX6_7, SALU.writes(HARDWARE), SALU.writes(HARDWARE), WaitStates(1)),
    rule("setreg-setreg", GFX8_9, SALU.writes(HARDWARE), SALU.writes(HARDWARE), WaitStates(2)),
    rule("setreg-rfe", GFX8_9, SALU.writes(Places::TRAPSTS), TRAP_RETURN, WaitStates(1)),
    rule("setreg-vskip", GFX6_9, SALU.writes(Places::MODE).when(sets_vskip), VALU.or(MEMORY).or(EXPORT), WaitStates(2)),
    rule("setreg-vskip", GFX6_9, SALU.writes(Places::MODE).when(reaches_vskip), VALU.or(MEMORY).or(EXPORT),
         WaitStates(2)).precaution(),
    rule("setreg-getreg", GFX6_9, SALU.only(|op| op == Op::SSetvskip), SALU.reads(Places::MODE), WaitStates(2)),
    rule("store-data-overwrite", GFX7_TO_90A, WIDE_STORE, VALU.writes(VECTOR), WaitStates(1)),
    rule("store-data-overwrite", CDNA3_4, WIDE_STORE, VALU.writes(VECTOR), WaitStates(2)),
    rule("store-data-overwrite", CDNA3_4, WIDE_STORE_WITH_OFFSET, VALU.writes(VECTOR), WaitStates(1)),
    rule("store-data-overwrite", GFX7_9, WIDE_STORE, MEMORY.writes(VECTOR), WaitStates(1)).precaution(),
    rule("salu-m0", GFX6_7, SALU.writes(M0), CONTROL.reads(M0), WaitStates(1)).precaution(),
    rule("salu-m0", GFX6_7, SALU.writes(M0), DS.when(|it| it.is_set(Name::Gds)), WaitStates(1)).precaution(),
    rule("salu-m0", GFX8_9, SALU.writes(M0), CONTROL.reads(M0), WaitStates(1)),
    rule("salu-m0", GFX8_9, SALU.writes(M0), DS.when(|it| it.is_set(Name::Gds)), WaitStates(1)),
    rule("salu-m0", GFX9, SALU.writes(M0), SALU.only(|op| op.has(Flags::INDEXED)), WaitStates(1)),
    rule("salu-m0", GFX9, SALU.writes(M0),
         INTERP.or(VMEM).reads(M0).through(&[Name::M0]).when(|it| !is_buffer_load(it)), WaitStates(1)),
    rule("salu-m0", GFX9, SALU.writes(M0), DS.only(|op| op.has(Flags::BY_LANE)), WaitStates(1)),
    rule("salu-m0", GFX9, SALU.writes(M0), VALU.reads(Places::LDS_DIRECT), WaitStates(1)).unlinked(),
    rule("salu-m0-buffer-load", GFX9, SALU.writes(M0), BUFFER.reads(M0).through(&[Name::M0]).when(is_buffer_load),
         WaitStates(1)).strict(),
    rule("interp-readlane", GFX6, INTERP.writes(VGPR), READ_LANE.reads(VGPR), WaitStates(1)),
    rule("valu-vccz-execz", GFX6_9, VALU.writes(VCC), VALU.reads(Places::VCCZ), WaitStates(5)).unlinked(),
    rule("valu-vccz-execz", GFX6_9, VALU.writes(EXEC), VALU.reads(Places::EXECZ), WaitStates(5)).unlinked(),
    rule("stale-vccz", GFX6_9, ANY.when(writes_half_of_vcc), VCC_BRANCH, REWRITE_VCC)
        .cleared_by(&[ANY.writes(VCC).when(writes_all_of_vcc)]),
    rule("smem-vccz", GFX6_7, SMEM.when(is_load), VCC_BRANCH, Wait(Counter::Lds, 0)).cleared_by(&[NO_LGKM]),
    rule("smem-vccz", GFX6_7, SMEM.when(is_load), VCC_BRANCH, REWRITE_VCC).cleared_by(&[ANY.writes(VCC)]),

    // ---- The ends of a kernel, and waves that sync through GDS
    rule("scalar-store-write-back", SCALAR_STORES, SCALAR_STORE.when(|it| !it.is_set(Name::Glc)), END,
         Insert(Filler::WriteBack)).cleared_by(&[WRITE_BACK]),
    rule("scalar-store-write-back", SCALAR_STORES, SMEM.when(is_store_or_atomic), END, Insert(Filler::WriteBack))
        .cleared_by(&[WRITE_BACK]).precaution(),
    rule("wave-sync-wait", GFX6_11, WAVE_SYNC, NO_WAIT, Wait(Counter::Lds, 0))
        .cleared_by(&[NO_LGKM]),
    rule("wave-sync-wait", GFX6_11, WAVE_SYNC, END, Insert(Filler::Nop)).cleared_by(&[NO_WAIT]),
    rule("dealloc-vgprs", GFX11_12, ANY.only(|op| op != Op::SNop), DEALLOC_VGPRS,
         WaitStates(1)).strict(),

    // ---- Replay
    replay(XNACK, SMEM.reads(SCALAR).when(is_load), SMEM.writes(SCALAR))
        .cleared_by(&[ANY.but(SMEM)]).ends_after(WITHIN_SIGHT),
    replay(XNACK, SMEM.when(is_load), SMEM.when(overwrites_own_source))
        .cleared_by(&[ANY.but(SMEM)]),
    replay(XNACK, SMEM.when(overwrites_own_source), SMEM).cleared_by(&[ANY.but(SMEM)]),
    replay(XNACK, SMEM.when(is_load), SCALAR_STORE)
        .cleared_by(&[ANY.but(SMEM)]).only_if(is_same_address),
    replay(XNACK_GFX8_9, VMEM.reads(VECTOR).when(is_load), VMEM.writes(VECTOR))
        .cleared_by(&[ANY.but(VMEM)]).ends_after(WITHIN_SIGHT),
    replay(XNACK_GFX8_9, VMEM.when(is_load), VMEM.when(overwrites_own_source))
        .cleared_by(&[ANY.but(VMEM)]),
    replay(XNACK_GFX8_9, VMEM.when(overwrites_own_source), VMEM).cleared_by(&[ANY.but(VMEM)]),
    replay(XNACK_GFX8_9, VMEM.when(is_load), STORE).cleared_by(&[ANY.but(VMEM)]).only_if(is_same_address),
    replay(XNACK, SMEM.reads(SCALAR), SMEM.writes(SCALAR)).cleared_by(&[ANY.but(SMEM)]).precaution(),
    replay(XNACK, SMEM.when(is_load), SMEM.when(is_store_or_atomic)).cleared_by(&[ANY.but(SMEM)]).precaution(),
    replay(XNACK_GFX8_9, VMEM.reads(VECTOR), VMEM.writes(VECTOR)).cleared_by(&[ANY.but(VMEM)]).precaution(),
    replay(XNACK_GFX8_9, VMEM.when(is_load), VMEM.when(is_store_or_atomic)).cleared_by(&[ANY.but(VMEM)]).precaution(),
    replay(XNACK_GFX8_9, VMEM.when(is_load), VMEM.when(loads_half)).cleared_by(&[ANY.but(VMEM)]).precaution(),
    replay(XNACK_GFX8_9, VMEM.when(loads_half), VMEM).cleared_by(&[ANY.but(VMEM)]).precaution(),

    // ---- Forwarding between VALU instructions on gfx940 to gfx950
    rule("trans-use", CDNA3_4, TRANS.writes(VGPR), VALU.but(TRANS).reads(VGPR), WaitStates(1)),
    rule("partial-write-use", CDNA3_4, SELECTING.writes(VGPR).when(selects_destination), VALU.uses(VGPR),
         WaitStates(1)),
    rule("packed-write-use", CDNA3_4, PACKED.writes(VGPR).when(selects_high_source), VALU.uses(VGPR), WaitStates(1))
        .strict(),
    rule("packed-write-use", CDNA3_4, PACKED.writes(VGPR).when(writes_high_half), VALU.uses(VGPR), WaitStates(1))
        .precaution(),
    // LLVM takes a load to LDS for a VALU instruction.
    rule("trans-use", CDNA3_4, TRANS.writes(VGPR), COPY.reads(VGPR), WaitStates(1)).precaution(),
    rule("partial-write-use", CDNA3_4, SELECTING.writes(VGPR).when(selects_destination), COPY.reads(VGPR),
         WaitStates(1)).precaution(),
    rule("packed-write-use", CDNA3_4, PACKED.writes(VGPR).when(selects_high_source), COPY.reads(VGPR), WaitStates(1))
        .precaution(),
    rule("valu-sgpr-valu", CDNA3_4, VALU.writes(SCALAR), VALU.reads(SCALAR).through(SOURCES), WaitStates(2))
        .only_if(is_still_its_result),
    rule("valu-mask-valu", CDNA3_4, VALU.writes(SCALAR), VALU.reads(SCALAR).through(&[Name::Carry]), WaitStates(2))
        .strict(),
    rule("valu-exec-lane", CDNA3_4, VALU.writes(EXEC), ANY_LANE, WaitStates(4)),
    rule("valu-vgpr-readlane", CDNA3_4, VALU.writes(VGPR), READ_LANE.reads(VGPR), WaitStates(1)),
    rule("valu-vgpr-permlane", GFX950, VALU.writes(VGPR), SWAP_LANES.reads(VGPR), WaitStates(2)),
    rule("cmpx-permlane", GFX950, CMPX, SWAP_LANES, WaitStates(4)),

    // ---- Matrix instructions on gfx908
    rule("valu-vgpr-mfma", GFX908, VALU.writes(VGPR), MFMA_OR_ACC_WRITE.reads(VGPR), WaitStates(2)),
    rule("valu-exec-mfma", GFX908, VALU.writes(EXEC), MFMA_OR_ACC_WRITE, WaitStates(4)),
    rule("mfma-result-addend", GFX908, RESULT, MATRIX.reads(AGPR).through(ADDEND), WaitStates(2))
        .only_if(is_other_range),
    rule("mfma-result-factor", GFX908, RESULT, MATRIX.reads(AGPR).through(FACTORS), WaitStates(4)),
    rule("mfma-result-read", GFX908, RESULT, ACC_READ.reads(AGPR), passes([4, 0, 10, 18], NONE, [0, 0])),
    rule("mfma-result-overwrite", GFX908, RESULT, ACC_WRITE.writes(AGPR), passes([1, 0, 7, 15], NONE, [0, 0])),
    rule("mfma-addend-overwrite", GFX908, MATRIX.reads(AGPR).through(ADDEND), ACC_WRITE.writes(AGPR),
         passes([0, 0, 5, 13], NONE, [0, 0])),
    rule("accvgpr-write-use", GFX908, ACC_WRITE.writes(AGPR), MATRIX.reads(AGPR).through(ADDEND), WaitStates(1)),
    rule("accvgpr-write-use", GFX908, ACC_WRITE.writes(AGPR), VALU.reads(AGPR).through(FACTORS), WaitStates(3)),
    rule("accvgpr-write-use", GFX908, ACC_WRITE.writes(AGPR), ACC_WRITE.writes(AGPR), WaitStates(3)).precaution(),
    rule("accvgpr-memory", GFX908, ACC_READ.writes(VGPR), MEMORY.reads(VGPR), WaitStates(2)).strict(),
    rule("accvgpr-memory", GFX908, PLAIN_VALU.writes(VGPR), MEMORY.reads(VGPR), WaitStates(2))
        .only_if(|it| is_parted_by(it, is_accvgpr_move)).strict(),
    rule("accvgpr-memory", GFX908, ACC_READ.writes(VGPR), MEMORY.writes(VGPR), WaitStates(2)).precaution(),
    rule("accvgpr-memory", GFX908, PLAIN_VALU.writes(VGPR), MEMORY.writes(VGPR), WaitStates(2))
        .only_if(|it| is_parted_by(it, is_accvgpr_move)).precaution(),

    // ---- Matrix instructions and dot products on gfx90a to gfx950
    rule("valu-vgpr-mfma", CDNA2_4, NO_DOT.writes(VECTOR), MATRIX.reads(VECTOR), WaitStates(2)),
    rule("valu-exec-mfma", CDNA2_4, PLAIN_VALU.writes(EXEC), MATRIX, WaitStates(4)),
    rule("dot-result-use", CDNA2_4, DOT.writes(VGPR), DOT.reads(VGPR).through(FACTORS), WaitStates(3)),
    rule("dot-result-use", CDNA2_4, DOT.writes(VGPR), PLAIN_VALU.or(MEMORY).uses(VGPR), WaitStates(3))
        .only_if(|it| !is_same_operation(it)),
    rule("dgemm-fma", CDNA2_4, DGEMM, VALU.only(|op| matches!(op, Op::VFmaF64 | Op::VFmacF64)), WaitStates(2)),
    rule("dgemm-memory", GFX90A, PLAIN_VALU.writes(VECTOR), MEMORY.reads(VECTOR), WaitStates(2))
        .only_if(|it| is_parted_by(it, is_dgemm)),

    rule("mfma-result-addend", GFX90A, RESULT, DGEMM_4X4.reads(VECTOR).through(ADDEND),
         passes(NONE, NONE, [4, 0]))
        .only_if(is_same_range),
    rule("mfma-result-addend", CDNA3_4, RESULT, MATRIX.reads(VECTOR).through(ADDEND),
         passes([2, 0, 0, 0], [2, 0, 0, 0], [4, 0]))
        .only_if(is_same_range),
    rule("mfma-result-addend", GFX90A, RESULT, XDL.reads(VECTOR).through(ADDEND), passes([2, 0, 8, 16], NONE, [0, 0]))
        .only_if(is_other_range),
    rule("mfma-result-addend", GFX942, RESULT, XDL.reads(VECTOR).through(ADDEND), passes([3, 5, 9, 17], NONE, [0, 0]))
        .only_if(is_other_range),
    rule("mfma-result-addend", GFX950, RESULT, XDL.reads(VECTOR).through(ADDEND), passes([4, 6, 10, 18], NONE, [0, 0]))
        .only_if(is_other_range),
    rule("mfma-result-addend", GFX90A, RESULT, NOT_XDL.reads(VECTOR).through(ADDEND),
         passes([3, 0, 9, 17], NONE, [4, 9])).only_if(is_other_range),
    rule("mfma-result-addend", GFX942, RESULT, NOT_XDL.reads(VECTOR).through(ADDEND),
         passes([3, 5, 9, 17], [2, 0, 8, 16], [4, 9])).only_if(is_other_range),
    rule("mfma-result-addend", GFX950, RESULT, NOT_XDL.reads(VECTOR).through(ADDEND),
         passes([3, 6, 10, 18], [2, 0, 8, 16], [4, 17])).only_if(is_other_range),
    rule("mfma-result-factor", GFX90A, RESULT, MATRIX.reads(VECTOR).through(FACTORS), landed_on_gfx90a([6, 11])),
    rule("mfma-result-factor", GFX942, RESULT, MATRIX.reads(VECTOR).through(FACTORS), landed_on_gfx942([6, 11])),
    rule("mfma-result-factor", GFX950, RESULT, MATRIX.reads(VECTOR).through(FACTORS), landed_on_gfx950([6, 19])),
    rule("mfma-result-read", GFX90A, RESULT, PLAIN_VALU.reads(VECTOR), landed_on_gfx90a([6, 11])),
    rule("mfma-result-read", GFX942, RESULT, PLAIN_VALU.reads(VECTOR), landed_on_gfx942([6, 11])),
    rule("mfma-result-read", GFX950, RESULT, PLAIN_VALU.reads(VECTOR), landed_on_gfx950([6, 19])),
    rule("mfma-result-read", GFX950, RESULT, DPP.writes(VECTOR), landed_on_gfx950([6, 19])).precaution(),
    rule("mfma-result-read", GFX90A, RESULT, MEMORY.reads(VECTOR), landed_on_gfx90a([9, 18])),
    rule("mfma-result-read", GFX942, RESULT, MEMORY.reads(VECTOR), landed_on_gfx942([9, 18])),
    rule("mfma-result-read", GFX950, RESULT, MEMORY.reads(VECTOR), landed_on_gfx950([9, 18])),
    rule("mfma-result-overwrite", GFX90A, RESULT, PLAIN_VALU.or(MEMORY).writes(VECTOR),
         landed_on_gfx90a([6, 11])),
    rule("mfma-result-overwrite", GFX942, RESULT, PLAIN_VALU.or(MEMORY).writes(VECTOR),
         landed_on_gfx942([6, 11])),
    rule("mfma-result-overwrite", GFX950, RESULT, PLAIN_VALU.or(MEMORY).writes(VECTOR),
         landed_on_gfx950([6, 11])),
    rule("mfma-result-read", CDNA2_4, RESULT, MEMORY.writes(VECTOR).when(loads_half), passes(NONE, NONE, [9, 18]))
        .precaution(),
    rule("mfma-addend-overwrite", CDNA2_4, MATRIX.reads(VECTOR).through(ADDEND), PLAIN_VALU.or(MEMORY).writes(VECTOR),
         passes([1, 3, 7, 15], NONE, [0, 0])),

    // ---- GFX10
    rule("memory-sgpr-overwrite", GFX10_1, VMEM.reads(SCALAR).when(is_load), SALU.or(SMEM).writes(SCALAR).explicitly(),
         WAIT_VM_VSRC)
        .cleared_by(&[VALU, VM_VSRC, NO_LOADS]),
    rule("memory-sgpr-overwrite", GFX10_1, VMEM.reads(SCALAR).when(|it| !is_load(it)),
         SALU.or(SMEM).writes(SCALAR).explicitly(), WAIT_VM_VSRC)
        .cleared_by(&[VALU, VM_VSRC, NO_STORES, ANY_WAIT.when(waits_for_nothing_in_flight)]),
    rule("memory-sgpr-overwrite", GFX10_1, DS.reads(SCALAR), SALU.or(SMEM).writes(SCALAR).explicitly(), WAIT_VM_VSRC)
        .cleared_by(&[VALU, VM_VSRC, NO_LGKM]),
    rule("smem-sgpr-overwrite", GFX10_1, SMEM.reads(SCALAR), VALU.writes(SCALAR), Insert(Filler::Salu))
        .cleared_by(&[NO_LGKM, REAL_SALU]),
    rule("exec-overwrite", GFX10_1, ANY.but(VALU).reads(EXEC), VALU.writes(EXEC), WAIT_SA_SDST)
        .cleared_by(&[NO_LANE_READ.writes(SCALAR), SA_SDST]),
    rule("exec-overwrite", GFX10_1, CONTROL.only(|op| op.family() == Family::Message), VALU.writes(EXEC), WAIT_SA_SDST)
        .cleared_by(&[NO_LANE_READ.writes(SCALAR), SA_SDST]).precaution(),
    rule("cmpx-permlane", GFX10_1_AND_11_ON, CMPX, PERMUTE_LANES, Insert(Filler::Valu))
        .cleared_by(&[REAL_VALU]),
    rule("lds-branch-vmem", GFX10_1, BRANCH, VMEM, WAIT_STORES).after(Earlier::Access(LONE_LDS_ACCESS))
        .cleared_by(&[MEMORY, NO_STORES]).only_if(is_lone_access),
    rule("lds-branch-vmem", GFX10_1, BRANCH, DS, WAIT_STORES).after(Earlier::Access(LONE_VMEM_ACCESS))
        .cleared_by(&[MEMORY, NO_STORES]).only_if(is_lone_access),
    rule("lds-branch-vmem", GFX10_1, BRANCH, VMEM, WAIT_STORES).after(Earlier::Access(LDS_ACCESS))
        .cleared_by(&[MEMORY, NO_STORES]).precaution(),
    rule("lds-branch-vmem", GFX10_1, BRANCH, MEMORY.when(reaches_lds), WAIT_STORES).after(Earlier::Access(VMEM_ACCESS))
        .cleared_by(&[MEMORY, NO_STORES]).precaution(),
    rule("nsa-buffer", GFX10_1, WRITE_LANE, IMAGE.when(|it| it.instruction.size() > 8),
         WaitStates(1)).precaution(),
    rule("nsa-buffer", GFX10_1, IMAGE.when(has_long_address_list), BUFFER.when(has_odd_offset), WaitStates(1)),
    rule("atomic-denorm-mode", GFX10, VMEM.when(is_float_atomic), CONTROL.only(|op| op == Op::SDenormMode),
         WaitStates(3))
        .cleared_by(&[VALU, ANY_WAIT]),

    // ---- GFX11 and GFX12
    rule("trans-use", GFX11_0, TRANS.writes(VGPR), VALU.reads(VGPR), WAIT_VA_VDST)
        .ends_after(Elapsed { transcendentals: 2, ..Elapsed::of_valus(6) }).cleared_by(VALU_DRAINS),
    rule("trans-use", GFX11_0, TRANS.writes(VGPR), DPP.writes(VGPR), WAIT_VA_VDST)
        .ends_after(Elapsed { transcendentals: 2, ..Elapsed::of_valus(6) }).cleared_by(VALU_DRAINS).precaution(),
    rule("partial-forwarding", GFX11_WAVE64, VALU.writes(VGPR), VALU.reads(VGPR), WAIT_VA_VDST)
        .ends_after(Elapsed::of_valus(5)).cleared_by(VALU_DRAINS).only_if(straddles_exec_change),
    rule("salu-mask-overwrite", GFX11_WAVE64, SALU.writes(SGPR_OR_VCC), SALU.or(VALU).reads(SGPR_OR_VCC), WAIT_SA_SDST)
        .after(Earlier::MaskRead).cleared_by(&[SA_SDST]),
    rule("valu-mask-overwrite", GFX11_WAVE64, VALU.writes(SGPR), VALU.reads(SGPR), WAIT_VA_SDST)
        .after(Earlier::MaskRead).cleared_by(&[VA_SDST]),
    rule("valu-mask-overwrite", GFX11_WAVE64, VALU.writes(VCC), VALU.reads(VCC), WAIT_VA_VCC)
        .after(Earlier::MaskRead).cleared_by(&[VA_VCC]),
    rule("salu-mask-overwrite", GFX11_WAVE64, SALU.writes(SGPR_OR_VCC), WORK, WAIT_SA_SDST)
        .after(Earlier::MaskRead).cleared_by(&[SA_SDST]).precaution(),
    rule("valu-mask-overwrite", GFX11_WAVE64, VALU.writes(SGPR), WORK, WAIT_VA_SDST)
        .after(Earlier::MaskRead).cleared_by(&[VA_SDST]).precaution(),
    rule("valu-mask-overwrite", GFX11_WAVE64, VALU.writes(VCC), WORK, WAIT_VA_VCC)
        .after(Earlier::MaskRead).cleared_by(&[VA_VCC]).precaution(),
    rule("valu-lds-direct", GFX11_12, VALU.uses(VGPR), LDS_DIRECT.writes(VGPR), OwnWait)
        .ends_after(Elapsed::of_valus(15)).cleared_by(VALU_DRAINS).only_if(outruns_valu),
    rule("valu-lds-direct", GFX11_12, TRANS, LDS_DIRECT, OwnWait)
        .ends_after(Elapsed::of_valus(15)).cleared_by(VALU_DRAINS).only_if(outruns_valu).precaution(),
    rule("memory-lds-direct", GFX11_12, MEMORY.uses(VGPR),
         LDS_DIRECT.writes(VGPR).when(|it| it.field(Name::WaitVmVsrc) != Some(0)), WAIT_VM_VSRC)
        .cleared_by(&[VALU.or(EXPORT), VM_VSRC, NO_LOADS, NO_LGKM,
                      LDS_DIRECT.when(|it| it.field(Name::WaitVmVsrc) == Some(0))]),
    rule("memory-lds-direct", GFX11_12, MEMORY.uses(VGPR),
         LDS_DIRECT.writes(VGPR).when(|it| it.field(Name::WaitVmVsrc) != Some(0)), WAIT_VM_VSRC)
        .cleared_by(&[VALU.or(EXPORT), VM_VSRC, LDS_DIRECT.when(|it| it.field(Name::WaitVmVsrc) == Some(0))])
        .precaution(),
    rule("dual-source-parity", GFX11, DPP.writes(VGPR), DUAL.reads(VGPR).through(SOURCES), WAIT_VA_VDST)
        .ends_after(SLOW_RESULT).cleared_by(VALU_DRAINS).only_if(shares_parity).strict(),
    rule("dual-source-parity", GFX11, VALU.writes(VGPR), DUAL.reads(VGPR).through(SOURCES), WAIT_VA_VDST)
        .ends_after(Elapsed::of_valus(5)).cleared_by(VALU_DRAINS).only_if(shares_parity).precaution(),
    rule("export-priority", EXPORT_PRIORITY_BUG, EXPORT, WORK.but(EXPORT).when(|it| !has_lowest_priority(it)),
         Insert(Filler::YieldAfterExport)).cleared_by(&[CONTROL.when(has_lowest_priority)]).strict(),
    rule("state-getreg", GFX12_ON, CONTROL.only(|op| op == Op::SSethalt), GETREG.when(gets_state), WaitStates(1)),
    rule("state-getreg", GFX12_ON, CONTROL.only(|op| op == Op::SSetprio), SALU.reads(STATE_PRIV), WaitStates(1)),
    rule("wmma-result-factor", GFX11_ON, RESULT, MATRIX.reads(VGPR).through(UNSCALED), Valus(1)),
    rule("salu-sgpr-reread", GFX12_0, SALU.writes(SGPR_OR_VCC), SALU.or(VALU).or(BRANCH).reads(SGPR_OR_VCC),
         WAIT_SA_SDST)
        .after(Earlier::PairRead).cleared_by(&[SA_SDST, BUFFER.or(IMAGE).or(SMEM)]),
    rule("salu-sgpr-reread", GFX12_0, SALU.writes(SGPR_OR_VCC), TRANSFER, WAIT_SA_SDST)
        .after(Earlier::PairRead).cleared_by(&[SA_SDST, BUFFER.or(IMAGE).or(SMEM)]),
    rule("valu-sgpr-reread", GFX12_0, VALU.writes(SGPR), VALU.reads(SGPR), WAIT_VA_SDST)
        .after(Earlier::PairRead).cleared_by(&[VA_SDST, BUFFER.or(IMAGE).or(SMEM), SALU.reads(SGPR)]),
    rule("valu-sgpr-reread", GFX12_0, VALU.writes(SGPR), VALU.reads(SGPR), WAIT_VA_SDST)
        .after(Earlier::PairRead).cleared_by(&[VA_SDST, BUFFER.or(IMAGE).or(SMEM)]).ends_when_salu_reads().precaution(),
    rule("valu-sgpr-reread", GFX12_0, VALU.writes(VCC), VALU.reads(VCC), WAIT_VA_VCC)
        .after(Earlier::PairRead).cleared_by(&[VA_VCC, BUFFER.or(IMAGE).or(SMEM), SALU.or(BRANCH).reads(VCC)]),

    // ---- gfx1250
    rule("trans-use", GFX12_5, TRANS.writes(VGPR), VALU.but(TRANS).reads(VGPR), Valus(1)),
    rule("trans-use", GFX12_5, TRANS.writes(SCALAR), VALU.but(TRANS).reads(SCALAR).explicitly(), Valus(1)),
    rule("trans-use", GFX12_5, TRANS.writes(VGPR), COPY.reads(VGPR), Valus(1)).precaution(),
    rule("trans-use", GFX12_5, TRANS.writes(SCALAR), COPY.reads(SCALAR), Valus(1)).precaution(),
    rule("trans-use", GFX12_5, TRANS.writes(VGPR), DPP.but(TRANS).writes(VGPR), Valus(1)).precaution(),
    rule("trans-source-overwrite", GFX12_5, TRANS.reads(VGPR), VALU.but(TRANS).writes(VGPR), Valus(1)),
    rule("trans-source-overwrite", GFX12_5, TRANS.when(|it| it.is(Kinds::DPP)).writes(VGPR),
         VALU.but(TRANS).writes(VGPR),
         Valus(1)).precaution(),
    rule("trans-source-overwrite", GFX12_5, TRANS.reads(SCALAR).explicitly(), VALU.but(TRANS).writes(SCALAR), Valus(1))
        .precaution(),
    rule("alu-getreg", GFX12_5, VALU, GETREG.when(gets_status), Insert(Filler::DrainAlu)).cleared_by(&[VA_VDST]),
    rule("alu-getreg", GFX12_5, WORK, SALU.uses(HARDWARE).when(needs_idle_wave), Insert(Filler::Idle))
        .cleared_by(&[CONTROL.only(|op| op == Op::SWaitIdle)]).precaution(),
    rule("setreg-mode", GFX12_5, SALU.writes(Places::MODE), CONTROL.only(|op| op == Op::SSetVgprMsb), WaitStates(1)),
    rule("setreg-mode", GFX12_5, WORK, SALU.writes(Places::MODE), Valus(2)).precaution(),
    rule("scratch-base-forwarding", GFX12_5, SALU.writes(OLD_FLAT_SCRATCH), ANY.when(reads_scratch_base), WAIT_SA_SDST)
        .cleared_by(&[SA_SDST]).strict(),
    rule("scratch-base-forwarding", GFX12_5, VALU.writes(OLD_FLAT_SCRATCH), ANY.when(reads_scratch_base), WAIT_VA_SDST)
        .cleared_by(&[VA_SDST]).strict(),
    rule("scratch-base-forwarding", GFX12_5, SALU.writes(OLD_FLAT_SCRATCH), ANY.when(reads_scratch_base), WAIT_VA_SDST)
        .cleared_by(&[VA_SDST]).precaution(),
    rule("scratch-base-forwarding", GFX12_5, VALU.writes(OLD_FLAT_SCRATCH), ANY.when(reads_scratch_base), WAIT_SA_SDST)
        .cleared_by(&[SA_SDST]).precaution(),
    rule("tensor-depth", GFX12_5, TENSOR, TENSOR, Wait(Counter::Tensor, TENSOR_DEPTH))
        .cleared_by(&[ANY_WAIT.when(|it| it.waits.get(Counter::Tensor) <= TENSOR_DEPTH)]),
    rule("async-barrier-arrive", GFX12_5, MEMORY, ASYNC_ARRIVAL, WAIT_VM_VSRC).cleared_by(&[VM_VSRC]),
    rule("async-barrier-arrive", GFX12_5, ASYNC_ARRIVAL, MEMORY, WAIT_VM_VSRC).cleared_by(&[VM_VSRC]),
    rule("async-barrier-arrive", GFX12_5, WORK, ASYNC_ARRIVAL, WAIT_VM_VSRC).cleared_by(&[VM_VSRC]).precaution(),
    rule("async-barrier-arrive", GFX12_5, ASYNC_ARRIVAL, WORK, WAIT_VM_VSRC).cleared_by(&[VM_VSRC]).precaution(),
    rule("wmma-result-factor", GFX12_5, RESULT.when(is_xdl_wmma),
         MATRIX.reads(VGPR).through(UNSCALED).when(is_xdl_wmma),
         Shadow(1, 17)),
    rule("wmma-result-read", GFX12_5, RESULT.when(is_xdl_wmma), PLAIN_VALU.reads(VGPR), Shadow(0, 16)),
    rule("wmma-overwrite", GFX12_5, WMMA_OPERAND.when(is_xdl_wmma), PLAIN_VALU.writes(VGPR), Shadow(0, 16)),
    rule("wmma-result-factor", GFX12_5, RESULT, MATRIX.reads(VGPR).through(FACTORS), Shadow(1, 17)).precaution(),
    rule("wmma-result-read", GFX12_5, RESULT, PLAIN_VALU.reads(VGPR), Shadow(0, 16)).precaution(),
    rule("wmma-overwrite", GFX12_5, WMMA_OPERAND, PLAIN_VALU.writes(VGPR), Shadow(0, 16)).precaution(),
];
