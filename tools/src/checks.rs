//! The options that `gcn-as --check` and `gcn-objdump --check` share.

use gcn_check::RuleName;
use gcn_toolchain::CheckOptions;

#[derive(clap::Args)]
pub struct CheckArguments {
    /// Leave out findings with these names, or `all`
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Checking")]
    allow: Vec<RuleName>,
    /// With --check: also report findings with these names, `strict` or `performance`
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "check", help_heading = "Checking")]
    warn: Vec<RuleName>,
    /// With --check: make findings with these names errors, or `all`
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "check", help_heading = "Checking")]
    deny: Vec<RuleName>,
}

impl CheckArguments {
    pub fn options(&self) -> CheckOptions {
        let mut options = CheckOptions::default();
        [options.allow, options.warn, options.deny] =
            [&self.allow, &self.warn, &self.deny].map(|names| names.iter().map(RuleName::to_string).collect());
        options
    }
}
