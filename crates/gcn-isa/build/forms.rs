//! Expands every row on every instruction set into forms: a mnemonic, a shape and an opcode.

use crate::blocks::{self, Block};
use crate::layouts::{self, Layout};
use crate::operands::Classes;
use crate::ops::Ops;
use crate::processors::{InstructionSet, Processors};
use crate::rows::{Row, Traits};
use crate::shapes::{self, Shape};
use crate::signatures::{self, Context};
use crate::text::{self, Fault, Line};
use indexmap::{IndexMap, IndexSet};
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Form {
    /// The mnemonic in the source: the instruction's name or an alias.
    pub spelling: String,
    pub name: String,
    pub row: usize,
    pub op: usize,
    /// Its place among the row's forms, which is the order in which the assembler tries them.
    pub rank: usize,
    pub shape: usize,
    pub opcode: u64,
}

/// A shape of a row, with the layout that it came from and what that adds to the row's opcode.
#[derive(Clone, Copy)]
struct Variant {
    shape: usize,
    layout: usize,
    opcode_offset: u64,
}

pub struct Forms {
    /// Each form with its instruction sets, one bit each, and a layout that it came from.
    pub all: IndexMap<Form, (u64, usize)>,
    pub shapes: IndexSet<Shape>,
    pub layouts: IndexSet<Layout>,
    pub ops: Ops,
}

struct Expander {
    forms: Forms,
    encodings: BTreeMap<String, Block>,
    signatures: BTreeMap<String, Block>,
    classes: Classes,
    signature_features: u128,
    layouts: HashMap<(String, InstructionSet), Option<usize>>,
    shapes: HashMap<(Traits, usize, InstructionSet), Vec<Shape>>,
    variants: HashMap<(Traits, InstructionSet), Vec<Variant>>,
}

pub fn expand(processors: &Processors, rows: &[Row]) -> Result<Forms, Fault> {
    let encodings = blocks::parse(&text::read("encodings.txt")?, processors)?;
    let signatures = blocks::parse(&text::read_folder("signatures")?, processors)?;
    signatures::check_conditions(&encodings, &encodings)?;
    signatures::check_conditions(&signatures, &encodings)?;
    let words = signatures.values().flat_map(|block| &block.words);
    let mut expander = Expander {
        forms: Forms { all: IndexMap::new(), shapes: IndexSet::new(), layouts: IndexSet::new(), ops: Ops::default() },
        signature_features: words.fold(0, |features, word| features | word.condition.features()),
        encodings,
        signatures,
        classes: Classes::read()?,
        layouts: HashMap::new(),
        shapes: HashMap::new(),
        variants: HashMap::new(),
    };
    for (index, &set) in processors.sets.iter().enumerate() {
        expander.add_set(rows, set, 1 << index)?;
    }
    Ok(expander.forms)
}

impl Expander {
    fn add_set(&mut self, rows: &[Row], set: InstructionSet, set_bit: u64) -> Result<(), Fault> {
        for (index, row) in rows.iter().enumerate() {
            let instruction = row.on(set)?;
            let Some(opcode) = instruction.opcode else { continue };
            let op = self.forms.ops.add(&instruction, &row.line)?;
            for (rank, variant) in self.variants(&instruction.traits, set, &row.line)?.into_iter().enumerate() {
                let opcode = opcode + variant.opcode_offset;
                // A half of a dual instruction has only the forms whose opcode field can hold it.
                let shape = &self.forms.shapes[variant.shape];
                if opcode >> shape.op.width() != 0 {
                    if shape.traits.contains("partner") || shape.traits.contains("second") {
                        continue;
                    }
                    return Err(row.line.fault(format!("opcode {opcode:#x} does not fit its field")));
                }
                for spelling in instruction.aliases.iter().chain([&instruction.name]) {
                    let (spelling, name) = (spelling.clone(), instruction.name.clone());
                    let form = Form { spelling, name, row: index, op, rank, shape: variant.shape, opcode };
                    self.forms.all.entry(form).or_insert((0, variant.layout)).0 |= set_bit;
                }
            }
        }
        Ok(())
    }

