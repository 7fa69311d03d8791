//! Notes as documents.

use crate::error::{Error, Result};
use gcn_hsa::metadata::{Metadata, Value};
use gcn_hsa::{IsaNote, NoteKind};
use gcn_object::Note;

/// What a note says, if it is of a known kind. A known note that is too short also gives `None`.
pub(crate) fn decode(note: &Note) -> Result<Option<Value>> {
    if let Some(document) = Metadata::from_note(note) {
        let damaged = |it: gcn_hsa::metadata::MetadataError| format!("metadata note, byte {}: {}", it.offset, it.error);
        return document.map(|it| Some(it.document().clone())).map_err(|error| Error::Input(damaged(error)));
    }
    let words: Vec<_> = note.descriptor.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let number = |number: u32| Value::Unsigned(number.into());
    let text = |bytes: &[u8]| Value::String(String::from_utf8_lossy(bytes).into_owned());
    let map = |entries: &[(&str, Value)]| {
        Value::Map(entries.iter().map(|(key, value)| (text(key.as_bytes()), value.clone())).collect())
    };
    Ok(match (NoteKind::identify(note.name, note.kind), &words[..]) {
        (Some(NoteKind::CodeObjectVersion | NoteKind::Hsail), &[major, minor, ..]) => {
            Some(map(&[("major", number(major)), ("minor", number(minor))]))
        }
        (Some(NoteKind::Isa), _) => IsaNote::read(note.descriptor).map(|isa| {
            map(&[
                ("vendor", text(isa.vendor)),
                ("architecture", text(isa.architecture)),
                ("major", number(isa.version.major)),
                ("minor", number(isa.version.minor)),
                ("stepping", number(isa.version.stepping)),
            ])
        }),
        (Some(NoteKind::IsaName), _) => Some(map(&[("name", text(note.descriptor))])),
        (Some(NoteKind::PalRegisters), _) => {
            Some(Value::Map(words.as_chunks().0.iter().map(|&[key, value]| (number(key), number(value))).collect()))
        }
        _ => None,
    })
}
