//! Why each line is inserted. The analyses note this only when they are asked to explain.

use super::changes::step_to_pad;
use super::padding::{Padding, Part};
use super::runs::Runs;
use crate::rules::name::RuleName;
use foldhash::HashMap;
use gcn_flow::{Address, Body};
use gcn_isa::{Instruction, Unbuildable, Waits};

/// By the address of an edit and an instruction that it inserts.
pub type Reasons = HashMap<(Address, Instruction), Vec<Reason>>;

/// One thing that an inserted line is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    /// A mnemonic, or words that can follow "for".
    pub subject: String,
    /// Of the instruction, if the subject is one.
    pub address: Option<Address>,
    /// `None` where there is no more to say than that the subject must be done.
    pub rule: Option<RuleName>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    Step(usize),
    Words(&'static str),
}

impl Subject {
    /// For an operation or a producer that the analysis has lost sight of.
    pub fn unknown(body: &Body) -> Subject {
        if body.losses.is_empty() {
            Subject::Words("more instructions than can be followed")
        } else {
            Subject::Words("whatever unknown code has left unfinished")
        }
    }
}

/// The padding that one subject calls for in front of step `at`.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub at: usize,
    pub padding: Padding,
    pub subject: Subject,
    pub rule: Option<RuleName>,
}

impl Need {
    fn reason(&self, body: &Body) -> Reason {
        let (subject, address) = match self.subject {
            Subject::Step(index) => (body.step(index).map_or("data", |it| it.mnemonic()), Some(body.address(index))),
            Subject::Words(words) => (words, None),
        };
        Reason { subject: subject.to_owned(), address, rule: self.rule }
    }
}

/// Gives each line of `paddings` the needs that decide it.
pub(crate) fn explain(
    body: &Body,
    runs: &Runs,
    paddings: &[(usize, Padding)],
    mut needs: Vec<Need>,
    reasons: &mut Reasons,
) -> Result<(), Unbuildable> {
    needs.sort_by_key(|need| (need.at, need.subject));
    for &(at, padding) in paddings {
        let here = &needs[needs.partition_point(|it| it.at < at)..needs.partition_point(|it| it.at <= at)];
        let address = body.address(step_to_pad(body, runs, at));
        for (part, instruction) in padding.parts(body.function.target)? {
            let deciding = match part {
                Part::Waits => deciding_counts(here, instruction.waits()),
                Part::Filler(filler) => here.iter().filter(|it| it.padding.has(filler)).collect(),
                Part::Valus => longest(here, |it| it.valus),
                Part::WaitStates => longest(here, |it| it.wait_states),
            };
            let known = reasons.entry((address, instruction)).or_default();
            for need in deciding {
                let reason = need.reason(body);
                if !known.iter().any(|it| it.address == reason.address && it.subject == reason.subject) {
                    known.push(reason);
                }
            }
        }
    }
    Ok(())
}

/// Those that allow no higher count than `waits` has. One for each counter comes first, as a long list is cut short.
fn deciding_counts(needs: &[Need], waits: Waits) -> Vec<&Need> {
    let mut ranked = Vec::new();
    for (counter, count) in waits.iter() {
        ranked.extend(needs.iter().filter(|it| it.padding.waits.get(counter) <= count).enumerate());
    }
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, need)| need).collect()
}

fn longest(needs: &[Need], length: fn(&Padding) -> u8) -> Vec<&Need> {
    let most = needs.iter().map(|it| length(&it.padding)).max();
    needs.iter().filter(|it| Some(length(&it.padding)) == most).collect()
}
