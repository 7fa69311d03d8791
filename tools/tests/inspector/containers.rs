use crate::support::{Sandbox, assert_contains};
use crate::{built, instructions, items, json};

/// `k.co` for gfx90a and `old.co` for gfx900, in `plain.hsaco` and `packed.hsaco`.
fn bundles() -> Sandbox {
    let sandbox = built("calls.s");
    sandbox.write("old.s", ".globl f\nf: s_nop 3\n");
    sandbox.ok("gcn-as --mcpu=gfx900 old.s -o old.o");
    sandbox.ok("gcn-ld old.o -o old.co");
    sandbox.ok("gcn-ld --bundle old.co k.co -o plain.hsaco");
    sandbox.ok("gcn-ld --bundle --compress old.co k.co -o packed.hsaco");
    sandbox
}

#[test]
fn a_container_lists_its_code_objects() {
    let sandbox = bundles();
    assert_contains(&sandbox.ok("gcn-objdump plain.hsaco"), "    1  gfx90a:xnack-  v6 ");
    assert_contains(&sandbox.ok("gcn-objdump packed.hsaco"), "compressed  hipv4-amdgcn-amd-amdhsa--gfx900\n");
    let listed = &json(&sandbox, "plain.hsaco")[1];
    let [offset, size] = ["offset", "size"].map(|key| listed[key].as_u64().unwrap() as usize);
    assert_eq!(sandbox.read("plain.hsaco")[offset..][..size], sandbox.read("k.co"));
}

#[test]
fn views_work_on_the_selection() {
    let sandbox = bundles();
    sandbox.write("both", [sandbox.read("plain.hsaco"), sandbox.read("packed.hsaco")].concat());
    for (selection, expected) in [
        ("--target gfx900", &[0, 2][..]),
        ("--target gfx90a", &[1, 3]),
        ("--arch-name gfx90a", &[1, 3]),
        ("--arch-name amdgcn", &[0, 1, 2, 3]),
        ("--target gfx90a:xnack-", &[1, 3]),
        ("--target amdgpu9.0a-amd-amdhsa-unknown-gfx90a", &[1, 3]),
        ("--target 'gfx9*' --index 0,3", &[0, 3]),
        ("--kernel 'sc?le'", &[1, 3]),
    ] {
        let found = json(&sandbox, &format!("--list {selection} both"));
        assert_eq!(items(&found).iter().map(|it| it["index"].as_u64().unwrap()).collect::<Vec<_>>(), expected);
    }
    assert_eq!(instructions(&sandbox.ok("gcn-objdump --target gfx900 both")), ["s_nop 3", "s_nop 3"]);
    assert_eq!(sandbox.ok("gcn-objdump -d --threads 1 both"), sandbox.ok("gcn-objdump -d --threads 3 both"));
    assert_eq!(sandbox.ok("gcn-objdump --emit-asm --index 3 both"), sandbox.ok("gcn-objdump --emit-asm k.co"));
    assert_contains(&sandbox.fails("gcn-objdump --emit-asm both"), "4 code objects are selected");
    assert_contains(&sandbox.fails("gcn-objdump --target gfx90a:xnack+ both"), "has code for gfx900, gfx90a:xnack-");
}

#[test]
fn extraction_gives_the_elf_files() {
    let sandbox = bundles();
    let paths = sandbox.ok("gcn-objdump --extract out packed.hsaco");
    assert_eq!(paths, "out/packed.hsaco-0-gfx900.co\nout/packed.hsaco-1-gfx90a_xnack-.co\n");
    assert_eq!(sandbox.read("out/packed.hsaco-1-gfx90a_xnack-.co"), sandbox.read("k.co"));
    sandbox.ok("gcn-objdump --extract out --emit-asm packed.hsaco");
    assert_contains(&sandbox.read_text("out/packed.hsaco-0-gfx900.s"), "f:\n\ts_nop 3\n");

    let report = sandbox.ok("gcn-objdump --offloading packed.hsaco");
    assert_contains(&report, "Extracting offload bundle: packed.hsaco.0.hipv4-amdgcn-amd-amdhsa--gfx900\n");
    assert_eq!(sandbox.read("packed.hsaco.0.hipv4-amdgcn-amd-amdhsa--gfx900"), sandbox.read("old.co"));
}

