//! Telling a build system which files were read.

use indexmap::IndexSet;
use std::path::{Path, PathBuf};

/// A Make rule that says what `target` was built from. With `phony_rules`, deleting an included file breaks no build.
pub fn rule(target: &Path, sources: &[&Path], included: &[PathBuf], phony_rules: bool) -> Result<Vec<u8>, String> {
    let included: IndexSet<_> = included.iter().map(PathBuf::as_path).collect();
    let mut rule = escaped(target)?;
    rule.push(b':');
    for path in sources.iter().chain(&included) {
        rule.extend(b" \\\n  ");
        rule.extend(escaped(path)?);
    }
    rule.push(b'\n');
    for path in included.iter().filter(|_| phony_rules) {
        rule.extend([b"\n", &escaped(path)?[..], b":\n"].concat());
    }
    Ok(rule)
}

/// As Make and Ninja both read a name.
fn escaped(path: &Path) -> Result<Vec<u8>, String> {
    let mut text = Vec::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b'\n' | b'\r' => return Err(format!("a depfile cannot name {path:?}, which has a line break")),
            b' ' | b'\t' => {
                let backslashes = text.iter().rev().take_while(|&&earlier| earlier == b'\\').count();
                text.resize(text.len() + backslashes + 1, b'\\');
            }
            b'#' => text.push(b'\\'),
            b':' if cfg!(not(windows)) => text.push(b'\\'),
            b'$' => text.push(b'$'),
            _ => {}
        }
        text.push(byte);
    }
    Ok(text)
}
