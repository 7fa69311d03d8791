//! The addresses that code computes in other ways than by one plain sum: a second sum from the same `s_getpc_b64`, a
//! literal that waits in a register, a jump into a table. They cannot follow an edit, so this finds what they count on.

use super::ends::{End, may_read_pc};
use crate::anchors::{Anchors, address};
use crate::formula::{Stage, Term};
use crate::instruction::Record;
use crate::place::Place;
use crate::program::Program;
use crate::sections::{Field, Fixup};
use crate::symbols::Meaning;
use foldhash::{HashMap, HashSet};
use gcn_flow::{Address, Part, PcUse, Placed, pc_use};
use gcn_isa::{Access, Decoder, Family, Flow, Instruction, Logic, Op, OperandValue, RegisterFile, Unit};
use gcn_object::SymbolKind;

/// How many instructions after a sum its jump is looked for.
const JUMP_WINDOW: usize = 16;

/// One bit for each SGPR.
type Sgprs = u128;

fn sgprs(instruction: &Instruction, access: Access) -> Sgprs {
    let mut set = 0;
    for operand in instruction.operands().filter(|it| it.access == access || it.access == Access::ReadWrite) {
        if let OperandValue::Registers(registers) = operand.value
            && registers.file == RegisterFile::Scalar
        {
            for register in registers.first..registers.first + u16::from(registers.count) {
                set |= Sgprs::checked_shl(1, register.into()).unwrap_or(0);
            }
        }
    }
    set
}

pub(super) struct Line {
    pub record: Record,
    pub at: Address,
    pub placed: Placed,
    /// Of its literal, unless that is a part of a plain sum.
    pub fixup: Option<Fixup>,
    is_in_sum: bool,
}

/// A place in code whose address is in registers.
#[derive(Clone, Copy)]
pub(super) struct Taken {
    pub target: Address,
    pub place: Place,
}

/// A function, or the code in front of the first one.
#[derive(Default)]
pub(super) struct Routine {
    pub lines: Vec<Line>,
    /// The lines that read the program counter.
    pub readers: Vec<usize>,
    /// Those whose value may serve for more than one plain sum.
    pub open_readers: Vec<usize>,
    /// The addresses that it computes, by the line that completes each, unless it only jumps there.
    taken: HashMap<usize, Taken>,
    /// The literals that may name such an address, likewise.
    named: Vec<(usize, Fixup)>,
}

/// The registers that may hold a kind of address. Paths are not followed: after a branch, a write may be on another
/// path, and so it no longer ends what was there before.
#[derive(Clone, Copy, Default)]
struct Holders {
    since_branch: Sgprs,
    before_branch: Sgprs,
    /// It has been copied to a VGPR. Then any lane that is read may be it, and the first may have been computed from it.
    is_in_vector: bool,
}

impl Holders {
    /// Returns whether the instruction computes something from the address.
    fn step(&mut self, instruction: &Instruction, outlasts_branches: bool) -> bool {
        let is_read = sgprs(instruction, Access::Read) & (self.since_branch | self.before_branch) != 0;
        let written = sgprs(instruction, Access::Write);
        let is_scalar = instruction.unit() == Unit::Salu;
        let has = |wanted: fn(Family) -> bool| instruction.operations().any(|it| wanted(it.op().family()));
        self.since_branch &= !written;
        // Compilers spill the addresses of functions, and much else with them.
        self.is_in_vector |= is_read && outlasts_branches && !is_scalar && has(copies);
        if self.is_in_vector && instruction.op() == Op::VReadlaneB32 {
            self.since_branch |= written;
        }
        if is_read && is_scalar && has(copies) {
            self.since_branch |= written;
        }
        if instruction.flow() != Flow::Next {
            self.before_branch |= if outlasts_branches { self.since_branch } else { 0 };
            self.since_branch = 0;
        }
        if self.is_in_vector && instruction.op() == Op::VReadfirstlaneB32 {
            return true;
        }
        is_read && has(can_add)
    }
}

fn copies(family: Family) -> bool {
    matches!(family, Family::Move | Family::MoveIf | Family::Select | Family::Extend | Family::WriteLane)
}

/// Whether the result may be the address in a source, moved by some distance.
fn can_add(family: Family) -> bool {
    use Family::*;
    matches!(
        family,
        Add | AddCarry
            | AddPc
            | AddShift
            | ShiftAdd
            | ScaledAdd(_)
            | MultiplyAdd
            | XorAdd
            | Subtract
            | SubtractBorrow
            | ShiftLeft
            | ShiftOr
            | Logic(self::Logic::Or | self::Logic::Xor)
    )
}

impl Line {
    /// It adds the high words, whose sum no insertion changes.
    pub fn adds_carry(&self) -> bool {
        matches!(self.op(), Some(Op::SAddcU32 | Op::SSubbU32))
    }

    fn op(&self) -> Option<Op> {
        self.placed.instruction.map(|it| it.op())
    }

    fn touched(&self, access: Access) -> Sgprs {
        self.placed.instruction.map_or(0, |it| sgprs(&it, access))
    }

