//! `--trace` and `--show`.

use crate::support::assert_contains;
use crate::*;

const LAUNCH: &str = "--grid 2 'range(f32,512)' 0.5";

#[test]
fn a_trace_has_the_lines_the_names_and_what_was_written() {
    let trace = with_scale().ok(&format!("gcn-run scale.s {LAUNCH} --trace --wave 1:2"));
    for expected in [
        "scale.s:10: s_lshl_b32 first, workgroup_id_x, 8\n",
        "      first (s6) = 256\n      scc = 1\n",
        "      at (v1) = 1536 1540 ... 1788\n",
        ": v_mul_f32_e32 v2, s3, v2\n      x (v2) = 192.0 192.5 193.0 ",
    ] {
        assert_contains(&trace, expected);
    }
    assert_eq!(trace.matches("[1,0,0:2]").count(), trace.matches("  [").count());
    assert!(trace.ends_with(": s_endpgm\n"));
}

#[test]
fn registers_are_shown_when_their_line_is_reached() {
    let sandbox = with_scale();
    let shown =
        sandbox.ok(&format!("gcn-run scale.s {LAUNCH} --wave 1 --show scale.s:11=first,k:u16,exec,x,s[2:3]:i64"));
    assert_eq!(shown.matches("scale.s:11: v_add_lshl_u32").count(), 4);
    let values = "      first (s6) = 256\n      k (s3) = 0,16128\n      exec = 0xffffffffffffffff\n\
                  \x20     x (v2) = unset in all lanes\n      s[2:3] = 4539628424389459969\n";
    assert_contains(&shown, values);

    sandbox.ok("gcn-as --shared scale.s -o scale.co");
    let shown = sandbox.ok(&format!("gcn-run scale.co {LAUNCH} --wave 0:1 --show +0=v0,v200"));
    assert_eq!(shown, "[0,0,0:1] scale+0x0\n      v0 = 64 65 ... 127\n      v200 is beyond the kernel's registers\n");
}

#[test]
fn what_could_never_be_shown_is_an_error() {
    let sandbox = with_scale();
    sandbox.ok("gcn-as --shared scale.s -o scale.co");
    for (words, expected) in [
        ("scale.s --trace --wave 2", "the launch has no wave 2,0,0; its last is 1,0,0:3"),
        ("scale.s --trace --wave 0:4", "the launch has no wave 0,0,0:4"),
        ("scale.s --show scale.s:3=x", "the next line that has any is"),
        ("scale.s --show other.s:12=x", "its code comes from scale.s"),
        ("scale.s --show scale.s:12=frist", "did you mean `first`?"),
        ("scale.s --show 'scale.s:12=base[2]'", "`base[2]` is no register at scale.s:12"),
        ("scale.s --show scale.s:12=x:f64", "takes two registers"),
        ("scale.co --show scale.s:12=v0", "it has no line information"),
        ("scale.co --show +4=v0", "no instruction starts at +0x4"),
    ] {
        assert_contains(&sandbox.fails(&format!("gcn-run {words} {LAUNCH}")), expected);
    }
}

#[test]
fn a_reader_that_has_seen_enough_ends_the_trace() {
    let sandbox = Sandbox::new();
    sandbox.write("k.co", Plain { code: "1: s_branch 1b", ..Plain::default() }.build());
    let script = "{ gcn-run k.co --workgroup 1 --trace; echo $? > status; } | head -n 1";
    assert_contains(&sandbox.script(script), "k+0x0: s_branch");
    assert_eq!(sandbox.read_text("status"), "0\n");
}
