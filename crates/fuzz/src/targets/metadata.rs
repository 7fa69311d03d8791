//! Any bytes, read as each kind of YAML and as MessagePack, give an error or a document. A note that we made comes
//! back the same from its YAML.

use crate::samples;
use gcn_hsa::metadata::{self, PalMetadata};

fn pal_note(yaml: &[u8]) -> Option<Vec<u8>> {
    let mut pal = PalMetadata::default();
    pal.set_document(yaml).ok()?;
    Some(pal.notes().pop()?.contents)
}

pub fn run(input: &[u8]) -> bool {
    type Assemble = fn(&[u8]) -> Option<Vec<u8>>;
    type Read = fn(&[u8]) -> Result<metadata::Value, metadata::MetadataError>;
    let kinds: [(Assemble, Read); 3] = [
        (|yaml| note(yaml, metadata::Format::Modern), metadata::decode),
        (|yaml| note(yaml, metadata::Format::Legacy), metadata::parse_legacy),
        (pal_note, metadata::decode),
    ];
    let mut accepted = false;
    for (assemble, read) in kinds {
        let Some(note) = assemble(input) else { continue };
        let yaml = metadata::to_yaml(&read(&note).expect("our note can be read"));
        assert_eq!(assemble(yaml.as_bytes()), Some(note), "{yaml}");
        accepted = true;
    }
    metadata::decode(input).inspect(|document| drop(pal_note(metadata::to_yaml(document).as_bytes()))).is_ok()
        || accepted
}

pub fn seeds() -> Vec<Vec<u8>> {
    let block = |source: Vec<u8>| {
        let source = String::from_utf8(source).ok()?;
        let (yaml, _) = source.split_once("_metadata\n")?.1.split_once(".end_amd")?;
        Some(yaml.trim_end().as_bytes().to_vec())
    };
    let blocks: Vec<_> = samples::sources().into_iter().filter_map(block).collect();
    let notes = blocks.iter().filter_map(|yaml| pal_note(yaml)).collect();
    [blocks, notes].concat()
}

fn note(yaml: &[u8], format: metadata::Format) -> Option<Vec<u8>> {
    Some(metadata::read(yaml, format, None).ok()?.metadata.to_note().contents)
}
