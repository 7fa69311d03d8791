//! The edits that are offered for a source, and the files that `--fix` writes.

use crate::support::{Sandbox, assert_contains};
use crate::{errors_of, text_of};
use serde_json::Value;

const TARGET: &str = "--mcpu=gfx900:xnack-";
const LOAD: &str = "global_load_dword v1, v[2:3], off";
const USE: &str = "v_mov_b32 v0, v1";
const WAIT: &str = "s_waitcnt vmcnt(0)";

/// Those of the one finding of a file.
#[track_caller]
fn offered(sandbox: &Sandbox, name: &str) -> Vec<Value> {
    let line = format!("gcn-as {TARGET} --check --diagnostics-format=json {name} -o k.o");
    let finding: Value = serde_json::from_str(&sandbox.run(&line).expect_status(0).stderr).unwrap();
    finding["edits"].as_array().unwrap().clone()
}

/// Applies an edit as a program that reads the JSON would.
pub fn applied(source: &str, edit: &Value) -> String {
    let number = |key: &str| edit[key].as_u64().unwrap() as usize - 1;
    let text = source.trim_start_matches('\u{feff}');
    let earlier: usize = text.split_inclusive('\n').take(number("line")).map(str::len).sum();
    let start = source.len() - text.len() + earlier;
    let mut edited = source.to_owned();
    edited.replace_range(start + number("column")..start + number("end_column"), edit["text"].as_str().unwrap());
    edited
}

/// The JSON's edit and `--fix` must both put a wait at `{}`.
#[track_caller]
fn assert_lands(name: &str, marked: &str) {
    let (before, after) = marked.split_once("{}").unwrap();
    let source = format!("{before}{after}");
    let margin = " ".repeat(before.rsplit('\n').next().unwrap().chars().count());
    let line_end = if source.contains('\r') { "\r\n" } else { "\n" };
    let expected = format!("{before}{WAIT}{line_end}{margin}{after}");
    let sandbox = Sandbox::new();
    sandbox.write(name, &source);
    let edits = offered(&sandbox, name);
    assert_eq!(edits.len(), 1, "{name}: {source}");
    assert_eq!(edits[0]["file"], name);
    assert_eq!(applied(&source, &edits[0]), expected, "{name}");
    sandbox.ok(&format!("gcn-as {TARGET} --fix {name}"));
    assert_eq!(sandbox.read_text(name), expected, "{name}");
}

#[test]
fn a_fix_lands_in_front_of_its_instruction_whatever_shares_the_line() {
    for ahead in [
        "",
        "# 1 \"f.s\"\n",
        "# 70 \"f.s\"\n\nhere: ",
        "#line 40\n",
        "/* a\nb */ ",
        "/* a\n\n*/ here: ",
        "here: /* caf\u{e9}: \n */ there  :   /* x */ ",
        "/* one */  1: \"a b\":  ",
    ] {
        for behind in ["", " ; why\n", " /* why\nnot */\n"] {
            let marked = format!("{LOAD}\n{ahead}{{}}{USE}{behind}");
            for name in ["k.s", "k.S"] {
                assert_lands(name, &marked);
                assert_lands(name, &format!("\u{feff}{}", marked.replace('\n', "\r\n")));
            }
        }
    }
}

#[test]
fn a_fix_of_preprocessed_source_is_placed_in_the_file_that_has_the_line() {
    let sandbox = Sandbox::new();
    let header = format!("{LOAD}\n/* c */   top:   {USE}\n");
    sandbox.write("h.h", &header);
    sandbox.write("k.S", "\n\n#include \"h.h\"\n");
    let edits = offered(&sandbox, "k.S");
    assert!(edits[0]["file"].as_str().unwrap().ends_with("h.h"));
    assert_contains(&applied(&header, &edits[0]), &format!("top:   {WAIT}\n"));

    // No place on this line is behind the label and in front of the instruction.
    let source = format!("#define STEP top: {USE}\n{LOAD}\nSTEP\n");
    sandbox.write("k.S", &source);
    assert!(offered(&sandbox, "k.S").is_empty());
    sandbox.fails(&format!("gcn-as {TARGET} --fix k.S"));
    assert_eq!(sandbox.read_text("k.S"), source);
}

#[test]
fn a_comment_allows_a_finding_on_a_line_that_a_block_comment_began() {
    let source = format!("{LOAD}\n/* a\nb */ {USE} ; gcn-check: allow(missing-wait)");
    assert_eq!(text_of(&format!("{TARGET} --check --deny all"), &source).len(), 12);
}

#[test]
fn fix_keeps_the_comments_of_an_instruction_that_goes() {
    let loads = "s_load_dwordx2 s[4:5], s[0:1], 0\ns_load_dword s6, s[4:5], 0\n";
    for (line, left) in [
        ("L0: /* keep */ s_clause 1", "L0: /* keep */ "),
        ("s_clause /* two */ 1 ; loads", " /* two */  ; loads"),
        ("s_clause /* two\nloads */ 1", " /* two\nloads */ "),
    ] {
        for name in ["k.s", "k.S"] {
            let sandbox = Sandbox::new();
            sandbox.write(name, format!("{line}\n{loads}"));
            sandbox.ok(&format!("gcn-as --mcpu=gfx1010 --fix {name}"));
            assert_eq!(sandbox.read_text(name).split_once("\ns_load").unwrap().0, left);
        }
    }
}

