//! Changing code that has been laid out: waits, padding, and the way of a branch that cannot reach its target.

mod branches;
mod distances;
mod listed;
mod sums;

pub(crate) use branches::{Detours, FarBranch};
pub(crate) use distances::Distances;
pub(crate) use listed::list_edits;
pub(crate) use sums::{Change, Literal, Sums, raised, withhold_edits};

use crate::anchors::{Anchor, Anchors};
use crate::point::Point;
use crate::problem::{Problem, Result};
use crate::sections::{InsertionId, NOP, Sections};
use gcn_check::Edit;
use gcn_flow::Address;
use gcn_isa::{Encoder, NoExpressions};

/// An instruction of the source that now reads differently.
pub(crate) struct Rewrite {
    pub point: Point,
    pub text: String,
}

pub(crate) struct Editor {
    encoder: Encoder,
    pub rewrites: Vec<Rewrite>,
}

impl Editor {
    pub fn new(encoder: Encoder) -> Editor {
        Editor { encoder, rewrites: Vec::new() }
    }

    fn encode(&self, text: &str) -> Result<Vec<u8>> {
        Ok(self.encoder.encode(text.as_bytes(), &mut NoExpressions)?.bytes().to_vec())
    }

    fn insert(&self, sections: &mut Sections, at: Anchor, text: &str) -> Result<InsertionId> {
        let point = at.record.point;
        Ok(sections[point.section].insertions.add(point, at.inserted, self.encode(text)?, text.to_owned()))
    }

    fn insert_all(&self, sections: &mut Sections, at: Anchor, instructions: &[String]) -> Result {
        instructions.iter().try_for_each(|text| self.insert(sections, at, text).map(drop))
    }

    /// Carries out the checker's edits. Their addresses are those of the layout before any of them.
    pub fn apply(
        &mut self,
        sections: &mut Sections,
        anchors: &Anchors,
        edits: &[Edit],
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
            let outcome = match edit {
                Edit::Replace { .. } => anchors.at(sections, *at).map(|it| self.replace(sections, it, instructions)),
                _ => anchors.opening_at(sections, *at).map(|it| self.insert_all(sections, it, instructions)),
            };
            let outcome = outcome.unwrap_or_else(|| Err(as_data().with_hint("write it as an instruction")));
            outcome.map_err(|problem| (*at, problem))?;
        }
        Ok(())
    }

    /// The source's bytes keep their places, so an instruction that is to go becomes `s_nop 0`.
    fn replace(&mut self, sections: &mut Sections, at: Anchor, instructions: &[String]) -> Result {
        let (last, others) = instructions.split_last().map_or(("s_nop 0", &[][..]), |(last, others)| (last, others));
        self.insert_all(sections, at, others)?;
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
