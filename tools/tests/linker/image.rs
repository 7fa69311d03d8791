//! What the linked file holds.

use crate::support::assert_contains;
use crate::*;
use gcn_object::{Binding, RelocationKind, SectionKind};

/// Where the PC-relative literal at `field` leads from the instruction that it is in.
fn reached(object: &Object, field: u64) -> u64 {
    (field - 4).wrapping_add_signed((word(object, field) as i32).into())
}

/// The symbol and addend with which the loader fills in an address.
fn filled_in(object: &Object, address: u64) -> (String, i64) {
    let relocation = object.dynamic_relocations().unwrap().into_iter().find(|r| r.offset == address).unwrap();
    let name = relocation.symbol.map(|id| object.dynamic_symbols().unwrap()[id.index()].display_name().into_owned());
    assert_eq!(relocation.kind, if name.is_some() { RelocationKind::ABS64 } else { RelocationKind::RELATIVE64 });
    (name.unwrap_or_default(), relocation.addend)
}

#[test]
fn every_reference_reaches_its_target_with_or_without_a_partial_link() {
    let sandbox = with_objects("gcn-as");
    sandbox.ok("gcn-ld -r library.o main.o -o both.o");
    for inputs in [PROGRAM, "both.o helper.o"] {
        assert_references(&Object::parse(&link(&sandbox, inputs)).unwrap());
    }
}

fn assert_references(object: &Object) {
    let literal = |number: u64| reached(object, address(object, "kernel") + 8 + 8 * number);
    assert_eq!(literal(0), address(object, "shared_inline"));
    assert_eq!(filled_in(object, literal(2)), ("counter".into(), 0));
    assert_eq!(filled_in(object, literal(4)), (String::new(), address(object, "own_data") as i64));
    assert!(memory(object, literal(6)).starts_with(b"hello\0"));
    assert!(memory(object, literal(7)).starts_with(&1f64.to_le_bytes()));
    assert_eq!(word(object, literal(8)), 0, "an undefined weak symbol is null");
    let branch = address(object, "kernel") + 84;
    assert_eq!(branch + 4 + 4 * u64::from(word(object, branch) as u16), address(object, "cold_path"));
    let pointers = address(object, "pointers");
    assert_eq!(filled_in(object, pointers + 8), ("counter".into(), 8));
    assert!(memory(object, filled_in(object, pointers + 32).1 as u64).starts_with(b"both files\0"));
    assert_eq!(address(object, "__stop_registry") - address(object, "__start_registry"), 8);
}

#[test]
fn each_name_gets_the_right_definition() {
    let bytes = link(&with_objects("gcn-as"), PROGRAM);
    let object = &Object::parse(&bytes).unwrap();
    assert_eq!(word(object, address(object, "overridden")), 2, "strong beats weak");
    assert_eq!(word(object, address(object, "shared_inline")), 0xbe80_0081, "the first COMDAT group wins");
    assert_eq!((find(object, "scratch").unwrap().size, address(object, "scratch") % 32), (64, 0));
    assert_eq!(find(object, "helper").unwrap().binding, Binding::Local);
    let first_constructor = filled_in(object, address(object, "__init_array_start"));
    assert_eq!(first_constructor.0, "library_function", "a priority comes before none");
    let strings = object.section_named(".rodata").unwrap().bytes();
    assert_eq!(strings.windows(4).filter(|window| window == b"both").count(), 1);
}

#[test]
fn an_archive_gives_only_what_is_needed_wherever_it_stands() {
    let sandbox = with_objects("gcn-as");
    for (arguments, has_spare) in [
        ("main.o -Llib -lx", false),
        ("-L lib -( -l:libx.a -) main.o", false),
        ("main.o --start-lib helper.o spare.o library.o --end-lib", false),
        ("main.o lib/libx.a -u spare -w", true),
        ("main.o --whole-archive lib/libx.a --no-whole-archive lib/libx.a -w", true),
    ] {
        let bytes = link(&sandbox, &format!("--no-undefined {arguments}"));
        let object = Object::parse(&bytes).unwrap();
        assert_eq!(
            (find(&object, "helper").is_some(), find(&object, "spare").is_some()),
            (true, has_spare),
            "{arguments}"
        );
    }
}

