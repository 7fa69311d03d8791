//! The metadata of the amdpal triple, which the directives of a whole file add up to one note.

use super::{MetadataError, Value, msgpack, reader, scalar};
use crate::{Note, NoteKind};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct PalMetadata {
    registers: BTreeMap<u32, u32>,
    document: Option<Value>,
}

impl PalMetadata {
    /// One pair of `.amd_amdgpu_pal_metadata`. Values for one register are ORed.
    pub fn add_register(&mut self, register: u32, value: u32) {
        *self.registers.entry(register).or_default() |= value;
    }

    /// Takes the text between `.amdgpu_pal_metadata` and `.end_amdgpu_pal_metadata`.
    pub fn set_document(&mut self, yaml: &[u8]) -> Result<(), MetadataError> {
        let mut document = reader::read(yaml)?.to_value()?;
        if let Some(Value::List(pipelines)) = entry(&mut document, "amdpal.pipelines")
            && let Some(registers) = pipelines.first_mut().and_then(|pipeline| entry(pipeline, ".registers"))
            && let Value::Map(entries) = registers
        {
            let numbered = entries.drain(..).map(|(key, value)| Ok((register_number(key)?, value)));
            *registers = Value::sorted_map(numbered.collect::<Result<_, _>>()?);
        }
        self.document = Some(document);
        Ok(())
    }

    /// The notes for the end of the file.
    pub fn notes(&self) -> Vec<Note> {
        let words = self.registers.iter().flat_map(|(register, value)| [register, value]);
        let pairs =
            Note { kind: NoteKind::PalRegisters, contents: words.flat_map(|word| word.to_le_bytes()).collect() };
        let document = self.document.iter().map(|it| Note { kind: NoteKind::Metadata, contents: msgpack::encode(it) });
        document.chain((!self.registers.is_empty()).then_some(pairs)).collect()
    }
}

fn entry<'a>(map: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    let Value::Map(entries) = map else { return None };
    entries.iter_mut().find(|(name, _)| name.as_str() == Some(key)).map(|(_, value)| value)
}

/// Compilers write a register as `0x2c0a (SPI_SHADER_PGM_RSRC1_PS)`.
fn register_number(key: Value) -> Result<Value, MetadataError> {
    let Value::String(text) = &key else { return Ok(key) };
    let number = text.split([' ', '(']).next().and_then(scalar::unsigned);
    number.map(Value::Unsigned).ok_or_else(|| MetadataError::new(0, format!("`{text}` is not a register number")))
}
