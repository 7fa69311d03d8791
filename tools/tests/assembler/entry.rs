//! How a kernel block starts: its inputs, scratch memory, stack and prologue.

mod lane;

use crate::blocks::{block, expanded, listed};
use crate::errors_of;
use crate::support::{Sandbox, assert_contains, reference};
use lane::{Lane, Start};

/// One of each way to start.
const PROCESSORS: [&str; 14] = [
    "gfx600", "gfx700", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030", "gfx1100",
    "gfx1151", "gfx1201", "gfx1250",
];

const IDS: [&str; 6] =
    ["workgroup_id_x", "workgroup_id_y", "workgroup_id_z", "workitem_id_x", "workitem_id_y", "workitem_id_z"];

const ALONE: Start = Start { workgroup: [70_000, 300, 41], workitem: [9, 5, 3], cluster: None };
const IN_CLUSTER: Start = Start { cluster: Some([3, 2, 4]), ..ALONE };

/// A function as a compiler writes it, which keeps 36 bytes on the stack.
const COMPILED: &str = ".type f, @function\nf: s_mov_b32 s4, s32\ns_setpc_b64 s[30:31]\n.size f, . - f\n\
                        .set f.private_seg_size, 36\n.set f.has_dyn_sized_stack, 0\n.set f.has_recursion, 0\n";

const CALL: &str = "s_getpc_b64 s[28:29]\ns_add_u32 s28, s28, f@rel32@lo+4\ns_addc_u32 s29, s29, f@rel32@hi+12\n\
                    s_swappc_b64 s[30:31], s[28:29]";

/// With each instruction as it is written.
fn plain(processor: &str, source: &str) -> String {
    listed(&format!("--show-encoding --mcpu={processor} --fatal-warnings"), source)
}

/// The instruction by which a [`Lane`] takes note of an ID.
fn show(id: &str, register: &str) -> String {
    format!("{}_cmp_eq_u32 0, {register}", if id.starts_with("workgroup") { 's' } else { 'v' })
}

fn starts(processor: &str) -> &'static [Start] {
    if processor == "gfx1250" { &[ALONE, IN_CLUSTER] } else { &[ALONE] }
}

/// The positions of the IDs in each set of them but the empty one.
fn sets_of_ids() -> impl Iterator<Item = Vec<usize>> {
    (1..1 << IDS.len()).map(|set| (0..IDS.len()).filter(|id| set >> id & 1 != 0).collect())
}

fn block_that_shows(ids: &[usize], keys: &str, more_inputs: &str) -> String {
    let inputs: String = ids.iter().map(|&id| format!(".input id{id} = {}\n", IDS[id])).collect();
    let shown: String = ids.iter().map(|&id| show(IDS[id], &format!("id{id}")) + "\n").collect();
    block(keys, &format!("{inputs}{more_inputs}\n{shown}"))
}

#[test]
fn an_input_with_a_name_of_its_own_is_just_that_id() {
    for processor in PROCESSORS {
        for (round, ids) in sets_of_ids().enumerate() {
            let keys = ["", ", scratch=8", ", waits=manual"][round % 3];
            let more = ["", ".input workitem_id_x, workgroup_id_y, kernarg_ptr"][round % 2];
            let source = plain(processor, &block_that_shows(&ids, keys, more));
            for start in starts(processor) {
                let expected: Vec<_> =
                    ids.iter().map(|&id| [start.workgroup, start.workitem][id / 3][id % 3]).collect();
                assert_eq!(Lane::run(processor, &source, *start).shown, expected, "{processor}\n{source}");
            }
        }
    }
}

