//! Changes to a source that mend a diagnostic.

use std::ops::Range;

/// A change to one line of a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TextEdit {
    /// The file's own name, whatever its line markers say.
    pub file: String,
    /// From 1, and likewise.
    pub line: u32,
    /// The bytes to replace, from 1. For an insertion there are none.
    pub columns: Range<u32>,
    /// The same in characters of the file. `None` if they are not known.
    pub character_columns: Option<Range<u32>>,
    /// What stands for them. It may have line ends, which are like that of the line.
    pub text: String,
}

impl TextEdit {
    /// Puts `text` in place of the bytes `span` of a line whose text is `old`.
    pub fn new(file: String, line: u32, old: &[u8], span: Range<usize>, text: String) -> TextEdit {
        let column = |offset: usize| String::from_utf8_lossy(&old[..offset.min(old.len())]).chars().count() as u32 + 1;
        let columns = span.start as u32 + 1..span.end as u32 + 1;
        TextEdit { file, line, columns, character_columns: Some(column(span.start)..column(span.end)), text }
    }
}

/// A change that may be what the author meant, such as another spelling. Only a person can tell, so no tool applies it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Suggestion {
    /// What to call it in a menu, such as "Change to `s_endpgm`".
    pub title: String,
    /// To be made all together.
    pub edits: Vec<TextEdit>,
}

impl Suggestion {
    /// One that makes these edits.
    pub fn new(title: impl Into<String>, edits: Vec<TextEdit>) -> Suggestion {
        Suggestion { title: title.into(), edits }
    }
}
