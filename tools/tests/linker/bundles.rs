//! `--bundle`.

use crate::support::assert_contains;
use crate::*;

const TARGETS: [&str; 3] = ["gfx90a:xnack+", "gfx90a:xnack-", "gfx1100"];

/// `a.co`, `b.co` and `c.co` for the three targets, and `d.co` for any gfx90a.
fn with_code_objects() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", ".rept 1000\ns_nop 0\n.endr");
    for (name, target) in ('a'..).zip(TARGETS.into_iter().chain(["gfx90a"])) {
        sandbox.ok(&format!("gcn-as --mcpu={target} k.s -o {name}.o"));
        sandbox.ok(&format!("gcn-ld {name}.o -o {name}.co"));
    }
    sandbox
}

#[test]
fn a_bundle_holds_each_object_under_its_target() {
    let sandbox = with_code_objects();
    let [plain, compressed] =
        ["", "--compress"].map(|option| link(&sandbox, &format!("--bundle {option} a.co b.co c.co")));
    assert!(compressed.len() < plain.len() / 4);
    for bundle in [plain, compressed] {
        let parts = gcn_container::parts(&bundle, 1 << 20).unwrap();
        let unpacked = parts[0].unpack(1 << 20).unwrap();
        let entries = unpacked.entries().unwrap();
        assert_eq!(entries[1..].iter().map(|entry| entry.target().unwrap()).collect::<Vec<_>>(), TARGETS);
        assert_eq!((entries[3].bytes, entries[3].offset % 4096), (&sandbox.read("c.co")[..], 0));
    }
}

#[test]
fn a_device_must_have_one_choice_only() {
    let sandbox = with_code_objects();
    assert_contains(&sandbox.fails("gcn-ld --bundle c.co c.co"), "cannot share a bundle");
    assert_contains(&sandbox.fails("gcn-ld --bundle a.co d.co"), "a.co (gfx90a:xnack+) and d.co (gfx90a)");
    assert_contains(&sandbox.fails("gcn-ld --bundle a.o"), "not linked yet");
}

#[test]
#[ignore = "needs LLVM"]
fn clang_reads_our_bundles_and_we_read_its() {
    let sandbox = with_code_objects();
    let id = "hipv4-amdgcn-amd-amdhsa--gfx1100";
    // Each compressor writes a right hash, under each version of the header.
    for (release, version, option) in [(22, 2, ""), (22, 2, "--compress"), (22, 3, "--compress"), (19, 2, "--compress")]
    {
        let bundler =
            format!("env COMPRESSED_BUNDLE_FORMAT_VERSION={version} clang-offload-bundler-{release} --type=o");
        sandbox.ok(&format!("gcn-ld --bundle {option} a.co b.co c.co -o ours"));
        sandbox.ok(&format!("{bundler} --unbundle --input=ours --targets={id} --output=out.co"));
        assert_eq!(sandbox.read("out.co"), sandbox.read("c.co"));

        let inputs = format!("--targets=host-x86_64-unknown-linux-gnu,{id} --input=/dev/null --input=c.co");
        sandbox.ok(&format!("{bundler} {option} {inputs} --output=theirs"));
        let theirs = sandbox.read("theirs");
        assert!(option.is_empty() || theirs[4] == version && theirs[8 * usize::from(version)..][..8] != [0; 8]);
        let parts = gcn_container::parts(&theirs, 1 << 20).unwrap();
        assert_eq!(parts[0].unpack(1 << 20).unwrap().entries().unwrap()[1].bytes, sandbox.read("c.co"));
    }
}

