mod cases;
mod clang;
mod runaways;

use gcn_isa::Target;
use gcn_options::IncludedFile;
use gcn_preprocess::{Options, Preprocessed, preprocess};
use std::path::{Path, PathBuf};

const FILES: [&str; 4] = ["conditions.S", "includes.S", "leniency.S", "macros.S"];

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/preprocessor")
}

fn options(target: &str) -> Options {
    Options { target: Some(Target::new(target.parse().unwrap())), ..Options::default() }
}

/// `k.S` is the source itself.
fn run(source: &[u8], options: &Options) -> Preprocessed {
    let mut includes = |name: &str, _: &str| {
        let contents = if name == "k.S" { source.to_vec() } else { std::fs::read(folder().join(name))? };
        Ok(IncludedFile::new(name, contents))
    };
    preprocess("k.S", source, options, &mut includes)
}

fn text(source: &[u8], options: &Options) -> String {
    let Preprocessed { text, diagnostics } = run(source, options);
    String::from_utf8_lossy(&text.unwrap_or_else(|| panic!("{}", diagnostics.last().unwrap()))).into_owned()
}

fn messages(source: &str, options: &Options) -> String {
    run(source.as_bytes(), options).diagnostics.iter().map(|it| it.render("", false)).collect()
}
