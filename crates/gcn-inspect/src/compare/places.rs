//! Names for places that stay the same when the places move. No two places that hold different things share one.

use super::regions::{self, Region};
use crate::code_object::{CodeObject, padding};
use crate::error::Result;
use crate::text::{hex_bytes, printable, signed_hex};
use gcn_flow::{Address, Label};
use gcn_object::{
    Definition, Relocation, RelocationFormat, RelocationKind, SectionFlags, SectionId, Symbol, SymbolId, SymbolKind,
};
use std::collections::{BTreeMap, HashMap, HashSet};

/// How many bytes stand for data that has neither a name nor a comparable offset.
const FINGERPRINT: usize = 8;

/// How many words that look like padding are compared behind an address in code.
const MOST_PADDING: usize = 1024;

/// What the linker or the loader writes at a place.
pub(super) struct Pointer {
    pub kind: RelocationKind,
    /// `None` if the object does not define it.
    pub target: Option<Address>,
    /// The symbol and the addend, unless the target says it all.
    symbol: Option<String>,
}

pub(super) struct Places<'c> {
    pub owner: &'c CodeObject<'c>,
    pub pointers: BTreeMap<Address, Pointer>,
    pub regions: Vec<Region>,
    /// By their starts, the regions without a name that hold more than zeros: how many such come earlier in the
    /// section, and where the zeros in front end.
    unnamed: HashMap<Address, (usize, Address)>,
    /// For a symbol whose name earlier ones have too, how many do.
    namesakes: HashMap<SymbolId, usize>,
    /// The sections whose data without a name is known to differ, so that offsets in it say nothing.
    pub reshaped: HashSet<SectionId>,
}

/// What stands for the contents of a symbol that is defined in no section.
pub(super) fn unplaced_value(symbol: &Symbol) -> Option<String> {
    let Symbol { size, value, .. } = symbol;
    match symbol.definition {
        Definition::Absolute => Some(format!("{value:#x}")),
        Definition::Common => Some(format!("{size} bytes, aligned to {value}")),
        Definition::Lds => Some(format!("{size} bytes of LDS, aligned to {value}")),
        Definition::Undefined | Definition::Section(_) => None,
    }
}

fn spell(symbol: &Symbol, addend: i64) -> String {
    let value = unplaced_value(symbol).map(|value| format!("{{{value}}}")).unwrap_or_default();
    format!("{}{value}{}", printable(&symbol.name), signed_hex(addend))
}

fn pointers(owner: &CodeObject) -> Result<BTreeMap<Address, Pointer>> {
    let mut pointers = BTreeMap::new();
    let symbols = owner.object.dynamic_symbols()?;
    for Relocation { offset, kind, symbol, addend } in owner.object.dynamic_relocations()? {
        let Some(place) = owner.place_at(offset) else { continue };
        let pointer = match symbol.map(|id| &symbols[id.index()]) {
            Some(symbol) => {
                let target = owner.place_of(symbol).map(|home| home.plus(addend));
                Pointer { kind, target, symbol: Some(spell(symbol, addend)) }
            }
            None => {
                let target = owner.place_at(addend as u64);
                Pointer { kind, target, symbol: target.is_none().then(|| format!("{addend:#x}")) }
            }
        };
        pointers.insert(place, pointer);
    }
    for (section, it) in owner.object.sections_with_ids().filter(|(_, it)| it.is_loaded()) {
        for &Relocation { offset, kind, symbol, addend } in &it.relocations {
            let place = Address { section, offset };
            let addend = match owner.object.relocation_format {
                RelocationFormat::Rela => addend,
                RelocationFormat::Rel => {
                    kind.addend_in(owner.bytes_from(place).get(..kind.width().unwrap_or(0)).unwrap_or_default())
                }
            };
            let symbol = symbol.map(|id| owner.object.symbol(id));
            let target = symbol.and_then(|it| owner.place_of(it)).map(|home| home.plus(addend));
            let symbol = match symbol {
                Some(symbol) if symbol.kind == SymbolKind::SECTION && target.is_some() => None,
                Some(symbol) => Some(spell(symbol, addend)),
                None => Some(format!("0{}", signed_hex(addend))),
            };
            pointers.insert(place, Pointer { kind, target, symbol });
        }
    }
    Ok(pointers)
}

fn namesakes(owner: &CodeObject) -> HashMap<SymbolId, usize> {
    let mut counts = HashMap::<&[u8], usize>::new();
    let mut namesakes = HashMap::new();
    for label in owner.labels() {
        let count = counts.entry(&owner.symbol(label).name).or_default();
        if *count > 0 {
            namesakes.insert(label.symbol, *count);
        }
        *count += 1;
    }
    namesakes
}

fn ordinal(earlier: usize) -> String {
    if earlier == 0 { String::new() } else { format!("#{}", earlier + 1) }
}

