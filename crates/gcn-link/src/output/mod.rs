//! From a layout to the file's bytes.

pub mod build_id;
pub mod dynamic;
pub mod image;
pub mod loader;
pub mod map;
pub mod retain;
pub mod symtab;
