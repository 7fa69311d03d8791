//! Joins one alternative of a signature to one layout: a `Shape`, which lacks only the opcode.

use crate::layouts::{Field, Layout};
use crate::operands::{self, Classes};
use crate::rows::Traits;
use crate::signatures::Alternative;
use crate::text::{Fault, Line, camel_case};
use std::collections::BTreeSet;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Slot {
    pub name: String,
    /// All of `schema::Slot` but the name.
    pub rust: String,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    pub operands: Vec<Slot>,
    pub modifiers: Vec<Slot>,
    pub implicit: Vec<Slot>,
    pub traits: BTreeSet<String>,
    pub base: u128,
    pub select: u128,
    pub pattern: u128,
    pub covered: u128,
    pub llvm24_flips: u128,
    pub op: Field,
    pub words: String,
    pub unit: String,
    pub suffix: String,
    pub passes: u64,
}

impl Shape {
    /// Whether it is only another way to write a different shape's bits.
    pub fn is_spelling(&self) -> bool {
        self.traits.contains("spelling") || self.traits.contains("llvm38")
    }
}

struct Builder<'a> {
    shape: Shape,
    layout: Layout,
    classes: &'a Classes,
    /// The bits that belong to one slot alone.
    owned: u128,
    /// The modifiers that the row or its signature does without.
    omitted: BTreeSet<String>,
}

pub fn build(words: &Alternative, layout: &Layout, classes: &Classes, row: &Traits) -> Result<Shape, Fault> {
    let mut layout = layout.clone();
    let mut slots = Vec::new();
    let mut omitted = row.minus.clone();
    for (text, line) in words {
        if let Some(modifier) = text.strip_prefix('-') {
            omitted.insert(modifier.to_owned());
        } else if !layout.assign(text, line)? {
            slots.push((text, line));
        }
    }
    let property = |key: &str| layout.property(key).unwrap_or("none").to_owned();
    let mut shape = Shape { words: property("words"), unit: property("unit"), ..Shape::default() };
    (shape.suffix, shape.op) = (property("suffix"), layout.fields["op"].clone());
    let has = |key: &&str| layout.property(key).is_some();
    let literals = ["literal", "literal64"].into_iter().filter(|_| !has(&"no-literal"));
    shape.traits.extend(["partner", "second"].into_iter().chain(literals).filter(has).map(String::from));
    for (values, is_fixed) in [(&layout.defaults, false), (&layout.fixed, true)] {
        for (field, &value) in values.iter().filter_map(|(name, value)| Some((layout.fields.get(name)?, value))) {
            shape.base = shape.base & !field.mask() | field.place(value);
            shape.select |= if is_fixed { field.mask() } else { 0 };
        }
    }
    shape.pattern = shape.base & shape.select;
    shape.covered = shape.select | shape.op.mask();
    let owned = shape.op.mask() | layout.fields["prefix"].mask();
    let mut builder = Builder { shape, layout, classes, owned, omitted };
    for (text, line) in slots {
        builder.add(text, line)?;
    }
    let Builder { mut shape, layout, .. } = builder;
    for (name, &value) in &layout.llvm24_defaults {
        if let Some(field) = layout.fields.get(name).filter(|field| field.mask() & shape.covered == 0) {
            shape.llvm24_flips |= shape.base & field.mask() ^ field.place(value);
        }
    }
    Ok(shape)
}

impl Builder<'_> {
    fn add(&mut self, text: &str, line: &Line) -> Result<(), Fault> {
        if let Some(name) = text.strip_prefix('!') {
            self.shape.traits.insert(name.to_owned());
            return Ok(());
        } else if let Some(passes) = text.strip_prefix("passes=") {
            self.shape.passes = line.number(passes)?;
            return Ok(());
        }
        let body = text.trim_start_matches(['<', '>', '%']);
        let sigil = &text[..text.len() - body.len()];
        let access = match sigil {
            ">" => "Write",
            "<>" => "ReadWrite",
            _ => "Read",
        };
        let (head, kind) = body.split_once(':').unwrap_or((body, ""));
        let (name, field_name) = head.split_once('=').unwrap_or((head, head));
        let field = self.layout.fields.get(field_name).cloned();
        let slot = |kind: &str, field: &Field, default: u64| Slot {
            name: name.to_owned(),
            rust: format!("kind: {kind}, field: {}, default: {default}", field.rust()),
        };
        if kind.is_empty() && !sigil.is_empty() {
            let kind = format!("Implicit(ImplicitRegister::{}, {access})", camel_case(name));
            self.shape.implicit.push(slot(&kind, &Field::default(), 0));
        } else if kind.contains('.') {
            let field = field.ok_or_else(|| line.fault(format!("{} has no `{field_name}`", self.layout_name())))?;
            let operand = operands::register(self.classes, &self.layout, field_name, kind, access, line)?;
            self.claim(field.mask(), name, line)?;
            self.claim(operand.own_bits, name, line)?;
            self.shape.covered |= operand.shared_bits;
            self.shape.base &= !field.mask();
            self.shape.operands.push(slot(&operand.rust, &field, 0));
        } else if sigil == "%" {
            let field = field.unwrap_or_default();
            self.claim(field.mask(), name, line)?;
            self.shape.covered |= self.side_fields(kind);
            self.shape.operands.push(slot(&rust_kind(kind), &field, 0));
        } else if let Some(field) = field
            && !self.omitted.contains(name)
            && self.shape.modifiers.iter().all(|modifier| modifier.name != name)
        {
            let (kind, default) = kind.split_once('~').unwrap_or((kind, "0"));
            let default = line.number(default)?;
            self.claim(field.mask(), name, line)?;
            self.shape.base = self.shape.base & !field.mask() | field.place(default);
            self.shape.modifiers.push(slot(&rust_kind(if kind.is_empty() { "flag" } else { kind }), &field, default));
        }
        Ok(())
    }

    /// Two kinds of operand set a second field, which their code finds as a slot after the implicit operands.
    fn side_fields(&mut self, kind: &str) -> u128 {
        let name = if kind.starts_with("image-address") { "nsa" } else { "enable" };
        let Some(field) = self.layout.fields.get(name) else { return 0 };
        let slot = Slot { name: name.to_owned(), rust: format!("kind: Side, field: {}, default: 0", field.rust()) };
        if !self.shape.implicit.contains(&slot) {
            self.shape.implicit.push(slot);
        }
        field.mask()
    }

    fn claim(&mut self, bits: u128, name: &str, line: &Line) -> Result<(), Fault> {
        if self.owned & bits != 0 {
            let bit = (self.owned & bits).trailing_zeros();
            return Err(line.fault(format!("`{name}` overlaps another field at bit {bit} of {}", self.layout_name())));
        }
        self.owned |= bits;
        self.shape.covered |= bits;
        Ok(())
    }

    fn layout_name(&self) -> String {
        self.layout.tags.iter().map(String::as_str).collect::<Vec<_>>().join("/")
    }
}

/// `value(signed,hex)` as `Value(Signed,Hex)`.
fn rust_kind(kind: &str) -> String {
    kind.split_inclusive(['(', ',', ')']).map(camel_case).collect()
}
