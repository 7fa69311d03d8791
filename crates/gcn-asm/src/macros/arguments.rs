//! Cutting the arguments of a macro call apart, by llvm-mc's rules.

use crate::input::MacroArguments;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::text::scan::{first_of, is_word_byte};
use crate::text::{Cursor, closing_quote, is_space, push_decimal};
use std::ops::Range;

/// Reads one argument, and returns where its text is among `arguments`. `None` if there is nothing before the comma,
/// which is not the same as `""`. Under `.altmacro`, `alternate` is what `%expression` is evaluated in.
pub(super) fn read(
    line: &mut Cursor,
    arguments: &mut MacroArguments,
    alternate: Option<&mut Program>,
) -> Result<Option<Range<usize>>> {
    let start = arguments.text.len();
    match (line.peek(), alternate) {
        (None | Some(b','), _) => return Ok(None),
        (Some(b'%'), Some(program)) => {
            line.at += 1;
            push_decimal(&mut arguments.text, program.constant(line)?);
        }
        (Some(b'<'), Some(_)) if bracketed(line, &mut arguments.text) => {}
        _ => plain(line, arguments)?,
    }
    Ok(Some(start..arguments.text.len()))
}

/// Keeps `text` as an argument.
pub(super) fn literal(text: &[u8], arguments: &mut MacroArguments) -> Range<usize> {
    arguments.text.extend_from_slice(text);
    arguments.text.len() - text.len()..arguments.text.len()
}

/// Space ends an argument as a comma does, except beside an operator or inside parentheses. Strings lose their quotes.
pub(super) fn plain(line: &mut Cursor, arguments: &mut MacroArguments) -> Result {
    let start = line.start();
    let mut depth = 0usize;
    let out = &mut arguments.text;
    while let Some(byte) = line.byte(0) {
        let token = line.at;
        line.at += 1;
        match byte {
            b',' if depth == 0 => {
                line.at = token;
                break;
            }
            _ if is_space(byte) && depth == 0 => {
                line.start();
                if !is_operator(&line.text[line.at..]) {
                    break;
                }
                continue;
            }
            b'"' => {
                line.at = token;
                let text = line.quoted()?.text;
                arguments.have_comments |=
                    text.contains(&b';') || text.windows(2).any(|two| two == b"//" || two == b"/*");
                out.extend_from_slice(text);
                continue;
            }
            b'\'' => {
                let nearby = &line.text[..line.text.len().min(token + 4)];
                line.at = closing_quote(nearby, token).unwrap_or(line.at);
            }
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            _ => line.at = first_of(line.text, line.at, *b", \t\x0c\"'()"),
        }
        let taken = &line.text[token..line.at];
        out.extend_from_slice(taken);
        if depth == 0 && ends_with_operator(taken) {
            line.start();
        }
    }
    if depth == 0 { Ok(()) } else { Err(Problem::new(start..line.at, "this argument has a `(` that is not closed")) }
}

/// Whether `text` starts with an operator. A dot counts where it stands alone.
fn is_operator(text: &[u8]) -> bool {
    match text {
        [b'.', rest @ ..] => !rest.first().is_some_and(|&next| is_word_byte(next)),
        _ => matches!(text, [b'+' | b'-' | b'~' | b'/' | b'*' | b'=' | b'|' | b'^' | b'&' | b'!' | b'<' | b'>', ..]),
    }
}

fn ends_with_operator(text: &[u8]) -> bool {
    match text {
        [.., before, b'.'] => !is_word_byte(*before),
        _ => is_operator(&text[text.len() - 1..]),
    }
}

/// Reads `.altmacro`'s `<text>`, in which `!` protects the next character, if it is closed.
fn bracketed(line: &mut Cursor, out: &mut Vec<u8>) -> bool {
    let start = out.len();
    let mut at = line.at + 1;
    loop {
        match line.text[at..] {
            [] => {
                out.truncate(start);
                return false;
            }
            [b'>', ..] => {
                line.at = at + 1;
                return true;
            }
            [b'!', byte, ..] | [byte, ..] => {
                out.push(byte);
                at += if line.text[at] == b'!' && at + 1 < line.text.len() { 2 } else { 1 };
            }
        }
    }
}
