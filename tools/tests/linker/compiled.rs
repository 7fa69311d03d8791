//! Compiler output gives LLVM's object and lld's loaded image, on each generation.

use crate::support::{Sandbox, testdata};

/// The tests take one function of libclc in so many. Each processor starts at another one.
const EVERY: usize = 128;

/// Assembles the sources with both toolchains, and links them together.
fn compare(sandbox: &Sandbox, names: &[&str], target: &str) {
    for name in names {
        println!("{name} with {target}");
        sandbox.ok(&format!("gcn-as {target} {name}.s -o {name}.o"));
        sandbox.ok(&format!("llvm-mc-22 -triple=amdgcn-amd-amdhsa -filetype=obj {target} {name}.s -o {name}.llvm.o"));
        sandbox.assert_same_object(&format!("{name}.o"), &format!("{name}.llvm.o"));
    }
    let objects = |suffix| names.iter().map(|name| format!("{name}.{suffix} ")).collect::<String>();
    sandbox.ok(&format!("gcn-ld -shared {} -o ours.co", objects("o")));
    sandbox.ok(&format!("ld.lld-22 -shared {} -o theirs.co", objects("llvm.o")));
    sandbox.assert_same_object("ours.co", "theirs.co");
}

fn check(processor: &str, wave_sizes: &[u32]) {
    let sandbox = Sandbox::new();
    let first = processor.bytes().map(usize::from).fold(0, |sum, byte| sum * 7 + byte) % EVERY;
    for wave_size in wave_sizes {
        let target = format!("-mcpu={processor} -mattr=+wavefrontsize{wave_size}");
        let wave_option = if *wave_size == 64 { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" };
        sandbox.compile_libclc(&format!("-mcpu={processor} {wave_option}"), EVERY, first);
        compare(&sandbox, &["real"], &target);

        let kernels = ["lds", "calls", "pointers", "matrix"];
        let sources = kernels.map(|name| format!("'{}'", testdata(&format!("opencl/{name}.cl")))).join(" ");
        let options = format!("-mcpu={processor} {wave_option} -DWAVE={wave_size} -nogpulib -cl-std=CL2.0 -O2 -S");
        sandbox.ok(&format!("clang-22 --target=amdgcn-amd-amdhsa {options} {sources}"));
        compare(&sandbox, &kernels, &target);
    }
}

crate::test_each_processor! {
    check;
    gfx700: [64],
    gfx803: [64],
    gfx900: [64],
    gfx90a: [64],
    gfx942: [64],
    gfx950: [64],
    gfx1010: [32, 64],
    gfx1030: [32, 64],
    gfx1100: [32, 64],
    gfx1151: [32, 64],
    gfx1201: [32, 64],
    gfx1250: [32],
}
