//! kpack archives, in which ROCm keeps the device code of host files: a header, the code objects, and last a
//! MessagePack table of contents by host file and target.

use crate::rope::{Edits, Rope, overlap};
use gcn_object::Error;
use gcn_object::bounds::{number, slice};
use gcn_object::compression::{Method, compress};
use rmpv::Value;
use std::ops::Range;

pub const MAGIC: &[u8] = b"KPAK";
const TABLE_OFFSET_FIELD: usize = 8;
/// rmpv counts two or three levels for each of a document's.
const MAX_DEPTH: usize = 128;

pub struct Item {
    /// Such as `lib/librocblas.so.5#3`, for the fourth bundle of that file.
    pub host: String,
    pub target: String,
    pub stored: Range<usize>,
    /// `None` if it is not compressed.
    pub unpacked_size: Option<u64>,
    ordinal: usize,
}

struct Archive {
    table: Value,
    table_offset: usize,
    is_compressed: bool,
    /// By ordinal.
    blobs: Vec<Range<usize>>,
    items: Vec<Item>,
}

fn decode(mut bytes: &[u8], what: &str) -> Result<Value, Error> {
    rmpv::decode::read_value_with_max_depth(&mut bytes, MAX_DEPTH)
        .map_err(|error| Error::new(format!("{what} is damaged: {error}")))
}

fn missing(key: &str) -> Error {
    Error::new(format!("a kpack archive's table of contents has no valid `{key}`"))
}

fn count(map: &Value, key: &str) -> Result<u64, Error> {
    map[key].as_u64().ok_or_else(|| missing(key))
}

fn parse(bytes: &[u8]) -> Result<Archive, Error> {
    const HEADER: &str = "a kpack archive's header";
    const TABLE: &str = "a kpack archive's table of contents";
    match number(bytes, 4, 4, HEADER)? {
        1 => {}
        version => return Err(Error::new(format!("unknown version {version} of a kpack archive"))),
    }
    let table_offset = number(bytes, TABLE_OFFSET_FIELD as u64, 8, HEADER)?;
    slice(bytes, table_offset, 1, TABLE)?;
    let (body, table) = bytes.split_at(table_offset as usize);
    let table = decode(table, TABLE)?;
    let range = |offset: u64, size| {
        slice(body, offset, size, "a kpack entry").map(|it| offset as usize..offset as usize + it.len())
    };
    let (is_compressed, mut stored) = (table["compression_scheme"].as_str() == Some("zstd-per-kernel"), Vec::new());
    match table["compression_scheme"].as_str() {
        Some("none") | None => {
            for blob in table["blobs"].as_array().ok_or_else(|| missing("blobs"))? {
                stored.push(range(count(blob, "offset")?, count(blob, "size")?)?);
            }
        }
        // A count, then each frame behind its size.
        _ if is_compressed => {
            let word = |offset| number(body, offset, 4, "a kpack entry's size");
            let mut offset = count(&table, "zstd_offset")?;
            let frames = word(offset)?;
            offset += 4;
            for _ in 0..frames {
                stored.push(range(offset + 4, word(offset)?)?);
                offset += 4 + word(offset)?;
            }
        }
        Some(other) => return Err(Error::new(format!("unknown compression scheme {other:?} in a kpack archive"))),
    }
    let mut items = Vec::new();
    for (host, targets) in table["toc"].as_map().ok_or_else(|| missing("toc"))? {
        for (target, entry) in targets.as_map().ok_or_else(|| missing("toc"))? {
            let [host, target] =
                [host, target].map(|name| String::from_utf8_lossy(name.as_slice().unwrap_or_default()).into());
            let ordinal = count(entry, "ordinal")? as usize;
            let stored = stored.get(ordinal).ok_or_else(|| missing("ordinal"))?.clone();
            let unpacked_size = is_compressed.then(|| count(entry, "original_size")).transpose()?;
            items.push(Item { host, target, stored, unpacked_size, ordinal });
        }
    }
    Ok(Archive { table, table_offset: table_offset as usize, is_compressed, blobs: stored, items })
}

