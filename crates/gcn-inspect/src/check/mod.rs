//! Runs the checker over a code object, and gives its findings as data and as text.

mod program;

use crate::code_object::CodeObject;
use crate::error::Result;
use crate::text::{printable, put, shown};
use crate::{Options, Patterns, TargetOptions};
use gcn_asm::{Assembly, Includes, Source};
use gcn_check::{Finding, Level, Policy, Site};
use gcn_flow::Address as Place;
use serde::Serialize;
use std::io::Write;

/// `docs/json.md` describes each field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FindingReport {
    pub name: &'static str,
    pub denied: bool,
    pub message: String,
    pub fix: String,
    pub function: Option<String>,
    pub at: Option<SiteReport>,
    pub cause: Option<SiteReport>,
    /// What the cause has to do with it.
    #[serde(skip)]
    part: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SiteReport {
    pub section: String,
    pub address: u64,
    pub instruction: Option<String>,
}

/// Assembles `source`. With a policy, the checker's findings are among the diagnostics.
pub fn assemble_and_check(
    source: Source,
    options: &gcn_asm::Options,
    includes: &mut dyn Includes,
    policy: Option<&Policy>,
) -> Assembly {
    let Some(policy) = policy else { return gcn_asm::assemble(source, options, includes) };
    gcn_asm::assemble_and_review(source, options, includes, &mut |object, lines| {
        let options = TargetOptions { id: Some(lines.target.id), ..TargetOptions::default() };
        let owner = CodeObject::index(object.clone(), &options).expect("only features can be refused");
        lines.diagnose(gcn_check::check(&owner.program(lines.target), policy), policy)
    })
}

impl CodeObject<'_> {
    /// The findings that the policy does not allow. With patterns, only those in the kernels that match.
    pub fn finding_reports(&self, policy: &Policy, kernels: &Patterns) -> Result<Vec<FindingReport>> {
        let site = |Site { address, instruction }| SiteReport {
            section: self.object.section(address.section).display_name().into_owned(),
            address: self.address_of(Place { section: address.section, offset: address.offset }),
            instruction,
        };
        let report = |Finding { rule, message, fix, function, site: at, cause }| FindingReport {
            name: rule.as_str(),
            denied: policy.level(rule) == Level::Error,
            message,
            fix,
            function,
            at: at.map(site),
            part: cause.as_ref().map_or("", |cause| cause.1),
            cause: cause.map(|cause| site(cause.0)),
        };
        let is_wanted = |finding: &Finding| {
            kernels.is_empty() || finding.function.as_ref().is_some_and(|name| kernels.match_kernel(name.as_bytes()))
        };
        let findings = gcn_check::check(&self.program(self.require_target()?), policy);
        Ok(findings.into_iter().filter(is_wanted).map(report).collect())
    }
}

pub(crate) fn write(findings: &[FindingReport], options: &Options, out: &mut dyn Write) -> Result<()> {
    let mut text = Vec::new();
    for FindingReport { name, denied, message, fix, function, at, cause, part } in findings {
        let address = at.as_ref().map(|at| format!("{:#x}", at.address));
        let function = function.as_ref().map(|name| format!("<{}>", shown(name.as_bytes(), options.demangle)));
        let place: Vec<_> = address.into_iter().chain(function).collect();
        let place = if place.is_empty() { "metadata".to_owned() } else { place.join(" ") };
        let severity = if *denied { "error" } else { "warning" };
        put!(&mut text, "\n{place}: {severity}: {} [{name}]\n", printable(message.as_bytes()));
        for (site, remark) in [(cause, format!("  ; {part}")), (at, String::new())] {
            if let Some(SiteReport { address, instruction: Some(instruction), .. }) = site {
                put!(&mut text, "  {address:>8x}: {instruction}{remark}\n");
            }
        }
        put!(&mut text, "  {:>8}: {}\n", "fix", printable(fix.as_bytes()));
    }
    match findings.len() {
        0 => put!(&mut text, "\nno findings\n"),
        1 => put!(&mut text, "\n1 finding\n"),
        count => put!(&mut text, "\n{count} findings\n"),
    }
    Ok(out.write_all(&text)?)
}
