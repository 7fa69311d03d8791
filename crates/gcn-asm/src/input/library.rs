//! The files that a source asks for. Each is read once, even if the source is assembled twice.

use bumpalo::Bump;
use foldhash::HashMap;
use gcn_options::{IncludeKind, Includes};
use std::io;

/// A file's name and contents.
pub(crate) type Contents<'a> = (&'a str, &'a [u8]);

pub(crate) struct Library<'a> {
    arena: &'a Bump,
    includes: &'a mut dyn Includes,
    /// By the name as written, and the file that has the directive.
    answers: HashMap<(String, String), Contents<'a>>,
    /// A file may be reached from several others.
    by_name: HashMap<&'a str, &'a [u8]>,
}

impl<'a> Library<'a> {
    pub fn new(includes: &'a mut dyn Includes, arena: &'a Bump) -> Library<'a> {
        Library { arena, includes, answers: HashMap::default(), by_name: HashMap::default() }
    }

    pub fn read(&mut self, name: &str, from: &str) -> io::Result<Contents<'a>> {
        let key = (name.to_owned(), from.to_owned());
        if let Some(&known) = self.answers.get(&key) {
            return Ok(known);
        }
        let file = self.includes.read(name, from, IncludeKind::Directive)?;
        let same = self.by_name.get_key_value(&*file.name).filter(|(_, known)| **known == file.contents);
        let copy = || (&*self.arena.alloc_str(&file.name), &*self.arena.alloc_slice_copy(&file.contents));
        let contents = same.map_or_else(copy, |(&name, &bytes)| (name, bytes));
        self.by_name.insert(contents.0, contents.1);
        Ok(*self.answers.entry(key).or_insert(contents))
    }
}
