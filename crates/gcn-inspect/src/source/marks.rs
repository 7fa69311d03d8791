//! What stands between the bytes of a section: symbols, labels, alignment and the ends of symbols.

use super::lines::Lines;
use super::names::Names;
use super::references::References;
use super::{Writer, end_of, statement};
use crate::code_object::CodeObject;
use crate::text::{demangle, put, signed_hex};
use gcn_flow::{Address, PRELOAD_PROLOGUE};
use gcn_object::{SectionId, SymbolId, SymbolKind};

/// The hardware wants entry points at multiples of 256 bytes.
const ENTRY_ALIGNMENT: u32 = 8;

/// Marks at one place are written in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mark {
    End(SymbolId),
    KernelEnd,
    /// A power of two that the place is already a multiple of.
    Align(u32),
    Symbol(SymbolId),
    Label,
    /// A row of the line table.
    Line(usize),
}

pub(super) struct Marks {
    all: Vec<(Address, Mark)>,
    /// The marks of the current section that are not written yet.
    pending: std::ops::Range<usize>,
}

impl Marks {
    pub fn new(owner: &CodeObject, names: &Names, references: &References, lines: Option<&Lines>) -> Marks {
        let mut all: Vec<_> = names.labels().map(|place| (place, Mark::Label)).collect();
        all.extend(references.kernel_ends.iter().map(|&place| (place, Mark::KernelEnd)));
        all.extend(lines.iter().flat_map(|it| &it.rows).enumerate().map(|(index, row)| (row.0, Mark::Line(index))));
        let mut alignments = Vec::new();
        for (id, symbol, _) in names.symbols() {
            let Some(place) = owner.place_of(symbol) else { continue };
            if symbol.kind == SymbolKind::OBJECT && symbol.size > 0 {
                alignments.push((place, symbol.size.ilog2().min(place.offset.trailing_zeros())));
            }
            if !references.blocks.contains_key(&id) {
                all.push((place, Mark::Symbol(id)));
                all.extend(end_of(owner, symbol).map(|end| (end, Mark::End(id))));
            }
        }
        for kernel in &owner.kernels {
            let start = if kernel.launch.is_descriptor() { kernel.entry } else { Some(kernel.place) };
            let Some(start) = start else { continue };
            alignments.push((start, ENTRY_ALIGNMENT));
            if kernel.launch.has_preload_prologue() {
                alignments.push((start.plus(PRELOAD_PROLOGUE), ENTRY_ALIGNMENT));
            }
        }
        for (place, wanted) in alignments {
            let section = owner.object.section(place.section);
            let power = wanted.min(section.alignment.max(1).ilog2());
            if power > 0 && place.offset.trailing_zeros() >= power && (1..section.size()).contains(&place.offset) {
                all.push((place, Mark::Align(power)));
            }
        }
        all.sort_unstable();
        all.dedup();
        Marks { all, pending: 0..0 }
    }

    pub fn enter(&mut self, section: SectionId) {
        let start = self.all.partition_point(|(place, _)| place.section < section);
        self.pending = start..self.all.partition_point(|(place, _)| place.section <= section);
    }

    pub fn peek(&self) -> Option<(Address, Mark)> {
        self.all[self.pending.clone()].first().copied()
    }

    /// The offset of the next mark, or `limit` if that comes first.
    pub fn next_offset(&self, limit: u64) -> u64 {
        self.peek().map_or(limit, |(place, _)| place.offset.min(limit))
    }
}

impl Writer<'_> {
    /// Writes the marks at `offset`, and those inside the `size` bytes that come next.
    /// Returns whether any of them names a place.
    pub(super) fn write_marks(&mut self, offset: u64, size: u64) -> bool {
        let names = self.names;
        let mut has_name = false;
        while let Some((place, mark)) = self.marks.peek()
            && (size == u64::MAX || place.offset < offset.saturating_add(size.max(1)))
        {
            self.marks.pending.start += 1;
            let distance = signed_hex(place.offset.wrapping_sub(offset) as i64);
            let name = match mark {
                Mark::Align(power) if distance.is_empty() => {
                    self.blank_line();
                    statement!(self, ".p2align {power}");
                    continue;
                }
                Mark::Line(index)
                    if distance.is_empty()
                        && let Some(lines) = self.lines =>
                {
                    statement!(self, ".loc {}", lines.rows[index].1);
                    continue;
                }
                Mark::Align(_) | Mark::Line(_) => continue,
                Mark::KernelEnd => {
                    statement!(self, ".set {}, .{distance}", names.kernel_end(place));
                    continue;
                }
                Mark::End(id) => {
                    let name = names.symbol(id).unwrap_or_default();
                    statement!(self, ".size {name}, .{distance}-{name}");
                    self.blank_line();
                    continue;
                }
                Mark::Symbol(id) => {
                    self.attributes(id);
                    demangle(&self.owner.object.symbol(id).name).inspect(|meaning| statement!(self, "; {meaning}"));
                    names.symbol(id).unwrap_or_default()
                }
                Mark::Label => &names.label(place),
            };
            has_name = true;
            match distance.is_empty() {
                true => put!(&mut self.source.text, "{name}:\n"),
                false => statement!(self, ".set {name}, .{distance}"),
            }
        }
        has_name
    }
}
