//! Subroutines that their calls share, against the same ones copied for each call.

use crate::editing::padded;
use crate::insertion::{Generator, INSTRUCTIONS};
use crate::{findings, options, strict, target};
use gcn_flow::{Program, Reader};
use gcn_object::Object;
use gcn_toolchain::CheckOptions;
use std::collections::BTreeSet;

/// The first line of a program. It calls subroutines that do nothing.
const COPIED: &str = "s_call_b64 s[80:81], shallow";
/// These nest too deeply to be copied, and then no subroutine is.
const SHARED: &str = "s_call_b64 s[40:41], deep40";

/// `code` with a first line, and the subroutines for that.
fn program(code: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut lines = vec![COPIED.to_owned()];
    lines.extend(code);
    for link in (40..80).step_by(2) {
        lines.push(format!("deep{link}:"));
        lines.push(format!("s_call_b64 s[{0}:{1}], deep{0}", link + 2, link + 3));
        lines.push(format!("s_setpc_b64 s[{link}:{}]", link + 1));
    }
    lines.extend(["deep80:", "shallow:", "s_setpc_b64 s[80:81]"].map(str::to_owned));
    lines
}

/// With a type, the subroutines that the first line does not call are no hidden code of the program.
fn text(first: &str, lines: &[String]) -> String {
    let typed = (40..=80).step_by(2).map(|link| format!(".type deep{link},@function"));
    Vec::from_iter(opening(first, lines).into_iter().chain(typed)).join("\n")
}

fn opening(first: &str, lines: &[String]) -> Vec<String> {
    [&[first.to_owned()], &lines[1..]].concat()
}

fn inserted(first: &str, lines: &[String], name: &str) -> Vec<String> {
    padded(&Vec::from_iter(text(first, lines).lines().map(str::to_owned)), name, None)
}

/// The line and the rule of each.
fn found(first: &str, lines: &[String], name: &str, check: &CheckOptions) -> BTreeSet<(u32, String)> {
    let all = findings(&text(first, lines), name, check).into_iter();
    all.map(|it| (it.location.unwrap().line, it.rule.unwrap().to_string())).collect()
}

#[test]
fn the_first_line_decides_whether_subroutines_are_shared() {
    let is_shared = |first| {
        let source = text(first, &program(["s_endpgm".to_owned()]));
        let bytes = gcn_toolchain::assemble(source, &options("gfx900")).unwrap().bytes;
        let program = Program::new(Object::parse(&bytes).unwrap(), Some(target("gfx900")), false);
        let functions = program.functions();
        let body = Reader::new(&program, &functions).body(&functions[0]);
        assert_eq!(body.losses, []);
        !body.paths.subroutines.is_empty()
    };
    assert_eq!([COPIED, SHARED].map(is_shared), [false, true]);
}

/// `/` separates lines, and `+` marks those that are needed. Either way of following calls inserts just those, finds
/// something without them, and nothing with them.
#[track_caller]
fn assert_needs(name: &str, code: &str) {
    let code = code.replace("call ", "s_call_b64 s[20:21], ").replace("return", "s_setpc_b64 s[20:21]");
    let lines = || code.split('/').map(str::trim);
    let bare = program(lines().filter(|line| !line.starts_with('+')).map(str::to_owned));
    let whole = program(lines().map(|line| line.trim_start_matches('+').to_owned()));
    for first in [COPIED, SHARED] {
        assert_eq!(inserted(first, &bare, name).join("\n"), text(first, &whole));
        assert_eq!(found(first, &whole, name, &strict()), BTreeSet::new(), "{first}");
        assert_eq!(found(first, &bare, name, &strict()).len(), whole.len() - bare.len(), "{first}");
    }
}

