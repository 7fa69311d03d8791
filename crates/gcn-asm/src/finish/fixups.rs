//! Filling in the fields that waited for a value, or leaving them to the linker.

use crate::formula::{Fault, Stage, Term, Value};
use crate::image::{Image, Referent, Relocation};
use crate::point::{EntryId, Point};
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::reader::{Flag, Reader};
use crate::sections::{Field, Fixup};
use crate::text::check_fit;
use foldhash::HashMap;
use gcn_check::RuleName;
use gcn_isa::ExprId;
use gcn_object::{Binding, RelocationFormat, RelocationKind, SectionFlags, SectionId, SymbolKind};

fn problem(message: impl Into<String>) -> Problem {
    Problem::whole(message)
}

/// `detours` has the offset that each branch goes to first, if it cannot reach its target.
pub(super) fn apply(program: &mut Program, reader: &mut Reader, image: &mut Image, detours: &HashMap<Point, u64>) {
    let mut filler = FixupWriter { program, image, detours };
    for index in 0..filler.program.sections.fixups().len() {
        let fixup = filler.program.sections.fixups()[index].clone();
        if let Err(problem) = filler.fill(&fixup) {
            reader.report_at(fixup.place, problem);
        }
    }
    flag_late_quotients(program, reader);
}

/// Takes the operands away, so that each is flagged once, however often the object is built.
fn flag_late_quotients(program: &mut Program, reader: &mut Reader) {
    for (formula, place) in std::mem::take(&mut program.late_floats) {
        let Ok(bits) = program.value(Value::Deferred(formula), Stage::LaidOut) else { continue };
        let quotient = program.quotient_of(formula);
        if quotient.spoils(bits) {
            let problem = quotient.problem(b"", 0..0);
            reader.add_flag(Flag { rule: RuleName::CONSTANT_VALUE, place, problem, is_in_block: false });
        }
    }
}

struct FixupWriter<'f, 'a> {
    program: &'f mut Program<'a>,
    image: &'f mut Image,
    detours: &'f HashMap<Point, u64>,
}

impl FixupWriter<'_, '_> {
    fn not_constant(&mut self, symbol: EntryId) -> Problem {
        self.program.explain(Fault::NotConstant(symbol), Stage::LaidOut, 0..0)
    }

    /// The bytes from `from` to `term`, if no linker could make that another distance.
    fn local_distance(&self, term: Term, from: Point) -> Option<i64> {
        Some(
            self.program.local_offset(term, from.section)?.wrapping_sub(self.program.sections.byte_offset(from) as i64),
        )
    }

    fn fill(&mut self, fixup: &Fixup) -> Result {
        let term = self.program.final_term(fixup.value)?;
        let (bits, size) = match fixup.field {
            Field::Branch => (self.branch(term, fixup.point)?, 2),
            Field::Data(size) => (self.number(term, fixup.point, size, false)?, size),
            Field::Literal(size) => {
                let pc_relative = self.program.formulas.is_pc_relative(fixup.value);
                (self.number(term, fixup.point, size, pc_relative)?, size)
            }
            Field::Relocation(kind, at) => return self.explicit_relocation(kind, at, term),
        };
        let offset = self.program.sections.byte_offset(fixup.point);
        self.image.write(fixup.point.section, offset, &bits.to_le_bytes()[..size.into()]);
        Ok(())
    }

