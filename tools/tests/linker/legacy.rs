//! Code object v1.

use crate::support::assert_contains;
use crate::*;
use gcn_object::{FileKind, SegmentKind};

const START: &str = ".hsa_code_object_version 1,0\n.hsa_code_object_isa 8,0,3,\"AMD\",\"AMDGPU\"\n";

fn linked(earlier: &str, options: &str) -> Vec<u8> {
    let sandbox = Sandbox::new();
    sandbox.write("a.s", format!("{START}{earlier}"));
    sandbox.ok("gcn-as a.s -o a.o");
    sandbox.ok(&format!("gcn-as '{}' -o v1.o", testdata("linker/v1.s")));
    link(&sandbox, &format!("{options} a.o v1.o"))
}

#[test]
fn each_kind_of_memory_has_its_own_segment() {
    let bytes = linked("", "");
    let object = Object::parse(&bytes).unwrap();
    assert_eq!((object.header.kind, object.header.flags), (FileKind::Executable, 0));
    for (name, kind, flags) in [
        (".hsadata_global_program", SegmentKind::HSA_GLOBAL_PROGRAM, 6),
        (".hsadata_global_agent", SegmentKind::HSA_GLOBAL_AGENT, 6),
        (".hsarodata_readonly_agent", SegmentKind::HSA_READONLY_AGENT, 4),
        (".hsatext", SegmentKind::HSA_CODE_AGENT, 7),
    ] {
        let section = object.section_named(name).unwrap();
        let segment = object.segments.iter().find(|segment| segment.kind == kind).unwrap();
        assert_eq!((segment.address, Some(segment.offset)), (section.address, section.offset));
        assert_eq!((segment.memory_size, segment.flags.bits(), segment.address % 4096), (section.size(), flags, 0));
    }
    assert!(object.section_named(".dynamic").is_none());
    assert_eq!(Object::parse(&linked("", "-shared")).unwrap().header.kind, FileKind::Shared);
}

#[test]
fn symbols_and_relocations_count_from_their_sections() {
    let bytes = linked(".hsarodata_readonly_agent\n.zero 100\n.hsadata_global_agent\n.zero 16", "");
    let object = &Object::parse(&bytes).unwrap();
    assert_eq!(["kernel", "total", "addresses", "table"].map(|name| address(object, name)), [0, 4, 16, 100]);
    let relocations = |section| {
        let listed = object.section_named(section).unwrap().relocations.iter().map(|relocation| {
            let name = String::from_utf8_lossy(object.name_of(object.symbol(relocation.symbol.unwrap())));
            format!("{} {} {name}+{}", relocation.offset, relocation.kind.v1_name().unwrap(), relocation.addend)
        });
        listed.collect::<Vec<_>>()
    };
    assert_eq!(relocations(".hsatext"), ["260 R_AMDGPU_32_LOW table+0", "268 R_AMDGPU_32_HIGH table+0"]);
    let in_data = ["16 R_AMDGPU_64 total+4", "24 R_AMDGPU_64 .hsarodata_readonly_agent+108"];
    assert_eq!(relocations(".hsadata_global_agent"), in_data);
}

#[test]
fn no_distance_between_segments_is_fixed() {
    let sandbox = Sandbox::new();
    sandbox.write("a.s", format!("{START}.hsatext\ns_mov_b32 s0, x\n.hsadata_global_agent\nx: .long 0"));
    sandbox.ok("gcn-as a.s -o a.o");
    assert_contains(&sandbox.fails("gcn-ld a.o"), "loads each segment apart");
}
