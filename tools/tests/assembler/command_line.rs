//! Options, files and exit status.

use crate::support::{Sandbox, assert_contains, testdata};

const KERNEL: &str = "v_add_co_u32 v0, vcc, v1, v2\n.long TILE\n";

#[test]
fn other_assemblers_command_lines_mean_the_same() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", KERNEL);
    sandbox.ok(
        "gcn-as --mcpu=gfx1010:xnack- --mattr=+wavefrontsize64,+cumode --code-object-version=4 --defsym TILE=8 k.s",
    );
    for options in [
        "-triple=amdgcn--amdhsa -arch=amdgcn -mcpu=gfx1010 -mattr=-xnack,+wavefrontsize64 -filetype=obj \
         --amdhsa-code-object-version=4 --fatal-warnings -defsym=TILE=8",
        "-x assembler -target amdgcn-amd-amdhsa -c -mcpu=gfx1010 -mno-xnack -mwavefrontsize64 -mcumode \
         -mcode-object-version=4 -Wa,-defsym,TILE=0x8 -Xclangas -target-feature -Xclangas +real-true16",
        "--target=amdgcn-amd-amdhsa -mcpu=gfx1010:xnack- -mwavefrontsize64 -mcode-object-version=4 -Wa,--defsym=TILE=8",
    ] {
        sandbox.ok(&format!("gcn-as {options} k.s -o other.o"));
        assert!(sandbox.read("other.o") == sandbox.read("k.o"), "{options}");
    }
    assert_contains(&sandbox.ok("gcn-as --version"), concat!("version ", env!("CARGO_PKG_VERSION")));
}

#[test]
fn unsupported_options_are_named() {
    let sandbox = Sandbox::new();
    for (options, culprit) in [
        ("-fsanitize=address", "-fsanitize=address"),
        ("-gsplit-dwarf", "-gsplit-dwarf"),
        ("-Wa,--noexecstack", "--noexecstack"),
        ("-filetype=bc", "bc"),
        ("-x hip", "hip"),
        ("-triple=x86_64-linux-gnu", "x86_64"),
        ("-mcpu=gfx900 -mattr=+dpp8", "dpp8"),
        ("--defsym=A=b", "`b`"),
    ] {
        assert_contains(&sandbox.run(&format!("gcn-as {options} k.s")).expect_status(2).stderr, culprit);
    }
}

#[test]
fn depfiles_name_every_included_file() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("my dir")).unwrap();
    sandbox.write("k.s", ".include \"a.inc\"\n.include \"a.inc\"\n");
    sandbox.write("my dir/a.inc", ".incbin \"$#.bin\", 1, 2\n");
    sandbox.write("my dir/$#.bin", "abcd");
    sandbox.ok("gcn-as --mcpu=gfx900 -I 'my dir' -MD k.s");
    assert_eq!(sandbox.read_text("k.d"), "k.o: \\\n  k.s \\\n  my\\ dir/a.inc \\\n  my\\ dir/$$\\#.bin\n");
    assert!(sandbox.read("k.o").windows(4).any(|bytes| bytes == b"bcbc"));
    sandbox.ok("gcn-as --mcpu=gfx900 '-Imy dir' -MD -MF other.d -MT goal -MP k.s");
    assert!(sandbox.read_text("other.d").starts_with("goal:"));
    assert_contains(&sandbox.read_text("other.d"), "\nmy\\ dir/a.inc:\n");
}

#[test]
fn shared_is_assembling_and_then_linking() {
    let (sandbox, source) = (Sandbox::new(), testdata("vector_add.s"));
    sandbox.ok(&format!("gcn-as --shared {source}"));
    sandbox.ok(&format!("gcn-as {source}"));
    sandbox.ok("gcn-ld vector_add.o -o linked.co");
    assert!(sandbox.read("vector_add.co") == sandbox.read("linked.co"));
    sandbox.ok(&format!("gcn-as -x assembler -target amdgcn-amd-amdhsa {source} -o driver.co"));
    assert!(sandbox.read("driver.co") == sandbox.read("linked.co"));
}

