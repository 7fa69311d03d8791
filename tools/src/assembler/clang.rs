//! Respelling the options of clang's driver as our own.

use super::cli::UNDEFINE;
use crate::Failure;
use std::ffi::OsString;

/// The features that clang turns on with `-mNAME` and off with `-mno-NAME`.
const FEATURES: [&str; 6] = ["wavefrontsize64", "xnack", "sramecc", "sram-ecc", "cumode", "tgsplit"];

/// Options that mean nothing for assembly source, in clang as here.
#[rustfmt::skip]
const WITHOUT_EFFECT: [&str; 19] = [
    "-O", "-O0", "-O1", "-O2", "-O3", "-Os", "-Oz", "-fPIC", "-fpic", "-pipe", "-nogpulib", "-nogpuinc", "-nostdlib",
    "-fintegrated-as", "-Qunused-arguments", "-Wall", "-Wextra", "-position-independent", "--position-independent",
];

/// Our options whose value is the next word, and must not be taken for an option.
const WITH_VALUE: [&str; 8] = ["-o", "-D", "-include", "-I", "-MF", "-MT", "-MQ", "-Xlinker"];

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
            "-fcolor-diagnostics" => ours.push("--color=always".into()),
            "-fno-color-diagnostics" | "-fno-diagnostics-color" => ours.push("--color=never".into()),
            "-isystem" | "-iquote" | "-idirafter" => ours.extend(["-I".into()].into_iter().chain(words.next())),
            _ if let Some(name) = text.strip_prefix("-U") => {
                let name = if name.is_empty() { words.next() } else { Some(name.into()) };
                let name = name.ok_or_else(|| Failure::Usage("`-U` needs a name".into()))?;
                ours.push(format!("-D{UNDEFINE}{}", name.display()).into());
            }
            "-g0" => ours.retain(|earlier| earlier != "-g"),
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
            _ if let Some(list) = text.strip_prefix("-Wl,") => {
                ours.extend(list.split(',').map(|option| format!("--Xlinker={option}").into()));
            }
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
