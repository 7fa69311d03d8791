//! The functions with which compilers add up the resources of a call graph.

use super::Fault;
use gcn_hsa::resources;
use gcn_isa::Processor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Function {
    Max,
    Min,
    InstructionPrefetch,
    Or,
    AlignTo,
    TotalVgprs,
    ExtraSgprs,
    Occupancy,
}

pub(super) const FUNCTIONS: [(&str, Function); 8] = [
    ("min", Function::Min),
    ("instprefsize", Function::InstructionPrefetch),
    ("max", Function::Max),
    ("or", Function::Or),
    ("alignto", Function::AlignTo),
    ("totalnumvgprs", Function::TotalVgprs),
    ("extrasgprs", Function::ExtraSgprs),
    ("occupancy", Function::Occupancy),
];

impl Function {
    /// `None` for any number from 1.
    pub fn argument_count(self) -> Option<usize> {
        match self {
            Function::Max | Function::Min | Function::Or => None,
            Function::InstructionPrefetch => Some(1),
            Function::AlignTo | Function::TotalVgprs => Some(2),
            Function::ExtraSgprs => Some(3),
            Function::Occupancy => Some(7),
        }
    }

    pub fn apply(self, arguments: &[i64], processor: Option<Processor>) -> Result<i64, Fault> {
        let unsigned = |index: usize| arguments[index] as u64;
        let processor = processor.ok_or(Fault::NoTarget);
        Ok(match self {
            Function::Max => arguments.iter().copied().fold(i64::MIN, i64::max),
            Function::Min => arguments.iter().copied().fold(i64::MAX, i64::min),
            Function::InstructionPrefetch => gcn_hsa::instruction_prefetch_size(processor?, unsigned(0)).into(),
            Function::Or => arguments.iter().fold(0, |all, argument| all | argument),
            Function::AlignTo if arguments[1] == 0 => return Err(Fault::DivisionByZero),
            Function::AlignTo => unsigned(0).div_ceil(unsigned(1)).wrapping_mul(unsigned(1)) as i64,
            Function::TotalVgprs => resources::total_vgprs(processor?, unsigned(0), unsigned(1)) as i64,
            Function::ExtraSgprs => {
                resources::extra_sgprs(processor?, arguments[0] != 0, arguments[1] != 0, arguments[2] != 0).into()
            }
            Function::Occupancy => resources::occupancy_function(std::array::from_fn(unsigned)) as i64,
        })
    }
}
