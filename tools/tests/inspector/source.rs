//! Recovered source gives the same bytes, and stays right when it is edited.

use crate::support::{Sandbox, assert_contains, blocks};
use crate::{Random, built, built_from, items, json};
use gcn_isa::Processor;
use gcn_object::Object;
use serde_json::Value;

/// Recovers `file` as `again.s` and rebuilds it. Returns the new file's name and the warnings.
pub fn rebuild(sandbox: &Sandbox, file: &str, edit: impl Fn(&str) -> String) -> (&'static str, String) {
    let outcome = sandbox.run(&format!("gcn-objdump --emit-asm '{file}'")).expect_status(0);
    sandbox.write("again.s", edit(&outcome.text()));
    sandbox.ok("gcn-as again.s -o again.o");
    if file.ends_with(".o") {
        return ("again.o", outcome.stderr);
    }
    sandbox.ok("gcn-ld again.o -o again.co");
    ("again.co", outcome.stderr)
}

/// Everything in a file that the source stands for, as lines that do not depend on the order of tables.
pub fn essence(bytes: &[u8]) -> Vec<String> {
    let object = Object::parse(bytes).unwrap();
    let name = |symbol| String::from_utf8_lossy(object.name_of(symbol)).into_owned();
    let mut lines = vec![format!("{:?}", object.header)];
    let is_table = |name: &[u8]| name.starts_with(b".dyn") || name.ends_with(b".hash") || name == b".rela.dyn";
    for section in object.sections.iter().filter(|it| !is_table(&it.name) && *it.name != *b".relro_padding") {
        if section.is_loaded() || *section.name == *b".note" {
            lines.push(format!("{} at {:x}: {:x?}", section.display_name(), section.address, section.contents));
            let relocations = section.relocations.iter();
            lines.extend(relocations.map(|it| {
                format!("{:?}", (it.offset, it.kind, it.addend, it.symbol.map(|id| name(object.symbol(id)))))
            }));
        }
    }
    let dynamic = object.dynamic_symbols().unwrap();
    let relocations = object.dynamic_relocations().unwrap().into_iter();
    lines.extend(
        relocations
            .map(|it| format!("{:?}", (it.offset, it.kind, it.addend, it.symbol.map(|id| &dynamic[id.index()].name)))),
    );
    let named = object.symbols.iter().filter(|it| !it.name.is_empty());
    lines.extend(named.map(|it| format!("{} {:?}", name(it), (it.kind, it.binding, it.visibility, it.value, it.size))));
    lines.sort();
    lines
}

/// Returns the warnings.
#[track_caller]
pub fn assert_comes_back(sandbox: &Sandbox, file: &str) -> String {
    let (again, warnings) = rebuild(sandbox, file, str::to_owned);
    let (old, new) = (essence(&sandbox.read(file)), essence(&sandbox.read(again)));
    if let Some((old, new)) = old.iter().zip(&new).find(|(old, new)| old != new) {
        panic!("{file} changed:\n{old:.2000}\n{new:.2000}\n{:.4000}", sandbox.read_text("again.s"));
    }
    assert_eq!(old.len(), new.len(), "{file}");
    warnings
}

#[track_caller]
pub fn assert_both_come_back(sandbox: &Sandbox) -> String {
    for file in ["k.o", "k.co"] {
        assert_eq!(assert_comes_back(sandbox, file), "");
    }
    sandbox.read_text("again.s")
}

#[test]
fn objects_of_every_version_come_back() {
    for name in ["v1.s", "v2.s"] {
        let source = assert_both_come_back(&built(name));
        assert!(source.contains(".amd_kernel_code_t") && source.contains(".hsa_code_object_isa"), "{source}");
        assert!(!source.contains("No directive"), "{source}");
    }
    let modern = std::fs::read_to_string(crate::testdata("inspector/calls.s")).unwrap();
    for version in 3..=6 {
        let source = assert_both_come_back(&built_from(&format!("--code-object-version={version}"), &modern));
        for expected in
            [".amdhsa_kernel far", "_got.shared@rel32@lo", ".quad _Z6helperi", "  .vgpr_count: 1", ".weak imported"]
        {
            assert_contains(&source, expected);
        }
    }
}

pub fn kernel(body: &str, fields: &str) -> String {
    format!(
        ".globl k\n.p2align 8\n.type k,@function\nk:\n{body}\n.rodata\n.p2align 6\n.amdhsa_kernel k\n\
         .amdhsa_next_free_vgpr 4\n{fields}\n.end_amdhsa_kernel\n"
    )
}

