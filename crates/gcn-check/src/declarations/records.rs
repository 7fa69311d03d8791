//! What can be seen without the code: limits, sections, alignment, and the metadata against the launch record.

use crate::report::finding::Finding;
use crate::rules::name::RuleName;
use crate::rules::policy::Class;
use crate::setting::declared::Declared;
use gcn_flow::{Address, Program};
use gcn_hsa::Error;
use gcn_hsa::metadata::{self, Argument, Figure};
use gcn_object::CodeObjectVersion;

const METADATA_MISMATCH: RuleName = RuleName("metadata-mismatch");
const NO_METADATA: RuleName = RuleName("no-metadata");
const ARGUMENT_OVERLAP: RuleName = RuleName("argument-overlap");
const ARGUMENT_RANGE: RuleName = RuleName("argument-range");
const LOCAL_OVERLAP: RuleName = RuleName("local-overlap");
const ENTRY_ALIGNMENT: RuleName = RuleName("entry-alignment");
const DESCRIPTOR_ALIGNMENT: RuleName = RuleName("descriptor-alignment");

const ENTRY_BYTES: u64 = 256;
const DESCRIPTOR_BYTES: u64 = 64;

/// What the loader aligns a linked file to.
const LOAD_ALIGNMENT: u64 = 256;

/// The largest power of two that the place is sure to be a multiple of in memory.
fn alignment_of(program: &Program, place: Address) -> u64 {
    // The tools of code object v1 leave the alignment of `.hsatext` to its segment.
    let (address, base) = match program.version {
        Some(CodeObjectVersion::V1) => (place.offset, LOAD_ALIGNMENT),
        _ if program.is_linked() => (program.address_of(place), LOAD_ALIGNMENT),
        _ => (program.address_of(place), program.object.section(place.section).alignment.max(1)),
    };
    1 << (address | base).trailing_zeros()
}

/// `has_metadata`: the object has some, if only for other kernels.
pub(crate) fn check(kernel: &Declared, program: &Program, has_metadata: bool) -> Vec<Finding> {
    let name = &kernel.name;
    let finding = |rule, message: String| Finding::new(rule, kernel.site(), message);
    let of_metadata = kernel.metadata.into_iter().flat_map(|it| it.excesses(kernel.processor));
    let excesses = kernel.launch.excesses.iter().cloned().chain(of_metadata);
    let excess = |it: gcn_hsa::Excess| {
        finding(RuleName::HARDWARE_LIMIT, it.error.message)
            .advising(&it.error.hint.map_or_else(|| format!("lower `{}`", it.field), |hint| hint.text))
    };
    let mut findings: Vec<_> = excesses.map(excess).collect();
    if findings.is_empty() {
        findings.extend(check_fit(kernel));
    }
    if let Some(entry) = kernel.kernel.entry {
        let section = program.object.section(entry.section);
        if !(section.is_code() && section.is_loaded()) {
            let message =
                format!("the code of `{name}` is in `{}`, which is not loaded to be run", section.display_name());
            findings.push(
                finding(RuleName::CODE_SECTION, message)
                    .advising("put it in `.text`, or give the section the flags \"ax\""),
            );
        } else if alignment_of(program, entry) < ENTRY_BYTES {
            let message = format!("the code of `{name}` does not start at a multiple of {ENTRY_BYTES} bytes");
            findings
                .push(finding(ENTRY_ALIGNMENT, message).advising(&format!("put `.p2align 8` in front of `{name}:`")));
        }
    }
    if kernel.launch.is_descriptor() && alignment_of(program, kernel.kernel.place) < DESCRIPTOR_BYTES {
        let message = format!("the descriptor of `{name}` does not start at a multiple of {DESCRIPTOR_BYTES} bytes");
        findings.push(finding(DESCRIPTOR_ALIGNMENT, message).advising("put `.p2align 6` in front of `.amdhsa_kernel`"));
    }
    match kernel.metadata {
        Some(metadata) => findings.extend(compare(kernel).into_iter().chain(check_arguments(kernel, metadata))),
        // Objects with and without metadata can be linked together.
        None if has_metadata && !program.is_linked() => {
            let message = format!("the metadata does not describe `{name}`, so HIP cannot find it");
            findings.push(finding(METADATA_MISMATCH, message).advising("add the kernel to the metadata's list"));
        }
        None if !has_metadata && kernel.launch.is_descriptor() => {
            let message = format!("the object has no metadata, so HIP and OpenCL cannot load `{name}`");
            let advice = "describe it in `.amdgpu_metadata`, or allow this if it is launched through HSA itself";
            findings.push(finding(NO_METADATA, message).advising(advice));
        }
        None => {}
    }
    findings
}

fn check_fit(kernel: &Declared) -> Option<Finding> {
    if kernel.launch.splits_workgroups {
        return None;
    }
    let Error { message, hint } = kernel.demand().misfit()?;
    let message = format!("`{}` cannot be launched: {message}", kernel.name);
    Some(Finding::new(RuleName::WORKGROUP_FIT, kernel.site(), message).advising(&hint.unwrap_or_default().text))
}

