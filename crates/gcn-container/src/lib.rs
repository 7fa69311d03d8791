//! Internal to `gcn-toolchain`. The files that hold code objects: archives, offload bundles, offload binaries, kpack
//! archives and host files.
//!
//! [`parts`] finds what a file holds, and [`replace`] gives the file with one entry exchanged. Neither looks inside a
//! code object, nor copies the bytes that stay as they are.

mod formats;
mod host;
mod parts;
mod replace;
mod rope;

pub use formats::{Entry, Format, archive, bundle, compressed};
pub use parts::{Part, Unpacked, parts};
pub use replace::replace;
pub use rope::Rope;
