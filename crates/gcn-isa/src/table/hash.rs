//! The hash of mnemonics. The table compiler uses this file too.

/// Reads only the length and both ends of the name, where mnemonics differ most.
pub fn mnemonic_hash(name: &[u8]) -> usize {
    let (head, tail) = match (name.first_chunk(), name.last_chunk()) {
        (Some(head), Some(tail)) => (u64::from_le_bytes(*head), u64::from_le_bytes(*tail)),
        _ => (name.iter().fold(0, |bytes, &byte| bytes << 8 | u64::from(byte)), 0),
    };
    let middle = name.get(name.len() / 2).copied().unwrap_or_default();
    let mixed = head.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ tail ^ (name.len() as u64 | u64::from(middle) << 8) << 13;
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as usize
}
