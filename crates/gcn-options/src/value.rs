//! What passes between a binding and an option.

use crate::error::OptionError;
use std::path::PathBuf;

/// What an option takes. Each binding matches on it, so none compiles without a new kind.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// A [`Value::Switch`].
    Switch,
    /// A [`Value::Integer`].
    Integer,
    /// A [`Value::Text`].
    Text,
    /// A [`Value::Text`], or a [`Value::List`] of them that is joined with commas.
    CommaList,
    /// A [`Value::Text`] that is one of the words that the function gives.
    Choice(fn() -> Vec<&'static str>),
    /// A [`Value::Path`], or its text.
    Path,
    /// A [`Value::File`].
    File,
    /// A [`Value::Map`] of integers and floats.
    Symbols,
    /// A [`Value::Map`] of the texts of macros.
    Macros,
    /// A [`Value::Map`] of texts.
    Texts,
    /// A [`Value::Map`] of bytes.
    Contents,
    /// A switch, the size of a hash as an integer, or bytes.
    BuildId,
}

/// The value of an option, in no binding's terms.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the variants are named for what they hold")]
pub enum Value {
    Switch(bool),
    Integer(i128),
    Float(f64),
    Text(String),
    Path(PathBuf),
    Bytes(Vec<u8>),
    /// The contents of a file, and what messages call it.
    File {
        name: String,
        contents: Vec<u8>,
    },
    List(Vec<Value>),
    /// No name comes twice.
    Map(Vec<(String, Value)>),
}

impl Value {
    /// The error for a value that is not of its option's kind.
    pub fn unexpected(&self) -> OptionError {
        OptionError::new(format_args!("it cannot be {self:?}"))
    }

    /// The items of a list. Any other value is a list of one.
    pub fn into_items(self) -> Vec<Value> {
        match self {
            Value::List(items) => items,
            one => vec![one],
        }
    }

    /// The entries of a map.
    pub fn into_entries(self) -> Result<Vec<(String, Value)>, OptionError> {
        match self {
            Value::Map(entries) => Ok(entries),
            other => Err(other.unexpected()),
        }
    }
}
