//! `gcn._native`: `gcn-toolchain` with Python's types. `python/gcn` reads files, and has the signatures and the
//! documentation that users see.
//!
//! | Module | Job |
//! |---|---|
//! | `results` | The library's results and errors as the classes of `gcn._results` |
//! | `values` | Python's objects as the values of options |
//! | `keywords` | Keyword arguments as the library's options |
//! | `arguments` | Python's objects as the arguments of a kernel |
//! | `listener` | What a running kernel needs of the interpreter |
//! | `functions` | The module |

#![cfg(feature = "extension")]

#[cfg(not(panic = "unwind"))]
compile_error!("the extension needs `panic = \"unwind\"`, or a panic would end the interpreter");

mod arguments;
mod functions;
mod keywords;
mod listener;
mod results;
mod values;
