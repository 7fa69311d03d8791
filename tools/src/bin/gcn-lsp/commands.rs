//! How each file is assembled: from `compile_commands.json`, or else from the settings.

use crate::database::{self, Database};
use crate::disk::{Stamp, lock};
use crate::settings::Settings;
use crossbeam_channel::Sender;
use gcn_editor::Command;
use gcn_toolchain::AssembleOptions;
use gcn_tools::assembler::{Cli, respell};
use gcn_tools::{Failure, expand_response_files, parse_words};
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// Something for the user to know that belongs to no line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Notice {
    Warning(String),
    /// Only for the log.
    Remark(String),
}

/// All that a [`Command`] is made from, beside the settings.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Recipe {
    words: Vec<OsString>,
    folder: PathBuf,
    is_listed: bool,
}

/// Holds for as long as the settings and the workspace's folders do.
pub struct Commands {
    pub settings: Settings,
    pub folders: Vec<PathBuf>,
    notices: Sender<Notice>,
    databases: Mutex<HashMap<PathBuf, (Stamp, Arc<Database>)>>,
    made: Mutex<HashMap<Recipe, Arc<Command>>>,
}

impl Commands {
    pub fn new(mut settings: Settings, folders: Vec<PathBuf>, notices: Sender<Notice>) -> Commands {
        if let Some(Err(reason)) = settings.target.as_ref().map(|it| AssembleOptions::for_target(it).validate()) {
            _ = notices.send(Notice::Warning(format!("the setting `target` is left out: {reason}")));
            settings.target = None;
        }
        Commands { settings, folders, notices, databases: Mutex::default(), made: Mutex::default() }
    }

    fn warn(&self, message: String) {
        _ = self.notices.send(Notice::Warning(message));
    }

    /// The workspace's folder that a file is in, or else its own.
    pub fn top<'p>(&'p self, path: &'p Path) -> &'p Path {
        let around = self.folders.iter().filter(|it| path.starts_with(it) || path.is_relative());
        around.max_by_key(|it| it.as_os_str().len()).map(PathBuf::as_path).or(path.parent()).unwrap_or(path)
    }

    /// The one that the settings name, or else those in each folder around a file and in its `build`, nearest first.
    pub fn databases(&self, path: &Path) -> Vec<Arc<Database>> {
        let Some(named) = &self.settings.compile_commands else {
            let folders = path.ancestors().skip(1).filter(|it| it.is_absolute());
            let folders = folders.chain(self.folders.iter().map(PathBuf::as_path).filter(|it| !path.starts_with(it)));
            let places = folders.flat_map(|it| [it.to_owned(), it.join("build")]);
            return places.filter_map(|it| self.database(it.join(database::FILE_NAME))).collect();
        };
        let named = self.folders.first().map_or(self.top(path), PathBuf::as_path).join(named);
        let file = if named.is_dir() { named.join(database::FILE_NAME) } else { named };
        let found = self.database(file.clone());
        if found.is_none() {
            self.warn(format!("the setting `compileCommands` names {}, which is not there", file.display()));
        }
        found.into_iter().collect()
    }

    fn database(&self, path: PathBuf) -> Option<Arc<Database>> {
        let (stamp, mut cache) = (Stamp::of(&path).ok()?, lock(&self.databases));
        if cache.get(&path).is_none_or(|known| known.0 != stamp) {
            let read =
                Database::read(&path).inspect_err(|why| self.warn(format!("cannot read {}: {why}", path.display())));
            cache.insert(path.clone(), (stamp, Arc::new(read.unwrap_or_default())));
        }
        cache.get(&path).map(|known| known.1.clone())
    }

    pub fn command(&self, path: &Path) -> Arc<Command> {
        let databases = self.databases(path);
        let entries = databases.iter().flat_map(|it| it.entries_for(path));
        let listed: Vec<_> = entries.map(|entry| self.made_of(entry.words(), &entry.directory, true)).collect();
        let processor =
            |target: &Option<String>| target.as_ref().and_then(|it| it.split(':').next().map(str::to_owned));
        let wanted = listed.iter().find(|it| {
            self.settings.target.is_some() && processor(&it.options.target) == processor(&self.settings.target)
        });
        let chosen = wanted.or(listed.first()).cloned();
        chosen.unwrap_or_else(|| self.made_of(self.settings.arguments.clone(), self.top(path), false))
    }

    fn made_of(&self, words: Vec<String>, folder: &Path, is_listed: bool) -> Arc<Command> {
        // A response file that the build has yet to write must not take the other words with it.
        let expanded = |word: &String| {
            let words = expand_response_files(vec![word.into()], folder);
            words.inspect_err(|failure| self.warn(failure.message().unwrap_or_default().to_owned())).unwrap_or_default()
        };
        let words = words.iter().chain(&self.settings.extra_arguments).flat_map(expanded).collect();
        let recipe = Recipe { words, folder: folder.to_owned(), is_listed };
        lock(&self.made).entry(recipe).or_insert_with_key(|recipe| Arc::new(self.make(recipe))).clone()
    }

    fn make(&self, Recipe { words, folder, is_listed }: &Recipe) -> Command {
        let (taken, left_out) = understood(words);
        let is_from_settings = |word: &str| !is_listed || self.settings.extra_arguments.iter().any(|it| it == word);
        for (word, failure) in left_out {
            let reason = failure.message().and_then(|it| it.lines().next()).unwrap_or_default();
            let message = format!("`{}` is left out: {}", word.display(), reason.trim_start_matches("error: "));
            let is_grave = is_from_settings(&word.to_string_lossy()) || word.to_string_lossy().contains("gfx");
            _ = self.notices.send(if is_grave { Notice::Warning(message) } else { Notice::Remark(message) });
        }
        let (mut options, include_folders) = parse(&taken).unwrap_or_default();
        options.check.take_if(|_| self.settings.check == Some(false));
        let fallback_target = self.settings.target.clone();
        Command { options, folder: folder.clone(), include_folders, fallback_target, is_listed: *is_listed }
    }
}

/// As `gcn-as --check` reads them, with the folders of `-I`.
fn parse(words: &[OsString]) -> Result<(AssembleOptions, Vec<PathBuf>), Failure> {
    let cli: Cli = parse_words(respell([&["--check".into()], words].concat())?)?;
    Ok((cli.options()?, cli.include_folders))
}

/// The words that `gcn-as` takes, and the others with why it does not. A command that is written for clang may have
/// options that mean nothing for assembly.
fn understood(mut words: &[OsString]) -> (Vec<OsString>, Vec<(OsString, Failure)>) {
    let (mut taken, mut left_out) = (Vec::new(), Vec::new());
    while let [first, rest @ ..] = words {
        let with = |count: usize| parse(&[&taken, &words[..count]].concat()).map(|_| count);
        // An option may need the next word as its value.
        match with(words.len()).or_else(|_| with(1)).or_else(|failure| with(words.len().min(2)).map_err(|_| failure)) {
            Ok(count) => {
                taken.extend_from_slice(&words[..count]);
                words = &words[count..];
            }
            Err(failure) => {
                left_out.push((first.clone(), failure));
                words = rest;
            }
        }
    }
    (taken, left_out)
}
