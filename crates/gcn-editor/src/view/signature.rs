//! The operands that the statement at an offset takes.

use super::View;
use gcn_isa::vocabulary;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub head: String,
    /// The name of each, and what it may be.
    pub operands: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct Signatures {
    /// An instruction has one for each form.
    pub all: Vec<Signature>,
    /// The one that the offset is in.
    pub operand: usize,
}

impl View<'_> {
    pub fn signatures(&self, offset: usize) -> Option<Signatures> {
        let head = self.head_before(offset).filter(|head| head.end < offset && self.comment_at(offset).is_none())?;
        let names = self.names();
        let name = self.text().show(head.clone());
        let of_macro = |&definition| {
            let operands = names.parameters(definition).map(|it| (names.mention(it).name.to_string(), String::new()));
            Signature { head: name.to_string(), operands: operands.collect() }
        };
        let of_form = |form: vocabulary::Signature| {
            let operands = form.operands.into_iter().map(|(name, text)| (name.to_owned(), text));
            Signature { head: form.mnemonic, operands: operands.collect() }
        };
        let mut all: Vec<_> = match names.macros(&name) {
            [] => vocabulary::signatures(&name, self.target()?).into_iter().map(of_form).collect(),
            definitions => definitions.iter().map(of_macro).collect(),
        };
        all.dedup();
        all.retain(|it| !it.operands.is_empty());
        if all.is_empty() {
            return None;
        }
        Some(Signatures { all, operand: commas(&self.text().bytes()[head.end..offset]) })
    }
}

/// Those that no bracket holds.
fn commas(text: &[u8]) -> usize {
    let mut depth = 0usize;
    let is_outer_comma = |byte: &&u8| {
        depth =
            (depth + usize::from(matches!(byte, b'[' | b'('))).saturating_sub(usize::from(matches!(byte, b']' | b')')));
        **byte == b',' && depth == 0
    };
    text.iter().filter(is_outer_comma).count()
}
