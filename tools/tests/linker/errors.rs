//! Links that must fail, and say why.

use crate::support::assert_contains;
use crate::*;

#[test]
fn an_undefined_symbol_names_the_functions_that_need_it() {
    let sandbox =
        assembled(&[".type caller,@function\ncaller: s_nop 0\n.rept 4\ns_mov_b32 s0, _Z4workif@gotpcrel\n.endr"]);
    let expected = "gcn-ld: error: a.o:(.text+0x8): undefined symbol `_Z4workif` (work(int, float)) in `caller`; \
        also referenced by a.o:(.text+0x10) in `caller`, a.o:(.text+0x18) in `caller` and 1 more times\n";
    assert_eq!(sandbox.fails("gcn-ld -shared --no-undefined a.o"), expected);
    assert_contains(&sandbox.fails("gcn-ld a.o"), "hint: if the loader is to find it in another code object");
    assert_contains(&sandbox.run("gcn-ld --warn-unresolved-symbols a.o").expect_status(0).stderr, "warning: a.o:");
    link(&sandbox, "-shared a.o");
}

#[test]
fn an_undefined_symbol_has_its_place_and_a_suggestion() {
    let sandbox = assembled(&["TILE_SIZE = 64\ns_nop 0\ns_mov_b32 s0, TILE_SIZ", "s_mov_b32 s0, TILE_SIZE"]);
    let object = sandbox.read("a.o");
    let error = gcn_toolchain::link(&[gcn_toolchain::LinkInput::new("a.o", &object)], &Default::default()).unwrap_err();
    let (place, hint) = (error.diagnostics[0].object.as_ref().unwrap(), error.diagnostics[0].hint.as_deref());
    assert_eq!((&*place.file, place.symbol.as_deref()), ("a.o", Some("TILE_SIZ")));
    assert_eq!((&place.section, hint), (&Some((".text".into(), 8)), Some("did you mean `TILE_SIZE`?")));
    assert_contains(&sandbox.fails("gcn-ld a.o b.o"), "a.o has a local symbol of this name; make it `.globl` there");
}

#[test]
fn a_duplicate_names_both_files() {
    let sandbox = assembled(&[".globl f\nf: s_endpgm", ".data\n.long 0\n.globl f\nf:"]);
    let expected = "gcn-ld: error: b.o:(.data+0x4): duplicate symbol `f`, which is also defined in a.o:(.text+0x0)\n";
    assert_eq!(sandbox.fails("gcn-ld a.o b.o"), expected);
    link(&sandbox, "a.o b.o -z muldefs");
}

#[test]
fn a_target_conflict_names_the_two_files_that_disagree() {
    let target = |id| format!(".amdgcn_target \"amdgcn-amd-amdhsa--{id}\"");
    let old = format!(".amdhsa_code_object_version 4\n{}", target("gfx90a"));
    let sandbox =
        assembled(&[&target("gfx90a"), &target("gfx90a:xnack+"), &target("gfx90a:xnack-"), &target("gfx942"), &old]);
    assert_contains(&sandbox.fails("gcn-ld a.o b.o c.o"), "b.o is gfx90a:xnack+ but c.o is gfx90a:xnack-");
    assert_contains(&sandbox.fails("gcn-ld a.o d.o"), "a.o is gfx90a but d.o is gfx942");
    assert_contains(&sandbox.fails("gcn-ld a.o e.o"), "a.o is v6 but e.o is v4");
}

#[test]
fn a_reference_that_nobody_can_fill_in_is_refused() {
    let hidden = |definition| format!(".globl x\n.hidden x\n{definition}");
    for (user, definition, reason) in [
        ("s_branch far\n.section .text.far,\"ax\"\n.fill 0x20000\nfar:", "x:", "a branch reaches"),
        (".data\n.long x", "x = 0x100000000", "does not fit in 32 bits"),
        ("s_mov_b32 s0, x@rel32@lo", "x = 4", "it is absolute"),
        (".rodata\n.quad x", "x:", "the section is read-only"),
        (".data\n.long x", "x:", "only for an exported symbol"),
        ("s_mov_b32 s0, x@abs32@lo", ".amdgpu_lds x, 16, 4", "it is in LDS"),
        ("s_mov_b32 s0, x@gotpcrel", "", "undefined hidden symbol `x`"),
    ] {
        assert_contains(&assembled(&[user, &hidden(definition)]).fails("gcn-ld -shared a.o b.o"), reason);
    }
}

#[test]
fn the_wrong_kind_of_file_is_called_what_it_is() {
    let sandbox = assembled(&["s_endpgm"]);
    sandbox.ok("gcn-ld a.o -o a.co");
    sandbox.write("a.bc", b"BC\xc0\xde");
    sandbox.write("a.s", "s_endpgm");
    sandbox.write("short.o", &sandbox.read("a.o")[..100]);
    for (input, expected) in [
        ("a.bc", "a.bc: this is LLVM bitcode"),
        ("a.co", "a.co: this code object is linked already"),
        ("a.s", "a.s: not an ELF object"),
        ("short.o", "is cut short"),
        ("-lnone", "cannot find -lnone"),
        (".", "cannot read .: Is a directory"),
    ] {
        assert_contains(&sandbox.fails(&format!("gcn-ld {input}")), expected);
    }
}

#[test]
fn an_option_that_would_change_the_output_is_never_ignored() {
    let sandbox = assembled(&["s_endpgm"]);
    for option in [
        "--emit-relocs",
        "-emit-relocs",
        "-Tscript",
        "-z rodynamic",
        "-m elf_x86_64",
        "--icf=all",
        "--compress",
        "--bundle --gc-sections",
    ] {
        let stderr = sandbox.run(&format!("gcn-ld a.o {option}")).expect_status(2).stderr;
        assert_contains(&stderr, option.split([' ', '=']).next().unwrap());
    }
    let harmless = "-flavor gnu -m elf64_amdgpu -plugin-opt=mcpu=gfx900 -plugin-opt=-mattr=-xnack --lto-O3 -O2 -shared";
    assert_eq!(link(&sandbox, &format!("{harmless} a.o")), link(&sandbox, "a.o"));
}

#[test]
fn a_small_input_cannot_ask_for_gigabytes_of_padding() {
    for sources in [
        [".data\n.byte 1", ".data\n.p2align 28\n.byte 2"],
        [".data\n.byte 1", ".section .data.x, \"aw\", @nobits\n.zero 1<<31"],
    ] {
        assert_contains(
            &assembled(&sources).fails("gcn-ld a.o b.o -o k.co"),
            "`.data` needs more than 256 MiB of padding",
        );
    }
}
