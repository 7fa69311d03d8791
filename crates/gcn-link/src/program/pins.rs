//! `.gcn.layout`: the addresses that sections had in the file from which source was recovered.
//!
//! Keeping their distances keeps every PC-relative literal, whatever options that file was linked with.
//! Each record is a 64-bit address and a section name that ends in NUL.

use crate::HashStyle;
use crate::program::Program;
use foldhash::HashMap;
use gcn_object::Section;

pub const SECTION: &str = ".gcn.layout";

const PAGE_SIZE: u64 = 4096;
/// A record that asks for a wider gap is passed over.
const MAX_GAP: u64 = 16 << 20;

#[derive(Default)]
pub struct Pins<'p> {
    addresses: HashMap<&'p [u8], u64>,
    /// From old addresses to new ones. The first pinned section settles it.
    shift: Option<u64>,
}

impl<'p> Pins<'p> {
    /// The records of several files would contradict each other, so they count only if one file has any.
    pub fn of(program: &'p Program) -> Pins<'p> {
        let mut tables = program.files.iter().filter_map(|file| file.object.section_named(SECTION));
        let (Some(table), None) = (tables.next(), tables.next()) else { return Pins::default() };
        let mut pins = Pins::default();
        let mut rest = table.bytes();
        while let Some((address, tail)) = rest.split_first_chunk()
            && let Some(end) = tail.iter().position(|&byte| byte == 0)
        {
            pins.addresses.insert(&tail[..end], u64::from_le_bytes(*address));
            rest = &tail[end + 1..];
        }
        pins
    }

    pub fn has(&self, section: &str) -> bool {
        self.addresses.contains_key(section.as_bytes())
    }

    /// The one hash table that the old file had. A second would lengthen `.dynamic`, and move `.got`.
    pub fn hash_style(&self) -> Option<HashStyle> {
        match [".hash", ".gnu.hash"].map(|name| self.has(name)) {
            [true, false] => Some(HashStyle::Sysv),
            [false, true] => Some(HashStyle::Gnu),
            _ => None,
        }
    }

    /// Where a section goes that would go at `natural`: never below `lowest`, so a section that has grown pushes it on.
    pub fn address(&mut self, section: &Section, lowest: u64, natural: u64) -> u64 {
        let natural = natural.next_multiple_of(section.alignment);
        let Some(old) = self.addresses.remove(&*section.name) else { return natural };
        let shift = *self.shift.get_or_insert(natural.wrapping_sub(old).wrapping_add(PAGE_SIZE - 1) & !(PAGE_SIZE - 1));
        let wanted = old.wrapping_add(shift);
        if wanted.wrapping_sub(lowest) <= MAX_GAP { wanted.next_multiple_of(section.alignment) } else { natural }
    }
}
