//! What would give a wrong result is right, or an error, with no option given.

use crate::support::{Sandbox, assert_contains};
use crate::{errors_of, object_of, text_of};
use gcn_object::{Binding, Object};

#[test]
fn floats_are_computed_as_reals() {
    for (source, same) in [
        ("v_mul_f64 v[0:1], (-1.0), v[2:3]", "v_mul_f64 v[0:1], -1.0, v[2:3]"),
        (".set S, 1.0/256.0\nv_mul_f32 v0, S, v1", "v_mul_f32 v0, 0x3b800000, v1"),
        ("S = 0.25\nv_mul_f16 v0, 2*S, v1\nv_add_f32 v0, -S+1, v1", "v_mul_f16 v0, 0.5, v1\nv_add_f32 v0, 0.75, v1"),
        ("v_mov_b32 v0, max(1, 2.5)-min(0.5, 3)", "v_mov_b32 v0, 2.0"),
        ("S = 1.5\n.float S/4, 2*3\n.double -S\n.quad S", ".float 0.375, 6\n.double -1.5, 1.5"),
        (".if 0.5 < 1 && 2.0 == 2\n.byte 1\n.endif", ".byte 1"),
    ] {
        assert_eq!(text_of("--mcpu=gfx942", source), text_of("--mcpu=gfx942", same), "{source}");
    }
}

#[test]
fn a_float_with_no_clear_meaning_is_refused() {
    for (source, message) in [
        ("v_mov_b32 v0, 1.0 >> 32", "no meaning for a float"),
        ("v_mov_b32 v0, ~1.0", "no meaning for a float"),
        (".long 0.0", "`.float`"),
        (".rept 2.0\n.endr", "this is the float 2.0"),
        ("v_mov_b32 v[1.0], 0", "1.0"),
        ("v_mul_f32 v0, S, v1\nS = 1.5", "defined after its use"),
        ("v_mul_f32 v0, 2.0*later, v1\nlater = 1", "`later` is not defined"),
        ("S = 1.0/0", "division by zero"),
        ("S = 1e300*1e300", "too large for a double"),
        (".float 1e40", "too large for a float"),
    ] {
        assert_contains(&errors_of("--mcpu=gfx942", source), message);
    }
}

#[test]
fn a_range_of_registers_does_not_wrap_round() {
    for (source, message) in [
        ("s_load_dwordx4 s[65534:1], s[0:1], 0", "there is no s65534"),
        ("top = 65536\nglobal_load_dwordx4 v[top-2:1], v[0:1], off", "there is no v65534"),
        ("top = 65536\nv_mov_b32 v[top+1], 0", "there is no v65537"),
        ("base = 0\nv_mov_b64 v[base-2:base-1], 0", "v-2"),
    ] {
        assert_contains(&errors_of("--mcpu=gfx942", source), message);
    }
}

/// A kernel with the least that a descriptor needs, unless `fields` has that.
pub fn kernel(code: &str, fields: &str) -> String {
    let needed = [".amdhsa_next_free_vgpr 8", ".amdhsa_next_free_sgpr 8"];
    let rest =
        needed.into_iter().filter(|line| !fields.contains(&line[..line.len() - 2])).collect::<Vec<_>>().join("\n");
    format!(
        ".globl k\n.p2align 8\nk:\n{code}\ns_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n{fields}\n{rest}\n.end_amdhsa_kernel\n"
    )
}

fn metadata(extra: &str) -> String {
    let keys = ".name: k\n.symbol: k.kd\n.kernarg_segment_size: 0\n.kernarg_segment_align: 8\n.group_segment_fixed_size: 0\n\
                .private_segment_fixed_size: 0\n.wavefront_size: 64\n.sgpr_count: 8\n.vgpr_count: 8\n.max_flat_workgroup_size: 64";
    format!(
        ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:\n- {}\n{extra}\n.end_amdgpu_metadata\n",
        keys.replace('\n', "\n  ")
    )
}

