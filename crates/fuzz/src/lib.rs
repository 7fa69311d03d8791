//! Internal. Fuzz targets: functions that take any bytes, and panic if the toolchain breaks a promise on them.

mod mutation;
mod program;
mod samples;
mod targets {
    pub mod assembler;
    pub mod decoder;
    pub mod linker;
    pub mod metadata;
    pub mod preprocessor;
    pub mod reader;
    pub mod recovery;
}

pub use mutation::Mutator;

use targets::{assembler, decoder, linker, metadata, preprocessor, reader, recovery};

#[derive(Clone, Copy)]
pub struct Target {
    pub name: &'static str,
    /// Returns whether the toolchain accepted the input.
    pub run: fn(&[u8]) -> bool,
    /// Inputs to start from, made from the files in `testdata`.
    seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: [Target; 7] = [
    Target { name: "assembler", run: assembler::run, seeds: assembler::seeds },
    Target { name: "preprocessor", run: preprocessor::run, seeds: preprocessor::seeds },
    Target { name: "decoder", run: decoder::run, seeds: decoder::seeds },
    Target { name: "reader", run: reader::run, seeds: reader::seeds },
    Target { name: "metadata", run: metadata::run, seeds: metadata::seeds },
    Target { name: "linker", run: linker::run, seeds: linker::seeds },
    Target { name: "recovery", run: recovery::run, seeds: assembler::seeds },
];

impl Target {
    /// The seeds, and the files in `testdata/fuzz/NAME`: inputs that once failed, and formats that we cannot write.
    pub fn inputs(&self) -> Vec<Vec<u8>> {
        let files = samples::files(&samples::testdata().join("fuzz").join(self.name));
        let stored = files.iter().map(|path| std::fs::read(path).expect("testdata is readable"));
        (self.seeds)().into_iter().chain(stored).collect()
    }
}