    fn is_indirect(&self) -> bool {
        matches!(self.placed.flow(), Flow::IndirectJump | Flow::IndirectCall)
    }
}

/// The entries of functions and kernels.
pub(super) fn function_starts(program: &Program) -> HashSet<Address> {
    let mut starts = HashSet::default();
    for id in program.symbols.ids() {
        let entry = &program.symbols[id];
        if let Meaning::Label(point) = entry.meaning
            && [SymbolKind::FUNCTION, SymbolKind::HSA_KERNEL].contains(&entry.kind)
        {
            starts.insert(End::Label(point).address(&program.sections));
        }
    }
    starts
}

/// The value in which no difference of labels is a number. Remembered results hold for one stage only.
pub(super) fn written_term(program: &mut Program, fixup: &Fixup) -> Option<Term> {
    program.forget_results();
    let term = program.evaluate(fixup.value, Stage::Operand).ok();
    program.forget_results();
    term
}

/// The label that a formula names, with what is added to it and the label that is subtracted.
pub(super) fn labelled_term(program: &mut Program, fixup: &Fixup) -> Option<Term> {
    let term = written_term(program, fixup).or_else(|| program.evaluate(fixup.value, Stage::LaidOut).ok());
    term.filter(|term| term.plus.is_some())
}

/// Whether a literal's value counts from its own place.
pub(super) fn counts_from_itself(program: &Program, fixup: &Fixup, term: Term) -> bool {
    let by_default = matches!(fixup.field, Field::Literal(_)) && program.formulas.is_pc_relative(fixup.value);
    term.minus.is_none() && term.specifier.map_or(by_default, |kind| kind.is_pc_relative() || kind.uses_got())
}

impl Routine {
    /// None for a program that neither reads the program counter nor jumps to a register.
    pub fn find_all(program: &mut Program, anchors: &Anchors, code: &gcn_flow::Program) -> Vec<Routine> {
        let Some(decoder) = code.target.map(Decoder::new) else { return Vec::new() };
        let mut starts = Vec::from_iter(function_starts(program));
        starts.sort();
        let sections = &program.sections;
        let literals = sections.fixups().iter().filter(|it| matches!(it.field, Field::Literal(_)));
        let literals: HashMap<_, _> = literals.map(|it| (it.point, it)).collect();
        let function =
            |it: &Record| (it.point.section, starts.partition_point(|&start| start <= address(sections, it)));
        let decode = |record: &Record| {
            let bytes = code.object.section(record.point.section).bytes();
            Placed::at(&decoder, bytes, address(sections, record).offset as usize)
        };
        let uses_pc = |record: &Record| {
            let placed = decode(record);
            matches!(placed.flow(), Flow::IndirectJump | Flow::IndirectCall | Flow::Call(_))
                || pc_use(decoder, code.object.section(record.point.section).bytes(), &placed).is_some()
        };
        if !anchors.records().iter().any(|it| may_read_pc(sections, it) && uses_pc(it)) {
            return Vec::new();
        }
        let mut routines = Vec::new();
        for records in anchors.records().chunk_by(|a, b| function(a) == function(b)) {
            let bytes = code.object.section(records[0].point.section).bytes();
            let mut routine = Routine::default();
            for record in records {
                let fixup = literals.get(&record.point.plus(4)).map(|&it| it.clone());
                let at = address(sections, record);
                routine.lines.push(Line { record: *record, at, placed: decode(record), fixup, is_in_sum: false });
            }
            routine.find_readers(decoder, bytes);
            routines.push(routine);
        }
        for routine in &mut routines {
            routine.find_taken(program);
        }
        routines
    }

    /// The position of the first line at or after an offset.
    pub fn position(&self, offset: u64) -> usize {
        self.lines.partition_point(|line| line.at.offset < offset)
    }

    fn find_readers(&mut self, decoder: Decoder, bytes: &[u8]) {
        for index in 0..self.lines.len() {
            let Some(usage) = pc_use(decoder, bytes, &self.lines[index].placed) else { continue };
            self.readers.push(index);
            let PcUse::Address(sum) = usage else {
                if usage == PcUse::Unknown {
                    self.open_readers.push(index);
                }
                continue;
            };
            let last = self.position(sum.end as u64) - 1;
            let is_long_branch = self.only_jumps_to(last);
            for carrier in &sum.carriers {
                let position = self.position(carrier.offset as u64);
                if let Some(line) = self.lines.get_mut(position).filter(|it| it.placed.offset == carrier.offset)
                    && let Some(fixup) = line.fixup.take()
                    && carrier.part != Part::High
                    && !is_long_branch
                {
                    self.named.push((last, fixup));
                }
            }
            let pc = self.lines[index].touched(Access::Write);
            let steps = &mut self.lines[index + 1..=last];
            let mut overwritten = 0;
            let mut has_branch = false;
            for line in steps {
                line.is_in_sum = line.touched(Access::Read) & pc & !overwritten != 0 || line.adds_carry();
                overwritten |= line.touched(Access::Write);
                has_branch |= line.placed.flow() != Flow::Next;
            }
            if has_branch || pc & !overwritten != 0 {
                self.open_readers.push(index);
            }
            if !is_long_branch && let Ok(offset) = u64::try_from(sum.target) {
                let Line { at, record, .. } = self.lines[index];
                self.taken.insert(last, Taken { target: Address { offset, ..at }, place: record.place });
            }
        }
        for (index, line) in self.lines.iter().enumerate().filter(|(_, line)| !line.adds_carry()) {
            self.named.extend(line.fixup.clone().map(|fixup| (index, fixup)));
        }
    }

