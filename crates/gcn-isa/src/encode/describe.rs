//! Puts into words why no form fits an instruction. None of this runs on a line that assembles.

use super::hints;
use super::mnemonic::{Spelled, split_suffix};
use super::search::{Closest, first_fit};
use crate::operands::kinds::number;
use crate::operands::modifier::answers_to;
use crate::operands::register::is_at_register;
use crate::suggest::{Hint, Hints, closest};
use crate::table::schema::{Class, Coding, Kind, RegisterSlot, Slot, Suffix, Traits, Width};
use crate::table::{Mnemonic, SymbolSet};
use crate::target::{Processor, Target, TargetId, WaveSize};
use crate::text::cursor::Cursor;
use crate::text::expression::Expressions;
use crate::text::problem::{Mismatch, Problem, Reason};
use std::borrow::Cow;
use std::ops::Range;

/// The longest part of a line that a message repeats.
const MOST_QUOTED: usize = 60;

fn quoted<'a>(line: &'a [u8], span: &Range<usize>) -> Cow<'a, str> {
    String::from_utf8_lossy(&line[span.start..span.end.min(span.start + MOST_QUOTED)])
}

/// `mismatch` is that of the form that came closest, if the mnemonic has any here.
#[cold]
pub fn failure(
    target: Target,
    line: &[u8],
    mismatch: Option<Mismatch>,
    expressions: &mut dyn Expressions,
    hints: Hints,
) -> Problem {
    let Some(Mismatch { span, reason }) = mismatch else { return no_form(target.processor(), line, hints) };
    match reason {
        Reason::UnknownSymbol(_) | Reason::Surplus if hints == Hints::AtHand => {
            let message = format!("`{}` cannot stand here on {}", quoted(line, &span), target.processor());
            Problem::new(span, message)
        }
        Reason::Problem(problem) => problem,
        Reason::Text(text) => Problem::new(span, text),
        Reason::UnknownSymbol(set) => unknown_symbol(target.processor(), set, &quoted(line, &span), span.clone()),
        Reason::Surplus => surplus(target, line, span, expressions),
        Reason::Expected(slot) => {
            let wanted = operand(slot, target.wave_size);
            let is_missing = span.is_empty();
            let problem =
                Problem::new(span, format!("{}expected {wanted}", if is_missing { "too few operands: " } else { "" }));
            match other_wave_size(target).filter(|other| progress(*other, line, expressions).is_none()) {
                Some(other) => {
                    let lanes = other.wave_size.lanes();
                    problem.with_hint(format!(
                        "this line is right for wave{lanes}, which `--mattr=+wavefrontsize{lanes}` selects"
                    ))
                }
                None => problem,
            }
        }
    }
}

fn other_wave_size(target: Target) -> Option<Target> {
    let wave_size = if target.wave_size == WaveSize::Wave32 { WaveSize::Wave64 } else { WaveSize::Wave32 };
    target.processor().supports(wave_size).then_some(Target { wave_size, ..target })
}

/// Where the line stops fitting on `target`, if it does.
fn progress(target: Target, line: &[u8], expressions: &mut dyn Expressions) -> Option<usize> {
    let mut closest = Closest::letting_faults_pass();
    let encoded = first_fit(target, line, expressions, |_| true, &mut closest, |_, _| ());
    encoded.is_none().then(|| closest.mismatch.map_or(0, |mismatch| mismatch.span.start))
}

/// Runs of neighbours in the table are shortened to `gfx600 to gfx90c`.
pub fn processors(mut has_it: impl FnMut(Processor) -> bool) -> String {
    let mut real: Vec<_> = Processor::all().filter(|processor| processor.generic_version().is_none()).collect();
    real.sort_by_key(|processor| processor.version());
    let marked: Vec<_> = real.into_iter().map(|processor| (processor, has_it(processor))).collect();
    let runs = marked.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1).map(|run| match run {
        [(first, _), _, .., (last, _)] => format!("{first} to {last}"),
        _ => run.iter().map(|(processor, _)| processor.name()).collect::<Vec<_>>().join(", "),
    });
    runs.collect::<Vec<_>>().join(", ")
}

