//! One code object, indexed for the views.

use crate::error::{Error, Result};
use crate::kernel::{self, Kernel};
use gcn_hsa::metadata::{self, Value};
use gcn_hsa::{DescriptorRules, LegacyVersion, NoteKind};
use gcn_isa::{Target, TargetId, WaveSize};
use gcn_object::{
    CodeObjectVersion, Contents, FileKind, Header, Object, OsAbi, Relocation, Section, SectionFlags, SectionId,
    SectionKind, Symbol, SymbolId, SymbolKind,
};

/// What `--mcpu` and `--mattr` say, which counts for more than the file.
#[derive(Clone, Debug, Default)]
pub struct TargetOptions {
    pub id: Option<TargetId>,
    /// Such as `+wavefrontsize64,+real-true16`.
    pub features: String,
}

/// A position in a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    pub section: SectionId,
    pub offset: u64,
}

impl Place {
    pub fn new(section: SectionId, offset: usize) -> Place {
        Place { section, offset: offset as u64 }
    }

    pub fn plus(self, distance: i64) -> Place {
        Place { offset: self.offset.wrapping_add_signed(distance), ..self }
    }
}

/// A named symbol in a section.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label {
    pub place: Place,
    pub symbol: SymbolId,
}

pub struct CodeObject<'a> {
    /// Relocations are sorted, and a stripped file has its dynamic symbols for symbols.
    pub(crate) object: Object<'a>,
    pub(crate) version: Option<CodeObjectVersion>,
    /// Its wave size is that of code outside the kernels.
    pub(crate) target: Option<Target>,
    /// The target that a runtime takes it for, unless the user gave one.
    pub(crate) shown_target: Option<TargetId>,
    /// The user chose the wave size, so descriptors have no say.
    wave_size_is_fixed: bool,
    /// By place, then by name.
    labels: Vec<Label>,
    /// The first label without a type at each place that has one.
    untyped_labels: Vec<Label>,
    /// The loaded sections of a linked file, by address.
    loaded: Vec<SectionId>,
    /// By entry point.
    pub(crate) kernels: Vec<Kernel>,
}

