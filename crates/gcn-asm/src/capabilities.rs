//! The predefined symbols with which a portable kernel tests what its processor has.

use gcn_isa::{Encoder, Feature, NoExpressions, Processor, Target};

pub(crate) struct Capability {
    pub name: &'static str,
    /// In Markdown. docs/language.md has the same.
    pub description: &'static str,
    test: Test,
}

enum Test {
    /// The instruction table has one of these lines, in the wave size that holds.
    Assembles(&'static [&'static str]),
    Holds(fn(Processor) -> bool),
    Figure(fn(Processor) -> u32),
}

impl Capability {
    pub fn value(&self, target: Target) -> i64 {
        match self.test {
            Test::Assembles(lines) => assembles(target, lines).into(),
            Test::Holds(holds) => holds(target.processor()).into(),
            Test::Figure(figure) => figure(target.processor()).into(),
        }
    }
}

fn assembles(target: Target, lines: &[&str]) -> bool {
    lines.iter().any(|line| Encoder::new(target).try_encode(line.as_bytes(), &mut NoExpressions).is_some())
}

const fn row(name: &'static str, description: &'static str, test: Test) -> Capability {
    Capability { name, description, test }
}

#[rustfmt::skip]
pub(crate) static CAPABILITIES: [Capability; 19] = [
    row(".gcn.lds_bytes", "The most bytes of LDS for one workgroup",
        Test::Figure(Processor::lds_bytes_per_workgroup)),
    row(".gcn.has_agprs", "Accumulation registers, `a0` to `a255`",
        Test::Holds(|processor| processor.has(Feature::Mai))),
    row(".gcn.has_mfma", "`v_mfma_*`",
        Test::Assembles(&["v_mfma_f32_16x16x4f32 a[0:3], v0, v0, a[0:3]"])),
    row(".gcn.has_wmma", "`v_wmma_*`, whose shapes differ between generations",
        Test::Assembles(&[
            "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[0:7]",
            "v_wmma_f32_16x16x16_f16 v[0:3], v[8:15], v[8:15], v[0:3]",
            "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[8:11], v[0:7]",
            "v_wmma_f32_16x16x16_f16 v[0:3], v[8:9], v[8:9], v[0:3]",
            "v_wmma_f32_16x16x4_f32 v[0:7], v[8:9], v[8:9], v[0:7]",
        ])),
    row(".gcn.has_global", "`global_load_*` and `global_store_*`",
        Test::Assembles(&["global_load_dword v0, v[0:1], off"])),
    row(".gcn.has_scratch", "`scratch_load_*` and `scratch_store_*`",
        Test::Assembles(&["scratch_load_dword v0, v0, off"])),
    row(".gcn.has_buffer_load_lds", "`buffer_load_dword ... lds`",
        Test::Assembles(&["buffer_load_dword off, s[0:3], 0 lds"])),
    row(".gcn.has_global_load_lds", "`global_load_lds_dword`",
        Test::Assembles(&["global_load_lds_dword v[0:1], off"])),
    row(".gcn.has_async_load_lds", "`global_load_async_to_lds_*`",
        Test::Assembles(&["global_load_async_to_lds_b32 v0, v[0:1], off"])),
    row(".gcn.has_dpp", "DPP, such as `row_shr:1`",
        Test::Assembles(&["v_mov_b32 v0, v0 row_shr:1"])),
    row(".gcn.has_dual", "`v_dual_*`, which only waves of 32 have",
        Test::Assembles(&["v_dual_mov_b32 v0, v0 :: v_dual_mov_b32 v1, v1"])),
    row(".gcn.has_packed_f16", "`v_pk_add_f16` and its kin",
        Test::Assembles(&["v_pk_add_f16 v0, v0, v0"])),
    row(".gcn.has_packed_f32", "`v_pk_add_f32` and its kin",
        Test::Assembles(&["v_pk_add_f32 v[0:1], v[0:1], v[0:1]"])),
    row(".gcn.has_scalar_floats", "`s_add_f32` and its kin",
        Test::Assembles(&["s_add_f32 s0, s0, s0"])),
    row(".gcn.has_fp8", "Conversions to and from 8-bit floats",
        Test::Assembles(&["v_cvt_f32_fp8_e32 v0, v0"])),
    row(".gcn.has_fp8_fnuz", "Those floats have the FNUZ formats, as on gfx942, and not OCP's",
        Test::Holds(|processor| processor.has(Feature::FnuzFloats))),
    row(".gcn.has_split_barriers", "`s_barrier_signal` and `s_barrier_wait`",
        Test::Assembles(&["s_barrier_signal -1"])),
    row(".gcn.has_split_waits", "`s_wait_loadcnt` and its kin",
        Test::Assembles(&["s_wait_loadcnt 0"])),
    row(".gcn.has_packed_workitem_ids", "The work-item's three IDs share `v0`",
        Test::Holds(|processor| processor.has(Feature::PackedWorkitemIds))),
];
