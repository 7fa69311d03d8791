//! Objects, written and read back.

mod elf;
