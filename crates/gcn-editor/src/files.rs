//! Documents, and what the front end must say about them.

use crate::syntax::{Include, Syntax};
use crate::text::{Span, Text};
use gcn_toolchain::{AssembleOptions, IncludeFolders, IncludeKind};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// One version of a file. Two are the same version only if they are the same object.
#[derive(Debug)]
pub struct Document {
    /// The same for each way to name the file.
    pub path: PathBuf,
    pub text: Text,
    /// Without and with the C preprocessor.
    syntax: [OnceLock<Syntax>; 2],
}

impl Document {
    pub fn new(path: PathBuf, bytes: Vec<u8>) -> Arc<Document> {
        Arc::new(Document { path, text: Text::new(bytes), syntax: Default::default() })
    }

    pub(crate) fn syntax(&self, is_preprocessed: bool) -> &Syntax {
        self.syntax[usize::from(is_preprocessed)].get_or_init(|| Syntax::of(&self.text, is_preprocessed))
    }

    /// Whether a file's name says that it is assembled, and not only included.
    pub fn is_source(path: &Path) -> bool {
        path.extension().is_some_and(|end| ["s", "S", "asm"].iter().any(|known| end == *known))
    }
}

#[derive(Clone, Debug)]
pub struct Place {
    pub document: Arc<Document>,
    pub span: Span,
}

impl Place {
    pub(crate) fn new(document: &Arc<Document>, span: Span) -> Place {
        Place { document: document.clone(), span }
    }
}

/// How a file is assembled.
#[derive(Clone, Debug, Default)]
pub struct Command {
    pub options: AssembleOptions,
    /// The one that the assembler would run in.
    pub folder: PathBuf,
    pub include_folders: Vec<PathBuf>,
    /// For a source that has no target from its own lines or from `options`.
    pub fallback_target: Option<String>,
    /// Whether the build is known to assemble this very file.
    pub is_listed: bool,
}

impl Command {
    pub(crate) fn preprocesses(&self, path: &Path) -> bool {
        self.options.preprocess.unwrap_or(path.extension().is_some_and(|end| end == "S" || end == "h"))
    }

    /// The paths that the assembler would try for a file that `from` asks for.
    pub(crate) fn candidates(&self, name: &str, from: &str, kind: IncludeKind) -> Vec<PathBuf> {
        let folders = IncludeFolders::new(self.include_folders.iter().map(|it| self.folder.join(it)));
        folders.candidates(name, from, kind).into_iter().map(|path| self.folder.join(path)).collect()
    }

    pub(crate) fn find(&self, include: &Include, from: &Document, files: &dyn Files) -> Option<Arc<Document>> {
        let paths = self.candidates(&include.name, &from.path.to_string_lossy(), include.kind);
        paths.iter().find_map(|path| files.read(path).ok())
    }

    /// `first` and all that they include, in any branch of a conditional. Each is there once.
    pub(crate) fn with_includes(
        &self,
        first: impl IntoIterator<Item = Arc<Document>>,
        is_preprocessed: bool,
        files: &dyn Files,
    ) -> Vec<Arc<Document>> {
        let mut seen = foldhash::HashSet::default();
        let mut all: Vec<_> = first.into_iter().filter(|it| seen.insert(it.path.clone())).collect();
        let mut next = 0;
        while let Some(from) = all.get(next).cloned() {
            let found = from.syntax(is_preprocessed).includes.iter().filter_map(|it| self.find(it, &from, files));
            all.extend(found.filter(|it| seen.insert(it.path.clone())));
            next += 1;
        }
        all
    }
}

/// The world outside. While a file or its command does not change, the answer must be the same object.
pub trait Files {
    /// The editor's buffer if there is one, or else what is saved.
    fn read(&self, path: &Path) -> io::Result<Arc<Document>>;

    fn command(&self, path: &Path) -> Arc<Command>;

    /// The files that may include one, the likeliest first.
    fn neighbours(&self, path: &Path) -> Vec<PathBuf>;
}
