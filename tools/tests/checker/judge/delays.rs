//! LLVM 22's delays in seeded programs, which have the instructions that compilers seldom choose.

use super::llvm::{Judge, Version};
use super::{members, programs, setting};
use crate::delays::compiled::Agreement;
use crate::support::{Random, Sandbox};
use gcn_isa::Target;

/// Machine IR has forms on halves and forms on whole registers that give the same bytes, and so the same delays here.
/// LLVM 22 also takes the WMMAs of GFX12.0 for gfx1250, which lacks them, the destination of `s_movreld_b32` for a
/// source, and a tensor instruction for one of the VALU. A load of scales makes one instruction with a WMMA behind it.
const LEFT_OUT: [&str; 11] =
    ["_F16", "_BF16", "_I16", "_U16", "_B16", "FP8", "BF8", "_IU", "S_MOVRELD", "TENSOR_", "LD_SCALE"];

fn compare(processor: &'static str, wave_sizes: &[u32]) {
    let judge = Judge::new(processor, Version::Llvm22);
    let mut members = members::of(&judge);
    members.retain(|member| !LEFT_OUT.iter().any(|it| member.as_listed().contains(it)));
    let programs = programs::seeded(&members, setting("PROGRAMS", 1500), &mut Random(setting("SEED", 1)));
    let sandbox = Sandbox::new();
    // LLVM gives no delays to code that is not to be optimised.
    sandbox.write("k.mir", judge.module(&programs).replace("optnone", ""));
    let features = format!("+real-true16,+wavefrontsize{}", wave_sizes[0]);
    let options = format!("-mcpu={processor} -mattr={features} -start-before=amdgpu-insert-delay-alu");
    sandbox.ok(&format!("llc-22 -mtriple=amdgcn-amd-amdpal {options} k.mir -o k.s"));
    let mut agreement = Agreement::default();
    agreement.add(&sandbox.read_text("k.s"), processor, Target { real_true16: true, ..judge.target });
    agreement.assert_whole(&format!("seeded programs for {processor}"));
}

crate::test_each_processor! {
    compare;
    gfx1100: [32],
    gfx1201: [32],
    gfx1250: [32],
}