#[test]
fn what_is_in_flight_at_one_call_is_not_after_another() {
    let load = "ds_read_b32 v1, v0 / call f / +s_waitcnt lgkmcnt(0) / v_mov_b32 v2, v1 / call f / v_mov_b32 v2, v1";
    assert_needs("gfx900", &format!("{load} / s_endpgm / f: / return"));
    let hazard = "v_readfirstlane_b32 s4, v0 / call f / +s_nop 2 / buffer_store_dword v1, off, s[0:3], s4 / \
        call f / buffer_store_dword v1, off, s[0:3], s4";
    assert_needs("gfx900", &format!("{hazard} / s_endpgm / f: / return"));
    // Not even if the subroutine can issue the same load itself.
    let nested = "s_call_b64 s[22:23], load / call f / +s_waitcnt lgkmcnt(0) / v_mov_b32 v2, v1 / call f / \
        v_mov_b32 v2, v1 / s_endpgm / load: / ds_read_b32 v1, v0 / s_setpc_b64 s[22:23] / \
        f: / s_cbranch_vccz done / s_call_b64 s[22:23], load / s_waitcnt lgkmcnt(0) / done: / return";
    assert_needs("gfx900", nested);
}

#[test]
fn each_call_has_its_own_counts() {
    let calls = "ds_read_b32 v1, v0 / call f / ds_read_b32 v2, v0 / call f / +s_waitcnt lgkmcnt(3) / v_mov_b32 v4, v1";
    assert_needs("gfx900", &format!("{calls} / s_endpgm / f: / ds_write_b32 v0, v0 / return"));
    let covered = "ds_read_b32 v1, v0 / call f / ds_read_b32 v2, v0 / call f / v_mov_b32 v4, v1 / \
        +s_waitcnt lgkmcnt(0) / v_mov_b32 v4, v2";
    assert_needs("gfx900", &format!("{covered} / s_endpgm / f: / s_waitcnt lgkmcnt(1) / return"));
}

#[test]
fn a_wait_that_a_subroutine_lacks_is_inserted_once() {
    let calls = "call f / ds_read_b32 v1, v0 / call f / v_mov_b32 v3, v1 / s_endpgm";
    assert_needs("gfx900", &format!("{calls} / f: / +s_waitcnt lgkmcnt(0) / v_mov_b32 v2, v1 / return"));
}

#[test]
fn constants_decide_branches_in_a_subroutine_and_after_it() {
    let calls = "s_mov_b32 s4, 0 / call f / s_mov_b32 s4, 1 / ds_read_b32 v1, v0 / call f / \
        s_cmp_eq_u32 s4, 1 / s_cbranch_scc1 end / v_mov_b32 v2, v1 / end: / s_endpgm";
    assert_needs(
        "gfx900",
        &format!("{calls} / f: / s_cmp_eq_u32 s4, 1 / s_cbranch_scc1 done / v_mov_b32 v2, v1 / done: / return"),
    );
}

#[test]
fn a_call_is_followed_to_the_address_that_each_path_computes() {
    let choose = |n| {
        format!(
            "s_cbranch_vccz not{n} / s_getpc_b64 s[12:13] / s_add_i32 s8, f{n}, 4 / s_add_u32 s12, s12, s8 / \
            s_addc_u32 s13, s13, 0 / s_branch chosen / not{n}: / "
        )
    };
    let choices = String::from_iter((0..10).map(choose));
    let functions = String::from_iter((0..10).map(|n| format!(" / f{n}: / ds_read_b32 v{}, v0 / return", 10 + n)));
    let calls = "chosen: / s_swappc_b64 s[20:21], s[12:13] / +s_waitcnt lgkmcnt(0) / v_mov_b32 v1, v17 / \
        s_swappc_b64 s[20:21], s[12:13] / v_mov_b32 v1, v9 / s_endpgm";
    assert_needs("gfx900", &format!("s_mov_b64 s[12:13], 0 / {choices} s_endpgm / {calls}{functions}"));
}

#[test]
fn a_subroutine_may_call_itself() {
    let recursive =
        "s_cbranch_vccz done / call f / +s_waitcnt lgkmcnt(0) / v_mov_b32 v2, v1 / done: / ds_read_b32 v1, v0";
    assert_needs("gfx900", &format!("call f / s_endpgm / f: / {recursive} / return"));
}

