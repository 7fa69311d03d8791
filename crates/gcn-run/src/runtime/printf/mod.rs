//! `printf` in a kernel: the two ways in which it reaches the host, and the text that comes of it.

mod buffered;
mod format;
mod messages;
mod numbers;
mod output;

pub use buffered::Formats;
pub use messages::Messages;
pub use output::{Printed, Stream};
