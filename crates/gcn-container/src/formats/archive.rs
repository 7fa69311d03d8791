//! `ar` archives, in the GNU and BSD dialects. The symbol index is never read for symbols: members speak for
//! themselves.

use crate::rope::{Edits, Rope};
use gcn_object::Error;
use gcn_object::bounds::slice;
use goblin::archive;
use std::borrow::Cow;

pub const MAGIC: &[u8] = b"!<arch>\n";
/// A thin archive holds only the paths of its members, relative to its own folder.
pub(crate) const THIN_MAGIC: &[u8] = b"!<thin>\n";

#[derive(Clone, Debug)]
pub struct Member<'a> {
    pub name: Cow<'a, str>,
    pub offset: u64,
    /// Empty in a thin archive.
    pub bytes: &'a [u8],
    header: usize,
}

/// A symbol index, which holds the offsets of members' headers.
struct Index<'a> {
    offset: usize,
    bytes: &'a [u8],
    is_bsd: bool,
    word_size: usize,
}

/// Where a member's header states its size, in decimal.
const SIZE_FIELD: std::ops::Range<usize> = 48..58;

pub fn members(bytes: &[u8]) -> Result<Vec<Member<'_>>, Error> {
    parse(bytes).map(|(members, _)| members)
}

fn parse(bytes: &[u8]) -> Result<(Vec<Member<'_>>, Vec<Index<'_>>), Error> {
    let is_thin = bytes.starts_with(THIN_MAGIC);
    let (mut members, mut indices, mut long_names) = (Vec::new(), Vec::new(), &[][..]);
    let mut offset = MAGIC.len();
    while offset < bytes.len() {
        slice(bytes, offset as u64, archive::SIZEOF_HEADER as u64, "an archive member's header")?;
        let header = offset;
        let raw = archive::Member::parse(bytes, &mut offset)?;
        let short_name = raw.raw_name().trim_end();
        let is_table = matches!(short_name, "/" | "//" | "/SYM64/") || raw.extended_name().starts_with("__.SYMDEF");
        let size = if is_thin && !is_table { 0 } else { raw.size() };
        let contents = slice(bytes, raw.offset, size as u64, "an archive member")?;
        offset = (offset + size).next_multiple_of(2);
        if short_name == "//" {
            long_names = contents;
        } else if is_table {
            let word_size = if raw.extended_name().contains("64") || short_name == "/SYM64/" { 8 } else { 4 };
            indices.push(Index {
                offset: raw.offset as usize,
                bytes: contents,
                is_bsd: !short_name.starts_with('/'),
                word_size,
            });
        } else {
            let name = match short_name.strip_prefix('/') {
                Some(position) => long_name(long_names, position)?,
                None => raw.extended_name().into(),
            };
            members.push(Member { name, offset: raw.offset, bytes: contents, header });
        }
    }
    Ok((members, indices))
}

fn long_name<'a>(table: &'a [u8], position: &str) -> Result<Cow<'a, str>, Error> {
    let rest = position.parse::<usize>().ok().and_then(|position| table.get(position..));
    let rest = rest.ok_or_else(|| Error::new("an archive member's name lies outside the name table"))?;
    let name = &rest[..memchr::memchr2(b'\n', 0, rest).unwrap_or(rest.len())];
    Ok(String::from_utf8_lossy(name.strip_suffix(b"/").unwrap_or(name)))
}

/// The archive with other contents for one of its members.
pub(crate) fn replace<'a>(bytes: &'a [u8], member: &Member, new: Rope<'a>) -> Result<Rope<'a>, Error> {
    let (start, mut edits) = (member.offset as usize, Edits::of(bytes));
    // A BSD name lies between the header and the contents, and counts towards the size.
    let size = format!("{:<10}", start - member.header - archive::SIZEOF_HEADER + new.size());
    if size.len() > SIZE_FIELD.len() {
        return Err(too_large());
    }
    edits.overwrite(member.header + SIZE_FIELD.start, size.as_bytes());
    let old_end = (start + member.bytes.len()).next_multiple_of(2).min(bytes.len());
    let mut new = new;
    new.push(&b"\n"[..(start + new.size()) % 2]);
    for index in parse(bytes)?.1 {
        edits.overwrite(index.offset, &index.shifted(old_end as u64, (start + new.size()) as u64)?);
    }
    edits.replace(start..old_end, new);
    edits.finish()
}

fn too_large() -> Error {
    Error::new("the archive would be too large for its format")
}

impl Index<'_> {
    /// The index once everything from `old` on starts at `new`.
    fn shifted(&self, old: u64, new: u64) -> Result<Vec<u8>, Error> {
        // GNU's words are big-endian. BSD's are little-endian, and each offset follows that of a name.
        let in_order = |word: &mut [u8]| {
            if self.is_bsd {
                word.reverse();
            }
        };
        let read = |word: &[u8]| word.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
        let mut bytes = self.bytes.to_vec();
        let mut words = bytes.chunks_exact_mut(self.word_size);
        let mut count = words.next().map(|word| word.to_vec()).unwrap_or_default();
        in_order(&mut count);
        let (stride, count) =
            if self.is_bsd { (2, read(&count) as usize / self.word_size) } else { (1, read(&count) as usize) };
        for word in words.take(count).skip(stride - 1).step_by(stride) {
            in_order(word);
            let offset = read(word).checked_sub(old).map_or(read(word), |after| after.saturating_add(new));
            word.copy_from_slice(&offset.to_be_bytes()[8 - self.word_size..]);
            if read(word) != offset {
                return Err(too_large());
            }
            in_order(word);
        }
        Ok(bytes)
    }
}
