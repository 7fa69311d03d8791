//! Output that the ROCm loader would refuse or misread.

use crate::support::assert_contains;
use crate::*;

fn kernel(before: &str) -> String {
    let descriptor = ".amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel";
    format!("{before}\nk: s_endpgm\n.rodata\n.p2align 6\n{descriptor}")
}

fn metadata(keys: &str) -> String {
    let figures = ".kernarg_segment_size: 0, .kernarg_segment_align: 4, .group_segment_fixed_size: 0, \
        .private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 1, .vgpr_count: 1, .max_flat_workgroup_size: 64";
    format!(
        ".amdgpu_metadata\n---\namdhsa.kernels: [{{.name: k, .symbol: k.kd, {figures}}}]\n{keys}\n...\n.end_amdgpu_metadata"
    )
}

/// It is an error, but for `--noinhibit-exec` and for the source of a file that had the fault.
#[track_caller]
fn assert_refused(sources: &[&str], arguments: &str, expected: &str) {
    let sandbox = assembled(sources);
    assert_contains(&sandbox.fails(&format!("gcn-ld -shared {arguments} -o k.co")), expected);
    assert!(!sandbox.path("k.co").exists());
    let forced = format!("gcn-ld -shared --noinhibit-exec {arguments} -o k.co");
    assert_contains(&sandbox.fails(&format!("{forced} --fatal-warnings")), expected);
    assert_contains(&sandbox.run(&forced).expect_status(0).stderr, expected);
    sandbox.ok("gcn-objdump --emit-asm --mcpu=gfx900 k.co -o again.s");
    sandbox.ok("gcn-as again.s -o again.o");
    sandbox.ok("gcn-ld again.o -o again.co");
}

#[test]
fn a_kernel_must_be_visible_and_aligned() {
    link(&assembled(&[&kernel(".globl k\n.p2align 8")]), "a.o");
    let hidden = kernel(".globl k\n.hidden k\n.p2align 8");
    assert_refused(&[&hidden], "a.o", "`k.kd` is a local symbol");
    link(&assembled(&[&format!("{hidden}\n.data\n.quad k.kd")]), "a.o");
    link(&assembled(&[&format!("{}\n.data\n.quad k.kd", kernel(".p2align 8"))]), "a.o");
    let aligned_by_luck = kernel(".globl k");
    assert_refused(&[".p2align 8\ns_nop 0", &aligned_by_luck], "a.o b.o", "`k` is a kernel that is not aligned to 256");
}

#[test]
fn stripping_keeps_the_kernels_and_variables() {
    let sandbox = assembled(&[&kernel(".globl k\n.p2align 8"), ".data\n.globl x\n.type x,@object\nx: .long 1\ny:"]);
    for (input, expected) in [("a.o", "k.kd"), ("b.o", "x")] {
        let bytes = link(&sandbox, &format!("-s {input}"));
        assert_eq!(
            Object::parse(&bytes).unwrap().symbols.iter().map(Symbol::display_name).collect::<Vec<_>>(),
            [expected]
        );
    }
}

#[test]
fn symbols_must_be_ones_that_the_loader_can_use() {
    link(&assembled(&[".data\n.globl x\n.type x,@object\nx: .quad x"]), "a.o");
    assert_refused(&[".data\n.globl x\nx: .quad x"], "a.o", "`x` has no type");
    assert_refused(&[".data\n.type f,@function\n.quad f"], "a.o", "`f` is an undefined function");
    assert_refused(&[".data\n.quad x", ".globl x\nx = 4"], "a.o b.o", "`x` is absolute");
    assert_refused(&[".globl x\n.amdgpu_lds x, 4, 4"], "a.o", "`x` is a global variable with no section");
    let import = assembled(&[".data\n.weak x\n.quad x"]).run("gcn-ld a.o").expect_status(0);
    assert_contains(&import.stderr, "warning: a.o: `x` is weak and undefined");
}

#[test]
fn metadata_notes_must_not_hide_each_other() {
    let (plain, old) = (metadata("amdhsa.version: [1, 2]"), metadata("amdhsa.version: [1, 1]"));
    let printing = metadata("amdhsa.version: [1, 2]\namdhsa.printf: ['1:0:x']");
    link(&assembled(&[&plain, &printing]), "a.o b.o");
    assert_refused(&[&plain, &old], "a.o b.o", "a.o hides the kernels of b.o");
    assert_refused(&[&plain, &printing, &printing], "a.o b.o c.o", "b.o hides the kernels of c.o");
}

#[test]
fn code_object_v2_needs_notes_that_the_loader_sees_and_knows() {
    let source = ".hsa_code_object_version 2,1\n.hsa_code_object_isa";
    let bytes = link(&assembled(&[source]), "--build-id a.o");
    let object = Object::parse(&bytes).unwrap();
    assert_eq!(object.notes().map(|note| note.unwrap().name).collect::<Vec<_>>(), [b"GNU", b"AMD", b"AMD"]);
    assert_refused(
        &[&format!("{source}\n.section .note.x,\"a\",@note\n.long 0, 0, 0")],
        "a.o",
        "`.note.x` hides the note",
    );
    assert_refused(&[".hsa_code_object_version 2,1"], "a.o", "without the note of `.hsa_code_object_isa`");
    assert_refused(&[&format!("{}\n.data\nx: .quad x", source.replace("2,1", "2,0"))], "a.o", "version 2.0");
    for (arguments, expected) in [
        (r#"9,0,8,"AMD","AMDGPU""#, "the loader does not know the ISA note 9,0,8"),
        (r#"9,0,0,"ACME","AMDGPU""#, "the loader does not know the ISA note 9,0,1,\"ACME\""),
        (r#"8,0,3,"AMD","AMDGPU""#, "the code is for gfx900, but"),
    ] {
        assert_refused(&[&format!("{source} {arguments}")], "a.o", expected);
    }
}

#[test]
fn the_loader_of_v1_sees_local_symbols_too() {
    let v1 = |text: &str| format!(".hsa_code_object_version 1,0\n.hsa_code_object_isa\n{text}");
    let table = v1(".hsadata_global_agent\n.amdgpu_hsa_module_global tab\ntab: .quad tab");
    let constant = v1(".globl c\n.hidden c\n.type c,@object\nc = 5");
    let bytes = link(&assembled(&[&table, &table, &constant]), "a.o b.o c.o");
    let object = &Object::parse(&bytes).unwrap();
    assert_eq!(["tab", "tab.1"].map(|name| address(object, name)), [0, 8]);
    let relocations = &object.section_named(".hsadata_global_agent").unwrap().relocations;
    assert_eq!(
        relocations.iter().map(|it| object.symbol(it.symbol.unwrap()).value as i64 + it.addend).collect::<Vec<_>>(),
        [0, 8]
    );
    assert_eq!(find(object, "c").map(|it| (it.kind, it.value)), Some((gcn_object::SymbolKind::NONE, 5)));

    let local =
        v1(".hsatext\n.p2align 8\n.amdgpu_hsa_kernel k\nk:\n.amd_kernel_code_t\n.end_amd_kernel_code_t\ns_endpgm");
    assert_refused(&[&local, &local], "a.o b.o", "`k` is also a kernel in a.o");
    assert_refused(&[&v1(".data\n.long 1")], "a.o", "the loader of code object v1 skips `.data`");
}
