//! The short way for the commonest loads and stores: whole dwords, at offsets that a register has as they are.
//!
//! It takes 32 lanes at a time, if all are active and plainly inside one buffer or LDS. So it never faults, and
//! whatever it leaves goes the general way.

use super::addressing::{Addressing, Plain, PlainBase};
use super::staged::{Half, half_from_rows, half_of, half_to_rows, rows_from};
use crate::actions::Memories;
use crate::machine::shared_bytes::{Direction, HALF, LaneBytes, SharedBytes};
use crate::machine::wave::Wave;
use std::sync::atomic::{Ordering, fence};

const HALVES: [u64; 2] = [u32::MAX as u64, (u32::MAX as u64) << HALF];

/// The bytes that an access can reach, and where among them its offsets count from.
struct Window<'a> {
    bytes: SharedBytes<'a>,
    base: i64,
    /// That of a paired access.
    second_base: Option<i64>,
    offsets: usize,
    high_words: Option<usize>,
}

impl<'a> Window<'a> {
    #[inline(always)]
    fn new(addressing: &Addressing, direction: Direction, wave: &Wave, memories: &'a mut Memories) -> Option<Self> {
        let Plain { base, offsets, high_words } = addressing.plain(wave)?;
        let (bytes, base, second_base) = match base {
            PlainBase::Lds(first, second) => {
                (SharedBytes::new(&mut memories.lds.bytes), first.into(), second.map(i64::from))
            }
            PlainBase::Global { start, end } => {
                let region = memories.global.region(start.wrapping_add(wave.rows[offsets][0].into()))?;
                if !region.allows(direction.into()) {
                    return None;
                }
                fence(Ordering::Release);
                let room = usize::try_from(end.saturating_sub(region.start)).unwrap_or(usize::MAX);
                (region.bytes().truncated(room), start.wrapping_sub(region.start) as i64, None)
            }
        };
        Some(Window { bytes, base, second_base, offsets, high_words })
    }

    /// If it gives `false`, it may have moved the first data of a paired access, which does no harm.
    #[inline(always)]
    fn transfer<const WORDS: usize>(
        &self,
        direction: Direction,
        wave: &Wave,
        half: usize,
        data: &mut Half<WORDS>,
    ) -> bool {
        if let Some(row) = self.high_words {
            let row = &wave.rows[row];
            if half_of(row, half).iter().fold(false, |differs, &word| differs | (word != row[0])) {
                return false;
            }
        }
        let offsets = half_of(&wave.rows[self.offsets], half);
        let bytes = data.as_flattened_mut().as_flattened_mut();
        let stride = 4 * WORDS;
        let (Some(second_base), 2 | 4) = (self.second_base, WORDS) else {
            return self.bytes.transfer_half(direction, self.base, offsets, LaneBytes { bytes, size: stride, stride });
        };
        let size = stride / 2;
        for (base, first) in [(self.base, 0), (second_base, size)] {
            let data = LaneBytes { bytes: &mut bytes[first..], size, stride };
            if !self.bytes.transfer_half(direction, base, offsets, data) {
                return false;
            }
        }
        true
    }
}

/// The vector code gets this from its caller. As a local, it would be broken up into scalars.
#[repr(align(64))]
struct Room<const WORDS: usize>(Half<WORDS>);

/// Loads to the rows from `first` on. Gives the active lanes that it has left.
#[inline]
pub fn load<const WORDS: usize>(
    addressing: &Addressing,
    first: usize,
    wave: &mut Wave,
    memories: &mut Memories,
) -> u64 {
    load_through(&mut Room([[[0; 4]; WORDS]; HALF]).0, addressing, first, wave, memories)
}

/// Gives the active lanes that it has left, which are above those that it has done.
#[inline]
pub fn store<const WORDS: usize>(
    addressing: &Addressing,
    rows: &[usize; WORDS],
    wave: &Wave,
    memories: &mut Memories,
) -> u64 {
    store_through(&mut Room([[[0; 4]; WORDS]; HALF]).0, addressing, rows, wave, memories)
}

vectorised! {
    fn load_through<const WORDS: usize>(
        data: &mut Half<WORDS>,
        addressing: &Addressing,
        first: usize,
        wave: &mut Wave,
        memories: &mut Memories<'_>,
    ) -> u64 {
        let mut lanes = wave.exec();
        let Some(window) = Window::new(addressing, Direction::Read, wave, memories) else { return lanes };
        // The second half is compared with lane 0, so that is overwritten last.
        for half in [1, 0] {
            if lanes & HALVES[half] != HALVES[half] {
                continue;
            }
            if window.transfer(Direction::Read, wave, half, data) {
                half_to_rows(data, rows_from(wave, first), half);
                lanes &= !HALVES[half];
            }
        }
        lanes
    }
}

vectorised! {
    fn store_through<const WORDS: usize>(
        data: &mut Half<WORDS>,
        addressing: &Addressing,
        rows: &[usize; WORDS],
        wave: &Wave,
        memories: &mut Memories<'_>,
    ) -> u64 {
        let mut lanes = wave.exec();
        let Some(window) = Window::new(addressing, Direction::Write, wave, memories) else { return lanes };
        for (half, its_lanes) in HALVES.into_iter().enumerate() {
            if lanes & its_lanes != its_lanes {
                break;
            }
            half_from_rows(data, rows.map(|row| &wave.rows[row]), half);
            if !window.transfer(Direction::Write, wave, half, data) {
                break;
            }
            lanes &= !its_lanes;
        }
        lanes
    }
}
