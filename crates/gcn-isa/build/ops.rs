//! The operations, and their facts from the third column of the rows: `family(arguments).result.source+flag`.

use crate::blocks::split_call;
use crate::rows::Instruction;
use crate::text::{Fault, Line, camel_case};
use indexmap::IndexMap;

/// The enum of `table/facts.rs` that a family takes its argument from.
const ARGUMENT_TYPES: [(&str, &str); 12] = [
    ("atomic", "Atomic"),
    ("barrier", "BarrierStep"),
    ("branch", "Condition"),
    ("cache", "CacheAction"),
    ("compare", "Relation"),
    ("count-lanes", "Side"),
    ("logic", "Logic"),
    ("pack", "Side"),
    ("save-exec", "Logic"),
    ("wait-for", "Counter"),
    ("wait-with-lds", "Counter"),
    ("write-exec", "Logic"),
];

/// The flags that a row has for the sake of its signature, and that are facts too.
const SIGNATURE_FLAGS: [&str; 2] = ["reversed", "buffer"];

struct Op {
    /// The row that defines it or, until one does, the first that names it.
    line: Line,
    /// As Rust text.
    facts: Option<String>,
}

#[derive(Default)]
pub struct Ops(IndexMap<String, Op>);

impl Ops {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The number of the instruction's operation.
    pub fn add(&mut self, instruction: &Instruction, line: &Line) -> Result<usize, Fault> {
        let entry = self.0.entry(instruction.op.clone());
        let number = entry.index();
        let op = entry.or_insert_with(|| Op { line: line.clone(), facts: None });
        if instruction.meaning.starts_with('=') {
            return Ok(number);
        }
        if op.facts.is_none() {
            *op = Op { line: line.clone(), facts: Some(facts(instruction, line)?) };
        } else if op.line.text != line.text {
            let place = op.line.place();
            return Err(line.fault(format!("{place} has this operation already; tell them apart with `op=NAME`")));
        }
        Ok(number)
    }

    pub fn emit(&self) -> Result<String, Fault> {
        let mut facts = String::new();
        for (name, op) in &self.0 {
            facts += op.facts.as_deref().ok_or_else(|| op.line.fault(format!("no row defines `{name}`")))?;
        }
        let variants: Vec<_> = self.0.keys().map(|name| camel_case(name)).collect();
        let count = variants.len();
        Ok([
            "/// What an instruction does, whichever form it is in and whatever its processor calls it.\n".to_owned(),
            "#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]\n".to_owned(),
            format!("pub enum Op {{ {} }}\n", variants.join(",")),
            format!("pub(super) static OPS: [Op; {count}] = [Op::{}];\n", variants.join(",Op::")),
            format!("pub(super) static FACTS: [facts::Facts; {count}] = [{facts}];\n"),
        ]
        .concat())
    }
}

fn facts(instruction: &Instruction, line: &Line) -> Result<String, Fault> {
    let mut pieces = instruction.meaning.split('+');
    let mut words = pieces.next().unwrap_or_default().split('.');
    let family = family(words.next().unwrap_or_default(), line)?;

    // A type that is left out is the one before it.
    let types: Vec<_> = words.map(|word| format!("Some(facts::DataType::{})", camel_case(word))).collect();
    let [result, source, second_source] =
        [0, 1, 2].map(|index| types.get(index).or(types.last()).map_or("None", |it| it));

    let mut flags = "facts::Flags::empty()".to_owned();
    let of_signature = SIGNATURE_FLAGS.into_iter().filter(|&flag| instruction.traits.plus.contains(flag));
    for flag in pieces.chain(of_signature) {
        flags += &format!(".union(facts::Flags::{})", flag.to_uppercase().replace('-', "_"));
    }
    Ok(format!(
        "facts::Facts {{ family: {family}, result: {result}, source: {source}, second_source: {second_source}, \
         flags: {flags} }},\n"
    ))
}

fn family(text: &str, line: &Line) -> Result<String, Fault> {
    if !text.starts_with(|first: char| first.is_ascii_lowercase()) || text.contains(':') {
        return Err(line.fault("the third column of a row says what it computes, such as `add.u32`"));
    }
    let (name, arguments) = split_call(text);
    let variant = format!("facts::Family::{}", camel_case(name));
    if arguments.is_empty() {
        return Ok(variant);
    }
    let argument_type = ARGUMENT_TYPES.iter().find(|(family, _)| *family == name);
    let written = |argument: &&str| match argument_type {
        Some((_, ty)) => format!("facts::{ty}::{}", camel_case(argument)),
        None => (*argument).to_owned(),
    };
    Ok(format!("{variant}({})", arguments.iter().map(written).collect::<Vec<_>>().join(", ")))
}
