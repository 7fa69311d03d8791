//! The figures that follow from the code: all those of a kernel block, and the registers of an edited kernel.

use crate::block::{Blocks, Closed};
use crate::draft::{Draft, SourceFacts};
use crate::kernels::{Kernels, Launch, Notes};
use crate::place::Place;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::reader::Reader;
use crate::review;
use foldhash::HashMap;
use gcn_check::{Policy, RuleName};
use gcn_diagnostic::Severity;
use gcn_flow::Needs;
use gcn_hsa::metadata::{Figure, Metadata};
use gcn_hsa::resources::{Demand, Limiter, extra_sgprs, total_vgprs};
use gcn_hsa::{LaunchRecord, RecordForm};
use gcn_isa::{Feature, Processor};
use gcn_object::{CodeObjectVersion, OsAbi, Triple};

const VGPRS: &str = ".amdhsa_next_free_vgpr";
const SGPRS: &str = ".amdhsa_next_free_sgpr";
const ACCUM_OFFSET: &str = ".amdhsa_accum_offset";
const VCC: &str = ".amdhsa_reserve_vcc";
const FLAT_SCRATCH: &str = ".amdhsa_reserve_flat_scratch";

/// Gives the blocks a metadata note, or entries in the source's own, and in code object v2 its other notes.
pub(super) fn add_block_notes(
    program: &mut Program,
    reader: &mut Reader,
    notes: &mut Notes,
    blocks: &Blocks,
) -> Result {
    let (Some(first), Some(target)) = (blocks.closed.first(), program.target.get()) else { return Ok(()) };
    let version = program.target.version();
    if version.is_legacy() {
        notes.complete_legacy(program, reader)?;
    }
    if notes.documents.is_empty() {
        let metadata = Metadata::new(version, &Triple::for_target(OsAbi::Hsa, target).name_with(target.id));
        reader.list_statement(if version.is_legacy() { b".amd_amdgpu_hsa_metadata" } else { b".amdgpu_metadata" });
        notes.add_document(program, metadata, first.header.place, reader.listed()..reader.listed())?;
    }
    let described: foldhash::HashSet<_> = notes
        .documents
        .iter()
        .flat_map(|it| it.metadata().kernels())
        .filter_map(|it| it.name().map(str::to_owned))
        .collect();
    let metadata = notes.documents[0].change();
    for Closed { header, arguments, .. } in &blocks.closed {
        if described.contains(&header.name) {
            let problem = Problem::whole(format!("the source's metadata describes `{}` too", header.name));
            reader.report_at(header.place, problem.with_hint("remove that entry; the assembler writes a block's"));
        }
        let index = arguments.describe(|arguments| metadata.add_kernel(&header.name, arguments, header.workgroup_size));
        if header.has_dynamic_lds {
            metadata.set_dynamic_lds(index);
        }
    }
    Ok(())
}

/// What a kernel's code needs.
#[derive(Clone, Copy, Default)]
struct Counts {
    vgprs: u32,
    agprs: u32,
    sgprs: u32,
    vcc: bool,
    flat_scratch: bool,
}

impl Counts {
    fn of(needs: &Needs) -> Counts {
        let [vgprs, agprs, sgprs, vcc, flat_scratch] =
            [needs.vgprs, needs.agprs, needs.sgprs, needs.vcc, needs.flat_scratch].map(|peak| peak.count);
        Counts { vgprs, agprs, sgprs, vcc: vcc != 0, flat_scratch: flat_scratch != 0 }
    }

    fn total_vgprs(self, processor: Processor) -> u32 {
        total_vgprs(processor, self.agprs.into(), self.vgprs.into()) as u32
    }

    fn total_sgprs(self, launch: &Launch) -> u32 {
        self.sgprs
            + extra_sgprs(
                launch.target.processor(),
                self.vcc,
                self.flat_scratch,
                gcn_hsa::may_use_xnack(launch.target.id),
            )
    }
}

/// Where the metadata describes a kernel.
#[derive(Clone, Copy)]
struct MetadataEntry {
    document: usize,
    index: usize,
}

