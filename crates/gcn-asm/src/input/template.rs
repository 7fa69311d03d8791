//! The bodies of macros and repeats, cut once into the pieces between their parameters.

use super::Origin;
use crate::place::Position;
use crate::text::Cursor;
use crate::text::scan::is_word_byte;
use std::ops::Range;

/// Lines as they were read, without comments.
#[derive(Default)]
pub(crate) struct Body {
    text: Vec<u8>,
    lines: Vec<(usize, Origin)>,
}

impl Body {
    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    pub fn lines(&self) -> impl Iterator<Item = &[u8]> {
        let mut start = 0;
        self.lines.iter().map(move |&(end, _)| &self.text[std::mem::replace(&mut start, end)..end])
    }

    pub fn push(&mut self, line: &[u8], origin: Origin) {
        self.text.extend_from_slice(line);
        self.lines.push((self.text.len(), origin));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Insert {
    Nothing,
    Argument(usize),
    /// `\@`: how many macro calls came before this one.
    CallNumber,
    /// `\+`: how many times this body was expanded before.
    Count,
}

/// Literal text, and what follows it.
pub(super) struct Piece {
    pub text: Range<usize>,
    pub then: Insert,
}

pub(super) struct TemplateLine {
    pub pieces: Range<usize>,
    pub position: Position,
    pub verbatim: bool,
    /// If not, a false conditional passes over the line without looking at it.
    pub may_be_conditional: bool,
}

/// What is replaced in a body.
#[derive(Clone, Copy, Default)]
pub(crate) struct Substitution<'p> {
    pub parameters: &'p [&'p [u8]],
    pub call_number: bool,
    /// Under `.altmacro`, a parameter needs no backslash, and `&` joins it to what follows.
    pub bare_names: bool,
}

#[derive(Default)]
pub(crate) struct Template {
    pub(super) text: Vec<u8>,
    pub(super) pieces: Vec<Piece>,
    pub(super) lines: Vec<TemplateLine>,
    pub(super) has_bare_names: bool,
}

impl Template {
    pub fn new(body: &Body, substitution: Substitution) -> Template {
        let mut template = Template { text: body.text.clone(), ..Template::default() };
        template.lines.reserve(body.lines.len());
        let mut start = 0;
        for &(end, origin) in &body.lines {
            let first = template.pieces.len();
            template.cut(Cursor { text: &body.text[..end], at: start }, substitution);
            let pieces = first..template.pieces.len();
            let mut opening = Cursor::new(&body.text[template.pieces[first].text.clone()]);
            let word = opening.word().text;
            let is_cut_short = pieces.len() > 1 && opening.byte(0).is_none();
            let may_be_conditional = is_cut_short || matches!(word, [b'.', b'i' | b'I' | b'e' | b'E', ..]);
            let verbatim = origin.verbatim && pieces.len() == 1;
            template.lines.push(TemplateLine { pieces, position: origin.position, verbatim, may_be_conditional });
            start = end;
        }
        template
    }

    /// The least that one expansion takes of the expansion limit.
    pub fn least_cost(&self) -> u64 {
        super::LINE_COST + self.lines.len() as u64
    }

    fn cut(&mut self, mut line: Cursor, substitution: Substitution) {
        let Substitution { parameters, call_number, bare_names } = substitution;
        let mut start = line.at;
        loop {
            line.take_while(|byte| byte != b'\\' && !(bare_names && is_name_byte(byte)));
            let end = line.at;
            let (length, then) = match line.text[end..] {
                [] => break,
                [b'\\', b'@', ..] if call_number => (2, Insert::CallNumber),
                [b'\\', b'+', ..] => (2, Insert::Count),
                [b'\\', b'(', b')', ..] => (3, Insert::Nothing),
                [first, ..] => {
                    line.at += usize::from(first == b'\\');
                    let name = line.take_while(is_name_byte);
                    let Some(index) = parameters.iter().position(|&parameter| parameter == name) else { continue };
                    self.has_bare_names |= first != b'\\';
                    (usize::from(bare_names && line.byte(0) == Some(b'&')), Insert::Argument(index))
                }
            };
            line.at += length;
            self.pieces.push(Piece { text: start..end, then });
            start = line.at;
        }
        self.pieces.push(Piece { text: start..line.at, then: Insert::Nothing });
    }
}

fn is_name_byte(byte: u8) -> bool {
    is_word_byte(byte) && byte != b'?'
}
