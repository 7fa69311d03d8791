//! What all parts of a run share: the files, the macros, the warnings and what is left of the limits.

use crate::Result;
use crate::definition::Macros;
use crate::files::{FileId, Files};
use crate::lexer::{Kind, Token};
use bumpalo::Bump;
use foldhash::HashMap;
use gcn_diagnostic::{Diagnostic, DiagnosticKind};
use gcn_options::{IncludeKind, Includes, Limits};

/// Later warnings are dropped.
const MOST_WARNINGS: usize = 1000;

/// What asking for a file takes of the expansion limit.
const REQUEST_COST: usize = 4096;

/// The name in an `#include` or a `__has_include`.
pub(crate) struct Header<'a> {
    pub name: String,
    pub angled: bool,
    pub token: Token<'a>,
}

pub(crate) struct State<'a> {
    pub arena: &'a Bump,
    pub files: Files<'a>,
    pub macros: Macros<'a>,
    pub warnings: Vec<Diagnostic>,
    /// The comments that allow findings on the line being read.
    pub allows: Vec<&'a [u8]>,
    pub base_file: String,
    pub counter: u64,
    limits: Limits,
    budget: u64,
    includes: &'a mut dyn Includes,
    /// By the name as written, and the asking file.
    answers: HashMap<(String, FileId, IncludeKind), Option<FileId>>,
    by_name: HashMap<String, FileId>,
    by_identity: HashMap<String, FileId>,
    /// For each included file, the first that had its identity.
    originals: HashMap<FileId, FileId>,
    /// Only new text earns an allowance, so that a file cannot pay for including itself by ever longer paths.
    contents: foldhash::HashSet<&'a [u8]>,
}

impl<'a> State<'a> {
    pub fn new(arena: &'a Bump, limits: Limits, includes: &'a mut dyn Includes) -> State<'a> {
        State {
            arena,
            files: Files::default(),
            macros: Macros::default(),
            warnings: Vec::new(),
            allows: Vec::new(),
            base_file: String::new(),
            counter: 0,
            limits,
            budget: limits.expansion,
            includes,
            answers: HashMap::default(),
            by_name: HashMap::default(),
            by_identity: HashMap::default(),
            originals: HashMap::default(),
            contents: Default::default(),
        }
    }

    pub fn error(&self, at: Token<'a>, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(self.files.locate(Diagnostic::error(message), at))
    }

    pub fn error_with_hint(&self, at: Token<'a>, message: impl Into<String>, hint: &str) -> Box<Diagnostic> {
        Box::new(self.error(at, message).with_hint(hint.to_owned()))
    }

    pub fn warn(&mut self, at: Token<'a>, warning: Diagnostic) {
        if self.warnings.len() < MOST_WARNINGS {
            self.warnings.push(self.files.locate(warning, at));
        }
    }

    /// Counts `cost` bytes against the expansion limit.
    pub fn spend(&mut self, cost: usize, at: Token<'a>) -> Result {
        self.budget = self.budget.checked_sub(cost as u64).ok_or_else(|| {
            let message = format!("the source expands to more than {} bytes", self.limits.expansion);
            let error = self.error_with_hint(at, message, "if that is meant, raise `--max-expansion`");
            Box::new(error.of_kind(DiagnosticKind::ExpansionLimit))
        })?;
        Ok(())
    }

    pub fn check_nesting(&self, depth: usize, at: Token<'a>, what: &str) -> Result {
        if depth < self.limits.nesting {
            return Ok(());
        }
        let message = format!("{what} nest more than {} deep", self.limits.nesting);
        Err(self.error_with_hint(at, message, "if the recursion does end, raise `--max-nesting`"))
    }

    /// A token with new text, in the place of `like`.
    pub fn token(&mut self, kind: Kind, text: &[u8], like: Token<'a>) -> Result<Token<'a>> {
        self.spend(text.len(), like)?;
        // The spare byte keeps it from seeming to touch another token in the source.
        let kept = &mut self.arena.alloc_slice_fill_copy(text.len() + 1, 0)[..text.len()];
        kept.copy_from_slice(text);
        Ok(Token { text: kept, kind, inert: false, expanded: true, ..like })
    }

    pub fn add_file(&mut self, name: &str, bytes: &[u8]) -> std::result::Result<FileId, String> {
        let id = self.files.add(name, bytes, self.arena).map_err(|problem| format!("`{name}` {problem}"))?;
        if self.contents.insert(self.files.file(id).text) {
            self.budget = self.budget.saturating_add((bytes.len() as u64 + 1) * Limits::ALLOWANCE);
        }
        Ok(id)
    }

    /// Reads a header's name from tokens whose macros are expanded.
    pub fn header(&self, tokens: &[Token<'a>], after: Token<'a>) -> Result<Header<'a>> {
        let token = tokens.first().copied().unwrap_or(after);
        let spelling = crate::definition::spell(tokens);
        let (name, angled) = match &spelling[..] {
            [b'"', ..] if token.kind == Kind::String => (token.quoted(), false),
            [b'<', rest @ ..] if let Some(length) = memchr::memchr(b'>', rest) => (&rest[..length], true),
            _ => (&b""[..], false),
        };
        if name.is_empty() {
            return Err(self.error(token, "expected \"FILE\" or <FILE>"));
        }
        Ok(Header { name: String::from_utf8_lossy(name).into_owned(), angled, token })
    }

    /// The same for all the names of one file.
    pub fn original(&self, file: FileId) -> FileId {
        self.originals.get(&file).copied().unwrap_or(file)
    }

    pub fn find(&mut self, header: &Header<'a>, next: bool) -> Result<Option<FileId>> {
        let &Header { ref name, angled, token } = header;
        let asking = self.files.reading(token.place).file;
        let kind = match (next, angled) {
            (true, _) => IncludeKind::Next,
            (false, true) => IncludeKind::Angled,
            (false, false) => IncludeKind::Quoted,
        };
        let key = (name.clone(), asking, kind);
        if let Some(&answer) = self.answers.get(&key) {
            return Ok(answer);
        }
        let answer = match self.includes.read(name, self.files.file(asking).name, kind) {
            Ok(file) if let Some(&known) = self.by_name.get(&file.name) => Some(known),
            Ok(file) => {
                let id = self.add_file(&file.name, &file.contents).map_err(|message| self.error(token, message))?;
                self.spend(REQUEST_COST + file.name.len(), token)?;
                self.originals.insert(id, *self.by_identity.entry(file.identity()).or_insert(id));
                self.by_name.insert(file.name, id);
                Some(id)
            }
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
            Err(error) => return Err(self.error(token, format!("cannot read `{name}`: {error}"))),
        };
        self.answers.insert(key, answer);
        Ok(answer)
    }
}
