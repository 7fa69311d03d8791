//! The answers to an editor's questions about one file.

mod actions;
mod code;
mod completion;
mod hints;
mod hover;
mod lines;
mod markdown;
mod names;
mod navigation;
mod outline;
mod signature;
mod values;
mod words;

pub use actions::{Action, ActionKind};
pub use completion::{Completion, Completions};
pub use hints::Hint;
pub use hover::Hover;
pub use navigation::Reference;
pub use outline::OutlineItem;
pub use signature::{Signature, Signatures};
pub use words::WordKind;

use crate::files::{Command, Document, Files};
use crate::syntax::{Part, Syntax};
use crate::text::{Span, Text};
use crate::workspace::{Unit, Workspace};
use gcn_isa::Target;
use lines::Lines;
use names::Names;
use std::cell::OnceCell;
use std::sync::Arc;

/// A file as it is now. What its source was last assembled to may be older, and counts for the lines that are the same.
pub struct View<'v> {
    document: Arc<Document>,
    files: &'v dyn Files,
    unit: Option<&'v Unit>,
    command: Arc<Command>,
    is_preprocessed: bool,
    names: OnceCell<Names>,
}

impl<'v> View<'v> {
    pub fn new(workspace: &'v Workspace, document: Arc<Document>, files: &'v dyn Files) -> View<'v> {
        let unit = workspace.unit_of(&document.path);
        let root = unit.map_or(&document.path, |unit| &unit.latest.root.path);
        let command = files.command(root);
        View { is_preprocessed: command.preprocesses(root), document, files, unit, command, names: OnceCell::new() }
    }

    pub fn document(&self) -> &Arc<Document> {
        &self.document
    }

    fn text(&self) -> &Text {
        &self.document.text
    }

    fn syntax(&self) -> &Syntax {
        self.document.syntax(self.is_preprocessed)
    }

    /// Those of the whole source. This file is the first of its files.
    fn names(&self) -> &Names {
        self.names.get_or_init(|| {
            let read = self.unit.into_iter().flat_map(|it| it.latest.documents());
            let sources =
                read.filter(|it| !it.text.bytes().contains(&0)).filter_map(|it| self.files.read(&it.path).ok());
            let all = [self.document.clone()].into_iter().chain(sources);
            Names::new(self.command.with_includes(all, self.is_preprocessed, self.files), self.is_preprocessed)
        })
    }

    fn target(&self) -> Option<Target> {
        self.unit.and_then(|unit| unit.latest.survey.target.or_else(|| unit.sound.as_ref()?.survey.target))
    }

    fn latest(&self) -> Option<Lines<'v>> {
        Lines::new(&self.unit?.latest, &self.document)
    }

    fn sound(&self) -> Option<Lines<'v>> {
        Lines::new(self.unit?.sound.as_ref()?, &self.document)
    }

    /// The head of the statement at an offset, or of the half of a dual instruction that the offset is in.
    fn head_before(&self, offset: usize) -> Option<Span> {
        let syntax = self.syntax();
        let line = self.text().line_around(offset);
        let head = &syntax.statement_on(&line).filter(|it| it.head.start <= offset)?.head;
        let earlier = syntax.lexemes[..syntax.lexemes.partition_point(|it| it.span.start <= offset)].iter().rev();
        let is_dual = self.text().show(head.clone()).to_ascii_lowercase().starts_with("v_dual_");
        let second =
            earlier.take_while(|it| is_dual && it.span.start >= head.end).find(|it| it.part == Part::Instruction);
        Some(second.map_or(head, |it| &it.span).clone())
    }
}