impl<'a> CodeObject<'a> {
    /// Reads an ELF file.
    pub fn open(bytes: &'a [u8], options: &TargetOptions) -> Result<CodeObject<'a>> {
        let mut object = Object::parse(bytes)?;
        if object.symbols.is_empty() {
            object.symbols = object.dynamic_symbols()?;
        }
        CodeObject::index(object, options)
    }

    /// Takes bare machine code as the `.text` of an object.
    pub fn from_machine_code(code: &'a [u8], options: &TargetOptions) -> Result<CodeObject<'a>> {
        let id =
            options.id.ok_or_else(|| Error::input("bare machine code names no processor; give one with --mcpu"))?;
        let mut object = Object::new(Header::new(OsAbi::Hsa, CodeObjectVersion::default(), id));
        let text = Section::new(&b".text"[..], SectionKind::PROGBITS, SectionFlags::ALLOC | SectionFlags::EXECUTE);
        object.add_section(Section { contents: Contents::Bytes(code.into()), alignment: 4, ..text });
        CodeObject::index(object, options)
    }

    pub(crate) fn index(mut object: Object<'a>, options: &TargetOptions) -> Result<CodeObject<'a>> {
        for section in &mut object.sections {
            section.relocations.sort_by_key(|relocation| relocation.offset);
        }
        let mut target = options.id.or_else(|| object.target()).map(Target::new);
        if let Some(target) = &mut target {
            target.apply_features(&options.features).map_err(Error::input)?;
        }
        let mut this = CodeObject {
            version: object.version(),
            shown_target: options.id.or_else(|| object.loader_target()),
            object,
            target,
            wave_size_is_fixed: options.features.contains("wavefrontsize"),
            labels: Vec::new(),
            untyped_labels: Vec::new(),
            loaded: Vec::new(),
            kernels: Vec::new(),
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
            && rest.iter().all(|kernel| kernel.wave_size() == first.wave_size())
        {
            target.wave_size = first.wave_size();
        }
        Ok(this)
    }

    fn collect_labels(&self) -> Vec<Label> {
        let symbols = (0..).map(SymbolId).zip(&self.object.symbols);
        let named = symbols.filter(|(_, symbol)| symbol.kind != SymbolKind::SECTION && !symbol.name.is_empty());
        let mut labels: Vec<_> =
            named.filter_map(|(id, it)| Some(Label { place: self.place_of(it)?, symbol: id })).collect();
        labels.sort_by(|a, b| a.place.cmp(&b.place).then_with(|| self.symbol(a).name.cmp(&self.symbol(b).name)));
        labels
    }

    pub(crate) fn is_linked(&self) -> bool {
        self.object.header.kind != FileKind::Relocatable
    }

    pub(crate) fn require_target(&self) -> Result<Target> {
        self.target.ok_or_else(|| match self.object.header.flags & 0xff {
            0 => Error::input("the file does not name its processor; give one with --mcpu"),
            number => Error::input(format!("unknown processor number {number:#x}; give a processor with --mcpu")),
        })
    }

    pub(crate) fn legacy_version(&self) -> LegacyVersion {
        self.version.unwrap_or_default().into()
    }

    pub(crate) fn descriptor_rules(&self) -> DescriptorRules {
        self.version.unwrap_or_default().into()
    }

    pub(crate) fn symbol(&self, label: &Label) -> &Symbol<'a> {
        self.object.symbol(label.symbol)
    }

    pub(crate) fn place_of(&self, symbol: &Symbol) -> Option<Place> {
        let section = symbol.section()?;
        let holds_address = self.is_linked() && self.version != Some(CodeObjectVersion::V1);
        let base = if holds_address { self.object.section(section).address } else { 0 };
        Some(Place { section, offset: symbol.value.wrapping_sub(base) })
    }

    pub(crate) fn address_of(&self, place: Place) -> u64 {
        self.object.section(place.section).address.wrapping_add(place.offset)
    }

    /// The place with this address in a linked file. The end of a section counts, unless another starts there.
    pub(crate) fn place_at(&self, address: u64) -> Option<Place> {
        let before = self.loaded.partition_point(|&id| self.object.section(id).address <= address);
        let section = *self.loaded[..before].last()?;
        let offset = address - self.object.section(section).address;
        (offset <= self.object.section(section).size()).then_some(Place { section, offset })
    }

    /// What is `offset` bytes from the start of a section. Only in a linked file can that be in another section.
    pub(crate) fn reach(&self, section: SectionId, offset: i64) -> Option<Place> {
        let place = Place { section, offset: offset as u64 };
        let size = self.object.section(section).size();
        let elsewhere = (place.offset >= size).then(|| self.place_at(self.address_of(place))).flatten();
        elsewhere.or((place.offset <= size).then_some(place))
    }

    /// From `place` to the end of its section.
    pub(crate) fn bytes_from(&self, place: Place) -> &[u8] {
        let bytes = self.object.section(place.section).bytes();
        usize::try_from(place.offset).ok().and_then(|offset| bytes.get(offset..)).unwrap_or_default()
    }

    pub(crate) fn labels(&self) -> &[Label] {
        &self.labels
    }

    /// The labels from `first` to `last`, both included.
    pub(crate) fn labels_between(&self, first: Place, last: Place) -> &[Label] {
        let rest = &self.labels[self.labels.partition_point(|label| label.place < first)..];
        &rest[..rest.partition_point(|label| label.place <= last)]
    }

    pub(crate) fn labels_at(&self, place: Place) -> &[Label] {
        self.labels_between(place, place)
    }

    pub(crate) fn untyped_label_at(&self, place: Place) -> Option<&Label> {
        Some(&self.untyped_labels[self.untyped_labels.binary_search_by_key(&place, |label| label.place).ok()?])
    }

    /// The nearest label at or before `place` in its section.
    pub(crate) fn label_before(&self, place: Place) -> Option<&Label> {
        let before = &self.labels[..self.labels.partition_point(|label| label.place <= place)];
        before.last().filter(|label| label.place.section == place.section)
    }

    /// The static relocations at `place` and after it in its section.
    pub(crate) fn relocations_from(&self, place: Place) -> &[Relocation] {
        let relocations = &self.object.section(place.section).relocations;
        &relocations[relocations.partition_point(|relocation| relocation.offset < place.offset)..]
    }

    pub(crate) fn kernel_at(&self, place: Place) -> Option<&Kernel> {
        let before = &self.kernels[..self.kernels.partition_point(|kernel| kernel.entry <= Some(place))];
        before.last().filter(|kernel| kernel.has_code_at(place))
    }

    /// The wave size of the code at `place`, or `None` for the target's.
    pub(crate) fn wave_size_at(&self, place: Place) -> Option<WaveSize> {
        self.kernel_at(place).filter(|_| !self.wave_size_is_fixed).map(Kernel::wave_size)
    }

    /// The documents of the metadata notes that can be read. A linked file can have several.
    pub(crate) fn metadata(&self) -> Vec<Value> {
        self.object.notes().flatten().filter_map(|note| read_metadata(&note)?.ok()).collect()
    }
}

/// `None` for a note of another kind.
pub(crate) fn read_metadata(note: &gcn_object::Note) -> Option<Result<Value, metadata::MetadataError>> {
    match NoteKind::identify(note.name, note.kind)? {
        NoteKind::Metadata => Some(metadata::decode(note.descriptor)),
        NoteKind::LegacyMetadata => Some(metadata::parse_legacy(note.descriptor)),
        _ => None,
    }
}