    /// Whether the next use of what a line writes is a jump, which is how a long branch ends.
    fn only_jumps_to(&self, index: usize) -> bool {
        let result = self.result_of(index);
        let is_next = |line: &&Line| line.placed.flow() != Flow::Next || line.touched(Access::Read) & result != 0;
        let next = self.lines[index + 1..].iter().take(JUMP_WINDOW).find(is_next);
        next.is_some_and(|it| it.placed.flow() == Flow::IndirectJump && it.touched(Access::Read) & result != 0)
    }

    /// With the low word, if the line completes a sum.
    fn result_of(&self, index: usize) -> Sgprs {
        let written = self.lines[index].touched(Access::Write);
        if self.lines[index].adds_carry() { written | written >> 1 } else { written }
    }

    /// Notes the labels that literals name. They say more than the bytes of a sum that is left to the linker.
    fn find_taken(&mut self, program: &mut Program) {
        for (index, fixup) in std::mem::take(&mut self.named) {
            let Some(term) = labelled_term(program, &fixup) else { continue };
            let label = term.plus.and_then(|label| program.point_of(label));
            self.taken.remove(&index);
            if let Some(label) = label.filter(|it| program.sections[it.section].is_code()) {
                let target = End::Label(label).address(&program.sections);
                self.taken.insert(index, Taken { target, place: fixup.place });
            }
        }
    }

    /// Whether it adds a number or a register to the value of an open reader, which may then mean any instruction.
    pub fn adds_number_to_pc(&self) -> bool {
        let mut holders = Holders::default();
        let mut open = self.open_readers.iter().peekable();
        for (index, line) in self.lines.iter().enumerate() {
            let Some(instruction) = line.placed.instruction else { continue };
            if holders.step(&instruction, true) && !line.is_in_sum && line.fixup.is_none() && !line.adds_carry() {
                return true;
            }
            if open.next_if_eq(&&index).is_some() {
                holders.since_branch |= line.touched(Access::Write);
            }
        }
        false
    }

    /// The places in code that it may jump to with something added to their addresses.
    pub fn tables(&self, function_starts: &HashSet<Address>) -> Vec<Taken> {
        if self.taken.is_empty() || !self.lines.iter().any(Line::is_indirect) {
            return Vec::new();
        }
        let mut tables = Vec::new();
        // Compilers keep the addresses of functions in registers that serve for other things on other paths.
        for is_function in [false, true] {
            let is_of_kind = |taken: &&Taken| function_starts.contains(&taken.target) == is_function;
            let mut holders = Holders::default();
            let mut is_indexed = false;
            // Twice, for an addition that a branch leads back to.
            for (index, line) in self.lines.iter().enumerate().chain(self.lines.iter().enumerate()) {
                let Some(instruction) = line.placed.instruction else { continue };
                is_indexed |= holders.step(&instruction, !is_function) && !line.is_in_sum && !line.adds_carry();
                if self.taken.get(&index).filter(is_of_kind).is_some() {
                    holders.since_branch |= self.result_of(index);
                }
            }
            if is_indexed {
                tables.extend(self.taken.values().filter(is_of_kind));
            }
        }
        tables
    }

    /// Whether an address that it computes may lie in front of the label that it starts from.
    pub fn subtracts_addresses(&self) -> bool {
        self.lines.iter().any(|line| !line.is_in_sum && matches!(line.op(), Some(Op::SSubbU32 | Op::SSubNcU64)))
    }

    /// The lines that a jump into a table at line `first` may mean to reach, or that lie behind all of those.
    /// `known` has the places that the source names. It looks no further than `limit`.
    pub fn entries(&self, first: usize, limit: usize, known: &HashSet<Address>) -> Vec<usize> {
        let mut entries = Vec::new();
        let mut exit = u64::MAX;
        let mut has_only_jumps = true;
        let mut last = first;
        for index in first..limit {
            let line = &self.lines[index];
            let is_named = known.contains(&line.at);
            let is_jump = !line.placed.falls_through();
            if index > first + 1 && has_only_jumps && is_named && !is_jump {
                exit = exit.min(line.at.offset);
            }
            if line.at.offset < exit {
                last = index;
                has_only_jumps &= is_jump || line.op() == Some(Op::SNop);
            }
            if let (Flow::Jump(1..), Some(target)) = (line.placed.flow(), line.placed.branch_target()) {
                exit = exit.min(target as u64);
            }
            let is_padding = line.op() == Some(Op::SCodeEnd);
            if index > first && !is_named && !is_padding && !self.lines[index - 1].placed.falls_through() {
                entries.push(index);
            }
        }
        entries.push(last);
        entries
    }
}
