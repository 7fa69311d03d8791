mod bounds;
mod sums;

use gcn_flow::{Body, Ending, Liveness, Loss, Needs, Origin, PlaceSet, Places, Program, Reader, Value, visit_values};
use gcn_isa::Target;
use gcn_object::Object;

/// `/` separates the lines of `source`.
fn with_program<T>(processor: &str, source: &str, test: impl FnOnce(&Program) -> T) -> T {
    let (id, text) = (processor.parse().unwrap(), source.replace('/', "\n"));
    let options = gcn_asm::Options { target: Some(id), ..Default::default() };
    let assembly =
        gcn_asm::assemble(gcn_asm::Source { name: "k.s", text: text.as_bytes() }, &options, &mut gcn_asm::NoIncludes);
    let bytes = assembly.object.unwrap_or_else(|| panic!("{}", assembly.diagnostics[0]));
    test(&Program::new(Object::parse(&bytes).unwrap(), Some(Target::new(id)), false))
}

fn with_body<T>(processor: &str, source: &str, test: impl FnOnce(&Body) -> T) -> T {
    with_program(processor, source, |program| {
        let functions = program.functions();
        test(&Reader::new(program, &functions).body(&functions[0]))
    })
}

/// Every path from the entry of a function without loops, as the operands of its `s_sleep` instructions.
fn traces(source: &str) -> Vec<String> {
    with_body("gfx900", source, |body| {
        assert!(body.paths.nodes.iter().all(|node| !node.in_loop), "{source}");
        let (mut done, mut open) = (Vec::new(), vec![(body.paths.entries[0], String::new())]);
        while let Some((node, mut trace)) = open.pop() {
            let marks = body.steps(body.paths.node(node).steps.clone()).filter(|step| step.mnemonic() == "s_sleep");
            marks.for_each(|step| trace += &step.field(gcn_isa::Name::Simm16).unwrap().to_string());
            done.extend(body.paths.successors(node).is_empty().then(|| trace.clone()));
            open.extend(body.paths.successors(node).iter().map(|&(next, _)| (next, trace.clone())));
        }
        done.sort();
        done
    })
}

#[test]
fn a_subroutine_returns_to_its_own_call() {
    let calls = "s_sleep 1 / s_call_b64 s[4:5], sub / s_sleep 2 / s_call_b64 s[4:5], sub / s_sleep 3 / s_endpgm";
    for opening in ["", ".type sub,@function"] {
        assert_eq!(traces(&format!("{calls} / {opening} / sub: s_sleep 9 / s_setpc_b64 s[4:5]")), ["19293"]);
    }
    let hoisted = "s_getpc_b64 s[8:9] / 1: s_add_u32 s8, s8, sub-1b / s_addc_u32 s9, s9, 0 / s_branch 2f / \
        2: s_swappc_b64 s[4:5], s[8:9] / s_sleep 1 / s_endpgm / sub: s_sleep 9 / s_setpc_b64 s[4:5]";
    assert_eq!(traces(hoisted), ["91"]);
}

#[test]
fn paths_that_contradict_what_is_known_are_left_out() {
    let second = "1: s_cmp_lg_u32 s4, 0 / s_cbranch_scc0 2f / s_sleep 2 / 2: s_endpgm";
    assert_eq!(traces(&format!("s_cmp_eq_u32 s4, 0 / s_cbranch_scc1 1f / s_sleep 1 / {second}")), ["", "12"]);
    let flagged = "s_mov_b32 s4, 0 / s_cbranch_vccz 1f / s_sleep 1 / s_add_u32 s4, s4, 3";
    assert_eq!(traces(&format!("{flagged} / {second}")), ["", "12"]);
    assert_eq!(traces(&format!("{flagged} / s_load_dword s4, s[0:1], 0 / {second}")), ["", "1", "12"]);
    let masked = "s_mov_b64 s[2:3], 0 / s_and_b64 vcc, exec, s[2:3] / s_cbranch_vccz 1f / s_sleep 1 / 1: s_endpgm";
    assert_eq!(traces(masked), [""]);
}

