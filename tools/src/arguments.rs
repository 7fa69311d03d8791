//! From the words of a command line to a tool's options.

use crate::{Failure, stream_output};
use clap::{Arg, ArgAction, Command, value_parser};
use clap_complete::Shell;
use std::ffi::OsString;
use std::path::Path;

/// How deep response files may name each other.
const MAX_NESTING: usize = 16;

/// `None` when the command line asked for completions or the man page, which have then been printed.
pub(crate) fn parse<Cli: clap::Parser>(
    rewrite: impl FnOnce(Vec<OsString>) -> Result<Vec<OsString>, Failure>,
) -> Result<Option<Cli>, Failure> {
    let words = expand_response_files(std::env::args_os().skip(1).collect(), Path::new(""))?;
    let mut command = with_documentation_options(Cli::command());
    let name = command.get_name().to_owned();
    let words = add_second_dashes(&command, rewrite(words)?)?;
    let words = std::iter::once(name.clone().into()).chain(words);
    let mut matches = command.try_get_matches_from_mut(words).unwrap_or_else(|error| error.exit());
    let mut text = Vec::new();
    if let Some(&shell) = matches.get_one::<Shell>("completions") {
        clap_complete::generate(shell, &mut command, name, &mut text);
    } else if matches.get_flag("man") {
        clap_mangen::Man::new(command).render(&mut text)?;
    } else {
        return Ok(Some(Cli::from_arg_matches_mut(&mut matches).unwrap_or_else(|error| error.exit())));
    }
    stream_output(Path::new("-"), |stream| Ok(stream.write_all(&text)?)).map(|()| None)
}

/// Reads words as the tool would read its own, but prints nothing and never exits.
pub fn parse_words<Cli: clap::Parser>(words: Vec<OsString>) -> Result<Cli, Failure> {
    let command = Cli::command();
    let words = std::iter::once(command.get_name().into()).chain(add_second_dashes(&command, words)?);
    let parsed = command.try_get_matches_from(words).and_then(|mut matches| Cli::from_arg_matches_mut(&mut matches));
    parsed.map_err(|error| Failure::Usage(error.to_string()))
}

fn with_documentation_options(command: Command) -> Command {
    let option = |name, help| Arg::new(name).long(name).help(help).exclusive(true).help_heading("Installation");
    command
        .arg(
            option("completions", "Print completions for a shell")
                .value_name("SHELL")
                .value_parser(value_parser!(Shell)),
        )
        .arg(option("man", "Print the man page").action(ArgAction::SetTrue))
}

/// Replaces each `@file` by the words in that file, whose path starts from `folder`.
pub fn expand_response_files(words: Vec<OsString>, folder: &Path) -> Result<Vec<OsString>, Failure> {
    let mut expanded = Vec::new();
    expand(words, folder, 0, &mut expanded).map(|()| expanded)
}

fn expand(words: Vec<OsString>, folder: &Path, depth: usize, expanded: &mut Vec<OsString>) -> Result<(), Failure> {
    for word in words {
        let Some(path) = word.to_str().and_then(|word| word.strip_prefix('@')) else {
            expanded.push(word);
            continue;
        };
        let problem = |problem: &dyn std::fmt::Display| Failure::Usage(format!("response file {path}: {problem}"));
        if depth == MAX_NESTING {
            return Err(problem(&format_args!("nested more than {MAX_NESTING} deep; does it name itself?")));
        }
        let text = std::fs::read_to_string(folder.join(path)).map_err(|error| problem(&error))?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let inner = shlex::split(&text).ok_or_else(|| problem(&"a quote is not closed"))?;
        expand(inner.into_iter().map(OsString::from).collect(), folder, depth + 1, expanded)?;
    }
    Ok(())
}

/// Turns `-mcpu=gfx900` into `--mcpu=gfx900`, as LLVM's and GNU's tools take both. Another tool's long option is
/// refused by name, where clap would take it for a run of short ones.
fn add_second_dashes(command: &Command, mut words: Vec<OsString>) -> Result<Vec<OsString>, Failure> {
    let mut is_value = false;
    for word in words.iter_mut().take_while(|word| *word != "--") {
        let text = word.to_string_lossy().into_owned();
        let was_value = std::mem::take(&mut is_value);
        let Some(option) = text.strip_prefix('-').filter(|_| !was_value) else { continue };
        let long = option.strip_prefix('-').unwrap_or(option);
        let name = long.split('=').next().unwrap_or_default();
        let found = command.get_arguments().find(|known| {
            known.get_long() == Some(name) || known.get_all_aliases().is_some_and(|names| names.contains(&name))
        });
        if name.len() > 1 && (found.is_some() || matches!(name, "help" | "version")) {
            is_value = name == long && found.is_some_and(needs_value);
            if long == option {
                *word = ["-".as_ref(), word.as_os_str()].into_iter().collect();
            }
        } else if long == option {
            let outcome = ends_wanting_value(command, option);
            is_value = outcome.ok_or_else(|| Failure::Usage(format!("the option `{text}` is not supported")))?;
        }
    }
    Ok(words)
}

fn needs_value(option: &Arg) -> bool {
    option.get_action().takes_values() && option.get_num_args().is_none_or(|count| count.min_values() > 0)
}

/// Whether a run of short options, such as `dj`, takes the next word as its value. `None` if it is no such run.
fn ends_wanting_value(command: &Command, letters: &str) -> Option<bool> {
    let mut rest = letters.chars();
    while let Some(letter) = rest.next() {
        let found = command.get_arguments().find(|known| {
            known.get_short() == Some(letter) || known.get_all_short_aliases().is_some_and(|all| all.contains(&letter))
        });
        match found {
            // `-emit-relocs` names no entry point: a symbol has no hyphen.
            Some(option) if needs_value(option) => {
                let is_symbol = option.get_value_names().is_some_and(|names| names == ["SYMBOL"]);
                return (!(is_symbol && rest.as_str().contains('-'))).then_some(rest.as_str().is_empty());
            }
            None if !matches!(letter, 'h' | 'V') => return None,
            _ => {}
        }
    }
    Some(false)
}
