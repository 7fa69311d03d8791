//! Whether a finding in a source is an error. The catalogue says where each rule is one, and the options move that.

use super::catalogue::ErrorScope;
use super::name::RuleName;
use super::policy::{Class, Level, Policy};
use gcn_diagnostic::{BaselineState, Severity};

/// Whose work the code is that breaks a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeOrigin {
    /// Plain source.
    Written,
    /// A kernel block, or code as a block runs it.
    KernelBlock,
    /// Recovered source that is not known to be edited. It must rebuild, whatever its original breaks.
    Original,
    /// Recovered source after an edit. Its original's findings have their comments, so any other is new.
    Edited,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoundBy {
    Assembler,
    Checker,
}

/// All that the severity of a finding depends on, but for the options.
#[derive(Clone, Copy, Debug)]
pub struct Violation {
    pub rule: RuleName,
    pub class: Class,
    pub origin: CodeOrigin,
    pub found_by: FoundBy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gravity {
    Warning,
    /// An option makes it an error, unless a baseline knows it.
    Denied,
    /// It is an error with no option given, and no baseline excuses it.
    Fault,
}

impl Policy {
    /// For a finding that is not allowed.
    pub fn gravity(&self, violation: Violation) -> Gravity {
        let Violation { rule, class, origin, found_by } = violation;
        let is_fault = match (rule.error_scope(), origin) {
            (_, CodeOrigin::Original) => false,
            (ErrorScope::AnySource, _) => true,
            (ErrorScope::AnySourceIfPlain, _) if found_by == FoundBy::Assembler => true,
            _ if class != Class::Usual => false,
            (_, CodeOrigin::Edited) => true,
            (scope, CodeOrigin::KernelBlock) => scope != ErrorScope::EditsOnly,
            (_, CodeOrigin::Written) => false,
        };
        // Only its own name makes a warning of a fault, and not a group's.
        let is_lowered = self.warned.contains(&rule) && !self.denied.contains(&rule);
        if is_fault && !is_lowered {
            Gravity::Fault
        } else if self.level_in(rule, class) == Level::Error {
            Gravity::Denied
        } else {
            Gravity::Warning
        }
    }
}

impl Gravity {
    /// `baseline` is what one says of the finding.
    pub fn severity(self, baseline: Option<BaselineState>) -> Severity {
        match self {
            Gravity::Warning => Severity::Warning,
            Gravity::Denied if baseline == Some(BaselineState::Known) => Severity::Warning,
            Gravity::Denied | Gravity::Fault => Severity::Error,
        }
    }
}

impl RuleName {
    /// Whether its findings are reported even for code that nobody has asked to check.
    pub fn is_error_in_any_source(self) -> bool {
        self.error_scope() == ErrorScope::AnySource
    }
}

#[cfg(test)]
mod tests {
    use super::CodeOrigin::{Edited, KernelBlock, Original, Written};
    use super::*;

    fn gravity(policy: &Policy, rule: &str, class: Class, origin: CodeOrigin, found_by: FoundBy) -> Gravity {
        policy.gravity(Violation { rule: rule.parse().unwrap(), class, origin, found_by })
    }

    #[test]
    fn the_catalogue_says_where_a_finding_is_an_error() {
        for (rule, class, found_by, expected) in [
            ("vgpr-count", Class::Usual, FoundBy::Checker, &[Written, KernelBlock, Edited][..]),
            ("wave-size", Class::Usual, FoundBy::Assembler, &[Written, KernelBlock, Edited]),
            ("wave-size", Class::Usual, FoundBy::Checker, &[KernelBlock, Edited]),
            ("missing-wait", Class::Usual, FoundBy::Checker, &[KernelBlock, Edited]),
            ("flat-wait", Class::Strict, FoundBy::Checker, &[]),
            ("unchecked", Class::Usual, FoundBy::Checker, &[Edited]),
        ] {
            let is_fault = |&origin: &_| gravity(&Policy::default(), rule, class, origin, found_by) == Gravity::Fault;
            let faults: Vec<_> = [Written, KernelBlock, Original, Edited].into_iter().filter(is_fault).collect();
            assert_eq!(faults, expected, "{rule}");
        }
    }

    #[test]
    fn options_move_it() {
        let of = |policy, origin| gravity(&policy, "hardware-limit", Class::Usual, origin, FoundBy::Assembler);
        let warning = |name| Policy { warned: vec![name], ..Policy::default() };
        assert_eq!(of(warning(RuleName::HARDWARE_LIMIT), Written), Gravity::Warning);
        assert_eq!(of(warning(RuleName::ALL), Written), Gravity::Fault);
        assert_eq!(of(Policy { denied: vec![RuleName::ALL], ..Policy::default() }, Original), Gravity::Denied);
    }
}
