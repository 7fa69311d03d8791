//! Where things are in a kernel's address space. No address of the host appears in it.

/// The first address that a buffer or a code object can get. It is above 4 GiB, so that a cut address reaches nothing.
pub const FIRST_REGION: u64 = 0x7000_0000_0000;

/// Flat addresses with this high word are in the workgroup's LDS.
pub const SHARED_APERTURE: u64 = 0x0001_0000 << 32;

/// Flat addresses with this high word are in the lane's own scratch.
pub const PRIVATE_APERTURE: u64 = 0x0002_0000 << 32;

/// The queue's scratch memory, as a buffer descriptor and FLAT_SCRATCH give it.
pub const SCRATCH_BASE: u64 = 0x6000_0000_0000;

/// Each wave sees its own scratch at this offset. It is not 0, so that a kernel that forgets to add it is stopped.
pub const WAVE_SCRATCH_OFFSET: u32 = 0x1000_0000;

/// The address of the first byte of a wave's scratch.
pub const WAVE_SCRATCH: u64 = SCRATCH_BASE + WAVE_SCRATCH_OFFSET as u64;

/// What registers, LDS and scratch hold until they are written. It is a NaN as `f32`, as `f16` and as `bf16`.
pub const POISON: u32 = 0x7fad_7fad;

/// On gfx1250, flat addresses with these top seven bits are in scratch, and name a lane and a wave's base.
pub const WIDE_PRIVATE_APERTURE: u64 = 1 << 61;

/// What `src_flat_scratch_base_lo` and `_hi` give: the flat address of the first byte of lane 0's scratch.
pub const FLAT_SCRATCH_BASE: u64 = WIDE_PRIVATE_APERTURE | WAVE_SCRATCH >> 5;
