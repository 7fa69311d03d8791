//! What the table says of processors, against LLVM 24's answers.

use gcn_isa::{Processor, TripleVersion};

fn processor(name: &str) -> Processor {
    Processor::from_name(name).unwrap()
}

#[test]
fn a_processor_has_the_version_of_its_triple() {
    let names = ["gfx600", "gfx90a", "gfx942", "gfx1250-strict", "gfx11-7-generic", "gfx13-generic"];
    let versions = names.map(|name| processor(name).triple_version().name());
    assert_eq!(versions, ["6.00", "9.0a", "9.42", "12.50s", "11.7", "13"]);
    for processor in Processor::all() {
        assert_eq!(processor.triple_version().processor(), processor);
    }
}

#[test]
fn a_version_admits_its_family() {
    let admitted = |name| {
        let version = TripleVersion::from_name(name).unwrap();
        let all = Processor::all().filter(|&processor| version.admits(processor)).map(Processor::name);
        (version.processor().name(), all.collect::<Vec<_>>().join(" "))
    };
    assert_eq!(admitted("8"), ("gfx801", "gfx801 gfx802 gfx803 gfx805".into()));
    assert_eq!(admitted("9"), ("gfx9-generic", "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c gfx9-generic".into()));
    assert_eq!(admitted("9.42"), ("gfx942", "gfx942 gfx9-4-generic".into()));
    assert_eq!(admitted("9.0a"), ("gfx90a", "gfx90a".into()));
    assert_eq!(admitted("12.5"), ("gfx12-5-generic", "gfx1250 gfx1251 gfx12-5-generic".into()));
    assert_eq!(TripleVersion::from_name("10"), None);
}
