//! What recovered source does for an edit: jump tables, pinned distances, lines, the prefetch and comments.

use crate::source::{INSERTED, assert_both_come_back, assert_comes_back, essence, kernel, rebuild};
use crate::support::{Sandbox, assert_contains, testdata};
use crate::{built, built_from, items, json};

/// Puts an instruction before the one line that has `text`.
fn insert_before(source: &str, text: &str) -> String {
    assert_eq!(source.matches(text).count(), 1, "{text} in {source}");
    source.replace(text, &format!("{INSERTED}\n\t{text}"))
}

/// Three cases, of which the table at `.Ltable` has the distances from `base`. `between` comes before them.
fn switch(setup: &str, directive: &str, base: &str, between: bool, section: &str) -> String {
    let entries = ["a", "b", "c", "a"].map(|case| format!("{directive} .L{case}-{base}\n")).concat();
    let table = format!("{section}\n.Ltable:\n{entries}.long 4\n.text\n");
    let (before, after) = if between {
        (table.replace(".long 4\n", ""), String::new())
    } else {
        (String::new(), table.replace(".long 4", "next: .long 4"))
    };
    format!(
        ".type f,@function\nf:\n{setup}\ns_waitcnt 0\ns_add_u32 s0, s0, s2\ns_addc_u32 s1, s1, s3\ns_setpc_b64 s[0:1]\n{before}\
         .La: s_mov_b32 s9, 1\ns_endpgm\n.Lb: s_mov_b32 s9, 2\ns_endpgm\n.Lc: s_mov_b32 s9, 3\ns_endpgm\n{after}"
    )
}

#[test]
fn jump_tables_follow_their_cases() {
    let address = |pair: u8, label: &str| {
        let high = pair + 1;
        format!(
            "s_getpc_b64 s[{pair}:{high}]\ns_add_u32 s{pair}, s{pair}, {label}@rel32@lo+4\ns_addc_u32 s{high}, s{high}, {label}@rel32@hi+12\n"
        )
    };
    let load = |pair: &str| format!("s_load_dword s2, {pair}, s8\ns_waitcnt 0\ns_ashr_i32 s3, s2, 31");
    let (table, indexed) = (address(0, ".Ltable"), "s_add_u32 s0, s0, s8\ns_addc_u32 s1, s1, 0\n");
    let from_pc = format!("s_getpc_b64 s[0:1]\n.Lpc: {}{}", address(4, ".Ltable"), load("s[4:5]"));
    for source in [
        switch(&(table.clone() + &load("s[0:1]")), ".long", ".Ltable", false, ".rodata"),
        switch(&(table.clone() + &load("s[0:1]")), ".long", ".Ltable", true, ""),
        switch(
            &format!("{table}s_cbranch_scc0 .Lon\ns_nop 3\n.Lon: s_load_dwordx2 s[2:3], s[0:1], s8"),
            ".quad",
            ".Ltable",
            false,
            ".rodata",
        ),
        switch(&format!("{table}{indexed}{}", load("s[0:1]").replace("s8", "0")), ".long", ".", false, ".rodata"),
        switch(&from_pc, ".long", ".Lpc", false, ".rodata"),
        switch(&from_pc, ".long", ".Lpc", true, ""),
    ] {
        println!("{source}");
        let sandbox = built_from("--mcpu=gfx900", &source);
        assert!(!assert_both_come_back(&sandbox).contains(".gcn_pin"));
        let edit = |source: &str| insert_before(&insert_before(source, "s_mov_b32 s9, 1"), "s_setpc_b64");
        let expected = built_from("--mcpu=gfx900", &edit(&source));
        let (again, _) = rebuild(&sandbox, "k.o", edit);
        assert_eq!(essence(&sandbox.read(again)), essence(&expected.read("k.o")));
        // The sections of a linked file keep their distance, so only what the entries mean can be compared.
        let (again, _) = rebuild(&sandbox, "k.co", edit);
        let entries = |sandbox: &Sandbox, file: &str| {
            let source = sandbox.ok(&format!("gcn-objdump --emit-asm {file}"));
            let labels = source
                .lines()
                .filter_map(|line| line.split_once(" .L_")?.1.split_once('-').filter(|_| line.starts_with("\t.")));
            labels
                .map(|(label, _)| {
                    source.split_once(&format!("\n.L_{label}:\n")).unwrap().1.lines().next().unwrap().to_owned()
                })
                .collect::<Vec<_>>()
        };
        assert_eq!(entries(&sandbox, again), entries(&expected, "k.co"));
        assert_eq!(entries(&sandbox, again).len(), 4);
    }
}

