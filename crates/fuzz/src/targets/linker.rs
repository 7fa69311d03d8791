//! Any inputs give errors, or an output that can be read.
//!
//! An input is two bytes of flags, two for the size of the first file, and then one or two files.

use crate::samples;
use gcn_link::{BuildId, LinkInput, LinkOptions, OutputKind, Symbolic};
use gcn_object::Object;

pub fn run(input: &[u8]) -> bool {
    let Some((&[choices, flags, size @ ..], files)) = input.split_first_chunk::<4>() else { return false };
    let (first, second) = files.split_at(files.len().min(u16::from_le_bytes(size).into()));
    let (choice, flag) = (|low: u8| usize::from(choices >> low & 3), |bit: u8| flags >> bit & 1 != 0);
    let mut options = LinkOptions::default();
    options.kind = [OutputKind::CodeObject, OutputKind::Shared, OutputKind::Pie, OutputKind::Relocatable][choice(0)];
    (options.strip_debug, options.strip_all) = (choice(2) == 2, choice(2) == 3);
    options.symbolic = [Symbolic::None, Symbolic::None, Symbolic::Functions, Symbolic::All][choice(4)];
    options.gc_sections = flag(0);
    options.allow_multiple_definition = flag(1);
    options.text_relocations = flag(2);
    options.separate_code = flag(3);
    options.build_id = flag(4).then_some(BuildId::Hash(8));
    options.force = true;
    let mut inputs = [LinkInput::new("a", first), LinkInput::new("b", second)];
    inputs[1].on_demand = flag(6);
    let inputs = &inputs[..1 + usize::from(!second.is_empty())];
    let Ok(linked) = gcn_link::link(inputs, &options, flag(5)) else { return false };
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
