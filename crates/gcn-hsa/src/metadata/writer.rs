//! Values as YAML.

use super::reader::ESCAPES;
use super::{Value, scalar};

/// A YAML document that reads back as `value`, and that an assembler passes through unchanged.
pub fn to_yaml(value: &Value) -> String {
    let mut out = String::from("---\n");
    write_block(&mut out, value, 0);
    out + "...\n"
}

/// Writes from the current column, which is `indent`, to the end of the value's last line.
fn write_block(out: &mut String, value: &Value, indent: usize) {
    let start_line = |out: &mut String| {
        if out.ends_with('\n') {
            out.extend(std::iter::repeat_n(' ', indent));
        }
    };
    match value {
        Value::List(items) if !fits_a_line(value) => {
            for item in items {
                start_line(out);
                out.push_str("- ");
                write_block(out, item, indent + 2);
            }
        }
        Value::Map(entries) if !fits_a_line(value) => {
            for (key, value) in entries {
                start_line(out);
                write_inline(out, key);
                out.push_str(if fits_a_line(value) { ": " } else { ":\n" });
                write_block(out, value, indent + 2);
            }
        }
        _ => {
            write_inline(out, value);
            out.push('\n');
        }
    }
}

fn fits_a_line(value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().all(|item| item.as_u64().is_some()),
        Value::Map(entries) => entries.is_empty(),
        _ => true,
    }
}

fn write_inline(out: &mut String, value: &Value) {
    match value {
        Value::Negative(number) => out.push_str(&number.to_string()),
        Value::Unsigned(number) => out.push_str(&number.to_string()),
        Value::Nil => out.push_str("!nil ''"),
        Value::Bool(truth) => out.push_str(&truth.to_string()),
        Value::Float(number) => out.push_str(&format!("!float {number:e}")),
        Value::String(text) => write_string(out, text),
        Value::Map(_) => out.push_str("{}"),
        Value::List(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                write_inline(out, item);
            }
            out.push(']');
        }
    }
}

fn write_string(out: &mut String, text: &str) {
    // LLVM 16 also takes `n`, `on` and their kin for truth values.
    if scalar::non_string(text).is_some() || scalar::boolean(text).is_some() {
        out.push_str("!str ");
    }
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
    let starts_plainly =
        text.bytes().next().is_some_and(is_word) && !text.starts_with("..") && !text.starts_with(".end");
    if starts_plainly && !text.ends_with(' ') && text.bytes().all(|byte| is_word(byte) || matches!(byte, b'-' | b' ')) {
        out.push_str(text);
    } else {
        // Only double quotes hide `;` and `//` from the assembler's search for comments.
        write_double_quoted(out, text);
    }
}

pub(super) fn write_double_quoted(out: &mut String, text: &str) {
    out.push('"');
    for character in text.chars() {
        match ESCAPES.iter().find(|escape| escape.1 == character) {
            Some(&(letter, _)) if !matches!(character, '/' | ' ') => out.extend(['\\', letter.into()]),
            _ if character.is_control() => out.push_str(&format!("\\x{:02X}", u32::from(character))),
            _ => out.push(character),
        }
    }
    out.push('"');
}