/// Jumps to `table` plus `s9`, which these instructions add to the address in `s[2:3]`.
fn jump(index: &str) -> String {
    format!("s_getpc_b64 s[2:3]\npc: s_add_u32 s2, s2, table - pc\ns_addc_u32 s3, s3, 0\n{index}\ns_setpc_b64 s[2:3]")
}

const INDEX: &str = "s_add_u32 s2, s2, s9\ns_addc_u32 s3, s3, 0";

#[test]
fn an_edit_is_offered_just_where_fix_would_make_it() {
    let table = format!("{}\ntable:", jump(INDEX));
    let sandbox = Sandbox::new();
    for (source, is_made) in [
        (format!("{LOAD}\ns_cbranch_scc0 1\n{USE}\ns_endpgm"), false),
        (format!("{LOAD}\ns_cbranch_scc0 . + 8\n{USE}\ns_endpgm"), false),
        (format!("{LOAD}\ns_cbranch_scc0 1\ns_nop 0\n{USE}\ns_endpgm"), true),
        (format!("{LOAD}\n{USE}\ns_cbranch_scc0 1\ns_nop 0\ns_endpgm"), true),
        (format!("{LOAD}\n{USE}\ns_cbranch_scc0 -4\ns_endpgm"), false),
        (format!("a: {LOAD}\n{USE}\nb: s_endpgm\n.if b - a == 12\n.endif"), false),
        (format!("a: {LOAD}\n{USE}\nb: s_endpgm\n.gcn_pin a, b, 12"), false),
        (format!("a: {LOAD}\n{USE}\ns_endpgm\n.data\n.quad a + 12"), false),
        (format!("{LOAD}\n{USE}\n.org 12\ns_endpgm"), false),
        (format!("{table} {LOAD}\n{USE}\ns_endpgm\ns_nop 1\ns_endpgm"), false),
        (format!("{LOAD}\n{USE}\n{table} s_nop 1\ns_endpgm\ns_nop 2\ns_endpgm"), true),
    ] {
        sandbox.write("k.s", &source);
        let edits = offered(&sandbox, "k.s");
        assert_eq!(!edits.is_empty(), is_made, "{source}");
        sandbox.run(&format!("gcn-as {TARGET} --fix k.s")).expect_status(i32::from(!is_made));
        assert_eq!(sandbox.read_text("k.s"), edits.first().map_or(source.clone(), |edit| applied(&source, edit)));
    }
}

#[test]
fn an_objects_findings_have_no_edit_in_a_table_or_a_sum() {
    let table = format!("{}\ntable:", jump(INDEX));
    let sum = format!("s_getpc_b64 s[2:3]\n{LOAD}\n{USE}\ns_add_u32 s2, s2, t@rel32@lo+16\ns_addc_u32 s3, s3, 0");
    let sandbox = Sandbox::new();
    for (source, count) in [
        (format!("{table} {LOAD}\n{USE}\ns_endpgm\ns_nop 1\ns_endpgm"), 0),
        (format!("{sum}\ns_endpgm"), 0),
        (format!("{LOAD}\n{USE}\n{table} s_nop 1\ns_endpgm\ns_nop 2\ns_endpgm"), 1),
    ] {
        sandbox.write("k.s", &source);
        sandbox.ok(&format!("gcn-as {TARGET} k.s"));
        let report: Value = serde_json::from_str(&sandbox.run("gcn-objdump --check --json k.o").text()).unwrap();
        let findings = report["code_objects"][0]["findings"].as_array().unwrap();
        let finding = findings.iter().find(|it| it["name"] == "missing-wait").expect(&source);
        assert_eq!(finding["edits"].as_array().unwrap().len(), count, "{source}");
    }
}

#[test]
fn a_table_keeps_its_stride_however_the_jump_is_computed() {
    let entry = format!("{LOAD}\n{USE}\ns_endpgm");
    let plain = format!("table: {entry}\n{entry}");
    let functions = format!(".type table, @function\ntable: {entry}\n.type second, @function\nsecond: {entry}");
    let spilled = format!("v_writelane_b32 v9, s2, 0\ns_mov_b32 s2, 0\ns_nop 7\nv_readlane_b32 s2, v9, 0\n{INDEX}");
    let in_vector = "v_mov_b32 v9, s2\nv_add_u32 v9, v9, v8\ns_nop 7\nv_readfirstlane_b32 s2, v9";
    for (index, entries) in [(INDEX, &plain), (INDEX, &functions), (&spilled, &plain), (in_vector, &plain)] {
        let source = format!("{}\n{entries}", jump(index));
        assert_contains(&errors_of(&format!("{TARGET} --insert-waits"), &source), "counts on a distance");
    }
}

