//! The grammar that encodings, signatures and symbols share: named blocks of words under conditions.

use crate::processors::{InstructionSet, Processors, generation};
use crate::text::{Fault, Line};
use std::collections::BTreeMap;
use std::rc::Rc;

pub struct Word {
    pub text: String,
    pub condition: Condition,
    pub line: Line,
}

pub struct Block {
    pub parameters: Vec<String>,
    pub words: Vec<Word>,
}

/// `name(a,b)` as `name` and its arguments.
pub fn split_call(text: &str) -> (&str, Vec<&str>) {
    match text.strip_suffix(')').and_then(|text| text.split_once('(')) {
        Some((name, arguments)) => (name, arguments.split(',').collect()),
        None => (text, Vec::new()),
    }
}

/// A block starts at the left margin. `[CONDITION]` holds until the next one or the end of its line.
pub fn parse(lines: &[Line], processors: &Processors) -> Result<BTreeMap<String, Block>, Fault> {
    let mut blocks = BTreeMap::new();
    let mut current = None;
    for line in lines {
        let mut texts = line.words().into_iter();
        if !line.text.starts_with(' ') {
            let (name, parameters) = split_call(texts.next().unwrap_or_default());
            let block = Block { parameters: parameters.into_iter().map(str::to_owned).collect(), words: Vec::new() };
            if blocks.insert(name.to_owned(), block).is_some() {
                return Err(line.fault(format!("`{name}` is defined twice")));
            }
            current = Some(name);
        }
        let block = current.and_then(|name| blocks.get_mut(name)).ok_or_else(|| line.fault("indented too soon"))?;
        let mut condition = Condition::default();
        for text in texts {
            let bracketed = |text: &str| Condition::parse(text.trim_matches(['[', ']']), line, processors);
            if text.starts_with('[') {
                condition = bracketed(text)?;
            } else if let Some(guard) = text.strip_prefix('|') {
                block.words.push(Word { text: "|".to_owned(), condition: bracketed(guard)?, line: line.clone() });
            } else {
                block.words.push(Word { text: text.to_owned(), condition: condition.clone(), line: line.clone() });
            }
        }
    }
    Ok(blocks)
}

enum Term {
    Generations(usize, usize),
    Feature(u128),
    /// About the row or the layout, not the processor.
    Other(String),
}

/// Terms that must all hold; each with whether it is negated.
#[derive(Clone, Default)]
pub struct Condition(Rc<Vec<(bool, Term)>>);

impl Condition {
    pub fn parse(text: &str, line: &Line, processors: &Processors) -> Result<Condition, Fault> {
        let term = |text: &str| {
            let name = text.trim_start_matches('!');
            let term = if name.starts_with(|c: char| c.is_ascii_digit()) {
                let (first, last) = name.split_once('-').unwrap_or((name, name));
                let last = if last.is_empty() { usize::MAX } else { generation(line, last)? };
                Term::Generations(generation(line, first)?, last)
            } else {
                processors.feature(line, name).map_or_else(|_| Term::Other(name.to_owned()), Term::Feature)
            };
            Ok((name.len() != text.len(), term))
        };
        Ok(Condition(Rc::new(text.split_terminator(',').map(term).collect::<Result<_, Fault>>()?)))
    }

    pub fn holds(&self, set: InstructionSet, other: impl Fn(&str) -> bool) -> bool {
        self.0.iter().all(|(negated, term)| {
            *negated
                != match term {
                    Term::Generations(first, last) => (*first..=*last).contains(&set.generation),
                    Term::Feature(feature) => set.features & feature != 0,
                    Term::Other(name) => other(name),
                }
        })
    }

    pub fn features(&self) -> u128 {
        self.0.iter().fold(0, |all, (_, term)| if let Term::Feature(feature) = term { all | feature } else { all })
    }

    pub fn other_terms(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|(_, term)| if let Term::Other(name) = term { Some(name.as_str()) } else { None })
    }
}
