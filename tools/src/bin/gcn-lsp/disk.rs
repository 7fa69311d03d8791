//! The files that are saved.

use gcn_editor::Document;
use std::collections::{HashMap, VecDeque};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::SystemTime;

const MAX_FILE_BYTES: u64 = 256 << 20;

/// How far the search for a file's includers goes.
const MAX_SEARCHED_ENTRIES: usize = 20_000;
const MAX_SEARCHED_BYTES: u64 = 64 << 20;

/// Changes when a file does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp(Option<SystemTime>, u64);

impl Stamp {
    /// Fails for all but a plain file, since reading a pipe or a device may never end.
    pub fn of(path: &Path) -> io::Result<Stamp> {
        match std::fs::metadata(path) {
            Ok(it) if it.is_file() && it.len() <= MAX_FILE_BYTES => Ok(Stamp(it.modified().ok(), it.len())),
            Ok(it) if it.is_file() => Err(io::Error::other(format!("it has more than {MAX_FILE_BYTES} bytes"))),
            Ok(it) if !it.is_dir() => Err(io::Error::other("it is not a plain file")),
            _ => Err(ErrorKind::NotFound.into()),
        }
    }
}

/// A cache stays sound if a thread panics while it holds it.
pub fn lock<T>(cache: &Mutex<T>) -> MutexGuard<'_, T> {
    cache.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The one name of a file, which need not exist yet.
pub fn identify(path: &Path) -> PathBuf {
    let through_folder = || Some(identify(path.parent()?).join(path.file_name()?));
    path.is_absolute().then(|| path.canonicalize().ok().or_else(through_folder)).flatten().unwrap_or(path.to_owned())
}

/// Gives the same document for a file while it is unchanged and in use.
#[derive(Default)]
pub struct Disk(Mutex<HashMap<PathBuf, (Stamp, Weak<Document>)>>);

impl Disk {
    /// `path` is as [`identify`] gives it.
    pub fn read(&self, path: PathBuf) -> io::Result<Arc<Document>> {
        let (stamp, mut cache) = (Stamp::of(&path)?, lock(&self.0));
        if let Some(known) = cache.get(&path).filter(|it| it.0 == stamp).and_then(|it| it.1.upgrade()) {
            return Ok(known);
        }
        let document = Document::new(path.clone(), std::fs::read(&path)?);
        cache.insert(path, (stamp, Arc::downgrade(&document)));
        Ok(document)
    }
}

/// The assembly files under the folder of `path`, and then under each folder around that, up to `top`.
pub fn assembly_near(path: &Path, top: &Path) -> Vec<PathBuf> {
    let (mut found, mut entries, mut bytes) = (Vec::new(), 0, 0);
    let may_include =
        |path: &Path| Document::is_source(path) || path.extension().is_some_and(|it| it == "inc" || it == "h");
    for (searched, outer) in path.ancestors().zip(path.ancestors().skip(1)).take_while(|it| it.1.starts_with(top)) {
        let mut folders = VecDeque::from([outer.to_owned()]);
        while let Some(folder) = folders.pop_front() {
            let listed = std::fs::read_dir(folder).into_iter().flatten().flatten();
            let mut listed: Vec<_> = listed.take(MAX_SEARCHED_ENTRIES - entries).collect();
            entries += listed.len();
            listed.sort_by_key(std::fs::DirEntry::file_name);
            for entry in listed.iter().filter(|it| !it.file_name().as_encoded_bytes().starts_with(b".")) {
                if entry.file_type().is_ok_and(|it| it.is_dir()) {
                    folders.extend(Some(entry.path()).filter(|it| it != searched));
                } else if may_include(&entry.path())
                    && let Some(size) =
                        entry.metadata().ok().map(|it| it.len()).filter(|it| bytes + it <= MAX_SEARCHED_BYTES)
                {
                    bytes += size;
                    found.push(entry.path());
                }
            }
        }
    }
    found
}