#[test]
fn a_flipped_bit_in_a_compressed_bundle_is_an_error() {
    let sandbox = with_code_objects();
    let sound = link(&sandbox, "--bundle --compress c.co");
    let listing = sandbox.run_with_input("gcn-objdump -s -", &sound).expect_status(0).stdout;
    let mut refusals = String::new();
    for at in (16..sound.len()).step_by(11) {
        let mut damaged = sound.clone();
        damaged[at] ^= 1 << (at % 8);
        let outcome = sandbox.run_with_input("gcn-objdump -s -", &damaged);
        assert!(outcome.status == Some(1) && outcome.stdout.is_empty() || outcome.stdout == listing, "byte {at}");
        refusals += &outcome.stderr;
    }
    assert_contains(&refusals, "the hash in its header does not match");
}

#[test]
fn version_2_is_for_the_target_of_its_isa_note() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", ".hsa_code_object_version 2,1\n.hsa_code_object_isa\ns_endpgm");
    sandbox.ok("gcn-as --mcpu=gfx906 --shared k.s -o k.co");
    sandbox.ok("gcn-ld --bundle k.co -o k.hsaco");
    let target = "gfx906:sramecc-:xnack+";
    assert_contains(&sandbox.ok("gcn-objdump k.hsaco"), &format!("  hip-amdgcn-amd-amdhsa--{target}\n"));
    assert_contains(&sandbox.ok(&format!("gcn-objdump --target {target} k.hsaco")), &format!("amdhsa--{target}\n"));
}

#[test]
fn a_table_that_hip_cannot_read_is_refused() {
    let sandbox = Sandbox::new();
    let mut names = Vec::new();
    for processor in gcn_isa::Processor::all() {
        let settings: &[&str] = if processor.name().starts_with("gfx9") { &[":xnack+", ":xnack-"] } else { &[""] };
        for setting in settings {
            let options = gcn_toolchain::AssembleOptions::for_target(format!("{processor}{setting}"));
            let name = format!("{}.co", names.len());
            sandbox.write(&name, gcn_toolchain::build("s_endpgm", &options).unwrap().bytes);
            names.push(name);
        }
    }
    assert_contains(&sandbox.fails(&format!("gcn-ld --bundle {}", names.join(" "))), "pass `--compress`");
    let compressed = link(&sandbox, &format!("--bundle --compress {}", names.join(" ")));
    assert_eq!(gcn_toolchain::inspect(&compressed).unwrap().len(), names.len());
}

#[test]
fn a_damaged_entry_is_an_error() {
    let sandbox = with_code_objects();
    let bundle = link(&sandbox, "--bundle a.co c.co");
    let start = bundle.windows(4).position(|magic| magic == b"\x7fELF").unwrap();
    const MACHINE_FIELD: usize = 18;
    for offset in [1, MACHINE_FIELD] {
        let mut damaged = bundle.clone();
        damaged[start + offset] ^= 1;
        sandbox.write("damaged", &damaged);
        for view in ["--list", "-d", "--check", "--json --kernels", "--extract out"] {
            assert_contains(&sandbox.fails(&format!("gcn-objdump {view} damaged")), "the entry is damaged");
        }
        sandbox.run("gcn-objdump --diff damaged damaged").expect_status(2);
        assert_contains(&sandbox.fails("gcn-ld --replace-in damaged c.co"), "the entry is damaged");
        assert_contains(
            &gcn_toolchain::inspect(&damaged).unwrap_err().to_string(),
            "code object 0: the entry is damaged",
        );
        assert_contains(&sandbox.ok("gcn-objdump -d --target gfx1100 damaged"), "s_nop");
    }
}

#[test]
fn a_damaged_entry_of_a_kpack_archive_is_an_error() {
    let archive = std::fs::read(testdata("linker/twice.kpack")).unwrap();
    let part = &gcn_container::parts(&archive, 1 << 20).unwrap()[0];
    let damaged = gcn_container::replace(&archive, part, 0, b"\x7fELG and so on", 1 << 20).unwrap().to_vec();
    assert_contains(&gcn_toolchain::inspect(&damaged).unwrap_err().to_string(), "the entry is damaged");
    Sandbox::new().run_with_input("gcn-objdump --kernels -", &damaged).expect_status(1);
}
