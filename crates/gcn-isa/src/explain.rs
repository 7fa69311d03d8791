//! What the table says, for people: `gcn-as --list-targets` and `gcn-as --explain`.

use crate::schema::{Access, Kind, Slot, Traits};
use crate::search::Spelled;
use crate::table::Form;
use crate::{Feature, Processor, Target, TargetId, WaveSize, describe, operand};
use std::fmt::Write;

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
pub fn explain(name: &str, target: Option<Target>) -> Result<String, String> {
    let Some(spelled) = Spelled::find(name.as_bytes()) else {
        let (message, hint) = describe::unknown_mnemonic(target.map(|target| target.processor()), name);
        return Err(hint.into_iter().fold(message, |message, hint| format!("{message}; {hint}")));
    };
    let has_it = |processor: Processor| spelled.forms(processor).next().is_some();
    let newest =
        Processor::all().filter(|&processor| has_it(processor) && processor.generic_version().is_none()).last();
    let newest =
        newest.ok_or_else(|| format!("`{}` has no `{}` form", spelled.mnemonic.text(), spelled.suffix.text()))?;
    let target = target.unwrap_or(Target::new(TargetId::new(newest)));
    let (processor, others) = (target.processor(), describe::processors(has_it));
    if !has_it(processor) {
        return Err(format!("`{name}` is not available on {processor}; it is on {others}"));
    }
    let mut out = format!("{name} on {processor}, wave{}\n", target.wave_size.lanes());
    let mut shown = Vec::new();
    for form in spelled.forms(processor).filter(|form| !form.shape().is(Traits::SPELLING | Traits::LLVM38)) {
        let text = explain_form(form, target.wave_size);
        if !shown.contains(&text) {
            _ = write!(out, "\n{text}");
            shown.push(text);
        }
    }
    Ok(out + &format!("\nAvailable on {others}.\n"))
}

fn explain_form(form: Form, wave_size: WaveSize) -> String {
    let shape = form.shape();
    let suffix = if shape.is(Traits::SHOWS_SUFFIX) { shape.suffix.text() } else { "" };
    let names: Vec<_> = shape.operands().map(|slot| slot.name.text()).collect();
    let (before, after) =
        (if shape.is(Traits::SECOND) { "... :: " } else { "" }, if shape.is(Traits::PARTNER) { " :: ..." } else { "" });
    let mut out =
        format!("{before}{}{suffix} {}{after}", form.mnemonic().text(), names.join(", ")).trim_end().to_owned();
    _ = writeln!(out, "    ({} bytes, opcode {:#x})", shape.words * 4, form.opcode());
    let access = |access| match access {
        Access::Read => "read",
        Access::Write => "written",
        Access::ReadWrite => "read and written",
    };
    for slot in shape.operands().chain(shape.implicit()) {
        let description = match slot.kind {
            Kind::Register(register) => {
                let signs = [
                    (register.neg, "; -x"),
                    (register.abs, "; |x|"),
                    (register.sext, "; sext(x)"),
                    (register.half, "; .l, .h"),
                ];
                let signs: String = signs.into_iter().filter(|(bit, _)| bit.exists()).map(|(_, text)| text).collect();
                let ty = format!("{:?}", register.ty).to_lowercase();
                format!("{ty}, {}: {}{signs}", access(register.access), describe::operand(slot, wave_size))
            }
            Kind::Implicit(_, how) => format!("{} implicitly", access(how)),
            Kind::Side => continue,
            _ => describe::operand(slot, wave_size),
        };
        _ = writeln!(out, "    {:10} {description}", slot.name.text());
    }
    if shape.modifiers > 0 {
        _ = writeln!(out, "    {:10} {}", "modifiers", shape.modifiers().map(modifier).collect::<Vec<_>>().join(" "));
    }
    out
}

fn modifier(slot: &Slot) -> String {
    let name = slot.name.text();
    match slot.kind {
        Kind::Flag | Kind::Implied => name.to_owned(),
        Kind::Value(range, _) | Kind::Always(range, _) | Kind::Required(range, _) => {
            let (low, high) = operand::number::bounds(slot, range).into_inner();
            format!("{name}:{low}..{high}")
        }
        Kind::Choice(set) | Kind::AlwaysChoice(set) | Kind::TemporalHint(set) => {
            format!("{name}:{}NAME", set.prefix())
        }
        Kind::OutputScale => "mul:2|mul:4|div:2".to_owned(),
        Kind::LanePattern => "quad_perm:[...]|row_shl:N|...".to_owned(),
        Kind::WideLanePattern => "row_newbcast:N|row_share:N".to_owned(),
        Kind::IndexKey(..) => format!("{name}:N"),
        Kind::BoundControl => format!("{name}:0..1"),
        Kind::Dimension => format!("{name}:1D|2D|..."),
        Kind::Swizzle => format!("{name}:swizzle(...)"),
        _ => format!("{name}:[...]"),
    }
}
