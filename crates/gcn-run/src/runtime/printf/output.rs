//! What kernels have printed, until the caller's thread takes it.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Where a kernel's text is meant to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// From `printf`.
    Stdout,
    /// From a failed assertion.
    Stderr,
}

#[derive(Default)]
pub struct Printed(Mutex<State>);

#[derive(Default)]
struct State {
    waiting: Vec<(Stream, Vec<u8>)>,
    /// With what has been taken.
    bytes: usize,
    loss: Option<String>,
}

impl Printed {
    /// For one run. What follows is dropped.
    pub const MOST_BYTES: usize = 64 << 20;

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn add(&self, stream: Stream, text: Vec<u8>) {
        let mut state = self.state();
        state.bytes = state.bytes.saturating_add(text.len());
        if state.bytes > Printed::MOST_BYTES {
            let most = Printed::MOST_BYTES >> 20;
            state.loss.get_or_insert_with(|| format!("the kernel printed more than {most} MiB, and the rest is lost"));
            return;
        }
        match state.waiting.last_mut() {
            Some((last, earlier)) if *last == stream => earlier.extend(text),
            _ if text.is_empty() => {}
            _ => state.waiting.push((stream, text)),
        }
    }

    pub(super) fn lose(&self, reason: String) {
        self.state().loss.get_or_insert(reason);
    }

    /// The text that has come since the last call.
    pub fn take(&self) -> Vec<(Stream, Vec<u8>)> {
        std::mem::take(&mut self.state().waiting)
    }

    /// Why some text is missing, if any is.
    pub fn loss(&self) -> Option<String> {
        self.state().loss.clone()
    }
}
