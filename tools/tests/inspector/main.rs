//! `gcn-objdump`, from the outside.

mod containers;
mod diff;
mod edits;
mod html;
mod listing;
mod liveness;
mod names;
mod occupancy;
mod reference;
mod reports;
mod source;
#[path = "../support/mod.rs"]
pub mod support;

use serde_json::Value;
use support::{Random, Sandbox, testdata};

/// A sandbox with `k.o` and `k.co`, built from a file in `testdata/inspector`.
fn built(name: &str) -> Sandbox {
    built_from("", &std::fs::read_to_string(testdata(&format!("inspector/{name}"))).unwrap())
}

fn built_from(flags: &str, source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", source);
    sandbox.ok(&format!("gcn-as {flags} k.s -o k.o"));
    sandbox.ok("gcn-ld --noinhibit-exec k.o -o k.co");
    sandbox
}

/// The `code_objects` of `gcn-objdump --json ARGUMENTS`.
fn json(sandbox: &Sandbox, arguments: &str) -> Value {
    let mut document: Value = serde_json::from_str(&sandbox.ok(&format!("gcn-objdump --json {arguments}"))).unwrap();
    assert_eq!(document["schema_version"], 1);
    document["code_objects"].take()
}

/// The path of one of Debian's ROCm libraries.
fn library(sandbox: &Sandbox, name: &str) -> String {
    let files = sandbox.ok(&format!("dpkg-query --search '*/lib{name}.so.?'"));
    files.lines().next().unwrap().split_once(": ").unwrap().1.to_owned()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().expect("a list")
}

/// The text of each instruction in a listing.
fn instructions(listing: &str) -> Vec<&str> {
    listing.lines().filter_map(|line| Some(line.split_once("// ")?.0.trim())).collect()
}
