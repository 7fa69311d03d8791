//! The files and the generators that `gcn-run` takes buffers from.

use crate::support::assert_contains;
use crate::*;

/// With `idle.s`, which leaves its two buffers as they are.
fn with_idle() -> Sandbox {
    let sandbox = Sandbox::new();
    let source = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n\
                  .gcn_kernel idle, workgroup_size=1\n.arg a, global\n.arg b, global\ns_endpgm\n.end_gcn_kernel";
    sandbox.write("idle.s", source);
    sandbox.ok("gcn-as --shared idle.s -o idle.co");
    sandbox
}

fn printed(sandbox: &Sandbox, value: &str) -> String {
    sandbox.ok(&format!("gcn-run idle.co '{value}' null --print a"))
}

fn npy(descr: &str, order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{:117}\n", format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}"));
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), data].concat()
}

#[test]
fn generators_give_their_elements() {
    let sandbox = with_idle();
    for (value, expected) in [
        ("zeros(f32,2x3)", "f32[2x3]\n0.0 0.0 0.0\n0.0 0.0 0.0"),
        ("zeros(u8,0)", "u8[0]"),
        ("ones(bf16, 2)", "bf16[2]\n1.0 1.0"),
        ("full(i16,0x2,-7)", "i16[2]\n-7 -7"),
        ("range(u64,10)", "u64[10]\n0 1 2 3 4 5 6 7\n8 9"),
        ("range(f16,3,0.1,0.1)", "f16[3]\n0.1 0.2 0.3"),
        ("list(f64,1e300,-inf,nan)", "f64[3]\n1e300 -inf NaN"),
        // The first numbers of SplitMix64 for this seed.
        ("random(u64,2,1234567)", "u64[2]\n6457827717110365317 3203168211198807973"),
    ] {
        assert_eq!(printed(&sandbox, value), format!("a: {expected}\n"));
    }
    for (value, expected) in [
        ("zeros(f33,4)", "none of the types"),
        ("zero(f32,4)", "none of zeros, ones"),
        ("zeros(f32)", "write zeros(f32,4096)"),
        ("zeros(f32,-1)", "not a whole number"),
        ("zeros(f64,4294967296x4294967296)", "too many"),
        ("full(u8,4,256)", "256 does not fit u8"),
        ("list(i32,1.5)", "1.5 does not fit i32"),
        ("0=x.npy", "write +0=x.npy"),
    ] {
        assert_contains(&sandbox.run(&format!("gcn-run idle.co '{value}' null")).expect_status(2).stderr, expected);
    }
    assert_contains(&sandbox.fails("gcn-run idle.co 'range(u8,257)' null"), "256 does not fit u8");
    assert_contains(&sandbox.fails("gcn-run idle.co 'zeros(u8,0x7000000000000000)' null"), "there is no memory");
}

#[test]
fn random_numbers_keep_to_their_bounds_and_differ_by_argument() {
    let sandbox = with_idle();
    let numbers = |value| -> Vec<f64> {
        printed(&sandbox, value).split_whitespace().skip(2).map(|word| word.parse().unwrap()).collect()
    };
    for (value, low, high) in [("random(bf16,4000)", 0.0, 1.0), ("random(i8,4000,1,-3,5)", -3.0, 5.0)] {
        let all = numbers(value);
        assert!(all.iter().all(|number| (low..high).contains(number)), "{value}");
        assert!(
            all.iter().any(|&it| it < low + 0.01) && all.iter().any(|&it| it > low + 0.85 * (high - low)),
            "{value}"
        );
    }
    sandbox.ok("gcn-run idle.co 'random(f32,4)' 'random(f32,4)' --save a=a.bin --save b=b.bin");
    assert_ne!(sandbox.read("a.bin"), sandbox.read("b.bin"));
}

