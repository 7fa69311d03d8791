//! Respelling the options of clang's driver as our own.

use gcn_tools::Failure;
use std::ffi::OsString;

/// The features that clang turns on with `-mNAME` and off with `-mno-NAME`.
const FEATURES: [&str; 6] = ["wavefrontsize64", "xnack", "sramecc", "sram-ecc", "cumode", "tgsplit"];

/// Options that mean nothing for assembly source, in clang as here.
const WITHOUT_EFFECT: [&str; 9] = [
    "-nogpulib",
    "-nogpuinc",
    "-nostdlib",
    "-fPIC",
    "-fpic",
    "-fintegrated-as",
    "-Qunused-arguments",
    "-Wall",
    "-Wextra",
];

/// Our options whose value is the next word, and must not be taken for an option.
const WITH_VALUE: [&str; 5] = ["-o", "-I", "-MF", "-MT", "-MQ"];

pub fn respell(words: Vec<OsString>) -> Result<Vec<OsString>, Failure> {
    let mut words = unwrap_forwarded(words).into_iter();
    let mut ours = Vec::new();
    while let Some(word) = words.next() {
        let text = word.to_str().unwrap_or_default();
        let feature = |prefix| text.strip_prefix(prefix).filter(|name| FEATURES.contains(name));
        match text {
            "--" => ours.extend(std::iter::once(word).chain(&mut words)),
            "-target-feature" => {
                let feature = words.next().ok_or_else(|| Failure::Usage("`-target-feature` needs a value".into()))?;
                ours.extend(["--mattr".into(), feature]);
            }
            "-mcode-object-v3" | "-mattr=+code-object-v3" => ours.push("--code-object-version=3".into()),
            "-mno-code-object-v3" | "-mattr=-code-object-v3" => ours.push("--code-object-version=2".into()),
            "-g0" | "-O0" | "-O1" | "-O2" | "-O3" => {}
            "-g1" | "-g2" | "-g3" | "-ggdb" | "-gline-tables-only" => ours.push("-g".into()),
            _ if let Some(version) = text.strip_prefix("-gdwarf-") => {
                ours.extend(["-g".into(), format!("--dwarf-version={version}").into()]);
            }
            _ if let Some(name) = feature("-mno-") => ours.push(format!("--mattr=-{name}").into()),
            _ if let Some(name) = feature("-m") => ours.push(format!("--mattr=+{name}").into()),
            _ if WITHOUT_EFFECT.contains(&text) || text.starts_with("-Wno-") => {}
            _ if WITH_VALUE.contains(&text) => ours.extend(std::iter::once(word).chain(words.next())),
            _ if let Some(file) = text.strip_prefix("-MF").filter(|file| !file.starts_with('=')) => {
                ours.push(format!("--MF={file}").into());
            }
            _ if is_foreign(text) => return Err(Failure::Usage(format!("the option `{text}` is not supported"))),
            _ => ours.push(word),
        }
    }
    Ok(ours)
}

/// Takes the assembler's own options out of `-Wa,A,B` and `-Xclangas A`.
fn unwrap_forwarded(words: Vec<OsString>) -> Vec<OsString> {
    let is_wrapper =
        |word: &OsString| ["-Xclangas", "-Xassembler", "-Xclang", "-mllvm"].iter().any(|name| word == name);
    let unwrap = |word: OsString| match word.to_str().and_then(|word| word.strip_prefix("-Wa,")) {
        Some(list) => list.split(',').map(OsString::from).collect(),
        None => vec![word],
    };
    words.into_iter().filter(|word| !is_wrapper(word)).flat_map(unwrap).collect()
}

/// Whether `word` has one dash and is none of our options. clap would take it for a run of short ones, and so
/// misread it or name only its first letter.
fn is_foreign(word: &str) -> bool {
    let Some(option) = word.strip_prefix('-').filter(|option| option.len() > 1 && !option.starts_with('-')) else {
        return false;
    };
    let name = option.split('=').next().unwrap_or_default();
    let has_name = |ours: &clap::Arg| {
        ours.get_long() == Some(name) || ours.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
    };
    let has_attached_value = option.starts_with(['I', 'o', 'x']) || option.starts_with(|c: char| !c.is_alphabetic());
    let is_common = ["help", "version", "completions", "man"].contains(&name);
    !has_attached_value
        && !is_common
        && !<crate::cli::Cli as clap::CommandFactory>::command().get_arguments().any(has_name)
}