#[test]
fn descriptors_come_back() {
    for (processor, fields, expected) in [
        ("gfx942", ".amdhsa_next_free_sgpr 97\n.amdhsa_accum_offset 4", ".amdhsa_next_free_sgpr 98"),
        ("gfx1030", ".amdhsa_next_free_sgpr 9\n.gcn_rsrc1_bits 0x140", ".gcn_rsrc1_bits 0x140"),
    ] {
        let sandbox = built_from(&format!("--mcpu={processor}"), &kernel("s_endpgm", fields));
        assert_contains(&assert_both_come_back(&sandbox), expected);
    }
    let by_hand = ".p2align 8\nentry: s_endpgm\n.rodata\n.p2align 6\n.globl k.kd\n.type k.kd,@object\n\
                   k.kd: .quad 0, 0, entry@rel64+16, 7, 0, 0, 0, 0\n.size k.kd, 64";
    assert_contains(&assert_both_come_back(&built_from("--mcpu=gfx900", by_hand)), ".quad entry@rel64+0x10");
}

#[test]
fn odd_names_sections_and_notes_come_back() {
    let source = r#"
        "v0": s_branch "a \"b\"; c\377"
        "a \"b\"; c\377": .long 0xbe8000ff
        inside: .long 0x12345
        s_branch .L_10
        .L_10: s_endpgm
        .section .text.f, "axG", @progbits, f, comdat
        .weak f
        f: s_mov_b32 s0, text@rel32@lo
        .section .rodata.str, "aMS", @progbits, 1
        text: .asciz "some text to merge"
        .section .data, "aw", @progbits, unique, 1
        .byte 1
        .quad "v0"+2, common
        .comm common, 24, 3
        .set constant, -5
        .section .note, "a", @note
        .p2align 2
        .long 7, 4, 32
        .ascii "AMDGPU\0\0\201\241z\1"
    "#;
    assert_contains(&assert_both_come_back(&built_from("--mcpu=gfx900", source)), "\t; z: 1\n");
}

#[test]
fn text_that_is_unlike_the_assemblers_own_comes_back() {
    let source = "s_nop 1\n.section .text.kept, \"axR\", @progbits\nkept: s_endpgm\n";
    assert_contains(&assert_both_come_back(&built_from("--mcpu=gfx900", source)), ".section .text, \"axR\"");
    assert_both_come_back(&built_from(
        "",
        &format!(".hsatext\n.hsa_code_object_isa 8,0,3,\"AMD\",\"AMDGPU\"\n{source}"),
    ));
}

#[test]
fn local_symbols_of_one_name_stay_apart() {
    let sandbox = built_from("--mcpu=gfx900", "again: s_nop 1\ns_branch again\n");
    sandbox.ok("gcn-ld k.o k.o -o twice.co");
    let (again, _) = rebuild(&sandbox, "twice.co", str::to_owned);
    assert_contains(&sandbox.read_text("again.s"), "again.1:\n\t; loop 2\n\ts_nop 1\n\ts_branch again.1 ");
    let text = |file| json(&sandbox, &format!("-s -j .text {file}"))[0]["sections"].clone();
    assert_eq!(text(again), text("twice.co"));
}

#[test]
fn any_words_come_back_on_every_processor() {
    let mut random = Random(0x5eed);
    for processor in Processor::all() {
        let mut word = || {
            // Clearing bits makes more of the words valid instructions.
            let sparse = random.below(1 << 32) & (random.below(1 << 32) | 0xffff_0000);
            format!(".long {sparse}\n")
        };
        let words: String = (0..3000).map(|_| word()).collect();
        assert_comes_back(&built_from(&format!("--mcpu={processor}"), &words), "k.o");
    }
}

/// The instruction that the test inserts. No input has it.
pub const INSERTED: &str = "s_sleep 7";

pub fn insert_everywhere(source: &str) -> String {
    let is_instruction =
        |line: &str| line.split_once('\t').is_some_and(|(_, text)| text.starts_with("s_") || text.starts_with("v_"));
    let edit = |line: &str| match line {
        // The insertion breaks what these count, which is not what is tested.
        _ if line.contains("\ts_clause") || line.contains("\ts_delay_alu") => {
            format!("{line} ; gcn-check: allow(all)\n")
        }
        // This changes entries too, and on purpose.
        _ if line.contains(".gcn_body") => String::new(),
        _ if is_instruction(line) => format!("{line}\n\t{INSERTED}\n"),
        _ => format!("{line}\n"),
    };
    source.lines().map(edit).collect()
}

