//! A metadata document by its meaning. The types here are views of the whole tree, so unknown keys stay where they are.

use super::{MetadataError, Value, legacy, msgpack};
use crate::{Note, NoteKind};
use gcn_object::CodeObjectVersion;

/// Code object v2 has other keys than the later versions, and YAML where they have MessagePack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Legacy,
    Modern,
}

/// A key's name, and its path in code object v2.
#[derive(Clone, Copy)]
pub(super) struct KeyName(&'static str, &'static [&'static str]);

pub(super) const KERNELS: KeyName = KeyName("amdhsa.kernels", &["Kernels"]);
pub(super) const TARGET: KeyName = KeyName("amdhsa.target", &[]);
pub(super) const REQUIRED_SIZE: KeyName = KeyName(".reqd_workgroup_size", &["Attrs", "ReqdWorkGroupSize"]);
const VERSION: KeyName = KeyName("amdhsa.version", &["Version"]);
const NAME: KeyName = KeyName(".name", &["Name"]);
const SYMBOL: KeyName = KeyName(".symbol", &["SymbolName"]);
const LANGUAGE: KeyName = KeyName(".language", &["Language"]);
const DYNAMIC_STACK: KeyName = KeyName(".uses_dynamic_stack", &["CodeProps", "IsDynamicCallStack"]);
const UNIFORM_WORKGROUPS: KeyName = KeyName(".uniform_work_group_size", &[]);
/// A key of our own, which has a vendor's prefix. Code object v2 allows none.
const DYNAMIC_LDS: KeyName = KeyName("gcn.dynamic_lds", &[]);
const CLUSTER_SIZE: KeyName = KeyName(".cluster_dims", &[]);
const KIND: KeyName = KeyName(".kind", &[]);
const PRINTF: KeyName = KeyName("amdhsa.printf", &["Printf"]);
const VALUE_TYPE: KeyName = KeyName(".value_type", &["ValueType"]);
const ARGUMENTS: KeyName = KeyName(".args", &["Args"]);
const TYPE_NAME: KeyName = KeyName(".type_name", &["TypeName"]);
/// Another of our own. `.type_name` is the host language's, and a block can stand in for a kernel in any language.
const BLOCK_TYPE: KeyName = KeyName("gcn.type", &[]);
const VALUE_KIND: KeyName = KeyName(".value_kind", &["ValueKind"]);
const ADDRESS_SPACE: KeyName = KeyName(".address_space", &["AddrSpaceQual"]);
const OFFSET: KeyName = KeyName(".offset", &[]);
const SIZE: KeyName = KeyName(".size", &["Size"]);
const ALIGNMENT: KeyName = KeyName("", &["Align"]);
const POINTEE_ALIGNMENT: KeyName = KeyName(".pointee_align", &["PointeeAlign"]);

impl KeyName {
    /// Empty if the format lacks the key.
    pub(super) fn path(&self, format: Format) -> &[&'static str] {
        match format {
            Format::Modern if self.0.is_empty() => &[],
            Format::Modern => std::slice::from_ref(&self.0),
            Format::Legacy => self.1,
        }
    }

    fn get(self, record: &Value, format: Format) -> Option<&Value> {
        let (first, rest) = self.path(format).split_first()?;
        rest.iter().try_fold(record.get(first)?, |value, key| value.get(key))
    }

    fn set(self, record: &mut Value, format: Format, value: Value) {
        if !self.path(format).is_empty() {
            *self.path(format).iter().fold(record, |record, key| record.entry(key)) = value;
        }
    }
}

/// A number that the metadata states of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Figure {
    /// With the AGPRs.
    Vgprs,
    Agprs,
    /// With VCC and its kin.
    Sgprs,
    VgprSpills,
    SgprSpills,
    LdsBytes,
    ScratchBytes,
    KernargBytes,
    KernargAlignment,
    WavefrontSize,
    MaxWorkgroupSize,
    WgpMode,
}

impl Figure {
    pub(super) fn key(self) -> KeyName {
        match self {
            Figure::Vgprs => KeyName(".vgpr_count", &["CodeProps", "NumVGPRs"]),
            Figure::Agprs => KeyName(".agpr_count", &[]),
            Figure::Sgprs => KeyName(".sgpr_count", &["CodeProps", "NumSGPRs"]),
            Figure::VgprSpills => KeyName(".vgpr_spill_count", &["CodeProps", "NumSpilledVGPRs"]),
            Figure::SgprSpills => KeyName(".sgpr_spill_count", &["CodeProps", "NumSpilledSGPRs"]),
            Figure::LdsBytes => KeyName(".group_segment_fixed_size", &["CodeProps", "GroupSegmentFixedSize"]),
            Figure::ScratchBytes => KeyName(".private_segment_fixed_size", &["CodeProps", "PrivateSegmentFixedSize"]),
            Figure::KernargBytes => KeyName(".kernarg_segment_size", &["CodeProps", "KernargSegmentSize"]),
            Figure::KernargAlignment => KeyName(".kernarg_segment_align", &["CodeProps", "KernargSegmentAlign"]),
            Figure::WavefrontSize => KeyName(".wavefront_size", &["CodeProps", "WavefrontSize"]),
            Figure::MaxWorkgroupSize => KeyName(".max_flat_workgroup_size", &["CodeProps", "MaxFlatWorkGroupSize"]),
            Figure::WgpMode => KeyName(".workgroup_processor_mode", &[]),
        }
    }

    /// Its key, if the format has one.
    pub fn name(self, format: Format) -> Option<&'static str> {
        self.key().path(format).last().copied()
    }
}

