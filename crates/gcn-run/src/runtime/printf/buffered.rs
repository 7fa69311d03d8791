//! `printf` through a buffer, which the host reads after the kernel. The metadata has the formats.

use super::format::{Conversion, Item, Items, Words, format, until_zero};
use super::output::{Printed, Stream};
use crate::machine::address_space::AddressSpace;
use gcn_object::little_endian;
use std::collections::HashMap;

const BUFFER_BYTES: usize = 4 << 20;

/// The bytes in use, and those that there are.
const HEADER_BYTES: usize = 8;

/// A kernel drops a record that does not fit, and leaves no sign. With less room than this, that is likely.
const LOW_ROOM: usize = 1024;

/// The first word of one of HIP's records has these bits, and its size above them.
const IS_STDERR: u32 = 1;
const HAS_HASH: u32 = 2;

#[derive(Default)]
pub struct Formats {
    /// HIP's, by their hashes.
    hashed: HashMap<u64, Vec<u8>>,
    /// OpenCL's, by their numbers, with the sizes of their arguments.
    numbered: HashMap<u32, (Vec<usize>, Vec<u8>)>,
}

impl Formats {
    /// Each is `NUMBER:COUNT:SIZE:...:FORMAT`. HIP's have the number 0, and a hash and a comma before the format.
    pub fn new<'m>(entries: impl Iterator<Item = &'m str>) -> Formats {
        let mut formats = Formats::default();
        for entry in entries {
            // One that cannot be read shows when a record names it.
            let _ = formats.add(entry);
        }
        formats
    }

    fn add(&mut self, mut entry: &str) -> Option<()> {
        let mut field = || {
            let (number, rest) = entry.split_once(':')?;
            entry = rest;
            number.parse::<u32>().ok()
        };
        let number = field()?;
        let count = field()?;
        let sizes = (0..count).map(|_| Some(field()? as usize)).collect::<Option<_>>()?;
        if number == 0 {
            let (hash, format) = entry.split_once(',')?;
            self.hashed.insert(u64::from_str_radix(hash, 16).ok()?, format.into());
        } else {
            self.numbered.insert(number, (sizes, unescape(entry)));
        }
        Some(())
    }

    pub fn is_empty(&self) -> bool {
        self.hashed.is_empty() && self.numbered.is_empty()
    }

    /// With no records.
    pub fn buffer() -> Vec<u8> {
        let mut bytes = vec![0; BUFFER_BYTES];
        bytes[4..8].copy_from_slice(&((BUFFER_BYTES - HEADER_BYTES) as u32).to_le_bytes());
        bytes
    }

    pub fn print_buffer(&self, memory: &AddressSpace, address: u64, printed: &Printed) {
        let read = |offset: usize, size| {
            let mut bytes = vec![0; size];
            memory.read(address + offset as u64, &mut bytes).map(|()| bytes).unwrap_or_default()
        };
        let room = BUFFER_BYTES - HEADER_BYTES;
        let records = read(HEADER_BYTES, (little_endian(&read(0, 4)) as usize).min(room));
        let mut rest = &records[..];
        while !rest.is_empty() && printed.loss().is_none() {
            let size = if self.hashed.is_empty() {
                self.print_numbered(rest, printed)
            } else {
                self.print_hashed(rest, printed)
            };
            match size {
                Some(size) => rest = &rest[size..],
                None => printed.lose("a record in the buffer for `printf` is unfinished or damaged".to_owned()),
            }
        }
        if room - records.len() < LOW_ROOM {
            let size = BUFFER_BYTES >> 20;
            printed.lose(format!("the buffer for `printf`, of {size} MiB, is full, so some output may be lost"));
        }
    }

    /// Gives the record's size.
    fn print_hashed(&self, records: &[u8], printed: &Printed) -> Option<usize> {
        let control = u32::from_le_bytes(*records.first_chunk()?);
        let size = control as usize >> 2;
        let mut words = Words(records.get(4..size)?);
        let pattern = if control & HAS_HASH != 0 { self.hashed.get(&words.word()?)? } else { words.string() };
        printed
            .add(if control & IS_STDERR != 0 { Stream::Stderr } else { Stream::Stdout }, format(pattern, &mut words));
        Some(size)
    }

    fn print_numbered(&self, records: &[u8], printed: &Printed) -> Option<usize> {
        let (sizes, pattern) = self.numbered.get(&u32::from_le_bytes(*records.first_chunk()?))?;
        let size = 4 + sizes.iter().sum::<usize>();
        printed.add(Stream::Stdout, format(pattern, &mut Fields { sizes, bytes: records.get(4..size)? }));
        Some(size)
    }
}

/// The arguments in one of OpenCL's records.
struct Fields<'r> {
    sizes: &'r [usize],
    bytes: &'r [u8],
}

impl<'r> Items<'r> for Fields<'r> {
    fn next(&mut self, conversion: &Conversion) -> Option<Vec<Item<'r>>> {
        let field = self.bytes.split_off(..*self.sizes.split_off_first()?)?;
        if conversion.is_string() {
            return Some(vec![Item::Text(until_zero(field))]);
        }
        // A vector of three has the room of four.
        let size = field.len() / conversion.elements.next_power_of_two();
        if !(1..=8).contains(&size) {
            return None;
        }
        let number = |bytes| Item::Number { bits: little_endian(bytes), size };
        Some(field.chunks(size).take(conversion.elements).map(number).collect())
    }
}

/// The compiler writes control characters as in C, and a colon in octal.
fn unescape(format: &str) -> Vec<u8> {
    let escapes = [
        ("\\72", ":"),
        ("\\a", "\x07"),
        ("\\b", "\x08"),
        ("\\f", "\x0c"),
        ("\\n", "\n"),
        ("\\r", "\r"),
        ("\\v", "\x0b"),
    ];
    escapes.iter().fold(format.to_owned(), |text, (escape, meaning)| text.replace(escape, meaning)).into_bytes()
}