/// Works out, from the numbers in a linked file alone, what each branch, computed address, entry point and pointer
/// reaches: an instruction by its position among the original ones, or data by its offset in a section.
fn destinations(sandbox: &Sandbox, file: &str) -> Vec<String> {
    let object = &json(sandbox, &format!("-dhR --kernels {file}"))[0];
    let number = |value: &Value| value.as_u64().unwrap();
    let text = |it: &Value| it["text"].as_str().unwrap().to_owned();
    let all = items(&object["disassembly"]).iter().flat_map(|run| items(&run["instructions"]));
    let code: Vec<_> = all.filter(|it| ![INSERTED, "s_nop 0", "s_code_end"].contains(&&*text(it))).collect();
    let describe = |address: u64| match code.binary_search_by_key(&address, |it| number(&it["address"])) {
        Ok(index) => format!("instruction {index}"),
        Err(_) => {
            let holds = |it: &&Value| (0..number(&it["size"])).contains(&address.wrapping_sub(number(&it["address"])));
            let section = items(&object["sections"]).iter().filter(|it| it["address"] != 0).find(holds).unwrap();
            format!("{}+{}", section["name"], address - number(&section["address"]))
        }
    };
    let literal = |it: &Value| {
        let bytes = &it["bytes"].as_str().unwrap()[8..];
        u64::from_str_radix(&format!("{bytes:0<16}"), 16).unwrap().swap_bytes()
    };
    let mut reached: Vec<_> = code.iter().filter_map(|it| it["target"].as_u64()).collect();
    for (index, it) in
        code.iter().enumerate().filter(|(_, it)| text(it).starts_with("s_get") && text(it).contains("pc_"))
    {
        let mut adds = code[index..].iter().filter(|it| text(it).starts_with("s_add"));
        let first = adds.next().unwrap();
        let distance = match first["mnemonic"].as_str().unwrap() {
            "s_add_nc_u64" => literal(first),
            "s_add_i32" => (literal(first) as i32 + 4) as u64,
            _ => literal(first) | literal(adds.next().unwrap()) << 32,
        };
        reached.push((number(&it["address"]) + 4).wrapping_add(distance));
    }
    for kernel in items(&object["kernels"]) {
        assert_eq!(number(&kernel["entry_address"]) % 256, 0);
        reached.push(number(&kernel["entry_address"]));
    }
    let pointers = items(&object["dynamic_relocations"]).iter().filter(|it| it["symbol"].is_null());
    reached.into_iter().chain(pointers.map(|it| number(&it["addend"]))).map(describe).collect()
}

/// Inserts an instruction after every instruction. Returns how many references were compared.
#[track_caller]
pub fn assert_survives_insertion(sandbox: &Sandbox, file: &str) -> usize {
    let (again, warnings) = rebuild(sandbox, file, insert_everywhere);
    assert_eq!(warnings, "");
    assert_contains(&sandbox.ok(&format!("gcn-objdump -d {again}")), INSERTED);
    let before = destinations(sandbox, file);
    assert_eq!(destinations(sandbox, again), before);
    before.len()
}

#[test]
fn every_reference_survives_inserted_instructions() {
    // 3 branches, 4 computed addresses, 2 entry points and 2 pointers.
    assert_eq!(assert_survives_insertion(&built("calls.s"), "k.co"), 11);

    let staged = "back: s_getpc_b64 s[0:1]\ns_add_i32 s2, ahead, 4\ns_add_u32 s0, s0, s2\ns_addc_u32 s1, s1, 0\n\
                  s_setpc_b64 s[0:1]\nahead: s_getpc_b64 s[0:1]\ns_add_i32 s2, back, 4\ns_abs_i32 s2, s2\n\
                  s_sub_u32 s0, s0, s2\ns_subb_u32 s1, s1, 0\ns_setpc_b64 s[0:1]";
    assert_eq!(assert_survives_insertion(&built_from("--mcpu=gfx900", staged), "k.co"), 2);
}

#[test]
fn preloading_firmware_still_finds_its_entry() {
    let body = "s_load_dword s2, s[0:1], 0\ns_branch .Lreal\n.p2align 8\n.Lreal: s_endpgm";
    let fields = ".amdhsa_next_free_sgpr 3\n.amdhsa_accum_offset 4\n.amdhsa_user_sgpr_kernarg_preload_length 1";
    let sandbox = built_from("--mcpu=gfx942", &kernel(body, fields));
    let (again, _) = rebuild(&sandbox, "k.o", insert_everywhere);
    assert_contains(&sandbox.ok(&format!("gcn-objdump -d {again}")), "// 000000000100: BF810000");
}

