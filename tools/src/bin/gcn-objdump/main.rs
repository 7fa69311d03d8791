//! `gcn-objdump`: arguments, files and exit status around `gcn-inspect`.

mod cli;
mod console;

use cli::{Cli, When};
use console::Console;
use gcn_inspect::{Error, Extraction, Inspector};
use gcn_tools::{Failure, Input, Severity, refuse_overwrite, stream_output, wants_colour, write_output};
use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;

fn main() -> ExitCode {
    gcn_tools::run(Ok, |cli: Cli| inspect_all(&cli))
}

fn inspect_all(cli: &Cli) -> Result<(), Failure> {
    if cli.emit_asm && cli.extract.is_none() && !cli.json && cli.files.len() > 1 {
        return Err(Failure::Usage(
            "--emit-asm takes one file, unless --extract names a folder for the sources".into(),
        ));
    }
    refuse_overwrite(&cli.output, &cli.files)?;
    let to_stdout = cli.output == Path::new("-");
    let colour = cli.color == When::Always || (cli.color == When::Auto && to_stdout && wants_colour(&io::stdout()));
    let options = cli.options(colour, &read_source);
    let console = Mutex::new(Console::new(to_stdout && io::stdout().is_terminal()));
    let console = || console.lock().expect("no thread panics while it holds the console");
    let mut stored = HashSet::new();

    let mut inspect = |path: &Path, out: &mut dyn Write| {
        let input = Input::open(path)?;
        let observer = |event| console().handle(input.name(), event);
        let inspector = Inspector { name: input.name(), file: &input, options: &options, observer: &observer };
        run_job(cli, &inspector, &mut stored, out).map_err(|error| match error {
            Error::Input(problem) => Failure::in_file(input.name(), problem),
            Error::Output(error) => error.into(),
        })
    };
    stream_output(&cli.output, |out| {
        for path in &cli.files {
            match inspect(path, out) {
                Err(Failure::Input(message)) => console().say(Severity::Error, &message),
                outcome => outcome?,
            }
        }
        if console().has_errors { Err(Failure::Reported) } else { Ok(()) }
    })?;
    // A report of findings is a whole output, so it is kept.
    if console().has_findings { Err(Failure::Reported) } else { Ok(()) }
}

fn run_job(cli: &Cli, inspector: &Inspector, stored: &mut HashSet<PathBuf>, out: &mut dyn Write) -> Result<(), Error> {
    let mut store = |path: PathBuf, bytes: &[u8]| {
        let failed = |failure: Failure| Error::Input(failure.message().unwrap_or_default().to_owned());
        if !stored.insert(path.clone()) {
            return Err(Error::Input(format!("{} was already written for another code object", path.display())));
        }
        refuse_overwrite(&path, &cli.files).and_then(|()| write_output(&path, bytes)).map_err(failed)?;
        Ok(path.display().to_string())
    };
    if let Some(folder) = &cli.extract {
        let cannot_create = |error| Error::Input(format!("cannot create {}: {error}", folder.display()));
        std::fs::create_dir_all(folder).map_err(cannot_create)?;
        let form = if cli.emit_asm { Extraction::Source } else { Extraction::Bytes };
        inspector.extract(form, &mut |name, bytes| store(folder.join(name), bytes), out)
    } else if cli.offloading {
        inspector.offloading(&mut |suffix, bytes| store(format!("{}{suffix}", inspector.name).into(), bytes), out)
    } else if cli.emit_asm {
        inspector.emit_source(out)
    } else if cli.list || (inspector.is_container() && cli.asks_for_nothing()) {
        inspector.list(out)
    } else {
        inspector.show(out)
    }
}

/// Debug information can name anything, such as a device that never ends.
fn read_source(path: &str) -> Option<Vec<u8>> {
    Path::new(path).is_file().then(|| std::fs::read(path).ok()).flatten()
}
