//! Every view and job of `gcn-objdump`.

use crate::{AuditSummary, CheckOptions, Diagnostic, Error, LinkInput, ListingOptions, ObjectPlace, Syntax, Views};
use gcn_inspect::{Event, Extraction, Inspector, Patterns, TargetOptions};
use gcn_object::{DEFAULT_UNPACK_LIMIT, Triple};
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::sync::Mutex;

/// What to do with the selected code objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Job {
    /// Show [`DumpOptions::views`]. With none: a summary, the kernels and the code, or the list of a container that
    /// nothing is selected from.
    #[default]
    Show,
    /// A line for each: `--list`.
    List,
    /// Recover source: `--emit-asm`.
    Source,
    /// Store each as a file: `--extract`.
    Extract,
    /// Store the source of each as a file: `--extract --emit-asm`.
    ExtractSource,
    /// Store each bundle entry, under a suffix for the input's name: `--offloading`.
    Offloading,
    /// One page for a browser, which needs no other file: `--html`.
    Html,
}

/// What to show of a file, and how. Each field is named with its option in `gcn-objdump`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DumpOptions {
    /// What to do.
    pub job: Job,
    /// The parts to show.
    pub views: Views,
    /// What a disassembly looks like.
    pub listing: ListingOptions,
    /// Write JSON in place of text: `--json`.
    pub json: bool,
    /// Show C++ names: `-C`.
    pub demangle: bool,
    /// Only the code objects at these places in the list: `--index`.
    pub indices: Vec<usize>,
    /// Only the code objects whose target matches one of these patterns: `--target`.
    pub targets: Vec<String>,
    /// Only the kernels that match one of these patterns, and the code objects that have one: `--kernel`.
    pub kernels: Vec<String>,
    /// Only these sections: `-j`.
    pub sections: Vec<String>,
    /// Disassemble only these symbols: `--disassemble-symbols`.
    pub symbols: Vec<String>,
    /// Only the instructions, symbols and relocations from here on: `--start-address`.
    pub start_address: Option<u64>,
    /// And up to here: `--stop-address`.
    pub stop_address: Option<u64>,
    /// A target ID, with or without a triple, to take in place of the file's: `--mcpu`.
    pub target: Option<String>,
    /// A list such as `+wavefrontsize64,+real-true16`: `--mattr`.
    pub features: String,
    /// Whose convention the code follows. By default, the code says: `--syntax`.
    pub syntax: Syntax,
    /// The input is bare machine code for `target`: `--raw`.
    pub raw: bool,
    /// Which findings [`Views::check`] reports.
    pub check: CheckOptions,
    /// The most bytes that a compressed bundle or section may unpack to. Without it, 4 GiB: `--max-unpacked-size`.
    pub max_unpacked_size: Option<u64>,
    /// The most threads that a large input may use. Without it, only the caller's: `--threads`.
    pub threads: Option<NonZeroUsize>,
}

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

    /// The text of a source file that debug information names, for [`ListingOptions::source`] and [`Job::Html`].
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
    let (collector, mut output) = (Collector::default(), Vec::new());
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
    run(name, options, environment, |inner, observer| {
        let inspector = Inspector { name, file, options: inner, observer };
        let store = &mut |name: &str, bytes: &[u8]| environment.store(name, bytes).map_err(gcn_inspect::Error::Input);
        let selects = !(options.indices.is_empty() && options.targets.is_empty() && options.kernels.is_empty());
        match options.job {
            Job::Show if selects || options.views != Views::default() || !inspector.is_container() => {
                inspector.show(out)
            }
            Job::Show | Job::List => inspector.list(out),
            Job::Html => inspector.html(out),
            Job::Source => inspector.emit_source(out),
            Job::Extract => inspector.extract(Extraction::Bytes, store, out),
            Job::ExtractSource => inspector.extract(Extraction::Source, store, out),
            Job::Offloading => inspector.offloading(store, out),
        }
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
    let inner = match options.for_inspector(&read_source) {
        Ok(inner) => inner,
        Err(error) => {
            error.diagnostics.into_iter().for_each(|diagnostic| environment.report(diagnostic));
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

pub(super) fn target_options(target: Option<&str>, features: &str, syntax: Syntax) -> Result<TargetOptions, Error> {
    let parse = |text: &str| match text.starts_with("amd") {
        true => Triple::with_target(text).map(|(_, id)| id).map_err(Error::one),
        false => text.parse().map_err(Error::one),
    };
    Ok(TargetOptions { id: target.map(parse).transpose()?, features: features.into(), syntax })
}

impl DumpOptions {
    /// Fails if a target or the name of a finding is unknown, or the addresses are out of order. A job does so too.
    pub fn validate(&self) -> Result<(), Error> {
        self.for_inspector(&|_| None).map(drop)
    }

    /// As [`CheckOptions::audit_summary`]. What `targets` and `kernels` leave out is not taken to be gone.
    pub fn audit_summary(&self) -> Option<AuditSummary> {
        let inner = self.for_inspector(&|_| None).ok()?;
        Some(inner.audit.as_ref()?.summary(|identity| inner.looks_for(identity)))
    }

    fn for_inspector<'a>(&self, read_source: gcn_inspect::SourceReader<'a>) -> Result<gcn_inspect::Options<'a>, Error> {
        let addresses = self.start_address.unwrap_or(0)..self.stop_address.unwrap_or(u64::MAX);
        if addresses.is_empty() {
            return Err(Error::one("the start address must be less than the stop address"));
        }
        if self.check.audit.is_some() && !(self.job == Job::Show && self.views.check) {
            return Err(Error::one("a baseline goes with the view `check`, as text, JSON or SARIF"));
        }
        let mut views = self.views;
        if views == Views::default() {
            (views.summary, views.kernels, views.disassembly) = (!self.raw, !self.raw, !self.json || self.raw);
        }
        Ok(gcn_inspect::Options {
            target: target_options(self.target.as_deref(), &self.features, self.syntax)?,
            views,
            listing: self.listing,
            short_labels: self.views == Views::default() && !self.listing.symbolize_operands,
            read_source,
            indices: self.indices.clone(),
            targets: Patterns::new(&self.targets),
            kernels: Patterns::new(&self.kernels),
            sections: self.sections.clone(),
            symbols: self.symbols.clone(),
            addresses,
            raw: self.raw,
            unpack_limit: self.max_unpacked_size.unwrap_or(DEFAULT_UNPACK_LIMIT),
            policy: self.check.policy()?,
            audit: self.check.audit.clone(),
            json: self.json,
            demangle: self.demangle,
            threads: self.threads.unwrap_or(NonZeroUsize::MIN),
        })
    }
}
