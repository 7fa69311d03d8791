//! Sections that are cut into pieces and put together anew: mergeable strings and constants.

use crate::program::{InputSection, Program};
use foldhash::HashMap;
use gcn_object::{Section, SectionFlags};
use std::collections::hash_map::Entry;
use std::ops::Range;

/// lld sorts pieces into this many runs by the top bits of a 32-bit XXH3, and so must we to get its addresses.
const SHARDS: usize = 32;

/// Where the bytes from one offset of an input up to the next piece have gone.
#[derive(Clone, Copy)]
pub struct Piece {
    pub input: u64,
    /// In the pool. `None` if the piece was dropped.
    pub output: Option<u64>,
}

/// What several input sections have become.
#[derive(Default)]
pub struct Pool {
    pub bytes: Vec<u8>,
    pub members: Vec<(InputSection, Vec<Piece>)>,
}

/// The offset in the pool of an offset in a member.
pub fn translate(pieces: &[Piece], offset: u64) -> Option<u64> {
    let piece = pieces[..pieces.partition_point(|piece| piece.input <= offset)].last()?;
    piece.output?.checked_add(offset - piece.input)
}

/// Anything else with `SHF_MERGE` is simply copied, which is always right.
pub fn is_mergeable(section: &Section) -> bool {
    let bytes = section.bytes();
    let width = section.entry_size as usize;
    let is_terminated = || bytes[bytes.len() - width..].iter().all(|&byte| byte == 0);
    section.flags & (SectionFlags::MERGE | SectionFlags::WRITE) == SectionFlags::MERGE
        && section.relocations.is_empty()
        && !bytes.is_empty()
        && bytes.len().is_multiple_of(width)
        && (!section.flags.contains(SectionFlags::STRINGS) || is_terminated())
}

fn cut<'s>(section: &'s Section) -> impl Iterator<Item = Range<usize>> + 's {
    let width = section.entry_size as usize;
    let is_strings = section.flags.contains(SectionFlags::STRINGS);
    let units = section.bytes().chunks(width).enumerate();
    let mut start = 0;
    units.filter(move |(_, unit)| !is_strings || unit.iter().all(|&byte| byte == 0)).map(move |(index, _)| {
        let end = (index + 1) * width;
        std::mem::replace(&mut start, end)..end
    })
}

/// Stores each distinct piece of these sections once. Each is padded to the alignment, which takes from `spare_padding`
/// and gives `None` when that is used up.
pub fn merge(program: &Program, inputs: &[InputSection], alignment: u64, spare_padding: &mut u64) -> Option<Pool> {
    let mut pool = Pool::default();
    let mut shards = vec![Vec::new(); SHARDS];
    for (member, &input) in inputs.iter().enumerate() {
        let section = program.section(input);
        let used = match &program.used_offsets {
            Some(all) if section.is_loaded() => all.get(&input),
            _ => None,
        };
        let terminator = if section.flags.contains(SectionFlags::STRINGS) { section.entry_size as usize } else { 0 };
        let mut pieces = Vec::new();
        for range in cut(section) {
            let (start, end) = (range.start as u64, range.end as u64);
            let has_use =
                |used: &Vec<u64>| used.get(used.partition_point(|&at| at < start)).is_some_and(|&at| at < end);
            if used.is_none_or(has_use) {
                let bytes = &section.bytes()[range];
                let hash = twox_hash::XxHash3_64::oneshot(&bytes[..bytes.len() - terminator]) as u32;
                shards[(hash >> (32 - SHARDS.ilog2())) as usize].push((bytes, member, pieces.len()));
            }
            pieces.push(Piece { input: start, output: None });
        }
        pool.members.push((input, pieces));
    }
    let mut offsets = HashMap::default();
    for (bytes, member, piece) in shards.into_iter().flatten() {
        let offset = match offsets.entry(bytes) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let offset = (pool.bytes.len() as u64).next_multiple_of(alignment);
                *spare_padding = spare_padding.checked_sub(offset - pool.bytes.len() as u64)?;
                pool.bytes.resize(offset as usize, 0);
                pool.bytes.extend_from_slice(bytes);
                *new.insert(offset)
            }
        };
        pool.members[member].1[piece].output = Some(offset);
    }
    Some(pool)
}
