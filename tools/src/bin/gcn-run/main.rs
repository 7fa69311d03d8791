//! `gcn-run`: runs a kernel on the CPU.

mod cli;
mod terminal;

use cli::Cli;
use gcn_toolchain::trial::{self, Array, Comparison, Inputs, Watch};
use gcn_toolchain::{
    AssembleOptions, Diagnostic, Error, IncludeFolders, LinkInput, LoadedKernel, Run, RunOptions, Severity,
};
use gcn_tools::{Failure, Input, refuse_overwrite, stream_output};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use terminal::Terminal;

const STANDARD_STREAM: &str = "-";

fn main() -> ExitCode {
    gcn_tools::run(cli::mark_negative_numbers, run)
}

struct Job<'c> {
    cli: &'c Cli,
    terminal: Terminal,
    includes: IncludeFolders,
    assemble_options: AssembleOptions,
    has_differences: bool,
}

fn run(cli: Cli) -> Result<(), Failure> {
    let options = cli.run_options()?;
    let is_stdout_taken = check_streams(&cli, &options)?;
    let mut job = Job {
        cli: &cli,
        terminal: Terminal::new(cli.diagnostics_format, is_stdout_taken, options.watch.is_on()),
        includes: IncludeFolders::new(&cli.include_folders),
        assemble_options: cli.assemble_options(&options)?,
        has_differences: false,
    };
    match job.run(options) {
        // A reader that has seen enough must not hide a difference, nor a comparison that was never made.
        Err(Failure::ClosedPipe) if !cli.expect.is_empty() || cli.against.is_some() || !cli.save.is_empty() => {
            Err(Failure::Input("standard output was closed before the run had ended".into()))
        }
        Ok(()) if job.has_differences => Err(Failure::Reported),
        outcome => outcome,
    }
}

fn input_paths(cli: &Cli) -> Vec<PathBuf> {
    let terms = cli.words.iter().map(|word| &word.term).chain(cli.expect.iter().map(|it| &it.value));
    terms.filter_map(|term| term.path()).map(PathBuf::from).chain(cli.file.clone()).chain(cli.against.clone()).collect()
}

/// Gives whether a buffer is saved to standard output.
fn check_streams(cli: &Cli, options: &RunOptions) -> Result<bool, Failure> {
    let is_stream = |path: &Path| path == Path::new(STANDARD_STREAM);
    if input_paths(cli).iter().filter(|path| is_stream(path)).count() > 1 {
        return Err(Failure::Usage("only one input can be standard input".into()));
    }
    let absolute = |path: &Path| std::path::absolute(path).ok();
    for (index, (_, path)) in cli.save.iter().enumerate() {
        if cli.save[..index].iter().any(|(_, earlier)| absolute(earlier) == absolute(path)) {
            return Err(Failure::Usage(format!("two buffers cannot both be saved to {}", path.display())));
        }
    }
    let is_taken = cli.save.iter().any(|(_, path)| is_stream(path));
    if is_taken && (options.watch.is_on() || !cli.print.is_empty()) {
        return Err(Failure::Usage("--save to standard output cannot go with --print, --trace or --show".into()));
    }
    Ok(is_taken)
}

fn read(path: &str) -> Result<Vec<u8>, String> {
    let input = Input::open(path.as_ref());
    input.map(|input| input.to_vec()).map_err(|failure| failure.message().unwrap_or_default().to_owned())
}