#[test]
fn a_value_that_one_call_brings_is_not_given_to_another() {
    let calls = "s_cbranch_execnz other / v_mov_b32 v1, 0 / s_call_b64 s[20:21], f / v_add_u32 v0, v1, v2 / s_endpgm / \
        other: s_call_b64 s[20:21], f / v_add_u32 v0, v1, v2 / s_endpgm / f: v_mov_b32 v2, 0 / s_setpc_b64 s[20:21]";
    let descriptor = ".rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 4\n.amdhsa_next_free_sgpr 82\n\
        .end_amdhsa_kernel";
    let lines = program(calls.split('/').map(str::to_owned));
    for first in [COPIED, SHARED] {
        let source = format!(".p2align 8\nk: {}\n{descriptor}", text(first, &lines));
        let unset = findings(&source, "gfx900", &strict()).into_iter().filter(|it| it.message.contains("no value"));
        let unset = Vec::from_iter(unset.map(|it| (it.location.unwrap().line, it.message)));
        assert_eq!(unset, [(9, "`v1` has no value".to_owned())], "{first}");
    }
}

#[test]
fn a_wait_or_a_nop_is_needless_only_if_no_call_needs_it() {
    let code = "ds_read_b32 v1, v0 / s_waitcnt lgkmcnt(0) / s_call_b64 s[20:21], f / v_mov_b32 v2, v1 / \
        ds_read_b32 v3, v0 / s_waitcnt lgkmcnt(0) / v_readfirstlane_b32 s4, v0 / s_nop 1 / s_call_b64 s[20:21], f / \
        buffer_store_dword v1, off, s[0:3], s4 / s_nop 1 / s_endpgm / f: s_nop 0 / s_setpc_b64 s[20:21]";
    let lines = program(code.split('/').map(str::to_owned));
    let mut check = CheckOptions::default();
    check.warn.push("performance".into());
    for first in [COPIED, SHARED] {
        let needless = Vec::from_iter(found(first, &lines, "gfx900", &check).into_iter().map(|(line, _)| line));
        assert_eq!(needless, [7, 12], "{first}");
    }
}

#[test]
fn a_wait_is_for_what_its_own_call_brought() {
    let code = "one: ds_read_b32 v1, v0 / s_call_b64 s[20:21], f / s_waitcnt lgkmcnt(0) / \
        two: ds_read_b32 v2, v0 / s_call_b64 s[20:21], f / wait: s_waitcnt lgkmcnt(0) / s_endpgm / \
        f: s_setpc_b64 s[20:21]";
    let source = text(SHARED, &program(code.split('/').map(str::to_owned)));
    let bytes = gcn_toolchain::assemble(source, &options("gfx900")).unwrap().bytes;
    let program = Program::new(Object::parse(&bytes).unwrap(), Some(target("gfx900")), false);
    let place = |name: &[u8]| program.labels().iter().find(|it| *program.symbol(it).name == *name).unwrap().place;
    assert_eq!(gcn_check::awaited(&program, place(b"wait")).unwrap().done, BTreeSet::from([Some(place(b"two"))]));
}

#[test]
fn ten_thousand_calls_of_ten_thousand_instructions() {
    let source = ".gcn_kernel k\n.vgpr x, y\nv_mov_b32 x, 0\n\
        .rept 10000\nds_swizzle_b32 y, x\ns_call_b64 s[10:11], outer\nv_mov_b32 x, y\n.endr\ns_endpgm\n\
        outer:\n.rept 100\ns_call_b64 s[12:13], inner\n.endr\ns_setpc_b64 s[10:11]\n\
        inner:\n.rept 10000\nv_add_u32 x, 1, x\n.endr\ns_setpc_b64 s[12:13]\n.end_gcn_kernel";
    let mut options = options("gfx942");
    options.check = Some(strict());
    let object = gcn_toolchain::assemble(source, &options).unwrap();
    assert!(object.warnings.is_empty(), "{}", object.warnings[0]);
    let wait = 0xbf8c_c07f_u32.to_le_bytes();
    assert_eq!(object.bytes.chunks(4).filter(|word| *word == wait).count(), 10_000);
}

