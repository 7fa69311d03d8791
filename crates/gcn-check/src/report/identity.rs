//! What a baseline knows each finding by.

use super::finding::{Edit, Finding};
use crate::rules::name::RuleName;
use crate::rules::policy::{Class, Policy};
use gcn_diagnostic::Identity;
use gcn_flow::{Body, Kinds, Role};
use gcn_isa::{Flags, TargetId};
use std::collections::BTreeSet;

/// For a finding that the rules made in `body`.
pub(crate) fn in_code(finding: &Finding, body: &Body) -> Identity {
    let target = body.function.target.id;
    let site = finding.site.as_ref().and_then(|site| body.step_at(site.address));
    let cause = finding.cause.as_ref().and_then(|(cause, _)| body.step_at(cause.address));
    let blames_launch_record = finding.cause.is_some() && cause.is_none();
    let Some(site) = site.filter(|_| !blames_launch_record) else {
        return of_declaration(finding, target, body.function.name);
    };
    // A subroutine is checked with each of its callers. Which of them comes first, or is selected, must not count.
    let owner = match cause {
        Some(cause) if body.owner(cause).role == Role::Kernel => body.owner(cause),
        _ => body.owner(site),
    };
    let mut identity = of_rule(finding, target, owner.name);
    identity.instruction = Some(instruction(body, site));
    identity.cause = cause.map(|cause| instruction(body, cause));
    let others: BTreeSet<_> = finding.other_causes.iter().map(|&other| instruction(body, other)).collect();
    if !others.is_empty() {
        identity.subject = Some(Vec::from_iter(others).join("; "));
    }
    identity
}

/// For a finding about a launch record or the metadata. If it has an instruction, that is only one example of many.
pub(crate) fn of_declaration(finding: &Finding, target: TargetId, function: &[u8]) -> Identity {
    let mut facts = Identity::facts_in(&finding.message);
    facts.retain(|fact| fact.as_bytes() != function);
    for edit in &finding.edits {
        if let Edit::SetField { field: name, .. } | Edit::SetMetadata { key: name, .. } = edit {
            facts.push(name);
        }
    }
    let mut identity = of_rule(finding, target, function);
    identity.subject = (!facts.is_empty()).then(|| facts.join(" "));
    identity
}

fn of_rule(finding: &Finding, target: TargetId, function: &[u8]) -> Identity {
    let mut identity = Identity::new(target.to_string(), finding.rule.as_str(), finding.class.group().as_str());
    identity.function = (!function.is_empty()).then(|| String::from_utf8_lossy(function).into_owned());
    identity
}

/// The text of a step, as far as that stays the same when code moves.
fn instruction(body: &Body, step: usize) -> String {
    let placed = body.placed(step);
    let Some(text) = placed.text() else {
        let bytes = body.function.code[placed.offset..placed.end()].iter().map(|byte| format!("{byte:#04x}"));
        return format!(".byte {}", bytes.collect::<Vec<_>>().join(", "));
    };
    if depends_on_place(body, step) { Identity::without_offsets(&text) } else { text }
}

fn depends_on_place(body: &Body, step: usize) -> bool {
    /// More than the instructions of one computed address, and so than the addresses that can overlap at a step.
    const MOST_OVERLAPPING: usize = 128;
    let placed = body.placed(step);
    let started = &body.references[..body.references.partition_point(|it| it.steps.start <= step)];
    let computes_address = body.kinds(step).intersects(Kinds::SALU | Kinds::READS_PC)
        && started.iter().rev().take(MOST_OVERLAPPING).any(|reference| reference.steps.contains(&step));
    computes_address
        || placed.branch_target().is_some()
        || placed.instruction.is_some_and(|it| it.op().has(Flags::FROM_PC))
        || body.owner(step).patch_in(placed.offset..placed.end()).is_some()
}

impl Policy {
    /// Whether it would report a finding that a baseline has. Another release may have written that, with other rules.
    pub fn looks_for(&self, identity: &Identity) -> bool {
        let classes = [Class::Usual, Class::Strict, Class::Performance];
        let class = classes.into_iter().find(|class| class.group().as_str() == identity.group);
        match (identity.rule.parse::<RuleName>(), class) {
            (Ok(rule), Some(class)) => self.wants(rule, class),
            _ => true,
        }
    }
}
