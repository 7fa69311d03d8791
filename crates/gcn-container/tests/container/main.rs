//! Containers, read and written back. `tools/tests/linker` has the host files that really load.

mod reading;
mod replacing;
