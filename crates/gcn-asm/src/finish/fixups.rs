//! Filling in the fields that waited for a value, or leaving them to the linker.

use super::Image;
use crate::Result;
use crate::assembler::Assembler;
use crate::cursor::Span;
use crate::expression::{Fault, Stage, Term};
use crate::sections::{Field, Fixup, Point};
use crate::symbols::EntryId;
use gcn_isa::{ExprId, Problem};
use gcn_object::{Binding, RelocationFormat, RelocationKind, SectionFlags, SectionId, SymbolKind};

/// What a relocation is against.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Referent {
    Nothing,
    Symbol(EntryId),
    Section(SectionId),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Relocation {
    pub section: SectionId,
    pub offset: u64,
    pub kind: RelocationKind,
    pub referent: Referent,
    pub addend: i64,
}

/// The bits of `value` for a field of `size` bytes, which may hold it as signed or as unsigned.
pub(crate) fn check_fit(value: i64, size: u8, span: Span) -> Result<u64> {
    let bits = u32::from(size) * 8;
    if bits >= 64 || (-(1 << (bits - 1))..1 << bits).contains(&value) {
        return Ok(value as u64);
    }
    Err(Problem::new(span, format!("{value} does not fit in {bits} bits")))
}

fn problem(message: impl Into<String>) -> Problem {
    Problem::new(0..0, message)
}

