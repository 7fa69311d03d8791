//! Objects and containers, written and read back.

mod elf;
