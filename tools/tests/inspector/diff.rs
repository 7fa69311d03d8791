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
