//! Sources with recorded objects and diagnostics. `llvm.rs` shows that the objects are LLVM's.

use crate::support::{Sandbox, assert_contains, testdata};
use crate::{Case, cases, text_of};
use gcn_object::Object;
use std::fmt::Write;

/// All that an object says, as text.
fn describe(file: &[u8]) -> String {
    let object = Object::parse(file).unwrap();
    let mut text = format!("{:?}\n", object.header);
    for section in object.sections.iter().filter(|section| !section.is_derived()) {
        let (name, kind, flags) = (section.display_name(), section.kind.0, section.flags.bits());
        writeln!(text, "{name} type {kind} flags {flags:#x} align {} size {}", section.alignment, section.size())
            .unwrap();
        for row in section.bytes().chunks(48) {
            writeln!(text, "  {}", row.iter().map(|byte| format!("{byte:02x}")).collect::<String>()).unwrap();
        }
        for relocation in &section.relocations {
            let name = relocation.symbol.map_or(&[][..], |id| object.name_of(object.symbol(id))).escape_ascii();
            writeln!(text, "  at {}: {} {name}{:+}", relocation.offset, relocation.kind, relocation.addend).unwrap();
        }
    }
    for symbol in object.symbols.iter().filter(|symbol| !symbol.name.is_empty()) {
        let home =
            symbol.section().map_or(format!("{:?}", symbol.definition), |id| object.section(id).display_name().into());
        let attributes = format!("type {} {:?} {:?}", symbol.kind.0, symbol.binding, symbol.visibility);
        writeln!(text, "{} = {home} {:#x} size {} {attributes}", symbol.display_name(), symbol.value, symbol.size)
            .unwrap();
    }
    text
}

#[test]
fn sources_give_the_recorded_objects() {
    for (sandbox, cases) in ["language", "older", "llvm-24"].map(cases) {
        for Case { name, flags } in cases {
            sandbox.ok(&format!("gcn-as {flags} {name}.s -o out.o"));
            insta::assert_snapshot!(format!("object-{name}"), describe(&sandbox.read("out.o")));
        }
    }
}

#[test]
fn examples_give_the_recorded_objects_with_no_flags() {
    let sandbox = Sandbox::new();
    for name in ["vector_add", "store_v1", "store_v2"] {
        sandbox.ok(&format!("gcn-as {}", testdata(&format!("{name}.s"))));
        insta::assert_snapshot!(format!("example-{name}"), describe(&sandbox.read(&format!("{name}.o"))));
    }
}

#[test]
fn mistakes_give_the_recorded_diagnostics() {
    let (sandbox, cases) = cases("errors");
    for Case { name, flags } in cases {
        insta::assert_snapshot!(format!("errors-{name}"), sandbox.fails(&format!("gcn-as {flags} {name}.s -o out.o")));
        assert!(!sandbox.path("out.o").exists());
    }
}

#[test]
fn expanded_source_gives_the_same_object() {
    let (sandbox, cases) = cases("language");
    for Case { name, flags } in cases {
        sandbox.write("expanded.asm", sandbox.ok(&format!("gcn-as {flags} -E {name}.s")));
        assert!(!sandbox.read_text("expanded.asm").contains(".macro"));
        sandbox.ok(&format!("gcn-as {flags} expanded.asm"));
        sandbox.ok(&format!("gcn-as {flags} {name}.s"));
        assert!(sandbox.read("expanded.o") == sandbox.read(&format!("{name}.o")), "{name}");
    }
}

#[test]
fn files_as_editors_save_them_give_the_same_object() {
    let sandbox = Sandbox::new();
    let clean = std::fs::read_to_string(testdata("vector_add.s")).unwrap();
    let object = |source: &[u8]| sandbox.run_with_input("gcn-as -o -", source).expect_status(0).stdout;
    let expected = object(clean.as_bytes());
    for variant in [
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{}", clean.trim_end()).into_bytes(),
        [b"; caf\xe9\n", clean.replace("s_waitcnt", "S_WAITCNT").replace(".p2align", ".P2ALIGN").as_bytes()].concat(),
    ] {
        assert!(object(&variant) == expected);
    }
    assert_contains(&sandbox.run_with_input("gcn-as", b"\xff\xfe;\0").expect_status(1).stderr, "UTF-16");
}

#[test]
fn constants_that_come_later_fill_literals() {
    let source = "s_mov_b32 s0, later\ns_mov_b32 s0, wide@abs32@hi\nlater = 3\nwide = 0x1122334455667788";
    let literals = text_of("--mcpu=gfx900", source);
    assert_eq!([&literals[4..8], &literals[12..]], [3u32, 0x1122_3344].map(u32::to_le_bytes));
}

#[test]
fn old_altmacro_leaves_bare_names_alone() {
    let source = ".altmacro\nsize = 1\n.macro m size\n.byte size, \\size\n.endm\nm %1+1";
    assert_eq!(text_of("--mcpu=gfx900", source), [2, 2]);
    assert_eq!(text_of("--mcpu=gfx900 --syntax=llvm-16", source), [1, 2]);
}

#[test]
fn the_old_spelling_of_a_target_selects_version_3() {
    let source = b".amdgcn_target \"amdgcn-amd-amdhsa--gfx908+sram-ecc\"";
    let file = Sandbox::new().run_with_input("gcn-as --mcpu=gfx908 -o -", source).expect_status(0).stdout;
    let header = Object::parse(&file).unwrap().header;
    assert_eq!((header.abi_version, header.flags), (1, 0x230));
}

#[test]
fn a_repeated_line_follows_every_change_in_its_meaning() {
    let many = ".rept 3000\ns_mov_b32 s0, n\nv_mov_b32 v7, 1\n.endr\n";
    let macro_of_its_name = ".macro v_mov_b32 to, from\n.long .amdgcn.next_free_vgpr\n.endm\n";
    let reset = ".set .amdgcn.next_free_vgpr, 0\n";
    let source = format!("n = 1\n{many}n = 2\n{reset}{many}{macro_of_its_name}{many}");
    let rounds: [[u32; 2]; 3] = [[0xbe80_0081, 0x7e0e_0281], [0xbe80_0082, 0x7e0e_0281], [0xbe80_0082, 8]];
    let expected = rounds.map(|words| words.map(u32::to_le_bytes).concat().repeat(3000)).concat();
    assert!(text_of("--mcpu=gfx900", &source) == expected);
}
