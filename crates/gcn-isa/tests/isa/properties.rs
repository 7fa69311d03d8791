//! What must hold for any bits, on every processor.

use crate::{assemble, hex, list};
use fastrand::Rng;
use gcn_isa::{Dialect, Encoder, NoExpressions, Processor, Target, TargetId, WaveSize, templates};

fn target(processor: Processor, random: &mut Rng) -> Target {
    let mut target = Target::new(TargetId::new(processor));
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

#[test]
fn a_line_gives_the_same_bytes_however_many_came_before() {
    let target = Target::new("gfx900".parse().unwrap());
    let mut encoder = Encoder::new(target, Dialect::Current);
    let mut random = Rng::with_seed(2);
    for _ in 0..20_000 {
        let blanks = " ".repeat(random.usize(..30));
        let line = format!("v_add_f32 v{},{blanks}s{}, v{}", random.u8(..3), random.u8(8..12), random.u8(98..102));
        let encoded = encoder.encode(line.as_bytes(), &mut NoExpressions).unwrap();
        let fresh = Encoder::new(target, Dialect::Current).encode(line.as_bytes(), &mut NoExpressions).unwrap();
        assert_eq!((encoded.bytes(), encoded.registers), (fresh.bytes(), fresh.registers), "{line}");
    }
}
