//! Compiler output has no findings, and gets one when a wait or an `s_nop` is taken out.

use crate::support::{Sandbox, testdata};
use crate::{findings, functions, is_padding, strict};
use gcn_toolchain::CheckOptions;

/// The tests take one function of libclc in so many. Each processor starts at another one.
const EVERY: usize = 64;

const LEAST_PERCENT_FOUND: usize = 90;

/// Waits for fences, atomics and volatile accesses order memory, which the checker knows nothing of.
const MEMORY_ORDER: [&str; 10] =
    ["atomic", "mem_fence", "barrier", "_inv", "_wb", "wait_group", "prefetch", " glc", " sc1", "scope:"];

#[derive(Default)]
struct Deletions {
    found: usize,
    missed: usize,
}

impl Deletions {
    fn try_each(&mut self, assembly: &str, target: &str) {
        for (name, mut lines) in functions(assembly) {
            if lines.iter().any(|line| MEMORY_ORDER.iter().any(|word| line.contains(word))) {
                continue;
            }
            // Without its descriptor a kernel is checked all the same, and much sooner.
            let descriptor = lines.iter().position(|line| line.starts_with(".section"));
            lines.truncate(descriptor.unwrap_or(lines.len()));
            let opening = if descriptor.is_some() { String::new() } else { format!(".type {name},@function") };
            for place in (0..lines.len()).filter(|&place| is_padding(lines[place])) {
                let source = [&[opening.as_str()], &lines[..place], &lines[place + 1..]].concat().join("\n");
                if findings(&source, target, &CheckOptions::default()).is_empty() {
                    self.missed += 1;
                    let around =
                        |range: std::ops::Range<usize>| lines[range.start..range.end.min(lines.len())].join(" | ");
                    println!(
                        "missed {target} {name}: {} [{}] {}",
                        around(place.saturating_sub(3)..place),
                        lines[place],
                        around(place + 1..place + 4)
                    );
                } else {
                    self.found += 1;
                }
            }
        }
    }

    fn assert_enough(&self, what: &str) {
        let all = self.found + self.missed;
        println!("{what}: {} of {all} deletions found", self.found);
        assert!(all >= 50 && self.found * 100 >= all * LEAST_PERCENT_FOUND);
    }
}

fn assert_clean(sandbox: &Sandbox, file: &str, target: &str) -> String {
    let assembly = sandbox.read_text(file);
    let alarms: Vec<_> = findings(&assembly, target, &strict()).iter().map(ToString::to_string).collect();
    assert!(alarms.is_empty(), "{file} for {target}:\n{}", alarms.join("\n"));
    assembly
}

fn check(processor: &str, wave_sizes: &[u32]) {
    let sandbox = Sandbox::new();
    let first = processor.bytes().map(usize::from).sum::<usize>() % EVERY;
    sandbox.compile_libclc(&format!("-mcpu={processor}"), EVERY, first);
    let (mut in_library, mut in_kernels) = (Deletions::default(), Deletions::default());
    in_library.try_each(&assert_clean(&sandbox, "real.s", processor), processor);

    for wave_size in wave_sizes {
        let target = format!("{processor}/{wave_size}");
        let names = ["checker/kernels", "opencl/matrix", "opencl/lds", "opencl/calls", "opencl/pointers"];
        let sources = names.map(|name| format!("'{}'", testdata(&format!("{name}.cl")))).join(" ");
        let wave_option = if *wave_size == 64 { "-mwavefrontsize64" } else { "" };
        let options = format!("-mcpu={processor} {wave_option} -DWAVE={wave_size} -nogpulib -cl-std=CL2.0 -O2 -S");
        sandbox.ok(&format!("clang-22 --target=amdgcn-amd-amdhsa {options} {sources}"));
        for file in ["kernels.s", "matrix.s", "lds.s", "calls.s", "pointers.s"] {
            in_kernels.try_each(&assert_clean(&sandbox, file, &target), &target);
        }
    }
    in_kernels.assert_enough(&format!("{processor} kernels"));
    in_library.assert_enough(&format!("{processor} libclc"));
}

crate::test_each_processor! {
    check;
    gfx700: [64],
    gfx803: [64],
    gfx900: [64],
    gfx908: [64],
    gfx90a: [64],
    gfx942: [64],
    gfx950: [64],
    gfx1010: [32, 64],
    gfx1030: [32, 64],
    gfx1100: [32, 64],
    gfx1201: [32, 64],
    gfx1250: [32],
}
