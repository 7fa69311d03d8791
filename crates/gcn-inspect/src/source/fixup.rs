//! Relocations as expressions.

use crate::text::signed_hex;
use gcn_object::RelocationKind;

/// A field that the linker or the loader fills in.
pub(super) struct Fixup {
    pub kind: RelocationKind,
    pub base: String,
    pub addend: i64,
    /// The label of the `s_getpc_b64` whose result the field is added to. Measuring from it, rather than by the
    /// usual `+4` and `+12`, lets instructions be inserted in between.
    pub anchor: Option<String>,
    /// The field holds bytes that an expression in its place would not give.
    pub has_own_bytes: bool,
    /// The assembler would work out the difference between `base` and the field, and leave no relocation.
    pub is_within_section: bool,
}

impl Fixup {
    pub fn new(kind: RelocationKind, base: String, addend: i64) -> Fixup {
        Fixup { kind, base, addend, anchor: None, has_own_bytes: false, is_within_section: false }
    }

    pub fn width(&self) -> usize {
        self.kind.width().unwrap_or(0)
    }

    /// Without a specifier, as `.reloc` takes it.
    pub fn value(&self) -> String {
        self.expression("")
    }

    fn expression(&self, specifier: &str) -> String {
        let anchor = self.anchor.as_ref().map(|anchor| format!("+(.-{anchor})")).unwrap_or_default();
        format!("{}{specifier}{anchor}{}", self.base, signed_hex(self.addend))
    }

    fn specified(&self) -> Option<String> {
        Some(self.expression(match self.kind {
            RelocationKind::ABS32_LO => "@abs32@lo",
            RelocationKind::ABS32_HI => "@abs32@hi",
            RelocationKind::REL32_LO => "@rel32@lo",
            RelocationKind::REL32_HI => "@rel32@hi",
            RelocationKind::REL64 => "@rel64",
            RelocationKind::GOTPCREL => "@gotpcrel",
            RelocationKind::GOTPCREL32_LO => "@gotpcrel32@lo",
            RelocationKind::GOTPCREL32_HI => "@gotpcrel32@hi",
            _ => return None,
        }))
    }

    /// The operand that gives this relocation.
    pub fn as_operand(&self) -> Option<String> {
        match self.kind {
            _ if self.has_own_bytes => None,
            RelocationKind::REL32 | RelocationKind::REL16 => Some(self.value()),
            RelocationKind::ABS64 => Some(self.expression("@abs64")),
            _ => self.specified(),
        }
    }

    /// The argument of `.long` or `.quad` that gives this relocation.
    pub fn as_data(&self) -> Option<String> {
        match self.kind {
            _ if self.has_own_bytes => None,
            RelocationKind::ABS32 | RelocationKind::ABS64 => Some(self.value()),
            RelocationKind::REL32 if !self.is_within_section => Some(format!("{}-.", self.value())),
            _ => self.specified(),
        }
    }
}