#[test]
fn it_says_where_it_loses_track() {
    let losses = |processor, source| with_body(processor, source, |body| body.losses.clone());
    assert_eq!(losses("gfx900", "s_nop 0 / .long 0xffffffff / s_endpgm"), [(1, Loss::Undecodable)]);
    assert_eq!(losses("gfx900", "s_swappc_b64 s[4:5], s[6:7] / s_endpgm"), [(0, Loss::Call)]);
    assert_eq!(losses("gfx900", "again: s_call_b64 s[4:5], again / s_endpgm"), []);
    assert_eq!(losses("gfx1030", "v_movrels_b32 v0, v1 / s_endpgm"), [(0, Loss::Index)]);
    let banks = "s_cbranch_scc0 1f / s_set_vgpr_msb 0x40 / 1: ds_store_b32 v0, v1 / v_mov_b32 v0, 0 / s_endpgm";
    assert_eq!(losses("gfx1250", banks), [(3, Loss::Banks)]);
    let conventional = ".type f,@function / f: s_swappc_b64 s[30:31], s[6:7] / s_setpc_b64 s[30:31]";
    assert_eq!(losses("gfx900", conventional), []);
    let endings = with_body("gfx900", conventional, |body| Vec::from_iter(body.paths.nodes.iter().map(|it| it.ending)));
    assert_eq!(endings, [Ending::Call, Ending::Return]);
}

#[test]
fn a_value_is_live_round_a_loop() {
    let source = "v_mov_b32 v1, 0 / 1: v_add_f32 v1, v1, v2 / s_cbranch_scc0 1b / v_mov_b32 v3, v4 / s_endpgm";
    let live = with_body("gfx900", source, |body| {
        let liveness = Liveness::of(body, gcn_flow::CallEffects::NONE);
        let at_start = |node| liveness.before(body.paths.node(node).steps.start).unwrap();
        let vgprs = |node| Vec::from_iter(at_start(node).iter().filter_map(|it| it.checked_sub(Places::VGPR.start)));
        Vec::from_iter(body.paths.ids().map(vgprs))
    });
    assert_eq!(live, [vec![2, 4], vec![1, 2, 4], vec![4]]);
}

/// The bounds of `v1` at the end, if `v0` starts below 256.
fn bounds(source: &str) -> (u32, u32) {
    with_body("gfx900", &format!("{source} / s_endpgm"), |body| {
        let (mut asked, mut last) = (PlaceSet::EMPTY, Value::UNKNOWN);
        asked.set(Places::new(Places::VGPR.start + 1, 1), true);
        let high = |place| if place == Places::VGPR.start { 255 } else { u32::MAX };
        let at_entry = |place| Value { high: high(place), ..Value::from(Origin::Entry(place)) };
        visit_values(body, asked, at_entry, |_, known| last = known.get(Places::VGPR.start + 1));
        (last.low, last.high)
    })
}

#[test]
fn values_have_bounds() {
    assert_eq!(bounds("s_movk_i32 s4, 0x1000 / v_lshl_add_u32 v1, v0, 4, s4"), (0x1000, 0x1ff0));
    assert_eq!(bounds("v_lshrrev_b32 v1, 6, v0 / v_readfirstlane_b32 s4, v1 / v_mul_u32_u24 v1, s4, 10"), (0, 30));
    assert_eq!(bounds("v_subrev_u32 v1, 1, v0"), (0, u32::MAX));
    assert_eq!(bounds("v_mov_b32 v1, 0 / 1: v_add_u32 v1, 4, v1 / s_cbranch_scc0 1b"), (0, u32::MAX));
    let masked =
        |inside| format!("v_mov_b32 v1, 0 / s_and_saveexec_b64 s[4:5], vcc / {inside} / s_or_b64 exec, exec, s[4:5]");
    assert_eq!(bounds(&masked("v_mov_b32 v1, 8")), (0, u32::MAX));
    assert_eq!(bounds(&masked("v_mov_b32 v2, 8")), (0, 0));
}

