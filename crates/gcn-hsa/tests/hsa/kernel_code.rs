use crate::{hex, target};
use gcn_hsa::{Error, IsaNote, KernelCode, KernelCodeField, LegacyVersion, Note};

fn build(version: LegacyVersion, lines: &[(&str, i64)]) -> Result<KernelCode, Error> {
    let mut header = KernelCode::new(target("gfx803"), version);
    lines.iter().try_for_each(|&(key, value)| header.set(KernelCodeField::find(key)?, value))?;
    Ok(header)
}

#[test]
fn the_defaults_differ_by_version() {
    let [v1, v2] = [LegacyVersion::V1, LegacyVersion::V2].map(|version| *build(version, &[]).unwrap().bytes());
    assert_eq!(hex(&v1[..18]), "010000000000000001000800000003000001");
    assert_eq!(hex(&v2[..18]), "010000000200000001000800000003000001");
    assert_eq!([hex(&v1[100..108]), hex(&v2[100..108])], ["0404040600000000", "04040406ffffffff"]);
}

#[test]
fn old_and_new_keys_set_the_same_bits() {
    let old = build(LegacyVersion::V2, &[("compute_pgm_rsrc1_sgprs", 3), ("compute_pgm_rsrc2_user_sgpr", 2)]).unwrap();
    let new = build(LegacyVersion::V2, &[("granulated_wavefront_sgpr_count", 3), ("user_sgpr_count", 2)]).unwrap();
    assert_eq!(old, new);
    assert_eq!(hex(&new.bytes()[48..56]), "c000000004000000");
}

#[test]
fn only_v1_ors_a_repeated_key() {
    let priority = |version| build(version, &[("priority", 1), ("priority", 2)]).unwrap().bytes()[49] >> 2;
    assert_eq!([LegacyVersion::V1, LegacyVersion::V2].map(priority), [3, 2]);
}

#[test]
fn values_must_fit() {
    for (key, value, expected) in [
        ("priority", 4, "must be from 0 to 3"),
        ("wavefront_sgpr_count", -1, "must be from 0 to 65535"),
        ("call_convention", 1 << 32, "must be from -2147483648 to 4294967295"),
        ("enable_wgp_mode", 1, "needs GFX10"),
        ("is_ptr65", 1, "has no field `is_ptr65`"),
    ] {
        let message = build(LegacyVersion::V2, &[(key, value)]).unwrap_err().message;
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn bits_without_a_key_are_noticed() {
    assert!(build(LegacyVersion::V2, &[("float_mode", 0xc0)]).unwrap().fields_are_exact());
    assert!(!build(LegacyVersion::V2, &[("compute_pgm_resource_registers", 1 << 24)]).unwrap().fields_are_exact());
}

#[test]
fn notes_have_the_recorded_bytes() {
    let isa = |name, version| IsaNote::of(target(name).id).to_note(target(name).id, version).unwrap();
    assert_eq!(hex(&Note::code_object_version(2, 1).to_bytes()), "040000000800000001000000414d44000200000001000000");
    assert_eq!(
        hex(&isa("gfx803", LegacyVersion::V2).to_bytes()),
        "040000001b00000003000000414d440004000700080000000000000003000000414d4400414d444750550000"
    );
    let stepping = |name| IsaNote::read(&isa(name, LegacyVersion::V2).contents).unwrap().version.stepping;
    assert_eq!(["gfx900", "gfx900:xnack-", "gfx908"].map(stepping), [1, 0, 8]);
}
