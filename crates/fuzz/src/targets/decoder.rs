//! Any bytes decode, and the text of an instruction never assembles to other bytes.
//!
//! An input is a byte for the processor, a byte of flags, and then machine code.

use crate::samples;
use gcn_isa::{Decoder, Dialect, Encoder, NoExpressions, Processor, Target, TargetId, WaveSize};
use gcn_object::Object;

/// Short inputs lead a mutation to one instruction.
const SEED_SIZE: usize = 64;

pub fn run(input: &[u8]) -> bool {
    let Some((&[processor, flags], mut code)) = input.split_first_chunk() else { return false };
    let Some(processor) = Processor::from_number(processor) else { return false };
    let dialect = if flags & 4 != 0 { Dialect::Llvm24 } else { Dialect::Llvm22 };
    let mut target = Target::in_dialect(TargetId::new(processor), dialect);
    if flags & 1 != 0 && processor.supports(WaveSize::Wave64) {
        target.wave_size = WaveSize::Wave64;
    }
    target.real_true16 = flags & 2 != 0;

    let (decoder, encoder) = (Decoder::new(target), Encoder::new(target).finding_slips(true));
    let (mut text, mut accepted) = (Vec::new(), false);
    while !code.is_empty() {
        let decoded = decoder.decode(code);
        let size = decoded.map_or_else(|undecodable| undecodable.size, |instruction| instruction.size());
        assert!(size > 0, "the decoder moves on");
        let bytes = code.split_off(..size).expect("an instruction ends inside the code");
        let Ok(instruction) = decoded else { continue };
        std::hint::black_box((instruction.operands().count(), instruction.flow(), instruction.literal()));
        text.clear();
        instruction.print(&mut text);
        if let Ok(encoded) = encoder.encode_anyway(&text, &mut NoExpressions) {
            assert_eq!(encoded.bytes(), bytes, "{processor}: {}", text.escape_ascii());
            accepted = true;
        }
    }
    accepted
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (bytes, other) in samples::objects().iter().zip(Processor::all().cycle()) {
        let object = Object::parse(bytes).expect("our objects can be read");
        let code = object.sections.iter().filter(|it| it.is_code()).flat_map(|it| it.bytes().chunks(SEED_SIZE).take(4));
        let processors = || object.target().map(|id| id.processor).into_iter().chain([other]);
        seeds.extend(code.flat_map(|code| processors().map(move |it| [&[it.number(), 0], code].concat())));
    }
    seeds
}
