//! The two hash tables over `.dynsym`, in the proportions that lld gives them.

use crate::write::encoder;
use object::elf;
use object::write::elf::GnuHashTable;

pub use object::elf::gnu_hash;

/// `.hash` for the symbols with these names, which follow the null entry.
pub fn sysv(names: &[&[u8]]) -> Vec<u8> {
    let (mut table, count) = (Vec::new(), names.len() as u32 + 1);
    encoder().hash_table(&mut table, count, count, |number| Some(elf::hash(names[number.checked_sub(1)? as usize])));
    table
}

pub fn gnu_bucket_count(defined_symbols: usize) -> u32 {
    (defined_symbols as u32 / 4).max(1)
}

/// `.gnu.hash` for the defined symbols, which are numbered from `first_number` and sorted by bucket.
pub fn gnu(first_number: u32, hashes: &[u32]) -> Vec<u8> {
    const BLOOM_BITS_PER_SYMBOL: usize = 12;
    let shape = GnuHashTable {
        bucket_count: gnu_bucket_count(hashes.len()),
        bloom_count: (hashes.len() * BLOOM_BITS_PER_SYMBOL / 64 + 1).next_power_of_two() as u32,
        bloom_shift: 26,
        symbol_base: first_number,
        symbol_count: hashes.len() as u32,
    };
    let mut table = Vec::new();
    encoder().gnu_hash_table(&mut table, &shape, |index| hashes[index as usize]);
    table
}