pub(super) fn derive(
    draft: &mut Draft,
    source: &SourceFacts,
    code: &gcn_flow::Program,
    reader: &mut Reader,
    policy: &Policy,
) {
    let functions = code.functions();
    let is_edited = source.is_edited();
    let is_block = |function: &gcn_flow::Function| {
        function.kernel.is_some() && source.map(draft).block_at(function.start()).is_some()
    };
    let needs =
        if is_edited { Needs::through_pointers(code, &functions) } else { Needs::of(code, &functions, is_block) };
    let mut entries = HashMap::default();
    for (document, notes) in draft.kernels.notes.documents.iter().enumerate() {
        let named = notes.metadata().kernels().enumerate().filter_map(|(index, kernel)| {
            Some((kernel.symbol()?.as_bytes().to_vec(), MetadataEntry { document, index }))
        });
        entries.extend(named);
    }
    let blocks: HashMap<_, _> = source.blocks.closed.iter().map(|block| (block.launch, block)).collect();
    for (function, needs) in functions.iter().zip(&needs) {
        let Some(kernel) = function.kernel else { continue };
        let Some(index) = source.map(draft).launch_index_at(kernel.place) else { continue };
        let entry = entries.get(&*code.object.symbol(kernel.symbol).name).copied();
        if let Some(&block) = blocks.get(&index) {
            let unknown = needs.unknown_code.at.and_then(|at| source.map(draft).place(at));
            let counts = derive_registers(draft, block, needs, unknown, reader);
            if let Some(entry) = entry {
                fill_metadata(draft, block, counts, entry, reader);
            }
        } else if is_edited {
            let opening = draft.kernels.launches.all[index].opening;
            let keeps_offset = review::is_allowed(policy, &reader.input, Some(opening), RuleName::ACCUM_OFFSET);
            follow_edit(draft, index, needs, entry, keeps_offset, reader);
        }
    }
}

/// Gives a block's launch its counts. `unknown` is where it calls code that is not at hand.
fn derive_registers(
    draft: &mut Draft,
    block: &Closed,
    needs: &Needs,
    unknown: Option<Place>,
    reader: &mut Reader,
) -> Counts {
    let Draft { program, kernels } = draft;
    let Closed { header, declared, .. } = block;
    let launch = &mut kernels.launches.all[block.launch];
    let processor = header.target.processor();
    if needs.unknown_code.count != 0 && [VGPRS, SGPRS].iter().any(|field| launch.stated_at(field).is_none()) {
        let problem = Problem::whole(format!(
            "`{}` may run code that is not in this source, so its registers cannot be counted",
            header.name
        ));
        reader.report_at(
            unknown.unwrap_or(header.place),
            problem.with_hint(format!("give `{VGPRS}` and `{SGPRS}` in the block")),
        );
    }
    let mut counts = Counts::of(needs);
    counts.vgprs = counts.vgprs.max(declared.vgprs.into());
    counts.agprs = counts.agprs.max(declared.agprs.into());
    counts.sgprs = counts.sgprs.max(declared.sgprs.into());
    // gfx90a misreads the count of a 64-bit shift from the last register that a wave has.
    counts.vgprs +=
        u32::from(needs.shift_vgprs.count == counts.vgprs && counts.agprs == 0 && (1..256).contains(&counts.vgprs));
    let states_plain_vgprs = launch.stated_at(VGPRS).is_some() && counts.agprs == 0;
    let stated_total = if states_plain_vgprs { launch.value_of(program, VGPRS) } else { None };
    launch.derive(ACCUM_OFFSET, (stated_total.unwrap_or(counts.vgprs.into()).clamp(1, 256) + 3) & !3);
    let is_split = counts.agprs != 0 || launch.stated_at(ACCUM_OFFSET).is_some();
    let accum_offset = if is_split { launch.value_of(program, ACCUM_OFFSET) } else { None };
    let total = accum_offset.map_or(counts.total_vgprs(processor).into(), |offset| {
        (offset + i64::from(counts.agprs)).max(counts.vgprs.into())
    });
    launch.derive(VGPRS, total.max(1));
    launch.derive(SGPRS, counts.sgprs.into());
    launch.derive(VCC, (counts.vcc || needs.unknown_code.count != 0).into());
    let has_flat_scratch = launch.value_of(program, ".amdhsa_user_sgpr_flat_scratch_init") == Some(1);
    launch.derive(FLAT_SCRATCH, (counts.flat_scratch || has_flat_scratch).into());
    counts
}