#[test]
fn the_plain_names_of_a_workgroup_mean_the_same_in_a_cluster() {
    let body = ".input workgroup_id_x, workgroup_id_y, workgroup_id_z\n.sgpr first, part\ns_cmp_eq_u32 0, workgroup_id_x\n\
                s_and_b32 part, workgroup_id_y, 0xffff\ns_cmp_eq_u32 0, part\n\
                s_lshr_b32 part, workgroup_id_z, 16\ns_cmp_eq_u32 0, part";
    for processor in ["gfx1201", "gfx1250"] {
        let source = plain(processor, &block("", body));
        assert_contains(&source, "; first = s0\n");
        for start in starts(processor) {
            assert_eq!(Lane::run(processor, &source, *start).shown, start.workgroup, "{source}");
        }
    }
    let whole = block("", ".input workgroup_id_y, workgroup_id_z\ns_cmp_eq_u32 7, workgroup_id_y");
    assert_contains(&errors_of("--mcpu=gfx1250", &whole), "[packed-id]");
    let info = plain("gfx1201", &block("", ".input kernarg_ptr, workgroup_id_x, workgroup_id_y, workgroup_info"));
    assert_contains(&info, "; workgroup_info = s2\n");
}

#[test]
fn a_dimension_of_one_has_the_id_0_where_ids_are_packed() {
    let body = ".input workitem_id_x, workitem_id_y\nv_cmp_eq_u32 0, workitem_id_x\nv_cmp_eq_u32 0, workitem_id_y";
    let start = Start { workitem: [9, 0, 0], ..ALONE };
    assert_eq!(Lane::run("gfx942", &plain("gfx942", &block(", workgroup_size=64", body)), start).shown, [9, 0]);
}

#[test]
fn scratch_is_set_up_once_however_it_is_asked_for() {
    for processor in PROCESSORS {
        let by_key = Lane::run(processor, &plain(processor, &block(", scratch=64", "")), ALONE).scratch();
        assert_eq!(by_key, Lane::working_scratch(processor), "{processor}");
        for body in [".amdhsa_private_segment_fixed_size 64", ".amdhsa_uses_dynamic_stack 1"] {
            assert_eq!(
                Lane::run(processor, &plain(processor, &block("", body)), ALONE).scratch(),
                by_key,
                "{processor}"
            );
        }
    }

    // The entry comes before a label, and an author who adds the wave's offset adds nothing.
    let own = "again:\n.input private_segment_buffer, private_segment_wavefront_offset, flat_scratch_init\n\
               s_add_u32 private_segment_buffer[0], private_segment_buffer[0], private_segment_wavefront_offset\n\
               s_add_u32 flat_scratch_lo, flat_scratch_init[0], private_segment_wavefront_offset\n\
               s_addc_u32 flat_scratch_hi, flat_scratch_init[1], 0";
    let source = plain("gfx900", &block(", scratch=64", own));
    assert_eq!(Lane::run("gfx900", &source, ALONE).scratch(), Lane::working_scratch("gfx900"));
    assert!(source.find("\nagain:").unwrap() > source.rfind("the start of the kernel").unwrap());

    let late = block("", "s_nop 0\n.amdhsa_private_segment_fixed_size 64");
    assert_contains(&plain("gfx942", &late), ".amdhsa_enable_private_segment 1");
    assert_contains(&errors_of("--mcpu=gfx900", &late), "put it before");
}

