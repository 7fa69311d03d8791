//! Loads, stores and atomics.

mod address_space;
mod atomics;
mod buffers;
mod formats;
mod global;
mod lds;
mod scalar;
mod scratch;

use crate::harness::Kernel;
use gcn_isa::Generation;
use gcn_run::Rule;

const FROM_GFX9: [&str; 9] =
    ["gfx900", "gfx942", "gfx1010", "gfx1030", "gfx1030:64", "gfx1100", "gfx1100:64", "gfx1201", "gfx1250"];

fn all_generations() -> impl Iterator<Item = &'static str> {
    ["gfx600", "gfx700", "gfx803"].into_iter().chain(FROM_GFX9)
}

/// Each of the 4,096 words of `data` holds its index. `v1` has 4 times the lane, `v2` 16 times, and M0 bounds nothing.
fn kernel(processor: &str, body: &str) -> Kernel {
    let start = "v_lshlrev_b32 v1, 2, v0\nv_lshlrev_b32 v2, 4, v0\ns_mov_b32 m0, -1";
    Kernel { data: (0..4096).collect(), ..Kernel::new(processor, &format!("{start}\n{body}")) }
}

/// A kernel in which `s[8:11]` describes the first `size` bytes of `data`, and `s12` is 0.
fn with_buffer(processor: &str, size: u32, body: &str) -> Kernel {
    let generation = Kernel::new(processor, "").target.processor().generation();
    let (high, records, last) = match generation {
        Generation::Gfx12_5 => (size << 25, size >> 7, 0),
        Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12 => (0, size, 0x3101_4fac),
        _ => (0, size, 0x2_4fac),
    };
    let descriptor =
        format!("s_mov_b32 s8, s0\ns_or_b32 s9, s1, {high}\ns_mov_b32 s10, {records}\ns_mov_b32 s11, {last}");
    kernel(processor, &format!("{descriptor}\ns_mov_b32 s12, 0\n{body}"))
}

#[track_caller]
fn assert_lanes(row: &[u32], expected: impl Fn(u32) -> u32) {
    assert_eq!(row, Vec::from_iter((0..row.len() as u32).map(expected)));
}

#[track_caller]
fn assert_outside(kernel: &Kernel, lane: Option<u8>, message: &str) {
    let fault = kernel.fail().fault;
    assert_eq!((fault.rule, fault.lane, fault.message.as_str()), (Rule::OutOfBounds, lane, message), "{}", kernel.body);
}