#[test]
fn a_kernel_that_cannot_work_is_refused_unless_its_rule_is_allowed() {
    let on_cdna = |fields: &str| kernel("", &format!(".amdhsa_accum_offset 4\n{fields}"));
    let call = "s_call_b64 s[0:1], f\ns_endpgm\n.type f, @function\nf: v_mov_b32 v40, 0\ns_setpc_b64 s[0:1]";
    let preload = ".amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_user_sgpr_kernarg_preload_length";
    for (target, source, rule, message) in [
        ("gfx1100", kernel("v_mov_b32 v13, 0", ""), "vgpr-count", "to 14"),
        ("gfx900", kernel(call, ""), "vgpr-count", "to 41"),
        ("gfx90a", kernel("v_accvgpr_write_b32 a7, 0", ".amdhsa_accum_offset 4"), "vgpr-count", "to 12"),
        ("gfx90a", kernel("v_accvgpr_write_b32 a1, v5", ".amdhsa_accum_offset 4"), "accum-offset", "to 8, and"),
        ("gfx1250", kernel("s_set_vgpr_msb 0x40\nv_mov_b32 v1, 0", ""), "vgpr-count", "to 258"),
        ("gfx900", kernel("s_mov_b32 s40, 0", ""), "sgpr-count", "to 41"),
        (
            "gfx803",
            kernel("s_mov_b32 s7, vcc_lo", ".amdhsa_reserve_vcc 0\n.amdhsa_reserve_flat_scratch 0"),
            "sgpr-count",
            "VCC",
        ),
        ("gfx940", on_cdna(&format!("{preload} 14\n.amdhsa_next_free_sgpr 0")), "sgpr-count", "to 16"),
        ("gfx1100", kernel("", ".amdhsa_next_free_vgpr 400"), "hardware-limit", "at most 256"),
        ("gfx1100", kernel("", ".amdhsa_next_free_sgpr 200"), "hardware-limit", "at most 106"),
        ("gfx1100", kernel("", ".amdhsa_shared_vgpr_count 1"), "hardware-limit", "64-lane"),
        ("gfx942", on_cdna(".amdhsa_group_segment_fixed_size 131072"), "hardware-limit", "at most 65536"),
        ("gfx942", on_cdna(&format!("{preload} 16")), "hardware-limit", "18 user SGPRs, but gfx942 has at most 16"),
        ("gfx942", metadata("").replace("size: 64\n\n", "size: 2048\n"), "hardware-limit", "at most 1024"),
        (
            "gfx1100",
            kernel("v_cmp_eq_u32 vcc_lo, 0, v0", ".amdhsa_wavefront_size32 0"),
            "wave-size",
            ".gcn_wavefront_size 64",
        ),
        ("gfx942", format!(".rodata\n{}", on_cdna("")), "code-section", "not executable"),
        ("gfx942", format!(".section .mytext\n{}", on_cdna("")), "code-section", "not loaded"),
        ("gfx90a", metadata("  .vgpr_count: 9"), "duplicate-key", "`.vgpr_count` is given twice"),
        (
            "gfx90a",
            metadata("amdhsa.target: amdgcn-amd-amdhsa--gfx908"),
            "metadata-target",
            "amdgcn-amd-amdhsa--gfx90a",
        ),
        ("gfx1250", "v_cvt_f32_bf16 v3, 4.0".into(), "constant-value", "op_sel:[1,0]"),
        ("gfx803", ".hsatext\nflat_store_dwordx2 v[2:3], v[4:5]".into(), "ambiguous-store", "--syntax"),
    ] {
        let errors = errors_of(&format!("--mcpu={target}"), &source);
        assert_contains(&errors, message);
        assert_contains(&errors, &format!("[{rule}]"));
        let allowed = object_of(&format!("--mcpu={target} --allow {rule}"), &source);
        let line: usize = errors.split(':').nth(1).unwrap().parse().unwrap();
        let comment = |(index, text)| {
            format!("{text}{}\n", if index + 1 == line { format!(" ; gcn-check: allow({rule})") } else { "".into() })
        };
        assert!(
            allowed
                == object_of(&format!("--mcpu={target}"), &source.lines().enumerate().map(comment).collect::<String>())
        );
    }
}

