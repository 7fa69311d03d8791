//! Compression, and decompression that does not trust the sizes it is told.

use crate::bounds::number;
use crate::{Contents, Error, Section, SectionFlags};
use ruzstd::decoding::StreamingDecoder;
use ruzstd::decoding::errors::FrameDecoderError;
use std::io::{self, Read};

/// How large one compressed bundle or section may be once unpacked, unless the caller says otherwise.
pub const DEFAULT_UNPACK_LIMIT: u64 = 1 << 32;

/// Up to this size, memory is taken without asking whether there is enough. It is also zstd's usual largest window.
const LARGE: u64 = 128 << 20;

#[derive(Clone, Copy)]
pub enum Method {
    Zlib,
    Zstd,
}

/// Unpacks the stream at the start of `input` and advances `input` past it.
/// Memory follows the bytes that really come out, never the `size` that is claimed for them.
pub fn decompress(method: Method, input: &mut &[u8], size: u64, limit: u64) -> Result<Vec<u8>, Error> {
    if size > limit {
        return Err(Error::new(format!("compressed data claims to hold {size} bytes; the limit is {limit}")));
    }
    let enough = size.saturating_add(1);
    let outcome = match method {
        Method::Zlib => read_up_to(flate2::bufread::ZlibDecoder::new(input), enough),
        Method::Zstd => zstd_window(input, size)
            .and_then(|window| StreamingDecoder::new_with_max_window_size(input, window).map_err(io::Error::other))
            .and_then(|mut decoder| {
                let output = read_up_to(&mut decoder, enough)?;
                let (stated, found) =
                    (decoder.decoder.get_checksum_from_data(), decoder.decoder.get_calculated_checksum());
                let is_damaged = output.len() as u64 == size && stated.is_some() && stated != found;
                if is_damaged { Err(io::Error::other("its checksum does not match")) } else { Ok(output) }
            }),
    };
    let output = outcome
        .map_err(|error| Error::new(format!("cannot unpack compressed data that claims {size} bytes: {error}")))?;
    let found = output.len() as u64;
    if found != size {
        let found = if found > size { "more".into() } else { found.to_string() };
        return Err(Error::new(format!("compressed data claims to hold {size} bytes but holds {found}")));
    }
    Ok(output)
}

pub fn compress(method: Method, plain: &[u8]) -> Vec<u8> {
    /// The magic number, the descriptor and the window of a zstd frame.
    const FRAME_HEADER: usize = 6;
    const HAS_64_BIT_SIZE: u8 = 0xc0;
    let mut stream = Vec::new();
    match method {
        Method::Zlib => {
            let mut encoder = flate2::bufread::ZlibEncoder::new(plain, flate2::Compression::best());
            encoder.read_to_end(&mut stream).expect("reading from memory cannot fail");
        }
        Method::Zstd => {
            ruzstd::encoding::compress(plain, &mut stream, ruzstd::encoding::CompressionLevel::Fastest);
            // The encoder leaves out the size of the contents, which the readers of kpack archives want.
            stream[4] |= HAS_64_BIT_SIZE;
            stream.splice(FRAME_HEADER..FRAME_HEADER, (plain.len() as u64).to_le_bytes());
        }
    }
    stream
}

/// Once a stream has proved large, room is taken for all of it, so that one that cannot fit fails early.
fn read_up_to(decoder: impl Read, most: u64) -> io::Result<Vec<u8>> {
    let (mut decoder, mut output) = (decoder.take(most), Vec::new());
    if decoder.by_ref().take(LARGE).read_to_end(&mut output)? as u64 == LARGE {
        reserve(&mut output, decoder.limit())?;
        decoder.read_to_end(&mut output)?;
    }
    Ok(output)
}

/// The most output that the decoder may hold back. It panics if it cannot get that memory, so we ask first.
fn zstd_window(stream: &[u8], size: u64) -> io::Result<u64> {
    /// Its buffer doubles, and old and new exist side by side.
    const BUFFERS: u64 = 3;
    match StreamingDecoder::new_with_max_window_size(stream, LARGE) {
        Err(FrameDecoderError::WindowSizeTooBig { requested, .. }) if requested / 2 <= size => {
            reserve(&mut Vec::new(), requested.saturating_mul(BUFFERS).saturating_add(size)).map(|()| requested)
        }
        _ => Ok(LARGE),
    }
}

fn reserve(buffer: &mut Vec<u8>, more: u64) -> io::Result<()> {
    buffer.try_reserve_exact(more.try_into().unwrap_or(usize::MAX))?;
    // An allocation that nothing uses would be optimised away.
    std::hint::black_box(buffer);
    Ok(())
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
