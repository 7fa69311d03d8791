//! The views of one code object as JSON. `docs/json.md` is the contract.

use crate::code_object::CodeObject;
use crate::code_object::lines::LineTable;
use crate::code_object::resources::{KernelReport, Mix};
use crate::code_object::{notes, visibility_name};
use crate::error::{Error, Result};
use crate::jobs::members::Member;
use crate::pressure::{self, Pressure};
use crate::text::{demangle, hex_bytes};
use crate::views::control_flow::{self, Function};
use crate::views::listing::{self, text_of};
use crate::views::{headers, report};
use crate::{Findings, Options, RecoveredSource};
use gcn_flow::{Address, decode_range};
use gcn_hsa::NoteKind;
use gcn_hsa::metadata::Value as Metadata;
use gcn_object::{Binding, Definition, Header, Relocation, Symbol, SymbolKind};
use serde::Serialize;
use serde_json::{Map, Value, json};
use std::borrow::Cow;
use std::io::Write;

/// Rises only if a field is removed or changes its meaning.
pub(super) const SCHEMA_VERSION: u32 = 1;

/// Writes the document around the entries that `fill` pushes. Nothing is written if it fails before the first.
pub(crate) fn document(name: &str, out: &mut dyn Write, fill: impl FnOnce(&mut JsonArray) -> Result<()>) -> Result<()> {
    let file = Value::from(name);
    let opening = format!("{{\"schema_version\":{SCHEMA_VERSION},\"file\":{file},\"code_objects\":[");
    let mut array = JsonArray { opening: Some(opening), out };
    let filled = fill(&mut array);
    match (array.opening, &filled) {
        (Some(_), Err(_)) => {}
        (opening, _) => writeln!(array.out, "{}]}}", opening.unwrap_or_default())?,
    }
    filled
}

pub(crate) struct JsonArray<'a> {
    /// What precedes the first item, until that is written.
    opening: Option<String>,
    out: &'a mut dyn Write,
}

impl JsonArray<'_> {
    pub fn push(&mut self, item: &[u8]) -> Result<()> {
        self.out.write_all(self.opening.take().as_deref().unwrap_or(",").as_bytes())?;
        Ok(self.out.write_all(item)?)
    }
}

fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

/// The large views have types of their own, which take far less memory than a tree of values.
#[derive(Serialize)]
pub(crate) struct ObjectJson<'c> {
    #[serde(flatten)]
    fields: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kernels: Option<Vec<KernelReport>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    disassembly: Option<Vec<RunJson<'c>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    control_flow: Option<Vec<Function>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    liveness: Option<Vec<Pressure>>,
}

#[derive(Serialize)]
struct RunJson<'c> {
    section: Cow<'c, str>,
    address: u64,
    size: usize,
    symbols: Vec<Cow<'c, str>>,
    instructions: Vec<InstructionJson<'c>>,
}

#[derive(Serialize)]
struct InstructionJson<'c> {
    address: u64,
    bytes: String,
    mnemonic: Option<&'static str>,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'c str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
}

