//! Runs one target under libFuzzer. `crates/fuzz/run` builds and starts it.

#![no_main]

use gcn_fuzz::{TARGETS, Target};
use std::path::Path;
use std::sync::LazyLock;

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("GCN_FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).unwrap_or_else(|| {
        eprintln!("the targets are {}", TARGETS.map(|target| target.name).join(", "));
        std::process::exit(2)
    })
});

fn write_seeds() {
    let Some(folder) = std::env::var_os("GCN_FUZZ_CORPUS") else { return };
    for (number, seed) in (TARGET.seeds)().iter().chain(&TARGET.stored_inputs()).enumerate() {
        std::fs::write(Path::new(&folder).join(format!("seed-{number}")), seed).expect("the corpus is writable");
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| {
    (TARGET.run)(input);
});
