//! The registers that a kernel and the functions it calls use, against those that it is given.

use super::{ACCUM_OFFSET, DECLARED_HERE, SGPR_COUNT, SHIFT_LAST_VGPR, VGPR_COUNT};
use crate::body::{Body, Step};
use crate::kinds::Kinds;
use crate::places::Places;
use crate::{Address, Finding, Launch, PcUse, Site, pc_use};
use gcn_hsa::resources::extra_sgprs;
use gcn_isa::{Decoder, Feature, Generation, Name, Processor, Setting, Target};

/// What is counted of a function.
#[derive(Clone, Copy)]
enum Tally {
    Vgprs,
    Agprs,
    Sgprs,
    /// The SGPRs after the numbered ones that VCC and flat scratch take.
    ExtraSgprs,
    /// Up to the last VGPR that is the count of a 64-bit shift.
    ShiftVgprs,
}

const TALLIES: usize = 5;

/// A count, and the first instruction that needs so many.
#[derive(Clone, Copy, Default)]
struct Peak {
    count: u32,
    at: Option<Address>,
}

#[derive(Clone, Default)]
pub(crate) struct Usage {
    peaks: [Peak; TALLIES],
    callees: Vec<Address>,
    multiplies_matrices: bool,
}

impl Usage {
    pub fn of(body: &Body) -> Usage {
        let processor = body.processor();
        let numbered = Places::new(0, processor.sgpr_count() as u16);
        let flat_scratch = Places::new(numbered.end, if processor.generation() <= Generation::Gfx9 { 2 } else { 0 });
        let has_shift_bug = processor.has(Feature::Cdna2) && !processor.has(Feature::Cdna3);
        let mut usage = Usage::default();
        for step in body.reached().iter().flat_map(|&block| body.steps(block)) {
            let mut raise = |tally: Tally, count: u32| {
                if count > usage.peaks[tally as usize].count {
                    let at = Some(body.function.address(body.graph.instructions[step.index].offset));
                    usage.peaks[tally as usize] = Peak { count, at };
                }
            };
            for places in step.uses.iter().map(|it| it.places) {
                match places.start {
                    start if start >= Places::AGPR.start => {
                        raise(Tally::Agprs, (places.end - Places::AGPR.start).into())
                    }
                    start if start >= Places::VGPR.start => {
                        raise(Tally::Vgprs, (places.end - Places::VGPR.start).into())
                    }
                    start if start < numbered.end => raise(Tally::Sgprs, places.end.min(numbered.end).into()),
                    _ if places.overlaps(Places::VCC) => raise(Tally::ExtraSgprs, Places::VCC.count().into()),
                    _ if places.overlaps(flat_scratch) => {
                        raise(Tally::ExtraSgprs, extra_sgprs(processor, true, true, false))
                    }
                    _ => {}
                }
            }
            if has_shift_bug && let Some(count) = shift_count(step) {
                raise(Tally::ShiftVgprs, (count.end - Places::VGPR.start).into());
            }
            usage.multiplies_matrices |= step.is(Kinds::MATRIX);
            if step.is(Kinds::TRANSFER) {
                usage.callees.extend(callee(body, step));
            }
        }
        usage
    }

    fn get(&self, tally: Tally) -> Peak {
        self.peaks[tally as usize]
    }
}

fn shift_count(step: Step) -> Option<Places> {
    let count = step.uses.iter().find(|it| it.operand == Name::Src0 && Places::VGPR.overlaps(it.places))?;
    let is_shift = || matches!(step.instruction.mnemonic(), "v_lshlrev_b64" | "v_lshrrev_b64" | "v_ashrrev_i64");
    (count.places.end.is_multiple_of(8) && is_shift()).then_some(count.places)
}

fn callee(body: &Body, transfer: Step) -> Option<Address> {
    let (function, placed) = (body.function, &body.graph.instructions[transfer.index]);
    let Some(source) = body.address_source(transfer).map(|source| &body.graph.instructions[source.index]) else {
        return Some(function.address(body.direct_target(placed)?.try_into().ok()?));
    };
    let Some(PcUse::Address(address)) = pc_use(Decoder::new(function.target), function.code, source) else {
        return None;
    };
    let carrier = address.carriers.first()?.offset;
    let Some(patch) = function.patch_in(carrier..carrier + 8) else {
        return Some(function.address(address.target.try_into().ok()?));
    };
    // The relocation counts from its own place, and the code from the end of `s_getpc_b64`.
    let target = patch.target?;
    Some(Address { offset: target.offset.checked_sub((patch.offset - source.end()) as u64)?, ..target })
}

