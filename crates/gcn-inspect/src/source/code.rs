//! Instructions and launch records as source.

use super::exact::Verifier;
use super::marks::Mark;
use super::names::spelled;
use super::references::PREFETCH;
use super::{Writer, statement};
use crate::code_object::banks;
use crate::code_object::{NOP, padding};
use crate::text::{demangle, put};
use gcn_flow::{Address, Kernel, Piece, Placed};
use gcn_hsa::RecordForm;
use gcn_isa::{Decoder, Dialect, Instruction, Target};
use gcn_object::RelocationKind;

impl Writer<'_> {
    pub(super) fn code(&mut self, piece: &Piece, target: Target) {
        if std::mem::replace(&mut self.wave_size, target.wave_size) != target.wave_size {
            statement!(self, ".gcn_wavefront_size {}", target.wave_size.lanes());
        }
        let is_llvm_24 = target.dialect == Dialect::Llvm24;
        if std::mem::replace(&mut self.is_llvm_24, is_llvm_24) != is_llvm_24 {
            statement!(self, ".gcn_syntax llvm-{}", if is_llvm_24 { 24 } else { 22 });
        }
        let decoder = Decoder::new(target);
        let mut verifier = Verifier::new(target);
        let code = &self.owner.object.section(piece.section).bytes()[..piece.range.end];
        let mut offset = piece.range.start;
        let mut is_reached = true;
        while offset < code.len() {
            is_reached |= self.write_marks(offset as u64, 0);
            let place = Address::new(piece.section, offset);
            if !is_reached && let Some(size) = self.padding(place, code) {
                offset += size;
                continue;
            }
            let placed = Placed::at(&decoder, code, offset);
            self.write_marks(place.offset, placed.size as u64);
            self.remarks.before.get(&place).inspect(|remark| statement!(self, "; {remark}"));
            let start = self.source.text.len();
            self.instruction(place, &placed, verifier.exact(&placed, code));
            self.remark(place, &placed, start);
            (offset, is_reached) = (placed.end(), placed.falls_through());
        }
    }

    /// Adds comments to the instruction that was written from `start` on.
    fn remark(&mut self, place: Address, placed: &Placed, start: usize) {
        let text = &mut self.source.text;
        text.pop();
        if let (Some(offsets), Some(instruction)) = (self.remarks.banks.get(&place), &placed.instruction) {
            banks::annotate(
                instruction,
                |operand| offsets.iter().find(|it| it.0 == operand).map_or(0, |it| it.1),
                text,
                start,
            );
        }
        let fixup = self.references.fixups.range(place..place.plus(placed.size as i64)).flat_map(|it| it.1).next();
        let named =
            fixup.filter(|it| !it.kind.is_high_half()).map(|it| &it.base).or(self.references.operands.get(&place));
        let meaning = named.filter(|name| !name.contains(">>")).and_then(|name| {
            let start = name.find("_Z").filter(|&at| at == 0 || name[..at].ends_with(['(', '.']))?;
            demangle(name[start..].split('-').next()?.as_bytes())
        });
        for remark in self.remarks.beside.get(&place).into_iter().chain(&meaning) {
            put!(text, " ; {remark}");
        }
        text.push(b'\n');
    }

    /// Writes a run of padding in short, or leaves it to the alignment that follows. Returns its size.
    fn padding(&mut self, place: Address, code: &[u8]) -> Option<usize> {
        let next_fixup = self.references.fixups.range(place..).next().filter(|it| it.0.section == place.section);
        let end = self.marks.next_offset(next_fixup.map_or(u64::MAX, |it| it.0.offset).min(code.len() as u64));
        let words = code[place.offset as usize..end as usize].as_chunks::<4>().0;
        let (word, reading) = padding(words.first()?)?;
        let count = words.iter().take_while(|&&other| other == words[0]).count();
        match self.marks.peek() {
            Some((next, Mark::Align(power)))
                if word == NOP && next == place.plus(count as i64 * 4) && count * 4 < 1 << power => {}
            _ => statement!(self, ".fill {count}, 4, {word:#x} ; {reading}"),
        }
        Some(count * 4)
    }

    fn instruction(&mut self, place: Address, placed: &Placed, exact: Option<Instruction>) {
        let references = self.references;
        self.source.instructions += 1;
        if references.anchors.contains(&place) {
            // On the instruction's own line, nothing can be inserted between the two.
            put!(&mut self.source.text, "{}:", self.names.anchor(place));
        }
        let mut fixups = references.fixups.range(place..place.plus(placed.size as i64));
        let operand = match (exact, fixups.next(), fixups.next()) {
            (Some(_), None, _) => Some(references.operands.get(&place).cloned()),
            (Some(instruction), Some((field, fixups)), None) if let [fixup] = &fixups[..] => {
                let fits = is_operand_field(&instruction, placed, field.offset - place.offset, fixup.kind);
                if fits { fixup.as_operand().map(Some) } else { None }
            }
            _ => None,
        };
        let text = &mut self.source.text;
        match exact.zip(operand) {
            Some((instruction, operand)) => {
                text.push(b'\t');
                match operand {
                    Some(operand) => instruction.print_symbolic(text, operand.as_bytes()),
                    None => instruction.print(text),
                }
                text.push(b'\n');
            }
            None => self.raw_instruction(place, placed),
        }
    }

    fn raw_instruction(&mut self, place: Address, placed: &Placed) {
        self.source.raw_instructions += 1;
        self.explicit_relocations(place, placed.size);
        self.numbers(&self.owner.bytes_from(place)[..placed.size]);
        if let Some(instruction) = placed.instruction {
            let text = &mut self.source.text;
            text.pop();
            text.extend(b" ; ");
            instruction.print(text);
            text.push(b'\n');
        }
    }

    pub(super) fn launch(&mut self, piece: &Piece, kernel: &Kernel) {
        let place = piece.start();
        let size = piece.range.len();
        let is_relocated = self.references.fixups.range(place..place.plus(size as i64)).next().is_some();
        match (&kernel.launch.form, self.references.blocks.get(&kernel.symbol)) {
            (RecordForm::Descriptor(_), Some(directives)) => {
                self.write_marks(place.offset, size as u64);
                if let Some(meaning) = demangle(&kernel.name) {
                    statement!(self, "; {meaning}");
                }
                statement!(self, ".amdhsa_kernel {}", spelled(&kernel.name));
                for directive in directives {
                    match self.references.prefetches.get(&kernel.symbol) {
                        Some(value) if directive.field.name() == PREFETCH => statement!(self, "\t{PREFETCH} {value}"),
                        _ => statement!(self, "\t{directive}"),
                    }
                }
                statement!(self, ".end_amdhsa_kernel");
            }
            (RecordForm::Header(header), _) if header.fields_are_exact() && !is_relocated => {
                self.write_marks(place.offset, size as u64);
                statement!(self, ".amd_kernel_code_t");
                for (key, value) in header.fields() {
                    statement!(self, "\t{key} = {value}");
                }
                statement!(self, ".end_amd_kernel_code_t");
            }
            _ => {
                self.write_marks(place.offset, 0);
                statement!(self, "; No block of directives gives exactly this launch record and its symbol.");
                self.data(piece.section, piece.range.clone());
            }
        }
    }
}

/// Whether a relocation at `offset` in an instruction patches the operand that an expression can replace.
fn is_operand_field(instruction: &Instruction, placed: &Placed, offset: u64, kind: RelocationKind) -> bool {
    if kind == RelocationKind::REL16 {
        return offset == 0 && placed.branch_target().is_some();
    }
    instruction.literal().is_some_and(|literal| {
        let fills_it = kind.width() == Some(literal.size.into()) || kind == RelocationKind::GOTPCREL;
        u64::from(literal.offset) == offset && fills_it
    })
}
