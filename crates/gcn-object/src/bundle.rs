//! Clang offload bundles: a table of IDs and their payloads, which may be compressed as a whole.

use crate::compression::{Method, decompress};
use crate::container::Entry;
use crate::error::{Error, number, slice};
use ruzstd::encoding::{CompressionLevel, compress};

pub(crate) const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub(crate) const COMPRESSED_MAGIC: &[u8] = b"CCOB";

/// HIP maps payloads in place, and clang aligns them to pages for it.
const PAYLOAD_ALIGNMENT: usize = 4096;

/// The entries of the plain bundle at the start of `bytes`, and where that bundle ends.
pub(crate) fn parse(bytes: &[u8]) -> Result<(Vec<Entry<'_>>, u64), Error> {
    let word = |offset| number(bytes, offset, 8, "a bundle's table");
    let (mut entries, mut cursor, mut end) = (Vec::new(), 32, 32);
    for _ in 0..word(24)? {
        let (offset, size, id_size) = (word(cursor)?, word(cursor + 8)?, word(cursor + 16)?);
        let id = String::from_utf8_lossy(slice(bytes, cursor + 24, id_size, "a bundle entry's ID")?);
        cursor += 24 + id_size;
        // The offset of an empty entry may lie past the end.
        let payload = if size == 0 { &[] } else { slice(bytes, offset, size, format_args!("bundle entry {id}"))? };
        end = end.max(cursor).max(if size == 0 { 0 } else { offset + size });
        entries.push(Entry { id: Some(id), offset, bytes: payload });
    }
    Ok((entries, end))
}

/// The header of a compressed bundle.
pub(crate) struct Compressed<'a> {
    method: Method,
    /// With the header. Version 1 does not state it.
    total_size: Option<u64>,
    unpacked_size: u64,
    header_size: u64,
    bytes: &'a [u8],
}

impl<'a> Compressed<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Compressed<'a>, Error> {
        let field = |offset, width| number(bytes, offset, width, "a compressed bundle's header");
        let (total_size, unpacked_size, header_size) = match field(4, 2)? {
            1 => (None, field(8, 4)?, 20),
            2 => (Some(field(8, 4)?), field(12, 4)?, 24),
            3 => (Some(field(8, 8)?), field(16, 8)?, 32),
            version => return Err(Error::new(format!("unknown version {version} of a compressed bundle"))),
        };
        let method = match field(6, 2)? {
            0 => Method::Zlib,
            1 => Method::Zstd,
            method => return Err(Error::new(format!("unknown compression method {method} in a bundle"))),
        };
        let bytes = total_size.map_or(Ok(bytes), |size| slice(bytes, 0, size, "a compressed bundle"))?;
        slice(bytes, 0, header_size, "a compressed bundle's header")?;
        Ok(Compressed { method, total_size, unpacked_size, header_size, bytes })
    }

    /// The plain bundle, and the bytes that it took up when compressed.
    pub(crate) fn unpack(&self, limit: u64) -> Result<(Vec<u8>, u64), Error> {
        let mut stream = &self.bytes[self.header_size as usize..];
        let plain = decompress(self.method, &mut stream, self.unpacked_size, limit)?;
        if !plain.starts_with(MAGIC) {
            return Err(Error::new("a compressed bundle holds something other than a bundle"));
        }
        Ok((plain, (self.bytes.len() - stream.len()) as u64))
    }

    pub(crate) fn size(&self, limit: u64) -> Result<u64, Error> {
        self.total_size.map_or_else(|| Ok(self.unpack(limit)?.1), Ok)
    }
}

/// A plain bundle of these IDs and payloads. HIP takes the end of the last entry for the end of the bundle,
/// so payloads lie in the order of the table.
pub fn write(entries: &[(String, &[u8])]) -> Vec<u8> {
    let table_end = MAGIC.len() + 8 + entries.iter().map(|(id, _)| 24 + id.len()).sum::<usize>();
    let mut bundle = MAGIC.to_vec();
    bundle.extend((entries.len() as u64).to_le_bytes());
    let mut end = table_end;
    for (id, payload) in entries {
        let offset = end.next_multiple_of(PAYLOAD_ALIGNMENT);
        end = offset + payload.len();
        bundle.extend([offset, payload.len(), id.len()].into_iter().flat_map(|word| (word as u64).to_le_bytes()));
        bundle.extend(id.bytes());
    }
    bundle.reserve_exact(end - table_end);
    for (_, payload) in entries {
        bundle.resize(bundle.len().next_multiple_of(PAYLOAD_ALIGNMENT), 0);
        bundle.extend_from_slice(payload);
    }
    bundle
}

/// Compresses a plain bundle with zstd. The header is version 2, the only one that every HIP runtime with
/// compression reads, unless the sizes need the 64 bits of version 3.
pub fn write_compressed(plain: &[u8]) -> Vec<u8> {
    let mut stream = Vec::new();
    compress(plain, &mut stream, CompressionLevel::Fastest);
    let fits_version_2 = u32::try_from(plain.len().max(stream.len() + 24)).is_ok();
    let (version, size_width) = if fits_version_2 { (2, 4) } else { (3, 8) };
    let mut bundle = [COMPRESSED_MAGIC, &[version, 0, 1, 0]].concat();
    for size in [16 + 2 * size_width + stream.len(), plain.len()] {
        bundle.extend(&(size as u64).to_le_bytes()[..size_width]);
    }
    bundle.extend(&md5::compute(plain)[..8]);
    bundle.extend(stream);
    bundle
}
