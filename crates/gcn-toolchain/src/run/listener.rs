//! What a caller hears of a run while it goes on.

use gcn_run::runtime::Stream;
use std::ops::ControlFlow;

/// Its methods are called on the caller's thread. Each does nothing unless it is implemented.
pub trait Listener {
    /// Takes what the kernel has printed. Before a run returns, all of that has come, even if the run has failed.
    fn printed(&mut self, _stream: Stream, _text: &[u8]) {}

    /// It is called about 20 times a second, and can end the run with an error.
    fn progress(&mut self, _progress: Progress) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Takes whole lines of `gcn-run --trace` and `--show`, and can end the run.
    #[doc(hidden)]
    fn traced(&mut self, _text: &str) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// The text of a source file that debug information names, so that its lines can be shown.
    fn read_source(&mut self, _path: &str) -> Option<Vec<u8>> {
        None
    }
}

/// How far a run has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// How many have finished.
    pub workgroups: u64,
    /// How many the grid has.
    pub all_workgroups: u64,
    /// Of all waves together.
    pub instructions: u64,
}

#[derive(Default)]
pub struct Collector {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Listener for Collector {
    fn printed(&mut self, stream: Stream, text: &[u8]) {
        match stream {
            Stream::Stdout => self.stdout.extend(text),
            Stream::Stderr => self.stderr.extend(text),
        }
    }
}
