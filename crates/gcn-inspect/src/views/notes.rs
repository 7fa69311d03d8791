//! Notes, for people.

use crate::code_object::CodeObject;
use crate::code_object::notes::decode;
use crate::error::Result;
use crate::text::{hex_bytes, printable, put};
use gcn_hsa::NoteKind;
use gcn_hsa::metadata::to_yaml;

pub(crate) fn write(owner: &CodeObject, out: &mut Vec<u8>) -> Result<()> {
    for note in owner.object.notes() {
        let note = note?;
        let kind = NoteKind::identify(note.name, note.kind).map(|kind| format!(" ({})", kind.name()));
        let name = printable(note.name);
        let size = note.descriptor.len();
        put!(out, "\nNote {name}, type {}{}, {size} bytes:\n", note.kind, kind.unwrap_or_default());
        match decode(&note)? {
            Some(value) => out.extend(to_yaml(&value).as_bytes()),
            None => {
                for row in note.descriptor.chunks(32) {
                    put!(out, "  {}\n", hex_bytes(row));
                }
            }
        }
    }
    Ok(())
}
