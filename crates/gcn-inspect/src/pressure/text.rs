//! `--liveness` as text.

use super::names::{Named, text_with_names};
use super::result::{Instruction, Loop, Lost, Pressure};
use super::summary::{counted, counts, facts};
use crate::Options;
use crate::code_object::CodeObject;
use crate::code_object::lines::{LineTable, Position};
use crate::error::Result;
use crate::text::{printable, put, shown};
use gcn_isa::Processor;
use std::cmp::Reverse;
use std::io::Write;

/// The columns that an instruction's text is padded to.
const TEXT_WIDTH: usize = 58;

/// The most columns that the names of its operands are padded to.
const MOST_NAMES_WIDTH: usize = 48;
const NAMES_HEADING: &str = "Its operands";

/// How many places of one kind the summary names. The listing marks them all.
const MOST_PLACES: usize = 4;

pub(crate) fn write(
    owner: &CodeObject,
    options: &Options,
    lines: Option<&LineTable>,
    out: &mut dyn Write,
) -> Result<()> {
    super::each_function(owner, options, |function| {
        let mut text = Vec::new();
        summary(&function, options, &mut text);
        listing(&function, owner, options, lines, &mut text);
        Ok(out.write_all(&text)?)
    })
}

fn summary(function: &Pressure, options: &Options, out: &mut Vec<u8>) {
    let kind = if function.kernel.is_some() { "kernel" } else { "function" };
    put!(out, "\nLiveness of {kind} {}:\n", shown(function.name.as_bytes(), options.demangle));
    let mut line = |topic: &str, text: String| put!(out, "  {topic:11} {text}\n");
    for fact in facts(function) {
        line(fact.topic, fact.text);
    }
    for it in &function.loops {
        line("Loop", describe(it, &function.loops));
    }
    let mut lost = function.lost.clone();
    lost.sort_by_key(|it| it.reason);
    for alike in lost.chunk_by(|a, b| a.reason == b.reason) {
        line("Lost track", places(alike));
    }
}

fn describe(it: &Loop, all: &[Loop]) -> String {
    let name = |it: &Loop| it.label.clone().unwrap_or_else(|| format!("{:#x}", it.address));
    let within = it.parent.map(|parent| format!(" in {}", name(&all[parent]))).unwrap_or_default();
    let mut units: Vec<_> = it.instruction_mix.by_unit.iter().collect();
    units.sort_by_key(|&(_, count)| Reverse(count));
    let units = units.iter().map(|(unit, count)| format!("{count} {unit}")).collect::<Vec<_>>().join(", ");
    let total = counted(it.instruction_mix.total, "instruction");
    format!("{}{within}: {total} ({units}); peak {}", name(it), counts(it.peak))
}

fn places(alike: &[Lost]) -> String {
    let first: Vec<_> = alike.iter().take(MOST_PLACES).map(|it| format!("{:#x}", it.address)).collect();
    let more = if alike.len() > MOST_PLACES { format!(" and {} more", alike.len() - MOST_PLACES) } else { "".into() };
    format!("at {}{more}: {}", first.join(", "), alike[0].reason.explanation())
}

/// For each instruction, its line of source if that is another than the last one's.
pub(crate) fn new_lines<'i>(
    instructions: impl IntoIterator<Item = &'i Instruction>,
    owner: &CodeObject,
    lines: Option<&LineTable>,
) -> impl Iterator<Item = Option<Position>> {
    let positions = instructions.into_iter().map(move |it| lines?.position(owner, it.place));
    positions.scan(None, |last, position| Some(position.filter(|&it| last.replace(it) != Some(it))))
}

fn operand_names(instruction: &Instruction) -> String {
    let names = instruction.names.iter().flat_map(|it| &it.operands);
    names.map(Named::text).collect::<Vec<_>>().join(" ")
}

fn live_text(instruction: &Instruction, processor: Processor) -> String {
    match (&instruction.live, &instruction.names) {
        (None, _) => "(never runs)".into(),
        (Some(live), None) => live.text(processor),
        (Some(live), Some(names)) => text_with_names(live, &names.live, processor),
    }
}

fn listing(function: &Pressure, owner: &CodeObject, options: &Options, lines: Option<&LineTable>, out: &mut Vec<u8>) {
    // Only a function with names has a column for them.
    let longest = function.instructions.iter().map(|it| operand_names(it).len()).max().unwrap_or(0);
    let width = longest.clamp(NAMES_HEADING.len(), MOST_NAMES_WIDTH);
    let names_cell = |text: &str| if longest == 0 { String::new() } else { format!("{text:width$}  ") };
    let heading = names_cell(NAMES_HEADING);
    put!(out, "\n Address  VGPRs  AGPRs  SGPRs   {:TEXT_WIDTH$} {heading}Live before it\n", "Instruction");
    let mut lost: Vec<_> = function.lost.iter().map(|it| it.address).collect();
    lost.sort_unstable();
    let shown = || function.instructions.iter().filter(|it| options.addresses.contains(&it.address));
    for (it, position) in shown().zip(new_lines(shown(), owner, lines)) {
        if let Some(label) = &it.label {
            put!(out, "{label}:\n");
        }
        if let Some((lines, position)) = lines.zip(position) {
            if options.listing.line_numbers {
                put!(out, "; {}:{}\n", printable(lines.path(position).as_bytes()), position.line);
            }
            if let Some(text) = lines.text(position) {
                put!(out, "; {text}\n");
            }
        }
        put!(out, "{:8x} ", it.address);
        for (count, peak) in it.counts.zip(function.peak).into_array() {
            put!(out, "{count:6}{}", if count == peak.count && count > 0 { '*' } else { ' ' });
        }
        let names = names_cell(&operand_names(it));
        let live = live_text(it, function.processor);
        let mark = if lost.binary_search(&it.address).is_ok() { '?' } else { ' ' };
        put!(out, "{mark} {:TEXT_WIDTH$} {names}{live}", it.text);
        out.truncate(out.trim_ascii_end().len());
        out.push(b'\n');
    }
}
