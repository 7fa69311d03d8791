//! The sources that seem to include a file.

use crate::files::{Document, Files};
use foldhash::{HashMap, HashSet};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};

/// Whether a file is meant to be assembled, and not only included. A buffer that has no name yet is.
pub(crate) fn is_source(path: &Path, files: &dyn Files) -> bool {
    Document::is_source(path) || path.extension().is_none() || files.command(path).is_listed
}

/// The sources that name a file like this one in an include, directly or through others. The outermost come first.
pub(crate) fn suspects(path: &Path, files: &dyn Files) -> Vec<PathBuf> {
    let neighbours = files.neighbours(path);
    let mut by_name = HashMap::<_, Vec<_>>::default();
    for neighbour in &neighbours {
        for name in files.read(neighbour).iter().flat_map(|it| included_names(it)) {
            by_name.entry(name).or_default().push(neighbour.as_path());
        }
    }
    let name_of = |path: &Path| path.file_name().unwrap_or_default().as_encoded_bytes().to_vec();
    let mut seen = HashSet::from_iter([path]);
    let mut waiting = VecDeque::from([path]);
    let mut found = Vec::new();
    while let Some(included) = waiting.pop_front() {
        let includers = by_name.get(&name_of(included)).into_iter().flatten().copied();
        for includer in includers.filter(|it| seen.insert(it)) {
            waiting.push_back(includer);
            if is_source(includer, files) {
                found.push(includer.to_owned());
            }
        }
    }
    found.sort_by_cached_key(|it| (!files.command(it).is_listed, by_name.contains_key(&name_of(it))));
    found
}

/// The last part of each path that follows the word `include`. This must be quick, and may find too much.
fn included_names(document: &Document) -> Vec<Vec<u8>> {
    const LONGEST: usize = 1000;
    let text = document.text.bytes();
    let name_at = |at: usize| {
        let line = text[at..text.len().min(at + LONGEST)].split(|&byte| byte == b'\n').next()?;
        let path = line.split(|byte| matches!(byte, b'"' | b'<' | b'>')).nth(1)?;
        Some(path.rsplit(|byte| matches!(byte, b'/' | b'\\')).next()?.to_vec())
    };
    ["include", "INCLUDE"]
        .into_iter()
        .flat_map(|word| memchr::memmem::find_iter(text, word))
        .filter_map(name_at)
        .collect()
}
