//! Comparisons with LLVM, and real binaries.

use crate::source::{assert_comes_back, assert_survives_insertion};
use crate::support::{Sandbox, assert_contains, testdata};
use crate::{Random, items, json};
use gcn_hsa::{Descriptor, DescriptorBuilder, DescriptorRules};
use gcn_isa::{Processor, Target, TargetId};
use gcn_object::Object;

const TARGETS: [&str; 15] = [
    "gfx600",
    "gfx700",
    "gfx802",
    "gfx803",
    "gfx900",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1010",
    "gfx1030 -mwavefrontsize64",
    "gfx1100",
    "gfx1102 -mcumode",
    "gfx1201",
    "gfx1250",
];

fn compile(sandbox: &Sandbox, target: &str, flags: &str) {
    let source = testdata("inspector/kernels.cl");
    let standard = if target == "gfx600" {
        "-cl-std=CL3.0 -cl-ext=+__opencl_c_program_scope_global_variables"
    } else {
        "-cl-std=CL2.0"
    };
    let standard = standard.replace("-cl-ext", "-Xclang -cl-ext");
    sandbox
        .ok(&format!("clang-22 --target=amdgcn-amd-amdhsa -mcpu={target} -nogpulib {standard} -O2 {flags} '{source}'"));
}

#[test]
#[ignore = "needs LLVM"]
fn occupancy_is_clangs() {
    let sandbox = Sandbox::new();
    for target in TARGETS {
        compile(&sandbox, target, "-S -o k.s");
        compile(&sandbox, target, "-c -o k.o");
        let source = sandbox.read_text("k.s");
        let report = json(&sandbox, "k.o");
        let mut compared = 0;
        for kernel in items(&report[0]["kernels"]) {
            let name = kernel["name"].as_str().unwrap();
            let after = source.split_once(&format!(".amdhsa_kernel {name}\n")).unwrap().1;
            let comment = after.split_once("; Occupancy: ").unwrap().1.lines().next().unwrap();
            // For a kernel that calls, the comment is an expression.
            if let Ok(expected) = comment.parse::<u64>() {
                // clang 22 divides by the LDS that a kernel asks for, and not by the whole granules that it gets.
                let granule =
                    Processor::from_name(target.split([' ', ':']).next().unwrap()).unwrap().lds_allocation_granule();
                let is_rounded = !kernel["lds_bytes"].as_u64().unwrap().is_multiple_of(granule.into());
                let ours = kernel["occupancy"].as_u64().unwrap();
                assert!(
                    ours == expected || is_rounded && (expected - 1..expected).contains(&ours),
                    "{name} on {target}"
                );
                compared += 1;
            }
        }
        assert!(compared >= 24, "{compared} on {target}");
    }
}

#[track_caller]
fn assert_listed_as_by_llvm(sandbox: &Sandbox, arguments: &str, features: &str) -> String {
    let ours = sandbox.ok(&format!("gcn-objdump {arguments}"));
    let theirs = sandbox.ok(&format!("llvm-objdump-22 {features} {arguments}"));
    assert_eq!(ours.lines().zip(theirs.lines()).find(|(a, b)| a != b), None, "{arguments}");
    assert_eq!(ours.len(), theirs.len());
    ours
}

#[test]
#[ignore = "needs LLVM"]
fn odd_branches_are_symbolized_as_by_llvm() {
    let sandbox = crate::built("branches.s");
    for arguments in ["-dr k.o", "-d k.co", "-dz --no-leading-addr k.co", "-d --start-address=8 --stop-address=60 k.o"]
    {
        assert_contains(
            &assert_listed_as_by_llvm(&sandbox, &format!("--symbolize-operands {arguments}"), ""),
            "s_branch L",
        );
    }
}

