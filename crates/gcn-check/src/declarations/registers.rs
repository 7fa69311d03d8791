//! The registers that a kernel and the functions it calls use, against those that it is given.

use crate::report::finding::{Edit, Finding, Site, plural};
use crate::rules::name::RuleName;
use crate::rules::policy::Class;
use crate::setting::declared::Declared;
use gcn_flow::{Address, Needs, Peak};
use gcn_hsa::metadata::Figure;
use gcn_hsa::resources::{Demand, SGPR_GRANULE, extra_sgprs, total_vgprs};
use gcn_isa::Setting;

const SHIFT_LAST_VGPR: RuleName = RuleName("shift-last-vgpr");
const SPARE_REGISTERS: RuleName = RuleName("spare-registers");

fn set_vgprs(kernel: &Declared, count: u32) -> Edit {
    let (field, value) = kernel.launch.vgpr_setting(count);
    kernel.set(field, value)
}

fn set_sgprs(kernel: &Declared, numbered: u32, extra: u32) -> Edit {
    let (field, value) = kernel.launch.sgpr_setting(numbered, extra);
    kernel.set(field, value)
}

pub(crate) fn check(needs: &Needs, kernel: &Declared, xnack: Setting, site: impl Fn(Address) -> Site) -> Vec<Finding> {
    let mut findings = Vec::new();
    let finding = |rule, peak: Peak, message: String| Some(kernel.blame(Finding::new(rule, site(peak.at?), message)));
    let Needs { vgprs, agprs, sgprs, shift_vgprs: shift, .. } = *needs;
    let (given, offset) = (kernel.launch.vgprs, kernel.launch.accum_offset.unwrap_or(0));

    if vgprs.count > given {
        let message = format!("`v{}` is beyond the {given} VGPRs that the kernel is given", vgprs.count - 1);
        findings.extend(
            finding(RuleName::VGPR_COUNT, vgprs, message).map(|it| it.with_edit(set_vgprs(kernel, vgprs.count), None)),
        );
    } else if offset + agprs.count > given && agprs.count > 0 {
        let message = format!(
            "`a{}` is beyond the {} AGPRs that the kernel is given",
            agprs.count - 1,
            given.saturating_sub(offset)
        );
        let edit = set_vgprs(kernel, offset + agprs.count);
        findings.extend(finding(RuleName::VGPR_COUNT, agprs, message).map(|it| it.with_edit(edit, None)));
    } else if shift.count > 0 && (shift.count == given || shift.count == 256) {
        let message = format!("gfx90a misreads the count of a 64-bit shift from `v{}`, the last VGPR", shift.count - 1);
        findings.extend(
            finding(SHIFT_LAST_VGPR, shift, message).map(|it| it.advising("keep the count in another register")),
        );
    }
    // Some matrix kernels put their sums above the offset and name them as VGPRs throughout, which works.
    let has_own_layout = needs.matrices.count > 0 && agprs.count == 0;
    // A block's offset follows its count.
    let only_follows = kernel.is_block() && vgprs.count > given;
    if kernel.launch.accum_offset.is_some() && vgprs.count > offset && !has_own_layout && !only_follows {
        let message = format!("`v{}` is among the AGPRs, which start at {offset}", vgprs.count - 1);
        let offset = vgprs.count.next_multiple_of(4);
        let more = (offset + agprs.count > given).then(|| set_vgprs(kernel, offset + agprs.count));
        let edits = [kernel.set(".amdhsa_accum_offset", offset)].into_iter().chain(more);
        findings.extend(finding(RuleName::ACCUM_OFFSET, vgprs, message).map(|it| it.setting(edits)));
    }

    // Only what is sure to be in use counts, since the descriptor does not say what was reserved.
    let has_flat_scratch = needs.flat_scratch.count > 0;
    let for_code =
        if has_flat_scratch { extra_sgprs(kernel.processor, true, true, false) } else { 2 * needs.vcc.count };
    let extra = for_code.max(if xnack == Setting::On { extra_sgprs(kernel.processor, false, false, true) } else { 0 });
    if let Some(given) = kernel.counted_sgprs().filter(|&given| sgprs.count + extra > given) {
        let kin = if extra > 0 { format!(", of which VCC and its kin take {extra}") } else { String::new() };
        let message =
            format!("`s{}` is beyond the {given} SGPRs that the kernel is given{kin}", sgprs.count.saturating_sub(1));
        let reserved =
            [(".amdhsa_reserve_vcc", needs.vcc.count > 0), (".amdhsa_reserve_flat_scratch", has_flat_scratch)];
        let reserved = reserved.into_iter().filter(|&(field, is_used)| is_used && kernel.has_field(field));
        let edits = [set_sgprs(kernel, sgprs.count, extra)]
            .into_iter()
            .chain(reserved.map(|(field, _)| kernel.set(field, 1_u8)));
        findings.extend(finding(RuleName::SGPR_COUNT, sgprs, message).map(|it| it.setting(edits)));
    }
    findings.extend(spare(needs, kernel, xnack));
    findings
}

/// Registers that the code does not use, if fewer would let more waves run.
fn spare(needs: &Needs, kernel: &Declared, xnack: Setting) -> Option<Finding> {
    let processor = kernel.processor;
    let own = needs.vgprs.count.max(kernel.inputs.vgprs().into())
        + u32::from(needs.shift_vgprs.count == needs.vgprs.count && needs.shift_vgprs.count > 0);
    let vgprs = total_vgprs(processor, needs.agprs.count.into(), own.into()) as u32;
    let numbered = needs.sgprs.count.max(kernel.inputs.sgprs.into());
    let extra = extra_sgprs(processor, true, true, matches!(xnack, Setting::On | Setting::Any));
    let demand = kernel.demand();
    let waves = |vgprs, sgprs| Demand { vgprs, sgprs, ..demand.clone() }.occupancy().waves_per_simd;
    let fewest_vgprs = vgprs.min(demand.vgprs);
    let fewest_sgprs = (numbered + extra).next_multiple_of(SGPR_GRANULE).min(demand.sgprs);
    let now = demand.occupancy().waves_per_simd;
    let best = waves(fewest_vgprs, fewest_sgprs);
    if best <= now || needs.unknown_code.count + needs.indexing.count > 0 {
        return None;
    }
    let message = format!(
        "with only the registers that it uses, `{}` could run {} on a SIMD, not {now}",
        kernel.name,
        plural(best, "wave")
    );
    let mut edits = Vec::new();
    if waves(demand.vgprs, fewest_sgprs) < best {
        edits.push(set_vgprs(kernel, vgprs));
        edits.extend(kernel.launch.accum_offset.map(|_| kernel.set(".amdhsa_accum_offset", own.next_multiple_of(4))));
        edits.extend(kernel.set_figure(Figure::Vgprs, vgprs.into()));
    }
    if waves(fewest_vgprs, demand.sgprs) < best {
        edits.push(set_sgprs(kernel, numbered, extra));
        edits.extend(kernel.set_figure(Figure::Sgprs, (numbered + extra).into()));
    }
    let finding = Finding::new(SPARE_REGISTERS, kernel.site(), message).of_class(Class::Performance);
    Some(finding.setting(edits))
}
