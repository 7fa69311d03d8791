//! Finds the operands and the data that stand for addresses, and writes them as expressions.

use super::computed::Computed;
use super::exact::Verifier;
use super::fixup::Fixup;
use super::held::Base;
use super::is_kept;
use super::jump_tables::TableEntry;
use super::names::{Names, spelled};
use super::pins;
use crate::code_object::CodeObject;
use crate::error::Result;
use crate::text::{printable, signed_hex};
use foldhash::{HashMap, HashSet};
use gcn_flow::{Address, Carrier, Content, Kernel, Part, PcRelative, PcUse, Piece, Placed, decode_range, pc_use};
use gcn_hsa::{Descriptor, Directive, RecordForm};
use gcn_isa::{Decoder, Feature, Flow, Generation, OperandValue, RegisterFile, Target};
use gcn_object::{Relocation, RelocationFormat, RelocationKind, SectionId, Symbol, SymbolId, SymbolKind, Visibility};
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct References {
    /// By the place of the field.
    pub fixups: BTreeMap<Address, Vec<Fixup>>,
    /// Branch targets and literals that the assembler resolves, by the place of the instruction.
    pub operands: HashMap<Address, String>,
    /// The instructions that have an anchor label.
    pub anchors: HashSet<Address>,
    /// The descriptors that an `.amdhsa_kernel` block can give, by their symbol.
    pub blocks: HashMap<SymbolId, Vec<Directive>>,
    /// The functions that such a block makes protected by itself.
    pub implicitly_protected: HashSet<SymbolId>,
    /// The entries of jump tables, each with its size.
    pub differences: BTreeMap<Address, (usize, String)>,
    /// The arguments of each `.gcn_pin`, by the first of its places.
    pub pins: BTreeMap<[Address; 2], String>,
    /// The value of `.amdhsa_inst_pref_size` for the descriptors that ask for a prefetch.
    pub prefetches: HashMap<SymbolId, String>,
    /// The last places of those kernels.
    pub kernel_ends: Vec<Address>,
    pub warnings: Vec<String>,
}

struct Finder<'c, 'n> {
    owner: &'c CodeObject<'c>,
    names: &'n mut Names<'c>,
    found: References,
    computed: Computed,
    /// The instructions that the distances of `computed` may count from.
    readers: HashSet<Address>,
    /// One more than the highest SGPR in the code of each kernel, by entry point.
    sgprs_used: HashMap<Option<Address>, u32>,
}

impl References {
    /// `pieces` are in order.
    pub fn find<'c>(
        owner: &'c CodeObject<'c>,
        names: &mut Names<'c>,
        pieces: &[&Piece],
        computed: Computed,
        entries: &BTreeMap<Address, TableEntry>,
    ) -> Result<References> {
        let mut finder = Finder {
            owner,
            names,
            found: References::default(),
            computed,
            readers: HashSet::default(),
            sgprs_used: HashMap::default(),
        };
        finder.dynamic_relocations()?;
        let mut anchor_of = HashMap::default();
        for piece in pieces {
            if let Content::Code(target) = piece.content {
                finder.code(piece, target, &mut anchor_of);
            }
        }
        for (id, section) in owner.object.sections_with_ids().filter(|(_, it)| is_kept(owner, it)) {
            if owner.is_linked() && *section.name == *b".eh_frame" {
                finder.frame_table(id);
            }
            for relocation in &section.relocations {
                let place = Address { section: id, offset: relocation.offset };
                finder.static_relocation(place, relocation, anchor_of.get(&place).copied());
            }
        }
        for (&place, entry) in entries.iter() {
            finder.table_entry(place, entry);
        }
        finder.pins(pieces);
        for kernel in &owner.kernels {
            finder.launch(kernel);
        }
        Ok(finder.found)
    }
}

impl Finder<'_, '_> {
    fn warn(&mut self, place: Address, problem: &str) {
        let section = printable(&self.owner.object.section(place.section).name);
        self.found.warnings.push(format!("{section} at {:#x}: {problem}", self.owner.address_of(place)));
    }

