//! Which source each open file is assembled as a part of.

use crate::assembly::{Analysis, PlacedDiagnostic, RootKind};
use crate::files::{Document, Files};
use crate::includers::{is_source, suspects};
use foldhash::HashSet;
use gcn_asm::grammar::{self, Effect};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How many of the sources that seem to include a file are assembled to see whether they do.
const MAX_TRIALS: usize = 8;

/// A source with all that it includes.
#[derive(Clone)]
pub(crate) struct Unit {
    pub latest: Arc<Analysis>,
    /// The last that got as far as inserting waits and counting registers. Hints rest on it while a line is half typed.
    pub sound: Option<Arc<Analysis>>,
}

/// The open files as they were at one moment, assembled.
#[derive(Clone, Default)]
pub struct Workspace {
    /// By the path of the source.
    units: BTreeMap<PathBuf, Unit>,
    /// The source of each open file.
    roots: BTreeMap<PathBuf, PathBuf>,
    /// The open files whose neighbours have been searched for an includer in vain.
    searched: HashSet<PathBuf>,
}

impl Workspace {
    /// Assembles again whatever has changed.
    pub fn updated(&self, open: &[PathBuf], files: &dyn Files) -> Workspace {
        let mut update = Update { old: self, new: Workspace::default(), files };
        let documents = open.iter().filter_map(|path| files.read(path).ok());
        let (sources, mut others): (Vec<_>, Vec<_>) = documents.partition(|it| update.stands_alone(it));
        for document in sources {
            update.settle(&document.path, &document.path);
        }
        // A file that is not included itself may be the includer of another.
        others.sort_by_key(|it| !Document::is_source(&it.path));
        for document in others {
            let root = update.includer(&document.path).unwrap_or(document.path.clone());
            update.settle(&document.path, &root);
        }
        let Update { mut new, .. } = update;
        // One that seemed to stand alone may have turned out to be a part of a later one.
        for (path, root) in new.roots.iter_mut().filter(|(path, root)| path == root && !files.command(path).is_listed) {
            let includes = |(other, unit): &(&PathBuf, &Unit)| {
                unit.has(path) && !new.units.get(path).is_some_and(|it| it.has(other))
            };
            if let Some((other, _)) = new.units.iter().find(includes) {
                root.clone_from(other);
            }
        }
        let roots: HashSet<_> = new.roots.values().collect();
        new.units.retain(|path, _| roots.contains(path));
        new
    }

    /// Has the next update look again for the files that include the open ones.
    pub fn forget_searches(&mut self) {
        self.searched.clear();
    }

    /// Those of every file that an open one is assembled with. Several sources may have the same one.
    pub fn problems(&self) -> impl Iterator<Item = &PlacedDiagnostic> {
        self.units.values().flat_map(|unit| &unit.latest.problems)
    }

    /// A source that nothing names a processor for.
    pub fn lacks_target(&self) -> Option<&Path> {
        self.units.iter().find(|(_, unit)| unit.latest.lacks_target).map(|(path, _)| path.as_path())
    }

    /// Whether a change to this file can change what another open file shows.
    pub fn serves_others(&self, path: &Path) -> bool {
        self.roots.keys().filter(|other| *other != path).filter_map(|other| self.unit_of(other)).any(|it| it.has(path))
    }

    pub(crate) fn unit_of(&self, path: &Path) -> Option<&Unit> {
        self.units.get(self.roots.get(path)?)
    }
}

impl Unit {
    /// Whether the file is a part of it. That holds on while an error stops the assembler short of the file.
    pub fn has(&self, path: &Path) -> bool {
        [&self.latest].into_iter().chain(&self.sound).any(|it| it.document(path).is_some())
    }
}

struct Update<'u> {
    old: &'u Workspace,
    new: Workspace,
    files: &'u dyn Files,
}

impl Update<'_> {
    /// Whether there is no need to look for an includer.
    fn stands_alone(&self, document: &Document) -> bool {
        if self.files.command(&document.path).is_listed {
            return true;
        }
        let is_written = |directive: &str| memchr::memmem::find(document.text.bytes(), directive.as_bytes()).is_some();
        Document::is_source(&document.path) && grammar::directives_with(Effect::NamesTarget).any(is_written)
    }

    fn settle(&mut self, path: &Path, root: &Path) {
        self.unit(root);
        self.new.roots.insert(path.to_owned(), root.to_owned());
    }

    fn unit(&mut self, root: &Path) -> Option<&Unit> {
        if !self.new.units.contains_key(root) {
            let unit = match self.old.units.get(root) {
                Some(old) if old.latest.is_current(self.files) => old.clone(),
                old => {
                    let root_kind = if is_source(root, self.files) { RootKind::Source } else { RootKind::Fragment };
                    let latest = Arc::new(Analysis::of(self.files.read(root).ok()?, root_kind, self.files));
                    let sound =
                        if latest.survey.is_sound { Some(&latest) } else { old.and_then(|it| it.sound.as_ref()) };
                    Unit { sound: sound.cloned(), latest }
                }
            };
            self.new.units.insert(root.to_owned(), unit);
        }
        self.new.units.get(root)
    }

    fn includer(&mut self, path: &Path) -> Option<PathBuf> {
        let is_other = |root: &&PathBuf| *root != path;
        let open = self.new.roots.values().filter(is_other);
        let known: Vec<_> = open.chain(self.old.roots.get(path).filter(is_other)).cloned().collect();
        let found = known.into_iter().find(|root| self.unit(root).is_some_and(|unit| unit.has(path)));
        if found.is_some() {
            return found;
        }
        let suspects = if self.old.searched.contains(path) { Vec::new() } else { suspects(path, self.files) };
        let found = suspects.into_iter().take(MAX_TRIALS).find(|root| self.unit(root).is_some_and(|it| it.has(path)));
        if found.is_none() {
            self.new.searched.insert(path.to_owned());
        }
        found
    }
}
