//! Objects and containers, written and read back.

mod containers;
mod elf;
