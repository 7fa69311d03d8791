//! Handing instructions to the encoder, and their bytes to the current section.

mod ahead;
mod recent;

pub(crate) use recent::Recent;

use crate::Result;
use crate::assembler::Assembler;
use crate::cursor::{Cursor, Name, Span};
use crate::expression::{Fault, Stage};
use crate::program::Program;
use crate::report::no_target;
use crate::sections::{Field, Filler, Fixup, GapKind, Point};
use crate::source_map::Record;
use gcn_isa::{Encoded, Encoder, ExprId, Expressions, Extent, Feature, FixupKind, Problem, RegisterUse, Target, Value};
use recent::Slot;
use std::ops::ControlFlow::{self, Break, Continue};

/// The encoder's view of the expression language.
struct Operands<'p, 'a> {
    program: &'p mut Program<'a>,
    stage: Stage,
    /// The last expression that had no value, which explains a refusal.
    unknown: Option<(ExprId, Span)>,
    /// Whether the text has more than plain numbers, which the encoder reads itself.
    is_used: bool,
}

impl Expressions for Operands<'_, '_> {
    fn parse(&mut self, text: &[u8], start: usize, extent: Extent) -> Result<(Value, usize)> {
        self.is_used = true;
        let mut line = Cursor { text, at: start };
        let known_symbols = self.program.symbols.ids().len();
        let value = self.program.expression_within(&mut line, extent);
        // The encoder may only be trying a form. A name that it keeps is listed by its definition or relocation.
        self.program.symbols.unlist_from(known_symbols);
        let value = value?;
        let Value::Deferred(id) = value else { return Ok((value, line.at)) };
        match self.program.value(value, self.stage) {
            Ok(constant) => return Ok((Value::Known(constant), line.at)),
            Err(Fault::NotConstant(_)) => self.unknown = Some((id, start..line.at)),
            Err(fault) => return Err(self.program.explain(fault, self.stage, start..line.at)),
        }
        Ok((value, line.at))
    }
}