fn unavailable(span: Range<usize>, what: &str, processor: Processor, others: &str) -> Problem {
    Problem::new(span, format!("{what} is not available on {processor}")).with_hint(format!("it is on {others}"))
}

pub fn unknown_mnemonic(processor: Option<Processor>, name: &str) -> (String, Option<Hint>) {
    let available =
        Mnemonic::all().filter(|known| processor.is_none_or(|processor| known.forms(processor).next().is_some()));
    let lower_case = name.to_ascii_lowercase();
    let (stem, suffix) = split_suffix(lower_case.as_bytes());
    let close = closest(&lower_case[..stem.len()], available.map(Mnemonic::text));
    let hint = close.map(|close| Hint::did_you_mean(name, &format!("{close}{}", suffix.text())));
    (format!("unknown instruction `{name}`"), hint)
}

fn no_form(processor: Processor, line: &[u8], hints: Hints) -> Problem {
    let cursor = Cursor::new(line);
    let span = cursor.token();
    let name = quoted(line, &span);
    if hints == Hints::AtHand {
        return Problem::new(span, format!("no instruction of {processor} starts with `{name}`"));
    }
    let Some(spelled) = Spelled::find(cursor.word()) else {
        let (message, hint) = unknown_mnemonic(Some(processor), &name);
        return Problem::new(span, message).with_optional_hint(hint);
    };
    if spelled.forms(processor).next().is_some_and(|form| form.shape().is(Traits::SECOND)) {
        return Problem::new(span, format!("`{name}` can only be the second half of a dual instruction"));
    }
    if spelled.forms(processor).any(|form| form.shape().is(Traits::DROPPED)) {
        return Problem::dropped(span, cursor.word(), processor);
    }
    let others = processors(|other| spelled.forms(other).next().is_some());
    if others.is_empty() {
        return Problem::new(span, format!("`{}` has no `{}` form", spelled.mnemonic.text(), spelled.suffix.text()));
    }
    let problem = unavailable(span, &format!("`{name}`"), processor, &others);
    problem.with_optional_hint(hints::mnemonic(spelled, &name, processor))
}

fn unknown_symbol(processor: Processor, set: SymbolSet, name: &str, span: Range<usize>) -> Problem {
    let others = processors(|other| set.value(other, name.as_bytes()).is_some());
    if !others.is_empty() {
        return unavailable(span, &format!("`{name}`"), processor, &others);
    }
    let names: Vec<_> = set.on(processor).map(|(name, _)| name).collect();
    let message = match names.len() {
        0 => format!("{processor} has no names that start with {}", set.prefix()),
        1..=10 => format!("expected one of {}", names.join(", ")),
        _ => format!("expected a name such as {} or {}", names[1], names[2]),
    };
    Problem::new(span, message).with_optional_hint(Hint::closest(name, names))
}

/// The text goes on after the last operand.
fn surplus(target: Target, line: &[u8], span: Range<usize>, expressions: &mut dyn Expressions) -> Problem {
    let cursor = Cursor::new(line);
    let rest = Cursor::new(&line[span.start..]);
    // `scc` is a modifier too.
    let is_register = is_at_register(rest) && !rest.is_at_word("scc");
    if is_register || !rest.peek().is_ascii_alphabetic() {
        return Problem::new(span, "too many operands");
    }
    let word = quoted(rest.line, &rest.token());
    let processor = target.processor();
    if let Some(hint) = Spelled::find(cursor.word()).and_then(|spelled| hints::modifier(spelled, &word, processor)) {
        return Problem::new(span, format!("`{word}` on this instruction is not available on {processor}"))
            .with_hint(hint);
    }
    let others = processors(|other| {
        let targets = [WaveSize::Wave32, WaveSize::Wave64].into_iter().filter(|&wave_size| other.supports(wave_size));
        let mut targets = targets.map(|wave_size| Target { wave_size, ..Target::new(TargetId::new(other)) });
        other != processor && targets.any(|other| progress(other, line, expressions).is_none_or(|at| at > span.start))
    });
    if !others.is_empty() {
        return unavailable(span, &format!("`{word}` on this instruction"), processor, &others);
    }
    let forms = Spelled::find(cursor.word()).into_iter().flat_map(|spelled| spelled.mnemonic.forms(processor));
    let modifiers = forms.flat_map(|form| form.shape().modifiers().map(move |slot| (slot, form.shape().suffix)));
    let problem = Problem::new(span, format!("`{word}` is not a modifier of this instruction with these operands"));
    if let Some((slot, suffix)) = modifiers.clone().find(|(slot, _)| answers_to(slot, word.as_bytes(), true)) {
        return problem.with_hint(match suffix {
            _ if rest.after(word.len()).peek() != b':' && slot.kind != Kind::Flag => {
                format!("it needs a value: `{word}:...`")
            }
            Suffix::None => "it belongs to another form; `gcn-as --explain` lists them".to_owned(),
            _ => format!("it belongs to the `{}` form; `gcn-as --explain` lists what that takes", suffix.text()),
        });
    }
    problem.with_optional_hint(Hint::closest(&word, modifiers.map(|(slot, _)| slot.name.text())))
}

