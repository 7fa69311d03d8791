//! The sections of the source, while they are being filled.
//!
//! A section is its bytes of known size, in source order, with gaps between them whose size only the layout can tell.
//! A change of subsection is a gap too, at which the layout may take up the bytes in another order.

mod gap;
mod insertions;
mod section;

pub(crate) use gap::{Alignment, Filler, Gap, GapKind, NOP};
pub(crate) use insertions::InsertionId;
pub(crate) use section::{Run, Section, SectionKey};

use crate::place::{Place, Span};
use crate::point::{EntryId, Point};
use crate::problem::{Problem, Result};
use crate::text::show;
use foldhash::HashMap;
use gcn_isa::ExprId;
use gcn_object::{RelocationKind, SectionId};
use std::ops::{Index, IndexMut};

/// Keeps the offsets in a section of zeros clear of overflow.
pub(crate) const MAX_ZEROS: u64 = 1 << 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    /// Of this many bytes.
    Data(u8),
    /// An instruction's constant, of this many bytes.
    Literal(u8),
    Branch,
    /// Of `.reloc`, which gives the address of the field itself.
    Relocation(RelocationKind, ExprId),
}

/// A field that is waiting for the value of an expression.
#[derive(Clone, Debug)]
pub(crate) struct Fixup {
    pub point: Point,
    pub field: Field,
    pub value: ExprId,
    pub place: Place,
}

/// A distance in code that the source has used. No edit may change it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pin {
    pub from: Point,
    pub to: Point,
    /// Whether `to` is the `.` of an instruction, which moves with that instruction.
    pub ends_in_operand: bool,
    pub place: Place,
}

/// A section and a subsection of it.
pub(crate) type Destination = (SectionId, u32);

pub(crate) struct Sections<'a> {
    list: Vec<Section<'a>>,
    by_key: HashMap<SectionKey<'a>, SectionId>,
    current: SectionId,
    previous: Option<Destination>,
    /// The current and the previous section at each `.pushsection`.
    pushed: Vec<(Destination, Option<Destination>)>,
    fixups: Vec<Fixup>,
    pins: Vec<Pin>,
    /// How many of the pins know their line.
    placed_pins: usize,
    gap_count: usize,
    /// The bytes in all sections, without those of open gaps.
    used: u64,
    limit: u64,
}

impl<'a> Sections<'a> {
    /// `.text`, which code object v1 calls `.hsatext`.
    pub const TEXT: SectionId = SectionId(0);