impl<'c> Places<'c> {
    pub fn of(owner: &'c CodeObject<'c>) -> Result<Places<'c>> {
        let mut places = Places {
            owner,
            pointers: pointers(owner)?,
            regions: regions::find(owner),
            unnamed: HashMap::new(),
            namesakes: namesakes(owner),
            reshaped: HashSet::new(),
        };
        let mut counts = HashMap::<&[u8], usize>::new();
        for region in places.regions.iter().filter(|region| region.label.is_none()) {
            let byte = places.bytes(region.start, region.end).iter().position(|&byte| byte != 0);
            let pointer = places.pointers.range(region.start..region.end).next().map(|(&place, _)| place);
            if let Some(first) = byte.map(|offset| region.start.plus(offset as i64)).into_iter().chain(pointer).min() {
                let count = counts.entry(&owner.object.section(first.section).name).or_default();
                places.unnamed.insert(region.start, (*count, first));
                *count += 1;
            }
        }
        Ok(places)
    }

    /// None in a section that has only zeros.
    pub fn bytes(&self, start: Address, end: Address) -> &'c [u8] {
        self.owner.bytes_from(start).get(..(end.offset - start.offset) as usize).unwrap_or_default()
    }

    pub fn is_writable(&self, place: Address) -> bool {
        self.owner.object.section(place.section).flags.contains(SectionFlags::WRITE)
    }

    pub fn is_code(&self, place: Address) -> bool {
        self.owner.object.section(place.section).is_code()
    }

    /// The words from a place in code on that look like padding, and so may be in no function's lines.
    fn padding_at(&self, place: Address) -> String {
        let is_entry = self.owner.labels_at(place).iter().any(|it| self.owner.symbol(it).kind == SymbolKind::FUNCTION);
        if is_entry || !self.is_code(place) || self.region_at(place).is_some() {
            return String::new();
        }
        let start = Address { offset: place.offset & !3, ..place };
        let words = self.owner.bytes_from(start).as_chunks::<4>().0.iter().take(MOST_PADDING);
        let words: Vec<_> = words.map_while(|word| Some(padding(word)?.0)).collect();
        let runs: Vec<_> = words.chunk_by(|a, b| a == b).map(|run| format!("{} x {:#x}", run.len(), run[0])).collect();
        if runs.is_empty() { String::new() } else { format!("{{{}}}", runs.join(", ")) }
    }

    /// The position of the region that holds a place, or that ends there with its section.
    pub fn region_at(&self, place: Address) -> Option<usize> {
        let index = self.regions.partition_point(|region| region.start <= place).checked_sub(1)?;
        let end = self.regions[index].end;
        (place < end || place == end && end.offset == self.owner.object.section(end.section).size()).then_some(index)
    }

    /// Where a region's own bytes start. `None` for mere padding.
    pub fn start_of(&self, region: &Region) -> Option<Address> {
        if region.label.is_some() { Some(region.start) } else { Some(self.unnamed.get(&region.start)?.1) }
    }

    /// What a region is compared under: its name, or else that of its section.
    pub fn key(&self, region: &Region) -> &'c [u8] {
        match &region.label {
            Some(label) => &self.owner.symbol(label).name,
            None => &self.owner.object.section(region.start.section).name,
        }
    }

    pub fn pointer_name(&self, pointer: &Pointer) -> String {
        let name = match (&pointer.symbol, pointer.target) {
            (Some(symbol), Some(target)) => symbol.clone() + &self.padding_at(target),
            (None, Some(target)) => self.name(target),
            (symbol, None) => symbol.clone().unwrap_or_default(),
        };
        name + &self.specifier(pointer.kind)
    }

    /// Nothing for a plain address.
    pub fn specifier(&self, kind: RelocationKind) -> String {
        match kind {
            RelocationKind::ABS64 | RelocationKind::RELATIVE64 => String::new(),
            _ => format!("@{}", self.owner.relocation_name(kind).trim_start_matches("R_AMDGPU_").to_lowercase()),
        }
    }

    /// As [`Places::name`], but a slot of the global offset table goes by what it holds, and so does reshaped data.
    pub fn operand(&self, place: Address) -> String {
        let is_unnamed = || self.region_at(place).is_some_and(|index| self.regions[index].label.is_none());
        match self.pointers.get(&place) {
            Some(pointer) if *self.owner.object.section(place.section).name == *b".got" => {
                format!("{}@got", self.pointer_name(pointer))
            }
            _ if self.reshaped.contains(&place.section) && is_unnamed() => self.fingerprint(place, FINGERPRINT / 2),
            _ => self.name(place),
        }
    }

    /// A symbol and a distance. Data without a name counts from its first byte that is not zero.
    pub fn name(&self, place: Address) -> String {
        let section = self.owner.object.section(place.section);
        let distance = |from: Address| signed_hex(place.offset.wrapping_sub(from.offset) as i64);
        let from_label = |label: &Label| {
            let earlier = self.namesakes.get(&label.symbol).copied().unwrap_or(0);
            format!("{}{}{}", printable(&self.owner.symbol(label).name), ordinal(earlier), distance(label.place))
        };
        let Some(region) = self.region_at(place).map(|index| &self.regions[index]) else {
            let name = match self.owner.label_before(place) {
                Some(label) => from_label(label),
                None if section.is_code() => {
                    format!("<{}{}>", printable(&section.name), distance(Address { offset: 0, ..place }))
                }
                None => self.fingerprint(place, FINGERPRINT),
            };
            return name + &self.padding_at(place);
        };
        if let Some(label) = &region.label {
            return from_label(label);
        }
        let name = printable(&section.name);
        match self.unnamed.get(&region.start) {
            Some(&(earlier, first)) => format!("<{name}{}{}>", ordinal(earlier), distance(first)),
            None if self.is_writable(place) => format!("<{name} zeros{}>", distance(region.start)),
            None => format!("<{name} zeros>"),
        }
    }

    fn fingerprint(&self, place: Address, length: usize) -> String {
        let name = printable(&self.owner.object.section(place.section).name);
        let bytes = self.owner.bytes_from(place);
        format!("<{name} {}>", hex_bytes(&bytes[..bytes.len().min(length)]))
    }
}
