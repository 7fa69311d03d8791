//! Any file gives an error or an answer in every view and job of `gcn-objdump`, and JSON is always well formed.

use crate::samples;
use gcn_container::{bundle, compressed};
use gcn_inspect::{Extraction, Inspector, ListingOptions, Options, Views};
use gcn_object::{Contents, Object, Section, SectionFlags, SectionKind};
use std::io::sink;

pub fn run(file: &[u8]) -> bool {
    let mut listing = ListingOptions::default();
    (listing.line_numbers, listing.source, listing.jumps, listing.colour) = (true, true, true, true);
    let read_source = &|_: &str| Some(b"first\nsecond".to_vec());
    let base = Options { listing, read_source, demangle: true, unpack_limit: 64 << 10, ..Options::default() };
    // These views stop at damage that the others can pass, so each gets a run of its own.
    let (mut fragile, mut sturdy) = ([Views::default(); 2], Views::ALL);
    (fragile[0].dynamic_symbols, fragile[0].dynamic_relocations) = (true, true);
    (fragile[1].notes, fragile[1].relocations) = (true, true);
    (sturdy.dynamic_symbols, sturdy.dynamic_relocations, sturdy.notes) = (false, false, false);
    let inspector = |options| Inspector { name: "file", file, options, observer: &drop };
    if inspector(&base).list(&mut sink()).is_err() {
        return false;
    }

    let mut accepted = false;
    for views in fragile.into_iter().chain([sturdy]) {
        let (text, json) = (Options { views, ..base.clone() }, Options { views, json: true, ..base.clone() });
        let inspector = |options| Inspector { name: "file", file, options, observer: &drop };
        accepted = inspector(&text).show(&mut sink()).is_ok();
        let mut document = Vec::new();
        if inspector(&json).show(&mut document).is_ok() || !document.is_empty() {
            serde_json::from_slice::<serde_json::Value>(&document).expect("the JSON is well formed");
        }
    }
    let mut data = Options { listing: ListingOptions::default(), addresses: 6..0x1234, ..base.clone() };
    (data.views.disassembly, data.listing.all_sections) = (true, true);
    let mut store = |name: &str, _: &[u8]| {
        assert!(!name.contains(['/', '\\']), "`{name}` leaves the folder");
        Ok(name.to_owned())
    };
    let jobs = [
        inspector(&data).show(&mut sink()),
        inspector(&base).extract(Extraction::Source, &mut store, &mut sink()),
        inspector(&base).offloading(&mut store, &mut sink()),
        inspector(&base).diff(&inspector(&base), &mut sink()),
    ];
    replace_first(file, base.unpack_limit);
    accepted && jobs.iter().all(Result::is_ok)
}

/// Writes the container back with a larger entry.
fn replace_first(file: &[u8], limit: u64) -> Option<Vec<u8>> {
    let part = gcn_container::parts(file, limit).ok()?.into_iter().next()?;
    let unpacked = part.unpack(limit).ok()?;
    let entries = unpacked.entries().ok()?;
    let position = entries.iter().position(|entry| !entry.bytes.is_empty())?;
    let larger = [entries[position].bytes, &[1; 5000]].concat();
    Some(gcn_container::replace(file, &part, position, &larger, limit).ok()?.to_vec())
}

pub fn seeds() -> Vec<Vec<u8>> {
    let objects = samples::objects();
    let linked: Vec<_> = objects.iter().filter_map(|object| samples::linked(object)).collect();
    let smallest = objects.iter().min_by_key(|object| object.len()).expect("some sources assemble");
    let plain = bundle::write(&[("hipv4-amdgcn-amd-amdhsa--gfx900".into(), smallest)]);
    let compressed = compressed::write(&plain);
    let host = host_file(&compressed);
    let kpack = std::fs::read(samples::testdata().join("linker/twice.kpack")).expect("testdata is readable");
    let containers = vec![samples::archive(&[smallest, &host]), plain, compressed, host, kpack];
    [objects, linked, containers].concat()
}

fn host_file(fat_binary: &[u8]) -> Vec<u8> {
    const MACHINE_FIELD: usize = 18;
    const X86_64: u8 = 62;
    let mut object = Object::default();
    let section = Section::new(&b".hip_fatbin"[..], SectionKind::PROGBITS, SectionFlags::ALLOC);
    object.add_section(Section { contents: Contents::Bytes(fat_binary.into()), ..section });
    let mut bytes = object.write().expect("the file is small");
    bytes[MACHINE_FIELD] = X86_64;
    bytes
}