/// The contents of one metadata note.
#[derive(Clone, Debug, PartialEq)]
pub struct Metadata {
    pub(super) root: Value,
    pub(super) format: Format,
}

impl Metadata {
    /// A document without kernels. `target` is a triple and a target ID.
    pub fn new(version: CodeObjectVersion, target: &str) -> Metadata {
        let format = if version.is_legacy() { Format::Legacy } else { Format::Modern };
        let minor = u64::from(version.number().clamp(3, 5) - 3);
        let mut root = Value::Map(Vec::new());
        VERSION.set(&mut root, format, Value::numbers([1, minor]));
        if version >= CodeObjectVersion::V4 {
            TARGET.set(&mut root, format, target.into());
        }
        Metadata { root, format }
    }

    /// `None` if the note is of another kind.
    pub fn from_note(note: &gcn_object::Note) -> Option<Result<Metadata, MetadataError>> {
        let (root, format) = match NoteKind::identify(note.name, note.kind)? {
            NoteKind::Metadata => (msgpack::decode(note.descriptor), Format::Modern),
            NoteKind::LegacyMetadata => (legacy::parse_legacy(note.descriptor), Format::Legacy),
            _ => return None,
        };
        Some(root.map(|root| Metadata { root, format }))
    }

    pub fn to_note(&self) -> Note {
        match self.format {
            Format::Modern => Note { kind: NoteKind::Metadata, contents: msgpack::encode(&self.root) },
            Format::Legacy => Note { kind: NoteKind::LegacyMetadata, contents: legacy::to_text(&self.root).into() },
        }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// The whole tree.
    pub fn document(&self) -> &Value {
        &self.root
    }

    /// A triple and a target ID.
    pub fn target(&self) -> Option<&str> {
        TARGET.get(&self.root, self.format)?.as_str()
    }

    pub fn kernels(&self) -> impl ExactSizeIterator<Item = Kernel<'_>> {
        let entries = KERNELS.get(&self.root, self.format).map_or(&[][..], Value::items);
        entries.iter().map(|entry| Kernel { entry, format: self.format })
    }

    /// The formats of buffered `printf`, each with its number and the sizes of its arguments in front.
    pub fn printf_formats(&self) -> impl Iterator<Item = &str> {
        PRINTF.get(&self.root, self.format).map_or(&[][..], Value::items).iter().filter_map(Value::as_str)
    }

