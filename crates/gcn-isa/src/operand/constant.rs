//! Constants: which are inline, and what the literal holds for the others. It all depends on the operand's type.

use super::float::{self, Format};
use super::source::{Signs, set_scalar};
use crate::cursor::small_number;
use crate::matcher::Matcher;
use crate::operation::Operation;
use crate::printer::Printer;
use crate::problem::{Mismatch, Parse};
use crate::schema::{Class, Kind, RegisterSlot, Slot, Traits, Type};
use crate::{Dialect, Extent, Generation, Number, Problem, Processor, rules};

pub const LITERAL: u8 = 255;
pub const LITERAL64: u8 = 254;
const ZERO: u8 = 128;
const FIRST_FLOAT: u8 = 240;

const FLOAT_NAMES: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
/// The inline floats in each format. The last is 1/(2 pi), which GFX8 added.
const F16_FLOATS: [u64; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const BF16_FLOATS: [u64; 9] = [0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22];
const F32_FLOATS: [u64; 9] =
    [0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000, 0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983];
const F64_FLOATS: [u64; 9] = [
    0x3fe << 52,
    0xbfe << 52,
    0x3ff << 52,
    0xbff << 52,
    0x400 << 52,
    0xc00 << 52,
    0x401 << 52,
    0xc01 << 52,
    0x3fc45f306dc9c882,
];

/// What `lit(...)` or `lit64(...)` demands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Demand {
    None,
    Literal,
    Literal64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Constant {
    Inline(u8),
    Word(u32),
    /// The high word of a double whose low word is not 0.
    Truncated(u32),
    DoubleWord(u64),
}

impl Type {
    fn bits(self) -> u32 {
        match self {
            Type::B16 | Type::F16 | Type::Bf16 => 16,
            Type::B64 | Type::I64 | Type::F64 => 64,
            _ => 32,
        }
    }

    fn inline_float(self, index: usize) -> u64 {
        match self {
            Type::F16 | Type::F16x2 => F16_FLOATS[index],
            Type::F16Pair => F16_FLOATS[index] * 0x1_0001,
            Type::Bf16 | Type::Bf16x2 => BF16_FLOATS[index],
            Type::B16 | Type::B32 | Type::F32 => F32_FLOATS[index],
            Type::B64 | Type::I64 | Type::F64 => F64_FLOATS[index],
        }
    }

    /// The value that the operand would have.
    fn convert(self, number: Number) -> Result<u64, &'static str> {
        let round = |format: Format, value| {
            format.round(value).map(u64::from).ok_or("this float is out of the operand's range")
        };
        match (number, self) {
            (Number::Integer(value), _) if self.bits() == 16 && !fits(value, 16) => {
                Err("this value does not fit in 16 bits")
            }
            (Number::Integer(value), _) if self.bits() == 32 && !fits(value, 32) => {
                Err("this value does not fit in 32 bits")
            }
            (Number::Integer(value), Type::F16 | Type::Bf16) => Ok((value as u16).into()),
            // An integer of 32 bits is the high word of a double.
            (Number::Integer(value), Type::F64) if fits(value, 32) && !(-16..=64).contains(&value) => {
                Ok((value as u64) << 32)
            }
            (Number::Integer(value), Type::B64 | Type::I64 | Type::F64) => Ok(value as u64),
            (Number::Integer(value), _) => Ok((value as u32).into()),
            (Number::Real(value), Type::B64 | Type::I64 | Type::F64) => Ok(value.to_bits()),
            // The inline constant is cut short, not rounded, so its name would miss it.
            (Number::Real(0.15915494), Type::Bf16 | Type::Bf16x2) => Ok(BF16_FLOATS[8]),
            (Number::Real(value), Type::Bf16 | Type::Bf16x2) => round(float::BF16, value),
            (Number::Real(value), Type::F16 | Type::F16x2 | Type::F16Pair) => round(float::F16, value),
            (Number::Real(value), Type::B16) => round(float::F16, value).and(round(float::F32, value)),
            (Number::Real(value), _) => round(float::F32, value),
            (Number::Deferred(_), _) => Ok(0),
        }
    }

    fn inline_code(self, processor: Processor, bits: u64) -> Option<u8> {
        let integer = match self {
            Type::F16 | Type::Bf16 => (bits as i16).into(),
            Type::F16Pair if bits >> 16 == bits & 0xffff => (bits as i16).into(),
            Type::B64 | Type::I64 | Type::F64 => bits as i64,
            _ => (bits as i32).into(),
        };
        let code = match integer {
            0..=64 => ZERO + integer as u8,
            -16..0 => ZERO + 64 + integer.unsigned_abs() as u8,
            _ => FIRST_FLOAT + (0..FLOAT_NAMES.len()).find(|&index| self.inline_float(index) == bits)? as u8,
        };
        is_inline(processor, code).then_some(code)
    }
}

