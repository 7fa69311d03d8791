//! Reads instructions/*.txt: what one row says on one instruction set.

use crate::blocks::{Condition, split_call};
use crate::operands::Type;
use crate::processors::{InstructionSet, Processors};
use crate::text::{self, Fault, Line};
use std::collections::BTreeSet;

/// All of a row that decides its shapes. Many rows have the same.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Traits {
    pub encoding: String,
    pub signature: String,
    pub plus: BTreeSet<String>,
    pub minus: BTreeSet<String>,
    /// Implicit operands and `!traits`, as in a signature.
    pub words: Vec<String>,
}

impl Traits {
    pub fn test(&self, term: &str) -> bool {
        let mut types = split_call(&self.signature).1.into_iter().filter_map(Type::parse);
        match term {
            "narrow" => !self.plus.contains("wide") && types.all(|ty| ty.words == 1),
            "halves" => types.any(|ty| ty.is_half()),
            _ => term.strip_prefix('+').is_some_and(|flag| self.plus.contains(flag)),
        }
    }
}

#[derive(Clone, Default)]
pub struct Instruction {
    pub name: String,
    pub aliases: Vec<String>,
    /// The name that its `Op` is made from.
    pub op: String,
    /// The row's third column.
    pub meaning: String,
    pub opcode: Option<u64>,
    pub traits: Traits,
}

pub struct Row {
    pub line: Line,
    start: Instruction,
    changes: Vec<(Condition, String)>,
}

pub fn read(processors: &Processors) -> Result<Vec<Row>, Fault> {
    let mut rows = Vec::new();
    let mut encoding = String::new();
    for line in text::read_folder("instructions")? {
        match line.words()[..] {
            [heading] if heading.starts_with('@') => encoding = heading[1..].to_owned(),
            [name, signature, meaning, ref clauses @ ..] => {
                let traits =
                    Traits { encoding: encoding.clone(), signature: signature.to_owned(), ..Traits::default() };
                let op = meaning.strip_prefix('=').unwrap_or(name).to_owned();
                let meaning = meaning.to_owned();
                let start = Instruction { name: name.to_owned(), op, meaning, traits, ..Instruction::default() };
                let mut changes = Vec::new();
                for clause in clauses {
                    let (condition, items) = clause.split_once(':').unwrap_or(("", clause));
                    let condition = open_ended(condition, &line, processors)?;
                    changes.extend(items.split(';').map(|item| (condition.clone(), item.to_owned())));
                }
                rows.push(Row { line: line.clone(), start, changes });
            }
            _ => return Err(line.fault("a row needs a mnemonic, a signature and a meaning")),
        }
    }
    Ok(rows)
}

/// In a row, a generation means that one and all later.
fn open_ended(text: &str, line: &Line, processors: &Processors) -> Result<Condition, Fault> {
    let open = |term: &str| if term.starts_with(char::is_numeric) { format!("{term}-") } else { term.to_owned() };
    let condition =
        Condition::parse(&text.split_terminator(',').map(open).collect::<Vec<_>>().join(","), line, processors)?;
    if let Some(term) = condition.other_terms().next() {
        return Err(line.fault(format!("`{term}` is not in features.txt")));
    }
    Ok(condition)
}

impl Row {
    pub fn on(&self, set: InstructionSet) -> Result<Instruction, Fault> {
        let mut instruction = self.start.clone();
        for (_, change) in self.changes.iter().filter(|(condition, _)| condition.holds(set, |_| false)) {
            let traits = &mut instruction.traits;
            match (change.split_at(1), change.split_once('=')) {
                (("-", ""), _) => instruction.opcode = None,
                (("+", flag), _) => _ = (traits.minus.remove(flag), traits.plus.insert(flag.to_owned())),
                (("-", flag), _) => _ = (traits.plus.remove(flag), traits.minus.insert(flag.to_owned())),
                (("~", flag), _) => {
                    _ = (traits.plus.remove(flag), traits.minus.remove(flag));
                    traits.words.retain(|word| word != flag);
                }
                (("@", encoding), _) => traits.encoding = encoding.to_owned(),
                (("=", signature), _) => traits.signature = signature.to_owned(),
                (("<" | ">" | "!", _), _) | (_, Some(("passes", _))) => traits.words.push(change.clone()),
                (_, Some(("name", name))) => {
                    instruction.aliases.push(std::mem::replace(&mut instruction.name, name.to_owned()));
                }
                (_, Some(("only", name))) => (instruction.name, instruction.aliases) = (name.to_owned(), Vec::new()),
                (_, Some(("op", name))) => instruction.op = name.to_owned(),
                (_, Some(("is", meaning))) => instruction.meaning = meaning.to_owned(),
                (_, Some(("alias", name))) => instruction.aliases.push(name.to_owned()),
                _ => instruction.opcode = Some(self.line.number(change)?),
            }
        }
        Ok(instruction)
    }
}
