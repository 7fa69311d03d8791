//! The unified diff of two functions.

use super::code::{LABEL, Line};
use gcn_flow::Address;
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices, group_diff_ops};
use std::collections::HashMap;
use std::fmt::Write;

/// The lines that are shown around a change.
const CONTEXT: usize = 3;

fn operations(old: &[impl AsRef<str>], new: &[impl AsRef<str>]) -> Vec<DiffOp> {
    let mut numbers = HashMap::new();
    let texts = old.iter().map(AsRef::as_ref).chain(new.iter().map(AsRef::as_ref));
    let number = |text| {
        let next = numbers.len();
        *numbers.entry(text).or_insert(next)
    };
    let numbered: Vec<_> = texts.map(number).collect();
    capture_diff_slices(Algorithm::Myers, &numbered[..old.len()], &numbered[old.len()..])
}

/// Gives each label that has no number yet the next one, and writes the numbers in.
fn named(lines: &[Line], numbers: &mut HashMap<Address, usize>, last: &mut usize) -> Vec<String> {
    for label in lines.iter().filter(|line| line.text.starts_with(LABEL)).filter_map(|line| line.label) {
        numbers.entry(label).or_insert_with(|| {
            *last += 1;
            *last
        });
    }
    let name = |line: &Line| {
        line.label.map_or(line.text.clone(), |it| line.text.replace(LABEL, &format!(".L{}", numbers[&it])))
    };
    lines.iter().map(name).collect()
}

/// Empty if they are alike. Labels at matching places get the same name, so a branch differs only if it leads elsewhere.
pub(super) fn diff(old: &[Line], new: &[Line]) -> String {
    let mut old_numbers = HashMap::new();
    let mut new_numbers = HashMap::new();
    let mut last = 0;
    let old_text = named(old, &mut old_numbers, &mut last);
    let [old_shape, new_shape] = [old, new].map(|lines| lines.iter().map(|line| &line.text).collect::<Vec<_>>());
    for operation in operations(&old_shape, &new_shape).iter().filter(|it| it.tag() == DiffTag::Equal) {
        let pairs = old[operation.old_range()].iter().zip(&new[operation.new_range()]);
        for (old, new) in pairs.filter(|(line, _)| line.text.starts_with(LABEL)) {
            new_numbers.extend(new.label.zip(old.label.map(|label| old_numbers[&label])));
        }
    }
    let new_text = named(new, &mut new_numbers, &mut last);

    let mut text = String::new();
    for hunk in group_diff_ops(operations(&old_text, &new_text), CONTEXT) {
        let (Some(first), Some(end)) = (hunk.first(), hunk.last()) else { continue };
        let span = |start: usize, end: usize| format!("{},{}", start + usize::from(end > start), end - start);
        let (before, after) =
            (span(first.old_range().start, end.old_range().end), span(first.new_range().start, end.new_range().end));
        // Writing to a string cannot fail.
        let _ = writeln!(text, "@@ -{before} +{after} @@");
        for operation in &hunk {
            let is_equal = operation.tag() == DiffTag::Equal;
            for line in &old_text[operation.old_range()] {
                _ = writeln!(text, "{}{line}", if is_equal { ' ' } else { '-' });
            }
            if !is_equal {
                for line in &new_text[operation.new_range()] {
                    _ = writeln!(text, "+{line}");
                }
            }
        }
    }
    text
}
