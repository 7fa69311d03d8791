//! What a running kernel needs of the interpreter: its streams, its files and its signals.

use gcn_toolchain::{Listener, Progress, Stream};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::ops::ControlFlow;

/// It takes the GIL only while one of its methods runs.
#[derive(Default)]
pub struct Interpreter {
    /// The first exception, which ends the run.
    raised: Option<PyErr>,
}

impl Interpreter {
    fn attempt<T>(&mut self, work: impl FnOnce(Python) -> PyResult<T>) -> Option<T> {
        if self.raised.is_some() {
            return None;
        }
        Python::attach(work).map_err(|error| self.raised = Some(error)).ok()
    }

    pub fn into_result(self) -> PyResult<()> {
        self.raised.map_or(Ok(()), Err)
    }
}

impl Listener for Interpreter {
    fn printed(&mut self, stream: Stream, text: &[u8]) {
        self.attempt(|py| {
            let arguments = (stream == Stream::Stderr, PyBytes::new(py, text));
            py.import("gcn._run")?.call_method1("write", arguments).map(drop)
        });
    }

    fn progress(&mut self, _: Progress) -> ControlFlow<()> {
        self.attempt(|py| py.check_signals()).map_or(ControlFlow::Break(()), ControlFlow::Continue)
    }

    fn read_source(&mut self, path: &str) -> Option<Vec<u8>> {
        self.attempt(|py| py.import("gcn._run")?.call_method1("read_source", (path,))?.extract())?
    }
}
