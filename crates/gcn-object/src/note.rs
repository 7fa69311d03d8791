//! Note records. What their descriptors mean is the business of `gcn-hsa`.

use crate::Error;
use crate::bounds::slice;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note<'a> {
    /// The owner, without its closing NUL.
    pub name: &'a [u8],
    pub kind: u32,
    pub descriptor: &'a [u8],
}

impl<'a> Note<'a> {
    /// Owner and type of the notes that the object model and the linker look for.
    pub const CODE_OBJECT_VERSION: (&'static [u8], u32) = (b"AMD", 1);
    pub const HSAIL: (&'static [u8], u32) = (b"AMD", 2);
    pub const ISA_VERSION: (&'static [u8], u32) = (b"AMD", 3);
    pub const YAML_METADATA: (&'static [u8], u32) = (b"AMD", 10);
    pub const METADATA: (&'static [u8], u32) = (b"AMDGPU", 32);

    pub fn is(&self, id: (&[u8], u32)) -> bool {
        (self.name, self.kind) == id
    }

    /// Appends the record with its padding.
    pub fn append_to(&self, section: &mut Vec<u8>) {
        for word in [self.name.len() as u32 + 1, self.descriptor.len() as u32, self.kind] {
            section.extend(word.to_le_bytes());
        }
        section.extend(self.name);
        section.extend(&[0; 4][self.name.len() % 4..]);
        section.extend(self.descriptor);
        section.extend(&[0; 3][..self.descriptor.len().wrapping_neg() % 4]);
    }

    fn parse(section: &'a [u8], offset: &mut u64) -> Result<Note<'a>, Error> {
        let mut take = |size: u32| {
            let field = slice(section, *offset, size.into(), "a note");
            *offset += u64::from(size).next_multiple_of(4);
            field
        };
        let words = take(12)?.as_chunks().0;
        let [name_size, descriptor_size, kind] = [0, 1, 2].map(|index| u32::from_le_bytes(words[index]));
        let name = take(name_size)?;
        Ok(Note { name: name.strip_suffix(b"\0").unwrap_or(name), kind, descriptor: take(descriptor_size)? })
    }
}

/// The records of a note section. An error is the last item.
pub fn notes(section: &[u8]) -> impl Iterator<Item = Result<Note<'_>, Error>> {
    let mut offset = 0;
    // A record that is cut short leaves the offset past the end.
    std::iter::from_fn(move || (offset < section.len() as u64).then(|| Note::parse(section, &mut offset)))
}
