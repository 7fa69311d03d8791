//! The note that `--build-id` adds.

use crate::dynamic::Table;
use crate::gather::OutputSection;
use crate::layout::Layout;
use crate::{BuildId, Options};
use gcn_object::{Contents, Note, Section, SectionFlags, SectionKind};

const NT_GNU_BUILD_ID: u32 = 3;
/// The record's three words and its owner's name.
const DESCRIPTOR_OFFSET: usize = 16;

/// An object gets no build ID: the link that finishes it would end up with two.
pub fn section(options: &Options) -> Option<OutputSection<'static>> {
    let descriptor = match options.build_id.as_ref().filter(|_| !options.is_relocatable())? {
        BuildId::Hash(size) => &vec![0; *size],
        BuildId::Given(bytes) => bytes,
    };
    let mut bytes = Vec::new();
    Note { name: b"GNU", kind: NT_GNU_BUILD_ID, descriptor }.append_to(&mut bytes);
    let header = Section::new(b".note.gnu.build-id", SectionKind::NOTE, SectionFlags::ALLOC);
    Some(OutputSection::made(
        Table::BuildId,
        Section { alignment: 4, contents: Contents::Bytes(bytes.into()), ..header },
    ))
}

/// Hashes the finished file, whose ID is still zeros, and stores the hash as its ID.
pub fn fill(file: &mut [u8], options: &Options, layout: &Layout) {
    if let Some(BuildId::Hash(size)) = options.build_id
        && let Some(offset) = layout.table(Table::BuildId).and_then(|id| layout.header(id).offset)
    {
        let hash = sha1_smol::Sha1::from(&*file).digest().bytes();
        file[offset as usize + DESCRIPTOR_OFFSET..][..size].copy_from_slice(&hash[..size]);
    }
}
