//! Packing linked code objects into one offload bundle, from which HIP picks the one for its device.

use crate::LinkInput;
use gcn_container::{bundle, compressed};
use gcn_diagnostic::{Diagnostic, ObjectPlace};
use gcn_isa::{Setting, TargetId};
use gcn_object::{CodeObjectVersion, FileKind, Object};

/// Bundles start with an empty entry for the host, whose triple nothing reads.
const HOST_ID: &str = "host-x86_64-unknown-linux-gnu-";

pub fn bundle(inputs: &[LinkInput], compress: bool) -> Result<Vec<u8>, Vec<Diagnostic>> {
    let mut entries = vec![(HOST_ID.to_owned(), &[][..])];
    let mut targets = Vec::<(&str, TargetId)>::new();
    let mut errors = Vec::new();
    for &LinkInput { name, bytes, .. } in inputs {
        match identify(bytes) {
            Err(problem) => errors.push(Diagnostic::error(problem).in_object(ObjectPlace::new(name))),
            Ok((_, target)) if let Some((earlier, other)) = targets.iter().find(|it| overlap(target, it.1)) => {
                let hint = "objects for one processor must name the same features, and differ in one".to_owned();
                let message = format!("{earlier} ({other}) and {name} ({target}) cannot share a bundle");
                errors.push(Diagnostic::error(message).with_hint(hint));
            }
            Ok((id, target)) => {
                targets.push((name, target));
                entries.push((id, bytes));
            }
        }
    }
    let table_size = bundle::table_size(&entries);
    if !compress && table_size > bundle::MOST_TABLE_BYTES {
        let most = bundle::MOST_TABLE_BYTES;
        let message = format!("the bundle's table would take {table_size} bytes, and HIP reads only {most}");
        let hint = "pass `--compress`, as HIP reads all of a compressed bundle, or bundle fewer objects".to_owned();
        errors.push(Diagnostic::error(message).with_hint(hint));
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    let plain = bundle::write(&entries);
    Ok(if compress { compressed::write(&plain) } else { plain })
}

/// The triple is the `amdgcn` one, which every HIP runtime knows.
fn identify(bytes: &[u8]) -> Result<(String, TargetId), String> {
    let object = Object::parse_outline(bytes).map_err(|error| error.to_string())?;
    if object.header.kind == FileKind::Relocatable {
        return Err("this object is not linked yet; link it before bundling it".into());
    }
    let target = object.loader_target().ok_or("the code object names no known processor")?;
    let kind = if object.version() >= Some(CodeObjectVersion::V4) { "hipv4" } else { "hip" };
    Ok((format!("{kind}-{}--{target}", object.header.os_abi.triple()), target))
}

/// A feature must be "any" in all of a processor's entries or in none.
fn overlap(a: TargetId, b: TargetId) -> bool {
    let open_features = |id: TargetId| [id.xnack, id.sramecc].map(|setting| setting == Setting::Any);
    a == b || a.processor == b.processor && open_features(a) != open_features(b)
}
