//! The note that `--build-id` adds.

use crate::layout::Layout;
use crate::sections::Table;
use crate::sections::gather::OutputSection;
use crate::{BuildId, LinkOptions};
use gcn_object::{CodeObjectVersion, Contents, Note, Section, SectionFlags, SectionKind};

const NT_GNU_BUILD_ID: u32 = 3;
/// The record's three words and its owner's name.
const DESCRIPTOR_OFFSET: usize = 16;

/// An object gets no build ID: the link that finishes it would end up with two.
pub fn add_section(sections: &mut Vec<OutputSection>, options: &LinkOptions, version: Option<CodeObjectVersion>) {
    if options.is_relocatable() {
        return;
    }
    let descriptor = match &options.build_id {
        Some(BuildId::Hash(size)) => &vec![0; *size],
        Some(BuildId::Given(bytes)) => bytes,
        None => return,
    };
    let mut bytes = Vec::new();
    Note { name: b"GNU", kind: NT_GNU_BUILD_ID, descriptor }.append_to(&mut bytes);
    let header = Section::new(b".note.gnu.build-id", SectionKind::NOTE, SectionFlags::ALLOC);
    let header = Section { alignment: 4, contents: Contents::Bytes(bytes.into()), ..header };
    // The loader looks for the notes of v1 and v2 in the last note section only.
    let position = if version.is_some_and(CodeObjectVersion::is_legacy) { 0 } else { sections.len() };
    sections.insert(position, OutputSection::made(Table::BuildId, header));
}

/// Hashes the finished file, whose ID is still zeros, and stores the hash as its ID.
pub fn fill(file: &mut [u8], options: &LinkOptions, layout: &Layout) {
    if let Some(BuildId::Hash(size)) = options.build_id
        && let Some(offset) = layout.table(Table::BuildId).and_then(|id| layout.header(id).offset)
    {
        let hash = sha1_smol::Sha1::from(&*file).digest().bytes();
        file[offset as usize + DESCRIPTOR_OFFSET..][..size].copy_from_slice(&hash[..size]);
    }
}
