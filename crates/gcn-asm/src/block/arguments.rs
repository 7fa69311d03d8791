//! `.arg`: a kernel's arguments, laid out as clang does it.

use crate::directives::space::{Unit, boundary};
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::text::{Cursor, Name};
use gcn_hsa::metadata::Argument;
use gcn_object::CodeObjectVersion;

#[rustfmt::skip]
const VALUES: [(&str, u64); 12] = [
    ("u8", 1), ("u16", 2), ("u32", 4), ("u64", 8), ("i8", 1), ("i16", 2), ("i32", 4), ("i64", 8),
    ("f16", 2), ("bf16", 2), ("f32", 4), ("f64", 8),
];

/// What the runtime puts behind the arguments: each kind, its offset from there, and its size.
type HiddenLayout = &'static [(&'static str, u64, u64)];

#[rustfmt::skip]
const HIDDEN: HiddenLayout = &[
    ("hidden_block_count_x", 0, 4), ("hidden_block_count_y", 4, 4), ("hidden_block_count_z", 8, 4),
    ("hidden_group_size_x", 12, 2), ("hidden_group_size_y", 14, 2), ("hidden_group_size_z", 16, 2),
    ("hidden_remainder_x", 18, 2), ("hidden_remainder_y", 20, 2), ("hidden_remainder_z", 22, 2),
    ("hidden_global_offset_x", 40, 8), ("hidden_global_offset_y", 48, 8), ("hidden_global_offset_z", 56, 8),
    ("hidden_grid_dims", 64, 2),
    ("hidden_printf_buffer", 72, 8), ("hidden_hostcall_buffer", 80, 8), ("hidden_multigrid_sync_arg", 88, 8),
    ("hidden_heap_v1", 96, 8), ("hidden_default_queue", 104, 8), ("hidden_completion_action", 112, 8),
    ("hidden_dynamic_lds_size", 120, 4), ("hidden_private_base", 192, 4), ("hidden_shared_base", 196, 4),
    ("hidden_queue_ptr", 200, 8),
];

#[rustfmt::skip]
const HIDDEN_BEFORE_V5: HiddenLayout = &[
    ("hidden_global_offset_x", 0, 8), ("hidden_global_offset_y", 8, 8), ("hidden_global_offset_z", 16, 8),
    ("hidden_printf_buffer", 24, 8), ("hidden_hostcall_buffer", 24, 8), ("hidden_default_queue", 32, 8),
    ("hidden_completion_action", 40, 8), ("hidden_multigrid_sync_arg", 48, 8),
];

pub(crate) fn types<'t>() -> impl Iterator<Item = &'t str> {
    let others = VALUES.iter().map(|row| row.0).chain(HIDDEN.iter().map(|row| row.0));
    ["global", "constant", "local", "bytes"].into_iter().chain(others)
}

/// What C, and other languages of kernels, call the types.
#[rustfmt::skip]
const OTHER_NAMES: [(&str, &[&str]); 13] = [
    ("global", &["ptr", "pointer", "buffer"]), ("local", &["lds", "shared"]),
    ("f16", &["half", "fp16", "float16"]), ("f32", &["float", "fp32", "float32"]), ("f64", &["double", "fp64", "float64"]),
    ("i8", &["char", "int8_t"]), ("i16", &["short", "int16_t"]), ("i32", &["int", "int32", "int32_t"]),
    ("i64", &["long", "int64", "int64_t"]),
    ("u8", &["bool", "uchar", "uint8_t"]), ("u16", &["ushort", "uint16_t", "b16"]),
    ("u32", &["uint", "unsigned", "uint32", "uint32_t", "b32"]), ("u64", &["ulong", "size_t", "uint64", "uint64_t", "b64"]),
];

fn unknown_type(kind: &Name) -> Problem {
    let problem = kind.unknown("type", types());
    let written = kind.to_string();
    match OTHER_NAMES.iter().find(|(_, others)| others.contains(&written.as_str())) {
        Some((ours, _)) => problem.with_hint(gcn_isa::Hint::write(&written, ours)),
        None if problem.details().hint.is_some() => problem,
        None => problem.with_hint(
            "the types are `global`, `constant`, `local`, `u8` to `u64`, `i8` to `i64`, `f16`, `bf16`, `f32`, `f64` and \
             `bytes(SIZE, ALIGN)`",
        ),
    }
}

/// One entry of the metadata, with its words as code object v3 spells them.
#[derive(Clone, Default)]
struct ArgumentEntry {
    name: Option<String>,
    kind: &'static str,
    number_type: Option<&'static str>,
    address_space: Option<&'static str>,
    offset: u64,
    size: u64,
    alignment: u64,
    pointee_alignment: Option<u64>,
}

pub(crate) struct KernelArguments {
    version: CodeObjectVersion,
    own: Vec<ArgumentEntry>,
    /// The hidden kinds that the kernel asks for.
    hidden: Vec<&'static (&'static str, u64, u64)>,
}

impl KernelArguments {
    pub(super) fn new(version: CodeObjectVersion) -> KernelArguments {
        KernelArguments { version, own: Vec::new(), hidden: Vec::new() }
    }

    fn own_end(&self) -> u64 {
        self.own.last().map_or(0, |last| last.offset + last.size)
    }

    fn hidden_start(&self) -> u64 {
        self.own_end().next_multiple_of(8)
    }