#[test]
fn callees_get_a_stack_above_the_blocks_own_scratch() {
    let handwritten = &COMPILED[..COMPILED.find(".set").unwrap()];
    for (keys, callee, start, size, is_dynamic) in [
        (", scratch=20", COMPILED, 32, 68, false),
        (", stack=48", COMPILED, 0, 48, false),
        (", scratch=16, stack=8", handwritten, 16, 24, false),
        (", scratch=16", handwritten, 16, 1040, true),
        (", scratch=16", &COMPILED.replace("recursion, 0", "recursion, 1"), 16, 1076, true),
    ] {
        for (processor, scale) in [("gfx803", 64), ("gfx1030", 32), ("gfx942", 1), ("gfx1100", 1)] {
            let source = plain(processor, &(block(keys, CALL) + callee));
            assert_eq!(Lane::run(processor, &source, ALONE).value("s32"), Some(start * scale), "{source}");
            assert_contains(&source, &format!(".amdhsa_private_segment_fixed_size {size}\n"));
            assert_contains(&source, &format!(".private_segment_fixed_size: {size}\n"));
            assert_contains(&source, &format!(".uses_dynamic_stack: {is_dynamic}\n"));
        }
    }
    let without_stack = plain("gfx942", &(block(", scratch=20", CALL) + &COMPILED.replace("s32", "0")));
    assert!(!without_stack.contains("s32") && without_stack.contains("fixed_size 20\n"), "{without_stack}");
    let own_stack = plain("gfx942", &(block(", scratch=64", &format!("s_mov_b32 s32, 0\n{CALL}")) + COMPILED));
    assert_contains(&own_stack, ".amdhsa_private_segment_fixed_size 64\n");

    for (keys, body, message) in [
        ("", "", "add `stack=36`"),
        (", stack=32", "", "need a stack of 36 bytes, not 32"),
        ("", "s_mov_b32 s32, 0", "has no scratch memory"),
        (", scratch=16", "s_mov_b32 s32, 0", "leave no room for the stack"),
        (", scratch=16", ".amdhsa_private_segment_fixed_size 32", "leave no room for the stack"),
    ] {
        assert_contains(&errors_of("--mcpu=gfx942", &(block(keys, &format!("{body}\n{CALL}")) + COMPILED)), message);
    }
}

#[test]
fn the_buffer_of_the_stack_cannot_be_overwritten() {
    let source = block(", stack=64", &format!("s_mov_b32 s1, 0\n{CALL}")) + COMPILED;
    assert_contains(&errors_of("--mcpu=gfx90a", &source), "overwrites a part of s[0:3]");
    plain("gfx942", &source);
}

#[test]
fn both_kinds_of_firmware_find_the_preloaded_arguments_and_run_the_entry() {
    let body = ".arg all, bytes(32, 8)\n.input kernarg_ptr, row = workitem_id_y\n\
                .amdhsa_user_sgpr_kernarg_preload_length 7\n.amdhsa_user_sgpr_kernarg_preload_offset 1\n\
                .sgpr last = s8\nv_cmp_eq_u32 last, row";
    let source = plain("gfx942", &block("", body));
    let code: Vec<_> = source.lines().skip_while(|&line| line != "k:").filter(|line| !line.starts_with(';')).collect();
    let code: Vec<_> = code.iter().map(|line| line.split(" ;").next().unwrap()).take(10).collect();
    let expected = [
        "k:",
        "s_load_dwordx2 s[2:3], s[0:1], 0x4",
        "s_load_dwordx4 s[4:7], s[0:1], 0xc",
        "s_load_dword s8, s[0:1], 0x1c",
        "s_waitcnt lgkmcnt(0)",
        "s_branch .Lk.preloaded",
        ".p2align 8",
        ".Lk.preloaded:",
        "v_bfe_u32 v1, v0, 10, 10",
        "v_cmp_eq_u32 s8, v1",
    ];
    assert_eq!(code, expected);
    assert!(!plain("gfx1250", &block("", body)).contains("preloaded"));
    assert_contains(
        &errors_of("--mcpu=gfx942", &block("", &body.replace("kernarg_ptr, ", ""))),
        "add `.input kernarg_ptr`",
    );
    let moved = block(", scratch=4", &body.replace("s8", "s6"));
    assert_contains(&errors_of("--mcpu=gfx90a", &moved), "collides with `flat_scratch_init`");
}

#[test]
fn the_metadata_says_that_workgroups_are_uniform_where_it_can() {
    assert_contains(&plain("gfx942", &block("", "")), ".uniform_work_group_size: 1");
    assert!(!expanded("--mcpu=gfx942 --code-object-version=4", &block("", "")).contains("uniform"));
}

/// LLVM 24's source for a kernel `k` that has no input but those that `body` uses.
fn compiled(sandbox: &Sandbox, processor: &str, body: &str, unused: &[String], rest: &str) -> String {
    let never = ["dispatch-id", "dispatch-ptr", "queue-ptr", "implicitarg-ptr", "lds-kernel-id"].map(str::to_owned);
    let attributes: String = never.iter().chain(unused).map(|it| format!("\"amdgpu-no-{it}\" ")).collect();
    sandbox.write(
        "k.ll",
        format!(
            "target triple = \"amdgcn-amd-amdhsa\"\ndefine amdgpu_kernel void @k() #0 {{\n{body}\nret void\n}}\n{rest}\n\
             attributes #0 = {{ noinline {attributes} }}\n"
        ),
    );
    sandbox.ok(&format!("'{}' k.ll -mcpu={processor} -o k.s", reference("llvm_24_llc.py")));
    sandbox.read_text("k.s")
}

