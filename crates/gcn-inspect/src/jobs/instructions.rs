//! The instructions of a file as values.

use super::Inspector;
use crate::Options;
use crate::code_object::CodeObject;
use crate::error::Result;
use crate::views::listing::{select, text_of};
use gcn_flow::{Address, Content, Function, Piece, Placed, Places, Reader, Use};
use gcn_isa::{Decoder, Feature, Target, TextPart, WaveSize};
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

/// One instruction, or words in code that are none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[warn(missing_docs)]
pub struct Instruction {
    /// The index of its code object in the list of `gcn-objdump`.
    pub code_object: usize,
    /// The name of its section.
    pub section: Arc<str>,
    /// The kernel or function that it is in.
    pub function: Option<Arc<str>>,
    /// As a listing shows it: in an object that is not linked, from the start of the section.
    pub address: u64,
    /// Its encoding.
    pub bytes: Vec<u8>,
    /// As the assembler takes it, with a branch's distance as a number.
    pub text: String,
    /// Without `_e32`, `_e64`, `_dpp` or `_sdwa`. `None` for words that are no instruction.
    pub mnemonic: Option<&'static str>,
    /// That of a dual instruction's second half, whose operands follow those of the first.
    pub second_mnemonic: Option<&'static str>,
    /// The text of each, such as `v[2:3]`, `-|v1|` or `off`.
    pub operands: Vec<String>,
    /// The text of each, such as `offset:16` or `glc`.
    pub modifiers: Vec<String>,
    /// The registers that it reads, named or not, each once and by itself: `v2`, `v3`, `exec_lo`, `scc`, `hwreg(1)`.
    /// A half counts as its register. A VGPR has its bank added to its number, but no index that M0 adds at run time.
    pub reads: Vec<String>,
    /// The same for those that it writes.
    pub writes: Vec<String>,
    /// The address that a branch or a direct call goes to.
    pub branch_target: Option<u64>,
}

/// Instructions in the order of their file. It holds a copy of the code, and decodes each when it is asked for.
#[derive(Debug, Default)]
pub struct Instructions {
    runs: VecDeque<Run>,
    /// In the first run.
    offset: usize,
}

/// Code for one target, within one function.
#[derive(Debug)]
struct Run {
    code_object: usize,
    section: Arc<str>,
    function: Option<Arc<str>>,
    address: u64,
    target: Target,
    code: Vec<u8>,
    /// By offset, the accesses of the instructions that reach a VGPR bank other than the first.
    banked: BTreeMap<usize, Vec<Use>>,
}

impl Inspector<'_> {
    pub fn instructions(&self) -> Result<Instructions> {
        let mut all = Instructions::default();
        self.each_selected(
            |member, warnings| {
                self.open_code(member, warnings)?.map(|object| runs(&object, member.index, self.options)).transpose()
            },
            |_, runs, _| {
                all.runs.extend(runs.into_iter().flatten());
                Ok(())
            },
        )?;
        Ok(all)
    }
}

fn runs(owner: &CodeObject, code_object: usize, options: &Options) -> Result<Vec<Run>> {
    let mut pieces = select(owner, options)?;
    owner.settle_conventions(&mut pieces);
    let functions = owner.functions();
    let name = |function: &Function| (!function.name.is_empty()).then(|| String::from_utf8_lossy(function.name).into());
    let names: Vec<Option<Arc<str>>> = functions.iter().map(name).collect();
    let banked = banked_uses(owner, &functions);
    let run = |piece: &Piece| {
        let Content::Code(target) = piece.content else { return None };
        let section = owner.object.section(piece.section);
        let start = piece.start();
        let function = functions.partition_point(|function| function.start() <= start).checked_sub(1);
        let banked = banked.range(start..Address::new(piece.section, piece.range.end));
        Some(Run {
            code_object,
            section: section.display_name().into(),
            function: function.filter(|&index| functions[index].contains(start)).and_then(|index| names[index].clone()),
            address: owner.address_of(start),
            target,
            code: section.bytes()[piece.range.clone()].to_vec(),
            banked: banked.map(|(place, uses)| ((place.offset - start.offset) as usize, uses.clone())).collect(),
        })
    };
    Ok(pieces.iter().filter(|piece| !piece.range.is_empty()).filter_map(run).collect())
}

