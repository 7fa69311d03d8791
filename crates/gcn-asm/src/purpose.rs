//! What an inserted instruction is for, in the words that a listing and an editor both show.

use crate::anchors::Anchors;
use crate::assembler::Reading;
use crate::input::Input;
use crate::place::{Place, Position};
use foldhash::HashMap;
use gcn_check::{Reason, Reasons, RuleName};
use gcn_flow::Address;

/// How many causes are named. The others are counted.
const MOST_NAMED: usize = 3;

/// By the address of an edit and the text of a line that it inserts.
pub(crate) type Purposes = HashMap<(Address, String), Purpose<Position>>;

/// What an inserted instruction is for. `L` stands for a line of the source.
#[derive(Clone, Debug, Default)]
pub struct Purpose<L> {
    causes: Box<[Cause<L>]>,
}

#[derive(Clone, Debug)]
struct Cause<L> {
    subject: String,
    /// With the word that says how the subject stands to it.
    line: Option<(&'static str, L)>,
    /// The macro call that led to the line.
    call: Option<L>,
    rule: Option<RuleName>,
}

/// How a line is named to the reader.
pub struct LineName<'n> {
    /// `None` for the file that the reader has in hand.
    pub file: Option<&'n str>,
    /// From 1.
    pub line: u32,
}

impl LineName<'_> {
    /// A file's name may hold anything, and must not end the comment that it is in.
    fn text(&self) -> String {
        match self.file {
            Some(file) => format!("{}:{}", file.replace(char::is_control, "?"), self.line),
            None => format!("line {}", self.line),
        }
    }
}

impl<L: Copy> Purpose<L> {
    pub(crate) fn in_words(subject: &str) -> Purpose<L> {
        Purpose { causes: Box::new([Cause { subject: subject.to_owned(), line: None, call: None, rule: None }]) }
    }

    pub(crate) fn map_lines<M>(&self, mut convert: impl FnMut(L) -> M) -> Purpose<M> {
        let map = |cause: &Cause<L>| Cause {
            subject: cause.subject.clone(),
            line: cause.line.map(|(word, line)| (word, convert(line))),
            call: cause.call.map(&mut convert),
            rule: cause.rule,
        };
        Purpose { causes: self.causes.iter().map(map).collect() }
    }

    /// One line, such as "inserted for global_load_dword at line 12".
    pub fn remark<'n>(&self, name: impl Fn(L) -> LineName<'n>) -> String {
        let mut text = "inserted".to_owned();
        for (index, cause) in self.causes.iter().take(MOST_NAMED).enumerate() {
            text += if index == 0 { " for " } else { " and " };
            text += &cause.subject;
            if let Some((word, line)) = cause.line {
                text += &format!(" {word} {}", name(line).text());
            }
            if let Some(call) = cause.call {
                text += &format!(" via {}", name(call).text());
            }
            if let Some(rule) = cause.rule {
                text += &format!(" ({})", rule.as_str());
            }
        }
        if self.causes.len() > MOST_NAMED {
            text += &format!(" and {} more", self.causes.len() - MOST_NAMED);
        }
        text
    }
}

/// Finds the lines of the checker's reasons. Their addresses hold only until the edits are made.
pub(crate) fn locate(reasons: Reasons, reading: &Reading, anchors: &Anchors) -> Purposes {
    let mut purposes = Purposes::default();
    for ((at, text), reasons) in reasons {
        let waiting = anchors.opening_at(&reading.program.sections, at).map(|it| it.record.place).unwrap_or_default();
        let causes = reasons.into_iter().map(|reason| cause(reason, waiting, reading, anchors)).collect();
        purposes.insert((at, text), Purpose { causes });
    }
    purposes
}

fn cause(reason: Reason, waiting: Place, reading: &Reading, anchors: &Anchors) -> Cause<Position> {
    let sections = &reading.program.sections;
    let found = reason.address.and_then(|at| match anchors.opening_at(sections, at) {
        Some(anchor) if anchor.inserted.is_some() => Some(("in front of", anchor.record.place)),
        Some(anchor) => Some(("at", anchor.record.place)),
        // Of instructions that are written as data, only the first has a line.
        None => Some(("after", anchors.near(sections, at)?.place)),
    });
    Cause {
        subject: reason.subject,
        line: found.map(|(word, place)| (word, place.position)),
        call: found.and_then(|(_, place)| distinguishing_call(&reading.reader.input, place, waiting)),
        rule: reason.rule,
    }
}

/// The outermost macro call that leads to `cause` but not to `waiting`. It tells the expansions of a line apart.
fn distinguishing_call(input: &Input, cause: Place, waiting: Place) -> Option<Position> {
    let own: Vec<_> = input.macro_calls(cause).collect();
    let others: Vec<_> = input.macro_calls(waiting).collect();
    let shared = own.iter().rev().zip(others.iter().rev()).take_while(|(a, b)| a == b).count();
    own.into_iter().rev().nth(shared)
}
