//! In a kernel block, a name means its own value, and the pieces compose.

use crate::blocks::{block, expanded};
use crate::support::{Sandbox, assert_contains};
use crate::{errors_of, object_of};

/// The one error for a body, in which ` / ` ends a line.
#[track_caller]
fn error(flags: &str, source: &str) -> String {
    let errors = errors_of(flags, &source.replace(" / ", "\n"));
    assert_eq!(errors.matches("error:").count(), 1, "{errors}");
    errors
}

#[track_caller]
fn plain(flags: &str, source: &str) -> String {
    expanded(&format!("--fatal-warnings {flags}"), &source.replace(" / ", "\n"))
}

const GFX942: &str = "--mcpu=gfx942";

/// A function under the calling convention.
fn callee(code: &str) -> String {
    format!(".type f, @function / f: s_waitcnt 0 / {code} / s_setpc_b64 s[30:31] / .size f, . - f\n")
}

#[test]
fn a_subroutine_that_takes_its_callers_register_is_refused_with_both_names_and_the_path() {
    let source = ".gcn_kernel k / .sgpr back:2 / .vgpr result / .scope / .vgpr kept / v_mov_b32 kept, 5 / \
                  s_call_b64 back, double / v_add_u32 result, result, kept / .end_scope / s_endpgm / \
                  double: / .scope / .vgpr part / v_mov_b32 part, 7 / v_add_u32 result, part, part / .end_scope / \
                  s_setpc_b64 back / .end_gcn_kernel";
    insta::assert_snapshot!(error(GFX942, source));
}

#[test]
fn a_read_that_can_get_anothers_value_is_refused() {
    let looped = ".sgpr n / s_mov_b32 n, 9 / .scope / .vgpr step / v_mov_b32 step, 1 / 1: v_cmp_eq_u32 0, step / \
                  .end_scope / .vgpr other / v_mov_b32 other, 2 / s_sub_u32 n, n, 1 / s_cbranch_scc0 1b";
    let earlier = ".scope / .vgpr old / v_mov_b32 old, 7 / .end_scope / .vgpr new";
    for (body, messages) in [
        (looped.to_owned(), &["this read of `step` can get what `other` wrote", "then this branch is taken"][..]),
        (looped.replace("vgpr other", "vgpr other = v0"), &["`step` can get what `other` wrote"]),
        (looped.replace(".vgpr other / v_mov_b32 other", "v_mov_b32 v0"), &["what code without names wrote"]),
        (looped.replace("1: ", "1: v_writelane_b32 step, 0, 3 / "), &["`step` can get what `other` wrote"]),
        (format!("{earlier} / v_cmp_eq_u32 0, new"), &["`new` has no value, and gets what `old` left", "[no-value]"]),
        (format!("{earlier}:2 / v_mov_b32 new[1], 0 / v_cmp_eq_u64 0, new"), &["`new[0]` has no value"]),
        (format!("{earlier} = v0 / v_cmp_eq_u32 0, new"), &["what `old` left"]),
        (
            format!("{earlier} / s_cmp_eq_u32 s0, 0 / s_cbranch_scc1 1f / v_mov_b32 new, 1 / 1: v_cmp_eq_u32 0, new"),
            &["`new` has no value on some path"],
        ),
        (".vgpr first / v_cmp_eq_u32 0, first".to_owned(), &["`first` has no value, and gets what the launch left"]),
        (".scope / .vgpr old / v_mov_b32 old, 7 / .end_scope / v_cmp_eq_u32 0, v0".to_owned(), &["read of `v0`"]),
    ] {
        let source = block("", &format!(".amdhsa_user_sgpr_dispatch_ptr 1 / {body}"));
        let errors = error(GFX942, &source);
        for message in messages {
            assert_contains(&errors, message);
        }
    }
    let allowed = looped.replace("0, step", "0, step ; gcn-check: allow(foreign-value)");
    plain(GFX942, &block("", &allowed));
}

#[test]
fn sound_uses_of_a_shared_register_are_taken() {
    let earlier = ".scope / .vgpr old:2 / v_mov_b64 old, 7 / .end_scope";
    for body in [
        ".vgpr new / v_writelane_b32 new, 1, 0 / v_writelane_b32 new, 2, 1 / v_cmp_eq_u32 0, new",
        ".vgpr new / s_cbranch_execz 1f / v_mov_b32 new, 1 / 1: v_cmp_eq_u32 0, new",
        ".vgpr new / v_xor_b32 new, new, new / v_cmp_eq_u32 0, new",
        "v_mov_b32 v9, 1 / .scope / .vgpr given = v8 / v_mov_b32 given, v9 / .end_scope / v_cmp_eq_u32 0, v8",
    ] {
        plain(GFX942, &block("", &format!("{earlier} / {body}")));
    }
    plain(GFX942, &block("", ".vgpr id = v0 / v_cmp_eq_u32 0, id"));
}

