//! Reads features.txt and processors.txt.

use crate::text::{self, Fault, Line, camel_case};
use indexmap::IndexSet;
use std::collections::BTreeMap;
use std::fmt::Write;

/// The generations in order, as the table spells them.
pub const GENERATIONS: [&str; 9] = ["6", "7", "8", "9", "10", "11", "12", "12.5", "13"];

/// The keys that `like` copies.
const INHERITED: [&str; 6] = ["vgprs", "granule", "waves", "lds", "lds-granule", "family"];

#[derive(Clone, Default)]
struct Processor {
    name: String,
    set: InstructionSet,
    keys: BTreeMap<String, String>,
}

/// Processors that agree in these have the same instructions.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct InstructionSet {
    pub generation: usize,
    /// One bit for each line of features.txt.
    pub features: u128,
}

pub struct Processors {
    /// Name and documentation.
    features: Vec<(String, String)>,
    all: Vec<Processor>,
    pub sets: IndexSet<InstructionSet>,
}

impl Processors {
    pub fn read() -> Result<Self, Fault> {
        let mut table = Processors { features: Vec::new(), all: Vec::new(), sets: IndexSet::new() };
        for line in text::read("features.txt")? {
            let (name, doc) = line.text.split_once(' ').ok_or_else(|| line.fault("a feature needs a description"))?;
            if table.features.len() == u128::BITS as usize {
                return Err(line.fault("too many features for the bit set"));
            }
            table.features.push((name.to_owned(), doc.trim().to_owned()));
        }
        for line in text::read("processors.txt")? {
            let processor = table.processor(&line)?;
            table.all.push(processor);
        }
        table.all.retain(|processor| processor.keys.contains_key("number"));
        table.sets = table.all.iter().map(|processor| processor.set).collect();
        if table.sets.len() > u64::BITS as usize {
            return Err("table/processors.txt: more distinct instruction sets than `Sets` has bits".to_owned());
        }
        Ok(table)
    }

    /// One bit for each instruction set that passes the test.
    pub fn sets_where(&self, test: impl Fn(InstructionSet) -> bool) -> u64 {
        self.sets.iter().enumerate().filter(|(_, set)| test(**set)).fold(0, |bits, (index, _)| bits | 1 << index)
    }

    pub fn sets_of(&self, generation: usize) -> u64 {
        self.sets_where(|set| set.generation == generation)
    }

    /// The name of a processor that has one of these instruction sets.
    pub fn first_of(&self, sets: u64) -> &str {
        let set = self.sets[sets.trailing_zeros() as usize];
        self.all.iter().find(|processor| processor.set == set).map_or("", |processor| &processor.name)
    }

    pub fn feature(&self, line: &Line, name: &str) -> Result<u128, Fault> {
        let index = self.features.iter().position(|(known, _)| known == name);
        index.map(|index| 1 << index).ok_or_else(|| line.fault(format!("`{name}` is not in features.txt")))
    }

    fn processor(&self, line: &Line) -> Result<Processor, Fault> {
        let words = line.words();
        let mut processor = Processor::default();
        for word in &words[1..] {
            if let Some(name) = word.strip_prefix('+') {
                processor.set.features |= self.feature(line, name)?;
            } else if let Some(name) = word.strip_prefix('-') {
                processor.set.features &= !self.feature(line, name)?;
            } else {
                match word.split_once('=') {
                    Some(("like", name)) => {
                        let earlier = self.all.iter().find(|earlier| earlier.name == name);
                        processor = earlier.ok_or_else(|| line.fault(format!("no earlier line is `{name}`")))?.clone();
                        processor.keys.retain(|key, _| INHERITED.contains(&key.as_str()));
                    }
                    Some(("generation", name)) => processor.set.generation = generation(line, name)?,
                    Some((
                        key @ ("number" | "generic" | "vgprs" | "granule" | "waves" | "lds" | "lds-granule"),
                        value,
                    )) => {
                        processor.keys.insert(key.to_owned(), line.number(value)?.to_string());
                    }
                    Some((key @ ("version" | "names" | "family"), value)) => {
                        processor.keys.insert(key.to_owned(), value.to_owned());
                    }
                    _ => return Err(line.fault(format!("cannot read `{word}`"))),
                }
            }
        }
        processor.name = words[0].to_owned();
        if let Some(number) = processor.keys.get("number")
            && let Some(other) = self.all.iter().find(|other| other.keys.get("number") == Some(number))
        {
            return Err(line.fault(format!("{} has the same number", other.name)));
        }
        Ok(processor)
    }

    pub fn emit(&self) -> Result<String, std::fmt::Error> {
        let mut out = String::from("/// Something that only some processors have.\n");
        out += "#[derive(Clone, Copy, Debug, PartialEq, Eq)]\npub enum Feature {\n";
        for (name, doc) in &self.features {
            writeln!(out, "/// {doc}\n{},", camel_case(name))?;
        }
        writeln!(out, "}}\nstatic PROCESSORS: [Facts; {}] = [", self.all.len())?;
        for processor in &self.all {
            let key = |key: &str| processor.keys.get(key).map_or("0", String::as_str);
            let [major, minor, stepping] = processor.version();
            let own = processor.triple_version();
            let family = if key("family") == "none" { &own } else { key("family") };
            writeln!(
                out,
                "Facts {{ name: {:?}, old_names: {:?}, number: {}, generic_version: {}, features: {:#x}, set: {}, \
                 version: IsaVersion {{ major: {major}, minor: {minor}, stepping: {stepping} }}, \
                 generation: Generation::Gfx{}, vgprs: {}, vgpr_granule: {}, waves: {}, lds_kib: {}, \
                 lds_granule: {}, triple_version: {own:?}, family: {family:?} }},",
                processor.name,
                processor.keys.get("names").map_or("", String::as_str),
                key("number"),
                key("generic"),
                processor.set.features,
                self.sets.get_index_of(&processor.set).unwrap_or_default(),
                GENERATIONS[processor.set.generation].replace('.', "_"),
                key("vgprs"),
                key("granule"),
                key("waves"),
                key("lds"),
                key("lds-granule"),
            )?;
        }
        Ok(out + "];\n")
    }
}

impl Processor {
    /// `9.0a` for gfx90a, `12.50s` for gfx1250-strict and `11.7` for gfx11-7-generic.
    fn triple_version(&self) -> String {
        if self.keys.contains_key("generic") {
            return self.keys["family"].clone();
        }
        let [major, minor, stepping] = self.version();
        format!("{major}.{minor:x}{stepping:x}{}", if self.name.ends_with("-strict") { "s" } else { "" })
    }

    /// `gfx90a` spells 9.0.10: the last two characters are hexadecimal digits.
    fn version(&self) -> [u32; 3] {
        let digits = self.name.trim_start_matches("gfx");
        let (major, rest) = digits.split_at(digits.len() - 2);
        let parts: Vec<_> = match self.keys.get("version") {
            Some(version) => version.split('.').map(str::parse).collect(),
            None => vec![major.parse(), u32::from_str_radix(&rest[..1], 16), u32::from_str_radix(&rest[1..], 16)],
        };
        std::array::from_fn(|index| parts[index].clone().expect("a processor's name or `version` gives its version"))
    }
}

pub fn generation(line: &Line, name: &str) -> Result<usize, Fault> {
    GENERATIONS.iter().position(|known| *known == name).ok_or_else(|| line.fault(format!("no generation `{name}`")))
}
