//! Bytes as lines.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

/// Bytes of a text.
pub type Span = Range<usize>;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Its lines count from 0, and end where the assembler's do.
#[derive(Debug)]
pub struct Text {
    bytes: Vec<u8>,
    starts: OnceLock<Vec<usize>>,
}

impl Text {
    pub fn new(bytes: Vec<u8>) -> Text {
        Text { bytes, starts: OnceLock::new() }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn starts(&self) -> &[usize] {
        self.starts.get_or_init(|| {
            let bytes = &self.bytes;
            let is_end = |&at: &usize| bytes[at] == b'\n' || !matches!(bytes.get(at + 1), Some(b'\n' | b'\r'));
            let first = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
            [first]
                .into_iter()
                .chain(memchr::memchr2_iter(b'\n', b'\r', bytes).filter(is_end).map(|at| at + 1))
                .collect()
        })
    }

    pub fn line_count(&self) -> usize {
        self.starts().len()
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.starts().partition_point(|&start| start <= offset).saturating_sub(1)
    }

    /// Without its end, or a byte-order mark. A line beyond the last is empty.
    pub fn line(&self, line: usize) -> Span {
        let [start, next] = [line, line + 1].map(|it| self.starts().get(it).copied().unwrap_or(self.bytes.len()));
        start..next - self.bytes[start..next].iter().rev().take_while(|byte| matches!(byte, b'\n' | b'\r')).count()
    }

    pub(crate) fn line_around(&self, offset: usize) -> Span {
        self.line(self.line_of(offset))
    }

    /// As the first line has it.
    pub(crate) fn line_end(&self) -> &'static str {
        match self.bytes[self.line(0).end..] {
            [b'\r', b'\n' | b'\r', ..] => "\r\n",
            [b'\r', ..] => "\r",
            _ => "\n",
        }
    }

    pub(crate) fn show(&self, span: Span) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes[span])
    }
}

/// Where the lines of one version of a text are in another: those before the first change, and after the last.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shift {
    same_at_start: usize,
    /// Where the unchanged end starts, in each version.
    ends: [usize; 2],
}

impl Shift {
    pub fn between(old: &Text, new: &Text) -> Shift {
        let counts = [old.line_count(), new.line_count()];
        let shorter = counts[0].min(counts[1]);
        if std::ptr::eq(old, new) {
            return Shift { same_at_start: shorter, ends: counts };
        }
        let is_same = |from, to| old.bytes[old.line(from)] == new.bytes[new.line(to)];
        let same_at_start = (0..shorter).take_while(|&line| is_same(line, line)).count();
        let same_at_end =
            (1..=shorter - same_at_start).take_while(|back| is_same(counts[0] - back, counts[1] - back)).count();
        Shift { same_at_start, ends: counts.map(|count| count - same_at_end) }
    }

    pub fn reversed(self) -> Shift {
        Shift { ends: [self.ends[1], self.ends[0]], ..self }
    }

    /// `None` for a line that has changed.
    pub fn apply(self, line: usize) -> Option<usize> {
        if line < self.same_at_start { Some(line) } else { Some(line.checked_sub(self.ends[0])? + self.ends[1]) }
    }

    /// A line that has changed is taken to be where the changes start.
    pub fn nearest(self, line: usize) -> usize {
        self.apply(line).unwrap_or(self.same_at_start)
    }
}