#[test]
fn a_callee_may_leave_its_result_in_a_pinned_name_and_nothing_else() {
    let source = |declaration: &str, before: &str, code: &str| {
        block("", &format!("{declaration} / {before} / s_call_b64 s[30:31], f / v_cmp_eq_u32 0, x")) + &callee(code)
    };
    let written = "v_mov_b32 x, 1";
    for (declaration, code) in
        [(".vgpr x", "v_mov_b32 v0, 2"), (".vgpr x", "v_add_u32 v0, 2, v0"), (".vgpr x = v40", "v_mov_b32 v40, 2")]
    {
        let errors = error(GFX942, &source(declaration, written, code));
        assert_contains(&errors, "this read of `x` can get what the callee `f` wrote");
    }
    plain(GFX942, &source(".vgpr x", written, "v_mov_b32 v1, 2"));
    plain(GFX942, &source(".vgpr x = v0", written, "v_add_u32 v0, 2, v0"));
    plain(GFX942, &source(".vgpr x = v5", "", "v_mov_b32 v5, 2"));
    plain(GFX942, &source(".vgpr low:40, x", written, "v_mov_b32 v0, v40 / v_mov_b32 v40, 2 / v_mov_b32 v40, v0"));

    // Code that is not at hand is held to the calling convention.
    let unknown = |declaration: &str| {
        let body = format!(
            ".input dispatch_ptr / .amdhsa_next_free_vgpr 64 / .amdhsa_next_free_sgpr 64 / {declaration} / {written} / \
             s_swappc_b64 s[30:31], dispatch_ptr / v_cmp_eq_u32 0, x"
        );
        block("", &body)
    };
    assert_contains(&error(GFX942, &unknown(".vgpr x = v39")), "what a callee wrote");
    plain(GFX942, &unknown(".vgpr x = v40"));
}

#[test]
fn a_function_gets_registers_that_no_caller_needs() {
    let function = ".function twice / .vgpr part / v_mov_b32 part, 7 / v_add_f32 result, part, part / .end_function";
    let caller = ".scope / .vgpr kept / v_mov_b32 kept, 5 / .call twice / v_add_f32 result, result, kept / .end_scope";
    for processor in ["gfx600", "gfx803", "gfx942", "gfx1100", "gfx1250"] {
        let flags = format!("--mcpu={processor}");
        let below = plain(
            &flags,
            &format!(".gcn_kernel k / .vgpr result / {caller} / s_endpgm / {function} / .end_gcn_kernel"),
        );
        assert_contains(&below, "; kept = v1");
        assert_contains(&below, "; part = v2");
        assert!(!below.contains("s_branch"), "{below}");

        let above = plain(&flags, &block("", &format!(".vgpr result / {function} / {caller}")));
        assert_contains(&above, "; part = v1");
        assert_contains(&above, "; kept = v2");
        assert_contains(&above, "s_branch .Lk.twice.0.end");
    }
    let scoped = format!(".vgpr result / .scope / {function} / .call twice / .end_scope / .vgpr later");
    assert_contains(&plain(GFX942, &block("", &scoped)), "; later = v1");
    let early = ".function f / s_cbranch_execnz 1f / .return / 1: s_nop 0 / .end_function / .call f";
    assert_eq!(plain(GFX942, &block("", early)).matches("s_setpc_b64 s[0:1]").count(), 2);
}

#[test]
fn an_id_and_a_return_address_can_be_put_where_a_callee_leaves_them() {
    let body = ".input id = workitem_id_x in v40 / .sgpr outer.return = s[34:35] / .vgpr value = v0 / v_mov_b32 value, id / \
                .call outer / v_cmp_eq_u32 id, value / .function outer / s_call_b64 s[30:31], f / .end_function";
    let source = block("", body) + &callee("s_mov_b64 s[0:1], 0 / v_add_u32 v0, 2, v0");
    assert_contains(&plain(GFX942, &source), "s_call_b64 s[34:35], .Lk.outer.0");
    assert_contains(
        &error(GFX942, &source.replace(".sgpr outer.return = s[34:35]", "")),
        "`.sgpr outer.return = s[34:35]`",
    );
}

