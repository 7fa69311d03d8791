//! Cuts a section at its symbols into code, data and launch records.

use super::kernel::Kernel;
use super::{Address, Label, Program};
use gcn_isa::{Decoder, Target};
use gcn_object::{SectionId, SymbolKind};
use std::collections::HashMap;
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Content<'c> {
    Code(Target),
    Data,
    /// The descriptor or the header of this kernel.
    Launch(&'c Kernel),
}

pub struct Piece<'c> {
    pub section: SectionId,
    pub range: Range<usize>,
    /// The labels at its start.
    pub labels: &'c [Label],
    pub content: Content<'c>,
    /// It carries on the function before it: all that starts it is a plain label.
    pub continues: bool,
}

impl Piece<'_> {
    pub fn start(&self) -> Address {
        Address::new(self.section, self.range.start)
    }

    pub fn decoder(&self) -> Option<Decoder> {
        if let Content::Code(target) = self.content { Some(Decoder::new(target)) } else { None }
    }
}

pub struct Cutter<'c> {
    owner: &'c Program<'c>,
    target: Target,
    launches: HashMap<Address, &'c Kernel>,
}

impl<'c> Cutter<'c> {
    pub fn new(owner: &'c Program<'c>, target: Target) -> Cutter<'c> {
        Cutter { owner, target, launches: owner.kernels.iter().map(|kernel| (kernel.place, kernel)).collect() }
    }

    /// The pieces that cover a section's bytes. With `all_code`, variables count as code too.
    pub fn cut(&self, section: SectionId, all_code: bool) -> Vec<Piece<'c>> {
        let owner = self.owner;
        let size = owner.object.section(section).bytes().len();
        let is_code = all_code || owner.object.section(section).is_code();
        let (first, last) = (Address::new(section, 0), Address::new(section, size));
        let later_kernels = &owner.kernels[owner.kernels.partition_point(|kernel| kernel.entry < Some(first))..];
        let entries: Vec<_> = later_kernels.iter().map_while(|it| it.entry.filter(|&entry| entry < last)).collect();
        let labelled = owner.labels_between(first, last).iter().map(|label| label.place);
        let mut cuts: Vec<_> = labelled.chain(entries.iter().copied()).chain([first, last]).collect();
        cuts.sort();
        cuts.dedup();

        let mut pieces = Vec::with_capacity(cuts.len());
        for &[place, next] in cuts.array_windows() {
            let (start, end) = (place.offset as usize, next.offset as usize);
            let labels = owner.labels_at(place);
            let all_are = |kind| !labels.is_empty() && labels.iter().all(|label| owner.symbol(label).kind == kind);
            let wave_size = owner.wave_size_at(place).unwrap_or(self.target.wave_size);
            let usual = if is_code { Content::Code(Target { wave_size, ..self.target }) } else { Content::Data };
            let (content, own_end) = match self.launches.get(&place) {
                Some(kernel) if kernel.launch.bytes().len() <= end - start => {
                    (Content::Launch(kernel), start + kernel.launch.bytes().len())
                }
                Some(_) => (Content::Data, end),
                None if is_code && !all_code && all_are(SymbolKind::OBJECT) => {
                    let stated = labels.iter().map(|label| owner.symbol(label).size).max().filter(|&size| size > 0);
                    let size = stated.and_then(|size| usize::try_from(size).ok()?.checked_next_multiple_of(4));
                    (Content::Data, size.map_or(end, |size| start.saturating_add(size).min(end)))
                }
                None => (usual, end),
            };
            let continues = all_are(SymbolKind::NONE) && entries.binary_search(&place).is_err();
            pieces.push(Piece { section, range: start..own_end, labels, content, continues });
            if own_end < end {
                pieces.push(Piece { section, range: own_end..end, labels: &[], content: usual, continues: false });
            }
        }
        pieces
    }
}
