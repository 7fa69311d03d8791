//! IDs that share a register, and are used as if they had one each.

use crate::report::finding::Finding;
use crate::rules::name::RuleName;
use crate::setting::addresses::element_size;
use crate::setting::context::Context;
use crate::setting::declared::Declared;
use gcn_flow::{Body, Kinds, Mixture, Mixtures, Packing, Places, Step, Use, addresses_scratch, visit_mixtures};
use gcn_hsa::InputKind;
use gcn_hsa::resources::Demand;
use gcn_isa::{DataType, Family, Generation, Name, Portion, Relation};
use std::collections::BTreeMap;

const PACKED_ID: RuleName = RuleName("packed-id");

struct PackedIds {
    packing: Packing,
    what: &'static str,
    advice: &'static str,
}

/// Every register of a kernel that has more than one ID.
fn packed_ids(kernel: &Declared, body: &Body) -> Vec<PackedIds> {
    let mut all = Vec::new();
    all.extend(work_item_ids(kernel));
    if kernel.processor.generation() >= Generation::Gfx12 && kernel.inputs.sgpr(InputKind::WorkgroupIdZ).is_some() {
        all.push(workgroup_ids(Places::WORKGROUP_ID_YZ.start, None));
        if let Some(block) = &kernel.kernel.block
            && let Some(places) = block.packed_workgroup_ids
        {
            let entry = body.steps(0..body.len()).take_while(|step| body.address(step.index) < block.body);
            let filled_by = entry.filter(|step| step.writes(places)).last();
            all.extend(filled_by.map(|step| workgroup_ids(places.start, Some(step.index))));
        }
    }
    all
}

fn work_item_ids(kernel: &Declared) -> Option<PackedIds> {
    let mut fields = [0; 3];
    for (dimension, field) in fields.iter_mut().enumerate().take(kernel.inputs.dimensions.0.into()) {
        let size = kernel.size_in(dimension).unwrap_or(Demand::MAX_WORKGROUP_SIZE).min(Demand::MAX_WORKGROUP_SIZE);
        *field = (size.next_power_of_two() - 1) << (10 * dimension);
    }
    if !kernel.inputs.is_packed || fields[1] | fields[2] == 0 {
        return None;
    }
    // Even if x is always 0, the others are not where a number starts.
    fields[0] |= 1;
    Some(PackedIds {
        packing: Packing { place: Places::VGPR.start, fields, written_by: None },
        what: "the work-item's IDs",
        advice: "take one out first with `v_bfe_u32`: x is at bit 0, y at bit 10 and z at bit 20, in 10 bits each",
    })
}

fn workgroup_ids(place: u16, written_by: Option<usize>) -> PackedIds {
    PackedIds {
        packing: Packing { place, fields: [0xffff, 0xffff_0000, 0], written_by },
        what: "the workgroup's y and z",
        advice: "take one out first: y with `s_and_b32` and 0xffff, or z with `s_lshr_b32` by 16",
    }
}

pub(crate) fn check(context: &Context) -> Vec<Finding> {
    let Some(kernel) = context.kernel else { return Vec::new() };
    if !context.may_want(PACKED_ID) {
        return Vec::new();
    }
    let ids = packed_ids(kernel, context.body);
    let packings: Vec<_> = ids.iter().map(|it| it.packing).collect();
    // By the step that should have unpacked: the packing, and a step whose outcome shows that it did not.
    let mut faults = BTreeMap::new();
    visit_mixtures(context.body, &packings, |step, mixtures| {
        for operand in step.uses.iter().filter(|it| it.reads) {
            if let Some(mixture) = used_whole(step, operand, mixtures) {
                faults.entry(mixture.first_use.unwrap_or(step.index)).or_insert((mixture.packing, step.index));
            }
        }
    });
    let mut findings = Vec::new();
    for (index, (packing, user)) in faults {
        let PackedIds { what, advice, .. } = ids[packing];
        let message = format!("{what} share a register, which this uses without unpacking");
        let finding = context.finding(PACKED_ID, index, message).advising(advice);
        findings.push(if user == index {
            finding
        } else {
            finding.because(context.site(user), "the result is used here")
        });
    }
    findings
}

/// The mixture in an operand, if more than one of its fields decides what the step does.
fn used_whole(step: Step, operand: &Use, mixtures: &Mixtures) -> Option<Mixture> {
    let mixture = operand.places.iter().find_map(|place| mixtures.get(place))?;
    if operand.portion != Portion::Whole {
        None
    } else if step.is(Kinds::VMEM | Kinds::DS | Kinds::SMEM) {
        used_by_memory(step, operand, mixture)
    } else if reads_whole_number(step, operand, mixture) {
        Some(mixture)
    } else {
        None
    }
}

fn used_by_memory(step: Step, operand: &Use, mixture: Mixture) -> Option<Mixture> {
    let is_at_fixed_offset = step.is(Kinds::BUFFER) && step.operand(Name::Vaddr).is_none();
    let is_spill = addresses_scratch(step) || is_at_fixed_offset;
    // Compilers let any register stand in for a part of a vector that has no value.
    let may_be_filler = operand.places.count() > 1 && mixture.first_use.is_none();
    match operand.operand {
        _ if step.is(Kinds::IMAGE | Kinds::SELECTS_LANE) => None,
        // The prologue of gfx1250 prefetches from wherever `v0` points.
        _ if step.family() == Family::Prefetch => None,
        Name::Vaddr | Name::Addr | Name::Saddr | Name::Sbase | Name::Soffset | Name::LdsAddress => Some(mixture),
        _ if is_spill || may_be_filler || step.family() == Family::PermuteLanes => None,
        Name::Vdata | Name::Data0 | Name::Data1 => mixture.within(u32::MAX >> (32 - 8 * element_size(step).min(4))),
        _ => None,
    }
}

fn reads_whole_number(step: Step, operand: &Use, mixture: Mixture) -> bool {
    let op = step.op_of(operand);
    let is_on_words = matches!(op.source_type(), Some(DataType::U32 | DataType::I32));
    if !is_on_words || step.field(Name::Src0Sel).is_some() {
        return false;
    }
    match op.family() {
        Family::Compare(relation) => compares_several_fields(step, relation, mixture),
        Family::Convert => op.result_type().is_some_and(DataType::is_float),
        Family::Min | Family::Max | Family::AddMin | Family::AddMax | Family::MultiplyHigh => true,
        _ => false,
    }
}

fn compares_several_fields(step: Step, relation: Relation, mixture: Mixture) -> bool {
    let Some(constant) = step.instruction.sources().find_map(|it| it.constant) else { return true };
    let constant = constant as u32;
    let asks_for_all_zero = constant == 0 && matches!(relation, Relation::Equal | Relation::Unequal);
    let edges = [constant, constant.wrapping_add(1)];
    let asks_for_last_field =
        edges.iter().any(|&edge| edge != 0 && edge.trailing_zeros() >= mixture.last_field_start());
    !asks_for_all_zero && !asks_for_last_field
}