impl Assembler<'_> {
    /// Carries out the rest of `line` if it repeats a recent instruction, and otherwise says where it would be kept.
    #[inline]
    pub fn repeated_instruction(&mut self, line: &Cursor) -> ControlFlow<Result, Option<Slot>> {
        let is_candidate = self.listing.is_none() && line.byte(0) != Some(b'.');
        let Some((_, recent)) = self.encoder.as_ref().filter(|_| is_candidate) else { return Continue(None) };
        match recent.find(&line.text[line.at..]) {
            Ok(&known) => Break(self.add_instruction(known.bytes(), known.registers, line.at..line.text.len())),
            Err(slot) => Continue(Some(slot)),
        }
    }

    pub fn instruction(&mut self, mnemonic: &Name, line: &Cursor, slot: Option<Slot>) -> Result {
        let start = mnemonic.span.start;
        let encoded = self.encode(&line.text[start..], slot);
        let mut encoded = encoded.map_err(|problem| self.with_macro_hint(shifted(problem, start), mnemonic))?;
        if let Some(warning) = encoded.warning.take() {
            self.warn(shifted(warning, start), line.text);
        }
        let point = self.program.sections.here();
        self.add_instruction(encoded.bytes(), encoded.registers, start..line.text.len())?;
        if let Some(fixup) = &encoded.fixup {
            self.add_operand_fixup(fixup, point, start, encoded.bytes());
        }
        Ok(())
    }

    #[inline(always)]
    fn add_instruction(&mut self, bytes: &[u8], registers: RegisterUse, whole: Span) -> Result {
        let point = self.program.sections.here();
        self.program.registers.add(registers);
        self.describe_instruction(point);
        self.emit(bytes, whole.clone())?;
        if let Some(records) = &mut self.records {
            records.push(Record { point, place: self.input.place(whole) });
        }
        if let Some(listing) = &mut self.listing {
            listing.note_encoding(point, bytes.len());
        }
        Ok(())
    }

    #[inline]
    fn encode(&mut self, text: &[u8], slot: Option<Slot>) -> Result<Encoded> {
        let dialect = self
            .facts
            .instruction_syntax
            .map_or_else(|| self.dialect(), |it| gcn_isa::Dialect::decide(it, Default::default()));
        let (encoder, recent) = match (&mut self.encoder, self.program.target) {
            (Some(encoder), _) => encoder,
            (_, None) => return Err(self.fatal(no_target(0..text.len()))),
            (encoder, Some(target)) => encoder.insert((Encoder::new(Target { dialect, ..target }), Recent::default())),
        };
        let mut operands =
            Operands { program: &mut self.program, stage: Stage::Operand, unknown: None, is_used: false };
        let mut outcome = encoder.encode(text, &mut operands);
        if let (Ok(encoded @ Encoded { warning: None, .. }), false, Some(slot)) = (&outcome, operands.is_used, slot) {
            recent.insert(slot, text, encoded.bytes(), encoded.registers);
        }
        if operands.unknown.is_none() {
            return outcome;
        }
        if outcome.is_err() {
            // A field that takes no fixup may still take the distance between two earlier labels.
            (operands.stage, operands.unknown) = (Stage::Reading, None);
            outcome = encoder.encode(text, &mut operands);
        }
        let unknown = operands.unknown;
        self.charge_for_evaluation();
        outcome.map_err(|problem| self.blame_expression(problem, unknown))
    }

    /// An undefined symbol explains a refused operand better than the encoder can.
    fn blame_expression(&mut self, problem: Problem, unknown: Option<(ExprId, Span)>) -> Problem {
        let refused = problem.clone().into_details().span;
        if let Some((id, span)) = unknown
            && span.start < refused.end
            && refused.start < span.end
            && let Err(fault @ Fault::NotConstant(symbol)) = self.program.value(Value::Deferred(id), Stage::Reading)
            && !self.program.symbols[symbol].is_defined()
        {
            // Every instruction that is left out gets an error on its own line.
            self.program.symbols[symbol].blamed = false;
            return self.program.explain(fault, Stage::Reading, span);
        }
        problem
    }

    /// What the encoder takes for an unknown mnemonic may be a misspelled macro.
    fn with_macro_hint(&self, problem: Problem, mnemonic: &Name) -> Problem {
        let details = problem.clone().into_details();
        let is_unexplained = details.span == mnemonic.span && details.hint.is_none();
        match is_unexplained.then(|| gcn_isa::closest(&mnemonic.to_string(), self.macros.names())).flatten() {
            Some(close) => problem.with_hint(format!("did you mean the macro `{close}`?")),
            None => problem,
        }
    }

    fn add_operand_fixup(&mut self, fixup: &gcn_isa::Fixup, instruction: Point, column: usize, bytes: &[u8]) {
        let field = match fixup.kind {
            FixupKind::Branch => Field::Branch,
            FixupKind::Literal32 => Field::Literal(4),
            FixupKind::Literal64 => Field::Literal(8),
        };
        let place = self.input.place(column + fixup.span.start..column + fixup.span.end);
        let point = Point { bytes: instruction.bytes + u64::from(fixup.offset), ..instruction };
        self.fixups.push(Fixup { point, field, value: fixup.expression, place });
        // The fault is in SOPP branches, not in `s_call_b64` and the other SOPK ones.
        let is_sopp_branch = field == Field::Branch && matches!(bytes, [_, _, 0x80..=0xff, 0xbf]);
        if is_sopp_branch && self.program.target.is_some_and(|target| target.processor().has(Feature::Branch3fBug)) {
            self.add_gap(GapKind::BranchPad(fixup.expression), Filler::Nops, place);
        }
    }
}

fn shifted(problem: Problem, by: usize) -> Problem {
    let details = problem.into_details();
    let moved = Problem::new(details.span.start + by..details.span.end + by, details.message);
    details.hint.into_iter().fold(moved, Problem::with_hint)
}
