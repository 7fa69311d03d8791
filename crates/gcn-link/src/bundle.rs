//! Packing linked code objects into one offload bundle, from which HIP picks the one for its device.

use crate::{Errors, Input, fail_if_any};
use gcn_isa::{Setting, TargetId};
use gcn_object::{CodeObjectVersion, FileKind, Object, bundle};

/// Bundles start with an empty entry for the host, whose triple nothing reads.
const HOST_ID: &str = "host-x86_64-unknown-linux-gnu-";

pub fn bundle(inputs: &[Input], compress: bool) -> Result<Vec<u8>, Errors> {
    let mut entries = vec![(HOST_ID.to_owned(), &[][..])];
    let (mut targets, mut errors) = (Vec::<(&str, TargetId)>::new(), Vec::new());
    for input in inputs {
        let (id, target) = identify(input.bytes).map_err(|problem| format!("{}: {problem}", input.name))?;
        if let Some((earlier, other)) = targets.iter().find(|(_, other)| overlap(target, *other)) {
            let name = input.name;
            errors.push(format!("{earlier} ({other}) and {name} ({target}) cannot share a bundle: objects for one processor must name the same features, and differ in one"));
            continue;
        }
        targets.push((input.name, target));
        entries.push((id, input.bytes));
    }
    fail_if_any(errors)?;
    let plain = bundle::write(&entries);
    Ok(if compress { bundle::write_compressed(&plain) } else { plain })
}

fn identify(bytes: &[u8]) -> Result<(String, TargetId), String> {
    let object = Object::parse_outline(bytes).map_err(|error| error.to_string())?;
    if object.header.kind == FileKind::Relocatable {
        return Err("this object is not linked yet; link it before bundling it".into());
    }
    let target = object.target().ok_or("the code object names no known processor")?;
    let kind = if object.version() >= Some(CodeObjectVersion::V4) { "hipv4" } else { "hip" };
    Ok((format!("{kind}-{}--{target}", object.header.os_abi.triple()), target))
}

/// A feature must be "any" in all of a processor's entries or in none.
fn overlap(a: TargetId, b: TargetId) -> bool {
    let open_features = |id: TargetId| [id.xnack, id.sramecc].map(|setting| setting == Setting::Any);
    a == b || a.processor == b.processor && open_features(a) != open_features(b)
}
