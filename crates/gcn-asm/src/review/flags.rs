//! What the assembler has flagged while it read the source.

use super::comments::is_allowed;
use crate::draft::SourceFacts;
use crate::input::Input;
use crate::options::Options;
use crate::place::Place;
use crate::program::Program;
use crate::reader::{Flag, Reader};
use crate::report::{self, Mistake};
use foldhash::HashSet;
use gcn_check::{Class, FoundBy, Gravity, RuleName, Violation};
use gcn_diagnostic::{BaselineState, Diagnostic, Identity};

/// Reports the flags that are faults, and gives the others that are not allowed.
pub(super) fn report_faults(
    flags: Vec<Flag>,
    source: &SourceFacts,
    reader: &mut Reader,
    options: &Options,
) -> Vec<(Flag, Gravity)> {
    let mut others = Vec::new();
    for flag in flags {
        let Flag { rule, place, is_in_block, .. } = flag;
        if is_allowed(&options.policy, &reader.input, Some(place), rule) {
            continue;
        }
        let origin = source.origin(is_in_block);
        match options.policy.gravity(Violation { rule, class: Class::Usual, origin, found_by: FoundBy::Assembler }) {
            Gravity::Fault => reader.report_at(place, flag.problem.under(rule)),
            gravity => others.push((flag, gravity)),
        }
    }
    others
}

/// One for each mistake, however often its line is expanded. An audit counts them.
pub(super) fn diagnose(
    flags: Vec<(Flag, Gravity)>,
    program: &Program,
    input: &Input,
    options: &Options,
) -> Vec<Diagnostic> {
    let identities: Vec<_> = flags.iter().map(|(flag, _)| identity(flag, program, input)).collect();
    let judged: Vec<_> = identities.iter().map(|identity| (identity, None)).collect();
    let states = options.audit.as_ref().map(|audit| audit.judge(&judged));
    let mut seen = HashSet::default();
    let mut diagnostics = Vec::new();
    for (position, ((flag, gravity), identity)) in flags.into_iter().zip(identities).enumerate() {
        let state = states.as_ref().map(|states| states[position]);
        let details = flag.problem.under(flag.rule).into_details();
        let location = input.location(flag.place);
        let mistake = Mistake::new(input, flag.place, &location, &details);
        if !seen.insert((mistake, location.column, state.map(BaselineState::name))) {
            continue;
        }
        let mut diagnostic = report::diagnostic(input, gravity.severity(state), Some((flag.place, location)), details);
        diagnostic.identity = Some(Box::new(identity));
        diagnostic.baseline = state;
        diagnostics.push(diagnostic);
    }
    diagnostics
}

/// A flag has a line and no address, so it goes by its statement as that is written.
fn identity(flag: &Flag, program: &Program, input: &Input) -> Identity {
    let position = flag.place.position;
    let start = input.location(Place::from(position)).column as usize - 1;
    let statement = input.files().line_text(position).get(start..start + input.files().statement_length(position));
    let statement = String::from_utf8_lossy(statement.unwrap_or_default());
    let target = program.target.for_instructions().map(|target| target.id.to_string());
    let mut identity = Identity::new(target.unwrap_or_default(), flag.rule.as_str(), RuleName::ALL.as_str());
    identity.instruction = Some(statement.split_whitespace().collect::<Vec<_>>().join(" "));
    identity.subject = Some(Identity::facts_in(&flag.problem.details().message).join(" "));
    identity
}
