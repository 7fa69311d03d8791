//! The entries of jump tables, and the places that they lead to.

use super::computed::{Computed, Table};
use super::held::Base;
use crate::code_object::CodeObject;
use gcn_flow::{Address, Content, Piece};
use gcn_object::{RelocationFormat, SymbolKind};
use std::collections::BTreeMap;

pub(super) struct TableEntry {
    pub width: u8,
    pub target: Address,
    /// `None` for the entry's own address.
    pub base: Option<Base>,
}

/// The entries of all tables, by their place. A table that has none freezes the code around its jump.
pub(super) fn read(owner: &CodeObject, computed: &mut Computed) -> BTreeMap<Address, TableEntry> {
    computed.targets.extend(computed.tables.iter().map(|table| table.start.place()));
    let mut entries = BTreeMap::new();
    for table in &computed.tables {
        let start = table.start.place();
        if entries.get(&start).is_some_and(|it: &TableEntry| {
            (it.width, it.base.map(Base::place)) == (table.width, table.base.map(Base::place))
        }) {
            continue;
        }
        let mut end = limit(owner, computed, start);
        let mut place = start;
        while place.offset.saturating_add(table.width.into()) <= end
            && !entries.contains_key(&place)
            && let Some(target) = target(owner, table, place)
            && !(start..place.plus(table.width.into())).contains(&target)
        {
            if target.section == start.section && target > start {
                end = end.min(target.offset);
            }
            entries.insert(place, TableEntry { width: table.width, target, base: table.base });
            place = place.plus(table.width.into());
        }
        if place == start {
            computed.frozen_around.insert(table.jump);
        }
    }
    entries
}

/// A table ends with its symbol, or else where something else is named or referred to.
fn limit(owner: &CodeObject, computed: &Computed, start: Address) -> u64 {
    let symbol = owner.label_before(start).map(|label| (label.place.offset, owner.symbol(label)));
    let sized = symbol.filter(|(_, it)| it.kind == SymbolKind::OBJECT).map(|(at, it)| at.saturating_add(it.size));
    let after = start.plus(1);
    let last = Address { offset: u64::MAX, ..start };
    let next_label = owner.labels_between(after, last).first().map(|label| label.place);
    let next =
        next_label.into_iter().chain(computed.targets.range(after..).next().copied().filter(|it| *it < last)).min();
    sized.filter(|&end| end > start.offset).or(next.map(|it| it.offset)).unwrap_or(u64::MAX)
}

/// Where the entry at `place` leads, if that can be an instruction and a difference of labels can say it.
fn target(owner: &CodeObject, table: &Table, place: Address) -> Option<Address> {
    let field = owner.bytes_from(place).get(..table.width.into())?;
    let value = field.iter().rev().fold(0_i64, |number, &byte| number << 8 | i64::from(byte));
    let value = if table.width == 4 { (value as i32).into() } else { value };
    let base = table.base.map_or(place, Base::place);
    let target = match owner.relocations_from(place).first().filter(|it| it.offset == place.offset) {
        Some(relocation) if relocation.kind.is_pc_relative() && base.section == place.section => {
            let addend =
                if owner.object.relocation_format == RelocationFormat::Rel { value } else { relocation.addend };
            let symbol = owner.place_of(owner.object.symbol(relocation.symbol?))?;
            symbol.plus(addend).plus(base.offset.wrapping_sub(place.offset) as i64)
        }
        Some(_) => return None,
        None => owner.reach(base.section, (base.offset as i64).wrapping_add(value))?,
    };
    let is_instruction = owner.object.section(target.section).is_code()
        && target.offset % 4 == 0
        && !owner.bytes_from(target).is_empty();
    (is_instruction && [target.section, place.section].contains(&base.section)).then_some(target)
}

/// Takes the tables that lie among instructions out of the code.
pub(super) fn cut_out<'c>(pieces: Vec<Piece<'c>>, entries: &BTreeMap<Address, TableEntry>) -> Vec<Piece<'c>> {
    let mut result = Vec::with_capacity(pieces.len());
    for mut piece in pieces {
        let inside = entries.range(piece.start()..Address::new(piece.section, piece.range.end));
        for (place, entry) in inside.filter(|_| matches!(piece.content, Content::Code(_))).collect::<Vec<_>>() {
            let start = (place.offset as usize).max(piece.range.start);
            let end = (start + usize::from(entry.width)).min(piece.range.end);
            result.push(Piece { range: piece.range.start..start, ..piece });
            result.push(Piece { range: start..end, content: Content::Data, ..piece });
            piece.range.start = end;
        }
        result.push(piece);
    }
    result.retain(|piece| !piece.range.is_empty());
    result
}
