//! What differs between two code objects. Addresses are no difference: whatever stands for one is compared by name.

mod accesses;
mod code;
mod data;
mod places;
mod reach;
mod regions;
mod snapshot;
mod unified;

use crate::Options;
use crate::code_object::CodeObject;
use crate::code_object::resources::KernelReport;
use crate::error::Result;
use crate::text::{demangle, printable, put};
use serde::Serialize;
use snapshot::{Settings, Unit};
use std::collections::{BTreeMap, BTreeSet};

/// `docs/json.md` describes each field.
#[derive(Default, Serialize)]
pub(crate) struct Comparison {
    changes: Vec<Change>,
    functions: Vec<FunctionChange>,
    data: Vec<DataChange>,
}

#[derive(Serialize)]
struct Change {
    name: String,
    old: Option<String>,
    new: Option<String>,
}

#[derive(Serialize)]
struct FunctionChange {
    name: String,
    demangled_name: Option<String>,
    is_kernel: bool,
    status: &'static str,
    old: Option<KernelReport>,
    new: Option<KernelReport>,
    changes: Vec<Change>,
    diff: String,
}

#[derive(Serialize)]
struct DataChange {
    name: String,
    status: &'static str,
}

fn status<T>(old: Option<T>, new: Option<T>) -> &'static str {
    match (old, new) {
        (None, _) => "added",
        (_, None) => "removed",
        _ => "changed",
    }
}

/// Each key of either map, with its values.
fn side_by_side<'m, K: Ord, V>(
    old: &'m BTreeMap<K, V>,
    new: &'m BTreeMap<K, V>,
) -> impl Iterator<Item = (&'m K, Option<&'m V>, Option<&'m V>)> {
    old.keys().chain(new.keys()).collect::<BTreeSet<_>>().into_iter().map(|key| (key, old.get(key), new.get(key)))
}

fn changes(old: &Settings, new: &Settings) -> Vec<Change> {
    let changed = side_by_side(old, new).filter(|(_, old, new)| old != new);
    changed.map(|(name, old, new)| Change { name: name.clone(), old: old.cloned(), new: new.cloned() }).collect()
}

impl Comparison {
    /// A side that is absent has nothing.
    pub fn of(old: Option<&CodeObject>, new: Option<&CodeObject>, options: &Options) -> Result<Comparison> {
        let [before, after] = snapshot::take([old, new], &options.kernels)?;
        let function = |(name, old, new): (&Vec<u8>, Option<&Unit>, Option<&Unit>)| {
            let both = old.zip(new);
            let changes = both.map(|(old, new)| changes(&old.settings, &new.settings)).unwrap_or_default();
            let diff = both.map(|(old, new)| unified::diff(&old.lines, &new.lines)).unwrap_or_default();
            if both.is_some() && changes.is_empty() && diff.is_empty() {
                return None;
            }
            Some(FunctionChange {
                name: String::from_utf8_lossy(name).into(),
                demangled_name: demangle(name),
                is_kernel: old.into_iter().chain(new).any(|unit| unit.report.is_some()),
                status: status(old, new),
                old: old.and_then(|unit| unit.report.clone()),
                new: new.and_then(|unit| unit.report.clone()),
                changes,
                diff,
            })
        };
        let data = side_by_side(&before.data, &after.data).filter(|(_, old, new)| old != new);
        Ok(Comparison {
            changes: changes(&before.settings, &after.settings),
            functions: side_by_side(&before.units, &after.units).filter_map(function).collect(),
            data: data
                .map(|(name, old, new)| DataChange {
                    name: String::from_utf8_lossy(name).into(),
                    status: status(old, new),
                })
                .collect(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.functions.is_empty() && self.data.is_empty()
    }

    pub fn write(&self, demangle: bool, out: &mut Vec<u8>) {
        write_changes(&self.changes, out);
        for it in &self.functions {
            let name = match &it.demangled_name {
                Some(demangled) if demangle => demangled,
                _ => &it.name,
            };
            put!(
                out,
                "\n{} {} {}\n",
                it.status,
                if it.is_kernel { "kernel" } else { "function" },
                printable(name.as_bytes())
            );
            if let Some((old, new)) = it.old.as_ref().zip(it.new.as_ref()) {
                for ((name, old), (_, new)) in
                    figures(old).into_iter().zip(figures(new)).filter(|(old, new)| old != new)
                {
                    put!(out, "  {name}: {old} -> {new}\n");
                }
            }
            write_changes(&it.changes, out);
            out.extend(it.diff.bytes());
        }
        for it in &self.data {
            put!(out, "\n{} data {}\n", it.status, printable(it.name.as_bytes()));
        }
    }
}

/// Under the headings of the kernel table.
fn figures(it: &KernelReport) -> [(&'static str, u64); 8] {
    [
        ("Wave", it.wavefront_size.into()),
        ("VGPRs", it.vgprs.into()),
        ("AGPRs", it.agprs.into()),
        ("SGPRs", it.sgprs.into()),
        ("LDS", it.lds_bytes.into()),
        ("Scratch", it.scratch_bytes.into()),
        ("Code", it.code_bytes),
        ("Occupancy", it.occupancy.into()),
    ]
}

fn write_changes(changes: &[Change], out: &mut Vec<u8>) {
    for Change { name, old, new } in changes {
        let [name, old, new] =
            [Some(name), old.as_ref(), new.as_ref()].map(|it| printable(it.map_or("none", |it| it).as_bytes()));
        put!(out, "  {name}: {old} -> {new}\n");
    }
}
