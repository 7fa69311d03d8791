//! An instruction's steps must give what its semantics give on plain numbers, however its registers overlap, whichever
//! sources are constants, and whichever lanes run.

use crate::harness::{End, Kernel};
use gcn_isa::{
    Decoder, Family, Instruction, Name, Operand, OperandValue, RegisterFile, Side, Template, Unit, templates,
};
use gcn_semantics::{LaneQuery, Wave, evaluate, has_semantics};

const EXEC: usize = 126;

struct Lane<'e> {
    state: &'e End,
    lane: usize,
}

fn mask(state: &End, first: usize) -> u64 {
    u64::from(state.s[first]) | u64::from(state.s[first + 1]) << 32
}

impl Wave for Lane<'_> {
    type Word = u32;

    fn register(&self, operand: &Operand, index: u8) -> u32 {
        let OperandValue::Registers(registers) = operand.value else { panic!("{operand:?}") };
        let number = usize::from(registers.first) + usize::from(index);
        match registers.file {
            RegisterFile::Scalar => self.state.s[number],
            RegisterFile::Scc => self.state.scc,
            RegisterFile::Vector => self.state.v[number][self.lane],
            RegisterFile::Accumulator => self.state.a[number][self.lane],
        }
    }

    fn ask(&self, query: LaneQuery<u32>) -> u32 {
        match query {
            LaneQuery::OwnBit(mask) => mask.iter().nth(self.lane / 32).unwrap_or(0) >> (self.lane % 32) & 1,
            LaneQuery::CountBelow { mask, side } => {
                let below = (1u64 << self.lane) - 1;
                (mask & (if side == Side::Low { below } else { below >> 32 }) as u32).count_ones()
            }
            LaneQuery::Read { .. } => 0,
        }
    }
}

/// With few registers to choose from, so that they often overlap.
fn instance(template: &Template, random: &mut fastrand::Rng) -> [u8; 24] {
    let mut bits = template.bits;
    for mask in &template.operands {
        let register = 4 + 2 * random.u128(..2);
        let value = match (mask.count_ones(), random.u8(..4)) {
            (9, ..2) => 256 + register,
            (8 | 9, 2) => [128, 129, 159, 160, 161, 193][random.usize(..6)],
            _ => register,
        };
        bits |= value << mask.trailing_zeros() & mask;
    }
    let mut bytes = [0x5a; 24];
    bytes[..4 * usize::from(template.words)].copy_from_slice(&bits.to_le_bytes()[..4 * usize::from(template.words)]);
    bytes
}

fn set_up(random: &mut fastrand::Rng) -> String {
    let mut word = || [0, u32::MAX, 1 << 31, random.u32(..), random.u32(..), random.u32(..64)][random.usize(..6)];
    let mut lines = String::from("s_cmp_lg_u32 0, 1\n");
    for number in 4..10 {
        lines += &format!("s_mov_b32 s{number}, {:#x}\nv_mul_lo_u32 v{number}, v0, s{number}\n", word());
        lines += &format!("v_xor_b32 v{number}, {:#x}, v{number}\n", word());
    }
    let masks = ["vcc_lo", "vcc_hi", "exec_lo", "exec_hi"].map(|name| format!("s_mov_b32 {name}, {:#x}\n", word()));
    lines + &masks.concat()
}

fn check(instruction: &Instruction, before: &End, after: &End, context: &str) {
    let is_scalar = instruction.unit() == Unit::Salu;
    let destination = instruction.operand(if is_scalar { Name::Sdst } else { Name::Vdst });
    for lane in 0..before.v[0].len() {
        let (old, new) = (Lane { state: before, lane }, Lane { state: after, lane });
        let outcome = evaluate(instruction, &old).unwrap();
        let runs = is_scalar || mask(before, EXEC) >> lane & 1 != 0;
        if let (Some(result), Some(destination)) = (outcome.result, &destination) {
            for (index, word) in (0..).zip(result.iter()) {
                let expected = if runs { word } else { old.register(destination, index) };
                assert_eq!(new.register(destination, index), expected, "lane {lane} of {context}");
            }
        }
        let Some(flag) = outcome.flag else { continue };
        let found = match instruction.operand(Name::Sdst).map(|mask| mask.value) {
            _ if is_scalar => after.scc,
            Some(OperandValue::Registers(registers)) => (mask(after, registers.first.into()) >> lane) as u32 & 1,
            _ => (mask(after, EXEC) >> lane) as u32 & 1,
        };
        assert_eq!(found, if runs { flag } else { 0 }, "the flag in lane {lane} of {context}");
    }
}

#[test]
fn gives_the_results_of_the_shared_semantics() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut checked = 0;
    for processor in ["gfx700", "gfx950", "gfx1250"] {
        let mut kernel = Kernel::new(processor, "");
        let decoder = Decoder::new(kernel.target);
        for template in templates(kernel.target.processor()).iter().flat_map(|template| [template; 3]) {
            let bytes = instance(template, &mut random);
            let Ok(instruction) = decoder.decode(&bytes) else { continue };
            let mut text = Vec::new();
            instruction.print(&mut text);
            let text = String::from_utf8(text).unwrap();
            let is_far = |operand: Operand| matches!(operand.value, OperandValue::Registers(it) if it.first >= 128);
            let reads_a_lane = matches!(instruction.op().family(), Family::ReadLane | Family::ReadFirstLane);
            let is_valid = !text.contains("invalid") && !instruction.operands().any(is_far);
            if !is_valid || instruction.is_dual() || reads_a_lane || !has_semantics(&instruction) {
                continue;
            }
            kernel.body = set_up(&mut random);
            let before = kernel.run();
            kernel.body +=
                &format!(".byte {}", Vec::from_iter(bytes[..instruction.size()].iter().map(u8::to_string)).join(","));
            check(&instruction, &before, &kernel.run(), &format!("{text} after\n{}", kernel.body));
            checked += 1;
        }
    }
    assert!(checked > 1500, "{checked}");
}
