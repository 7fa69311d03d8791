//! Source with its options, as one input: a byte for the processor, one for flags, one for passes, and then the text.

use gcn_asm::{Assembled, Listing, Options, Source};
use gcn_isa::{Processor, Syntax, TargetId};
use gcn_object::{OsAbi, Triple};
use gcn_options::{IncludedFile, Limits};

/// The third byte that has waits inserted and the code checked.
pub const WITH_WAITS: u8 = b'w';

/// Low enough that a runaway source is quick.
pub fn limits() -> Limits {
    let mut limits = Limits::default();
    (limits.nesting, limits.expansion, limits.output) = (20, 64 << 10, 256 << 10);
    limits
}

pub fn assemble(input: &[u8]) -> Option<Assembled> {
    let (&[processor, flags, passes], text) = input.split_first_chunk()?;
    let choice = |low: u8| usize::from(flags >> low & 3);
    let mut options = Options {
        target: Processor::from_number(processor).map(TargetId::new),
        check: passes == WITH_WAITS,
        triple: [None, Some(OsAbi::Pal), Some(OsAbi::Mesa3d), Some(OsAbi::None)][choice(4)]
            .map(|os_abi| Triple { os_abi, ..Triple::default() }),
        ..Options::default()
    };
    let given = &mut options.given;
    given.debug_info = flags & 1 != 0;
    given.dwarf5 = flags & 2 != 0;
    given.insert_waits = passes == WITH_WAITS;
    given.syntax = [Syntax::Current, Syntax::Llvm24, Syntax::Llvm16, Syntax::Llvm3_8][choice(2)];
    given.listing = [None, None, Some(Listing::Expanded), Some(Listing::Encodings)][choice(6)];
    // Explaining an error takes far longer than assembling a line.
    given.error_limit = Some(2);
    given.limits = limits();
    // Every `.include` finds the main file.
    let mut itself = |name: &str, _: &str| Ok(IncludedFile::new(name, text));
    Some(gcn_asm::assemble(Source { name: "k.s", text }, &options, &mut itself))
}

pub fn object(input: &[u8]) -> Option<Vec<u8>> {
    assemble(input)?.object
}
