//! Helper threads encode parts of a large source ahead of the reader. They must change nothing.

use crate::support::{Sandbox, assert_contains};

/// About 400 KB of plain instructions that every processor from GFX9 on has, with labels and comments among them.
fn plain(tag: &str) -> String {
    let line = |index: usize| match index % 50 {
        0 => format!("{tag}{index}: s_cbranch_scc0 {tag}{index}\n"),
        1 => "\n    ; a comment\n".into(),
        3 => format!("    s_cbranch_vccz {tag}{}\n", (index + 100) % 15_000 / 50 * 50),
        2 => format!("    s_mov_b32 s{}, {index} // another\n", index % 41),
        _ => format!("    v_mul_f32 v{}, v{}, v{}\n", index % 53, index % 59, index % 61),
    };
    (0..15_000).map(line).collect()
}

/// Returns the status, the messages and the object, which are the same with and without helpers.
#[track_caller]
fn assemble(flags: &str, source: &str) -> (Option<i32>, String, Vec<u8>) {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", source);
    let with = |threads| {
        let outcome = sandbox.run(&format!("gcn-as --mcpu=gfx1030 {flags} --threads={threads} k.s -o -"));
        (outcome.status, outcome.stderr, outcome.stdout)
    };
    let alone = with(1);
    assert!([2, 2, 4].into_iter().all(|threads| with(threads) == alone), "helpers changed the result");
    alone
}

#[test]
fn the_lines_around_an_instruction_decide_what_it_means() {
    let (first, middle, last) = (plain("first"), plain("second"), plain("third"));
    for (before, after) in [
        ("", ".long .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr"),
        ("/*", "*/"),
        // A branch's operand is a label only if nothing else has its name.
        (
            "s_branch ahead\nahead = 3\nalias = first50\ns_branch ahead\ns_branch alias\ns_branch .\n1: s_nop 0\ns_branch 1b",
            "",
        ),
        (".if 0", ".endif"),
        (".rept 2\n.if \\+", ".endif\n.endr"),
        (".macro unused", ".endm"),
        (".macro v_mul_f32 a, b, c\ns_nop 1\n.endm", ".purgem v_mul_f32"),
        (".section .text.other,\"ax\"", ".text"),
        (".end", ""),
    ] {
        let (status, messages, _) = assemble("", &format!("{first}{before}\n{middle}{after}\n{last}"));
        assert_eq!(status, Some(0), "{before}: {messages}");
    }
}

#[test]
fn registers_and_lines_are_recorded_for_what_a_helper_encoded() {
    let counted = format!("{}v_mov_b32 v200, s90\n{}.long .amdgcn.next_free_vgpr\n", plain("first"), plain("second"));
    let (_, _, object) = assemble("", &counted);
    let object = gcn_object::Object::parse(&object).unwrap();
    assert!(object.section_named(".text").unwrap().bytes().ends_with(&201u32.to_le_bytes()));

    let located = plain("first").replace("    ; a comment", ".loc 1 7 3");
    assert_eq!(assemble("", &format!(".file 1 \"k.c\"\n{located}")).0, Some(0));
}

#[test]
fn errors_and_warnings_keep_their_lines() {
    let (first, last) = (plain("first"), plain("second"));
    for (flags, middle, message) in [
        ("", "v_mul_f32 v0, v1", "k.s:15301:"),
        ("", "v_add_f64 v[0:1], 0.1, v[2:3]", "k.s:15301:19: error"),
        ("", ".bss", "error"),
        ("", "s_nop 0\n  s_branch nowhere", "k.s:15302:12: error: `nowhere` is not defined"),
        ("--check", "v_add_f32 v0, 3, v1", "k.s:15301:15: warning"),
        ("--check", "global_load_dword v60, v[2:3], off\nv_mov_b32 v0, v60", "k.s:15302:1: warning"),
        ("--max-output=100000", "", "--max-output"),
    ] {
        assert_contains(&assemble(flags, &format!("{first}{middle}\n{last}")).1, message);
    }
}

#[test]
fn functions_are_checked_alike_on_any_number_of_threads() {
    let function = |index| {
        let body = "v_mul_f32 v4, v5, v6\n".repeat(200);
        format!(
            ".type f{index},@function\nf{index}:\nglobal_load_dword v1, v[2:3], off\n{body}v_mov_b32 v0, v1\ns_endpgm\n"
        )
    };
    let (_, messages, _) = assemble("--check", &(0..300).map(function).collect::<String>());
    assert_eq!(messages.matches("`v1` is read while").count(), 300, "{messages}");
}

#[test]
fn the_reader_takes_what_a_helper_has_encoded() {
    // The reader is kept at a slow repeat for as long as it takes the helper to get ahead.
    let source = format!("s_nop 0\n.rept 100000\nn = 1\n.endr\n{}", plain("only"));
    let run = |threads: usize| {
        let options =
            gcn_asm::Options { target: "gfx1030".parse().ok(), threads: threads.try_into().ok(), ..Default::default() };
        gcn_asm::assemble(gcn_asm::Source { name: "k.s", text: source.as_bytes() }, &options, &mut gcn_asm::NoIncludes)
    };
    let (alone, helped) = (run(1), (0..20).map(|_| run(2)).find(|it| it.helped_runs > 200).expect("no run was helped"));
    assert!(alone.helped_runs == 0 && alone.object.is_some() && alone.object == helped.object);
}
