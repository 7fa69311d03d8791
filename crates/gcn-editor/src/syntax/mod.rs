//! The words, statements and scopes of one file. Nothing is expanded or evaluated, so half-typed text has them too.

mod model;
mod scopes;
mod statements;
mod tokens;
mod words;

pub use model::NameKind;
pub(crate) use model::{Include, Mention, MentionId, Part, Region, RegionKind, Role, Statement, Syntax};
pub(crate) use scopes::is_local_label;
pub(crate) use tokens::is_word_byte;

use crate::text::Text;
use tokens::Lexer;
use words::Reader;

impl Syntax {
    pub fn of(text: &Text, is_preprocessed: bool) -> Syntax {
        let bytes = text.bytes();
        let mut line = Vec::new();
        let mut lexer = Lexer::new(bytes, text.line(0).start, is_preprocessed);
        let mut reader = Reader::new(bytes);
        while lexer.read_line(&mut line) {
            statements::read_line(&mut reader, &line);
        }
        reader.finish(lexer.comments)
    }
}
