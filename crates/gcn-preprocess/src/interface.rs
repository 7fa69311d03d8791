//! What the caller gives and gets.

use gcn_diagnostic::Diagnostic;
use gcn_isa::Target;
use gcn_options::Limits;

/// The flags of a run.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Without one, a test of a macro that depends on the processor is an error.
    pub target: Option<Target>,
    /// `-D` and `-U`, in order.
    pub definitions: Vec<Definition>,
    /// `-include`: files that are read after the definitions and before the source.
    pub preludes: Vec<String>,
    /// On nesting and on expansion.
    pub limits: Limits,
}

/// A flag that sets a macro.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Definition {
    /// What follows `-D`: `NAME`, `NAME=VALUE` or `NAME(A,B)=VALUE`.
    Define(String),
    /// What follows `-U`.
    Undefine(String),
}

/// The outcome of a run.
#[derive(Clone, Debug)]
pub struct Preprocessed {
    /// Source with `# LINE "FILE"` markers, unless there was an error.
    pub text: Option<Vec<u8>>,
    /// Warnings, and then the error if there was one.
    pub diagnostics: Vec<Diagnostic>,
}
