//! What the table says of each operation, and what a decoded instruction says of its operands.

use crate::{decode, every_form};
use gcn_isa::{Access, Atomic, Condition, Direction, Family, Flags, Flow, Instruction, Name, Op, Pipeline, Portion};
use gcn_isa::{Signs, Space, Unit};
use std::collections::{BTreeSet, HashSet};

/// The names of the instructions for which `holds` does not.
fn offenders(holds: impl Fn(&Instruction) -> bool) -> BTreeSet<&'static str> {
    let operations = every_form().flat_map(|instruction| instruction.operations());
    operations.filter(|operation| !holds(operation)).map(|operation| operation.mnemonic()).collect()
}

#[test]
fn every_operation_has_a_form_that_decodes_to_it() {
    let found: HashSet<_> = every_form().map(|instruction| instruction.op()).collect();
    assert_eq!(Op::all().filter(|op| !found.contains(op)).collect::<Vec<_>>(), []);
}

#[test]
fn a_destination_that_is_read_is_tied_or_partial() {
    let says_why = |operation: &Instruction| {
        let is_read = operation.operands().any(|it| !it.implicit && it.access == Access::ReadWrite);
        let has_flag = operation.op().has(Flags::TIED | Flags::PARTIAL);
        matches!(operation.op().family(), Family::Atomic(_)) || is_read == has_flag
    };
    assert_eq!(offenders(says_why), BTreeSet::new());
}

#[test]
fn a_memory_instruction_says_what_it_does_to_memory() {
    let is_complete = |operation: &Instruction| {
        use Family::*;
        let op = operation.op();
        match (operation.space(), operation.memory()) {
            (None, _) => !matches!(op.family(), Load | Store | Atomic(_) | Sample | IntersectRay | Prefetch),
            (Some(_), None) => matches!(
                op.family(),
                Cache(_)
                    | Prefetch
                    | Probe
                    | ControlTensor
                    | WaveSync
                    | PermuteLanes
                    | RayStack
                    | QueryImage
                    | Clock
                    | GetRegister
                    | Nop
            ),
            (_, Some(access)) => access.bytes.is_some() || op.has(Flags::FORMATTED) || operation.unit() == Unit::Image,
        }
    };
    assert_eq!(offenders(is_complete), BTreeSet::new());
}

#[test]
fn the_bytes_of_an_access_fill_its_registers() {
    let agrees = |operation: &Instruction| {
        let Some(access) = operation.memory() else { return true };
        let data = [Name::Vdst, Name::Vdata, Name::Sdata, Name::Data0].into_iter().find_map(|it| operation.operand(it));
        let (Some(bytes), Some(gcn_isa::OperandValue::Registers(data))) = (access.bytes, data.map(|it| it.value))
        else {
            return true;
        };
        let has_two_results = operation.field(Name::Offset1).is_some() && operation.field(Name::Vdst).is_some();
        let has_two_values = access.direction == Direction::Atomic(Atomic::CompareSwap)
            && operation.unit() != Unit::Ds
            && operation.field(Name::Vdst).is_none();
        u16::from(data.count) == bytes.div_ceil(4) << u8::from(has_two_results || has_two_values)
    };
    assert_eq!(offenders(agrees), BTreeSet::new());
}

#[test]
fn a_branch_has_the_condition_that_it_reads() {
    let agrees = |operation: &Instruction| {
        let reads = |name| operation.operand(name).is_some();
        match operation.op().family() {
            Family::Branch(Condition::Always) => matches!(operation.flow(), Flow::Jump(_)),
            Family::Branch(Condition::SccSet | Condition::SccClear) => reads(Name::Scc),
            Family::Branch(Condition::VccZero | Condition::VccNonzero) => reads(Name::Vcc),
            Family::Branch(Condition::ExecZero | Condition::ExecNonzero) => reads(Name::Exec),
            Family::Branch(_) => operation.flow() != Flow::Next,
            _ => !matches!(operation.flow(), Flow::Jump(_) | Flow::ConditionalJump(_)),
        }
    };
    assert_eq!(offenders(agrees), BTreeSet::new());
}

#[test]
fn a_matrix_operation_has_the_shape_in_its_name_and_a_pipeline() {
    let agrees = |operation: &Instruction| match operation.op().family() {
        Family::Matrix(m, n, k) => {
            let after = operation.mnemonic().split_once(&format!("_{m}x{n}x{k}")).map(|parts| parts.1);
            after.is_some_and(|rest| !rest.starts_with(char::is_numeric)) && operation.pipeline().is_some()
        }
        family => operation.unit() != Unit::Matrix || family == Family::LoadScales,
    };
    assert_eq!(offenders(agrees), BTreeSet::new());
    assert_eq!(decode("gfx90a", "v_mfma_f32_32x32x2f32 a[0:15], v0, v1, 0").pipeline(), Some(Pipeline::Xdl));
    assert_eq!(decode("gfx942", "v_mfma_f32_32x32x2f32 a[0:15], v0, v1, 0").pipeline(), Some(Pipeline::Sgemm));
    assert_eq!(decode("gfx90a", "v_mfma_f64_4x4x4f64 a[0:1], v[0:1], v[2:3], 0").pipeline(), Some(Pipeline::Dgemm));
}

