//! The bytes of one `.cfi_*` rule.

use super::registers::dwarf_number;
use crate::text::{Cursor, File, leb128};
use gcn_isa::WaveSize;
use gimli::constants::*;

/// Positive, because the stack grows upward.
pub(super) const DATA_ALIGNMENT: i64 = 4;
pub(super) const PC_REGISTER: u32 = 16;
const DW_CFA_LLVM_DEF_ASPACE_CFA: DwCfa = DwCfa(0x30);

/// LLVM's operations for GPUs follow this one.
const DW_OP_LLVM_USER: u8 = 0xe9;
const OFFSET: u8 = 0x05;
const REGISTER_AT_ENTRY: u8 = 0x07;
const SELECT_BIT_PIECE: u8 = 0x0c;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CfiRule {
    Cfa,
    CfaInAddressSpace,
    CfaRegister,
    CfaOffset,
    AdjustCfaOffset,
    Offset,
    RelativeOffset,
    ValueOffset,
    Register,
    Restore,
    Undefined,
    SameValue,
    RememberState,
    RestoreState,
    Escape,
    /// Saved in two registers.
    RegisterPair,
    /// Saved in lanes of vector registers.
    VectorLanes,
    /// The lanes under a mask are saved in memory.
    VectorOffset,
    /// The lanes under a mask are saved in another register.
    VectorRegister,
}

fn encode(opcode: DwCfa, operands: &[i64]) -> Vec<u8> {
    operation(opcode.0, operands)
}

fn operation(opcode: u8, operands: &[i64]) -> Vec<u8> {
    [opcode].into_iter().chain(operands.iter().flat_map(|&operand| leb128(operand, false, 0))).collect()
}

/// Takes the name of a register, and returns its DWARF number. As in LLVM, those of vector registers are wave64's.
pub(super) fn register_number(line: &mut Cursor) -> Option<i64> {
    let mut ahead = line.clone();
    let numbered = |file, digits: &[u8]| {
        let register = str::from_utf8(digits).ok()?.parse::<u8>().ok()?;
        dwarf_number(file, register.into(), WaveSize::Wave64).map(i64::from)
    };
    let number = match ahead.word().text {
        b"pc" => PC_REGISTER.into(),
        b"exec_lo" => 1,
        b"exec" => 17,
        [b's', digits @ ..] => numbered(File::Scalar, digits)?,
        [b'v', digits @ ..] => numbered(File::Vector, digits)?,
        [b'a', digits @ ..] => numbered(File::Accumulator, digits)?,
        _ => return None,
    };
    *line = ahead;
    Some(number)
}

