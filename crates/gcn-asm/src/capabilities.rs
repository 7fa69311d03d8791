//! The predefined symbols with which a portable kernel tests what its processor has.

use gcn_isa::{Feature, Generation, Name, Op, Processor, Target, WaveSize};

pub(crate) struct Capability {
    pub name: &'static str,
    /// In Markdown. docs/language.md has the same.
    pub description: &'static str,
    test: Test,
}

enum Test {
    /// One of these runs in the wave size that holds.
    Runs(&'static [Op]),
    /// The operation has this modifier.
    Takes(Op, Name),
    Has(Feature),
    Holds(fn(Target) -> bool),
    Figure(fn(Processor) -> u32),
}

impl Capability {
    pub fn value(&self, target: Target) -> i64 {
        match self.test {
            Test::Runs(ops) => ops.iter().any(|op| op.runs_on(target)).into(),
            Test::Takes(op, modifier) => op.takes(target.processor(), modifier).into(),
            Test::Has(feature) => target.processor().has(feature).into(),
            Test::Holds(holds) => holds(target).into(),
            Test::Figure(figure) => figure(target.processor()).into(),
        }
    }
}

fn has_dual(target: Target) -> bool {
    target.processor().generation() >= Generation::Gfx11 && target.wave_size == WaveSize::Wave32
}

const fn row(name: &'static str, description: &'static str, test: Test) -> Capability {
    Capability { name, description, test }
}

#[rustfmt::skip]
pub(crate) static CAPABILITIES: [Capability; 19] = [
    row(".gcn.lds_bytes", "The most bytes of LDS for one workgroup",
        Test::Figure(Processor::lds_bytes_per_workgroup)),
    row(".gcn.has_agprs", "Accumulation registers, `a0` to `a255`",
        Test::Has(Feature::Mai)),
    row(".gcn.has_mfma", "`v_mfma_*`",
        Test::Runs(&[Op::VMfmaF3216x16x4f32])),
    row(".gcn.has_wmma", "`v_wmma_*`, whose shapes differ between generations",
        Test::Runs(&[Op::VWmmaF3216x16x16F16, Op::VWmmaF3216x16x4F32])),
    row(".gcn.has_global", "`global_load_*` and `global_store_*`",
        Test::Runs(&[Op::GlobalLoadDword])),
    row(".gcn.has_scratch", "`scratch_load_*` and `scratch_store_*`",
        Test::Runs(&[Op::ScratchLoadDword])),
    row(".gcn.has_buffer_load_lds", "`buffer_load_dword ... lds`",
        Test::Takes(Op::BufferLoadDword, Name::Lds)),
    row(".gcn.has_global_load_lds", "`global_load_lds_dword`",
        Test::Runs(&[Op::GlobalLoadLdsDword])),
    row(".gcn.has_async_load_lds", "`global_load_async_to_lds_*`",
        Test::Runs(&[Op::GlobalLoadAsyncToLdsB32])),
    row(".gcn.has_dpp", "DPP, such as `row_shr:1`",
        Test::Takes(Op::VMovB32, Name::DppCtrl)),
    row(".gcn.has_dual", "`v_dual_*`, which only waves of 32 have",
        Test::Holds(has_dual)),
    row(".gcn.has_packed_f16", "`v_pk_add_f16` and its kin",
        Test::Runs(&[Op::VPkAddF16])),
    row(".gcn.has_packed_f32", "`v_pk_add_f32` and its kin",
        Test::Runs(&[Op::VPkAddF32])),
    row(".gcn.has_scalar_floats", "`s_add_f32` and its kin",
        Test::Runs(&[Op::SAddF32])),
    row(".gcn.has_fp8", "Conversions to and from 8-bit floats",
        Test::Runs(&[Op::VCvtF32Fp8])),
    row(".gcn.has_fp8_fnuz", "Those floats have the FNUZ formats, as on gfx942, and not OCP's",
        Test::Has(Feature::FnuzFloats)),
    row(".gcn.has_split_barriers", "`s_barrier_signal` and `s_barrier_wait`",
        Test::Runs(&[Op::SBarrierSignal])),
    row(".gcn.has_split_waits", "`s_wait_loadcnt` and its kin",
        Test::Runs(&[Op::SWaitLoadcnt])),
    row(".gcn.has_packed_workitem_ids", "The work-item's three IDs share `v0`",
        Test::Has(Feature::PackedWorkitemIds)),
];
