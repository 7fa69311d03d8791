//! Accesses past the LDS that a kernel is given.
//!
//! Upper bounds prove nothing: no work-item need reach one, and EXEC or a branch may keep out those that would. So a
//! finding rests on a lower bound, which holds for any lane that runs. If that of all work-items is too low, the
//! addresses are worked out again for a few that are sure to come to the access.

use crate::report::finding::{Finding, Site};
use crate::rules::name::RuleName;
use crate::rules::policy::Class;
use crate::setting::addresses::{Addresses, Region, Span, WorkItems};
use crate::setting::context::Context;
use crate::setting::declared::{Declared, DynamicLds};
use crate::setting::variance::steps_of_some_waves;
use gcn_flow::{Address, Kinds, Needs, Step};
use gcn_hsa::metadata::Figure;
use gcn_isa::{Flags, Name};
use std::cell::OnceCell;
use std::cmp::Reverse;

const NO_LDS: &str = "the kernel is given no LDS";
const ADVICE_IN_BLOCK: &str = "declare it with `.lds`, or add `lds=dynamic` to `.gcn_kernel` if the launch adds it";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// Each lane that runs it starts past the end.
    Starts,
    /// Each such lane ends past it.
    Ends,
    /// One work-item ends past it, and another stays inside.
    Straddles,
    /// One work-item ends past it.
    Leaves,
    /// Only the upper bound is past it.
    MayLeave,
}

struct Excess {
    step: usize,
    reach: Reach,
    /// The least address, as far as that is known.
    start: u64,
    /// The bytes of LDS that it needs, if that is known.
    end: Option<u64>,
}

/// The addresses of the first and the last work-items.
struct Samples {
    addresses: Vec<Addresses>,
    /// By step: not every wave need run it.
    is_parted: Vec<bool>,
}

impl Samples {
    fn take(context: &Context, kernel: &Declared) -> Option<Samples> {
        let size = kernel.required_size()?;
        let lanes = context.body.function.target.wave_size.lanes();
        let last = size.iter().product::<u32>() - 1;
        let is_parted = steps_of_some_waves(context.body, kernel)?;
        // What `v_readfirstlane_b32` gives is known only for a whole wave.
        let samples = [WorkItems::One(0), WorkItems::One(last), WorkItems::Wave(0), WorkItems::Wave(last / lanes)];
        let addresses = samples.map(|items| Addresses::find(context.body, Some(kernel), items)).into();
        Some(Samples { addresses, is_parted })
    }

    /// One span of a step, for each sample that is sure to run it.
    fn spans(&self, index: usize, which: usize) -> impl Iterator<Item = Span> + Clone {
        let runs = move |it: &&Addresses| !self.is_parted[index] && it.has_all_lanes(index);
        self.addresses.iter().filter(runs).filter_map(move |it| Some(it.of(index)?.1[which])).filter(is_positive)
    }
}

/// A register with a negative number can bring a large offset back.
fn is_positive(span: &Span) -> bool {
    span.start.high >> 31 == 0
}

struct LdsCheck<'c> {
    context: &'c Context<'c>,
    kernel: &'c Declared<'c>,
    size: u64,
    samples: OnceCell<Option<Samples>>,
}

