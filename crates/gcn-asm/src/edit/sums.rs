//! The literals that code adds to the program counter. In `table@rel32@lo+8`, the relocation counts from the literal and
//! the code from the end of `s_getpc_b64`, and the 8 makes up for that. So it grows with what comes between the two.

use super::ends::{End, may_read_pc};
use crate::anchors::{Anchor, Anchors, address};
use crate::formula::Stage;
use crate::instruction::Record;
use crate::place::Place;
use crate::point::Point;
use crate::program::Program;
use crate::sections::{Field, Sections};
use foldhash::{HashMap, HashSet};
use gcn_check::Edit;
use gcn_flow::{Address, PcUse, Placed, pc_use};
use gcn_isa::{Decoder, ExprId};

/// No sum has more bytes of the source than this.
const LONGEST: u64 = 1024;

/// How many instructions after `s_getpc_b64` a label may show up that says what the address is for.
pub(super) const NEARBY: usize = 6;

/// What an edit does to the length of the code, if it is made in the text of the source.
#[derive(Clone, Copy)]
pub(crate) struct Change {
    /// The instruction that it goes in front of, or replaces.
    pub(super) record: Record,
    pub(super) is_insertion: bool,
    /// It is for an instruction that an earlier round has inserted there.
    pub precedes_inserted: bool,
    pub growth: i64,
}

impl Change {
    fn moves(&self, end: End) -> bool {
        match end {
            End::Byte(point) if self.is_insertion => self.record.point.bytes <= point.bytes,
            _ => self.record.point.bytes < end.point().bytes,
        }
    }

    /// `None` for an edit of something else than code.
    pub fn of(edit: &Edit, program: &Program, anchors: &Anchors) -> Option<Change> {
        let (Edit::Insert { before: at, instructions } | Edit::Replace { at, instructions }) = edit else {
            return None;
        };
        let Anchor { record, inserted } = anchors.opening_at(&program.sections, *at)?;
        let is_insertion = matches!(edit, Edit::Insert { .. });
        let removed = if is_insertion { 0 } else { i64::from(record.size) };
        let growth = instructions.iter().map(|it| it.size() as i64).sum::<i64>() - removed;
        Some(Change { record, is_insertion, precedes_inserted: inserted.is_some(), growth })
    }
}

pub(crate) struct Literal {
    /// The instruction that reads the program counter.
    pub(super) start: Point,
    /// What its value counts from: its own place, or a label that it subtracts.
    pub(super) base: End,
    /// Its own instruction.
    pub instruction: Point,
    pub place: Place,
    /// A position in [`Sections::fixups`].
    fixup: usize,
    /// As the source has it.
    formula: ExprId,
    /// The formula, if it may measure the way to its own place by labels, and so follow it.
    pub(super) addend: Option<ExprId>,
    /// From `start` to `base`, before any edit.
    length: i64,
    /// It is a symbol plus a number, and so the assembler can raise it.
    pub can_follow: bool,
    /// What has been added to it.
    pub raise: i64,
}

impl Literal {
    fn measure(&self, sections: &Sections) -> i64 {
        self.base.address(sections).offset.wrapping_sub(sections.byte_offset(self.start)) as i64
    }

    /// How much further a change puts its base from the program counter.
    fn growth(&self, change: &Change) -> i64 {
        let moves = |end: End| if change.moves(end) { change.growth } else { 0 };
        moves(self.base) - moves(End::Byte(self.start))
    }
}

/// An operand's text with `raise` added to it.
pub(crate) fn raised(operand: &[u8], raise: i64) -> Vec<u8> {
    if let Some((sum, specifier)) = split_specifier(operand) {
        return [b"(", &raised(sum, raise)[..], b")", specifier].concat();
    }
    let (rest, addend) = split_addend(operand).unwrap_or((operand, 0));
    [rest, format!("{:+}", i64::from(addend) + raise).as_bytes()].concat()
}

/// Takes the specifier from an operand such as `(table+8)@rel32@lo`, where it is the whole sum's and nothing may follow.
fn split_specifier(operand: &[u8]) -> Option<(&[u8], &[u8])> {
    let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.$".contains(byte);
    let tail = operand.len() - operand.iter().rev().take_while(|byte| is_word(byte) || **byte == b'@').count();
    let (sum, specifier) = operand.split_at(tail + operand[tail..].iter().position(|&byte| byte == b'@')?);
    let last_word = sum.iter().rev().take_while(is_word).last();
    last_word.is_none_or(u8::is_ascii_digit).then_some((sum, specifier))
}

/// Takes a last term such as `+8` from an operand.
fn split_addend(operand: &[u8]) -> Option<(&[u8], u32)> {
    let sign = operand.iter().rposition(|&byte| byte == b'+')?;
    let (rest, digits) = (operand[..sign].trim_ascii_end(), operand[sign + 1..].trim_ascii());
    // After an operator, the sign would be a unary one. A leading zero makes a number octal.
    let follows_term = rest.last().is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b')');
    if !follows_term || digits.starts_with(b"0") {
        return None;
    }
    Some((rest, str::from_utf8(digits).ok()?.parse().ok()?))
}

