//! What the assembler has flagged while it read the source.

use super::Review;
use crate::assembler::Reading;
use crate::place::Place;
use crate::problem::Problem;
use crate::reader::Flag;
use crate::recovered::Provenance;
use crate::report::{self, Mistake};
use foldhash::HashSet;
use gcn_check::{Level, RuleName};
use gcn_diagnostic::{BaselineState, Identity, Severity};

/// The assembler's own rules that are not errors by default, outside a kernel block and an edit.
const WARNINGS: [RuleName; 2] = [RuleName::MISSPELLED_KEY, RuleName::LITERAL_TYPE];

impl Review<'_> {
    /// Reports the flags that are errors with no option, and gives the others that are not allowed.
    pub(super) fn report_faults(&self, reading: &mut Reading, flags: Vec<Flag>) -> Vec<Flag> {
        let mut warnings = Vec::new();
        for flag in flags {
            if self.allows(reading, Some(flag.place), flag.rule) {
                continue;
            }
            let is_warning =
                WARNINGS.contains(&flag.rule) && !flag.is_in_block && self.provenance != Provenance::Edited;
            if is_warning || self.severity_of_fault(flag.rule) == Severity::Warning {
                warnings.push(flag);
            } else {
                reading.reader.report_as(Severity::Error, flag.place, Problem::under(flag.problem, flag.rule));
            }
        }
        warnings
    }

    /// Reports each mistake once, however often its line is expanded.
    pub(super) fn report_warnings(&self, reading: &mut Reading, flags: Vec<Flag>) {
        let identities: Vec<_> = flags.iter().map(|flag| identity(reading, flag)).collect();
        let judged: Vec<_> = identities.iter().map(|identity| (identity, None)).collect();
        let states = self.options.audit.as_ref().map(|audit| audit.judge(&judged));
        let mut seen = HashSet::default();
        for (position, (flag, identity)) in flags.into_iter().zip(identities).enumerate() {
            let state = states.as_ref().map(|states| states[position]);
            let input = &reading.reader.input;
            let details = flag.problem.under(flag.rule).into_details();
            let location = input.location(flag.place);
            let mistake = Mistake::new(input, flag.place, &location, &details);
            if !seen.insert((mistake, location.column, state.map(BaselineState::name))) {
                continue;
            }
            let is_denied = self.options.policy.level(flag.rule) == Level::Error && WARNINGS.contains(&flag.rule);
            let is_error = is_denied && state != Some(BaselineState::Known);
            let severity = if is_error { Severity::Error } else { Severity::Warning };
            let mut diagnostic = report::diagnostic(input, severity, Some((flag.place, location)), details);
            diagnostic.identity = Some(Box::new(identity));
            diagnostic.baseline = state;
            self.report(reading, diagnostic);
        }
    }
}

/// A flag has a line and no address, so it goes by its statement as that is written.
fn identity(reading: &Reading, flag: &Flag) -> Identity {
    let input = &reading.reader.input;
    let position = flag.place.position;
    let start = input.location(Place::from(position)).column as usize - 1;
    let statement = input.files().line_text(position).get(start..start + input.files().statement_length(position));
    let statement = String::from_utf8_lossy(statement.unwrap_or_default());
    let target = reading.program.target.for_instructions().map(|target| target.id.to_string());
    let mut identity = Identity::new(target.unwrap_or_default(), flag.rule.as_str(), RuleName::ALL.as_str());
    identity.instruction = Some(statement.split_whitespace().collect::<Vec<_>>().join(" "));
    identity.subject = Some(Identity::facts_in(&flag.problem.details().message).join(" "));
    identity
}
