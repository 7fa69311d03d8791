//! From the command line to the linker's options.

use crate::cli::{self, BuildIdChoice, Cli, Unresolved};
use gcn_link::{BuildId, Discard, HashStyle, Options, OutputKind, Strip, Symbolic, UndefinedPolicy};
use gcn_tools::Failure;

const MAX_PAGE_SIZE: u64 = 1 << 30;

/// The value that goes with the first flag that is set.
fn chosen<T, const N: usize>(choices: [(bool, T); N]) -> Option<T> {
    choices.into_iter().find(|(is_set, _)| *is_set).map(|(_, value)| value)
}

pub fn from_command_line(cli: &Cli) -> Result<Options, Failure> {
    let (symbols, contents) = (&cli.symbols, &cli.contents);
    let kinds =
        [(cli.shared, OutputKind::Shared), (cli.pie, OutputKind::Pie), (cli.relocatable, OutputKind::Relocatable)];
    let policies =
        [(symbols.no_undefined, UndefinedPolicy::Refuse), (symbols.warn_unresolved_symbols, UndefinedPolicy::Warn)];
    let discards = [
        (symbols.discard_all, Discard::All),
        (symbols.discard_locals, Discard::Labels),
        (symbols.discard_none, Discard::Nothing),
    ];
    let mut options = Options {
        kind: chosen(kinds).unwrap_or_default(),
        export_dynamic: symbols.export_dynamic,
        entry: symbols.entry.clone(),
        required: symbols.undefined.clone(),
        undefined: chosen(policies).or(symbols.unresolved_symbols.map(|policy| match policy {
            Unresolved::ReportAll | Unresolved::IgnoreInSharedLibs => UndefinedPolicy::Refuse,
            Unresolved::IgnoreAll | Unresolved::IgnoreInObjectFiles => UndefinedPolicy::Allow,
        })),
        allow_multiple_definition: symbols.allow_multiple_definition,
        symbolic: chosen([(symbols.symbolic, Symbolic::All), (symbols.symbolic_functions, Symbolic::Functions)])
            .unwrap_or_default(),
        gc_sections: contents.gc_sections,
        strip: chosen([(contents.strip_all, Strip::All), (contents.strip_debug, Strip::Debug)]).unwrap_or_default(),
        discard: chosen(discards).unwrap_or_default(),
        build_id: contents.build_id.clone().flatten(),
        hash_style: match contents.hash_style {
            cli::HashStyle::Sysv => HashStyle::Sysv,
            cli::HashStyle::Gnu => HashStyle::Gnu,
            cli::HashStyle::Both => HashStyle::Both,
        },
        soname: contents.soname.clone(),
        map: cli.map.is_some() || cli.print_map,
        ..Options::default()
    };
    for keyword in &contents.keywords {
        apply_keyword(&mut options, keyword).map_err(|problem| Failure::Usage(format!("-z {keyword}: {problem}")))?;
    }
    Ok(options)
}

fn apply_keyword(options: &mut Options, keyword: &str) -> Result<(), &'static str> {
    match keyword.split_once('=').ok_or(keyword) {
        Ok(("max-page-size", size)) => options.max_page_size = Some(page_size(size)?),
        Ok(("common-page-size", size)) => options.common_page_size = Some(page_size(size)?),
        Err("defs") => options.undefined = Some(UndefinedPolicy::Refuse),
        Err("undefs") => options.undefined = Some(UndefinedPolicy::Allow),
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
    size.filter(|&size| size.is_power_of_two() && size <= MAX_PAGE_SIZE).ok_or("expected a power of two up to 1 GiB")
}

/// The styles choose only the length. Each is a hash of the output, so that the same input gives the same bytes.
pub fn parse_build_id(style: &str) -> Result<BuildIdChoice, &'static str> {
    Ok(Some(match style {
        "none" => return Ok(None),
        "fast" => BuildId::Hash(8),
        "md5" | "uuid" => BuildId::Hash(16),
        "sha1" | "tree" => BuildId::Hash(20),
        _ => {
            let digits = style.strip_prefix("0x").ok_or("expected fast, md5, sha1, uuid, 0xHEX or none")?;
            let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
            let bytes: Option<_> = (0..digits.len()).step_by(2).map(byte).collect();
            BuildId::Given(bytes.ok_or("expected pairs of hexadecimal digits")?)
        }
    }))
}