    /// The layout, the bytes at its start that are always described, and its size.
    fn hidden_layout(&self) -> (HiddenLayout, u64, u64) {
        if self.version >= CodeObjectVersion::V5 { (HIDDEN, 72, 256) } else { (HIDDEN_BEFORE_V5, 24, 56) }
    }

    /// Reads the type of the argument `name`, and returns its offset.
    pub(super) fn read(&mut self, program: &mut Program, name: &Name, line: &mut Cursor) -> Result<u64> {
        let kind = line.name("a type such as `global` or `f32`")?;
        let pointer = |space| ArgumentEntry {
            kind: "global_buffer",
            address_space: Some(space),
            size: 8,
            alignment: 8,
            ..ArgumentEntry::default()
        };
        let value = |size, alignment| ArgumentEntry { kind: "by_value", size, alignment, ..ArgumentEntry::default() };
        let entry = match kind.text {
            b"global" => pointer("global"),
            b"constant" => pointer("constant"),
            b"local" => {
                // 16 bytes serve every access.
                let mut pointee_alignment = Some(16);
                if line.eat(b'(') {
                    pointee_alignment = Some(boundary(program, line, Unit::Bytes)?);
                    line.expect(b')')?;
                }
                ArgumentEntry {
                    kind: "dynamic_shared_pointer",
                    address_space: Some("local"),
                    pointee_alignment,
                    ..value(4, 4)
                }
            }
            b"bytes" => {
                line.expect(b'(')?;
                let size = program.constant_in(line, "the size", 1..=u64::from(u32::MAX))?;
                line.expect(b',')?;
                let alignment = boundary(program, line, Unit::Bytes)?;
                line.expect(b')').map(|()| value(size, alignment))?
            }
            text if HIDDEN.iter().any(|row| row.0.as_bytes() == text) => return self.add_hidden(&kind),
            text if let Some(&(word, size)) = VALUES.iter().find(|row| row.0.as_bytes() == text) => {
                ArgumentEntry { number_type: Some(word), ..value(size, size) }
            }
            _ => return Err(unknown_type(&kind)),
        };
        if !self.hidden.is_empty() {
            return Err(kind.problem("the kernel's own arguments come before the hidden ones"));
        }
        let offset = self.own_end().next_multiple_of(entry.alignment);
        self.own.push(ArgumentEntry { name: Some(name.to_string()), offset, ..entry });
        Ok(offset)
    }

    fn add_hidden(&mut self, kind: &Name) -> Result<u64> {
        let row = self.hidden_layout().0.iter().find(|row| row.0.as_bytes() == kind.text);
        let row =
            row.ok_or_else(|| kind.problem(format!("code object {} has no `{kind}`; it came with v5", self.version)))?;
        if let Some(other) = self.hidden.iter().find(|other| other.1 == row.1) {
            return Err(kind.problem(format!("the kernel has `{}` at this offset already", other.0)));
        }
        self.hidden.push(row);
        Ok(self.hidden_start() + row.1)
    }

    pub fn size(&self) -> u64 {
        if self.hidden.is_empty() {
            self.own_end().next_multiple_of(4)
        } else {
            self.hidden_start() + self.hidden_layout().2
        }
    }

    pub fn alignment(&self) -> u64 {
        let least = if self.hidden.is_empty() { 4 } else { 8 };
        self.own.iter().map(|entry| entry.alignment).fold(least, u64::max)
    }

    fn hidden_entries(&self) -> Vec<ArgumentEntry> {
        let (layout, described, _) = self.hidden_layout();
        let start = self.hidden_start();
        let entry = |slot: &[(&'static str, u64, u64)]| {
            let asked = slot.iter().find(|row| self.hidden.contains(row)).or(slot.iter().find(|row| row.1 < described));
            // Before v5, the runtime counts on every slot being there.
            let kind = match asked {
                Some(row) => row.0,
                None if self.version < CodeObjectVersion::V5 => "hidden_none",
                None => return None,
            };
            Some(ArgumentEntry {
                kind,
                offset: start + slot[0].1,
                size: slot[0].2,
                alignment: slot[0].2,
                ..ArgumentEntry::default()
            })
        };
        if self.hidden.is_empty() {
            return Vec::new();
        }
        layout.chunk_by(|a, b| a.1 == b.1).filter_map(entry).collect()
    }

    /// Calls `take` with the list for the metadata.
    pub fn describe<T>(&self, take: impl FnOnce(&[Argument]) -> T) -> T {
        let entries = [self.own.clone(), self.hidden_entries()].concat();
        let spell = |word: &str| if self.version.is_legacy() { legacy_spelling(word) } else { word.to_owned() };
        let words: Vec<_> = entries.iter().map(|entry| (spell(entry.kind), entry.address_space.map(spell))).collect();
        let arguments = entries.iter().zip(&words).map(|(entry, (kind, space))| Argument {
            name: entry.name.as_deref(),
            block_type: entry.number_type,
            kind: Some(kind),
            address_space: space.as_deref(),
            offset: entry.offset,
            size: entry.size,
            alignment: Some(entry.alignment),
            pointee_alignment: entry.pointee_alignment,
            ..Argument::default()
        });
        take(&arguments.collect::<Vec<_>>())
    }
}

/// Code object v2 writes `global_buffer` as `GlobalBuffer`.
fn legacy_spelling(word: &str) -> String {
    word.replace("multigrid", "multi_grid").split('_').map(|part| part[..1].to_uppercase() + &part[1..]).collect()
}
