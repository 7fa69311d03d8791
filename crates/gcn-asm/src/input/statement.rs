//! Where a statement stands among the labels and comments of its line, and the edits that change nothing but it.

use super::files::Files;
use super::lines::first_statement;
use crate::place::{Position, Span};
use crate::text::scan::is_word_byte;
use crate::text::{closing_quote, is_space};
use gcn_diagnostic::TextEdit;

/// Offsets count from the start of its line, which block comments may carry over several lines of the file.
pub(crate) struct Statement<'f> {
    files: &'f Files<'f>,
    position: Position,
    /// The line, with its comments blanked.
    code: Vec<u8>,
    /// Behind the labels.
    start: usize,
    pub labels: usize,
}

fn skip_space(code: &[u8], at: usize) -> usize {
    at + code[at..].iter().take_while(|&&byte| is_space(byte)).count()
}

/// The offset behind the colon of a label that starts at `at`. In a macro, its name may have parameters in it.
fn label_end(code: &[u8], at: usize) -> Option<usize> {
    let name_end = match code.get(at)? {
        b'"' => closing_quote(code, at)?,
        _ => at + code[at..].iter().take_while(|&&byte| !is_space(byte) && !b":=".contains(&byte)).count(),
    };
    let colon = skip_space(code, name_end);
    (code.get(colon) == Some(&b':')).then_some(colon + 1)
}

impl<'f> Statement<'f> {
    pub fn at(files: &'f Files<'f>, position: Position) -> Statement<'f> {
        let code = first_statement(&files.text(position.file)[position.offset as usize..]);
        let mut start = skip_space(&code, 0);
        let mut labels = 0;
        while let Some(end) = label_end(&code, start) {
            start = skip_space(&code, end);
            labels += 1;
        }
        Statement { files, position, code, start, labels }
    }

    /// The next one in the file, after that at `position`. A line marker is none.
    pub fn after(files: &'f Files<'f>, mut position: Position) -> Option<Statement<'f>> {
        loop {
            position.offset += files.whole_line(position).len() as u32;
            if position.offset as usize >= files.text(position.file).len() {
                return None;
            }
            let statement = Statement::at(files, position);
            if statement.labels != 0 || !matches!(statement.code(), [] | [b'#', ..]) {
                return Some(statement);
            }
        }
    }

    /// The places where `word` stands by itself, and not as a part of a longer word or as a macro's parameter.
    pub fn occurrences(&self, word: &[u8]) -> Vec<Span> {
        let stands_alone = |span: &Span| {
            let is_joined_before = self.code[..span.start].last().is_some_and(|&it| is_word_byte(it) || it == b'\\');
            let is_joined_after = self.code.get(span.end).is_some_and(|&it| is_word_byte(it));
            !span.is_empty() && !is_joined_before && !is_joined_after
        };
        memchr::memmem::find_iter(&self.code, word).map(|at| at..at + word.len()).filter(stands_alone).collect()
    }

    /// Makes here the change of one word that `edit` makes in `other`, if the two have that word equally often.
    pub fn respell_like(&self, other: &Statement, edit: &TextEdit) -> Option<Vec<TextEdit>> {
        let span = edit.columns.start as usize - 1..edit.columns.end as usize - 1;
        let word = other.code.get(span.clone())?;
        let theirs = other.occurrences(word);
        let own = self.occurrences(word);
        if own.len() != theirs.len() {
            return None;
        }
        let index = theirs.iter().position(|it| *it == span)?;
        Some(vec![self.files.edit(self.position, own[index].clone(), edit.text.clone())?])
    }

    /// A comment stays behind it.
    pub fn append(&self, text: &str) -> Option<Vec<TextEdit>> {
        let end = self.code.trim_ascii_end().len();
        Some(vec![self.files.edit(self.position, end..end, text.to_owned())?])
    }

    /// Without its labels and comments.
    pub fn code(&self) -> &[u8] {
        &self.code[self.start..]
    }

    /// Labels stay in front, so that a branch to one runs what is inserted.
    pub fn insert(&self, lines: &[String]) -> Option<Vec<TextEdit>> {
        self.insert_at(self.start, lines)
    }

    /// Leaves the labels on the statement.
    pub fn insert_before_labels(&self, lines: &[String]) -> Option<Vec<TextEdit>> {
        let at = skip_space(&self.code, 0);
        let indent = if at == 0 { "\t" } else { "" };
        let lines: Vec<_> = lines.iter().map(|line| format!("{indent}{line}")).collect();
        self.insert_at(at, &lines)
    }

    fn insert_at(&self, at: usize, lines: &[String]) -> Option<Vec<TextEdit>> {
        let separator = self.separator(at);
        let text = lines.join(&separator) + &separator;
        Some(vec![self.files.edit(self.position, at..at, text)?])
    }

    /// The comments within it stay.
    pub fn replace(&self, lines: &[String]) -> Option<Vec<TextEdit>> {
        let mut text = lines.join(&self.separator(self.start));
        self.pieces().into_iter().map(|span| self.files.edit(self.position, span, std::mem::take(&mut text))).collect()
    }

    /// The parts that comments divide it into.
    fn pieces(&self) -> Vec<Span> {
        let written = &self.files.text(self.position.file)[self.position.offset as usize..];
        let mut pieces: Vec<Span> = Vec::new();
        for at in (self.start..self.code.len()).filter(|&at| !is_space(self.code[at])) {
            match pieces.last_mut() {
                Some(last) if written[last.end..at] == self.code[last.end..at] => last.end = at + 1,
                _ => pieces.push(at..at + 1),
            }
        }
        pieces
    }

    /// A line end like that of its line, and a margin up to the offset `at`.
    fn separator(&self, at: usize) -> String {
        let text = self.files.text(self.position.file);
        let (before, after) = text.split_at(self.position.offset as usize + at);
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        let has_return = match memchr::memchr(b'\n', after) {
            Some(end) => after[..end].ends_with(b"\r"),
            None => before[..line_start].ends_with(b"\r\n"),
        };
        let mut separator = String::from(if has_return { "\r\n" } else { "\n" });
        let ahead = String::from_utf8_lossy(&before[line_start..]);
        separator.extend(ahead.chars().map(|it| if it == '\t' { '\t' } else { ' ' }));
        separator
    }
}
