//! The disassembly, in llvm-objdump's format.

mod colour;
mod jumps;
mod printer;
mod repeats;

use crate::Options;
use crate::code_object::CodeObject;
use crate::code_object::labels::BranchLabels;
use crate::code_object::lines::LineTable;
use crate::error::Result;
use crate::text::shown;
use gcn_flow::{Content, Cutter, Label, Piece, decode_range};
use gcn_object::Section;
use gcn_threads::{map_with_tools, threads_for};
use printer::Printer;
use repeats::Repeats;
use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::ops::Range;
use std::sync::Mutex;

/// The bytes of code that a thread lists at a time. Their text still fits in its cache, and touches few pages.
const BATCH_SIZE: usize = 8 << 10;

/// The pieces that the options select, in the order of the file.
pub(crate) fn select<'c>(owner: &'c CodeObject<'c>, options: &Options) -> Result<Vec<Piece<'c>>> {
    let cutter = Cutter::new(owner, owner.require_target()?);
    let any_section = options.listing.all_sections || !options.sections.is_empty();
    let wanted = |section: &Section| options.shows(section) && (any_section || section.is_code());
    let sections = owner.object.sections_with_ids().filter(|(_, section)| wanted(section));
    let mut pieces: Vec<_> =
        sections.flat_map(|(id, section)| cutter.cut(id, options.listing.all_sections || !section.is_code())).collect();

    if !options.symbols.is_empty() {
        let mut is_named = false;
        pieces.retain(|piece| {
            // The code behind a kernel's header has no label of its own.
            is_named = piece.labels.iter().any(|label| names(owner, label, options).is_some())
                || (is_named && piece.labels.is_empty() && piece.range.start > 0);
            is_named
        });
    }
    if !options.kernels.is_empty() {
        let kernels: Vec<_> = owner.kernels.iter().filter(|it| options.kernels.match_kernel(&it.name)).collect();
        let launches: HashSet<_> = kernels.iter().map(|kernel| kernel.place).collect();
        pieces.retain_mut(|piece| {
            let before = &kernels[..kernels.partition_point(|kernel| kernel.entry <= Some(piece.start()))];
            let kernel = before.last().filter(|kernel| kernel.has_code_at(piece.start()));
            kernel.inspect(|kernel| piece.range.end = piece.range.end.min(kernel.code(owner).1.end)).is_some()
                || launches.contains(&piece.start())
        });
    }
    pieces.retain_mut(|piece| clip(owner, piece, &options.addresses));
    Ok(pieces)
}

/// Cuts a piece down to some addresses, and says whether any of it is left. An instruction that starts there is whole.
fn clip(owner: &CodeObject, piece: &mut Piece, addresses: &Range<u64>) -> bool {
    let section = owner.object.section(piece.section);
    let whole = piece.range.clone();
    let offset =
        |address: u64| address.saturating_sub(section.address).clamp(whole.start as u64, whole.end as u64) as usize;
    let (start, mut end) = (offset(addresses.start), offset(addresses.end));
    if start < end
        && end < whole.end
        && let Some(decoder) = piece.decoder()
    {
        let mut ends = decode_range(decoder, section.bytes(), start..whole.end).map(|placed| placed.end());
        end = ends.find(|&it| it >= end).unwrap_or(end);
    } else if (start..end) != whole && matches!(piece.content, Content::Launch(_)) {
        piece.content = Content::Data;
    }
    piece.range = start..end;
    start < end
}

/// The entry of `--disassemble-symbols` that names this label.
pub(crate) fn names<'o>(owner: &CodeObject, label: &Label, options: &'o Options) -> Option<&'o String> {
    let name = &owner.symbol(label).name;
    options.symbols.iter().find(|wanted| *wanted.as_bytes() == **name || **wanted == shown(name, options.demangle))
}

/// Pieces that are listed in one go.
struct Batch<'p> {
    pieces: &'p [Piece<'p>],
    opens_section: bool,
}

fn batches<'p>(pieces: &'p [Piece<'p>], whole_functions: bool) -> Vec<Batch<'p>> {
    let mut batches = Vec::new();
    for section in pieces.chunk_by(|a, b| a.section == b.section) {
        let mut size = 0;
        let goes_on = |before: &Piece, piece: &Piece| {
            size += before.range.len();
            let goes_on = if whole_functions { piece.continues } else { size < BATCH_SIZE };
            size *= usize::from(goes_on);
            goes_on
        };
        let runs = section.chunk_by(goes_on).enumerate();
        batches.extend(runs.map(|(index, pieces)| Batch { pieces, opens_section: index == 0 }));
    }
    batches
}

pub(crate) fn write(
    owner: &CodeObject,
    options: &Options,
    lines: Option<&LineTable>,
    out: &mut dyn Write,
) -> Result<()> {
    let pieces = select(owner, options)?;
    let code_size = pieces.iter().map(|piece| piece.range.len()).sum();
    // Fresh memory for each batch would cost a fifth of the time in page faults.
    let spare_buffers = Mutex::new(Vec::new());
    let buffers = || spare_buffers.lock().expect("nothing panics under the lock");
    let mut labels = HashMap::new();
    if options.short_labels || options.listing.symbolize_operands {
        let target = owner.require_target()?;
        let cutter = Cutter::new(owner, target);
        for piece in &pieces {
            labels.entry(piece.section).or_insert_with(|| BranchLabels::of(owner, &cutter, target, piece.section));
        }
    }
    let list = |repeats: &mut Repeats, batch: &Batch| {
        let buffer = buffers().pop().unwrap_or_default();
        let labels = labels.get(&batch.pieces[0].section);
        Printer::new(owner, options, lines, labels, batch.pieces, repeats, buffer).list(batch.opens_section)
    };
    let batches = batches(&pieces, options.listing.jumps);
    let threads = threads_for(code_size, options.threads);
    map_with_tools(
        &batches,
        threads,
        || Repeats::new(code_size),
        list,
        |_, text| {
            out.write_all(&text)?;
            buffers().push(text);
            Ok(())
        },
    )
}

/// The text of an instruction, or of the data that stands in its place.
pub(crate) fn text_of(placed: &gcn_flow::Placed, code: &[u8]) -> String {
    let mut text = Vec::new();
    match &placed.instruction {
        Some(instruction) => instruction.print(&mut text),
        None => {
            for word in code[placed.offset..placed.end()].chunks(4) {
                text.extend(if text.is_empty() { &b""[..] } else { b" " });
                printer::put_data(&mut text, word);
            }
        }
    }
    String::from_utf8_lossy(&text).into_owned()
}
