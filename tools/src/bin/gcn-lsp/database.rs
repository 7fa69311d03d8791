//! `compile_commands.json`

use crate::disk::identify;
use serde::Deserialize;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub const FILE_NAME: &str = "compile_commands.json";

#[derive(Deserialize)]
pub struct Entry {
    /// Absolute, once it is in a [`Database`].
    pub directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl Entry {
    /// Without the program's name.
    pub fn words(&self) -> Vec<String> {
        let all = self.arguments.clone().or_else(|| shlex::split(self.command.as_ref()?));
        all.into_iter().flatten().skip(1).collect()
    }

    pub fn path(&self) -> PathBuf {
        self.directory.join(&self.file)
    }
}

#[derive(Default)]
pub struct Database {
    /// By the last part of the path, so that only a few paths are ever looked up on disk.
    entries: HashMap<OsString, Vec<Entry>>,
}

impl Database {
    pub fn read(path: &Path) -> Result<Database, String> {
        let text = std::fs::read(path).map_err(|error| error.to_string())?;
        let text = String::from_utf8_lossy(&text);
        let entries: Vec<Entry> =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|it| it.to_string())?;
        let mut database = Database::default();
        for entry in entries {
            let entry = Entry { directory: path.with_file_name("").join(&entry.directory), ..entry };
            database.entries.entry(entry.file.file_name().unwrap_or_default().to_owned()).or_default().push(entry);
        }
        Ok(database)
    }

    /// A file has several if it is built for several processors.
    pub fn entries_for(&self, path: &Path) -> impl Iterator<Item = &Entry> {
        let namesakes = path.file_name().and_then(|name| self.entries.get(name));
        namesakes.into_iter().flatten().filter(move |entry| identify(&entry.path()) == path)
    }

    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.entries.values().flatten().map(Entry::path)
    }
}
