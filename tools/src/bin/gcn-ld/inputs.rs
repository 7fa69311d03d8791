//! The input files. Their order counts, and so does that of the options among them, which clap's derive would lose.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueHint, value_parser};
use gcn_toolchain::{LinkInput, thin_archive_members};
use gcn_tools::{Failure, Input};
use std::path::{Path, PathBuf};

enum Item {
    File(PathBuf),
    Library(String),
    Switch(Switch),
}

/// An option that bears on the inputs after it.
#[derive(Clone, Copy)]
enum Switch {
    WholeArchive(bool),
    Library(bool),
}

const SWITCHES: [(&str, Switch, &str); 4] = [
    ("whole-archive", Switch::WholeArchive(true), "Link every member of the archives that follow"),
    ("no-whole-archive", Switch::WholeArchive(false), "End --whole-archive"),
    ("start-lib", Switch::Library(true), "Treat the objects that follow as members of an archive"),
    ("end-lib", Switch::Library(false), "End --start-lib"),
];

pub struct InputList(Vec<Item>);

impl Args for InputList {
    fn augment_args(command: Command) -> Command {
        let list = |name| Arg::new(name).action(ArgAction::Append);
        let files =
            list("files").value_name("FILE").value_parser(value_parser!(PathBuf)).value_hint(ValueHint::FilePath);
        let library = list("library").short('l').long("library").value_name("NAME");
        // Only values have positions, so each use of a switch gets an empty one.
        let switch = |(name, _, help)| list(name).long(name).help(help).num_args(0).default_missing_value("");
        command
            .arg(files.num_args(1..).help("Objects and archives, or - for standard input"))
            .arg(library.help("Link libNAME.a, or the file NAME for -l:NAME"))
            .args(SWITCHES.map(switch))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for InputList {
    fn from_arg_matches(matches: &ArgMatches) -> Result<InputList, clap::Error> {
        let positions = |name| matches.indices_of(name).into_iter().flatten();
        let files = matches.get_many("files").into_iter().flatten().cloned().map(Item::File);
        let libraries = matches.get_many("library").into_iter().flatten().cloned().map(Item::Library);
        let mut items: Vec<_> = positions("files").zip(files).chain(positions("library").zip(libraries)).collect();
        for (name, switch, _) in SWITCHES {
            items.extend(positions(name).map(|position| (position, Item::Switch(switch))));
        }
        items.sort_by_key(|&(position, _)| position);
        Ok(InputList(items.into_iter().map(|(_, item)| item).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|list| *self = list)
    }
}

pub struct File {
    pub path: PathBuf,
    input: Input,
    on_demand: bool,
}

impl File {
    pub fn for_linker(&self) -> LinkInput<'_> {
        let mut input = LinkInput::new(self.input.name(), &self.input);
        input.on_demand = self.on_demand;
        input
    }
}

impl InputList {
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|item| matches!(item, Item::Switch(_)))
    }

    pub fn open(&self, folders: &[PathBuf]) -> Result<Vec<File>, Failure> {
        let (mut files, mut whole_archive, mut in_library) = (Vec::new(), false, false);
        for item in &self.0 {
            let path = match item {
                Item::File(path) => path.clone(),
                Item::Library(name) => find_library(name, folders)?,
                Item::Switch(switch) => {
                    match *switch {
                        Switch::WholeArchive(on) => whole_archive = on,
                        Switch::Library(on) => in_library = on,
                    }
                    continue;
                }
            };
            let input = Input::open(&path)?;
            let damaged = |error: gcn_toolchain::Error| Failure::in_file(input.name(), &error.diagnostics[0].message);
            if let Some(members) = thin_archive_members(&input).map_err(damaged)? {
                for member in members {
                    let path = path.parent().unwrap_or(Path::new("")).join(member);
                    files.push(File { input: Input::open(&path)?, path, on_demand: !whole_archive });
                }
            } else {
                let is_archive = LinkInput::new("", &input).on_demand;
                files.push(File { path, input, on_demand: if is_archive { !whole_archive } else { in_library } });
            }
        }
        Ok(files)
    }
}

fn find_library(name: &str, folders: &[PathBuf]) -> Result<PathBuf, Failure> {
    let file = name.strip_prefix(':').map_or_else(|| format!("lib{name}.a"), String::from);
    let found = folders.iter().map(|folder| folder.join(&file)).find(|path| path.is_file());
    found.ok_or_else(|| Failure::Input(format!("cannot find -l{name}: no folder given with -L has {file}")))
}
