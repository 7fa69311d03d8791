//! Writing one entry of a container back gives an error, or a file that has the new entry and all the others.

use crate::samples;
use gcn_container::{Format, bundle, compressed};
use gcn_object::Error;

const UNPACK_LIMIT: u64 = 256 << 10;
/// One that shrinks any entry, one that may fit its padding, and one that takes more pages.
const SIZES: [usize; 3] = [1, 300, 9001];
/// Each entry is read again for every one that is written.
const MOST_WRITTEN: usize = 4;

/// An entry that is not empty, and where it is.
#[derive(Clone, PartialEq)]
struct Payload {
    part: usize,
    position: usize,
    id: Option<String>,
    bytes: Vec<u8>,
}

fn payloads(file: &[u8]) -> Result<Vec<Payload>, Error> {
    let mut found = Vec::new();
    for (part, packed) in gcn_container::parts(file, UNPACK_LIMIT)?.iter().enumerate() {
        let unpacked = packed.unpack(UNPACK_LIMIT)?;
        let entries = unpacked.entries()?.into_iter().enumerate().filter(|(_, entry)| !entry.bytes.is_empty());
        found.extend(entries.map(|(position, entry)| Payload {
            part,
            position,
            id: entry.id.map(Into::into),
            bytes: entry.bytes.into(),
        }));
    }
    Ok(found)
}

pub fn run(file: &[u8]) -> bool {
    let (Ok(parts), Ok(before)) = (gcn_container::parts(file, UNPACK_LIMIT), payloads(file)) else { return false };
    let mut is_written = false;
    for (index, size) in (0..before.len().min(MOST_WRITTEN)).flat_map(|index| SIZES.map(|size| (index, size))) {
        let Payload { part, position, ref bytes, .. } = before[index];
        // What lies bare in an archive or a section is known by its first bytes.
        let kept = if matches!(parts[part].format, Format::CodeObject | Format::Bitcode) { 64 } else { 0 };
        let new: Vec<_> =
            bytes.iter().copied().take(kept).chain((0..size).map(|at| ((at * at) >> 3) as u8 | 1)).collect();
        let Ok(written) = gcn_container::replace(file, &parts[part], position, &new, UNPACK_LIMIT) else { continue };
        let after = payloads(&written.to_vec());
        let after = after.unwrap_or_else(|error| panic!("with {size} bytes for entry {index}: {error}"));
        let mut expected = before.clone();
        expected[index].bytes.clone_from(&new);
        assert!(after == expected, "with {size} bytes for entry {index}, the entries are not as they should be");
        is_written = true;
    }
    is_written
}

pub fn seeds() -> Vec<Vec<u8>> {
    let id = |target| format!("hipv4-amdgcn-amd-amdhsa--{target}");
    let plain = bundle::write(&[("host-".into(), b""), (id("gfx900"), b"one"), (id("gfx942"), b"two")]);
    let compressed = compressed::write(&plain);
    let host = samples::host_file(&[&compressed[..], &[0; 7], &compressed].concat());
    let archive = samples::archive(&[&compressed, &host, b"text"]);
    [vec![plain, compressed, host, archive], samples::stored("reader")].concat()
}

pub fn kpack_seeds() -> Vec<Vec<u8>> {
    vec![samples::kpack_archive()]
}
