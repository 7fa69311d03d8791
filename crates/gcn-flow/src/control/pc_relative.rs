//! Finds the addresses that code computes from its own: references to data, calls and long branches.
//!
//! ```text
//! s_getpc_b64 s[4:5]            s_getpc_b64 s[4:5]             s_get_pc_i64 s[4:5]
//! s_add_u32   s4, s4, LOW       s_add_i32   s6, LOW, 4         s_add_nc_u64 s[4:5], s[4:5], WHOLE
//! s_addc_u32  s5, s5, HIGH      s_add_u32   s4, s4, s6
//!                               s_addc_u32  s5, s5, 0          s_add_pc_i64 WHOLE
//! ```

use super::pc_sums::{Carrier, Part, Term, Terms, scalar};
use crate::instruction::stream::{Placed, decode_range};
use gcn_isa::{Access, Decoder, Family, Flow, Instruction, Name, Op, OperandValue};

/// How many instructions after `s_getpc_b64` are searched, which keeps the time linear.
const WINDOW: usize = 64;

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
    let address = match instruction.op().family() {
        Family::GetPc => follow(decoder, code, start),
        Family::AddPc => added_to_pc(instruction, start),
        _ => return None,
    };
    Some(address.unwrap_or(PcUse::Unknown))
}

fn added_to_pc(instruction: &Instruction, start: &Placed) -> Option<PcUse> {
    instruction.literal()?;
    let distance = instruction.operand(Name::Src0)?.constant?;
    let carriers = vec![Carrier { offset: start.offset, part: Part::Whole, bias: 0 }];
    let target = (start.end() as i64).wrapping_add(distance as i64);
    Some(PcUse::Address(PcRelative { target, carriers, pair: None, end: start.end() }))
}

fn touches(instruction: &Instruction, register: u16, access: Access) -> bool {
    let mut operands = instruction.operands().filter(|it| it.access == access || it.access == Access::ReadWrite);
    operands.any(|it| matches!(it.value, OperandValue::Registers(registers) if registers.overlaps(scalar(register))))
}

fn first_register(instruction: &Instruction, name: Name) -> Option<u16> {
    match instruction.operand(name)?.value {
        OperandValue::Registers(registers) => Some(registers.first),
        _ => None,
    }
}

/// `None` if the program counter goes anywhere but into one sum or into prefetches.
fn follow(decoder: Decoder, code: &[u8], start: &Placed) -> Option<PcUse> {
    let pair = first_register(start.instruction.as_ref()?, Name::Sdst)?;
    let mut terms = Terms::with_pc_in(pair);
    // The words of the program counter that have yet to go into the sum.
    let mut pending = pair..pair + 2;
    let mut is_prefetched = false;
    for placed in decode_range(decoder, code, start.end()..code.len()).take(WINDOW).take_while(Placed::falls_through) {
        let Some(instruction) = &placed.instruction else { break };
        let written = terms.advance(instruction, placed.offset);
        let touches_pending = |access| pending.clone().any(|register| touches(instruction, register, access));
        let has_low_sum = pending.start != pair;
        match written.last() {
            Some(&(register, Term::SumHigh(low, high))) => {
                let distance = i64::from(high.bits) << 32 | i64::from(low.bits);
                let mut carriers = vec![low.carrier];
                carriers.extend(high.offset.map(|offset| Carrier { offset, part: Part::High, bias: 0 }));
                let pair = register.checked_sub(1).filter(|&first| terms.get(scalar(first)) == Term::SumLow(low));
                let target = (start.end() as i64).wrapping_add(distance);
                return Some(PcUse::Address(PcRelative { target, carriers, pair, end: placed.end() }));
            }
            Some((_, Term::SumLow(_))) if !has_low_sum => pending.start += 1,
            _ if written == [(pair + 1, Term::PcHigh)] => {}
            _ if instruction.op() == Op::SPrefetchInst && !has_low_sum => {
                is_prefetched |= first_register(instruction, Name::Sbase) == Some(pair);
            }
            _ if touches_pending(Access::Read) => return None,
            _ if touches_pending(Access::Write) => break,
            _ => {}
        }
    }
    (is_prefetched && pending.start == pair).then_some(PcUse::Prefetch)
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
