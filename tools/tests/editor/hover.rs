//! Hovers, inlay hints and signatures.

use crate::client::{Editor, items};
use crate::support::{assert_contains, testdata};
use crate::{gfx942, scale};
use serde_json::{Value, json};

#[track_caller]
fn hover(editor: &mut Editor, cursor: &str) -> String {
    editor.ask("hover", "k.s", cursor)["contents"]["value"].as_str().unwrap_or_default().to_owned()
}

/// The first line of its first block.
#[track_caller]
fn headline(editor: &mut Editor, cursor: &str) -> String {
    hover(editor, cursor).lines().nth(1).unwrap_or_default().to_owned()
}

/// Each with the text of its line in front of it.
fn hints(editor: &mut Editor) -> Vec<String> {
    let found = editor.ask_all("inlayHint", "k.s");
    let show = |hint: &Value| {
        let range = json!({ "start": { "line": hint["position"]["line"], "character": 0 }, "end": hint["position"] });
        let text = editor.text("k.s");
        format!("{} <{}>", text[crate::client::span(&text, &range)].trim(), hint["label"].as_str().unwrap())
    };
    items(&found).iter().map(show).collect()
}

#[test]
fn an_instruction_has_its_words_and_the_operands_of_its_form() {
    let mut editor = Editor::with(
        "k.s",
        &gfx942("N = 2\nv_add_f32 v[N + 1], 1.0, v1\nV_ADD_F32 v0, v1, -v2\nv_add_f32 v9\nv_wmma_f32_16x16x16_f16\n"),
    );
    let short = hover(&mut editor, "v_a|dd_f32 v[N");
    assert_contains(&short, "v_add_f32_e32 v3, 1.0, v1  ; 020602F2");
    assert_contains(&short, "On gfx942:\nv_add_f32_e32 vdst, src0, src1    (4 bytes, opcode 0x1)");
    assert!(!short.contains("_e64"), "{short}");
    assert_contains(&hover(&mut editor, "|V_ADD"), "v_add_f32_e64 vdst, src0, src1    (8 bytes");
    let unfinished = hover(&mut editor, "v_a|dd_f32 v9");
    assert!(unfinished.contains("_e32") && unfinished.contains("_e64"), "{unfinished}");
    assert_contains(&hover(&mut editor, "v_w|mma"), "not available on gfx942");
}

#[test]
fn a_symbol_has_its_value_at_that_line() {
    let mut editor = Editor::new();
    editor.sandbox.write("use.inc", ".long N ; included\n");
    let lines = "; The count.\nN = 16\n.long N ; first\n.macro step\nN = N + 1\n.endm\nstep\n.include \"use.inc\"\nstep\n.long N ; last\n\
                 a: .long SIZE\nb:\nSIZE = b - a\nHALF = 0.5\n.long .amdgcn.gfx_generation_number\n";
    editor.open("k.s", &gfx942(lines));
    assert_eq!(headline(&mut editor, "|N ; first"), "N = 16  ; 0x10");
    assert_contains(&hover(&mut editor, "|N ; first"), "The count.");
    assert_eq!(headline(&mut editor, "|N ; last"), "N = 18  ; 0x12");
    assert_eq!(headline(&mut editor, "|N = N + 1"), "N = 17, 18  ; in turn");
    assert_eq!(headline(&mut editor, ".long S|IZE"), "SIZE = 4");
    assert_eq!(headline(&mut editor, "H|ALF"), "HALF = 0.5");
    assert_eq!(headline(&mut editor, "|b - a"), "b:  ; .text+0x10");
    assert_eq!(headline(&mut editor, "gfx_gen|eration"), ".amdgcn.gfx_generation_number = 9");
    editor.open_saved("use.inc");
    assert_contains(editor.ask("hover", "use.inc", "|N")["contents"]["value"].as_str().unwrap(), "N = 17");
}

