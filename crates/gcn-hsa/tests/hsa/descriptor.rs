use crate::target;
use gcn_hsa::resources::{Demand, Limiter, extra_sgprs, occupancy_function, total_vgprs};
use gcn_hsa::{Descriptor, DescriptorBuilder, DescriptorField, DescriptorRules, Error};
use gcn_isa::{Feature, Processor, Target, TargetId};

const RULES: DescriptorRules = DescriptorRules::V4AndLater;

/// `lines` are such as `next_free_vgpr=4`. Required fields that they lack get their least value.
fn build(target: Target, lines: &str) -> Result<Descriptor, Error> {
    let unified = target.processor().has(Feature::UnifiedRegisters);
    let required = ["next_free_vgpr=0", "next_free_sgpr=0"].into_iter().chain(unified.then_some("accum_offset=4"));
    let missing = required.filter(|line| !lines.contains(&line[..line.len() - 1]));
    let mut builder = DescriptorBuilder::new(target, RULES);
    for (name, value) in lines.split_whitespace().chain(missing).filter_map(|line| line.split_once('=')) {
        builder.set(DescriptorField::find(&format!(".amdhsa_{name}"), target.processor())?, value.parse().unwrap())?;
    }
    builder.finish().map_err(|error| error.error)
}

#[test]
fn blocks_give_the_recorded_words() {
    // RSRC3, RSRC1, RSRC2, and the properties with the preload word.
    for (name, lines, words) in [
        ("gfx600", "next_free_vgpr=256", [0, 0x00ac_003f, 0x80, 0]),
        ("gfx600", "next_free_sgpr=104 reserve_vcc=0", [0, 0x00ac_0300, 0x80, 0]),
        ("gfx802", "", [0, 0x00ac_02c0, 0x80, 0]),
        ("gfx803", "next_free_sgpr=3", [0, 0x00ac_0040, 0x80, 0]),
        ("gfx803", "next_free_sgpr=3 reserve_flat_scratch=0", [0, 0x00ac_0000, 0x80, 0]),
        ("gfx900", "next_free_sgpr=5 reserve_flat_scratch=0", [0, 0x00ac_0040, 0x80, 0]),
        ("gfx900:xnack-", "next_free_sgpr=5 reserve_flat_scratch=0", [0, 0x00ac_0000, 0x80, 0]),
        ("gfx90a,+tgsplit", "next_free_vgpr=257", [0x1_0000, 0x00ac_0020, 0x80, 0]),
        (
            "gfx942",
            "user_sgpr_kernarg_preload_length=4 user_sgpr_kernarg_preload_offset=2",
            [0, 0xac_0040, 0x88, 0x104_0000],
        ),
        ("gfx1030", "next_free_vgpr=32 wavefront_size32=0", [0, 0xe0ac_0007, 0x80, 0]),
        ("gfx1030,+cumode", "", [0, 0xc0ac_0000, 0x80, 0x400]),
        ("gfx1200", "inst_pref_size=255", [0xff0, 0xe00c_0000, 0x80, 0x400]),
        (
            "gfx1250",
            "next_free_vgpr=513 user_sgpr_count=33 named_barrier_count=5",
            [0x1_4000, 0xc00c_0020, 0xc2, 0x400],
        ),
    ] {
        let descriptor = build(target(name), lines).unwrap();
        assert_eq!(descriptor.bytes()[44..60], words.map(u32::to_le_bytes).concat(), "{name} {lines}");
    }
}

#[test]
fn errors_name_the_field_and_the_remedy() {
    for (name, lines, expected) in [
        ("gfx900", "next_free_vgpr=257", "`.amdhsa_next_free_vgpr` is 257, but must be from 0 to 256"),
        ("gfx700", "next_free_sgpr=101", "must be from 0 to 100"),
        ("gfx900", "ieee_mode=1 ieee_mode=1", "given twice"),
        ("gfx900", "kernarg_size=-1", "is -1"),
        ("gfx900", "kernarg_sise=1", "did you mean `.amdhsa_kernarg_size`?"),
        ("gfx900", "tg_split=1", "gfx900 has no `.amdhsa_tg_split` it is on gfx90a, gfx940 to gfx950"),
        ("gfx906", "reserve_xnack_mask=0", "use the target `gfx906:xnack-`"),
        ("gfx942", "accum_offset=8 next_free_vgpr=4", "beyond the 4 registers"),
        ("gfx942", "user_sgpr_count=1 user_sgpr_dispatch_ptr=1", "enables 2 user SGPRs"),
        ("gfx942", "user_sgpr_kernarg_preload_length=5 kernarg_size=16", "end at byte 20"),
        ("gfx1030", "shared_vgpr_count=1 wavefront_size32=1", "only 64-lane waves"),
    ] {
        let Error { message, hint } = build(target(name), lines).unwrap_err();
        let text = format!("{message} {}", hint.unwrap_or_default().text);
        assert!(text.contains(expected), "{name} {lines}: {text}");
    }
    let missing = DescriptorBuilder::new(target("gfx900"), RULES).finish().unwrap_err();
    assert_eq!(missing.directive, ".amdhsa_next_free_vgpr");
}

