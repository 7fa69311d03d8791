//! Development chores that need LLVM. Run them as `cargo xtask COMMAND`.

mod bench;
mod sweep;

use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Compares instructions with llvm-mc, in both directions
    Sweep(sweep::Options),
    /// Measures the tools beside LLVM 22
    Bench(bench::Options),
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Sweep(options) => sweep::run(&options),
        Command::Bench(options) => bench::run(&options),
    }
}
