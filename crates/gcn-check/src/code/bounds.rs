//! Accesses past the arguments or the scratch memory that a kernel is given.

use crate::report::finding::Finding;
use crate::rules::name::RuleName;
use crate::setting::addresses::{Region, Span};
use crate::setting::context::Context;
use crate::setting::declared::Declared;
use gcn_hsa::metadata::Figure;

const ARGUMENT_LOAD: RuleName = RuleName("argument-load");

/// One finding for each region: at the access that is known to reach furthest.
pub(crate) fn check(context: &Context) -> Vec<Finding> {
    let is_wanted = [ARGUMENT_LOAD, RuleName::SCRATCH_SIZE].into_iter().any(|rule| context.may_want(rule));
    let Some(kernel) = context.kernel.filter(|_| is_wanted) else { return Vec::new() };
    let furthest = |region| {
        let accesses =
            context.body.covered_steps().filter_map(|step| Some((step.index, context.addresses().of(step.index)?)));
        let spans = accesses.filter(|(_, it)| it.0 == region).flat_map(|(index, it)| it.1.map(|span| (index, span)));
        // A register with a negative number can bring a large offset back.
        let known = |span: Span| if span.start.high >> 31 == 0 { u64::from(span.start.low) } else { 0 };
        let (index, span) = spans.min_by_key(|&(index, span)| (std::cmp::Reverse(known(span)), index))?;
        let end = (span.start.high >> 31 == 0 && !span.start.is_loose)
            .then(|| u64::from(span.start.high) + u64::from(span.size));
        report(context, kernel, region, index, known(span), end)
    };
    [Region::Arguments, Region::Scratch].into_iter().filter_map(furthest).collect()
}

fn report(
    context: &Context,
    kernel: &Declared,
    region: Region,
    index: usize,
    start: u64,
    end: Option<u64>,
) -> Option<Finding> {
    let (rule, figure, size, what) = match region {
        Region::Arguments => (
            ARGUMENT_LOAD,
            Figure::KernargBytes,
            kernel.kernarg_bytes().max(kernel.figure(Figure::KernargBytes))?,
            "arguments",
        ),
        Region::Lds | Region::Launch => return None,
        Region::Scratch if kernel.has_dynamic_stack() => return None,
        Region::Scratch => {
            (RuleName::SCRATCH_SIZE, Figure::ScratchBytes, kernel.launch.scratch_bytes.into(), "scratch")
        }
    };
    let message = match size {
        _ if start < size => return None,
        0 => format!("the kernel is given no {what}"),
        _ => format!("this starts at byte {start}, past the end of the {size} bytes of {what}"),
    };
    let finding = kernel.blame(context.finding(rule, index, message));
    Some(match (region, end) {
        (Region::Arguments, Some(end)) => kernel.resize(finding, figure, end).advising(", or correct the offset"),
        (_, Some(end)) => kernel.resize(finding, figure, end),
        (Region::Scratch, None) if kernel.is_block() => finding.advising("add `scratch=BYTES` to `.gcn_kernel`"),
        (_, None) => finding.advising(&format!("declare the bytes of {what} that it needs")),
    })
}
