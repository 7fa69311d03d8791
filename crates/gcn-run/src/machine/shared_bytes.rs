//! Bytes that several threads read and write with no lock.
//!
//! Safe Rust can share bytes only as atomics of one size, which compilers move one at a time. A kernel reaches the same
//! bytes with any size, and a wave moves up to 1,024 at once. So they are reached through a raw pointer, always after a
//! check of the bounds, and no reference to them exists while they are shared. If a kernel races with itself, it gets
//! one of the values, as on a GPU. What it has read is only ever data, and is checked again if it becomes an address.
#![allow(unsafe_code)]

use super::wave::{Row, lanes_of};
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering};

/// The lanes that are moved together: a wave of 32, or a half of a wave of 64.
pub const HALF: usize = 32;

/// That of the widest atomic.
const ALIGNMENT: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Read,
    Write,
}

#[derive(Clone, Copy)]
pub struct SharedBytes<'b> {
    start: *mut u8,
    len: usize,
    borrow: PhantomData<&'b [AtomicU8]>,
}

// SAFETY: It stands for a `&[AtomicU8]`.
unsafe impl Send for SharedBytes<'_> {}
unsafe impl Sync for SharedBytes<'_> {}

/// The private end of a wave's access: `size` bytes for each lane, `stride` apart.
pub struct LaneBytes<'a> {
    pub bytes: &'a mut [u8],
    pub size: usize,
    pub stride: usize,
}

impl<'b> SharedBytes<'b> {
    #[inline]
    pub fn new(bytes: &'b mut [u8]) -> SharedBytes<'b> {
        SharedBytes { start: bytes.as_mut_ptr(), len: bytes.len(), borrow: PhantomData }
    }

    #[inline]
    pub fn len(self) -> u64 {
        self.len as u64
    }

    #[inline]
    pub fn truncated(self, len: usize) -> SharedBytes<'b> {
        SharedBytes { len: self.len.min(len), ..self }
    }

    #[inline(always)]
    fn place(self, offset: u64, size: usize) -> Option<*mut u8> {
        (offset <= self.len().checked_sub(size as u64)?).then(|| self.start.wrapping_add(offset as usize))
    }

    /// `None` if not all of the bytes exist.
    #[inline(always)]
    pub fn read(self, offset: u64, out: &mut [u8]) -> Option<()> {
        let place = self.place(offset, out.len())?;
        // SAFETY: Both have that many bytes, and `out` is not shared.
        unsafe { copy(place, out.as_mut_ptr(), out.len()) };
        Some(())
    }

    #[inline(always)]
    pub fn write(self, offset: u64, data: &[u8]) -> Option<()> {
        let place = self.place(offset, data.len())?;
        // SAFETY: As in `read`.
        unsafe { copy(data.as_ptr(), place, data.len()) };
        Some(())
    }

    /// Changes a number of 4 or 8 bytes atomically, and gives its old value. `None` also if it is not aligned.
    pub fn update(self, offset: u64, size: usize, change: impl Fn(u64) -> u64) -> Option<u64> {
        let place = self.place(offset, size)?;
        let order = Ordering::SeqCst;
        match size {
            4 if place.cast::<AtomicU32>().is_aligned() => {
                // SAFETY: It exists and is aligned.
                let number = unsafe { AtomicU32::from_ptr(place.cast()) };
                let change = |old| Some((change(u32::from_le(old).into()) as u32).to_le());
                number.fetch_update(order, order, change).ok().map(|old| u32::from_le(old).into())
            }
            8 if place.cast::<AtomicU64>().is_aligned() => {
                // SAFETY: Likewise.
                let number = unsafe { AtomicU64::from_ptr(place.cast()) };
                number.fetch_update(order, order, |old| Some(change(u64::from_le(old)).to_le())).ok().map(u64::from_le)
            }
            _ => None,
        }
    }

    /// Moves the bytes at `base + offsets[lane]` for each of `lanes`, from the lowest. Gives the lanes that it has left
    /// out, which include all whose bytes do not exist.
    #[inline]
    pub fn transfer(self, direction: Direction, base: i64, offsets: &Row, lanes: u64, data: LaneBytes) -> u64 {
        match direction {
            Direction::Read => self.transfer_by_size::<false>(base, offsets, lanes, data),
            Direction::Write => self.transfer_by_size::<true>(base, offsets, lanes, data),
        }
    }

    /// The same for all of 32 lanes, or for none if it gives `false`. It is fast where the size is a constant.
    #[inline(always)]
    pub fn transfer_half(self, direction: Direction, base: i64, offsets: &[u32; HALF], data: LaneBytes) -> bool {
        let LaneBytes { bytes, size, stride } = data;
        assert!(size <= stride && stride <= bytes.len() / (HALF - 1) && (HALF - 1) * stride + size <= bytes.len());
        let least = base.saturating_neg().max(0);
        let most = (self.len as i64 - size as i64).saturating_sub(base).min(u32::MAX.into());
        if least > most {
            return false;
        }
        let mut is_outside = false;
        let mut has_gaps = false;
        for (lane, offset) in offsets.iter().enumerate() {
            is_outside |= offset.wrapping_sub(least as u32) > (most - least) as u32;
            has_gaps |= offset.wrapping_sub((lane * size) as u32) != offsets[0];
        }
        if is_outside {
            return false;
        }
        let origin = self.start.wrapping_offset(base as isize);
        let private = bytes.as_mut_ptr();
        let move_from = |lane: usize, size: usize| {
            let shared = origin.wrapping_add(offsets[lane] as usize);
            let private = private.wrapping_add(lane * stride);
            // SAFETY: Every lane's offset is from `least` to `most`, so its shared bytes exist. The assertion covers
            // the private ones.
            unsafe {
                match direction {
                    Direction::Read => copy(shared, private, size),
                    Direction::Write => copy(private, shared, size),
                }
            }
        };
        if !has_gaps && stride == size && offsets[0] < offsets[HALF - 1] {
            move_from(0, HALF * size);
        } else {
            for lane in 0..HALF {
                move_from(lane, size);
            }
        }
        true
    }

