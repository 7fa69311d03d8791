//! Sources that would never end, or never fit, meet a limit. Long but sound ones do not.

use crate::support::{Sandbox, assert_contains};

#[test]
fn runaway_sources_end_in_an_error_and_keep_the_old_output() {
    let sandbox = Sandbox::new();
    sandbox.write("k.o", "earlier");
    for (source, message) in [
        (".macro m\nm\n.endm\nm", "--max-nesting"),
        (".include \"k.s\"", "--max-nesting"),
        (".macro m a\nm \\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\n.endm\nm x", "the arguments put into this line"),
        (".rept 9000\n.long a, a, a, a, a, a, a, a\n.endr", "--max-expansion"),
        (".macro m n\n.if \\n\nm (\\n-1)\nm (\\n-1)\n.endif\n.endm\nm 60", "--max-expansion"),
        (".rept 1<<40\n.endr", "--max-expansion"),
        (".rept 9999\n.rept 9999\n.rept 9999\n.endr\n.endr\n.endr", "--max-expansion"),
        (".fill 1<<40", "--max-output"),
        (".fill later\nlater = 1<<40", "--max-output"),
        (".org 1<<40", "--max-output"),
        (".p2align 31", "--max-output"),
        (".p2align 62", "from 0 to 31"),
        ("a = a + 1\n.long a", "in terms of itself"),
        ("a: .fill 1 - (b - a)\nb:", "keeps changing"),
        (".long 1/0", "division by zero"),
        (".macro m", "no `.endm`"),
        ("/* open", "no closing"),
        (&format!(".long {}", "(".repeat(200_000)), "nests more than"),
        (&format!(".long {}1", "-".repeat(200_000)), "nests more than"),
        (&format!(".amdgpu_metadata\n{}\n.end_amdgpu_metadata", "[".repeat(200_000)), "nests more than"),
    ] {
        sandbox.write("k.s", source);
        let errors = sandbox.fails("gcn-as --mcpu=gfx900 --max-expansion=5000000 k.s");
        assert_contains(&errors, message);
        assert_eq!(errors.matches("error:").count(), 1, "{errors}");
        assert_eq!(sandbox.read_text("k.o"), "earlier");
    }
}

#[test]
fn flags_move_the_limits() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", ".macro m\nn = n - 1\n.if n\n.zero 100\nm\n.endif\n.endm\nn = 2000\nm");
    assert_contains(&sandbox.fails("gcn-as --mcpu=gfx900 k.s"), "--max-nesting");
    sandbox.ok("gcn-as --mcpu=gfx900 k.s --max-nesting=2000");
    assert_contains(&sandbox.fails("gcn-as --mcpu=gfx900 k.s --max-nesting=2000 --max-output=1000"), "--max-output");
}

#[test]
fn long_chains_of_forward_references_need_no_stack() {
    let sandbox = Sandbox::new();
    let chain: String = (0..100_000).map(|n| format!("s{n} = s{0} + s{0} - s{0} + 1\n", n + 1)).collect();
    sandbox.write("k.s", format!(".long s0, {}0\n{chain}s100000 = 1", "s100000+".repeat(100_000)));
    sandbox.ok("gcn-as --mcpu=gfx900 k.s");
    let file = sandbox.read("k.o");
    let object = gcn_object::Object::parse(&file).unwrap();
    assert_eq!(object.section_named(".text").unwrap().bytes(), [100_001u32, 100_000].map(u32::to_le_bytes).concat());
}

#[test]
fn a_file_that_is_numbered_many_times_keeps_the_line_table_small() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", (1..=5000).map(|number| format!(".file {number} \"k.c\"\n")).collect::<String>());
    sandbox.ok("gcn-as --mcpu=gfx900 k.s");
    assert!((5000..5000 * 64).contains(&sandbox.read("k.o").len()));
}

#[test]
fn a_record_of_countless_wrong_keys_is_refused_at_once() {
    let sandbox = Sandbox::new();
    let keys = "  .sgpr_count: x\n".repeat(300_000);
    sandbox.write("k.s", format!(".amdgpu_metadata\namdhsa.kernels:\n- .name: k\n{keys}.end_amdgpu_metadata"));
    assert_contains(&sandbox.fails("gcn-as --mcpu=gfx900 k.s"), "stopped after 20 errors");
}
