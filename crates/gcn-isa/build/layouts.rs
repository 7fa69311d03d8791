//! Reads encodings.txt: where each field of an encoding is on one instruction set.

use crate::blocks::Block;
use crate::processors::InstructionSet;
use crate::text::{Fault, Line};
use std::collections::{BTreeMap, BTreeSet};

/// Runs of bits as (lowest bit, width), the least significant run first.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Field {
    pub pieces: Vec<(u32, u32)>,
    pub coding: String,
}

impl Field {
    fn parse(text: &str, shift: u32, line: &Line) -> Result<Field, Fault> {
        if text == "vcc" {
            return Ok(Field { pieces: Vec::new(), coding: text.to_owned() });
        }
        let (bits, coding) = text.split_once('/').unwrap_or((text, "code"));
        let piece = |piece: &str| {
            let (low, width) = piece.split_once(':').unwrap_or((piece, "1"));
            Ok((line.number(low)? as u32 + shift, line.number(width)? as u32))
        };
        let pieces: Vec<_> = bits.split('+').map(piece).collect::<Result<_, Fault>>()?;
        if pieces.len() > 3 || pieces.iter().any(|(low, width)| low + width > u128::BITS) {
            return Err(line.fault("a field has at most 3 pieces, within 128 bits"));
        }
        Ok(Field { pieces, coding: coding.to_owned() })
    }

    pub fn width(&self) -> u32 {
        self.pieces.iter().map(|(_, width)| width).sum()
    }

    pub fn mask(&self) -> u128 {
        self.place(u64::MAX)
    }

    pub fn place(&self, mut value: u64) -> u128 {
        self.pieces.iter().fold(0, |bits, &(low, width)| {
            let piece = u128::from(value & ((1 << width) - 1)) << low;
            value >>= width;
            bits | piece
        })
    }

    pub fn get(&self, bits: u128) -> u64 {
        self.pieces
            .iter()
            .rev()
            .fold(0, |value, &(low, width)| value << width | (bits >> low) as u64 & ((1 << width) - 1))
    }

    pub fn rust(&self) -> String {
        let pieces: [_; 3] = std::array::from_fn(|index| self.pieces.get(index).copied().unwrap_or_default());
        format!("Field({:?})", pieces.map(|(low, width)| [low, width]).as_flattened())
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Layout {
    /// Its own name and those of the layouts that it is `like`.
    pub tags: BTreeSet<String>,
    /// `words`, `unit`, `suffix`, `tail`, `partner`, and the words that stand alone.
    pub properties: BTreeMap<String, String>,
    pub fields: BTreeMap<String, Field>,
    /// The values that identify the layout.
    pub fixed: BTreeMap<String, u64>,
    pub defaults: BTreeMap<String, u64>,
    pub llvm24_defaults: BTreeMap<String, u64>,
}

impl Layout {
    /// The layout `name`, if the instruction set has it.
    pub fn resolve(blocks: &BTreeMap<String, Block>, name: &str, set: InstructionSet) -> Result<Option<Layout>, Fault> {
        let mut layout = Layout::default();
        layout.include(blocks, name, 0, set)?;
        Ok(layout.fixed.contains_key("prefix").then_some(layout))
    }

    fn include(
        &mut self,
        blocks: &BTreeMap<String, Block>,
        name: &str,
        shift: u32,
        set: InstructionSet,
    ) -> Result<(), Fault> {
        self.tags.insert(name.to_owned());
        for word in blocks[name].words.iter().filter(|word| word.condition.holds(set, |_| false)) {
            let (text, line) = (word.text.as_str(), &word.line);
            if let Some(target) = text.strip_prefix("like:") {
                let (other, more) = reference(blocks, target, line)?;
                self.include(blocks, other, shift + more as u32, set)?;
            } else if self.assign(text, line)? || text.starts_with("form:") {
            } else if let Some((name, bits)) = text.split_once('=') {
                self.fields.insert(name.to_owned(), Field::parse(bits, shift, line)?);
            } else {
                let (key, value) = text.split_once(':').unwrap_or((text, ""));
                if !["words", "unit", "suffix", "tail", "partner", "second", "literal", "literal64", "no-literal"]
                    .contains(&key)
                {
                    return Err(line.fault(format!("cannot read `{text}`")));
                }
                self.properties.insert(key.to_owned(), value.to_owned());
            }
        }
        Ok(())
    }

    /// Takes `FIELD==VALUE`, `FIELD~=VALUE`, `FIELD?=VALUE` and `FIELD=none`, which signatures use too.
    pub fn assign(&mut self, text: &str, line: &Line) -> Result<bool, Fault> {
        if let Some((name, value)) = text.split_once("==") {
            self.fixed.insert(name.to_owned(), line.number(value)?);
        } else if let Some((name, value)) = text.split_once("~=") {
            self.defaults.insert(name.to_owned(), line.number(value)?);
        } else if let Some((name, value)) = text.split_once("?=") {
            self.llvm24_defaults.insert(name.to_owned(), line.number(value)?);
        } else if let Some(name) = text.strip_suffix("=none") {
            self.fields.remove(name);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub fn property(&self, key: &str) -> Option<&str> {
        self.properties.get(key).map(String::as_str)
    }

    /// The field that the decoder looks up: the first opcode, where an instruction has two.
    pub fn index_field(&self) -> &Field {
        self.fields.get("index").unwrap_or_else(|| &self.fields["op"])
    }
}

/// `NAME` or `NAME+NUMBER`.
pub fn reference<'a>(blocks: &BTreeMap<String, Block>, text: &'a str, line: &Line) -> Result<(&'a str, u64), Fault> {
    let (name, number) = text.split_once('+').unwrap_or((text, "0"));
    if !blocks.contains_key(name) {
        return Err(line.fault(format!("no layout is called `{name}`")));
    }
    Ok((name, line.number(number)?))
}
