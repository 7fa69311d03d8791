//! Lanes that a wave does not have.

use crate::report::finding::Finding;
use crate::rules::name::RuleName;
use crate::setting::context::Context;
use gcn_flow::{Kinds, PlaceSet, Step, Value, visit_values};
use gcn_isa::{Name, Op, OperandValue, WaveSize};
use std::collections::BTreeMap;

const LANE_RANGE: RuleName = RuleName("lane-range");

/// A permutation through LDS counts bytes.
const BYTES_PER_LANE: u32 = 4;

pub(crate) fn check(context: &Context) -> Vec<Finding> {
    let body = context.body;
    if !body.has(Kinds::SELECTS_LANE) || !context.may_want(LANE_RANGE) {
        return Vec::new();
    }
    let wave_size = context.wave_size.unwrap_or(WaveSize::Wave64);
    // By step, the least lane that it can name.
    let mut named = BTreeMap::new();
    let mut asked = PlaceSet::EMPTY;
    for step in body.covered_steps().filter(|step| step.is(Kinds::SELECTS_LANE)) {
        let Some(selector) = selector(step, wave_size) else { continue };
        match step.operand(selector) {
            Some(places) => asked.set(places, true),
            None => named.extend(constant(step, selector).map(|lane| (step.index, lane))),
        }
    }
    if asked != PlaceSet::EMPTY {
        visit_values(body, asked, context.at_entry(), |step, known| {
            if step.is(Kinds::SELECTS_LANE)
                && let Some(places) = selector(step, wave_size).and_then(|name| step.operand(name))
            {
                let lane = least_lane(step, known.get(places.start));
                let furthest = named.entry(step.index).or_insert(lane);
                *furthest = lane.max(*furthest);
            }
        });
    }
    let lanes = wave_size.lanes();
    let mut findings = Vec::new();
    for (index, lane) in named.into_iter().filter(|&(_, lane)| lane >= lanes) {
        let message = format!("lane {} is beyond a wave of {lanes}", lane as i32);
        let advice = format!("the hardware takes lane {} for it; the last is {}", lane % lanes, lanes - 1);
        findings.push(context.finding(LANE_RANGE, index, message).advising(&advice));
    }
    if wave_size == WaveSize::Wave32 {
        for step in body.covered_steps().filter(|step| step.is(Kinds::SELECTS_LANE) && swaps_halves(*step)) {
            let message = "a wave of 32 has no upper 32 lanes to swap with, so this does nothing";
            findings.push(context.finding(LANE_RANGE, step.index, message).advising("leave it out in waves of 32"));
        }
    }
    findings
}

fn swaps_halves(step: Step) -> bool {
    step.op() == Op::VPermlane64B32
}

/// The operand that names a lane. A permutation may wrap on purpose, which in a wave of 64 is all that it can mean.
fn selector(step: Step, wave_size: WaveSize) -> Option<Name> {
    match step.is(Kinds::DS) {
        true if wave_size == WaveSize::Wave32 => Some(Name::Addr),
        false if !swaps_halves(step) => Some(Name::Src1),
        _ => None,
    }
}

fn constant(step: Step, name: Name) -> Option<u32> {
    match step.instruction.operands().find(|it| it.name == name)?.value {
        OperandValue::Immediate(value) => Some(value as u32),
        OperandValue::Literal(value) => Some(value as u32),
        _ => None,
    }
}

fn least_lane(step: Step, selector: Value) -> u32 {
    if !step.is(Kinds::DS) {
        return selector.low;
    }
    // The same lane for all is no rotation.
    let offset = step.field(Name::Offset).unwrap_or(0) as u32;
    selector.as_constant().map_or(0, |address| address.wrapping_add(offset) / BYTES_PER_LANE)
}
