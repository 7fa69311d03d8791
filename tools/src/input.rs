//! Input files.

use crate::Failure;
use memmap2::Mmap;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

/// Below this size, reading is quicker than mapping.
const MAPPING_THRESHOLD: u64 = 64 << 10;

/// The bytes of a file, or of standard input for `-`.
pub struct Input {
    name: String,
    bytes: Bytes,
}

enum Bytes {
    Read(Vec<u8>),
    Mapped(Mmap),
}

impl Input {
    pub fn open(path: &Path) -> Result<Input, Failure> {
        let (name, bytes) = match path.to_str() {
            Some("-") => ("<stdin>".into(), read(io::stdin().lock())),
            _ => (path.display().to_string(), load(path)),
        };
        let bytes = bytes.map_err(|error| Failure::Input(format!("cannot read {name}: {error}")))?;
        Ok(Input { name, bytes })
    }

    /// The name to use in messages.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl Deref for Input {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Read(bytes) => bytes,
            Bytes::Mapped(map) => map,
        }
    }
}

/// The text of a file that debug information names. That can be anything, such as a device that never ends.
pub fn read_source(path: &str) -> Option<Vec<u8>> {
    if Path::new(path).is_file() { std::fs::read(path).ok() } else { None }
}

fn read(mut stream: impl Read) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes)?;
    Ok(Bytes::Read(bytes))
}

#[expect(unsafe_code, reason = "mapping lets a listing touch a few pages of a library of gigabytes")]
fn load(path: &Path) -> io::Result<Bytes> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.len() < MAPPING_THRESHOLD {
        return read(file);
    }
    // SAFETY: like every linker we assume that inputs do not change while we run. Our own outputs replace files
    // by renaming, which leaves a mapping as it was.
    unsafe { Mmap::map(&file) }.map(Bytes::Mapped)
}
