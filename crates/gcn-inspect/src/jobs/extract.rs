//! Code objects, or their sources, as files of their own.

use super::{FileSink, Inspector};
use crate::RecoveredSource;
use crate::error::Result;
use crate::jobs::json::{self, ObjectJson};
use crate::jobs::members::Member;
use std::io::Write;

/// What `--extract` writes for each code object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extraction {
    Bytes,
    Source,
}

impl Inspector<'_> {
    /// Stores each selected code object, under a name that is safe whatever the file says, and lists the paths.
    pub fn extract(&self, form: Extraction, store: FileSink, out: &mut dyn Write) -> Result<()> {
        let stem = safe_name(self.name.rsplit(['/', '\\']).next().unwrap_or_default());
        let prepare = |member: &Member, warnings: &mut Vec<String>| match form {
            Extraction::Bytes => Ok(None),
            Extraction::Source => self.source_of(member, warnings),
        };
        let mut save = |member: &Member, source: Option<RecoveredSource>| {
            let target = member.target.map_or("unknown".to_owned(), |id| safe_name(&id.to_string()));
            let (extension, bytes) = source.as_ref().map_or((member.extension(), member.bytes), |it| ("s", &it.text));
            store(&format!("{stem}-{}-{target}.{extension}", member.index), bytes)
        };
        if !self.options.json {
            return self.each_selected(prepare, |member, source, _| Ok(writeln!(out, "{}", save(member, source)?)?));
        }
        json::document(self.name, out, |array| {
            self.each_selected(prepare, |it, source, _| {
                array.push(&ObjectJson::listed(it).with("path", save(it, source)?.into()).to_json()?)
            })
        })
    }
}

/// A part of a file name that is harmless on every system and in a shell.
fn safe_name(text: &str) -> String {
    const LONGEST: usize = 100;
    let safe =
        |character: char| if character.is_ascii_alphanumeric() || "._+-".contains(character) { character } else { '_' };
    text.trim_start_matches(['.', '-']).chars().take(LONGEST).map(safe).collect()
}
