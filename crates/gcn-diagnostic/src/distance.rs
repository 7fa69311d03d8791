//! How far a finding is from its cause.

use std::fmt;

/// The fewest instructions on a path from the cause of a finding to its site, through loops and subroutines.
/// Neighbours are 1 apart. It displays as `7 instructions earlier`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Distance {
    /// The count, or the least that it can be.
    pub instructions: u32,
    /// False where the search gave up, as it does past 1,000 instructions.
    pub is_exact: bool,
    /// The cause comes after the site, as the members of a clause come after their `s_clause`.
    pub is_ahead: bool,
}

impl Distance {
    /// From a cause that runs before the site.
    pub fn exactly(instructions: u32) -> Distance {
        Distance { instructions, is_exact: true, is_ahead: false }
    }

    /// The same, where only a bound is known.
    pub fn at_least(instructions: u32) -> Distance {
        Distance { instructions, is_exact: false, is_ahead: false }
    }

    /// To a cause that runs after the site.
    pub fn ahead(instructions: u32) -> Distance {
        Distance { instructions, is_exact: true, is_ahead: true }
    }
}

impl fmt::Display for Distance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bound = if self.is_exact { "" } else { "more than " };
        let count = if self.is_exact { self.instructions } else { self.instructions.saturating_sub(1) };
        let plural = if count == 1 { "" } else { "s" };
        let direction = if self.is_ahead { "later" } else { "earlier" };
        write!(f, "{bound}{count} instruction{plural} {direction}")
    }
}
