//! Internal to `gcn-toolchain`. AMD GPU ELF objects and their containers.