impl Assembler<'_> {
    pub(super) fn apply_fixups(&mut self, image: &mut Image) {
        for fixup in std::mem::take(&mut self.fixups) {
            if let Err(problem) = self.apply_fixup(&fixup, image) {
                self.report_at(fixup.place, problem);
            }
        }
    }

    fn final_term(&mut self, formula: ExprId) -> Result<Term> {
        let term = self.program.evaluate(formula, Stage::LaidOut);
        term.map_err(|fault| self.program.explain(fault, Stage::LaidOut, 0..0))
    }

    fn not_constant(&mut self, symbol: EntryId) -> Problem {
        self.program.explain(Fault::NotConstant(symbol), Stage::LaidOut, 0..0)
    }

    /// The section and offset of a term that is a label, give or take a constant.
    pub(super) fn address_of(&self, term: Term) -> Option<(SectionId, i64)> {
        let point = self.program.point_of(term.plus?).filter(|_| term.minus.is_none() && term.specifier.is_none())?;
        Some((point.section, (self.program.sections.offset(point) as i64).wrapping_add(term.constant)))
    }

    /// The bytes from `from` to `term`, if no linker could make that another distance.
    pub(super) fn local_distance(&self, term: Term, from: Point) -> Option<i64> {
        let (_, offset) = self.address_of(term).filter(|&(section, _)| section == from.section)?;
        let entry = &self.program.symbols[term.alias.or(term.plus)?];
        let is_final = entry.effective_binding() == Binding::Local && entry.kind != SymbolKind::HSA_KERNEL;
        is_final.then(|| offset.wrapping_sub(self.program.sections.offset(from) as i64))
    }

    fn apply_fixup(&mut self, fixup: &Fixup, image: &mut Image) -> Result {
        let term = self.final_term(fixup.value)?;
        let at = (fixup.point.section, self.program.sections.offset(fixup.point));
        let (bits, size) = match fixup.field {
            Field::Branch => (self.branch(term, fixup.point, image)?, 2),
            Field::Data(size) => (self.number(term, fixup.point, size, false, image)?, size),
            Field::Literal(size) => {
                let pc_relative = self.program.formulas.is_pc_relative(fixup.value);
                (self.number(term, fixup.point, size, pc_relative, image)?, size)
            }
            Field::Relocation(kind, at) => return self.explicit_relocation(kind, at, term, image),
        };
        let size = usize::from(size);
        image.contents[at.0.index()][at.1 as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        Ok(())
    }

    fn branch(&mut self, term: Term, point: Point, image: &mut Image) -> Result<u64> {
        let Some(symbol) = term.plus.or(term.minus) else { return check_fit(term.constant, 2, 0..0) };
        if self.address_of(term).is_none() {
            let is_undefined = !self.program.symbols[symbol].is_defined();
            return Err(if is_undefined {
                self.not_constant(symbol)
            } else {
                problem("a branch needs a label as its target")
            });
        }
        let Some(distance) = self.local_distance(term, point) else {
            self.relocate(term, point.section, self.program.sections.offset(point), RelocationKind::REL16, image)?;
            return Ok(u16::MAX.into());
        };
        let (bytes, words) = (distance.wrapping_sub(4), distance.wrapping_sub(4) / 4);
        if bytes % 4 != 0 {
            return Err(problem(format!("the target is {bytes} bytes away, which is no multiple of 4")));
        }
        i16::try_from(words).map(|words| words as u64).map_err(|_| {
            let (direction, reach) = if words < 0 { ("back", 32768 * 4) } else { ("ahead", 32767 * 4) };
            problem(format!("the target is {} bytes {direction}, but a branch reaches {reach}", bytes.unsigned_abs()))
                .with_hint("compute the address with `s_getpc_b64`, and jump with `s_setpc_b64`")
        })
    }

    /// The bits for a field of `size` bytes: zeros if it gets a relocation.
    fn number(
        &mut self,
        mut term: Term,
        point: Point,
        size: u8,
        mut pc_relative: bool,
        image: &mut Image,
    ) -> Result<u64> {
        let offset = self.program.sections.offset(point);
        if let Ok(value) = term.to_constant() {
            return check_fit(value, size, 0..0);
        } else if let Some(distance) = self.local_distance(term, point).filter(|_| pc_relative) {
            return check_fit(distance, size, 0..0);
        }
        if let Some(minus) = term.minus.take() {
            let Some(base) = self.program.point_of(minus) else { return Err(self.not_constant(minus)) };
            if base.section != point.section || term.plus.is_none() {
                return Err(problem("only a label of the current section can be subtracted from an address elsewhere"));
            }
            term.constant = term.constant.wrapping_add(offset.wrapping_sub(self.program.sections.offset(base)) as i64);
            pc_relative = true;
        }
        let name = term.plus.map(|symbol| self.program.symbols[symbol].name);
        let kind = match (term.specifier, size, pc_relative) {
            _ if matches!(name, Some(b"SCRATCH_RSRC_DWORD0" | b"SCRATCH_RSRC_DWORD1")) => RelocationKind::ABS32_LO,
            (Some(kind), ..) => kind,
            (None, 8, true) => RelocationKind::REL64,
            (None, 8, false) => RelocationKind::ABS64,
            (None, _, true) => RelocationKind::REL32,
            (None, _, false) => RelocationKind::ABS32,
        };
        if kind.width() > Some(size.into()) {
            let undefined = term.plus.filter(|&symbol| !self.program.symbols[symbol].is_defined() && size < 4);
            return Err(undefined.map_or_else(
                || problem(format!("this address does not fit in {} bits", size * 8)),
                |symbol| self.not_constant(symbol),
            ));
        }
        self.relocate(term, point.section, offset, kind, image).map(|()| 0)
    }

    fn explicit_relocation(&mut self, kind: RelocationKind, at: ExprId, term: Term, image: &mut Image) -> Result {
        let at = self.final_term(at)?;
        let fits = |&(section, offset): &(SectionId, i64)| {
            let end = usize::try_from(offset).ok().and_then(|offset| offset.checked_add(kind.width()?));
            end.is_some_and(|end| end <= image.contents[section.index()].len())
        };
        let (section, offset) =
            self.address_of(at).filter(fits).ok_or_else(|| problem("the field is not inside a section"))?;
        match term.minus {
            Some(minus) => Err(self.not_constant(minus)),
            None => self.relocate(term, section, offset as u64, kind, image),
        }
    }

    fn relocate(
        &mut self,
        term: Term,
        section: SectionId,
        offset: u64,
        kind: RelocationKind,
        image: &mut Image,
    ) -> Result {
        let (referent, addend) = self.referent(term, kind)?;
        let is_unlike_in_v1 =
            !matches!(kind, RelocationKind::ABS32_LO | RelocationKind::ABS32_HI | RelocationKind::ABS64);
        if self.facts.version() == gcn_object::CodeObjectVersion::V1 && is_unlike_in_v1 && term.specifier == Some(kind)
        {
            return Err(problem(format!("code object v1 has no {kind}")).with_hint("use `@abs32@lo` and `@abs32@hi`"));
        }
        if RelocationFormat::of(self.facts.os_abi()) == RelocationFormat::Rel && kind.field_for(addend).is_none() {
            let problem = problem(format!("the field of this {kind} cannot hold its addend, {addend}"));
            return Err(problem.with_hint("only amdhsa objects keep addends apart; refer to a nearer global symbol"));
        }
        image.relocations.push(Relocation { section, offset, kind, referent, addend });
        Ok(())
    }

    /// A local label is named through its section, so that it need not be in the symbol table.
    fn referent(&mut self, term: Term, kind: RelocationKind) -> Result<(Referent, i64)> {
        let Some(id) = term.alias.or(term.plus) else { return Ok((Referent::Nothing, term.constant)) };
        let Some((section, address)) = self.address_of(Term { specifier: None, ..term }) else {
            let entry = &self.program.symbols[id];
            if entry.is_temporary() && !entry.is_defined() {
                return Err(self.not_constant(id));
            }
            return Ok((Referent::Symbol(id), term.constant));
        };
        let own = self.term_of(id).ok().and_then(|own| self.address_of(own)).map_or(0, |(_, offset)| offset);
        let (entry, addend) = (&self.program.symbols[id], address.wrapping_sub(own));
        let keeps_name = entry.effective_binding() != Binding::Local
            || matches!(entry.kind, SymbolKind::HSA_KERNEL | SymbolKind::TLS)
            // The linker moves merged pieces one by one, and a table entry holds no addend.
            || self.program.sections[section].flags.contains(SectionFlags::MERGE) && addend != 0 && entry.kind != SymbolKind::SECTION
            || kind.uses_got() && own != 0;
        Ok(if keeps_name { (Referent::Symbol(id), addend) } else { (Referent::Section(section), address) })
    }
}
