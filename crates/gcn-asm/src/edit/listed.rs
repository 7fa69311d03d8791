//! The edits in a listing, as source that any assembler takes.

use super::Rewrite;
use super::branches::{Detours, Goal};
use super::sums::{Literal, raised};
use crate::input::Input;
use crate::listing::{ListingText, commented, encoding};
use crate::options::Listing;
use crate::place::Position;
use crate::point::Point;
use crate::program::Program;
use crate::purpose::LineName;
use crate::sections::InsertionId;
use crate::text::quoted_name;
use foldhash::{HashMap, HashSet};
use gcn_isa::ExprId;
use gcn_object::SectionId;

fn label(section: SectionId, id: InsertionId, kind: &str) -> String {
    format!(".Lgcn_{kind}_{}_{}", section.index(), id.index())
}

/// Every file but the source itself is named.
fn line_name<'i>(input: &'i Input, position: Position) -> LineName<'i> {
    let (source, _) = input.files().line(Position::default());
    let (file, line) = input.files().line(position);
    LineName { file: if file == source { None } else { Some(file) }, line }
}

/// Fails if an edit lies among bytes that the listing has as data.
pub(crate) fn list_edits(
    listing: &mut ListingText,
    input: &Input,
    program: &mut Program,
    rewrites: &[Rewrite],
    literals: &[Literal],
    detours: &Detours,
) -> Result<(), ()> {
    let listed: HashMap<Point, usize> =
        listing.instructions.iter().enumerate().map(|(index, it)| (it.point, index)).collect();
    for Rewrite { point, instruction: new } in rewrites {
        let instruction = &listing.instructions[*listed.get(point).ok_or(())?];
        let (old, line) = (instruction.text.clone(), instruction.line.clone());
        listing.change(old, new.to_string());
        listing.remark(line, "changed");
    }
    for literal in literals.iter().filter(|it| it.raise != 0) {
        let instruction = &listing.instructions[*listed.get(&literal.instruction).ok_or(())?];
        let (operand, line) = (instruction.open_operand.clone(), instruction.line.clone());
        listing.change(operand.clone(), raised(listing.text(operand), literal.raise));
        listing.remark(line, "changed");
    }
    let (mut goals, mut ends) = (HashMap::default(), HashSet::default());
    for link in &detours.links {
        let goal = match link.goal {
            Goal::Link(next) => label(link.section, next, "link"),
            Goal::After(last) => {
                ends.insert((link.section, last));
                label(link.section, last, "after")
            }
            Goal::Target(formula, branch) => {
                target_label(listing, program, &listed, formula, branch, label(link.section, link.id, "target"))?
            }
        };
        goals.insert((link.section, link.id), goal);
    }
    for (point, &id) in &detours.chains {
        let instruction = &listing.instructions[*listed.get(point).ok_or(())?];
        let (operand, line) = (instruction.open_operand.clone(), instruction.line.clone());
        listing.change(operand, label(point.section, id, "link"));
        listing.remark(line, "changed: the target is out of reach");
    }
    for section in program.sections.ids() {
        for (id, insertion) in program.sections[section].insertions.within(0..u64::MAX) {
            let mut start = listing.instructions[*listed.get(&insertion.before).ok_or(())?].line.start;
            if program.labelled_reads.contains(&insertion.before) {
                start = listing.start_of_line_before(start);
            }
            let (before, text) = match goals.get(&(section, id)) {
                Some(goal) => {
                    (label(section, id, "link") + ":\n", format!("{} {goal}", insertion.instruction.mnemonic()))
                }
                None => (String::new(), insertion.instruction.to_string()),
            };
            let after = if ends.contains(&(section, id)) { label(section, id, "after") + ":\n" } else { String::new() };
            let mut remark = insertion.purpose.remark(|position| line_name(input, position));
            if listing.kind == Listing::Encodings {
                remark += &format!(" ; {}", encoding(&Vec::from_iter(insertion.instruction.bytes())));
            }
            listing.change(
                start..start,
                [before.as_bytes(), b"\t", &commented(text.as_bytes(), remark.as_bytes()), b"\n", after.as_bytes()]
                    .concat(),
            );
        }
    }
    Ok(())
}

/// A name for the target of the branch at `branch`. `1f` and `. + 8` mean something only on the branch's own line, so
/// there they get the name `own`.
fn target_label(
    listing: &mut ListingText,
    program: &mut Program,
    listed: &HashMap<Point, usize>,
    formula: ExprId,
    branch: Point,
    own: String,
) -> Result<String, ()> {
    let term = program.final_term(formula).map_err(drop)?;
    match term.plus.map(|id| program.symbols[id].name) {
        Some(name @ [_, ..]) if term.constant == 0 => Ok(quoted_name(name)),
        _ => {
            let instruction = &listing.instructions[*listed.get(&branch).ok_or(())?];
            let (start, operand) = (instruction.line.start, listing.text(instruction.open_operand.clone()));
            listing.change(start..start, [b"\t.set ", own.as_bytes(), b", ", operand, b"\n"].concat());
            Ok(own)
        }
    }
}
