//! The limits on a source.

use crate::Options;

/// Where a runaway source is stopped. An error names the limit by its flag in `gcn-as`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Options)]
#[option(of = Assemble)]
#[non_exhaustive]
pub struct Limits {
    /// How deep macro calls, repeats and includes may nest, as for `--max-nesting`.
    #[option(name = "max_nesting", c = 108)]
    pub nesting: usize,
    /// The bytes that macros and repeats may produce beyond an allowance in proportion to the source, as for
    /// `--max-expansion`.
    #[option(name = "max_expansion", c = 109)]
    pub expansion: u64,
    /// The bytes that all sections together may hold, as for `--max-output`.
    #[option(name = "max_output", c = 110)]
    pub output: u64,
}

impl Limits {
    /// A source file may expand to this many times its size before it draws on [`Limits::expansion`].
    pub const ALLOWANCE: u64 = 32;

    /// After how many errors a run stops, unless it is told otherwise.
    pub const ERRORS: usize = 20;
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { nesting: 1000, expansion: 128 << 20, output: 512 << 20 }
    }
}
