//! What the assembler inserts: waits, and the links of long branches.

use crate::support::{Sandbox, assert_contains};
use crate::{errors_of, object_of, text_of};
use gcn_isa::{Decoder, Flow, Target};
use gcn_object::Object;

const LOAD: &str = "global_load_dword v1, v[2:3], off";
const USE: &str = "v_mov_b32 v0, v1";
const WAIT: &str = "s_waitcnt vmcnt(0)";

/// Has `{}` wherever a wait is missing.
fn assert_inserts(source: &str) {
    let flags = "--mcpu=gfx900:xnack-";
    assert!(
        object_of(&format!("{flags} --insert-waits"), &source.replace("{}", ""))
            == object_of(flags, &source.replace("{}", WAIT)),
        "{source}"
    );
}

#[test]
fn labels_alignments_and_sizes_follow_an_insertion() {
    assert_inserts(&format!(
        "s_branch 1f\n{LOAD}\n1: s_nop 0\n{LOAD}\nloop:\n{{}}\n{USE}\n{LOAD}\ns_cbranch_scc0 loop\ns_endpgm"
    ));
    assert_inserts(&format!(
        "f: {LOAD}\n{{}}\n{USE}\n.p2align 4\ng: s_endpgm\n.size f, g - f\n.data\n.uleb128 g - f\n.quad g"
    ));
    assert_inserts(&format!(
        ".file 1 \"k.c\"\n.cfi_startproc\n{LOAD}\n.loc 1 2\n{{}}\n{USE}\n.cfi_undefined 16\ns_endpgm\n.cfi_endproc"
    ));
    assert_inserts(&format!(
        "s_getpc_b64 s[0:1]\n1: s_add_u32 s0, s0, 2f - 1b\ns_addc_u32 s1, s1, 0\n{LOAD}\n{{}}\n{USE}\n2: s_endpgm"
    ));
}

#[test]
fn an_instruction_that_is_written_as_data_gets_its_wait_and_is_never_split() {
    let source = format!("{LOAD}\nat:\n{{}}\n.long 0x7e000301\n{LOAD}\ns_cbranch_scc0 at\ns_endpgm");
    assert_inserts(&source);
    let flags = "--mcpu=gfx900:xnack- --insert-waits";
    let listing = Sandbox::new().run_with_input(&format!("gcn-as {flags} -E"), source.replace("{}", "").as_bytes());
    assert!(object_of("--mcpu=gfx900:xnack-", &listing.text()) == object_of(flags, &source.replace("{}", "")));
    assert_contains(&errors_of(flags, &format!("{LOAD}\n.long 0xffffffff\n.long 0x7e000301")), "written as data");
}

#[test]
fn a_distance_that_is_a_number_is_never_broken() {
    for (source, line) in [
        (format!("s_cbranch_scc0 3\n{LOAD}\n{USE}\ns_endpgm"), 1),
        (format!("s_cbranch_scc0 . + 16\n{LOAD}\n{USE}\ns_endpgm"), 1),
        (format!("s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, 20\ns_addc_u32 s1, s1, 0\n{LOAD}\n{USE}\ns_endpgm"), 1),
        (format!("a: {LOAD}\n{USE}\nb: s_endpgm\n.if b - a == 12\n.endif"), 4),
    ] {
        let errors = errors_of("--mcpu=gfx900:xnack- --insert-waits", &source);
        assert!(errors.starts_with(&format!("<stdin>:{line}:")), "{errors}");
        assert_contains(&errors, &format!("inserting `{WAIT}` would change"));
    }
    assert_inserts(&format!("s_cbranch_scc0 1\ns_nop 0\n{LOAD}\n{{}}\n{USE}\ns_endpgm"));
}

#[test]
fn fix_writes_into_the_file_and_keeps_its_layout() {
    let sandbox = Sandbox::new();
    for line_end in ["\n", "\r\n", "\r"] {
        let text = |first: &str, second: &str| {
            format!("\u{feff}\t{LOAD} ; caf\u{e9}\n{first}\t{USE}\n\t{LOAD}\nlast: {second}{USE}")
                .replace('\n', line_end)
        };
        sandbox.write("k.s", text("", ""));
        assert_contains(
            &sandbox.run("gcn-as --mcpu=gfx900:xnack- --fix k.s").expect_status(0).stderr,
            "fixed 2 places",
        );
        assert_eq!(sandbox.read_text("k.s"), text(&format!("\t{WAIT}\n"), &format!("{WAIT}\n      ")));
        assert_contains(
            &sandbox.run("gcn-as --mcpu=gfx900:xnack- --fix k.s").expect_status(0).stderr,
            "fixed 0 places",
        );
    }
    assert!(!sandbox.path("k.o").exists());
}