#[test]
fn a_function_needs_the_registers_of_those_that_it_calls() {
    let source = ".type f,@function / f: s_call_b64 s[30:31], g / v_mov_b32 v3, 0 / s_endpgm / \
        .type g,@function / g: v_add_co_u32 v20, vcc, s40, v0 / s_setpc_b64 s[30:31] / \
        .type h,@function / h: s_swappc_b64 s[30:31], s[4:5] / s_endpgm";
    let needs = with_program("gfx900", source, |it| Needs::of(it, &it.functions(), |it| it.name != b"g"));
    let counts = |it: Needs| [it.vgprs, it.sgprs, it.vcc, it.unknown_code].map(|peak| peak.count);
    assert_eq!([counts(needs[0]), counts(needs[2])], [[21, 41, 1, 0], [0, 32, 0, 1]]);
}

/// Subroutines that do nothing, and nest so deeply that a function which calls `deep` shares all of its own.
fn deep() -> String {
    let level = |n| format!("s_call_b64 s[{0}:{1}], 1f / s_setpc_b64 s[{2}:{3}] / 1: ", n + 2, n + 3, n, n + 1);
    format!("deep: {} s_setpc_b64 s[80:81]", String::from_iter((40..80).step_by(2).map(level)))
}

#[test]
fn a_shared_subroutine_leaves_each_call_its_own_values() {
    let calls = "s_call_b64 s[40:41], deep / v_mov_b32 v1, 1 / v_mov_b32 v2, 5 / s_call_b64 s[4:5], sub / \
        v_mov_b32 v1, 2 / v_mov_b32 v2, 6 / s_call_b64 s[4:5], sub / s_sleep 0 / s_endpgm";
    let source = format!("{calls} / sub: v_add_u32 v2, 1, v2 / v_mov_b32 v3, 9 / s_setpc_b64 s[4:5] / {}", deep());
    with_body("gfx900", &source, |body| {
        assert!(!body.paths.subroutines.is_empty());
        let registers = Places::new(Places::VGPR.start + 1, 3);
        let mut found = Vec::new();
        visit_values(
            body,
            PlaceSet::from_iter([registers]),
            |_| Value::UNKNOWN,
            |step, known| {
                if step.mnemonic() == "s_sleep" {
                    found.extend(registers.iter().map(|place| known.get(place).as_constant()));
                }
            },
        );
        assert_eq!(found, [Some(2), None, Some(9)]);
    });
}

#[test]
fn what_is_live_across_one_call_is_not_live_across_another() {
    let calls = "s_call_b64 s[40:41], deep / s_call_b64 s[4:5], sub / v_mov_b32 v0, v1 / s_call_b64 s[4:5], sub / \
        v_mov_b32 v0, v4 / v_mov_b32 v1, v3 / v_mov_b32 v2, v3 / s_call_b64 s[4:5], sub / v_mov_b32 v0, v2 / s_endpgm";
    let source = format!("{calls} / sub: v_mov_b32 v3, v5 / s_setpc_b64 s[4:5] / {}", deep());
    let live = with_body("gfx900", &source, |body| {
        let liveness = Liveness::of(body, gcn_flow::CallEffects::NONE);
        let vgprs = |set: &PlaceSet| Vec::from_iter(set.iter().filter_map(|it| it.checked_sub(Places::VGPR.start)));
        [1, 3, 7].map(|call| vgprs(liveness.before(call).unwrap()))
    });
    assert_eq!(live, [vec![1, 4, 5], vec![4, 5], vec![2, 5]]);
}

#[test]
fn each_call_keeps_its_banks() {
    let calls = "s_call_b64 s[40:41], deep / s_set_vgpr_msb 0x40 / s_call_b64 s[40:41], deep / v_mov_b32 v0, 0";
    with_body("gfx1250", &format!("{calls} / s_endpgm / {}", deep()), |body| {
        assert_eq!(body.losses, []);
        assert!(body.step(3).unwrap().writes(Places::new(Places::VGPR.start + 256, 1)));
    });
}

/// `s[PAIR] = LABEL` stands for the sum that computes an address.
fn with_sums(source: &str) -> String {
    let expand = |line: &str| {
        let Some((before, label)) = line.split_once("] = ") else { return line.to_owned() };
        let (labels, low) = before.split_once("s[").unwrap();
        let (low, high) = (low.parse::<u16>().unwrap(), low.parse::<u16>().unwrap() + 1);
        format!(
            "{labels} s_getpc_b64 s[{low}:{high}] / 9: s_add_u32 s{low}, s{low}, ({label} - 9b) & 0xffffffff / \
            s_addc_u32 s{high}, s{high}, (({label} - 9b) >> 32) & 0xffffffff"
        )
    };
    Vec::from_iter(source.split('/').map(expand)).join("/")
}

