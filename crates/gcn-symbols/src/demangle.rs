//! The C++ names behind mangled ones.

use cpp_demangle::{DemangleOptions, Symbol};
use std::fmt;

/// A mangled name can stand for an exponentially longer one.
const MAX_LENGTH: usize = 64 << 10;

struct Bounded(Vec<u8>);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.extend(text.as_bytes());
        if self.0.len() <= MAX_LENGTH { Ok(()) } else { Err(fmt::Error) }
    }
}

/// A suffix such as `.kd` is kept.
pub fn fully(name: &[u8]) -> Option<Vec<u8>> {
    with_options(name, DemangleOptions::new())
}

/// Without return type and parameters.
pub fn briefly(name: &[u8]) -> Option<Vec<u8>> {
    with_options(name, DemangleOptions::new().no_params().no_return_type())
}

fn with_options(name: &[u8], options: DemangleOptions) -> Option<Vec<u8>> {
    let (symbol, suffix) = Symbol::with_tail(Some(name).filter(|name| name.starts_with(b"_Z"))?).ok()?;
    let mut text = Bounded(Vec::new());
    symbol.structured_demangle(&mut text, &options).ok()?;
    text.0.extend(suffix);
    Some(text.0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_that_doubles_with_each_parameter_is_left_mangled() {
        let name = |parameters: usize| {
            let doubled =
                ('1'..='9').chain('A'..='Z').take(parameters).map(|earlier| format!("S0_IS{earlier}_S{earlier}_E"));
            format!("_Z1f1A1BIS_S_E{}", doubled.collect::<String>())
        };
        assert_eq!(super::fully(name(1).as_bytes()).unwrap(), b"f(A, B<A, A>, B<B<A, A>, B<A, A> >)");
        assert_eq!(super::fully(name(35).as_bytes()), None);
    }
}
