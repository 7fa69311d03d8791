//! Where instructions reach into LDS, scratch and the arguments, as far as known values tell.

use super::declared::Declared;
use foldhash::{HashMap, HashSet};
use gcn_flow::{Body, Kinds, Origin, PlaceSet, Places, Step, Value, visit_values_in_lane};
use gcn_hsa::InputKind;
use gcn_hsa::resources::Demand;
use gcn_isa::{Generation, Name};

/// What an instruction does to the contents of LDS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LdsUse {
    Read,
    Write,
    Atomic,
    /// From memory, without passing through registers.
    CopyIn,
    CopyOut,
}

impl LdsUse {
    /// The same for all instructions of one form. One with `gds` has it too.
    pub fn of(step: Step) -> Option<LdsUse> {
        let name = step.mnemonic();
        let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        if step.is(Kinds::DS) {
            return match name {
                _ if has(&["permute", "swizzle", "_nop", "_gws_", "_gs_reg", "ordered_count", "_bvh_"]) => None,
                _ if has(&["ds_read", "ds_load"]) => Some(LdsUse::Read),
                _ if has(&["ds_write", "ds_store_"]) => Some(LdsUse::Write),
                _ => Some(LdsUse::Atomic),
            };
        }
        let is_copy = step.is(Kinds::VMEM) && (has(&["_lds"]) || step.is_set(Name::Lds));
        is_copy.then(|| if has(&["_store_"]) { LdsUse::CopyOut } else { LdsUse::CopyIn })
    }

    pub fn is_copy(self) -> bool {
        matches!(self, LdsUse::CopyIn | LdsUse::CopyOut)
    }

    /// Whether their order matters, if they meet.
    pub fn clashes_with(self, other: LdsUse) -> bool {
        let only_reads = |it| matches!(it, LdsUse::Read | LdsUse::CopyOut);
        !(only_reads(self) && only_reads(other) || self == LdsUse::Atomic && other == LdsUse::Atomic)
    }
}

/// The bytes that one lane reaches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub start: Value,
    pub size: u32,
    /// The part of `start` that the instruction itself holds.
    pub immediate: u32,
}

/// Whether two accesses can reach the same bytes, in any lanes of any waves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Overlap {
    No,
    /// Their offsets are as those of two buffers, but the registers could make up for that.
    Unlikely,
    Undecided,
    Yes,
}

impl Span {
    fn end(self) -> u64 {
        u64::from(self.start.high) + u64::from(self.size)
    }

    fn overlap(self, other: Span, lanes: u32, lds_bytes: u32) -> Overlap {
        let distance = other.start.offset.wrapping_sub(self.start.offset) as i32;
        let is_related = self.start.origin == other.start.origin && self.start.origin != Origin::Unnamed;
        let is_below = |first: Span, bound: u32| first.end() <= bound.into();
        if is_below(self, other.start.low) || is_below(other, self.start.low) {
            // The high bits of an address may be dropped, so one past the end of LDS can be anywhere.
            if is_below(self, lds_bytes) && is_below(other, lds_bytes) { Overlap::No } else { Overlap::Unlikely }
        } else if !self.start.is_loose && !other.start.is_loose
            || is_related && (1 - other.size as i32..self.size as i32).contains(&distance)
        {
            Overlap::Yes
        } else if is_related && distance.unsigned_abs() >= lanes * self.size.max(other.size)
            || is_below(self, other.immediate)
            || is_below(other, self.immediate)
        {
            Overlap::Unlikely
        } else {
            Overlap::Undecided
        }
    }
}

/// Whose two accesses are compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Waves {
    Same,
    Different,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Region {
    Lds,
    Scratch,
    Arguments,
    /// The dispatch packet or the queue.
    Launch,
}

/// Whose values are meant.
#[derive(Clone, Copy)]
pub(crate) enum WorkItems {
    All,
    /// By its number in the workgroup.
    Wave(u32),
    /// By its number in a workgroup of the required size, in which x runs fastest.
    One(u32),
}