const CALL: &str = "s_swappc_b64 s[4:5], s[8:9]";

/// `code`, and then subroutines that show in a trace as 1, 2 and 3. The last writes `s[8:9]`.
fn with_subroutines(code: &str) -> String {
    let back = "s_setpc_b64 s[4:5]";
    let subroutines = format!("a: s_sleep 1 / {back} / b: s_sleep 2 / {back} / c: s_sleep 3 / s[8] = a / {back}");
    with_sums(&format!("{code} / s_endpgm / {subroutines}"))
}

fn copied_and_shared(code: &str) -> [String; 2] {
    [with_subroutines(code), format!("s_call_b64 s[40:41], deep / {} / {}", with_subroutines(code), deep())]
}

fn lost_mnemonics(source: &str) -> Vec<&'static str> {
    with_body("gfx900", source, |body| body.losses.iter().map(|it| body.step(it.0).unwrap().mnemonic()).collect())
}

#[test]
fn a_call_goes_to_each_address_that_a_path_brings() {
    let by_path = "s_load_dwordx2 s[8:9], s[0:1], 0 / s_cbranch_vccz 1f / s[8] = a / s_branch 2f / 1: s[8] = b / 2:";
    for (code, expected) in [
        (format!("{by_path} {CALL}"), &["1", "2"][..]),
        (format!("s[10] = a / s_branch 1f / 1: s_mov_b64 s[8:9], s[10:11] / {CALL}"), &["1"]),
        (format!("s[10] = a / s_mov_b32 s9, s11 / s_mov_b32 s8, s10 / s_mov_b32 s10, 0 / {CALL}"), &["1"]),
        (format!("s[8] = a / s[10] = b / s_cselect_b64 s[8:9], s[8:9], s[10:11] / {CALL}"), &["1", "2"]),
        (format!("s[8] = a / s[10] = b / s_cselect_b32 s8, s8, s10 / s_cselect_b32 s9, s9, s11 / {CALL}"), &["1", "2"]),
        (format!("s[8] = b / {CALL} / {CALL} / {CALL}"), &["222"]),
        (format!("s[8] = c / {CALL} / {CALL}"), &["31"]),
        (format!("s[8] = b / s_call_b64 s[4:5], c / {CALL}"), &["31"]),
        (format!("s[32] = b / s_swappc_b64 s[30:31], s[0:1] / s_mov_b64 s[8:9], s[32:33] / {CALL}"), &["2"]),
        (format!("s[8] = b / s[10] = 2f / s_branch 1f / 1: s_setpc_b64 s[10:11] / 2: {CALL}"), &["2"]),
        // The second path joins a long branch.
        ("s[8] = 2f / s_cbranch_vccz 1f / s[8] = 3f / 1: s_setpc_b64 s[8:9] / 2: s_sleep 7 / 3:".into(), &["", "7"]),
        (
            format!(
                "s_getpc_b64 s[10:11] / 1: s_add_u32 s8, s10, a - 1b / s_addc_u32 s9, s11, 0 / s_branch 2f / 2: {CALL}"
            ),
            &["1"],
        ),
    ] {
        assert_eq!(lost_mnemonics(&with_subroutines(&code)), [""; 0], "{code}");
        let mut found = traces(&with_subroutines(&code));
        found.dedup();
        assert_eq!(found, expected, "{code}");
    }
}

#[test]
fn a_call_in_a_loop_goes_to_what_an_earlier_pass_left() {
    for source in copied_and_shared(&format!("s[8] = c / 1: {CALL} / s_cbranch_vccz 1b")) {
        let marks = with_body("gfx900", &source, |body| {
            assert_eq!(body.losses, []);
            let hidden =
                body.graph.blocks.iter().zip(0..).filter(|it| !body.reached.contains(&gcn_flow::BlockId(it.1)));
            let steps = hidden.flat_map(|(block, _)| body.steps(block.instructions.clone()));
            Vec::from_iter(steps.filter(|it| it.mnemonic() == "s_sleep").map(|it| it.field(gcn_isa::Name::Simm16)))
        });
        assert_eq!(marks, [Some(2)], "only `b` is never called");
    }
}

