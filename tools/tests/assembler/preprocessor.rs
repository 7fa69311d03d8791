//! Sources that go through the C preprocessor.

use crate::support::{Sandbox, assert_contains};
use crate::text_of;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("first.h", "#define SCALE 3\n");
    sandbox.write("lib/moves.h", "#pragma once\n#define CAT(a, b) a##b\n#define MOVE(n, ...) v_mov_b32 CAT(v, n), __VA_ARGS__\n.include \"end.inc\"\n");
    sandbox.write("lib/end.inc", ".macro end\ns_endpgm\n.endm\n");
    sandbox.write("k.S", "#include <moves.h>\n#if defined(__gfx942__) && N > 8\nMOVE(1, N * SCALE)\n#else\ns_nop 2\n#endif\n#ifndef GONE\nend\n#endif\n");
    sandbox
}

const FLAGS: &str = "-mcpu=gfx942 -Ilib -DN=4 -UN -D N=16 -DGONE -U GONE -include first.h";

#[test]
fn only_the_branch_that_holds_is_assembled() {
    let source = "#define N 4\n#if N > 8\ns_nop 1\n#else\ns_nop 2\n#endif\n";
    assert_eq!(text_of("--mcpu=gfx900 -x assembler-with-cpp -c", source), [2, 0, 0x80, 0xbf]);
    let listing = sandbox().ok(&format!("gcn-as {FLAGS} -E k.S"));
    assert_eq!(
        listing.split_once('\n').unwrap().1.split_whitespace().collect::<Vec<_>>().join(" "),
        "v_mov_b32 v1, 16 * 3 s_endpgm"
    );
}

#[test]
fn errors_lines_and_depfiles_name_the_original_files() {
    let sandbox = sandbox();
    sandbox.ok(&format!("gcn-as {FLAGS} -g -MD k.S"));
    assert_eq!(sandbox.read_text("k.d"), "k.o: \\\n  k.S \\\n  first.h \\\n  lib/moves.h \\\n  lib/end.inc\n");
    assert_contains(&sandbox.ok("gcn-objdump -d -l k.o"), "k.S:3");
    sandbox.write("lib/moves.h", "\n\n  v_bad\n");
    assert!(sandbox.fails(&format!("gcn-as {FLAGS} k.S")).starts_with("lib/moves.h:3:3: error: "));
}

#[test]
fn macros_for_a_source_that_is_not_preprocessed_get_a_warning() {
    let outcome = Sandbox::new().run_with_input("gcn-as --mcpu=gfx900 -DN=1", b"s_nop 0");
    assert_contains(&outcome.expect_status(0).stderr, "no effect without the C preprocessor");
}

#[test]
#[ignore = "needs LLVM"]
fn the_object_is_clangs() {
    let sandbox = sandbox();
    sandbox.ok(&format!("gcn-as --target=amdgcn-amd-amdhsa {FLAGS} -c k.S"));
    sandbox.ok(&format!("clang-22 --target=amdgcn-amd-amdhsa {FLAGS} -nogpulib -c k.S -o clang.o"));
    sandbox.assert_same_object("k.o", "clang.o");
}

#[test]
fn a_macro_sees_the_white_space_that_clang_leaves() {
    for name in ["load", "v_mov_b32"] {
        let source = format!(
            "#define LONG_NAME glc\n.macro {name} words:vararg\n.ifc \\words,glc    slc\ns_nop 1\n.endif\n.endm\n{name} LONG_NAME slc"
        );
        assert_eq!(text_of("--mcpu=gfx900 -x assembler-with-cpp", &source), [1, 0, 0x80, 0xbf], "{name}");
    }
}

#[test]
fn pragma_once_goes_by_the_file_and_not_by_its_text_or_its_name() {
    let sandbox = Sandbox::new();
    for (folder, line) in [("a", "s_nop 1\n"), ("b", "s_nop 2\n")] {
        sandbox.write(&format!("{folder}/all.h"), "#pragma once\n#include \"part.h\"\n");
        sandbox.write(&format!("{folder}/part.h"), line);
    }
    let mut names = vec!["a/all.h", "b/all.h", "b/../a/all.h"];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("all.h", sandbox.path("b/link.h")).unwrap();
        names.push("b/link.h");
    }
    sandbox.write("k.S", names.iter().map(|name| format!("#include \"{name}\"\n")).collect::<String>());
    let listing = sandbox.ok("gcn-as --mcpu=gfx900 -E k.S");
    assert_eq!(listing.lines().skip(1).map(str::trim).collect::<Vec<_>>(), ["s_nop 1", "s_nop 2"]);
}

#[test]
fn import_passes_over_a_file_that_was_included() {
    let sandbox = Sandbox::new();
    sandbox.write("part.h", "s_nop 1\n");
    sandbox.write("k.S", "#include \"part.h\"\n#import \"part.h\"\n#include \"part.h\"\n");
    assert_eq!(sandbox.ok("gcn-as --mcpu=gfx900 -E k.S").matches("s_nop 1").count(), 1);
}