impl WorkItems {
    /// What is known of a register at the first instruction.
    pub fn at_entry(self, place: u16, kernel: Option<&Declared>) -> Value {
        let value = Value::from(Origin::Entry(place));
        let Some(kernel) = kernel else { return value };
        let dimensions = usize::from(kernel.inputs.dimensions.0);
        if !Places::new(Places::VGPR.start, kernel.inputs.vgprs()).iter().contains(&place) {
            return value;
        }
        let dimension = usize::from(place - Places::VGPR.start);
        let required = kernel.required_size();
        if let (WorkItems::One(number), Some([x, y, _])) = (self, required) {
            let ids = [number % x, number / x % y, number / x / y];
            let packed = (0..dimensions).map(|it| ids[it] << (10 * it)).sum();
            return Value::constant(if kernel.inputs.is_packed { packed } else { ids[dimension] });
        }
        let is_row = required.map_or(dimensions == 1, |[_, y, z]| y * z == 1);
        if kernel.inputs.is_packed && dimensions > 1 && !is_row {
            return value;
        }
        let size = kernel.size_in(dimension).unwrap_or(Demand::MAX_WORKGROUP_SIZE);
        let lanes = kernel.launch.wave_size.lanes();
        match self {
            WorkItems::Wave(wave) if is_row && dimension == 0 => {
                Value { low: wave * lanes, high: size.min((wave + 1) * lanes) - 1, is_loose: false, ..value }
            }
            // The largest size is also what compilers state when they do not know.
            _ => Value { high: size - 1, is_loose: size >= Demand::MAX_WORKGROUP_SIZE || dimensions > 1, ..value },
        }
    }
}

/// The inputs that point to an aligned record.
const POINTERS: [(InputKind, Region); 3] = [
    (InputKind::KernargPtr, Region::Arguments),
    (InputKind::DispatchPtr, Region::Launch),
    (InputKind::QueuePtr, Region::Launch),
];

/// One or two spans, by step.
#[derive(Default)]
pub(crate) struct Addresses {
    known: HashMap<usize, (Region, [Span; 2])>,
    /// The steps that only some lanes may run. It is left empty for [`WorkItems::All`].
    masked: HashSet<usize>,
    lanes: u32,
    /// The most LDS that a workgroup can have.
    lds_bytes: u32,
}

/// The size of what a mnemonic loads or stores for each address.
pub(crate) fn element_size(name: &str) -> u32 {
    let bits = |word: &str| word.strip_prefix(['b', 'i', 'u', 'f'])?.parse::<u32>().ok();
    let words = |word: &str| Some(32 * word.strip_prefix("dword")?.trim_start_matches('x').parse::<u32>().unwrap_or(1));
    let small = |word: &str| [("byte", 8), ("short", 16)].iter().find(|it| word.ends_with(it.0)).map(|it| it.1);
    let stated = name.split('_').find_map(|word| bits(word).or(words(word)).or(small(word)));
    stated.filter(|_| !name.contains("_pk_")).map_or(4, |bits| bits.div_ceil(8))
}

/// The region that a step may reach into, and the registers that say where.
fn sources(step: Step, kernel: Option<&Declared>) -> Option<(Region, [Option<u16>; 2])> {
    let first = |name| step.operand(name).map(|places| places.start);
    let has_input = |kind| kernel.is_some_and(|kernel| kernel.inputs.sgpr(kind).is_some());
    Some(match step.mnemonic() {
        _ if !step.is(Kinds::DS | Kinds::VMEM | Kinds::SMEM) || step.is_set(Name::Gds) => return None,
        _ if LdsUse::of(step).is_some() => {
            let m0 =
                step.uses.iter().find(|it| it.implicit && Places::M0.overlaps(it.places)).map(|it| it.places.start);
            (Region::Lds, [first(Name::Addr).or(first(Name::LdsAddress)).or(m0), None])
        }
        name if name.starts_with("s_load_") && POINTERS.iter().any(|it| has_input(it.0)) => {
            (Region::Arguments, [first(Name::Sbase), first(Name::Soffset)])
        }
        name if name.starts_with("scratch_") && kernel.is_some() => {
            (Region::Scratch, [first(Name::Vaddr), first(Name::Saddr)])
        }
        // Code changes the address in the buffer's description, but not its last word.
        _ if step.is(Kinds::BUFFER) && has_input(InputKind::PrivateSegmentBuffer) => {
            (Region::Scratch, [Some(first(Name::Srsrc)? + 3), None])
        }
        _ => return None,
    })
}

