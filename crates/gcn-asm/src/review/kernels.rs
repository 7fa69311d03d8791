//! Kernels that cannot work. This is done for every source, so it uses only what reading has counted anyway.

use crate::anchors::address;
use crate::block::Blocks;
use crate::draft::{Draft, SourceMap};
use crate::formula::Stage;
use crate::kernels::{Launch, LaunchRecord};
use crate::point::Point;
use crate::problem::Problem;
use crate::program::Program;
use crate::reader::Reader;
use crate::sections::{Field, Run};
use crate::text::show;
use foldhash::HashSet;
use gcn_check::RuleName;
use gcn_flow::{Address, CallGraph};
use gcn_hsa::resources::extra_sgprs;
use gcn_isa::{Encoder, Feature, NoExpressions, RegisterUse, WaveSize};
use gcn_object::{SectionFlags, SectionId, SymbolKind};

/// The code from one function's or kernel's label to the next.
#[derive(Clone, Copy)]
struct Function {
    start: Point,
    all: Run,
}

/// In the order of their starts.
struct Functions(Vec<Function>);

/// The label of a kernel's code, or its header.
fn entry(program: &mut Program, launch: &Launch) -> Option<Point> {
    let Some(code) = launch.code else { return Some(launch.point) };
    let term = program.term_of(code).ok()?;
    program.point_of(term.plus?)
}

impl Functions {
    fn of(program: &mut Program, launches: &[Launch]) -> Functions {
        let mut entries: Vec<_> = launches.iter().filter_map(|launch| entry(program, launch)).collect();
        entries.sort_unstable();
        let mut functions: Vec<Function> = Vec::new();
        for id in program.sections.ids() {
            let section = &program.sections[id];
            for run in section.runs.iter().chain([&section.open_run]) {
                let start = run.label.and_then(|label| program.point_of(label)).unwrap_or(Point::start(id));
                let is_typed = run.label.is_some_and(|label| program.symbols[label].kind != SymbolKind::NONE);
                let is_new = run.label.is_none() || is_typed || entries.binary_search(&start).is_ok();
                match functions.last_mut() {
                    Some(last) if !is_new || last.start == start => last.all.merge(run),
                    _ => functions.push(Function { start, all: *run }),
                }
            }
        }
        Functions(functions)
    }

    fn index_at(&self, point: Point) -> usize {
        self.0.partition_point(|function| function.start <= point).saturating_sub(1)
    }

    /// For each function, the most registers that it or any code that it refers to names.
    fn reach(&self, program: &mut Program) -> Vec<RegisterUse> {
        let mut callees = vec![Vec::new(); self.0.len()];
        for index in 0..program.sections.fixups().len() {
            let fixup = program.sections.fixups()[index].clone();
            let term = matches!(fixup.field, Field::Branch | Field::Literal(_))
                .then(|| program.evaluate(fixup.value, Stage::LaidOut).ok());
            if let Some(target) = term.flatten().and_then(|term| program.point_of(term.plus?)) {
                let caller = self.index_at(fixup.point);
                let callee = self.index_at(target);
                if caller != callee {
                    callees[caller].push(callee);
                }
            }
        }
        let mut reach: Vec<_> = self.0.iter().map(|function| function.all.registers).collect();
        let graph = CallGraph::explore(0..reach.len(), |caller| std::mem::take(&mut callees[caller]));
        graph.hand_up(|caller, callee| {
            let before = reach[caller];
            let called = reach[callee];
            reach[caller].add(called);
            reach[caller] != before
        });
        reach
    }
}

fn kernel_name(program: &Program, launch: &Launch) -> String {
    launch.code.map_or("this kernel".to_owned(), |code| format!("`{}`", show(program.symbols[code].name)))
}

