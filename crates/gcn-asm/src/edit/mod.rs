//! Changing code that has been laid out: waits, padding, and the way of a branch that cannot reach its target.

mod bases;
mod branches;
mod distances;
mod ends;
mod leeway;
mod listed;
mod loose;
mod room;
mod sums;
mod words;

pub(crate) use branches::{Detours, FarBranch};
pub(crate) use distances::Distances;
pub(crate) use ends::labels_in;
pub(crate) use leeway::{Leeway, withhold_edits};
pub(crate) use listed::list_edits;
pub(crate) use room::Room;
pub(crate) use sums::{Change, Literal, Sums, raised};

use crate::anchors::{Anchor, Anchors};
use crate::place::Position;
use crate::point::Point;
use crate::problem::{Problem, Result};
use crate::purpose::{Purpose, Purposes};
use crate::sections::{InsertionId, NOP, Sections};
use gcn_check::Edit;
use gcn_flow::Address;
use gcn_isa::{Encoder, NoExpressions};

/// An instruction of the source that now reads differently.
pub(crate) struct Rewrite {
    pub point: Point,
    pub text: String,
}

/// From the text of an instruction that an edit inserts.
type PurposeOf<'p> = dyn Fn(&str) -> Purpose<Position> + 'p;

pub(crate) struct Editor {
    encoder: Encoder,
    pub rewrites: Vec<Rewrite>,
}

fn purpose_in(purposes: &Purposes, at: Address, text: &str) -> Purpose<Position> {
    if text.starts_with("s_clause") {
        Purpose::in_words("the rest of a clause that was split")
    } else if purposes.is_empty() {
        Purpose::default()
    } else {
        purposes.get(&(at, text.to_owned())).cloned().unwrap_or_default()
    }
}

impl Editor {
    pub fn new(encoder: Encoder) -> Editor {
        Editor { encoder, rewrites: Vec::new() }
    }

    fn encode(&self, text: &str) -> Result<Vec<u8>> {
        Ok(self.encoder.encode(text.as_bytes(), &mut NoExpressions)?.bytes().to_vec())
    }

    fn insert(
        &self,
        sections: &mut Sections,
        at: Anchor,
        text: &str,
        purpose: Purpose<Position>,
    ) -> Result<InsertionId> {
        let point = at.record.point;
        Ok(sections[point.section].insertions.add(point, at.inserted, self.encode(text)?, text.to_owned(), purpose))
    }

    fn insert_all(
        &self,
        sections: &mut Sections,
        at: Anchor,
        instructions: &[String],
        purpose_of: &PurposeOf,
    ) -> Result {
        instructions.iter().try_for_each(|text| self.insert(sections, at, text, purpose_of(text)).map(drop))
    }

    /// Carries out the checker's edits. Their addresses are those of the layout before any of them.
    pub fn apply(
        &mut self,
        sections: &mut Sections,
        anchors: &Anchors,
        edits: &[Edit],
        purposes: &Purposes,
    ) -> std::result::Result<(), (Address, Problem)> {
        for edit in edits {
            let (Edit::Insert { before: at, instructions } | Edit::Replace { at, instructions }) = edit else {
                continue;
            };
            let as_data = || {
                Problem::whole(format!(
                    "`{}` must go before an instruction after this one that is written as data",
                    instructions.join("`, `")
                ))
            };
            let purpose_of = |text: &str| purpose_in(purposes, *at, text);
            let outcome = match edit {
                Edit::Replace { .. } => {
                    anchors.at(sections, *at).map(|it| self.replace(sections, it, instructions, &purpose_of))
                }
                _ => {
                    anchors.opening_at(sections, *at).map(|it| self.insert_all(sections, it, instructions, &purpose_of))
                }
            };
            let outcome = outcome.unwrap_or_else(|| Err(as_data().with_hint("write it as an instruction")));
            outcome.map_err(|problem| (*at, problem))?;
        }
        Ok(())
    }

    /// The source's bytes keep their places, so an instruction that is to go becomes `s_nop 0`.
    fn replace(
        &mut self,
        sections: &mut Sections,
        at: Anchor,
        instructions: &[String],
        purpose_of: &PurposeOf,
    ) -> Result {
        let (last, others) = instructions.split_last().map_or(("s_nop 0", &[][..]), |(last, others)| (last, others));
        self.insert_all(sections, at, others, purpose_of)?;
        let (bytes, point) = (if instructions.is_empty() { NOP.to_vec() } else { self.encode(last)? }, at.record.point);
        let section = &mut sections[point.section];
        if let Some(id) = at.inserted {
            let insertion = section.insertions.get_mut(id);
            (insertion.bytes, insertion.text) = (bytes, last.to_owned());
        } else if bytes.len() == usize::from(at.record.size) {
            section.bytes[point.bytes as usize..][..bytes.len()].copy_from_slice(&bytes);
            self.rewrites.push(Rewrite { point, text: last.to_owned() });
        } else {
            return Err(Problem::whole(format!("this instruction must become `{last}`")));
        }
        Ok(())
    }
}
