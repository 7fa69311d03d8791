//! Internal to `gcn-toolchain`. Listings, reports and recovered source.
