//! Preparing recovered source, so that an edit can be held to the original.

use crate::finish::Assembled;
use crate::options::{Options, Source};
use crate::recovered::{Landmark, digest, origin_number};
use crate::review::{ALLOW, KNOWN};
use gcn_options::NoIncludes;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;

/// What goes with one line.
#[derive(Default)]
struct Additions {
    before: Vec<String>,
    allowed: BTreeSet<String>,
    known: BTreeSet<String>,
}

fn survey(text: &[u8], options: Options) -> Assembled {
    let mut options = Options { finds_landmarks: true, ..options };
    options.given.error_limit = Some(0);
    crate::assemble(Source { name: "", text }, &options, &mut NoIncludes)
}

/// Records what an edit of `text` must keep right, and states the digest of the result in front of its first statement.
pub fn seal(text: &[u8], threads: NonZeroUsize) -> Vec<u8> {
    let options = Options { check: true, places_every_finding: true, threads: Some(threads), ..Options::default() };
    let assembly = survey(text, options);
    let mut additions = BTreeMap::<u32, Additions>::new();
    for diagnostic in assembly.diagnostics {
        if let (Some(location), Some(rule)) = (diagnostic.location, diagnostic.rule) {
            additions.entry(location.line).or_default().allowed.insert(rule);
        }
    }
    let mut origin = String::new();
    for (line, landmark) in assembly.landmarks {
        let additions = additions.entry(line).or_default();
        match landmark {
            Landmark::Target(target) => origin = format!(", {:#x}", origin_number(target)),
            Landmark::Body(statement) => additions.before.extend([BODY_REMARK.to_owned(), statement]),
            Landmark::Start(statement) => additions.before.push(statement),
            Landmark::Known(finding) => drop(additions.known.insert(finding)),
            Landmark::Allowed(rule) => drop(additions.allowed.insert(rule.to_string())),
        }
    }

    let whole = with_additions(text, &additions);
    let comments = whole.split_inclusive(|&byte| byte == b'\n').take_while(|line| line.starts_with(b";"));
    let (head, body) = whole.split_at(comments.map(<[u8]>::len).sum());
    [head, format!("\t.gcn_recovered {:#018x}{origin}\n", digest(body)).as_bytes(), body].concat()
}

const BODY_REMARK: &str = "; The kernel's body starts here. What comes before must stay as it is.";

/// Marks where each kernel's body starts in a compiler's output for `options`, in a way that other assemblers pass over.
pub fn mark_bodies(text: &[u8], options: &Options) -> Vec<u8> {
    let mut additions = BTreeMap::<u32, Additions>::new();
    for (line, landmark) in survey(text, options.clone()).landmarks {
        if let Landmark::Body(statement) = landmark {
            let lines = [BODY_REMARK, ".ifdef .gcn.assembler", &statement, ".endif"];
            additions.entry(line).or_default().before.extend(lines.map(str::to_owned));
        }
    }
    with_additions(text, &additions)
}

fn with_additions(text: &[u8], additions: &BTreeMap<u32, Additions>) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for (number, line) in (1..).zip(text.split_inclusive(|&byte| byte == b'\n')) {
        let Some(Additions { before, allowed, known }) = additions.get(&number) else {
            out.extend(line);
            continue;
        };
        for statement in before {
            out.extend(format!("\t{statement}\n").bytes());
        }
        out.extend(line.trim_ascii_end());
        for (opening, items) in [(ALLOW, allowed), (KNOWN, known)] {
            if !items.is_empty() {
                out.extend(format!(" ; {opening}{})", Vec::from_iter(items.iter().cloned()).join(", ")).bytes());
            }
        }
        out.push(b'\n');
    }
    out
}
