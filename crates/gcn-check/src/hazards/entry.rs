//! What some processors need at the first instruction of a kernel or a shader.

use crate::repair::padding::{Filler, Padding};
use crate::repair::reasons::{Need, Subject};
use crate::report::finding::Finding;
use crate::rules::name::RuleName;
use crate::rules::policy::Class;
use crate::setting::context::Context;
use crate::setting::errata::runs_on_gfx11_5;
use gcn_flow::{Body, Kinds, Places, Step};
use gcn_isa::{Generation, Name};

const ENTRY_PROLOGUE: RuleName = RuleName("entry-prologue");
const EXPORT_PRIORITY: RuleName = RuleName("export-priority");

/// What [`Filler::Prologue`] overwrites. The hardware gives no kernel a value there.
const PROLOGUE_ADDRESS: Places = Places::new(64, 2);

/// On gfx1250, a wave's first access to memory must be a harmless one outside any clause, with a `v_nop` beside it.
/// LLVM has had three such sequences. This is the number of steps up to that access and with it, or 0 without one.
pub(crate) fn prologue_length(body: &Body) -> usize {
    let is_setup = |step: &Step| step.is(Kinds::SALU) && !step.is(Kinds::TRANSFER) || step.mnemonic() == "v_nop";
    let Some(first) = body.steps(0..body.len()).find(|step| !is_setup(step)) else { return 0 };
    let mut beside = body.steps(first.index.saturating_sub(1)..first.index + 2);
    let is_harmless = matches!(first.mnemonic(), "global_prefetch_b8" | "global_wb");
    if is_harmless && beside.any(|step| step.mnemonic() == "v_nop") { first.index + 1 } else { 0 }
}

fn missing_prologue(context: &Context) -> Option<Padding> {
    let body = context.body;
    let is_needed = context.kernel.is_some() && body.processor().generation() == Generation::Gfx12_5;
    if !is_needed || body.is_empty() || prologue_length(body) > 0 || !context.wants(ENTRY_PROLOGUE, Class::Usual, 0) {
        return None;
    }
    // A branch back to the entry runs the prologue again.
    let may_run_again = body.before(0).next().is_some() || !body.knows_all_ways_in();
    let would_lose_value = may_run_again && body.covered_steps().any(|step| step.reads(PROLOGUE_ADDRESS));
    Some(Padding::NONE.with(if would_lose_value { Filler::PrologueWithoutAddress } else { Filler::Prologue }))
}

/// On GFX11.5 a wave lowers its priority after an export, so it must start with a higher one.
fn missing_priority(context: &Context) -> Option<Padding> {
    let body = context.body;
    let is_needed = runs_on_gfx11_5(body.processor()) && body.has(Kinds::EXPORT) && !body.follows_convention;
    let raises = |step: Step| step.mnemonic() == "s_setprio" && step.field(Name::Simm16) >= Some(2);
    let is_missing = is_needed && !body.step(0).is_some_and(raises) && context.wants(EXPORT_PRIORITY, Class::Usual, 0);
    is_missing.then(|| Padding::NONE.with(Filler::RaisePriority))
}

/// What is to be inserted in front of the first instruction.
pub(super) fn needed(context: &Context) -> Option<Need> {
    let (padding, words, rule) = match missing_prologue(context) {
        Some(padding) => (padding, "the start of the kernel", ENTRY_PROLOGUE),
        None => (missing_priority(context)?, "the start of a shader that exports", EXPORT_PRIORITY),
    };
    Some(Need { at: 0, padding, subject: Subject::Words(words), rule: Some(rule) })
}

pub(super) fn check(context: &Context) -> Option<Finding> {
    let padding = missing_prologue(context)?;
    let message = format!("the kernel does not start with the prologue that {} needs", context.body.processor());
    Some(context.padded(context.finding(ENTRY_PROLOGUE, 0, message), 0, 0, padding))
}