#[test]
fn fix_reports_what_lies_in_a_macro_or_an_included_file() {
    let (sandbox, included) = (Sandbox::new(), format!("{LOAD}\n{USE}\n"));
    let source = |wait| format!(".macro m\n{included}.endm\nm\nm\n.include \"a.inc\"\n{LOAD}\n{wait}{USE}\n");
    sandbox.write("a.inc", &included);
    sandbox.write("k.s", source(String::new()));
    let errors = sandbox.fails("gcn-as --mcpu=gfx900:xnack- --fix k.s");
    assert_eq!(
        errors
            .lines()
            .filter(|line| line.contains("error:"))
            .map(|line| line.split(": ").next().unwrap())
            .collect::<Vec<_>>(),
        ["k.s:3:1", "a.inc:2:1"]
    );
    assert_eq!([sandbox.read_text("k.s"), sandbox.read_text("a.inc")], [source(String::new()), included]);
    sandbox.write("bad.s", format!("{LOAD}\n{USE}\nv_bad"));
    sandbox.fails("gcn-as --mcpu=gfx900 --fix bad.s");
    assert!(!sandbox.read_text("bad.s").contains(WAIT));
}

/// Once VALU has read `s2`, gfx1201 needs waits between the steps of a sum in `s[2:3]`.
fn sum(low: &str, high: &str) -> String {
    format!(
        "v_mov_b32 v0, s2\ns_getpc_b64 s[2:3]\ns_sext_i32_i16 s3, s3\nadd: s_add_co_u32 s2, s2, {low}\n\
        s_add_co_ci_u32 s3, s3, {high}\ns_endpgm\n"
    )
}

/// Sources with a sum whose result is `table`, or its entry in the GOT, for a target whose code needs a wait in it.
/// `table` holds its own name, and `other.s` defines it for those that do not.
fn sums() -> Vec<(&'static str, String)> {
    let table = "table: .ascii \"table...\"\n";
    let global = format!(".rodata\n.long 0\n.globl table\n.protected table\n{table}");
    let whole = |addend| {
        format!(
            "s_get_pc_i64 s[2:3]\ns_load_b32 s4, s[0:1], 0\ns_mov_b32 s5, s4\n\
            s_add_nc_u64 s[2:3], s[2:3], {addend}\ns_endpgm\n"
        )
    };
    let staged = "s_getpc_b64 s[2:3]\ns_load_dword s4, s[0:1], 0\ns_add_i32 s4, table, 12\ns_add_u32 s2, s2, s4\n\
        s_addc_u32 s3, s3, 0\ns_endpgm\n";
    let mut sources = vec![
        ("gfx1201", sum("table+8", "0") + table),
        ("gfx1201", sum("table - add + 4", "0") + table),
        ("gfx1201", sum("4 + table - .", "0") + table),
        ("gfx942", format!("{staged}{table}")),
    ];
    for definition in [table.to_owned(), format!(".rodata\n.long 0\n{table}"), global, String::new()] {
        for (processor, code) in [
            ("gfx1201", sum("table@rel32@lo+8", "table@rel32@hi + 16")),
            ("gfx1201", sum("(table+8)@rel32@lo", "table@rel32@hi+020")),
            ("gfx1201", sum("table+8@rel32@lo", "(table@rel32@hi+16)")),
            ("gfx1201", sum("table@gotpcrel32@lo+8", "table@gotpcrel32@hi+0x10")),
            ("gfx1250", whole("table@rel64+16")),
        ] {
            sources.push((processor, code + &definition));
        }
    }
    sources
}

