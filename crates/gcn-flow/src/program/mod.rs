//! One code object, indexed: its labels, kernels and functions.

mod blocks;
mod comments;
mod function;
mod kernel;
mod pieces;
mod stretches;

pub use blocks::{KernelBlock, NamedRegisters, Placement};
pub use comments::{BufferClaim, BufferComment, CommentId};
pub use function::{Function, Patch, Role};
pub use kernel::Kernel;
pub use pieces::{Content, Cutter, Piece};
pub use stretches::Stretches;

use gcn_hsa::metadata::Metadata;
use gcn_hsa::{DescriptorRules, LegacyVersion};
use gcn_isa::{Target, WaveSize};
use gcn_object::{CodeObjectVersion, FileKind, Object, Relocation, SectionId, Symbol, SymbolId, SymbolKind};
use std::collections::BTreeMap;

/// A position in a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub section: SectionId,
    pub offset: u64,
}

impl Address {
    pub fn new(section: SectionId, offset: usize) -> Address {
        Address { section, offset: offset as u64 }
    }

    pub fn plus(self, distance: i64) -> Address {
        Address { offset: self.offset.wrapping_add_signed(distance), ..self }
    }
}

/// A named symbol in a section.
#[derive(Clone, Copy, Debug)]
pub struct Label {
    pub place: Address,
    pub symbol: SymbolId,
}

pub struct Program<'a> {
    /// Its relocations are sorted.
    pub object: Object<'a>,
    pub version: Option<CodeObjectVersion>,
    /// Its wave size is that of code outside the kernels.
    pub target: Option<Target>,
    /// The user chose the wave size, so descriptors have no say.
    wave_size_is_fixed: bool,
    /// The wave size of code outside the kernels is no guess.
    pub knows_wave_size: bool,
    /// By place, then by name.
    labels: Vec<Label>,
    /// The first label without a type at each place that has one.
    untyped_labels: Vec<Label>,
    /// The loaded sections of a linked file, by address.
    loaded: Vec<SectionId>,
    /// By entry point.
    pub kernels: Vec<Kernel>,
    /// By instruction, the nearest first. The assembler fills this in.
    pub buffer_comments: BTreeMap<Address, Vec<BufferComment>>,
}

impl<'a> Program<'a> {
    /// Without a target it has no kernels and no functions. With `wave_size_is_fixed`, descriptors have no say.
    pub fn new(mut object: Object<'a>, target: Option<Target>, wave_size_is_fixed: bool) -> Program<'a> {
        for section in &mut object.sections {
            section.relocations.sort_by_key(|relocation| relocation.offset);
        }
        let mut this = Program {
            version: object.version(),
            object,
            target,
            wave_size_is_fixed,
            knows_wave_size: wave_size_is_fixed,
            labels: Vec::new(),
            untyped_labels: Vec::new(),
            loaded: Vec::new(),
            kernels: Vec::new(),
            buffer_comments: BTreeMap::new(),
        };
        this.labels = this.collect_labels();
        this.untyped_labels =
            this.labels.iter().filter(|it| this.symbol(it).kind == SymbolKind::NONE).copied().collect();
        this.untyped_labels.dedup_by_key(|label| label.place);
        if this.is_linked() {
            let sections = this.object.sections_with_ids().filter(|(_, it)| it.is_loaded() && it.size() > 0);
            this.loaded = sections.map(|(id, _)| id).collect();
            this.loaded.sort_by_key(|&id| this.object.section(id).address);
        }
        this.kernels = kernel::find_all(&this);
        // The functions that kernels call have their callers' wave size.
        if let (Some(target), [first, rest @ ..], false) = (&mut this.target, &*this.kernels, this.wave_size_is_fixed)
            && rest.iter().all(|kernel| kernel.launch.wave_size == first.launch.wave_size)
        {
            target.wave_size = first.launch.wave_size;
            this.knows_wave_size = true;
        }
        this
    }

    fn collect_labels(&self) -> Vec<Label> {
        let symbols = (0..).map(SymbolId).zip(&self.object.symbols);
        let named = symbols.filter(|(_, symbol)| symbol.kind != SymbolKind::SECTION && !symbol.name.is_empty());
        let mut labels: Vec<_> =
            named.filter_map(|(id, it)| Some(Label { place: self.place_of(it)?, symbol: id })).collect();
        labels.sort_by(|a, b| a.place.cmp(&b.place).then_with(|| self.symbol(a).name.cmp(&self.symbol(b).name)));
        labels
    }

    pub fn is_linked(&self) -> bool {
        self.object.header.kind != FileKind::Relocatable
    }

    pub fn legacy_version(&self) -> LegacyVersion {
        self.version.unwrap_or_default().into()
    }

    pub fn descriptor_rules(&self) -> DescriptorRules {
        self.version.unwrap_or_default().into()
    }

    pub fn symbol(&self, label: &Label) -> &Symbol<'a> {
        self.object.symbol(label.symbol)
    }

