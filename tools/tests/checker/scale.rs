//! Shapes of code on which a search along paths would take quadratic time or worse, and code that makes no sense.

use crate::{findings, options, strict, target};
use gcn_check::{Policy, RuleName};
use gcn_flow::Program;
use gcn_isa::{Decoder, Processor, Target, TargetId};
use gcn_object::Object;
use std::time::{Duration, Instant};

const SMALL: usize = 1_000;

/// Quadratic growth would give 100.
const MOST_FOR_TEN_TIMES: u32 = 35;

/// Whether `work` on ten times the size takes about ten times as long. Another process can slow a run but not speed
/// it up, so the best of several counts.
pub fn grows_linearly<T>(prepare: impl Fn(usize) -> T, work: impl Fn(&T)) -> bool {
    let (small, large) = (prepare(SMALL), prepare(10 * SMALL));
    let time = |input| {
        let start = Instant::now();
        work(input);
        start.elapsed()
    };
    let mut least = Duration::MAX;
    (0..8).any(|_| {
        least = (0..3).map(|_| time(&small)).fold(least, Duration::min);
        time(&large) < least * MOST_FOR_TEN_TIMES
    })
}

#[test]
fn the_measure_tells_quadratic_growth() {
    let sum = |count: usize| (0..count).for_each(|it| _ = std::hint::black_box(it));
    assert!(grows_linearly(|size| size, |&size| sum(size * 200)));
    assert!(!grows_linearly(|size| size, |&size| sum(size * size / 10)));
}

/// Checks and pads code of so many pieces, which must have a finding of one of `rules`.
fn assert_linear(name: &str, rules: &str, piece: impl Fn(usize, usize) -> String, ending: &str) {
    let assemble = |count| {
        let source: String = (0..count).map(|number| piece(number, count)).chain([ending.to_owned()]).collect();
        gcn_toolchain::assemble(source, &options(name)).unwrap().bytes
    };
    let policy = Policy { warned: vec![RuleName::STRICT, RuleName::PERFORMANCE], ..Policy::default() };
    let work = |bytes: &Vec<u8>| {
        let program = Program::new(Object::parse(bytes).unwrap(), Some(target(name)), false);
        assert!(gcn_check::check(&program, &policy).iter().any(|it| rules.contains(it.rule.as_str())));
        assert!(!gcn_check::insertions(&program, &|_| true, &|_, _| false).unwrap().edits.is_empty());
    };
    assert!(grows_linearly(assemble, work));
}

#[test]
fn loads_on_ever_more_paths() {
    let piece = |n, _| format!("s_cbranch_scc0 l{n}\nds_read_b32 v{}, v0\nl{n}:\n", 1 + n % 200);
    assert_linear("gfx900", "missing-wait unchecked", piece, "v_mov_b32 v0, v200");
}

#[test]
fn a_load_that_travels_backwards_through_every_block() {
    let piece = |n, count| match n {
        0 => "l0: v_mov_b32 v2, v1\nl1:\n".to_owned(),
        _ if n + 1 == count => format!("ds_read_b32 v1, v0\ns_branch l{}\n", n - 1),
        _ => format!("s_cbranch_scc0 l{}\nl{}:\n", n - 1, n + 1),
    };
    assert_linear("gfx900", "missing-wait", piece, "");
}

#[test]
fn hazards_that_nothing_ends() {
    let piece = |n, _| format!("s_cbranch_scc0 l{n}\nbuffer_store_dword v0, off, s[0:3], s{}\nl{n}:\n", 4 + n % 90);
    assert_linear("gfx1010", "memory-sgpr-overwrite", piece, "s_mov_b32 s0, 0");
}