/// In the order of their starts in the source.
#[derive(Default)]
pub(crate) struct Sums {
    pub literals: Vec<Literal>,
}

impl Sums {
    /// `code` is the program as it is laid out now.
    pub fn find(program: &mut Program, anchors: &Anchors, code: &gcn_flow::Program) -> Sums {
        let Some(decoder) = code.target.map(Decoder::new) else { return Sums::default() };
        super::bases::attach(program, anchors, code);
        let fixups = program.sections.fixups().iter().enumerate();
        let fixups = fixups.filter(|(_, fixup)| matches!(fixup.field, Field::Literal(_)));
        let by_point: HashMap<Point, usize> = fixups.map(|(position, fixup)| (fixup.point, position)).collect();
        let mut literals = Vec::new();
        for (index, start) in anchors.records().iter().enumerate() {
            let sections = &program.sections;
            if !may_read_pc(sections, start) {
                continue;
            }
            let bytes = code.object.section(start.point.section).bytes();
            let placed = Placed::at(&decoder, bytes, address(sections, start).offset as usize);
            let (carriers, is_sum): (Vec<Record>, bool) = match pc_use(decoder, bytes, &placed) {
                Some(PcUse::Address(sum)) => {
                    let anchor = |offset| anchors.at(sections, Address::new(start.point.section, offset));
                    (sum.carriers.iter().filter_map(|it| Some(anchor(it.offset)?.record)).collect(), true)
                }
                Some(PcUse::Unknown) => (anchors.records()[index..].iter().take(NEARBY).copied().collect(), false),
                _ => continue,
            };
            for carrier in carriers.iter().filter(|it| it.point.section == start.point.section) {
                if let Some(&fixup) = by_point.get(&carrier.point.plus(4)) {
                    literals.extend(literal(program, start.point, carrier.point, fixup, is_sum));
                }
            }
        }
        program.forget_results();

        // No one addend suits two reads of the program counter.
        let mut seen = HashSet::default();
        let shared: HashSet<usize> = literals.iter().map(|it| it.fixup).filter(|&it| !seen.insert(it)).collect();
        for literal in &mut literals {
            literal.can_follow &= !shared.contains(&literal.fixup);
        }
        literals.sort_by_key(|it| (it.start.section, it.start.bytes));
        Sums { literals }
    }

    /// Brings the addends up to the layout.
    pub fn follow(&mut self, program: &mut Program) {
        for literal in self.literals.iter_mut().filter(|it| it.can_follow) {
            let raise = literal.measure(&program.sections) - literal.length;
            if raise != literal.raise {
                literal.raise = raise;
                let formula = program.formulas.plus(literal.formula, raise);
                program.sections.set_fixup_value(literal.fixup, formula);
            }
        }
    }

    /// The literals that a change in the text makes wrong, by position, each with what must be added to it.
    pub fn disturbed_by(&self, change: &Change) -> Vec<(usize, i64)> {
        let Point { section, bytes, .. } = change.record.point;
        let count_up_to =
            |bytes| self.literals.partition_point(|it| (it.start.section, it.start.bytes) < (section, bytes));
        let near = count_up_to(bytes.saturating_sub(LONGEST))..count_up_to(bytes + 1);
        near.map(|position| (position, self.literals[position].growth(change))).filter(|it| it.1 != 0).collect()
    }
}

/// `None` unless its value counts from a place in the section of the sum.
fn literal(program: &mut Program, start: Point, instruction: Point, fixup: usize, is_sum: bool) -> Option<Literal> {
    let field = program.sections.fixups()[fixup].clone();
    // At this stage no difference of labels is a number.
    let term = program.evaluate(field.value, Stage::Operand).ok().filter(|term| term.plus.is_some());
    let is_pc_relative = program.formulas.is_pc_relative(field.value);
    let (base, is_plain) = match term.map(|term| (term.minus, term.specifier)) {
        Some((Some(label), None)) => {
            let base = End::of_label(program, label).filter(|it| it.point().section == start.section)?;
            (base, (start..=field.point).contains(&base.point()))
        }
        _ if !is_pc_relative => return None,
        Some((None, kind)) => (End::Byte(field.point), kind.is_none_or(|it| it.is_pc_relative() || it.uses_got())),
        _ => (End::Byte(field.point), false),
    };
    // An alignment within a sum would change with the code in front of it.
    let can_follow = is_sum && is_plain && start.gaps == field.point.gaps;
    let addend = term.is_none_or(|term| term.minus.is_none()).then_some(field.value);
    let (place, formula) = (field.place, field.value);
    let mut literal =
        Literal { start, base, instruction, place, fixup, formula, addend, length: 0, can_follow, raise: 0 };
    literal.length = literal.measure(&program.sections);
    Some(literal)
}
