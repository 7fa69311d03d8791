//! Each target on its seeds, on the inputs that once failed, and on seeded damage to both.

use gcn_fuzz::{Mutator, TARGETS, Target};

const ROUNDS: usize = 500;

fn run(target: Target, input: &[u8]) -> bool {
    let outcome = std::panic::catch_unwind(|| (target.run)(input));
    outcome.unwrap_or_else(|_| panic!("{} fails on b\"{}\"", target.name, input.escape_ascii()))
}

#[test]
fn every_target_holds() {
    let mut mutator = Mutator::new(0x5eed);
    for target in TARGETS {
        let accepted: Vec<_> = target.inputs().into_iter().filter(|input| run(target, input)).collect();
        assert!(accepted.len() > 3, "{} refuses its seeds", target.name);

        let survives = |_: &usize| {
            let (mut input, donor) = (mutator.donor(&accepted).to_vec(), mutator.donor(&accepted));
            (0..=mutator.below(3)).for_each(|_| mutator.mutate(&mut input, donor));
            run(target, &input)
        };
        // Damage that is always refused at the door would test nothing.
        let survivors = (0..ROUNDS).filter(survives).count();
        assert!((ROUNDS / 20..ROUNDS).contains(&survivors), "{} accepts {survivors} of {ROUNDS}", target.name);
    }
}
