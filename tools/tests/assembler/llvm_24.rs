//! LLVM 24, and Triton, which carries it.

use crate::support::{Sandbox, assert_contains, reference, testdata};
use crate::{Case, cases, errors_of, object_of, text_of};

#[test]
fn the_triple_the_processor_or_an_option_selects_its_bytes() {
    let line = "v_mul_lo_u32 v2, v26, s8";
    for (flags, first_line, last_byte) in [
        ("--mcpu=gfx1100", "", 0),
        ("--mcpu=gfx1100 --syntax=llvm-24", "", 2),
        ("--triple=amdgpu11.00-amd-amdhsa", "", 2),
        ("--mcpu=gfx1100", ".amdgcn_target \"amdgpu11-amd-amdhsa--gfx1100\"", 2),
        ("--mcpu=gfx1100", ".gcn_syntax llvm-24", 2),
        ("--mcpu=gfx1170", "", 2),
        ("--mcpu=gfx1170 --syntax=llvm-22", "", 0),
    ] {
        assert_eq!(text_of(flags, &format!("{first_line}\n{line}"))[7], last_byte, "{flags} {first_line}");
    }
    let flags = |architecture| {
        object_of("", &format!(".amdgcn_target \"{architecture}-amd-amdhsa--gfx1250\""))[48..50].to_vec()
    };
    assert_eq!([flags("amdgcn"), flags("amdgpu12.50")], [[0x49, 5], [0x49, 4]]);
    assert_contains(&errors_of("", ".amdgcn_target \"amdgpu9.50-amd-amdhsa--gfx942\""), "`amdgpu9.42`");
    assert_contains(&errors_of("", ".amdgcn_target \"amdgpu12.50-amd-amdhsa--gfx1250:xnack-\""), "always replays");
}

#[test]
#[ignore = "needs Triton"]
fn its_cases_give_its_objects() {
    let (sandbox, cases) = cases("llvm-24");
    for Case { name, flags } in cases {
        sandbox.ok(&format!("gcn-as {flags} {name}.s"));
        sandbox.ok(&format!("{} {flags} {name}.s -o llvm.o", reference("llvm_24_mc.py")));
        sandbox.assert_same_object(&format!("{name}.o"), "llvm.o");
    }
}

#[test]
#[ignore = "needs Triton"]
fn the_new_processors_get_its_descriptors() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.s",
        crate::defaults::kernel("", ".amdhsa_next_free_vgpr 70\n.amdhsa_inst_pref_size instprefsize(9000)"),
    );
    for processor in gcn_isa::Processor::all().filter(|processor| processor.has(gcn_isa::Feature::AfterLlvm22)) {
        sandbox.ok(&format!("gcn-as --mcpu={processor} k.s"));
        sandbox.ok(&format!("{} --mcpu={processor} k.s -o llvm.o", reference("llvm_24_mc.py")));
        sandbox.assert_same_object("k.o", "llvm.o");
    }
}

/// Triton's kernels give Triton's code objects, list cleanly, and come back from recovered source.
fn check_triton(processor: &str) {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("env TRITON_CACHE_DIR=cache python3 -B {} {processor} .", testdata("triton/kernels.py")));
    for name in ["product", "attention", "reduction", "scan", "atomics"] {
        assert_eq!(sandbox.run(&format!("gcn-as --shared {name}.s")).expect_status(0).stderr, "");
        sandbox.assert_same_object(&format!("{name}.co"), &format!("{name}.hsaco"));
        let listing = sandbox.ok(&format!("gcn-objdump -d {name}.hsaco"));
        assert!(
            listing.contains("s_endpgm") && !listing.contains("stray_bits") && !listing.contains(".long"),
            "{listing}"
        );
        sandbox.ok(&format!("gcn-objdump --emit-asm {name}.hsaco -o recovered.s"));
        sandbox.ok("gcn-as --shared recovered.s");
        let loaded = |file: &str| {
            let bytes = sandbox.read(file);
            let object = gcn_object::Object::parse(&bytes).unwrap();
            (
                object.header.flags,
                [".text", ".rodata", ".note"].map(|section| object.section_named(section).unwrap().bytes().to_vec()),
            )
        };
        assert!(loaded("recovered.co") == loaded(&format!("{name}.hsaco")), "{name} does not come back");
    }
}

#[test]
#[ignore = "needs Triton"]
fn tritons_kernels_for_cdna() {
    ["gfx90a", "gfx942", "gfx950"].into_iter().for_each(check_triton);
}

#[test]
#[ignore = "needs Triton"]
fn tritons_kernels_for_gfx11_and_gfx12() {
    ["gfx1100", "gfx1170", "gfx1201", "gfx1250"].into_iter().for_each(check_triton);
}
