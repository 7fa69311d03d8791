//! Runs every check over one code object.

use crate::body::{Body, Forms};
use crate::declarations::registers::{self, Usage};
use crate::declarations::{code, records};
use crate::hazards::{self, Rules};
use crate::{Address, Finding, Function, Kernel, Placed, Policy, Program, Site, waits};
use gcn_isa::Decoder;
use std::collections::HashMap;

/// The findings that the policy does not allow, by address.
pub fn check(program: &Program, policy: &Policy) -> Vec<Finding> {
    let Program { functions, kernels, missing_kernels } = program;
    let by_entry: HashMap<_, _> = kernels.iter().filter_map(|kernel| Some((kernel.launch.entry?.0, kernel))).collect();
    let starts: Vec<_> = functions.iter().map(|function| function.address(function.range.start)).collect();
    let mut findings: Vec<_> = missing_kernels.iter().map(|symbol| records::missing_kernel(symbol)).collect();
    let mut add = |found: Vec<Finding>, name: &[u8]| {
        let function = || (!name.is_empty()).then(|| String::from_utf8_lossy(name).into_owned());
        findings.extend(found.into_iter().map(|finding| Finding { function: function(), ..finding }));
    };

    // An object has one target for each wave size.
    let mut known: Vec<Forms> = Vec::new();
    let mut usages = Vec::with_capacity(functions.len());
    for (function, start) in functions.iter().zip(&starts) {
        let target = function.target;
        let position = known.iter().position(|forms| forms.target == target).unwrap_or_else(|| {
            known.push(Forms::new(target, Rules::new(target, policy)));
            known.len() - 1
        });
        let body = Body::new(function, &mut known[position]);
        add(check_code(&body, by_entry.get(start).copied(), policy), function.name);
        usages.push(if kernels.is_empty() { Usage::default() } else { Usage::of(&body) });
    }

    registers::include_callees(&mut usages, &starts);
    for kernel in kernels {
        add(records::check(kernel), kernel.name.as_bytes());
        if let Some(index) = kernel.launch.entry.and_then(|(entry, _)| starts.binary_search(&entry).ok()) {
            let site = |address| site(&functions[starts.partition_point(|&start| start <= address) - 1], address);
            add(
                registers::check(&usages[index], &kernel.launch, functions[index].target, site),
                kernel.name.as_bytes(),
            );
        }
    }
    findings.retain(|finding| !policy.allows(finding.rule));
    findings.sort_by_key(|finding| finding.site.as_ref().map(|site| site.address));
    findings
}

fn check_code(body: &Body, kernel: Option<&Kernel>, policy: &Policy) -> Vec<Finding> {
    let mut findings = waits::check(body, policy);
    findings.extend(hazards::check(body));
    findings.extend(code::check_paths(body));
    findings.extend(kernel.and_then(|kernel| code::check_wave_size(body, &kernel.launch)));
    findings
}

fn site(function: &Function, address: Address) -> Site {
    function.site(&Placed::at(&Decoder::new(function.target), function.code, address.offset as usize))
}
