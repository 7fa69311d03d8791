//! Registers as the source numbers them.

use super::cursor::Cursor;
use super::number::push_decimal;
use gcn_flow::Places;
use gcn_isa::RegisterUse;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum File {
    Scalar,
    Vector,
    Accumulator,
}

impl File {
    pub fn places(self) -> Places {
        [Places::SGPR, Places::VGPR, Places::AGPR][self as usize]
    }

    /// Such as `VGPRs`.
    pub fn plural(self) -> &'static str {
        ["SGPRs", "VGPRs", "AGPRs"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Registers {
    pub file: File,
    pub first: u16,
    pub count: u16,
}

impl Registers {
    pub fn end(self) -> u16 {
        self.first + self.count
    }

    pub fn places(self) -> Places {
        Places::new(self.file.places().start + self.first, self.count)
    }

    pub fn usage(self) -> RegisterUse {
        let count = |file| if self.file == file { self.end() } else { 0 };
        RegisterUse { sgprs: count(File::Scalar), vgprs: count(File::Vector), agprs: count(File::Accumulator) }
    }

    /// Takes `v5`, `v5.h` or `s[2:3]`, and nothing of any other text. `index` reads an expression.
    pub fn read(line: &mut Cursor, index: impl FnMut(&mut Cursor) -> Option<i64>) -> Option<Registers> {
        let mut ahead = line.clone();
        let word = ahead.word().text;
        let (file, rest) = word.split_at(word.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
        let file = match file {
            b"s" => File::Scalar,
            b"v" => File::Vector,
            b"a" | b"acc" => File::Accumulator,
            _ => return None,
        };
        let (first, last) = match rest.strip_suffix(b".l").or(rest.strip_suffix(b".h")).unwrap_or(rest) {
            [] => bracketed(&mut ahead, index)?,
            digits => str::from_utf8(digits).ok()?.parse().ok().map(|number| (number, number))?,
        };
        let (first, end) = (u16::try_from(first).ok()?, u16::try_from(last.checked_add(1)?).ok()?);
        let count = end.checked_sub(first).filter(|&count| count > 0)?;
        *line = ahead;
        Some(Registers { file, first, count })
    }

    /// Writes `v4` or `v[4:7]`.
    pub fn write(self, out: &mut Vec<u8>) {
        out.push(b"sva"[self.file as usize]);
        if self.count == 1 {
            return push_decimal(out, self.first.into());
        }
        out.push(b'[');
        push_decimal(out, self.first.into());
        out.push(b':');
        push_decimal(out, i64::from(self.end()) - 1);
        out.push(b']');
    }

    /// Calls `visit` with the registers in the rest of `line`, and where they are.
    pub fn find_all(
        mut line: Cursor,
        mut index: impl FnMut(&mut Cursor) -> Option<i64>,
        mut visit: impl FnMut(Registers, std::ops::Range<usize>),
    ) {
        while !line.at_end() {
            let start = line.at;
            match Registers::read(&mut line, &mut index) {
                Some(registers) => visit(registers, start..line.at),
                None => line.at += usize::from(line.word().text.is_empty()),
            }
        }
    }
}

/// `[FIRST]` or `[FIRST:LAST]`
fn bracketed(line: &mut Cursor, mut index: impl FnMut(&mut Cursor) -> Option<i64>) -> Option<(i64, i64)> {
    if !line.eat(b'[') {
        return None;
    }
    let first = index(line)?;
    let last = if line.eat(b':') { index(line)? } else { first };
    line.eat(b']').then_some((first, last))
}

impl fmt::Display for Registers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = Vec::new();
        self.write(&mut text);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}
