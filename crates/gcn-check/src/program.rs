//! What the checker is told about a code object.

use crate::{Placed, Site};
use gcn_isa::{Target, WaveSize};
use gcn_object::SectionId;
use std::ops::Range;

/// A position in a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub section: SectionId,
    pub offset: u64,
}

pub struct Program<'a> {
    /// By address.
    pub functions: Vec<Function<'a>>,
    pub kernels: Vec<Kernel>,
    /// The symbols that the metadata gives for kernels, and that the object lacks.
    pub missing_kernels: Vec<String>,
}

/// Code from one symbol that has a type up to the next.
pub struct Function<'a> {
    pub name: &'a [u8],
    pub role: Role,
    pub target: Target,
    pub section: SectionId,
    /// The whole section.
    pub code: &'a [u8],
    pub range: Range<usize>,
    /// By offset.
    pub patches: Vec<Patch>,
}

impl Function<'_> {
    pub(crate) fn address(&self, offset: usize) -> Address {
        Address { section: self.section, offset: offset as u64 }
    }

    pub(crate) fn site(&self, placed: &Placed) -> Site {
        let instruction = placed.instruction.map(|instruction| {
            let mut text = Vec::new();
            instruction.print(&mut text);
            String::from_utf8_lossy(&text).trim().to_owned()
        });
        Site { address: self.address(placed.offset), instruction }
    }

    pub(crate) fn patch_in(&self, bytes: Range<usize>) -> Option<&Patch> {
        let first = self.patches.partition_point(|patch| patch.offset < bytes.start);
        self.patches.get(first).filter(|patch| patch.offset < bytes.end)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A launch record points to it.
    Kernel,
    /// It has a function's symbol.
    Function,
    /// Nothing says how it is entered.
    Fragment,
}

/// Bytes that a relocation has yet to fill in.
pub struct Patch {
    pub offset: usize,
    /// The relocation's symbol plus its addend, if the object defines the symbol.
    pub target: Option<Address>,
}

pub struct Kernel {
    pub name: String,
    pub launch: Launch,
    pub metadata: Option<Metadata>,
    /// The object has metadata for other kernels, or an empty list of them.
    pub is_left_out: bool,
}

/// A kernel descriptor, or the header of code objects v1 and v2.
pub struct Launch {
    pub address: Address,
    pub is_descriptor: bool,
    /// The largest power of two that its address is sure to be a multiple of, once it is loaded.
    pub alignment: u64,
    /// The first instruction with its alignment, if the object holds it.
    pub entry: Option<(Address, u64)>,
    pub wave_size: WaveSize,
    pub accum_offset: Option<u32>,
    /// Register counts are what the hardware allocates.
    pub resources: Resources,
}

/// The figures that both a launch record and the metadata can give.
#[derive(Clone, Copy, Debug, Default)]
pub struct Resources {
    pub vgprs: Option<u64>,
    pub sgprs: Option<u64>,
    pub lds_bytes: Option<u64>,
    pub scratch_bytes: Option<u64>,
    pub kernarg_bytes: Option<u64>,
    pub lanes: Option<u64>,
}

pub struct Metadata {
    pub resources: Resources,
    pub arguments: Vec<Argument>,
}

pub struct Argument {
    pub name: Option<String>,
    pub offset: u64,
    pub size: u64,
}
