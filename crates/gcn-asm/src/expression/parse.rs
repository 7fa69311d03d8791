//! From text to a constant or a formula.

use super::real;
use crate::formula::{Binary, Builtin, FUNCTIONS, Fault, Node, Quotient, Stage, Unary, Value};
use crate::place::Span;
use crate::point::EntryId;
use crate::predefined::{Era, OWN_PREFIX, Predefined, unknown_symbol};
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::symbols::Meaning;
use crate::text::scan::{is_word_byte, word_end};
use crate::text::{Cursor, Name, float, integer};
use gcn_isa::{Dialect, ExprId, Extent, Float, Number};
use gcn_object::RelocationKind;

/// How deep brackets, calls and unary operators may nest.
const MAX_DEPTH: u32 = 256;

const SPECIFIERS: [(&str, RelocationKind); 9] = [
    ("abs32@lo", RelocationKind::ABS32_LO),
    ("abs32@hi", RelocationKind::ABS32_HI),
    ("abs64", RelocationKind::ABS64),
    ("rel32@lo", RelocationKind::REL32_LO),
    ("rel32@hi", RelocationKind::REL32_HI),
    ("rel64", RelocationKind::REL64),
    ("gotpcrel", RelocationKind::GOTPCREL),
    ("gotpcrel32@lo", RelocationKind::GOTPCREL32_LO),
    ("gotpcrel32@hi", RelocationKind::GOTPCREL32_HI),
];