/// `None` if the step turns out to reach elsewhere.
fn spans(
    step: Step,
    mut region: Region,
    values: [Option<Value>; 2],
    kernel: Option<&Declared>,
    body: &Body,
) -> Option<(Region, [Span; 2])> {
    let (name, zero) = (step.mnemonic(), Value::constant(0));
    let field = |name| step.field(name).unwrap_or(0) as u32;
    let input = |kind, word| Some(Origin::Entry(kernel?.inputs.sgpr(kind)? + word));
    let [first, second] = values.map(|value| value.unwrap_or(zero));
    let (mut size, mut offsets) = (element_size(name), [field(Name::Offset); 2]);
    // Fields are 12 bits or wider, and some are signed.
    let sign = match body.processor().generation() {
        Generation::Gfx10 if !step.is(Kinds::SMEM) => 11,
        Generation::Gfx9 | Generation::Gfx11 if !step.is(Kinds::SMEM) => 12,
        _ => 20,
    };
    let is_plain =
        !(step.is(Kinds::SMEM | Kinds::SEGMENT) && offsets[0] >> sign != 0 || step.is_set(Name::ScaleOffset));
    let base = match region {
        Region::Lds if values[0].is_none() || name.contains("_src2_") => Value::UNKNOWN,
        Region::Lds if step.field(Name::Offset0).is_some() => {
            let unit = if name.contains("st64") || name.contains("stride64") { 64 * size } else { size };
            offsets = [field(Name::Offset0) * unit, field(Name::Offset1) * unit];
            first
        }
        Region::Lds if step.operand(Name::Addr).or(step.operand(Name::LdsAddress)).is_some() => first,
        // M0 has the address of the first lane.
        Region::Lds => {
            size = size.next_power_of_two().max(4) * body.function.target.wave_size.lanes();
            if first.high < 1 << 18 || first.is_loose { first } else { Value::UNKNOWN }
        }
        Region::Arguments | Region::Launch => {
            let is_in_words = body.processor().generation() <= Generation::Gfx7;
            offsets = offsets.map(|offset| if is_in_words { offset.wrapping_mul(4) } else { offset });
            region = POINTERS.iter().find(|it| Some(first.origin) == input(it.0, 0))?.1;
            Value::constant(first.offset).plus(second)
        }
        Region::Scratch if step.is(Kinds::BUFFER) => {
            let is_fixed = step.operand(Name::Vaddr).or(step.operand(Name::Soffset)).is_none();
            let is_scratch = Some(first.origin) == input(InputKind::PrivateSegmentBuffer, 3) && first.offset == 0;
            is_scratch.then_some(if is_fixed { zero } else { Value::UNKNOWN })?
        }
        Region::Scratch => first.plus(second),
    };
    let span = |immediate| Span { start: base.plus(Value::constant(immediate)), size, immediate };
    Some((region, if is_plain { offsets.map(span) } else { [Span { start: Value::UNKNOWN, size, immediate: 0 }; 2] }))
}

impl Addresses {
    pub fn find(body: &Body, kernel: Option<&Declared>, items: WorkItems) -> Addresses {
        let (mut asked, mut wanted) = (PlaceSet::EMPTY, HashMap::default());
        for (step, (region, places)) in body.covered_steps().filter_map(|step| Some((step, sources(step, kernel)?))) {
            places.into_iter().flatten().for_each(|place| asked.set(Places::new(place, 1), true));
            wanted.insert(step.index, (region, places, None::<[Option<Value>; 2]>));
        }
        if wanted.is_empty() {
            return Addresses::default();
        }
        let lanes = body.function.target.wave_size.lanes();
        let lane = if let WorkItems::One(number) = items { Some(number % lanes) } else { None };
        let mut masked = HashSet::default();
        let at_entry = |place| items.at_entry(place, kernel);
        visit_values_in_lane(body, lane, asked, at_entry, |step, known| {
            if step.is(Kinds::DS | Kinds::VMEM | Kinds::SMEM)
                && let Some((_, places, values)) = wanted.get_mut(&step.index)
            {
                let here = places.map(|place| Some(known.get(place?)));
                let either = |old: [Option<Value>; 2]| [0, 1].map(|which| Some(old[which]?.or(here[which]?)));
                *values = Some(values.map_or(here, either));
                if !matches!(items, WorkItems::All) && !known.is_whole(Places::EXEC.start) {
                    masked.insert(step.index);
                }
            }
        });
        let known = wanted.into_iter().filter_map(|(index, (region, _, values))| {
            Some((index, spans(body.step(index)?, region, values?, kernel, body)?))
        });
        Addresses { known: known.collect(), masked, lanes, lds_bytes: body.processor().lds_bytes_per_workgroup() }
    }

    pub fn of(&self, index: usize) -> Option<&(Region, [Span; 2])> {
        self.known.get(&index)
    }

    /// Whether EXEC is sure to keep no lane from a step.
    pub fn has_all_lanes(&self, index: usize) -> bool {
        !self.masked.contains(&index)
    }

    /// Whether a step has the same address each time that a lane comes to it.
    pub fn is_fixed(&self, index: usize) -> bool {
        self.of(index).is_some_and(|(_, [span, _])| span.start.origin != Origin::Unnamed)
    }

    /// Of two steps that reach LDS. The second is as `other` has it.
    pub fn overlap(&self, first: usize, other: &Addresses, second: usize) -> Overlap {
        let Some(((_, ours), (_, theirs))) = self.of(first).zip(other.of(second)) else { return Overlap::Undecided };
        let pairs =
            ours.iter().flat_map(|ours| theirs.iter().map(|&theirs| ours.overlap(theirs, self.lanes, self.lds_bytes)));
        pairs.fold(Overlap::No, Overlap::max)
    }
}
