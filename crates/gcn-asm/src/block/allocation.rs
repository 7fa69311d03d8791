//! Which registers have names, and which are free.

use crate::place::Place;
use crate::point::Point;
use crate::problem::Problem;
use crate::text::{File, Registers};
use gcn_flow::Placement;
use gcn_isa::{Feature, Processor, RegisterUse};
use std::ops::{Index, Range};

/// A position in [`Allocation::lifetimes`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct LifetimeId(usize);

/// A name for registers, and the code in which it holds.
#[derive(Clone)]
pub(crate) struct Lifetime {
    pub name: String,
    pub registers: Registers,
    pub placement: Placement,
    pub place: Place,
    pub code: Range<Point>,
}

impl Lifetime {
    /// It holds from `start` to the end of the block, unless it is released.
    pub(super) fn new(
        name: String,
        registers: Registers,
        placement: Placement,
        place: Place,
        start: Point,
    ) -> Lifetime {
        Lifetime { name, registers, placement, place, code: start..Point { gaps: u32::MAX, ..start } }
    }

    /// The problem with other `registers` that overlap these.
    pub(super) fn collision(&self, registers: Registers) -> Problem {
        let problem =
            Problem::whole(format!("`{registers}` collides with `{}`, which is {}", self.name, self.registers));
        problem.with_note(Some(self.place), "it is named here")
    }