impl<'c> ObjectJson<'c> {
    /// What the list of a container says about a member.
    pub fn listed(member: &Member) -> ObjectJson<'c> {
        let header = Header::parse(member.bytes).ok();
        let fields = [
            ("index", json!(member.index)),
            ("id", json!(member.id)),
            ("archive_member", json!(member.archive_member)),
            ("offset", json!(member.offset)),
            ("size", json!(member.bytes.len())),
            ("format", json!(member.format_name())),
            ("target", json!(member.target.map(|id| id.to_string()))),
            ("triple", json!(header.map(|header| header.os_abi.triple()))),
            ("version", json!(member.version.map(|version| version.number()))),
            ("kind", json!(header.map(|header| report::kind_name(header.kind)))),
        ];
        let fields = fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        ObjectJson { fields, kernels: None, disassembly: None, control_flow: None, liveness: None }
    }

    pub fn with(mut self, key: &str, value: Value) -> ObjectJson<'c> {
        self.fields.insert(key.to_owned(), value);
        self
    }

    pub fn to_json(&self) -> Result<Vec<u8>> {
        serde_json::to_vec(self).map_err(Error::input)
    }

    pub fn add_views(
        &mut self,
        owner: &'c CodeObject<'c>,
        options: &Options,
        lines: Option<&'c LineTable>,
    ) -> Result<()> {
        let object = &owner.object;
        let views = options.views;
        if views.file_header {
            let Header { os_abi, abi_version, flags, entry, .. } = object.header;
            let header = json!({"os_abi": os_abi as u8, "abi_version": abi_version, "flags": flags, "entry": entry});
            self.fields.insert("file_header".to_owned(), header);
        }
        let mut add = |key: &str, items: Vec<Value>| self.fields.insert(key.to_owned(), items.into());
        let shown_sections = || object.sections_with_ids().filter(|(_, section)| options.shows(section));
        if views.program_headers {
            let segment = |it: &gcn_object::Segment| {
                json!({
                    "type": it.kind.0, "flags": it.flags.bits(), "offset": it.offset, "address": it.address,
                    "file_size": it.file_size, "memory_size": it.memory_size, "alignment": it.alignment,
                })
            };
            add("program_headers", object.segments.iter().map(segment).collect());
            let entries = headers::dynamic_entries(owner).into_iter();
            add("dynamic_section", entries.map(|[tag, value]| json!({"tag": tag, "value": value})).collect());
        }
        if views.sections || views.contents {
            let section = |(id, it): (gcn_object::SectionId, &gcn_object::Section)| {
                let mut section = json!({
                    "index": id.0, "name": text(&it.name), "type": it.kind.0, "flags": it.flags.bits(),
                    "address": it.address, "size": it.size(), "alignment": it.alignment,
                });
                if views.contents {
                    section["contents"] = hex_bytes(it.bytes()).into();
                }
                section
            };
            add("sections", shown_sections().map(section).collect());
        }
        if views.symbols {
            add(
                "symbols",
                object.symbols.iter().filter(|it| options.lists(it.value)).map(|it| symbol(owner, it)).collect(),
            );
        }
        if views.dynamic_symbols {
            add("dynamic_symbols", object.dynamic_symbols()?.iter().map(|it| symbol(owner, it)).collect());
        }
        if views.relocations {
            let all = shown_sections().flat_map(|(_, section)| section.relocations.iter().map(move |it| (section, it)));
            let all = all.filter(|(_, it)| options.lists(it.offset));
            add("relocations", all.map(|(at, it)| relocation(owner, &object.symbols, Some(&at.name), it)).collect());
        }
        if views.dynamic_relocations {
            let symbols = object.dynamic_symbols()?;
            let all = object.dynamic_relocations()?;
            add("dynamic_relocations", all.iter().map(|it| relocation(owner, &symbols, None, it)).collect());
        }
        if views.notes {
            add("notes", object.notes().map(|it| note(&it?)).collect::<Result<_>>()?);
        }
        if views.kernels {
            self.kernels = Some(owner.kernel_reports(&options.kernels, Mix::Always));
        }
        if views.disassembly {
            self.disassembly = Some(disassembly(owner, options, lines)?);
        }
        if views.control_flow {
            self.control_flow = Some(control_flow::functions(owner, options)?);
        }
        if views.liveness {
            self.liveness = Some(pressure::all(owner, options)?);
        }
        Ok(())
    }
}

/// Adds the keys of `findings` to the JSON of an [`ObjectJson`]. The threads make that, and a baseline judges afterwards.
pub(crate) fn add_findings(entry: &mut Vec<u8>, findings: &Findings) -> Result<()> {
    entry.pop();
    let opening_brace = entry.len();
    serde_json::to_writer(&mut *entry, findings).map_err(Error::input)?;
    entry[opening_brace] = b',';
    Ok(())
}

pub(crate) fn source(source: &RecoveredSource) -> Value {
    json!({
        "text": text(&source.text), "warnings": source.warnings,
        "instruction_count": source.instructions, "raw_instruction_count": source.raw_instructions,
    })
}

