//! `--defsym` with a float.

use crate::support::{Sandbox, assert_contains};
use crate::{errors_of, object_of, text_of};
use gcn_toolchain::{AssembleOptions, assemble};

#[test]
fn the_option_acts_as_an_assignment() {
    let uses = "v_mul_f32 v0, SCALE, v0\nv_mul_f16 v0, -SCALE/2, v0\ns_mov_b32 s0, SCALE\n.float SCALE\n.double SCALE*3\n\
                .if SCALE > 0.1\ns_nop 1\n.endif";
    for value in ["0.125", "-0.0", "0.0", "-2.5", "1e-3", "1E+2", ".5", "4.", "0x1.8p-3"] {
        let assigned = object_of("--mcpu=gfx942", &format!("SCALE = {value}\n{uses}"));
        assert!(object_of(&format!("--mcpu=gfx942 --defsym SCALE={value}"), uses) == assigned, "{value}");
    }
    assert_eq!(text_of("--mcpu=gfx942 --defsym ZERO=-0.0", ".float ZERO"), [0, 0, 0, 0x80]);
    assert_eq!(text_of("--mcpu=gfx942 --defsym N=0x1e3", ".short N"), [0xe3, 1]);
}

#[test]
fn the_last_value_holds_whatever_its_type() {
    assert_eq!(text_of("--mcpu=gfx942 --defsym N=0.5 --defsym N=3", ".long N"), [3, 0, 0, 0]);
    assert_eq!(text_of("--mcpu=gfx942 --defsym N=3 --defsym N=0.5", ".float N"), 0.5f32.to_le_bytes());
}

#[test]
fn a_float_where_an_integer_belongs_is_an_error() {
    for line in [
        ".long N",
        ".rept N\n.endr",
        ".if N\n.endif",
        "v_mov_b32 v[N], 0",
        "ds_read_b32 v0, v1 offset:N",
        "s_movk_i32 s0, N",
        "s_add_u32 s0, s0, N",
        "s_cmp_lt_i32 s0, N*3",
        "v_lshlrev_b32 v0, N, v1",
        "v_cvt_f32_i32 v0, N",
        "v_ldexp_f32 v0, v1, N",
    ] {
        assert_contains(&errors_of("--mcpu=gfx942 --defsym N=4.0", line), "expected an integer");
    }
    object_of("--mcpu=gfx942 --defsym N=-0.0", "v_xor_b32 v0, N, v1\nv_cvt_i32_f32 v0, N\ns_cselect_b32 s0, N, 0");
}

#[test]
fn what_a_source_cannot_assign_is_refused() {
    for value in ["inf", "-inf", "nan", "infinity", "1e999", "99999999999999999999", "1.5f", "1.0/3", "0.5 2", ""] {
        let outcome = Sandbox::new().run(&format!("gcn-as --mcpu=gfx942 --defsym 'X={value}'")).expect_status(2);
        assert_contains(&outcome.stderr, "nor a finite float");
    }
    let mut options = AssembleOptions::for_target("gfx942");
    options.float_symbols.push(("X".into(), f64::NAN));
    assert_contains(&assemble("", &options).unwrap_err().to_string(), "`X` is NaN");
    options.define_float_symbol("X", 1.0);
    options.symbols.push(("X".into(), 1));
    assert_contains(&assemble("", &options).unwrap_err().to_string(), "both as an integer and as a float");
}
