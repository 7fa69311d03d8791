//! Decompression that does not trust the sizes it is told.

use crate::error::{Error, number};
use crate::{Contents, Section, SectionFlags};
use std::io::{self, Read};

/// How large one compressed bundle or section may be once unpacked, unless the caller says otherwise.
pub const DEFAULT_UNPACK_LIMIT: u64 = 1 << 32;

#[derive(Clone, Copy)]
pub(crate) enum Method {
    Zlib,
    Zstd,
}

/// Unpacks the stream at the start of `input` and advances `input` past it.
/// Memory follows the bytes that really come out, never the `size` that is claimed for them.
pub(crate) fn decompress(method: Method, input: &mut &[u8], size: u64, limit: u64) -> Result<Vec<u8>, Error> {
    if size > limit {
        return Err(Error::new(format!("compressed data claims to hold {size} bytes; the limit is {limit}")));
    }
    let mut output = Vec::new();
    let enough = size.saturating_add(1);
    let outcome = match method {
        Method::Zlib => flate2::bufread::ZlibDecoder::new(input).take(enough).read_to_end(&mut output),
        // The window only caps how much of the output the decoder holds back.
        Method::Zstd => ruzstd::decoding::StreamingDecoder::new_with_max_window_size(input, size.max(1 << 27))
            .map_err(io::Error::other)
            .and_then(|decoder| decoder.take(enough).read_to_end(&mut output)),
    };
    let found = outcome.map_err(|error| Error::new(format!("cannot unpack compressed data: {error}")))? as u64;
    if found != size {
        let found = if found > size { "more".into() } else { found.to_string() };
        return Err(Error::new(format!("compressed data claims to hold {size} bytes but holds {found}")));
    }
    Ok(output)
}

impl Section<'_> {
    /// Replaces the contents of a `SHF_COMPRESSED` section by what they stand for. Others stay as they are.
    pub fn decompress(&mut self, limit: u64) -> Result<(), Error> {
        if !self.flags.contains(SectionFlags::COMPRESSED) {
            return Ok(());
        }
        let field = |offset, width| number(self.bytes(), offset, width, "a compressed section's header");
        let method = match field(0, 4)? {
            1 => Method::Zlib,
            2 => Method::Zstd,
            other => return Err(Error::new(format!("unknown section compression method {other}"))),
        };
        let (size, alignment) = (field(8, 8)?, field(16, 8)?.max(1));
        if !alignment.is_power_of_two() {
            return Err(Error::new("a compressed section has an alignment that is not a power of two"));
        }
        self.contents = Contents::Bytes(decompress(method, &mut &self.bytes()[24..], size, limit)?.into());
        self.alignment = alignment;
        self.flags.remove(SectionFlags::COMPRESSED);
        Ok(())
    }
}
