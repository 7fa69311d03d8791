//! Every view and job of `gcn-objdump`.

use crate::{Diagnostic, DumpOptions, Error, LinkInput, ObjectPlace};
use gcn_inspect::{Event, Inspector};
use std::io::{self, Write};
use std::sync::Mutex;

/// How a job went, from the best to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Verdict {
    /// The output is whole.
    #[default]
    Clean,
    /// The output is whole, and has differences, or findings of the checker that no baseline knows.
    Findings,
    /// An error was reported. The output has the code objects that could be read.
    Failed,
}

/// What a job needs besides its output. Each method does nothing unless it is implemented.
pub trait Environment: Sync {
    /// Takes an error or a warning.
    fn report(&self, _diagnostic: Diagnostic) {}

    /// Learns what share of the file is done, from 0 to 1.
    fn progress(&self, _share: f64) {}

    /// Keeps an extracted file, and returns the path to list for it, or why it cannot be kept. The name has no folder.
    fn store(&self, name: &str, _contents: &[u8]) -> Result<String, String> {
        Ok(name.to_owned())
    }

    /// The text of a source file that debug information names, for [`Job::Html`](crate::Job::Html) and
    /// [`ListingOptions::source`](crate::ListingOptions::source).
    fn read_source(&self, _path: &str) -> Option<Vec<u8>> {
        None
    }
}

/// All that a job gave.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Dump {
    /// What `gcn-objdump` prints.
    pub output: Vec<u8>,
    /// The names and contents of extracted files.
    pub files: Vec<(String, Vec<u8>)>,
    /// Its errors and warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// How it went.
    pub verdict: Verdict,
}

impl Dump {
    /// The same, unless its verdict is [`Verdict::Failed`].
    pub fn into_result(self) -> Result<Dump, Error> {
        if self.verdict == Verdict::Failed { Err(self.diagnostics.into()) } else { Ok(self) }
    }
}

#[derive(Default)]
struct Collector(Mutex<Dump>);

impl Environment for Collector {
    fn report(&self, diagnostic: Diagnostic) {
        self.0.lock().expect("nothing panics under the lock").diagnostics.push(diagnostic);
    }

    fn store(&self, name: &str, contents: &[u8]) -> Result<String, String> {
        self.0.lock().expect("nothing panics under the lock").files.push((name.into(), contents.into()));
        Ok(name.into())
    }
}

pub(crate) fn collect(job: impl FnOnce(&mut dyn Write, &dyn Environment) -> io::Result<Verdict>) -> Dump {
    let collector = Collector::default();
    let mut output = Vec::new();
    let verdict = job(&mut output, &collector).expect("writing to memory cannot fail");
    Dump { output, verdict, ..collector.0.into_inner().expect("nothing panics under the lock") }
}

/// Does what `gcn-objdump` does with one file, in memory. `name` is for headings and diagnostics.
///
/// ```
/// # use gcn_toolchain::{AssembleOptions, DumpOptions, Verdict, build, dump};
/// let code_object = build("s_endpgm", &AssembleOptions::for_target("gfx942"))?.bytes;
/// let mut options = DumpOptions::default();
/// options.views.disassembly = true;
/// options.json = true;
/// let dumped = dump("k.co", &code_object, &options);
/// assert_eq!(dumped.verdict, Verdict::Clean);
/// assert!(String::from_utf8(dumped.output).unwrap().contains(r#""mnemonic":"s_endpgm""#));
/// # Ok::<(), gcn_toolchain::Error>(())
/// ```
pub fn dump(name: &str, file: &[u8], options: &DumpOptions) -> Dump {
    collect(|out, environment| dump_to(name, file, options, out, environment))
}

/// As [`dump`], with the output streamed, so that memory does not grow with it. It fails only if `out` does.
pub fn dump_to(
    name: &str,
    file: &[u8],
    options: &DumpOptions,
    out: &mut dyn Write,
    environment: &dyn Environment,
) -> io::Result<Verdict> {
    run(name, options, environment, |options, observer| {
        let store = &mut |name: &str, bytes: &[u8]| environment.store(name, bytes).map_err(gcn_inspect::Error::Input);
        Inspector { name, file, options, observer }.do_job(store, out)
    })
}

/// What differs between two code objects or containers, as from `gcn-objdump --diff`. The verdict says whether
/// anything does. Of the options, those that select and decode count, and `json` and `demangle`.
///
/// ```
/// # use gcn_toolchain::{AssembleOptions, DumpOptions, LinkInput, Verdict, build, diff};
/// let options = AssembleOptions::for_target("gfx942");
/// let (old, new) = (build("s_endpgm", &options)?.bytes, build("s_nop 7\ns_endpgm", &options)?.bytes);
/// let found = diff(LinkInput::new("old", &old), LinkInput::new("new", &new), &DumpOptions::default());
/// assert_eq!(found.verdict, Verdict::Findings);
/// assert!(found.output.ends_with(b"+\ts_nop 7\n \ts_endpgm\n"));
/// # Ok::<(), gcn_toolchain::Error>(())
/// ```
pub fn diff(old: LinkInput, new: LinkInput, options: &DumpOptions) -> Dump {
    collect(|out, environment| diff_to(old, new, options, out, environment))
}

/// As [`diff`], with the output streamed. It fails only if `out` does.
pub fn diff_to(
    old: LinkInput,
    new: LinkInput,
    options: &DumpOptions,
    out: &mut dyn Write,
    environment: &dyn Environment,
) -> io::Result<Verdict> {
    run(old.name, options, environment, |options, observer| {
        let [old, new] = [old, new].map(|input| Inspector { name: input.name, file: input.bytes, options, observer });
        old.diff(&new, out)
    })
}

/// Runs a job of the inspector, and turns its events and its failure into diagnostics and a verdict.
pub(crate) fn run(
    name: &str,
    options: &DumpOptions,
    environment: &dyn Environment,
    job: impl FnOnce(&gcn_inspect::Options, &(dyn Fn(Event) + Sync)) -> Result<(), gcn_inspect::Error>,
) -> io::Result<Verdict> {
    let read_source = |path: &str| environment.read_source(path);
    let inner = match gcn_inspect::Options::new(options, &read_source) {
        Ok(inner) => inner,
        Err(error) => {
            environment.report(Diagnostic::error(error.to_string()));
            return Ok(Verdict::Failed);
        }
    };
    let verdict = Mutex::new(Verdict::Clean);
    let worsen = |to| {
        let mut verdict = verdict.lock().expect("nothing panics under the lock");
        *verdict = Verdict::max(*verdict, to);
    };
    let observer = |event| match event {
        Event::Warning { object, message } => {
            environment.report(Diagnostic::warning(message).in_object(ObjectPlace::new(object)))
        }
        Event::Error { object, message } => {
            worsen(Verdict::Failed);
            environment.report(Diagnostic::error(message).in_object(ObjectPlace::new(object)));
        }
        Event::Findings => worsen(Verdict::Findings),
        Event::Progress(share) => environment.progress(share),
    };
    match job(&inner, &observer) {
        Err(gcn_inspect::Error::Output(error)) => return Err(error),
        Err(gcn_inspect::Error::Input(message)) => observer(Event::Error { object: name.into(), message }),
        Ok(()) => {}
    }
    Ok(verdict.into_inner().expect("nothing panics under the lock"))
}
