//! The directives of the target whose operand is an expression.

use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::text::Cursor;
use gcn_isa::{Processor, WaveSize};
use gcn_object::CodeObjectVersion;

pub(crate) fn code_object_version(program: &mut Program, line: &mut Cursor) -> Result {
    let number = program.constant_in(line, "the code object version", 1..=6)?;
    program.target.set_version(CodeObjectVersion::from_number(number));
    Ok(())
}

pub(crate) fn wavefront_size(program: &mut Program, line: &mut Cursor) -> Result {
    let size = read_wave_size(program.target.require(line)?.processor(), program, line)?;
    program.target.set_wave_size(size);
    Ok(())
}

pub(crate) fn read_wave_size(processor: Processor, program: &mut Program, line: &mut Cursor) -> Result<WaveSize> {
    let start = line.start();
    let lanes = program.constant(line)?;
    let is_meant = |size: &WaveSize| i64::from(size.lanes()) == lanes && processor.supports(*size);
    let size = [WaveSize::Wave32, WaveSize::Wave64].into_iter().find(is_meant);
    size.ok_or_else(|| Problem::new(start..line.at, format!("{processor} has no {lanes}-lane waves")))
}
