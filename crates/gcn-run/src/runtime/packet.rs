//! The dispatch packet, the queue and the hidden arguments, which tell a kernel about its launch.

use super::arguments::Hidden;
use super::geometry::Geometry;
use crate::machine::dispatch::Dispatch;
use crate::machine::layout::{PRIVATE_APERTURE, SHARED_APERTURE};

/// A kernel dispatch, with a barrier, and fences for the whole system.
const HEADER: u64 = 2 | 1 << 8 | 2 << 9 | 2 << 11;

/// HIP gives every grid three.
const DIMENSIONS: u64 = 3;

/// The addresses that hidden arguments can ask for. Those that none asks for are 0.
#[derive(Clone, Copy, Default)]
pub struct Services {
    pub queue: u64,
    pub printf_buffer: u64,
    pub hostcall_buffer: u64,
    pub heap: u64,
}

/// Writes a little-endian number of at most 8 bytes.
pub fn put(bytes: &mut [u8], offset: usize, size: usize, value: u64) {
    bytes[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
}

/// `object` is the address of the launch record.
pub fn dispatch_packet(dispatch: &Dispatch, object: u64) -> Vec<u8> {
    let mut packet = vec![0; 64];
    put(&mut packet, 0, 2, HEADER);
    put(&mut packet, 2, 2, DIMENSIONS);
    for axis in 0..3 {
        put(&mut packet, 4 + 2 * axis, 2, dispatch.workgroup[axis].into());
        put(&mut packet, 12 + 4 * axis, 4, dispatch.grid[axis].into());
    }
    put(&mut packet, 24, 4, dispatch.scratch_bytes.into());
    put(&mut packet, 28, 4, dispatch.lds_bytes.into());
    put(&mut packet, 32, 8, object);
    put(&mut packet, 40, 8, dispatch.kernarg);
    packet
}

/// Code before GFX9 finds the apertures here.
pub fn queue() -> Vec<u8> {
    let mut queue = vec![0; 256];
    put(&mut queue, 64, 4, SHARED_APERTURE >> 32);
    put(&mut queue, 68, 4, PRIVATE_APERTURE >> 32);
    queue
}

pub fn hidden_value(hidden: Hidden, geometry: &Geometry, services: Services) -> u64 {
    match hidden {
        Hidden::BlockCount(axis) => (geometry.grid[axis] / geometry.workgroup[axis]).into(),
        Hidden::GroupSize(axis) => geometry.workgroup[axis].into(),
        Hidden::Remainder(axis) => (geometry.grid[axis] % geometry.workgroup[axis]).into(),
        Hidden::GridDimensions => DIMENSIONS,
        Hidden::DynamicLdsSize => geometry.dynamic_lds_bytes.into(),
        Hidden::PrivateBase => PRIVATE_APERTURE >> 32,
        Hidden::SharedBase => SHARED_APERTURE >> 32,
        Hidden::Queue => services.queue,
        Hidden::PrintfBuffer => services.printf_buffer,
        Hidden::HostcallBuffer => services.hostcall_buffer,
        Hidden::Heap => services.heap,
        Hidden::Zero => 0,
    }
}
