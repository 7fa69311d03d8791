//! The command line of `gcn-as`, which `gcn-lsp` reads too.

mod clang;
mod cli;

pub use clang::respell;
pub use cli::{Cli, Format, SymbolValue, definition, is_object, preprocessor_macro};