#[test]
fn a_call_that_changes_scc_says_so() {
    let source = block("", ".function f / .end_function / s_cmp_eq_u32 0, exec_lo / .call f / s_cbranch_scc1 1f / 1:");
    assert_contains(&error("--mcpu=gfx803", &source), "this read of `scc` can get what `.call f` wrote");
    plain("--mcpu=gfx900", &source);
}

#[test]
fn parts_second_names_and_masks_stand_for_their_registers() {
    let body = ".vgpr pad, y:8 / .vgpr low = y[0:1], last = y[4:7][3], again = low[1] / .mask on, pinned = s[8:9] / \
                v_mov_b32 y[4:7][1:2][0], 1 / v_mov_b32 last, 2 / v_mov_b32 again, 3 / v_cmp_eq_u32 on, y[1], y[7]";
    let text = plain("--mcpu=gfx900", &block("", body));
    for line in ["v_mov_b32 v6, 1", "v_mov_b32 v8, 2", "v_mov_b32 v2, 3", "v_cmp_eq_u32 s[0:1], v2, v8"] {
        assert_contains(&text, line);
    }
    for (size, mask) in [(32, "; second = s1\n"), (64, "; second = s[2:3]\n")] {
        assert_contains(
            &plain("--mcpu=gfx1201", &block(&format!(", wavefront_size={size}"), ".mask first, second")),
            mask,
        );
    }
}

#[test]
fn a_macros_names_are_its_own_and_its_arguments_the_callers() {
    let macros = ".macro add to, from / .scope / .vgpr t / v_mov_b32 t, 1 / .rept 1 / v_add_u32 \\to, \\from, t / .endr / \
                  .end_scope / .endm / \
                  .macro outer all:vararg / .scope / .vgpr t:2 / v_mov_b64 t, 2 / .irp each, t[1], \\all / \
                  add \\each, from=t[0] / .endr / .end_scope / .endm / \
                  .macro pasted max / .scope / .vgpr max / v_mov_b32 max, 0 / .ifc \\max, max / \
                  at_\\max: v_\\max\\()_u32 max, 9, max / .endif / .end_scope / .endm\n";
    let body = ".vgpr t, u / v_mov_b32 t, 0 / add u, t / outer t, u / pasted max / v_min_u32 t, t, u";
    let text = plain(GFX942, &format!("{macros}{}", block("", body)));
    let code: Vec<_> = text.lines().filter(|line| line.contains("_u32")).collect();
    let expected = [
        "v_add_u32 v1, v0, v2 ; v_add_u32 u, t, t",
        "v_add_u32 v3, v2, v4 ; v_add_u32 t[1], t[0], t",
        "v_add_u32 v0, v2, v4 ; v_add_u32 t, t[0], t",
        "v_add_u32 v1, v2, v4 ; v_add_u32 u, t[0], t",
        "v_max_u32 v2, 9, v2 ; v_max_u32 max, 9, max",
        "v_min_u32 v0, v0, v1 ; v_min_u32 t, t, u",
    ];
    assert_eq!(code, expected);
    assert_contains(&text, "\nat_max:\n");
    let declares = ".macro give name / .vgpr \\name / .scope / .vgpr t / v_mov_b32 t, 1 / v_mov_b32 \\name, t / .end_scope / .endm\n";
    assert_contains(
        &plain(GFX942, &(declares.to_owned() + &block("", "give t / v_cmp_eq_u32 0, t"))),
        "v_mov_b32 v0, v1",
    );

    for (more, body, message) in [
        (
            ".macro joined p / .scope / .vgpr t0 / v_mov_b32 t0, 1 / v_add_u32 t0, \\p\\()0, t0 / .end_scope / .endm",
            ".vgpr t0 / v_mov_b32 t0, 0 / joined t",
            "`t0` is joined from pieces",
        ),
        ("", ".vgpr u / add u, t", "the caller has no such name"),
        (".macro open / .scope / .vgpr t / .endm", ".vgpr t / open / v_mov_b32 t, 0", "must close the scope itself"),
        (".macro plain / .vgpr t / .endm", ".vgpr t / .scope / plain / .end_scope", "the name `t` is taken"),
        (".macro any name / .scope / .vgpr \\name / .end_scope / .endm", ".vgpr t / any t", "the name `t` is taken"),
    ] {
        assert_contains(&error(GFX942, &format!("{macros}{more}\n{}", block("", body))), message);
    }
}

