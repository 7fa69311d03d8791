mod cases;
mod clang;
mod runaways;

use gcn_isa::Target;
use gcn_preprocess::{IncludedFile, Options, Preprocessed, Request, preprocess};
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
    let mut includes = |request: Request| {
        let contents =
            if request.name == "k.S" { source.to_vec() } else { std::fs::read(folder().join(request.name))? };
        Ok(IncludedFile {
            name: request.name.to_owned(),
            identity: request.name.trim_start_matches("./").to_owned(),
            contents,
        })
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
