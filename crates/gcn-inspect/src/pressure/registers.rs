//! Sets and counts of registers, as the reports give them.

use gcn_flow::{PlaceSet, Places};
use gcn_isa::Processor;
use serde::{Serialize, Serializer};

/// One value for each kind of register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct PerFile<T> {
    pub vgprs: T,
    pub agprs: T,
    pub sgprs: T,
}

pub(crate) const FILES: PerFile<Places> = PerFile { vgprs: Places::VGPR, agprs: Places::AGPR, sgprs: Places::SGPR };
pub(crate) const NOUNS: [&str; 3] = ["VGPR", "AGPR", "SGPR"];

impl<T> PerFile<T> {
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> PerFile<U> {
        PerFile { vgprs: change(self.vgprs), agprs: change(self.agprs), sgprs: change(self.sgprs) }
    }

    pub fn zip<U>(self, other: PerFile<U>) -> PerFile<(T, U)> {
        let PerFile { vgprs, agprs, sgprs } = self;
        PerFile { vgprs: (vgprs, other.vgprs), agprs: (agprs, other.agprs), sgprs: (sgprs, other.sgprs) }
    }

    pub fn into_array(self) -> [T; 3] {
        [self.vgprs, self.agprs, self.sgprs]
    }
}

/// Runs of numbered registers: the VGPRs, the AGPRs, and then the SGPRs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Registers(pub Vec<Places>);

impl Registers {
    pub fn of(set: &PlaceSet) -> Registers {
        Registers(FILES.into_array().into_iter().flat_map(|file| set.runs(file)).collect())
    }

    /// Without the runs that it has already had.
    pub fn distinct(&self) -> Registers {
        let firsts = self.0.iter().enumerate().filter(|(position, run)| !self.0[..*position].contains(run));
        Registers(firsts.map(|(_, &run)| run).collect())
    }

    fn within(&self, file: Places) -> impl Iterator<Item = Places> {
        self.0.iter().copied().filter(move |&run| file.contains(run))
    }

    pub fn counts(&self) -> PerFile<u32> {
        FILES.map(|file| self.within(file).map(|run| u32::from(run.count())).sum())
    }

    /// Such as `v[0:3] v7 s[4:5]`.
    pub fn text(&self, processor: Processor) -> String {
        self.0.iter().map(|run| run.text(processor)).collect::<Vec<_>>().join(" ")
    }
}

/// For each kind, a list of `[first, last]`.
impl Serialize for Registers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let runs = |file| Vec::from_iter(self.within(file).map(|it| [it.start - file.start, it.end - 1 - file.start]));
        FILES.map(runs).serialize(serializer)
    }
}
