//! The thread that assembles, so that requests are answered meanwhile.

use crate::snapshot::Snapshot;
use crossbeam_channel::{Receiver, Sender, unbounded};
use gcn_editor::Workspace;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// As much as `gcn-as` has on its main thread.
const STACK_BYTES: usize = 8 << 20;

/// Counts the changes to buffers, files and settings.
pub type Revision = u64;

pub struct Job {
    pub revision: Revision,
    pub snapshot: Snapshot,
    /// A file may have gained an includer.
    pub searches_again: bool,
}

pub struct Done {
    pub revision: Revision,
    /// `None` after a panic.
    pub workspace: Option<Workspace>,
}

pub fn start() -> std::io::Result<(Sender<Job>, Receiver<Done>)> {
    let ((jobs, waiting), (finished, results)) = (unbounded::<Job>(), unbounded());
    let work = move || {
        let mut workspace = Workspace::default();
        while let Ok(first) = waiting.recv() {
            let merged =
                |older: Job, newer: Job| Job { searches_again: older.searches_again || newer.searches_again, ..newer };
            let Job { revision, snapshot, searches_again } = waiting.try_iter().fold(first, merged);
            if searches_again {
                workspace.forget_searches();
            }
            let open: Vec<_> = snapshot.buffers.keys().cloned().collect();
            let updated = catch_unwind(AssertUnwindSafe(|| workspace.updated(&open, &snapshot))).ok();
            _ = finished.send(Done { revision, workspace: updated.clone() });
            workspace = updated.unwrap_or(workspace);
        }
    };
    std::thread::Builder::new().name("assembler".into()).stack_size(STACK_BYTES).spawn(work)?;
    Ok((jobs, results))
}
