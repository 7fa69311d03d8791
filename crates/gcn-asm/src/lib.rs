//! Internal to `gcn-toolchain`. The assembler.
