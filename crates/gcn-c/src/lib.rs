//! The C interface. `include/gcn.h` is made from this source, and has the rules that hold for every function.
//!
//! | Module | Job |
//! |---|---|
//! | `pointers` | What C passes, as Rust values |
//! | `records` | The library's results as C structures |
//! | `result` | The handle that owns them |
//! | `constants` | The options of all jobs, and the constants that C sets them by |
//! | `options` | The handle that holds them |
//! | `jobs` | The library's functions |
//! | `run` | Those that run a kernel, with a launch's structures |

#![allow(unsafe_code, reason = "C passes pointers")]
#![allow(clippy::missing_safety_doc, reason = "all functions have one contract, at the top of the header")]
#![allow(non_camel_case_types, reason = "these are the names in C")]

#[cfg(not(panic = "unwind"))]
compile_error!("the C library needs `panic = \"unwind\"`, or a panic would end its host");

pub mod constants;
pub mod jobs;
pub mod options;
pub mod pointers;
pub mod records;
pub mod result;
pub mod run;
