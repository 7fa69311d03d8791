//! The register pressure of one function, which the text, the JSON and the HTML all show. `docs/json.md` describes
//! each field that the JSON has.

use super::budget::Budget;
use super::names::Names;
use super::registers::{PerFile, Registers};
use crate::code_object::resources::{InstructionMix, KernelReport};
use gcn_flow::Address;
use gcn_isa::Processor;
use serde::Serialize;
use std::ops::Range;

#[derive(Serialize)]
pub(crate) struct Pressure {
    pub name: String,
    pub demangled_name: Option<String>,
    pub section: String,
    pub peak: PerFile<Peak>,
    pub callees: Option<PerFile<u32>>,
    pub kernel: Option<Budget>,
    pub loops: Vec<Loop>,
    pub lost: Vec<Lost>,
    pub instructions: Vec<Instruction>,
    #[serde(skip)]
    pub processor: Processor,
    #[serde(skip)]
    pub figures: Option<KernelReport>,
    #[serde(skip)]
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Peak {
    pub count: u32,
    pub address: Option<u64>,
}

#[derive(Serialize)]
pub(crate) struct Instruction {
    pub address: u64,
    pub label: Option<String>,
    pub text: String,
    #[serde(rename = "loop")]
    pub in_loop: Option<usize>,
    #[serde(flatten)]
    pub counts: PerFile<u32>,
    pub live: Option<Registers>,
    /// `None` in an object that has no names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub names: Option<Names>,
    #[serde(skip)]
    pub place: Address,
    #[serde(skip)]
    pub reads: Registers,
    #[serde(skip)]
    pub writes: Registers,
}

#[derive(Serialize)]
pub(crate) struct Loop {
    pub address: u64,
    pub label: Option<String>,
    pub parent: Option<usize>,
    pub depth: usize,
    pub peak: PerFile<u32>,
    pub instruction_mix: InstructionMix,
    /// A position in [`Pressure::blocks`].
    #[serde(skip)]
    pub header: usize,
}

pub(crate) struct Block {
    /// Positions in [`Pressure::instructions`].
    pub instructions: Range<usize>,
    pub taken: Option<usize>,
    pub fall_through: Option<usize>,
    pub calls: Vec<usize>,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Lost {
    pub address: u64,
    pub reason: Reason,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    Undecodable,
    Call,
    UnknownCallee,
    Jump,
    Limit,
    Banks,
    Index,
}

impl Reason {
    pub fn explanation(self) -> &'static str {
        match self {
            Reason::Undecodable => "these bytes are no instruction, so every register with a value counts as read",
            Reason::Call => "what this calls is not known, so every register with a value counts as read",
            Reason::UnknownCallee => "this may call code that is not known, which is taken to read v[0:31] and s[0:33]",
            Reason::Jump => "where this goes is not known, so every register with a value counts as read",
            Reason::Limit => {
                "subroutines nest too deeply or are too many, so every register with a value counts as read"
            }
            Reason::Banks => "paths with different VGPR banks meet before this, and only one bank is counted",
            Reason::Index => "M0 chooses a register, so the operand stands for all from the one that it names upward",
        }
    }
}
