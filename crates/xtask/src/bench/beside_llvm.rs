//! The same work by our tools and by LLVM's.

use super::measure::{Cost, Runner, mebibytes, milliseconds, timed, times};
use super::{AS, sources};
use anyhow::{Context, Result};
use gcn_toolchain::AssembleOptions;
use std::fs;
use std::path::Path;

const LLVM_MC: &str = "llvm-mc-22 --triple=amdgcn-amd-amdhsa --filetype=obj";
const LLD: &str = "ld.lld-22 -shared";
const LLVM_OBJDUMP: &str = "llvm-objdump-22";

fn print_row(work: &str, ours: Cost, theirs: Cost) {
    println!("| {work} | {} | {} | {} |", times(ours, theirs), mebibytes(ours), mebibytes(theirs));
}

/// Each of `more_sources` is a title and arguments.
pub fn run(runner: &Runner, compiler_output: &Path, more_sources: &[[String; 2]]) -> Result<()> {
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
        print_row(work, ours, theirs);
        anyhow::Ok(theirs)
    };
    let llvm_mc = &format!("{LLVM_MC} --mcpu=gfx942");
    row("Assemble compiler output", AS, llvm_mc, "large.s -o large.o")?;
    row("Assemble it on one thread", &format!("{AS} --threads=1"), llvm_mc, "large.s -o large.o")?;
    row("Assemble 100,000 macro calls", AS, llvm_mc, "macros.s -o macros.o")?;
    for [title, arguments] in more_sources {
        row(&format!("Assemble {title}"), "gcn-as -w", LLVM_MC, &format!("{arguments} -o more.o"))?;
    }
    let assembled = row("Assemble a small kernel", AS, llvm_mc, "small.s -o small.o")?;
    let linked = row("Link a small kernel", "gcn-ld", LLD, "small.o -o small.co")?;
    row("Link the large object", "gcn-ld", LLD, "large.o -o large.co")?;
    row("List the large object", "gcn-objdump", LLVM_OBJDUMP, "-d large.o")?;
    row("List it on one thread", "gcn-objdump --threads=1", LLVM_OBJDUMP, "-d large.o")?;

    let options = AssembleOptions::for_target("gfx942");
    let build = || timed(|| Ok(gcn_toolchain::build(&small, &options).map(drop)?));
    let in_memory = Cost::of((0..1000).map(|_| build()).collect::<Result<_>>()?);
    let both = Cost { time: assembled.time + linked.time, median: assembled.median + linked.median, ..linked };
    println!("| Assemble and link the small kernel through the library | {} | | |", times(in_memory, both));

    println!("\n| Work | Time | Plain assembly | Ratio | Of medians | Memory |\n|---|--:|--:|--:|--:|--:|");
    let plain = format!("{AS} large.s -o plain.o");
    for (work, line) in [
        ("`gcn-as --check`", format!("{AS} --check -w large.s -o checked.o")),
        ("`gcn-as --insert-waits`", format!("{AS} --insert-waits large.s -o waits.o")),
        ("`gcn-objdump --emit-asm`", "gcn-objdump --emit-asm large.co".to_owned()),
    ] {
        let [more, plain] = runner.costs([&line, &plain])?;
        let (ratio, of_medians) = (more.time.div_duration_f64(plain.time), more.median.div_duration_f64(plain.median));
        let [time, plain] = [more, plain].map(|cost| milliseconds(cost.time));
        println!("| {work} | {time} | {plain} | {ratio:.1}x | {of_medians:.1}x | {} |", mebibytes(more));
    }
    Ok(())
}

pub fn whole_library(runner: &Runner, library: &Path) -> Result<()> {
    let library = std::path::absolute(library)?.display().to_string();
    // llvm-objdump reads no bundle, so it gets the code objects as files.
    runner.run(&format!("gcn-objdump --extract parts {library}"))?;
    let parts = fs::read_dir(runner.folder.join("parts"))?.map(|entry| Ok(entry?.path().display().to_string()));
    fs::write(runner.folder.join("parts.txt"), parts.collect::<Result<Vec<_>>>()?.join("\n"))?;

    println!("\n| Work | Time | Memory |\n|---|--:|--:|");
    for (work, line) in [
        ("List, with llvm-objdump", format!("{LLVM_OBJDUMP} -d @parts.txt")),
        ("List", format!("gcn-objdump -d {library}")),
        ("Check", format!("! gcn-objdump --check {library}")),
        ("Recover source", format!("gcn-objdump --emit-asm --extract sources {library}")),
    ] {
        let cost = runner.once(&line)?;
        println!("| {work} | {:.1} s | {} |", cost.time.as_secs_f64(), mebibytes(cost));
    }
    Ok(())
}
