//! Damaged objects get an error or an output, never a panic.

use crate::*;
use gcn_link::{Input, Options, OutputKind};

/// `GCN_LINK_ROUNDS` turns this into a long fuzzing run.
#[test]
fn random_damage_never_panics() {
    let sandbox = with_objects("gcn-as");
    sandbox.ok(&format!("gcn-as '{}' -o v1.o", testdata("linker/v1.s")));
    let programs = [&["main.o", "lib/libx.a"][..], &["v1.o"]]
        .map(|names| Vec::from_iter(names.iter().map(|name| sandbox.read(name))));
    let rounds = std::env::var("GCN_LINK_ROUNDS").map_or(5000, |rounds| rounds.parse().unwrap());
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    let mut linked = 0;
    for _ in 0..rounds {
        let mut files = programs[usize::from(below(4) == 0)].clone();
        for _ in 0..=below(4) {
            let file = below(files.len());
            let (at, value) = (below(files[file].len()), [0, 1, 2, 3, 4, 8, 0xff, below(256) as u8][below(8)]);
            files[file].iter_mut().skip(at).take([1, 1, 1, 8][below(4)]).for_each(|byte| *byte = value);
        }
        let inputs: Vec<_> =
            files.iter().zip([false, true]).map(|(bytes, on_demand)| Input { name: "x", bytes, on_demand }).collect();
        let kind = [OutputKind::CodeObject, OutputKind::Pie, OutputKind::Relocatable][below(3)];
        let options = Options { kind, gc_sections: below(2) == 0, map: true, ..Options::default() };
        if let Ok(output) = gcn_link::link(&inputs, &options) {
            Object::parse_outline(&output.bytes).expect("we can read what we write");
            linked += 1;
        }
    }
    assert!(linked > rounds / 10 && linked < rounds);
}
