//! Internal to `gcn-toolchain`. Options by name, and what every stage is given: its limits, and the files that it asks for.
//!
//! An option is declared once, as a field of a struct that derives [`Options`], in the crate that uses it. The command
//! lines, Python and C turn their own values into a [`Value`] by the option's [`Kind`], and set it by name. The
//! signatures for Python and the constants of the C header are made from the [`Declaration`]s.

#![warn(missing_docs)]

// The derive macros name this crate.
extern crate self as gcn_options;

mod declaration;
mod error;
mod includes;
mod limits;
mod types;
mod value;

pub use declaration::{CConstant, Declaration, OptionSet, Options};
pub use error::OptionError;
pub use gcn_options_derive::{Choice, Options};
pub use includes::{IncludeKind, IncludedFile, Includes, NoIncludes};
pub use limits::Limits;
pub use types::{Choice, OptionType};
pub use value::{Kind, Value};
