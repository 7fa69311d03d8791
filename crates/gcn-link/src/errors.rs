//! Why a phase failed.

use gcn_diagnostic::{Diagnostic, ObjectPlace};

/// Every error of the phase.
pub struct Errors(pub Vec<Diagnostic>);

impl Errors {
    pub fn in_file(file: &str, problem: impl ToString) -> Errors {
        Diagnostic::error(problem.to_string()).in_object(ObjectPlace::new(file)).into()
    }
}

impl From<Diagnostic> for Errors {
    fn from(error: Diagnostic) -> Errors {
        Errors(vec![error])
    }
}

impl From<String> for Errors {
    fn from(message: String) -> Errors {
        Diagnostic::error(message).into()
    }
}

pub fn fail_if_any(errors: Vec<Diagnostic>) -> Result<(), Errors> {
    if errors.is_empty() { Ok(()) } else { Err(Errors(errors)) }
}
