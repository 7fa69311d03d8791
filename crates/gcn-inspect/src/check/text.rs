//! Findings as text: one for each cause, and then a summary.

use super::{Finding, Findings, Site};
use crate::Options;
use crate::error::Result;
use crate::text::{printable, put, shown};
use gcn_diagnostic::BaselineState;
use std::collections::HashMap;
use std::io::Write;

/// Fewer findings that are alike may as well be separate mistakes.
const FEWEST_FOLDED: usize = 3;

const MOST_ADDRESSES: usize = 6;

/// What the copies of one piece of source have in common, whatever their registers.
fn shape(finding: &Finding) -> Option<impl std::hash::Hash + Eq> {
    fn mnemonic(site: &Site) -> Option<&str> {
        site.instruction.as_ref()?.split(' ').next()
    }
    let at = finding.at.as_ref()?;
    let cause = finding.cause.as_ref().and_then(mnemonic);
    Some((finding.rule, &finding.group, &finding.function, mnemonic(at)?, cause, finding.distance, finding.baseline))
}

/// Known findings are only counted, so a new one is never folded into them.
pub(crate) fn write(all: &Findings, options: &Options, out: &mut dyn Write) -> Result<()> {
    let findings = &all.reported;
    let mut alike = HashMap::<_, Vec<u64>>::new();
    for (finding, shape) in findings.iter().filter_map(|finding| Some((finding, shape(finding)?))) {
        alike.entry(shape).or_default().extend(finding.at.as_ref().map(|at| at.address));
    }
    let mut text = Vec::new();
    for finding in findings {
        let group = shape(finding).and_then(|shape| alike.get_mut(&shape));
        let repeats = match group {
            Some(addresses) if addresses.is_empty() => continue,
            Some(addresses) if addresses.len() >= FEWEST_FOLDED => std::mem::take(addresses).split_off(1),
            _ => Vec::new(),
        };
        write_one(finding, &repeats, options, &mut text);
    }
    let summary = gcn_check::summary(findings.iter().map(|finding| finding.rule));
    match all.known.as_ref().map_or(0, Vec::len) {
        0 => put!(&mut text, "\n{summary}\n"),
        known if findings.is_empty() => put!(&mut text, "\nno new findings; {known} known\n"),
        known => put!(&mut text, "\n{summary}; {known} more known\n"),
    }
    Ok(out.write_all(&text)?)
}

fn write_one(finding: &Finding, repeats: &[u64], options: &Options, text: &mut Vec<u8>) {
    let Finding { name, denied, message, fix, function, at, cause, cause_note, baseline, .. } = finding;
    let address = at.as_ref().map(|at| format!("{:#x}", at.address));
    let function = function.as_ref().map(|name| format!("<{}>", shown(name.as_bytes(), options.demangle)));
    let place: Vec<_> = address.into_iter().chain(function).collect();
    let place = if place.is_empty() { "metadata".to_owned() } else { place.join(" ") };
    let severity = if *denied { "error" } else { "warning" };
    put!(text, "\n{place}: {severity}: {} [{name}]\n", printable(message.as_bytes()));
    let cause_note = cause_note.as_deref().unwrap_or_default();
    for (site, remark) in [(cause, format!("  ; {cause_note}")), (at, String::new())] {
        if let Some(Site { address, instruction: Some(instruction), .. }) = site {
            put!(text, "  {address:>8x}: {instruction}{remark}\n");
        }
    }
    put!(text, "  {:>8}: {}\n", "fix", printable(fix.as_bytes()));
    if let Some(remark) = baseline.and_then(BaselineState::remark) {
        put!(text, "  baseline: {remark}\n");
    }
    if !repeats.is_empty() {
        let addresses: Vec<_> = repeats.iter().take(MOST_ADDRESSES).map(|address| format!("{address:#x}")).collect();
        let more = if repeats.len() > MOST_ADDRESSES { ", ..." } else { "" };
        put!(text, "  {:>8}: {} more times, at {}{more}\n", "repeats", repeats.len(), addresses.join(", "));
    }
}