impl Program<'_> {
    /// Reads an integer expression.
    #[inline]
    pub fn expression(&mut self, line: &mut Cursor) -> Result<Value> {
        let start = line.start();
        integral(self.number(line)?, start..line.at)
    }

    /// Reads an expression that may be a float.
    pub fn number(&mut self, line: &mut Cursor) -> Result<Number> {
        let first_node = self.formulas.count();
        let foreign_parts = self.foreign.count();
        let start = line.at;
        let value = self.operation(line, 0, 0)?;
        if matches!(value, Number::Deferred(_)) && line.clone().eat(b'@') {
            self.specify(first_node, line)?;
        }
        if self.foreign.count() != foreign_parts {
            self.foreign.add_value(line.since(Cursor { at: start, ..*line }.start()), value);
        }
        Ok(value)
    }

    /// Gives the specifier of `(x + 4)@rel32@lo` to the symbols that were read from `first_node` on.
    #[cold]
    fn specify(&mut self, first_node: usize, line: &mut Cursor) -> Result {
        let start = line.start();
        let kind = specifier(line)?;
        for node in self.formulas.nodes_from(first_node) {
            match node {
                Node::Symbol(_, own @ None) => *own = kind,
                Node::Symbol(..) => return Err(Problem::new(start..line.at, "the symbol has a specifier already")),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn number_within(&mut self, line: &mut Cursor, extent: Extent) -> Result<Number> {
        match extent {
            Extent::Whole => self.number(line),
            Extent::Primary => self.operand_of_sign(line, 0),
        }
    }

    /// Reads an expression whose value must be known by now.
    pub fn constant(&mut self, line: &mut Cursor) -> Result<i64> {
        let start = line.start();
        let value = self.expression(line)?;
        if let Value::Known(known) = value {
            return Ok(known);
        }
        let known = self.value(value, Stage::Reading);
        let known = known.map_err(|fault| self.explain(fault, Stage::Reading, line.since(start)))?;
        // We know more distances between labels by now than LLVM does.
        self.foreign.add_value(line.since(start), Number::Integer(known));
        Ok(known)
    }

    /// Reads a constant that must be in `range`, and that errors call `what`.
    pub fn constant_in<T>(&mut self, line: &mut Cursor, what: &str, range: std::ops::RangeInclusive<T>) -> Result<T>
    where
        T: TryFrom<i64> + PartialOrd + std::fmt::Display,
    {
        let start = line.start();
        let value = self.constant(line)?;
        T::try_from(value).ok().filter(|value| range.contains(value)).ok_or_else(|| {
            let (least, most) = range.into_inner();
            Problem::new(line.since(start), format!("{what} is {value}, but must be from {least} to {most}"))
        })
    }

    /// A formula for the value that `id` has now or, if it has none, will be given first.
    pub fn refer_to(&mut self, id: EntryId, specifier: Option<RelocationKind>) -> ExprId {
        self.symbols[id].awaited = true;
        self.formulas.add(Node::Symbol(id, specifier))
    }

    /// Reads an expression, and gives its value if what has been read so far decides it.
    pub fn early_value(&mut self, line: &mut Cursor) -> Result<(Value, Span)> {
        let start = line.start();
        let value = self.expression(line)?;
        Ok((self.value(value, Stage::Reading).map_or(value, Value::Known), start..line.at))
    }

    /// Reads operands for as long as the operators between them bind tighter than `floor`.
    #[inline]
    fn operation(&mut self, line: &mut Cursor, floor: u8, depth: u32) -> Result<Number> {
        let plain = if floor == 0 { self.sum_of_products(line.text, line.at) } else { None };
        match plain {
            Some((value, end)) => {
                line.at = end;
                Ok(Number::Integer(value))
            }
            None => self.any_operation(line, floor, depth),
        }
    }

    /// The value and the end of the commonest expressions, such as `v_in+2*3`, read in one loop: decimal numbers and
    /// constants with `+`, `-` and `*`.
    #[inline]
    pub fn sum_of_products(&mut self, text: &[u8], mut at: usize) -> Option<(i64, usize)> {
        let mut sum = 0i64;
        let mut product = 1i64;
        let mut quotient = self.quotient;
        loop {
            let (factor, end) = match *text.get(at)? {
                b'0'..=b'9' => decimal(text, at)?,
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => self.named_constant(text, at, &mut quotient)?,
                b' ' => {
                    at += 1;
                    continue;
                }
                _ => return None,
            };
            (product, at) = (product.wrapping_mul(factor), end);
            loop {
                let next = text.get(at).copied().unwrap_or(b',');
                at += 1;
                match next {
                    b'*' => {}
                    b'+' => (sum, product) = (sum.wrapping_add(product), 1),
                    b'-' => (sum, product) = (sum.wrapping_add(product), -1),
                    b']' | b',' | b':' | b')' | b'a'..=b'z' => {
                        self.quotient = quotient;
                        return Some((sum.wrapping_add(product), end));
                    }
                    b' ' => continue,
                    _ => return None,
                }
                break;
            }
        }
    }

    #[inline(never)]
    fn named_constant(&self, text: &[u8], start: usize, quotient: &mut Quotient) -> Option<(i64, usize)> {
        let end = word_end(text, start);
        let entry = &self.symbols[self.symbols.find(&text[start..end])?];
        *quotient = entry.quotient.max(*quotient);
        match entry.meaning {
            Meaning::Constant(value) => Some((value, end)),
            _ => None,
        }
    }

    #[inline(never)]
    fn any_operation(&mut self, line: &mut Cursor, floor: u8, depth: u32) -> Result<Number> {
        let start = line.start();
        let earlier_quotient = self.quotient;
        let mut left = self.primary(line, depth)?;
        loop {
            let end = line.at;
            let next = Binary::read(&line.text[line.start()..]);
            let Some((operator, length)) = next.filter(|(operator, _)| operator.precedence() > floor) else {
                line.at = end;
                return Ok(left);
            };
            let sign = line.at..line.at + length;
            line.at += length;
            let right = self.operation(line, operator.precedence(), depth)?;
            self.quotient = self.quotient.after(operator, left, right).unwrap_or(earlier_quotient);
            left = match (left, right) {
                (Number::Integer(a), Number::Integer(b)) if let Some(result) = operator.apply(a, b) => {
                    Number::Integer(result)
                }
                (Number::Real(_), _) | (_, Number::Real(_)) => {
                    let result = self.real_operation(operator, [left, right], start..line.at, sign)?;
                    self.foreign.add_value(line.since(start), result)
                }
                _ => {
                    let (left, right) = (integral(left, sign.clone())?, integral(right, sign)?);
                    let node = Node::Binary(operator, self.formulas.of(left), self.formulas.of(right));
                    Number::Deferred(self.formulas.add(node))
                }
            };
        }
    }

    #[inline]
    fn primary(&mut self, line: &mut Cursor, depth: u32) -> Result<Number> {
        match line.peek() {
            Some(b'0'..=b'9') if let Some((value, end)) = decimal(line.text, line.at) => {
                line.at = end;
                Ok(Number::Integer(value))
            }
            Some(b'0'..=b'9') => self.other_number(line),
            Some(byte) if is_word_byte(byte) => self.named(line.word(), line, depth),
            _ => self.punctuated(line, depth),
        }
    }

    /// What follows a unary operator or a bar, where LLVM takes no call.
    fn operand_of_sign(&mut self, line: &mut Cursor, depth: u32) -> Result<Number> {
        let start = line.start();
        let value = self.primary(line, depth)?;
        if matches!(line.text[start..line.at], [b'a'..=b'z', .., b')']) {
            self.foreign.add_value(start..line.at, value);
        }
        Ok(value)
    }

    #[inline(never)]
    fn punctuated(&mut self, line: &mut Cursor, depth: u32) -> Result<Number> {
        let operator = match line.byte(0) {
            _ if depth >= MAX_DEPTH => return Err(too_deep(line)),
            Some(b'"') => return self.symbol(line.name("a symbol")?, line),
            // LLVM has fewer escapes in a character.
            Some(b'\'') if line.byte(1) == Some(b'\\') => {
                let start = line.at;
                let value = character(line)?;
                return Ok(self.foreign.add_value(start..line.at, value));
            }
            Some(b'\'') => return character(line),
            Some(open @ (b'(' | b'[')) => {
                line.at += 1;
                let value = self.operation(line, 0, depth + 1)?;
                return line.expect(if open == b'(' { b')' } else { b']' }).map(|()| value);
            }
            Some(b'+') => None,
            Some(b'-') => Some(Unary::Negate),
            Some(b'~') => Some(Unary::Complement),
            Some(b'!') => Some(Unary::Not),
            _ => return Err(line.expected("an expression")),
        };
        let sign = line.at..line.at + 1;
        line.at += 1;
        let earlier_quotient = self.quotient;
        let operand = self.operand_of_sign(line, depth + 1)?;
        if matches!(operator, Some(Unary::Complement | Unary::Not)) {
            self.quotient = earlier_quotient;
        }
        Ok(match (operator, operand) {
            (None, value) => value,
            (Some(operator), Number::Real(value)) => {
                self.foreign.add_value(line.since(sign.start), real::unary(operator, value, sign)?)
            }
            (Some(operator), Number::Integer(value)) => Number::Integer(operator.apply(value)),
            (Some(operator), Number::Deferred(id)) => Number::Deferred(self.formulas.add(Node::Unary(operator, id))),
        })
    }

    #[inline(never)]
    fn other_number(&mut self, line: &mut Cursor) -> Result<Number> {
        let word = line.word();
        if let Some(value) = integer(word.text) {
            let value = u64::try_from(value).map_err(|_| word.problem(format!("{word} does not fit in 64 bits")))?;
            return Ok(Number::Integer(value as i64));
        }
        if let [digits @ .., direction @ (b'b' | b'f')] = word.text
            && digits.iter().all(u8::is_ascii_digit)
            && let Some(number) = integer(digits).and_then(|number| u64::try_from(number).ok())
        {
            let id = match direction {
                b'f' => Some(self.symbols.forward_numeric(number)),
                _ => self.symbols.backward_numeric(number),
            };
            let id = id.ok_or_else(|| word.problem(format!("no label `{number}:` comes before this")))?;
            let specifier = specifier(line)?;
            return Ok(Number::Deferred(self.refer_to(id, specifier)));
        }
        if !word.text.iter().any(|byte| b".eEpP".contains(byte)) {
            return Err(word.problem(format!("`{word}` is not a number that fits in 64 bits")));
        }
        line.at = word.span.start;
        real_constant(line)
    }

    #[inline(never)]
    fn named(&mut self, name: Name, line: &mut Cursor, depth: u32) -> Result<Number> {
        match name.text {
            b"." => {
                let here = self.symbols.mark(self.sections.here());
                Ok(Number::Deferred(self.refer_to(here, None)))
            }
            [b'.', b'0'..=b'9', rest @ ..] if rest.iter().all(|byte| b"0123456789eE".contains(byte)) => {
                line.at = name.span.start;
                real_constant(line)
            }
            _ if line.clone().eat(b'(') => self.call(name, line, depth),
            _ => self.symbol(name, line),
        }
    }

    #[inline]
    fn symbol(&mut self, name: Name, line: &mut Cursor) -> Result<Number> {
        let id = self.symbols.intern(&name.unescaped());
        let specifier = specifier(line)?;
        self.quotient = self.quotient.max(self.symbols[id].quotient);
        let fault = match self.symbols[id].meaning {
            Meaning::Constant(value) if specifier.is_none() => {
                if is_own(&name) {
                    self.foreign.add_value(name.span, Number::Integer(value));
                }
                return Ok(Number::Integer(value));
            }
            Meaning::Real(bits) if specifier.is_none() => {
                self.has_made_float = true;
                return Ok(self.foreign.add_value(name.span, Number::Real(f64::from_bits(bits))));
            }
            Meaning::Predefined(symbol) => match self.quantity(symbol.quantity) {
                Some(value) => {
                    self.registers.were_read |= symbol.quantity.counts_registers();
                    if self.foreign.is_kept() && (is_own(&name) || !self.llvm_agrees_on(symbol)) {
                        self.foreign.add_value(name.span.start..line.at, Number::Integer(value));
                    }
                    return Ok(Number::Integer(value));
                }
                None => Fault::NoTarget,
            },
            Meaning::Poisoned => Fault::Reported,
            Meaning::Undefined
                if self.knows_infinity
                    && let Some(value) = real::named(name.text) =>
            {
                return Ok(Number::Real(value));
            }
            Meaning::Undefined if is_own(&name) => return Err(unknown_symbol(&name)),
            _ => {
                self.symbols[id].is_named_directly = true;
                return Ok(Number::Deferred(self.refer_to(id, specifier)));
            }
        };
        Err(self.explain(fault, Stage::Reading, name.span))
    }

    /// Whether llvm-mc has a symbol of its own with the same value.
    fn llvm_agrees_on(&self, symbol: Predefined) -> bool {
        let is_defined = match symbol.era {
            Era::Both => !self.target.llvm_is_before(Dialect::Llvm19),
            era => (era == Era::Modern) == self.target.is_modern(),
        };
        is_defined && !(symbol.quantity.counts_registers() && self.foreign.may_hide_registers)
    }

    #[inline(never)]
    fn call(&mut self, name: Name, line: &mut Cursor, depth: u32) -> Result<Number> {
        let function = name.choose("function", &FUNCTIONS)?;
        if depth >= MAX_DEPTH {
            return Err(too_deep(line));
        }
        line.expect(b'(')?;
        let earlier_quotient = self.quotient;
        let mut arguments = vec![self.operation(line, 0, depth + 1)?];
        while line.eat(b',') {
            arguments.push(self.operation(line, 0, depth + 1)?);
        }
        line.expect(b')')?;
        if matches!(function, Builtin::Or) {
            self.quotient = earlier_quotient;
        }
        let counts = function.argument_counts();
        if !counts.is_empty() && !counts.contains(&arguments.len()) {
            let counts = counts.iter().map(usize::to_string).collect::<Vec<_>>().join(" or ");
            return Err(name.problem(format!("`{name}` takes {counts} arguments, not {}", arguments.len())));
        }
        let span = name.span.start..line.at;
        let value = self.apply(function, &arguments, span.clone())?;
        let has_float = arguments.iter().any(|argument| matches!(argument, Number::Real(_)));
        if self.foreign.is_kept() && (has_float || self.target.llvm_is_before(function.first_release(arguments.len())))
        {
            self.foreign.add_value(span, value);
        }
        Ok(value)
    }

    fn apply(&mut self, function: Builtin, arguments: &[Number], span: Span) -> Result<Number> {
        let Ok(values) = arguments.iter().map(|&it| integral(it, span.clone())).collect::<Result<Vec<_>>>() else {
            return self.real_call(function, arguments, span);
        };
        let known = |argument: &Value| if let Value::Known(value) = *argument { Some(value) } else { None };
        if let Some(constants) = values.iter().map(known).collect::<Option<Vec<_>>>()
            && let Ok(value) = function.apply(&constants, self.target.processor())
        {
            return Ok(Number::Integer(value));
        }
        Ok(Number::Deferred(self.formulas.add_call(function, &values)))
    }
}

#[inline]
fn is_own(name: &Name) -> bool {
    name.text.starts_with(OWN_PREFIX.as_bytes())
}

/// The value and the end of a plain decimal number, as nearly all are. `start` is at a digit.
#[inline(always)]
fn decimal(text: &[u8], start: usize) -> Option<(i64, usize)> {
    const MOST_DIGITS: usize = 18;
    let mut value = i64::from(text[start] - b'0');
    let mut end = start + 1;
    loop {
        match text.get(end) {
            // A leading zero makes it octal.
            Some(digit @ b'0'..=b'9') if value != 0 && end - start < MOST_DIGITS => {
                (value, end) = (value * 10 + i64::from(digit - b'0'), end + 1)
            }
            Some(&byte) if is_word_byte(byte) => return None,
            _ => return Some((value, end)),
        }
    }
}

#[inline]
fn specifier(line: &mut Cursor) -> Result<Option<RelocationKind>> {
    if line.byte(0) != Some(b'@') {
        return Ok(None);
    }
    line.at += 1;
    let start = line.at;
    let text = line.take_while(|byte| is_word_byte(byte) || byte == b'@');
    let found = SPECIFIERS.iter().find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(text));
    let unknown = || Name { text, span: start..line.at }.unknown("relocation specifier", SPECIFIERS.map(|row| row.0));
    found.map(|&(_, kind)| Some(kind)).ok_or_else(unknown)
}

fn real_constant(line: &mut Cursor) -> Result<Number> {
    let start = line.at;
    real::finite(f64::from_bits(float(line, Float::Double)?), start..line.at)
}

#[inline]
fn integral(number: Number, span: Span) -> Result<Value> {
    match number {
        Number::Integer(value) => Ok(Value::Known(value)),
        Number::Deferred(id) => Ok(Value::Deferred(id)),
        Number::Real(value) => Err(real::not_an_integer(value, span)),
    }
}

fn character(line: &mut Cursor) -> Result<Number> {
    line.at += 1;
    let byte = match line.byte(0) {
        Some(b'\\') => line.escape()?,
        Some(byte) => {
            line.at += 1;
            byte
        }
        None => return Err(line.expected("a character")),
    };
    line.expect(b'\'').map(|()| Number::Integer(byte.into()))
}

fn too_deep(line: &Cursor) -> Problem {
    Problem::new(line.at..line.at + 1, format!("the expression nests more than {MAX_DEPTH} deep"))
}
