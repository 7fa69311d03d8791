//! Phase 2: the one target and code object version that all objects can share.

use crate::Errors;
use crate::program::{File, Program};
use gcn_diagnostic::Diagnostic;
use gcn_isa::{Setting, TargetId};
use gcn_object::{CodeObjectVersion, Header};

/// The output's header, of which the kind and entry point are still to be set.
pub fn merge(program: &Program) -> Result<(Header, Option<CodeObjectVersion>), Errors> {
    let first = program
        .files
        .first()
        .ok_or_else(|| "nothing to link: no object was given and no archive member is needed".to_owned())?;
    let mut header = first.object.header;
    let version = first.object.version();
    // Any file can settle a feature that those before it left open. A conflict names the one that did.
    let mut settled: Option<(TargetId, [&File; 2])> = None;
    for file in &program.files {
        let conflict = |earlier: &File, what: &str, earlier_value: String, value: String| {
            Diagnostic::error(format!(
                "incompatible {what}: {} is {earlier_value} but {} is {value}",
                earlier.name, file.name
            ))
        };
        let other = file.object.header;
        if other.os_abi != header.os_abi {
            return Err(conflict(first, "OS ABI", header.os_abi.triple().into(), other.os_abi.triple().into()).into());
        }
        if (file.object.version(), other.abi_version) != (version, header.abi_version) {
            let conflict = conflict(first, "code object versions", version_name(first), version_name(file));
            return Err(conflict.with_hint("`gcn-as --code-object-version=N` chooses the version".to_owned()).into());
        }
        let target_conflict =
            |earlier: &File| conflict(earlier, "targets", target_name(earlier), target_name(file)).into();
        let feature_bits = if header.has_any_setting() && header.target().is_some() { 0xf00 } else { 0 };
        if (other.flags ^ header.flags) & !feature_bits != 0 {
            return Err(target_conflict(first));
        }
        let Some(target) = file.object.loader_target() else { continue };
        let (merged, sources) = settled.get_or_insert((target, [file; 2]));
        if merged.processor != target.processor {
            return Err(target_conflict(sources[0]));
        }
        let features = [(&mut merged.xnack, target.xnack), (&mut merged.sramecc, target.sramecc)];
        for ((merged, setting), source) in features.into_iter().zip(sources) {
            if matches!(setting, Setting::On | Setting::Off) && setting != *merged {
                if matches!(merged, Setting::On | Setting::Off) {
                    return Err(target_conflict(source));
                }
                (*merged, *source) = (setting, file);
            }
        }
    }
    if let Some((target, _)) = settled
        && header.has_any_setting()
        && header.target().is_some()
    {
        header.set_features(target);
    }
    Ok((header, version))
}

fn version_name(file: &File) -> String {
    file.object.version().map_or_else(|| format!("ABI version {}", file.object.header.abi_version), |v| v.to_string())
}

fn target_name(file: &File) -> String {
    let header = file.object.header;
    match (file.object.loader_target(), header.generic_version()) {
        (Some(target), 0) => target.to_string(),
        (Some(target), version) => format!("{target} (generic version {version})"),
        (None, _) => format!("e_flags {:#x}", header.flags),
    }
}