    /// The one with this index among [`Metadata::kernels`].
    pub fn kernel(&self, index: usize) -> Option<Kernel<'_>> {
        Some(Kernel { entry: KERNELS.get(&self.root, self.format)?.items().get(index)?, format: self.format })
    }

    fn kernel_entries(&mut self) -> &mut Vec<Value> {
        self.root.entry(KERNELS.path(self.format)[0]).make_list()
    }

    /// Changes the kernel with this index among [`Metadata::kernels`].
    pub fn set(&mut self, kernel: usize, figure: Figure, value: u64) {
        let format = self.format;
        figure.key().set(&mut self.kernel_entries()[kernel], format, Value::Unsigned(value));
    }

    /// Adds a kernel that has no figures yet, and returns its index.
    pub fn add_kernel(&mut self, name: &str, arguments: &[Argument], required_size: Option<[u64; 3]>) -> usize {
        let (mut entry, format) = (Value::Map(Vec::new()), self.format);
        let symbol = format!("{name}{}", if format == Format::Legacy { "@kd" } else { ".kd" });
        NAME.set(&mut entry, format, name.into());
        SYMBOL.set(&mut entry, format, symbol.as_str().into());
        ARGUMENTS.set(&mut entry, format, Value::List(arguments.iter().map(|it| it.to_value(format)).collect()));
        required_size.into_iter().for_each(|size| REQUIRED_SIZE.set(&mut entry, format, Value::numbers(size)));
        self.kernel_entries().push(entry);
        self.kernel_entries().len() - 1
    }

    /// Says that the grid must be a multiple of the workgroup's size, so that no workgroup is cut short.
    pub fn set_uniform_workgroups(&mut self, kernel: usize) {
        let format = self.format;
        UNIFORM_WORKGROUPS.set(&mut self.kernel_entries()[kernel], format, Value::Unsigned(1));
    }

    /// Says that the launch adds LDS.
    pub fn set_dynamic_lds(&mut self, kernel: usize) {
        let format = self.format;
        DYNAMIC_LDS.set(&mut self.kernel_entries()[kernel], format, Value::Bool(true));
    }

    pub fn set_dynamic_stack(&mut self, kernel: usize, is_used: bool) {
        let format = self.format;
        DYNAMIC_STACK.set(&mut self.kernel_entries()[kernel], format, Value::Bool(is_used));
    }
}

/// When a kernel runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelKind {
    Normal,
    /// When its code object is loaded.
    Init,
    /// When that is unloaded.
    Fini,
}

/// One kernel's entry.
#[derive(Clone, Copy, Debug)]
pub struct Kernel<'m> {
    entry: &'m Value,
    format: Format,
}

impl<'m> Kernel<'m> {
    fn get(self, key: KeyName) -> Option<&'m Value> {
        key.get(self.entry, self.format)
    }

    /// The entry as it is, with any keys that have no method here.
    pub fn entry(self) -> &'m Value {
        self.entry
    }

    pub fn format(self) -> Format {
        self.format
    }

    pub fn name(self) -> Option<&'m str> {
        self.get(NAME)?.as_str()
    }

    /// The symbol on its descriptor or header.
    pub fn symbol(self) -> Option<&'m str> {
        self.get(if self.format == Format::Legacy { NAME } else { SYMBOL })?.as_str()
    }

    pub fn language(self) -> Option<&'m str> {
        self.get(LANGUAGE)?.as_str()
    }

    pub fn figure(self, figure: Figure) -> Option<u64> {
        match *self.get(figure.key())? {
            Value::Bool(truth) => Some(truth.into()),
            ref number => number.as_u64(),
        }
    }

    pub fn uses_dynamic_stack(self) -> bool {
        self.get(DYNAMIC_STACK) == Some(&Value::Bool(true))
    }

    /// Whether it says that the launch adds LDS. Compilers often leave that unsaid.
    pub fn uses_dynamic_lds(self) -> bool {
        let tells = |it: Argument| it.is_local_pointer() || it.kind == Some("hidden_dynamic_lds_size");
        self.get(DYNAMIC_LDS) == Some(&Value::Bool(true)) || self.arguments().any(tells)
    }

    pub fn required_workgroup_size(self) -> Option<[u64; 3]> {
        self.dimensions(REQUIRED_SIZE)
    }

    /// In workgroups.
    pub fn cluster_size(self) -> Option<[u64; 3]> {
        self.dimensions(CLUSTER_SIZE)
    }

    fn dimensions(self, key: KeyName) -> Option<[u64; 3]> {
        let [x, y, z] = self.get(key)?.items() else { return None };
        Some([x.as_u64()?, y.as_u64()?, z.as_u64()?])
    }

    pub fn has_uniform_workgroups(self) -> bool {
        matches!(self.get(UNIFORM_WORKGROUPS), Some(Value::Unsigned(1) | Value::Bool(true)))
    }

    pub fn kind(self) -> KernelKind {
        match self.get(KIND).and_then(Value::as_str) {
            Some("init") => KernelKind::Init,
            Some("fini") => KernelKind::Fini,
            _ => KernelKind::Normal,
        }
    }

    /// The work-items that every workgroup has. A size of 0 requires nothing.
    pub fn required_workitems(self) -> Option<u32> {
        workitems(self.required_workgroup_size()?.into_iter().fold(1, u64::saturating_mul))
    }

    /// The most work-items in a workgroup, if the entry says.
    pub fn most_workitems(self) -> Option<u32> {
        self.required_workitems().or_else(|| workitems(self.figure(Figure::MaxWorkgroupSize)?))
    }

    pub fn arguments(self) -> impl ExactSizeIterator<Item = Argument<'m>> {
        let mut end = 0_u64;
        self.get(ARGUMENTS).map_or(&[][..], Value::items).iter().map(move |entry| {
            let number = |key: KeyName| key.get(entry, self.format).and_then(Value::as_u64);
            let text = |key: KeyName| key.get(entry, self.format).and_then(Value::as_str);
            // Code object v2 has no offsets: each argument follows the last, at its alignment.
            let packed = number(ALIGNMENT).and_then(|alignment| end.checked_next_multiple_of(alignment));
            let (offset, size) = (number(OFFSET).or(packed).unwrap_or(end), number(SIZE).unwrap_or(0));
            end = offset.saturating_add(size);
            Argument {
                name: text(NAME),
                type_name: text(TYPE_NAME),
                block_type: text(BLOCK_TYPE),
                kind: text(VALUE_KIND),
                address_space: text(ADDRESS_SPACE),
                offset,
                size,
                alignment: number(ALIGNMENT),
                pointee_alignment: number(POINTEE_ALIGNMENT),
                entry: Some(entry),
            }
        })
    }
}

