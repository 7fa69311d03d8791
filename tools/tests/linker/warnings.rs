//! Output that the ROCm loader would refuse or misread.

use crate::support::assert_contains;
use crate::*;

fn kernel(before: &str) -> String {
    let descriptor = ".amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel";
    format!("{before}\nk: s_endpgm\n.rodata\n.p2align 6\n{descriptor}")
}

fn metadata(keys: &str) -> String {
    format!(".amdgpu_metadata\n---\namdhsa.kernels: []\n{keys}\n...\n.end_amdgpu_metadata")
}

#[track_caller]
fn assert_warns(sources: &[&str], arguments: &str, expected: &str) {
    let sandbox = assembled(sources);
    assert_contains(&sandbox.run(&format!("gcn-ld -shared {arguments}")).expect_status(0).stderr, expected);
    assert_contains(&sandbox.fails(&format!("gcn-ld -shared --fatal-warnings {arguments}")), expected);
}

#[test]
fn a_kernel_must_be_visible_and_aligned() {
    let good = kernel(".globl k\n.p2align 8");
    link(&assembled(&[&good]), "a.o");
    assert_warns(&[&good], "-s a.o", "finds kernels only in .symtab");
    assert_warns(&[&kernel(".globl k\n.hidden k\n.p2align 8")], "a.o", "`k.kd` is a local symbol");
    assert_warns(&[&kernel(".globl k\n.p2align 8\ns_nop 0")], "a.o", "not aligned to 256 bytes");
}

#[test]
fn symbols_must_be_ones_that_the_loader_can_use() {
    link(&assembled(&[".data\n.globl x\n.type x,@object\nx: .quad x"]), "a.o");
    assert_warns(&[".data\n.globl x\nx: .quad x"], "a.o", "`x` has no type");
    assert_warns(&[".data\n.weak x\n.quad x"], "a.o", "`x` is weak and undefined");
    assert_warns(&[".globl x\n.amdgpu_lds x, 4, 4"], "a.o", "`x` is a global variable with no section");
}

#[test]
fn metadata_notes_must_not_hide_each_other() {
    let (plain, old) = (metadata("amdhsa.version: [1, 2]"), metadata("amdhsa.version: [1, 1]"));
    let printing = metadata("amdhsa.version: [1, 2]\namdhsa.printf: ['1:0:x']");
    link(&assembled(&[&plain, &printing]), "a.o b.o");
    assert_warns(&[&plain, &old], "a.o b.o", "a.o hides the kernels of b.o");
    assert_warns(&[&plain, &printing, &printing], "a.o b.o c.o", "b.o hides the kernels of c.o");
}

#[test]
fn code_object_v2_needs_its_notes_in_sight() {
    let source = ".hsa_code_object_version 2,1\n.hsa_code_object_isa";
    link(&assembled(&[source]), "a.o");
    assert_warns(&[source], "--build-id a.o", "`.note.gnu.build-id` hides the note");
    assert_warns(&[".hsa_code_object_version 2,1"], "a.o", "without the note of `.hsa_code_object_isa`");
    assert_warns(&[&format!("{}\n.data\nx: .quad x", source.replace("2,1", "2,0"))], "a.o", "version 2.0");
}
