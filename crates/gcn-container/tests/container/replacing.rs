use crate::reading::*;
use gcn_container::*;
use gcn_object::Error;

/// Replaces the payload with this index among those that are not empty.
fn replaced(file: &[u8], index: usize, new: &[u8]) -> Result<Vec<u8>, Error> {
    let (parts, mut places) = (parts(file, 1 << 20)?, Vec::new());
    for part in &parts {
        let unpacked = part.unpack(1 << 20)?;
        let entries = unpacked.entries()?;
        places.extend((0..entries.len()).filter(|&at| !entries[at].bytes.is_empty()).map(|at| (part, at)));
    }
    let &(part, position) = places.get(index).ok_or_else(|| Error::new("no such entry"))?;
    Ok(replace(file, part, position, new, 1 << 20)?.to_vec())
}

fn noise(size: usize) -> Vec<u8> {
    (1..=size as u64).map(|it| (it.wrapping_mul(it).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8 | 1).collect()
}

fn three() -> Vec<u8> {
    let entry = |target: &str, bytes: &'static [u8]| (format!("hipv4-amdgcn-amd-amdhsa--{target}"), bytes);
    bundle::write(&[("host-".into(), b""), entry("gfx900", b"one"), entry("gfx906", b"two"), entry("gfx908", b"three")])
}

fn files() -> Vec<Vec<u8>> {
    let host = host_elf(".hip_fatbin", [three(), every_kind_of_bundle()].join(&[0; 100][..]));
    vec![
        three(),
        compressed::write(&three()),
        every_kind_of_bundle(),
        host_elf(".llvm.offloading", [offload_binary(1), offload_binary(2)].concat()),
        archive_of(&[("//", b"long.o/\n"), ("/0", &host), ("odd/", b"x"), ("b.hsaco/", &three()), ("c.o/", &host)]),
        host,
        kpack(&[b"first", b"second", b"third"], false),
        kpack(&[b"first", b"second", b"third"], true),
    ]
}

#[test]
fn every_entry_of_every_container_can_shrink_and_grow_and_the_others_stay() {
    for (number, file) in files().iter().enumerate() {
        let before = payloads(file).unwrap();
        for (index, size) in (0..before.len()).flat_map(|index| [1, 30, 4097, 9001].map(|size| (index, size))) {
            let mut expected = before.clone();
            expected[index].1 = noise(size);
            let after = replaced(file, index, &noise(size)).unwrap();
            assert!(payloads(&after).unwrap() == expected, "file {number}, entry {index}, {size} bytes");
        }
    }
}

#[test]
fn payloads_stay_on_their_pages_and_an_equal_one_changes_nothing() {
    assert_eq!(replaced(&three(), 1, b"two").unwrap(), three());
    let grown = replaced(&three(), 0, &noise(5000)).unwrap();
    let parts = parts(&grown, 0).unwrap();
    let offsets: Vec<_> = parts[0].unpack(0).unwrap().entries().unwrap().iter().map(|entry| entry.offset).collect();
    assert_eq!(offsets, [4096, 4096, 12288, 16384]);
}

#[test]
fn a_pe_file_takes_what_fits_and_refuses_the_rest() {
    let file = pe_file(&three());
    let fitting = replaced(&file, 0, &noise(4096)).unwrap();
    assert_eq!((fitting.len(), &payloads(&fitting).unwrap()[0].1), (file.len(), &noise(4096)));
    assert!(replaced(&file, 0, &noise(4097)).unwrap_err().to_string().contains("cannot grow in a PE file"));
}

#[test]
fn an_archives_index_follows_its_members() {
    let (first, header) = (three(), 60);
    for (name, index_size) in [("/", 14), ("__.SYMDEF", 26)] {
        let offsets = |first_size: usize| {
            [0, header + first_size.next_multiple_of(2)].map(|it| (8 + header + index_size + it) as u32)
        };
        let archive = |first: &[u8]| {
            let [a, b] = offsets(first.len());
            let words = match name {
                "/" => [2, a, b].map(u32::to_be_bytes).concat(),
                _ => [16, 0, a, 0, b, 2].map(u32::to_le_bytes).concat(),
            };
            archive_of(&[(name, &[&words[..], b"f\0"].concat()), ("a/", first), ("b/", &plain())])
        };
        let grown = replaced(&first, 2, &noise(700)).unwrap();
        assert!(replaced(&archive(&first), 2, &noise(700)).unwrap() == archive(&grown), "{name}");
    }
}

#[test]
fn damage_never_panics() {
    let small = [offload_binary(2), plain()].concat();
    let mut refused = 0;
    for file in
        [host_elf(".hip_fatbin", small), kpack(&[b"first", b"second"], false), kpack(&[b"first", b"second"], true)]
    {
        for at in (0..file.len()).filter(|&at| file[at..].iter().take(16).any(|&byte| byte != 0)) {
            for (value, index) in [(0, 0), (3, 1), (0xff, 0), (0xff, 1)] {
                let mut damaged = file.clone();
                damaged[at] = value;
                refused += usize::from(replaced(&damaged, index, &noise(300)).is_err());
            }
        }
    }
    assert!(refused > 100);
}
