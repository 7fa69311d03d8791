//! Source gives errors, or an object that can be read.

use crate::program::{WITH_WAITS, assemble};
use crate::samples::programs;
use gcn_asm::Assembled;
use gcn_diagnostic::Severity;
use gcn_isa::{Decoder, Instruction, Processor, Target, TargetId};
use gcn_object::Object;

pub fn run(input: &[u8]) -> bool {
    let Some(Assembled { object, diagnostics, .. }) = assemble(input) else { return false };
    for diagnostic in &diagnostics {
        assert!(!diagnostic.render("k.s", false).contains('\x1b'), "a message passes on an escape");
    }
    let has_errors = diagnostics.iter().any(|it| it.severity == Severity::Error);
    assert_eq!(object.is_none(), has_errors, "there is an object or an error, never both or neither");
    object.inspect(|object| drop(Object::parse(object).expect("the object can be read"))).is_some()
}

pub fn seeds() -> Vec<Vec<u8>> {
    let with_waits = programs().into_iter().step_by(2).map(|seed| [&seed[..2], &[WITH_WAITS], &seed[3..]].concat());
    programs().into_iter().chain(with_waits).chain(Processor::all().flat_map(instructions)).collect()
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