    fn add(&mut self, place: Address, fixup: Fixup) {
        self.found.fixups.entry(place).or_default().push(fixup);
    }

    /// The addend, and whether the field holds anything that the assembler would not put there.
    fn addend(&self, place: Address, &Relocation { kind, addend, .. }: &Relocation) -> (i64, bool) {
        let field = self.owner.bytes_from(place).get(..kind.width().unwrap_or(0)).unwrap_or_default();
        match self.owner.object.relocation_format {
            RelocationFormat::Rela => (addend, kind.addend_in(field) != 0),
            // The same bits, and a small negative addend reads as one.
            RelocationFormat::Rel if field.len() == 4 => ((kind.addend_in(field) as i32).into(), false),
            RelocationFormat::Rel => (kind.addend_in(field), false),
        }
    }

    fn dynamic_relocations(&mut self) -> Result<()> {
        let symbols = self.owner.object.dynamic_symbols()?;
        for relocation in self.owner.object.dynamic_relocations()? {
            let Some(place) = self.owner.place_at(relocation.offset) else { continue };
            let (addend, has_own_bytes) = self.addend(place, &relocation);
            let fixup = match (relocation.symbol, self.kept(self.owner.place_at(addend as u64))) {
                (Some(symbol), _) => Fixup::new(relocation.kind, spelled(&symbols[symbol.index()].name), addend),
                (None, Some(target)) if relocation.kind == RelocationKind::RELATIVE64 => {
                    Fixup::new(RelocationKind::ABS64, self.names.bound(target), 0)
                }
                (None, _) => {
                    self.warn(place, "this pointer leads to no section of the source, and is lost");
                    continue;
                }
            };
            if *self.owner.object.section(place.section).name == *b".got" {
                self.names.name_slot(place, &fixup.base);
            }
            self.add(place, Fixup { has_own_bytes, ..fixup });
        }
        Ok(())
    }

    /// Each FDE starts with its distance to a function, and a linker drops those that have no relocation there.
    fn frame_table(&mut self, id: SectionId) {
        let mut record = Address::new(id, 0);
        while let [length, cie, distance, ..] = *self.owner.bytes_from(record).as_chunks().0
            && length != [0; 4]
        {
            let field = record.plus(8);
            let function = self.owner.reach(id, field.offset as i64 + i64::from(i32::from_le_bytes(distance)));
            match self.kept(function) {
                _ if cie == [0; 4] => {}
                Some(function) => {
                    let base = self.names.bound(function);
                    self.add(field, Fixup::new(RelocationKind::REL32, base, 0));
                }
                None => self.warn(record, "this frame describes no section of the source, and is lost"),
            }
            record = record.plus(4 + i64::from(u32::from_le_bytes(length)));
        }
    }

    fn kept(&self, place: Option<Address>) -> Option<Address> {
        place.filter(|place| is_kept(self.owner, self.owner.object.section(place.section)))
    }

    fn static_relocation(&mut self, place: Address, relocation: &Relocation, anchor: Option<Address>) {
        let (mut addend, has_own_bytes) = self.addend(place, relocation);
        let is_relative = relocation.kind.is_pc_relative() || relocation.kind.uses_got();
        let anchor = match anchor {
            Some(anchor) if is_relative && !has_own_bytes => {
                addend = addend.wrapping_sub((place.offset - anchor.offset - LITERAL_OFFSET) as i64);
                Some(self.anchor(anchor))
            }
            _ => None,
        };
        let home = relocation.symbol.and_then(|id| self.kept(self.owner.place_of(self.owner.object.symbol(id))));
        // A table entry is for the symbol alone, so there the addend cannot move into the label.
        let is_address = |home: Address| {
            !relocation.kind.uses_got() && home.plus(addend).offset <= self.owner.object.section(home.section).size()
        };
        let (base, addend) = match (relocation.symbol.and_then(|id| self.names.symbol(id)), home) {
            (Some(name), _) => (name.to_owned(), addend),
            (None, Some(home)) if is_address(home) => (self.names.temporary(home.plus(addend)), 0),
            (None, Some(home)) => (self.names.temporary(home), addend),
            (None, None) => ("0".to_owned(), addend),
        };
        let has_own_bytes = has_own_bytes || relocation.symbol.is_none();
        let is_within_section = home.is_some_and(|home| home.section == place.section);
        self.add(place, Fixup { kind: relocation.kind, base, addend, anchor, has_own_bytes, is_within_section });
    }

