use crate::support::assert_contains;
use crate::{built, built_from, items, json};
use serde_json::{Value, json};
use std::collections::BTreeSet;

#[test]
fn no_flags_give_summary_kernels_and_code() {
    let text = built("calls.s").ok("gcn-objdump -C k.co");
    let expected = "
Target:       amdgcn-amd-amdhsa--gfx90a:xnack-
Code object:  v6, shared
Kernels:      2

Wave  VGPRs  AGPRs  SGPRs    LDS  Scratch  Spills V/S  Code  Occupancy  Limit  Kernel
  64      1      0     38  32768        0         2/3    76        2/8  lds    scale(float*, int)
  64     40    128     40      0        0         -/-    64        3/8  vgprs  far

Disassembly of section .text:
";
    assert_contains(&text, expected);
}

#[test]
fn one_kernel_gets_its_arguments_and_mix() {
    let sandbox = built("calls.s");
    for pattern in ["scale", "_Z5*", "'scale(float*, int)'"] {
        let text = sandbox.ok(&format!("gcn-objdump --kernels --kernel {pattern} k.o"));
        assert_contains(&text, "     0     8  global_buffer  global  float*  data\n");
        assert_contains(&text, "Instructions: 14\n");
        assert_contains(&text, "    2  14.3%  s_getpc_b64\n");
    }
    assert_contains(&sandbox.fails("gcn-objdump --kernel absent k.o"), "no kernel matches");
}

#[test]
fn legacy_kernels_are_reported_too() {
    let v2 = &json(&built("v2.s"), "k.co")[0]["kernels"][0];
    assert_eq!([&v2["vgprs"], &v2["sgprs"], &v2["code_bytes"], &v2["arguments"][1]["offset"]], [5, 12, 12, 8]);
    let v1 = &json(&built("v1.s"), "k.co")[0];
    assert_eq!([&v1["version"], &v1["kernels"][0]["vgprs"], &v1["kernels"][0]["lds_bytes"]], [1, 32, 128]);
}

#[test]
fn the_graph_follows_loops_calls_and_long_jumps() {
    let sandbox = built("calls.s");
    let edges = |kernel| {
        let graph = sandbox.ok(&format!("gcn-objdump --cfg --kernel {kernel} k.o"));
        assert!(graph.starts_with("digraph "));
        graph.lines().filter(|line| line.contains(" -> ")).map(str::trim).collect::<String>()
    };
    assert_eq!(edges("scale"), "b100 -> b134;b134 -> b148 [label=taken];b134 -> b13c;b13c -> b134;");
    assert_eq!(edges("far"), "b200 -> b238;b200 -> b230 [label=call, style=dashed];");

    let sandbox = built_from("--mcpu=gfx900", "s_cbranch_scc0 100\ns_cbranch_scc1 -3");
    let blocks = &json(&sandbox, "--cfg k.o")[0]["control_flow"][0]["blocks"];
    assert_eq!([&blocks[0]["exits"], &blocks[1]["exits"]], [&json!(["outside"]), &json!(["outside", "runs_off"])]);
}

fn collect_keys(value: &Value, keys: &mut BTreeSet<String>) {
    match value {
        Value::Array(list) => list.iter().for_each(|item| collect_keys(item, keys)),
        Value::Object(map) => {
            keys.extend(map.keys().cloned());
            let has_fixed_keys = |key: &str| !["value", "by_unit", "by_mnemonic"].contains(&key);
            map.iter().filter(|(key, _)| has_fixed_keys(key)).for_each(|(_, inner)| collect_keys(inner, keys));
        }
        _ => {}
    }
}

#[test]
fn every_json_key_is_documented() {
    let sandbox = built_from("-g", &std::fs::read_to_string(crate::testdata("inspector/calls.s")).unwrap());
    let all = ["-dlrhst --kernels --notes --cfg k.o", "-fpTR k.co", "--extract out k.co", "--emit-asm k.co"];
    assert_documented(&all.into_iter().map(|arguments| json(&sandbox, arguments)).collect());
}

pub fn assert_documented(document: &Value) {
    let mut keys = BTreeSet::new();
    collect_keys(document, &mut keys);
    assert!(keys.len() > 30, "{keys:?}");
    let page = std::fs::read_to_string(crate::support::root().join("docs/json.md")).unwrap();
    keys.retain(|key| !page.contains(&format!("`{key}`")));
    assert!(keys.is_empty(), "{keys:?}");
}

#[test]
fn json_holds_instructions_and_metadata() {
    let object = &json(&built("calls.s"), "-d --notes --kernel scale k.o")[0];
    let branch = items(&object["disassembly"][0]["instructions"]).iter().find(|it| it["mnemonic"] == "s_branch");
    let expected = json!({"address": 0x144, "bytes": "fbff82bf", "mnemonic": "s_branch", "text": "s_branch 65531", "target": 0x134});
    assert_eq!(branch, Some(&expected));
    assert_eq!(object["notes"][0]["value"]["amdhsa.kernels"][0][".args"][1][".name"], "count");
}

#[test]
fn occupancy_counts_lds_in_granules_and_names_every_limit() {
    for (processor, vgprs, lds, expected) in [
        ("gfx900", 4, 13000, "4/10  lds "),
        ("gfx900", 64, 13000, "4/10  lds+vgprs "),
        ("gfx1310", 4, 65000, "6/16  lds "),
        ("gfx1170", 256, 0, "4/16  vgprs "),
        ("gfx12-5-generic", 1024, 0, "1/16  vgprs "),
    ] {
        let lanes = if processor == "gfx900" { 64 } else { 32 };
        let source = format!(
            ".globl k\n.p2align 8\nk: s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr {vgprs}\n\
             .amdhsa_next_free_sgpr 8\n.amdhsa_group_segment_fixed_size {lds}\n.end_amdhsa_kernel\n.amdgpu_metadata\n\
             amdhsa.version: [1, 2]\namdhsa.kernels: [{{.name: k, .symbol: k.kd, .kernarg_segment_size: 0, \
             .kernarg_segment_align: 4, .group_segment_fixed_size: {lds}, .private_segment_fixed_size: 0, .sgpr_count: 8, \
             .vgpr_count: {vgprs}, .wavefront_size: {lanes}, .max_flat_workgroup_size: 256}}]\n.end_amdgpu_metadata"
        );
        assert_contains(
            &built_from(&format!("--mcpu={processor}"), &source).ok("gcn-objdump --kernels k.co"),
            expected,
        );
    }
}
