//! Runs every check over one code object.

use crate::code::{bounds, defects, losses, paths, sequences, unset};
use crate::declarations::{records, registers, wave_size};
use crate::report::finding::{Finding, Site};
use crate::rules::name::RuleName;
use crate::rules::policy::{Level, Policy};
use crate::setting::context::{Context, Purpose};
use crate::toolkit::Toolkit;
use crate::{hazards, performance, waits};
use gcn_flow::{Address, Function, Needs, Placed, Program, Reader, Usage};
use gcn_isa::Decoder;
use std::collections::HashSet;

/// The findings that the policy does not allow, by address.
pub fn check(program: &Program, policy: &Policy) -> Vec<Finding> {
    check_only(program, policy, &|_| true)
}

/// Leaves out the functions that are not wanted, and their launch records.
pub fn check_only(program: &Program, policy: &Policy, is_wanted: &dyn Fn(&Function) -> bool) -> Vec<Finding> {
    let Some(target) = program.target else { return Vec::new() };
    let (functions, documents) = (program.functions(), program.metadata());
    let (toolkit, mut reader) = (Toolkit::new(program, &documents), Reader::new(program, &functions));

    let symbols: HashSet<_> = program.kernels.iter().map(|kernel| toolkit.symbol(kernel)).collect();
    let missing = toolkit.described.keys().filter(|symbol| !symbols.contains(*symbol));
    let mut findings: Vec<_> =
        missing.map(|symbol| records::missing_kernel(&String::from_utf8_lossy(symbol))).collect();
    findings.extend(documents.iter().filter_map(|it| it.other_target(target)).map(records::other_target));
    let mut add = |found: Vec<Finding>, name: &[u8]| {
        let function = || (!name.is_empty()).then(|| String::from_utf8_lossy(name).into_owned());
        findings.extend(found.into_iter().map(|finding| Finding { function: function(), ..finding }));
    };

    let mut usages = Vec::with_capacity(functions.len());
    let mut must_warn = !hazards::are_known(target.processor());
    for function in &functions {
        usages.push(is_wanted(function).then(|| {
            let (body, kernel) = (reader.body(function), toolkit.kernel_of(function));
            let context = Context::new(&body, Purpose::Check(policy), kernel.as_ref());
            if !body.is_empty() && std::mem::take(&mut must_warn) {
                let message = format!("the hazards of {} are not known, and are not checked", target.processor());
                add(
                    vec![
                        context
                            .finding(RuleName::UNCHECKED, 0, message)
                            .advising("follow its manual; waits are checked"),
                    ],
                    function.name,
                );
            }
            add(check_code(&context, &toolkit, policy), function.name);
            if program.kernels.is_empty() { Usage::default() } else { Usage::of(&body) }
        }));
    }

    let needs = Needs::with_callees(usages, &mut reader, &functions);
    for kernel in &program.kernels {
        let position = kernel.entry.and_then(|entry| functions.binary_search_by_key(&entry, Function::start).ok());
        if position.is_none_or(|position| is_wanted(&functions[position])) {
            let declared = toolkit.declared(kernel, target);
            add(records::check(&declared, program, !documents.is_empty()), &kernel.name);
            if let Some(position) = position {
                add(
                    registers::check(&needs[position], &declared, target.id.xnack, |it| site(&functions, it)),
                    &kernel.name,
                );
            }
        }
    }
    findings.retain(|finding| policy.level_of(finding) != Level::Allowed);
    findings.sort_by_key(|finding| finding.site.as_ref().map(|site| site.address));
    // A subroutine is checked with each function that calls it, and by itself.
    let mut seen = HashSet::new();
    findings.retain(|it| {
        seen.insert((it.rule, it.site.as_ref().map(|site| site.address), it.message.clone(), it.fix.clone()))
    });
    findings
}

fn check_code(context: &Context, toolkit: &Toolkit, policy: &Policy) -> Vec<Finding> {
    let mut findings = waits::check(context, &toolkit.traffic);
    findings
        .extend(hazards::check(context, &toolkit.hazards(context.body.function.target, Some(policy), context.replays)));
    findings.extend(losses::check(context).chain(paths::check(context)).chain(wave_size::check(context)));
    [unset::check, bounds::check, defects::check, sequences::check]
        .iter()
        .for_each(|check| findings.extend(check(context)));
    findings.extend(performance::check(context, toolkit, policy));
    findings
}

fn site(functions: &[Function], address: Address) -> Site {
    let function = &functions[functions.partition_point(|function| function.start() <= address) - 1];
    Site {
        address,
        instruction: Placed::at(&Decoder::new(function.target), function.code, address.offset as usize).text(),
    }
}
