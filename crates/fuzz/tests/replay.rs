//! Each target on its seeds, on the inputs that once failed, and on seeded damage to both.

use gcn_fuzz::{TARGETS, Target};

const ROUNDS: usize = 500;
const EXTREMES: [u64; 8] = [0, 1, 64, 0x7fff_ffff, 0xffff_ffff, 1 << 63, u64::MAX - 7, u64::MAX];

fn run(target: Target, input: &[u8]) -> bool {
    let outcome = std::panic::catch_unwind(|| (target.run)(input));
    outcome.unwrap_or_else(|_| panic!("{} fails on b\"{}\"", target.name, input.escape_ascii()))
}

#[test]
fn every_target_holds() {
    let mut state = 0x5eed_u64;
    let mut below = |limit: usize| {
        state = (state ^ state >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9).wrapping_add(1);
        (state >> 32) as usize % limit
    };
    for target in TARGETS {
        let inputs = [(target.seeds)(), target.stored_inputs()].concat();
        let accepted: Vec<_> = inputs.iter().filter(|input| run(target, input) && input.len() > 8).collect();
        assert!(accepted.len() > 3, "{} refuses its seeds", target.name);

        let survives = |_: &usize| {
            let mut input = accepted[below(accepted.len())].clone();
            for _ in 0..=below(3) {
                let start = below(input.len() - 8);
                match below(3) {
                    0 => input[start] ^= 1 << below(8),
                    1 => input[start] = input[below(input.len())],
                    _ => input[start & !7..][..8].copy_from_slice(&EXTREMES[below(EXTREMES.len())].to_le_bytes()),
                }
            }
            run(target, &input)
        };
        // Damage that is always refused at the door would test nothing.
        let survivors = (0..ROUNDS).filter(survives).count();
        assert!((ROUNDS / 20..ROUNDS).contains(&survivors), "{} accepts {survivors} of {ROUNDS}", target.name);
    }
}
