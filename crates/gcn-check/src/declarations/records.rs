//! What can be seen without the code: alignment, and the metadata against the launch record.

use super::{ARGUMENT_OVERLAP, ARGUMENT_RANGE, DESCRIPTOR_ALIGNMENT, ENTRY_ALIGNMENT, METADATA_MISMATCH};
use crate::{Argument, Finding, Kernel, Launch, Metadata, RuleName, Site};

const ENTRY_BYTES: u64 = 256;
const DESCRIPTOR_BYTES: u64 = 64;

impl Launch {
    pub(crate) fn site(&self) -> Site {
        Site { address: self.address, instruction: None }
    }
}

pub(crate) fn check(kernel: &Kernel) -> Vec<Finding> {
    let Kernel { name, launch, .. } = kernel;
    let mut findings = Vec::new();
    let mut report = |rule, message, fix| findings.push(Finding::new(rule, launch.site(), message, fix));
    if launch.entry.is_some_and(|(_, alignment)| alignment < ENTRY_BYTES) {
        let message = format!("the code of `{name}` does not start at a multiple of {ENTRY_BYTES} bytes");
        report(ENTRY_ALIGNMENT, message, format!("put `.p2align 8` in front of `{name}:`"));
    }
    if launch.is_descriptor && launch.alignment < DESCRIPTOR_BYTES {
        let message = format!("the descriptor of `{name}` does not start at a multiple of {DESCRIPTOR_BYTES} bytes");
        report(DESCRIPTOR_ALIGNMENT, message, "put `.p2align 6` in front of `.amdhsa_kernel`".into());
    }
    if kernel.is_left_out {
        let message = format!("the metadata does not describe `{name}`, so HIP cannot find it");
        report(METADATA_MISMATCH, message, "add the kernel to the metadata's list".into());
    }
    if let Some(metadata) = &kernel.metadata {
        compare(kernel, metadata, &mut report);
        check_arguments(name, metadata, &mut report);
    }
    findings
}

pub(crate) fn missing_kernel(symbol: &str) -> Finding {
    Finding {
        rule: METADATA_MISMATCH,
        message: format!("the metadata describes a kernel with the symbol `{symbol}`, and there is none"),
        fix: "give the name of the kernel's descriptor, which ends in `.kd`".into(),
        function: None,
        site: None,
        cause: None,
    }
}

fn compare(kernel: &Kernel, metadata: &Metadata, report: &mut impl FnMut(RuleName, String, String)) {
    let (stated, launched) = (metadata.resources, kernel.launch.resources);
    let differs: fn(u64, u64) -> bool = |stated, launched| stated != launched;
    // The launch record rounds register counts up.
    let exceeds: fn(u64, u64) -> bool = |stated, launched| stated > launched;
    let figures = [
        ("VGPRs", stated.vgprs, launched.vgprs, exceeds),
        ("SGPRs", stated.sgprs, launched.sgprs, exceeds),
        ("bytes of LDS", stated.lds_bytes, launched.lds_bytes, differs),
        ("bytes of scratch", stated.scratch_bytes, launched.scratch_bytes, differs),
        ("bytes of arguments", stated.kernarg_bytes, launched.kernarg_bytes, differs),
        ("lanes", stated.lanes, launched.lanes, differs),
    ];
    let record = if kernel.launch.is_descriptor { "descriptor" } else { "header" };
    for (unit, stated, launched, is_wrong) in figures {
        if let Some((stated, launched)) = stated.zip(launched).filter(|&(stated, launched)| is_wrong(stated, launched))
        {
            let message = format!("the metadata gives `{}` {stated} {unit}, and its {record} {launched}", kernel.name);
            report(METADATA_MISMATCH, message, "correct the one that is wrong".into());
        }
    }
}

fn check_arguments(kernel: &str, metadata: &Metadata, report: &mut impl FnMut(RuleName, String, String)) {
    let end = |argument: &Argument| argument.offset.saturating_add(argument.size);
    let title = |(index, argument): (usize, &Argument)| match &argument.name {
        Some(name) => format!("argument `{name}`"),
        None => format!("argument {index}"),
    };
    let mut arguments: Vec<_> = metadata.arguments.iter().enumerate().filter(|(_, it)| it.size > 0).collect();
    arguments.sort_by_key(|(_, argument)| argument.offset);
    let mut furthest = None::<(usize, &Argument)>;
    for this in arguments {
        if let Some(other) = furthest.filter(|other| end(other.1) > this.1.offset) {
            let message =
                format!("{} of `{kernel}`, at offset {}, overlaps {}", title(this), this.1.offset, title(other));
            report(ARGUMENT_OVERLAP, message, format!("move it to offset {} or later", end(other.1)));
        }
        furthest = furthest.into_iter().chain([this]).max_by_key(|(_, argument)| end(argument));
    }
    if let Some((last, size)) =
        furthest.zip(metadata.resources.kernarg_bytes).filter(|&(last, size)| end(last.1) > size)
    {
        let message = format!("{} of `{kernel}` ends past the {size} bytes of the argument block", title(last));
        report(ARGUMENT_RANGE, message, format!("raise `.kernarg_segment_size` to {}", end(last.1)));
    }
}
