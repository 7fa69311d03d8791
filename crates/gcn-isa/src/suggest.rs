//! How to mend a mistake, and what a misspelled word was meant to be.

/// How to mend a mistake.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hint {
    pub text: String,
    /// The same for a program, if it is a matter of writing something else.
    pub respelling: Option<Respelling>,
}

/// It goes by the text and not by offsets, since the author's line may not be the one that was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Respelling {
    pub written: String,
    /// The likeliest first.
    pub choices: Vec<String>,
}

impl Respelling {
    pub fn new(written: &str, choices: &[&str]) -> Respelling {
        Respelling { written: written.to_owned(), choices: choices.iter().map(|&choice| choice.to_owned()).collect() }
    }
}

impl Hint {
    /// `text` advises to put one of `choices` in the place of `written`.
    pub fn respell(text: impl Into<String>, written: &str, choices: &[&str]) -> Hint {
        Hint { text: text.into(), respelling: Some(Respelling::new(written, choices)) }
    }

    pub fn did_you_mean(written: &str, meant: &str) -> Hint {
        Hint::respell(format!("did you mean `{meant}`?"), written, &[meant])
    }

    pub fn write(written: &str, right: &str) -> Hint {
        Hint::respell(format!("write `{right}`"), written, &[right])
    }

    /// Offers the [`closest`] of the candidates.
    pub fn closest<'a>(written: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<Hint> {
        closest(written, candidates).map(|meant| Hint::did_you_mean(written, meant))
    }
}

impl From<String> for Hint {
    fn from(text: String) -> Hint {
        Hint { text, respelling: None }
    }
}

impl From<&str> for Hint {
    fn from(text: &str) -> Hint {
        text.to_owned().into()
    }
}

/// Whether an error is worth a search through all names or all processors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hints {
    #[default]
    Searched,
    AtHand,
}

/// The candidate nearest to a misspelled `word`, if one is near enough to be worth suggesting.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let mut limit = (word.len() / 4).clamp(1, 3);
    let mut best = None;
    let mut letters = Letters([0; _]);
    for byte in word.bytes() {
        *letters.count(byte) += 1;
    }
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
