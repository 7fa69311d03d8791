//! The paths through a program, each as a program of its own.
//!
//! Where paths join, LLVM keeps only the worst of each, and it moves waits out of loops. Along one path it does neither,
//! so what it adds there is what it takes the hardware to need.

use super::llvm::{MachineProgram, is_label};
use std::collections::HashSet;

/// How many paths of one program are tried, and how often each may pass one block.
const MOST_TRACES: usize = 12;
const MOST_VISITS: usize = 3;

#[derive(Clone, Default)]
pub struct Trace {
    pub lines: MachineProgram,
    /// For each instruction, its position among those of the program.
    pub origins: Vec<usize>,
}

/// The label that a branch goes to.
fn target(line: &str) -> Option<String> {
    let label = line.strip_prefix("S_CBRANCH_SCC1 %")?.split(',').next()?;
    Some(format!("{label}:"))
}

fn has_joins(program: &MachineProgram) -> bool {
    let targets: HashSet<_> = program.iter().filter_map(|line| target(line)).collect();
    let is_join = |at: usize| targets.contains(&program[at]) && (at == 0 || program[at - 1] != "S_ENDPGM 0");
    (0..program.len()).any(is_join)
}

/// The path that takes the branches whose bits are set, in their order. Each branch stays, and leads to an end.
fn follow(program: &MachineProgram, mut choices: u64) -> Trace {
    let (mut trace, mut visits) = (Trace::default(), vec![0; program.len()]);
    let mut at = 0;
    while program[at] != "S_ENDPGM 0" {
        let line = &program[at];
        visits[at] += 1;
        if !is_label(line) {
            trace.origins.push(program[..at].iter().filter(|line| !is_label(line)).count());
        }
        match target(line) {
            Some(label) => {
                let next = format!("bb.{}:", 1 + trace.lines.len());
                trace.lines.extend(["S_CBRANCH_SCC1 %bb.9999, implicit $scc".to_owned(), next]);
                let is_taken = choices & 1 != 0 && visits[at] < MOST_VISITS;
                choices = choices.rotate_right(1);
                at = if is_taken { program.iter().position(|line| *line == label).unwrap() } else { at + 1 };
            }
            None => {
                trace.lines.extend((!is_label(line)).then(|| line.clone()));
                at += 1;
            }
        }
    }
    trace.origins.push(program[..at].iter().filter(|line| !is_label(line)).count());
    trace.lines.extend(["S_ENDPGM 0", "bb.9999:", "S_ENDPGM 0"].map(str::to_owned));
    trace
}

pub fn of(program: &MachineProgram) -> Vec<Trace> {
    if !has_joins(program) {
        let count = program.iter().filter(|line| !is_label(line)).count();
        return vec![Trace { lines: program.clone(), origins: (0..count).collect() }];
    }
    let mut traces: Vec<Trace> = Vec::new();
    for choices in 0..64 {
        let trace = follow(program, choices);
        if traces.len() < MOST_TRACES && traces.iter().all(|known| known.origins != trace.origins) {
            traces.push(trace);
        }
    }
    traces
}
