//! Finds the addresses that code computes from its own: references to data, calls and long branches.
//!
//! ```text
//! s_getpc_b64 s[4:5]            s_getpc_b64 s[4:5]             s_get_pc_i64 s[4:5]
//! s_add_u32   s4, s4, LOW       s_add_i32   s6, LOW, 4         s_add_nc_u64 s[4:5], s[4:5], WHOLE
//! s_addc_u32  s5, s5, HIGH      s_add_u32   s4, s4, s6
//!                               s_addc_u32  s5, s5, 0          s_add_pc_i64 WHOLE
//! ```

use crate::instruction::stream::{Placed, decode_range};
use gcn_isa::{Access, Decoder, Flow, Instruction, OperandValue, RegisterFile};

/// How many instructions after `s_getpc_b64` are searched, which keeps the time linear.
const WINDOW: usize = 64;

/// Which part of a 64-bit distance a literal holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Low,
    High,
    Whole,
}

/// An instruction whose literal is a part of the distance, less `bias`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Carrier {
    pub offset: usize,
    pub part: Part,
    pub bias: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PcRelative {
    /// The offset that the address stands for. It may lie outside the code.
    pub target: i64,
    pub carriers: Vec<Carrier>,
    /// The first of the two SGPRs that get the address.
    pub pair: Option<u16>,
    /// The offset after the last instruction that computes it.
    pub end: usize,
}

/// What becomes of the program counter that an instruction reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PcUse {
    Address(PcRelative),
    /// Only instruction prefetches use it, so nothing breaks when code moves.
    Prefetch,
    Unknown,
}

