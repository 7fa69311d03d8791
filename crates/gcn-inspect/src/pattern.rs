//! Patterns that select kernels and targets.

use crate::text::{demangle, demangle_briefly};
use gcn_isa::TargetId;
use gcn_object::Triple;
use wildmatch::WildMatch;

/// Alternatives with `*` and `?`. With none, everything matches.
#[derive(Clone, Debug, Default)]
pub struct Patterns(Vec<(WildMatch, Option<TargetId>)>);

impl Patterns {
    pub fn new<S: AsRef<str>>(patterns: impl IntoIterator<Item = S>) -> Patterns {
        let target = |text: &str| text.parse().ok().or_else(|| Some(Triple::with_target(text).ok()?.1));
        Patterns(patterns.into_iter().map(|it| (WildMatch::new(it.as_ref()), target(it.as_ref()))).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn matches(&self, text: &str) -> bool {
        self.0.iter().any(|(pattern, _)| pattern.matches(text))
    }

    /// Tries the symbol's name, then its C++ name with and without parameters.
    pub(crate) fn match_kernel(&self, name: &[u8]) -> bool {
        self.is_empty()
            || self.matches(&String::from_utf8_lossy(name))
            || [demangle_briefly, demangle].iter().any(|read| read(name).is_some_and(|name| self.matches(&name)))
    }

    /// A pattern that is a target ID matches if the features that it names are the same.
    pub(crate) fn match_target(&self, id: Option<TargetId>) -> bool {
        let Some(id) = id else { return self.is_empty() };
        let agrees = |wanted: TargetId| {
            let unnamed = TargetId::new(wanted.processor);
            wanted.processor == id.processor
                && [unnamed.xnack, id.xnack].contains(&wanted.xnack)
                && [unnamed.sramecc, id.sramecc].contains(&wanted.sramecc)
        };
        self.is_empty()
            || self.matches(&id.to_string())
            || self.matches(id.processor.name())
            || self.0.iter().filter_map(|pattern| pattern.1).any(agrees)
    }
}
