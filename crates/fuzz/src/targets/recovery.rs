//! The source that is recovered from an object, linked or not, rebuilds to the same loaded bytes, but for a frame
//! table that a warning says is incomplete.
//!
//! An input is that of the assembler's target.

use crate::{program, samples};
use gcn_asm::{NoIncludes, Source};
use gcn_inspect::CodeObject;
use gcn_object::Object;

fn check(file: &[u8], finish: fn(&[u8]) -> Option<Vec<u8>>) {
    let object = CodeObject::open(file, &Default::default()).expect("our output can be read");
    let source = object.recover_source().expect("our output can be recovered");
    let assembly = gcn_asm::assemble(Source { name: "k.s", text: &source.text }, &Default::default(), &mut NoIncludes);
    let text = String::from_utf8_lossy(&source.text);
    let object = assembly.object.unwrap_or_else(|| panic!("{text}\n{}", assembly.diagnostics[0].render("", false)));
    let rebuilt = finish(&object).unwrap_or_else(|| panic!("{text}\ndoes not link"));
    let loses_frames = source.warnings.iter().any(|warning| warning.contains("this frame describes no section"));
    let (old, new) = (samples::loaded(file), samples::loaded(&rebuilt));
    let mut compared = old.iter().chain(&new).filter(|(name, _)| !(loses_frames && name == ".eh_frame"));
    let changed = compared.find(|section| !old.contains(section) || !new.contains(section));
    assert_eq!(changed.map(|(name, _)| name), None, "{text}\nchanges a section");
}

pub fn run(input: &[u8]) -> bool {
    // Code object v1 need not name its processor.
    let names_target = |object: &Vec<u8>| Object::parse(object).is_ok_and(|object| object.target().is_some());
    let Some(object) = program::object(input).filter(names_target) else { return false };
    check(&object, |object| Some(object.to_vec()));
    samples::linked(&object).inspect(|linked| check(linked, samples::linked));
    true
}
