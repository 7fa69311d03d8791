//! From the command line to the linker's options.

use crate::cli::{Cli, Unresolved};
use gcn_toolchain::{Discard, LinkOptions, OutputKind, Severity, Symbolic};
use gcn_tools::{Failure, parse_number};
use std::error::Error;

/// The options that no argument sets by its name.
#[rustfmt::skip]
const BY_HAND: [&str; 13] = [
    "kind", "allow_undefined", "report_undefined", "symbolic", "discard", "build_id",
    // The keywords of `-z`.
    "bind_now", "no_relro", "text_relocations", "executable_stack", "separate_code", "max_page_size", "common_page_size",
];

/// The value that goes with the first flag that is set.
fn chosen<T, const N: usize>(choices: [(bool, T); N]) -> Option<T> {
    choices.into_iter().find(|(is_set, _)| *is_set).map(|(_, value)| value)
}

pub fn from_command_line(cli: &Cli) -> Result<LinkOptions, Failure> {
    let (symbols, contents) = (&cli.symbols, &cli.contents);
    let kinds =
        [(cli.shared, OutputKind::Shared), (cli.pie, OutputKind::Pie), (cli.relocatable, OutputKind::Relocatable)];
    let bindings = [(symbols.symbolic, Symbolic::All), (symbols.symbolic_functions, Symbolic::Functions)];
    let discards = [
        (symbols.discard_all, Discard::All),
        (symbols.discard_locals, Discard::Labels),
        (symbols.discard_none, Discard::Nothing),
    ];
    let reports_all =
        symbols.unresolved_symbols.map(|it| matches!(it, Unresolved::ReportAll | Unresolved::IgnoreInSharedLibs));
    let severities = [
        (symbols.no_undefined, Severity::Error),
        (symbols.warn_unresolved_symbols, Severity::Warning),
        (reports_all == Some(true), Severity::Error),
    ];
    let mut options = LinkOptions::default();
    cli.named.apply(&mut options, &BY_HAND)?;
    options.kind = chosen(kinds).unwrap_or_default();
    options.allow_undefined = cli.shared || reports_all == Some(false);
    options.report_undefined = chosen(severities);
    options.symbolic = chosen(bindings).unwrap_or_default();
    options.discard = chosen(discards).unwrap_or_default();
    options.build_id = contents.build_id.clone().flatten();
    for keyword in &contents.keywords {
        apply_keyword(&mut options, keyword).map_err(|problem| Failure::Usage(format!("-z {keyword}: {problem}")))?;
    }
    Ok(options)
}

fn apply_keyword(options: &mut LinkOptions, keyword: &str) -> Result<(), Box<dyn Error>> {
    match keyword.split_once('=').ok_or(keyword) {
        Ok(("max-page-size", size)) => options.max_page_size = Some(parse_number(size)?),
        Ok(("common-page-size", size)) => options.common_page_size = Some(parse_number(size)?),
        Err("defs") => options.report_undefined = Some(Severity::Error),
        Err("undefs") => (options.allow_undefined, options.report_undefined) = (true, None),
        Err("muldefs") => options.allow_multiple_definition = true,
        Err("now" | "lazy") => options.bind_now = keyword == "now",
        Err("relro" | "norelro") => options.no_relro = keyword == "norelro",
        Err("text" | "notext") => options.text_relocations = keyword == "notext",
        Err("execstack" | "noexecstack") => options.executable_stack = keyword == "execstack",
        Err("separate-code" | "noseparate-code") => options.separate_code = keyword == "separate-code",
        Err("combreloc" | "rela" | "nostart-stop-gc") => {}
        _ => return Err("this keyword is not supported; --help lists those that are".into()),
    }
    Ok(options.validate()?)
}
