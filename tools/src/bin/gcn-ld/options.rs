//! From the command line to the linker's options.

use crate::cli::{self, Cli, Unresolved};
use gcn_toolchain::{Discard, HashStyle, LinkOptions, OutputKind, Severity, Symbolic};
use gcn_tools::Failure;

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
    options.kind = chosen(kinds).unwrap_or_default();
    options.allow_undefined = cli.shared || reports_all == Some(false);
    options.report_undefined = chosen(severities);
    options.force = cli.noinhibit_exec;
    options.export_dynamic = symbols.export_dynamic;
    options.entry = symbols.entry.clone();
    options.required = symbols.undefined.clone();
    options.allow_multiple_definition = symbols.allow_multiple_definition;
    options.symbolic = chosen(bindings).unwrap_or_default();
    options.gc_sections = contents.gc_sections;
    options.strip_debug = contents.strip_debug;
    options.strip_all = contents.strip_all;
    options.discard = chosen(discards).unwrap_or_default();
    options.build_id = contents.build_id.clone().flatten();
    options.hash_style = match contents.hash_style {
        cli::HashStyle::Sysv => HashStyle::Sysv,
        cli::HashStyle::Gnu => HashStyle::Gnu,
        cli::HashStyle::Both => HashStyle::Both,
    };
    options.soname = contents.soname.clone();
    for keyword in &contents.keywords {
        apply_keyword(&mut options, keyword).map_err(|problem| Failure::Usage(format!("-z {keyword}: {problem}")))?;
    }
    Ok(options)
}

fn apply_keyword(options: &mut LinkOptions, keyword: &str) -> Result<(), &'static str> {
    match keyword.split_once('=').ok_or(keyword) {
        Ok(("max-page-size", size)) => options.max_page_size = Some(page_size(size)?),
        Ok(("common-page-size", size)) => options.common_page_size = Some(page_size(size)?),
        Err("defs") => options.report_undefined = Some(Severity::Error),
        Err("undefs") => (options.allow_undefined, options.report_undefined) = (true, None),
        Err("muldefs") => options.allow_multiple_definition = true,
        Err("now" | "lazy") => options.bind_now = keyword == "now",
        Err("relro" | "norelro") => options.no_relro = keyword == "norelro",
        Err("text" | "notext") => options.text_relocations = keyword == "notext",
        Err("execstack" | "noexecstack") => options.executable_stack = keyword == "execstack",
        Err("separate-code" | "noseparate-code") => options.separate_code = keyword == "separate-code",
        Err("combreloc" | "rela" | "nostart-stop-gc") => {}
        _ => return Err("this keyword is not supported; --help lists those that are"),
    }
    Ok(())
}

fn page_size(text: &str) -> Result<u64, &'static str> {
    let size = text.strip_prefix("0x").map_or(text.parse(), |hex| u64::from_str_radix(hex, 16)).ok();
    size.filter(|&size| size.is_power_of_two() && size <= LinkOptions::MAX_PAGE_SIZE)
        .ok_or("expected a power of two up to 1 GiB")
}
