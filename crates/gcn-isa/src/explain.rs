//! What the table says, for people: `gcn-as --list-targets` and `gcn-as --explain`.

use crate::encode::mnemonic::{Spelled, lacking_in};
use crate::encode::rules::constant_bus_width;
use crate::encode::{describe, hints};
use crate::operands::kinds::number;
use crate::operands::source::SOURCES;
use crate::table::schema::{Access, Class, ImplicitRegister, Kind, RegisterSlot, Shape, Slot, Suffix, Traits, Unit};
use crate::table::{Form, Mnemonic, Name};
use crate::target::{Feature, Generation, Processor, Target, TargetId, WaveSize};
use std::fmt::Write;
use wildmatch::WildMatch;

/// A table of the processors, with their wave sizes, target features and older names.
pub fn list_targets() -> String {
    let mut out = format!("{:17}{:7}{:16}{}\n", "PROCESSOR", "WAVES", "FEATURES", "OLDER NAMES");
    for processor in Processor::all() {
        let having = |choices: [(Feature, &'static str); 2]| {
            choices
                .into_iter()
                .filter(|(feature, _)| processor.has(*feature))
                .map(|(_, name)| name)
                .collect::<Vec<_>>()
                .join(",")
        };
        let waves = having([(Feature::Wave32, "32"), (Feature::Wave64, "64")]);
        let features = having([(Feature::Sramecc, "sramecc"), (Feature::Xnack, "xnack")]);
        let line =
            format!("{processor:17}{waves:7}{features:16}{}", processor.old_names().collect::<Vec<_>>().join(", "));
        _ = writeln!(out, "{}", line.trim_end());
    }
    out
}

/// The forms of an instruction on `target`, or else on the newest processor that has it; and who else has it.
/// For a pattern with `*` or `?`, a line for each instruction that matches.
pub fn explain(name: &str, target: Option<Target>) -> Result<String, String> {
    if name.contains(['*', '?']) {
        return list_matches(name, target);
    }
    let Some(spelled) = Spelled::find(name.as_bytes()) else {
        let (message, hint) = describe::unknown_mnemonic(target.map(|target| target.processor()), name);
        return Err(hint.into_iter().fold(message, |message, hint| format!("{message}; {}", hint.text)));
    };
    let target = target.or_else(|| newest_with(spelled));
    let target =
        target.ok_or_else(|| format!("`{}` has no `{}` form", spelled.mnemonic.text(), spelled.suffix.text()))?;
    let (processor, forms) = (target.processor(), offered_forms(spelled, target));
    let others = describe::processors(|other| spelled.forms(other).next().is_some());
    if forms.is_empty() {
        let mut message = format!("`{name}` is not available on {processor}");
        match spelled.forms(processor).next().map(|form| form.shape().is(lacking_in(target))) {
            Some(true) => message += " in LLVM 24",
            Some(false) => message += " in wave64",
            None => {
                let hint = hints::mnemonic(spelled, name, processor);
                _ = write!(message, "; {}", hint.map_or_else(|| format!("it is on {others}"), |hint| hint.text));
            }
        }
        return Err(message);
    }
    let mut out = format!("{name} on {processor}, wave{}\n", target.wave_size.lanes());
    let mut shown = Vec::new();
    for text in forms.into_iter().map(|form| explain_form(form, target)) {
        if !shown.contains(&text) {
            _ = write!(out, "\n{text}");
            shown.push(text);
        }
    }
    Ok(out + &format!("\nAvailable on {others}.\n"))
}

fn newest_with(spelled: Spelled) -> Option<Target> {
    let real = Processor::all().filter(|processor| processor.generic_version().is_none());
    let targets = real.map(|processor| Target::new(TargetId::new(processor)));
    targets.filter(|&target| !offered_forms(spelled, target).is_empty()).last()
}

/// Other spellings of a form count only where the name has nothing else.
pub(crate) fn offered_forms(spelled: Spelled, target: Target) -> Vec<Form> {
    let mut refused = lacking_in(target) | Traits::LLVM38;
    if target.wave_size != WaveSize::Wave32 {
        refused = refused | Traits::WAVE32 | Traits::PARTNER | Traits::SECOND;
    }
    let forms = spelled.forms(target.processor()).filter(|form| !form.shape().is(refused));
    let (spellings, own): (Vec<_>, Vec<_>) = forms.partition(|form| form.shape().is(Traits::SPELLING));
    if own.is_empty() { spellings } else { own }
}

fn list_matches(pattern: &str, target: Option<Target>) -> Result<String, String> {
    let wanted = WildMatch::new_case_insensitive(pattern);
    let mut out = String::new();
    for mnemonic in Mnemonic::all().filter(|mnemonic| wanted.matches(mnemonic.text())) {
        let (spelled, name) = (Spelled { mnemonic, suffix: Suffix::None }, mnemonic.text());
        let summary = match target.map(|target| offered_forms(spelled, target).first().copied()) {
            Some(None) => continue,
            Some(Some(form)) if form.mnemonic() != mnemonic => format!("= {}", form.mnemonic().text()),
            Some(Some(form)) => format!("{}{}", operand_names(form.shape()), passes(form.shape())),
            None => describe::processors(|processor| spelled.forms(processor).next().is_some()),
        };
        _ = writeln!(out, "{}", format!("{name:39} {summary}").trim_end());
    }
    let place = target.map(|target| format!(" of {}", target.processor())).unwrap_or_default();
    if out.is_empty() { Err(format!("no instruction{place} matches `{pattern}`")) } else { Ok(out) }
}

pub(crate) fn operand_names(shape: &Shape) -> String {
    shape.operands().map(|slot| slot.name.text()).collect::<Vec<_>>().join(", ")
}

fn passes(shape: &Shape) -> String {
    match shape.passes {
        0 => String::new(),
        passes if shape.has_mixed_inputs() => format!("; {passes} passes, or {} with an 8-bit input", 2 * passes),
        passes => format!("; {passes} passes"),
    }
}

/// Whether VCC, M0 or a constant that is always there leaves no place on the constant bus.
fn has_full_bus(shape: &Shape, target: Target) -> bool {
    let takes_a_place = |slot: &&Slot| match slot.kind {
        Kind::Implicit(ImplicitRegister::Vcc | ImplicitRegister::M0, access) => access != Access::Write,
        Kind::Constant(_) => true,
        _ => slot.name == Name::Carry,
    };
    let taken = shape.operands().chain(shape.implicit()).filter(takes_a_place).count();
    shape.unit == Unit::Valu && taken >= constant_bus_width(target.processor().generation(), shape)
}

fn explain_register(slot: &Slot, mut register: RegisterSlot, shape: &Shape, target: Target) -> String {
    let is_source = SOURCES.contains(&slot.name) && register.class.meets(Class::VECTOR);
    if is_source && has_full_bus(shape, target) {
        register.class.0 &= Class::VECTOR.0 | Class::INLINE.0;
    }
    let has_one_word = is_source && shape.is(Traits::ONE_SCALAR_WORD);
    let notes = [
        (register.neg.exists(), "; -x"),
        (register.abs.exists(), "; |x|"),
        (register.sext.exists(), "; sext(x)"),
        (register.half.exists(), "; .l, .h"),
        (has_one_word, "; SGPRs need an `op_sel_hi` of 0"),
    ];
    let notes: String = notes.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text).collect();
    let ty = format!("{:?}", register.ty).to_lowercase();
    format!("{ty}, {}: {}{notes}", access(register.access), describe::registers(&register, target.wave_size))
}

