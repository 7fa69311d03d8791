//! Keeping the client's diagnostics in step with the workspace's.

use crate::snapshot::Snapshot;
use crate::translate;
use gcn_editor::Workspace;
use gen_lsp_types::PublishDiagnosticsParams;
use std::collections::{BTreeMap, HashSet};

#[derive(Default)]
pub struct Publisher {
    /// By URI.
    shown: BTreeMap<String, PublishDiagnosticsParams>,
}

impl Publisher {
    /// What must be sent. Each new version of a buffer gets an answer, and the files that are not open come first.
    pub fn changes(&mut self, workspace: &Workspace, snapshot: &Snapshot) -> Vec<PublishDiagnosticsParams> {
        let open = snapshot
            .buffers
            .iter()
            .map(|(path, it)| (path, PublishDiagnosticsParams::new(it.uri.clone(), Some(it.version), Vec::new())));
        let (mut by_path, mut seen): (BTreeMap<_, _>, _) = (open.collect(), HashSet::new());
        for problem in workspace.problems() {
            let path = &problem.place.document.path;
            if seen.insert((path, &problem.place.span, &problem.message)) {
                let file = by_path
                    .entry(path)
                    .or_insert_with(|| PublishDiagnosticsParams::new(snapshot.uri_of(path), None, Vec::new()));
                file.diagnostics.push(translate::diagnostic(snapshot, problem));
            }
        }
        let new = by_path.into_values().map(|file| (file.uri.to_string(), file)).collect();
        let mut old = std::mem::replace(&mut self.shown, new);
        let changed: Vec<_> = self
            .shown
            .iter()
            .filter(|(uri, file)| old.remove(*uri).as_ref() != Some(file))
            .map(|it| it.1.clone())
            .collect();
        let gone = old.into_values().map(|file| PublishDiagnosticsParams::new(file.uri, None, Vec::new()));
        let mut all: Vec<_> = gone.chain(changed).collect();
        all.sort_by_key(|file| file.version.is_some());
        all
    }
}
