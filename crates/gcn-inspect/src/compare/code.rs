//! A function as lines without addresses.

use super::accesses::{self, MemoryAccess, PairAddress};
use super::places::Places;
use crate::code_object::padding;
use crate::views::listing::text_of;
use gcn_flow::{Address, Function, Part, PcRelative, PcUse, Placed, Role, decode_range, pc_use};
use gcn_isa::{Decoder, Flow, Op, OperandValue};
use gcn_object::RelocationKind;
use std::collections::{BTreeSet, HashMap};

/// Stands in a line's text for the name of its label, which is given once both sides are known.
pub(super) const LABEL: &str = "\0";

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Line {
    pub text: String,
    /// The label that the line defines or refers to.
    pub label: Option<Address>,
}

/// What an instruction's address operand stands for.
enum Operand {
    /// With the part of the address that it is.
    Place(Address, String),
    /// The pointer at this place.
    Pointer(Address),
}

pub(super) struct ComparedCode<'c> {
    places: &'c Places<'c>,
    function: &'c Function<'c>,
    /// Without the padding that nothing runs into.
    pub instructions: Vec<Placed>,
    /// By the offset of the instruction.
    operands: HashMap<usize, Operand>,
    /// The addresses that it computes, by the offset from which they are held.
    sums: HashMap<usize, PairAddress>,
    /// By the offset of the instruction, what it reads or writes outside the variable whose address it has.
    overreach: HashMap<usize, Vec<Address>>,
    /// It may compute an address that no operand stands for.
    pub has_loose_address: bool,
    /// What it runs into at its end.
    sequel: Option<Address>,
}

/// Whether a sum's result takes the place of the program counter that `start` read, which then serves for no other.
fn uses_up(start: &Placed, sum: &PcRelative) -> bool {
    match start.instruction.and_then(|it| Some(it.operands().next()?.value)) {
        Some(OperandValue::Registers(registers)) => sum.pair == Some(registers.first),
        _ => true,
    }
}