#[test]
fn a_name_of_a_block_has_its_registers_even_after_an_error() {
    let source = gfx942(&std::fs::read_to_string(testdata("kernels/reduce.s")).unwrap());
    for source in [source.clone(), source.replace("s_endpgm", "s_end\n.macro open")] {
        let mut editor = Editor::with("k.s", &source);
        assert_eq!(headline(&mut editor, "sum, poi|nters[2:3]"), "pointers = s[4:7]");
        assert_contains(&hover(&mut editor, "sum, poi|nters[2:3]"), "global_store_dword v3, v1, s[6:7]");
        assert_eq!(headline(&mut editor, "ds_read_b32 o|ther"), "other = v4");
        assert_eq!(headline(&mut editor, "first, workgroup|_id_x"), "workgroup_id_x = s2");
        assert_eq!(headline(&mut editor, ".arg s|ums"), "arg.sums = 8");
        assert_eq!(headline(&mut editor, "offset:par|tial"), "partial = 0");
    }
}

#[test]
fn a_macro_has_its_parameters_and_a_call_its_code() {
    let mut editor = Editor::with(
        "k.s",
        &gfx942(
            "// Zeroes two.\n.macro clear at, value=0\n.rept 2\nv_mov_b32 v[\\at + \\+], \\value\n.endr\n.endm\nclear 4\n",
        ),
    );
    let call = hover(&mut editor, "\ncl|ear 4");
    [".macro clear at, value=0", "Zeroes two.", "v_mov_b32_e32 v4, 0"]
        .iter()
        .for_each(|part| assert_contains(&call, part));
    assert_contains(&hover(&mut editor, "\\va|lue"), "`value` is a parameter of");
    let help = editor.ask("signatureHelp", "k.s", "\nclear |4");
    assert_eq!((&help["signatures"][0]["label"], &help["activeParameter"]), (&json!("clear at, value"), &json!(0)));
}

#[test]
fn a_wait_says_what_it_waits_for() {
    let lines = "global_load_dword v1, v[2:3], off\nglobal_store_dword v[2:3], v7, off\nglobal_store_dword v[2:3], v8, off\n\
                 global_load_dword v4, v[2:3], off\ns_load_dword s0, s[2:3], 0\ns_waitcnt vmcnt(1)\ns_waitcnt lgkmcnt(0)\ns_waitcnt expcnt(0)\n";
    // A group comes first in the file, and so moves the numbers of the sections.
    for section in ["", ".section .text.k,\"axG\",@progbits,k,comdat"] {
        let mut editor = Editor::with("k.s", &gfx942(&format!("{section}\n{lines}")));
        let expected = "It waits for:\n- `global_load_dword v1, v[2:3], off`, line 3\n- `global_store_dword v[2:3], v7, off`, line 4\n\
                        - `global_store_dword v[2:3], v8, off`, line 5\n\nThese may stay in flight:\n- `global_load_dword v4, v[2:3], off`, line 6\n";
        assert_contains(&hover(&mut editor, "s_wait|cnt vmcnt"), expected);
        assert_contains(&hover(&mut editor, "vm|cnt(1)"), expected);
        assert_contains(
            &hover(&mut editor, "s_wait|cnt lgkmcnt"),
            "It waits for:\n- `s_load_dword s0, s[2:3], 0`, line 7\n\n",
        );
        assert_contains(&hover(&mut editor, "s_wait|cnt expcnt"), "It waits for nothing");
    }
}

#[test]
fn a_wait_in_a_loop_waits_for_the_round_before() {
    let lines = "1: s_wait_loadcnt 0\nglobal_load_b32 v1, v[2:3], off\ns_cbranch_scc0 1b\ns_endpgm\n";
    let mut editor = Editor::with("k.s", &gfx942(lines).replace("gfx942", "gfx1201"));
    assert_contains(
        &hover(&mut editor, "s_wait|_loadcnt"),
        "It waits for:\n- `global_load_b32 v1, v[2:3], off`, line 3",
    );
}

