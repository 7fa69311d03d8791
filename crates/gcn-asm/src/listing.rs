//! The text of `-E` and `--show-encoding`. What is settled after a line was listed becomes a change to that line.

use crate::foreign::Part;
use crate::options::Listing;
use crate::point::Point;
use gcn_isa::{ExprId, Target};
use std::cmp::Reverse;
use std::fmt::Write;
use std::ops::Range;

/// Where comments start, unless the instruction is longer.
const COMMENT_COLUMN: usize = 56;

/// How an instruction was read, as far as that decides whether llvm-mc reads it alike.
#[derive(Clone)]
pub(crate) struct InstructionReading {
    pub target: Target,
    /// Whether llvm-mc makes the same of its text, given that wave size and an open operand that is an address.
    pub is_portable: bool,
    pub has_foreign_expression: bool,
    /// The first node that the line has added, and the formula of its open operand.
    pub open_nodes: Option<(u32, ExprId)>,
}

/// A directive or an assignment that llvm-mc would not read alike.
pub(crate) struct ForeignLine {
    /// Of the listing, without the indentation and the line's end.
    pub line: Range<usize>,
    /// Their spans count from the start of `line`.
    pub parts: Vec<Part>,
}

#[derive(Clone)]
pub(crate) struct ListedInstruction {
    pub point: Point,
    pub size: usize,
    /// Of the listing, from the mnemonic to the last operand.
    pub text: Range<usize>,
    /// Of the listing: the operand that waits for a value.
    pub open_operand: Range<usize>,
    /// Of the listing, with any comment but not the line's end.
    pub line: Range<usize>,
    /// `None` for data, and unless the listing is for llvm-mc.
    pub reading: Option<InstructionReading>,
}

pub(crate) struct ListingText {
    pub kind: Listing,
    text: Vec<u8>,
    pub instructions: Vec<ListedInstruction>,
    pub foreign_lines: Vec<ForeignLine>,
    changes: Vec<(Range<usize>, Vec<u8>)>,
}

impl ListingText {
    pub fn new(kind: Listing) -> ListingText {
        ListingText { kind, text: Vec::new(), instructions: Vec::new(), foreign_lines: Vec::new(), changes: Vec::new() }
    }

    pub fn end(&self) -> usize {
        self.text.len()
    }

    pub fn text(&self, range: Range<usize>) -> &[u8] {
        &self.text[range]
    }

    /// `offset` is the start of a line other than the first.
    pub fn start_of_line_before(&self, offset: usize) -> usize {
        memchr::memrchr(b'\n', &self.text[..offset - 1]).map_or(0, |end| end + 1)
    }

    pub fn push(&mut self, line: &[u8]) {
        self.text.extend(line);
        self.text.push(b'\n');
    }

    pub fn push_statement(&mut self, statement: &[u8]) {
        self.text.push(b'\t');
        self.push(statement);
    }

    /// Lists an instruction that became `size` bytes at `point`. `open_operand` is a span of `statement`.
    pub fn push_instruction(
        &mut self,
        statement: &[u8],
        remark: &[u8],
        at: (Point, usize),
        open_operand: Range<usize>,
        reading: Option<InstructionReading>,
    ) {
        let start = self.end() + 1;
        self.push_statement(&commented(statement, remark));
        self.instructions.push(ListedInstruction {
            point: at.0,
            size: at.1,
            text: start..start + statement.len(),
            open_operand: start + open_operand.start..start + open_operand.end,
            line: start - 1..self.end() - 1,
            reading,
        });
    }

    /// Takes the foreign parts of the statement that was listed at `listed`, and that is the `statement` of its own line.
    pub fn mark_foreign(&mut self, listed: usize, statement: Range<usize>, mut parts: Vec<Part>) {
        for Part { span, .. } in &mut parts {
            *span = span.start.saturating_sub(statement.start)..span.end.saturating_sub(statement.start);
        }
        if !parts.is_empty() {
            self.foreign_lines.push(ForeignLine { line: listed + 1..listed + 1 + statement.len(), parts });
        }
    }

    /// Lets instructions be inserted in front of the data at `point`, which is listed from `start` on.
    pub fn mark_data(&mut self, point: Point, start: usize) {
        let none = start..start;
        self.instructions.push(ListedInstruction {
            point,
            size: 0,
            text: none.clone(),
            open_operand: none.clone(),
            line: none,
            reading: None,
        });
    }

    /// Changes at one offset appear in the order in which they were made. One within the range of another is dropped.
    pub fn change(&mut self, range: Range<usize>, text: impl Into<Vec<u8>>) {
        self.changes.push((range, text.into()));
    }

    /// Adds a comment to the line of an instruction.
    pub fn remark(&mut self, line: Range<usize>, remark: &str) {
        let comment = format!("{:1$} ; {remark}", "", COMMENT_COLUMN.saturating_sub(line.len()));
        self.change(line.end..line.end, comment);
    }

    pub fn into_text(mut self) -> Vec<u8> {
        self.changes.sort_by_key(|(range, _)| (range.start, !range.is_empty(), Reverse(range.end)));
        let mut out = Vec::with_capacity(self.text.len());
        let mut copied = 0;
        for (range, text) in self.changes {
            if range.start >= copied {
                out.extend(&self.text[copied..range.start]);
                out.extend(text);
                copied = range.end;
            }
        }
        out.extend(&self.text[copied..]);
        out
    }
}

pub(crate) fn commented(statement: &[u8], remark: &[u8]) -> Vec<u8> {
    let mut line = statement.to_vec();
    if !remark.is_empty() {
        line.resize(line.len().max(COMMENT_COLUMN - 1), b' ');
        line.extend([b" ; ", remark].concat());
    }
    line
}

pub(crate) fn encoding(bytes: &[u8]) -> String {
    let mut text = "encoding: ".to_owned();
    for (index, byte) in bytes.iter().enumerate() {
        // Writing to a string cannot fail.
        let _ = write!(text, "{}{byte:#04x}", if index == 0 { '[' } else { ',' });
    }
    text + "]"
}
