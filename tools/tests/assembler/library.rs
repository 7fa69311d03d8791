//! The assembler as a JIT calls it.

use gcn_asm::{Diagnostic, IncludedFile, Includes, NoIncludes, Options, Severity, Source, SourceMap};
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
        vec![Diagnostic { severity: Severity::Warning, message: "found".into(), location, notes, hint: None }]
    };
    let assembly = gcn_asm::assemble_and_review(source, &options(), &mut Header, &mut review);
    let [Diagnostic { location: Some(location), notes, .. }] = &assembly.diagnostics[..] else { panic!() };
    assert_eq!((location.to_string().as_str(), location.text.as_str()), ("<header>:2:3", "  s_endpgm ; here"));
    assert_eq!(notes.iter().map(|note| note.location.to_string()).collect::<Vec<_>>(), ["jit:3:1"]);
    assert!(assembly.object.is_some());
}

/// Damages the sample sources at random. Whatever comes of it, there is an object or an error, and never both.
#[test]
fn damaged_sources_are_assembled_or_refused() {
    let (sandbox, cases) = crate::cases("language");
    let mut samples: Vec<_> = cases.iter().map(|case| sandbox.read(&format!("{}.s", case.name))).collect();
    samples.extend(["vector_add.s", "store_v1.s"].map(|name| std::fs::read(crate::support::testdata(name)).unwrap()));
    samples.sort();
    let mut state = 0x9e37_79b9_7f4a_7c15u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let mut options = options();
    (options.limits.expansion, options.limits.output, options.limits.errors) = (1 << 20, 1 << 22, 0);
    options.symbols.push(("GIVEN".into(), 1));
    let rounds = std::env::var("GCN_FUZZ_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap());
    let oddities: [&[u8]; 8] = [b"-", b"<<63", b"0x7fffffffffffffff", b"\\", b"\"", b"\0", b"\xff", b"."];
    for round in 0..rounds {
        let mut text = samples[below(samples.len())].clone();
        for _ in 0..=below(3) {
            let (at, donor) = (below(text.len()), &samples[below(samples.len())]);
            let from = below(donor.len());
            let insert =
                if below(2) == 0 { oddities[below(8)] } else { &donor[from..donor.len().min(from + below(40))] };
            text.splice(at..text.len().min(at + below(4)), insert.iter().copied());
        }
        (options.debug, options.target) = (round % 2 == 0, ["gfx90a", "gfx1010", "gfx700"][round % 3].parse().ok());
        let assemble = || gcn_asm::assemble(Source { name: "k.s", text: &text }, &options, &mut NoIncludes);
        let assembly = std::panic::catch_unwind(assemble).unwrap_or_else(|_| panic!("{}", text.escape_ascii()));
        let has_error = assembly.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        assert_ne!(has_error, assembly.object.is_some(), "{}", text.escape_ascii());
        assembly.object.inspect(|file| drop(Object::parse(file).unwrap()));
    }
}
