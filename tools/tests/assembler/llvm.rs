//! Comparisons with LLVM's assembler.

use crate::support::{Sandbox, assert_contains, testdata};
use crate::{Case, cases};

const LLVM_MC: &str = "-triple=amdgcn-amd-amdhsa -filetype=obj -o llvm.o";

#[test]
#[ignore = "needs LLVM"]
fn the_language_cases_give_llvms_objects() {
    let (sandbox, cases) = cases("language");
    for Case { name, flags } in cases {
        sandbox.ok(&format!("gcn-as {flags} {name}.s"));
        sandbox.ok(&format!("llvm-mc-22 {LLVM_MC} {flags} {name}.s"));
        sandbox.assert_same_object(&format!("{name}.o"), "llvm.o");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn sources_for_older_releases_give_the_objects_of_llvm_16() {
    let (sandbox, cases) = cases("older");
    for Case { name, flags } in cases {
        let source = sandbox.read_text(&format!("{name}.s"));
        let their_flags = source.lines().find_map(|line| line.strip_prefix("; llvm-16:")).unwrap();
        sandbox.ok(&format!("gcn-as {flags} {name}.s"));
        sandbox.ok(&format!("llvm-mc-16 {LLVM_MC} {their_flags} {name}.s"));
        sandbox.assert_same_object(&format!("{name}.o"), "llvm.o");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn the_examples_give_llvms_objects() {
    let sandbox = Sandbox::new();
    for (name, reference) in [
        ("vector_add.s", "llvm-mc-22 -mcpu=gfx90a"),
        ("store_v2.s", "llvm-mc-16 -mcpu=gfx803 --amdhsa-code-object-version=2"),
    ] {
        sandbox.ok(&format!("gcn-as {} -o ours.o", testdata(name)));
        sandbox.ok(&format!("{reference} {LLVM_MC} {}", testdata(name)));
        sandbox.assert_same_object("ours.o", "llvm.o");
    }
}

/// What llvm-dwarfdump says of one table, without the file's name and the table's size in bytes.
fn dump(sandbox: &Sandbox, table: &str, file: &str) -> Vec<String> {
    let text = sandbox.ok(&format!("llvm-dwarfdump-22 --{table} {file}"));
    text.lines().skip(1).filter(|line| !line.contains("_length:")).map(str::to_owned).collect()
}

#[test]
#[ignore = "needs LLVM"]
fn compiled_debug_information_is_llvms() {
    let sandbox = Sandbox::new();
    sandbox.write("twice.h", "static inline int twice(int x) { return x * x + 2; }\n");
    sandbox.write(
        "k.cl",
        "#include \"twice.h\"\n\
         __attribute__((noinline)) int pick(int x) {\n int a[9];\n for (int i = 0; i < 9; i++) a[i] = twice(x + i);\n\
         return a[x & 7];\n}\n\
         kernel void k(global int *out, int n) {\n if (n > 3) *out = pick(n);\n}\n",
    );
    for (processor, options) in
        [("gfx90a", "-O2 -g"), ("gfx1010", "-O0 -gdwarf-4"), ("gfx900", "-O2 -g -ffunction-sections")]
    {
        sandbox.ok(&format!("clang-22 --target=amdgcn-amd-amdhsa -mcpu={processor} -nogpulib {options} -S k.cl"));
        sandbox.ok("gcn-as k.s");
        sandbox.ok(&format!("llvm-mc-22 {LLVM_MC} -mcpu={processor} k.s"));
        sandbox.ok("llvm-dwarfdump-22 --verify k.o");
        for table in ["debug-line", "debug-frame", "debug-info"] {
            assert_eq!(dump(&sandbox, table, "k.o"), dump(&sandbox, table, "llvm.o"), "{options} {table}");
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn written_source_gets_llvms_line_table() {
    let (sandbox, source) = (Sandbox::new(), std::fs::read_to_string(testdata("vector_add.s")).unwrap());
    sandbox.write("k.s", &source);
    sandbox.ok("gcn-as -g k.s");
    sandbox.ok(&format!("llvm-mc-22 {LLVM_MC} -mcpu=gfx90a -g k.s"));
    assert_eq!(dump(&sandbox, "debug-line", "k.o"), dump(&sandbox, "debug-line", "llvm.o"));
    sandbox.write("two.s", ".include \"k.s\"\n.section .text.other\nother: s_endpgm\n");
    for options in ["-g k.s", "-g two.s", "-gdwarf-5 two.s"] {
        sandbox.ok(&format!("gcn-as --shared {options} -o k.co"));
        sandbox.ok("llvm-dwarfdump-22 --verify k.co");
        assert_contains(&sandbox.ok("llvm-objdump-22 -d -l k.co"), "k.s:26");
    }
}
