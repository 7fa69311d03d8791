//! Any file gives an error or an answer in every view and job of `gcn-objdump`, and JSON is always well formed.

use crate::samples;
use gcn_container::{bundle, compressed};
use gcn_inspect::{Extraction, Inspector, ListingOptions, Options, Views};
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
        inspector(&base).html(&mut sink()),
        inspector(&base).diff(&inspector(&base), &mut sink()),
    ];
    accepted && jobs.iter().all(Result::is_ok)
}

pub fn seeds() -> Vec<Vec<u8>> {
    let objects = samples::objects();
    let linked: Vec<_> = objects.iter().filter_map(|object| samples::linked(object)).collect();
    let smallest = objects.iter().min_by_key(|object| object.len()).expect("some sources assemble");
    let plain = bundle::write(&[("hipv4-amdgcn-amd-amdhsa--gfx900".into(), smallest)]);
    let compressed = compressed::write(&plain);
    let host = samples::host_file(&compressed);
    let containers = vec![samples::archive(&[smallest, &host]), plain, compressed, host, samples::kpack_archive()];
    [objects, linked, containers].concat()
}