    fn anchor(&mut self, place: Address) -> String {
        self.found.anchors.insert(place);
        self.names.anchor(place)
    }

    fn is_relocated(&self, place: Address) -> bool {
        self.owner.relocations_from(place).first().is_some_and(|relocation| relocation.offset == place.offset)
    }

    /// Adds to `anchor_of` the relocated literals that are added to the program counter.
    fn code(&mut self, piece: &Piece, target: Target, anchor_of: &mut HashMap<Address, Address>) {
        let decoder = Decoder::new(target);
        let mut verifier = Verifier::new(target);
        let code = self.owner.object.section(piece.section).bytes();
        let counts_sgprs = target.processor().generation() < Generation::Gfx10;
        let mut sgprs_used = 0;
        for placed in decode_range(decoder, code, piece.range.clone()) {
            let place = Address::new(piece.section, placed.offset);
            if counts_sgprs {
                sgprs_used = sgprs_used.max(numbered_sgprs(&placed));
            }
            if let Some(reached) = placed.branch_target()
                && !self.is_relocated(place)
            {
                // Given a label at this distance, the assembler would pad the branch.
                let would_be_padded = target.processor().has(Feature::Branch3fBug)
                    && matches!(placed.flow(), Flow::Jump(0x100) | Flow::ConditionalJump(0x100));
                let can_change = verifier.exact(&placed, code).is_some() && !would_be_padded;
                match self.kept(self.owner.reach(place.section, reached)) {
                    Some(target) if can_change => drop(self.found.operands.insert(place, self.names.local(target))),
                    _ => self.stays_a_number(place, reached),
                }
            }
            match pc_use(decoder, code, &placed) {
                Some(PcUse::Address(address)) => {
                    let fields = address.carriers.iter().map(|it| Address::new(piece.section, it.offset).plus(4));
                    if fields.clone().any(|field| self.is_relocated(field)) {
                        anchor_of.extend(fields.map(|field| (field, place)));
                    } else if self.address(place, &placed, &address, target).is_none() {
                        self.stays_a_number(place, address.target);
                    }
                }
                Some(PcUse::Unknown) if self.computed.followed.contains(&place) => drop(self.readers.insert(place)),
                Some(PcUse::Unknown) => drop(self.computed.frozen_around.insert(place)),
                Some(PcUse::Prefetch) | None => {}
            }
        }
        let most = self.sgprs_used.entry(self.owner.kernel_at(piece.start()).and_then(|it| it.entry)).or_default();
        *most = sgprs_used.max(*most);
    }

    /// The instruction at `place` keeps its distance to an offset in its section, or beyond it.
    fn stays_a_number(&mut self, place: Address, target: i64) {
        self.readers.insert(place);
        self.computed.numbers.insert(Base {
            origin: place,
            is_anchor: true,
            offset: target.wrapping_sub(place.offset as i64),
        });
    }

    fn origin(&mut self, base: Base) -> String {
        if base.is_anchor && self.readers.contains(&base.origin) {
            self.anchor(base.origin)
        } else {
            self.names.local(base.origin)
        }
    }

    fn table_entry(&mut self, place: Address, &TableEntry { width, target, base }: &TableEntry) {
        let is_named =
            |it: &Relocation| it.offset == place.offset && it.symbol.is_some_and(|id| self.names.symbol(id).is_some());
        // A relocation against the case's own symbol follows it as it is.
        if self.owner.relocations_from(place).first().is_some_and(is_named) {
            return;
        }
        let base = match base {
            Some(base) if base.offset != 0 => format!("({}{})", self.origin(base), signed_hex(base.offset)),
            Some(base) => self.origin(base),
            None => ".".into(),
        };
        self.found.fixups.remove(&place);
        self.found.differences.insert(place, (width.into(), format!("{}-{base}", self.names.temporary(target))));
    }

