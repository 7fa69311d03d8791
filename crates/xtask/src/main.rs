//! Development chores that need LLVM. Run them as `cargo xtask COMMAND`.

mod sweep;

use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Compares instructions with llvm-mc, in both directions
    Sweep(sweep::Options),
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Sweep(options) => sweep::run(&options),
    }
}
