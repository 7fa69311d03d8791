//! All that is compared of a code object, with names in the place of addresses.

use super::code::{ComparedCode, Line};
use super::data::{self, Data};
use super::places::Places;
use super::reach::{Graph, Item, reached, unit_names};
use crate::Patterns;
use crate::code_object::CodeObject;
use crate::code_object::resources::{KernelReport, Mix, by_symbol};
use crate::error::Result;
use crate::text::printable;
use gcn_hsa::RecordForm;
use gcn_hsa::metadata::Value;
use gcn_object::{Symbol, SymbolKind};
use std::collections::{BTreeMap, HashMap};

/// The bits of the header's flags that the target stands for. Others, such as a generic target's version, are shown raw.
const TARGET_FLAGS: u32 = 0xfff;

pub(super) type Settings = BTreeMap<String, String>;

/// A kernel or a function.
#[derive(Default)]
pub(super) struct Unit {
    pub report: Option<KernelReport>,
    /// The fields of its launch record, and the keys of its metadata.
    pub settings: Settings,
    pub lines: Vec<Line>,
}

#[derive(Default)]
pub(super) struct Snapshot {
    pub settings: Settings,
    pub units: BTreeMap<Vec<u8>, Unit>,
    pub data: Data,
}

/// With patterns, they have only what matches and all that it can reach. A side that is absent has nothing.
pub(super) fn take<'c>(owners: [Option<&'c CodeObject<'c>>; 2], kernels: &Patterns) -> Result<[Snapshot; 2]> {
    let mut snapshots = [Snapshot::default(), Snapshot::default()];
    let mut sides = Vec::new();
    for (index, owner) in owners.into_iter().enumerate() {
        let Some(owner) = owner else { continue };
        owner.require_target()?;
        let places = Places::of(owner)?;
        snapshots[index].data = data::contents(&places);
        sides.push((index, places, owner.functions()));
    }
    for (_, places, _) in &mut sides {
        for (id, section) in places.owner.object.sections_with_ids() {
            if snapshots[0].data.get(&*section.name) != snapshots[1].data.get(&*section.name) {
                places.reshaped.insert(id);
            }
        }
    }
    let mut selection = None;
    if !kernels.is_empty() {
        let mut graphs: Vec<_> = sides.iter().map(|(_, places, functions)| Graph::new(places, functions)).collect();
        selection = Some(reached(&mut graphs, kernels));
    }
    let has_code = |name: &[u8]| selection.as_ref().is_none_or(|it| it.contains(&Item::Code(name.to_vec())));
    for (index, places, functions) in &sides {
        let snapshot = &mut snapshots[*index];
        for (function, name) in functions.iter().zip(unit_names(places, functions)) {
            let lines = if has_code(name) { ComparedCode::of(places, function).lines() } else { Vec::new() };
            if !lines.is_empty() {
                snapshot.units.entry(name.into()).or_default().lines.extend(lines);
            }
        }
        snapshot.add_kernels(places, &has_code)?;
        match &selection {
            Some(selection) => snapshot.data.retain(|name, _| selection.contains(&Item::Data(name.clone()))),
            None => snapshot.add_declarations(places)?,
        }
        if selection.as_ref().is_none_or(|it| !it.is_empty()) {
            snapshot.settings.extend(places.owner.shown_target.map(|id| ("target".into(), id.to_string())));
            let flags = places.owner.object.header.flags;
            if flags & !TARGET_FLAGS != 0 {
                snapshot.settings.insert("flags".into(), format!("{flags:#x}"));
            }
            snapshot.settings.extend(places.owner.version.map(|version| ("version".into(), version.to_string())));
        }
    }
    Ok(snapshots)
}

impl Snapshot {
    fn add_kernels(&mut self, places: &Places, is_wanted: &dyn Fn(&[u8]) -> bool) -> Result<()> {
        let owner = places.owner;
        let target = owner.require_target()?;
        let notes = owner.metadata();
        let entries = by_symbol(&notes);
        let symbols: HashMap<_, _> = owner.labels().iter().map(|it| (&*owner.symbol(it).name, it.place)).collect();
        for (kernel, report) in owner.kernels.iter().zip(owner.kernel_reports(&Patterns::default(), Mix::Never)) {
            if !is_wanted(&kernel.name) {
                continue;
            }
            let unit = self.units.entry(kernel.name.clone()).or_default();
            unit.report = Some(report);
            match &kernel.launch.form {
                RecordForm::Header(header) => {
                    unit.settings.extend(header.fields().map(|(key, value)| (key.to_string(), value.to_string())))
                }
                RecordForm::Descriptor(it) => match it.directives(target.id, owner.descriptor_rules(), 0) {
                    Some(all) => {
                        unit.settings.extend(all.iter().map(|it| (it.field.name().into(), it.value.to_string())))
                    }
                    None => drop(unit.settings.insert("descriptor".into(), data::descriptor(it))),
                },
            }
            // The lines go by the kernel's name, so they do not show an entry that is elsewhere than its symbol.
            if kernel.entry.is_none() || symbols.get(&*kernel.name).is_some_and(|&it| Some(it) != kernel.entry) {
                unit.settings.insert("entry".into(), kernel.entry.map_or("nowhere".into(), |it| places.name(it)));
            }
            if let Some(entry) = entries.get(&*owner.object.symbol(kernel.symbol).name) {
                flatten(String::new(), entry.entry(), &mut unit.settings);
            }
        }
        Ok(())
    }

    /// What the metadata says of the whole object, and where the loader is told something else than the listing shows.
    fn add_declarations(&mut self, places: &Places) -> Result<()> {
        let owner = places.owner;
        for note in owner.metadata() {
            flatten(String::new(), note.document(), &mut self.settings);
            if note.other_target(owner.require_target()?).is_some() {
                self.settings.insert("amdhsa.target".into(), note.target().unwrap_or_default().into());
            }
        }
        let known: HashMap<_, _> = owner.object.symbols.iter().map(|it| (&it.name, it)).collect();
        let facts = |it: &Symbol| (it.section(), it.value, it.size, it.kind, it.binding, it.visibility);
        for symbol in owner.object.dynamic_symbols()?.iter() {
            let is_astray = match known.get(&symbol.name) {
                Some(twin) => facts(twin) != facts(symbol),
                // Stripping may take a function's symbol from one table only.
                None => !symbol.name.is_empty() && symbol.kind != SymbolKind::FUNCTION,
            };
            if is_astray {
                let place = owner.place_of(symbol).map_or("nowhere".into(), |place| places.name(place));
                let name = format!("dynamic symbol {}", printable(&symbol.name));
                self.settings.insert(name, format!("{} bytes at {place}", symbol.size));
            }
        }
        Ok(())
    }
}

/// Adds each scalar of a document under its path, such as `.args[2].size`.
fn flatten(path: String, value: &Value, settings: &mut Settings) {
    match value {
        Value::List(items) => {
            for (index, item) in items.iter().enumerate() {
                flatten(format!("{path}[{index}]"), item, settings);
            }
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
