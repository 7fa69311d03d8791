//! Runs the steps, and gives waves and workgroups their turns.
//!
//! Each module uses only those before it: `controls`, `steps`, `code`, `start`, `barriers`, `cluster`, `worker`.

mod barriers;
mod cluster;
mod code;
mod controls;
mod start;
mod steps;
mod worker;

pub use controls::{Controls, Host, Observer, Progress, Stop, Stopped};
pub use worker::execute;