impl Operation {
    pub fn refuses_inline(&self) -> bool {
        self.shape.is(Traits::NO_INLINE) && self.target.dialect == Dialect::Llvm24
    }
}

fn fits(value: i64, bits: u32) -> bool {
    (-(1 << (bits - 1))..1 << bits).contains(&value)
}

#[inline]
pub fn is_inline(processor: Processor, code: u8) -> bool {
    matches!(code, 128..=208 | 240..=247) || code == 248 && processor.generation() >= Generation::Gfx8
}

/// An integer's value, or a float's bits.
pub fn inline_value(ty: Type, code: u8) -> i64 {
    match code {
        ..=192 => i64::from(code) - 128,
        193..FIRST_FLOAT => 192 - i64::from(code),
        _ => ty.inline_float(usize::from(code - FIRST_FLOAT)) as i64,
    }
}

/// `folded` are signs that the encoding has no bits for, which change the value instead.
fn choose(
    processor: Processor,
    slot: &RegisterSlot,
    number: Number,
    demand: Demand,
    folded: Signs,
) -> Result<Constant, &'static str> {
    let ty = slot.ty;
    let sign = 1 << (ty.bits() - 1);
    let bits = ty.convert(number)? & !(u64::from(folded.abs) * sign) ^ (u64::from(folded.neg) * sign);
    if demand == Demand::None
        && slot.class.meets(Class::INLINE)
        && let Some(code) = ty.inline_code(processor, bits)
    {
        return Ok(Constant::Inline(code));
    }
    // Beside a constant that is always a 64-bit literal, a source can only share it.
    if slot.class.meets(Class::LITERAL64) && !slot.class.meets(Class::LITERAL) {
        return literal_value(Kind::Constant(ty), number, demand).map(Constant::DoubleWord);
    } else if !slot.class.meets(Class::LITERAL) {
        return Err("this operand cannot be a literal here; only inline constants fit, such as -16 to 64 and 1.0");
    }
    let has_room = slot.class.meets(Class::LITERAL64);
    match (ty, number, demand) {
        (Type::B64 | Type::I64, Number::Real(_), _) => Err("a 64-bit integer operand takes no float but an inline one"),
        (_, _, Demand::Literal64) if !has_room => Err("this operand cannot be a 64-bit literal"),
        (_, Number::Integer(value), Demand::Literal64) => Ok(Constant::DoubleWord(value as u64)),
        (_, _, Demand::Literal64) => Ok(Constant::DoubleWord(bits)),
        (Type::B64 | Type::I64, Number::Integer(value), Demand::None) if has_room && !(0..1 << 31).contains(&value) => {
            Ok(Constant::DoubleWord(bits))
        }
        (Type::B64 | Type::I64 | Type::F64, Number::Integer(value), _) if fits(value, 32) => {
            Ok(Constant::Word(value as u32))
        }
        (Type::F64, _, Demand::None) if has_room && bits as u32 != 0 => Ok(Constant::DoubleWord(bits)),
        (Type::F64, Number::Real(_), _) if bits as u32 != 0 => Ok(Constant::Truncated((bits >> 32) as u32)),
        (Type::F64, Number::Real(_), _) => Ok(Constant::Word((bits >> 32) as u32)),
        (Type::F64, _, Demand::None) if processor.generation() >= Generation::Gfx12_5 && bits as u32 == 0 => {
            Ok(Constant::Word((bits >> 32) as u32))
        }
        (Type::B64 | Type::I64 | Type::F64, ..) => Err("this value does not fit in a 32-bit literal"),
        _ => Ok(Constant::Word(bits as u32)),
    }
}