impl LdsCheck<'_> {
    /// The bytes from a span's start that are sure to be reached: by any lane, and by a wave with all its lanes.
    fn sure_sizes(&self, step: Step, span: Span) -> (u64, u64) {
        let size = u64::from(span.size);
        if step.operand(Name::Addr).or(step.operand(Name::LdsAddress)).is_some() {
            return (size, size);
        }
        // M0 has the address of the first lane.
        let lanes = self.context.body.function.target.wave_size.lanes();
        let is_by_lane = step.is(Kinds::VMEM) || step.op().has(Flags::BY_LANE);
        let has_whole_waves = self.kernel.workgroup_size().is_some_and(|items| items % lanes == 0);
        (1, if is_by_lane && has_whole_waves { size - size / u64::from(lanes) + 1 } else { 1 })
    }

    fn excess(&self, step: Step, which: usize, span: Span) -> Option<Excess> {
        let start = if is_positive(&span) { u64::from(span.start.low) } else { 0 };
        let bound = u64::from(span.start.high) + u64::from(span.size);
        let end = (is_positive(&span) && !span.start.is_loose).then_some(bound);
        let excess = |reach, end| Some(Excess { step: step.index, reach, start, end });
        let (by_any, by_all) = self.sure_sizes(step, span);
        if start >= self.size {
            return excess(Reach::Starts, end);
        }
        if !is_positive(&span) || bound <= self.size {
            return None;
        }
        if start + by_any > self.size {
            return excess(Reach::Ends, end);
        }
        if let Some(samples) = self.samples.get_or_init(|| Samples::take(self.context, self.kernel)) {
            let mut spans = samples.spans(step.index, which);
            let furthest = spans.clone().map(|it| u64::from(it.start.low)).max();
            if let Some(furthest) = furthest.filter(|furthest| furthest + by_all > self.size) {
                let has_inside = spans.any(|it| u64::from(it.start.high) + u64::from(it.size) <= self.size);
                let reach = if has_inside && furthest >= self.size { Reach::Straddles } else { Reach::Leaves };
                return excess(reach, Some(furthest + u64::from(span.size)));
            }
        }
        excess(Reach::MayLeave, Some(end?))
    }

    fn class(&self, excess: &Excess) -> Class {
        let is_past_all = excess.start >= self.kernel.processor.lds_bytes_per_workgroup().into();
        // Compiled code that counts on the launch for LDS starts behind its own, and never runs from that into it.
        let may_be_dynamic =
            self.kernel.dynamic_lds() == DynamicLds::Possible && excess.reach != Reach::Straddles && !is_past_all;
        Class::strict_if(excess.reach == Reach::MayLeave || may_be_dynamic)
    }

    fn describe(&self, excess: &Excess, needed: Option<u64>) -> Finding {
        let (size, kernel) = (self.size, self.kernel);
        let verb = if excess.reach == Reach::MayLeave { "may reach" } else { "reaches" };
        let message = match excess.reach {
            _ if size == 0 => NO_LDS.to_owned(),
            Reach::Starts => format!("this starts at byte {}, past the end of the {size} bytes of LDS", excess.start),
            _ => format!("this {verb} past the end of the {size} bytes of LDS"),
        };
        let finding = self.context.finding(RuleName::LDS_SIZE, excess.step, message).of_class(self.class(excess));
        let finding = kernel.blame(finding);
        let most = u64::from(kernel.processor.lds_bytes_per_workgroup());
        match needed {
            _ if needed.unwrap_or(excess.start + 1) > most => {
                finding.advising(&format!("correct the address; a workgroup has at most {most} bytes"))
            }
            Some(end) => kernel.resize(finding, Figure::LdsBytes, end).advising(", unless the launch adds that much"),
            None if kernel.is_block() => finding.advising(ADVICE_IN_BLOCK),
            None => finding.advising("give its size in `.amdhsa_group_segment_fixed_size`, unless the launch adds it"),
        }
    }
}

/// One finding, at the access that is known to start furthest. A block gets one for each, as a comment may allow some.
pub(crate) fn check(context: &Context) -> Vec<Finding> {
    let Some(kernel) = context.kernel else { return Vec::new() };
    if !context.may_want(RuleName::LDS_SIZE) {
        return Vec::new();
    }
    let size = match kernel.dynamic_lds() {
        DynamicLds::Stated => kernel.processor.lds_bytes_per_workgroup(),
        DynamicLds::Possible | DynamicLds::None => kernel.launch.lds_bytes,
    };
    let check = LdsCheck { context, kernel, size: size.into(), samples: OnceCell::new() };
    let mut excesses = Vec::new();
    for step in context.body.covered_steps().filter(|step| step.is(Kinds::DS | Kinds::VMEM)) {
        let Some(&(Region::Lds, spans)) = context.addresses().of(step.index) else { continue };
        let both = [0, 1].into_iter().filter_map(|which| check.excess(step, which, spans[which]));
        excesses.extend(both.min_by_key(|it| (check.class(it), Reverse((it.start, it.end)))));
    }
    if !kernel.is_block() {
        let worst = excesses.iter().min_by_key(|it| (check.class(it), Reverse(it.start), it.step));
        return Vec::from_iter(worst.map(|it| check.describe(it, it.end)));
    }
    let most = u64::from(kernel.processor.lds_bytes_per_workgroup());
    let sure = excesses.iter().filter(|it| check.class(it) == Class::Usual);
    let needed = sure.filter_map(|it| it.end).filter(|&end| end <= most).max();
    excesses.iter().map(|it| check.describe(it, it.end.map(|end| end.max(needed.unwrap_or(0))))).collect()
}

/// A block with no LDS whose callee uses some. The addresses in a callee are not known.
pub(crate) fn check_callees(needs: &Needs, kernel: &Declared, site: impl Fn(Address) -> Site) -> Option<Finding> {
    let at = needs.lds.at?;
    let has_lds = kernel.launch.lds_bytes > 0 || kernel.dynamic_lds() != DynamicLds::None;
    if !kernel.is_block() || has_lds || kernel.kernel.has_code_at(at) {
        return None;
    }
    Some(kernel.blame(Finding::new(RuleName::LDS_SIZE, site(at), NO_LDS).advising(ADVICE_IN_BLOCK)))
}
