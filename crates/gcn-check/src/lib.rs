//! Internal to `gcn-toolchain`. The rules of `docs/checking.md`, over the paths of `gcn-flow`. [`check`] reports where
//! code breaks them, and [`insertions`] gives the edits that make it keep those on waits and hazards.
//!
//! | Folder | Job |
//! |---|---|
//! | `rules` | Names, explanations, what the user wants done about each rule, and which findings are errors |
//! | `report` | Findings, with their edits, their distances and what a baseline knows them by |
//! | `repair` | Turns padding into edits that keep clauses and delays valid |
//! | `setting` | What the rules are told about one function |
//! | `waits`, `hazards`, `code`, `declarations` | The rules |
//! | `retarget` | What changes its meaning with the processor |
//! | `stalls` | The `s_delay_alu` that a compiler would give the code |
//!
//! Each uses only those above it.

mod checker;
mod code {
    pub mod alignment;
    pub mod barriers;
    pub mod bounds;
    pub mod defects;
    mod first_pass;
    pub mod ignored;
    pub mod lanes;
    pub mod lds_size;
    pub mod losses;
    pub mod names;
    pub mod packed;
    pub mod paths;
    pub mod sequences;
    pub mod unset;
}
mod declarations {
    mod masks;
    pub mod records;
    pub mod registers;
    pub mod wave_size;
}
mod hazards;
mod insertion;
mod naming;
mod options;
mod performance;
mod repair {
    pub mod changes;
    pub mod delays;
    pub mod padding;
    pub mod reasons;
    pub mod runs;
}
mod report {
    pub mod description;
    pub mod distance;
    pub mod finding;
    pub mod identity;
    pub mod summary;
}
mod retarget;
mod rules {
    pub mod catalogue;
    pub mod name;
    pub mod policy;
    pub mod severity;
}
mod setting {
    pub mod addresses;
    pub mod buffers;
    pub mod context;
    pub mod declared;
    pub mod tables;
    pub mod variance;
}
mod cache;
mod stalls;
mod waits;

pub use checker::{check, check_only};
pub use hazards::{body_start, entry_prologue};
pub use insertion::{InsertionError, Insertions, Obstacle, explained_insertions, insertions, unbroken_runs};
pub use naming::{NamingProblem, naming_problems};
pub use options::CheckOptions;
pub use repair::reasons::{Reason, Reasons};
pub use report::description::{Description, describe};
pub use report::finding::{Edit, Finding, Site, quoted};
pub use report::summary::summary;
pub use retarget::changed_meanings;
pub use rules::catalogue::{CATALOGUE, explain, reference};
pub use rules::name::RuleName;
pub use rules::policy::{Class, Level, Policy};
pub use rules::severity::{CodeOrigin, FoundBy, Gravity, Violation};
pub use stalls::{DelayHint, delay_hints};
pub use waits::{Awaited, awaited};