fn parse_number(matcher: &mut Matcher, extent: Extent) -> Parse<(Number, Demand)> {
    let mut demand = Demand::None;
    if matcher.cursor.peek() == b'l' {
        if matcher.cursor.eat_pair("lit", b'(') {
            demand = Demand::Literal;
        } else if matcher.cursor.eat_pair("lit64", b'(') {
            demand = Demand::Literal64;
        }
        if demand != Demand::None && !matcher.is_at_expression() {
            return Err(Mismatch::new(matcher.cursor.operand(), "expected a constant"));
        }
    }
    let number = matcher.number(if demand == Demand::None { extent } else { Extent::Whole })?;
    if demand != Demand::None {
        matcher.cursor.expect(b')')?;
    }
    Ok((number, demand))
}

/// The commonest constants, which are inline for every type: 0 to 64. Returns whether one stood here.
#[inline(always)]
pub fn parse_plain(matcher: &mut Matcher, slot: &Slot, register: &RegisterSlot) -> bool {
    let text = matcher.cursor.rest();
    let Some((value @ ..=64, rest @ ([] | [b',', ..]))) = small_number(text) else { return false };
    let is_allowed = register.class.meets(Class::INLINE) && !matcher.operation.shape.is(Traits::NO_INLINE);
    if is_allowed {
        matcher.cursor.advance(text.len() - rest.len());
        set_scalar(matcher, slot, register, u16::from(ZERO) + value);
    }
    is_allowed
}

