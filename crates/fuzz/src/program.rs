//! Source with its options, as one input: a byte for the processor, one for flags, one for passes, and then the text.

use gcn_asm::{Assembly, IncludedFile, Includes, Listing, Options, Source};
use gcn_diagnostic::Limits;
use gcn_isa::{Processor, Syntax, TargetId};
use gcn_object::{OsAbi, Triple};

/// The third byte that has waits inserted and the code checked.
pub const WITH_WAITS: u8 = b'w';

/// Low enough that a runaway source is quick.
pub fn limits() -> Limits {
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

pub fn assemble(input: &[u8]) -> Option<Assembly> {
    let (&[processor, flags, passes], text) = input.split_first_chunk()?;
    let choice = |low: u8| usize::from(flags >> low & 3);
    let options = Options {
        target: Processor::from_number(processor).map(TargetId::new),
        debug: flags & 1 != 0,
        insert_waits: passes == WITH_WAITS,
        check: passes == WITH_WAITS,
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
