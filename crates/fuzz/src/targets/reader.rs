//! Any file gives an error or an answer in every view and job of `gcn-objdump`, and JSON is always well formed.

use crate::samples;
use gcn_container::{bundle, compressed};
use gcn_inspect::{DumpOptions, Extraction, Inspector, Options, Views};
use std::io::sink;

fn checked(options: &DumpOptions) -> Options<'_> {
    Options::new(options, &|_| Some(b"first\nsecond".to_vec())).expect("the options are valid")
}

fn inspect<'a>(file: &'a [u8], options: &'a Options) -> Inspector<'a> {
    Inspector { name: "file", file, options, observer: &|_| () }
}

pub fn run(file: &[u8]) -> bool {
    let mut base = DumpOptions::default();
    (base.demangle, base.max_unpacked_size) = (true, Some(64 << 10));
    let mut data = base.clone();
    let listing = &mut base.listing;
    (listing.line_numbers, listing.source, listing.jumps, listing.colour) = (true, true, true, true);
    // These views stop at damage that the others can pass, so each gets a run of its own.
    let (mut fragile, mut sturdy) = ([Views::default(); 2], Views::ALL);
    (fragile[0].dynamic_symbols, fragile[0].dynamic_relocations) = (true, true);
    (fragile[1].notes, fragile[1].relocations) = (true, true);
    (sturdy.dynamic_symbols, sturdy.dynamic_relocations, sturdy.notes) = (false, false, false);
    let plain = checked(&base);
    let inspector = inspect(file, &plain);
    if inspector.list(&mut sink()).is_err() {
        return false;
    }

    let mut accepted = false;
    for views in fragile.into_iter().chain([sturdy]) {
        let mut options = base.clone();
        options.views = views;
        accepted = inspect(file, &checked(&options)).show(&mut sink()).is_ok();
        options.json = true;
        let mut document = Vec::new();
        if inspect(file, &checked(&options)).show(&mut document).is_ok() || !document.is_empty() {
            serde_json::from_slice::<serde_json::Value>(&document).expect("the JSON is well formed");
        }
    }
    (data.start_address, data.stop_address) = (Some(6), Some(0x1234));
    (data.views.disassembly, data.listing.all_sections) = (true, true);
    let mut store = |name: &str, _: &[u8]| {
        assert!(!name.contains(['/', '\\']), "`{name}` leaves the folder");
        Ok(name.to_owned())
    };
    let jobs = [
        inspect(file, &checked(&data)).show(&mut sink()),
        inspector.extract(Extraction::Source, &mut store, &mut sink()),
        inspector.offloading(&mut store, &mut sink()),
        inspector.html(&mut sink()),
        inspector.diff(&inspector, &mut sink()),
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
