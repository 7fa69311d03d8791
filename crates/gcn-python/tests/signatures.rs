//! `python/gcn/_options.py` is made from the declarations of the library's options.

use gcn_options::{Declaration, Kind, OptionSet, Options};
use gcn_toolchain::{
    AssembleRequest, BundleOptions, CheckOptions, DumpOptions, LinkOptions, ReplaceOptions, RunOptions,
};
use std::path::Path;

const UPDATE: &str = "UPDATE=1 cargo test -p gcn-c -p gcn-python";

const IMPORTS: &str = "\
import os
from collections.abc import Iterable, Mapping
from typing import Literal, SupportsFloat, TypeAlias, TypedDict

from ._inputs import Contents, Input

PathName: TypeAlias = str | os.PathLike[str]
";

/// What `src/values.rs` takes.
fn python_type(option: &Declaration) -> String {
    let one = match option.kind {
        Kind::Switch => "bool",
        Kind::Integer => "int",
        Kind::Text => "str",
        Kind::CommaList => "str | Iterable[str]",
        Kind::Choice(_) => &alias(option),
        Kind::Path => "PathName",
        Kind::File => "Input",
        Kind::Symbols => "Mapping[str, SupportsFloat]",
        Kind::Macros => "Mapping[str, str | float]",
        Kind::Texts => "Mapping[str, str]",
        Kind::Contents => "Mapping[str, Contents]",
        Kind::BuildId => "bool | int | bytes",
    };
    if option.is_list { format!("{one} | Iterable[{one}] | None") } else { format!("{one} | None") }
}

/// The name for the words that an option can be.
fn alias(option: &Declaration) -> String {
    format!("_{}", option.name.to_uppercase())
}

/// `options` may have those of other sets too. Each alias that it needs is added to `aliases`.
fn class(set: OptionSet, summary: &str, mut options: Vec<&Declaration>, aliases: &mut Vec<String>) -> String {
    options.retain(|option| option.set == set);
    let mut bases: Vec<_> = set.bases().iter().map(|base| format!("{base:?}Options")).collect();
    let mut doc = summary.to_owned();
    if bases.is_empty() {
        bases.push("TypedDict".into());
    } else {
        doc += &format!(" It has the options of `{}` too.", bases.join("` and `"));
    }
    let mut fields = String::new();
    if !options.is_empty() {
        doc += "\n\n    ";
        fields += "\n";
    }
    for option in options {
        doc += &format!("{}:\n        {}\n    ", option.name, option.doc.replace('\n', "\n        "));
        fields += &format!("    {}: {}\n", option.name, python_type(option));
        if let Kind::Choice(words) = option.kind {
            let words: String = words().iter().map(|word| format!("    \"{word}\",\n")).collect();
            aliases.push(format!("{}: TypeAlias = Literal[\n{words}]\n", alias(option)));
        }
    }
    format!("\n\nclass {set:?}Options({}, total=False):\n    \"\"\"{doc}\"\"\"\n{fields}", bases.join(", "))
}

fn module() -> String {
    let sets = [
        (OptionSet::Rule, "What to do about each kind of finding.", CheckOptions::declarations()),
        (OptionSet::Check, "For `check`.", CheckOptions::declarations()),
        (OptionSet::Assemble, "For `build`, `assemble` and `fix`.", AssembleRequest::declarations()),
        (OptionSet::Link, "For `link`, with their names in `gcn-ld`.", LinkOptions::declarations()),
        (OptionSet::Bundle, "For `bundle`.", BundleOptions::declarations()),
        (OptionSet::Replace, "For `replace_in`.", ReplaceOptions::declarations()),
        (OptionSet::Read, "Which code to read, and how to decode it.", DumpOptions::declarations()),
        (OptionSet::Baseline, "For `make_baseline`.", DumpOptions::declarations()),
        (OptionSet::Sarif, "For `sarif`.", DumpOptions::declarations()),
        (OptionSet::Diff, "For `diff`.", DumpOptions::declarations()),
        (OptionSet::Disassemble, "For `disassemble`.", DumpOptions::declarations()),
        (OptionSet::Dump, "For `dump`.", DumpOptions::declarations()),
        (OptionSet::Run, "For `run`.", RunOptions::declarations()),
    ];
    let mut aliases = Vec::new();
    let classes = sets.map(|(set, summary, options)| class(set, summary, options, &mut aliases)).concat();
    aliases.sort();
    aliases.dedup();
    let summary =
        "The keyword options, as types. `None` stands for the default, and one value stands for a list of one.";
    format!(
        "\"\"\"{summary}\"\"\"\n\n# Made from the Rust source by `{UPDATE}`.\n\n{IMPORTS}{}{classes}",
        aliases.concat()
    )
}

#[test]
fn the_types_of_the_keywords_are_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("python/gcn/_options.py");
    let made = module();
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&path, &made).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == made, "_options.py is out of date; run `{UPDATE}`");
}