    fn pins(&mut self, pieces: &[&Piece]) {
        for base in std::mem::take(&mut self.computed.numbers) {
            let origin = base.origin;
            let size = self.owner.object.section(base.origin.section).size();
            // For a place outside the section, the section's own start or end stands in.
            let offset = (origin.offset as i64).saturating_add(base.offset).clamp(0, size as i64);
            let mut ends = vec![Address { offset: offset as u64, ..origin }];
            if ends[0] != base.place() {
                ends.push(Address { offset: 0, ..origin });
            }
            // The address right behind `s_getpc_b64` is wherever that instruction ends.
            for end in ends.into_iter().filter(|&end| end != origin && !(base.is_anchor && base.offset == 4)) {
                let arguments = format!(
                    "{}, {}, {}",
                    self.origin(base),
                    self.names.temporary(end),
                    end.offset as i64 - origin.offset as i64
                );
                self.found.pins.insert([origin, end], arguments);
            }
        }
        for [from, to] in pins::frozen(self.owner, &self.computed, pieces) {
            let [first, second] = [from, to].map(|place| match self.readers.contains(&place) {
                true => self.anchor(place),
                false => self.names.temporary(place),
            });
            self.found.pins.insert([from, to], format!("{first}, {second}, {}", to.offset - from.offset));
        }
    }

    /// Writes the value as one that follows the kernel's size. Compilers go by an estimate of that size.
    fn prefetch(&mut self, kernel: &Kernel, lines: u32) {
        let (Some(entry), Some(target)) = (kernel.entry, self.owner.target) else { return };
        let end = entry.plus(kernel.code_size as i64);
        let size = format!("{}-{}", self.names.kernel_end(end), spelled(&kernel.name));
        let correction = (i64::from(lines) - kernel.code_size.div_ceil(CACHE_LINE as u64) as i64) * CACHE_LINE;
        let bytes = match correction {
            _ if gcn_hsa::instruction_prefetch_size(target.processor(), kernel.code_size) == lines => size,
            0.. => format!("{size}+{correction}"),
            _ => format!("max({size}{correction}, 0)"),
        };
        self.found.prefetches.insert(kernel.symbol, format!("instprefsize({bytes})"));
        self.found.kernel_ends.push(end);
    }

    fn address(&mut self, start: Address, placed: &Placed, address: &PcRelative, processor: Target) -> Option<()> {
        let code = self.owner.object.section(start.section).bytes();
        let literal_size = |carrier: &Carrier| {
            let placed = Placed::at(&Decoder::new(processor), code, carrier.offset);
            Some(Verifier::new(processor).exact(&placed, code)?.literal()?.size)
        };
        let sizes: Vec<_> = address.carriers.iter().map(literal_size).collect::<Option<_>>()?;
        let target = self.owner.reach(start.section, address.target)?;
        for (carrier, size) in address.carriers.iter().zip(sizes) {
            let place = Address::new(start.section, carrier.offset);
            if target.section == start.section {
                let from = if place == start { ".".to_owned() } else { self.anchor(start) };
                let offset = signed_hex(-(placed.size as i64) - carrier.bias);
                let distance = format!("{}-{from}{offset}", self.names.local(target));
                let operand = match carrier.part {
                    Part::Low => format!("lit(({distance})&0xffffffff)"),
                    Part::High => format!("lit((({distance})>>32)&0xffffffff)"),
                    Part::Whole if size == 8 => format!("lit64({distance})"),
                    // The printer marks the shorter of the two literals itself.
                    Part::Whole if processor.processor().generation() >= Generation::Gfx12_5 => distance,
                    Part::Whole => return None,
                };
                self.found.operands.insert(place, operand);
            } else {
                let (kind, base) = self.linked_reference(target, carrier.part, size)?;
                if place == start {
                    return None;
                }
                let fixup = Fixup { anchor: Some(self.anchor(start)), ..Fixup::new(kind, base, -carrier.bias) };
                self.add(place.plus(LITERAL_OFFSET as i64), fixup);
            }
        }
        Some(())
    }