/// `plain.hsaco`, with the first copy of some bytes replaced.
fn altered(sandbox: &Sandbox, old: &[u8], new: &[u8]) {
    let mut bundle = sandbox.read("plain.hsaco");
    let start = bundle.windows(old.len()).position(|window| window == old).unwrap();
    bundle[start..][..new.len()].copy_from_slice(new);
    sandbox.write("odd", bundle);
}

#[test]
fn an_entry_id_cannot_choose_the_path() {
    let sandbox = bundles();
    altered(&sandbox, b"hipv4-amdgcn", b"/../../\x1b[2J/");
    for flags in ["--offloading", "--extract ."] {
        let paths = sandbox.ok(&format!("gcn-objdump {flags} odd"));
        assert!(!paths.contains("/..") && !paths.contains('\x1b'), "{paths}");
    }
}

#[test]
fn one_damaged_object_does_not_hide_the_others() {
    let sandbox = bundles();
    let mut header = sandbox.read("old.co")[..64].to_vec();
    let intact = header.clone();
    header[40..48].fill(0x7f);
    altered(&sandbox, &intact, &header);
    let outcome = sandbox.run("gcn-objdump -d odd").expect_status(1);
    assert_contains(&outcome.stderr, "error: odd(0: hipv4-amdgcn-amd-amdhsa--gfx900): ");
    assert_contains(&outcome.text(), "<far>:");
}

#[test]
fn bad_input_gets_a_message_and_keeps_the_output() {
    let sandbox = built("calls.s");
    sandbox.write("out", "earlier");
    assert_contains(&sandbox.fails("gcn-objdump k.s -o out"), "k.s: not a code object");
    assert_contains(&sandbox.fails("gcn-objdump . -o out"), "cannot read .");
    assert_eq!(sandbox.read_text("out"), "earlier");
    assert_contains(&sandbox.fails("gcn-objdump --emit-asm k.co -o k.co"), "is also an input");
}

/// A version 3 bundle whose zstd frame has this window and really holds `blocks` times 128 KiB.
fn lying_bundle(claimed: u64, window_power: u8, blocks: usize) -> Vec<u8> {
    let run_of_zeros = (128 << 10 << 3 | 2_u32).to_le_bytes();
    let frame =
        [&[0x28, 0xb5, 0x2f, 0xfd, 0, (window_power - 10) << 3], &*run_of_zeros.repeat(blocks), &[1, 0, 0]].concat();
    let sizes = [frame.len() as u64 + 32, claimed, 0].map(u64::to_le_bytes);
    [b"CCOB\x03\0\x01\0", sizes.as_flattened(), &frame].concat()
}

#[test]
#[cfg(target_os = "linux")]
fn a_bundle_that_lies_about_its_size_ends_in_an_error_under_a_memory_cap() {
    const TEN_GIGABYTES: usize = 80_000;
    let sandbox = Sandbox::new();
    for (bundle, message) in [
        (lying_bundle(1 << 40, 20, 1), "the limit is"),
        (lying_bundle(4_000_000_000, 20, 1), "but holds 131072"),
        (lying_bundle(100, 20, TEN_GIGABYTES), "but holds more"),
        (lying_bundle(100, 31, TEN_GIGABYTES), "window"),
        (lying_bundle(4_000_000_000, 20, TEN_GIGABYTES), "out of memory"),
        (lying_bundle(4_000_000_000, 31, TEN_GIGABYTES), "out of memory"),
    ] {
        sandbox.write("lie", bundle);
        assert_contains(&sandbox.fails("sh -c 'ulimit -v 2000000; ulimit -t 5; gcn-objdump lie'"), message);
    }
}

#[test]
fn an_entry_that_is_no_code_object_has_the_target_of_its_id() {
    let sandbox = Sandbox::new();
    let ids = [
        "hip-amdgpu9.42-amd-amdhsa--",
        "hip-amdgpu9.0a-amd-amdhsa-unknown-gfx90a:xnack+",
        "hip-amdgcn-amd-amdhsa-gfx900",
    ];
    sandbox.write("bitcode", gcn_container::bundle::write(&ids.map(|id| (id.into(), &b"BC\xc0\xde"[..]))));
    let targets: Vec<_> = items(&json(&sandbox, "bitcode")).iter().map(|it| it["target"].clone()).collect();
    assert_eq!(targets, ["gfx942", "gfx90a:xnack+", "gfx900"]);
}
