//! What may be written on one processor, for an editor to offer.

use crate::decode::Instruction;
use crate::encode::mnemonic::Spelled;
use crate::explain::{explain_form, explain_operand, offered_forms, offered_modifier, operand_names};
use crate::operands::kinds::control::DELAY_FIELDS;
use crate::operands::modifier::{PATTERNS, QUAD_PERMUTE, ROW_BROADCAST};
use crate::operands::register::NAMED;
use crate::table::schema::{Class, Kind, Slot, Suffix, Traits};
use crate::table::{Form, Mnemonic, SymbolSet};
use crate::target::{Generation, Processor, Target};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// With the `:` or `(` that must follow it.
    pub text: String,
    /// What goes with it, in short.
    pub detail: String,
}

/// One way to write an instruction's operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// With the suffix that chooses this form.
    pub mnemonic: String,
    /// The name of each, and what it may be.
    pub operands: Vec<(&'static str, String)>,
}

/// Each with its operands, or with its own name if it is another generation's spelling.
pub fn mnemonics(target: Target) -> impl Iterator<Item = Word> {
    Mnemonic::all().filter_map(move |mnemonic| {
        let form = *offered_forms(Spelled { mnemonic, suffix: Suffix::None }, target).first()?;
        let is_own = form.mnemonic() == mnemonic;
        let detail = if is_own { operand_names(form.shape()) } else { format!("= {}", form.mnemonic().text()) };
        Some(Word { text: mnemonic.text().to_owned(), detail })
    })
}

/// Those that have no number, such as `vcc`.
pub fn registers(processor: Processor) -> impl Iterator<Item = &'static str> {
    NAMED.into_iter().flat_map(move |(set, _)| names(set, processor))
}

pub fn signatures(mnemonic: &str, target: Target) -> Vec<Signature> {
    let signature = |form: Form| {
        let shape = form.shape();
        let suffix = if shape.is(Traits::SHOWS_SUFFIX) { shape.suffix.text() } else { "" };
        let operands = shape.operands().filter_map(|it| Some((it.name.text(), explain_operand(it, shape, target)?)));
        Signature { mnemonic: format!("{}{suffix}", form.mnemonic().text()), operands: operands.collect() }
    };
    distinct(forms(mnemonic, target).into_iter().map(signature), |a, b| a == b)
}

/// The modifiers of all the forms of an instruction.
pub fn modifiers(mnemonic: &str, target: Target) -> Vec<Word> {
    let of_form = |form: Form| {
        let offered =
            form.shape().modifiers().filter_map(move |it| Some((it, offered_modifier(it, form.shape(), target)?)));
        offered.flat_map(move |(slot, detail)| spellings(slot, detail, target.processor()))
    };
    distinct(forms(mnemonic, target).into_iter().flat_map(of_form), |a, b| a.text == b.text)
}

fn spellings(slot: &Slot, detail: String, processor: Processor) -> Vec<Word> {
    let word = |text: String, detail: &str| Word { text, detail: detail.to_owned() };
    match slot.kind {
        Kind::Flag | Kind::Implied => vec![word(slot.name.text().to_owned(), &detail)],
        Kind::OutputScale => detail.split('|').map(|choice| word(choice.to_owned(), "")).collect(),
        Kind::LanePattern | Kind::WideLanePattern => {
            let is_narrow = slot.kind == Kind::LanePattern;
            let fitting =
                PATTERNS.iter().filter(|it| (it.is_on)(processor) && (is_narrow || it.first_control == ROW_BROADCAST));
            let patterns = fitting.map(|pattern| match pattern.arguments {
                Some((low, high)) if low == high => word(format!("{}:{low}", pattern.name), ""),
                Some((low, high)) => word(format!("{}:", pattern.name), &format!("{}:{low}..{high}", pattern.name)),
                None => word(pattern.name.to_owned(), ""),
            });
            patterns.chain(is_narrow.then(|| word(format!("{QUAD_PERMUTE}:"), "quad_perm:[...]"))).collect()
        }
        _ => vec![word(format!("{}:", slot.name.text()), &detail)],
    }
}

/// The words that an operand of an instruction can start with, such as `vmcnt(` or `mrt0`. Registers are not among them.
pub fn operand_words(mnemonic: &str, target: Target) -> Vec<String> {
    let (processor, call) = (target.processor(), |name: &str| format!("{name}("));
    let of_slot = |slot: &Slot| match slot.kind {
        Kind::Keyword => vec![slot.name.text().to_owned()],
        Kind::Counters(set) => names(set, processor).map(call).collect(),
        Kind::Symbol(set) => names(set, processor).map(str::to_owned).collect(),
        Kind::Delay => DELAY_FIELDS.iter().map(|field| call(field.0)).collect(),
        Kind::HardwareRegister => vec![call("hwreg")],
        Kind::Message => vec![call("sendmsg")],
        Kind::GprIndex => vec![call("gpr_idx")],
        Kind::ExportSource(_) => vec!["off".to_owned()],
        Kind::Register(register) if register.class.meets(Class::OFF) => vec!["off".to_owned()],
        _ => Vec::new(),
    };
    distinct(forms(mnemonic, target).into_iter().flat_map(|form| form.shape().operands()).flat_map(of_slot), |a, b| {
        a == b
    })
}

/// The names that may follow `key:` or `key(` in an instruction.
pub fn values(mnemonic: &str, key: &str, target: Target) -> Vec<&'static str> {
    use SymbolSet::*;
    let sets = |slot: &Slot| match (slot.kind, key) {
        (Kind::HardwareRegister, "hwreg") => vec![HardwareRegisterName],
        (Kind::Message, "sendmsg") => vec![MessageName, GeometryOperation, SystemOperation],
        (Kind::GprIndex, "gpr_idx") => vec![IndexedOperand],
        (Kind::Delay, _) => DELAY_FIELDS.iter().filter(|field| field.0 == key).map(|field| field.2).collect(),
        _ if slot.name.text() != key => Vec::new(),
        (Kind::Choice(set) | Kind::AlwaysChoice(set) | Kind::TemporalHint(set), _) => vec![set],
        (Kind::Dimension, _) => vec![ImageDimension],
        (Kind::BufferFormat, _) if target.processor().generation() >= Generation::Gfx10 => vec![UnifiedFormat],
        (Kind::BufferFormat, _) => vec![DataFormat, NumberFormat],
        _ => Vec::new(),
    };
    let slots = forms(mnemonic, target).into_iter().flat_map(|it| it.shape().operands().chain(it.shape().modifiers()));
    distinct(slots.flat_map(sets).flat_map(|set| names(set, target.processor())), |a, b| a == b)
}

impl Instruction {
    /// As `gcn-as --explain` shows the form that it has.
    pub fn explain(&self) -> String {
        [self.form].into_iter().chain(self.second).map(|form| explain_form(form, self.operation.target)).collect()
    }
}

fn forms(mnemonic: &str, target: Target) -> Vec<Form> {
    Spelled::find(mnemonic.as_bytes()).map_or(Vec::new(), |spelled| offered_forms(spelled, target))
}

fn names(set: SymbolSet, processor: Processor) -> impl Iterator<Item = &'static str> {
    set.on(processor).map(|(name, _)| name)
}

/// In their order.
fn distinct<T>(items: impl Iterator<Item = T>, is_same: impl Fn(&T, &T) -> bool) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.iter().any(|known| is_same(known, &item)) {
            kept.push(item);
        }
    }
    kept
}