#[test]
fn registers_that_a_kernel_cannot_reach_or_is_given_anyway_are_no_fault() {
    object_of("--mcpu=gfx900", &kernel("s_endpgm\nunused: v_mov_b32 v40, 0", ""));
    object_of("--mcpu=gfx1100", &kernel("v_mov_b32 v13, 0", ".amdhsa_next_free_vgpr 9"));
    object_of("--mcpu=gfx1100", &format!(".gcn_wavefront_size 64\n{}", kernel("v_cmp_eq_u32 vcc, 0, v0", "")));
}

#[test]
fn a_key_close_to_a_known_one_gets_a_warning() {
    let run = |extra| {
        Sandbox::new().run_with_input("gcn-as --mcpu=gfx90a", metadata(extra).as_bytes()).expect_status(0).stderr
    };
    assert_contains(&run("  .reqd_workgroup_sizes: [64, 1, 1]"), "did you mean `.reqd_workgroup_size`?");
    assert_eq!(run("  .my_own_note: 1"), "");
}

#[test]
fn a_block_comment_in_metadata_is_text() {
    let file = object_of("--mcpu=gfx90a", &metadata("x: a/*b\ny: c*/d"));
    let note = Object::parse(&file).unwrap().section_named(".note").unwrap().bytes().escape_ascii().to_string();
    assert_contains(&note, r"\xa1x\xa4a/*b\xa1y\xa4c*/d");
}

#[test]
fn a_count_of_registers_includes_the_earlier_operands_of_its_line() {
    let source = "v_mov_b32 v5, .amdgcn.next_free_vgpr\nv_add_f64 v[6:7], v[.amdgcn.next_free_vgpr:9], v[20:21]";
    assert_eq!(
        text_of("--mcpu=gfx900", source),
        text_of("--mcpu=gfx900", "v_mov_b32 v5, 6\nv_add_f64 v[6:7], v[8:9], v[20:21]")
    );
}

#[test]
fn a_weakref_target_is_weak_only_if_nothing_else_uses_it() {
    let file = object_of("--mcpu=gfx900", ".weakref a, lone\n.weakref b, used\n.quad a, b, used");
    let object = Object::parse(&file).unwrap();
    let binding = |name: &[u8]| object.symbols.iter().find(|symbol| *symbol.name == *name).unwrap().binding;
    assert_eq!([binding(b"lone"), binding(b"used")], [Binding::Weak, Binding::Global]);
}

#[test]
fn a_long_chain_of_sizes_settles_in_either_direction() {
    const LINKS: usize = 3000;
    let forward: String = (0..LINKS).map(|n| format!("l{n}: .fill l{} - l{}\n", n + 2, n + 1)).collect();
    let backward: String = (1..=LINKS).map(|n| format!("l{n}: .fill l{n} - l{}\n", n - 1)).collect();
    for source in
        [format!("{forward}l{LINKS}: .byte 0, 0\nl{}:", LINKS + 1), format!("l0: .fill two\n{backward}two = 2")]
    {
        assert_eq!(text_of("--mcpu=gfx900", &source).len(), 2 * (LINKS + 1));
    }
}

#[test]
fn an_undefined_symbol_is_reported_at_its_line_when_linking() {
    let errors = errors_of("--mcpu=gfx942 --shared", "TILE_SIZE = 4\ns_mov_b32 s0, TILE_SIZ\n");
    assert!(errors.starts_with("<stdin>:2:15: error: "), "{errors}");
    assert_contains(&errors, "did you mean `TILE_SIZE`?");
}
