//! Turns one register operand of a signature into a `RegisterSlot` for one layout.

use crate::layouts::{Field, Layout};
use crate::text::{self, Fault, Line, camel_case};
use std::collections::{BTreeMap, BTreeSet};

/// `[+|-]NAME[*WIDTH]`. The sign gives or denies the operand `neg` and `abs`, which floats have by themselves.
pub struct Type<'a> {
    name: &'a str,
    signed: bool,
    /// In wave32, or 0 where the modifiers decide.
    pub words: u32,
    width: String,
}

impl Type<'_> {
    pub fn parse(text: &str) -> Option<Type<'_>> {
        let unsigned = text.trim_start_matches(['+', '-']);
        let (name, count) = unsigned.split_once('*').unwrap_or((unsigned, ""));
        let (name, words) = match name {
            "lanes" => return Some(Type { name: "b32", signed: false, words: 1, width: "Words(1, 2)".to_owned() }),
            "b16" | "f16" | "bf16" | "b32" | "f32" | "f16x2" | "bf16x2" | "f16-pair" => (name, 1),
            "b64" | "i64" | "f64" => (name, 2),
            _ => ("b32", name.strip_prefix('b')?.parse::<u32>().ok()? / 32),
        };
        let (wave32, wave64) = count.split_once('/').unwrap_or((count, count));
        let (words, width) = match (wave32.parse(), count) {
            (Ok(wave32), _) => (wave32, format!("Words({wave32}, {wave64})")),
            (_, "") => (words, format!("Words({words}, {words})")),
            (_, "with-status") => (words, format!("WithStatus({words})")),
            _ => (0, camel_case(count)),
        };
        let signed = text.starts_with('+') || !text.starts_with('-') && name.contains('f');
        Some(Type { name, signed, words, width })
    }

    pub fn is_float(&self) -> bool {
        self.name.contains('f') && self.signed
    }

    pub fn is_half(&self) -> bool {
        self.name.ends_with("16") && self.words == 1
    }
}

const SCALAR_REGISTERS: [&str; 5] = ["sgpr", "vcc", "m0", "exec", "null"];
const SCALAR_VALUES: [&str; 5] = ["state", "inline", "literal", "literal64", "lds-direct"];
const VECTORS: [&str; 3] = ["vgpr", "agpr", "off"];

type Class = BTreeSet<&'static str>;

/// classes.txt, and each element as a class of its own.
pub struct Classes(BTreeMap<String, Class>);

impl Classes {
    pub fn read() -> Result<Classes, Fault> {
        let elements = SCALAR_REGISTERS.into_iter().chain(SCALAR_VALUES).chain(VECTORS);
        let mut classes = Classes(elements.map(|name| (name.to_owned(), Class::from([name]))).collect());
        for line in text::read("classes.txt")? {
            let words = line.words();
            classes.0.insert(words[0].to_owned(), classes.evaluate(&words[1..].join("+"), &line)?);
        }
        Ok(classes)
    }

    /// `A+B~C` is all of A and B that is not in C.
    fn evaluate(&self, text: &str, line: &Line) -> Result<Class, Fault> {
        let named = |name: &str| self.0.get(name).ok_or_else(|| line.fault(format!("no class is called `{name}`")));
        let mut parts = text.split('~');
        let mut class = Class::new();
        for name in parts.next().unwrap_or_default().split('+') {
            class.extend(named(name)?);
        }
        parts.try_fold(class, |class, name| Ok(&class - named(name)?))
    }
}

pub struct RegisterOperand {
    pub rust: String,
    /// `neg`, `abs`, `sext` and `scalar`, which no other operand may use.
    pub own_bits: u128,
    /// `half` and `acc`, which `op_sel` and other operands use too.
    pub shared_bits: u128,
}

/// `text` is `CLASS.TYPE`.
pub fn register(
    classes: &Classes,
    layout: &Layout,
    field_name: &str,
    text: &str,
    access: &str,
    line: &Line,
) -> Result<RegisterOperand, Fault> {
    let (class, ty) = text.split_once('.').unwrap_or_default();
    let ty = Type::parse(ty).ok_or_else(|| line.fault(format!("no type is called `{ty}`")))?;
    let mut class = classes.evaluate(class, line)?;
    let field = &layout.fields[field_name];
    if field.pieces.len() > 1 || field.pieces.iter().any(|(low, width)| low % 64 + width > 64) {
        return Err(
            line.fault(format!("`{field_name}` holds a register, so it must be one run that does not cross bit 64"))
        );
    }
    let companion = |name: &str, wanted: bool| layout.fields.get(&format!("{field_name}.{name}")).filter(|_| wanted);
    let is_vector = class.contains("vgpr") || class.contains("agpr");
    let coding = if field.coding == "vgpr" && !is_vector { "code" } else { field.coding.as_str() };
    let scalar = companion("scalar", coding == "vgpr" && class.contains("sgpr"));
    let acc = companion("acc", class.contains("agpr"));
    let has_literal = layout.property("literal").is_some() && layout.property("no-literal").is_none();
    let only_agprs = !class.contains("vgpr");
    class.retain(|element| match (*element, coding) {
        ("literal", _) if !has_literal => false,
        ("agpr", _) => acc.is_some() || only_agprs,
        ("lds-direct", "vgpr") => false,
        (_, "vcc") => *element == "vcc",
        (_, "vgpr" | "vgpr-code" | "odd-or-even") => VECTORS.contains(element) || scalar.is_some(),
        ("vgpr", _) => field.width() > 8,
        _ => SCALAR_REGISTERS.contains(element) || field.width() > 7,
    });
    if class.is_empty() {
        return Err(line.fault(format!("the field `{field_name}` can hold nothing of `{text}`")));
    }
    if class.contains("literal") && layout.property("literal64").is_some() && ty.name.ends_with("64") {
        class.insert("literal64");
    }
    let own = [companion("neg", ty.signed), companion("abs", ty.signed), companion("sext", !ty.signed), scalar];
    let shared = [companion("half", ty.is_half() && is_vector), acc];
    let [neg, abs, sext, scalar] = own.map(bit);
    let [half, acc] = shared.map(bit);
    let mask = |fields: &[Option<&Field>]| fields.iter().flatten().fold(0, |mask, field| mask | field.mask());
    let marks = mask(&own) | mask(&shared);
    let class: Vec<_> = class.iter().map(|element| element.to_uppercase().replace('-', "_")).collect();
    let rust = format!(
        "Register(RegisterSlot {{ class: Class({}), ty: {}, width: {}, access: {access}, coding: {}, \
         neg: {neg}, abs: {abs}, sext: {sext}, scalar: {scalar}, half: {half}, acc: {acc}, marks: {marks:#x} }})",
        class.iter().map(|element| format!("Class::{element}.0")).collect::<Vec<_>>().join("|"),
        camel_case(ty.name),
        ty.width,
        match coding {
            "vgpr-code" => "Code".to_owned(),
            "vcc" => "AlwaysVcc".to_owned(),
            _ => camel_case(coding),
        },
    );
    Ok(RegisterOperand { rust, own_bits: mask(&own), shared_bits: mask(&shared) })
}

fn bit(field: Option<&Field>) -> String {
    field.map_or("NO".to_owned(), |field| format!("Bit({})", field.pieces[0].0))
}