/// `cfa_offset` is the frame's, which some rules change.
pub(super) fn rule_bytes(
    cfa_offset: &mut i64,
    rule: CfiRule,
    operands: &[i64],
) -> std::result::Result<Vec<u8>, &'static str> {
    use CfiRule::*;
    match (rule, operands) {
        (Cfa | CfaInAddressSpace, &[_, offset, ..]) | (CfaOffset, &[offset]) => *cfa_offset = offset,
        (AdjustCfaOffset, &[change]) => *cfa_offset += change,
        _ => {}
    }
    Ok(match (rule, operands) {
        (Escape, _) => operands.iter().map(|&byte| byte as u8).collect(),
        (Cfa | CfaInAddressSpace | CfaRegister | Offset | RelativeOffset | ValueOffset, [i64::MIN..0, ..])
        | (Register | Restore | Undefined | SameValue, [i64::MIN..0, ..])
        | (Register, [_, i64::MIN..0]) => return Err("a register number cannot be negative"),
        (Cfa, [_, _]) => encode(DW_CFA_def_cfa, operands),
        (CfaInAddressSpace, [_, _, _]) => encode(DW_CFA_LLVM_DEF_ASPACE_CFA, operands),
        (CfaRegister, [_]) => encode(DW_CFA_def_cfa_register, operands),
        (CfaOffset | AdjustCfaOffset, [_]) => encode(DW_CFA_def_cfa_offset, &[*cfa_offset]),
        (Offset | RelativeOffset | ValueOffset, &[register, offset]) => {
            let offset = if rule == RelativeOffset { offset - *cfa_offset } else { offset };
            let factored = offset / DATA_ALIGNMENT;
            let signed = |opcode| [encode(opcode, &[register]), leb128(factored, true, 0)].concat();
            match (rule, register, factored) {
                _ if offset % DATA_ALIGNMENT != 0 => return Err("the offset must be a multiple of 4"),
                (ValueOffset, _, ..0) => signed(DW_CFA_val_offset_sf),
                (ValueOffset, ..) => encode(DW_CFA_val_offset, &[register, factored]),
                (_, _, ..0) => signed(DW_CFA_offset_extended_sf),
                (_, ..64, _) => encode(DwCfa(DW_CFA_offset.0 | register as u8), &[factored]),
                _ => encode(DW_CFA_offset_extended, &[register, factored]),
            }
        }
        (Register, [_, _]) => encode(DW_CFA_register, operands),
        (Restore, &[register @ 0..64]) => vec![DW_CFA_restore.0 | register as u8],
        (Restore, [_]) => encode(DW_CFA_restore_extended, operands),
        (Undefined, [_]) => encode(DW_CFA_undefined, operands),
        (SameValue, [_]) => encode(DW_CFA_same_value, operands),
        (RememberState, []) => vec![DW_CFA_remember_state.0],
        (RestoreState, []) => vec![DW_CFA_restore_state.0],
        (RegisterPair | VectorLanes | VectorOffset | VectorRegister, _) if operands.iter().any(|&it| it < 0) => {
            return Err("an operand cannot be negative");
        }
        (RegisterPair, &[register, low, low_bits, high, high_bits]) => {
            expression(register, &[location(low), piece(low_bits), location(high), piece(high_bits)])
        }
        (VectorLanes, &[register, vector, lane, bits]) if bits % 8 == 0 => {
            expression(register, &[location(vector), extension(OFFSET, &[lane.saturating_mul(bits / 8)])])
        }
        (VectorLanes, &[register, ref lanes @ ..]) if let (lanes @ [_, ..], []) = lanes.as_chunks() => {
            let lane =
                |&[vector, lane, bits]: &[i64; 3]| [location(vector), bit_piece(bits, lane.saturating_mul(bits))];
            expression(register, &lanes.iter().flat_map(lane).collect::<Vec<_>>())
        }
        (VectorOffset, &[register, bits, mask, mask_bits @ ..2048, offset]) => {
            let in_memory = [vec![DW_OP_swap.0], extension(OFFSET, &[offset])].concat();
            expression(register, &[location(register), in_memory, by_mask(bits, mask, mask_bits)])
        }
        (VectorRegister, &[register, copy, bits, mask, mask_bits @ ..2048]) => {
            expression(register, &[location(register), location(copy), by_mask(bits, mask, mask_bits)])
        }
        _ => return Err("wrong number of operands"),
    })
}

fn expression(register: i64, operations: &[Vec<u8>]) -> Vec<u8> {
    let body = operations.concat();
    [encode(DW_CFA_expression, &[register, body.len() as i64]), body].concat()
}

fn location(register: i64) -> Vec<u8> {
    if register < 32 { vec![DW_OP_reg0.0 + register as u8] } else { operation(DW_OP_regx.0, &[register]) }
}

fn piece(bits: i64) -> Vec<u8> {
    if bits % 8 == 0 { operation(DW_OP_piece.0, &[bits / 8]) } else { bit_piece(bits, 0) }
}

fn bit_piece(bits: i64, offset: i64) -> Vec<u8> {
    operation(DW_OP_bit_piece.0, &[bits, offset])
}

fn extension(opcode: u8, operands: &[i64]) -> Vec<u8> {
    [vec![DW_OP_LLVM_USER], operation(opcode, operands)].concat()
}

/// Chooses between two locations, lane by lane, by the value that `mask` had when the function was entered.
fn by_mask(lane_bits: i64, mask: i64, mask_bits: i64) -> Vec<u8> {
    let read = vec![DW_OP_deref_size.0, (mask_bits / 8) as u8];
    [extension(REGISTER_AT_ENTRY, &[mask]), read, extension(SELECT_BIT_PIECE, &[lane_bits, mask_bits])].concat()
}