    pub fn place_of(&self, symbol: &Symbol) -> Option<Address> {
        let section = symbol.section()?;
        let holds_address = self.is_linked() && self.version != Some(CodeObjectVersion::V1);
        let base = if holds_address { self.object.section(section).address } else { 0 };
        Some(Address { section, offset: symbol.value.wrapping_sub(base) })
    }

    pub fn address_of(&self, place: Address) -> u64 {
        self.object.section(place.section).address.wrapping_add(place.offset)
    }

    /// The place with this address in a linked file. The end of a section counts, unless another starts there.
    pub fn place_at(&self, address: u64) -> Option<Address> {
        let before = self.loaded.partition_point(|&id| self.object.section(id).address <= address);
        let section = *self.loaded[..before].last()?;
        let offset = address - self.object.section(section).address;
        (offset <= self.object.section(section).size()).then_some(Address { section, offset })
    }

    /// What is `offset` bytes from the start of a section. Only in a linked file can that be in another section.
    pub fn reach(&self, section: SectionId, offset: i64) -> Option<Address> {
        let place = Address { section, offset: offset as u64 };
        let size = self.object.section(section).size();
        let elsewhere = (place.offset >= size).then(|| self.place_at(self.address_of(place))).flatten();
        elsewhere.or((place.offset <= size).then_some(place))
    }

    /// From `place` to the end of its section.
    pub fn bytes_from(&self, place: Address) -> &[u8] {
        let bytes = self.object.section(place.section).bytes();
        usize::try_from(place.offset).ok().and_then(|offset| bytes.get(offset..)).unwrap_or_default()
    }

    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    /// The labels from `first` to `last`, both included.
    pub fn labels_between(&self, first: Address, last: Address) -> &[Label] {
        let rest = &self.labels[self.labels.partition_point(|label| label.place < first)..];
        &rest[..rest.partition_point(|label| label.place <= last)]
    }

    pub fn labels_at(&self, place: Address) -> &[Label] {
        self.labels_between(place, place)
    }

    pub fn untyped_label_at(&self, place: Address) -> Option<&Label> {
        Some(&self.untyped_labels[self.untyped_labels.binary_search_by_key(&place, |label| label.place).ok()?])
    }

    /// The nearest label at or before `place` in its section.
    pub fn label_before(&self, place: Address) -> Option<&Label> {
        let before = &self.labels[..self.labels.partition_point(|label| label.place <= place)];
        before.last().filter(|label| label.place.section == place.section)
    }

    /// The static relocations at `place` and after it in its section.
    pub fn relocations_from(&self, place: Address) -> &[Relocation] {
        let relocations = &self.object.section(place.section).relocations;
        &relocations[relocations.partition_point(|relocation| relocation.offset < place.offset)..]
    }

    pub fn kernel_at(&self, place: Address) -> Option<&Kernel> {
        let before = &self.kernels[..self.kernels.partition_point(|kernel| kernel.entry <= Some(place))];
        before.last().filter(|kernel| kernel.has_code_at(place))
    }

    /// The wave size of the code at `place`, or `None` for the target's.
    pub fn wave_size_at(&self, place: Address) -> Option<WaveSize> {
        self.kernel_at(place).filter(|_| !self.wave_size_is_fixed).map(|kernel| kernel.launch.wave_size)
    }

    /// The metadata notes that can be read. A linked file can have several.
    pub fn metadata(&self) -> Vec<Metadata> {
        self.object.notes().flatten().filter_map(|note| Metadata::from_note(&note)?.ok()).collect()
    }
}