pub fn items(bytes: &[u8]) -> Result<Vec<Item>, Error> {
    parse(bytes).map(|archive| archive.items)
}

fn entries(map: &mut Value) -> impl Iterator<Item = &mut (Value, Value)> {
    match map {
        Value::Map(entries) => entries.iter_mut(),
        _ => Default::default(),
    }
}

fn field<'v>(map: &'v mut Value, key: &str) -> Option<&'v mut Value> {
    entries(map).find(|(name, _)| name.as_str() == Some(key)).map(|(_, value)| value)
}

fn change(map: &mut Value, key: &str, change: impl FnOnce(usize) -> usize) {
    if let Some(value) = field(map, key) {
        *value = change(value.as_u64().unwrap_or(0) as usize).into();
    }
}

/// The archive with another code object in place of the one that is stored at `offset`.
pub fn replace<'a>(bytes: &'a [u8], offset: usize, new: &'a [u8]) -> Result<Rope<'a>, Error> {
    let Archive { mut table, table_offset, is_compressed, blobs, items } = parse(bytes)?;
    let mut sharing = items.iter().filter(|item| item.stored.contains(&offset));
    let (Some(item), None) = (sharing.next(), sharing.next()) else {
        return Err(Error::new("the entry shares its bytes with another one"));
    };
    let mut others = blobs.iter().enumerate().filter(|&(ordinal, _)| ordinal != item.ordinal);
    let is_in_header = |blob: &Range<usize>| blob.start < TABLE_OFFSET_FIELD + 8;
    if blobs.iter().any(is_in_header) || others.any(|(_, it)| it.start < item.stored.end && item.stored.start < it.end)
    {
        return Err(overlap());
    }
    let stored: Rope = if is_compressed { compress(Method::Zstd, new).into() } else { new.into() };
    let moved = |end: usize| (end + stored.size()).saturating_sub(item.stored.len());
    let mut edits = Edits::of(bytes);
    if is_compressed {
        let size = u32::try_from(stored.size()).map_err(|_| Error::new("a kpack entry can have 4 GiB at most"))?;
        edits.overwrite(item.stored.start - 4, &size.to_le_bytes());
        change(&mut table, "zstd_size", |size| moved(size.min(table_offset)));
    } else if let Some(Value::Array(blobs)) = field(&mut table, "blobs") {
        change(&mut blobs[item.ordinal], "size", |_| new.len());
        for blob in blobs {
            change(blob, "offset", |offset| if offset >= item.stored.end { moved(offset) } else { offset });
        }
    }
    let hosts = field(&mut table, "toc").into_iter().flat_map(entries);
    for (_, entry) in hosts.flat_map(|(_, targets)| entries(targets)) {
        if entry["ordinal"].as_u64() == Some(item.ordinal as u64) {
            change(entry, "original_size", |_| new.len());
        }
    }
    let mut encoded = Vec::new();
    rmpv::encode::write_value(&mut encoded, &table).expect("writing to memory cannot fail");
    edits.store(TABLE_OFFSET_FIELD, moved(table_offset) as u64);
    edits.replace(table_offset..bytes.len(), encoded);
    edits.replace(item.stored.clone(), stored);
    edits.finish()
}

/// What to say of a host file that has this marker in place of its device code.
pub fn redirection(marker: &[u8]) -> Error {
    let marker = match decode(marker, "the reference to a kpack archive") {
        Ok(marker) => marker,
        Err(error) => return error,
    };
    let text = |value: &Value| value.as_str().unwrap_or_default().escape_debug().to_string();
    let paths: Vec<_> = marker["kpack_search_paths"].as_array().into_iter().flatten().map(text).collect();
    let placeholder =
        if paths.iter().any(|path| path.contains("@GFXARCH@")) { ", where @GFXARCH@ is a target" } else { "" };
    Error::new(format!(
        "its device code was moved to kpack archives; look for `{}` in {}, from this file's folder{placeholder}",
        text(&marker["kernel_name"]),
        paths.join(" or ")
    ))
}