/// `None` unless `start` reads the program counter as a number.
pub fn pc_use(decoder: Decoder, code: &[u8], start: &Placed) -> Option<PcUse> {
    let instruction = start.instruction.as_ref()?;
    match instruction.mnemonic() {
        "s_getpc_b64" | "s_get_pc_i64" => Some(follow(decoder, code, start).unwrap_or(PcUse::Unknown)),
        "s_add_pc_i64" => Some(whole_literal(instruction).map_or(PcUse::Unknown, |distance| {
            let carriers = vec![Carrier { offset: start.offset, part: Part::Whole, bias: 0 }];
            let target = (start.end() as i64).wrapping_add(distance);
            PcUse::Address(PcRelative { target, carriers, pair: None, end: start.end() })
        })),
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scalar {
    Register(u16),
    Inline(i64),
    Literal(u32),
    Other,
}

/// The destination and the two sources of a scalar instruction.
fn scalars(instruction: &Instruction) -> [Scalar; 3] {
    let mut operands = instruction.operands().filter(|operand| !operand.implicit).map(|operand| match operand.value {
        OperandValue::Registers(registers) if registers.file == RegisterFile::Scalar => {
            Scalar::Register(registers.first)
        }
        OperandValue::Immediate(value) => Scalar::Inline(value),
        OperandValue::Literal(value) => Scalar::Literal(value as u32),
        _ => Scalar::Other,
    });
    std::array::from_fn(|_| operands.next().unwrap_or(Scalar::Other))
}

fn whole_literal(instruction: &Instruction) -> Option<i64> {
    instruction
        .literal()
        .map(|literal| if literal.size == 8 { literal.value as i64 } else { (literal.value as i32).into() })
}

fn touches(instruction: &Instruction, register: u16, access: Access) -> bool {
    instruction.operands().any(|operand| {
        matches!(operand.value, OperandValue::Registers(registers) if registers.file == RegisterFile::Scalar
            && (registers.first..registers.first + u16::from(registers.count)).contains(&register))
            && (operand.access == access || operand.access == Access::ReadWrite)
    })
}

/// A 32-bit distance that came from a literal.
#[derive(Clone, Copy)]
struct Distance {
    value: i32,
    carrier: Carrier,
}

impl Distance {
    fn new(offset: usize, literal: u32, bias: i64) -> Distance {
        Distance {
            value: (literal as i32).wrapping_add(bias as i32),
            carrier: Carrier { offset, part: Part::Low, bias },
        }
    }
}

/// A distance that waits in a register.
#[derive(Clone, Copy)]
struct Staged {
    register: u16,
    distance: Distance,
    /// The register holds its magnitude, to be subtracted.
    negated: bool,
}

/// What a staged distance is after `instruction`.
fn restage(staged: Option<Staged>, offset: usize, instruction: &Instruction) -> Option<Staged> {
    let fresh =
        |register, literal, bias| Staged { register, distance: Distance::new(offset, literal, bias), negated: false };
    match (instruction.mnemonic(), scalars(instruction), staged) {
        ("s_mov_b32", [Scalar::Register(to), Scalar::Literal(literal), _], _) => Some(fresh(to, literal, 0)),
        ("s_add_i32" | "s_add_co_i32", [Scalar::Register(to), Scalar::Literal(literal), Scalar::Inline(bias)], _) => {
            Some(fresh(to, literal, bias))
        }
        ("s_abs_i32", [Scalar::Register(to), from, _], Some(old)) if from == Scalar::Register(old.register) => {
            Some(Staged { register: to, negated: old.distance.value < 0, ..old })
        }
        _ => staged.filter(|old| !touches(instruction, old.register, Access::Write)),
    }
}

fn follow(decoder: Decoder, code: &[u8], start: &Placed) -> Option<PcUse> {
    let [Scalar::Register(pair), ..] = scalars(start.instruction.as_ref()?) else { return None };
    let (low, high) = (Scalar::Register(pair), Scalar::Register(pair + 1));
    let mut following = decode_range(decoder, code, start.end()..code.len()).take(WINDOW);
    let (mut staged, mut added, mut prefetched) = (None::<Staged>, None::<Distance>, false);

    // The register that has the low word of the sum.
    let mut low_word = Scalar::Other;
    let mut end;
    let (distance, carriers, result) = loop {
        let next = following.next().filter(Placed::falls_through);
        let Some(Placed { offset, instruction: Some(instruction), .. }) = next else {
            return (prefetched && added.is_none()).then_some(PcUse::Prefetch);
        };
        end = offset + instruction.size();
        let [result, first, second] = scalars(&instruction);
        let beside = |register| {
            [(first, second), (second, first)].into_iter().find(|pair| pair.0 == register).map(|pair| pair.1)
        };
        let from_stage = |negated| {
            let staged = staged.filter(|staged| staged.negated == negated);
            staged.filter(|staged| beside(low) == Some(Scalar::Register(staged.register))).map(|staged| staged.distance)
        };
        // The pair that has the whole sum, if this instruction adds the high words.
        let whole = match low_word {
            Scalar::Register(first) if result == Scalar::Register(first + 1) => low_word,
            _ => Scalar::Other,
        };
        if added.is_none() {
            low_word = result;
        } else if matches!(low_word, Scalar::Register(it) if touches(&instruction, it, Access::Write)) {
            low_word = Scalar::Other;
        }
        match (instruction.mnemonic(), added) {
            ("s_add_nc_u64" | "s_add_u64", None) if beside(low).is_some() => {
                break (whole_literal(&instruction)?, vec![Carrier { offset, part: Part::Whole, bias: 0 }], result);
            }
            ("s_add_u32" | "s_add_co_u32", None) if beside(low).is_some() => {
                added = Some(match beside(low)? {
                    Scalar::Literal(literal) => Distance::new(offset, literal, 0),
                    _ => from_stage(false)?,
                });
            }
            ("s_sub_u32" | "s_sub_co_u32", None) if first == low => added = Some(from_stage(true)?),
            ("s_addc_u32" | "s_add_co_ci_u32", Some(Distance { value, carrier })) if beside(high).is_some() => {
                let join = |high: i64| high << 32 | i64::from(value as u32);
                let upper = Carrier { offset, part: Part::High, bias: 0 };
                match beside(high)? {
                    Scalar::Literal(literal) => break (join(literal.into()), vec![carrier, upper], whole),
                    Scalar::Inline(constant) => break (join(constant), vec![carrier], whole),
                    _ => return None,
                }
            }
            ("s_subb_u32" | "s_sub_co_ci_u32", Some(distance)) if (first, second) == (high, Scalar::Inline(0)) => {
                break (distance.value.into(), vec![distance.carrier], whole);
            }
            // GFX12 gives 48 bits of the program counter, which compilers then extend.
            ("s_sext_i32_i16", _) if (result, first) == (high, high) => {}
            ("s_prefetch_inst", None) => prefetched |= result == low,
            _ => {
                let live = if added.is_some() { pair + 1..pair + 2 } else { pair..pair + 2 };
                if live.clone().any(|register| touches(&instruction, register, Access::Read)) {
                    return None;
                }
                if live.clone().any(|register| touches(&instruction, register, Access::Write)) {
                    return (prefetched && added.is_none()).then_some(PcUse::Prefetch);
                }
                staged = restage(staged, offset, &instruction);
            }
        }
    };
    let target = (start.end() as i64).wrapping_add(distance);
    let pair = if let Scalar::Register(pair) = result { Some(pair) } else { None };
    Some(PcUse::Address(PcRelative { target, carriers, pair, end }))
}

impl PcRelative {
    /// The position in `code` of the jump to the address, if that comes before the registers change or control goes
    /// elsewhere. `code` starts with the instruction that reads the program counter.
    pub(super) fn jump_in(&self, code: &[Placed]) -> Option<usize> {
        let Some(register) = self.pair else { return (code.first()?.flow() == Flow::IndirectJump).then_some(0) };
        let (code, first) =
            (&code[..code.len().min(1 + WINDOW)], code.partition_point(|placed| placed.offset < self.end));
        let position = (first..code.len()).find(|&position| code[position].flow() != Flow::Next)?;
        let jump = code[position].instruction.filter(|it| it.flow() == Flow::IndirectJump)?;
        let is_kept = |placed: &Placed| placed.instruction.is_some_and(|it| !touches(&it, register, Access::Write));
        (touches(&jump, register, Access::Read) && code[first..position].iter().all(is_kept)).then_some(position)
    }
}
