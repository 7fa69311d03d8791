//! Compressed offload bundles: a header, and a whole plain bundle as one stream.

use super::bundle;
use gcn_object::Error;
use gcn_object::bounds::{number, slice};
use gcn_object::compression::{Method, compress, decompress};

pub(crate) const MAGIC: &[u8] = b"CCOB";

/// The start of the plain bundle's MD5.
type Hash = [u8; 8];

/// LLVM writes a right hash. Scripts that make bundles without it leave zeros, and no runtime minds.
const NO_HASH: Hash = [0; 8];

fn hash(plain: &[u8]) -> Hash {
    *md5::compute(plain).first_chunk().expect("an MD5 has 16 bytes")
}

pub(crate) struct Compressed<'a> {
    version: u8,
    method: Method,
    /// With the header. Version 1 does not state it.
    total_size: Option<u64>,
    unpacked_size: u64,
    hash: Hash,
    header_size: usize,
    bytes: &'a [u8],
}

impl<'a> Compressed<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Compressed<'a>, Error> {
        const HEADER: &str = "a compressed bundle's header";
        let field = |offset, width| number(bytes, offset, width, HEADER);
        let version = field(4, 2)?;
        let (total_size, unpacked_size, hash_offset) = match version {
            1 => (None, field(8, 4)?, 12),
            2 => (Some(field(8, 4)?), field(12, 4)?, 16),
            3 => (Some(field(8, 8)?), field(16, 8)?, 24),
            _ => return Err(Error::new(format!("unknown version {version} of a compressed bundle"))),
        };
        let method = match field(6, 2)? {
            0 => Method::Zlib,
            1 => Method::Zstd,
            method => return Err(Error::new(format!("unknown compression method {method} in a bundle"))),
        };
        let bytes = total_size.map_or(Ok(bytes), |size| slice(bytes, 0, size, "a compressed bundle"))?;
        let (hash, header_size) = (number(bytes, hash_offset, 8, HEADER)?.to_le_bytes(), hash_offset as usize + 8);
        Ok(Compressed { version: version as u8, method, total_size, unpacked_size, hash, header_size, bytes })
    }

    /// The plain bundle, and the bytes that it took up when compressed.
    pub fn unpack(&self, limit: u64) -> Result<(Vec<u8>, u64), Error> {
        let mut stream = &self.bytes[self.header_size..];
        let plain = decompress(self.method, &mut stream, self.unpacked_size, limit)?;
        if self.hash != NO_HASH && self.hash != hash(&plain) {
            return Err(Error::new(
                "a compressed bundle is damaged: the hash in its header does not match its contents",
            ));
        }
        // A size that is too large would hide the bundles that follow.
        if self.total_size.is_some() && stream.iter().any(|&byte| byte != 0) {
            return Err(Error::new("a compressed bundle is damaged: it ends before the size in its header"));
        }
        if !plain.starts_with(bundle::MAGIC) {
            return Err(Error::new("a compressed bundle holds something other than a bundle"));
        }
        Ok((plain, (self.bytes.len() - stream.len()) as u64))
    }

    pub fn size(&self, limit: u64) -> Result<u64, Error> {
        self.total_size.map_or_else(|| Ok(self.unpack(limit)?.1), Ok)
    }

    /// Another plain bundle, in the version and method that this one's runtime is known to read.
    pub fn repack(&self, plain: &[u8]) -> Vec<u8> {
        pack(plain, self.version, self.method)
    }
}

/// Compresses a plain bundle with zstd, under version 2: the only one that every HIP runtime with compression reads.
pub fn write(plain: &[u8]) -> Vec<u8> {
    pack(plain, 2, Method::Zstd)
}

/// Sizes from 4 GiB on need version 3, whatever is asked for.
fn pack(plain: &[u8], version: u8, method: Method) -> Vec<u8> {
    let stream = compress(method, plain);
    let version = if u32::try_from(plain.len().max(stream.len() + 24)).is_ok() { version } else { 3 };
    let width = if version == 3 { 8 } else { 4 };
    let mut bundle = [MAGIC, &[version, 0, u8::from(matches!(method, Method::Zstd)), 0]].concat();
    for size in (version > 1).then_some(16 + 2 * width + stream.len()).into_iter().chain([plain.len()]) {
        bundle.extend(&(size as u64).to_le_bytes()[..width]);
    }
    bundle.extend(hash(plain));
    bundle.extend(stream);
    bundle
}
