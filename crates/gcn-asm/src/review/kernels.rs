//! Kernels that cannot work. This is done for every source, so it uses only what reading has counted anyway.

use crate::block::Blocks;
use crate::draft::Draft;
use crate::formula::Stage;
use crate::kernels::Launch;
use crate::point::Point;
use crate::problem::Problem;
use crate::program::Program;
use crate::reader::Reader;
use crate::sections::{Field, Run};
use crate::text::show;
use foldhash::HashSet;
use gcn_check::RuleName;
use gcn_flow::{Address, CallGraph};
use gcn_hsa::LaunchRecord;
use gcn_hsa::resources::extra_sgprs;
use gcn_isa::{Argument, Feature, Instruction, Op, RegisterUse, WaveSize};
use gcn_object::{SectionFlags, SymbolKind};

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
            if matches!(fixup.field, Field::Branch | Field::Literal(_))
                && let Ok(term) = program.evaluate(fixup.value, Stage::LaidOut)
                && let Some(target) = term.plus.and_then(|label| program.point_of(label))
            {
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

pub(super) fn flag_kernels(draft: &mut Draft, blocks: &Blocks, records: &[Option<LaunchRecord>], reader: &mut Reader) {
    let Draft { program, kernels } = draft;
    let launches = &kernels.launches.all;
    if launches.is_empty() {
        return;
    }
    let of_blocks: HashSet<_> = blocks.closed.iter().map(|block| block.launch).collect();
    let is_sound = !reader.has_errors();
    let functions = Functions::of(program, launches);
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
        let kernel = Kernel { program, launch, record, is_block };
        kernel.flag_sections(entry, reader);
        if let Some(entry) = entry {
            let code = &functions.0[functions.index_at(entry)].all;
            kernel.flag_wave_size(code, reader);
            kernel.flag_accum_offset(code.registers, reader);
        }
        kernel.flag_preload(reader);
    }
}

/// A kernel whose launch record could be built.
struct Kernel<'k, 'a> {
    program: &'k Program<'a>,
    launch: &'k Launch,
    record: &'k LaunchRecord,
    is_block: bool,
}

impl Kernel<'_, '_> {
    fn name(&self) -> String {
        match self.launch.code {
            Some(code) => format!("`{}`", show(self.program.symbols[code].name)),
            None => "this kernel".to_owned(),
        }
    }

    fn flag_sections(&self, entry: Option<Point>, reader: &mut Reader) {
        let in_text = "put it in `.text`, or give its section the flags \"ax\"";
        for (what, point, wanted, hint) in [
            ("code", entry, SectionFlags::ALLOC | SectionFlags::EXECUTE, in_text),
            ("descriptor", Some(self.launch.point), SectionFlags::ALLOC, "put it in `.rodata`"),
        ] {
            let Some(point) = point else { continue };
            let section = &self.program.sections[point.section];
            if !section.flags.contains(wanted) {
                let missing = if section.flags.contains(SectionFlags::ALLOC) { "executable" } else { "loaded" };
                let message =
                    format!("the {what} of {} is in `{}`, which is not {missing}", self.name(), show(section.key.name));
                return reader.flag(
                    RuleName::CODE_SECTION,
                    self.launch.opening,
                    Problem::whole(message).with_hint(hint),
                );
            }
        }
    }

    fn flag_wave_size(&self, code: &Run, reader: &mut Reader) {
        let has_64 = self.record.wave_size == WaveSize::Wave64;
        let is_all_for_other_size = code.wave_sizes == [has_64, !has_64];
        if !is_all_for_other_size {
            return;
        }
        let lanes = self.record.wave_size.lanes();
        let message = format!(
            "{} is launched with waves of {lanes}, but its code was assembled for waves of {}",
            self.name(),
            if has_64 { 32 } else { 64 }
        );
        let hint = if self.is_block {
            format!("write `wavefront_size={lanes}` in `.gcn_kernel` instead")
        } else {
            format!("put `.gcn_wavefront_size {lanes}` in front of the code, or pass `--mattr=+wavefrontsize{lanes}`")
        };
        let place = self.launch.stated_at(".amdhsa_wavefront_size32").unwrap_or(self.launch.place_of("wavefront_size"));
        reader.flag(RuleName::WAVE_SIZE, place, Problem::whole(message).with_hint(hint));
    }

    fn flag_accum_offset(&self, named: RegisterUse, reader: &mut Reader) {
        let Some(offset) = self.record.accum_offset else { return };
        if named.agprs == 0 || offset >= named.vgprs.into() {
            return;
        }
        let message = format!("{} uses `v{}`, but its AGPRs start at {offset}", self.name(), named.vgprs - 1);
        let needed = named.vgprs.next_multiple_of(4);
        let hint = format!(
            "set `.amdhsa_accum_offset` to {needed}, and `.amdhsa_next_free_vgpr` to {} or more",
            needed + named.agprs
        );
        let place = self.launch.place_of(".amdhsa_accum_offset");
        reader.flag(RuleName::ACCUM_OFFSET, place, Problem::whole(message).with_hint(hint));
    }

    fn flag_preload(&self, reader: &mut Reader) {
        let user = u32::from(self.record.inputs.user_sgprs());
        let given = self.record.sgprs;
        if !self.record.preloads_arguments() || user <= given {
            return;
        }
        let message =
            format!("the preloaded arguments reach `s{}`, beyond the {given} SGPRs that the kernel is given", user - 1);
        let problem = Problem::whole(message).with_hint(format!("raise `.amdhsa_next_free_sgpr` to {user}"));
        reader.flag(RuleName::SGPR_COUNT, self.launch.place_of(".amdhsa_next_free_sgpr"), problem);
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
    for &index in entries.iter().flatten() {
        elsewhere[index] = RegisterUse::default();
    }
    let has_callees = elsewhere.iter().any(|it| *it != RegisterUse::default());
    let reach = if has_callees { Some(functions.reach(program)) } else { None };
    let mut suspects = Vec::new();
    for ((launch, record), index) in launches.iter().zip(records).zip(entries) {
        let (Some(record), Some(index)) = (record, index) else { continue };
        let named = reach.as_ref().map_or(functions.0[index].all.registers, |reach| reach[index]);
        let LaunchRecord { vgprs, sgprs, .. } = *record;
        let processor = launch.target.processor();
        let first_agpr = if named.agprs == 0 { 0 } else { record.accum_offset.unwrap_or(0) };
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
    if !launch.target.processor().has(Feature::VgprBanks) {
        return 0;
    }
    let Ok(selection) = Instruction::build(launch.target, Op::SSetVgprMsb, &[Argument::Integer(0)]) else { return 0 };
    let opcode: Vec<u8> = selection.bytes().skip(2).collect();
    let start = functions.0[index].start;
    let next = functions.0.get(index + 1).map(|next| next.start);
    let bytes = &program.sections[start.section].bytes;
    let end = next.filter(|next| next.section == start.section).map_or(bytes.len(), |next| next.bytes as usize);
    let words = bytes.get(start.bytes as usize..end).unwrap_or_default().as_chunks::<4>().0;
    let banks =
        words.iter().filter(|word| word[2..] == opcode).flat_map(|word| [0, 2, 4, 6].map(|shift| word[0] >> shift & 3));
    banks.max().unwrap_or(0).into()
}
