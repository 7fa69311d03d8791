//! The checker: each rule, the command lines, and what it says of compiler output.

#[path = "../support/mod.rs"]
pub mod support;

mod baselines;
mod blocks;
mod buffers;
mod command_line;
mod comparison;
mod compiled;
mod delays;
mod editing;
mod errata;
mod insertion;
mod judge;
mod races;
mod rules;
mod scale;
mod subroutines;

use gcn_toolchain::{AssembleOptions, CheckOptions, Diagnostic};

/// A target that ends in `/64` has 64-lane waves.
fn options(target: &str) -> AssembleOptions {
    let (id, lanes) = target.split_once('/').map_or((target, None), |(id, lanes)| (id, Some(lanes)));
    let mut options = AssembleOptions::for_target(id);
    options.features = lanes.map(|lanes| format!("+wavefrontsize{lanes}")).unwrap_or_default();
    options
}

fn target(name: &str) -> gcn_isa::Target {
    let mut target = gcn_isa::Target::new(name.split('/').next().unwrap().parse().unwrap());
    target.apply_features(&options(name).features).unwrap();
    target
}

/// The findings at source lines.
#[track_caller]
fn findings(source: &str, target: &str, check: &CheckOptions) -> Vec<Diagnostic> {
    let mut options = options(target);
    options.check = Some(check.clone());
    gcn_toolchain::assemble(source, &options).map_or_else(
        |error| {
            // Some findings are errors by default.
            assert!(error.diagnostics.iter().all(|it| it.rule.is_some()), "{target}: {error}");
            error.diagnostics
        },
        |object| object.warnings,
    )
}

fn strict() -> CheckOptions {
    let mut options = CheckOptions::default();
    options.warn.push("strict".into());
    options
}

/// The lines of each function in compiler output, from its label to its end.
fn functions(assembly: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    assembly.split("\t.type\t").filter_map(|part| {
        let (name, rest) = part.split_once(",@function\n")?;
        let lines = rest.lines().take_while(|line| !line.starts_with(".Lfunc_end"));
        Some((name, lines.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(';')).collect()))
    })
}

fn is_padding(line: &str) -> bool {
    ["s_wait", "s_nop", "v_nop"].iter().any(|word| line.starts_with(word))
}
