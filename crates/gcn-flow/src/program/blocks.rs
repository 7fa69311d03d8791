//! What the source of a kernel block says. An object alone has none of it.

use super::Address;
use crate::instruction::places::Places;
use std::ops::Range;

/// Who has decided which registers a name gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The launch, which also gives them a value.
    Input,
    /// The assembler, so no other code can count on finding the value there.
    Allocated,
    /// The author, who may share them with code that has them by number.
    Pinned,
}

/// A name, and the code in which its registers go by it. No register has two names in the same code.
#[derive(Clone, Debug)]
pub struct NamedRegisters {
    pub name: String,
    pub places: Places,
    pub placement: Placement,
    pub code: Range<Address>,
}

#[derive(Clone, Debug)]
pub struct KernelBlock {
    pub code: Range<Address>,
    /// Where the author's code starts, behind that of the entry.
    pub body: Address,
    pub names: Vec<NamedRegisters>,
    /// The launch adds LDS.
    pub has_dynamic_lds: bool,
    /// The SGPR that the entry packs the workgroup's y and z into.
    pub packed_workgroup_ids: Option<Places>,
}