/// What may stand in an operand's place.
pub fn operand(slot: &Slot, wave_size: WaveSize) -> String {
    match slot.kind {
        Kind::Register(register) => return registers(&register, wave_size),
        Kind::Keyword => return format!("`{}`", slot.name.text()),
        Kind::Number(range, _) => {
            let (low, high) = number::bounds(slot, range).into_inner();
            return format!("a number from {low} to {high}");
        }
        Kind::Constant(_) | Kind::RegisterValue | Kind::WideOffset => "a constant",
        Kind::Branch => "a label",
        Kind::HardwareRegister => "`hwreg(...)`",
        Kind::Message => "`sendmsg(...)`",
        Kind::Counters(SymbolSet::WaitCounter) => "counters such as `vmcnt(0) lgkmcnt(0)`",
        Kind::Counters(_) => "counters such as `depctr_va_vdst(0)`",
        Kind::Delay => "a delay such as `instid0(VALU_DEP_1)`",
        Kind::GprIndex => "`gpr_idx(...)`",
        Kind::Event => "a number, or an event in braces",
        Kind::Attribute => "an attribute such as `attr0.x`",
        Kind::Symbol(SymbolSet::Parameter) => "`p10`, `p20` or `p0`",
        Kind::Symbol(_) => "a target such as `mrt0` or `pos0`",
        Kind::ExportSource(_) => "a VGPR or `off`",
        Kind::ImageAddress(..) => "the VGPRs of an address",
        _ => "a number",
    }
    .to_owned()
}

pub fn registers(register: &RegisterSlot, wave_size: WaveSize) -> String {
    let words = match register.width {
        Width::Words(wave32, _) if wave_size == WaveSize::Wave32 => Some(wave32),
        Width::Words(_, words) | Width::WithStatus(words) => Some(words),
        _ => None,
    };
    let vcc = if words == Some(1) { "`vcc_lo`" } else { "`vcc`" };
    if register.coding == Coding::AlwaysVcc {
        return vcc.to_owned();
    }
    let counted = |article: &str, name: &str| match words {
        Some(1) => format!("{article} {name}"),
        Some(words) => format!("{words} {name}s"),
        None => format!("{name}s"),
    };
    let class = register.class;
    let has_sgprs = class.meets(Class::SGPR);
    let choices = [
        (class.meets(Class::VGPR), counted("a", "VGPR")),
        (class.meets(Class::AGPR), counted("an", "AGPR")),
        (has_sgprs, counted("an", "SGPR")),
        (class.meets(Class::M0) && !has_sgprs, "`m0`".to_owned()),
        (class.meets(Class::NULL) && !has_sgprs, "`null`".to_owned()),
        (class.meets(Class::LITERAL), "a constant".to_owned()),
        (class.meets(Class::INLINE) && !class.meets(Class::LITERAL), "an inline constant".to_owned()),
        (class.meets(Class::OFF), "`off`".to_owned()),
    ];
    let mut choices: Vec<_> = choices.into_iter().filter(|(is_allowed, _)| *is_allowed).map(|(_, text)| text).collect();
    let last = choices.pop().unwrap_or_default();
    if choices.is_empty() { last } else { format!("{} or {last}", choices.join(", ")) }
}
