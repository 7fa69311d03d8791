//! From the checker's reasons for an insertion to the lines that they speak of.

use crate::draft::SourceMap;
use crate::input::Input;
use crate::place::{Place, Position};
use crate::purpose::{Cause, Purpose, Purposes};
use gcn_check::{Reason, Reasons};

/// The addresses of the reasons hold only until the edits are made.
pub(super) fn locate(reasons: Reasons, map: SourceMap, input: &Input) -> Purposes {
    let mut purposes = Purposes::default();
    for ((at, instruction), reasons) in reasons {
        let waiting = map.anchors.opening_at(&map.program.sections, at).map(|it| it.record.place).unwrap_or_default();
        let causes = reasons.into_iter().map(|reason| cause(reason, waiting, map, input)).collect();
        purposes.insert((at, instruction), Purpose { causes });
    }
    purposes
}

fn cause(reason: Reason, waiting: Place, map: SourceMap, input: &Input) -> Cause<Position> {
    let sections = &map.program.sections;
    let found = reason.address.and_then(|at| match map.anchors.opening_at(sections, at) {
        Some(anchor) if anchor.inserted.is_some() => Some(("in front of", anchor.record.place)),
        Some(anchor) => Some(("at", anchor.record.place)),
        // Of instructions that are written as data, only the first has a line.
        None => Some(("after", map.anchors.near(sections, at)?.place)),
    });
    Cause {
        subject: reason.subject,
        line: found.map(|(word, place)| (word, place.position)),
        call: found.and_then(|(_, place)| distinguishing_call(input, place, waiting)),
        rule: reason.rule,
    }
}

/// The outermost macro call that leads to `cause` but not to `waiting`. It tells the expansions of a line apart.
fn distinguishing_call(input: &Input, cause: Place, waiting: Place) -> Option<Position> {
    let own: Vec<_> = input.macro_calls(cause).collect();
    let others: Vec<_> = input.macro_calls(waiting).collect();
    let shared = own.iter().rev().zip(others.iter().rev()).take_while(|(a, b)| a == b).count();
    own.into_iter().rev().nth(shared)
}