#[test]
fn flags_and_barriers_in_one_loop() {
    let piece = |n, _| {
        let test = format!("s_cmp_eq_u32 s{}, 1\ns_cbranch_scc0 l{n}\ns_mov_b32 s{}, 1", n % 7, (n + 3) % 7);
        format!(
            "b{n}: {test}\nds_write_b32 v0, v1 offset:{}\nl{n}: s_barrier\ns_waitcnt lgkmcnt(2)\ns_cbranch_vccz b{}\n",
            n % 999,
            n / 20 * 20
        )
    };
    assert_linear("gfx942", "lds-race", piece, "");
}

#[test]
fn subroutines_that_call_each_other_twice() {
    let piece = |n, count| {
        let calls = format!("s_call_b64 s[4:5], f{0}\ns_call_b64 s[4:5], f{0}", n + 1);
        let code = if n + 1 == count { "ds_read_b32 v1, v1" } else { &calls };
        format!("f{n}: {code}\n{}\n", if n == 0 { "s_endpgm" } else { "s_setpc_b64 s[4:5]" })
    };
    assert_linear("gfx900", "missing-wait", piece, "");
}

#[test]
fn as_many_calls_as_the_subroutine_has_instructions_and_returns() {
    let piece = |n, count| {
        let call = format!("ds_read_b32 v{}, v0\ns_call_b64 s[4:5], outer\nv_mov_b32 v0, v{0}\n", 2 + n % 50);
        if n + 1 < count {
            return call;
        }
        let inner = "v_add_u32 v1, 1, v1\ns_cbranch_vccz 1f\ns_setpc_b64 s[6:7]\n1:\n".repeat(count);
        call + "s_endpgm\nouter: s_call_b64 s[6:7], inner\ns_setpc_b64 s[4:5]\ninner:\n" + &inner
    };
    assert_linear("gfx942", "missing-wait", piece, "s_setpc_b64 s[6:7]");
}

#[test]
fn subroutines_that_run_into_each_other() {
    let piece = |n, count| {
        if n + 1 < count {
            return format!("s_call_b64 s[4:5], f{n}\n");
        }
        (0..count).fold("s_endpgm\n".to_owned(), |text, n| text + &format!("f{n}: v_mov_b32 v1, v0\n"))
    };
    assert_linear("gfx900", "unchecked", piece, "s_setpc_b64 s[4:5]");
}

#[test]
fn many_functions_with_clauses_and_delays() {
    let piece = |n, _| {
        let loads = "s_clause 1\ns_load_b32 s4, s[0:1], 0\ns_load_b32 s5, s[4:5], 0";
        format!(
            ".type f{n},@function\nf{n}: {loads}\nv_mov_b32 v1, s5\ns_delay_alu 1\nv_mov_b32 v0, v1\ns_setpc_b64 s[30:31]\n"
        )
    };
    assert_linear("gfx1201", "call-wait", piece, "");
}

#[test]
fn arbitrary_instructions_on_every_processor() {
    let mut seed = 1_u128;
    for processor in Processor::all() {
        let decoder = Decoder::new(Target::new(TargetId::new(processor)));
        let line = |_| {
            seed = seed.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).wrapping_add(1);
            let bytes = seed.to_be_bytes();
            Some(
                bytes[..decoder.decode(&bytes).ok()?.size()]
                    .iter()
                    .map(|byte| format!(".byte {byte}\n"))
                    .collect::<String>(),
            )
        };
        let source: String = (0..4000).filter_map(line).collect();
        let mut check = strict();
        check.warn.push("performance".into());
        assert!(!findings(&source, processor.name(), &check).is_empty(), "{processor}");
        let bytes = gcn_toolchain::assemble(source, &options(processor.name())).unwrap().bytes;
        let program = Program::new(Object::parse(&bytes).unwrap(), Some(target(processor.name())), false);
        let insertions = gcn_check::insertions(&program, &|_| true, &|_, _| false);
        assert!(
            insertions.is_ok_and(|it| !it.edits.is_empty()) || processor.name().starts_with("gfx13"),
            "{processor}"
        );
    }
}
