//! What is offered where.

use crate::client::{Editor, items};
use crate::gfx942;
use crate::support::assert_contains;
use serde_json::json;

/// At the `|` of `lines`.
fn offered(name: &str, processor: &str, lines: &str) -> Vec<String> {
    let mut editor = Editor::with(name, &gfx942(&lines.replace('|', "")).replace("gfx942", processor));
    items(&editor.ask("completion", name, lines)["items"])
        .iter()
        .map(|it| it["label"].as_str().unwrap().to_owned())
        .collect()
}

#[track_caller]
fn check(processor: &str, lines: &str, present: &[&str], absent: &[&str]) {
    let found = offered("k.s", processor, lines);
    present
        .iter()
        .for_each(|word| assert!(found.iter().any(|it| it == word), "no `{word}` for {lines:?} in {found:?}"));
    absent.iter().for_each(|word| assert!(found.iter().all(|it| it != word), "`{word}` is offered for {lines:?}"));
}

#[test]
fn mnemonics_are_those_of_the_processor() {
    let (mfma, wmma) = ("v_mfma_f32_16x16x4_f32", "v_wmma_f32_16x16x16_f16");
    check("gfx942", "top: v_|", &[mfma, "s_endpgm"], &[wmma, ".text"]);
    check("gfx1100", "  |", &[wmma, ".text"], &[mfma]);
    check("gfx1100", "v_dual_mov_b32 v0, v1 :: v_|", &["v_dual_add_f32"], &["v_add_f32"]);
    check("gfx942", ".macro mine\n.endm\nmi|", &["mine"], &[]);
}

#[test]
fn the_mnemonics_are_those_that_explain_lists() {
    let listed = crate::support::Sandbox::new().ok("gcn-as --mcpu=gfx1030 --explain '*'");
    assert_eq!(
        offered("k.s", "gfx1030", "\nv|"),
        listed.lines().map(|it| it.split(' ').next().unwrap()).collect::<Vec<_>>()
    );
}

#[test]
fn modifiers_are_those_of_the_instruction() {
    check("gfx942", "global_load_dword v0, v[2:3], off |", &["offset:", "sc0", "nt"], &["glc", "clamp", "vcc"]);
    check("gfx900", "global_load_dword v0, v[2:3], off g|", &["glc", "slc"], &["sc0", "dlc"]);
    check("gfx900", "global_load_dword v0, v[2:3], |", &["off", "vcc"], &[]);
    check(
        "gfx900",
        "v_add_f32 v0, v1, v2 |",
        &["clamp", "mul:2", "row_shl:", "row_bcast:15", "dst_sel:"],
        &["row_share:"],
    );
    check("gfx1201", "global_load_b32 v0, v[2:3], off th:|", &["TH_LOAD_NT"], &["TH_STORE_NT", "offset:"]);
    check("gfx942", "N = 4\nglobal_load_dword v0, v[2:3], off offset:|", &["N"], &["sc0"]);
    check("gfx942", "s_waitcnt vmcnt(0) |", &["lgkmcnt("], &["vcc"]);
    check("gfx942", "s_getreg_b32 s0, hwreg(|", &["HW_REG_MODE"], &[]);
    check("gfx1100", "s_delay_alu instid0(|", &["VALU_DEP_1"], &["NEXT"]);
}

#[test]
fn directives_and_fields_are_those_of_the_place() {
    check("gfx942", ".|", &[".macro", ".gcn_kernel", ".p2align"], &[".vgpr", ".amdhsa_next_free_vgpr", "s_nop"]);
    check("gfx942", ".gcn_kernel k\n.|", &[".vgpr", ".amdhsa_accum_offset", ".end_gcn_kernel"], &[]);
    check(
        "gfx942",
        ".amdhsa_kernel k\n  .amd|\n.end_amdhsa_kernel",
        &[".amdhsa_accum_offset", ".end_amdhsa_kernel"],
        &[".macro", ".amdhsa_wavefront_size32"],
    );
    check("gfx1100", ".amdhsa_kernel k\n  |", &[".amdhsa_wavefront_size32"], &[".amdhsa_accum_offset"]);
    check("gfx803", ".amd_kernel_code_t\n  work|", &["workitem_vgpr_count"], &["s_nop"]);
    check("gfx942", ".gcn_kernel k, |", &["workgroup_size=", "waits="], &[]);
    check("gfx942", ".gcn_kernel k\n.arg n, |", &["global", "f32", "hidden_block_count_x"], &[]);
    check("gfx942", ".gcn_kernel k\n.input |", &["kernarg_ptr"], &["private_segment_buffer"]);
    check("gfx942", "\n.amdgcn_target \"amd|", &["amdgcn-amd-amdhsa--gfx1100"], &[]);
}

#[test]
fn names_are_those_that_can_be_seen() {
    let blocks = ".gcn_kernel a\n.vgpr other\n.end_gcn_kernel\nN = 1\n.gcn_kernel b\n.arg n, u32\n.vgpr x\n.scope\n.vgpr gone\n.end_scope\n";
    check(
        "gfx942",
        &format!("{blocks}v_mov_b32 |\n.vgpr later\ndone:"),
        &["x", "arg.n", "N", "done"],
        &["other", "gone", "later"],
    );
    check("gfx942", ".macro m first, second\n.irp each, 1\nv_mov_b32 \\|", &["first", "second", "each"], &["vcc"]);
    check("gfx942", ".macro name n\nv_\\n = 1\n.endm\nname sum\ns_mov_b32 s0, v_|", &["v_sum"], &[]);
    check("gfx942", ".macro m first\n.endm\nm |", &["first="], &[]);
    assert!(offered("k.S", "gfx942", "#define TILE 4\ns_mov_b32 s0, T|").contains(&"TILE".into()));
}

#[test]
fn comments_and_strings_get_nothing_but_rules() {
    for lines in ["s_nop 0 ; v_|", "/* \n v_| */", ".ascii \"v_|\"", "s_nop 1|"] {
        assert_eq!(offered("k.s", "gfx942", lines), [""; 0], "{lines}");
    }
    check("gfx942", "s_nop 0 ; gcn-check: allow(missing-|", &["missing-wait"], &["s_nop"]);
}

#[test]
fn an_item_replaces_the_whole_word_and_a_label_opens_no_list() {
    let mut editor = Editor::with("k.s", &gfx942("  .p2a\ntop:"));
    let found = editor.ask("completion", "k.s", ".p2a|");
    assert_contains(&editor.quote("k.s", &found["items"][0]["textEdit"]["range"]), "`.p2a`");
    let mut params = editor.at("k.s", "top:|");
    params["context"] = json!({ "triggerKind": 2, "triggerCharacter": ":" });
    assert_eq!(editor.request("textDocument/completion", params).unwrap()["items"], json!([]));
}

#[test]
fn the_symbols_of_the_target_come_once_their_start_is_typed() {
    check("gfx942", ".if .gcn.h|\n.endif", &[".gcn.has_mfma", ".gcn.has_wmma"], &[".gcn.wavefront_size"]);
    check("gfx1100", ".gcn_wavefront_size 64\ns_mov_b32 s0, .gcn.|", &[".gcn.wavefront_size"], &[]);
    check("gfx1100", ".gcn_wavefront_size 64\ns_mov_b32 s0, |", &[], &[".gcn.wavefront_size", ".gcn.has_dual"]);
}
