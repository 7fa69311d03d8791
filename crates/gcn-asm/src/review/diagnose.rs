//! The checker's findings as diagnostics at source lines.

use super::edits::{Reach, text_edits};
use super::findings::sites;
use super::known::Known;
use super::{comments, names};
use crate::draft::{SourceFacts, SourceMap};
use crate::input::Input;
use crate::kernels::Launch;
use crate::options::Options;
use crate::place::{Place, Position};
use foldhash::HashMap;
use gcn_check::{Edit, Finding, FoundBy, Gravity, RuleName, Violation};
use gcn_diagnostic::{Audit, BaselineState, Diagnostic, Note, Severity, Suggestion};

/// The rules that give a block a finding at each instruction, for what is one mistake in its declaration.
const OF_WHOLE_KERNEL: [RuleName; 2] = [RuleName::LDS_SIZE, RuleName::WAVE_SIZE];

/// What makes two findings one mistake, met again in another expansion of the same lines.
#[derive(PartialEq, Eq, Hash)]
struct Repeat {
    rule: RuleName,
    /// A strict finding must not hide an error.
    is_error: bool,
    /// A new finding must not count as a repeat of a known one.
    baseline: Option<&'static str>,
    site: Option<Position>,
    cause: Option<Position>,
}

/// A finding with its places in the source.
struct Located<'m> {
    finding: Finding,
    /// The line whose comments count for it.
    place: Place,
    /// Whether that is its own. An instruction that was written as data has none.
    is_exact: bool,
    cause: Option<Place>,
    /// That of the kernel block that it is about, or blames.
    launch: Option<&'m Launch>,
}

/// Counts what only repeats a mistake.
pub(super) fn diagnose(
    findings: Vec<Finding>,
    source: &SourceFacts,
    map: SourceMap,
    input: &Input,
    options: &Options,
) -> Vec<Diagnostic> {
    let gravity = |&Finding { rule, class, is_in_block, .. }: &Finding| {
        options.policy.gravity(Violation {
            rule,
            class,
            origin: source.origin(is_in_block),
            found_by: FoundBy::Checker,
        })
    };
    let gravities: Vec<_> = findings.iter().map(gravity).collect();
    let states = baseline_states(&findings, &gravities, options.audit.as_ref());
    let mut first_of = HashMap::default();
    let mut diagnostics = Vec::<Diagnostic>::new();
    for ((finding, gravity), state) in findings.into_iter().zip(gravities).zip(states) {
        let located = Located::new(finding, map);
        let severity = gravity.severity(state);
        if located.is_exact {
            let index = *first_of.entry(located.repeat(severity, state)).or_insert(diagnostics.len());
            if let Some(first) = diagnostics.get_mut(index) {
                first.repeats += 1;
                continue;
            }
        }
        let mut diagnostic = located.into_diagnostic(severity, map, input, options);
        diagnostic.baseline = state;
        diagnostics.push(diagnostic);
    }
    diagnostics
}

/// What the baseline says of each finding. It has no say on a fault.
fn baseline_states(findings: &[Finding], gravities: &[Gravity], audit: Option<&Audit>) -> Vec<Option<BaselineState>> {
    let Some(audit) = audit else { return vec![None; findings.len()] };
    let excusable = findings.iter().zip(gravities).filter(|&(_, &gravity)| gravity != Gravity::Fault);
    let excusable: Vec<_> = excusable.map(|(finding, _)| (&finding.identity, finding.distance)).collect();
    let mut states = audit.judge(&excusable).into_iter();
    gravities.iter().map(|&gravity| if gravity == Gravity::Fault { None } else { states.next() }).collect()
}

