//! What differs between two code objects. Addresses are no difference: whatever stands for one is compared by name.

mod code;
mod data;
mod places;
mod unified;

use crate::code_object::CodeObject;
use crate::code_object::resources::{KernelReport, Mix, by_symbol};
use crate::error::Result;
use crate::text::{demangle, printable, put};
use crate::{Options, Patterns};
use gcn_flow::{Launch, Reader, Role};
use gcn_hsa::metadata::{self, Value};
use places::Places;
use serde::Serialize;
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

type Settings = BTreeMap<String, String>;

/// A kernel or a function, without its addresses.
#[derive(Default)]
struct Unit {
    report: Option<KernelReport>,
    /// The fields of its launch record, and the keys of its metadata.
    settings: Settings,
    lines: Vec<code::Line>,
}

#[derive(Default)]
struct Snapshot {
    settings: Settings,
    units: BTreeMap<Vec<u8>, Unit>,
    data: BTreeMap<Vec<u8>, Vec<u8>>,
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

/// Adds each scalar of a document under its path, such as `.args[2].size`.
fn flatten(path: String, value: &Value, settings: &mut Settings) {
    match value {
        Value::List(items) => {
            items.iter().enumerate().for_each(|(index, it)| flatten(format!("{path}[{index}]"), it, settings))
        }
        Value::Map(entries) => {
            for (key, value) in entries
                .iter()
                .filter(|(key, _)| !matches!(key.as_str(), Some("amdhsa.kernels" | "Kernels" | "amdhsa.target")))
            {
                let key = scalar(key);
                let joint = if path.is_empty() || key.starts_with('.') { "" } else { "." };
                flatten(format!("{path}{joint}{key}"), value, settings);
            }
        }
        _ => drop(settings.insert(path, scalar(value))),
    }
}

fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Unsigned(number) => number.to_string(),
        Value::Negative(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Bool(truth) => truth.to_string(),
        other => format!("{other:?}"),
    }
}

impl Snapshot {
    fn of(owner: &CodeObject, kernels: &Patterns) -> Result<Snapshot> {
        let (target, places, notes) = (owner.require_target()?, Places::of(owner)?, owner.metadata());
        let mut snapshot = Snapshot::default();
        let functions = owner.functions();
        let mut reader = Reader::new(owner, &functions);
        let mut current = &[][..];
        for function in &functions {
            // Code without a name goes on from the function before it.
            if function.role != Role::Fragment || !function.name.is_empty() {
                current = function.name;
            } else if function.range.start == 0 {
                current = &owner.object.section(function.section).name;
            }
            if kernels.match_kernel(current) {
                let lines = code::lines(owner, &places, &mut reader, function);
                if !lines.is_empty() {
                    snapshot.units.entry(current.into()).or_default().lines.extend(lines);
                }
            }
        }
        let (entries, selected) = (by_symbol(&notes), owner.kernels.iter().filter(|it| kernels.match_kernel(&it.name)));
        for (kernel, report) in selected.zip(owner.kernel_reports(kernels, Mix::Never)) {
            let unit = snapshot.units.entry(kernel.name.clone()).or_default();
            unit.report = Some(report);
            match &kernel.launch {
                Launch::Header(header) => {
                    unit.settings.extend(header.fields().map(|(key, value)| (key.to_string(), value.to_string())))
                }
                Launch::Descriptor(it) => match it.directives(target.id, owner.descriptor_rules(), 0) {
                    Some(all) => {
                        unit.settings.extend(all.iter().map(|it| (it.field.name().into(), it.value.to_string())))
                    }
                    None => drop(unit.settings.insert("descriptor".into(), data::descriptor(it))),
                },
            }
            let entry = entries.get(&*owner.object.symbol(kernel.symbol).name).copied();
            entry
                .map(metadata::Kernel::entry)
                .into_iter()
                .for_each(|it| flatten(String::new(), it, &mut unit.settings));
        }
        if kernels.is_empty() {
            snapshot.data = data::contents(owner, &places);
            notes.iter().for_each(|note| flatten(String::new(), note.document(), &mut snapshot.settings));
            snapshot.settings.extend(owner.shown_target.map(|id| ("target".into(), id.to_string())));
            snapshot.settings.extend(owner.version.map(|version| ("version".into(), version.to_string())));
        }
        Ok(snapshot)
    }
}

impl Comparison {
    /// A side that is absent has nothing.
    pub fn of(old: Option<&CodeObject>, new: Option<&CodeObject>, options: &Options) -> Result<Comparison> {
        let [before, after] =
            [old, new].map(|it| it.map_or(Ok(Snapshot::default()), |it| Snapshot::of(it, &options.kernels)));
        let (before, after) = (before?, after?);
        let function = |(name, old, new): (&Vec<u8>, Option<&Unit>, Option<&Unit>)| {
            let both = old.zip(new);
            let changes = both.map(|(old, new)| changes(&old.settings, &new.settings)).unwrap_or_default();
            let diff = both.map(|(old, new)| unified::diff(&old.lines, &new.lines)).unwrap_or_default();
            (both.is_none() || !changes.is_empty() || !diff.is_empty()).then(|| FunctionChange {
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
            let name = it.demangled_name.as_ref().filter(|_| demangle).unwrap_or(&it.name);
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
        self.data.iter().for_each(|it| put!(out, "\n{} data {}\n", it.status, printable(it.name.as_bytes())));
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
