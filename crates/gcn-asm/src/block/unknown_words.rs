//! What was meant by a word that is neither a name nor a symbol.

use super::inputs::INPUTS;
use super::names::{Lookup, Names};
use crate::grammar::ARGUMENT_PREFIX;
use crate::place::Place;
use crate::problem::Problem;
use crate::program::Program;
use crate::text::{Cursor, Name, Registers, show};
use foldhash::HashSet;
use gcn_isa::Hint;

/// How many names a hint lists.
const MOST_LISTED: usize = 12;

/// Every name that a block has had, in alphabetical order.
pub(crate) struct DeclaredNames(Vec<(String, Place)>);

/// The hint for a word that is close to one of `names`.
fn suggestion<'n>(word: &str, names: impl Iterator<Item = &'n str> + Clone) -> Option<Hint> {
    let arguments = names.clone().filter_map(|name| name.strip_prefix(ARGUMENT_PREFIX));
    if arguments.clone().any(|name| name == word) {
        let offset = format!("{ARGUMENT_PREFIX}{word}");
        return Some(Hint::respell(format!("the offset of that argument is `{offset}`"), word, &[&offset]));
    }
    if let Some(hint) = Hint::closest(word, names) {
        return Some(hint);
    }
    if let Some(close) = gcn_isa::closest(word, INPUTS.iter().map(|row| row.0)) {
        return Some(Hint::respell(format!("did you mean `{close}`? It needs `.input {close}`"), word, &[close]));
    }
    gcn_isa::closest(word, arguments).map(|close| Hint::did_you_mean(word, &format!("{ARGUMENT_PREFIX}{close}")))
}

impl DeclaredNames {
    pub(super) fn of(names: &Names) -> DeclaredNames {
        DeclaredNames(names.all().into_iter().map(|(name, place, _)| (name.to_owned(), place)).collect())
    }

    /// Improves on `problem`, which says that the symbol `word` has not been defined by the end of the source.
    pub fn explain(&self, word: &str, problem: Problem) -> Problem {
        if problem.details().message.is_empty() {
            return problem;
        }
        if let Ok(index) = self.0.binary_search_by(|(name, _)| name[..].cmp(word)) {
            let problem = Problem::whole(format!("`{word}` is used before it is declared"));
            return problem.with_note(Some(self.0[index].1), "it is declared here").with_hint("move that line up");
        }
        problem.with_optional_hint(suggestion(word, self.0.iter().map(|(name, _)| name.as_str())))
    }
}

/// The words that an error has blamed. Their other uses only follow from the same mistake.
#[derive(Default)]
pub(super) struct UnknownWords(HashSet<Vec<u8>>);

impl UnknownWords {
    /// Improves on the `problem` with the operands at `line`, if it is about an unknown word. `own_words` are those
    /// that the instruction has for itself.
    pub fn explain(
        &mut self,
        names: &Names,
        program: &Program,
        line: &Cursor,
        own_words: &[String],
        problem: Problem,
    ) -> Problem {
        let details = problem.details();
        if details.message.is_empty() || details.is_fatal {
            return problem;
        }
        let is_blamed = |word: &Name| word.span.start < details.span.end && details.span.start < word.span.end;
        let is_own = |word: &Name| own_words.iter().any(|own| own.as_bytes() == word.text);
        let mut words = line.clone().words().filter(|word| !is_own(word));
        let Some(word) = words.find(|word| is_blamed(word) && is_unknown_word(word, line.text, names, program)) else {
            return problem;
        };
        if self.0.contains(word.text) {
            return Problem::already_reported();
        }
        let all = names.all();
        let live = all.iter().filter(|&&(.., holds)| holds).map(|&(name, ..)| name);
        let improved = match suggestion(&show(word.text), live.clone()) {
            Some(hint) => word.problem(format!("unknown name `{word}`")).with_hint(hint),
            None if details.hint.is_none() => problem.with_hint(choices(&word, live)),
            None => return problem,
        };
        self.0.insert(word.text.to_vec());
        improved
    }
}

fn choices<'n>(word: &Name, names: impl Iterator<Item = &'n str>) -> String {
    let names: Vec<_> = names.filter(|name| !name.starts_with(ARGUMENT_PREFIX)).collect();
    let advice = format!("if `{word}` is to be a register, declare it first with `.sgpr` or `.vgpr`");
    match names.len() {
        1..=MOST_LISTED => format!("{advice}; the names here are `{}`", names.join("`, `")),
        _ => advice,
    }
}

fn is_unknown_word(word: &Name, text: &[u8], names: &Names, program: &Program) -> bool {
    let after = Cursor { text, at: word.span.end };
    let is_keyword = matches!(after.byte(0), Some(b'(' | b':')) || text[..word.span.start].ends_with(b"@");
    let is_numbered = Registers::read(&mut Cursor { text, at: word.span.start }, |_| Some(0)).is_some();
    let is_operand = is_numbered || gcn_isa::starts_with_register(word.text) || word.text == b"off";
    !word.text[0].is_ascii_digit()
        && !is_keyword
        && !is_operand
        && matches!(names.look_up(word), Lookup::Unknown)
        && !super::replace::is_something_else(word, &after, program)
}
