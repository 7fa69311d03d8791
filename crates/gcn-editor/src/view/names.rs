//! Which definitions a name in one file of a source may stand for.

use crate::files::{Document, Place};
use crate::syntax::{Mention, MentionId, NameKind, RegionKind, Role, Syntax, is_local_label};
use foldhash::HashMap;
use std::borrow::Cow;
use std::sync::Arc;

/// A mention in one of the files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Spot {
    pub file: usize,
    pub id: MentionId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Space {
    Define,
    Macro,
    Symbol,
    /// The names that a macro or an included file gives to whichever block it is read in.
    Lent,
    /// Those of all blocks.
    Block,
}

pub(super) struct Names {
    pub documents: Vec<Arc<Document>>,
    is_preprocessed: bool,
    /// For each space.
    definitions: [HashMap<Box<str>, Vec<Spot>>; 5],
}

impl Names {
    pub fn new(documents: Vec<Arc<Document>>, is_preprocessed: bool) -> Names {
        let mut definitions: [HashMap<_, Vec<_>>; 5] = Default::default();
        for (file, syntax) in documents.iter().map(|it| it.syntax(is_preprocessed)).enumerate() {
            for id in syntax.mention_ids() {
                if let Some(space) = space_of(syntax, syntax.mention(id)) {
                    definitions[space as usize]
                        .entry(syntax.mention(id).name.clone())
                        .or_default()
                        .push(Spot { file, id });
                }
            }
        }
        Names { documents, is_preprocessed, definitions }
    }

    pub fn syntax(&self, file: usize) -> &Syntax {
        self.documents[file].syntax(self.is_preprocessed)
    }

    pub fn mention(&self, spot: Spot) -> &Mention {
        self.syntax(spot.file).mention(spot.id)
    }

    pub fn place(&self, spot: Spot) -> Place {
        Place::new(&self.documents[spot.file], self.mention(spot).span.clone())
    }

    pub fn spots(&self) -> impl Iterator<Item = Spot> {
        (0..self.documents.len()).flat_map(|file| self.syntax(file).mention_ids().map(move |id| Spot { file, id }))
    }

    /// Of a definition.
    pub fn kind(&self, spot: Spot) -> Option<NameKind> {
        if let Role::Defines(kind) = self.mention(spot).role { Some(kind) } else { None }
    }

    /// The first definition of each name that no scope keeps to itself.
    pub fn shared(&self, with_blocks: bool) -> impl Iterator<Item = Spot> {
        let spaces = &self.definitions[..if with_blocks { self.definitions.len() } else { Space::Block as usize }];
        spaces.iter().flat_map(|space| space.values().map(|all| all[0]))
    }

    pub fn macros(&self, name: &str) -> &[Spot] {
        self.first_in(&[Space::Macro], name)
    }

    fn first_in(&self, spaces: &[Space], name: &str) -> &[Spot] {
        spaces.iter().find_map(|&space| self.definitions[space as usize].get(name)).map_or(&[], Vec::as_slice)
    }

    /// The parameters of a macro's definition.
    pub fn parameters(&self, definition: Spot) -> impl Iterator<Item = Spot> {
        let syntax = self.syntax(definition.file);
        let region = syntax.outward(self.mention(definition).region).next();
        region.into_iter().flat_map(|it| syntax.parameters(it)).map(move |id| Spot { id, ..definition })
    }

    /// There are several where a symbol is assigned again, where conditionals choose, or where a macro uses a name that
    /// several blocks have.
    pub fn resolve(&self, spot: Spot) -> Cow<'_, [Spot]> {
        use Space::*;
        let syntax = self.syntax(spot.file);
        let mention = self.mention(spot);
        if let Some(id) = mention.local {
            return vec![Spot { id, ..spot }].into();
        }
        let is_in = |kind| syntax.outward(mention.region).any(|it| it.kind == kind);
        let spaces: &[Space] = match mention.role {
            Role::Defines(NameKind::Macro) => &[Macro],
            Role::Defines(NameKind::Define) | Role::Key => &[Define],
            Role::Defines(_) => &[Symbol],
            Role::Head => &[Define, Macro],
            Role::RegisterFile => &[Block, Lent],
            Role::Argument(call) if let called @ [_, ..] = self.macros(&syntax.mention(call).name) => {
                let all = called.iter().flat_map(|&it| self.parameters(it));
                return all.filter(|&it| self.mention(it).name == mention.name).collect();
            }
            Role::KernelName if !self.is_kernel(&mention.name) => &[],
            _ if is_in(RegionKind::Macro) || is_in(RegionKind::Define) => &[Define, Symbol, Block, Lent, Macro],
            _ if is_in(RegionKind::Kernel) => &[Define, Lent, Symbol, Macro],
            // A file with no block of its own may be included in one.
            _ if !syntax.has_blocks => &[Define, Symbol, Lent, Block, Macro],
            _ => &[Define, Symbol, Lent, Macro],
        };
        self.first_in(spaces, &mention.name).into()
    }

    /// An argument in the metadata may have the name of a constant, but hardly that of a label.
    fn is_kernel(&self, name: &str) -> bool {
        let first = self.first_in(&[Space::Symbol], name).first();
        first.is_some_and(|&it| matches!(self.kind(it), Some(NameKind::Label | NameKind::Kernel)))
    }
}

/// `None` for a use, and for a name that only its own lines can see.
fn space_of(syntax: &Syntax, mention: &Mention) -> Option<Space> {
    let Role::Defines(kind) = mention.role else { return None };
    let scope = || syntax.outward(mention.region).map(|it| it.kind).find(|&it| it != RegionKind::Repeat);
    Some(match kind {
        NameKind::Define => Space::Define,
        NameKind::Macro => Space::Macro,
        _ if kind == NameKind::Parameter || is_local_label(&mention.name) => return None,
        _ if !kind.is_of_block() => Space::Symbol,
        _ if matches!(scope(), Some(RegionKind::Kernel | RegionKind::Scope)) => Space::Block,
        _ => Space::Lent,
    })
}
