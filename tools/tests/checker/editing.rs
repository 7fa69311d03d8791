//! Makes the checker's edits in lines of text, without the assembler's help.

use crate::target;
use gcn_check::{Edit, Finding, Policy, RuleName};
use gcn_flow::{Address, Program};
use gcn_isa::{Instruction, Target};
use gcn_object::Object;
use std::collections::HashMap;

pub fn is_instruction(line: &str) -> bool {
    line.starts_with(".long")
        || line.starts_with(char::is_lowercase) && line.split(' ').next().is_some_and(|it| !it.ends_with(':'))
}

/// Gives `work` the code of the lines, and the line of each instruction.
fn with_program<T>(lines: &[String], name: &str, work: impl FnOnce(&Program, &HashMap<Address, usize>) -> T) -> T {
    let marked = lines
        .iter()
        .enumerate()
        .map(|(at, it)| if is_instruction(it) { format!("at.{at}: {it}\n") } else { format!("{it}\n") });
    let object = gcn_toolchain::assemble(marked.collect::<String>(), &crate::options(name));
    let bytes = object.unwrap_or_else(|it| panic!("{it}")).bytes;
    let program = Program::new(Object::parse(&bytes).unwrap(), Some(target(name)), false);
    let number = |label| str::from_utf8(&program.symbol(label).name).ok()?.strip_prefix("at.")?.parse().ok();
    let line_at = program.labels().iter().filter_map(|it| Some((it.place, number(it)?))).collect();
    work(&program, &line_at)
}

fn edited(lines: &[String], line_at: &HashMap<Address, usize>, edits: Vec<Edit>) -> Vec<String> {
    let mut parts: Vec<_> = lines.iter().map(|line| (Vec::new(), vec![line.clone()])).collect();
    let text = |instructions: Vec<Instruction>| instructions.iter().map(Instruction::to_string).collect();
    for edit in edits {
        match edit {
            Edit::Insert { before, instructions } => parts[line_at[&before]].0 = text(instructions),
            Edit::Replace { at, instructions } => parts[line_at[&at]].1 = text(instructions),
            other => panic!("{other:?}"),
        }
    }
    parts.into_iter().flat_map(|(before, line)| [before, line].concat()).collect()
}

/// One round of insertion. Also says whether it is the last that is needed.
pub fn round(lines: &[String], name: &str, allowed: Option<RuleName>) -> (Vec<String>, bool) {
    with_program(lines, name, |program, line_at| {
        let found = gcn_check::insertions(program, &|_| true, &|_, rule| Some(rule) == allowed).unwrap();
        (edited(lines, line_at, found.edits), found.is_final)
    })
}

pub fn padded(lines: &[String], target: &str, allowed: Option<RuleName>) -> Vec<String> {
    let mut lines = lines.to_vec();
    for _ in 0..5 {
        let (next, is_final) = round(&lines, target, allowed);
        if is_final {
            return next;
        }
        lines = next;
    }
    panic!("{target}: the edits do not end:\n{}", lines.join("\n"))
}

/// With the delays that a kernel block would get, and nothing else.
pub fn delayed(lines: &[String], name: &str, as_compiled: Target) -> Vec<String> {
    with_program(lines, name, |program, line_at| {
        let program = Program::new(program.object.clone(), Some(as_compiled), true);
        let hints = gcn_check::delay_hints(&program, &|_| true, &mut |_| true).into_iter();
        let edits = hints.map(|hint| Edit::Insert { before: hint.before, instructions: vec![hint.instruction] });
        edited(lines, line_at, edits.collect())
    })
}

/// With the fixes of `needless-wait` and `needless-nop` made.
pub fn without_needless(lines: &[String], name: &str) -> Vec<String> {
    let warned = ["needless-wait", "needless-nop"].map(|rule| rule.parse().unwrap()).into();
    let policy = Policy { allowed: vec![RuleName::ALL], warned, ..Policy::default() };
    with_program(lines, name, |program, line_at| {
        let edits = gcn_check::check(program, &policy).into_iter().flat_map(|finding| finding.edits);
        edited(lines, line_at, edits.collect())
    })
}

/// The default findings, each with the position of its line.
pub fn findings_by_line(lines: &[String], name: &str) -> Vec<(usize, Finding)> {
    with_program(lines, name, |program, line_at| {
        let findings = gcn_check::check(program, &Policy::default()).into_iter();
        findings.map(|finding| (line_at[&finding.site.as_ref().unwrap().address], finding)).collect()
    })
}
