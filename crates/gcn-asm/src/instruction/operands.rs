//! The encoder's view of the expression language.

use crate::formula::{Fault, Quotient, Stage, Value};
use crate::place::Span;
use crate::problem::Result;
use crate::program::Program;
use crate::symbols::Meaning;
use crate::text::{Cursor, Registers};
use gcn_isa::{ExprId, Expressions, Extent, Number};

pub(super) struct Operands<'p, 'a> {
    pub program: &'p mut Program<'a>,
    pub stage: Stage,
    /// The last expression that had no value, which explains a refusal.
    pub unknown: Option<(ExprId, Span)>,
    /// Whether the text has more than plain numbers, which the encoder reads itself.
    pub is_used: bool,
    /// The expressions that have computed a float, or taken one from a symbol.
    pub floats: Vec<Span>,
    /// The constants that would be wrong for a float operand.
    pub divisions: Vec<Division>,
}

/// An operand's expression in which integers are divided.
pub(super) struct Division {
    pub span: Span,
    pub quotient: Quotient,
    /// The expression goes on to make a float of the quotient.
    pub is_real: bool,
}

impl<'p, 'a> Operands<'p, 'a> {
    pub fn new(program: &'p mut Program<'a>) -> Operands<'p, 'a> {
        Operands {
            program,
            stage: Stage::Operand,
            unknown: None,
            is_used: false,
            floats: Vec::new(),
            divisions: Vec::new(),
        }
    }

    #[inline]
    fn read(&mut self, line: &mut Cursor, extent: Extent) -> Result<Number> {
        let start = line.at;
        let known_symbols = self.program.symbols.ids().len();
        self.program.has_made_float = false;
        let mut number = self.program.number_within(line, extent);
        if std::mem::take(&mut self.program.registers.were_read) {
            line.at = start;
            number = self.read_after_earlier_operands(line, extent);
        }
        // The encoder may only be trying a form. A name that it keeps is listed by its definition or relocation.
        for entry in self.program.symbols.entries_from(known_symbols) {
            (entry.listed, entry.is_in_operand) = (false, matches!(entry.meaning, Meaning::Label(_)));
        }
        if let Ok(value @ Number::Real(_)) = number {
            // LLVM takes a float only as it stands, and the encoder reads those itself.
            self.program.foreign.add_value(start..line.at, value);
            if self.program.has_made_float {
                self.floats.push(line.since(start));
            }
        }
        let Ok(Number::Deferred(id)) = number else { return number };
        let value = self.program.value(Value::Deferred(id), self.stage);
        self.program.quotient = self.program.quotient.max(self.program.quotient_of(id));
        match value {
            // LLVM knows no distance between labels in an operand.
            Ok(constant) if self.stage == Stage::Reading => {
                return Ok(self.program.foreign.add_value(start..line.at, Number::Integer(constant)));
            }
            Ok(constant) => return Ok(Number::Integer(constant)),
            Err(Fault::NotConstant(_)) => self.unknown = Some((id, start..line.at)),
            Err(fault) => return Err(self.program.explain(fault, self.stage, start..line.at)),
        }
        Ok(Number::Deferred(id))
    }

    #[cold]
    fn note_division(&mut self, text: &[u8], span: Span, number: Number) {
        let quotient = self.program.quotient;
        let is_suspect = match number {
            Number::Integer(bits) => quotient.spoils(bits),
            Number::Real(_) => quotient.is_cut(),
            Number::Deferred(_) => true,
        };
        // A register's index and a modifier's value are integers, whatever the instruction computes with.
        let before = text[..span.start].trim_ascii_end();
        let is_index = before.iter().rfind(|byte| b"[]".contains(byte)) == Some(&b'[');
        if is_suspect && !is_index && !before.ends_with(b":") {
            self.divisions.push(Division { span, quotient, is_real: matches!(number, Number::Real(_)) });
        }
    }

    /// `.amdgcn.next_free_vgpr` and its kin count the registers that their own line has named so far.
    #[cold]
    fn read_after_earlier_operands(&mut self, line: &mut Cursor, extent: Extent) -> Result<Number> {
        let outer = self.program.registers;
        let mut earlier = Vec::new();
        let before = Cursor::new(&line.text[..line.at]);
        Registers::find_all(before, |index| self.program.constant(index).ok(), |registers, _| earlier.push(registers));
        for registers in earlier {
            self.program.registers.add(registers.usage());
        }
        let number = self.program.number_within(line, extent);
        self.program.registers = outer;
        number
    }
}

impl Expressions for Operands<'_, '_> {
    fn evaluate(
        &mut self,
        text: &[u8],
        at: usize,
        extent: Extent,
    ) -> std::result::Result<(Number, usize), gcn_isa::Problem> {
        self.is_used = true;
        let mut line = Cursor { text, at };
        self.program.quotient = Quotient::None;
        let number = self.read(&mut line, extent)?;
        if self.program.quotient != Quotient::None {
            self.note_division(text, line.since(at), number);
        }
        Ok((number, line.at))
    }

    fn quick_integer(&mut self, text: &[u8], at: usize) -> Option<(i64, usize)> {
        self.program.sum_of_products(text, at).inspect(|_| self.is_used = true)
    }
}
