//! One numbering for everything that an instruction can read or write.

use gcn_isa::{Access, Effect, Generation, Location, Name, Portion, Processor, RegisterFile};

/// A run of places. Scalar registers and read-only sources keep their operand numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Places {
    pub start: u16,
    pub end: u16,
}

impl Places {
    /// With VCC, M0 and EXEC.
    pub const SCALAR: Places = Places::new(0, 128);
    /// The numbered SGPRs, and before GFX10 the special ones that are carved out of them.
    pub const SGPR: Places = Places::new(0, 106);
    pub const VCC: Places = Places::new(106, 2);
    pub const SGPR_OR_VCC: Places = Places::new(0, 108);
    /// Before GFX9, with TBA and TMA.
    pub const TRAP_TEMPORARIES: Places = Places::new(108, 16);
    /// TTMP7 and TTMP9, from GFX12 on.
    pub const WORKGROUP_ID_YZ: Places = Places::new(115, 1);
    pub const WORKGROUP_ID_X: Places = Places::new(117, 1);
    /// From GFX12 on, `ttmp8` has the wave's number in its workgroup, at bits 25 to 29.
    pub const WAVE_NUMBER: Places = Places::new(116, 1);
    /// GFX11 swaps the numbers of M0 and `null`, which is no place.
    pub const M0: Places = Places::new(124, 2);
    pub const EXEC: Places = Places::new(126, 2);
    pub const VCCZ: Places = Places::new(251, 1);
    pub const EXECZ: Places = Places::new(252, 1);
    pub const SCC: Places = Places::new(253, 1);
    pub const LDS_DIRECT: Places = Places::new(254, 1);
    pub const HARDWARE: Places = Places::new(256, 64);
    pub const MODE: Places = Places::hardware(1);
    pub const TRAPSTS: Places = Places::hardware(3);
    pub const VGPR: Places = Places::new(512, 1024);
    pub const AGPR: Places = Places::new(1536, 512);
    pub const VECTOR: Places = Places::VGPR.hull(Places::AGPR);

    pub const fn new(start: u16, count: u16) -> Places {
        Places { start, end: start + count }
    }

    pub const fn hardware(number: u16) -> Places {
        Places::new(Places::HARDWARE.start + number, 1)
    }

    pub const fn count(self) -> u16 {
        self.end - self.start
    }

    #[inline]
    pub fn overlaps(self, other: Places) -> bool {
        self.start < other.end && other.start < self.end
    }

    pub fn contains(self, other: Places) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// Of two that overlap.
    pub fn shared(self, other: Places) -> Places {
        Places { start: self.start.max(other.start), end: self.end.min(other.end) }
    }

    /// The shortest run that has both.
    pub const fn hull(self, other: Places) -> Places {
        if self.count() == 0 || other.count() == 0 {
            return if self.count() == 0 { other } else { self };
        }
        let start = if self.start < other.start { self.start } else { other.start };
        Places { start, end: if self.end > other.end { self.end } else { other.end } }
    }

    pub fn iter(self) -> std::ops::Range<u16> {
        self.start..self.end
    }

    #[inline]
    pub fn footprint(self) -> Footprint {
        let ones = 1u64.checked_shl(self.count().into()).unwrap_or(0).wrapping_sub(1);
        // The turn keeps the first VGPRs apart from the first SGPRs.
        ones.rotate_left(u32::from(self.start) + if self.start < Places::VGPR.start { 32 } else { 0 })
    }

    /// One bit for each of its scalar registers.
    pub fn scalar_bits(self) -> u128 {
        if self.start < Places::SCALAR.end { u128::MAX >> (128 - self.count().clamp(1, 128)) << self.start } else { 0 }
    }

    /// As source would write it.
    pub fn text(self, processor: Processor) -> String {
        let numbered = |prefix: &str, file: Places| match (self.start - file.start, self.count()) {
            (first, 1) => format!("{prefix}{first}"),
            (first, count) => format!("{prefix}[{first}:{}]", first + count - 1),
        };
        let pair = |name: &str| match (self.count(), self.start % 2) {
            (1, 0) => format!("{name}_lo"),
            (1, _) => format!("{name}_hi"),
            _ => name.to_owned(),
        };
        let first_ttmp = if processor.generation() >= Generation::Gfx9 { 108 } else { 112 };
        match self.start {
            start if u32::from(start) < processor.sgpr_count() => numbered("s", Places::SGPR),
            104..106 if processor.generation() != Generation::Gfx7 => pair("xnack_mask"),
            102..106 => pair("flat_scratch"),
            106..108 => pair("vcc"),
            start @ 108..112 if start < first_ttmp => pair(if start < 110 { "tba" } else { "tma" }),
            108..124 => numbered("ttmp", Places::new(first_ttmp, 16)),
            124..126 => "m0".to_owned(),
            126..128 => pair("exec"),
            253 => "scc".to_owned(),
            _ if Places::HARDWARE.contains(self) => format!("hwreg({})", self.start - Places::HARDWARE.start),
            _ if Places::AGPR.contains(self) => numbered("a", Places::AGPR),
            _ if Places::VECTOR.contains(self) => numbered("v", Places::VGPR),
            number => format!("operand {number}"),
        }
    }
}