/// Repeats the figures of a block's launch in its metadata, and holds them to the occupancy that it asks for.
fn fill_metadata(draft: &mut Draft, block: &Closed, counts: Counts, entry: MetadataEntry, reader: &mut Reader) {
    let Draft { program, kernels } = draft;
    let Closed { header, arguments, .. } = block;
    let MetadataEntry { document, index } = entry;
    let launch = &kernels.launches.all[block.launch];
    let processor = header.target.processor();
    let Some(record) = launch.build(program, reader) else { return };
    let mut value = |field| launch.value_of(program, field).unwrap_or(0) as u64;
    let given =
        Counts { sgprs: value(SGPRS) as u32, vcc: value(VCC) != 0, flat_scratch: value(FLAT_SCRATCH) != 0, ..counts };
    let is_recent = header.version >= CodeObjectVersion::V5;
    let has_dynamic_stack = value(".amdhsa_uses_dynamic_stack") != 0;
    let has_wgp = processor.has(Feature::WorkgroupProcessors);
    let figures = [
        (Figure::Vgprs, Some(value(VGPRS))),
        (Figure::Agprs, processor.has(Feature::Mai).then_some(counts.agprs.into())),
        (Figure::VgprSpills, Some(0)),
        (Figure::SgprSpills, Some(0)),
        (Figure::LdsBytes, Some(value(".amdhsa_group_segment_fixed_size"))),
        (Figure::ScratchBytes, Some(value(".amdhsa_private_segment_fixed_size"))),
        (Figure::KernargBytes, Some(value(".amdhsa_kernarg_size"))),
        (Figure::KernargAlignment, Some(arguments.alignment())),
        (Figure::WavefrontSize, Some(header.target.wave_size.lanes().into())),
        (
            Figure::MaxWorkgroupSize,
            Some(header.workgroup_size.map_or(Demand::MAX_WORKGROUP_SIZE.into(), |size| size.iter().product())),
        ),
        (Figure::WgpMode, (is_recent && has_wgp).then_some(record.wgp_mode.into())),
        (Figure::Sgprs, Some(given.total_sgprs(launch).into())),
    ];
    let metadata = kernels.notes.documents[document].change();
    for (figure, value) in figures {
        if let Some(value) = value {
            metadata.set(index, figure, value);
        }
    }
    if is_recent {
        metadata.set_dynamic_stack(index, has_dynamic_stack);
        metadata.set_uniform_workgroups(index);
    }
    if let Some((wanted, place)) = header.occupancy {
        let (waves, limits) = occupancy(&record.demand(metadata.kernel(index)));
        if waves < wanted {
            reader.report_at(
                place,
                Problem::whole(format!("`{}` has an occupancy of {waves}, not {wanted}", header.name))
                    .with_hint(format!("the limit is {limits}")),
            );
        }
    }
}

/// The fields that depend on where the code ends.
pub(super) fn derive_sizes(program: &Program, kernels: &mut Kernels, blocks: &Blocks) {
    for Closed { code, launch, header, .. } in blocks.closed.iter().filter(|block| !block.header.version.is_legacy()) {
        // Alignments within the block may still change by a few bytes, which a prefetch does not mind.
        let size = program.sections.offset(code.end).saturating_sub(program.sections.offset(code.start));
        let lines = gcn_hsa::instruction_prefetch_size(header.target.processor(), size);
        kernels.launches.all[*launch].derive(".amdhsa_inst_pref_size", lines.into());
    }
}

/// The waves that fit on a SIMD, and what keeps more out.
fn occupancy(demand: &Demand) -> (u32, String) {
    let describe = |limiter| match limiter {
        Limiter::Vgprs => format!("its {} VGPRs", demand.vgprs),
        Limiter::Sgprs => format!("its {} SGPRs", demand.sgprs),
        Limiter::Lds => format!("its {} bytes of LDS", demand.lds_bytes),
        _ => "the size of its workgroups".to_owned(),
    };
    let occupancy = demand.occupancy();
    (occupancy.waves_per_simd, occupancy.limiters.iter().copied().map(describe).collect::<Vec<_>>().join(" and "))
}

