//! The editor's buffers at one moment, over the disk.

use crate::commands::Commands;
use crate::disk::{self, Disk};
use crate::positions::{Encoding, Positions};
use crate::uri;
use gcn_editor::{Command, Document, Files};
use gen_lsp_types::Uri;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone)]
pub struct Buffer {
    /// As the client spells it.
    pub uri: Uri,
    pub version: i32,
    pub document: Arc<Document>,
}

#[derive(Clone)]
pub struct Snapshot {
    /// By the path of the document.
    pub buffers: BTreeMap<PathBuf, Buffer>,
    pub commands: Arc<Commands>,
    pub encoding: Encoding,
    pub disk: Arc<Disk>,
}

impl Snapshot {
    /// The path by which a URI's document is known. That of an open one holds even if a link on the way changes.
    pub fn path_of(&self, uri: &Uri) -> PathBuf {
        let open = self.buffers.iter().find(|(_, buffer)| buffer.uri == *uri);
        open.map_or_else(|| disk::identify(&uri::to_path(uri.as_ref())), |(path, _)| path.clone())
    }

    pub fn uri_of(&self, path: &Path) -> Uri {
        self.buffers.get(path).map_or_else(|| uri::of_path(path), |buffer| buffer.uri.clone())
    }

    pub fn positions<'p>(&self, document: &'p Document) -> Positions<'p> {
        Positions {
            text: &document.text,
            encoding: self.encoding,
            counts_mark: self.buffers.contains_key(&document.path),
        }
    }
}

impl Files for Snapshot {
    fn read(&self, path: &Path) -> io::Result<Arc<Document>> {
        let path = if self.buffers.contains_key(path) { path.to_owned() } else { disk::identify(path) };
        self.buffers.get(&path).map_or_else(|| self.disk.read(path.clone()), |buffer| Ok(buffer.document.clone()))
    }

    fn command(&self, path: &Path) -> Arc<Command> {
        self.commands.command(path)
    }

    fn neighbours(&self, path: &Path) -> Vec<PathBuf> {
        let mut listed: Vec<_> = self.commands.databases(path).iter().flat_map(|it| it.paths()).collect();
        listed.retain(|it| Document::is_source(it));
        listed.sort();
        let saved = listed.into_iter().chain(disk::assembly_near(path, self.commands.top(path)));
        let all = self.buffers.keys().cloned().chain(saved.map(|it| disk::identify(&it)));
        all.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }
}
