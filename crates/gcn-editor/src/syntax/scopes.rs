//! The regions that are open while a file is read, and the names that each holds.

use super::model::{Mention, MentionId, Region, RegionId, RegionKind, Role, Statement};
use foldhash::HashMap;

/// Regions that nest deeper than this are not told apart, so that no walk over them is long.
const MAX_DEPTH: usize = 48;

struct Open {
    id: RegionId,
    kind: RegionKind,
    parameters: HashMap<Box<str>, MentionId>,
    /// Those of a kernel block.
    names: HashMap<Box<str>, MentionId>,
}

#[derive(Default)]
pub(super) struct Scopes {
    pub regions: Vec<Region>,
    /// Outermost first.
    open: Vec<Open>,
}

impl Scopes {
    pub fn current(&self) -> Option<RegionId> {
        self.open.last().map(|it| it.id)
    }

    pub fn kind(&self) -> Option<RegionKind> {
        self.open.last().map(|it| it.kind)
    }

    pub fn is_in_macro(&self) -> bool {
        self.open.iter().any(|it| it.kind == RegionKind::Macro)
    }

    pub fn open(&mut self, kind: RegionKind, opening: Statement) {
        if self.open.len() < MAX_DEPTH {
            let id = RegionId(self.regions.len());
            let parent = self.current();
            self.regions.push(Region { kind, span: opening.span.clone(), opening, parent });
            self.open.push(Open { id, kind, parameters: HashMap::default(), names: HashMap::default() });
        }
    }

    /// Ends the innermost region of a kind, and those in it. Nothing in a macro closes what is outside.
    pub fn close(&mut self, kind: RegionKind, end: usize) {
        let last = self.open.iter().rposition(|it| it.kind == kind || it.kind == RegionKind::Macro);
        if let Some(depth) = last.filter(|&depth| self.open[depth].kind == kind) {
            self.close_from(depth, end);
        }
    }

    pub fn close_from(&mut self, depth: usize, end: usize) {
        for it in self.open.drain(depth..) {
            self.regions[it.id.0].span.end = end;
        }
    }

    pub fn define_parameter(&mut self, name: &str, id: MentionId) {
        if let Some(open) = self.open.last_mut() {
            open.parameters.insert(name.into(), id);
        }
    }

    /// The outer macro is expanded first, so its parameters win.
    pub fn parameter(&self, name: &str) -> Option<MentionId> {
        self.open.iter().find_map(|it| it.parameters.get(name).copied())
    }

    pub fn define_name(&mut self, name: &str, id: MentionId) {
        if let Some(open) = self.open.iter_mut().rfind(|it| it.kind != RegionKind::Repeat) {
            open.names.insert(name.into(), id);
        }
    }

    pub fn name(&self, name: &str) -> Option<MentionId> {
        self.open.iter().rev().find_map(|it| it.names.get(name).copied())
    }
}

/// Whether a label's name means something only near its line: `1`, or `loop\@`.
pub(crate) fn is_local_label(name: &str) -> bool {
    name.starts_with(|it: char| it.is_ascii_digit()) || name.contains('\\')
}

/// Gives each use of such a label its definition, in the same macro or else outside all.
pub(super) fn link_local_labels(text: &[u8], mentions: &mut [Mention], regions: &[Region]) {
    let macro_of = |region: Option<RegionId>| {
        std::iter::successors(region, |id| regions[id.0].parent).find(|id| regions[id.0].kind == RegionKind::Macro)
    };
    let mut labels = HashMap::<_, Vec<usize>>::default();
    for (index, mention) in mentions.iter_mut().enumerate().filter(|(_, it)| is_local_label(&it.name)) {
        if matches!(mention.role, Role::Defines(_)) {
            labels.entry((macro_of(mention.region), mention.name.clone())).or_default().push(index);
            mention.local = Some(MentionId(index));
        }
    }
    for (index, mention) in mentions.iter_mut().enumerate() {
        if mention.role == Role::Operand && is_local_label(&mention.name) {
            let direction = text[mention.span.end..mention.extent.end].first();
            let find = |scope| {
                let all = labels.get(&(scope, mention.name.clone()))?;
                let (before, after) = all.split_at(all.partition_point(|&label| label < index));
                match direction {
                    Some(b'b') => before.last(),
                    Some(b'f') => after.first(),
                    _ => all.first(),
                }
            };
            mention.local = find(macro_of(mention.region)).or_else(|| find(None)).map(|&label| MentionId(label));
        }
    }
}
