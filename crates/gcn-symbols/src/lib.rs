//! Internal to `gcn-toolchain`. The symbol table.
