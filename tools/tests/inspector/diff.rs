//! `--diff`.

use crate::support::{Sandbox, assert_contains, testdata};
use crate::{Random, built, items};

/// `k.o` and `k.co` from `calls.s`, and `new.o` and `new.co` from it with these replacements.
fn edited(replacements: &[(&str, &str)]) -> Sandbox {
    let (sandbox, mut source) = (built("calls.s"), std::fs::read_to_string(testdata("inspector/calls.s")).unwrap());
    for (old, new) in replacements {
        assert_contains(&source, old);
        source = source.replace(old, new);
    }
    sandbox.write("new.s", source);
    sandbox.ok("gcn-as new.s -o new.o");
    sandbox.ok("gcn-ld new.o -o new.co");
    sandbox
}

fn differences(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.run(&format!("gcn-objdump --diff {arguments}")).expect_status(1).text()
}

fn changed_lines(diff: &str) -> Vec<&str> {
    diff.lines().skip(2).filter(|line| line.starts_with(['+', '-'])).collect()
}

#[test]
fn moved_addresses_are_no_difference() {
    let sandbox = edited(&[("\t.rodata\n", "\t.rodata\n.zero 4096\n")]);
    sandbox.ok("gcn-ld -z separate-code --build-id new.o -o new.co");
    assert_ne!(
        sandbox.ok("gcn-objdump -s -j .text k.co").lines().nth(20),
        sandbox.ok("gcn-objdump -s -j .text new.co").lines().nth(20)
    );
    for files in ["k.o new.o", "k.co new.co", "k.co k.co"] {
        assert_eq!(sandbox.ok(&format!("gcn-objdump --diff {files}")), "");
    }
}

#[test]
fn an_inserted_instruction_is_the_only_line_that_differs() {
    let sandbox = edited(&[("\ts_swappc_b64", "\t.fill 100, 4, 0xbf8e0007\n\ts_swappc_b64")]);
    for files in ["k.o new.o", "k.co new.co"] {
        let diff = differences(&sandbox, &format!("-C {files}"));
        assert_eq!(changed_lines(&diff), ["+\ts_sleep 7"; 100]);
        assert_contains(&diff, "\nchanged kernel scale(float*, int)\n  Code: 76 -> 476\n@@ -");
        assert_eq!(diff.matches("changed").count(), 1, "{diff}");
    }
    assert_eq!(sandbox.ok("gcn-objdump --diff --kernel far k.co new.co"), "");
}

#[test]
fn a_branch_that_leads_elsewhere_differs() {
    let source = |last: &str| format!("a: s_nop 1\nb: s_nop 2\ns_cbranch_scc0 a\ns_cbranch_scc1 b\ns_branch {last}");
    let sandbox = crate::built_from("--mcpu=gfx900", &source("a"));
    sandbox.run_with_input("gcn-as --mcpu=gfx900 --shared - -o new.co", source("b").as_bytes()).expect_status(0);
    assert_eq!(changed_lines(&differences(&sandbox, "k.co new.co")), ["-\ts_branch .L1", "+\ts_branch .L2"]);
}

#[test]
fn resources_data_and_names_are_compared() {
    let sandbox = edited(&[("32768", "16384"), ("0x33333333", "0x33333334"), ("far", "near")]);
    let diff = differences(&sandbox, "k.co new.co");
    for expected in [
        "  LDS: 32768 -> 16384\n  Occupancy: 2 -> 4\n",
        "\nremoved kernel far\n",
        "\nadded kernel near\n",
        "\nchanged data table\n",
    ] {
        assert_contains(&diff, expected);
    }
    let document: serde_json::Value = serde_json::from_str(&differences(&sandbox, "--json k.co new.co")).unwrap();
    let kernel = &document["code_objects"][0]["functions"][0];
    assert_eq!([&kernel["old"]["occupancy"], &kernel["new"]["occupancy"]], [2, 4]);
    crate::reports::assert_documented(&document);
}

#[test]
fn the_code_objects_of_containers_pair_up_by_target_and_kernels() {
    let sandbox = edited(&[("s_endpgm", "s_sleep 1\ns_endpgm")]);
    for (name, target) in [("other", "gfx90a:xnack-"), ("old", "gfx900")] {
        sandbox
            .run_with_input(&format!("gcn-as --mcpu={target} --shared - -o {name}.co"), b"s_endpgm")
            .expect_status(0);
    }
    let bundle = |inputs: &str| sandbox.run(&format!("gcn-ld --bundle {inputs} -o -")).expect_status(0).stdout;
    sandbox.write("before", [bundle("other.co"), bundle("old.co k.co")].concat());
    sandbox.write("after", [bundle("--compress new.co"), bundle("other.co")].concat());
    let document: serde_json::Value = serde_json::from_str(&differences(&sandbox, "--json before after")).unwrap();
    let pairs =
        items(&document["code_objects"]).iter().map(|it| [&it["old"], &it["new"]].map(|side| side["index"].as_u64()));
    assert_eq!(pairs.collect::<Vec<_>>(), [[Some(1), None], [Some(2), Some(0)]]);
    assert_eq!(sandbox.ok("gcn-objdump --diff before k.co"), "");
    assert!(
        differences(&sandbox, "before new.co")
            .starts_with("--- before(2: hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-)\n+++ new.co\n")
    );
    for files in ["before k.s", "absent before", "before"] {
        sandbox.run(&format!("gcn-objdump --diff {files}")).expect_status(2);
    }
}

