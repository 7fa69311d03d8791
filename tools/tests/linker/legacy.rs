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

/// The numbers are those of AMD's `amd_hsa_elf.h` and `amd_hsa_kernel_code.h`.
#[test]
fn a_kernel_goes_from_source_to_listing() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("gcn-as '{}' -o k.o", testdata("store_v1.s")));
    sandbox.write("k.co", link(&sandbox, "k.o"));
    let bytes = sandbox.read("k.co");
    let object = Object::parse(&bytes).unwrap();
    assert_eq!((&bytes[7..9], &bytes[16..20]), (&[64, 0][..], &[2, 0, 224, 0][..]));
    let sections =
        [".hsatext", ".hsadata_global_program", ".hsadata_global_agent", ".hsarodata_readonly_agent", ".note"];
    let flags = sections.map(|name| object.section_named(name).unwrap().flags.bits());
    assert_eq!(flags, [0xc0_0007, 0x10_0003, 0x90_0003, 0xa0_0002, 0]);
    let mut segments: Vec<_> =
        object.segments.iter().map(|it| it.kind.0).filter(|kind| kind >> 4 == 0x600_0000).collect();
    segments.sort_unstable();
    assert_eq!(segments, [0x6000_0000, 0x6000_0001, 0x6000_0002, 0x6000_0003]);
    assert_eq!(find(&object, "store").map(|kernel| (kernel.kind.0, kernel.value)), Some((10, 0)));

    let code = object.section_named(".hsatext").unwrap().bytes();
    let field = |offset: usize| u32::from_le_bytes(*code[offset..].first_chunk().unwrap());
    // The version, the entry offset, the user SGPRs, the properties, the arguments' size and the register counts.
    assert_eq!([0, 16, 52, 56, 72, 84].map(field), [1, 256, 2 << 1, 1 << 19 | 1 << 3, 8, 3 << 16 | 2]);

    let listing = sandbox.ok("gcn-objdump k.co");
    let parts = ["v1", "<store>:", "kernarg_segment_byte_size = 8", ".end_amd_kernel_code_t", "s_load_dwordx2 s[0:1]"];
    let places = parts.map(|part| listing.find(part).unwrap_or_else(|| panic!("no `{part}` in:\n{listing}")));
    assert!(places.is_sorted());
}