/// Places folded into 64 bits. Two sets that share a place share a bit, so most pairs need no closer look.
pub type Footprint = u64;

/// Any set of places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlaceSet([u64; Places::VECTOR.end as usize / 64]);

impl PlaceSet {
    pub const EMPTY: PlaceSet = PlaceSet([0; _]);
    pub const FULL: PlaceSet = PlaceSet([u64::MAX; _]);

    #[inline]
    pub fn has(&self, place: u16) -> bool {
        self.0.get(usize::from(place / 64)).is_some_and(|word| word >> (place % 64) & 1 != 0)
    }

    #[inline]
    pub fn set(&mut self, places: Places, is_in: bool) {
        for place in places.start..places.end.min(Places::VECTOR.end) {
            let word = &mut self.0[usize::from(place / 64)];
            *word = *word & !(1 << (place % 64)) | u64::from(is_in) << (place % 64);
        }
    }

    /// Says whether that changed it.
    pub fn unite(&mut self, other: &PlaceSet) -> bool {
        let before = *self;
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| *ours |= theirs);
        *self != before
    }

    pub fn iter(&self) -> impl Iterator<Item = u16> + '_ {
        (0..).zip(self.0).flat_map(|(index, word)| crate::bits::ones(word).map(move |bit| index * 64 + bit as u16))
    }

    /// The first place from `start` on that is in the set or, without `is_in`, that is not.
    fn next(&self, start: u16, is_in: bool) -> u16 {
        let mut words = (start / 64..).zip(self.0.iter().skip(usize::from(start / 64)));
        let found = words.find_map(|(index, &word)| {
            let bits = if is_in { word } else { !word } & u64::MAX << start.saturating_sub(index * 64);
            (bits != 0).then(|| index * 64 + bits.trailing_zeros() as u16)
        });
        found.unwrap_or(Places::VECTOR.end)
    }

    /// Its longest runs within `file`, from the lowest.
    pub fn runs(&self, file: Places) -> impl Iterator<Item = Places> + '_ {
        let mut end = file.start;
        std::iter::from_fn(move || {
            let start = Some(self.next(end, true)).filter(|&start| start < file.end)?;
            end = self.next(start, false).min(file.end);
            Some(Places { start, end })
        })
    }

    /// One more than the number of its highest register in `file`.
    pub fn extent(&self, file: Places) -> u16 {
        self.runs(file).last().map_or(0, |run| run.end - file.start)
    }
}

impl FromIterator<Places> for PlaceSet {
    fn from_iter<I: IntoIterator<Item = Places>>(runs: I) -> PlaceSet {
        let mut set = PlaceSet::EMPTY;
        runs.into_iter().for_each(|places| set.set(places, true));
        set
    }
}

impl std::ops::BitAnd for PlaceSet {
    type Output = PlaceSet;

    fn bitand(self, other: PlaceSet) -> PlaceSet {
        PlaceSet(std::array::from_fn(|index| self.0[index] & other.0[index]))
    }
}

impl std::ops::BitOr for PlaceSet {
    type Output = PlaceSet;

    fn bitor(self, other: PlaceSet) -> PlaceSet {
        PlaceSet(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }
}

impl std::ops::Not for PlaceSet {
    type Output = PlaceSet;

    fn not(self) -> PlaceSet {
        PlaceSet(self.0.map(|word| !word))
    }
}

/// One access of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub places: Places,
    pub operand: Name,
    pub portion: Portion,
    pub reads: bool,
    pub writes: bool,
    pub implicit: bool,
    /// It reaches only some of its places, and which is not known.
    pub is_widened: bool,
}

impl Use {
    /// Whether nothing is left of what its places held.
    pub fn replaces(&self) -> bool {
        self.writes && self.portion == Portion::Whole && !self.is_widened
    }

    #[inline]
    pub fn new(effect: Effect) -> Use {
        let places = match effect.location {
            Location::Registers(registers) => {
                let file = match registers.file {
                    RegisterFile::Scalar => Places::SCALAR,
                    RegisterFile::Vector => Places::VGPR,
                    RegisterFile::Accumulator => Places::AGPR,
                    RegisterFile::Scc => Places::SCC,
                };
                Places::new(file.start + registers.first, registers.count.into())
            }
            Location::HardwareRegister(number) => Places::hardware(number.into()),
            Location::State(number) => Places::new(number.into(), 1),
        };
        let Effect { operand, portion, access, implicit, .. } = effect;
        Use {
            places,
            is_widened: false,
            operand,
            portion,
            reads: access != Access::Write,
            writes: access != Access::Read,
            implicit,
        }
    }

    /// Whether the two have a bit in common.
    pub fn meets(&self, other: &Use) -> bool {
        let halves_meet = self.portion == other.portion || [self.portion, other.portion].contains(&Portion::Whole);
        self.places.overlaps(other.places) && halves_meet
    }
}