impl<'m> Located<'m> {
    fn new(finding: Finding, map: SourceMap<'m, '_>) -> Located<'m> {
        let launch =
            if finding.is_in_block { sites(&finding).find_map(|site| map.launch_at(site.address)) } else { None };
        Located {
            place: comments::place_of(map, &finding),
            is_exact: finding.site.as_ref().is_some_and(|site| map.exact_place(site.address).is_some()),
            cause: finding.cause.as_ref().and_then(|(site, _)| map.exact_place(site.address)),
            launch,
            finding,
        }
    }

    fn repeat(&self, severity: Severity, state: Option<BaselineState>) -> Repeat {
        let is_of_kernel = self.launch.is_some() && OF_WHOLE_KERNEL.contains(&self.finding.rule);
        Repeat {
            rule: self.finding.rule,
            is_error: severity == Severity::Error,
            baseline: state.map(BaselineState::name),
            site: if is_of_kernel { None } else { Some(self.place.position) },
            cause: self.cause.map(|place| place.position),
        }
    }

    fn into_diagnostic(self, severity: Severity, map: SourceMap, input: &Input, options: &Options) -> Diagnostic {
        let finding = &self.finding;
        let addresses: Vec<_> = sites(finding).map(|site| site.address).collect();
        let rename = |text: &str| names::with_names(map, text, &addresses);
        // This rule speaks of names itself, and gives a number only where the source does.
        let has_names = finding.rule == RuleName::FOREIGN_VALUE;
        let message = if has_names { finding.message.clone() } else { rename(&finding.message) };
        let advice = self.launch.and_then(|launch| names::advice_in_block(finding, launch, message != finding.message));
        // An edit of a field would go against what the block derives.
        let edits = if advice.is_some() { &[][..] } else { &finding.edits };
        let hint = advice.unwrap_or_else(|| rename(&finding.fix)) + &self.remarks_on_comments(input);

        let mut diagnostic = Diagnostic::new(severity, self.address_of_data() + &message);
        if self.is_exact || options.places_every_finding {
            diagnostic.location = Some(input.location(self.place));
        }
        diagnostic.edits = text_edits(map, input, edits, &addresses, Reach::Plain);
        // One more wait harms no other expansion of a macro, as a weaker one or a changed clause would.
        let only_adds = edits.iter().all(|edit| matches!(edit, Edit::Insert { .. }));
        if diagnostic.edits.is_empty() && only_adds {
            let in_body = text_edits(map, input, edits, &addresses, Reach::Bodies);
            if options.survey {
                diagnostic.edits = in_body;
            } else if !in_body.is_empty() {
                diagnostic.suggestions.push(Suggestion::new("Insert it for every expansion", in_body));
            }
        }
        diagnostic.notes = self.notes(map, input);
        diagnostic.distance = finding.distance;
        diagnostic.identity = Some(Box::new(self.finding.identity));
        diagnostic.with_hint(hint).under(self.finding.rule.as_str())
    }

    /// What stands in front of the message if the finding has no line of its own.
    fn address_of_data(&self) -> String {
        match &self.finding.site {
            Some(site) if !self.is_exact => {
                let function = self.finding.function.as_ref().map(|name| format!(" in `{name}`")).unwrap_or_default();
                format!(
                    "`{}` at {:#x}{function}: ",
                    site.instruction.as_deref().unwrap_or_default(),
                    site.address.offset
                )
            }
            _ => String::new(),
        }
    }

    /// Why the comments on its line do not excuse it, to follow the hint.
    fn remarks_on_comments(&self, input: &Input) -> String {
        let mut remarks = String::new();
        if let Some(mistake) = comments::allowed_names(input, self.place).into_iter().find_map(Result::err) {
            remarks += &format!("; as for the comment, {mistake}");
        }
        let originals = comments::known_findings(input, self.place);
        if let Some(remark) = Known::of(&self.finding).and_then(|found| found.beside(&originals)) {
            remarks += &format!("; {remark}");
        }
        remarks
    }

    fn notes(&self, map: SourceMap, input: &Input) -> Vec<Note> {
        let mut notes = if self.is_exact { input.trail(self.place) } else { Vec::new() };
        if let (Some(cause), Some(note)) = (self.cause, self.finding.cause_note()) {
            let own_trail: Vec<_> = input.trail(cause).into_iter().filter(|note| !notes.contains(note)).collect();
            notes.push(Note::new(note, input.location(cause)));
            notes.extend(own_trail);
        }
        for (site, turn) in &self.finding.route {
            notes.extend(map.place(site.address).map(|place| Note::new(*turn, input.location(place))));
        }
        notes
    }
}
