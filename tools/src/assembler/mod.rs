//! The command line of `gcn-as`, which `gcn-lsp` reads too.

mod clang;
mod cli;

pub use clang::respell;
pub use cli::{Cli, Format, is_object};
