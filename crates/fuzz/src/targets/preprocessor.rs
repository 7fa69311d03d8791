//! Source for the C preprocessor gives text or an error, and the same with other line ends.

use crate::samples;
use gcn_options::IncludedFile;
use gcn_preprocess::{Options, Preprocessed};

/// Every `#include` finds the main file.
fn preprocess(source: &[u8]) -> Preprocessed {
    let mut options = Options { target: "gfx942".parse().ok().map(gcn_isa::Target::new), ..Options::default() };
    (options.limits.nesting, options.limits.expansion) = (20, 64 << 10);
    let mut itself = |name: &str, _: &str| Ok(IncludedFile::new(name, source));
    gcn_preprocess::preprocess("k.S", source, &options, &mut itself)
}

pub fn run(input: &[u8]) -> bool {
    let Preprocessed { text, diagnostics } = preprocess(input);
    for diagnostic in &diagnostics {
        assert!(!diagnostic.render("k.S", false).contains('\x1b'), "a message passes on an escape");
    }
    assert!(text.is_some() || !diagnostics.is_empty(), "there is text or an error");
    if text.is_some() && !input.contains(&b'\r') {
        let lines: Vec<_> = input.split(|&byte| byte == b'\n').collect();
        assert_eq!(preprocess(&lines.join(&b"\r\n"[..])).text, text, "line ends make a difference");
    }
    text.is_some()
}

pub fn seeds() -> Vec<Vec<u8>> {
    let paths = samples::files(&samples::testdata().join("preprocessor"));
    paths.iter().map(|path| std::fs::read(path).expect("testdata is readable")).collect()
}
