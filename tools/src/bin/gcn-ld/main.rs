//! The linker's command line.

mod cli;
mod inputs;
mod options;

use cli::Cli;
use gcn_link::{Errors, Linked};
use gcn_tools::{Failure, Severity, refuse_overwrite, report, write_output};
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

const NAME: &str = "gcn-ld";

fn main() -> ExitCode {
    gcn_tools::run(drop_bitcode_options, link)
}

/// Drivers pass these to every link, and they bear only on bitcode, which is refused.
fn drop_bitcode_options(mut words: Vec<OsString>) -> Result<Vec<OsString>, Failure> {
    let prefixes: [&[u8]; 2] = [b"--lto-", b"--thinlto-"];
    words.retain(|word| !prefixes.iter().any(|prefix| word.as_encoded_bytes().starts_with(prefix)));
    Ok(words)
}

fn link(cli: Cli) -> Result<(), Failure> {
    if cli.verbose {
        write_output(Path::new("-"), format!("{NAME} {}\n", cli::VERSION).as_bytes())?;
    }
    if cli.inputs.is_empty() {
        return if cli.verbose { Ok(()) } else { Err(Failure::Usage("no input files; see --help".into())) };
    }
    let options = options::from_command_line(&cli)?;
    let files = cli.inputs.open(&cli.library_path)?;
    for output in [&cli.output].into_iter().chain(&cli.map) {
        refuse_overwrite(output, files.iter().map(|file| &file.path))?;
    }
    let inputs: Vec<_> = files.iter().map(inputs::File::for_linker).collect();
    let outcome = match cli.bundle {
        true => gcn_link::bundle(&inputs, cli.compress).map(|bytes| Linked { bytes, warnings: Vec::new(), map: None }),
        false => gcn_link::link(&inputs, &options),
    };
    let linked = outcome.map_err(|Errors(errors)| fail_with(&errors, cli.error_limit))?;
    if !cli.no_warnings && !linked.warnings.is_empty() {
        if cli.fatal_warnings {
            return Err(fail_with(&linked.warnings, cli.error_limit));
        }
        linked.warnings.iter().for_each(|warning| report(NAME, Severity::Warning, warning));
    }
    if let Some(map) = &linked.map {
        match write_output(cli.map.as_deref().unwrap_or(Path::new("-")), map.as_bytes()) {
            Ok(()) | Err(Failure::ClosedPipe) => {}
            Err(failure) => return Err(failure),
        }
    }
    write_output(&cli.output, &linked.bytes)
}

fn fail_with(errors: &[String], limit: usize) -> Failure {
    let shown = if limit == 0 { errors.len() } else { limit.min(errors.len()) };
    errors[..shown].iter().for_each(|error| report(NAME, Severity::Error, error));
    match errors.len() - shown {
        0 => Failure::Reported,
        more => Failure::Input(format!("{more} more errors; --error-limit=0 shows all")),
    }
}
