//! The bytes of recent instructions. More than half of a compiler's lines repeat an earlier one to the letter.

use foldhash::fast::FixedState;
use gcn_isa::RegisterUse;
use std::hash::{BuildHasher, Hasher};

const SLOTS: usize = 2048;

/// A short source is over before the table would have paid for its memory.
const WARM_UP: usize = 1000;

/// One instruction whose text names no symbol, so that the text alone decides its bytes.
#[derive(Clone, Copy)]
pub(super) struct Remembered {
    text: [u8; 60],
    text_length: u8,
    bytes: [u8; 12],
    size: u8,
    pub registers: RegisterUse,
}

impl Remembered {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.size.into()]
    }
}

/// Where a text belongs in the table. The latest text of a slot displaces the one before.
#[derive(Clone, Copy)]
pub(crate) struct CacheSlot(usize);

/// Holds for one encoder.
#[derive(Default)]
pub(super) struct Recent {
    slots: Vec<Remembered>,
    passed_over: usize,
}

impl Recent {
    #[inline]
    pub(super) fn find(&self, text: &[u8]) -> Result<&Remembered, CacheSlot> {
        let mut hasher = FixedState::default().build_hasher();
        hasher.write(text);
        let index = hasher.finish() as usize % SLOTS;
        self.slots.get(index).filter(|it| it.text[..it.text_length.into()] == *text).ok_or(CacheSlot(index))
    }

    #[inline]
    pub(super) fn insert(&mut self, CacheSlot(index): CacheSlot, text: &[u8], bytes: &[u8], registers: RegisterUse) {
        match self.slots.get_mut(index) {
            Some(it) if text.len() <= it.text.len() && bytes.len() <= it.bytes.len() => {
                it.text[..text.len()].copy_from_slice(text);
                it.bytes[..bytes.len()].copy_from_slice(bytes);
                (it.text_length, it.size, it.registers) = (text.len() as u8, bytes.len() as u8, registers);
            }
            Some(_) => {}
            None if self.passed_over < WARM_UP => self.passed_over += 1,
            None => {
                let empty = Remembered { text: [0; _], text_length: 0, bytes: [0; _], size: 0, registers };
                self.slots = vec![empty; SLOTS];
            }
        }
    }
}
