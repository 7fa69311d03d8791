//! A mnemonic with its suffix, and the forms that it stands for.

use crate::table::schema::{Suffix, Traits};
use crate::table::{Form, Mnemonic};
use crate::target::{Dialect, Processor, Target};
use crate::text::cursor::Cursor;

/// A mnemonic as the text has it.
#[derive(Clone, Copy)]
pub struct Spelled {
    pub mnemonic: Mnemonic,
    pub suffix: Suffix,
}

impl Spelled {
    #[inline]
    pub fn find(word: &[u8]) -> Option<Spelled> {
        Spelled::find_exactly(word).or_else(|| Spelled::find_exactly(&word.to_ascii_lowercase()))
    }

    #[inline(always)]
    pub fn take(cursor: &mut Cursor) -> Option<Spelled> {
        let word = cursor.up_to_blank();
        let Some(spelled) = Spelled::find_exactly(word) else { return Spelled::find(cursor.take_word()) };
        cursor.advance(word.len());
        Some(spelled)
    }

    #[inline(always)]
    fn find_exactly(word: &[u8]) -> Option<Spelled> {
        let (name, suffix) = split_suffix(word);
        Some(Spelled { mnemonic: Mnemonic::find(name)?, suffix })
    }

    #[inline]
    pub fn forms(self, processor: Processor) -> impl Iterator<Item = Form> + Clone {
        self.mnemonic.forms(processor).filter(move |form| match (self.suffix, form.shape().suffix) {
            (Suffix::None, _) | (Suffix::E32, Suffix::None | Suffix::E96) => true,
            (Suffix::E32, Suffix::E64) => form.shape().is(Traits::TAKES_E32),
            (written, own) => written == own,
        })
    }
}

/// Whether some processor has an instruction that may be written so.
pub fn is_mnemonic(word: &[u8]) -> bool {
    Spelled::find(word).is_some()
}

#[inline(always)]
pub fn split_suffix(word: &[u8]) -> (&[u8], Suffix) {
    match word {
        [name @ .., b'_', b'e', b'3', b'2'] => (name, Suffix::E32),
        [name @ .., b'_', b'e', b'6', b'4'] => (name, Suffix::E64),
        [name @ .., b'_', b'e', b'6', b'4', b'_', b'd', b'p', b'p'] => (name, Suffix::E64Dpp),
        [name @ .., b'_', b'e', b'9', b'6'] => (name, Suffix::E96),
        [name @ .., b'_', b'd', b'p', b'p'] => (name, Suffix::Dpp),
        [name @ .., b'_', b's', b'd', b'w', b'a'] => (name, Suffix::Sdwa),
        _ => (word, Suffix::None),
    }
}

/// The traits of the forms that a target's dialect does not have.
#[inline]
pub fn lacking_in(target: Target) -> Traits {
    match target.dialect {
        Dialect::Llvm24 => Traits::DROPPED,
        _ if target.keeps_old_faults => Traits::LLVM24,
        _ => Traits(0),
    }
}
