//! Reads features.txt and processors.txt.

use crate::text::{self, Fault, Line, camel_case};
use std::collections::BTreeMap;
use std::fmt::Write;

/// The generations in order, as the table spells them.
pub const GENERATIONS: [&str; 8] = ["6", "7", "8", "9", "10", "11", "12", "12.5"];

#[derive(Clone, Default)]
pub struct Processor {
    pub name: String,
    pub generation: usize,
    /// One bit for each line of features.txt.
    pub features: u128,
    keys: BTreeMap<String, String>,
}

pub struct Processors {
    /// Name and documentation.
    pub features: Vec<(String, String)>,
    pub all: Vec<Processor>,
}

impl Processors {
    pub fn read() -> Result<Self, Fault> {
        let mut table = Processors { features: Vec::new(), all: Vec::new() };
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
        Ok(table)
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
                processor.features |= self.feature(line, name)?;
            } else if let Some(name) = word.strip_prefix('-') {
                processor.features &= !self.feature(line, name)?;
            } else {
                match word.split_once('=') {
                    Some(("like", name)) => {
                        let earlier = self.all.iter().find(|earlier| earlier.name == name);
                        processor = earlier.ok_or_else(|| line.fault(format!("no earlier line is `{name}`")))?.clone();
                        processor.keys.retain(|key, _| ["vgprs", "granule", "waves", "lds"].contains(&key.as_str()));
                    }
                    Some(("generation", name)) => processor.generation = generation(line, name)?,
                    Some((key @ ("number" | "generic" | "vgprs" | "granule" | "waves" | "lds"), value)) => {
                        processor.keys.insert(key.to_owned(), line.number(value)?.to_string());
                    }
                    Some((key @ ("version" | "names"), value)) => {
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
            writeln!(
                out,
                "Facts {{ name: {:?}, old_names: {:?}, number: {}, generic_version: {}, features: {:#x}, \
                 version: IsaVersion {{ major: {major}, minor: {minor}, stepping: {stepping} }}, \
                 generation: Generation::Gfx{}, vgprs: {}, vgpr_granule: {}, waves: {}, lds_kib: {} }},",
                processor.name,
                processor.keys.get("names").map_or("", String::as_str),
                key("number"),
                key("generic"),
                processor.features,
                GENERATIONS[processor.generation].replace('.', "_"),
                key("vgprs"),
                key("granule"),
                key("waves"),
                key("lds"),
            )?;
        }
        Ok(out + "];\n")
    }
}

impl Processor {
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
