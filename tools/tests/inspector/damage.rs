//! Damaged files give an error or an answer, and never a panic.

use crate::{Random, built, built_from, testdata};
use gcn_inspect::{Inspector, ListingOptions, Options, Views};

/// Runs every job on `file`, and returns how many of them succeeded.
fn inspect(file: &[u8]) -> usize {
    let views = Views {
        summary: true,
        kernels: true,
        sections: true,
        symbols: true,
        dynamic_symbols: true,
        relocations: true,
        dynamic_relocations: true,
        notes: true,
        contents: true,
        disassembly: true,
        control_flow: true,
    };
    let listing = ListingOptions { line_numbers: true, jumps: true, colour: true, ..ListingOptions::default() };
    let text = Options { views, listing, demangle: true, ..Options::default() };
    let json = Options { json: true, ..text.clone() };
    let all = Options {
        views: Views { disassembly: true, ..Views::default() },
        listing: ListingOptions { all_sections: true, ..listing },
        ..text.clone()
    };
    let inspector = |options| Inspector { name: "file", file, options, observer: &drop };
    let sink = &mut std::io::sink();
    let results = [
        inspector(&text).show(sink),
        inspector(&json).show(sink),
        inspector(&all).show(sink),
        inspector(&text).emit_source(sink),
    ];
    results.iter().flatten().count()
}

/// `GCN_DAMAGE_ROUNDS` makes a longer run of it.
#[test]
fn damaged_objects_never_panic() {
    let rounds = std::env::var("GCN_DAMAGE_ROUNDS").map_or(600, |rounds| rounds.parse().unwrap());
    let with_lines = built_from("-g", &std::fs::read_to_string(testdata("inspector/calls.s")).unwrap());
    let sandboxes = [with_lines, built("v1.s"), built("v2.s")];
    let files: Vec<_> = sandboxes.iter().flat_map(|it| [it.read("k.o"), it.read("k.co")]).collect();
    let mut random = Random(rounds as u64 | 1 << 40);
    let mut succeeded = 0;
    for round in 0..rounds {
        let mut file = files[round % files.len()].clone();
        for _ in 0..=random.below(6) {
            let extreme =
                [0, 1, 64, 0x7fff_ffff, 0xffff_ffff, 1 << 63, u64::MAX >> 1, u64::MAX - 7, u64::MAX][random.below(9)];
            let start = random.below(file.len() - 8);
            match random.below(3) {
                0 => file[start] ^= 1 << random.below(8),
                1 => file[start] = random.below(256) as u8,
                _ => file[start & !7..][..8].copy_from_slice(&extreme.to_le_bytes()),
            }
        }
        succeeded += inspect(&file);
    }
    // Damage that every job refuses at the door would test nothing.
    assert!((rounds..rounds * 4).contains(&succeeded), "{succeeded} jobs succeeded in {rounds} rounds");
}
