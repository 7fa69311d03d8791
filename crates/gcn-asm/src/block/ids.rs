//! The code that takes one ID out of the registers that the hardware packs it into.

use crate::text::Registers;

/// From `v0`, where each dimension has ten bits.
pub(super) fn workitem(into: Registers, dimension: u16) -> String {
    match dimension {
        0 => format!("v_and_b32 {into}, 0x3ff, v0"),
        _ => format!("v_bfe_u32 {into}, v0, {}, 10", 10 * dimension),
    }
}

/// From the trap temporaries of GFX12 and later. In a cluster, that is the cluster's ID.
pub(super) fn workgroup(into: Registers, dimension: u16) -> String {
    match dimension {
        0 => format!("s_mov_b32 {into}, ttmp9"),
        1 => format!("s_and_b32 {into}, ttmp7, 0xffff"),
        _ => format!("s_lshr_b32 {into}, ttmp7, 16"),
    }
}

/// As [`workgroup`], on a processor that may launch workgroups in clusters.
pub(super) fn workgroup_in_cluster(into: Registers, dimension: u16, [sum, field]: [Registers; 2]) -> Vec<String> {
    // `ttmp6` has four bits for each: the workgroup's x, y and z in its cluster, then the cluster's sizes less one.
    let bits = |position: u16| (4 << 16) | (4 * u32::from(position));
    vec![
        workgroup(into, dimension),
        format!("s_bfe_u32 {sum}, ttmp6, {:#x}", bits(3 + dimension)),
        format!("s_bfe_u32 {field}, ttmp6, {:#x}", bits(dimension)),
        format!("s_add_co_i32 {sum}, {sum}, 1"),
        format!("s_mul_i32 {sum}, {into}, {sum}"),
        format!("s_add_co_i32 {sum}, {sum}, {field}"),
        // This is 0 outside a cluster, where `ttmp6` has no value.
        format!("s_getreg_b32 {field}, hwreg(HW_REG_IB_STS2, 6, 4)"),
        format!("s_cmp_eq_u32 {field}, 0"),
        format!("s_cselect_b32 {into}, {into}, {sum}"),
    ]
}
