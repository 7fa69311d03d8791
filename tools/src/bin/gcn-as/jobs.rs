//! Which inputs make which output.

use gcn_toolchain::Listing;
use gcn_tools::Failure;
use gcn_tools::assembler::Cli;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub const STANDARD_STREAM: &str = "-";

pub struct Job<'c> {
    /// Several only if they are linked.
    pub inputs: Vec<&'c Path>,
    pub output: Option<PathBuf>,
}

pub fn plan(cli: &Cli) -> Result<Vec<Job<'_>>, Failure> {
    let mut inputs: Vec<_> = cli.inputs.iter().map(PathBuf::as_path).collect();
    if inputs.is_empty() {
        inputs.push(STANDARD_STREAM.as_ref());
    }
    if cli.links() && cli.output.is_some() && !cli.writes_nothing() {
        return Ok(vec![Job { inputs, output: cli.output.clone() }]);
    } else if inputs.len() > 1 && (cli.output.is_some() || cli.depfile.is_some() || cli.depfile_target.is_some()) {
        return Err(Failure::Usage("several inputs need `--out-dir`, or `--shared` to go into one output".into()));
    }
    let (mut writers, mut jobs) = (HashMap::new(), Vec::new());
    for input in inputs {
        let output = output_of(cli, input);
        if let Some(output) = &output
            && let Some(other) = writers.insert(output.clone(), input)
        {
            let [other, input, output] = [other, input, output].map(Path::display);
            return Err(Failure::Usage(format!("{other} and {input} would both be written to {output}")));
        }
        jobs.push(Job { inputs: vec![input], output });
    }
    Ok(jobs)
}

fn output_of(cli: &Cli, input: &Path) -> Option<PathBuf> {
    match (&cli.output, &cli.out_dir, cli.listing()) {
        _ if cli.writes_nothing() => None,
        (Some(output), ..) => Some(output.clone()),
        _ if cli.fix || cli.disassemble => None,
        (None, None, Some(_)) => None,
        (None, None, None) if cli.writes_to_standard_output() => Some(STANDARD_STREAM.into()),
        (None, folder, listing) => {
            let stem = if input == STANDARD_STREAM { None } else { input.file_name() };
            let extension = match listing {
                Some(Listing::Expanded) => "s",
                _ if cli.links() => "co",
                _ => "o",
            };
            Some(folder.clone().unwrap_or_default().join(stem.unwrap_or("a".as_ref())).with_extension(extension))
        }
    }
}