#[test]
fn garbage_collection_drops_code_and_strings_and_marks_their_debug_information() {
    let bytes = link(&with_objects("gcn-as"), &format!("--gc-sections {PROGRAM}"));
    let object = Object::parse(&bytes).unwrap();
    assert!(find(&object, "unused").is_none() && find(&object, "cold_path").is_some());
    assert!(!object.section_named(".rodata").unwrap().bytes().windows(7).any(|window| window == b"goodbye"));
    let debug = object.section_named(".debug_info").unwrap().bytes();
    assert_eq!(debug[..16], [address(&object, "kernel"), 0].map(u64::to_le_bytes).concat());
    assert!(object.section_named(".debug_str").unwrap().bytes()[debug[16].into()..].starts_with(b"kernel\0"));
}

#[test]
fn both_halves_of_an_absolute_symbol_are_written() {
    let code = "start: s_mov_b32 s4, base@abs32@lo\n s_mov_b32 s5, base@abs32@hi";
    let bytes = link(&assembled(&[code, ".globl base\n.hidden base\nbase = 0x1122334455667788"]), "a.o b.o");
    let object = &Object::parse(&bytes).unwrap();
    assert_eq!([4, 12].map(|offset| word(object, address(object, "start") + offset)), [0x5566_7788, 0x1122_3344]);
}

#[test]
fn addends_that_are_stored_in_place_count() {
    let sandbox = assembled(&[]);
    sandbox.write("a.s", ".data\n.long 0\nfirst: .long 1\nsecond: .quad first + 2");
    sandbox.ok("gcn-as --triple=amdgcn-amd-amdpal --mcpu=gfx900 a.s -o a.o");
    sandbox.ok("gcn-ld -r a.o a.o -o twice.o");
    let bytes = link(&sandbox, "twice.o");
    let object = Object::parse(&bytes).unwrap();
    let first = address(&object, "first") as i64;
    assert_eq!(
        object.dynamic_relocations().unwrap().iter().map(|r| r.addend).collect::<Vec<_>>(),
        [first + 2, first + 18]
    );
}

#[test]
fn features_that_one_file_leaves_open_follow_the_other() {
    let target = |id| format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx90a{id}\"");
    let bytes = link(&assembled(&[&target(""), &target(":xnack+"), &target(":sramecc-")]), "a.o b.o c.o");
    assert_eq!(Object::parse(&bytes).unwrap().target().unwrap().to_string(), "gfx90a:sramecc-:xnack+");
}

#[test]
fn a_build_id_follows_the_contents() {
    let sandbox = assembled(&["s_nop 0", "s_nop 1"]);
    let id = |arguments| {
        Object::parse(&link(&sandbox, arguments)).unwrap().notes().next().unwrap().unwrap().descriptor.to_vec()
    };
    assert_eq!(id("--build-id a.o"), id("--build-id=sha1 a.o"));
    assert_ne!(id("--build-id a.o"), id("--build-id b.o"));
    assert_eq!(id("--build-id=0xc0de a.o"), [0xc0, 0xde]);
}

#[test]
fn stripping_leaves_out_debug_sections_and_then_the_symbols_that_no_loader_reads() {
    let sandbox = with_objects("gcn-as");
    for (option, expected) in [("", (true, true)), ("-S", (false, true)), ("-s", (false, false))] {
        let bytes = link(&sandbox, &format!("{option} {PROGRAM}"));
        let object = Object::parse(&bytes).unwrap();
        assert_eq!((object.section_named(".debug_info").is_some(), find(&object, "helper").is_some()), expected);
        assert!(find(&object, "counter").is_some());
    }
    let bytes = link(&assembled(&[".globl f\nf: s_endpgm"]), "-s a.o");
    assert!(Object::parse(&bytes).unwrap().sections.iter().all(|section| section.kind != SectionKind::SYMTAB));
}

#[test]
fn objects_of_llvm_22_and_24_link_together() {
    let excluded = ".section .amdgpu.strtab,\"e\"\n.asciz \"k\"";
    let [old, new] = ["amdgcn-amd-amdhsa-", "amdgpu12.50-amd-amdhsa-unknown"]
        .map(|triple| format!(".amdgcn_target \"{triple}-gfx1250\"\n{excluded}"));
    let sandbox = assembled(&[&old, &new]);
    assert_eq!(Object::parse(&sandbox.read("b.o")).unwrap().section_named(".amdgpu.strtab").unwrap().bytes(), b"k\0");
    for (inputs, flags) in [("a.o b.o", 0x549), ("b.o a.o", 0x449), ("b.o", 0x449)] {
        let bytes = link(&sandbox, inputs);
        let object = Object::parse(&bytes).unwrap();
        assert_eq!((object.header.flags, object.section_named(".amdgpu.strtab")), (flags, None));
    }
}