#[test]
fn no_island_goes_into_a_table() {
    let filler = ".rept 20000\ns_nop 1\n.endr";
    let table = "table:\n.rept 2000\ns_movk_i32 s4, \\+\ns_branch done\n.endr\ndone:";
    let code =
        text_of(TARGET, &format!("s_cbranch_scc0 far\n{filler}\n{}\n{table}\n{filler}\nfar: s_endpgm", jump(INDEX)));
    let is_mark = |word: &[u8]| word[2..] == [0x04, 0xb0];
    let marks: Vec<_> = code.chunks(4).enumerate().filter(|(_, word)| is_mark(word)).map(|(at, _)| at).collect();
    assert_eq!(marks, Vec::from_iter((marks[0]..).step_by(2).take(2000)));
}

fn with_files(names: &[&str]) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let source = format!("{LOAD}\n{USE}\n");
    for name in names {
        sandbox.write(name, &source);
    }
    (sandbox, source)
}

#[test]
fn fix_changes_no_file_if_one_fails() {
    let (sandbox, source) = with_files(&["a.s", "locked.s"]);
    let mut permissions = std::fs::metadata(sandbox.path("locked.s")).unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(sandbox.path("locked.s"), permissions).unwrap();
    let in_macro = format!("{source}.macro m\n{source}.endm\nm\n");
    sandbox.write("macro.s", &in_macro);
    for (other, message) in [("locked.s", "read-only"), ("macro.s", "nothing was changed"), ("absent.s", "cannot read")]
    {
        assert_contains(&sandbox.fails(&format!("gcn-as {TARGET} --fix a.s {other}")), message);
        assert_eq!(["a.s", "locked.s", "macro.s"].map(|it| sandbox.read_text(it)), [&*source, &source, &in_macro]);
    }
    let options = gcn_toolchain::AssembleOptions::for_target("gfx900:xnack-");
    let fixed = gcn_toolchain::fix(&in_macro, &options, &mut gcn_toolchain::IncludeFolders::new(["."])).unwrap();
    assert_eq!((&fixed.text[..], fixed.changes, fixed.remaining.len()), (in_macro.as_bytes(), 0, 1));
}

#[test]
#[cfg(unix)]
fn fix_changes_a_file_under_all_its_names() {
    for link in ["ln", "ln -s"] {
        let (sandbox, _) = with_files(&["a.s"]);
        sandbox.ok(&format!("{link} a.s b.s"));
        sandbox.ok(&format!("gcn-as {TARGET} --fix b.s"));
        for name in ["a.s", "b.s"] {
            assert_eq!(sandbox.read_text(name), format!("{LOAD}\n{WAIT}\n{USE}\n"));
        }
    }
}

#[test]
#[cfg(unix)]
fn fix_takes_back_what_it_wrote_if_a_later_file_cannot_be_written() {
    let (sandbox, source) = with_files(&["a.s"]);
    // With its wait, it is beyond the limit of two blocks.
    let long = format!("{source};{}\n", "x".repeat(1020 - source.len()));
    sandbox.write("long.s", &long);
    sandbox.ok("ln long.s other.s");
    sandbox.fails(&format!("sh -c 'trap \"\" XFSZ; ulimit -f 2; gcn-as {TARGET} --fix a.s long.s'"));
    assert_eq!([sandbox.read_text("a.s"), sandbox.read_text("other.s")], [source, long]);
}

/// The limit on a file's size sends its signal in the middle of a write, which no timer could be trusted to do.
#[test]
#[cfg(target_os = "linux")]
fn a_signal_during_a_write_leaves_no_file() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", "s_nop 1\n".repeat(2000));
    sandbox.ok(&format!("gcn-as {TARGET} k.s"));
    sandbox.write("out/old", "old");
    for tool in [&format!("gcn-as {TARGET} k.s"), "gcn-ld k.o", "gcn-objdump -d k.o"] {
        for output in ["out/old", "out/new"] {
            let outcome = sandbox.run(&format!("sh -c 'ulimit -c 0; ulimit -f 1; exec {tool} -o {output}'"));
            assert_eq!(outcome.status, None, "{}", outcome.stderr);
            assert_eq!(sandbox.ok("ls -A out"), "old\n");
            assert_eq!(sandbox.read_text("out/old"), "old");
        }
    }
}

#[test]
fn an_edit_is_offered_within_a_distance_that_labels_measure() {
    let sum = ".Lpc: s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, lit((f-.Lpc-4)&0xffffffff)\ns_addc_u32 s5, s5, -1";
    assert_lands("k.s", &format!("f: {LOAD}\n{{}}{USE}\n{sum}\ns_endpgm\n"));

    // Here the last 12 bytes of the way are a number.
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.s",
        format!("{LOAD}\n{USE}\nf: {}\ns_endpgm\n", sum.replace("-4)", "-16)").replace(".Lpc:", "\n.Lpc:")),
    );
    assert!(offered(&sandbox, "k.s").is_empty());
}
