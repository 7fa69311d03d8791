//! What the command line, Python and C say about a source.

use crate::{AssembleOptions, CheckOptions, ProvidedFiles};
use gcn_options::Options;

/// The options of a source as they are given by name, in any order. [`AssembleRequest::resolve`] says what they mean
/// together.
#[derive(Clone, Debug, Default, Options)]
#[option(of = Assemble)]
pub struct AssembleRequest {
    /// Its `check` and `allow` are left to `resolve`.
    #[option(flatten)]
    pub options: AssembleOptions,
    /// What the source may include.
    #[option(flatten)]
    pub provided: ProvidedFiles,
    /// They count whether or not the source is checked.
    #[option(flatten)]
    pub rules: CheckOptions,
    /// Report the checker's findings as diagnostics at source lines. Without it, that is done if there are rules to
    /// warn of or to deny, or a baseline.
    #[option(c = 104)]
    check: Option<bool>,
    /// The macros that the preprocessor removes after it has defined the others, as with `-U`.
    #[option(c = 16, c_name = "GCN_UNDEFINE")]
    undefines: Vec<String>,
}

impl AssembleRequest {
    /// The defaults for a source that is a file: it may include others, and its paths start from the current folder.
    pub fn for_file() -> AssembleRequest {
        let mut request = AssembleRequest::default();
        request.provided.folders = Some(Vec::new());
        request.options.compilation_folder = std::env::current_dir().unwrap_or_default().display().to_string();
        request
    }

    /// The options to assemble with.
    pub fn resolve(&self) -> AssembleOptions {
        let mut options = self.options.clone();
        options.defines.extend(self.undefines.iter().map(|name| (name.clone(), None)));
        options.allow = self.rules.allow.clone();
        if self.check.unwrap_or(self.rules.imply_check()) {
            options.check = Some(self.rules.clone());
        }
        options
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gcn_options::Value;

    #[test]
    fn warn_and_deny_imply_a_check_unless_it_is_turned_off() {
        for (list, implies) in [("allow", false), ("warn", true), ("deny", true)] {
            let mut request = AssembleRequest::default();
            request.set(list, Value::Text("all".into())).unwrap();
            assert_eq!(request.resolve().check.is_some(), implies);
            request.set("check", Value::Switch(!implies)).unwrap();
            assert_eq!(request.resolve().check.is_some(), !implies);
        }
    }
}
