//! The arguments of a command line that set the library's options by name.

use crate::Failure;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches, Id};
use gcn_options::{Declaration, Kind, OptionError, Options, Value};
use std::ffi::{OsStr, OsString};
use std::num::ParseIntError;

/// An argument whose field has the name of an option sets that option, so nothing else need read the field.
///
/// Flatten this into a command line as its first field, since clap takes each value away as it fills in the others.
pub struct NamedArguments {
    /// Only these are kept, since a copy of all arguments adds a tenth to the work of a small link.
    given: Vec<(Id, Vec<OsString>)>,
    /// So that the tests see an option that has no argument.
    #[cfg(debug_assertions)]
    all: ArgMatches,
}

impl NamedArguments {
    /// Sets each option that was given. The caller sees to those in `by_hand`, and every other must have an argument.
    pub fn apply(&self, options: &mut impl Options, by_hand: &[&str]) -> Result<(), Failure> {
        self.apply_with_prefix("", options, by_hand)
    }

    /// The same, where each field has a prefix in front of its option's name.
    pub fn apply_with_prefix<O: Options>(
        &self,
        prefix: &str,
        options: &mut O,
        by_hand: &[&str],
    ) -> Result<(), Failure> {
        for option in O::declarations() {
            if by_hand.contains(&option.name) {
                continue;
            }
            #[cfg(debug_assertions)]
            {
                let id = [prefix, option.name].concat();
                assert!(self.all.try_contains_id(&id).is_ok(), "the command line needs a field `{id}` for this option");
            }
            let is_its_argument = |id: &Id| id.as_str().strip_prefix(prefix) == Some(option.name);
            if let Some((_, words)) = self.given.iter().find(|(id, _)| is_its_argument(id)) {
                options.set(option.name, value_of_all(words, option)?)?;
            }
        }
        Ok(())
    }
}

fn value_of_all(words: &[OsString], option: &Declaration) -> Result<Value, OptionError> {
    let mut values = words.iter().map(|word| value_of(word, option.kind)).collect::<Result<Vec<_>, _>>()?;
    let takes_all = option.is_list || matches!(option.kind, Kind::CommaList);
    if !takes_all && let Some(last) = values.pop() {
        return Ok(last);
    }
    Ok(Value::List(values))
}

fn value_of(word: &OsStr, kind: Kind) -> Result<Value, OptionError> {
    let text = word.to_string_lossy();
    match kind {
        Kind::Switch => Ok(Value::Switch(text == "true")),
        Kind::Integer => Ok(Value::Integer(parse_number(&text).map_err(OptionError::new)?.into())),
        Kind::Text | Kind::CommaList | Kind::Choice(_) => Ok(Value::Text(text.into_owned())),
        Kind::Path => Ok(Value::Path(word.into())),
        Kind::File | Kind::Symbols | Kind::Macros | Kind::Texts | Kind::Contents | Kind::BuildId => {
            Err(OptionError::new(format_args!("an option of the kind {kind:?} must be set by hand")))
        }
    }
}

/// In decimal, or in hexadecimal after `0x`.
pub fn parse_number(text: &str) -> Result<u64, ParseIntError> {
    match text.to_ascii_lowercase().strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => text.parse(),
    }
}

impl FromArgMatches for NamedArguments {
    fn from_arg_matches(matches: &ArgMatches) -> Result<NamedArguments, clap::Error> {
        let mut given = Vec::new();
        for id in matches.ids() {
            if matches.value_source(id.as_str()) == Some(ValueSource::CommandLine) {
                let words = matches.get_raw(id.as_str()).into_iter().flatten();
                given.push((id.clone(), words.map(OsStr::to_owned).collect()));
            }
        }
        Ok(NamedArguments {
            given,
            #[cfg(debug_assertions)]
            all: matches.clone(),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = NamedArguments::from_arg_matches(matches)?;
        Ok(())
    }
}

impl Args for NamedArguments {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
