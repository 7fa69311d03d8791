//! The types that an option's field can have.

use crate::error::OptionError;
use crate::value::{Kind, Value};
use gcn_diagnostic::{Audit, Baseline, Severity};
use gcn_isa::Syntax;
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// The type of an option's field.
pub trait OptionType: Sized {
    /// What it takes.
    const KIND: Kind;
    /// Whether it takes any number of those.
    const IS_LIST: bool = false;

    /// Fails if the type cannot hold the value.
    fn from_value(value: Value) -> Result<Self, OptionError>;

    /// As [`Options::set`](crate::Options::set).
    fn assign(&mut self, value: Value) -> Result<(), OptionError> {
        *self = Self::from_value(value)?;
        Ok(())
    }
}

/// An enum whose values an option names. Derive it, for the names of the variants in snake case.
pub trait Choice: Copy + 'static {
    /// Each value, with its word.
    const CHOICES: &[(&str, Self)];

    /// The words alone.
    fn words() -> Vec<&'static str> {
        Self::CHOICES.iter().map(|&(word, _)| word).collect()
    }
}

impl<T: Choice> OptionType for T {
    const KIND: Kind = Kind::Choice(T::words);

    fn from_value(value: Value) -> Result<T, OptionError> {
        let given = String::from_value(value)?;
        match T::CHOICES.iter().find(|(word, _)| *word == given) {
            Some(&(_, chosen)) => Ok(chosen),
            None => Err(OptionError::none_of(&given, &T::words())),
        }
    }
}

impl Choice for Syntax {
    const CHOICES: &[(&str, Syntax)] = &Syntax::NAMES;
}

impl Choice for Severity {
    const CHOICES: &[(&str, Severity)] = &[("error", Severity::Error), ("warning", Severity::Warning)];
}

impl OptionType for bool {
    const KIND: Kind = Kind::Switch;

    fn from_value(value: Value) -> Result<bool, OptionError> {
        match value {
            Value::Switch(is_on) => Ok(is_on),
            other => Err(other.unexpected()),
        }
    }
}

/// `convert` gives `None` for a number that is out of range.
fn integer<T>(value: Value, convert: fn(i128) -> Option<T>) -> Result<T, OptionError> {
    let Value::Integer(number) = value else { return Err(value.unexpected()) };
    convert(number).ok_or_else(|| OptionError::new(format_args!("{number} is out of range")))
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl OptionType for $type {
            const KIND: Kind = Kind::Integer;

            fn from_value(value: Value) -> Result<$type, OptionError> {
                integer(value, |number| number.try_into().ok())
            }
        }
    )*};
}

integers!(u8, u32, u64, usize);

impl OptionType for NonZeroUsize {
    const KIND: Kind = Kind::Integer;

    fn from_value(value: Value) -> Result<NonZeroUsize, OptionError> {
        integer(value, |number| NonZeroUsize::new(number.try_into().ok()?))
    }
}

impl OptionType for String {
    const KIND: Kind = Kind::Text;

    fn from_value(value: Value) -> Result<String, OptionError> {
        match value {
            Value::Text(text) => Ok(text),
            Value::Path(path) => Ok(path.display().to_string()),
            Value::List(_) => Ok(Vec::<String>::from_value(value)?.join(",")),
            other => Err(other.unexpected()),
        }
    }
}

impl OptionType for PathBuf {
    const KIND: Kind = Kind::Path;

    fn from_value(value: Value) -> Result<PathBuf, OptionError> {
        match value {
            Value::Path(path) => Ok(path),
            other => String::from_value(other).map(PathBuf::from),
        }
    }
}

/// Against the baseline in a file.
impl OptionType for Audit {
    const KIND: Kind = Kind::File;

    fn from_value(value: Value) -> Result<Audit, OptionError> {
        let Value::File { name, contents } = value else { return Err(value.unexpected()) };
        let baseline = Baseline::from_json(contents).map_err(|why| OptionError::new(format_args!("{name}: {why}")))?;
        Ok(Audit::against(baseline))
    }
}

impl<T: OptionType> OptionType for Option<T> {
    const KIND: Kind = T::KIND;
    const IS_LIST: bool = T::IS_LIST;

    fn from_value(value: Value) -> Result<Option<T>, OptionError> {
        T::from_value(value).map(Some)
    }

    fn assign(&mut self, value: Value) -> Result<(), OptionError> {
        match self {
            Some(present) => present.assign(value)?,
            None => *self = Self::from_value(value)?,
        }
        Ok(())
    }
}

impl<T: OptionType> OptionType for Vec<T> {
    const KIND: Kind = T::KIND;
    const IS_LIST: bool = true;

    fn from_value(value: Value) -> Result<Vec<T>, OptionError> {
        value.into_items().into_iter().map(T::from_value).collect()
    }

    fn assign(&mut self, value: Value) -> Result<(), OptionError> {
        match value {
            Value::List(_) => *self = Self::from_value(value)?,
            one => self.push(T::from_value(one)?),
        }
        Ok(())
    }
}

impl OptionType for HashMap<String, Vec<u8>> {
    const KIND: Kind = Kind::Contents;

    fn from_value(value: Value) -> Result<Self, OptionError> {
        let file = |(name, value)| match value {
            Value::Bytes(contents) => Ok((name, contents)),
            other => Err(other.unexpected()),
        };
        value.into_entries()?.into_iter().map(file).collect()
    }
}
