//! Internal. Fuzz targets: functions that take any bytes, and panic if the toolchain breaks a promise on them.

mod mutation;
mod program;
mod samples;
mod targets {
    pub mod assembler;
    pub mod blocks;
    pub mod decoder;
    pub mod linker;
    pub mod metadata;
    pub mod preprocessor;
    pub mod reader;
    pub mod recovery;
    pub mod runner;
    pub mod write_back;
}

pub use mutation::Mutator;

use targets::{assembler, blocks, decoder, linker, metadata, preprocessor, reader, recovery, runner, write_back};

#[derive(Clone, Copy)]
pub struct Target {
    pub name: &'static str,
    /// Returns whether the toolchain accepted the input.
    pub run: fn(&[u8]) -> bool,
    /// Inputs to start from, made from the files in `testdata`.
    seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: [Target; 11] = [
    Target { name: "assembler", run: assembler::run, seeds: assembler::seeds },
    Target { name: "blocks", run: blocks::run, seeds: blocks::seeds },
    Target { name: "preprocessor", run: preprocessor::run, seeds: preprocessor::seeds },
    Target { name: "decoder", run: decoder::run, seeds: decoder::seeds },
    Target { name: "reader", run: reader::run, seeds: reader::seeds },
    Target { name: "write-back", run: write_back::run, seeds: write_back::seeds },
    Target { name: "kpack", run: write_back::run, seeds: write_back::kpack_seeds },
    Target { name: "metadata", run: metadata::run, seeds: metadata::seeds },
    Target { name: "linker", run: linker::run, seeds: linker::seeds },
    Target { name: "recovery", run: recovery::run, seeds: assembler::seeds },
    Target { name: "runner", run: runner::run, seeds: runner::seeds },
];

impl Target {
    /// The seeds, and the stored files.
    pub fn inputs(&self) -> Vec<Vec<u8>> {
        [(self.seeds)(), samples::stored(self.name)].concat()
    }
}