    /// The relocation that made a literal point into another section.
    fn linked_reference(&mut self, target: Address, part: Part, size: u8) -> Option<(RelocationKind, String)> {
        let kind = match (part, size) {
            (Part::Low, 4) => RelocationKind::REL32_LO,
            (Part::High, 4) => RelocationKind::REL32_HI,
            (Part::Whole, 8) => RelocationKind::REL64,
            _ => return None,
        };
        Some((kind, self.names.bound(self.kept(Some(target))?)))
    }

    fn launch(&mut self, kernel: &Kernel) {
        let RecordForm::Descriptor(descriptor) = &kernel.launch.form else { return };
        let field = kernel.place.plus(Descriptor::ENTRY_FIELD_OFFSET as i64);
        if let Some(directives) = self.block(kernel, descriptor) {
            let lines = directives.iter().find(|it| it.field.name() == PREFETCH).map(|it| it.value);
            if let Some(lines @ 1..) = lines {
                self.prefetch(kernel, lines);
            }
            self.found.blocks.insert(kernel.symbol, directives);
        } else if !self.is_relocated(field) {
            let Some(entry) = self.kept(kernel.entry) else {
                return self.warn(kernel.place, "this descriptor's entry point is in no section, and stays a number");
            };
            let base = self.names.bound(entry);
            self.add(field, Fixup::new(RelocationKind::REL64, base, Descriptor::ENTRY_FIELD_OFFSET as i64));
        }
    }

    /// A block defines the descriptor's symbol after the function's, so the two must be alike.
    fn block(&mut self, kernel: &Kernel, descriptor: &Descriptor) -> Option<Vec<Directive>> {
        let owner = self.owner;
        let keeps_name = |id, symbol: &Symbol| self.names.symbol(id) == Some(&spelled(&symbol.name));
        let labels = owner.labels_at(kernel.entry?);
        let label = labels.get(labels.partition_point(|label| *owner.symbol(label).name < *kernel.name))?;
        let function = owner.symbol(label);
        let record = owner.object.symbol(kernel.symbol);
        let implicit = (function.visibility, record.visibility) == (Visibility::Protected, Visibility::Default);
        let alike = *function.name == *kernel.name
            && function.binding == record.binding
            && (implicit || (function.visibility == record.visibility && record.visibility != Visibility::Default));
        let end = kernel.place.plus(Descriptor::SIZE as i64);
        let is_plain = (record.kind, record.size) == (SymbolKind::OBJECT, Descriptor::SIZE as u64)
            && owner.labels_between(kernel.place, end.plus(-1)).iter().all(|label| label.place == kernel.place)
            && self.found.fixups.range(kernel.place..end).count() == usize::from(!owner.is_linked());
        if !(alike && is_plain && keeps_name(label.symbol, function) && keeps_name(kernel.symbol, record)) {
            return None;
        }
        let sgprs_used = self.sgprs_used.get(&kernel.entry).copied().unwrap_or(0);
        let directives = descriptor.directives(owner.target?.id, owner.descriptor_rules(), sgprs_used)?;
        if implicit {
            self.found.implicitly_protected.insert(label.symbol);
        }
        Some(directives)
    }
}

pub(super) const PREFETCH: &str = ".amdhsa_inst_pref_size";
/// The bytes in one of its units.
const CACHE_LINE: i64 = 128;

/// From the start of a scalar instruction to its literal.
const LITERAL_OFFSET: u64 = 4;

/// One more than the highest `sN` that an instruction names.
fn numbered_sgprs(placed: &Placed) -> u32 {
    const FIRST_NAMED: u16 = 102;
    let ends = placed.instruction.iter().flat_map(|it| it.operands()).filter_map(|operand| match operand.value {
        OperandValue::Registers(it) if it.file == RegisterFile::Scalar && it.first < FIRST_NAMED => {
            Some(u32::from(it.first) + u32::from(it.count))
        }
        _ => None,
    });
    ends.max().unwrap_or(0)
}
