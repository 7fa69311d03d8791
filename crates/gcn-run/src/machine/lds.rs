//! A workgroup's local data share.

use super::layout::POISON;

pub struct Lds {
    pub bytes: Vec<u8>,
}

impl Lds {
    /// `size` is what the hardware allocates: a whole number of granules.
    pub fn new(size: usize) -> Lds {
        Lds { bytes: POISON.to_le_bytes().repeat(size / 4) }
    }
}
