//! The linker's command line.

mod cli;
mod inputs;
mod options;

use cli::Cli;
use gcn_toolchain::{BundleOptions, Diagnostic, Error, LinkInput, Output, ReplaceOptions, Severity};
use gcn_tools::{Failure, Input, refuse_overwrite, report_diagnostic, stream_copy, write_output};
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
        refuse_overwrite(output, files.iter().map(|file| &file.path).chain(&cli.replace_in))?;
    }
    let inputs: Vec<_> = files.iter().map(inputs::File::for_linker).collect();
    let outcome = if let Some(container) = &cli.replace_in {
        return replace(&cli, container, &inputs);
    } else if cli.bundle {
        let mut options = BundleOptions::default();
        cli.named.apply(&mut options, &[])?;
        gcn_toolchain::bundle(&inputs, &options).map(|output| (output, None))
    } else if cli.map.is_some() || cli.print_map {
        gcn_toolchain::link_with_map(&inputs, &options).map(|(output, map)| (output, Some(map)))
    } else {
        gcn_toolchain::link(&inputs, &options).map(|output| (output, None))
    };
    let (Output { bytes, mut warnings, .. }, map) = outcome.map_err(|error| fail_with(error, &cli))?;
    if cli.fatal_warnings && !cli.no_warnings && !warnings.is_empty() {
        warnings.iter_mut().for_each(|warning| warning.severity = Severity::Error);
        return Err(show(&warnings, &cli));
    }
    show(&warnings, &cli);
    if let Some(map) = map {
        match write_output(cli.map.as_deref().unwrap_or(Path::new("-")), map.as_bytes()) {
            Ok(()) | Err(Failure::ClosedPipe) => {}
            Err(failure) => return Err(failure),
        }
    }
    write_output(&cli.output, &bytes)
}

fn replace(cli: &Cli, path: &Path, inputs: &[LinkInput]) -> Result<(), Failure> {
    let &[new] = inputs else { return Err(Failure::Usage("--replace-in takes one code object at a time".into())) };
    let container = Input::open(path)?;
    let mut options = ReplaceOptions::default();
    cli.named.apply(&mut options, &[])?;
    options.validate()?;
    let replaced = gcn_toolchain::replace_in(LinkInput::new(container.name(), &container), new, &options);
    let replaced = replaced.map_err(|error| fail_with(error, cli))?;
    stream_copy(path, &cli.output, |stream| Ok(replaced.write_to(stream)?))
}

fn fail_with(error: Error, cli: &Cli) -> Failure {
    show(&error.diagnostics, cli)
}

/// Prints the warnings and the first errors. Returns how the tool fails if there were errors.
fn show(diagnostics: &[Diagnostic], cli: &Cli) -> Failure {
    let (limit, mut errors) = (if cli.error_limit == 0 { usize::MAX } else { cli.error_limit }, 0);
    for diagnostic in diagnostics {
        let is_error = diagnostic.severity == Severity::Error;
        errors += usize::from(is_error);
        if if is_error { errors <= limit } else { !cli.no_warnings } {
            report_diagnostic(NAME, diagnostic);
        }
    }
    match errors.saturating_sub(limit) {
        0 => Failure::Reported,
        more => Failure::Input(format!("{more} more errors; --error-limit=0 shows all")),
    }
}
