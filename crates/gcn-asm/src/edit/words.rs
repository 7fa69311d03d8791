//! The instructions that the source writes as data.

use crate::anchors::{Anchors, address};
use crate::sections::Sections;
use gcn_flow::{Address, Placed, decode_range};
use gcn_isa::Decoder;

/// All that functions have between the instructions that are written as text.
pub(super) fn written_as_data<'c>(
    sections: &Sections,
    anchors: &Anchors,
    code: &'c gcn_flow::Program,
) -> impl Iterator<Item = (Address, Placed)> + use<'c> {
    let mut runs = Vec::new();
    for function in code.functions() {
        let [first, last] =
            [function.range.start, function.range.end].map(|it| anchors.count_before(sections, function.address(it)));
        let mut start = function.range.start;
        let mut add_run = |start, end| {
            if start < end {
                runs.push((function.section, decode_range(Decoder::new(function.target), function.code, start..end)));
            }
        };
        for record in &anchors.records()[first..last] {
            let offset = address(sections, record).offset as usize;
            add_run(start, offset);
            start = offset + usize::from(record.size);
        }
        add_run(start, function.range.end);
    }
    runs.into_iter().flat_map(|(section, run)| run.map(move |placed| (Address::new(section, placed.offset), placed)))
}