#[test]
fn many_inputs_succeed_and_fail_on_their_own() {
    let sandbox = Sandbox::new();
    for (name, source) in [("a.s", ".byte 1"), ("b.s", ".byte 1000"), ("c.s", ".byte 3"), ("d.s", ".byte 2000")] {
        sandbox.write(name, source);
    }
    let errors = sandbox.fails("gcn-as --mcpu=gfx900 a.s b.s c.s d.s --out-dir build");
    assert!(errors.find("b.s:1").unwrap() < errors.find("d.s:1").unwrap());
    assert_eq!(
        ["a", "b", "c", "d"].map(|name| sandbox.path(&format!("build/{name}.o")).exists()),
        [true, false, true, false]
    );
    sandbox.run("gcn-as --mcpu=gfx900 a.s c.s -o both.o").expect_status(2);
    sandbox.run("gcn-as --mcpu=gfx900 a.s ./a.s --out-dir build").expect_status(2);
}

#[test]
fn an_input_is_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", ".include \"a.inc\"");
    sandbox.write("a.inc", ".byte 1");
    for output in ["k.s", "a.inc"] {
        assert_contains(&sandbox.fails(&format!("gcn-as --mcpu=gfx900 k.s -o {output}")), "also an input");
    }
    assert_eq!(sandbox.read_text("a.inc"), ".byte 1");
}

#[test]
fn encodings_are_shown_as_they_end_up() {
    let source = b".macro twice what\n\\what\n\\what\n.endm\nloop: twice \"s_branch loop\"\n";
    let listing = Sandbox::new().run_with_input("gcn-as --mcpu=gfx900 --show-encoding", source).expect_status(0).text();
    assert_eq!(
        listing.split_whitespace().collect::<Vec<_>>().join(" "),
        "loop: s_branch loop ; encoding: [0xff,0xff,0x82,0xbf] s_branch loop ; encoding: [0xfe,0xff,0x82,0xbf]"
    );
}

#[test]
fn diagnostics_follow_their_options() {
    let sandbox = Sandbox::new();
    sandbox.write("errors.s", ".byte 1000\n".repeat(30));
    let count = |options: &str| {
        sandbox.fails(&format!("gcn-as --mcpu=gfx900 errors.s {options}")).matches("does not fit").count()
    };
    assert_eq!(["", "--error-limit=2", "--error-limit=0"].map(count), [20, 2, 30]);
    sandbox.write("warning.s", ".warning \"hm\"\n.print \"hello\"");
    assert_eq!(sandbox.ok("gcn-as --mcpu=gfx900 warning.s"), "hello\n");
    assert_eq!(sandbox.run("gcn-as --mcpu=gfx900 warning.s -w").expect_status(0).stderr, "");
    assert_contains(&sandbox.fails("gcn-as --mcpu=gfx900 warning.s --fatal-warnings"), "warning.s:1:1: error: hm");
}

#[test]
fn targets_and_instructions_can_be_looked_up() {
    let sandbox = Sandbox::new();
    assert_contains(&sandbox.ok("gcn-as --list-targets"), "gfx942");
    assert_contains(&sandbox.ok("gcn-as --mcpu=gfx900 --explain v_add_f32"), "v_add_f32");
    assert_contains(&sandbox.fails("gcn-as --explain v_ad_f32"), "v_ad_f32");
    assert_contains(&sandbox.ok("gcn-as --explain missing-wait"), "s_waitcnt");
    assert_contains(&sandbox.fails("gcn-as --explain missing-wiat"), "did you mean `missing-wait`?");
}

