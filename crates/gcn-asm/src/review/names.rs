//! Findings in the words of a kernel block.

use crate::block::places_inputs;
use crate::draft::SourceMap;
use crate::grammar::HALF_SUFFIXES;
use crate::kernels::Launch;
use crate::text::{Cursor, Registers, integer};
use gcn_check::{Edit, Finding};
use gcn_flow::Address;

const LDS_SIZE: &str = ".amdhsa_group_segment_fixed_size";
const SCRATCH_SIZE: &str = ".amdhsa_private_segment_fixed_size";
const KERNARG_SIZE: &str = ".amdhsa_kernarg_size";

/// The fix, if it is for a field that a block derives. `has_name` says that the register in question has one.
pub(super) fn advice_in_block(finding: &Finding, launch: &Launch, has_name: bool) -> Option<String> {
    let (field, value) = finding.edits.iter().find_map(|edit| match edit {
        Edit::SetField { field, value, .. } => Some((*field, *value)),
        _ => None,
    })?;
    let field = directive_for(field);
    let is_stated = launch.stated_at(field).is_some();
    let wave_size =
        |lanes: u64| format!("write `wavefront_size={lanes}` in `.gcn_kernel`, or use {}-bit masks", 96 - lanes);
    let or_dynamic = "or add `lds=dynamic` to `.gcn_kernel` if the launch adds the rest";
    Some(match field {
        ".amdhsa_wavefront_size32" => wave_size(if value == 0 { 64 } else { 32 }),
        "wavefront_size" => wave_size(1 << value),
        LDS_SIZE if is_stated => format!("set `{field}` to {value}, {or_dynamic}"),
        LDS_SIZE => format!("declare {value} bytes in all with `.lds`, {or_dynamic}"),
        // The metadata follows by itself.
        _ if is_stated && !places_inputs(field) => format!("set `{field}` to {value}, or remove it"),
        SCRATCH_SIZE => format!("add `scratch={value}` to `.gcn_kernel`"),
        KERNARG_SIZE => "declare the argument with `.arg`".to_owned(),
        ".amdhsa_next_free_vgpr" | ".amdhsa_next_free_sgpr" => "name only the registers that the code uses".to_owned(),
        _ if !places_inputs(field) && !field.starts_with("enable_") => return None,
        _ if has_name => "write it first".to_owned(),
        _ => "write it first, or name the input with `.input`".to_owned(),
    })
}

/// A block takes a descriptor's directives, even where code object v2 gives it a header.
fn directive_for(key: &'static str) -> &'static str {
    match key {
        "workgroup_group_segment_byte_size" => LDS_SIZE,
        "workitem_private_segment_byte_size" => SCRATCH_SIZE,
        "kernarg_segment_byte_size" => KERNARG_SIZE,
        _ => key,
    }
}

/// `text`, with the names that its registers have at the first of `addresses` at which they have one.
pub(super) fn with_names(map: SourceMap, text: &str, addresses: &[Address]) -> String {
    let mut live = Vec::new();
    for record in addresses.iter().filter_map(|&at| map.anchors.near(&map.program.sections, at)) {
        if let Some(block) = map.blocks.at(record.point) {
            live.extend(block.lifetimes.iter().filter(|lifetime| lifetime.code.contains(&record.point)));
        }
    }
    let mut out = String::new();
    let mut copied = 0;
    let index = |line: &mut Cursor| integer(line.word().text)?.try_into().ok();
    Registers::find_all(Cursor::new(text.as_bytes()), index, |registers, span| {
        if let Some(name) = live.iter().find_map(|lifetime| lifetime.name_of(registers)) {
            let half = HALF_SUFFIXES.into_iter().find(|half| text[span.clone()].ends_with(half));
            out.extend([&text[copied..span.start], &name, half.unwrap_or_default()]);
            copied = span.end;
        }
    });
    out + &text[copied..]
}