#[test]
fn mistakes_get_one_error_that_says_what_was_meant() {
    for (body, message) in [
        ("STEP = 4 / .sgpr STEP / s_mov_b32 STEP, 1", "would hide the symbol"),
        (".sgpr step / .set step, 4", "cannot be assigned"),
        (".vgpr sum / v_mov_b32 summ, 0 / v_mov_b32 summ, 1", "did you mean `sum`?"),
        (".vgpr sum / v_mov_b32 total, 0 / v_mov_b32 total, 1", "the names here are `sum`"),
        (".vgpr x / v_mov_b32 x, count / .sgpr count", "`count` is used before it is declared"),
        (".arg out, global / .input kernarg_ptr / s_load_dword s4, kernarg_ptr, out", "`arg.out`"),
        (".arg n, u32 / s_mov_b32 s4, n", "`arg.n`"),
        (".arg n, float / s_mov_b32 s4, arg.n", "write `f32`"),
        (".arg n, text", "`global`, `constant`"),
        (".input workitem_idx / v_cmp_eq_u32 0, workitem_id_x", "did you mean `workitem_id_x`?"),
        (".vgpr x:0, y / v_mov_b32 y, x", "the count"),
        (".vgpr x y / v_mov_b32 y, 0", "expected `,`"),
        (".vgpr y:4 / v_mov_b32 y[2:3][2], 0", "`y[2:3]` has no part [2]"),
        (".vgpr y:4 / .sgpr low = y[0]", "these are VGPRs, not SGPRs"),
        (".mask on = s0", "a mask for 64 lanes has two SGPRs"),
        (".call helper / .function helpr / .end_function", "did you mean `helpr`?"),
        (".function f / .call g / .end_function / .function g / .call f / .end_function", "comes to call itself"),
        (".function f / .end_function / .function f / .end_function", "already defined"),
        (".function f / .end_scope / .end_function", "no `.scope` is open"),
        (".function f", "no `.end_function`"),
        (".function f, x / .end_function", "has no parameters"),
        (".call f / .scope / .function f / .end_function / .end_scope", "called outside the scope"),
        (
            ".macro m which / .scope / .function f / .end_function / .call \\which / .end_scope / .endm / m f",
            "the macro declares",
        ),
        (".call f / s_cbranch_execz 1f / .function f / 1: s_nop 0 / .end_function", "leads into the function `f`"),
        (".call f / .sgpr f.return:2 / .function f / .end_function", "before the first mention"),
        (".input x = workitem_id_x / .vgpr result = v0", "`.input NAME = INPUT in PLACE`"),
        (".input x = workitem_id_x in s9", "needs 1 of the VGPRs"),
        (".input kernarg_ptr, x = workgroup_id_x in s1", "needs s1 for something else"),
        (
            ".input workitem_id_x, workitem_id_y / v_and_b32 workitem_id_x, 0x3ff, workitem_id_x / v_bfe_u32 v5, workitem_id_y, 10, 10",
            "shares its register with `workitem_id_x`",
        ),
        (".return", "no `.function` is open"),
        (".scope / .function f / .end_function / .end_scope / .call f", "ends with the scope around it"),
    ] {
        assert_contains(&error(GFX942, &block("", body)), message);
    }
}

#[test]
fn a_branch_stays_in_its_block() {
    let second = block("", "s_cbranch_execz .Ldone").replace(" k", " second");
    let errors = error(GFX942, &(block("", ".Ldone:") + &second));
    assert_contains(&errors, "this leads from `second` into the kernel `k`");
    assert_contains(&error("--mcpu=gfx900", &block(", scratch=4", "s_cbranch_execz k")), "run the code again");
    object_of(GFX942, &block("", "s_cbranch_execz k"));
    for code in [".call f / .function f / .end_function", "s_cbranch_execz done / s_endpgm / done:"] {
        assert_contains(&error(GFX942, &format!(".gcn_kernel k / {code} / .end_gcn_kernel")), "[runs-off-end]");
    }
}

#[test]
fn many_calls_of_one_subroutine_are_told_apart() {
    let source = |callee_name: &str| {
        format!(
            ".gcn_kernel k / .sgpr back:2 / .rept 300 / .scope / .vgpr kept / v_mov_b32 kept, 1 / s_call_b64 back, long / \
             v_cmp_eq_u32 0, kept / .end_scope / .endr / s_endpgm / \
             long: .vgpr {callee_name} / .rept 300 / s_cbranch_scc0 1f / v_mov_b32 own, 2 / 1: s_nop 0 / .endr / s_setpc_b64 back / \
             .end_gcn_kernel"
        )
        .replace(" / ", "\n")
    };
    let run = |name| Sandbox::new().run_with_input("gcn-as --mcpu=gfx942 --allow no-value", source(name).as_bytes());
    assert_contains(&run("own").expect_status(1).stderr, "this read of `kept` can get what `own` wrote");
    run("spare, own").expect_status(0);
}
