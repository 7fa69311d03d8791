//! Kernel blocks.

use crate::support::{Sandbox, assert_contains, testdata};
use crate::{errors_of, object_of};
use serde_json::{Value, json};

pub const EXAMPLES: [(&str, &[&str]); 6] = [
    ("reduce", &["gfx900", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1201", "gfx1250"]),
    ("distance", &["gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"]),
    ("digits", &["gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"]),
    ("product_mfma", &["gfx942"]),
    ("product_direct", &["gfx942"]),
    ("product_wmma", &["gfx1100", "gfx1201"]),
];

pub fn block(keys: &str, body: &str) -> String {
    format!(".gcn_kernel k{keys}\n{body}\ns_endpgm\n.end_gcn_kernel\n")
}

/// The plain source, with single spaces.
pub fn expanded(flags: &str, source: &str) -> String {
    listed(&format!("-E {flags}"), source)
}

pub fn listed(flags: &str, source: &str) -> String {
    let text = Sandbox::new().run_with_input(&format!("gcn-as {flags}"), source.as_bytes()).expect_status(0).text();
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[test]
fn the_examples_have_no_finding_and_their_plain_source_gives_the_same_object() {
    let sandbox = Sandbox::new();
    for (name, processor) in EXAMPLES.iter().flat_map(|(name, processors)| processors.iter().map(move |it| (name, it)))
    {
        let command = format!("gcn-as --mcpu={processor} {}", testdata(&format!("kernels/{name}.s")));
        assert_eq!(sandbox.run(&format!("{command} --check --warn strict -o k.o")).expect_status(0).stderr, "");
        sandbox.ok(&format!("{command} -E -o plain.s"));
        sandbox.ok(&format!("gcn-as --mcpu={processor} plain.s"));
        sandbox.assert_same_object("k.o", "plain.o");
    }
}

#[test]
fn a_block_comes_down_to_the_recorded_source() {
    insta::assert_snapshot!(Sandbox::new().ok(&format!("gcn-as --mcpu=gfx942 -E {}", testdata("kernels/reduce.s"))));
}

#[test]
fn the_product_with_three_buffers_keeps_the_next_loads_in_flight() {
    let text = Sandbox::new().ok(&format!("gcn-as -E {}", testdata("kernels/product_direct.s")));
    let in_loop = &text[text.find(".Lnext_tiles:").unwrap()..text.find("s_cbranch_scc1").unwrap()];
    let counts: Vec<_> = in_loop.split("vmcnt(").skip(1).map(|rest| rest.split(')').next().unwrap()).collect();
    assert_eq!(counts, ["4", "4", "4"], "{in_loop}");
}

#[test]
fn registers_are_the_lowest_free_ones_in_the_order_of_the_text() {
    let body = ".input kernarg_ptr, workitem_id_x\n.sgpr one, pair:2, quad:4, last\n.vgpr pinned = v[4:5], odd, two:2\n\
                v_mov_b32 v6, 0\n.scope\n.vgpr inner\n.end_scope\n.vgpr again\n.agpr acc:4\n\
                v_accvgpr_write_b32 acc[1+2], pinned[1]\nv_add_f32 odd, -|two[0]|, quad[3]";
    let text = expanded("--mcpu=gfx90a --allow no-value", &block("", body));
    for line in [
        "kernarg_ptr = s[0:1]",
        "one = s2",
        "pair = s[4:5]",
        "quad = s[8:11]",
        "last = s3",
        "odd = v1",
        "two = v[2:3]",
        "inner = v7",
        "again = v7",
        "v_accvgpr_write_b32 a3, v5 ; v_accvgpr_write_b32 acc[1+2], pinned[1]",
        "v_add_f32 v1, -|v2|, s11",
        ".amdhsa_accum_offset 8",
        ".amdhsa_next_free_vgpr 12",
        ".amdhsa_next_free_sgpr 12",
    ] {
        assert_contains(&text, line);
    }
}

#[test]
fn inputs_are_where_each_processor_has_them() {
    let source = block(", scratch=16", ".input workitem_id_y, workgroup_id_y, kernarg_ptr, dispatch_ptr");
    for (processor, pointer, workgroup, item) in [
        ("gfx900", "s[6:7]", "s11", "v1"),
        ("gfx942", "s[2:3]", "s5", "v0"),
        ("gfx1100", "s[2:3]", "s15", "v0"),
        ("gfx1201", "s[2:3]", "ttmp7", "v0"),
    ] {
        let text = expanded(&format!("--mcpu={processor}"), &source);
        assert_contains(
            &text,
            &format!("workitem_id_y = {item}\n; workgroup_id_y = {workgroup}\n; kernarg_ptr = {pointer}\n"),
        );
    }
}

#[test]
fn the_same_line_can_mean_other_registers() {
    let many = ".rept 1500\nv_mov_b32 x, 1\n.endr";
    let source = block("", &format!(".scope\n.vgpr x\n{many}\n.end_scope\n.vgpr y, x\n{many}"));
    let text = crate::text_of("--mcpu=gfx900", &source);
    assert_eq!([text[1499 * 4 + 2], text[2999 * 4 + 2]], [0, 2]);
}

#[test]
fn mistakes_are_refused_with_names() {
    for (keys, body, message) in [
        ("", ".vgpr x:2\nv_mov_b32 x[2], 0", "`x` has no part [2]; it has [0] to [1]"),
        ("", ".vgpr x:2\nv_mov_b32 v1, 0", "`v1` collides with `x`, which is v[0:1]"),
        ("", "v_mov_b32 v1, 0\n.vgpr x = v1", "in use without a name"),
        ("", ".vgpr big:250, more:4, most:4", "these are live: `big` (v[0:249]), `more` (v[250:253])"),
        ("", ".scope\n.vgpr x\n.end_scope\nv_mov_b32 v9, x", "the scope of `x` has ended"),
        ("", ".vgpr index\nv_mov_b32 index, indx", "did you mean `index`?"),
        ("", ".vgpr x\n.scope\n.sgpr x\n.end_scope", "the name `x` is taken"),
        ("", ".vgpr x\nv_mov_b32 x, workitem_id_x", "add `.input workitem_id_x`"),
        ("", ".arg size, u32\ns_mov_b32 s0, arg.sise", "did you mean `arg.size`?"),
        ("", ".lds tile, 8\ns_branch tile\ntile:", "the name of a label too"),
        ("", ".vgpr v3", "an operand already"),
        ("", ".sgpr a\n.input kernarg_ptr", "would move inputs"),
        ("", ".input flat_scratch_init", "gfx942 has no input"),
        ("", ".arg a, hidden_grid_dims\n.arg b, u32", "before the hidden ones"),
        ("", ".lds a, 65536\n.lds b, 4", "at most 65536"),
        ("", ".scope", "no `.end_scope`"),
        ("", ".vgpr x\nv_mov_b32 x, 0 junk", "3:16"),
        ("", ".amdhsa_next_free_vgpr 4\n.vgpr x:20\nv_mov_b32 x[19], 0", "`x[19]` is beyond"),
        ("", "s_mov_b64 s[0:1], 0\ns_swappc_b64 s[30:31], s[0:1]", "cannot be counted"),
        (", occupancy=8", ".vgpr x:100", "an occupancy of 4, not 8"),
        (", workgroup_size=[64, 32]", "", "at most 1024"),
        (", wavefront_size=32", "", "no 32-lane waves"),
        ("", ".gcn_kernel other", "has no `.end_gcn_kernel`"),
    ] {
        let errors = errors_of("--mcpu=gfx942", &block(keys, body));
        assert_contains(&errors, message);
        assert_eq!(errors.matches("error:").count(), 1, "{errors}");
    }
    assert_contains(&errors_of("--mcpu=gfx908", ".gcn_kernel k\n.end_gcn_kernel"), "`k` has no instructions");
    assert_contains(&errors_of("--mcpu=gfx942", ".vgpr x"), "only between `.gcn_kernel`");
}

#[test]
fn the_checker_runs_on_a_block_and_uses_its_names() {
    let body = ".input kernarg_ptr\n.arg p, global\n.sgpr base:2\n.vgpr x\ns_load_dwordx2 base, kernarg_ptr, arg.p\nv_mov_b32 x, base[1]";
    assert_contains(&errors_of("--mcpu=gfx942", &block(", waits=manual", body)), "`base[1]`");
    let automatic = Sandbox::new().run_with_input("gcn-as --mcpu=gfx942", block("", body).as_bytes());
    assert_eq!(automatic.expect_status(0).stderr, "");
    let spill = block("", ".vgpr x\nscratch_load_dword x, off, off");
    assert_contains(&errors_of("--mcpu=gfx942", &spill), "add `scratch=4`");
}

fn kernels(sandbox: &Sandbox, file: &str) -> Vec<Value> {
    let json: Value = serde_json::from_str(&sandbox.ok(&format!("gcn-objdump --json --kernels {file}"))).unwrap();
    json["code_objects"][0]["kernels"].as_array().unwrap().clone()
}

#[test]
fn blocks_share_one_note_with_ordinary_kernels_and_count_what_they_call() {
    let sandbox = Sandbox::new();
    let caller = block("", ".arg n, u16\n.lds tile, 100\ns_call_b64 s[30:31], helper");
    let helper = ".type helper, @function\nhelper: s_waitcnt 0\nv_mov_b32 v40, 0\ns_setpc_b64 s[30:31]\n";
    let ordinary = std::fs::read_to_string(testdata("vector_add.s")).unwrap();
    sandbox.write("k.s", format!("{ordinary}\n{caller}.text\n{helper}{}", block("", "").replace(" k", " second")));
    assert_eq!(sandbox.run("gcn-as --shared --check k.s").expect_status(0).stderr, "");
    assert_eq!(sandbox.ok("gcn-objdump --notes k.co").matches("amdhsa.kernels").count(), 1);
    let all = kernels(&sandbox, "k.co");
    assert_eq!(all.iter().map(|kernel| &kernel["name"]).collect::<Vec<_>>(), ["vector_add", "k", "second"]);
    assert_eq!([&all[1]["vgprs"], &all[1]["sgprs"], &all[1]["lds_bytes"]], [&json!(41), &json!(36), &json!(100)]);
}

#[test]
fn every_processor_and_version_has_blocks() {
    let body = ".arg p, global\n.arg x, hidden_global_offset_x\n.input kernarg_ptr\n.sgpr base:2\n.vgpr x\n\
                s_load_dwordx2 base, kernarg_ptr, 0\nv_mov_b32 x, base[0]";
    for processor in gcn_isa::Processor::all() {
        let flags = format!("--mcpu={processor} --allow unchecked");
        let automatic = Sandbox::new().run_with_input(&format!("gcn-as {flags}"), block("", body).as_bytes());
        if automatic.status != Some(0) {
            assert_contains(&automatic.stderr, "are not known");
            object_of(&flags, &block(", waits=manual", &body.replace("v_mov_b32", "s_wait_kmcnt 0\nv_mov_b32")));
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write("k.s", block(", workgroup_size=64", body));
    for (version, size) in [(2, 64), (3, 64), (4, 64), (5, 264), (6, 264)] {
        assert_eq!(
            sandbox
                .run(&format!("gcn-as --mcpu=gfx803 --code-object-version={version} --shared --check k.s"))
                .expect_status(0)
                .stderr,
            ""
        );
        assert_eq!(kernels(&sandbox, "k.co")[0]["kernarg_bytes"], size);
    }
}

#[test]
fn an_amdgpu_triple_gives_a_block_the_encodings_of_llvm_24() {
    let last_word = |triple| {
        crate::text_of(
            &format!("--mcpu=gfx1100 --triple={triple}-amd-amdhsa --allow no-value"),
            &block("", ".vgpr x\nv_mul_lo_u32 x, x, x"),
        )[7]
    };
    assert_eq!([last_word("amdgcn"), last_word("amdgpu11.00")], [0, 2]);
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_assembles_the_plain_source_to_the_same_object() {
    let sandbox = Sandbox::new();
    let old = [
        ("reduce", "gfx900", "--amdhsa-code-object-version=2", 16),
        ("reduce", "gfx900", "--amdhsa-code-object-version=3", 16),
    ];
    let current = EXAMPLES.iter().flat_map(|(name, processors)| processors.iter().map(|it| (*name, *it, "", 22)));
    for (name, processor, flags, release) in current.chain(old) {
        let source = testdata(&format!("kernels/{name}.s"));
        sandbox.ok(&format!("gcn-as --mcpu={processor} {flags} {source} -o k.o"));
        sandbox.ok(&format!("gcn-as --mcpu={processor} {flags} {source} -E -o plain.s"));
        sandbox.ok(&format!(
            "llvm-mc-{release} -triple=amdgcn-amd-amdhsa -mcpu={processor} {flags} -filetype=obj plain.s -o llvm.o"
        ));
        sandbox.assert_same_object("k.o", "llvm.o");
    }
}

/// clang's own instructions in a block with the same signature give clang's descriptor and metadata.
#[test]
#[ignore = "needs LLVM"]
fn the_derived_figures_are_clangs() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "typedef struct { long a; char b; } Pair;\n\
         __attribute__((reqd_work_group_size(64, 4, 1)))\n\
         kernel void k(global float *p, char c, local int *l, constant int *q, short s, Pair r, double d) {\n\
           local float tile[40];\n int i = __builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x();\n\
           tile[i & 31] = c + s + q[i] + l[i] + r.b + d;\n __builtin_amdgcn_s_barrier();\n p[i] = tile[c] / 3;\n}\n",
    );
    let declarations = ".arg p, global\n.arg c, i8\n.arg l, local(4)\n.arg q, constant\n.arg s, i16\n.arg r, bytes(16, 8)\n.arg d, f64\n\
                        .lds tile, 160\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n";
    for processor in [
        "gfx700", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1151",
        "gfx1201",
    ] {
        sandbox.ok(&format!("clang-22 --target=amdgcn-amd-amdhsa -mcpu={processor} -nogpulib -O2 -S k.cl -o clang.s"));
        let theirs = sandbox.read_text("clang.s");
        let code = &theirs[theirs.find("\nk:").unwrap() + 3..theirs.find("\t.section\t.rodata").unwrap()];
        let buffer =
            if theirs.contains("private_segment_buffer 1") { ".amdhsa_user_sgpr_private_segment_buffer 1" } else { "" };
        sandbox.write("k.s", format!(".gcn_kernel k, workgroup_size=[64, 4, 1], waits=manual\n{declarations}{buffer}\n{code}\n.end_gcn_kernel"));
        let facts = |name: &str| {
            sandbox.ok(&format!("gcn-as --mcpu={processor} {name}.s"));
            let text = sandbox.ok(&format!("gcn-objdump -s -j .rodata {name}.o"))
                + &sandbox.ok(&format!("gcn-objdump --notes {name}.o"));
            let of_the_language = [".name", ".type_name", "gcn.type", ".language", ".is_const", "file format", "NT_"];
            let lines = text.lines().filter(|line| !of_the_language.iter().any(|key| line.contains(key)));
            lines.map(|line| line.trim_start_matches([' ', '-']).to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(facts("k"), facts("clang"), "{processor}");
    }
}
