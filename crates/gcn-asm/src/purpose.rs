//! What an inserted instruction is for, in the words that a listing and an editor both show.

use crate::place::Position;
use foldhash::HashMap;
use gcn_check::RuleName;
use gcn_flow::Address;
use gcn_isa::Instruction;

/// How many causes are named. The others are counted.
const MOST_NAMED: usize = 3;

/// By the address of an edit and an instruction that it inserts.
pub(crate) type Purposes = HashMap<(Address, Instruction), Purpose<Position>>;

/// What an inserted instruction is for. `L` stands for a line of the source.
#[derive(Clone, Debug, Default)]
pub struct Purpose<L> {
    pub(crate) causes: Box<[Cause<L>]>,
}

#[derive(Clone, Debug)]
pub(crate) struct Cause<L> {
    pub subject: String,
    /// With the word that says how the subject stands to it.
    pub line: Option<(&'static str, L)>,
    /// The macro call that led to the line.
    pub call: Option<L>,
    pub rule: Option<RuleName>,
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
