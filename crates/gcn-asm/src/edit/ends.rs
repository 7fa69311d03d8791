//! The places in code that a distance can start or end at.

use crate::formula::Node;
use crate::instruction::Record;
use crate::point::{EntryId, Point};
use crate::program::Program;
use crate::sections::Sections;
use crate::symbols::Meaning;
use foldhash::HashSet;
use gcn_flow::Address;
use gcn_isa::ExprId;

#[derive(Clone, Copy)]
pub(super) enum End {
    /// Before what is inserted at the point.
    Label(Point),
    /// The source's byte at the point.
    Byte(Point),
}

impl End {
    pub fn of_label(program: &Program, label: EntryId) -> Option<End> {
        let point = program.point_of(label)?;
        Some(if program.symbols[label].is_in_operand { End::Byte(point) } else { End::Label(point) })
    }

    /// Of every label that a formula's value depends on.
    pub fn of_labels_in(program: &Program, formula: ExprId) -> Vec<End> {
        labels_in(program, formula).into_iter().filter_map(|label| End::of_label(program, label)).collect()
    }

    /// It is moved by what is inserted among this many bytes of the source.
    pub fn bytes_before(self) -> u64 {
        self.point().bytes + u64::from(matches!(self, End::Byte(_)))
    }

    pub fn point(self) -> Point {
        let (End::Label(point) | End::Byte(point)) = self;
        point
    }

    pub fn address(self, sections: &Sections) -> Address {
        match self {
            End::Label(point) => Address { section: point.section, offset: sections.offset(point) },
            End::Byte(point) => Address { section: point.section, offset: sections.byte_offset(point) },
        }
    }
}

/// The labels that a formula's value depends on.
pub(crate) fn labels_in(program: &Program, formula: ExprId) -> Vec<EntryId> {
    let mut labels = Vec::new();
    let mut seen = HashSet::default();
    let mut due = vec![formula];
    while let Some(id) = due.pop() {
        if !seen.insert(id.0) {
            continue;
        }
        match program.formulas.node(id) {
            Node::Constant(_) => {}
            Node::Symbol(symbol, _) => match program.symbols[symbol].meaning {
                Meaning::Formula(inner) => due.push(inner),
                Meaning::Label(_) => labels.push(symbol),
                _ => {}
            },
            Node::Unary(_, operand) => due.push(operand),
            Node::Binary(_, left, right) => due.extend([left, right]),
            Node::Call { first, count, .. } => due.extend(program.formulas.arguments(first, count)),
        }
    }
    labels
}

/// Only scalar instructions branch or read the program counter.
pub(super) fn may_read_pc(sections: &Sections, record: &Record) -> bool {
    let top = sections[record.point.section].bytes.get(record.point.bytes as usize + 3);
    top.is_some_and(|top| top >> 4 == 0xb)
}