#[test]
fn a_call_is_lost_if_any_path_brings_something_else() {
    let clobber = "d: s_mov_b32 s9, 0 / s_setpc_b64 s[4:5]";
    for code in [
        format!("s_cbranch_vccz 1f / s[8] = a / 1: {CALL}"),
        format!("s[8] = a / s_cbranch_vccz 1f / s_load_dword s9, s[0:1], 0 / 1: {CALL}"),
        format!("s[8] = a / 1: {CALL} / s_add_u32 s8, s8, 8 / s_cbranch_vccz 1b"),
        format!("s[8] = a / s_cselect_b64 s[8:9], s[8:9], s[0:1] / {CALL}"),
        format!("s[10] = a / s_mov_b32 s8, s10 / {CALL}"),
        format!("s[10] = a / s_mov_b32 s8, s11 / s_mov_b32 s9, s10 / {CALL}"),
        format!("s[8] = a / s[10] = b / s_mov_b32 s9, s11 / {CALL}"),
        format!("s[8] = a / s_call_b64 s[4:5], d / {CALL} / s_endpgm / {clobber}"),
        format!("s[8] = d / 1: {CALL} / s_cbranch_vccz 1b / s_endpgm / {clobber}"),
        format!("s[8] = a / s_swappc_b64 s[30:31], s[0:1] / {CALL}"),
        format!("s[8] = a / s_movreld_b32 s0, s1 / {CALL}"),
        // Into the middle of the sum, and a sum whose result goes elsewhere.
        format!("s_cbranch_vccz 9f / s[8] = a / {CALL}"),
        format!("s_getpc_b64 s[8:9] / 1: s_add_u32 s10, s8, a - 1b / s_addc_u32 s11, s9, 0 / {CALL}"),
        format!("s_getpc_b64 s[8:9] / 1: s_add_u32 s8, s8, a - 1b / s_mov_b32 s8, 0 / s_addc_u32 s9, s9, 0 / {CALL}"),
    ] {
        for source in copied_and_shared(&code) {
            assert!(lost_mnemonics(&source).contains(&"s_swappc_b64"), "{code}");
        }
    }
    let after_unknown = format!("s[8] = a / s_swappc_b64 s[6:7], s[0:1] / {CALL}");
    assert_eq!(lost_mnemonics(&with_subroutines(&after_unknown))[..2], ["s_swappc_b64"; 2]);
}

#[test]
fn a_jump_is_lost_if_any_path_brings_something_else() {
    let jumps = |code: &str| lost_mnemonics(&with_sums(&format!(".type f,@function / f: {code}")));
    assert_eq!(jumps("s_cbranch_vccz 1f / s[8] = 2f / 1: s_setpc_b64 s[8:9] / 2: s_endpgm"), ["s_setpc_b64"]);
    // On one path this is no return.
    let sub = "sub: s_cbranch_vccz 1f / s[4] = f / 1: s_setpc_b64 s[4:5]";
    assert_eq!(jumps(&format!("s_call_b64 s[4:5], sub / s_endpgm / {sub}")), ["s_setpc_b64"]);
    // A jump that is lost may land at the call.
    let stray = "s_cbranch_vccz 1f / s[10] = 1f / s_add_u32 s10, s10, s0 / s_setpc_b64 s[10:11]";
    let code = format!("s[8] = a / {stray} / 1: {CALL} / s_endpgm / a: s_endpgm / s_sleep 1 / s_endpgm");
    assert_eq!(jumps(&code), ["s_setpc_b64", "s_swappc_b64"]);
}

#[test]
fn jumps_that_only_each_other_lead_to_are_followed_or_lost() {
    let chain = |count| "s[8] = 2f / s_branch 1f / 1: s_setpc_b64 s[8:9] / 2:".repeat(count) + "s_sleep 1 / s_endpgm";
    assert_eq!(traces(&with_sums(&chain(10))), ["1"]);
    assert!(!lost_mnemonics(&with_sums(&format!(".type f,@function / f: {}", chain(100)))).is_empty());
}