#[test]
#[ignore = "needs LLVM"]
fn compiled_kernels_are_listed_as_by_llvm_and_come_back() {
    let sandbox = Sandbox::new();
    for target in TARGETS {
        compile(&sandbox, target, "-g -c -o k.o");
        sandbox.ok("ld.lld-22 -shared k.o -o k.co");
        let features = if target.ends_with("64") { "--mattr=+wavefrontsize64" } else { "" };
        // In an object, LLVM's -l takes variables at the same offset for the function.
        for (file, views) in [("k.o", "-xsd"), ("k.co", "-xTRsdl")] {
            let views = if ["gfx600", "gfx700"].contains(&target) { "-htrs" } else { views };
            for flags in ["", "--symbolize-operands"] {
                let listing = assert_listed_as_by_llvm(&sandbox, &format!("{views} {flags} {file}"), features);
                assert_eq!(listing.contains(" <L1>:\n"), views.contains('d') && !flags.is_empty(), "{target}");
            }
            assert_eq!(assert_comes_back(&sandbox, file), "");
        }
        sandbox.assert_same_object("again.co", "k.co");
        assert!(assert_survives_insertion(&sandbox, "k.co") > 30);
        assert_eq!(crate::edits::lines(&sandbox, "again.co"), crate::edits::lines(&sandbox, "k.co"));
        assert_contains(&sandbox.ok("llvm-objdump-22 -dl --mcpu=gfx900 again.co"), "kernels.cl:");
        assert_comes_back(&sandbox, "k.o");
        sandbox.assert_same_object("again.o", "k.o");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn other_layouts_come_back() {
    let sandbox = crate::built("calls.s");
    for flags in ["--build-id", "--hash-style=gnu", "--hash-style=sysv", "-soname libk.so.1", "-z separate-code", "-s"]
    {
        sandbox.ok(&format!("ld.lld-22 -shared {flags} k.o -o k.co"));
        sandbox.ok("gcn-objdump --emit-asm k.co -o again.s");
        sandbox.ok("gcn-as again.s -o again.o");
        sandbox.ok("gcn-ld again.o -o again.co");
        let contents = |file| {
            let object = json(&sandbox, &format!("-s -j .text -j .rodata -j .data -j .note {file}"));
            items(&object[0]["sections"]).iter().map(|section| section["contents"].clone()).collect::<Vec<_>>()
        };
        assert_eq!(contents("again.co"), contents("k.co"), "{flags}");
    }
}

#[test]
#[ignore = "needs librocrand1"]
fn rocrand_comes_back() {
    let sandbox = Sandbox::new();
    let library = crate::library(&sandbox, "rocrand");
    let paths = sandbox.ok(&format!("gcn-objdump --extract out {library}"));
    assert_eq!(paths.lines().count(), 7);
    for path in paths.lines() {
        assert_eq!(assert_comes_back(&sandbox, path), "");
        let source = &json(&sandbox, &format!("--emit-asm {path}"))[0]["source"];
        let [all, raw] = ["instruction_count", "raw_instruction_count"].map(|key| source[key].as_u64().unwrap());
        assert!(raw * 100 < all, "{raw} of {all} in {path}");
        let text = source["text"].as_str().unwrap();
        assert!(text.contains(".amdgpu_metadata") && !text.contains("; No block"), "{path}");
    }
    assert!(assert_survives_insertion(&sandbox, paths.lines().next().unwrap()) > 1000);
}

#[test]
#[ignore = "needs LLVM"]
fn random_descriptor_blocks_agree_with_llvm() {
    const RULES: DescriptorRules = DescriptorRules::V4AndLater;
    let sandbox = Sandbox::new();
    let mut random = Random(0xb10c);
    let is_known =
        |it: &Processor| !["gfx940", "gfx941"].contains(&it.name()) && !it.has(gcn_isa::Feature::AfterLlvm22);
    for processor in Processor::all().filter(is_known) {
        let id = TargetId::new(processor);
        let mut blank = [0; Descriptor::SIZE];
        blank[48..50].copy_from_slice(&(11_u16 << 6).to_le_bytes());
        let all = Descriptor::read(&blank, processor).unwrap().directives(id, RULES, 0).unwrap();
        let (mut source, mut expected, mut refused) = (String::from(".rodata\n"), Vec::<u8>::new(), Vec::new());
        for kernel in 0..300 {
            let mut builder = DescriptorBuilder::new(Target::new(id), RULES);
            let (mut block, mut is_valid) = (format!(".amdhsa_kernel k{kernel}\n"), true);
            for field in all.iter().map(|line| line.field).filter(|field| field.name().starts_with(".amdhsa")) {
                let value = match field.name() {
                    ".amdhsa_next_free_vgpr" => random.below(300),
                    // From 101 to 104, GFX6 differs on purpose.
                    ".amdhsa_next_free_sgpr" => [random.below(101), 105][usize::from(random.below(30) == 0)],
                    ".amdhsa_accum_offset" => random.below(20) * 4,
                    _ if random.below(3) > 0 => continue,
                    name if name.ends_with("count") || name.ends_with("_size") || random.below(40) == 0 => {
                        random.below(20)
                    }
                    _ => random.below(2),
                };
                block += &format!("{} {value}\n", field.name());
                is_valid &= builder.set(field, value as i64).is_ok();
            }
            block += ".end_amdhsa_kernel\n";
            match builder.finish().ok().filter(|_| is_valid) {
                Some(descriptor) => {
                    source += &block;
                    expected.extend(descriptor.bytes());
                }
                None => refused.push(block),
            }
        }
        let assemble = format!("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu={processor} -filetype=obj");
        let object = sandbox.run_with_input(&assemble, source.as_bytes()).expect_status(0).stdout;
        assert!(!expected.is_empty());
        let object = Object::parse(&object).unwrap();
        let theirs = object.section_named(".rodata").unwrap().bytes();
        assert_eq!(theirs.len(), expected.len());
        let pairs = theirs.chunks(Descriptor::SIZE).zip(expected.chunks(Descriptor::SIZE));
        for ((theirs, ours), block) in pairs.zip(source.split(".end_amdhsa_kernel")) {
            assert_eq!(ours, theirs, "{processor}: {block}");
        }
        for block in &refused[..4] {
            assert_eq!(sandbox.run_with_input(&assemble, block.as_bytes()).status, Some(1), "{processor}: {block}");
        }
    }
}
