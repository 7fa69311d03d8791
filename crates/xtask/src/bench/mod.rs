//! The benchmark: our tools beside LLVM 22 in one run, and how they grow with the input. Prints Markdown tables.

mod measure;
mod sources;

use anyhow::{Context, Result, ensure};
use gcn_toolchain::AssembleOptions;
use measure::{Cost, Runner, timed};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const AS: &str = "gcn-as --mcpu=gfx942";
const LLVM_MC: &str = "llvm-mc-22 --triple=amdgcn-amd-amdhsa --filetype=obj --mcpu=gfx942";
const LLD: &str = "ld.lld-22 -shared";

#[derive(clap::Args)]
pub struct Options {
    /// A large file of compiler output for gfx942
    compiler_output: PathBuf,
    /// Leave out the table of growth
    #[arg(long)]
    no_growth: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let built = Command::new(env!("CARGO")).args(["build", "--release", "--quiet", "--package=gcn-tools"]).status()?;
    ensure!(built.success(), "cannot build the tools");
    let (program, folder) = (std::env::current_exe()?, tempfile::tempdir()?);
    let runner = Runner { tools: program.parent().context("no folder holds this program")?, folder: folder.path() };
    beside_llvm(&runner, &options.compiler_output)?;
    if options.no_growth { Ok(()) } else { growth(&runner) }
}

fn milliseconds(time: Duration) -> String {
    let value = time.as_secs_f64() * 1e3;
    format!("{value:.*} ms", [10.0, 1.0, 0.1].iter().filter(|&&bound| value < bound * 10.0).count())
}

fn times(ours: Cost, theirs: Cost) -> String {
    let (ratio, of_medians) = (theirs.time.div_duration_f64(ours.time), theirs.median.div_duration_f64(ours.median));
    format!("{} | {} | {ratio:.1}x | {of_medians:.1}x", milliseconds(ours.time), milliseconds(theirs.time))
}

fn mebibytes(cost: Cost) -> String {
    format!("{:.0} MiB", cost.peak_kib as f64 / 1024.0)
}

fn beside_llvm(runner: &Runner, compiler_output: &Path) -> Result<()> {
    fs::copy(compiler_output, runner.folder.join("large.s")).with_context(|| compiler_output.display().to_string())?;
    fs::write(runner.folder.join("macros.s"), sources::macro_calls(100_000))?;
    let small = sources::kernel("small", 200);
    fs::write(runner.folder.join("small.s"), &small)?;

    println!(
        "| Work | gcn | LLVM 22 | Ratio | Of medians | gcn's memory | LLVM's memory |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    let row = |work: &str, ours: &str, theirs: &str, arguments: &str| {
        // Each replaces its own output, or one would wait for the disk to finish with the other's.
        let theirs = format!("{theirs} {}", arguments.replace("-o ", "-o llvm-"));
        let [ours, theirs] = runner.costs([&format!("{ours} {arguments}"), &theirs])?;
        println!("| {work} | {} | {} | {} |", times(ours, theirs), mebibytes(ours), mebibytes(theirs));
        anyhow::Ok(theirs)
    };
    row("Assemble compiler output", AS, LLVM_MC, "large.s -o large.o")?;
    row("Assemble it on one thread", &format!("{AS} --threads=1"), LLVM_MC, "large.s -o large.o")?;
    row("Assemble it with `--check`", &format!("{AS} --check -w"), LLVM_MC, "large.s -o large.o")?;
    row("Assemble it with `--insert-waits`", &format!("{AS} --insert-waits"), LLVM_MC, "large.s -o waits.o")?;
    row("Assemble 100,000 macro calls", AS, LLVM_MC, "macros.s -o macros.o")?;
    let assembled = row("Assemble a small kernel", AS, LLVM_MC, "small.s -o small.o")?;
    let linked = row("Link a small kernel", "gcn-ld", LLD, "small.o -o small.co")?;
    row("Link the large object", "gcn-ld", LLD, "large.o -o large.co")?;
    row("List the large object", "gcn-objdump", "llvm-objdump-22", "-d large.o")?;
    row("List it on one thread", "gcn-objdump --threads=1", "llvm-objdump-22", "-d large.o")?;

    let options = AssembleOptions::for_target("gfx942");
    let build = || timed(|| Ok(gcn_toolchain::build(&small, &options).map(drop)?));
    let in_memory = Cost::of((0..1000).map(|_| build()).collect::<Result<_>>()?);
    let both = Cost { time: assembled.time + linked.time, median: assembled.median + linked.median, ..linked };
    println!("| Assemble and link the small kernel through the library | {} | | |", times(in_memory, both));
    Ok(())
}

fn growth(runner: &Runner) -> Result<()> {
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
