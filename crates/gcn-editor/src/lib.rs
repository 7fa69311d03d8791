//! Internal to `gcn-lsp`. What an editor shows of assembly source. It does no I/O, and counts in bytes.
//!
//! | Module | Job |
//! |---|---|
//! | `text` | Bytes as lines |
//! | `syntax` | The words, statements and scopes of one file, whether or not it assembles |
//! | `files` | Documents, and what the front end must say about them |
//! | `includers` | The sources that seem to include a file |
//! | `assembly` | One run of the assembler, with its diagnostics at their places |
//! | `workspace` | Which source each open file is assembled as a part of |
//! | `view` | The answers to an editor's questions about one file |
//!
//! Each uses only those above it.

mod assembly;
mod files;
mod includers;
mod syntax;
mod text;
mod view;
mod workspace;

pub use assembly::PlacedDiagnostic;
pub use files::{Command, Document, Files, Place};
pub use syntax::NameKind;
pub use text::{Span, Text};
pub use view::{
    Action, ActionKind, Completion, Completions, Hint, Hover, OutlineItem, Reference, Signature, Signatures,
};
pub use view::{View, WordKind};
pub use workspace::Workspace;
