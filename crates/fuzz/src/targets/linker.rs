//! Any inputs give errors, or an output that can be read.
//!
//! An input is two bytes of flags, two for the size of the first file, and then one or two files.

use crate::samples;
use gcn_link::{BuildId, Input, Options, OutputKind, Strip, Symbolic};
use gcn_object::Object;

pub fn run(input: &[u8]) -> bool {
    let Some((&[choices, flags, size @ ..], files)) = input.split_first_chunk::<4>() else { return false };
    let (first, second) = files.split_at(files.len().min(u16::from_le_bytes(size).into()));
    let (choice, flag) = (|low: u8| usize::from(choices >> low & 3), |bit: u8| flags >> bit & 1 != 0);
    let options = Options {
        kind: [OutputKind::CodeObject, OutputKind::Shared, OutputKind::Pie, OutputKind::Relocatable][choice(0)],
        strip: [Strip::Nothing, Strip::Nothing, Strip::Debug, Strip::All][choice(2)],
        symbolic: [Symbolic::None, Symbolic::None, Symbolic::Functions, Symbolic::All][choice(4)],
        gc_sections: flag(0),
        allow_multiple_definition: flag(1),
        text_relocations: flag(2),
        separate_code: flag(3),
        build_id: flag(4).then_some(BuildId::Hash(8)),
        map: flag(5),
        ..Options::default()
    };
    let inputs =
        [Input { name: "a", bytes: first, on_demand: false }, Input { name: "b", bytes: second, on_demand: flag(6) }];
    let Ok(linked) = gcn_link::link(&inputs[..1 + usize::from(!second.is_empty())], &options) else { return false };
    Object::parse(&linked.bytes).expect("the output can be read");
    true
}

pub fn seeds() -> Vec<Vec<u8>> {
    let objects = samples::objects();
    let seed = |flags: u8, first: &[u8], second: &[u8]| {
        [&[0, flags][..], &(first.len() as u16).to_le_bytes(), first, second].concat()
    };
    let alone = objects.iter().map(|object| seed(0, object, &[]));
    let pairs = objects
        .iter()
        .zip(&objects[2..])
        .flat_map(|(first, second)| [seed(0b10, first, second), seed(0b100_0001, first, &samples::archive(&[second]))]);
    alone.chain(pairs).collect()
}
