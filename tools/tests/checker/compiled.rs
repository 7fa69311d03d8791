//! Compiler output has no findings, gets one when a wait or an `s_nop` is taken out, and gets like waits back when
//! all are.

use crate::comparison::{Comparison, loads_second_half};
use crate::support::{Sandbox, testdata};
use crate::{findings, functions, is_padding, strict};
use gcn_toolchain::CheckOptions;

/// The tests take one function of libclc in so many. Each processor starts at another one.
const EVERY: usize = 64;

const LEAST_PERCENT_FOUND: usize = 90;

/// In expert scheduling mode, LLVM 24 also waits for the sources of operations that have returned.
const LEAST_PERCENT_IN_EXPERT_MODE: usize = 85;

/// Waits for fences, atomics and volatile accesses order global memory, which the checker knows nothing of.
const MEMORY_ORDER: [&str; 9] =
    ["atomic", "mem_fence", "_inv", "_wb", "wait_group", "s_prefetch", " glc", " sc1", "scope:"];

/// What has such a word all the same: the invalidation after a barrier, and the prefetch at an entry.
const HARMLESS: [&str; 3] = ["gl0_inv", "global_inv scope:SCOPE_SE", "global_prefetch"];

/// The strict findings that compiler output may have: those that the checker cannot decide.
const UNDECIDED: [&str; 5] = ["lds-race", "lds-copy-wait", "lds-size", "no-value", "unchecked"];

/// How many deletions of one function are tried, at most.
const MOST_DELETIONS: usize = 60;

/// There, only the compiler knows that the address of a flat access is global.
fn has_no_global_instructions(target: &str) -> bool {
    ["gfx7", "gfx8"].iter().any(|family| target.starts_with(family))
}

fn assert_nothing_is_needless(lines: &[&str], target: &str) {
    let mut options = CheckOptions::default();
    options.allow.push("all".into());
    options.warn.extend(["needless-wait", "needless-nop"].map(String::from));
    let alarms: Vec<_> = findings(&lines.join("\n"), target, &options).iter().map(ToString::to_string).collect();
    assert!(alarms.is_empty(), "{target}:\n{}\n{}", lines.join("\n"), alarms.join("\n"));
}

#[derive(Default)]
struct Trial {
    found: usize,
    missed: usize,
    comparison: Comparison,
    /// The rules whose findings in this compiler's output are real.
    broken: Vec<String>,
}

impl Trial {
    fn take(&mut self, assembly: &str, target: &str) {
        let mut decided = strict();
        decided.allow.extend(UNDECIDED.map(String::from));
        if has_no_global_instructions(target) {
            decided.allow.extend(["flat-wait", "call-wait"].map(String::from));
        }
        for mut options in [CheckOptions::default(), decided] {
            options.allow.extend(self.broken.clone());
            let alarms: Vec<_> = findings(assembly, target, &options).iter().map(ToString::to_string).collect();
            assert!(alarms.is_empty(), "{target}:\n{}", alarms.join("\n"));
        }
        for (name, mut lines) in functions(assembly) {
            // Without its descriptor a kernel is checked all the same, and much sooner.
            let descriptor = lines.iter().position(|line| line.starts_with(".section"));
            lines.truncate(descriptor.unwrap_or(lines.len()));
            lines.retain(|line| !line.starts_with('.') || line.starts_with(".L"));
            let opening = if descriptor.is_some() { String::new() } else { format!(".type {name},@function") };
            lines.insert(0, &opening);
            let orders_memory = |line: &&str| {
                !HARMLESS.iter().any(|word| line.contains(word)) && MEMORY_ORDER.iter().any(|word| line.contains(word))
            };
            // An atomic load or store of LDS looks like any other, so nothing shows that a wait beside it is a fence.
            if !name.contains("atomic_load") && !name.contains("atomic_store") {
                assert_nothing_is_needless(&lines, target);
            }
            if !lines.iter().any(orders_memory) && !name.contains("barrier") {
                self.delete_each(&lines, target);
                self.comparison.add(&lines, target);
            }
        }
    }

