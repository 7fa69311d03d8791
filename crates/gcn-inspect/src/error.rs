//! Why a job stopped.

use std::{fmt, io};

#[derive(Debug)]
pub enum Error {
    /// The input is damaged, or does not have what was asked for.
    Input(String),
    /// The caller's writer failed.
    Output(io::Error),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn input(problem: impl fmt::Display) -> Error {
        Error::Input(problem.to_string())
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error::Output(error)
    }
}

impl From<gcn_object::Error> for Error {
    fn from(error: gcn_object::Error) -> Error {
        Error::input(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Input(problem) => f.write_str(problem),
            Error::Output(error) => write!(f, "cannot write the output: {error}"),
        }
    }
}

impl std::error::Error for Error {}