#[test]
fn other_tools_defaults_come_with_their_options() {
    let (sandbox, source) = (Sandbox::new(), testdata("vector_add.s"));
    sandbox.ok(&format!("gcn-as -g -g0 {source} -o k.o"));
    assert!(sandbox.run(&format!("gcn-as -filetype=obj {source}")).stdout == sandbox.read("k.o"));
    sandbox.ok("gcn-as -target amdgcn-amd-amdhsa -Xlinker --build-id=sha1 -Wl,-z,now k.o -o driver.co");
    sandbox.ok("gcn-ld --build-id -z now k.o -o linker.co");
    assert!(sandbox.read("driver.co") == sandbox.read("linker.co"));
    assert_contains(&sandbox.fails("gcn-as -target amdgcn-amd-amdhsa k.o k.o"), "duplicate symbol");
    sandbox.run(&format!("gcn-as --shared -Wl,-s {source}")).expect_status(2);
}

#[test]
fn several_sources_go_into_one_code_object() {
    let sandbox = Sandbox::new();
    sandbox.write("user.s", ".data\n.quad table, other");
    sandbox.write("table.S", "#define NAME table\n.rodata\n.globl NAME\n.hidden NAME\nNAME: .long 1");
    sandbox.write("other.s", ".rodata\n.globl other\n.hidden other\nother: .long 2");
    sandbox.ok("gcn-as --mcpu=gfx900 user.s table.S other.s --out-dir .");
    sandbox.ok("gcn-ld user.o table.o other.o -o linked.co");
    sandbox.ok("gcn-as --mcpu=gfx900 --shared user.s table.S other.o -o k.co -MD");
    assert!(sandbox.read("k.co") == sandbox.read("linked.co"));
    assert_contains(&sandbox.read_text("k.d"), "table.S");
}

#[test]
fn pasted_bytes_are_listed() {
    let run = |flags: &str, text: &str| {
        Sandbox::new().run_with_input(&format!("gcn-as --mcpu=gfx900 --disassemble {flags}"), text.as_bytes())
    };
    let expected = "\tv_mov_b32_e32 v0, s1\n\ts_endpgm\n";
    assert_eq!(run("", "0x01,0x02, 0 0x7e # a move\r\n[0x00,0x00,0x81,0xbf]").expect_status(0).text(), expected);
    assert_eq!(run("--hex", "0102007e 00 00 81 bf").expect_status(0).text(), expected);
    assert_contains(
        &run("", "0 0 0x81 0xbf\n  255 255 255 255").expect_status(1).stderr,
        "<stdin>:2:3: warning: invalid",
    );
    assert_contains(&run("", "0x01 0x100").expect_status(1).stderr, "<stdin>:1:6: error: expected a byte");
}

#[test]
fn a_check_of_syntax_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", "s_nop 0");
    sandbox.write("bad.s", "s_nap 0");
    for flag in ["-fsyntax-only", "-filetype=null"] {
        assert_eq!(sandbox.ok(&format!("gcn-as --mcpu=gfx900 {flag} k.s")), "");
        sandbox.fails(&format!("gcn-as --mcpu=gfx900 {flag} bad.s"));
    }
    assert!(!sandbox.path("k.o").exists());
    assert_contains(&sandbox.run("gcn-as -v").expect_status(0).stderr, "gcn-as version");
    assert_contains(&sandbox.run("gcn-as -v --mcpu=gfx900 k.s").expect_status(0).stderr, "read k.s\nwriting k.o");
}

#[test]
fn diagnostics_come_in_colour_or_as_json() {
    let sandbox = Sandbox::new();
    sandbox.write("a\"b.s", "global_load_dword v1, v[2:3], off\n  v_mov_b32 v0, v1\n");
    let run = |flags: &str| sandbox.run(&format!("gcn-as --mcpu=gfx900:xnack- --check {flags} 'a\"b.s'")).stderr;
    assert_eq!(
        ["", "-fcolor-diagnostics", "--color -fno-color-diagnostics"].map(|flags| run(flags).contains('\x1b')),
        [false, true, false]
    );
    let lines = run("-fdiagnostics-format=json missing.s");
    let [missing, finding] =
        &lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<serde_json::Value>>()[..]
    else {
        panic!("{lines}")
    };
    assert_eq!((&missing["severity"], &finding["rule"]), (&"error".into(), &"missing-wait".into()));
    let edit = serde_json::json!({"file": "a\"b.s", "line": 2, "column": 3, "end_column": 3, "text": "s_waitcnt vmcnt(0)\n  "});
    assert_eq!(finding["edits"][0], edit);
}

