//! "Did you mean".

/// Whether an error is worth a search through all names or all processors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hints {
    #[default]
    Searched,
    AtHand,
}

/// The candidate nearest to a misspelled `word`, if one is near enough to be worth suggesting.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (mut limit, mut best) = ((word.len() / 4).clamp(1, 3), None);
    let letters = word.bytes().fold(Letters([0; _]), |mut letters, byte| {
        *letters.count(byte) += 1;
        letters
    });
    for candidate in candidates {
        if candidate.len().abs_diff(word.len()) <= limit
            && letters.least_distance(word, candidate) <= limit
            && let distance = strsim::osa_distance(word, candidate)
            && distance <= limit
        {
            best = Some(candidate);
            let Some(nearer) = distance.checked_sub(1) else { break };
            limit = nearer;
        }
    }
    best
}

/// How often a word has each byte. Bytes that are 64 apart count as one.
#[derive(Clone, Copy)]
struct Letters([u32; 64]);

impl Letters {
    fn count(&mut self, byte: u8) -> &mut u32 {
        &mut self.0[usize::from(byte % 64)]
    }

    /// Each letter that one of the two lacks takes an edit. This rules out most candidates at little cost.
    fn least_distance(mut self, word: &str, candidate: &str) -> usize {
        let mut shared = 0;
        for byte in candidate.bytes() {
            let count = self.count(byte);
            shared += usize::from(*count > 0);
            *count = count.saturating_sub(1);
        }
        word.len().max(candidate.len()) - shared
    }
}
