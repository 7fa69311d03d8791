//! Internal to `gcn-toolchain`. Symbols, their attributes, and the rules that choose between definitions.

pub mod demangle;
mod symbol;
mod table;

pub use symbol::{Binding, Definition, Scope, SectionId, Symbol, SymbolId, SymbolKind, Visibility};
pub use table::{NameTable, Precedence, precedence};