#[test]
fn paths_in_debug_information_can_be_mapped() {
    let sandbox = Sandbox::new();
    sandbox.write("deep/k.s", "s_nop 0");
    let folder = sandbox.path("").canonicalize().unwrap().display().to_string();
    sandbox
        .ok(&format!("gcn-as --mcpu=gfx900 -g -fdebug-prefix-map={folder}=/build -ffile-prefix-map=deep=src deep/k.s"));
    assert_contains(&sandbox.ok("gcn-objdump -d -l k.o"), "/build/src/k.s:1");
    assert!(!sandbox.read("k.o").escape_ascii().to_string().contains(&folder));
}

#[test]
#[cfg(target_os = "linux")]
fn files_that_cannot_be_read_or_written_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("folder/k.s", "s_endpgm");
    sandbox.write("including.s", ".include \"folder\"");
    for (arguments, expected) in [
        ("folder -o k.o", "cannot read folder: Is a directory"),
        ("including.s", "cannot read `folder`: it is a folder"),
        ("folder/k.s -o folder", "cannot write folder: Is a directory"),
        ("folder/k.s -o /dev/full", "cannot write /dev/full: No space left"),
        ("folder/k.s --out-dir including.s", "including.s: "),
        ("folder/k.s -o k.o -MF ./k.o", "the depfile and the output are both"),
    ] {
        assert_contains(&sandbox.fails(&format!("gcn-as --mcpu=gfx900 {arguments}")), expected);
    }
}

/// A limit on file size fails a write part of the way, as a full disk does.
#[test]
#[cfg(target_os = "linux")]
fn a_write_that_fails_midway_leaves_only_the_earlier_output() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", ".zero 1000000");
    sandbox.write("build/k.o", "earlier");
    let errors = sandbox.fails("sh -c 'trap \"\" XFSZ; ulimit -f 100; gcn-as --mcpu=gfx900 k.s -o build/k.o'");
    assert_contains(&errors, "cannot write build/k.o");
    assert_eq!(sandbox.read_text("build/k.o"), "earlier");
    assert_eq!(std::fs::read_dir(sandbox.path("build")).unwrap().count(), 1);
}

#[test]
fn findings_are_reported_beside_plain_source_and_for_warn_or_deny_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", "global_load_dword v1, v[2:3], off\nv_mov_b32 v0, v1\ns_endpgm");
    for (flags, status) in [("-E --check", 0), ("--warn strict", 0), ("--deny missing-wait", 1)] {
        let outcome = sandbox.run(&format!("gcn-as --mcpu=gfx942 {flags} k.s -o out")).expect_status(status);
        assert_contains(&outcome.stderr, "[missing-wait]");
    }
    for flags in ["--warn strict", "--deny all", "--deny all --sarif"] {
        assert_contains(&sandbox.run(&format!("gcn-objdump {flags} out")).expect_status(1).text(), "missing-wait");
    }
    sandbox.run("gcn-objdump --deny all --emit-asm out").expect_status(2);
}

#[test]
fn a_generic_target_needs_code_object_v6() {
    let target = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx11-generic\"\n";
    let version = ".amdhsa_code_object_version 5\n";
    for (flags, source) in [
        ("", format!("{version}{target}")),
        ("", format!("{target}{version}")),
        ("--mcpu=gfx11-generic --code-object-version=4", String::new()),
    ] {
        assert_contains(&crate::errors_of(flags, &source), "needs code object v6");
    }
    crate::object_of("", &format!("; Recovered by gcn-objdump.\n{version}{target}"));
}