/// The attributes that turn off all IDs but these.
fn other_ids(ids: &[usize]) -> Vec<String> {
    let others = (0..IDS.len()).filter(|id| !ids.contains(id)).map(|id| IDS[id].replace('_', "-"));
    others.flat_map(|name| [name.replace("workgroup", "cluster"), name]).collect()
}

fn section_of(processor: &str, source: &str, name: &str) -> Vec<u8> {
    let bytes = crate::object_of(&format!("--mcpu={processor}"), source);
    gcn_object::Object::parse(&bytes).unwrap().section_named(name).unwrap().bytes().to_vec()
}

/// What a source's descriptor has the hardware set.
fn inputs_of(processor: &str, source: &str) -> gcn_hsa::Inputs {
    let descriptor = section_of(processor, source, ".rodata");
    let processor = gcn_isa::Processor::from_name(processor).unwrap();
    gcn_hsa::LaunchRecord::from(gcn_hsa::Descriptor::read(&descriptor, processor).unwrap()).inputs
}

#[test]
#[ignore = "needs LLVM"]
fn ids_and_scratch_start_as_in_llvm_24() {
    let sandbox = Sandbox::new();
    for processor in PROCESSORS {
        for ids in [&[0, 3][..], &[0, 1, 4], &[2, 3, 4, 5]] {
            // LLVM adds a word of its own.
            let mut body =
                "%own = alloca [15 x i32], align 4, addrspace(5)\nstore volatile i32 0, ptr addrspace(5) %own\n"
                    .to_owned();
            for &id in ids {
                let file = if id < 3 { 's' } else { 'v' };
                body += &format!("%id{id} = call i32 @llvm.amdgcn.{}()\n", IDS[id].replace('_', "."));
                body += &format!("call void asm sideeffect \"{}\", \"{file}\"(i32 %id{id})\n", show(IDS[id], "$0"));
            }
            let callee = "define internal void @f() #0 {\n%a = alloca [8 x i32], align 4, addrspace(5)\n\
                          store volatile i32 0, ptr addrspace(5) %a\nret void\n}";
            let theirs = compiled(&sandbox, processor, &(body + "call void @f()"), &other_ids(ids), callee);
            let own = block_that_shows(ids, ", scratch=64", "").replace("s_endpgm", &format!("{CALL}\ns_endpgm"));
            let own = own + COMPILED;
            let [our_inputs, their_inputs] = [&own, &theirs].map(|source| inputs_of(processor, source));
            assert_eq!(our_inputs, their_inputs, "{processor} {ids:?}");

            let ours = plain(processor, &own);
            for start in starts(processor) {
                let [ours, theirs] = [&ours, &theirs].map(|source| Lane::run(processor, source, *start));
                assert_eq!(ours.shown, theirs.shown, "{processor} {ids:?}");
                assert_eq!(ours.scratch(), theirs.scratch(), "{processor}");
                assert_eq!(ours.value("s32"), theirs.value("s32"), "{processor}");
            }
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn an_empty_block_has_llvm_24s_code_and_descriptor() {
    let sandbox = Sandbox::new();
    for processor in ["gfx942", "gfx1201", "gfx1250", "gfx1251", "gfx1250-strict", "gfx12-5-generic"] {
        let theirs = compiled(&sandbox, processor, "", &other_ids(&[]), "");
        for keys in ["", ", waits=manual"] {
            for section in [".text", ".rodata"] {
                let ours = section_of(processor, &block(keys, ""), section);
                assert_eq!(ours[..64], section_of(processor, &theirs, section)[..64], "{section} of {processor}");
            }
        }
    }
}
