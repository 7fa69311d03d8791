//! The names that a kernel block gave its registers, from the DWARF of `gcn-as -g`.

use crate::code_object::CodeObject;
use crate::code_object::dwarf::{Bytes, load_sections, place_in_dwarf};
use crate::text::printable;
use gcn_flow::{Address, Places};
use gimli::{AttributeValue, DebuggingInformationEntry, EndianSlice, LittleEndian, Operation};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

/// A name is shown at many instructions, so a longer one is cut short.
const LONGEST_NAME: usize = 256;

pub(crate) struct Variable {
    pub name: String,
    pub registers: Places,
    code: Range<Address>,
}

#[derive(Default)]
pub(crate) struct Variables {
    all: Vec<Variable>,
    /// For each register, by address: the position in `all` of the one that has it from there on.
    holders: HashMap<u16, Vec<(Address, Option<usize>)>>,
}

impl Variables {
    /// Names only add to a view, so what cannot be read is left out.
    pub fn read(owner: &CodeObject, unpack_limit: u64) -> Variables {
        let mut all = Vec::new();
        if let Ok(sections) = load_sections(owner, unpack_limit) {
            let dwarf = sections.borrow(|bytes| EndianSlice::new(bytes, LittleEndian));
            let mut units = dwarf.units();
            while let Ok(Some(header)) = units.next() {
                read_unit(owner, &dwarf, &header, &mut all).ok();
            }
        }
        Variables::index(all)
    }

    /// Where two have one register, the inner one counts.
    fn index(mut all: Vec<Variable>) -> Variables {
        all.sort_by_key(|it| (it.code.start, Reverse(it.code.end)));
        let mut by_register = HashMap::<u16, Vec<usize>>::new();
        for (position, variable) in all.iter().enumerate() {
            for register in variable.registers.iter() {
                by_register.entry(register).or_default().push(position);
            }
        }
        let holders = by_register.into_iter().map(|(register, own)| (register, changes(&all, &own))).collect();
        Variables { all, holders }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Those whose code has an instruction, the innermost first.
    pub fn in_scope(&self, at: Address) -> impl Iterator<Item = &Variable> {
        self.all.iter().rev().filter(move |variable| variable.code.contains(&at))
    }

    /// The one that has a register at an instruction.
    pub fn holder(&self, register: u16, at: Address) -> Option<&Variable> {
        let changes = self.holders.get(&register)?;
        let &(_, position) = changes[..changes.partition_point(|change| change.0 <= at)].last()?;
        Some(&self.all[position?])
    }
}

/// Where one register passes from one of its variables to another. `own` are their positions, in order.
fn changes(all: &[Variable], own: &[usize]) -> Vec<(Address, Option<usize>)> {
    let mut changes = Vec::new();
    // Each with its end, which is not beyond that of the one before.
    let mut open = Vec::<(Address, usize)>::new();
    for next in own.iter().copied().map(Some).chain([None]) {
        while let Some((end, _)) = open.pop_if(|(end, _)| next.is_none_or(|it| *end <= all[it].code.start)) {
            changes.push((end, open.last().map(|outer| outer.1)));
        }
        if let Some(position) = next {
            let code = &all[position].code;
            open.push((open.last().map_or(code.end, |outer| outer.0.min(code.end)), position));
            changes.push((code.start, Some(position)));
        }
    }
    changes
}

fn read_unit(
    owner: &CodeObject,
    dwarf: &gimli::Dwarf<Bytes>,
    header: &gimli::UnitHeader<Bytes>,
    all: &mut Vec<Variable>,
) -> gimli::Result<()> {
    let abbreviations = dwarf.abbreviations(header)?;
    let mut entries = header.entries(&abbreviations);
    // A compiler's variables move between registers, and need not be whole ones.
    let language = entries.next_dfs()?.and_then(|root| root.attr_value(gimli::DW_AT_language));
    if language != Some(AttributeValue::Language(gimli::DW_LANG_Mips_Assembler)) {
        return Ok(());
    }
    // The entries around the present one, each with its depth and its code.
    let mut scopes = Vec::<(isize, Option<Range<Address>>)>::new();
    while let Some(entry) = entries.next_dfs()? {
        while scopes.pop_if(|(depth, _)| *depth >= entry.depth()).is_some() {}
        if entry.tag() != gimli::DW_TAG_variable {
            scopes.push((entry.depth(), code_of(owner, entry)));
        } else if let Some((_, Some(code))) = scopes.last() {
            all.extend(variable(entry, header.encoding(), code.clone()));
        }
    }
    Ok(())
}

fn code_of(owner: &CodeObject, scope: &DebuggingInformationEntry<Bytes>) -> Option<Range<Address>> {
    let AttributeValue::Addr(low) = scope.attr_value(gimli::DW_AT_low_pc)? else { return None };
    let length = scope.attr_value(gimli::DW_AT_high_pc)?.udata_value()?;
    let start = place_in_dwarf(owner, low)?;
    Some(start..Address { offset: start.offset.checked_add(length)?, ..start })
}

fn variable(
    entry: &DebuggingInformationEntry<Bytes>,
    encoding: gimli::Encoding,
    code: Range<Address>,
) -> Option<Variable> {
    let AttributeValue::String(name) = entry.attr_value(gimli::DW_AT_name)? else { return None };
    let mut operations = entry.attr_value(gimli::DW_AT_location)?.exprloc_value()?.operations(encoding);
    let mut registers: Option<Places> = None;
    while let Some(operation) = operations.next().ok()? {
        let next = match operation {
            Operation::Register { register } => gcn_asm::dwarf_register(register.0)?,
            Operation::Piece { bit_offset: None, .. } => continue,
            _ => return None,
        };
        let crosses_files = next.start == Places::AGPR.start;
        if registers.is_some_and(|earlier| earlier.end != next.start || crosses_files) {
            return None;
        }
        registers = Some(registers.unwrap_or(next).hull(next));
    }
    let name = printable(&name[..name.len().min(LONGEST_NAME)]).into_owned();
    Some(Variable { name, registers: registers?, code })
}
