use gcn_container::*;
use gcn_object::compression::{Method, compress};
use gcn_object::*;

const ID: &str = "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-";

/// The target and bytes of every entry that is not empty.
pub fn payloads(file: &[u8]) -> Result<Vec<(String, Vec<u8>)>, Error> {
    let mut found = Vec::new();
    for part in gcn_container::parts(file, 1 << 20)? {
        let unpacked = part.unpack(1 << 20)?;
        let entries = unpacked.entries()?.into_iter().filter(|entry| !entry.bytes.is_empty());
        found.extend(entries.map(|entry| (entry.target().unwrap_or_default().into(), entry.bytes.into())));
    }
    Ok(found)
}

/// The payload spells the magic number, to mislead a reader that searches for it.
pub fn plain() -> Vec<u8> {
    bundle::write(&[("host-x86_64-unknown-linux-gnu-".into(), b""), (ID.into(), b"__CLANG_OFFLOAD_BUNDLE__")])
}

pub fn expected(count: usize) -> Vec<(String, Vec<u8>)> {
    vec![("gfx90a:xnack-".into(), b"__CLANG_OFFLOAD_BUNDLE__".into()); count]
}

pub fn zlib_bundle(version: u8, claimed_size: u64) -> Vec<u8> {
    let stream = compress(Method::Zlib, &plain());
    let sizes = match version {
        1 => (claimed_size as u32).to_le_bytes().to_vec(),
        2 => [stream.len() as u32 + 24, claimed_size as u32].map(u32::to_le_bytes).concat(),
        _ => [stream.len() as u64 + 32, claimed_size].map(u64::to_le_bytes).concat(),
    };
    [b"CCOB", &[version, 0, 0, 0][..], &sizes, &[0; 8], &stream].concat()
}

pub fn every_kind_of_bundle() -> Vec<u8> {
    let size = plain().len() as u64;
    let zstd = compressed::write(&plain());
    let zstd_version_1 = [b"CCOB\x01\0\x01\0", &zstd[12..]].concat();
    [plain(), zlib_bundle(1, size), zstd_version_1, zstd, zlib_bundle(2, size), zlib_bundle(3, size)].join(&[0; 9][..])
}

pub fn host_elf(name: &str, contents: Vec<u8>) -> Vec<u8> {
    let mut object = Object::default();
    let section = Section::new(name.as_bytes(), SectionKind::PROGBITS, SectionFlags::ALLOC);
    object.add_section(Section { contents: Contents::Bytes(contents.into()), ..section });
    let mut bytes = object.write().unwrap();
    bytes[18] = 62; // x86-64
    bytes
}

pub fn offload_binary(version: u8) -> Vec<u8> {
    let strings = b"triple\0amdgcn-amd-amdhsa\0arch\0gfx1100\0\0\0";
    let pairs: &[u64] = if version == 1 { &[120, 127, 145, 150, 0, 0] } else { &[120, 127, 17, 145, 150, 7] };
    let words = [&[168, 32, if version == 1 { 40 } else { 1 }, 0x0001_0001, 72, 2, 160, 5], pairs].concat();
    let words: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).collect();
    [&[0x10, 0xff, 0x10, 0xad, version, 0, 0, 0][..], &words, strings, b"image\0\0\0"].concat()
}

pub fn archive_of(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = archive::MAGIC.to_vec();
    for (name, contents) in members {
        bytes.extend(format!("{name:<48}{:<10}`\n", contents.len()).bytes());
        bytes.extend(*contents);
        bytes.resize(bytes.len().next_multiple_of(2), b'\n');
    }
    bytes
}

#[test]
fn a_host_file_may_mix_every_kind_of_bundle() {
    assert_eq!(payloads(&host_elf(".hip_fatbin", every_kind_of_bundle())), Ok(expected(6)));
    assert_eq!(payloads(&host_elf(".rodata", plain())), Ok(vec![]));
}

pub fn pe_file(contents: &[u8]) -> Vec<u8> {
    let mut file = vec![0; 512];
    let size = (contents.len() as u32).to_le_bytes();
    let fields: [(usize, &[u8]); 7] = [
        (0, b"MZ"),
        (60, &[64]),
        (64, b"PE\0\0\x64\x86\x01"),
        (88, b".hip_fat"),
        (96, &size),
        (104, &size),
        (109, &[2]),
    ];
    for (offset, field) in fields {
        file[offset..][..field.len()].copy_from_slice(field);
    }
    file.extend(contents);
    file
}

#[test]
fn a_pe_file_is_searched_too() {
    let file = pe_file(&plain());
    assert_eq!(payloads(&file), Ok(expected(1)));
}

#[test]
fn offload_binaries_of_both_versions_name_their_target() {
    let file = host_elf(".llvm.offloading", [offload_binary(1), offload_binary(2)].concat());
    assert_eq!(payloads(&file), Ok(vec![("gfx1100".into(), b"image".into()); 2]));
}

