//! `printf` through host calls. Each lane sends its message in pieces of up to seven words.

use super::format::{Words, format};
use super::output::{Printed, Stream};
use crate::machine::fault::{Fallible, Fault};
use std::collections::HashMap;

/// The fields of a piece's first word.
const IS_FIRST: u64 = 1;
const IS_LAST: u64 = 2;
const LENGTH_SHIFT: u32 = 5;
const ID_SHIFT: u32 = 8;

/// For all messages that have begun and not ended.
const MOST_BYTES: usize = 256 << 20;

/// What a message takes before it has any words.
const OVERHEAD: usize = 64;

#[derive(Default)]
pub struct Messages {
    open: HashMap<u64, Vec<u8>>,
    next_id: u64,
    bytes: usize,
}

impl Messages {
    /// Gives the word that the lane gets back: the head of its next piece, or at the end what `printf` returns.
    pub fn add_piece(&mut self, piece: [u64; 8], printed: &Printed) -> Fallible<u64> {
        let [mut head, words @ ..] = piece;
        if head & IS_FIRST != 0 {
            head = (head & 0xff & !IS_FIRST) | self.next_id << ID_SHIFT;
            self.open.insert(self.next_id, Vec::new());
            self.next_id += 1;
            self.bytes += OVERHEAD;
        }
        let id = head >> ID_SHIFT;
        let Some(message) = self.open.get_mut(&id) else {
            return Err(Fault::unsupported("waits for the host, which was sent a part of no `printf` that has begun"));
        };
        let words = &words[..(head >> LENGTH_SHIFT & 7) as usize];
        message.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        self.bytes += size_of_val(words);
        if self.bytes > MOST_BYTES {
            let most = MOST_BYTES >> 20;
            return Err(Fault::unsupported(format!(
                "waits for the host, which holds {most} MiB of unfinished `printf`"
            )));
        }
        if head & IS_LAST == 0 {
            return Ok(head);
        }
        let message = self.open.remove(&id).unwrap_or_default();
        self.bytes -= message.len() + OVERHEAD;
        Ok(print(&message, printed))
    }
}

/// A message has a control word, the format and the arguments.
fn print(message: &[u8], printed: &Printed) -> u64 {
    let Some((control, rest)) = message.split_first_chunk::<8>() else { return 0 };
    let mut words = Words(rest);
    let text = format(words.string(), &mut words);
    let length = text.len();
    printed.add(if control[0] & 1 == 0 { Stream::Stdout } else { Stream::Stderr }, text);
    length as u64
}
