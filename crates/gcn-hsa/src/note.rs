//! The ELF notes of code objects.

use crate::LegacyVersion;
use gcn_isa::{IsaVersion, TargetId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoteKind {
    CodeObjectVersion,
    Hsail,
    Isa,
    /// YAML text, in code object v2.
    LegacyMetadata,
    IsaName,
    /// Pairs of register and value.
    PalRegisters,
    /// MessagePack, for HSA and for PAL.
    Metadata,
}

/// Kind, owner, type number and the name that listings give it.
const KINDS: [(NoteKind, &str, u32, &str); 7] = [
    (NoteKind::CodeObjectVersion, "AMD", 1, "NT_AMD_HSA_CODE_OBJECT_VERSION"),
    (NoteKind::Hsail, "AMD", 2, "NT_AMD_HSA_HSAIL"),
    (NoteKind::Isa, "AMD", 3, "NT_AMD_HSA_ISA_VERSION"),
    (NoteKind::LegacyMetadata, "AMD", 10, "NT_AMD_HSA_METADATA"),
    (NoteKind::IsaName, "AMD", 11, "NT_AMD_HSA_ISA_NAME"),
    (NoteKind::PalRegisters, "AMD", 12, "NT_AMD_PAL_METADATA"),
    (NoteKind::Metadata, "AMDGPU", 32, "NT_AMDGPU_METADATA"),
];

impl NoteKind {
    /// `owner` is the note's name without its NUL.
    pub fn identify(owner: &[u8], number: u32) -> Option<NoteKind> {
        KINDS.iter().find(|row| row.1.as_bytes() == owner && row.2 == number).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        KINDS[self as usize].3
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub kind: NoteKind,
    pub contents: Vec<u8>,
}

impl Note {
    /// `.hsa_code_object_version`
    pub fn code_object_version(major: u32, minor: u32) -> Note {
        Note { kind: NoteKind::CodeObjectVersion, contents: [major, minor].map(u32::to_le_bytes).concat() }
    }

    /// `.amd_amdgpu_isa`
    pub fn isa_name(name: &[u8]) -> Note {
        Note { kind: NoteKind::IsaName, contents: name.to_vec() }
    }

    /// The whole record, padded to a multiple of 4 bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (_, owner, number, _) = KINDS[self.kind as usize];
        let mut record = Vec::new();
        gcn_object::Note { name: owner.as_bytes(), kind: number, descriptor: &self.contents }.append_to(&mut record);
        record
    }
}

/// The contents of the note that `.hsa_code_object_isa` writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IsaNote<'a> {
    pub version: IsaVersion,
    pub vendor: &'a [u8],
    pub architecture: &'a [u8],
}

impl<'a> IsaNote<'a> {
    /// What the directive means with no arguments.
    pub fn of(id: TargetId) -> IsaNote<'static> {
        IsaNote { version: id.processor.version(), vendor: b"AMD", architecture: b"AMDGPU" }
    }

    pub fn read(contents: &'a [u8]) -> Option<IsaNote<'a>> {
        let (head, names) = contents.split_first_chunk::<16>()?;
        let size = |at: usize| usize::from(u16::from_le_bytes([head[at], head[at + 1]]));
        let [_, major, minor, stepping] = std::array::from_fn(|index| u32::from_le_bytes(head.as_chunks().0[index]));
        let (vendor, rest) = names.split_at_checked(size(0))?;
        let [vendor, architecture] = [vendor, rest.get(..size(2))?].map(|name| name.strip_suffix(&[0]).unwrap_or(name));
        Some(IsaNote { version: IsaVersion { major, minor, stepping }, vendor, architecture })
    }

    /// The target that the ROCm loader takes this note for. Its list of notes is closed.
    pub fn loader_target(&self) -> Option<TargetId> {
        let IsaVersion { major, minor, stepping } = self.version;
        let is_listed =
            matches!((major, minor, stepping), (6, 0, 0..=2) | (7 | 8, 0, 0..=5) | (8, 1, 0) | (9, 0, 0..=7 | 12));
        gcn_object::legacy_target(self.version)
            .filter(|_| is_listed && self.vendor == b"AMD" && self.architecture == b"AMDGPU")
    }

    /// Code object v2 has no place for xnack, so gfx900 to gfx906 show it as the next, odd, stepping.
    /// Gives `None` if a name is too long for the note.
    pub fn to_note(self, id: TargetId, legacy: LegacyVersion) -> Option<Note> {
        let IsaVersion { major, minor, mut stepping } = self.version;
        let has_odd_twin = (major, minor) == (9, 0) && matches!(stepping, 0 | 2 | 4 | 6);
        if legacy == LegacyVersion::V2 && has_odd_twin && crate::descriptor::may_use_xnack(id) {
            stepping += 1;
        }
        let mut contents = Vec::new();
        for name in [self.vendor, self.architecture] {
            contents.extend(u16::try_from(name.len() + 1).ok()?.to_le_bytes());
        }
        contents.extend([major, minor, stepping].map(u32::to_le_bytes).concat());
        contents.extend([self.vendor, b"\0", self.architecture, b"\0"].concat());
        Some(Note { kind: NoteKind::Isa, contents })
    }
}
