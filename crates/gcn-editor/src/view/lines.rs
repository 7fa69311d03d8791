//! From the lines of a file as it is now to the sites of an assembly, and back.

use crate::assembly::Analysis;
use crate::files::Document;
use crate::text::Shift;
use gcn_asm::{Inserted, LineName, Site, Survey};

pub(super) struct Lines<'l> {
    pub analysis: &'l Analysis,
    /// For each file of the survey, whether it is this one.
    is_own: Vec<bool>,
    /// From the version that was assembled.
    pub shift: Shift,
}

impl<'l> Lines<'l> {
    /// `None` if the assembler did not get to the file.
    pub fn new(analysis: &'l Analysis, document: &Document) -> Option<Lines<'l>> {
        let shift = Shift::between(&analysis.document(&document.path)?.text, &document.text);
        let is_own = |name: &String| analysis.named(name).is_some_and(|it| it.path == document.path);
        Some(Lines { analysis, is_own: analysis.survey.files.iter().map(is_own).collect(), shift })
    }

    pub fn survey(&self) -> &'l Survey {
        &self.analysis.survey
    }

    pub fn is_own(&self, site: Site) -> bool {
        self.is_own[site.file as usize]
    }

    /// `None` for a site in another file, or on a line that has changed since.
    pub fn line_of(&self, site: Site) -> Option<usize> {
        if !self.is_own(site) {
            return None;
        }
        self.shift.apply((site.line as usize).checked_sub(1)?)
    }

    /// What `-E` says of an inserted instruction, with the lines of this file as they are now. `None` if it replaces.
    pub fn remark(&self, inserted: &Inserted) -> Option<String> {
        let name = |site: Site| match self.line_of(site) {
            Some(line) => LineName { file: None, line: line as u32 + 1 },
            None => {
                LineName { file: self.survey().files[site.file as usize].rsplit(['/', '\\']).next(), line: site.line }
            }
        };
        Some(inserted.purpose.as_ref()?.remark(name))
    }

    /// Whether a site is on a line, or in what that line expands to.
    pub fn passes(&self, site: Site, line: usize) -> bool {
        self.survey().trail(site).any(|it| self.line_of(it) == Some(line))
    }
}