#[test]
fn npy_files_are_read_as_numpy_shows_them() {
    let sandbox = with_idle();
    for (file, expected) in [
        (npy("'<i2'", "False", "(2,)", &[1, 0, 0xff, 0xff]), "i16[2]\n1 -1"),
        (npy("'>i2'", "False", "(2,)", &[0, 1, 1, 0]), "i16[2]\n1 256"),
        (npy("'|u1'", "True", "(2, 3)", &[1, 4, 2, 5, 3, 6]), "u8[2x3]\n1 2 3\n4 5 6"),
        (npy("'|b1'", "False", "(2L,)", &[1, 0]), "u8[2]\n1 0"),
        (npy("'<V2'", "False", "()", &[0xc0, 0x3f]), "bf16[]\n1.5"),
        (npy("'<c8'", "False", "(1,)", &[0, 0, 0x80, 0x3f, 0, 0, 0, 0x40]), "f32[1x2]\n1.0 2.0"),
    ] {
        sandbox.write("x.npy", file);
        assert_eq!(printed(&sandbox, "x.npy"), format!("a: {expected}\n"));
    }
    for (name, file, expected) in [
        ("x.npy", npy("'<f4'", "False", "(2,)", &[0; 7]), "7 bytes of data are not what the shape [2] needs"),
        ("x.npy", npy("'<f4'", "False", "(4294967296, 4294967296)", &[]), "are not what the shape"),
        ("x.npy", npy("'|O'", "False", "(1,)", &[0; 8]), "its type `|O`"),
        ("x.npy", npy("[('a', '<f4')]", "False", "(1,)", &[0; 4]), "it holds structs"),
        ("x.npy", b"1 2 3".to_vec(), "no sound .npy header"),
        ("x.csv", b"1,2,3".to_vec(), ".csv is not read"),
    ] {
        sandbox.write(name, file);
        assert_contains(&sandbox.fails(&format!("gcn-run idle.co {name} null")), expected);
    }
}

#[test]
fn buffers_are_saved_as_npy_or_as_bytes() {
    let sandbox = with_idle();
    sandbox.ok("gcn-run idle.co 'range(i16,1x2,1)' 'list(f16,1)' --save a=a.npy --save 1=b.bin");
    assert_eq!(sandbox.read("a.npy"), npy("'<i2'", "False", "(1, 2)", &[1, 0, 2, 0]));
    assert_eq!(printed(&sandbox, "b.bin"), "a: 2 raw bytes\n0 60\n");
    assert_eq!(printed(&sandbox, "raw(f16,b.bin)"), "a: f16[1]\n1.0\n");
    assert_contains(&sandbox.fails("gcn-run idle.co 'raw(f32,b.bin)' null"), "2 bytes are no whole number of f32");
    assert_eq!(sandbox.run_with_input("gcn-run idle.co - null --save a=-", b"abc").expect_status(0).stdout, b"abc");
}

#[test]
fn no_mismatch_passes_silently() {
    let sandbox = with_idle();
    let compare = |found: &str, expected: &str, more: &str| {
        sandbox.run(&format!("gcn-run idle.co '{found}' null --expect 'a={expected}' {more}"))
    };
    for (found, expected, more) in [
        ("list(f32,1,-0.0,inf)", "list(f32,1,0,inf)", ""),
        ("list(f32,1000.5,0.0005)", "list(f32,1000,0)", "--tolerance 1e-3"),
    ] {
        assert_eq!(compare(found, expected, more).expect_status(0).stderr, "");
    }
    for (found, expected, more, message) in [
        ("list(f32,1,2,4)", "list(f32,1,2.5,3)", "", "in 2 of 3 elements, by up to 1.0 at [2]"),
        ("list(f32,1002)", "list(f32,1000)", "--tolerance 1e-3", "[0] is 1002.0, not 1000.0"),
        ("list(f32,nan)", "list(f32,1)", "--tolerance 1e30", "[0] is NaN, not 1.0"),
        ("list(f32,1)", "list(f32,nan)", "--tolerance 1e30", "[0] is 1.0, not NaN"),
        ("list(f32,1)", "list(f32,inf)", "--tolerance 1", "[0] is 1.0, not inf"),
        ("list(u64,18446744073709551615)", "list(u64,18446744073709551614)", "--tolerance 1", "in 1 of 1"),
        ("zeros(f32,4)", "zeros(i32,4)", "", "`a` is f32[4], but zeros(i32,4) is i32[4]"),
        ("zeros(f32,4)", "zeros(f32,2x2)", "", "is f32[2x2]"),
        ("zeros(f32,4)", "0", "", "only with a file or a generator"),
    ] {
        assert_contains(&compare(found, expected, more).expect_status(1).stderr, message);
    }
    assert_contains(
        &compare("list(f16,nan,1)", "list(f16,nan,1)", "").expect_status(0).stderr,
        "1 of 2 elements are NaN in both",
    );
}
