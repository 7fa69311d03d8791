//! The assembler as a JIT calls it.

use gcn_asm::{Diagnostic, IncludedFile, Includes, Options, Source, SourceMap};
use gcn_object::{Object, SectionId};
use std::io;

fn options() -> Options {
    Options { target: Some("gfx900".parse().unwrap()), ..Options::default() }
}

struct Header;

impl Includes for Header {
    fn read(&mut self, name: &str, from: &str) -> io::Result<IncludedFile> {
        assert_eq!((name, from), ("stop.inc", "jit"));
        Ok(IncludedFile { name: "<header>".into(), contents: b".macro stop\n  s_endpgm ; here\n.endm".to_vec() })
    }
}

#[test]
fn a_review_finds_the_line_and_trail_of_an_instruction() {
    let source = Source { name: "jit", text: b".include \"stop.inc\"\n.long 0\nstop\n" };
    let mut review = |_: &Object, map: &SourceMap| {
        let text = SectionId(0);
        assert_eq!(map.location(text, 0), None);
        let (location, notes) = (map.location(text, 4), map.trail(text, 4));
        vec![Diagnostic::warning("found").at(location).with_notes(notes)]
    };
    let assembly = gcn_asm::assemble_and_review(source, &options(), &mut Header, &mut review);
    let [Diagnostic { location: Some(location), notes, .. }] = &assembly.diagnostics[..] else { panic!() };
    assert_eq!((location.to_string().as_str(), location.text.as_str()), ("<header>:2:3", "  s_endpgm ; here"));
    assert_eq!(notes.iter().map(|note| note.location.to_string()).collect::<Vec<_>>(), ["jit:3:1"]);
    assert!(assembly.object.is_some());
}