#[test]
#[cfg(unix)]
fn long_functions_with_little_in_common_are_compared_in_seconds() {
    let (sandbox, mut random) = (Sandbox::new(), Random(3));
    for name in ["old", "new"] {
        sandbox.write(
            name,
            (0..100_000).flat_map(|_| (0xbf80_0000 + random.below(200) as u32).to_le_bytes()).collect::<Vec<_>>(),
        );
    }
    sandbox.fails("sh -c 'ulimit -t 20; gcn-objdump --diff --raw --mcpu gfx900 old new'");
}

/// `k` calls `f`, which reads a table, a string, and another table through a pointer. `other` has its own of each.
fn program() -> String {
    let address = |name: &str| {
        format!("s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, {name}@rel32@lo+4\ns_addc_u32 s5, s5, {name}@rel32@hi+12\n")
    };
    let function = |name: &str, code: String| format!(".p2align 8\n.type {name}, @function\n{name}:\n{code}\n");
    let kernel = |name: &str, callee: &str| {
        format!(".globl {name}\n")
            + &function(name, address(callee) + "s_swappc_b64 s[30:31], s[4:5]\ns_endpgm")
            + &format!(
                ".rodata\n.p2align 6\n.amdhsa_kernel {name}\n.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 32\n\
                .end_amdhsa_kernel\n.text\n"
            )
    };
    let variable =
        |name: &str, data: &str| format!(".type {name}, @object\n{name}: {data}\n.size {name}, . - {name}\n");
    [
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n".into(),
        function("g", address("unused") + "s_movk_i32 s0, 77\ns_setpc_b64 s[30:31]"),
        function("f", ["table", ".Lup", "pointer"].map(address).concat() + "s_movk_i32 s0, 55\ns_setpc_b64 s[30:31]"),
        kernel("k", "f"),
        kernel("other", "g"),
        ".rodata\n".into(),
        variable("unused", ".long 0x1111"),
        variable("table", ".long 0x2222\ninner: .long 0x3333"),
        ".Lup: .asciz \"the mode is up\"\n.Ldown: .asciz \"the mode is down\"\n.data\n".into(),
        variable("pointer", ".quad pointed"),
        variable("pointed", ".long 0x4444"),
    ]
    .concat()
}

#[test]
fn a_kernel_is_compared_with_all_that_it_reaches() {
    let source = program();
    let sandbox = crate::built_from("", &source);
    for (old, new, difference) in [
        ("s0, 55", "s0, 56", Some("changed function f")),
        ("0x2222", "0x2223", Some("changed data table")),
        ("0x3333", "0x3334", Some("changed data table")),
        ("0x4444", "0x4445", Some("changed data pointed")),
        ("is up", "is on", Some("changed data .rodata")),
        (".Lup@", ".Ldown@", Some("changed function f")),
        (".type pointed", ".rodata\n.type pointed", Some("changed data pointed")),
        ("gfx900", "gfx900:xnack-", Some("target: ")),
        ("s0, 77", "s0, 78", None),
        ("0x1111", "0x1112, 5", None),
        (".type g,", ".fill 64, 4, 0xbf800000\n.type g,", None),
    ] {
        sandbox.write("new.s", source.replace(old, new));
        sandbox.ok("gcn-as new.s");
        sandbox.ok("gcn-ld new.o -o new.co");
        for files in ["k.o new.o", "k.co new.co"] {
            match difference {
                Some(text) => {
                    assert_contains(&differences(&sandbox, files), text);
                    assert_contains(&differences(&sandbox, &format!("--kernel k {files}")), text);
                }
                None => assert_eq!(sandbox.ok(&format!("gcn-objdump --diff --kernel k {files}")), ""),
            }
        }
    }
}

#[test]
fn stripped_code_that_only_moved_is_the_same() {
    let sandbox = crate::built_from("", &program());
    sandbox.ok("gcn-ld -s k.o -o k.co");
    sandbox.ok("gcn-ld -s -z separate-code k.o -o new.co");
    assert_ne!(sandbox.read("k.co"), sandbox.read("new.co"));
    assert_eq!(sandbox.ok("gcn-objdump --diff k.co new.co"), "");
}

#[test]
fn a_call_through_an_argument_may_reach_any_function() {
    let source = program().replacen("s_swappc_b64 s[30:31], s[4:5]", "s_swappc_b64 s[30:31], s[0:1]", 1);
    let sandbox = crate::built_from("", &source);
    sandbox.write("new.s", source.replace("s0, 77", "s0, 78"));
    sandbox.ok("gcn-as new.s");
    assert_contains(&differences(&sandbox, "--kernel k k.o new.o"), "changed function g");
}