    fn variants(&mut self, row: &Traits, set: InstructionSet, line: &Line) -> Result<Vec<Variant>, Fault> {
        let key = (row.clone(), set);
        if let Some(variants) = self.variants.get(&key) {
            return Ok(variants.clone());
        }
        let mut found = Vec::new();
        for (name, opcode_offset) in self.layout_names(row, set, line)? {
            if let Some(layout) = self.layout(name, set)?
                && self.forms.layouts[layout].tags.is_disjoint(&row.minus)
            {
                found.extend(
                    self.shapes(row, layout, set, line)?.into_iter().map(|shape| (shape, layout, opcode_offset)),
                );
            }
        }
        if found.is_empty() {
            return Err(line.fault("the row has an opcode on a processor where its encoding or signature has no form"));
        }
        let has = |suffix: &str| found.iter().any(|(shape, ..)| shape.suffix == suffix);
        let has_both_sizes = has("e32") && has("e64");
        let mut variants = Vec::new();
        for (mut shape, layout, opcode_offset) in found {
            let shows_suffix = match shape.suffix.as_str() {
                _ if shape.traits.remove("bare") => false,
                "e32" | "e64" => has_both_sizes,
                suffix => !["none", "e96"].contains(&suffix),
            };
            let is_shadowed = shape.suffix == "e96" || shape.suffix == "e64" && has_both_sizes && !shows_suffix;
            shape.traits.extend(is_shadowed.then(|| "shadowed".to_owned()));
            shape.traits.extend(shows_suffix.then(|| "shows-suffix".to_owned()));
            variants.push(Variant { shape: self.forms.shapes.insert_full(shape).0, layout, opcode_offset });
        }
        self.variants.insert(key, variants.clone());
        Ok(variants)
    }

    /// The row's own layout, then those of its other forms.
    fn layout_names(&self, row: &Traits, set: InstructionSet, line: &Line) -> Result<IndexSet<(String, u64)>, Fault> {
        let (own, _) = layouts::reference(&self.encodings, &row.encoding, line)?;
        let mut names = IndexSet::from([(own.to_owned(), 0)]);
        for word in &self.encodings[own].words {
            if let Some(form) = word.text.strip_prefix("form:")
                && word.condition.holds(set, |term| row.test(term))
            {
                let (name, offset) = layouts::reference(&self.encodings, form, &word.line)?;
                names.insert((name.to_owned(), offset));
            }
        }
        Ok(names)
    }

    fn layout(&mut self, name: String, set: InstructionSet) -> Result<Option<usize>, Fault> {
        let key = (name, set);
        if !self.layouts.contains_key(&key) {
            let layout = Layout::resolve(&self.encodings, &key.0, set)?;
            self.layouts.insert(key.clone(), layout.map(|layout| self.forms.layouts.insert_full(layout).0));
        }
        Ok(self.layouts[&key])
    }

    fn shapes(&mut self, row: &Traits, layout: usize, set: InstructionSet, line: &Line) -> Result<Vec<Shape>, Fault> {
        let set = InstructionSet { features: set.features & self.signature_features, ..set };
        let key = (row.clone(), layout, set);
        if !self.shapes.contains_key(&key) {
            let layout = &self.forms.layouts[layout];
            let context = Context { signatures: &self.signatures, set, layout, row };
            let start = row.words.iter().map(|word| (word.clone(), line)).collect();
            let mut alternatives = context.expand(vec![start], &row.signature, line)?;
            alternatives = context.expand(alternatives, layout.property("tail").unwrap_or("none"), line)?;
            let shape = |words| {
                shapes::build(words, layout, &self.classes, row)
                    .map_err(|fault| format!("{fault}, for {}", line.place()))
            };
            self.shapes.insert(key.clone(), alternatives.iter().map(shape).collect::<Result<_, _>>()?);
        }
        Ok(self.shapes[&key].clone())
    }
}
