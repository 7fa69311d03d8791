use gcn_run::{AddressSpace, Permission};

#[test]
fn a_buffer_at_any_alignment_takes_atomics_from_many_threads() {
    for misalignment in 0..8 {
        let mut bytes = [0; 40];
        let mut memory = AddressSpace::default();
        let start = memory.lend("`data`".to_owned(), &mut bytes[misalignment..][..13]);
        let count = || {
            for _ in 0..1000 {
                memory.update(start, 8, |old| old + (1 << 32) + 1).unwrap();
                memory.update(start + 8, 4, |old| old + 1).unwrap();
            }
        };
        std::thread::scope(|scope| [scope.spawn(count), scope.spawn(count)].map(|thread| thread.join().unwrap()));
        memory.write(start + 12, &[7]).unwrap();
        drop(memory);
        let mut expected = [0; 40];
        expected[misalignment..][..13].copy_from_slice(&[&2000u32.to_le_bytes().repeat(3)[..], &[7]].concat());
        assert_eq!(bytes, expected);
    }
}

#[test]
fn an_address_outside_is_told_from_the_nearest_region() {
    let mut bytes = vec![0; 4096];
    let mut memory = AddressSpace::default();
    let image = memory.reserve(0x3000);
    memory.place("the code".to_owned(), image + 0x1000, vec![0; 8], Permission::Execute);
    memory.place("the constants".to_owned(), image, vec![0; 8], Permission::Read);
    let data = memory.lend("`data`".to_owned(), &mut bytes);
    let empty = memory.lend("`empty`".to_owned(), &mut []);
    let read = |address| memory.read(address, &mut [0; 4]).unwrap_err().message;
    assert_eq!(read(data + 4093), "reads 1 byte past the end of `data`, which has 4,096");
    assert_eq!(read(data + 0xffff_ffff), "reads 4,294,963,203 bytes past the end of `data`, which has 4,096");
    assert_eq!(read(data - 8), "reads 8 bytes before the start of `data`");
    assert_eq!(read(empty), "reads 4 bytes past the end of `empty`, which has 0");
    assert_eq!(read(image + 0xffe), "reads 2 bytes before the start of the code");
    assert_eq!(read(16), "reads at 0x10, which is a null pointer");
    assert_eq!(read(u64::MAX), "reads at 0xffffffffffffffff, which is in no buffer");
    assert_eq!(memory.write(image, &[1]).unwrap_err().message, "writes to the constants, which is read-only");
    assert_eq!(memory.fetch(data, &mut [0; 4]).unwrap_err().message, "runs `data`, which is not code");
    assert_eq!(memory.fetch(image + 0x1004, &mut [0; 16]), Ok(4));
}

#[test]
fn each_of_many_regions_is_found() {
    let mut buffers = Vec::from_iter((0..1000u64).map(u64::to_le_bytes));
    let mut memory = AddressSpace::default();
    let starts = Vec::from_iter(buffers.iter_mut().map(|bytes| memory.lend(String::new(), bytes)));
    for (number, start) in (0..).zip(starts) {
        assert_eq!(memory.update(start, 8, |old| old), Ok(number));
    }
}
