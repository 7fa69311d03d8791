//! The functions with which compilers add up the resources of a call graph.

use super::term::Fault;
use gcn_hsa::resources;
use gcn_isa::{Dialect, Processor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    Max,
    Min,
    InstructionPrefetch,
    Or,
    AlignTo,
    TotalVgprs,
    ExtraSgprs,
    Occupancy,
}

pub(crate) const FUNCTIONS: [(&str, Builtin); 8] = [
    ("min", Builtin::Min),
    ("instprefsize", Builtin::InstructionPrefetch),
    ("max", Builtin::Max),
    ("or", Builtin::Or),
    ("alignto", Builtin::AlignTo),
    ("totalnumvgprs", Builtin::TotalVgprs),
    ("extrasgprs", Builtin::ExtraSgprs),
    ("occupancy", Builtin::Occupancy),
];

impl Builtin {
    /// The numbers of arguments that it takes; none for any number from 1.
    pub fn argument_counts(self) -> &'static [usize] {
        match self {
            Builtin::Max | Builtin::Min | Builtin::Or => &[],
            Builtin::InstructionPrefetch => &[1],
            Builtin::AlignTo | Builtin::TotalVgprs => &[2],
            Builtin::ExtraSgprs => &[3],
            Builtin::Occupancy => &[7, 9],
        }
    }

    /// The oldest release of LLVM that has it with so many arguments.
    pub fn first_release(self, arguments: usize) -> Dialect {
        match self {
            Builtin::Min | Builtin::InstructionPrefetch => Dialect::Llvm24,
            Builtin::Occupancy if arguments == 9 => Dialect::Llvm24,
            _ => Dialect::Llvm19,
        }
    }

    pub fn apply(self, arguments: &[i64], processor: Option<Processor>) -> Result<i64, Fault> {
        let unsigned = |index: usize| arguments[index] as u64;
        let processor = processor.ok_or(Fault::NoTarget);
        Ok(match self {
            Builtin::Max => arguments.iter().copied().fold(i64::MIN, i64::max),
            Builtin::Min => arguments.iter().copied().fold(i64::MAX, i64::min),
            Builtin::InstructionPrefetch => gcn_hsa::instruction_prefetch_size(processor?, unsigned(0)).into(),
            Builtin::Or => arguments.iter().fold(0, |all, argument| all | argument),
            Builtin::AlignTo if arguments[1] == 0 => return Err(Fault::DivisionByZero),
            Builtin::AlignTo => unsigned(0).div_ceil(unsigned(1)).wrapping_mul(unsigned(1)) as i64,
            Builtin::TotalVgprs => resources::total_vgprs(processor?, unsigned(0), unsigned(1)) as i64,
            Builtin::ExtraSgprs => {
                resources::extra_sgprs(processor?, arguments[0] != 0, arguments[1] != 0, arguments[2] != 0).into()
            }
            Builtin::Occupancy if arguments.len() == 9 => occupancy_of_llvm_24(std::array::from_fn(unsigned)) as i64,
            Builtin::Occupancy => resources::occupancy_function(std::array::from_fn(unsigned)) as i64,
        })
    }
}

/// LLVM 24 describes the file of SGPRs, where LLVM 22 names a generation. A count of 0 sets no limit.
fn occupancy_of_llvm_24(arguments: [u64; 9]) -> u64 {
    let [most, vgpr_granule, vgpr_file, limit, sgpr_file, sgpr_granule, for_traps, sgprs, vgprs] = arguments;
    let waves = |count: u64, granule: u64, reserved: u64, file: u64| {
        let allocated = count.div_ceil(granule.max(1)).saturating_mul(granule.max(1)).saturating_add(reserved);
        if count == 0 { limit } else { (file / allocated).max(1).min(most) }
    };
    limit.min(waves(sgprs, sgpr_granule, for_traps, sgpr_file)).min(waves(vgprs, vgpr_granule, 0, vgpr_file))
}
