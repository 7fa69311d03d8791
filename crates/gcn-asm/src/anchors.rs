//! From an address in the object back to the instruction that is there, and to its line.

use crate::instruction::Record;
use crate::sections::{InsertionId, Sections};
use gcn_flow::Address;

#[derive(Clone, Copy)]
pub(crate) struct Anchor {
    /// The instruction of the source that is there, or that follows the inserted one.
    pub record: Record,
    pub inserted: Option<InsertionId>,
}

pub(crate) struct Anchors {
    /// In the order of their addresses, which no edit changes.
    records: Vec<Record>,
    /// Likewise, the lines of data that directly follow an instruction. Later ones may be the rest of an instruction.
    data: Vec<Record>,
}

pub(crate) fn address(sections: &Sections, record: &Record) -> Address {
    Address { section: record.point.section, offset: sections.byte_offset(record.point) }
}

impl Anchors {
    pub fn new(mut records: Vec<Record>, sections: &Sections) -> Anchors {
        records.sort_by_key(|record| address(sections, record));
        let data = records.extract_if(.., |record| record.size == 0).collect();
        Anchors { records, data }
    }

    pub fn records(&self) -> &[Record] {
        &self.records
    }

    pub fn data(&self) -> &[Record] {
        &self.data
    }

    /// How many instructions of the source start before an address.
    pub fn count_before(&self, sections: &Sections, at: Address) -> usize {
        self.records.partition_point(|record| address(sections, record) < at)
    }

    /// `None` for data and padding.
    pub fn at(&self, sections: &Sections, at: Address) -> Option<Anchor> {
        find(&self.records, sections, at)
    }

    /// What an instruction can be inserted in front of.
    pub fn opening_at(&self, sections: &Sections, at: Address) -> Option<Anchor> {
        self.at(sections, at).or_else(|| find(&self.data, sections, at))
    }

    /// The instruction at an address, or else the nearest one before it.
    pub fn near(&self, sections: &Sections, at: Address) -> Option<Record> {
        let before = || {
            self.records[..self.count_before(sections, at)].last().copied().filter(|it| it.point.section == at.section)
        };
        self.at(sections, at).map(|anchor| anchor.record).or_else(before)
    }
}

fn find(records: &[Record], sections: &Sections, at: Address) -> Option<Anchor> {
    let index = records.partition_point(|record| address(sections, record) < at);
    let record = *records.get(index).filter(|it| it.point.section == at.section)?;
    if address(sections, &record) == at {
        return Some(Anchor { record, inserted: None });
    }
    let mut before = sections[at.section].insertions.within(record.point.bytes..record.point.bytes + 1);
    let (id, _) = before.find(|&(id, _)| sections.inserted_offset(at.section, id) == at.offset)?;
    Some(Anchor { record, inserted: Some(id) })
}
