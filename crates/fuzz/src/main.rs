//! Runs one target under libFuzzer. `crates/fuzz/run` builds and starts it.

#![no_main]

use gcn_fuzz::{Mutator, TARGETS, Target};
use std::path::Path;
use std::sync::LazyLock;

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("GCN_FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).unwrap_or_else(|| {
        eprintln!("the targets are {}", TARGETS.map(|target| target.name).join(", "));
        std::process::exit(2)
    })
});

static INPUTS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| TARGET.inputs());

fn write_seeds() {
    let Some(folder) = std::env::var_os("GCN_FUZZ_CORPUS") else { return };
    for (number, seed) in INPUTS.iter().enumerate() {
        std::fs::write(Path::new(&folder).join(format!("seed-{number}")), seed).expect("the corpus is writable");
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| {
    (TARGET.run)(input);
});

libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut mutator = Mutator::new(seed.into());
    if mutator.below(3) == 0 {
        return libfuzzer_sys::fuzzer_mutate(buffer, size, most);
    }
    let (mut input, donor) = (buffer[..size].to_vec(), mutator.donor(&INPUTS));
    mutator.mutate(&mut input, donor);
    input.truncate(most);
    buffer[..input.len()].copy_from_slice(&input);
    input.len()
});
