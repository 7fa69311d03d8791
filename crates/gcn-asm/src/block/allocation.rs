//! Which registers have names, and which are free.

use crate::place::Place;
use crate::point::Point;
use crate::text::{File, Registers};
use gcn_isa::{Feature, Processor, RegisterUse};
use std::ops::Range;

/// A name for registers, and the code in which it holds.
#[derive(Clone)]
pub(crate) struct Lifetime {
    pub name: String,
    pub registers: Registers,
    pub place: Place,
    pub code: Range<Point>,
}

impl Lifetime {
    /// How the source would write a part of the registers, if `part` is one.
    pub fn name_of(&self, part: Registers) -> Option<String> {
        let first = part.first.checked_sub(self.registers.first).filter(|_| part.file == self.registers.file)?;
        (part.end() <= self.registers.end()).then(|| match part.count {
            count if count == self.registers.count => self.name.clone(),
            1 => format!("{}[{first}]", self.name),
            count => format!("{}[{first}:{}]", self.name, first + count - 1),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Nobody,
    /// The source has used its number, or the hardware sets it.
    Unnamed,
    /// The source has used its number.
    Numbered(usize),
    Named(usize),
}

pub(super) struct Allocation {
    processor: Processor,
    /// For each file.
    holders: [Vec<Holder>; 3],
    /// Every name that there has been.
    pub lifetimes: Vec<Lifetime>,
    /// The first use of each register by its number.
    numbered: Vec<Place>,
    pub peak: RegisterUse,
}

/// Who is in the way of a name.
pub(super) enum Obstacle<'a> {
    Named(&'a Lifetime),
    Numbered(Place),
}

impl Allocation {
    pub fn new(processor: Processor) -> Allocation {
        let agprs = if processor.has(Feature::Mai) { 256 } else { 0 };
        let holders = [processor.sgpr_count() as usize, 256, agprs].map(|size| vec![Holder::Nobody; size]);
        Allocation { processor, holders, lifetimes: Vec::new(), numbered: Vec::new(), peak: RegisterUse::default() }
    }

    pub fn size(&self, file: File) -> u16 {
        self.holders[file as usize].len() as u16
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
    fn holders(&mut self, registers: Registers) -> &mut [Holder] {
        let file = &mut self.holders[registers.file as usize];
        let clamp = |index: u16| usize::from(index).min(file.len());
        let range = clamp(registers.first)..clamp(registers.end());
        &mut file[range]
    }

    pub fn lowest_free(&self, file: File, count: u16) -> Option<Registers> {
        let is_free = |run: &[Holder]| run.iter().all(|&holder| holder == Holder::Nobody);
        let runs = self.holders[file as usize].windows(count.into()).enumerate();
        let (first, _) = runs.step_by(self.alignment(file, count).into()).find(|(_, run)| is_free(run))?;
        Some(Registers { file, first: first as u16, count })
    }

    pub fn obstacle(&mut self, registers: Registers) -> Option<Obstacle<'_>> {
        match *self.holders(registers).iter().find(|holder| matches!(holder, Holder::Named(_) | Holder::Numbered(_)))? {
            Holder::Named(index) => Some(Obstacle::Named(&self.lifetimes[index])),
            Holder::Numbered(index) => Some(Obstacle::Numbered(self.numbered[index])),
            _ => None,
        }
    }

    /// Keeps names off registers that the hardware sets, unless they are pinned there.
    pub fn reserve(&mut self, registers: Registers) {
        self.peak.add(registers.usage());
        self.holders(registers).fill(Holder::Unnamed);
    }

    /// Returns the index of the lifetime.
    pub fn add(&mut self, lifetime: Lifetime) -> usize {
        let index = self.lifetimes.len();
        self.peak.add(lifetime.registers.usage());
        self.holders(lifetime.registers).fill(Holder::Named(index));
        self.lifetimes.push(lifetime);
        index
    }

    pub fn release(&mut self, index: usize, end: Point) {
        self.lifetimes[index].code.end = end;
        self.holders(self.lifetimes[index].registers).fill(Holder::Nobody);
    }

    /// Takes note of registers that the source gives by number. Fails with the name that one of them has.
    pub fn use_by_number(&mut self, registers: Registers, place: impl FnOnce() -> Place) -> Result<(), &Lifetime> {
        let named = |holder: &Holder| if let Holder::Named(index) = *holder { Some(index) } else { None };
        if let Some(index) = self.holders(registers).iter().find_map(named) {
            return Err(&self.lifetimes[index]);
        }
        if self.holders(registers).contains(&Holder::Nobody) {
            let holder = Holder::Numbered(self.numbered.len());
            self.numbered.push(place());
            self.holders(registers).iter_mut().filter(|it| **it == Holder::Nobody).for_each(|it| *it = holder);
        }
        Ok(())
    }

    /// What holds the registers of a file, in their order.
    pub fn describe(&self, file: File) -> String {
        let (mut first, mut parts) = (0, Vec::new());
        let unnamed_alike = |holder: Holder| if let Holder::Numbered(_) = holder { Holder::Unnamed } else { holder };
        for run in self.holders[file as usize].chunk_by(|&a, &b| unnamed_alike(a) == unnamed_alike(b)) {
            let registers = Registers { file, first, count: run.len() as u16 };
            first += registers.count;
            match run[0] {
                Holder::Nobody => {}
                Holder::Named(index) => parts.push(format!("`{}` ({registers})", self.lifetimes[index].name)),
                _ => parts.push(registers.to_string()),
            }
        }
        parts.join(", ")
    }
}