fn access(access: Access) -> &'static str {
    match access {
        Access::Read => "read",
        Access::Write => "written",
        Access::ReadWrite => "read and written",
    }
}

pub(crate) fn explain_form(form: Form, target: Target) -> String {
    let shape = form.shape();
    let suffix = if shape.is(Traits::SHOWS_SUFFIX) { shape.suffix.text() } else { "" };
    let (before, after) =
        (if shape.is(Traits::SECOND) { "... :: " } else { "" }, if shape.is(Traits::PARTNER) { " :: ..." } else { "" });
    let mut out =
        format!("{before}{}{suffix} {}{after}", form.mnemonic().text(), operand_names(shape)).trim_end().to_owned();
    _ = writeln!(out, "    ({} bytes, opcode {:#x}{})", shape.words * 4, form.opcode(), passes(shape));
    for slot in shape.operands().chain(shape.implicit()) {
        let Some(description) = explain_operand(slot, shape, target) else { continue };
        _ = writeln!(out, "    {:10} {description}", slot.name.text());
    }
    let offered: Vec<_> = shape.modifiers().filter_map(|slot| offered_modifier(slot, shape, target)).collect();
    if !offered.is_empty() {
        _ = writeln!(out, "    {:10} {}", "modifiers", offered.join(" "));
    }
    out
}

pub(crate) fn explain_operand(slot: &Slot, shape: &Shape, target: Target) -> Option<String> {
    match slot.kind {
        Kind::Register(register) => Some(explain_register(slot, register, shape, target)),
        Kind::Implicit(_, how) => Some(format!("{} implicitly", access(how))),
        Kind::Side => None,
        _ => Some(describe::operand(slot, target.wave_size)),
    }
}

/// Where the form fixes bits of its field, a modifier is needed or refused.
pub(crate) fn offered_modifier(slot: &Slot, shape: &Shape, target: Target) -> Option<String> {
    let fixed = slot.field.mask() & shape.select;
    match (shape.pattern ^ slot.field.place(slot.default.into())) & fixed {
        0 if fixed == slot.field.mask() && slot.kind != Kind::Implied => None,
        0 => Some(modifier(slot, target.processor())),
        _ if slot.name == Name::Th => Some("th:TH_ATOMIC_RETURN (needed)".to_owned()),
        _ if slot.kind == Kind::Flag => Some(format!("{} (needed)", slot.name.text())),
        _ => Some(format!("{}:{} (needed)", slot.name.text(), slot.field.get(shape.pattern))),
    }
}

fn modifier(slot: &Slot, processor: Processor) -> String {
    let name = slot.name.text();
    match slot.kind {
        Kind::Flag | Kind::Implied => name.to_owned(),
        Kind::Value(range, _) | Kind::Always(range, _) | Kind::Required(range, _) => {
            let (low, high) = number::bounds(slot, range).into_inner();
            format!("{name}:{low}..{high}")
        }
        Kind::Choice(set) | Kind::AlwaysChoice(set) | Kind::TemporalHint(set) => {
            format!("{name}:{}NAME", set.prefix())
        }
        Kind::OutputScale => "mul:2|mul:4|div:2".to_owned(),
        Kind::LanePattern => "quad_perm:[...]|row_shl:N|...".to_owned(),
        Kind::WideLanePattern if processor.generation() < Generation::Gfx10 => "row_newbcast:N".to_owned(),
        Kind::WideLanePattern => "row_share:N".to_owned(),
        Kind::IndexKey(..) => format!("{name}:N"),
        Kind::BoundControl => format!("{name}:0..1"),
        Kind::Dimension => format!("{name}:1D|2D|..."),
        Kind::Swizzle => format!("{name}:swizzle(...)"),
        _ => format!("{name}:[...]"),
    }
}