fn symbol(owner: &CodeObject, symbol: &Symbol) -> Value {
    let kind = match symbol.kind {
        SymbolKind::NONE => "none",
        SymbolKind::OBJECT => "object",
        SymbolKind::FUNCTION => "function",
        SymbolKind::SECTION => "section",
        SymbolKind::FILE => "file",
        SymbolKind::HSA_KERNEL => "hsa_kernel",
        _ => "other",
    };
    let binding = match symbol.binding {
        Binding::Local => "local",
        Binding::Global => "global",
        Binding::Weak => "weak",
        Binding::Unique => "unique",
    };
    let definition = match symbol.definition {
        Definition::Undefined => "undefined",
        Definition::Absolute => "absolute",
        Definition::Common => "common",
        Definition::Lds => "lds",
        Definition::Section(_) => "section",
    };
    json!({
        "name": text(owner.object.name_of(symbol)), "demangled_name": demangle(&symbol.name), "type": kind,
        "binding": binding, "visibility": visibility_name(symbol.visibility).unwrap_or("default"),
        "definition": definition, "section": symbol.section().map(|id| text(&owner.object.section(id).name)),
        "value": symbol.value, "size": symbol.size,
    })
}

fn relocation(owner: &CodeObject, symbols: &[Symbol], section: Option<&[u8]>, relocation: &Relocation) -> Value {
    json!({
        "section": section.map(text), "offset": relocation.offset, "type": owner.relocation_name(relocation.kind),
        "symbol": relocation.symbol.map(|id| text(owner.object.name_of(&symbols[id.index()]))),
        "addend": relocation.addend,
    })
}

fn note(note: &gcn_object::Note) -> Result<Value> {
    let decoded = notes::decode(note)?;
    Ok(json!({
        "owner": text(note.name), "type": note.kind,
        "type_name": NoteKind::identify(note.name, note.kind).map(NoteKind::name),
        "value": decoded.as_ref().map(metadata), "bytes": decoded.is_none().then(|| hex_bytes(note.descriptor)),
    }))
}

fn metadata(value: &Metadata) -> Value {
    match value {
        Metadata::Negative(number) => json!(number),
        Metadata::Unsigned(number) => json!(number),
        Metadata::Nil => Value::Null,
        Metadata::Bool(truth) => json!(truth),
        Metadata::Float(number) => json!(number),
        Metadata::String(text) => json!(text),
        Metadata::List(items) => items.iter().map(metadata).collect(),
        Metadata::Map(entries) => {
            let key = |key: &Metadata| key.as_str().map_or_else(|| metadata(key).to_string(), str::to_owned);
            entries.iter().map(|(name, value)| (key(name), metadata(value))).collect()
        }
    }
}

fn disassembly<'c>(
    owner: &'c CodeObject<'c>,
    options: &Options,
    lines: Option<&'c LineTable>,
) -> Result<Vec<RunJson<'c>>> {
    let run = |piece: gcn_flow::Piece<'c>| {
        let section = owner.object.section(piece.section);
        let code = section.bytes();
        let instruction = |placed: gcn_flow::Placed| {
            let place = Address::new(piece.section, placed.offset);
            let position = lines.and_then(|lines| lines.position(owner, place));
            InstructionJson {
                address: owner.address_of(place),
                bytes: hex_bytes(&code[placed.offset..placed.end()]),
                mnemonic: placed.instruction.map(|instruction| instruction.mnemonic()),
                text: text_of(&placed, code),
                target: placed.branch_target().map(|target| section.address.wrapping_add_signed(target)),
                file: lines.zip(position).map(|(lines, position)| lines.path(position)),
                line: position.map(|position| position.line),
            }
        };
        let decoded = piece.decoder().into_iter().flat_map(|decoder| decode_range(decoder, code, piece.range.clone()));
        RunJson {
            section: text(&section.name),
            address: owner.address_of(piece.start()),
            size: piece.range.len(),
            symbols: piece.labels.iter().map(|label| text(&owner.symbol(label).name)).collect(),
            instructions: decoded.map(instruction).collect(),
        }
    };
    let mut pieces = listing::select(owner, options)?;
    owner.settle_conventions(&mut pieces);
    Ok(pieces.into_iter().map(run).collect())
}
