//! Valid sources and objects to start from.

use crate::targets::assembler;
use gcn_link::{LinkInput, LinkOptions};
use std::path::{Path, PathBuf};

pub fn testdata() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata")
}

/// The files under a folder, by name. A folder that is absent has none.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

pub fn sources() -> Vec<Vec<u8>> {
    let paths = files(&testdata()).into_iter().filter(|path| path.extension().is_some_and(|it| it == "s"));
    paths.map(|path| std::fs::read(path).expect("testdata is readable")).collect()
}

/// The object of each source that assembles.
pub fn objects() -> Vec<Vec<u8>> {
    assembler::programs().iter().filter_map(|seed| assembler::object(seed)).collect()
}

pub fn linked(object: &[u8]) -> Option<Vec<u8>> {
    let mut options = LinkOptions::default();
    options.force = true;
    gcn_link::link(&[LinkInput::new("k.o", object)], &options, false).ok().map(|linked| linked.bytes)
}

pub fn archive(members: &[&[u8]]) -> Vec<u8> {
    let header = |member: &[u8]| format!("{:<48}{:<10}`\n", "member.o/", member.len()).into_bytes();
    let entries = members.iter().map(|member| [&header(member), *member, &b"\n"[..member.len() % 2]].concat());
    gcn_container::archive::MAGIC.iter().copied().chain(entries.flatten()).collect()
}
