//! Preparing recovered source, so that an edit can be held to the original.

use crate::options::{NoIncludes, Options, Source};
use crate::recovered::digest;
use crate::review::ALLOW;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::num::NonZeroUsize;

/// Allows each finding of `text` on its line, and states the digest of the result in front of its first statement.
pub fn seal(text: &[u8], threads: NonZeroUsize) -> Vec<u8> {
    let options = Options {
        check: true,
        places_every_finding: true,
        error_limit: Some(0),
        threads: Some(threads),
        ..Options::default()
    };
    let mut allowed: BTreeMap<u32, BTreeSet<String>> = BTreeMap::new();
    for diagnostic in crate::assemble(Source { name: "", text }, &options, &mut NoIncludes).diagnostics {
        if let (Some(location), Some(rule)) = (diagnostic.location, diagnostic.rule) {
            allowed.entry(location.line).or_default().insert(rule);
        }
    }
    let (mut head, mut body) = (Vec::new(), Vec::with_capacity(text.len()));
    for (number, line) in (1..).zip(text.split_inclusive(|&byte| byte == b'\n')) {
        let out = if body.is_empty() && line.starts_with(b";") { &mut head } else { &mut body };
        match allowed.get(&number) {
            Some(rules) => {
                out.extend(line.trim_ascii_end());
                // Writing to a vector cannot fail.
                let _ = writeln!(out, " ; {ALLOW}{})", Vec::from_iter(rules.iter().cloned()).join(", "));
            }
            None => out.extend(line),
        }
    }
    let _ = writeln!(head, "\t.gcn_recovered {:#018x}", digest(&body));
    [head, body].concat()
}
