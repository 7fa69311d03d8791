//! In a kernel block, a read of a name must get what that name was given.
//!
//! Names get their registers by the text, so two can share one although a loop or a call runs the code of the second
//! while the first is still needed. Each register that several use is followed by itself.

mod accesses;
mod route;
mod writers;

use crate::report::finding::Finding;
use crate::rules::name::RuleName;
use crate::setting::context::Context;
use accesses::{Accesses, NameId};
use gcn_flow::{Body, Callees, Function, KernelBlock, NamedRegisters, Placement, Places, Reader};
use std::collections::BTreeMap;
use writers::{Accessor, Misread};

const NO_VALUE: RuleName = RuleName("no-value");

/// Each route takes a search of the whole kernel, so only so many findings get one.
const MOST_ROUTES: usize = 100;

/// Adds one finding for each name that is misread. It takes the place of a `no-value` at the same instruction, which
/// knows less.
pub(crate) fn check<'p>(
    context: &Context<'_>,
    block: &KernelBlock,
    (functions, reader): (&'p [Function<'p>], &mut Reader<'p>),
    findings: &mut Vec<Finding>,
) {
    let Some(kernel) = context.kernel else { return };
    let mut callees = Callees::new(functions, kernel.processor);
    let accesses = Accesses::find(context.body, block, kernel.inputs, |targets| callees.of_call(targets, reader));

    // Registers without a name are told apart by their numbers.
    let mut first_misreads = BTreeMap::<Result<NameId, u16>, Misread>::new();
    for register in accesses.shared_registers() {
        for misread in writers::misreads(context.body, block, register) {
            let first = first_misreads.entry(misread.reader.ok_or(misread.place)).or_insert(misread);
            if misread.step < first.step {
                *first = misread;
            }
        }
    }

    let sites: foldhash::HashSet<_> = first_misreads.values().map(|it| context.body.address(it.step)).collect();
    findings.retain(|it| it.rule != NO_VALUE || it.site.as_ref().is_none_or(|site| !sites.contains(&site.address)));
    for (position, misread) in first_misreads.values().enumerate() {
        let mut finding = describe(context, block, functions, misread);
        if let Some(write) = misread.writer.step
            && position < MOST_ROUTES
        {
            finding.route = route::between(context, accesses.of(misread.place), write, misread.step);
        }
        findings.push(finding);
    }
}

/// The name of one of its registers, as the source would write it.
fn part_of(name: &NamedRegisters, place: u16) -> String {
    if name.places.count() == 1 { name.name.clone() } else { format!("{}[{}]", name.name, place - name.places.start) }
}

/// The words for the function that a step calls, or that it is in.
fn callee_at(body: &Body, functions: &[Function], step: Option<usize>) -> String {
    let function = step.and_then(|step| match body.callees_at(step) {
        [start] => functions.get(functions.binary_search_by_key(start, Function::start).ok()?),
        [] if body.owner(step).start() != body.function.start() => Some(body.owner(step)),
        _ => None,
    });
    match function {
        Some(function) if !function.name.is_empty() => {
            format!("the callee `{}`", String::from_utf8_lossy(function.name))
        }
        _ => "a callee".to_owned(),
    }
}

fn describe(context: &Context, block: &KernelBlock, functions: &[Function], misread: &Misread) -> Finding {
    let Misread { step, place, writer, .. } = *misread;
    let register = Places::new(place, 1).text(context.body.processor());
    let reader = misread.reader.map(|id| &block.names[id.index()]);
    let read = reader.map_or(register.clone(), |name| part_of(name, place));
    let culprit = match writer.accessor {
        Accessor::Name(id) => format!("`{}`", part_of(&block.names[id.index()], place)),
        Accessor::Launch => "the launch".to_owned(),
        Accessor::Numbered => "code without names".to_owned(),
        Accessor::Callee => callee_at(context.body, functions, writer.step),
    };

    let has_no_value = reader.is_some() && writer.is_earlier;
    let mut finding = if has_no_value {
        let extent = if misread.is_sure { "" } else { " on some path" };
        let message = format!("`{read}` has no value{extent}, and gets what {culprit} left in its register");
        context.finding(NO_VALUE, step, message)
    } else {
        context.finding(RuleName::FOREIGN_VALUE, step, format!("this read of `{read}` can get what {culprit} wrote"))
    };
    if let Some(write) = writer.step {
        finding = finding.because(context.site(write), "written here");
    }

    let is_pinned = reader.is_some_and(|name| name.placement == Placement::Pinned);
    let advice = match (reader, writer.accessor) {
        _ if has_no_value => "write it first".to_owned(),
        (None, _) if place == Places::SCC.start => "a call sets SCC before GFX9; keep it in an SGPR".to_owned(),
        (None, _) => "give the value a name, in a scope that holds all its uses".to_owned(),
        (Some(_), Accessor::Name(_)) => {
            "they share a register; declare the first outside the scope or the loop, and write subroutines as `.function`"
                .to_owned()
        }
        (Some(name), Accessor::Callee) if name.placement == Placement::Input => {
            "put it where the callee leaves it alone, as in `.input id = workitem_id_x in v40`".to_owned()
        }
        (Some(name), Accessor::Callee) if name.name.ends_with(".return") => {
            format!("first pin it where the callee leaves it alone, as in `.sgpr {} = s[34:35]`", name.name)
        }
        (Some(_), Accessor::Callee) if is_pinned => {
            "pin it to a register that the callee leaves alone, or if it is the result, name it right before the call"
                .to_owned()
        }
        (Some(_), Accessor::Callee) => {
            "pin it to a register that the callee leaves alone, or to that of its result".to_owned()
        }
        (Some(_), _) => "give that register a name, or use another".to_owned(),
    };
    finding.advising(&advice)
}
