//! The kernel table, the checker and the assembler give a kernel the same occupancy.

use crate::support::{Sandbox, assert_contains};
use crate::{built_from, json};

/// A kernel for gfx900 that uses nothing of what it is given. VCC and its kin take 6 of the SGPRs.
fn idle_kernel(allocated_sgprs: u32, stated_sgprs: u32, more_metadata: &str) -> String {
    format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n.globl k\n.type k, @function\n.p2align 8\nk: s_endpgm\n\
         .rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 4\n.amdhsa_next_free_sgpr {}\n\
         .end_amdhsa_kernel\n.amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels: [{{.name: k, .symbol: k.kd, \
         .kernarg_segment_size: 0, .kernarg_segment_align: 4, .group_segment_fixed_size: 0, \
         .private_segment_fixed_size: 0, .sgpr_count: {stated_sgprs}, .vgpr_count: 4, .wavefront_size: 64, \
         .max_flat_workgroup_size: 1024{more_metadata}}}]\n.end_amdgpu_metadata\n",
        allocated_sgprs - 6
    )
}

fn spare_registers(sandbox: &Sandbox) -> String {
    sandbox.run("gcn-as --check --warn=spare-registers k.s -o checked.o").expect_status(0).stderr
}

#[test]
fn the_tools_agree_within_a_granule_of_sgprs() {
    // All get 104 SGPRs. llc 22 says `; Occupancy: 8` for a count of 100, and 7 for 102.
    for (allocated, stated, waves) in [(100, 100, 8), (102, 102, 7), (100, 20, 8)] {
        let sandbox = built_from("", &idle_kernel(allocated, stated, ""));
        assert_eq!(json(&sandbox, "k.co")[0]["kernels"][0]["occupancy"], waves);
        assert_contains(&spare_registers(&sandbox), &format!("could run 10 waves on a SIMD, not {waves}"));

        let recovered = sandbox.ok("gcn-objdump --emit-asm k.co");
        sandbox.write("edited.s", recovered.replace("s_endpgm", "v_mov_b32 v63, 0\ns_endpgm"));
        let warnings = sandbox.run("gcn-as edited.s -o edited.o").expect_status(0).stderr;
        assert_contains(&warnings, &format!("lowers this kernel's occupancy from {waves} to 4"));
    }
}

#[test]
fn registers_are_not_spare_where_the_required_size_sets_the_limit() {
    let sandbox = built_from("", &idle_kernel(88, 88, ", .reqd_workgroup_size: [1024, 1, 1]"));
    assert_contains(&sandbox.ok("gcn-objdump --kernels k.co"), "8/10  workgroup_size");
    assert_eq!(spare_registers(&sandbox), "");
}

#[test]
fn a_required_size_of_zero_requires_nothing() {
    let occupancy = |more_metadata| {
        let source =
            idle_kernel(8, 8, more_metadata).replace("group_segment_fixed_size: 0", "group_segment_fixed_size: 32768");
        let source = source.replace(".end_amdhsa_kernel", ".amdhsa_group_segment_fixed_size 32768\n.end_amdhsa_kernel");
        json(&built_from("", &source), "k.co")[0]["kernels"][0]["occupancy"].take()
    };
    assert_eq!([occupancy(""), occupancy(", .reqd_workgroup_size: [0, 0, 0]")], [8, 8]);
}

#[test]
fn a_header_goes_by_its_allocation() {
    let source = ".globl k\n.p2align 8\n.amdgpu_hsa_kernel k\nk: .amd_kernel_code_t\nworkitem_vgpr_count = 4\n\
                  granulated_workitem_vgpr_count = 31\n.end_amd_kernel_code_t\ns_endpgm";
    // From GFX10 on, a wave has all SGPRs whatever the header says.
    for (processor, waves, sgprs) in [("gfx900", 2, 8), ("gfx1010", 4, 108)] {
        let sandbox = built_from(&format!("--mcpu={processor}"), &format!(".hsa_code_object_version 2, 1\n{source}"));
        let kernel = &json(&sandbox, "k.o")[0]["kernels"][0];
        assert_eq!([&kernel["vgprs"], &kernel["sgprs"], &kernel["occupancy"]], [4, sgprs, waves]);
    }
}
