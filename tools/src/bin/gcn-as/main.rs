//! `gcn-as`: assembly source to code object.

mod clang;
mod cli;
mod driver;
mod includes;

use cli::Cli;
use gcn_asm::{Diagnostic, Listing, Options, Source};
use gcn_tools::{Failure, Input, Severity, refuse_overwrite, report, wants_colour, write_output};
use includes::Search;
use indexmap::IndexSet;
use std::collections::HashMap;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const STANDARD_STREAM: &str = "-";

fn main() -> ExitCode {
    gcn_tools::run(clang::respell, run)
}

/// One input, and where its object or expanded source goes.
struct Job<'c> {
    input: &'c Path,
    output: Option<PathBuf>,
}

/// What a job has for the terminal. It is printed afterwards, so that parallel jobs appear in order.
#[derive(Default)]
struct Transcript {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

fn run(cli: Cli) -> Result<(), Failure> {
    if let Some(text) = cli.reference()? {
        return write_output(STANDARD_STREAM.as_ref(), text.as_bytes());
    } else if cli.links_objects() {
        return driver::link_objects(&cli);
    } else if let Some(option) = cli.linker_options.first() {
        return Err(Failure::Usage(format!("the linker option `{option}` needs objects as inputs; assemble first")));
    }
    let options = cli.options()?;
    let jobs = jobs(&cli, &options)?;
    if let Some(folder) = &cli.out_dir {
        std::fs::create_dir_all(folder).map_err(|error| Failure::in_file(folder.display(), error))?;
    }
    let work = |job: &Job| {
        let mut transcript = Transcript::default();
        let outcome = assemble(job, &cli, &options, &mut transcript);
        (transcript, outcome)
    };
    let threads = cli.threads.or_else(|| (jobs.len() > 1).then(std::thread::available_parallelism)?.ok());
    let mut overall = Ok(());
    gcn_toolchain::map_in_order(&jobs, threads.unwrap_or(NonZeroUsize::MIN), work, |_, (transcript, outcome)| {
        // If standard error is gone there is nobody left to tell.
        let _ = std::io::stderr().write_all(&transcript.stderr);
        let printed =
            (!transcript.stdout.is_empty()).then(|| write_output(STANDARD_STREAM.as_ref(), &transcript.stdout));
        match outcome.and(printed.unwrap_or(Ok(()))) {
            Ok(()) | Err(Failure::ClosedPipe) => {}
            Err(failure) => {
                failure.message().inspect(|message| report("gcn-as", Severity::Error, message));
                overall = Err(Failure::Reported);
            }
        }
        Ok::<_, Failure>(())
    })?;
    overall
}

fn jobs<'c>(cli: &'c Cli, options: &Options) -> Result<Vec<Job<'c>>, Failure> {
    let mut inputs: Vec<_> = cli.inputs.iter().map(PathBuf::as_path).collect();
    if inputs.is_empty() {
        inputs.push(STANDARD_STREAM.as_ref());
    }
    if inputs.len() > 1 && (cli.output.is_some() || cli.depfile.is_some() || cli.depfile_target.is_some()) {
        return Err(Failure::Usage("several inputs need `--out-dir` in place of one output name".into()));
    }
    let mut writers = HashMap::new();
    let job = |input: &'c Path| {
        let output = match (&cli.output, &cli.out_dir, options.listing) {
            (Some(output), ..) => Some(output.clone()),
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
        };
        if let Some(output) = &output
            && let Some(other) = writers.insert(output.clone(), input)
        {
            let [other, input, output] = [other, input, output].map(Path::display);
            return Err(Failure::Usage(format!("{other} and {input} would both be written to {output}")));
        }
        Ok(Job { input, output })
    };
    inputs.into_iter().map(job).collect()
}

fn assemble(job: &Job, cli: &Cli, options: &Options, transcript: &mut Transcript) -> Result<(), Failure> {
    let input = Input::open(job.input)?;
    let mut search = Search { folders: &cli.include_folders, limit: options.limits.output, found: IndexSet::new() };
    let source = Source { name: input.name(), text: &input };
    let policy = cli.check.then(|| cli.checks.policy());
    let assembly = gcn_inspect::assemble_and_check(source, options, &mut search, policy.as_ref());

    // Standard output carries one thing only.
    let is_taken = options.listing.is_some() || job.output.as_deref() == Some(STANDARD_STREAM.as_ref());
    (if is_taken { &mut transcript.stderr } else { &mut transcript.stdout }).extend(assembly.printed);
    let render = |diagnostic: &Diagnostic| diagnostic.render(input.name(), wants_colour(&std::io::stderr()));
    transcript.stderr.extend(assembly.diagnostics.iter().map(render).flat_map(String::into_bytes));
    let product = match (options.listing, &job.output) {
        (Some(Listing::Expanded), Some(_)) => assembly.object.and(Some(assembly.listing)),
        _ => {
            transcript.stdout.extend(assembly.listing);
            assembly.object
        }
    };
    let mut product = product.ok_or(Failure::Reported)?;
    let Some(output) = &job.output else { return Ok(()) };
    if cli.links() {
        product =
            link(input.name(), &product, options, |message| transcript.stderr.extend(render(&message).into_bytes()))?;
    }

    let source = Some(job.input).filter(|&input| input != STANDARD_STREAM);
    let read = || source.into_iter().chain(search.found.iter().map(PathBuf::as_path));
    refuse_overwrite(output, read())?;
    if let Some(path) = cli.depfile.clone().or_else(|| cli.write_depfile.then(|| output.with_extension("d"))) {
        refuse_overwrite(&path, read())?;
        if std::path::absolute(&path).ok() == std::path::absolute(output).ok() {
            return Err(Failure::Input(format!("the depfile and the output are both {}", output.display())));
        }
        let target = cli.depfile_target.as_ref().unwrap_or(output);
        write_output(
            &path,
            &includes::depfile(target, source, &search.found, cli.phony_rules).map_err(Failure::Input)?,
        )?;
    }
    write_output(output, &product)
}

/// Makes a loadable code object, and gives `tell` the linker's errors and warnings.
fn link(name: &str, bytes: &[u8], options: &Options, mut tell: impl FnMut(Diagnostic)) -> Result<Vec<u8>, Failure> {
    let (linked, diagnostics) =
        match gcn_toolchain::link(&[gcn_toolchain::LinkInput::new(name, bytes)], &Default::default()) {
            Ok(linked) if options.no_warnings => (Some(linked.bytes), Vec::new()),
            Ok(linked) if options.fatal_warnings && !linked.warnings.is_empty() => (None, linked.warnings),
            Ok(linked) => (Some(linked.bytes), linked.warnings),
            Err(error) => (None, error.diagnostics),
        };
    for mut diagnostic in diagnostics {
        if options.fatal_warnings {
            diagnostic.severity = Severity::Error;
        }
        tell(diagnostic);
    }
    linked.ok_or(Failure::Reported)
}
