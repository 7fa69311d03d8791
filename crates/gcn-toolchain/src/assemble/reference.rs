//! What `gcn-as` prints without assembling anything.

use super::AssembleOptions;
use crate::{Diagnostic, Error, explain_rule};

/// The text of `gcn-as --explain`: a rule of the checker, or the forms and operands of the instructions that match a
/// pattern, on the target of `options` if they give one.
pub fn explain(name: &str, options: &AssembleOptions) -> Result<String, Error> {
    // No mnemonic has a hyphen.
    match explain_rule(name) {
        Err(_) if !name.contains('-') => {
            let target = gcn_asm::Options::new(options)?.stated_target()?;
            gcn_isa::explain(name, target).map_err(Error::one)
        }
        rule => rule,
    }
}

/// The text of `gcn-as --list-targets`.
pub fn list_targets() -> String {
    gcn_isa::list_targets()
}

/// An integer as a source would write it, such as `-12` or `0x1f`.
pub fn parse_integer(text: &str) -> Option<i64> {
    gcn_asm::parse_integer(text)
}

/// A finite float as a source would write it, such as `-0.125`, `1e-3` or `0x1.8p3`.
pub fn parse_float(text: &str) -> Option<f64> {
    gcn_asm::parse_float(text)
}

/// How many of `diagnostics` each rule of the checker has. `None` if none has any.
pub fn summarize(diagnostics: &[Diagnostic]) -> Option<String> {
    let rules: Vec<_> = diagnostics.iter().filter_map(|diagnostic| diagnostic.rule.as_ref()?.parse().ok()).collect();
    (!rules.is_empty()).then(|| gcn_check::summary(rules))
}
