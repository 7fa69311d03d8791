//! Handing instructions to the encoder, and their bytes to the current section.

mod ahead;
mod operands;
mod recent;

pub(crate) use ahead::{Ahead, LARGE_SOURCE, with_helpers};
pub(crate) use recent::CacheSlot;

use crate::dwarf::DebugInfo;
use crate::formula::{Fault, Stage, Value};
use crate::listing::InstructionReading;
use crate::place::{Place, Span};
use crate::point::Point;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::reader::{Flag, Reader};
use crate::sections::{Field, Filler, Fixup, GapKind};
use crate::text::Cursor;
use gcn_check::RuleName;
use gcn_isa::{
    Encoded, Encoder, ExprId, Expressions, Extent, Feature, FixupKind, Hints, Number, RegisterUse, WaveSize,
};
use operands::Operands;
use recent::Recent;
use std::ops::ControlFlow::{self, Break, Continue};

/// Where an instruction is, and where it was written.
#[derive(Clone, Copy)]
pub(crate) struct Record {
    pub point: Point,
    /// 0 for data.
    pub size: u8,
    pub place: Place,
}

/// Holds for as long as no directive changes what lines mean.
struct Encoding {
    encoder: Encoder,
    wave_size: WaveSize,
    recent: Recent,
}

#[derive(Default)]
pub(crate) struct Instructions {
    encoding: Option<Encoding>,
    /// Whether all the code is checked, and not just that of blocks.
    is_checked: bool,
    /// Every instruction since something first wanted them.
    records: Option<Vec<Record>>,
}

/// Where a line stands.
#[derive(Clone, Copy)]
pub(crate) enum LineContext {
    /// With the place where it would be remembered.
    Plain(Option<CacheSlot>),
    /// Blocks are always checked.
    InBlock,
}

/// What an instruction may change.
pub(crate) struct Parts<'p, 'a> {
    pub program: &'p mut Program<'a>,
    pub reader: &'p mut Reader<'a>,
    pub debug: &'p mut DebugInfo<'a>,
}

impl Instructions {
    pub fn new(is_checked: bool) -> Instructions {
        Instructions { is_checked, ..Instructions::default() }
    }

    /// `None` before the first instruction, and after a change of meaning.
    pub fn encoder(&self) -> Option<Encoder> {
        self.encoding.as_ref().map(|encoding| encoding.encoder)
    }

    pub fn forget_encoder(&mut self) {
        self.encoding = None;
    }

    pub fn start_recording(&mut self) {
        self.records.get_or_insert_default();
    }

    /// From here on, all the code is checked.
    pub fn start_checking(&mut self) {
        self.is_checked = true;
        self.forget_encoder();
        self.start_recording();
    }

    pub fn is_recording(&self) -> bool {
        self.records.is_some()
    }

    /// Takes note of a line that made data from `point` on, if that directly follows an instruction. Returns whether it does.
    pub fn record_data(&mut self, point: Point, place: impl FnOnce() -> Place) -> bool {
        let ends_here = |last: &Record| {
            last.size != 0
                && (last.point.section, last.point.bytes + u64::from(last.size)) == (point.section, point.bytes)
        };
        let records = self.records.as_mut().filter(|records| records.last().is_some_and(ends_here));
        records.map(|records| records.push(Record { point, size: 0, place: place() })).is_some()
    }

    pub fn into_records(self) -> Vec<Record> {
        self.records.unwrap_or_default()
    }

    /// Carries out the rest of `line` if it repeats a recent instruction, and otherwise says where it would be kept.
    #[inline(always)]
    pub fn repeated(&mut self, parts: Parts, line: &Cursor) -> ControlFlow<Result, Option<CacheSlot>> {
        let is_candidate = parts.reader.listing.is_none() && line.byte(0) != Some(b'.');
        if !is_candidate {
            return Continue(None);
        }
        let Some(encoding) = &self.encoding else { return Continue(None) };
        match encoding.recent.find(&line.text[line.at..]) {
            Ok(&known) => Break(self.add(parts, known.bytes(), known.registers, line.at..line.text.len())),
            Err(slot) => Continue(Some(slot)),
        }
    }

