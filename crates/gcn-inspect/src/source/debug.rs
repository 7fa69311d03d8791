//! The debug information that stands outside the code.

use super::lines::Lines;
use super::names::quoted;
use super::{Writer, statement};
use crate::code_object::CodeObject;
use gcn_flow::Address;

/// The code that the unit of a linked file covers. An object keeps its own units.
pub(super) fn unit_range(owner: &CodeObject, lines: Option<&Lines>) -> Option<[Address; 2]> {
    if !owner.is_linked() {
        return None;
    }
    let section = lines?.rows.first()?.0.section;
    Some([0, owner.object.section(section).size()].map(|offset| Address { section, offset }))
}

impl Writer<'_> {
    pub(super) fn files(&mut self) {
        self.blank_line();
        for arguments in self.lines.into_iter().flat_map(|it| &it.files) {
            statement!(self, ".file {arguments}");
        }
    }

    /// Debuggers and profilers find a line table only through a unit that covers the address.
    pub(super) fn debug_unit(&mut self) {
        let (Some(range), Some(lines)) = (unit_range(self.owner, self.lines), self.lines) else { return };
        let [first, last] = range.map(|place| self.names.label(place));
        let [table, forms, start, end] = ["lines", "forms", "unit", "unit_end"].map(|name| self.names.own(name));
        self.blank_line();
        statement!(self, "; A DWARF 4 unit with a name, the line table and the range of the code.");
        statement!(self, ".section .debug_line\n{table}:");
        statement!(self, ".section .debug_abbrev\n{forms}:");
        statement!(self, ".byte 1, 0x11, 0, 0x03, 0x08, 0x10, 0x17, 0x11, 0x01, 0x12, 0x06, 0, 0, 0");
        statement!(self, ".section .debug_info\n\t.long {end}-{start}\n{start}:");
        statement!(self, ".short 4\n\t.long {forms}\n\t.byte 8, 1\n\t.asciz {}", quoted(lines.unit_name.as_bytes()));
        statement!(self, ".long {table}\n\t.quad {first}\n\t.long {last}-{first}\n{end}:");
    }
}