    pub fn new(limit: u64) -> Sections<'a> {
        let (list, by_key, previous, pushed, fixups, pins, placed_pins, gap_count, used) = Default::default();
        let current = Self::TEXT;
        let mut sections =
            Sections { list, by_key, current, previous, pushed, fixups, pins, placed_pins, gap_count, used, limit };
        sections.standard(b".text");
        sections[Self::TEXT].alignment = 4;
        sections
    }

    #[inline]
    pub fn item_count(&self) -> usize {
        self.fixups.len() + self.gap_count + self.pins.len()
    }

    pub fn find(&self, key: &SectionKey) -> Option<SectionId> {
        self.by_key.get(key).copied()
    }

    /// Adds `section`, unless there is one with its key.
    pub fn add(&mut self, section: Section<'a>) -> SectionId {
        *self.by_key.entry(section.key).or_insert_with(|| {
            self.list.push(section);
            SectionId(self.list.len() as u32 - 1)
        })
    }

    pub fn standard(&mut self, name: &'a [u8]) -> SectionId {
        self.add(Section::named(SectionKey { name, ..SectionKey::default() }))
    }

    pub fn current(&mut self) -> &mut Section<'a> {
        &mut self.list[self.current.index()]
    }

    pub fn here(&self) -> Point {
        self.end_of(self.current)
    }

    /// Where a section's next byte goes.
    pub fn end_of(&self, section: SectionId) -> Point {
        Point { section, gaps: self[section].gaps.len() as u32, bytes: self[section].fixed_size() }
    }

    pub fn destination(&self) -> Destination {
        (self.current, self[self.current].subsection())
    }

    pub fn switch_to(&mut self, (id, subsection): Destination) {
        self.previous = Some(self.destination());
        self.current = id;
        if self.destination() != (id, subsection) {
            self.add_gap(GapKind::Subsection, Filler::ZEROS, Place::default()).subsection = subsection;
        }
    }

    pub fn previous(&self) -> Option<Destination> {
        self.previous
    }

    pub fn push(&mut self) {
        self.pushed.push((self.destination(), self.previous));
    }

    /// `None` if nothing was pushed.
    pub fn pop(&mut self) -> Option<()> {
        let (current, previous) = self.pushed.pop()?;
        self.switch_to(current);
        self.previous = previous;
        Some(())
    }

    /// Runs `write` with `id` as the current section.
    pub fn within<T>(&mut self, id: SectionId, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.current, id);
        let outcome = write(self);
        self.current = outer;
        outcome
    }

    /// The offset of a label at `point`, with the gaps at their present sizes.
    #[inline]
    pub fn offset(&self, point: Point) -> u64 {
        let section = &self[point.section];
        section.grown(point.bytes).wrapping_add(section.shift(point))
    }

    /// The offset of the source's byte at `point`, which follows whatever was inserted there.
    #[inline]
    pub fn byte_offset(&self, point: Point) -> u64 {
        self.offset(point.plus(1)).wrapping_sub(1)
    }

    pub fn inserted_offset(&self, section: SectionId, id: InsertionId) -> u64 {
        let (section, point) = (&self[section], self[section].insertions.get(id).before);
        (point.bytes + section.insertions.added_before(id)).wrapping_add(section.shift(point))
    }

    /// The distance between two points, if it is known before the layout. From now on it must stay so.
    pub fn pin_distance(&mut self, from: Point, to: Point, ends_in_operand: bool) -> Option<i64> {
        let is_known = from.gaps == to.gaps || from.gaps.max(to.gaps) <= self[from.section].settled_gaps;
        if !is_known || from.section != to.section {
            return None;
        }
        let distance = self.offset(to).wrapping_sub(self.offset(from)) as i64;
        if self[from.section].is_code() {
            self.pins.push(Pin { from, to, ends_in_operand, place: Place::default() });
        }
        Some(distance)
    }

    /// Says which line the latest pins come from.
    #[inline]
    pub fn place_pins(&mut self, place: impl FnOnce() -> Place) {
        if self.placed_pins != self.pins.len() {
            let first = std::mem::replace(&mut self.placed_pins, self.pins.len());
            let place = place();
            for pin in &mut self.pins[first..] {
                pin.place = place;
            }
        }
    }

    pub fn pins(&self) -> &[Pin] {
        &self.pins
    }

    pub fn fixups(&self) -> &[Fixup] {
        &self.fixups
    }

    pub fn set_fixup_value(&mut self, position: usize, value: ExprId) {
        self.fixups[position].value = value;
    }

    #[inline]
    pub fn add_fixup(&mut self, fixup: Fixup) {
        self.fixups.push(fixup);
    }

    pub fn add_gap(&mut self, kind: GapKind, filler: Filler, place: Place) -> &mut Gap {
        let point = self.here();
        self.gap_count += 1;
        let section = self.current();
        let gap = Gap { point, kind, filler, place, size: 0, subsection: section.subsection(), shift: 0 };
        section.gaps.push_mut(gap)
    }

    /// Ends the current run of instructions at a label.
    #[inline]
    pub fn start_run(&mut self, label: EntryId) {
        let section = self.current();
        section.runs.push(std::mem::replace(&mut section.open_run, Run { label: Some(label), ..Run::default() }));
    }

    #[inline]
    pub fn has_room(&self, size: u64) -> bool {
        self.used.saturating_add(size) <= self.limit
    }

    /// Fails unless `size` more bytes are within the output limit.
    #[inline]
    pub fn require_room(&self, size: u64, span: Span) -> Result {
        if self.has_room(size) { Ok(()) } else { Err(self.output_limit(span)) }
    }

    #[cold]
    fn output_limit(&self, span: Span) -> Problem {
        let message = format!("the object would hold more than {} bytes", self.limit);
        let problem = Problem::new(span, message).of_kind(gcn_diagnostic::DiagnosticKind::OutputLimit);
        problem.with_hint("if that is meant, raise `--max-output`").fatal()
    }

    /// Counts `size` more bytes against the output limit.
    #[inline]
    pub fn grow(&mut self, size: u64, span: Span) -> Result {
        self.require_room(size, span).map(|()| self.used += size)
    }

    /// Appends to the current section.
    #[inline(always)]
    pub fn emit(&mut self, bytes: &[u8], span: Span) -> Result {
        if !self.current().holds_bytes() {
            let filler = if bytes.iter().all(|&byte| byte == 0) { Filler::ZEROS } else { Filler::Nops };
            return self.emit_filler(filler, bytes.len() as u64, span);
        }
        self.grow(bytes.len() as u64, span)?;
        self.current().bytes.extend_from_slice(bytes);
        Ok(())
    }

    pub fn emit_filler(&mut self, filler: Filler, length: u64, span: Span) -> Result {
        let section = self.current();
        if section.holds_bytes() {
            self.grow(length, span)?;
            filler.append(&mut self.current().bytes, length as usize);
        } else if !filler.is_zero() {
            self.require_bytes(span)?;
        } else if length <= MAX_ZEROS - section.zeros {
            section.zeros += length;
        } else {
            return Err(Problem::new(span, format!("a section can have at most {MAX_ZEROS} bytes")));
        }
        Ok(())
    }

    /// Fails in a section that can hold only zeros.
    pub fn require_bytes(&mut self, span: Span) -> Result {
        let section = self.current();
        if section.holds_bytes() {
            return Ok(());
        }
        Err(Problem::new(span, format!("the section `{}` can hold only zeros", show(section.key.name))))
    }

    /// Raises the section's own alignment, for which the file is padded in front of it.
    pub fn require_alignment(&mut self, boundary: u64, span: Span) -> Result {
        let section = self.current();
        let earlier = section.alignment;
        section.alignment = earlier.max(boundary);
        if section.holds_bytes() { self.grow(boundary.saturating_sub(earlier), span) } else { Ok(()) }
    }

    pub fn pad(&mut self, alignment: Alignment, filler: Filler, span: Span, place: Place) -> Result {
        self.require_alignment(alignment.boundary, span.clone())?;
        let point = self.here();
        let section = &self[self.current];
        let is_settled = section.is_settled();
        let padding = alignment.padding(self.offset(point));
        if is_settled && !section.is_code() {
            return self.emit_filler(filler, padding, span);
        }
        // Instructions may be inserted in front of it, so in code it stays a gap even if its size is known.
        let shift = section.shift(point) + padding;
        let gap = self.add_gap(GapKind::Align(alignment), filler, place);
        if is_settled {
            (gap.size, gap.shift) = (padding, shift);
            self.current().settled_gaps += 1;
            self.grow(padding, span)?;
        }
        Ok(())
    }

    pub fn pad_with_zeros(&mut self, boundary: u64, span: Span) -> Result {
        self.pad(Alignment { boundary, most: u64::MAX }, Filler::ZEROS, span, Place::default())
    }

    pub fn ids(&self) -> impl Iterator<Item = SectionId> + use<> {
        (0..self.list.len() as u32).map(SectionId)
    }
}

impl<'a> Index<SectionId> for Sections<'a> {
    type Output = Section<'a>;

    fn index(&self, id: SectionId) -> &Section<'a> {
        &self.list[id.index()]
    }
}

impl IndexMut<SectionId> for Sections<'_> {
    fn index_mut(&mut self, id: SectionId) -> &mut Self::Output {
        &mut self.list[id.index()]
    }
}
