//! Internal to `gcn-toolchain`. What the HSA runtime reads beside the code: kernel headers, descriptors, notes and
//! metadata, each from source to bytes and back.

mod bits;
mod descriptor;
mod error;
mod inputs;
mod kernel_code;
mod launch;
mod limits;
pub mod metadata;
mod note;
mod reference;
pub mod resources;

pub use descriptor::{
    Descriptor, DescriptorBuilder, DescriptorError, DescriptorField, DescriptorRules, Directive, may_use_xnack,
};
pub use error::{Error, Excess};
pub use inputs::{Input, InputKind, Inputs};
pub use kernel_code::{KernelCode, KernelCodeField, LegacyVersion};
pub use launch::{LaunchRecord, RecordForm, RegisterCounts};
pub use limits::instruction_prefetch_size;
pub use note::{IsaNote, Note, NoteKind};
pub use reference::field_reference;