#[test]
fn hints_show_inserted_waits_and_the_figures_of_gcn_objdump() {
    let mut editor = Editor::with("k.s", &scale());
    editor.sandbox.write("k.s", scale());
    editor.sandbox.ok("gcn-as k.s");
    let kernel = gcn_toolchain::inspect(&editor.sandbox.read("k.o")).unwrap().remove(0).kernels.remove(0);
    let figures = format!("{} VGPRs, {} SGPRs, occupancy {} of 8", kernel.vgprs, kernel.sgprs, kernel.occupancy);
    let expected = [
        format!(".gcn_kernel scale, workgroup_size=256 <{figures}>"),
        "global_load_dword x, at, base <after s_waitcnt lgkmcnt(0)>".into(),
        "v_mul_f32 x, k, x <after s_waitcnt vmcnt(0)>".into(),
    ];
    assert_eq!(hints(&mut editor), expected);
    assert_contains(&hover(&mut editor, "v_m|ul_f32"), ". It waits for:\n- `global_load_dword x, at, base`");

    // They stay with their lines while another is half typed.
    editor.replace("k.s", "    s_load_dword k", "    v_mov\n\n    s_load_dword k");
    assert_eq!((editor.diagnostics("k.s").len(), hints(&mut editor)), (1, expected.to_vec()));
    editor.replace("k.s", "v_mov\n", ".vgpr many:200\n");
    assert_contains(&hints(&mut editor)[0], "occupancy 2 of 8, limited by VGPRs");
}

#[test]
fn hints_are_at_a_plain_kernels_label_and_at_macro_calls() {
    let mut editor = Editor::with("k.s", &std::fs::read_to_string(testdata("vector_add.s")).unwrap());
    assert_contains(&hints(&mut editor)[0], "vector_add: <");
    let source = scale()
        .replace("    v_mul_f32 x, k, x", "    times")
        .replace(".gcn_kernel", ".macro times\nv_mul_f32 x, k, x\n.endm\n.gcn_kernel");
    let found = hints(&mut Editor::with("k.s", &source));
    assert_eq!(
        [&found[0], &found[3]],
        ["v_mul_f32 x, k, x <after s_waitcnt vmcnt(0)>", "times <with s_waitcnt vmcnt(0)>"]
    );
}

#[test]
fn hints_show_what_an_option_inserts_and_the_links_of_a_long_branch() {
    let mut editor = Editor::in_folder(Default::default(), json!({ "arguments": ["--insert-waits"] }));
    editor.open("k.s", &gfx942(&format!("s_cbranch_scc0 far\n.rept 40000\ns_nop 1\n.endr\nfar:\n{}", crate::UNWAITED)));
    assert_eq!(
        hints(&mut editor),
        [
            ".rept 40000 <with s_branch (for a long branch)>",
            "s_nop 1 <after s_branch (for a long branch)>",
            "v_mov_b32 v0, v1 <after s_waitcnt vmcnt(0)>"
        ]
    );
}

#[test]
fn hints_and_hovers_say_what_the_listing_says_of_each_inserted_line() {
    let source = gfx942(
        "global_load_dword v1, v[2:3], off\nv_mfma_f32_16x16x4_f32 v[4:7], v1, v1, 0\nv_mov_b32 v0, v4\ns_endpgm\n",
    );
    let mut editor = Editor::in_folder(Default::default(), json!({ "arguments": ["--insert-waits"] }));
    editor.open("k.s", &source);
    editor.sandbox.write("k.s", &source);
    let listing = editor.sandbox.ok("gcn-as --insert-waits -E k.s");
    let inserted: Vec<_> = listing.lines().filter(|line| line.contains("; inserted for ")).collect();
    let found = editor.ask_all("inlayHint", "k.s");
    assert_eq!((inserted.len(), items(&found).len()), (2, 2), "{listing}");
    for ((line, hint), cursor) in inserted.iter().zip(items(&found)).zip(["v_mf|ma", "v_m|ov_b32"]) {
        let (text, remark) = line.split_once(" ; ").unwrap();
        assert_contains(hint["tooltip"].as_str().unwrap(), &format!("\n{} ; {remark}", text.trim()));
        assert_contains(&hover(&mut editor, cursor), &format!("`{}` is {remark}.", text.trim()));
    }

    // The cause's line is as it is now, even while an error keeps the last hints.
    editor.replace("k.s", "global_load", "v_mov\nglobal_load");
    let found = editor.ask_all("inlayHint", "k.s");
    assert_contains(items(&found)[0]["tooltip"].as_str().unwrap(), "for global_load_dword at line 3");
}

