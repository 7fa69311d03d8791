//! Runs every check over one code object.

use crate::cache::ObjectCache;
use crate::code::{
    alignment, barriers, bounds, defects, ignored, lanes, lds_size, losses, names, packed, paths, sequences, unset,
};
use crate::declarations::{records, registers, wave_size};
use crate::report::finding::{Finding, Site};
use crate::report::{distance, identity};
use crate::rules::name::RuleName;
use crate::rules::policy::{Level, Policy};
use crate::setting::context::{Context, Purpose};
use crate::{hazards, performance, waits};
use gcn_flow::{Address, Function, Needs, Placed, Program, Reader, Usage, callees_of};
use gcn_hsa::metadata::Metadata;
use gcn_isa::Decoder;
use gcn_threads::{map_with_tools, threads_for};
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;

/// The bytes of code that a thread checks at a time.
const BATCH_SIZE: usize = 8 << 10;

/// The findings that the policy does not allow, by address.
pub fn check(program: &Program, policy: &Policy) -> Vec<Finding> {
    check_only(program, policy, &|_| true, NonZeroUsize::MIN)
}

/// Leaves out the functions that are not wanted, and their launch records, but not what a kernel block calls. Much code
/// is shared among up to `threads`.
pub fn check_only(
    program: &Program,
    policy: &Policy,
    is_wanted: &dyn Fn(&Function) -> bool,
    threads: NonZeroUsize,
) -> Vec<Finding> {
    let Some(target) = program.target else { return Vec::new() };
    let (functions, documents) = (program.functions(), program.metadata());
    let is_block = |function: &Function| function.kernel.is_some_and(|kernel| kernel.block.is_some());
    let is_called_by_block = callees_of(program, &functions, is_block);
    let is_checked = |&position: &usize| is_wanted(&functions[position]) || is_called_by_block[position];
    let wanted: Vec<_> = (0..functions.len()).filter(is_checked).collect();
    let job = Job { program, policy, functions: &functions, documents: &documents, wanted: &wanted };
    let threads = threads_for(wanted.iter().map(|&position| functions[position].range.len()).sum(), threads);
    let cache = ObjectCache::new(program, &documents);

    let symbols: HashSet<_> = program.kernels.iter().map(|kernel| cache.symbol(kernel)).collect();
    let missing = cache.described.keys().filter(|symbol| !symbols.contains(*symbol));
    let declarations = |mut found: Vec<Finding>, kernel: &[u8]| {
        for finding in &mut found {
            finding.identity = identity::of_declaration(finding, target.id, kernel);
        }
        found
    };
    let mut general: Vec<_> = missing.map(|symbol| records::missing_kernel(&String::from_utf8_lossy(symbol))).collect();
    general.extend(documents.iter().filter_map(|it| it.other_target(target)).map(records::other_target));
    general.extend(documents.iter().flat_map(records::repeated_names));
    let mut findings = declarations(general, b"");
    let mut add = |found: Vec<Finding>, name: &[u8], is_in_block: bool| {
        let function = || (!name.is_empty()).then(|| String::from_utf8_lossy(name).into_owned());
        findings.extend(found.into_iter().map(|finding| Finding { function: function(), is_in_block, ..finding }));
    };

    let mut usages = vec![None; functions.len()];
    for (&position, (found, usage)) in wanted.iter().zip(job.run(threads)) {
        add(found, functions[position].name, is_block(&functions[position]) || is_called_by_block[position]);
        usages[position] = Some(usage);
    }

    let needs = Needs::with_callees(usages, &mut Reader::new(program, &functions), &functions);
    for kernel in &program.kernels {
        let position = kernel.entry.and_then(|entry| functions.binary_search_by_key(&entry, Function::start).ok());
        if position.is_none_or(|position| is_wanted(&functions[position])) {
            let declared = cache.declared(kernel);
            let mut found = records::check(&declared, program, !documents.is_empty());
            if let Some(position) = position {
                found.extend(registers::check(&needs[position], &declared, target.id.xnack, |it| site(&functions, it)));
                found.extend(lds_size::check_callees(&needs[position], &declared, |it| site(&functions, it)));
            }
            add(declarations(found, &kernel.name), &kernel.name, declared.is_block());
        }
    }
    findings.retain(|finding| policy.level_of(finding) != Level::Allowed);
    findings.sort_by_key(|finding| finding.site.as_ref().map(|site| site.address));
    without_duplicates(findings)
}