pub(crate) fn missing_kernel(symbol: &str) -> Finding {
    let message = format!("the metadata describes a kernel with the symbol `{symbol}`, and there is none");
    Finding::new(METADATA_MISMATCH, None, message)
        .advising("give the name of the kernel's descriptor, which ends in `.kd`")
}

/// HIP finds a kernel by its name in the metadata.
pub(crate) fn repeated_names(document: &metadata::Metadata) -> Vec<Finding> {
    let mut seen = std::collections::HashSet::new();
    let repeated = document.kernels().filter_map(|kernel| kernel.name()).filter(|name| !seen.insert(*name));
    let finding = |name| Finding::new(METADATA_MISMATCH, None, format!("the metadata has two kernels named `{name}`"));
    repeated.map(|name| finding(name).advising("give each its own `.name`")).collect()
}

pub(crate) fn other_target(Error { message, hint }: Error) -> Finding {
    Finding::new(RuleName::METADATA_TARGET, None, message)
        .advising(hint.as_ref().map_or("name the object's target", |hint| &hint.text))
}

fn compare(kernel: &Declared) -> Vec<Finding> {
    let figures = [
        ("VGPRs", Figure::Vgprs, Some(kernel.launch.vgprs.into())),
        ("SGPRs", Figure::Sgprs, kernel.counted_sgprs().map(u64::from)),
        ("bytes of LDS", Figure::LdsBytes, Some(kernel.launch.lds_bytes.into())),
        ("bytes of scratch", Figure::ScratchBytes, Some(kernel.launch.scratch_bytes.into())),
        ("bytes of arguments", Figure::KernargBytes, kernel.kernarg_bytes()),
        ("lanes", Figure::WavefrontSize, Some(kernel.launch.wave_size.lanes().into())),
    ];
    let record = if kernel.launch.is_descriptor() { "descriptor" } else { "header" };
    let compare = |(unit, figure, launched): (&str, Figure, Option<u64>)| {
        let (stated, launched) = kernel.figure(figure).zip(launched)?;
        // The launch record rounds register counts up.
        let is_wrong =
            if matches!(figure, Figure::Vgprs | Figure::Sgprs) { stated > launched } else { stated != launched };
        let message = is_wrong
            .then(|| format!("the metadata gives `{}` {stated} {unit}, and its {record} {launched}", kernel.name))?;
        let finding = Finding::new(METADATA_MISMATCH, kernel.site(), message);
        // Of two sizes, the larger is safe.
        Some(match figure {
            Figure::LdsBytes | Figure::ScratchBytes | Figure::KernargBytes => {
                kernel.resize(finding, figure, stated.max(launched))
            }
            _ => finding.with_edit(kernel.set_figure(figure, launched)?, None),
        })
    };
    figures
        .into_iter()
        .filter_map(compare)
        .map(|finding| finding.advising(", unless the other figure is the right one"))
        .collect()
}

fn check_arguments(kernel: &Declared, metadata: metadata::Kernel) -> Vec<Finding> {
    let end = |argument: Argument| argument.offset.saturating_add(argument.size);
    let title = |(index, argument): (usize, Argument)| match argument.name {
        Some(name) => format!("argument `{name}`"),
        None => format!("argument {index}"),
    };
    let (name, mut findings) = (&kernel.name, Vec::new());
    let mut arguments: Vec<_> = metadata.arguments().enumerate().filter(|(_, it)| it.size > 0).collect();
    arguments.sort_by_key(|(_, argument)| argument.offset);
    let mut furthest = None::<(usize, Argument)>;
    for this in arguments {
        if let Some(other) = furthest.filter(|other| end(other.1) > this.1.offset) {
            let message =
                format!("{} of `{name}`, at offset {}, overlaps {}", title(this), this.1.offset, title(other));
            let advice = format!("move it to offset {} or later", end(other.1));
            findings.push(Finding::new(ARGUMENT_OVERLAP, kernel.site(), message).advising(&advice));
        }
        furthest = furthest.into_iter().chain([this]).max_by_key(|&(_, argument)| end(argument));
    }
    let mut locals = metadata.arguments().enumerate().filter(|(_, it)| it.is_local_pointer());
    if let (Some(first), Some(second)) = (locals.next(), locals.next()) {
        let message =
            format!("HIP gives {} of `{name}` 4 bytes of LDS, so {} overlaps it", title(first), title(second));
        let advice =
            "keep one, and pass the offsets of the others as values; or allow this if OpenCL launches the kernel";
        let is_for_opencl = metadata.language().is_some_and(|language| language.starts_with("OpenCL"));
        let finding = Finding::new(LOCAL_OVERLAP, kernel.site(), message).of_class(Class::strict_if(is_for_opencl));
        findings.push(finding.advising(advice));
    }
    if let Some((last, size)) =
        furthest.zip(kernel.figure(Figure::KernargBytes)).filter(|&(last, size)| end(last.1) > size)
    {
        let message = format!("{} of `{name}` ends past the {size} bytes of the argument block", title(last));
        findings.push(kernel.resize(
            Finding::new(ARGUMENT_RANGE, kernel.site(), message),
            Figure::KernargBytes,
            end(last.1),
        ));
    }
    findings
}
