//! Internal to `gcn-toolchain`. The linker.