#[test]
fn the_kind_and_the_symbol_of_each_relocation_are_compared() {
    for change in [("table@rel32@hi", "shared@rel32@hi"), ("shared@gotpcrel32@lo", "shared@rel32@lo")] {
        assert_eq!(changed_lines(&differences(&edited(&[change]), "k.o new.o")).len(), 2);
    }
}

#[test]
fn a_changed_byte_is_a_difference_unless_it_is_padding() {
    let mut random = Random(11);
    for sandbox in [built("calls.s"), crate::built_from("", &program())] {
        let file = sandbox.read("k.co");
        let object = gcn_object::Object::parse(&file).unwrap();
        let mut offsets = Vec::new();
        for name in [".note", ".text", ".rodata", ".data", ".rela.dyn"] {
            let Some(section) = object.section_named(name) else { continue };
            let bytes = section.bytes();
            let start = bytes.as_ptr().addr() - file.as_ptr().addr();
            // The loader overwrites pointers, which are zeros in the file. Code is aligned with `s_nop 0`.
            let is_padding = |at: usize| match name {
                ".text" => bytes[at & !3..][..4] == 0xbf80_0000_u32.to_le_bytes(),
                ".data" | ".note" => bytes[at] == 0,
                _ => false,
            };
            offsets.extend((0..bytes.len()).filter(|&at| !is_padding(at)).map(|at| (name, at, start + at)));
        }
        assert!(offsets.len() > 200);
        for (section, at, offset) in offsets {
            let mut changed = file.clone();
            changed[offset] ^= 1 << random.below(8);
            sandbox.write("new.co", changed);
            let status = sandbox.run("gcn-objdump --diff k.co new.co").status;
            assert!(matches!(status, Some(1 | 2)), "{section}+{at:#x}: {status:?}");
        }
    }
}

/// Two sources that start with the kernel `k` must differ in this text, also with `--kernel`, linked or not.
#[track_caller]
fn assert_differ(old: &str, new: &str, text: &str) {
    let source = |rest: &str| {
        format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n.rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 8\n\
            .amdhsa_next_free_sgpr 32\n.end_amdhsa_kernel\n.text\n.globl k\n.p2align 8\n.type k, @function\nk:\n{rest}\n"
        )
    };
    let sandbox = crate::built_from("", &source(old));
    sandbox.write("new.s", source(new));
    sandbox.ok("gcn-as new.s -o new.o");
    sandbox.ok("gcn-ld --noinhibit-exec new.o -o new.co");
    for arguments in ["k.o new.o", "k.co new.co", "--kernel k k.o new.o", "--kernel k k.co new.co"] {
        assert_contains(&differences(&sandbox, arguments), text);
    }
}

const ADDRESS: &str = "s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, t@rel32@lo+4\ns_addc_u32 s5, s5, t@rel32@hi+12";

#[test]
fn a_kernel_of_nops_is_compared_with_what_it_runs_into() {
    let [f, g] = ["f", "g"].map(|name| format!(".type {name}, @function\n{name}: s_sleep 1\ns_endpgm\n"));
    assert_differ(&format!("s_nop 0\n{f}{g}"), &format!("s_nop 0\n{g}{f}"), "runs into g");
    assert_differ(&format!("s_nop 0\n{f}"), &format!("s_nop 0\n{}", f.replace('1', "2")), "changed function f");
}

#[test]
fn a_load_beyond_its_variable_is_compared_with_what_it_reaches() {
    let variable = |name: &str, value: u32| format!(".type {name}, @object\n{name}: .long {value}\n.size {name}, 4\n");
    for (load, [before, after]) in [
        ("s_load_dword s6, s[4:5], 4", [1, 2]),
        ("s_load_dwordx2 s[4:5], s[4:5], 0", [1, 2]),
        ("global_load_dword v1, v0, s[4:5] offset:-4", [2, 1]),
    ] {
        let source = |a, u| {
            format!(
                "{ADDRESS}\n{load}\ns_endpgm\n.rodata\n{}{}{}",
                variable("a", a),
                variable("t", 1),
                variable("u", u)
            )
        };
        assert_differ(&source(1, 1), &source(before, after), "changed data");
    }
}

#[test]
fn words_in_code_that_look_like_padding_are_compared_if_an_address_leads_to_them() {
    let source = |word| format!("{ADDRESS}\ns_load_dword s6, s[4:5], 0\ns_endpgm\nt: .long 0, {word}");
    assert_differ(&source("0xbf800000"), &source("0"), "{2 x 0x0}");
}

#[test]
fn symbols_in_no_section_are_compared() {
    for [old, new] in [
        [".amdgpu_lds n, 4, 4\n.long n", ".amdgpu_lds n, 64, 4\n.long n"],
        [".comm n, 4, 4", ".comm n, 4, 16"],
        [".globl n\n.set n, 2", ".globl n\n.set n, 12"],
    ] {
        let sandbox = Sandbox::new();
        for (name, source) in [("old", old), ("new", new)] {
            sandbox.run_with_input(&format!("gcn-as --mcpu=gfx900 - -o {name}.o"), source.as_bytes()).expect_status(0);
        }
        assert_contains(&differences(&sandbox, "old.o new.o"), "changed data n");
    }
}