    fn branch(&mut self, term: Term, point: Point) -> Result<u64> {
        let Some(symbol) = term.plus.or(term.minus) else { return check_fit(term.constant, 2, 0..0) };
        if self.program.address_of(term).is_none() {
            let is_undefined = !self.program.symbols[symbol].is_defined();
            return Err(if is_undefined {
                self.not_constant(symbol)
            } else {
                problem("a branch needs a label as its target")
            });
        }
        let Some(distance) = self.local_distance(term, point) else {
            self.relocate(term, point.section, self.program.sections.byte_offset(point), RelocationKind::REL16)?;
            return Ok(u16::MAX.into());
        };
        let detour = self
            .detours
            .get(&point)
            .map(|&offset| offset.wrapping_sub(self.program.sections.byte_offset(point)) as i64);
        let distance = detour.unwrap_or(distance);
        let bytes = distance.wrapping_sub(4);
        let words = distance.wrapping_sub(4) / 4;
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
    fn number(&mut self, mut term: Term, point: Point, size: u8, mut pc_relative: bool) -> Result<u64> {
        let offset = self.program.sections.byte_offset(point);
        if let Ok(value) = term.to_constant() {
            return check_fit(value, size, 0..0);
        }
        if pc_relative && let Some(distance) = self.local_distance(term, point) {
            return check_fit(distance, size, 0..0);
        }
        if let Some(minus) = term.minus.take() {
            let Some((section, base)) = self.program.label_address(minus) else { return Err(self.not_constant(minus)) };
            if section != point.section || term.plus.is_none() {
                return Err(problem("only a label of the current section can be subtracted from an address elsewhere"));
            }
            term.constant = term.constant.wrapping_add(offset.wrapping_sub(base) as i64);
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
        self.relocate(term, point.section, offset, kind).map(|()| 0)
    }

    fn explicit_relocation(&mut self, kind: RelocationKind, at: ExprId, term: Term) -> Result {
        let at = self.program.final_term(at)?;
        let fits = |&(section, offset): &(SectionId, i64)| {
            let end = usize::try_from(offset).ok().and_then(|offset| offset.checked_add(kind.width()?));
            end.is_some_and(|end| end <= self.image.contents[section.index()].len())
        };
        let (section, offset) =
            self.program.address_of(at).filter(fits).ok_or_else(|| problem("the field is not inside a section"))?;
        match term.minus {
            Some(minus) => Err(self.not_constant(minus)),
            None => self.relocate(term, section, offset as u64, kind),
        }
    }

    fn relocate(&mut self, term: Term, section: SectionId, offset: u64, kind: RelocationKind) -> Result {
        let (referent, addend) = self.referent(term, kind)?;
        let is_unlike_in_v1 =
            !matches!(kind, RelocationKind::ABS32_LO | RelocationKind::ABS32_HI | RelocationKind::ABS64);
        if self.program.target.version() == gcn_object::CodeObjectVersion::V1
            && is_unlike_in_v1
            && term.specifier == Some(kind)
        {
            return Err(problem(format!("code object v1 has no {kind}")).with_hint("use `@abs32@lo` and `@abs32@hi`"));
        }
        if RelocationFormat::of(self.program.target.os_abi()) == RelocationFormat::Rel
            && kind.field_for(addend).is_none()
        {
            let problem = problem(format!("the field of this {kind} cannot hold its addend, {addend}"));
            return Err(problem.with_hint("only amdhsa objects keep addends apart; refer to a nearer global symbol"));
        }
        self.image.relocations.push(Relocation { section, offset, kind, referent, addend });
        Ok(())
    }

    /// A local label is named through its section, so that it need not be in the symbol table.
    fn referent(&mut self, term: Term, kind: RelocationKind) -> Result<(Referent, i64)> {
        let Some(id) = term.alias.or(term.plus) else { return Ok((Referent::Nothing, term.constant)) };
        let Some((section, address)) = self.program.address_of(Term { specifier: None, ..term }) else {
            let entry = &self.program.symbols[id];
            if entry.is_temporary() && !entry.is_defined() {
                return Err(self.not_constant(id));
            }
            return Ok((Referent::Symbol(id), term.constant));
        };
        let own =
            self.program.term_of(id).ok().and_then(|own| self.program.address_of(own)).map_or(0, |(_, offset)| offset);
        let entry = &self.program.symbols[id];
        let addend = address.wrapping_sub(own);
        let keeps_name = entry.effective_binding() != Binding::Local
            || matches!(entry.kind, SymbolKind::HSA_KERNEL | SymbolKind::TLS)
            // The linker moves merged pieces one by one, and a table entry holds no addend.
            || self.program.sections[section].flags.contains(SectionFlags::MERGE) && addend != 0 && entry.kind != SymbolKind::SECTION
            || kind.uses_got() && own != 0;
        Ok(if keeps_name { (Referent::Symbol(id), addend) } else { (Referent::Section(section), address) })
    }
}