#[test]
fn any_single_bit_of_the_register_words_comes_back() {
    for processor in Processor::all() {
        let id = TargetId::new(processor);
        let plain = build(Target::new(id), "next_free_vgpr=256 next_free_sgpr=40 user_sgpr_count=30").unwrap();
        let mut expressed = 0;
        for bit in 44 * 8..60 * 8 {
            let mut bytes = *plain.bytes();
            bytes[bit / 8] ^= 1 << (bit % 8);
            let Some(directives) = Descriptor::read(&bytes, processor).unwrap().directives(id, RULES, 0) else {
                continue;
            };
            let mut builder = DescriptorBuilder::new(Target::new(id), RULES);
            directives.iter().for_each(|line| builder.set(line.field, line.value.into()).unwrap());
            assert_eq!(builder.finish().unwrap().bytes(), &bytes, "{processor}, bit {bit}");
            expressed += 1;
        }
        // The rest contradict other fields.
        assert!(expressed >= 118, "{processor}: {expressed} of 128");
    }
}

#[test]
fn the_sgpr_count_is_split_to_cover_the_code() {
    let descriptor = build(target("gfx803"), "next_free_sgpr=22 reserve_flat_scratch=0").unwrap();
    let lines = |used| {
        let directives = descriptor.directives(target("gfx803").id, RULES, used).unwrap();
        directives.iter().map(|line| format!("{line}\n")).collect::<String>()
    };
    assert!(lines(10).contains("next_free_sgpr 18\n.amdhsa_reserve_vcc 1\n.amdhsa_reserve_flat_scratch 1"));
    assert!(lines(22).contains("next_free_sgpr 22\n.amdhsa_reserve_vcc 1\n.amdhsa_reserve_flat_scratch 0"));
}

#[test]
fn the_resource_functions_give_the_recorded_values() {
    for (name, extra, total) in
        [("gfx700", [2, 4, 0], 5), ("gfx908", [2, 6, 4], 5), ("gfx942", [6, 6, 6], 11), ("gfx1010", [2, 0, 0], 5)]
    {
        let processor = target(name).processor();
        assert_eq!([0, 1, 2].map(|only| extra_sgprs(processor, only == 0, only == 1, only == 2)), extra, "{name}");
        assert_eq!(total_vgprs(processor, 3, 5), total, "{name}");
    }
    let arguments = [[10, 4, 256, 8, 10, 90, 30], [10, 4, 256, 6, 10, 90, 0], [20, 4, 256, 9, 19, 110, 0]];
    assert_eq!(arguments.map(occupancy_function), [8, 5, 19]);
}

#[test]
fn occupancy_names_its_limit() {
    let Target { id, wave_size, .. } = target("gfx900");
    for (vgprs, sgprs, lds_bytes, size, expected) in [
        (24, 80, 0, 64, (10, vec![])),
        (25, 80, 0, 64, (9, vec![Limiter::Vgprs])),
        (24, 101, 0, 64, (7, vec![Limiter::Sgprs])),
        (24, 80, 32768, 256, (2, vec![Limiter::Lds])),
        (24, 80, 13000, 256, (4, vec![Limiter::Lds])),
        (24, 80, 12800, 256, (5, vec![Limiter::Lds])),
        (64, 80, 13000, 256, (4, vec![Limiter::Lds, Limiter::Vgprs])),
        (32, 100, 32768, 1024, (8, vec![Limiter::WorkgroupSize, Limiter::Lds, Limiter::Vgprs, Limiter::Sgprs])),
        (24, 80, 16, 1024, (8, vec![Limiter::WorkgroupSize])),
    ] {
        let workgroup_sizes = size..=size;
        let demand =
            Demand { processor: id.processor, wave_size, wgp_mode: false, vgprs, sgprs, lds_bytes, workgroup_sizes };
        assert_eq!((demand.occupancy().waves_per_simd, demand.occupancy().limiters), expected);
    }
}
