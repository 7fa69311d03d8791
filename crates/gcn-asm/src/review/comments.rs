//! The comments that excuse findings. One counts on its own line, and for all that comes of a call or an include there.

use super::known::{KNOWN, Known};
use crate::draft::SourceMap;
use crate::input::Input;
use crate::place::Place;
use crate::recovered::Landmark;
use gcn_check::{Finding, Policy, RuleName};
use gcn_flow::Address;

/// What a comment says, in front of the names and a closing bracket, to allow findings on its line.
pub const ALLOW: &str = "gcn-check: allow(";

/// The items of the comments that start with `opening`, on a line and on those that led to it.
fn items(input: &Input, place: Place, opening: &str) -> Vec<String> {
    let mut items = Vec::new();
    for position in input.callers(place).chain([place.position]) {
        let line = input.files().whole_line(position);
        for at in memchr::memmem::find_iter(line, opening) {
            if let Some((list, _)) = String::from_utf8_lossy(&line[at + opening.len()..]).split_once(')') {
                items.extend(list.split(',').map(|item| item.trim().to_owned()));
            }
        }
    }
    items
}

/// The names in the allow comments that count at a place, or why one is no rule's.
pub(crate) fn allowed_names(input: &Input, place: Place) -> Vec<Result<RuleName, String>> {
    items(input, place, ALLOW).iter().map(|name| name.parse()).collect()
}

pub(super) fn known_findings(input: &Input, place: Place) -> Vec<Known> {
    items(input, place, KNOWN).iter().filter_map(|item| Known::parse(item)).collect()
}

fn comment_allows(input: &Input, place: Place, rule: RuleName) -> bool {
    allowed_names(input, place).iter().flatten().any(|name| name.covers(rule))
}

/// Whether an option or a comment lifts a rule at a place.
pub(crate) fn is_allowed(policy: &Policy, input: &Input, place: Option<Place>, rule: RuleName) -> bool {
    policy.allows(rule) || place.is_some_and(|place| comment_allows(input, place, rule))
}

/// Only a comment takes away what would be inserted. An option that quiets findings changes no code.
pub(crate) fn comment_withholds_insertion(
    map: SourceMap,
    input: &Input,
    code: &gcn_flow::Program,
    at: Address,
    rule: RuleName,
) -> bool {
    let is_known = |place| known_findings(input, place).iter().any(|known| known.rule == rule);
    let mut places = [map.place(at), launch_to_blame(map, code, at, rule)].into_iter().flatten();
    places.any(|place| comment_allows(input, place, rule) || is_known(place))
}

/// The line of a launch record whose comment counts for a rule at an address. A missing prologue is the kernel's
/// fault, whichever instruction comes first there.
fn launch_to_blame(map: SourceMap, code: &gcn_flow::Program, at: Address, rule: RuleName) -> Option<Place> {
    if rule != RuleName::ENTRY_PROLOGUE {
        return None;
    }
    let kernel = &code.kernels[code.kernels.binary_search_by_key(&Some(at), |kernel| kernel.entry).ok()?];
    Some(map.launch_at(kernel.place)?.opening)
}

fn launch_of(map: SourceMap, code: &gcn_flow::Program, finding: &Finding) -> Option<Place> {
    launch_to_blame(map, code, finding.site.as_ref()?.address, finding.rule)
}

/// The line whose comments count for a finding. One that has no site gets the first.
pub(super) fn place_of(map: SourceMap, finding: &Finding) -> Place {
    finding.site.as_ref().and_then(|site| map.place(site.address)).unwrap_or_default()
}

/// Whether the comments excuse a finding.
pub(super) fn excuse(map: SourceMap, input: &Input, code: &gcn_flow::Program, finding: &Finding) -> bool {
    let place = place_of(map, finding);
    let allows = |place| allowed_names(input, place).iter().flatten().any(|name| name.covers_finding(finding));
    if allows(place) || launch_of(map, code, finding).is_some_and(allows) {
        return true;
    }
    Known::of(finding).is_some_and(|found| known_findings(input, place).iter().any(|known| known.excuses(&found)))
}

/// The comment that would excuse a finding of recovered source's original. `None` if it takes an allow comment on the
/// finding's own line.
pub(super) fn landmark(map: SourceMap, code: &gcn_flow::Program, finding: &Finding) -> Option<(Place, Landmark)> {
    match launch_of(map, code, finding) {
        Some(launch) => Some((launch, Landmark::Allowed(finding.rule))),
        None => Some((place_of(map, finding), Landmark::Known(Known::of(finding)?.to_string()))),
    }
}
