//! Findings in the words of a kernel block.

use super::Review;
use crate::assembler::Reading;
use crate::block::places_inputs;
use crate::text::{Cursor, Registers, integer};
use gcn_check::{Edit, Finding};
use gcn_flow::Address;

/// The fix, if it is for a field that a block derives. `has_name` says that the register in question has one.
pub(super) fn advice_in_block(finding: &Finding, has_name: bool) -> Option<String> {
    let (field, value) = finding.edits.iter().find_map(|edit| match edit {
        Edit::SetField { field, value, .. } => Some((*field, value)),
        _ => None,
    })?;
    Some(match field {
        ".amdhsa_private_segment_fixed_size" => format!("add `scratch={value}` to `.gcn_kernel`"),
        ".amdhsa_group_segment_fixed_size" => format!("declare {value} bytes in all with `.lds`"),
        ".amdhsa_kernarg_size" => "declare the argument with `.arg`".to_owned(),
        _ if !places_inputs(field) => return None,
        _ if has_name => "write it first".to_owned(),
        _ => "write it first, or name the input with `.input`".to_owned(),
    })
}

impl Review<'_> {
    /// `text`, with the names that its registers have at the first of `places` at which they have one.
    pub(super) fn with_names(&self, reading: &Reading, text: &str, places: [Option<Address>; 2]) -> String {
        let points = places
            .into_iter()
            .flatten()
            .filter_map(|at| self.anchors.near(&reading.program.sections, at))
            .map(|record| record.point);
        let in_block = |point| {
            reading
                .blocks
                .at(point)
                .into_iter()
                .flat_map(|block| &block.lifetimes)
                .filter(move |it| it.code.contains(&point))
        };
        let live: Vec<_> = points.flat_map(in_block).collect();
        let (mut out, mut copied) = (String::new(), 0);
        let index = |line: &mut Cursor| integer(line.word().text)?.try_into().ok();
        Registers::find_all(Cursor::new(text.as_bytes()), index, |registers, span| {
            if let Some(name) = live.iter().find_map(|lifetime| lifetime.name_of(registers)) {
                let half = [".l", ".h"].into_iter().find(|half| text[span.clone()].ends_with(half));
                out.extend([&text[copied..span.start], &name, half.unwrap_or_default()]);
                copied = span.end;
            }
        });
        out + &text[copied..]
    }
}