/// Which bank an operand is in depends on the path to it.
fn banked_uses<'p>(owner: &'p CodeObject<'p>, functions: &'p [Function<'p>]) -> BTreeMap<Address, Vec<Use>> {
    const LATER_BANKS: Places = Places { start: Places::VGPR.start + 256, end: Places::VGPR.end };
    let mut reader = Reader::new(owner, functions);
    let mut found = BTreeMap::new();
    for function in functions.iter().filter(|function| function.target.processor().has(Feature::VgprBanks)) {
        let body = reader.rough_body(function);
        let banked =
            body.steps(0..body.len()).filter(|step| step.uses.iter().any(|it| it.places.overlaps(LATER_BANKS)));
        found.extend(banked.map(|step| (body.address(step.index), step.uses.to_vec())));
    }
    found
}

impl Iterator for Instructions {
    type Item = Instruction;

    fn next(&mut self) -> Option<Instruction> {
        let run = self.runs.front()?;
        let placed = Placed::at(&Decoder::new(run.target), &run.code, self.offset);
        let instruction = run.describe(&placed);
        self.offset = placed.end();
        if self.offset == run.code.len() {
            self.runs.pop_front();
            self.offset = 0;
        }
        Some(instruction)
    }
}

impl Run {
    fn describe(&self, placed: &Placed) -> Instruction {
        let mut described = Instruction {
            code_object: self.code_object,
            section: self.section.clone(),
            function: self.function.clone(),
            address: self.address.wrapping_add(placed.offset as u64),
            bytes: self.code[placed.offset..placed.end()].to_vec(),
            text: text_of(placed, &self.code).trim_end().to_owned(),
            branch_target: placed.branch_target().map(|offset| self.address.wrapping_add_signed(offset)),
            ..Instruction::default()
        };
        let Some(instruction) = &placed.instruction else { return described };
        (described.mnemonic, described.second_mnemonic) = (Some(instruction.mnemonic()), instruction.second_mnemonic());
        instruction.for_each_text_part(|part, text| {
            let list = if part == TextPart::Operand { &mut described.operands } else { &mut described.modifiers };
            let text = String::from_utf8_lossy(text.trim_ascii());
            if !text.is_empty() {
                list.push(text.into_owned());
            }
        });
        let mut add = |access: Use| {
            for (list, applies) in [(&mut described.reads, access.reads), (&mut described.writes, access.writes)] {
                if !applies {
                    continue;
                }
                for name in self.register_names(access.places) {
                    if !list.contains(&name) {
                        list.push(name);
                    }
                }
            }
        };
        match self.banked.get(&placed.offset) {
            Some(uses) => {
                for &access in uses {
                    add(access);
                }
            }
            None => instruction.for_each_effect(|effect| add(Use::new(effect))),
        }
        described
    }

    /// `src_vccz` and `src_execz` are worked out from a register. The other read-only sources are none.
    fn register_names(&self, places: Places) -> impl Iterator<Item = String> {
        let mask =
            |pair: Places| Places::new(pair.start, if self.target.wave_size == WaveSize::Wave64 { 2 } else { 1 });
        let places = match places {
            Places::VCCZ => mask(Places::VCC),
            Places::EXECZ => mask(Places::EXEC),
            _ => places,
        };
        let processor = self.target.processor();
        let is_register =
            |place: &u16| *place == Places::SCC.start || !(Places::SCALAR.end..Places::HARDWARE.start).contains(place);
        places.iter().filter(is_register).map(move |place| Places::new(place, 1).text(processor))
    }
}