    /// How the source would write a part of the registers, if `part` is one.
    pub fn name_of(&self, part: Registers) -> Option<String> {
        if part.file != self.registers.file || part.end() > self.registers.end() {
            return None;
        }
        let first = part.first.checked_sub(self.registers.first)?;
        Some(match part.count {
            count if count == self.registers.count => self.name.clone(),
            1 => format!("{}[{first}]", self.name),
            count => format!("{}[{first}:{}]", self.name, first + count - 1),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Nobody,
    /// The hardware sets it.
    Unnamed,
    /// The source has used its number.
    Numbered(usize),
    Named(LifetimeId),
}

#[derive(Clone, Copy)]
struct RegisterSlot {
    holder: Holder,
    /// How many claims keep new names off it, as those of a function that can still be called do.
    keepers: u32,
    /// It was held at a `.call`, so a caller may need it while a function runs.
    is_callers: bool,
}

pub(super) struct Allocation {
    processor: Processor,
    /// For each file.
    slots: [Vec<RegisterSlot>; 3],
    /// Every name that there has been.
    pub lifetimes: Vec<Lifetime>,
    /// The first use of each register by its number.
    numbered: Vec<Place>,
    pub peak: RegisterUse,
    pub is_in_function: bool,
}

impl Index<LifetimeId> for Allocation {
    type Output = Lifetime;

    fn index(&self, id: LifetimeId) -> &Lifetime {
        &self.lifetimes[id.0]
    }
}

/// Who is in the way of a name.
pub(super) enum Obstacle<'a> {
    Named(&'a Lifetime),
    Numbered(Place),
}

impl Allocation {
    pub fn new(processor: Processor) -> Allocation {
        let agprs = if processor.has(Feature::Mai) { 256 } else { 0 };
        let free = RegisterSlot { holder: Holder::Nobody, keepers: 0, is_callers: false };
        Allocation {
            processor,
            slots: [processor.sgpr_count() as usize, 256, agprs].map(|size| vec![free; size]),
            lifetimes: Vec::new(),
            numbered: Vec::new(),
            peak: RegisterUse::default(),
            is_in_function: false,
        }
    }

    pub fn size(&self, file: File) -> u16 {
        self.slots[file as usize].len() as u16
    }

    /// What the first of `count` registers must be a multiple of.
    pub fn alignment(&self, file: File, count: u16) -> u16 {
        match (file, count) {
            (_, ..2) => 1,
            (File::Scalar, 2) => 2,
            (File::Scalar, _) => 4,
            _ => 1 + u16::from(self.processor.has(Feature::AlignedVgprs)),
        }
    }

    /// Those of `registers` that exist.
    fn slots(&mut self, registers: Registers) -> &mut [RegisterSlot] {
        let file = &mut self.slots[registers.file as usize];
        let clamp = |index: u16| usize::from(index).min(file.len());
        let range = clamp(registers.first)..clamp(registers.end());
        &mut file[range]
    }

    fn hold(&mut self, registers: Registers, holder: Holder) {
        for slot in self.slots(registers) {
            slot.holder = holder;
        }
    }

    fn free_runs(&self, file: File, count: u16, avoids_callers: bool) -> impl DoubleEndedIterator<Item = Registers> {
        let is_free = move |slot: &RegisterSlot| {
            slot.holder == Holder::Nobody && slot.keepers == 0 && !(avoids_callers && slot.is_callers)
        };
        let runs = self.slots[file as usize].windows(count.into()).enumerate();
        let free = runs.step_by(self.alignment(file, count).into()).filter(move |(_, run)| run.iter().all(is_free));
        free.map(move |(first, _)| Registers { file, first: first as u16, count })
    }

    pub fn lowest_free(&self, file: File, count: u16) -> Option<Registers> {
        self.free_runs(file, count, self.is_in_function).next()
    }

    /// The lowest that no call so far needs either.
    pub fn lowest_free_of_callers(&self, file: File, count: u16) -> Option<Registers> {
        self.free_runs(file, count, true).next()
    }

    pub fn highest_free(&self, file: File) -> Option<Registers> {
        self.free_runs(file, 1, self.is_in_function).next_back()
    }

    pub fn obstacle(&mut self, registers: Registers) -> Option<Obstacle<'_>> {
        let mut holders = self.slots(registers).iter().map(|slot| slot.holder);
        match holders.find(|holder| matches!(holder, Holder::Named(_) | Holder::Numbered(_)))? {
            Holder::Named(id) => Some(Obstacle::Named(&self[id])),
            Holder::Numbered(index) => Some(Obstacle::Numbered(self.numbered[index])),
            _ => None,
        }
    }

    /// Keeps names off registers that the hardware sets, unless they are pinned there.
    pub fn reserve(&mut self, registers: Registers) {
        self.peak.add(registers.usage());
        self.hold(registers, Holder::Unnamed);
    }

    /// Keeps new names off registers, unless they are pinned there. That does not count as a use.
    pub fn keep(&mut self, registers: Registers) {
        for slot in self.slots(registers) {
            slot.keepers += 1;
        }
    }

    pub fn stop_keeping(&mut self, registers: Registers) {
        for slot in self.slots(registers) {
            slot.keepers -= 1;
        }
    }

    /// Keeps the names of later functions off all that is held now.
    pub fn note_call(&mut self) {
        for slot in self.slots.iter_mut().flatten() {
            slot.is_callers |= slot.holder != Holder::Nobody;
        }
    }

    pub fn add(&mut self, lifetime: Lifetime) -> LifetimeId {
        let id = LifetimeId(self.lifetimes.len());
        self.peak.add(lifetime.registers.usage());
        self.hold(lifetime.registers, Holder::Named(id));
        self.lifetimes.push(lifetime);
        id
    }

    pub fn release(&mut self, id: LifetimeId, end: Point) {
        self.lifetimes[id.0].code.end = end;
        self.hold(self[id].registers, Holder::Nobody);
    }

    /// Takes note of registers that the source gives by number. Fails with the name that one of them has.
    pub fn use_by_number(&mut self, registers: Registers, place: impl FnOnce() -> Place) -> Result<(), &Lifetime> {
        let named = |slot: &RegisterSlot| if let Holder::Named(id) = slot.holder { Some(id) } else { None };
        if let Some(id) = self.slots(registers).iter().find_map(named) {
            return Err(&self[id]);
        }
        if self.slots(registers).iter().any(|slot| slot.holder == Holder::Nobody) {
            let holder = Holder::Numbered(self.numbered.len());
            self.numbered.push(place());
            for slot in self.slots(registers).iter_mut().filter(|slot| slot.holder == Holder::Nobody) {
                slot.holder = holder;
            }
        }
        Ok(())
    }

    /// The problem that `what` does not fit in a file.
    pub fn no_room(&self, what: &str, file: File) -> Problem {
        let problem =
            Problem::whole(format!("there is no room for {what} among the {} {}", self.size(file), file.plural()));
        problem.with_hint(format!("these are live: {}", self.describe(file)))
    }

    /// What holds the registers of a file, in their order.
    fn describe(&self, file: File) -> String {
        let holder = |slot: &RegisterSlot| match slot.holder {
            Holder::Numbered(_) => Holder::Unnamed,
            Holder::Nobody if slot.keepers != 0 || self.is_in_function && slot.is_callers => Holder::Unnamed,
            holder => holder,
        };
        let mut first = 0;
        let mut parts = Vec::new();
        for run in self.slots[file as usize].chunk_by(|a, b| holder(a) == holder(b)) {
            let registers = Registers { file, first, count: run.len() as u16 };
            first += registers.count;
            match holder(&run[0]) {
                Holder::Nobody => {}
                Holder::Named(id) => parts.push(format!("`{}` ({registers})", self[id].name)),
                _ => parts.push(registers.to_string()),
            }
        }
        parts.join(", ")
    }
}
