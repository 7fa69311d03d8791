//! What must hold for any bits, on every processor.

use crate::{assemble, hex, list};
use fastrand::Rng;
use gcn_isa::{Dialect, Processor, Target, TargetId, WaveSize, templates};

fn target(processor: Processor, random: &mut Rng) -> Target {
    let dialect = if random.bool() { Dialect::Llvm24 } else { Dialect::Llvm22 };
    let mut target = Target::in_dialect(TargetId::new(processor), dialect);
    target.real_true16 = random.bool();
    if processor.supports(WaveSize::Wave64) && random.bool() {
        target.wave_size = WaveSize::Wave64;
    }
    target
}

#[test]
fn a_listing_never_assembles_to_other_bytes() {
    let mut random = Rng::with_seed(1);
    let (mut same, mut wrong) = (0, Vec::new());
    for processor in Processor::all() {
        for template in templates(processor) {
            let target = target(processor, &mut random);
            let mut bits = template.bits;
            for mask in template.operands.iter().chain(&template.modifiers) {
                let choices = [0, random.u128(..), random.u128(..), u128::MAX];
                bits ^= mask & choices[random.usize(..choices.len())];
            }
            bits ^= u128::from(random.bool()) << random.u32(..32 * u32::from(template.words));
            let mut code = bits.to_le_bytes()[..4 * usize::from(template.words)].to_vec();
            let literal = [random.u64(..), random.u64(..) << 32, random.u64(..0x10000), random.u64(..80), 0x3f80_0000];
            code.extend(u128::from(literal[random.usize(..literal.len())]).to_le_bytes());
            let Some((text, code)) = list(target, &code) else { continue };
            match assemble(target, &text) {
                Ok(again) if again == code => same += 1,
                Ok(again) => wrong.push(format!("{processor}: {} is `{text}`, which is {}", hex(code), hex(&again))),
                Err(_) => {}
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(same > 50_000, "only {same} listings assembled");
}