#[test]
fn a_delay_in_a_block_says_what_it_is_for() {
    let source = ".gcn_kernel k\nv_mov_b32 v0, 0\nv_add_f32 v1, v0, v0\ns_endpgm\n.end_gcn_kernel\n";
    let mut editor = Editor::in_folder(Default::default(), json!({ "arguments": ["--mcpu=gfx1100"] }));
    editor.open("k.s", source);
    let remark = "`s_delay_alu instid0(VALU_DEP_1)` is inserted for v_mov_b32 at line 2.";
    assert_contains(&hover(&mut editor, "v_a|dd_f32"), remark);
}

#[test]
fn a_later_expansion_a_call_and_a_line_of_data_have_their_reasons() {
    let load = "global_load_dword v1, v[2:3], off";
    let lines = format!(".macro copy\nv_mov_b32 v0, v1\n.endm\ncopy\n{load}\ncopy ; again\n{load}\n.long 0x7e000301\n");
    let mut editor = Editor::in_folder(Default::default(), json!({ "arguments": ["--insert-waits"] }));
    editor.open("k.s", &gfx942(&format!("{lines}s_endpgm\n")));
    for cursor in ["v_m|ov_b32", "co|py ; again"] {
        assert_contains(&hover(&mut editor, cursor), "s_waitcnt vmcnt(0) ; inserted for global_load_dword at line 6");
    }
    let found = editor.ask_all("inlayHint", "k.s");
    assert_contains(items(&found)[2]["tooltip"].as_str().unwrap(), "inserted for global_load_dword at line 8");
}

#[test]
fn a_signature_follows_the_operands() {
    let mut editor = Editor::with("k.s", &gfx942("global_load_dword v[0:1], v2, \n"));
    let help = editor.ask("signatureHelp", "k.s", "v2, |");
    assert_eq!(
        (&help["signatures"][1]["label"], &help["activeParameter"]),
        (&json!("global_load_dword vdst, vaddr, saddr"), &json!(2))
    );
}

#[test]
fn a_modifier_has_its_range_and_a_rule_its_reason() {
    let mut editor =
        Editor::with("k.s", &gfx942("global_load_dword v0, v[2:3], off offset:8 ; gcn-check: allow(missing-wait)\n"));
    assert_contains(&hover(&mut editor, "off|set:"), "`offset:-4096..4095`");
    assert_contains(&hover(&mut editor, "missing-w|ait"), "Reason:");
    assert_eq!(editor.ask("hover", "k.s", "gcn-c|heck"), Value::Null);
}

#[test]
fn a_symbol_of_the_target_shows_its_value_at_that_line_and_its_meaning() {
    let text = "A = .gcn.wavefront_size\n.gcn_kernel k, wavefront_size=64\nB = .gcn.wavefront_size\nD = .gcn.has_dual\n\
                s_endpgm\n.end_gcn_kernel\nC = .gcn.wavefront_size\n.if .gcn.has_wmma\n.endif\n";
    let mut editor = Editor::with("k.s", &gfx942(text).replace("gfx942", "gfx1100"));
    for (cursor, value) in [("A = |.gcn", "= 32"), ("B = |.gcn", "= 64"), ("C = |.gcn", "= 32"), ("D = |.gcn", "= 0")] {
        assert_contains(&headline(&mut editor, cursor), value);
    }
    assert_eq!(headline(&mut editor, ".if |.gcn"), ".gcn.has_wmma = 1");
    assert_contains(&hover(&mut editor, ".if |.gcn"), "`v_wmma_*`");
}