/// Links `object` and computes what its sum gives, as the hardware would. That must be where `table` is.
#[track_caller]
fn assert_reaches_table(sandbox: &Sandbox, processor: &str, object: &str, source: &str) {
    sandbox.write("other.s", ".data\n.globl table\n.protected table\ntable: .ascii \"table...\"");
    sandbox.ok(&format!("gcn-as --mcpu={processor} other.s"));
    let others = if source.contains("table:") { "" } else { "other.o" };
    sandbox.ok(&format!("gcn-ld -shared {object} {others} -o linked.so"));
    let file = sandbox.read("linked.so");
    let image = Object::parse(&file).unwrap();
    let text = image.section_named(".text").unwrap();
    let decoder = Decoder::new(Target::new(processor.parse().unwrap()));
    let (mut at, mut address) = (0, 0_u64);
    while let instruction = decoder.decode(&text.bytes()[at..]).unwrap()
        && instruction.flow() != Flow::End
    {
        at += instruction.size();
        let literal = instruction.literal().map_or(0, |it| it.value);
        address = address.wrapping_add(match instruction.mnemonic() {
            "s_getpc_b64" | "s_get_pc_i64" => text.address + at as u64,
            "s_add_co_u32" | "s_add_nc_u64" => literal,
            "s_add_co_ci_u32" => literal << 32,
            "s_add_i32" => literal + 12,
            _ => 0,
        });
    }
    let holds = |it: &&gcn_object::Section| (it.address..it.address + it.bytes().len() as u64).contains(&address);
    let section = image.sections.iter().filter(|it| it.address != 0).find(holds).expect(source);
    if source.contains("@gotpcrel") {
        assert_eq!((&*section.name, address), (&b".got"[..], section.address), "{source}");
    } else {
        assert!(section.bytes()[(address - section.address) as usize..].starts_with(b"table..."), "{source}");
    }
}

