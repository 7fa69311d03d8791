//! Internal to `gcn-toolchain`. Listings, reports and recovered source.
//!
//! [`Inspector`] works on a file of any kind and writes text or JSON. [`CodeObject`] is one ELF file, and gives
//! [`KernelReport`]s and [`Source`] as data. Nothing here prints, opens files or keeps global state.

mod banks;
mod check;
mod code_object;
mod control_flow;
mod error;
mod extract;
mod inspector;
mod json;
mod kernel;
mod listing;
mod members;
mod metadata;
mod notes;
mod offloading;
mod options;
mod parallel;
mod pattern;
mod pieces;
mod report;
mod resources;
mod selection;
mod source;
mod tables;
mod text;
mod views;

pub use check::{FindingReport, SiteReport, assemble_and_check};
pub use code_object::{CodeObject, TargetOptions};
pub use error::Error;
pub use extract::{Extraction, FileSink};
pub use inspector::{Event, Inspector};
pub use metadata::Argument;
pub use options::{ListingOptions, Options, SourceReader, Views};
pub use parallel::map_in_order;
pub use pattern::Patterns;
pub use resources::{InstructionMix, KernelReport, Mix};
pub use source::Source;