pub(super) fn flag_kernels(draft: &mut Draft, blocks: &Blocks, records: &[Option<LaunchRecord>], reader: &mut Reader) {
    let Draft { program, kernels } = draft;
    let launches = &kernels.launches.all;
    let of_blocks: HashSet<_> = blocks.closed.iter().map(|block| block.launch).collect();
    let is_sound = !reader.has_errors();
    let functions = if launches.is_empty() { Functions(Vec::new()) } else { Functions::of(program, launches) };
    for (index, (launch, record)) in launches.iter().zip(records).enumerate() {
        let Some(record) = record else { continue };
        let is_block = of_blocks.contains(&index);
        // After an error, a block's figures have not been derived.
        if is_block && !is_sound {
            continue;
        }
        for excess in record.excesses.iter().cloned() {
            reader.flag(RuleName::HARDWARE_LIMIT, launch.place_of(excess.field), Problem::from_hsa(excess.error, 0..0));
        }
        let entry = entry(program, launch);
        let section_problem = |what: &str, id: SectionId, wanted: SectionFlags, advice: &str| {
            let section = &program.sections[id];
            let lack = if section.flags.contains(SectionFlags::ALLOC) { "executable" } else { "loaded" };
            let message = || {
                format!(
                    "the {what} of {} is in `{}`, which is not {lack}",
                    kernel_name(program, launch),
                    show(section.key.name)
                )
            };
            (!section.flags.contains(wanted)).then(|| Problem::whole(message()).with_hint(advice))
        };
        let in_text = "put it in `.text`, or give its section the flags \"ax\"";
        let code = entry.and_then(|entry| {
            section_problem("code", entry.section, SectionFlags::ALLOC | SectionFlags::EXECUTE, in_text)
        });
        let descriptor =
            || section_problem("descriptor", launch.point.section, SectionFlags::ALLOC, "put it in `.rodata`");
        code.or_else(descriptor)
            .into_iter()
            .for_each(|problem| reader.flag(RuleName::CODE_SECTION, launch.opening, problem));

        let (lanes, has_64) = (record.wave_size.lanes(), record.wave_size == WaveSize::Wave64);
        if entry.is_some_and(|entry| functions.0[functions.index_at(entry)].all.wave_sizes == [has_64, !has_64]) {
            let message = format!(
                "{} is launched with waves of {lanes}, but its code was assembled for waves of {}",
                kernel_name(program, launch),
                96 - lanes
            );
            let hint = match is_block {
                true => format!("write `wavefront_size={lanes}` in `.gcn_kernel` instead"),
                false => format!(
                    "put `.gcn_wavefront_size {lanes}` in front of the code, or pass `--mattr=+wavefrontsize{lanes}`"
                ),
            };
            let place = launch.stated_at(".amdhsa_wavefront_size32").unwrap_or(launch.place_of("wavefront_size"));
            reader.flag(RuleName::WAVE_SIZE, place, Problem::whole(message).with_hint(hint));
        }
        let named = entry.map(|entry| functions.0[functions.index_at(entry)].all.registers).unwrap_or_default();
        let offset = record.accum_offset.filter(|_| named.agprs != 0);
        if let Some(offset) = offset.filter(|&offset| offset < named.vgprs.into()) {
            let message = format!(
                "{} uses `v{}`, but its AGPRs start at {offset}",
                kernel_name(program, launch),
                named.vgprs - 1
            );
            let needed = named.vgprs.next_multiple_of(4);
            let hint = format!(
                "set `.amdhsa_accum_offset` to {needed}, and `.amdhsa_next_free_vgpr` to {} or more",
                needed + named.agprs
            );
            reader.flag(
                RuleName::ACCUM_OFFSET,
                launch.place_of(".amdhsa_accum_offset"),
                Problem::whole(message).with_hint(hint),
            );
        }
        let (user, given) = (u32::from(record.inputs.user_sgprs()), record.sgprs);
        if record.preloads_arguments() && user > given {
            let problem = Problem::whole(format!(
                "the preloaded arguments reach `s{}`, beyond the {given} SGPRs that the kernel is given",
                user - 1
            ));
            reader.flag(
                RuleName::SGPR_COUNT,
                launch.place_of(".amdhsa_next_free_sgpr"),
                problem.with_hint(format!("raise `.amdhsa_next_free_sgpr` to {user}")),
            );
        }
    }
}

