//! Internal to `gcn-toolchain`. AMD GPU processors, and their instructions as text and as bytes.

mod interface;
mod processor;
mod suggest;
mod target;

pub use interface::*;
pub use processor::{Feature, Generation, IsaVersion, Processor, WaveSize};
pub use suggest::closest;
pub use target::{Setting, Target, TargetError, TargetId};
