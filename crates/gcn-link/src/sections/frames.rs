//! `.eh_frame`: equal CIEs are stored once, each followed by the FDEs of those of its functions that are linked.

use crate::Errors;
use crate::program::{InputSection, Place, Program, SymbolRef};
use crate::sections::pool::{Piece, Pool};
use foldhash::HashMap;
use gcn_diagnostic::Diagnostic;
use gcn_object::Section;
use std::collections::BTreeMap;

pub fn is_frame_table(section: &Section) -> bool {
    *section.name == *b".eh_frame"
}

/// A CIE or an FDE, and its place among the pool's pieces.
struct Record<'p> {
    bytes: &'p [u8],
    member: usize,
    piece: usize,
}

pub fn merge(program: &Program, inputs: &[InputSection]) -> Result<Pool, Errors> {
    let mut pool = Pool::default();
    let mut families: Vec<(Record, Vec<Record>)> = Vec::new();
    let mut by_contents: HashMap<(&[u8], Option<SymbolRef>), usize> = HashMap::default();
    for (member, &input) in inputs.iter().enumerate() {
        let section = program.section(input);
        let relocated =
            section.relocations.iter().map(|r| (r.offset as usize, program.reference(input.file, r.symbol)));
        let targets: BTreeMap<_, _> = relocated.collect();
        let word = |at: usize| Some(u32::from_le_bytes(*section.bytes().get(at..)?.first_chunk()?) as usize);
        let mut pieces = Vec::new();
        let mut by_offset = HashMap::default();
        let mut start = 0;
        while let Some(length) = word(start).filter(|&length| length != 0) {
            let damaged =
                || Diagnostic::error("the frame record is damaged").in_object(program.site(input, start as u64));
            let bytes = match section.bytes()[start..].get(..length + 4) {
                Some(bytes) if length >= 4 => bytes,
                _ => return Err(damaged().into()),
            };
            let target = targets.range(start..start + bytes.len()).next().map(|(_, &symbol)| symbol);
            let record = Record { bytes, member, piece: pieces.len() };
            match word(start + 4).ok_or_else(damaged)? {
                0 => {
                    let family = by_contents.entry((bytes, target)).or_insert_with(|| {
                        families.push((record, Vec::new()));
                        families.len() - 1
                    });
                    by_offset.insert(start, *family);
                }
                distance => {
                    let family = *by_offset.get(&(start + 4).wrapping_sub(distance)).ok_or_else(damaged)?;
                    if target.is_some_and(|function| matches!(program.place(function), Place::Input(..))) {
                        families[family].1.push(record);
                    }
                }
            }
            pieces.push(Piece { input: start as u64, output: None });
            start += bytes.len();
        }
        pieces.push(Piece { input: start as u64, output: None });
        pool.members.push((input, pieces));
    }
    for (cie, fdes) in &families {
        let cie_offset = append(&mut pool, cie);
        for fde in fdes {
            let pointer = append(&mut pool, fde) + 4;
            pool.bytes[pointer..][..4].copy_from_slice(&((pointer - cie_offset) as u32).to_le_bytes());
        }
    }
    // A record of length zero ends the table.
    pool.bytes.extend([0; 4]);
    Ok(pool)
}

fn append(pool: &mut Pool, record: &Record) -> usize {
    let offset = pool.bytes.len();
    pool.members[record.member].1[record.piece].output = Some(offset as u64);
    pool.bytes.extend_from_slice(record.bytes);
    offset
}