    /// Assembles `line` from its cursor on. A listing shows `remark` beside it.
    #[inline(always)]
    pub fn assemble(&mut self, parts: Parts, line: &Cursor, context: LineContext, remark: &[u8]) -> Result {
        let Parts { program, reader, debug } = parts;
        let start = line.at;
        let text = &line.text[line.at..];
        let hints = reader.hints();
        let is_in_block = matches!(context, LineContext::InBlock);
        let first_node = program.formulas.count() as u32;
        program.foreign.clear();
        let mut flag = |rule, problem: Problem| {
            let span = problem.details().span.clone();
            let place = reader.input.place(start + span.start..start + span.end);
            reader.add_flag(Flag { rule, place, problem, is_in_block });
        };
        let mut is_late_float = false;
        let encoded = self.encode(program, text, context, hints, &mut flag, &mut is_late_float);
        let mut encoded = encoded.map_err(|problem| shifted(problem, start));
        if let Some(slip) = encoded.as_mut().ok().and_then(|encoded| encoded.slip.take()) {
            flag(RuleName::LITERAL_TYPE, slip.into());
        }
        if is_in_block {
            encoded = encoded.map_err(with_hint_for_block);
        }
        let mut encoded = encoded.inspect_err(|_| reader.list_statement(text))?;
        if let Some(warning) = encoded.warning.take() {
            reader.warn(shifted(warning.into(), start), line.text);
        }
        let point = program.sections.here();
        let reading = if program.foreign.is_kept() { reading_of(program, text, &encoded, first_node) } else { None };
        self.add(Parts { program, reader, debug }, encoded.bytes(), encoded.registers, start..line.text.len())?;
        if let Some(listing) = &mut reader.listing {
            let open_operand = encoded.fixup.as_ref().map_or(0..0, |fixup| fixup.span.clone());
            listing.push_instruction(text, remark, (point, encoded.bytes().len()), open_operand, reading);
        }
        if let Some(fixup) = &encoded.fixup {
            let place = reader.input.place(start + fixup.span.start..start + fixup.span.end);
            add_fixup(program, fixup, point, encoded.bytes(), place);
            if is_late_float {
                program.late_floats.push((fixup.expression, place));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn add(&mut self, parts: Parts, bytes: &[u8], registers: RegisterUse, whole: Span) -> Result {
        let Parts { program, reader, debug } = parts;
        let point = program.sections.here();
        self.count(program, registers);
        debug.describe_instruction(point, &reader.input);
        program.sections.emit(bytes, whole.clone())?;
        if let Some(records) = &mut self.records {
            records.push(Record { point, size: bytes.len() as u8, place: reader.input.place(whole) });
        }
        Ok(())
    }

    #[inline(always)]
    fn count(&self, program: &mut Program, registers: RegisterUse) {
        program.registers.add(registers);
        if let Some(encoding) = &self.encoding {
            program.sections.current().open_run.add(registers, encoding.wave_size);
        }
    }

    /// Passes over the run of lines that starts here, if a helper has encoded it as it would be encoded here.
    /// Returns whether it did.
    #[inline]
    pub fn take_run(&self, Parts { program, reader, debug }: Parts, ahead: &mut Ahead) -> bool {
        let encoder = ahead.encoder();
        let Some((run, code)) = reader.input.offset_in_main_file().and_then(|offset| ahead.run_at(offset)) else {
            return false;
        };
        let line = &reader.input.main_file().0[run.text.start as usize..];
        let label = run.label.as_ref().map(|label| usize::from(label.start)..label.end.into());
        let is_read_alike = self.encoder() == Some(encoder)
            && !reader.input.conditionals.is_skipping()
            && label.clone().is_none_or(|label| program.symbols.may_be_label(&line[label]));
        let point = program.sections.here();
        // An error needs its line, which the reader finds by itself.
        let is_taken =
            is_read_alike && program.sections.current().holds_bytes() && program.sections.emit(code, 0..0).is_ok();
        if is_taken {
            reader.input.skip_in_main_file(run.text.end as usize);
        }
        if is_taken && !code.is_empty() {
            debug.describe_bytes(point);
            self.count(program, run.registers);
        }
        if is_taken && let Some(span) = label {
            let value = Operands::new(program).evaluate(&line[..span.end], span.start, Extent::Primary);
            let Ok((Number::Deferred(expression), _)) = value else { unreachable!("a label has no value yet") };
            let place = reader.input.place(span.clone());
            add_fixup(
                program,
                &gcn_isa::Fixup { offset: 0, kind: FixupKind::Branch, expression, span },
                point,
                code,
                place,
            );
        }
        is_taken
    }

    #[inline(always)]
    fn encode(
        &mut self,
        program: &mut Program,
        text: &[u8],
        context: LineContext,
        hints: Hints,
        flag: &mut impl FnMut(RuleName, Problem),
        is_late_float: &mut bool,
    ) -> Result<Encoded> {
        let Encoding { encoder, recent, .. } = match &mut self.encoding {
            Some(encoding) => encoding,
            missing => {
                let target =
                    program.target.for_instructions().ok_or_else(|| Problem::no_target(0..text.len()).fatal())?;
                missing.insert(Encoding {
                    encoder: Encoder::new(target).finding_slips(self.is_checked),
                    wave_size: target.wave_size,
                    recent: Recent::default(),
                })
            }
        };
        let mut operands = Operands::new(program);
        let (encoder, slot) = match context {
            LineContext::Plain(slot) => (*encoder, slot),
            LineContext::InBlock => (encoder.finding_slips(true), None),
        };
        let mut outcome = encoder.encode_with(text, &mut operands, hints);
        if let (Ok(encoded @ Encoded { warning: None, slip: None, .. }), false, Some(slot)) =
            (&outcome, operands.is_used, slot)
        {
            recent.insert(slot, text, encoded.bytes(), encoded.registers);
        }
        if outcome.is_err() && operands.unknown.is_some() {
            // A field that takes no fixup may still take the distance between two earlier labels.
            (operands.stage, operands.unknown) = (Stage::Reading, None);
            outcome = encoder.encode_with(text, &mut operands, hints);
        }
        if let Err(problem) = &outcome
            && let Some(rule) = problem.fault().and_then(|fault| fault.name().parse().ok())
        {
            flag(rule, problem.clone().into());
            outcome = encoder.encode_anyway(text, &mut operands);
        }
        if outcome.is_ok() && !operands.floats.is_empty() {
            require_float_operands(encoder, text, &mut operands)?;
        }
        if outcome.is_ok()
            && !operands.divisions.is_empty()
            && let Some(problem) = quotient_for_float(encoder, text, &mut operands)
        {
            flag(RuleName::CONSTANT_VALUE, problem);
        } else if let Ok(Encoded { fixup: Some(fixup), .. }) = &outcome {
            // Branches and relocations are common, and need no second reading of their line.
            let is_address = fixup.kind == FixupKind::Branch || text[fixup.span.clone()].contains(&b'@');
            *is_late_float = !is_address && encoder.takes_float_at(fixup.span.start, text, &mut operands);
        }
        let unknown = operands.unknown;
        outcome.map_err(|problem| blame_expression(program, problem.into(), unknown))
    }
}

/// A float that is written in place may be meant as bits. One from a symbol or a computation is often an accident.
#[cold]
fn require_float_operands(encoder: Encoder, text: &[u8], operands: &mut Operands) -> Result {
    let mut spans = std::mem::take(&mut operands.floats);
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup();
    match spans.into_iter().find(|span| encoder.takes_integer_at(span.start, text, operands)) {
        Some(span) => Err(Problem::new(span, "expected an integer, but this is a float").with_hint(
            "use integers throughout, as in `N*3/2`; for a float's bits, write them, such as 0x3f800000 for 1.0",
        )),
        None => Ok(()),
    }
}

#[cold]
fn quotient_for_float(encoder: Encoder, text: &[u8], operands: &mut Operands) -> Option<Problem> {
    let divisions = std::mem::take(&mut operands.divisions);
    let found = divisions.into_iter().find(|it| it.is_real || encoder.takes_float_at(it.span.start, text, operands))?;
    Some(found.quotient.problem(text, found.span))
}

/// What `-E` needs to know of an instruction that has just been encoded.
#[inline(never)]
fn reading_of(program: &mut Program, text: &[u8], encoded: &Encoded, first_node: u32) -> Option<InstructionReading> {
    let target = program.target.for_instructions()?;
    let llvm = Encoder::new(program.target.for_llvm()?);
    let has_foreign_expression = program.foreign.count() != 0;
    let is_portable = !has_foreign_expression && llvm.llvm_gives(encoded.bytes(), text, &mut Operands::new(program));
    program.foreign.may_hide_registers |= !is_portable;
    let open_nodes = encoded.fixup.as_ref().map(|fixup| (first_node, fixup.expression));
    Some(InstructionReading { target, is_portable, has_foreign_expression, open_nodes })
}

/// An undefined symbol explains a refused operand better than the encoder can.
#[cold]
fn blame_expression(program: &mut Program, problem: Problem, unknown: Option<(ExprId, Span)>) -> Problem {
    let refused = &problem.details().span;
    if let Some((id, span)) = unknown
        && span.start < refused.end
        && refused.start < span.end
        && let Err(fault @ Fault::NotConstant(symbol)) = program.value(Value::Deferred(id), Stage::Reading)
        && !program.symbols[symbol].is_defined()
    {
        // Every instruction that is left out gets an error on its own line.
        program.symbols[symbol].blamed = false;
        return program.explain(fault, Stage::Reading, span);
    }
    problem
}

fn add_fixup(program: &mut Program, fixup: &gcn_isa::Fixup, instruction: Point, bytes: &[u8], place: Place) {
    let field = match fixup.kind {
        FixupKind::Branch => Field::Branch,
        FixupKind::Literal32 => Field::Literal(4),
        FixupKind::Literal64 => Field::Literal(8),
    };
    let point = instruction.plus(fixup.offset.into());
    program.sections.add_fixup(Fixup { point, field, value: fixup.expression, place });
    // The fault is in SOPP branches, not in `s_call_b64` and the other SOPK ones.
    let is_sopp_branch = field == Field::Branch && matches!(bytes, [_, _, 0x80..=0xff, 0xbf]);
    if is_sopp_branch && program.target.processor().is_some_and(|processor| processor.has(Feature::Branch3fBug)) {
        program.sections.add_gap(GapKind::BranchPad(fixup.expression), Filler::Nops, place);
    }
}

/// A block's first line counts for more than the option that the encoder knows of.
#[cold]
fn with_hint_for_block(problem: Problem) -> Problem {
    const OPTION: &str = "--mattr=+wavefrontsize";
    match &problem.details().hint {
        Some(hint) if hint.contains(OPTION) => {
            let hint = hint.replace(OPTION, "wavefront_size=");
            problem.with_hint(hint)
        }
        _ => problem,
    }
}

fn shifted(problem: Problem, by: usize) -> Problem {
    let span = problem.details().span.clone();
    problem.at(span.start + by..span.end + by)
}
