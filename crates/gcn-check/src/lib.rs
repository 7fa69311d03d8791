//! Internal to `gcn-toolchain`. Analyses of decoded instructions: control flow, addresses computed from the program
//! counter, and the checks of `docs/checking.md`.
//!
//! [`check`] turns each function into a `body` of summarised instructions. `waits` and `hazards` then follow every
//! path through it with `dataflow`, and `declarations` compares kernels with what their launch records promise.

mod bits;
mod body;
mod checker;
mod counters;
mod dataflow;
mod declarations;
mod finding;
mod graph;
mod hazards;
mod kinds;
mod pc_relative;
mod places;
mod policy;
mod program;
mod stream;
mod waits;

pub use checker::check;
pub use finding::{Finding, Site};
pub use graph::{Block, BlockId, Edge, EdgeKind, Exit, Graph};
pub use pc_relative::{Carrier, Part, PcRelative, PcUse, pc_use};
pub use policy::{Level, Policy, RuleName};
pub use program::{Address, Argument, Function, Kernel, Launch, Metadata, Patch, Program, Resources, Role};
pub use stream::{Placed, decode_range};