/// Runs each `sh` block of the patching guide, in a folder that has `testdata`.
#[test]
fn the_patching_guide_works() {
    let sandbox = Sandbox::new();
    sandbox.write("testdata/vector_add.s", std::fs::read(crate::testdata("vector_add.s")).unwrap());
    let diff = sandbox.script(&blocks("docs/patching.md", "sh"));
    assert_contains(&diff, "\n+\tv_mov_b32_e32 v40, 0\n");
    assert_eq!(json(&sandbox, "--kernels patched.hsaco")[0]["kernels"][0]["vgprs"], 41);
}

#[test]
fn a_frame_table_keeps_its_functions() {
    let functions = ".rept 2\n.cfi_startproc\ns_nop 1\n.cfi_def_cfa 64, 8\ns_endpgm\n.cfi_endproc\n.endr";
    assert_eq!(assert_both_come_back(&built_from("--mcpu=gfx900", functions)).matches("-.\n").count(), 2);
}

#[test]
fn the_frame_of_code_that_is_not_loaded_gets_a_warning() {
    let sandbox = built_from("--mcpu=gfx900", "s_endpgm\n.section .unloaded\n.cfi_startproc\ns_endpgm\n.cfi_endproc");
    assert_contains(&rebuild(&sandbox, "k.co", str::to_owned).1, "this frame describes no section of the source");
}

#[test]
fn relocations_that_an_expression_would_change_come_back() {
    let source = "s_add_u32 s4, s0, first@gotpcrel+4\n.data\nfirst: .long 7, 8\ns_mov_b32 s0, last\n.globl last\nlast:";
    for triple in ["amdhsa", "amdpal"] {
        let sandbox = built_from(&format!("--mcpu=gfx900 --triple=amdgcn-amd-{triple}"), source);
        assert_eq!(assert_comes_back(&sandbox, "k.o"), "");
    }
}

#[test]
fn raw_notes_mix_with_note_directives_in_version_1() {
    let source = r#".hsa_code_object_version 1, 0
        .hsa_code_object_isa 8, 0, 3, "A\033D", "AMDGPU""#;
    assert_contains(&assert_both_come_back(&built_from("", source)), "No directive gives exactly this note");
}

#[test]
fn stray_bits_stay_with_their_instruction_and_other_words_stay_raw() {
    let sandbox = built_from("--mcpu=gfx1030", ".long 0xd4f10000, 0x0002230f, 0xffffffff");
    let source = &json(&sandbox, "--emit-asm k.o")[0]["source"];
    assert_eq!([&source["instruction_count"], &source["raw_instruction_count"]], [2, 1]);
    assert_contains(&assert_both_come_back(&sandbox), "\tv_cmpx_lt_u64_e64 v[15:16], v[17:18] stray_bits:[0x7e,0x0]");
}

#[test]
fn long_jumps_of_gfx1250_follow_their_labels() {
    let source = |filler: &str| {
        format!(
            "back: s_add_pc_i64 lit(ahead-.-8)\n{filler}s_add_pc_i64 lit64(back-.-12)\n{filler}\
             ahead: s_add_pc_i64 lit(back-.-8)\n{filler}"
        )
    };
    let sandbox = built_from("--mcpu=gfx1250", &source(""));
    assert_both_come_back(&sandbox);
    let (again, _) = rebuild(&sandbox, "k.o", insert_everywhere);
    let edited = built_from("--mcpu=gfx1250", &source(&format!("{INSERTED}\n")));
    assert_eq!(essence(&sandbox.read(again)), essence(&edited.read("k.o")));
}

#[test]
fn relocated_branches_and_labels_named_like_registers_come_back_as_text() {
    let names = ["vccz", "lds_direct", "shared_base", "v1.h", "exec_lo"];
    let loops = names.map(|name| format!("\"{name}\": s_branch \"{name}\"\n")).concat();
    for os in ["amdhsa", "amdpal"] {
        let flags = format!("--mcpu=gfx900 --triple=amdgcn-amd-{os}");
        let sandbox = built_from(&flags, &format!(".globl g\ns_branch g\ns_branch g+8\ng: {loops}"));
        assert_comes_back(&sandbox, "k.o");
        assert_contains(&sandbox.read_text("again.s"), "\ts_branch g\n\ts_branch g+0x8\n");
    }
}