/// Reads a constant in the place of a register. Returns the signs that still need their bits set.
pub fn parse_source(
    matcher: &mut Matcher,
    slot: &Slot,
    register: &RegisterSlot,
    signs: Signs,
    extent: Extent,
) -> Parse<Signs> {
    let start = matcher.cursor.at;
    let (mut number, mut demand) = parse_number(matcher, extent)?;
    if demand == Demand::None && matcher.operation.refuses_inline() {
        demand = Demand::Literal;
    }
    let span = matcher.cursor.since(start);
    if let (Dialect::Llvm16, Type::B16, Number::Real(_)) = (matcher.operation.target.dialect, register.ty, number) {
        number = Number::Integer(Type::F16.convert(number).map_err(|why| Mismatch::new(span.clone(), why))? as i64);
    }
    if let Number::Deferred(expression) = number {
        // A literal is only a part of a 64-bit value before gfx1250, and the value decides which.
        let is_whole = register.ty.bits() == 32
            || register.ty.bits() == 64 && matcher.operation.generation() >= Generation::Gfx12_5;
        if !register.class.meets(Class::LITERAL) || !is_whole || signs != Signs::default() {
            return Err(matcher.unknown_value(start));
        }
        let is_wide = register.class.meets(Class::LITERAL64) && demand != Demand::Literal;
        matcher.scalar_reads.add(LITERAL.into(), register.ty.bits().div_ceil(32) as u8, matcher.index);
        matcher.set(slot.field, if is_wide { LITERAL64 } else { LITERAL }.into());
        return matcher.defer_literal(expression, if is_wide { 8 } else { 4 }, span).map(|()| signs);
    }
    let is_float =
        matches!((register.ty, number), (Type::F16 | Type::Bf16 | Type::F32, _) | (Type::F64, Number::Real(_)));
    let processor = matcher.operation.processor();
    // In a dual instruction, a sign on an inline constant asks for the three-word form.
    let keeps_sign = || {
        matcher.operation.shape.is(Traits::PARTNER | Traits::SECOND)
            && matches!(choose(processor, register, number, demand, Signs::default()), Ok(Constant::Inline(_)))
    };
    let folds = is_float
        && (signs.neg || signs.abs)
        && !signs.sext
        && !register.neg.exists()
        && register.class.meets(Class::LITERAL)
        && !keeps_sign();
    let (folded, unset) = if folds { (signs, Signs::default()) } else { (Signs::default(), signs) };
    let constant = choose(processor, register, number, demand, folded);
    let code = match constant.map_err(|why| Mismatch::new(span.clone(), why))? {
        Constant::Inline(code) => {
            if let Some((message, hint)) =
                rules::inline_bf16_warning(&matcher.operation, register.ty).filter(|_| code >= FIRST_FLOAT)
            {
                matcher.warning = Some(Problem::new(span, message).with_hint(hint));
            }
            code
        }
        Constant::Word(word) => {
            if matches!((register.ty, number), (Type::B16, Number::Real(_))) {
                let message =
                    format!("this becomes an f32, of which the operand takes the low half: {:#x}", word as u16);
                matcher.warning = Some(
                    Problem::new(span.clone(), message)
                        .with_hint("write the 16 bits as an integer, or pass `--syntax=llvm-16` for an f16"),
                );
            }
            matcher.set_literal(word.into(), 4, span).map(|()| LITERAL)?
        }
        Constant::Truncated(word) => {
            let rounded = f64::from_bits(u64::from(word) << 32);
            let message = format!("a literal holds only the high 32 bits of a double, so this is {rounded}");
            matcher.warning = Some(Problem::new(span.clone(), message));
            matcher.set_literal(word.into(), 4, span).map(|()| LITERAL)?
        }
        Constant::DoubleWord(value) => matcher.set_literal(value, 8, span).map(|()| LITERAL64)?,
    };
    if code >= LITERAL64 {
        matcher.scalar_reads.add(LITERAL.into(), register.ty.bits().div_ceil(32) as u8, matcher.index);
    }
    set_scalar(matcher, slot, register, code.into());
    Ok(unset)
}

/// The value of an operand that is always a literal.
fn literal_value(kind: Kind, number: Number, demand: Demand) -> Result<u64, &'static str> {
    match (kind, number) {
        (Kind::WideOffset, Number::Integer(..0)) => Err("this offset cannot be negative"),
        (Kind::WideOffset | Kind::RegisterValue, Number::Real(_)) => Err("expected an integer, not a float"),
        (Kind::Constant(Type::F64), Number::Integer(value)) if fits(value, 32) && demand != Demand::Literal64 => {
            Ok((value as u64) << 32)
        }
        (Kind::Constant(Type::F64), Number::Integer(value)) => Ok(value as u64),
        (Kind::Constant(Type::F16), Number::Integer(_)) => Type::B16.convert(number),
        (Kind::Constant(ty), _) => ty.convert(number),
        _ => Type::B32.convert(number),
    }
}

pub fn parse_literal(matcher: &mut Matcher, slot: &'static Slot) -> Parse<()> {
    let start = matcher.cursor.at;
    if !matcher.is_at_expression() {
        return Err(matcher.expected(slot, start));
    }
    let (number, demand) = parse_number(matcher, Extent::Whole)?;
    let (span, size) = (matcher.cursor.since(start), if slot.kind == Kind::Constant(Type::F64) { 8 } else { 4 });
    matcher.scalar_reads.add(LITERAL.into(), size / 4, matcher.index);
    match number {
        Number::Deferred(_) if matches!(slot.kind, Kind::Constant(Type::F16) | Kind::WideOffset) => {
            Err(matcher.unknown_value(start))
        }
        Number::Deferred(expression) => matcher.defer_literal(expression, size, span),
        _ => {
            let value = literal_value(slot.kind, number, demand).map_err(|why| Mismatch::new(span.clone(), why))?;
            matcher.set_literal(value, size, span)
        }
    }
}