#[test]
fn code_under_an_address_that_stays_a_number_cannot_move() {
    let add =
        |low: &str, high: &str| format!("s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, {low}\ns_addc_u32 s1, s1, {high}\n");
    let spilled = "s_getpc_b64 s[0:1]\nv_writelane_b32 v0, s0, 5\n";
    let jump = "s_setpc_b64 s[0:1]";
    // Each with the marks, numbered from 1, before which nothing may be inserted.
    for (body, frozen) in [
        (add("16", "0") + jump, &[2][..]),
        ("s_getpc_b64 s[0:1]\ns_load_dword s2, s[0:1], 12".into(), &[2]),
        (add("s8", "0") + jump, &[2, 3]),
        (add("s8", "s9") + jump, &[1, 2, 3]),
        ("s_getpc_b64 s[0:1]\nv_mov_b32 v0, s0".into(), &[1, 2, 3]),
        (format!("{spilled}v_readlane_b32 s4, v0, 5\ns_load_dword s2, s[4:5], 32"), &[2]),
        (format!("{spilled}v_readlane_b32 s4, v0, 6\ns_load_dword s2, s[4:5], 32"), &[]),
        (format!("{spilled}v_mov_b32 v1, v0"), &[1, 2, 3]),
        (add("0x100000", "0"), &[1, 2, 3, 4]),
        ("s_branch 1000".into(), &[1, 2, 3, 4]),
        ("s_getpc_b64 s[0:1]\ns_mov_b64 s[0:1], 0".into(), &[]),
    ] {
        let source = format!(
            ".type f,@function\nf: s_nop 1\ns_setprio 1\n{body}\ns_setprio 2\ns_nop 1\ns_setprio 3\ns_endpgm\n\
             .type g,@function\ng: s_nop 1\ns_setprio 4\ns_endpgm"
        );
        let sandbox = built_from("--mcpu=gfx900", &source);
        let recovered = assert_both_come_back(&sandbox);
        for mark in 1..=4 {
            let outcome = sandbox
                .run_with_input("gcn-as - -o x.o", insert_before(&recovered, &format!("s_setprio {mark}")).as_bytes());
            assert_eq!(
                outcome.stderr.contains(".gcn_pin"),
                frozen.contains(&mark),
                "{mark} in {recovered}{}",
                outcome.stderr
            );
            outcome.expect_status(frozen.contains(&mark).into());
        }
    }
}

#[test]
fn the_prefetch_follows_the_size() {
    for (lines, expected) in [(0, 0), (3, 11), (2, 10), (5, 13)] {
        let fields = format!(".amdhsa_next_free_sgpr 1\n.amdhsa_inst_pref_size {lines}");
        let sandbox = built_from("--mcpu=gfx1100", &kernel(".fill 70, 4, 0xbf800001\ns_endpgm", &fields));
        assert_both_come_back(&sandbox);
        let (again, _) =
            rebuild(&sandbox, "k.co", |source| source.replace("\ts_endpgm", &("s_nop 1\n".repeat(256) + "s_endpgm")));
        assert_contains(
            &sandbox.ok(&format!("gcn-objdump -D -j .rodata {again}")),
            &format!("inst_pref_size {expected}\n"),
        );
    }
}

/// Each instruction but the inserted one, with its file and line.
pub fn lines(sandbox: &Sandbox, file: &str) -> Vec<String> {
    let object = &json(sandbox, &format!("-dl {file}"))[0];
    let all = items(&object["disassembly"]).iter().flat_map(|run| items(&run["instructions"]));
    let own = all.filter(|it| ![INSERTED, "s_nop 0", "s_code_end"].contains(&it["text"].as_str().unwrap()));
    own.map(|it| format!("{} {} {}", it["mnemonic"], it["file"], it["line"])).collect()
}

#[test]
fn lines_follow_their_instructions() {
    let by_hand = ".file 1 \"/a/k.c\"\n.file 2 \"/b\" \"odd \\\"k\\\".h\"\n.type f,@function\nf:\n.loc 1 7 2\ns_nop 1\n\
        .loc 2 3 0 is_stmt 0 discriminator 4\ns_setprio 1\n.loc 1 9\ns_endpgm\n.section .text.g,\"ax\"\n.type g,@function\ng: s_endpgm";
    for (flags, source) in [("", by_hand), ("-g", "s_nop 1\n\ns_setprio 1\ns_endpgm")] {
        let sandbox = built_from(&format!("--mcpu=gfx900 {flags}"), source);
        for file in ["k.o", "k.co"] {
            let before = lines(&sandbox, file);
            assert!(before[1].ends_with("\" 3"), "{before:?}");
            let (again, _) = rebuild(&sandbox, file, |source| insert_before(source, "s_nop 1"));
            assert_eq!(lines(&sandbox, again), before, "{}", sandbox.read_text("again.s"));
        }
        assert_comes_back(&sandbox, "k.o");
        sandbox.assert_same_object("again.o", "k.o");
    }
}

#[test]
fn comments_name_arguments_loops_and_functions() {
    let source = built("calls.s").ok("gcn-objdump --emit-asm k.co");
    for expected in [
        "\t; scale(float*, int)\n_Z5scalePfi:\n",
        "\t; loop 1\n\ts_cmp_eq_u32",
        " ; repeats loop 1",
        "&0xffffffff) ; helper(int)",
    ] {
        assert_contains(&source, expected);
    }
    let original = std::fs::read_to_string(testdata("vector_add.s")).unwrap();
    let moved = "vector_add:\ns_add_u32 s20, s0, 8\ns_addc_u32 s21, s1, 0\ns_load_dwordx4 s[24:27], s[20:21], 4\n";
    let source = built_from("", &original.replace("vector_add:", moved).replace(".amdgcn.next_free_sgpr", "40"))
        .ok("gcn-objdump --emit-asm k.co");
    assert_contains(&source, "s[20:21], 0x4 ; s24 = b+4, s[25:26] = c, s27 = count");
}

#[test]
fn high_vgprs_are_named_past_branches() {
    let sandbox =
        built_from("--mcpu=gfx1250", "s_set_vgpr_msb 1\ns_cbranch_scc0 on\ns_nop 1\non: v_mov_b32 v0, v1\ns_endpgm");
    assert_contains(&assert_both_come_back(&sandbox), "v_mov_b32_e32 v0, v1 /*v257*/\n");
}
