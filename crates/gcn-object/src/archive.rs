//! `ar` archives, in the GNU and BSD dialects. The symbol index is passed over: members speak for themselves.

use crate::error::{Error, slice};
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
}

pub fn members(bytes: &[u8]) -> Result<Vec<Member<'_>>, Error> {
    let is_thin = bytes.starts_with(THIN_MAGIC);
    let (mut members, mut long_names) = (Vec::new(), &[][..]);
    let mut offset = MAGIC.len();
    while offset < bytes.len() {
        slice(bytes, offset as u64, archive::SIZEOF_HEADER as u64, "an archive member's header")?;
        let raw = archive::Member::parse(bytes, &mut offset)?;
        let short_name = raw.raw_name().trim_end();
        let is_table = matches!(short_name, "/" | "//" | "/SYM64/") || raw.extended_name().starts_with("__.SYMDEF");
        let size = if is_thin && !is_table { 0 } else { raw.size() };
        let contents = slice(bytes, raw.offset, size as u64, "an archive member")?;
        offset = (offset + size).next_multiple_of(2);
        if short_name == "//" {
            long_names = contents;
        } else if !is_table {
            let name = match short_name.strip_prefix('/') {
                Some(position) => long_name(long_names, position)?,
                None => raw.extended_name().into(),
            };
            members.push(Member { name, offset: raw.offset, bytes: contents });
        }
    }
    Ok(members)
}

fn long_name<'a>(table: &'a [u8], position: &str) -> Result<Cow<'a, str>, Error> {
    let rest = position.parse::<usize>().ok().and_then(|position| table.get(position..));
    let rest = rest.ok_or_else(|| Error::new("an archive member's name lies outside the name table"))?;
    let name = &rest[..memchr::memchr2(b'\n', 0, rest).unwrap_or(rest.len())];
    Ok(String::from_utf8_lossy(name.strip_suffix(b"/").unwrap_or(name)))
}