#[test]
fn archive_members_keep_their_long_names() {
    let (code, host) = (Object::default().write().unwrap(), host_elf(".hip_fatbin", plain()));
    let file = archive_of(&[("//", b"a_rather_long_name.o/\n"), ("notes/", b"odd"), ("/0", &code), ("host.o/", &host)]);
    let parts = gcn_container::parts(&file, 0).unwrap();
    let names: Vec<_> = parts.iter().map(|part| part.member.as_deref().unwrap()).collect();
    assert_eq!(names, ["a_rather_long_name.o", "host.o"]);
    assert!(parts.iter().all(|part| file[part.offset as usize..].starts_with(part.bytes)));
}

#[test]
fn a_bundle_that_lies_about_its_size_is_refused() {
    for (claimed, message) in [(100, "but holds more"), (100_000, "but holds 4120"), (1 << 40, "the limit is")] {
        let error = payloads(&zlib_bundle(3, claimed)).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn damage_never_panics() {
    let small = [compressed::write(&plain()), zlib_bundle(1, 4120), offload_binary(2), plain()].concat();
    let file = archive_of(&[("//", b"long.o/\n"), ("/0", &host_elf(".hip_fatbin", small))]);
    let mut refused = 0;
    for at in (0..file.len()).filter(|&at| file[at..].iter().take(16).any(|&byte| byte != 0)) {
        for value in [0, b'9', 0xff] {
            let mut damaged = file.clone();
            damaged[at] = value;
            refused += usize::from(payloads(&damaged).is_err());
        }
    }
    assert!(refused > 100);
}

#[test]
fn no_flipped_bit_of_a_compressed_bundle_gives_other_contents() {
    let sound = [compressed::write(&plain()), compressed::write(&plain())].concat();
    let mut by_hash = 0;
    // A bundle without its magic number is no bundle.
    for bit in 32..sound.len() / 2 * 8 {
        let mut damaged = sound.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        match payloads(&damaged) {
            Ok(found) => assert_eq!(found, expected(2), "bit {bit}"),
            Err(error) => by_hash += usize::from(error.to_string().contains("the hash in its header does not match")),
        }
    }
    assert!(by_hash >= 64, "{by_hash}");
}

/// A kpack archive with these payloads of one host file, for gfx900, gfx901 and so on.
pub fn kpack(payloads: &[&[u8]], is_compressed: bool) -> Vec<u8> {
    let map = |entries: Vec<(&str, rmpv::Value)>| {
        rmpv::Value::Map(entries.into_iter().map(|(key, it)| (key.into(), it)).collect())
    };
    let mut file = [&b"KPAK\x01"[..], &[0; 59]].concat();
    file.extend(is_compressed.then_some((payloads.len() as u32).to_le_bytes()).into_iter().flatten());
    let (mut blobs, mut targets) = (Vec::new(), Vec::new());
    for (ordinal, payload) in payloads.iter().enumerate() {
        blobs.push(map(vec![("offset", file.len().into()), ("size", payload.len().into())]));
        let frame = compress(Method::Zstd, payload);
        file.extend(if is_compressed {
            [&(frame.len() as u32).to_le_bytes()[..], &frame].concat()
        } else {
            payload.to_vec()
        });
        let entry =
            map(vec![("type", "hsaco".into()), ("ordinal", ordinal.into()), ("original_size", payload.len().into())]);
        targets.push((format!("gfx90{ordinal}").into(), entry));
    }
    let mut table = vec![("toc", map(vec![("lib/libx.so#0", rmpv::Value::Map(targets))]))];
    table.extend(match is_compressed {
        true => vec![
            ("compression_scheme", "zstd-per-kernel".into()),
            ("zstd_offset", 64.into()),
            ("zstd_size", (file.len() - 64).into()),
        ],
        false => vec![("compression_scheme", "none".into()), ("blobs", blobs.into())],
    });
    let table_offset = file.len() as u64;
    file[8..16].copy_from_slice(&table_offset.to_le_bytes());
    rmpv::encode::write_value(&mut file, &map(table)).unwrap();
    file
}

#[test]
fn a_kpack_archive_names_the_host_file_and_target_of_each_entry() {
    for is_compressed in [false, true] {
        let file = kpack(&[b"first", b"second"], is_compressed);
        assert_eq!(payloads(&file), Ok(vec![("gfx900".into(), b"first".into()), ("gfx901".into(), b"second".into())]));
        assert_eq!(parts(&file, 0).unwrap()[1].member.as_deref(), Some("lib/libx.so#0"));
        assert!((0..file.len()).all(|size| payloads(&file[..size]).is_err()));
    }
}

#[test]
fn a_host_file_whose_code_was_moved_out_says_where_to_look() {
    let marker = b"\x82\xb2kpack_search_paths\x91\xbb../.kpack/x_@GFXARCH@.kpack\xabkernel_name\xablib/libx.so";
    let message = payloads(&host_elf(".rocm_kpack_ref", marker.into())).unwrap_err().to_string();
    assert!(message.contains("look for `lib/libx.so` in ../.kpack/x_@GFXARCH@.kpack, from"), "{message}");
}