#[test]
fn a_comparison_says_whether_it_writes_exec() {
    let agrees = |operation: &Instruction| {
        let writes_exec = operation.operands().any(|it| it.name == Name::Exec && it.access != Access::Read);
        operation.unit() != Unit::Valu || writes_exec == operation.op().has(Flags::TO_EXEC)
    };
    assert_eq!(offenders(agrees), BTreeSet::new());
}

#[test]
fn an_op_is_the_same_across_renames() {
    assert_eq!(decode("gfx803", "v_add_u32 v0, vcc, v1, v2").op(), Op::VAddCoU32);
    assert_eq!(decode("gfx1100", "v_add_co_u32 v0, vcc_lo, v1, v2").op(), Op::VAddCoU32);
    assert_eq!(decode("gfx900", "v_add_u32 v0, v1, v2").op(), Op::VAddU32);
    assert_eq!(decode("gfx1100", "v_add_nc_u32 v0, v1, v2").op(), Op::VAddU32);
    assert_eq!(decode("gfx1250", "s_get_pc_i64 s[0:1]").op(), Op::SGetpcB64);
}

#[test]
fn a_dual_instruction_is_two_plain_operations() {
    let dual = decode("gfx1100", "v_dual_mov_b32 v0, 0x1234 :: v_dual_add_nc_u32 v1, 5, v2");
    let halves: Vec<_> = dual.operations().map(|half| (half.op(), half.sources().next().unwrap().constant)).collect();
    assert_eq!(halves, [(Op::VMovB32, Some(0x1234)), (Op::VAddU32, Some(5))]);
}

#[test]
fn constants_are_extended_as_the_hardware_extends_them() {
    for (processor, line, bits) in [
        ("gfx900", "s_mov_b64 s[0:1], 0x80000000", 0x8000_0000),
        ("gfx900", "s_mov_b64 s[0:1], -1", u64::MAX),
        ("gfx900", "s_mov_b32 s0, -1", 0xffff_ffff),
        ("gfx900", "s_ashr_i64 s[0:1], -100, s2", -100_i64 as u64),
        ("gfx900", "v_rcp_f64 v[0:1], 2.5", 2.5_f64.to_bits()),
        ("gfx900", "v_rcp_f64 v[0:1], 1.0", 1.0_f64.to_bits()),
        ("gfx900", "v_rcp_f16 v0, 1.0", 0x3c00),
        ("gfx900", "s_movk_i32 s0, 0x8000", 0xffff_8000),
        ("gfx900", "s_cmpk_eq_u32 s0, 0x8000", 0x8000),
        ("gfx1030", "s_mov_b32 s0, null", 0),
        ("gfx1250", "s_mov_b64 s[0:1], 0x123456789", 0x1_2345_6789),
    ] {
        assert_eq!(decode(processor, line).sources().find_map(|it| it.constant), Some(bits), "{line}");
    }
}

#[test]
fn an_operand_has_its_signs_and_its_half() {
    let sum = decode("gfx1100", "v_add_f16 v0.h, -v1.l, |v2.h|");
    let found: Vec<_> = sum.operands().take(3).map(|it| (it.portion, it.signs)).collect();
    let none = Signs::default();
    let (neg, abs) = (Signs { neg: true, ..none }, Signs { abs: true, ..none });
    assert_eq!(found, [(Portion::HighHalf, none), (Portion::LowHalf, neg), (Portion::HighHalf, abs)]);
}

#[test]
fn an_access_has_its_space_direction_and_size() {
    for (line, space, direction, bytes, is_lds_copy) in [
        ("s_buffer_load_dwordx2 s[0:1], s[4:7], 0", Space::Buffer, Direction::Load, Some(8), false),
        ("scratch_store_short off, v0, s0", Space::Scratch, Direction::Store, Some(2), false),
        ("ds_pk_add_f16 v0, v1", Space::Lds, Direction::Atomic(Atomic::Add), Some(4), false),
        ("buffer_load_dword off, s[0:3], 0 lds", Space::Buffer, Direction::Load, Some(4), true),
        ("global_load_lds_ubyte v[0:1], off", Space::Global, Direction::Load, Some(1), true),
        ("buffer_load_format_x v0, off, s[0:3], 0", Space::Buffer, Direction::Load, None, false),
    ] {
        let expected = gcn_isa::MemoryAccess { space, direction, bytes, is_lds_copy };
        assert_eq!(decode("gfx942", line).memory(), Some(expected), "{line}");
    }
}

#[test]
fn an_offset_is_in_bytes_with_its_sign() {
    for (processor, line, offset) in [
        ("gfx600", "s_load_dword s0, s[0:1], 0xff", 0x3fc),
        ("gfx700", "s_load_dword s0, s[0:1], 0x100", 0x400),
        ("gfx803", "s_load_dword s0, s[0:1], 0xfffff", 0xfffff),
        ("gfx900", "s_load_dword s0, s[0:1], s2 offset:-8", -8),
        ("gfx900", "s_load_dword s0, s[0:1], s2", 0),
        ("gfx1030", "global_load_dword v0, v0, s[0:1] offset:-2048", -2048),
        ("gfx1201", "s_load_b32 s0, s[0:1], -0x800000", -0x80_0000),
        ("gfx900", "ds_read_b32 v0, v0 offset:65535", 65535),
    ] {
        assert_eq!(decode(processor, line).offset(), offset, "{line}");
    }
}
