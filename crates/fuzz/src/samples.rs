//! Valid sources and objects to start from.

use crate::program::object;
use gcn_isa::Processor;
use gcn_link::{LinkInput, LinkOptions};
use gcn_object::{Contents, Object, Section, SectionFlags, SectionKind};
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

/// The sources in `testdata`, with and without debug information.
pub fn programs() -> Vec<Vec<u8>> {
    let numbers = ["gfx900", "gfx942", "gfx1030", "gfx1201"].map(|it| Processor::from_name(it).unwrap().number());
    let seeds = |source: Vec<u8>| {
        let seed = |processor, flags| [&[processor, flags, b'\n'], &source[..]].concat();
        let mut choices = [0].into_iter().chain(numbers);
        let processor = choices.find(|&it| object(&seed(it, 0)).is_some()).unwrap_or(numbers[0]);
        [seed(processor, 0), seed(processor, 1)]
    };
    sources().into_iter().flat_map(seeds).collect()
}

/// The object of each source that assembles.
pub fn objects() -> Vec<Vec<u8>> {
    programs().iter().filter_map(|seed| object(seed)).collect()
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

pub fn host_file(fat_binary: &[u8]) -> Vec<u8> {
    const MACHINE_FIELD: usize = 18;
    const X86_64: u8 = 62;
    let mut object = Object::default();
    let section = Section::new(&b".hip_fatbin"[..], SectionKind::PROGBITS, SectionFlags::ALLOC);
    object.add_section(Section { contents: Contents::Bytes(fat_binary.into()), ..section });
    let mut bytes = object.write().expect("the file is small");
    bytes[MACHINE_FIELD] = X86_64;
    bytes
}

pub fn kpack_archive() -> Vec<u8> {
    std::fs::read(testdata().join("linker/twice.kpack")).expect("testdata is readable")
}

/// The files in `testdata/fuzz/TARGET`: inputs that once failed, and formats that we cannot write.
pub fn stored(target: &str) -> Vec<Vec<u8>> {
    let paths = files(&testdata().join("fuzz").join(target));
    paths.iter().map(|path| std::fs::read(path).expect("testdata is readable")).collect()
}

/// The sections that the loader reads, without the tables that a linker makes.
pub fn loaded(file: &[u8]) -> Vec<(String, Vec<u8>)> {
    let object = Object::parse(file).expect("our output can be read");
    let is_table = |name: &str| name.starts_with(".dyn") || name.ends_with(".hash") || name == ".rela.dyn";
    let sections =
        object.sections.iter().filter(|it| (it.is_loaded() || it.kind == SectionKind::NOTE) && !it.bytes().is_empty());
    let mut loaded: Vec<_> = sections.map(|it| (it.display_name().into(), it.bytes().to_vec())).collect();
    loaded.retain(|(name, _): &(String, _)| !is_table(name));
    loaded.sort();
    loaded
}