impl Job<'_> {
    fn run(&mut self, mut options: RunOptions) -> Result<(), Failure> {
        let cli = self.cli;
        let file = Input::open(cli.file.as_deref().unwrap_or(STANDARD_STREAM.as_ref()))?;
        let kernel = self.load(&file, None)?;
        let other = match &cli.against {
            Some(path) => {
                let file = Input::open(path)?;
                Some((self.load(&file, Some(&kernel))?, file))
            }
            None => None,
        };
        let mut inputs = self.terminal.check(Inputs::new(&kernel, &cli.words, &mut read))?;
        let expected = self.prepare(&inputs);
        let expected = self.terminal.check(expected)?;
        self.protect_inputs()?;

        let other = other.map(|(kernel, file)| (kernel, file, inputs.clone()));
        self.terminal.transcript = other.is_some().then(Vec::new);
        options.keeps_variables = other.is_some();
        let run = self.launch(&kernel, &file, &mut inputs, &options)?;
        for (expectation, expected) in cli.expect.iter().zip(&expected) {
            let found = self.terminal.check(inputs.buffer(&expectation.buffer))?;
            let tolerance = Some(cli.tolerance.unwrap_or(0.0));
            let comparison = Comparison { name: &expectation.buffer.quoted(), reference: &expectation.text, tolerance };
            self.judge(comparison.compare(found, expected));
        }
        if let Some((kernel, file, mut theirs)) = other {
            let printed = self.terminal.transcript.replace(Vec::new()).unwrap_or_default();
            self.terminal.is_muted = true;
            options.watch = Watch::default();
            let their_run = self.launch(&kernel, &file, &mut theirs, &options)?;
            self.compare_runs(&inputs, &printed, &theirs, file.name());
            for difference in trial::compare_variables(&run, &their_run, file.name()) {
                self.judge(Some(difference));
            }
        }
        self.write_results(&inputs)
    }

    /// `first` is the kernel that it is compared with. Its target serves if the file needs one.
    fn load(&mut self, file: &Input, first: Option<&LoadedKernel>) -> Result<LoadedKernel, Failure> {
        let mut options = self.assemble_options.clone();
        let mut load = |options: &_| {
            trial::load(LinkInput::new(file.name(), file), self.cli.kernel.as_deref(), options, &mut self.includes)
        };
        let mut loaded = load(&options);
        if let (Err(_), Some(first), None) = (&loaded, first, &options.target) {
            options.target = Some(first.target());
            loaded = load(&options);
        }
        let (kernel, warnings) = self.terminal.check(loaded)?;
        warnings.iter().for_each(|warning| self.terminal.report(warning));
        Ok(kernel)
    }

    /// Finds every mistake that would otherwise show only after the run. Gives the array of each `--expect`.
    fn prepare(&self, inputs: &Inputs) -> Result<Vec<Array>, Error> {
        for buffer in self.cli.print.iter().chain(self.cli.save.iter().map(|(buffer, _)| buffer)) {
            inputs.buffer(buffer)?;
        }
        let mut all = Vec::new();
        for expectation in &self.cli.expect {
            let expected = trial::evaluate_array(&expectation.value, &mut read)?;
            let comparison =
                Comparison { name: &expectation.buffer.quoted(), reference: &expectation.text, tolerance: None };
            comparison.check_forms(inputs.buffer(&expectation.buffer)?, &expected)?;
            all.push(expected);
        }
        Ok(all)
    }

    fn protect_inputs(&self) -> Result<(), Failure> {
        let mut inputs = input_paths(self.cli);
        inputs.extend(std::env::args_os().filter_map(|word| Some(word.to_str()?.strip_prefix('@')?.into())));
        if inputs.iter().any(|path| path == Path::new(STANDARD_STREAM)) {
            inputs.push("/dev/stdin".into());
        }
        for (_, path) in &self.cli.save {
            refuse_overwrite(path, inputs.iter().chain(&self.includes.found))?;
            if let Some(folder) = path.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
                return Err(Failure::Input(format!(
                    "cannot write {}: {} is no folder",
                    path.display(),
                    folder.display()
                )));
            }
        }
        Ok(())
    }

    fn launch(
        &mut self,
        kernel: &LoadedKernel,
        file: &Input,
        inputs: &mut Inputs,
        options: &RunOptions,
    ) -> Result<Run, Failure> {
        self.terminal.start(file);
        let ended = kernel.run_with(inputs.arguments(), options, &mut self.terminal);
        self.terminal.finish()?;
        let done = self.terminal.check(ended.map_err(|error| error.in_file(file.name())))?;
        done.warnings.iter().for_each(|warning| self.terminal.report(warning));
        Ok(done)
    }

    fn compare_runs(&mut self, ours: &Inputs, printed: &[u8], theirs: &Inputs, reference: &str) {
        for ((buffer, found), (_, expected)) in ours.buffers().zip(theirs.buffers()) {
            let comparison = Comparison { name: &buffer.quoted(), reference, tolerance: self.cli.tolerance };
            self.judge(comparison.compare(found, expected));
        }
        let transcript = self.terminal.transcript.take().unwrap_or_default();
        self.judge(trial::compare_output(printed, &transcript, reference));
    }

    fn judge(&mut self, verdict: Option<Diagnostic>) {
        if let Some(diagnostic) = verdict {
            self.has_differences |= diagnostic.severity == Severity::Error;
            self.terminal.report(&diagnostic);
        }
    }

    fn write_results(&mut self, inputs: &Inputs) -> Result<(), Failure> {
        for (buffer, path) in &self.cli.save {
            let array = self.terminal.check(inputs.buffer(buffer))?;
            let is_npy = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("npy"));
            let header = if is_npy { trial::npy_header(array) } else { Vec::new() };
            stream_output(path, |out| Ok(out.write_all(&header).and_then(|()| out.write_all(array.bytes()))?))?;
        }
        let mut printed = Ok(());
        for buffer in &self.cli.print {
            let array = self.terminal.check(inputs.buffer(buffer))?;
            printed = printed.and_then(|()| array.print(&buffer.to_string(), &mut self.terminal.stdout));
        }
        match printed.and_then(|()| self.terminal.stdout.flush()).map_err(Failure::from) {
            Err(Failure::ClosedPipe) => Ok(()),
            outcome => outcome,
        }
    }
}