/// The launch records, in order, of the kernels that may use registers which they are not given. The checker decides.
pub(super) fn suspects(draft: &mut Draft, records: &[Option<LaunchRecord>]) -> Vec<Address> {
    let Draft { program, kernels } = draft;
    let launches = &kernels.launches.all;
    if launches.is_empty() {
        return Vec::new();
    }
    let functions = Functions::of(program, launches);
    let entries: Vec<_> =
        launches.iter().map(|launch| entry(program, launch).map(|entry| functions.index_at(entry))).collect();
    let mut elsewhere: Vec<_> = functions.0.iter().map(|function| function.all.registers).collect();
    entries.iter().flatten().for_each(|&index| elsewhere[index] = RegisterUse::default());
    let reach = elsewhere.iter().any(|it| *it != RegisterUse::default()).then(|| functions.reach(program));
    let mut suspects = Vec::new();
    for ((launch, record), index) in launches.iter().zip(records).zip(entries) {
        let (Some(record), Some(index)) = (record, index) else { continue };
        let named = reach.as_ref().map_or(functions.0[index].all.registers, |reach| reach[index]);
        let ((vgprs, sgprs), processor) = ((record.vgprs, record.sgprs), launch.target.processor());
        let first_agpr = record.accum_offset.filter(|_| named.agprs != 0).unwrap_or(0);
        let highest = u32::from(named.vgprs) + 256 * highest_bank(program, launch, &functions, index);
        let is_counted =
            launch.value_of(program, ".amdhsa_next_free_sgpr").is_some_and(|stated| stated >= named.sgprs.into());
        let may_use_vcc = launch.value_of(program, ".amdhsa_reserve_vcc") == Some(0);
        let unreserved = if is_counted { 2 * u32::from(may_use_vcc) } else { extra_sgprs(processor, true, true, true) };
        let may_lack_sgprs = u32::from(named.sgprs) + unreserved > sgprs;
        if highest > vgprs || first_agpr + u32::from(named.agprs) > vgprs || may_lack_sgprs {
            suspects.push(Address { section: launch.point.section, offset: program.sections.offset(launch.point) });
        }
    }
    suspects.sort_unstable();
    suspects
}

/// The highest bank of 256 VGPRs that any word in a function selects, if it is read as `s_set_vgpr_msb`.
fn highest_bank(program: &Program, launch: &Launch, functions: &Functions, index: usize) -> u32 {
    let selects = launch
        .target
        .processor()
        .has(Feature::VgprBanks)
        .then(|| Encoder::new(launch.target).try_encode(b"s_set_vgpr_msb 0", &mut NoExpressions));
    let Some(selects) = selects.flatten() else { return 0 };
    let (start, next) = (functions.0[index].start, functions.0.get(index + 1).map(|next| next.start));
    let bytes = &program.sections[start.section].bytes;
    let end = next.filter(|next| next.section == start.section).map_or(bytes.len(), |next| next.bytes as usize);
    let words = bytes.get(start.bytes as usize..end).unwrap_or_default().as_chunks::<4>().0;
    let banks = words
        .iter()
        .filter(|word| word[2..] == selects.bytes()[2..])
        .flat_map(|word| [0, 2, 4, 6].map(|shift| word[0] >> shift & 3));
    banks.max().unwrap_or(0).into()
}

/// Recovered source has `/*v261*/` after each operand that `s_set_vgpr_msb` redirects. After an edit, every line must
/// still reach the registers that it says.
pub(super) fn check_banks(map: SourceMap, code: &gcn_flow::Program, reader: &mut Reader) {
    let functions = code.functions();
    let mut bodies = gcn_flow::Reader::new(code, &functions);
    for function in &functions {
        let body = bodies.body(function);
        for step in body.covered_steps() {
            let at = body.address(step.index);
            let Some(record) = map
                .anchors
                .at(&map.program.sections, at)
                .map(|it| it.record)
                .filter(|it| address(&map.program.sections, it) == at)
            else {
                continue;
            };
            let first = gcn_flow::Places::VGPR.start;
            let high = step
                .uses
                .iter()
                .filter(|it| gcn_flow::Places::VGPR.overlaps(it.places))
                .map(|it| it.places.start - first)
                .filter(|&it| it >= 256);
            let line = String::from_utf8_lossy(reader.input.files().line_text(record.place.position));
            let number = |rest: &str| {
                rest.trim_start_matches('[').split(|it: char| !it.is_ascii_digit()).next()?.parse::<u16>().ok()
            };
            let [mut reached, mut stated]: [Vec<_>; 2] =
                [high.collect(), line.split("/*v").skip(1).filter_map(number).collect()];
            for list in [&mut reached, &mut stated] {
                list.sort_unstable();
                list.dedup();
            }
            if reached != stated {
                let list = |list: &[u16]| {
                    if list.is_empty() {
                        "none".to_owned()
                    } else {
                        list.iter().map(|it| format!("v{it}")).collect::<Vec<_>>().join(", ")
                    }
                };
                let message = format!(
                    "of the VGPRs above v255 this reaches {}, but its comments say {}",
                    list(&reached),
                    list(&stated)
                );
                let hint = "put the right `s_set_vgpr_msb` around it; if it is meant, write each such register in a comment, as in `v5 /*v261*/`";
                reader.report_at(record.place, Problem::whole(message).with_hint(hint));
            }
        }
    }
}
