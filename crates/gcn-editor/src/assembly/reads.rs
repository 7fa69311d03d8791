//! The files that an assembly has asked for.

use crate::files::{Command, Document, Files};
use foldhash::HashMap;
use gcn_toolchain::{Diagnostic, IncludeKind, IncludedFile, Includes};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

pub(super) struct Reads {
    /// In the order of the first request. A file that was not there counts too, since it may appear.
    answers: Vec<(PathBuf, Option<Arc<Document>>)>,
    /// By the name that the assembler knows.
    indices: HashMap<String, usize>,
}

impl Reads {
    pub fn new(root: &Arc<Document>) -> Reads {
        let indices = [(root.path.to_string_lossy().into_owned(), 0)].into_iter().collect();
        Reads { answers: vec![(root.path.clone(), Some(root.clone()))], indices }
    }

    pub fn documents(&self) -> impl Iterator<Item = &Arc<Document>> {
        self.answers.iter().flat_map(|(_, answer)| answer)
    }

    pub fn named(&self, name: &str) -> Option<&Arc<Document>> {
        self.answers[*self.indices.get(name)?].1.as_ref()
    }

    pub fn are_current(&self, files: &dyn Files) -> bool {
        let address = |answer: &Option<Arc<Document>>| answer.as_ref().map(Arc::as_ptr);
        self.answers.iter().all(|(path, answer)| address(&files.read(path).ok()) == address(answer))
    }

    fn read(&mut self, name: &str, path: PathBuf, files: &dyn Files) -> io::Result<Arc<Document>> {
        if let Some(known) = self.named(name) {
            return Ok(known.clone());
        }
        let answer = files.read(&path);
        self.indices.entry(name.to_owned()).or_insert_with(|| {
            self.answers.push((path, answer.as_ref().ok().cloned()));
            self.answers.len() - 1
        });
        answer
    }

    /// Reads the files that diagnostics name because of line markers.
    pub fn follow_markers(&mut self, diagnostics: &[Diagnostic], command: &Command, files: &dyn Files) {
        for location in diagnostics.iter().flat_map(|it| &it.location) {
            _ = self.read(&location.file, command.folder.join(&location.file), files);
        }
    }

    pub fn resolver<'r>(&'r mut self, command: &'r Command, files: &'r dyn Files) -> impl Includes {
        Resolver { reads: self, command, files }
    }
}

struct Resolver<'r> {
    reads: &'r mut Reads,
    command: &'r Command,
    files: &'r dyn Files,
}

impl Includes for Resolver<'_> {
    fn read(&mut self, name: &str, from: &str, kind: IncludeKind) -> io::Result<IncludedFile> {
        for path in self.command.candidates(name, from, kind) {
            let name = path.to_string_lossy().into_owned();
            match self.reads.read(&name, path, self.files) {
                Ok(document) => return Ok(IncludedFile::new(name, document.text.bytes())),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(error),
            }
        }
        Err(io::Error::new(io::ErrorKind::NotFound, "no such file"))
    }
}