impl<'c> ComparedCode<'c> {
    pub fn of(places: &'c Places<'c>, function: &'c Function<'c>) -> ComparedCode<'c> {
        let piece = gcn_flow::Piece {
            section: function.section,
            range: function.range.clone(),
            labels: &[],
            content: gcn_flow::Content::Code(function.target),
            continues: false,
        };
        let decoder = Decoder::new(places.owner.own_target(&piece).unwrap_or(function.target));
        let mut instructions: Vec<_> = decode_range(decoder, function.code, function.range.clone()).collect();
        let last = instructions.iter().rposition(|it| padding(&function.code[it.offset..it.end()]).is_none());
        let mut sequel = None;
        let has_next = function.range.end < function.code.len();
        match last {
            // Nothing but `s_nop 0` is code too, if a symbol leads to it.
            None if has_next && (function.role != Role::Fragment || !function.name.is_empty()) => {
                sequel = Some(function.address(function.range.end));
            }
            None => instructions.clear(),
            Some(last) if !instructions[last].falls_through() => instructions.truncate(last + 1),
            Some(last) => {
                // Compilers end a function with a call or a trap that does not return.
                let is_trap = instructions[last].instruction.is_some_and(|it| it.op() == Op::STrap);
                let is_call = matches!(instructions[last].flow(), Flow::Call(_) | Flow::IndirectCall);
                if !is_trap && !is_call && has_next {
                    sequel = Some(function.address(function.range.end));
                }
            }
        }
        let mut code = ComparedCode {
            places,
            function,
            instructions: Vec::new(),
            operands: HashMap::new(),
            sums: HashMap::new(),
            overreach: HashMap::new(),
            has_loose_address: false,
            sequel,
        };
        for placed in &instructions {
            code.find_operands(decoder, placed);
        }
        for access in accesses::find(&instructions, &code.sums) {
            code.add_overreach(&access);
        }
        ComparedCode { instructions, ..code }
    }

    fn add_overreach(&mut self, access: &MemoryAccess) {
        let places = self.places;
        let own = places.region_at(access.base);
        let start = access.bytes.start;
        let mut reached = Vec::new();
        if start != access.base && places.region_at(start).is_none() && places.is_code(start) {
            reached.push(start);
        }
        let first = places.regions.partition_point(|region| region.end <= start);
        for (index, region) in places.regions.iter().enumerate().skip(first) {
            if region.start >= access.bytes.end {
                break;
            }
            if Some(index) != own && places.start_of(region).is_some() {
                reached.push(start.max(region.start));
            }
        }
        if !reached.is_empty() {
            self.overreach.insert(access.offset, reached);
        }
    }

    fn pointer_in(&self, start: usize, end: usize) -> Option<Address> {
        let mut within = self.places.pointers.range(self.function.address(start)..self.function.address(end));
        Some(*within.next()?.0)
    }

    fn find_operands(&mut self, decoder: Decoder, placed: &Placed) {
        let function = self.function;
        if let Some(place) = self.pointer_in(placed.offset, placed.end()) {
            self.operands.entry(placed.offset).or_insert(Operand::Pointer(place));
        } else if let Some(target) = placed.branch_target().and_then(|it| self.places.owner.reach(function.section, it))
        {
            self.operands.insert(placed.offset, Operand::Place(target, String::new()));
        }
        match pc_use(decoder, &function.code[..function.range.end], placed) {
            Some(PcUse::Address(sum)) => {
                self.has_loose_address |= !uses_up(placed, &sum);
                self.add_sum(&sum, placed.end());
            }
            Some(PcUse::Unknown) => self.has_loose_address = true,
            _ => {}
        }
    }

    /// `base` is the offset that it counts from.
    fn add_sum(&mut self, sum: &PcRelative, base: usize) {
        let owner = self.places.owner;
        let fields: Vec<_> = sum.carriers.iter().map(|it| self.pointer_in(it.offset, it.offset + 8)).collect();
        let is_relocated = !owner.is_linked() && fields.iter().any(Option::is_some);
        for (carrier, field) in sum.carriers.iter().zip(fields) {
            let (part, usual) = match carrier.part {
                Part::Low => ("@lo", RelocationKind::REL32_LO),
                Part::High => ("@hi", RelocationKind::REL32_HI),
                Part::Whole => ("", RelocationKind::REL64),
            };
            let mut part = part.to_owned();
            let mut target = if is_relocated { None } else { owner.reach(self.function.section, sum.target) };
            if is_relocated && let Some(field) = field {
                let pointer = &self.places.pointers[&field];
                // A relocation counts from its own place.
                target = pointer.target.map(|it| it.plus(base as i64 - field.offset as i64));
                if pointer.kind != usual {
                    part = self.places.specifier(pointer.kind);
                }
            }
            if let Some(target) = target {
                // Another kind of relocation may lead to a slot that holds the address.
                let is_plain = field.is_none_or(|it| self.places.pointers[&it].kind == usual);
                if is_plain
                    && carrier.part != Part::High
                    && let Some(pair) = sum.pair
                {
                    self.sums.insert(sum.end, PairAddress { pair, address: target });
                }
                self.operands.insert(carrier.offset, Operand::Place(target, part));
            }
        }
    }

    /// The places that it names or runs into.
    pub fn targets(&self) -> impl Iterator<Item = Address> {
        let target = |operand: &Operand| match operand {
            Operand::Place(place, _) => Some(*place),
            Operand::Pointer(place) => self.places.pointers[place].target,
        };
        self.operands.values().filter_map(target).chain(self.overreach.values().flatten().copied()).chain(self.sequel)
    }

    fn has_instruction_at(&self, place: Address) -> bool {
        self.function.contains(place)
            && self.instructions.binary_search_by_key(&place.offset, |placed| placed.offset as u64).is_ok()
    }

    pub fn lines(&self) -> Vec<Line> {
        let places = self.places;
        let function = self.function;
        let target = |operand: &Operand| if let Operand::Place(place, _) = *operand { Some(place) } else { None };
        let labels: BTreeSet<_> =
            self.operands.values().filter_map(target).filter(|&it| self.has_instruction_at(it)).collect();
        let mut lines = Vec::with_capacity(self.instructions.len() + labels.len());
        for placed in &self.instructions {
            if let Some(&label) = labels.get(&function.address(placed.offset)) {
                lines.push(Line { text: format!("{LABEL}:"), label: Some(label) });
            }
            let (operand, label) = match self.operands.get(&placed.offset) {
                Some(Operand::Place(place, part)) if labels.contains(place) => {
                    (Some(format!("{LABEL}{part}")), Some(*place))
                }
                Some(Operand::Place(place, part)) => (Some(places.operand(*place) + part), None),
                Some(Operand::Pointer(place)) => (Some(places.pointer_name(&places.pointers[place])), None),
                None => (None, None),
            };
            let mut text = b"\t".to_vec();
            match placed.instruction.zip(operand) {
                Some((instruction, operand)) => instruction.print_symbolic(&mut text, operand.as_bytes()),
                None => text.extend(text_of(placed, function.code).bytes()),
            }
            for &place in self.overreach.get(&placed.offset).into_iter().flatten() {
                text.extend(format!(" ; reaches {}", places.operand(place)).bytes());
            }
            lines.push(Line { text: String::from_utf8_lossy(&text).into(), label });
        }
        if let Some(sequel) = self.sequel {
            lines.push(Line { text: format!("\t; runs into {}", places.name(sequel)), label: None });
        }
        lines
    }
}