/// Raises each function's counts to those of all that it can call. `starts` has their addresses, in order.
pub(crate) fn include_callees(usages: &mut [Usage], starts: &[Address]) {
    let mut callers = vec![Vec::new(); usages.len()];
    for (caller, usage) in usages.iter().enumerate() {
        usage
            .callees
            .iter()
            .filter_map(|it| starts.binary_search(it).ok())
            .for_each(|callee| callers[callee].push(caller));
    }
    for tally in 0..TALLIES {
        // Starting from the largest count, each function is raised at most once.
        let mut due: Vec<_> = (0..usages.len()).filter(|&function| !callers[function].is_empty()).collect();
        due.sort_by_key(|&function| usages[function].peaks[tally].count);
        while let Some(callee) = due.pop() {
            let peak = usages[callee].peaks[tally];
            for &caller in &callers[callee] {
                if usages[caller].peaks[tally].count < peak.count {
                    usages[caller].peaks[tally] = peak;
                    due.push(caller);
                }
            }
        }
    }
}

pub(crate) fn check(usage: &Usage, launch: &Launch, target: Target, site: impl Fn(Address) -> Site) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut report = |rule, peak: Peak, message, fix| {
        let finding = peak.at.map(|at| Finding::new(rule, site(at), message, fix));
        findings.extend(finding.map(|finding| finding.because(launch.site(), DECLARED_HERE)));
    };
    let raise = |descriptor: &str, header: &str, count: u32| match launch.is_descriptor {
        true => format!("raise `.amdhsa_{descriptor}` to {count}"),
        false => format!("raise `{header}` to cover {count} registers"),
    };
    let raise_vgprs = |count| raise("next_free_vgpr", "granulated_workitem_vgpr_count", count);
    let (vgprs, agprs, shift) = (usage.get(Tally::Vgprs), usage.get(Tally::Agprs), usage.get(Tally::ShiftVgprs));
    let given = launch.resources.vgprs.unwrap_or(u64::MAX);
    let offset = launch.accum_offset.unwrap_or(0);

    if u64::from(vgprs.count) > given {
        let message = format!("`v{}` is beyond the {given} VGPRs that the kernel is given", vgprs.count - 1);
        report(VGPR_COUNT, vgprs, message, raise_vgprs(vgprs.count));
    } else if u64::from(offset + agprs.count) > given && agprs.count > 0 {
        let message = format!(
            "`a{}` is beyond the {} AGPRs that the kernel is given",
            agprs.count - 1,
            given.saturating_sub(offset.into())
        );
        report(VGPR_COUNT, agprs, message, raise_vgprs(offset + agprs.count));
    } else if shift.count > 0 && (u64::from(shift.count) == given || shift.count == 256) {
        let message = format!("gfx90a misreads the count of a 64-bit shift from `v{}`, the last VGPR", shift.count - 1);
        report(SHIFT_LAST_VGPR, shift, message, "keep the count in another register".into());
    }
    // Some matrix kernels put their sums above the offset and name them as VGPRs throughout, which works.
    let has_own_layout = usage.multiplies_matrices && agprs.count == 0;
    if launch.accum_offset.is_some() && vgprs.count > offset && !has_own_layout {
        let message = format!("`v{}` is among the AGPRs, which start at {offset}", vgprs.count - 1);
        report(
            ACCUM_OFFSET,
            vgprs,
            message,
            format!("raise `.amdhsa_accum_offset` to {}", vgprs.count.next_multiple_of(4)),
        );
    }

    let sgprs = usage.get(Tally::Sgprs);
    let extra = reserved_sgprs(usage, target.processor(), target.id.xnack);
    if let Some(given) = launch.resources.sgprs.filter(|&given| u64::from(sgprs.count + extra) > given) {
        let last = sgprs.count.saturating_sub(1);
        let message = match extra {
            0 => format!("`s{last}` is beyond the {given} SGPRs that the kernel is given"),
            _ => format!(
                "`s{last}` is beyond the {given} SGPRs that the kernel is given, of which VCC and its kin take {extra}"
            ),
        };
        let fix = match launch.is_descriptor {
            true if extra > 0 => {
                format!("raise `.amdhsa_next_free_sgpr` to {}, and reserve what the code uses", sgprs.count)
            }
            true => raise("next_free_sgpr", "", sgprs.count),
            false => raise("", "granulated_wavefront_sgpr_count", sgprs.count + extra),
        };
        report(SGPR_COUNT, sgprs, message, fix);
    }
    findings
}

/// Only what is sure to be in use counts, since the descriptor does not say what was reserved.
fn reserved_sgprs(usage: &Usage, processor: Processor, xnack: Setting) -> u32 {
    let for_xnack = if xnack == Setting::On { extra_sgprs(processor, false, false, true) } else { 0 };
    usage.get(Tally::ExtraSgprs).count.max(for_xnack)
}
