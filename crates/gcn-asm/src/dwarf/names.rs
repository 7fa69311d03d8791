//! The named registers of kernel blocks, as variables. Each is in a lexical block for the code in which it holds.

use super::output::{address, text};
use super::registers::dwarf_number;
use crate::block::Closed;
use crate::point::Point;
use crate::sections::Sections;
use crate::text::{File, Registers};
use foldhash::HashMap;
use gcn_isa::WaveSize;
use gcn_object::SectionId;
use gimli::write::{AttributeValue, Expression, Unit, UnitEntryId};
use std::cmp::Reverse;
use std::ops::Range;

/// What one lane of a register holds.
const WORD_BYTES: u8 = 4;

pub(super) fn describe_blocks(blocks: &[Closed], sections: &Sections, unit: &mut Unit) {
    let mut writer = Writer { sections, unit, types: HashMap::default() };
    for block in blocks {
        writer.add_block(block);
    }
}

struct Writer<'w> {
    sections: &'w Sections<'w>,
    unit: &'w mut Unit,
    /// By the dimensions of an array of words.
    types: HashMap<Vec<u32>, UnitEntryId>,
}

impl Writer<'_> {
    fn add_block(&mut self, block: &Closed) {
        let section = block.code.start.section;
        let whole = self.sections.offset(block.code.start)..self.sections.offset(block.code.end);
        if whole.is_empty() {
            return;
        }
        let kernel = self.add_scope(self.unit.root(), gimli::DW_TAG_subprogram, section, &whole);
        self.unit.get_mut(kernel).set(gimli::DW_AT_name, text(block.header.name.as_bytes()));

        let offsets = |code: &Range<Point>| self.sections.offset(code.start)..self.sections.offset(code.end);
        let mut names: Vec<_> = block.lifetimes.iter().map(|lifetime| (offsets(&lifetime.code), lifetime)).collect();
        names.retain(|(code, _)| !code.is_empty());
        names.sort_by_key(|(code, _)| (code.start, Reverse(code.end)));

        let mut open = Vec::<(Range<u64>, UnitEntryId)>::new();
        for (code, lifetime) in names {
            while open.pop_if(|(outer, _)| outer.end <= code.start).is_some() {}
            let (outer, mut scope) = open.last().cloned().unwrap_or((whole.clone(), kernel));
            let code = code.start..code.end.min(outer.end);
            if code != outer {
                scope = self.add_scope(scope, gimli::DW_TAG_lexical_block, section, &code);
                open.push((code, scope));
            }
            self.add_variable(scope, &lifetime.name, lifetime.registers, block.header.target.wave_size);
        }
    }

    fn add_scope(
        &mut self,
        parent: UnitEntryId,
        tag: gimli::DwTag,
        section: SectionId,
        code: &Range<u64>,
    ) -> UnitEntryId {
        let id = self.unit.add(parent, tag);
        let scope = self.unit.get_mut(id);
        scope.set(gimli::DW_AT_low_pc, AttributeValue::Address(address(section, code.start)));
        scope.set(gimli::DW_AT_high_pc, AttributeValue::Udata(code.end - code.start));
        id
    }

    /// To DWARF a vector register has all the lanes of the wave, so its variable is an array of them.
    fn add_variable(&mut self, scope: UnitEntryId, name: &str, registers: Registers, wave_size: WaveSize) {
        let lanes = if registers.file == File::Scalar { 1 } else { wave_size.lanes() };
        let mut location = Expression::new();
        for register in registers.first..registers.end() {
            let Some(number) = dwarf_number(registers.file, register, wave_size) else { return };
            location.op_reg(gimli::Register(number));
            if registers.count > 1 {
                location.op_piece(u64::from(lanes) * u64::from(WORD_BYTES));
            }
        }
        let mut dimensions = vec![registers.count.into(), lanes];
        dimensions.retain(|&count| count > 1);
        let kind = self.words(dimensions);
        let id = self.unit.add(scope, gimli::DW_TAG_variable);
        let variable = self.unit.get_mut(id);
        variable.set(gimli::DW_AT_name, text(name.as_bytes()));
        variable.set(gimli::DW_AT_type, AttributeValue::UnitRef(kind));
        variable.set(gimli::DW_AT_location, AttributeValue::Exprloc(location));
    }

    /// The type of an array of words or, with no dimensions, of one word.
    fn words(&mut self, dimensions: Vec<u32>) -> UnitEntryId {
        if let Some(&known) = self.types.get(&dimensions) {
            return known;
        }
        let id = if dimensions.is_empty() { self.add_word() } else { self.add_array(&dimensions) };
        self.types.insert(dimensions, id);
        id
    }

    fn add_word(&mut self) -> UnitEntryId {
        let id = self.unit.add(self.unit.root(), gimli::DW_TAG_base_type);
        let word = self.unit.get_mut(id);
        word.set(gimli::DW_AT_name, text(b"b32"));
        word.set(gimli::DW_AT_encoding, AttributeValue::Encoding(gimli::DW_ATE_unsigned));
        word.set(gimli::DW_AT_byte_size, AttributeValue::Data1(WORD_BYTES));
        id
    }

    fn add_array(&mut self, dimensions: &[u32]) -> UnitEntryId {
        let word = self.words(Vec::new());
        let id = self.unit.add(self.unit.root(), gimli::DW_TAG_array_type);
        self.unit.get_mut(id).set(gimli::DW_AT_type, AttributeValue::UnitRef(word));
        for &count in dimensions {
            let dimension = self.unit.add(id, gimli::DW_TAG_subrange_type);
            // The language of an assembler has no first index of its own.
            self.unit.get_mut(dimension).set(gimli::DW_AT_lower_bound, AttributeValue::Udata(0));
            self.unit.get_mut(dimension).set(gimli::DW_AT_count, AttributeValue::Udata(count.into()));
        }
        id
    }
}