/// A main program and three subroutines, each of which may call the later ones.
fn random_program(generator: &mut Generator, templates: &[&str]) -> Vec<String> {
    const ROUTINES: usize = 4;
    let link = |routine: usize| format!("s[{}:{}]", 20 + 2 * routine, 21 + 2 * routine);
    // No hazard reaches back across these, to the line that differs.
    let mut lines = vec!["v_nop".to_owned(); 3];
    for routine in 0..ROUTINES {
        lines.push(format!("routine{routine}:"));
        for label in 0..4 {
            for _ in 0..generator.below(if routine == 0 { 10 } else { 3 }) {
                if routine + 1 < ROUTINES && generator.below(5) == 0 {
                    let callee = routine + 1 + generator.below(ROUTINES - routine - 1);
                    lines.push(format!("s_call_b64 {}, routine{callee}", link(callee)));
                } else {
                    let template = templates[generator.below(templates.len())];
                    let filled = generator.fill(template).into_iter();
                    lines.extend(filled.map(|line| line.replace("label", &format!("in{routine}_"))));
                }
            }
            lines.push(format!("in{routine}_{label}:"));
        }
        lines.push(if routine == 0 { "s_endpgm".to_owned() } else { format!("s_setpc_b64 {}", link(routine)) });
    }
    program(lines)
}

#[test]
fn seeded_programs_are_as_safe_with_shared_subroutines_as_with_copies() {
    let mut check = strict();
    check.allow.push("unchecked".into());
    // Whether sources are free, and the scheduling mode, are judged for all the calls of a shared subroutine at once.
    let mut lenient = check.clone();
    lenient.allow.extend(["xnack-wait".into(), "expert-wait".into()]);
    let rounds = std::env::var("ROUNDS").map_or(150, |rounds| rounds.parse().unwrap());
    for name in "gfx1250 gfx1201 gfx1100/64 gfx1010 gfx950 gfx90a gfx908 gfx900".split(' ') {
        let mut generator =
            Generator { seed: name.bytes().map(u64::from).sum(), lanes: target(name).wave_size.lanes() };
        let assembles = |source: String| gcn_toolchain::assemble(source, &options(name)).is_ok();
        let mut templates = Vec::from_iter(INSTRUCTIONS.split(['|', '\n']).map(str::trim));
        templates.retain(|it| assembles(generator.fill(it).join("\n") + "\nlabel0:\nlabel1:\nlabel2:\nlabel3:"));
        templates.retain(|it| !it.is_empty() && !it.contains("s_call"));
        // What a shared subroutine computes rules out no path after it, so only without these are the paths the same.
        let undecided = Vec::from_iter(templates.iter().copied().filter(|it| !it.ends_with("S, 0")));
        let mut faulty = 0;
        for round in 0..rounds {
            let has_same_paths = round % 2 == 0;
            let bare = random_program(&mut generator, if has_same_paths { &undecided } else { &templates });
            if !assembles(text(COPIED, &bare)) {
                continue;
            }
            let is_faulty = !found(COPIED, &bare, name, &check).is_empty();
            assert!(!is_faulty || !found(SHARED, &bare, name, &check).is_empty(), "{name}:\n{}", bare.join("\n"));
            faulty += usize::from(is_faulty);

            let by_sharing = inserted(SHARED, &bare, name);
            for first in [COPIED, SHARED] {
                let left = found(first, &by_sharing, name, &check);
                assert!(left.is_empty(), "{name}, {first}: {left:?}\n{}", by_sharing.join("\n"));
            }
            if has_same_paths {
                let by_copies = inserted(COPIED, &bare, name);
                let alarms = found(SHARED, &by_copies, name, &lenient);
                assert!(alarms.is_empty(), "{name}: {alarms:?}\n{}", by_copies.join("\n"));
            }
        }
        assert!(faulty > rounds / 2, "{name} has only {faulty} programs with a fault");
    }
}
