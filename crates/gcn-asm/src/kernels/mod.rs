//! What the runtime is told about kernels: launch records, notes, and the table of functions.

mod info;
mod launch;
mod notes;

pub(crate) use info::{FunctionInfo, info_directives};
pub(crate) use launch::{Launch, Launches};
pub(crate) use notes::{Notes, isa_name_note};

#[derive(Default)]
pub(crate) struct Kernels {
    pub launches: Launches,
    pub notes: Notes,
    pub info: FunctionInfo,
}
