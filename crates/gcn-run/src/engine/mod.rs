//! Turns code into steps, runs them, and gives waves and workgroups their turns.

mod controls;

use crate::machine::address_space::AddressSpace;
use crate::machine::dispatch::Dispatch;
pub use controls::{Controls, Host, Observer, Progress, Stop, Stopped};

pub fn execute(_: &Dispatch, _: &AddressSpace, _: Controls) -> Result<Progress, Stop> {
    Err(Stop::Interrupted)
}
