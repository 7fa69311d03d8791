//! Cutting a file into lines without comments.

use crate::text::scan::first_of;
use crate::text::{closing_quote, is_space};
use std::ops::Range;

/// The bytes that may end a statement, or hide its end.
const STOPS: [u8; 5] = *b"\n;/\"'";

pub(crate) enum Line {
    /// These bytes of the file, which may be none.
    Plain(Range<usize>),
    /// The line is in the scratch buffer, with its block comments blanked so that offsets still match the file.
    /// The statement ends at this offset.
    Blanked(usize),
    /// A block comment starts at this offset and never ends.
    OpenComment(usize),
}

/// Reads the line at `*at`, and leaves `*at` at the next one.
#[inline(always)]
pub(crate) fn next_line(text: &[u8], at: &mut usize, scratch: &mut Vec<u8>) -> Line {
    let start = *at;
    let end = first_of(text, start, STOPS);
    match text.get(end) {
        None | Some(b'\n') => *at = end + 1,
        Some(b';') => *at = line_end(text, end) + 1,
        Some(b'/') if text.get(end + 1) == Some(&b'/') => *at = line_end(text, end) + 1,
        _ => return line_with_quotes_or_slashes(text, at, scratch),
    }
    Line::Plain(start..start + trimmed_length(&text[start..end]))
}

/// Compilers pad their comments out to a column.
#[inline(always)]
fn trimmed_length(mut line: &[u8]) -> usize {
    while let Some(shorter) = line.strip_suffix(&[b' '; 8]) {
        line = shorter;
    }
    line.trim_ascii_end().len()
}

/// The offset after the `*/` of the comment that opens at `start`.
fn comment_end(text: &[u8], start: usize) -> Option<usize> {
    let next_slash = |from| Some(from).filter(|&from| from < text.len()).map(|from| first_of(text, from, *b"/"));
    let mut slashes = std::iter::successors(next_slash(start + "/**".len()), |at| next_slash(at + 1));
    slashes.find(|&at| at < text.len() && text[at - 1] == b'*').map(|at| at + 1)
}

/// The first line of `text` without its comments, but with its indentation.
pub(super) fn first_statement(text: &[u8]) -> Vec<u8> {
    let mut scratch = Vec::new();
    match next_line(text, &mut 0, &mut scratch) {
        Line::Plain(range) => text[range].to_vec(),
        Line::Blanked(_) => scratch,
        Line::OpenComment(_) => text[..line_end(text, 0)].to_vec(),
    }
}

pub(super) fn line_end(text: &[u8], from: usize) -> usize {
    first_of(text, from, *b"\n")
}

#[inline(never)]
fn line_with_quotes_or_slashes(text: &[u8], at: &mut usize, scratch: &mut Vec<u8>) -> Line {
    let start = *at;
    let mut end = start + text[start..].iter().take_while(|&&byte| is_space(byte)).count();
    if text.get(end) == Some(&b'#') {
        *at = line_end(text, end) + 1;
        return Line::Plain(start..*at - 1);
    }
    scratch.clear();
    // After one quote has found no partner, searching again for each later one would take quadratic time.
    let mut quotes_pair = true;
    loop {
        match text[end..] {
            [] | [b'\n' | b';', ..] | [b'/', b'/', ..] => break,
            [b'"' | b'\'', ..] if quotes_pair => match closing_quote(text, end) {
                Some(after) => end = after,
                None => quotes_pair = false,
            },
            [b'/', b'*', ..] => {
                let Some(after) = comment_end(text, end) else {
                    *at = text.len();
                    return Line::OpenComment(end);
                };
                scratch.extend(&text[start + scratch.len()..end]);
                end = after;
                scratch.resize(end - start, b' ');
            }
            _ => end = first_of(text, end + 1, STOPS),
        }
    }
    *at = line_end(text, end) + 1;
    if scratch.is_empty() {
        return Line::Plain(start..start + trimmed_length(&text[start..end]));
    }
    scratch.extend(&text[start + scratch.len()..end]);
    scratch.truncate(trimmed_length(scratch));
    Line::Blanked(end)
}
