//! What the output must hold: what the linker adds, what stays alive, and what relocations call for.

pub mod liveness;
pub mod provided;
pub mod scan;
mod undefined;
