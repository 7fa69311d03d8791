//! Time and memory at ten times the size.

use super::measure::{Cost, Runner, mebibytes, milliseconds};
use super::{AS, sources};
use anyhow::Result;
use gcn_toolchain::AssembleOptions;
use std::fs;

pub fn run(runner: &Runner) -> Result<()> {
    println!("\n| Input | Count | Time | Memory | Time for 10 times as many | Memory |\n|---|--:|--:|--:|--:|--:|");
    let row = |input: &str, count: usize, [one, ten]: [Cost; 2]| {
        let (time, memory) = (ten.time.div_duration_f64(one.time), ten.peak_kib as f64 / one.peak_kib as f64);
        println!("| {input} | {count} | {} | {} | {time:.1}x | {memory:.1}x |", milliseconds(one.time), mebibytes(one));
    };
    let generators: [(&str, usize, sources::Generator, &str); 8] = [
        ("Instructions", 200_000, sources::instructions, ""),
        ("Instructions, with `--insert-waits`", 20_000, sources::instructions, "--insert-waits"),
        ("Symbols", 50_000, sources::symbols, ""),
        ("Aligned functions with a loop", 20_000, sources::functions, ""),
        ("Sections", 20_000, sources::sections, ""),
        ("Kernels", 2_000, sources::kernels, ""),
        ("Kernel blocks", 500, sources::blocks, ""),
        ("Macro calls", 50_000, sources::macro_calls, ""),
    ];
    for (input, count, generate, flags) in generators {
        fs::write(runner.folder.join("one.s"), generate(count))?;
        fs::write(runner.folder.join("ten.s"), generate(10 * count))?;
        let line = |name| format!("{AS} {flags} --shared {name}.s -o {name}.co");
        row(input, count, runner.costs([&line("one"), &line("ten")])?);
    }

    fs::write(runner.folder.join("one.s"), sources::mistakes(10_000))?;
    fs::write(runner.folder.join("ten.s"), sources::mistakes(100_000))?;
    let line = |name| format!("! {AS} --error-limit=0 {name}.s");
    row("Errors, with `--error-limit=0`", 10_000, runner.costs([&line("one"), &line("ten")])?);

    const OBJECTS: usize = 1_000;
    let options = AssembleOptions::for_target("gfx942");
    let names: Vec<_> = (0..10 * OBJECTS).map(|index| format!("k{index}")).collect();
    for name in &names {
        fs::write(runner.folder.join(name), gcn_toolchain::assemble(sources::kernel(name, 20), &options)?.bytes)?;
    }
    fs::write(runner.folder.join("one.txt"), names[..OBJECTS].join("\n"))?;
    fs::write(runner.folder.join("ten.txt"), names.join("\n"))?;
    row("Objects to link", OBJECTS, runner.costs(["gcn-ld @one.txt -o one.co", "gcn-ld @ten.txt -o ten.co"])?);
    Ok(())
}
