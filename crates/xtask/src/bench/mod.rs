//! The benchmark: our tools beside LLVM 22 in one run, and how they grow with the input. Prints Markdown tables.

mod beside_llvm;
mod editor;
mod growth;
mod measure;
mod sources;

use anyhow::{Context, Result, ensure};
use measure::Runner;
use std::path::PathBuf;
use std::process::Command;

const AS: &str = "gcn-as --mcpu=gfx942";

#[derive(clap::Args)]
pub struct Options {
    /// A large file of compiler output for gfx942
    compiler_output: PathBuf,
    /// One more source, as a title and the arguments for both assemblers, with absolute paths
    #[arg(long, num_args = 2, value_names = ["TITLE", "ARGUMENTS"], allow_hyphen_values = true)]
    source: Vec<String>,
    /// A library to list, check and recover, once each
    #[arg(long)]
    library: Option<PathBuf>,
    /// Leave out the table of growth
    #[arg(long)]
    no_growth: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let built = Command::new(env!("CARGO")).args(["build", "--release", "--quiet", "--package=gcn-tools"]).status()?;
    ensure!(built.success(), "cannot build the tools");
    let (program, folder) = (std::env::current_exe()?, tempfile::tempdir()?);
    let runner = Runner { tools: program.parent().context("no folder holds this program")?, folder: folder.path() };
    beside_llvm::run(&runner, &options.compiler_output, options.source.as_chunks().0)?;
    editor::run(&runner)?;
    options.library.iter().try_for_each(|library| beside_llvm::whole_library(&runner, library))?;
    if options.no_growth { Ok(()) } else { growth::run(&runner) }
}
