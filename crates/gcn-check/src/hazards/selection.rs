//! The rows of the table that hold on one target, as sets of bits.

use super::elapsed::Elapsed;
use super::fillers::Fillers;
use super::history::Earlier;
use super::rule::{Rule, Side, Standing};
use super::table::RULES;
use crate::rules::policy::{Class, Policy};
use crate::setting::tables::ByForm;
use gcn_flow::Step;
use gcn_isa::Target;

/// A hazard that lasts longer than this many wait states gives way to a later one on the same registers.
const BRIEF: u8 = 5;

impl Rule {
    pub fn class(&self, replays: bool) -> Class {
        Class::strict_if(self.standing != Standing::Usual && !(self.standing == Standing::ForReplay && replays))
    }

    fn is_reported(&self, policy: &Policy, replays: bool) -> bool {
        self.standing != Standing::Precaution && policy.wants(self.name, self.class(replays))
    }
}

/// One bit for each rule of a target.
pub(super) type RuleSet = u128;

/// The rules in which instructions of one form can play each part.
#[derive(Clone, Copy, Default)]
pub(super) struct Parts {
    pub(super) produces: RuleSet,
    pub(super) consumes: RuleSet,
    pub(super) clears: RuleSet,
}

/// The rules that hold on one target.
pub(crate) struct Rules {
    pub(super) list: Vec<&'static Rule>,
    pub(super) unlinked: RuleSet,
    pub(super) lasting: RuleSet,
    pub(super) after_scalar_write: RuleSet,
    pub(super) ended_by_salu: RuleSet,
    /// The rules that still apply after so many wait states, VALU instructions and transcendental ones.
    alive: [[RuleSet; Elapsed::MOST as usize + 1]; 3],
    pub(super) earlier: Option<Earlier>,
    forms: ByForm<Parts>,
    pub(super) fillers: Fillers,
}

impl Rules {
    /// Without a policy, it has every rule.
    pub fn new(target: Target, policy: Option<&Policy>, replays: bool) -> Rules {
        let is_wanted = |rule: &Rule| policy.is_none_or(|policy| rule.is_reported(policy, replays));
        let list: Vec<_> = RULES.iter().filter(|rule| (rule.on)(target) && is_wanted(rule)).collect();
        let alive = |limit: fn(Elapsed) -> u8| {
            std::array::from_fn(|count| select(&list, |rule| count < usize::from(limit(rule.lasts))))
        };
        Rules {
            unlinked: select(&list, |rule| !rule.is_linked),
            lasting: select(&list, |rule| rule.lasts.wait_states > BRIEF),
            after_scalar_write: select(&list, |rule| rule.producer.touch.is_some_and(|it| it.is_scalar_write())),
            ended_by_salu: select(&list, |rule| rule.ends_when_salu_reads),
            alive: [alive(|it| it.wait_states), alive(|it| it.valus), alive(|it| it.transcendentals)],
            earlier: list.iter().find_map(|rule| rule.after),
            forms: ByForm::default(),
            fillers: Fillers::new(target),
            list,
        }
    }

    #[inline]
    pub(super) fn parts(&self, step: Step) -> Parts {
        let admits = |side: &Side| side.admits_form(step);
        self.forms.get(step, || Parts {
            produces: select(&self.list, |rule| admits(&rule.producer)),
            consumes: select(&self.list, |rule| admits(&rule.consumer)),
            clears: select(&self.list, |rule| rule.cleared_by.iter().any(admits)),
        })
    }

    #[inline]
    pub(super) fn alive_after(&self, elapsed: Elapsed) -> RuleSet {
        let [wait_states, valus, transcendentals] = &self.alive;
        wait_states[usize::from(elapsed.wait_states)]
            & valus[usize::from(elapsed.valus)]
            & transcendentals[usize::from(elapsed.transcendentals)]
    }
}

pub(super) fn select(rules: &[&Rule], test: impl Fn(&Rule) -> bool) -> RuleSet {
    rules.iter().enumerate().fold(0, |set, (position, rule)| set | RuleSet::from(test(rule)) << position)
}

#[cfg(test)]
mod tests {
    use super::*;
    use gcn_isa::{Processor, TargetId, WaveSize};

    #[test]
    fn each_target_fits_the_limits_of_the_analysis() {
        for processor in Processor::all() {
            for wave_size in [WaveSize::Wave32, WaveSize::Wave64] {
                let target = Target { wave_size, ..Target::new(TargetId::new(processor)) };
                let rules: Vec<_> = RULES.iter().filter(|rule| (rule.on)(target)).collect();
                assert!(rules.len() <= RuleSet::BITS as usize, "{processor} has {} rules", rules.len());
                let histories: Vec<_> = rules.iter().filter_map(|rule| rule.after).collect();
                let is_one_kind = |[a, b]: &[Earlier; 2]| std::mem::discriminant(a) == std::mem::discriminant(b);
                assert!(histories.array_windows().all(is_one_kind), "{processor}");
            }
        }
    }
}
