//! Source gives errors, or an object that can be read.
//!
//! An input is a line of two bytes, for the processor and for flags, and then the source.

use crate::samples;
use gcn_asm::{Assembly, IncludedFile, Includes, Listing, Options, Source};
use gcn_diagnostic::{Limits, Severity};
use gcn_isa::{Decoder, Instruction, Processor, Syntax, Target, TargetId};
use gcn_object::{Object, OsAbi, Triple};

/// Low enough that a runaway source is quick.
fn limits() -> Limits {
    let mut limits = Limits::default();
    (limits.nesting, limits.expansion, limits.output) = (20, 64 << 10, 256 << 10);
    limits
}

/// Every `.include` finds the main file.
struct Itself<'a>(&'a [u8]);

impl Includes for Itself<'_> {
    fn read(&mut self, name: &str, _: &str) -> std::io::Result<IncludedFile> {
        Ok(IncludedFile { name: name.to_owned(), contents: self.0.to_vec() })
    }
}

fn assemble(input: &[u8]) -> Option<Assembly> {
    let (&[processor, flags, _], text) = input.split_first_chunk()?;
    let choice = |low: u8| usize::from(flags >> low & 3);
    let options = Options {
        target: Processor::from_number(processor).map(TargetId::new),
        debug: flags & 1 != 0,
        dwarf5: flags & 2 != 0,
        syntax: [Syntax::Current, Syntax::Llvm24, Syntax::Llvm16, Syntax::Llvm3_8][choice(2)],
        triple: [None, Some(OsAbi::Pal), Some(OsAbi::Mesa3d), Some(OsAbi::None)][choice(4)]
            .map(|os_abi| Triple { os_abi, ..Triple::default() }),
        listing: [None, None, Some(Listing::Expanded), Some(Listing::Encodings)][choice(6)],
        // Explaining an error takes far longer than assembling a line.
        error_limit: Some(2),
        limits: limits(),
        ..Options::default()
    };
    Some(gcn_asm::assemble(Source { name: "k.s", text }, &options, &mut Itself(text)))
}

pub fn object(input: &[u8]) -> Option<Vec<u8>> {
    assemble(input)?.object
}

pub fn run(input: &[u8]) -> bool {
    let Some(Assembly { object, diagnostics, .. }) = assemble(input) else { return false };
    for diagnostic in &diagnostics {
        assert!(!diagnostic.render("k.s", false).contains('\x1b'), "a message passes on an escape");
    }
    let has_errors = diagnostics.iter().any(|it| it.severity == Severity::Error);
    assert_eq!(object.is_none(), has_errors, "there is an object or an error, never both or neither");
    object.inspect(|object| drop(Object::parse(object).expect("the object can be read"))).is_some()
}

pub fn seeds() -> Vec<Vec<u8>> {
    programs().into_iter().chain(Processor::all().flat_map(instructions)).collect()
}

/// Short sources with instructions of all kinds, from the listing of scattered words.
fn instructions(processor: Processor) -> Vec<Vec<u8>> {
    const GOLDEN_RATIO: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
    let decoder = Decoder::new(Target::new(TargetId::new(processor)));
    let words = (0..).map(|step: u128| (step << 8 | u128::from(processor.number())).wrapping_mul(GOLDEN_RATIO));
    // Most words with the top bit clear are of one encoding.
    let decoded = words.filter_map(|bits| decoder.decode(&(bits.rotate_left(32) | 1 << 31).to_le_bytes()).ok());
    let seed = |instruction: Instruction| {
        let mut seed = vec![processor.number(), 0, b'\n'];
        instruction.print(&mut seed);
        seed
    };
    decoded.map(seed).filter(|seed| !seed.windows(7).any(|word| word == b"invalid")).take(12).collect()
}

/// The sources in `testdata`, with and without debug information.
pub fn programs() -> Vec<Vec<u8>> {
    let numbers = ["gfx900", "gfx942", "gfx1030", "gfx1201"].map(|it| Processor::from_name(it).unwrap().number());
    let seeds = |source: Vec<u8>| {
        let seed = |processor, flags| [&[processor, flags, b'\n'], &source[..]].concat();
        let mut choices = [0].into_iter().chain(numbers);
        let processor = choices.find(|&it| object(&seed(it, 0)).is_some()).unwrap_or(numbers[0]);
        [seed(processor, 0), seed(processor, 1)]
    };
    samples::sources().into_iter().flat_map(seeds).collect()
}
