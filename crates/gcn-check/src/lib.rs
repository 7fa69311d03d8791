//! Internal to `gcn-toolchain`. Analyses of decoded instructions: control flow, and addresses computed from the
//! program counter.

mod graph;
mod pc_relative;
mod stream;

pub use graph::{Block, BlockId, Edge, EdgeKind, Exit, Graph};
pub use pc_relative::{Carrier, Part, PcRelative, PcUse, pc_use};
pub use stream::{Placed, decode_range};