pub fn print_inline(printer: &mut Printer, ty: Type, code: u8) {
    match code {
        // A float would mean the low half alone.
        FIRST_FLOAT.. if ty == Type::F16Pair => printer.hex(inline_value(ty, code) as u64),
        248 if ty.bits() == 64 => printer.text("0.15915494309189532"),
        FIRST_FLOAT.. => printer.text(FLOAT_NAMES[usize::from(code - FIRST_FLOAT)]),
        _ => printer.signed(inline_value(ty, code), Printer::decimal),
    }
}

/// Prints the first spelling that `gives_literal` accepts. Only a 16-bit operand can have none.
fn print_spelling(printer: &mut Printer, gives_literal: impl Fn(Number, Demand) -> bool) {
    if let Some(expression) = printer.expression {
        return printer.bytes(expression);
    }
    let literal = printer.operation.literal();
    let (unsigned, signed) = (Number::Integer(literal as i64), Number::Integer((literal as i32).into()));
    let (high_word, single) = (Number::Integer((literal >> 32) as i64), f32::from_bits(literal as u32));
    let likeliest = match printer.operation.trailer_size {
        8 if literal >> 32 == 0 => (unsigned, Demand::Literal64),
        8 if literal as u32 == 0 => (high_word, Demand::None),
        _ => (unsigned, Demand::None),
    };
    let numbers = [unsigned, signed, Number::Real(single.into())].into_iter();
    let others =
        numbers.flat_map(|number| [Demand::None, Demand::Literal, Demand::Literal64].map(|demand| (number, demand)));
    let mut spellings = [likeliest].into_iter().chain(others);
    let (number, demand) = spellings.find(|&(number, demand)| gives_literal(number, demand)).unwrap_or_else(|| {
        printer.stray_trailer[0] = literal as u32 & 0xffff_0000;
        (Number::Integer(literal as i64 & 0xffff), Demand::Literal)
    });
    printer.text(["", "lit(", "lit64("][demand as usize]);
    match number {
        Number::Integer(value) if literal >> 32 == 0 => printer.signed(value, Printer::hex),
        Number::Integer(value) => printer.hex(value as u64),
        Number::Real(value) => printer.text(&format!("{value:?}")),
        Number::Deferred(_) => {}
    }
    printer.text(if demand == Demand::None { "" } else { ")" });
}

pub fn print_source_literal(printer: &mut Printer, register: &RegisterSlot) {
    let operation = &printer.operation;
    let (processor, literal) = (operation.processor(), operation.literal());
    let wanted =
        if operation.trailer_size == 8 { Constant::DoubleWord(literal) } else { Constant::Word(literal as u32) };
    if let Some(expression) =
        printer.expression.filter(|_| register.class.meets(Class::LITERAL64) && operation.trailer_size == 4)
    {
        return [b"lit(", expression, b")"].into_iter().for_each(|part| printer.bytes(part));
    }
    if !register.class.meets(Class::INLINE)
        && printer.expression.is_none()
        && let Some(code @ ..FIRST_FLOAT) = register.ty.inline_code(processor, literal)
    {
        return print_inline(printer, register.ty, code);
    }
    print_spelling(printer, |number, demand| {
        choose(processor, register, number, demand, Signs::default()) == Ok(wanted)
    });
}

pub fn print_literal(printer: &mut Printer, slot: &Slot) {
    let literal = printer.operation.literal();
    match Type::B32.inline_code(printer.operation.processor(), literal) {
        Some(code @ ..FIRST_FLOAT) if slot.kind == Kind::RegisterValue => print_inline(printer, Type::B32, code),
        _ => print_spelling(printer, |number, demand| {
            // A small offset would go into the instruction's own word.
            let stays_literal = slot.kind != Kind::WideOffset || literal > 0xff || demand == Demand::Literal;
            stays_literal && literal_value(slot.kind, number, demand) == Ok(literal)
        }),
    }
}
