//! The waits that are inserted into compiler output that has lost its own, beside those, place by place.

use crate::editing::{is_instruction, padded};
use crate::{is_padding, target};
use gcn_isa::{Counter, Decoder, Encoder, NoExpressions, Waits};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Comparison {
    theirs: usize,
    ours: usize,
    /// Left out of `ours`: a compiler knows buffers apart that the addresses in its output do not tell apart.
    for_copies: usize,
    copies: usize,
    /// The counters that the compiler waits for, by what ours does at that place.
    places: BTreeMap<&'static str, usize>,
}

const DRAINED: &str = "ours has drained the counter";
const UNEXPLAINED: &str = "weaker for another reason";

/// Each line that is no padding, with what is waited for right before it.
fn places<'l>(lines: impl Iterator<Item = &'l str>, name: &str) -> Vec<(&'l str, Waits)> {
    let (target, mut waits, mut places) = (target(name), Waits::NONE, Vec::new());
    for line in lines.filter(|line| !["s_delay_alu", "s_clause"].iter().any(|it| line.starts_with(it))) {
        if line.starts_with("s_wait") {
            let encoded = Encoder::new(target).encode(line.as_bytes(), &mut NoExpressions).unwrap();
            waits = waits.and(Decoder::new(target).decode(encoded.bytes()).unwrap().waits());
        } else if !is_padding(line) && !line.starts_with("v_cmp_eq_u32_e64 null") {
            places.push((line, std::mem::replace(&mut waits, Waits::NONE)));
        }
    }
    places.retain(|it| !["s_mov_b64 vcc, vcc", "s_mov_b32 null, 0"].contains(&it.0));
    places
}

impl Comparison {
    pub fn add(&mut self, lines: &[&str], target: &str) {
        let lines: Vec<_> = lines.iter().map(|line| line.split(';').next().unwrap().trim()).collect();
        // The addends of a symbol count on the waits between `s_getpc_b64` and them.
        let is_counted = |at: usize| {
            lines[at..].iter().take(4).any(|line| line.contains("@rel32") || line.contains("@gotpcrel"))
                && lines[..at].iter().rev().take(5).any(|line| line.starts_with("s_getpc"))
        };
        let kept = (0..lines.len()).filter(|&at| !is_padding(lines[at]) || is_counted(at));
        let bare: Vec<_> = kept.map(|at| lines[at].to_owned()).collect();
        let result = padded(&bare, target, None);
        self.theirs += lines.windows(2).filter(|it| it[0].starts_with("s_wait") && !loads_second_half(it[1])).count();
        let count_waits = |lines: &[String]| lines.iter().filter(|line| line.starts_with("s_wait")).count();
        let without_copies = count_waits(&padded(&bare, target, "lds-copy-wait".parse().ok()));
        self.ours += without_copies;
        self.for_copies += count_waits(&result).saturating_sub(without_copies);
        self.copies += lines.iter().filter(|line| line.contains("_lds") || line.ends_with(" lds")).count();

        let (theirs, ours) = (places(lines.iter().copied(), target), places(result.iter().map(String::as_str), target));
        assert!(theirs.iter().map(|it| it.0).eq(ours.iter().map(|it| it.0)));
        for (at, &(line, waits)) in theirs.iter().enumerate() {
            for (counter, count) in waits.iter() {
                let kind = classify(&theirs, &ours, at, counter, count);
                if kind == UNEXPLAINED {
                    println!(
                        "weaker {target} {counter:?} {count} {} before {line} after {}",
                        ours[at].1.get(counter),
                        theirs[at.max(1) - 1].0
                    );
                }
                *self.places.entry(kind).or_default() += 1;
            }
        }
    }

    pub fn assert_alike(&self, what: &str) {
        println!(
            "{what}: {} waits for {}, and {} for copies, {:?}",
            self.ours, self.theirs, self.for_copies, self.places
        );
        assert!(self.for_copies <= self.copies, "{what}");
        let spared = self.places.get(DRAINED).unwrap_or(&0);
        assert!((self.ours + spared) * 10 >= self.theirs * 8 && self.ours * 10 <= self.theirs * 12, "{what}");
        let unexplained = self.places.get(UNEXPLAINED).unwrap_or(&0);
        assert!(unexplained * 50 <= self.places.values().sum(), "{what}");
    }
}

/// LLVM waits for the first half of the register here. The checker knows that LDS returns in order.
pub fn loads_second_half(line: &str) -> bool {
    line.starts_with("ds_load_u16_d16_hi")
}

fn classify(theirs: &[(&str, Waits)], ours: &[(&str, Waits)], at: usize, counter: Counter, count: u8) -> &'static str {
    let has_wait = |places: &[(&str, Waits)], at: usize| places[at].1.get(counter) != u8::MAX;
    let is_as_strong = |at: &usize| ours[*at].1.get(counter) <= count;
    let ends_block = |line: &str| line.ends_with(':') || line.contains("branch");
    let mut earlier = (0..at).rev().take_while(|&it| !has_wait(theirs, it));
    let mut since_their_drain = (0..at).rev().take_while(|&it| theirs[it].1.get(counter) != 0);
    let our_drain = since_their_drain.find(|&it| ours[it].1.get(counter) == 0);
    let mut later = (at + 1..ours.len()).take_while(|&it| !has_wait(theirs, it));
    match theirs[at].0 {
        _ if ours[at].1.get(counter) == count => "the same",
        _ if is_as_strong(&at) => "stronger",
        _ if theirs[..at].iter().all(|it| !is_instruction(it.0) || it.0.contains("s_setreg")) => {
            "at the entry, and ours at the first use"
        }
        _ if earlier.any(|it| is_as_strong(&it)) => "ours is earlier",
        _ if our_drain.is_some_and(|drain| count > 0 || !theirs[drain..at].iter().any(|it| it.0.contains("_load"))) => {
            DRAINED
        }
        _ if counter.is_for_alu() && later.clone().any(|it| is_as_strong(&it)) => "at the write, and ours at the read",
        line if ends_block(line) || theirs[at + 1..].iter().take(2).any(|it| ends_block(it.0)) => {
            "before a branch or a loop"
        }
        line if line.contains("s_barrier") || line.contains("_inv") => "for global memory at a barrier",
        line if loads_second_half(line) => "between the loads of two halves",
        line if line.contains("pc_") => "at a call or a return",
        _ if counter.is_for_alu() => "for the ALU, which an earlier wait or the hardware covers",
        _ if later.any(|it| has_wait(ours, it)) => "ours is later",
        _ => UNEXPLAINED,
    }
}