#[test]
fn the_map_shows_where_inputs_and_symbols_went() {
    let sandbox = with_objects("gcn-as");
    let bytes = link(&sandbox, "main.o lib/libx.a -Map k.map -e helper");
    let object = Object::parse(&bytes).unwrap();
    let helper = address(&object, "helper");
    assert_eq!(object.header.entry, helper);
    assert_contains(
        &sandbox.read_text("k.map"),
        &format!("{helper:x}        4     4         lib/libx.a(helper.o):(.text)\n"),
    );
    assert_contains(&sandbox.read_text("k.map"), &format!("{helper:x}        0     1                 helper\n"));
}

#[test]
fn a_recorded_layout_keeps_distances_until_a_section_outgrows_them() {
    let layout = ".section .gcn.layout,\"e\"\n.quad 0x40\n.asciz \".rodata\"\n.quad 0x3000\n.asciz \".text\"";
    let distance = |size: u32| {
        let bytes = link(&assembled(&[&format!("code: .long 0\n.rodata\ndata: .zero {size}\n{layout}")]), "a.o");
        let object = Object::parse(&bytes).unwrap();
        address(&object, "code") - address(&object, "data")
    };
    assert_eq!(distance(16), 0x3000 - 0x40);
    assert!(distance(0x4000) >= 0x4000);
}

#[test]
fn more_sections_than_the_header_can_count_are_linked() {
    let source = ".rept 70000\n.section part\\+, \"a\"\nvalue\\+: .long \\+\n.endr\n.data\nlast: .quad value69999";
    let bytes = link(&assembled(&[source]), "a.o");
    let object = &Object::parse(&bytes).unwrap();
    let value = find(object, "value69999").unwrap();
    assert_eq!(*object.section(value.section().unwrap()).name, *b"part69999");
    assert_eq!(word(object, filled_in(object, address(object, "last")).1 as u64), 69999);
}

#[test]
fn a_partial_link_keeps_groups_of_like_sections_apart() {
    let group = |name: &str, value: u8| format!(".section .rodata.part,\"aG\",@progbits,{name},comdat\n.byte {value}");
    let sandbox = assembled(&[&group("first", 1), &group("second", 2), &group("first", 3)]);
    sandbox.ok("gcn-ld -r a.o b.o -o both.o");
    let bytes = link(&sandbox, "both.o c.o");
    assert_eq!(Object::parse(&bytes).unwrap().section_named(".rodata").unwrap().bytes(), [1, 2]);
}

#[test]
fn old_style_constructors_are_sorted() {
    let source = ".irp name, .ctors.9, .ctors, .ctors.3\n.section \\name,\"aw\"\n.byte \\+\n.endr";
    let bytes = link(&assembled(&[source]), "a.o");
    assert_eq!(Object::parse(&bytes).unwrap().section_named(".ctors").unwrap().bytes(), [1, 2, 0]);
}

#[test]
fn a_branch_reaches_its_label_wherever_the_addend_is_kept() {
    for os in ["amdhsa", "amdpal"] {
        let target = format!(".amdgcn_target \"amdgcn-amd-{os}--gfx900\"\n");
        let caller = format!("{target}.globl near\nstart: s_branch near\ns_branch .Lfar\nnear: s_nop 0\n");
        let sandbox = assembled(&[&format!("{caller}.section .text.far,\"ax\"\ns_nop 0\n.Lfar: s_endpgm")]);
        sandbox.ok("gcn-ld -r a.o -o again.o");
        for input in ["a.o", "again.o"] {
            let file = link(&sandbox, input);
            let object = Object::parse(&file).unwrap();
            let start = address(&object, "start");
            assert_eq!([start, start + 4].map(|at| word(&object, at)), [0xbf82_0001, 0xbf82_0002], "{os} {input}");
        }
    }
}

#[test]
fn an_addend_that_its_field_cannot_hold_is_refused() {
    let source = |padding: u32| {
        let target = ".amdgcn_target \"amdgcn-amd-amdpal--gfx900\"";
        format!("{target}\ns_branch .Lfar\n.section .text.far,\"ax\"\n.zero {padding}\n.Lfar: s_endpgm")
    };
    let sandbox = assembled(&[&source(100_000)]);
    assert!(sandbox.fails("gcn-ld -r a.o a.o -o both.o").contains("cannot hold the addend 200004"));
    sandbox.write("far.s", source(200_000));
    assert!(sandbox.fails("gcn-as far.s").contains("far.s:2:10: error: the field of this R_AMDGPU_REL16 cannot hold"));
}