/// Raises a recovered kernel's counts to what its code needs now. With `keeps_offset`, the original names its AGPRs as
/// VGPRs, so they must stay where they are.
fn follow_edit(
    draft: &mut Draft,
    launch: usize,
    needs: &Needs,
    entry: Option<MetadataEntry>,
    keeps_offset: bool,
    reader: &mut Reader,
) {
    let Draft { program, kernels } = draft;
    let launch = &mut kernels.launches.all[launch];
    let measure = |record: &LaunchRecord, notes: &Notes| {
        let entry =
            entry.and_then(|MetadataEntry { document, index }| notes.documents[document].metadata().kernel(index));
        record.demand(entry)
    };
    let counts = Counts::of(needs);
    let Some(original) = launch.build(program, reader) else { return };
    let before = measure(&original, &kernels.notes);
    let mut vgprs = counts.total_vgprs(launch.target.processor());
    let sgprs = counts.total_sgprs(launch);
    match &original.form {
        RecordForm::Header(header) => {
            for (key, least) in header.register_settings(vgprs, sgprs) {
                launch.raise(program, key, least.into());
            }
        }
        RecordForm::Descriptor(_) => {
            if let Some(old) = original.accum_offset {
                let offset = if keeps_offset { old } else { old.max(counts.vgprs.next_multiple_of(4)) };
                launch.raise(program, ACCUM_OFFSET, offset.into());
                vgprs = if counts.agprs == 0 { counts.vgprs } else { counts.vgprs.max(offset + counts.agprs) };
                // AGPRs that only unseen code names must move up with the others.
                let is_unsure =
                    needs.unknown_code.count + needs.indexing.count != 0 && original.vgprs > old.next_multiple_of(8);
                launch.raise(program, VGPRS, if is_unsure { (original.vgprs + offset - old).into() } else { 0 });
            }
            for (field, least) in [
                (VGPRS, vgprs),
                (SGPRS, counts.sgprs),
                (VCC, counts.vcc.into()),
                (FLAT_SCRATCH, counts.flat_scratch.into()),
            ] {
                if launch.stated_at(field).is_some() {
                    launch.raise(program, field, least.into());
                }
            }
        }
    }
    if let Some(MetadataEntry { document, index }) = entry {
        let document = &mut kernels.notes.documents[document];
        for (figure, least) in [(Figure::Vgprs, vgprs), (Figure::Agprs, counts.agprs), (Figure::Sgprs, sgprs)] {
            let stated = document.metadata().kernel(index).and_then(|kernel| kernel.figure(figure));
            // Without a count of AGPRs, the descriptor says where they start.
            if stated.is_some_and(|count| count < least.into()) {
                document.change().set(index, figure, least.into());
            }
        }
    }
    let Some(raised) = launch.build(program, reader) else { return };
    let after = measure(&raised, &kernels.notes);
    // The host may launch the largest workgroup that the metadata allows, if the original could run it.
    let largest = |demand: &Demand| {
        let items = *demand.workgroup_sizes.end();
        Demand { workgroup_sizes: items..=items, ..demand.clone() }
    };
    let (waves_before, _) = occupancy(&before);
    let (waves, limits) = occupancy(&after);
    let ran_largest = entry.is_some() && largest(&before).misfit().is_none();
    if ran_largest && let Some(error) = largest(&after).misfit() {
        // The checker sees to a size that is required.
        if after.misfit().is_none() {
            let problem = Problem::whole(format!("the kernel allows a launch that no longer fits: {}", error.message));
            let hint = "use fewer registers; or lower `.max_flat_workgroup_size`, if the host never launches more";
            reader.flag(RuleName::WORKGROUP_FIT, launch.opening, problem.with_hint(hint));
        }
    } else if waves < waves_before {
        let problem = Problem::whole(format!("the edit lowers this kernel's occupancy from {waves_before} to {waves}"));
        reader.report_as(Severity::Warning, launch.opening, problem.with_hint(format!("the limit is {limits}")));
    }
}
