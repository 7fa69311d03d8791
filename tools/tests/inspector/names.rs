//! The names of a block's registers, from `gcn-as -g` to `--liveness`.

use crate::support::{Random, Sandbox, assert_contains};
use crate::{built_from, items, json};
use gcn_object::Object;
use serde_json::json;

/// `first` and `second` have one register in turn, and `v9` has no name.
const SOURCE: &str = "
.gcn_kernel k, lds=dynamic
    .input workitem_id_x
    .vgpr sum = v[2:3]
    .sgpr far = s70
    s_mov_b32 far, 1
    .scope
        .vgpr first
        v_add_f32 first, far, workitem_id_x
        v_add_f32 sum[0], first, first
    .end_scope
    .scope
        .vgpr second
        v_mov_b32 second, 2
        v_mov_b32 sum[1], second
    .end_scope
    v_mov_b32 v9, 0
    .vgpr late = v[10:11]
    ds_write_b64 v9, sum
    s_endpgm
.end_gcn_kernel
";

/// What stands behind each instruction of the source.
fn names(sandbox: &Sandbox, file: &str) -> Vec<String> {
    let listing = sandbox.ok(&format!("gcn-objdump --liveness {file}"));
    let heading = listing.lines().find(|line| line.starts_with(" Address")).unwrap();
    let [operands, live] = ["Its operands", "Live before"].map(|title| heading.find(title).unwrap());
    let is_own = |line: &&str| [" v_add", " v_mov", " ds_"].iter().any(|it| line.contains(it));
    let cell = |line: &str, from: usize, to: usize| line[from.min(line.len())..to.min(line.len())].trim().to_owned();
    let row = |line| format!("{} | {}", cell(line, operands, live), cell(line, live, usize::MAX));
    listing.lines().filter(is_own).map(row).collect()
}

const NAMES: [&str; 6] = [
    "v1=first s70=far v0=workitem_id_x | v0=workitem_id_x s70=far",
    "v2=sum[0] v1=first | v1=first",
    "v1=second | v2=sum[0]",
    "v3=sum[1] v1=second | v1=second v2=sum[0]",
    " | v[2:3]=sum",
    "v[2:3]=sum | v[2:3]=sum v9",
];

#[track_caller]
fn assert_names(sandbox: &Sandbox, file: &str) {
    assert_eq!(names(sandbox, file), NAMES, "{file}");
}

const TARGETS: [&str; 4] =
    ["--mcpu=gfx900", "--mcpu=gfx942 --dwarf-version=5", "--mcpu=gfx1100", "--mcpu=gfx1201 --mattr=+wavefrontsize64"];

#[test]
fn names_stand_beside_the_registers_in_objects_and_linked_files() {
    for flags in TARGETS {
        let sandbox = built_from(&format!("-g {flags}"), SOURCE);
        assert_names(&sandbox, "k.o");
        assert_names(&sandbox, "k.co");
    }
}

#[test]
fn each_block_has_its_own_names() {
    let other = ".section .text.other\n.gcn_kernel other, lds=dynamic\n.agpr tile:4\n.vgpr at\nv_mov_b32 at, 0\n\
        ds_read_b128 tile, at\nds_write_b64 at, tile[2:3]\ns_endpgm\n.end_gcn_kernel\n\
        .type plain,@function\nplain: v_mov_b32 v0, v1\ns_endpgm";
    let sandbox = built_from("-g --mcpu=gfx90a", &[SOURCE, other].concat());
    for file in ["k.o", "k.co"] {
        assert_names(&sandbox, &format!("--kernel k {file}"));
        let listing = sandbox.ok(&format!("gcn-objdump --liveness {file}"));
        assert_contains(&listing, "a[0:3]=tile v0=at");
        assert_contains(&listing, "v0=at a[2:3]=tile[2:3]");
        assert!(!listing.split_once("function plain").unwrap().1.contains('='));
    }
}

#[test]
fn the_json_has_names_only_with_debug_information() {
    let store = |flags: &str| {
        let mut objects = json(&built_from(flags, SOURCE), "--liveness k.co");
        let instructions = objects[0]["liveness"][0]["instructions"].take();
        items(&instructions).iter().find(|it| it["text"] == "ds_write_b64 v9, v[2:3]").unwrap().clone()
    };
    let mut named = store("-g --mcpu=gfx900");
    let sum = json!([{"registers": "v[2:3]", "name": "sum"}]);
    assert_eq!(named.as_object_mut().unwrap().remove("names"), Some(json!({"live": sum, "operands": sum})));
    assert_eq!(named, store("--mcpu=gfx900"));
}

#[test]
fn recovered_source_keeps_the_names() {
    let sandbox = built_from("-g --mcpu=gfx1100", SOURCE);
    sandbox.script("gcn-objdump --emit-asm k.o -o back.s && gcn-as back.s -o back.o");
    sandbox.assert_same_object("back.o", "k.o");
    assert_names(&sandbox, "back.o");
    sandbox.script("gcn-objdump --emit-asm k.co -o linked.s && gcn-as --shared linked.s -o back.co");
}

#[test]
fn a_name_from_a_file_is_escaped() {
    let sandbox = built_from("-g --mcpu=gfx900", SOURCE);
    let mut bytes = sandbox.read("k.o");
    let at = bytes.windows(7).position(|it| it == b"second\0").unwrap();
    bytes[at..at + 6].copy_from_slice(b"\x1b[2J\n\xff");
    sandbox.write("k.o", bytes);
    assert_contains(&sandbox.ok("gcn-objdump --liveness k.o"), "v1=\\u{1b}[2J\\n\u{fffd}");
}

#[test]
fn damaged_debug_information_leaves_the_views_whole() {
    let sound = built_from("-g --mcpu=gfx900", SOURCE).read("k.co");
    let object = Object::parse(&sound).unwrap();
    let mut random = Random(1);
    let mut options = gcn_toolchain::DumpOptions::default();
    options.views.liveness = true;
    let mut with_names = 0;
    for name in [".debug_info", ".debug_abbrev"].repeat(300) {
        let section = object.section_named(name).unwrap().bytes();
        let start = section.as_ptr().addr() - sound.as_ptr().addr();
        let mut bytes = sound.clone();
        for _ in 0..=random.below(3) {
            bytes[start + random.below(section.len())] = [0, 0xff, random.below(256) as u8][random.below(3)];
        }
        let listing = String::from_utf8(gcn_toolchain::dump("k.co", &bytes, &options).output).unwrap();
        assert_contains(&listing, "s_endpgm");
        with_names += usize::from(listing.contains("=sum"));
    }
    assert!((1..600).contains(&with_names));
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_verifies_reads_and_links_the_names() {
    for (flags, bytes) in TARGETS.into_iter().zip([256, 256, 128, 256]) {
        let sandbox = built_from(&format!("-g {flags}"), SOURCE);
        sandbox.ok("ld.lld-22 -shared k.o -o lld.co");
        assert_names(&sandbox, "lld.co");
        for file in ["k.o", "k.co", "lld.co"] {
            assert_contains(&sandbox.ok(&format!("llvm-dwarfdump-22 --verify {file}")), "No errors.");
            let entries = sandbox.ok(&format!("llvm-dwarfdump-22 {file}"));
            assert_contains(&entries, "DW_OP_regx SGPR70");
            // It knows vector registers by name only as wave64's.
            let low = if bytes == 256 { "VGPR2" } else { "0x602" };
            assert_contains(&entries, &format!("DW_OP_regx {low}, DW_OP_piece {bytes:#x}"));
        }
    }
}