    fn delete_each(&mut self, lines: &[&str], target: &str) {
        let mut options = strict();
        if has_no_global_instructions(target) {
            options.allow.push("flat-wait".into());
        }
        let report = |lines: &[&str]| {
            let findings = findings(&lines.join("\n"), target, &options);
            Vec::from_iter(findings.into_iter().map(|it| (it.message, it.hint)))
        };
        let is_tried =
            |&at: &usize| is_padding(lines[at]) && !lines.get(at + 1).is_some_and(|it| loads_second_half(it));
        let (before, places) = (report(lines), Vec::from_iter((0..lines.len()).filter(is_tried)));
        for &place in places.iter().step_by(places.len().div_ceil(MOST_DELETIONS).max(1)) {
            if report(&[&lines[..place], &lines[place + 1..]].concat()) == before {
                self.missed += 1;
                let around = &lines[place.saturating_sub(2)..lines.len().min(place + 3)];
                println!("missed {target} [{}] in {}", lines[place], around.join(" | "));
            } else {
                self.found += 1;
            }
        }
    }

    fn assert_enough(&self, what: &str, least_percent: usize) {
        let all = self.found + self.missed;
        println!("{what}: {} of {all} deletions found", self.found);
        self.comparison.assert_alike(what);
        assert!(all >= 50 && self.found * 100 >= all * least_percent, "{what}");
    }
}

fn clang(processor: &str, wave_sizes: &[u32]) {
    let sandbox = Sandbox::new();
    let first = processor.bytes().map(usize::from).sum::<usize>() % EVERY;
    sandbox.compile_libclc(&format!("-mcpu={processor}"), EVERY, first);
    let (mut in_library, mut in_kernels) = (Trial::default(), Trial::default());
    // LLVM 22 is older than the prologue.
    in_kernels.broken.push("entry-prologue".into());
    in_library.take(&sandbox.read_text("real.s"), processor);

    for wave_size in wave_sizes {
        let names = ["checker/kernels", "opencl/matrix", "opencl/lds", "opencl/calls", "opencl/pointers"];
        let sources = names.map(|name| format!("'{}'", testdata(&format!("{name}.cl")))).join(" ");
        let wave_option = if *wave_size == 64 { "-mwavefrontsize64" } else { "" };
        let options = format!("-mcpu={processor} {wave_option} -DWAVE={wave_size} -nogpulib -cl-std=CL2.0 -O2 -S");
        sandbox.ok(&format!("clang-22 --target=amdgcn-amd-amdhsa {options} {sources}"));
        for file in ["kernels.s", "matrix.s", "lds.s", "calls.s", "pointers.s"] {
            in_kernels.take(&sandbox.read_text(file), &format!("{processor}/{wave_size}"));
        }
    }
    in_kernels.assert_enough(&format!("{processor} kernels"), LEAST_PERCENT_FOUND);
    in_library.assert_enough(&format!("{processor} libclc"), LEAST_PERCENT_FOUND);
}

crate::test_each_processor! {
    clang;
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

/// This is what confirms the rules for the processors that LLVM 22 lacks.
#[test]
#[ignore = "needs Triton"]
fn triton() {
    let processors =
        std::env::var("PROCESSORS").unwrap_or("gfx942 gfx950 gfx1154 gfx1170 gfx1201 gfx1250-strict".into());
    for processor in processors.split(' ') {
        let (sandbox, mut trial) = (Sandbox::new(), Trial::default());
        sandbox.ok(&format!("python3 '{}' {processor} .", testdata("triton/kernels.py")));
        for name in ["product", "attention", "reduction", "scan", "atomics"] {
            trial.take(&sandbox.read_text(&format!("{name}.s")), processor);
        }
        let least = if processor.starts_with("gfx125") { LEAST_PERCENT_IN_EXPERT_MODE } else { LEAST_PERCENT_FOUND };
        trial.assert_enough(&format!("{processor} Triton"), least);
    }
}
