//! Definitions, references and renaming.

use super::View;
use super::names::{Names, Spot};
use crate::assembly::find_word;
use crate::files::Place;
use crate::includers::suspects;
use crate::syntax::{NameKind, is_local_label, is_word_byte};
use crate::text::Span;
use foldhash::HashSet;
use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Reference {
    pub place: Place,
    pub is_definition: bool,
}

/// A mention, in a form that is the same in each source that has its file.
type Identity = (PathBuf, Span);

fn identity(names: &Names, spot: Spot) -> Identity {
    (names.documents[spot.file].path.clone(), names.mention(spot).span.clone())
}

impl View<'_> {
    pub(super) fn spot_at(&self, offset: usize) -> Option<Spot> {
        self.syntax().mention_at(offset).map(|id| Spot { file: 0, id })
    }

    /// Of several that a mention may stand for, those that count in this assembly.
    pub(super) fn active_definitions(&self, spot: Spot) -> Vec<Spot> {
        let all = self.names().resolve(spot);
        let active = if all.len() > 1 { self.definitions_of(&self.bindings(spot), &all) } else { Vec::new() };
        if active.is_empty() { all.into_owned() } else { active }
    }

    /// Of the name at an offset, or the start of the file that is included there.
    pub fn definitions(&self, offset: usize) -> Vec<Place> {
        if let Some(include) = self.syntax().includes.iter().find(|it| it.span.contains(&offset)) {
            let found = self.command.find(include, &self.document, self.files);
            return found.iter().map(|it| Place::new(it, it.text.line(0).start..it.text.line(0).start)).collect();
        }
        let Some(spot) = self.spot_at(offset) else { return Vec::new() };
        let written: Vec<_> = self.active_definitions(spot).into_iter().map(|it| self.names().place(it)).collect();
        if written.is_empty() { self.computed_definition(spot).into_iter().collect() } else { written }
    }

    /// A name that a macro has put together is defined by the call.
    fn computed_definition(&self, spot: Spot) -> Option<Place> {
        let binding = *self.bindings(spot).first()?;
        let analysis = &self.unit?.latest;
        let survey = &analysis.survey;
        let site = survey.bindings.iter().find(|it| std::ptr::eq(*it, binding))?.site?;
        let places = survey.trail(site).filter_map(|site| {
            let document = analysis.named(&survey.files[site.file as usize])?;
            Some(Place::new(
                document,
                analysis.statement(document, document.text.line(site.line.checked_sub(1)? as usize)),
            ))
        });
        let mut places = places.skip_while(|it| it.document.syntax(self.is_preprocessed).is_in_body(it.span.start));
        let Place { document, span } = places.next()?;
        let span = find_word(document.text.bytes(), span.clone(), binding.name.as_bytes()).unwrap_or(span);
        Some(Place { document, span })
    }

    /// The references in this file alone.
    pub fn occurrences(&self, offset: usize) -> Vec<Reference> {
        let mut found = self.spot_at(offset).map_or(Vec::new(), |spot| self.references_in(self.names(), spot));
        found.retain(|it| it.place.document.path == self.document.path);
        found
    }

    /// In this source, and in the others that include the definition.
    pub fn references(&self, offset: usize) -> Vec<Reference> {
        let (Some(spot), names) = (self.spot_at(offset), self.names()) else { return Vec::new() };
        let mut found = self.references_in(names, spot);
        let is_shared =
            |it: &&Spot| names.mention(**it).local.is_none() || names.kind(**it) == Some(NameKind::Parameter);
        let homes: HashSet<_> = names.resolve(spot).iter().filter(is_shared).map(|it| it.file).collect();
        let mut roots: Vec<_> =
            homes.into_iter().flat_map(|file| suspects(&names.documents[file].path, self.files)).collect();
        roots.sort();
        roots.dedup();
        for root in roots.iter().filter_map(|path| self.files.read(path).ok()) {
            let command = self.files.command(&root.path);
            let is_preprocessed = command.preprocesses(&root.path);
            let other = Names::new(command.with_includes([root], is_preprocessed, self.files), is_preprocessed);
            found.extend(self.references_in(&other, spot));
        }
        let mut seen = HashSet::default();
        found.retain(|it| seen.insert((it.place.document.path.clone(), it.place.span.clone())));
        found
    }

    /// The mentions among `names` that may mean what `spot` of this source means.
    fn references_in(&self, names: &Names, spot: Spot) -> Vec<Reference> {
        let own = self.names();
        let mention = self.names().mention(spot);
        let wanted: HashSet<_> = own.resolve(spot).iter().map(|&it| identity(own, it)).collect();
        let is_same = |&other: &Spot| match &*names.resolve(other) {
            // A symbol from elsewhere, or one that a macro makes.
            [] => wanted.is_empty() && names.mention(other).role == mention.role && !is_local_label(&mention.name),
            definitions => definitions.iter().any(|&it| wanted.contains(&identity(names, it))),
        };
        let reference = |spot| Reference { place: names.place(spot), is_definition: names.kind(spot).is_some() };
        names.spots().filter(|&it| names.mention(it).name == mention.name).filter(is_same).map(reference).collect()
    }

    /// The name at an offset, or why it cannot be changed.
    pub fn renamable(&self, offset: usize) -> Result<Span, String> {
        let names = self.names();
        let spot = self.spot_at(offset).ok_or("there is no name here")?;
        let definitions = names.resolve(spot);
        let name = &names.mention(spot).name;
        let is_in_doubt = |it: &Spot| names.resolve(*it).len() > 1;
        match definitions.first().and_then(|&it| names.kind(it)) {
            None => Err(format!("no line of this source defines `{name}` in so many letters")),
            Some(NameKind::Input) => Err(format!("`{name}` is the hardware's name for an input")),
            Some(_) if is_local_label(name) => Err("a numbered label has no name".into()),
            Some(kind)
                if kind.is_of_block()
                    && names.spots().filter(|&it| names.mention(it).name == *name).any(|it| is_in_doubt(&it)) =>
            {
                Err(format!("a macro uses `{name}`, which more than one block or scope has"))
            }
            Some(_) => Ok(names.mention(spot).span.clone()),
        }
    }

    /// The places that get the new name.
    pub fn rename(&self, offset: usize, name: &str) -> Result<Vec<Place>, String> {
        self.renamable(offset)?;
        if name.is_empty() || !name.bytes().all(is_word_byte) || name.as_bytes()[0].is_ascii_digit() {
            return Err(format!("`{name}` is not a name"));
        } else if gcn_isa::starts_with_register(name.as_bytes()) {
            return Err(format!("`{name}` is a register"));
        } else if self.spot_at(offset).is_some_and(|spot| self.is_taken(spot, name)) {
            return Err(format!("`{name}` is in use already"));
        }
        Ok(self.references(offset).into_iter().map(|it| it.place).collect())
    }

    /// Whether a new name for what `spot` means would meet another that is spelled so.
    fn is_taken(&self, spot: Spot, new: &str) -> bool {
        let names = self.names();
        let mention = names.mention(spot);
        let Some(&definition) = names.resolve(spot).first() else { return false };
        let kept = mention.name.len().saturating_sub(mention.span.len());
        let new = format!("{}{new}", mention.name.get(..kept).unwrap_or_default());
        let home = |it: Spot| {
            names.mention(it).local?;
            let outermost = names.syntax(it.file).outward(names.mention(it).region).last()?;
            Some((it.file, outermost.span.start))
        };
        let is_parameter = |it: Spot| names.kind(it) == Some(NameKind::Parameter);
        let may_meet = |other: Spot| home(other).zip(home(definition)).is_none_or(|(a, b)| a == b);
        let mut namesakes = names.spots().filter(|&it| names.kind(it).is_some() && *names.mention(it).name == new);
        *mention.name != new && namesakes.any(|it| is_parameter(it) == is_parameter(definition) && may_meet(it))
    }
}
