//! Internal to `gcn-toolchain`. Kernel headers, descriptors, notes and metadata.