#[test]
fn the_addends_of_a_sum_follow_what_is_inserted_in_it() {
    let sandbox = Sandbox::new();
    for (processor, source) in sums() {
        let assemble = |arguments: &str| sandbox.ok(&format!("gcn-as --mcpu={processor} {arguments}"));
        sandbox.write("k.s", &source);
        assemble("k.s -o plain.o");
        assemble("--insert-waits k.s -o inserted.o");
        assert!(sandbox.read("plain.o") != sandbox.read("inserted.o"), "{source}");
        assert_reaches_table(&sandbox, processor, "plain.o", &source);
        assert_reaches_table(&sandbox, processor, "inserted.o", &source);

        assemble("--insert-waits -E k.s -o listed.s");
        assemble("--fix k.s");
        for text in ["listed.s", "k.s"] {
            assemble(&format!("--check --deny all {text} -o again.o"));
            sandbox.assert_same_object("again.o", "inserted.o");
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_assembles_the_listing_of_a_sum_to_the_same_object() {
    let sandbox = Sandbox::new();
    for (processor, source) in sums() {
        // For a local symbol, llvm-mc asks for the GOT entry of its section.
        if source.contains("@gotpcrel") && source.contains("table:") && !source.contains(".globl") {
            continue;
        }
        sandbox.write("k.s", source);
        sandbox.ok(&format!("gcn-as --mcpu={processor} --insert-waits k.s"));
        sandbox.ok(&format!("gcn-as --mcpu={processor} --insert-waits -E k.s -o plain.s"));
        sandbox.ok(&format!("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu={processor} -filetype=obj plain.s -o llvm.o"));
        sandbox.assert_same_object("k.o", "llvm.o");
    }
}

/// The text after `--fix`, which must end with this status.
#[track_caller]
fn fixed(processor: &str, name: &str, source: &str, status: i32) -> String {
    let sandbox = Sandbox::new();
    sandbox.write(name, source);
    sandbox.run(&format!("gcn-as --mcpu={processor} --fix {name}")).expect_status(status);
    sandbox.read_text(name)
}

#[test]
fn only_the_addends_of_the_sum_change() {
    let source = |wait, low, high| {
        format!(
            "s_getpc_b64 s[2:3]\ns_load_dword s4, s[0:1], 0\ns_add_u32 s2, s2, t@rel32@lo+{low}\n{wait}\
            s_mov_b32 s4, t@abs32@hi+4\ns_mov_b32 s5, t@abs32@lo+4\ns_addc_u32 s3, s3, t@rel32@hi+{high}\n"
        )
    };
    assert_eq!(fixed("gfx942", "k.s", &source("", 12, 36), 0), source("s_waitcnt lgkmcnt(0)\n", 12, 40));
    // Labels follow by themselves.
    let measured = sum("table@rel32@lo+(.-pc)", "table@rel32@hi+(.-pc)").replace("s_getpc", "pc: s_getpc");
    assert_contains(&fixed("gfx1201", "k.s", &measured, 0), "s_add_co_ci_u32 s3, s3, table@rel32@hi+(.-pc)\n");
}

const GETPC: &str = "s_getpc_b64 s[2:3]";

/// Adds `low` and `high` to the program counter in `s[2:3]`.
fn add_to_pc(result: u8, low: &str, high: &str) -> String {
    format!("s_add_u32 s{result}, s2, {low}\ns_addc_u32 s{}, s3, {high}", result + 1)
}

/// Neither the object nor the fixed text may come about, and the error is at the first line that has `culprit`.
#[track_caller]
fn assert_refused(source: &str, culprit: &str, hint: &str) {
    let line = 1 + source.lines().position(|line| line.contains(culprit)).unwrap();
    let errors = errors_of("--mcpu=gfx900:xnack- --insert-waits", source);
    assert_contains(&errors, &format!("<stdin>:{line}:"));
    assert_contains(&errors, hint);
    assert_eq!(fixed("gfx900:xnack-", "k.s", source, 1), source);
}

#[test]
fn a_further_sum_from_one_read_of_the_program_counter_is_never_broken() {
    let first = add_to_pc(4, "t@rel32@lo+4", "t@rel32@hi+12");
    let second = add_to_pc(6, "t@rel32@lo+32", "t@rel32@hi+40");
    assert_refused(&format!("{GETPC}\n{first}\n{LOAD}\n{USE}\n{second}\ns_endpgm"), "lo+32", "of its own");
    assert_inserts(&format!("{LOAD}\n{{}}\n{USE}\n{GETPC}\n{first}\n{second}\n{LOAD}\n{{}}\n{USE}\ns_endpgm"));

    let then = add_to_pc(2, "t@rel32@lo+20", "t@rel32@hi+28");
    let otherwise = add_to_pc(2, "t@rel32@lo+40", "t@rel32@hi+48");
    let arms = format!("{GETPC}\n{LOAD}\n{USE}\ns_cbranch_scc1 1f\n{then}\ns_branch 2f\n1: {otherwise}\n2: s_endpgm");
    assert_refused(&arms, "lo+40", "of its own");

    let number = add_to_pc(6, "40", "0");
    assert_refused(&format!("{GETPC}\n{first}\n{number}\n{LOAD}\n{USE}\ns_endpgm"), GETPC, "counts on a distance");
}

#[test]
fn a_literal_in_front_of_its_read_of_the_program_counter_is_never_broken() {
    let sum = add_to_pc(2, "s4", "s5");
    let staged = "s_mov_b32 s4, t@rel32@lo-24\ns_mov_b32 s5, t@rel32@hi-16";
    assert_refused(&format!("{staged}\n{LOAD}\n{USE}\n{GETPC}\n{sum}\ns_endpgm"), "lo-24", "counts on a distance");
}

#[test]
fn a_sum_keeps_its_distance_to_the_label_that_it_subtracts() {
    let sum = add_to_pc(2, "data - from + 24", "0");
    let source = format!("{GETPC}\n{sum}\n{LOAD}\n{USE}\nfrom: s_endpgm\ndata: .long 5");
    assert_refused(&source, "data - from", "counts on a distance");
    let masked = add_to_pc(2, "(data - from + 24) & 0xffffffff", "0");
    assert_refused(&source.replace(&sum, &masked), "data - from", "counts on a distance");
}

#[test]
fn an_offset_from_a_label_in_code_is_never_broken() {
    let code = format!("to: {LOAD}\n{USE}\ns_endpgm");
    for low in ["to@rel32@lo+4+12", "to - pc + 12"] {
        let sum = add_to_pc(2, low, "0");
        assert_refused(
            &format!("{GETPC}\npc: {sum}\ns_cbranch_scc0 to\ns_setpc_b64 s[2:3]\n{code}"),
            low,
            "counts on a distance",
        );
    }
    assert_refused(&format!("{code}\n.data\n.quad to + 12"), ".quad", "counts on a distance");
}

#[test]
fn the_entries_of_a_jump_table_keep_their_stride() {
    let sum = add_to_pc(2, "table - pc", "0");
    let jump = format!("{GETPC}\npc: {sum}\n{}\ns_setpc_b64 s[2:3]", add_to_pc(2, "s9", "0"));
    let entry = format!("{LOAD}\n{USE}\ns_branch end");
    for entries in [format!("{entry}\n{entry}"), format!("{entry}\nsecond: {entry}"), format!("{LOAD}\n{USE}\n{USE}")] {
        assert_refused(&format!("{jump}\ntable: {entries}\nend: s_endpgm"), "table - pc", "a table of `s_branch`");
    }
    let case = format!("{LOAD}\n{{}}\n{USE}\ns_endpgm");
    assert_inserts(&format!("{jump}\ntable: s_branch 1f\ns_branch 2f\n1: {case}\n2: {case}"));
    assert_inserts(&format!("{GETPC}\npc: {sum}\ns_swappc_b64 s[30:31], s[2:3]\ns_endpgm\ntable: {case}"));
}

#[test]
fn the_addends_of_a_sum_follow_what_is_deleted_from_it() {
    // Each half of the clause is left with one load.
    let source = "s_getpc_b64 s[2:3]\ns_clause 1\ns_load_dwordx2 s[4:5], s[0:1], 0\ns_load_dword s6, s[4:5], 0\n\
        s_add_u32 s2, s2, table@rel32@lo+24\ns_addc_u32 s3, s3, table@rel32@hi+32\ns_endpgm\n";
    let text = fixed("gfx1030", "k.s", source, 0);
    assert!(!text.contains("s_clause") && text.contains("s_waitcnt"), "{text}");
    assert_contains(&text, "table@rel32@lo+24\ns_addc_u32 s3, s3, table@rel32@hi+32\n");
    let inserted = Sandbox::new().run_with_input("gcn-as --mcpu=gfx1030 --insert-waits -E", source.as_bytes()).text();
    assert_contains(&inserted, "table@rel32@lo+28");
}

#[test]
fn an_edit_is_not_made_without_its_addends() {
    let plain = sum("table@rel32@lo+8", "table@rel32@hi+16");
    let high = "s_add_co_ci_u32 s3, s3, table@rel32@hi+16";
    let in_macro = format!(".macro high\n{high}\n.endm\n{}", plain.replace(high, "high"));
    assert_eq!(fixed("gfx1201", "k.s", &in_macro, 1), in_macro);
    assert_eq!(fixed("gfx1201", "k.S", &plain, 1), plain);

    let as_data = plain.replace(high, ".long 0x8203ff03, table@rel32@hi+16");
    let divided = plain.replace("add:", ".subsection 1\n");
    let masked = sum("(end - add + 4) & 0xffffffff", "0") + "end: s_endpgm";
    for source in [as_data, divided, masked, sum("table@abs32@lo", "table@abs32@hi")] {
        assert_contains(&errors_of("--mcpu=gfx1201 --insert-waits", &source), "counts on a distance");
    }

    let check = "gcn-as --mcpu=gfx1201 --check --diagnostics-format=json -o k.o";
    let edits = |source: &str| {
        let findings = Sandbox::new().run_with_input(check, source.as_bytes()).expect_status(0).stderr;
        Vec::from_iter(findings.lines().map(|line| !line.contains("\"edits\":[]")))
    };
    assert_eq!(edits(&plain), [false; 2]);
    // A wait in front of a sum is harmless, unless it comes between the sum and a label that it counts from.
    let loaded = "s_load_b32 s2, s[0:1], 0\npc: s_getpc_b64 s[2:3]\ns_add_co_u32 s2, s2, table@rel32@lo+4\n\
        s_add_co_ci_u32 s3, s3, 0";
    assert_eq!(edits(loaded), [true]);
    assert_eq!(edits(&loaded.replace("+4", "+(.-pc)")), [false]);
}

#[test]
#[ignore = "needs LLVM"]
fn compiler_output_takes_insertion_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.write("calls.cl", std::fs::read(crate::testdata("opencl/calls.cl")).unwrap());
    // Without its own waits, clang leaves every sum in need of some.
    let bare = "-mllvm -amdgpu-sgpr-hazard-wait=0";
    for (target, more) in
        [("-mcpu=gfx1201", ""), ("-mcpu=gfx1201", bare), ("-mcpu=gfx1100 -mwavefrontsize64", ""), ("-mcpu=gfx1250", "")]
    {
        sandbox
            .ok(&format!("clang-22 --target=amdgcn-amd-amdhsa -nogpulib -O2 -S {target} {more} calls.cl -o calls.s"));
        sandbox.compile_libclc(&format!("{target} {more}"), 80, 0);
        for source in ["calls.s", "real.s"] {
            sandbox.ok(&format!("gcn-as {target} --insert-waits {source} -o inserted.o"));
            sandbox.ok(&format!("gcn-as {target} --fix {source}"));
            sandbox.ok(&format!("gcn-as {target} --insert-waits {source} -o again.o"));
        }
    }
}

/// The numbers that `s_movk_i32 s0, N` passes on the way from the start to `s_endpgm`, with all branches taken.
fn marks_passed(processor: &str, code: &[u8]) -> Vec<u16> {
    let (decoder, mut at, mut marks) = (Decoder::new(Target::new(processor.parse().unwrap())), 0, Vec::new());
    loop {
        let instruction = decoder.decode(&code[at..]).unwrap();
        if instruction.mnemonic() == "s_movk_i32" {
            marks.push(u16::from_le_bytes([code[at], code[at + 1]]));
        }
        at = match instruction.flow() {
            Flow::End => return marks,
            Flow::Jump(distance) | Flow::ConditionalJump(distance) => {
                assert!(processor != "gfx1010" || distance != 0x100);
                at.checked_add_signed(distance as isize).unwrap()
            }
            _ => at + instruction.size(),
        };
    }
}

fn long_branches(filler: &str) -> String {
    format!(
        "s_cbranch_scc0 far\n{filler}\nback: s_movk_i32 s0, 2\n{filler}\ns_movk_i32 s0, 3\ns_branch 1f\n{filler}\n{filler}\n\
         far: s_movk_i32 s0, 1\ns_cbranch_vccz back\n{filler}\n1: s_movk_i32 s0, 4\ns_endpgm\n"
    )
}

const FILLER: &str = ".rept 20000\nv_mov_b32 v0, 0x12345\n.endr";

#[test]
fn a_long_branch_goes_by_a_chain() {
    for (processor, filler) in
        [("gfx942", FILLER), ("gfx1010", FILLER), ("gfx1250", FILLER), ("gfx900", ".fill 40000, 4, 0xbf800000")]
    {
        let code = text_of(&format!("--mcpu={processor}"), &long_branches(filler));
        assert_eq!(marks_passed(processor, &code), [1, 2, 3, 4], "{processor}");
    }
    let sandbox = Sandbox::new();
    sandbox.write("k.s", long_branches(FILLER));
    sandbox.ok("gcn-as --mcpu=gfx942 -E k.s -o plain.s");
    sandbox.ok("gcn-as --mcpu=gfx942 k.s plain.s --out-dir .");
    sandbox.assert_same_object("k.o", "plain.o");
}

#[test]
fn a_branch_at_the_end_of_its_reach_keeps_its_bytes_until_an_island_moves_it() {
    let nops = |count: usize| "s_nop 0\n".repeat(count);
    let near = format!("s_branch 1f\n{}1: s_movk_i32 s0, 1\n", nops(32767));
    assert_eq!(text_of("--mcpu=gfx900", &near).len(), 4 * 32769);
    let both = format!("s_branch 2f\n3: {near}s_endpgm\n{}2: s_branch 3b", nops(100));
    assert_eq!(marks_passed("gfx900", &text_of("--mcpu=gfx900", &both)), [1]);
}

#[test]
fn an_island_can_lie_within_a_distance_that_labels_measure() {
    let source = format!(
        "s_getpc_b64 s[0:1]\n1: s_add_u32 s0, s0, (f - 1b) & 0xffffffff\ns_addc_u32 s1, s1, (f - 1b) >> 32\n\
         s_swappc_b64 s[0:1], s[0:1]\n2: {FILLER}\ns_cbranch_scc1 2b\ns_endpgm\nf: s_setpc_b64 s[0:1]"
    );
    let code = text_of("--mcpu=gfx803", &source);
    let distance = u32::from_le_bytes(code[8..12].try_into().unwrap());
    assert_eq!(4 + distance as usize, code.len() - 4);
    let with_number = source.replace("(f - 1b) & 0xffffffff", "160024").replace("(f - 1b) >> 32", "0");
    assert_contains(&errors_of("--mcpu=gfx803", &with_number), "out of reach");
}

#[test]
fn a_long_branch_over_data_is_refused() {
    assert_contains(
        &errors_of("--mcpu=gfx900", "s_branch far\n.zero 200000\nfar: s_endpgm"),
        "no code to put an `s_branch` in",
    );
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_assembles_the_listing_of_long_branches_to_the_same_object() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", long_branches(FILLER));
    for processor in ["gfx942", "gfx1010"] {
        sandbox.ok(&format!("gcn-as --mcpu={processor} k.s"));
        sandbox.ok(&format!("gcn-as --mcpu={processor} -E k.s -o plain.s"));
        sandbox.ok(&format!("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu={processor} -filetype=obj plain.s -o llvm.o"));
        sandbox.assert_same_object("k.o", "llvm.o");
    }
}

#[test]
fn data_and_reloc_keep_their_distances() {
    let relocated = ".reloc . + 4, R_AMDGPU_ABS32_LO, far\nv_add_f32 v2, lit(0), v1";
    for (source, line) in [
        (format!("k:\n.long 0xbf840003\n{LOAD}\n{USE}\ns_endpgm"), 1),
        (format!("s_nop 0\n.long 0xbf840003\n{LOAD}\n{USE}\ns_endpgm"), 2),
        (format!("{LOAD}\n{USE}\n.long 0xbf84fffc\ns_endpgm"), 3),
        (format!("s_nop 0\n.p2align 6\n.long 0xbf840003\n{LOAD}\n{USE}\ns_endpgm"), 3),
        (
            format!(
                "s_nop 0\n.long 0xbe801c00\ns_add_u32 s0, s0, lit(24)\ns_addc_u32 s1, s1, 0\n{LOAD}\n{USE}\ns_endpgm"
            ),
            2,
        ),
        (format!("{LOAD}\n{relocated}\ns_endpgm"), 2),
        (format!("{LOAD}\n{USE}\ns_mov_b32 s0, lit(0)\n.reloc 16, R_AMDGPU_ABS32_LO, far"), 4),
    ] {
        let errors = errors_of("--mcpu=gfx900:xnack- --insert-waits", &source);
        assert!(errors.starts_with(&format!("<stdin>:{line}:")), "{errors}");
        assert_contains(&errors, &format!("inserting `{WAIT}` would change"));
    }
    assert_inserts(&format!(".long 0xbf840001\ns_nop 0\n{LOAD}\n{{}}\n{USE}\ns_endpgm"));
    assert_inserts(&format!(".long 0xbf840000 | (1f - . - 4) / 4\n{LOAD}\n{{}}\n{USE}\n1: s_endpgm"));
    assert_inserts(&format!("{LOAD}\n{{}}\n{USE}\n{relocated}\ns_endpgm"));
    assert_inserts(&format!("{LOAD}\n{{}}\nv_add_f32 v2, lit(0), v1\n.reloc . - 4, R_AMDGPU_ABS32_LO, far\ns_endpgm"));
}

#[test]
fn the_label_that_a_sum_counts_from_stays_on_its_instruction() {
    let flags = "--mcpu=gfx900:xnack-";
    let sandbox = Sandbox::new();
    for [low, high] in
        [["far@rel32@lo+(.-.Lpc)", "far@rel32@hi+(.-.Lpc)"], ["lit((end-.Lpc-4)&0xffffffff)", "lit((end-.Lpc-4)>>32)"]]
    {
        let marked = format!(
            "s_load_dword s4, s[8:9], 0\n{{}}.Lpc: s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, {low}\ns_addc_u32 s5, s5, {high}\nend: s_endpgm\n"
        );
        let source = marked.replace("{}", "");
        let expected = marked.replace("{}", "\ts_waitcnt lgkmcnt(0)\n");
        assert!(object_of(&format!("{flags} --insert-waits"), &source) == object_of(flags, &expected));
        for name in ["k.s", "k.S"] {
            sandbox.write(name, &source);
            let listing = sandbox.ok(&format!("gcn-as {flags} --insert-waits -E {name}"));
            assert!(object_of(flags, &listing) == object_of(flags, &expected), "{listing}");
            sandbox.ok(&format!("gcn-as {flags} --fix {name}"));
            assert_eq!(sandbox.read_text(name), expected);
        }
        let looped = source.replace("s_endpgm", "s_branch .Lpc");
        assert_contains(&errors_of(&format!("{flags} --insert-waits"), &looped), "would change");
    }
}
