//! The numbers that DWARF has for the registers, from LLVM's AMDGPUUsage.

use crate::text::File;
use gcn_flow::Places;
use gcn_isa::WaveSize;
use std::ops::Range;

struct RegisterRange {
    file: File,
    /// A vector register has one number for each wave size.
    wave_size: Option<WaveSize>,
    registers: Range<u16>,
    first_number: u16,
}

const fn run(file: File, wave_size: Option<WaveSize>, registers: Range<u16>, first_number: u16) -> RegisterRange {
    RegisterRange { file, wave_size, registers, first_number }
}

const RUNS: [RegisterRange; 7] = [
    run(File::Scalar, None, 0..64, 32),
    run(File::Scalar, None, 64..256, 1088),
    run(File::Vector, Some(WaveSize::Wave32), 0..512, 1536),
    run(File::Accumulator, Some(WaveSize::Wave32), 0..256, 2048),
    run(File::Vector, Some(WaveSize::Wave64), 0..256, 2560),
    run(File::Accumulator, Some(WaveSize::Wave64), 0..256, 3072),
    run(File::Vector, Some(WaveSize::Wave32), 512..1024, 3584),
];

pub(super) fn dwarf_number(file: File, register: u16, wave_size: WaveSize) -> Option<u16> {
    let mut runs = RUNS.iter().filter(|run| run.file == file && run.wave_size.is_none_or(|it| it == wave_size));
    let run = runs.find(|run| run.registers.contains(&register))?;
    Some(run.first_number + register - run.registers.start)
}

/// The numbered register that has this number in DWARF.
pub fn dwarf_register(number: u16) -> Option<Places> {
    let run = RUNS.iter().rfind(|run| run.first_number <= number)?;
    let register = run.registers.start + (number - run.first_number);
    let file = run.file.places();
    if register >= run.registers.end.min(file.count()) {
        return None;
    }
    Some(Places::new(file.start + register, 1))
}