/// A subroutine is checked with each function that calls it, and by itself. The shortest distance counts.
fn without_duplicates(findings: Vec<Finding>) -> Vec<Finding> {
    let mut positions = HashMap::new();
    let mut distinct: Vec<Finding> = Vec::new();
    for finding in findings {
        let site = finding.site.as_ref().map(|site| site.address);
        let cause = finding.cause.as_ref().map(|(cause, _)| cause.address);
        match positions.entry((finding.rule, site, cause, finding.message.clone(), finding.fix.clone())) {
            Entry::Vacant(entry) => {
                entry.insert(distinct.len());
                distinct.push(finding);
            }
            Entry::Occupied(entry) => {
                let first = &mut distinct[*entry.get()];
                first.is_in_block |= finding.is_in_block;
                first.distance = first.distance.into_iter().chain(finding.distance).min();
            }
        }
    }
    distinct
}

/// The functions whose code is to be checked.
struct Job<'j> {
    program: &'j Program<'j>,
    policy: &'j Policy,
    functions: &'j [Function<'j>],
    documents: &'j [Metadata],
    /// Positions among `functions`.
    wanted: &'j [usize],
}

impl<'j> Job<'j> {
    /// For each function that is wanted. The number of threads makes no difference.
    fn run(&self, threads: NonZeroUsize) -> Vec<(Vec<Finding>, Usage)> {
        let mut size = 0;
        let goes_on = |&position: &usize, _: &usize| {
            size = size % BATCH_SIZE + self.functions[position].range.len();
            size < BATCH_SIZE
        };
        let batches: Vec<_> = self.wanted.chunk_by(goes_on).collect();
        let first = self.wanted.iter().copied().find(|&position| !self.functions[position].range.is_empty());
        let new_reader = || Reader::new(self.program, self.functions);
        let check = |(cache, reader): &mut (ObjectCache<'j>, Reader<'j>), batch: &&[usize]| {
            let before = reader.asked();
            let results = batch.iter().map(|&position| self.check(position, Some(position) == first, cache, reader));
            (Vec::from_iter(results), reader.asked() - before)
        };
        let (mut results, mut asked, allowance) = (Vec::with_capacity(self.wanted.len()), 0, new_reader().allowance());
        let tools = || (ObjectCache::new(self.program, self.documents), new_reader());
        let outcome = map_with_tools(&batches, threads, tools, check, |_, (found, more)| {
            results.extend(found);
            asked += more;
            // Who then goes without depends on the order, which only one thread keeps.
            if asked > allowance && threads > NonZeroUsize::MIN { Err(()) } else { Ok(()) }
        });
        outcome.map_or_else(|()| self.run(NonZeroUsize::MIN), |()| results)
    }

    fn check(
        &self,
        position: usize,
        is_first: bool,
        cache: &ObjectCache<'j>,
        reader: &mut Reader<'j>,
    ) -> (Vec<Finding>, Usage) {
        let function = &self.functions[position];
        let (body, kernel, processor) = (reader.body(function), cache.kernel_of(function), function.target.processor());
        let context = Context::new(&body, Purpose::Check(self.policy), kernel.as_ref(), self.program);
        let mut findings = check_code(&context, cache, self.policy);
        if let Some(block) = function.kernel.and_then(|kernel| kernel.block.as_ref()) {
            names::check(&context, block, (self.functions, reader), &mut findings);
        }
        findings.retain(|finding| self.policy.level_of(finding) != Level::Allowed);
        distance::measure(&body, &mut findings);
        for finding in &mut findings {
            finding.identity = identity::in_code(finding, &body);
        }
        if is_first && !hazards::are_known(processor) {
            let message = format!("the hazards of {processor} are not known, and are not checked");
            let mut finding =
                context.finding(RuleName::UNCHECKED, 0, message).advising("follow its manual; waits are checked");
            // It is about the whole object, whichever code comes first there.
            finding.identity = identity::of_declaration(&finding, function.target.id, b"");
            findings.insert(0, finding);
        }
        (findings, if self.program.kernels.is_empty() { Usage::default() } else { Usage::of(&body) })
    }
}

fn check_code(context: &Context, cache: &ObjectCache, policy: &Policy) -> Vec<Finding> {
    let mut findings = waits::check(context, &cache.traffic);
    findings
        .extend(hazards::check(context, &cache.hazards(context.body.function.target, Some(policy), context.replays)));
    findings.extend(losses::check(context).chain(paths::check(context)).chain(wave_size::check(context)));
    let checks = [
        unset::check,
        bounds::check,
        lds_size::check,
        alignment::check,
        packed::check,
        ignored::check,
        lanes::check,
        barriers::check,
        defects::check,
        sequences::check,
    ];
    for check in checks {
        findings.extend(check(context));
    }
    findings.extend(performance::check(context, cache, policy));
    findings
}

fn site(functions: &[Function], address: Address) -> Site {
    let function = &functions[functions.partition_point(|function| function.start() <= address) - 1];
    Site {
        address,
        instruction: Placed::at(&Decoder::new(function.target), function.code, address.offset as usize).text(),
    }
}
