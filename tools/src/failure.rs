//! The ways in which a tool stops early.

use std::fmt::Display;
use std::io;
use std::process::ExitCode;

#[derive(Debug)]
pub enum Failure {
    /// Bad input, or a file that cannot be read or written: status 1.
    Input(String),
    /// Bad usage: status 2.
    Usage(String),
    /// Bad input whose errors have been printed: status 1.
    Reported,
    /// The reader of our output has seen enough: status 0.
    ClosedPipe,
}

impl Failure {
    /// `FILE: PROBLEM`
    pub fn in_file(name: impl Display, problem: impl Display) -> Failure {
        Failure::Input(format!("{name}: {problem}"))
    }

    pub fn message(&self) -> Option<&str> {
        match self {
            Failure::Input(message) | Failure::Usage(message) => Some(message),
            Failure::Reported | Failure::ClosedPipe => None,
        }
    }

    pub(crate) fn exit_code(&self) -> ExitCode {
        ExitCode::from(match self {
            Failure::ClosedPipe => 0,
            Failure::Input(_) | Failure::Reported => 1,
            Failure::Usage(_) => 2,
        })
    }
}

impl From<gcn_toolchain::OptionError> for Failure {
    fn from(error: gcn_toolchain::OptionError) -> Failure {
        Failure::Usage(error.to_string())
    }
}

/// For `?` on writes to an output stream.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
            _ => Failure::Input(format!("cannot write the output: {error}")),
        }
    }
}