/// One argument of a kernel. Kinds and address spaces are spelled as its format has them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Argument<'m> {
    pub name: Option<&'m str>,
    pub type_name: Option<&'m str>,
    /// The type that a kernel block gave a number, such as `f32`.
    pub block_type: Option<&'m str>,
    pub kind: Option<&'m str>,
    pub address_space: Option<&'m str>,
    pub offset: u64,
    pub size: u64,
    /// Only code object v2 states it.
    pub alignment: Option<u64>,
    pub pointee_alignment: Option<u64>,
    /// The entry that it was read from, with any other keys.
    pub entry: Option<&'m Value>,
}

impl Argument<'_> {
    /// Whether it is the offset of LDS that the launch adds.
    pub fn is_local_pointer(&self) -> bool {
        matches!(self.kind, Some("dynamic_shared_pointer" | "DynamicSharedPointer"))
    }

    /// Such as `f32`. Compilers no longer write it, and runtimes ignore it.
    pub fn value_type(&self) -> Option<&str> {
        [Format::Modern, Format::Legacy].into_iter().find_map(|format| VALUE_TYPE.get(self.entry?, format)?.as_str())
    }

    fn to_value(self, format: Format) -> Value {
        let mut entry = self.entry.cloned().unwrap_or(Value::Map(Vec::new()));
        let texts = [
            (NAME, self.name),
            (TYPE_NAME, self.type_name),
            (BLOCK_TYPE, self.block_type),
            (VALUE_KIND, self.kind),
            (ADDRESS_SPACE, self.address_space),
        ];
        let numbers = [
            (OFFSET, Some(self.offset)),
            (SIZE, Some(self.size)),
            (ALIGNMENT, self.alignment),
            (POINTEE_ALIGNMENT, self.pointee_alignment),
        ];
        let texts = texts.map(|(key, text)| (key, text.map(Value::from)));
        for (key, value) in texts.into_iter().chain(numbers.map(|(key, number)| (key, number.map(Value::Unsigned)))) {
            value.into_iter().for_each(|value| key.set(&mut entry, format, value));
        }
        entry
    }
}

fn workitems(count: u64) -> Option<u32> {
    u32::try_from(count).ok().filter(|&count| count > 0)
}
