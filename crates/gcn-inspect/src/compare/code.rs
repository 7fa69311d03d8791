//! A function as lines without addresses.

use super::places::Places;
use crate::code_object::CodeObject;
use crate::views::listing::text_of;
use gcn_flow::{Address, Function, Part, PcUse, Placed, Reader, decode_range, pc_use};
use gcn_isa::Decoder;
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
    Place(Address, &'static str),
    Name(String),
}

pub(super) fn lines<'p>(
    owner: &CodeObject,
    places: &Places,
    reader: &mut Reader<'p>,
    function: &'p Function<'p>,
) -> Vec<Line> {
    let range = function.range.clone();
    let piece = gcn_flow::Piece {
        section: function.section,
        range: range.clone(),
        labels: &[],
        content: gcn_flow::Content::Code(function.target),
        continues: false,
    };
    let decoder = Decoder::new(owner.own_target(&piece).unwrap_or(function.target));
    let mut code: Vec<_> = decode_range(decoder, function.code, range).collect();
    let is_padding =
        |placed: &Placed| crate::code_object::padding(&function.code[placed.offset..placed.end()]).is_some();
    let end = code.iter().rposition(|placed| !is_padding(placed)).map_or(0, |last| last + 1);
    if end == 0 || !code[end - 1].falls_through() {
        code.truncate(end);
    }

    let mut operands = HashMap::new();
    for placed in &code {
        let (start, end) = (function.address(placed.offset), function.address(placed.end()));
        if let Some((_, (name, _))) = places.pointers.range(start..end).next() {
            operands.insert(placed.offset, Operand::Name(name.clone()));
        } else if let Some(target) = placed.branch_target().and_then(|target| owner.reach(function.section, target)) {
            operands.insert(placed.offset, Operand::Place(target, ""));
        }
    }
    if code.iter().any(|placed| pc_use(decoder, function.code, placed).is_some()) {
        let body = reader.rough_body(function);
        for reference in &body.references {
            let (Some(target), Some(PcUse::Address(address))) =
                (reference.target, pc_use(decoder, function.code, body.placed(reference.steps.start)))
            else {
                continue;
            };
            for carrier in address.carriers {
                let part = match carrier.part {
                    Part::Low => "@lo",
                    Part::High => "@hi",
                    Part::Whole => "",
                };
                operands.insert(carrier.offset, Operand::Place(target, part));
            }
        }
    }

    let starts = |place: Address| {
        function.contains(place) && code.binary_search_by_key(&place.offset, |placed| placed.offset as u64).is_ok()
    };
    let target = |operand: &Operand| if let Operand::Place(place, _) = *operand { Some(place) } else { None };
    let labels: BTreeSet<_> =
        code.iter().filter_map(|it| target(operands.get(&it.offset)?)).filter(|&it| starts(it)).collect();
    let mut lines = Vec::with_capacity(code.len() + labels.len());
    for placed in &code {
        lines.extend(
            labels.get(&function.address(placed.offset)).map(|&it| Line { text: format!("{LABEL}:"), label: Some(it) }),
        );
        let (operand, label) = match operands.get(&placed.offset) {
            Some(&Operand::Place(place, part)) if labels.contains(&place) => {
                (Some(format!("{LABEL}{part}")), Some(place))
            }
            Some(&Operand::Place(place, part)) => (Some(places.name(place) + part), None),
            Some(Operand::Name(name)) => (Some(name.clone()), None),
            None => (None, None),
        };
        let mut text = b"\t".to_vec();
        match placed.instruction.zip(operand) {
            Some((instruction, operand)) => instruction.print_symbolic(&mut text, operand.as_bytes()),
            None => text.extend(text_of(placed, function.code).bytes()),
        }
        lines.push(Line { text: String::from_utf8_lossy(&text).into(), label });
    }
    lines
}
