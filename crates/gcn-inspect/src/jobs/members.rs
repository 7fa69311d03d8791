//! The code objects of a file, which may be a container.

use crate::Options;
use crate::code_object::CodeObject;
use crate::error::Result;
use gcn_container::{Entry, Format, Part};
use gcn_isa::TargetId;
use gcn_object::{CodeObjectVersion, FileKind, Header, Object, Triple};
use gcn_threads::{map_in_order, threads_for};

/// One payload of a file.
pub(crate) struct Member<'a> {
    /// Counts the file's payloads that are not empty.
    pub index: usize,
    /// The position and the format of the bundle, or other part, that holds it.
    pub part: (usize, Format),
    pub id: Option<&'a str>,
    pub archive_member: Option<&'a str>,
    /// In the file, unless it is compressed there.
    pub offset: Option<u64>,
    pub bytes: &'a [u8],
    /// It is a code object, or should be one.
    pub is_code: bool,
    pub damage: Option<&'static str>,
    pub target: Option<TargetId>,
    pub version: Option<CodeObjectVersion>,
}

impl<'a> Member<'a> {
    fn machine_code(bytes: &'a [u8], options: &Options) -> Member<'a> {
        let part = (0, Format::CodeObject);
        let target = options.target.id;
        Member {
            index: 0,
            part,
            id: None,
            archive_member: None,
            offset: Some(0),
            bytes,
            is_code: true,
            damage: None,
            target,
            version: None,
        }
    }

    fn new(index: usize, position: usize, part: &'a Part, entry: &'a Entry) -> Member<'a> {
        // The header nearly always says enough, so that a list touches one page of each object.
        let stated = Header::parse(entry.bytes).ok().and_then(|it| Some((Some(it.target()?), Some(it.version()?))));
        let parsed = || Object::parse(entry.bytes).ok().map(|object| (object.loader_target(), object.version()));
        let (target, version) = stated.or_else(parsed).unwrap_or_default();
        Member {
            index,
            part: (position, part.format),
            id: entry.id.as_deref(),
            archive_member: part.member.as_deref(),
            offset: (!part.is_compressed()).then(|| part.offset.saturating_add(entry.offset)),
            bytes: entry.bytes,
            is_code: Format::of(entry.bytes) == Some(Format::CodeObject) || entry.damage().is_some(),
            damage: entry.damage(),
            target: target.or_else(|| target_in_id(entry)),
            version,
        }
    }

    pub fn format_name(&self) -> &'static str {
        match Format::of(self.bytes) {
            Some(Format::CodeObject) => "elf",
            Some(Format::Bitcode) => "bitcode",
            _ => "other",
        }
    }

    pub fn extension(&self) -> &'static str {
        match Header::parse(self.bytes) {
            Ok(Header { kind: FileKind::Relocatable, .. }) => "o",
            _ if self.is_code => "co",
            _ if Format::of(self.bytes) == Some(Format::Bitcode) => "bc",
            _ => "bin",
        }
    }

    pub fn open(&self, options: &Options) -> Result<CodeObject<'a>> {
        match options.raw {
            true => CodeObject::from_machine_code(self.bytes, &options.target),
            false => CodeObject::open(self.bytes, &options.target),
        }
    }

    /// Whether the options select it by its position and target.
    pub fn is_wanted(&self, options: &Options) -> bool {
        (options.indices.is_empty() || options.indices.contains(&self.index))
            && options.targets.match_target(self.target)
    }
}

/// An `amdgpu` triple can leave the processor to its architecture.
fn target_in_id(entry: &Entry) -> Option<TargetId> {
    let by_triple = || Some(Triple::with_target(entry.id.as_deref()?.split_once('-')?.1).ok()?.1);
    entry.target().and_then(|target| target.parse().ok()).or_else(by_triple)
}

/// Gives `visit` the file's members, empty ones too, a group at a time, with the share of the file that they start at.
/// A group has one compressed bundle for each thread at most.
pub(crate) fn visit_groups(
    file: &[u8],
    options: &Options,
    mut visit: impl FnMut(&[Member], std::ops::Range<f64>) -> Result<()>,
) -> Result<()> {
    if options.raw {
        return visit(&[Member::machine_code(file, options)], 0.0..1.0);
    }
    let parts = gcn_container::parts(file, options.unpack_limit)?;
    let is_compressed = parts.iter().any(Part::is_compressed);
    let group_size = if is_compressed { options.threads.get() } else { parts.len().max(1) };
    let mut index = 0;
    for (first, group) in (0..).step_by(group_size).zip(parts.chunks(group_size)) {
        let mut unpacked = Vec::new();
        let packed = group.iter().filter(|part| part.is_compressed()).map(|part| part.bytes.len());
        let threads = threads_for(packed.sum(), options.threads);
        let references: Vec<_> = group.iter().collect();
        map_in_order(
            &references,
            threads,
            |&part| part.unpack(options.unpack_limit),
            |_, it| it.map(|it| unpacked.push(it)),
        )?;
        let entries = unpacked.iter().map(|part| part.entries()).collect::<Result<Vec<_>, _>>()?;
        let mut members = Vec::new();
        for (position, (part, entries)) in (first..).zip(group.iter().zip(&entries)) {
            for entry in entries {
                members.push(Member::new(index, position, part, entry));
                index += usize::from(!entry.bytes.is_empty());
            }
        }
        let share = |position: usize| position as f64 / parts.len() as f64;
        visit(&members, share(first)..share(first + group.len()))?;
    }
    Ok(())
}
