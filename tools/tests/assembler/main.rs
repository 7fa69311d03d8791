//! Tests of `gcn-as` and the library under it.

mod blocks;
mod command_line;
mod constants;
mod defaults;
mod entry;
mod fixes;
mod float_symbols;
mod insertion;
mod language;
mod llvm;
mod llvm_24;
mod names;
mod plain;
mod predefined;
mod preprocessor;
mod purposes;
mod random_blocks;
mod random_names;
mod recovered;
mod runaways;
mod suggestions;
#[path = "../support/mod.rs"]
pub mod support;
mod threads;

use support::{Sandbox, testdata};

/// A source under `testdata/assembler`, whose first line is `; flags: ...`.
struct Case {
    name: String,
    flags: String,
}

/// Copies a folder of cases into a sandbox, so that messages name them without a path.
fn cases(folder: &str) -> (Sandbox, Vec<Case>) {
    let (sandbox, mut cases) = (Sandbox::new(), Vec::new());
    for entry in std::fs::read_dir(testdata(&format!("assembler/{folder}"))).unwrap() {
        let path = entry.unwrap().path();
        let (name, text) = (path.file_name().unwrap().to_str().unwrap(), std::fs::read_to_string(&path).unwrap());
        sandbox.write(name, &text);
        if let Some(name) = name.strip_suffix(".s") {
            let flags = text.lines().next().unwrap().strip_prefix("; flags:").unwrap();
            cases.push(Case { name: name.into(), flags: flags.into() });
        }
    }
    assert!(!cases.is_empty());
    (sandbox, cases)
}

/// The object of a source that must assemble.
#[track_caller]
fn object_of(flags: &str, source: &str) -> Vec<u8> {
    Sandbox::new().run_with_input(&format!("gcn-as -o - {flags}"), source.as_bytes()).expect_status(0).stdout
}

#[track_caller]
fn text_of(flags: &str, source: &str) -> Vec<u8> {
    gcn_object::Object::parse(&object_of(flags, source)).unwrap().section_named(".text").unwrap().bytes().to_vec()
}

/// The messages for a source that must be refused.
#[track_caller]
fn errors_of(flags: &str, source: &str) -> String {
    Sandbox::new().run_with_input(&format!("gcn-as -o - {flags}"), source.as_bytes()).expect_status(1).stderr
}
