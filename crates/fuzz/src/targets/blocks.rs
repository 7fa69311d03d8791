//! What the assembler supplies for a source, by kernel blocks or by insertion, comes down to plain source: the text of
//! `-E` gives the same object, and nothing more is inserted in it.
//!
//! An input is a byte for the processor, one whose low bit turns on `--insert-waits`, and then the text.

use crate::{program, samples};
use gcn_asm::{Listing, NoIncludes, Options, Source};
use gcn_isa::{Processor, TargetId};

pub fn run(input: &[u8]) -> bool {
    let Some((&[processor, flags], text)) = input.split_first_chunk() else { return false };
    let mut options = Options { target: Processor::from_number(processor).map(TargetId::new), ..Options::default() };
    options.given.insert_waits = flags & 1 != 0;
    options.given.error_limit = Some(1);
    options.given.limits = program::limits();
    options.given.listing = Some(Listing::Expanded);
    let assemble =
        |text: &[u8], options: &Options| gcn_asm::assemble(Source { name: "k.s", text }, options, &mut NoIncludes);
    let first = assemble(text, &options);
    let Some(object) = first.object else { return false };

    options.given.limits = Default::default();
    options.given.listing = None;
    let plain = first.listing.as_slice();
    let (second, shown) = (assemble(plain, &options), String::from_utf8_lossy(plain));
    let again = second.object.unwrap_or_else(|| panic!("{shown}\n{}", second.diagnostics[0].render("", false)));
    assert!(samples::loaded(&object) == samples::loaded(&again), "{shown}\ngives other bytes");
    true
}

pub fn seeds() -> Vec<Vec<u8>> {
    let processors = ["gfx600", "gfx803", "gfx908", "gfx942", "gfx1010", "gfx1100", "gfx1201", "gfx1250"];
    let numbers = processors.map(|name| Processor::from_name(name).expect("the table has it").number());
    let has_block = |source: &Vec<u8>| source.windows(11).any(|word| word == b".gcn_kernel");
    let seeds = |source: Vec<u8>| numbers.map(|number| [&[number, number & 1], &source[..]].concat());
    samples::sources().into_iter().filter(has_block).flat_map(seeds).collect()
}