    #[inline]
    fn transfer_by_size<const WRITES: bool>(self, base: i64, offsets: &Row, lanes: u64, data: LaneBytes) -> u64 {
        match data.size {
            1 => transfer::<1, WRITES>(self, base, offsets, lanes, data),
            2 => transfer::<2, WRITES>(self, base, offsets, lanes, data),
            4 => transfer::<4, WRITES>(self, base, offsets, lanes, data),
            8 => transfer::<8, WRITES>(self, base, offsets, lanes, data),
            12 => transfer::<12, WRITES>(self, base, offsets, lanes, data),
            16 => transfer::<16, WRITES>(self, base, offsets, lanes, data),
            _ => lanes,
        }
    }
}

vectorised! {
    fn transfer<const SIZE: usize, const WRITES: bool>(
        shared: SharedBytes<'_>,
        base: i64,
        offsets: &Row,
        lanes: u64,
        data: LaneBytes<'_>,
    ) -> u64 {
        let LaneBytes { bytes, stride, .. } = data;
        let direction = if WRITES { Direction::Write } else { Direction::Read };
        let mut left_out = 0;
        for (half, offsets) in offsets.as_chunks::<HALF>().0.iter().enumerate() {
            let active = (lanes >> (HALF * half)) as u32;
            let bytes = &mut bytes[HALF * half * stride..];
            let data = LaneBytes { bytes, size: SIZE, stride };
            if active == u32::MAX && shared.transfer_half(direction, base, offsets, data) {
                continue;
            }
            for lane in lanes_of(active.into()) {
                let offset = base.wrapping_add(offsets[lane].into()) as u64;
                let data = &mut bytes[lane * stride..][..SIZE];
                let moved = if WRITES { shared.write(offset, data) } else { shared.read(offset, data) };
                left_out |= u64::from(moved.is_none()) << (HALF * half + lane);
            }
        }
        left_out
    }
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned<T>(T);

/// A number of 4 or 8 bytes is moved by one instruction, so that no thread sees a part of it.
///
/// # Safety
/// As for [`ptr::copy_nonoverlapping`].
#[inline(always)]
unsafe fn copy(from: *const u8, to: *mut u8, size: usize) {
    unsafe {
        match size {
            4 => to.cast::<Unaligned<u32>>().write_volatile(from.cast::<Unaligned<u32>>().read_volatile()),
            8 => to.cast::<Unaligned<u64>>().write_volatile(from.cast::<Unaligned<u64>>().read_volatile()),
            _ => ptr::copy_nonoverlapping(from, to, size),
        }
    }
}

/// Keeps shared bytes alive, at an address that is aligned for the host's atomics.
pub struct Allocation<'b> {
    bytes: SharedBytes<'b>,
    /// It is never touched, since `bytes` may point into it.
    _owner: Vec<u8>,
    /// A lent buffer that was not aligned. It gets the bytes back at the end.
    home: Option<&'b mut [u8]>,
}

impl<'b> Allocation<'b> {
    pub fn lent(bytes: &'b mut [u8]) -> Allocation<'b> {
        if bytes.as_ptr().addr().is_multiple_of(ALIGNMENT) {
            return Allocation { bytes: SharedBytes::new(bytes), _owner: Vec::new(), home: None };
        }
        let mut copy = Allocation::owned(bytes.to_vec());
        copy.home = Some(bytes);
        copy
    }

    /// Its region must allow no write. With no atomics, it needs no alignment.
    pub fn read_only(bytes: &'b [u8]) -> Allocation<'b> {
        let bytes = SharedBytes { start: bytes.as_ptr().cast_mut(), len: bytes.len(), borrow: PhantomData };
        Allocation { bytes, _owner: Vec::new(), home: None }
    }

    pub fn owned(mut owner: Vec<u8>) -> Allocation<'b> {
        let len = owner.len();
        let padding = |owner: &[u8]| owner.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        if padding(&owner) != 0 {
            owner.resize(len + ALIGNMENT, 0);
            let start = padding(&owner);
            owner.copy_within(..len, start);
        }
        let padding = padding(&owner);
        let bytes = SharedBytes { start: owner.as_mut_ptr().wrapping_add(padding), len, borrow: PhantomData };
        Allocation { bytes, _owner: owner, home: None }
    }

    #[inline]
    pub fn bytes(&self) -> SharedBytes<'_> {
        self.bytes
    }
}

impl Drop for Allocation<'_> {
    fn drop(&mut self) {
        if let Some(home) = &mut self.home {
            self.bytes.read(0, home);
        }
    }
}
