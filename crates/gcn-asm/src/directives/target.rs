//! The directives of the target.

use crate::foreign::Substitute;
use crate::input::Input;
use crate::journal::Given;
use crate::predefined::of_wave_size;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::symbols::Meaning;
use crate::text::{Cursor, show};
use gcn_isa::{Processor, WaveSize};
use gcn_object::CodeObjectVersion;

pub(crate) fn target_id(program: &mut Program, line: &mut Cursor) -> Result {
    let name = line.clone().quoted()?;
    program.target.read_target(line)?;
    if program.foreign.is_kept() && !program.target.llvm_agrees_with(&show(name.text)) {
        program.foreign.add(name.span, Substitute::Hidden);
    }
    Ok(())
}

pub(crate) fn code_object_version(program: &mut Program, line: &mut Cursor) -> Result {
    let number = program.constant_in(line, "the code object version", 1..=6)?;
    program.target.set_version(CodeObjectVersion::from_number(number));
    program.target.require_loadable().map_err(|message| Problem::new(line.whole(), message).fatal())?;
    // The releases that have the older versions lack this directive.
    if number < CodeObjectVersion::V4.number().into() {
        program.foreign.add(line.whole(), Substitute::Hidden);
    }
    Ok(())
}

pub(crate) fn wavefront_size(program: &mut Program, input: &mut Input, line: &mut Cursor) -> Result {
    let size = read_wave_size(program.target.require(line)?.processor(), program, line)?;
    program.target.set_wave_size(size);
    program.foreign.may_hide_registers = true;
    if input.journal.is_kept() {
        let place = input.place(line.whole());
        for (name, value) in program.target.get().into_iter().flat_map(of_wave_size) {
            input.journal.add(name.as_bytes(), place, Given::Value(Meaning::Constant(value)));
        }
    }
    Ok(())
}

pub(crate) fn read_wave_size(processor: Processor, program: &mut Program, line: &mut Cursor) -> Result<WaveSize> {
    let start = line.start();
    let lanes = program.constant(line)?;
    let is_meant = |size: &WaveSize| i64::from(size.lanes()) == lanes && processor.supports(*size);
    let size = [WaveSize::Wave32, WaveSize::Wave64].into_iter().find(is_meant);
    size.ok_or_else(|| Problem::new(start..line.at, format!("{processor} has no {lanes}-lane waves")))
}
