//! What the metadata of code objects v3 and later must hold. Keys that are not listed here are kept unchecked.

use super::reader::{Content, Node};
use super::{MetadataError, Value, scalar};
use crate::Error;
use Presence::{Optional, Required};

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Text,
    /// Takes any sign and size.
    Integer,
    /// An integer from 0 up to this one.
    UpTo(u64),
    Bool,
    OneOf(&'static [&'static str]),
    List(&'static Shape, Option<usize>),
    /// A map, with the noun for it in messages.
    Record(&'static str, &'static [Key]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    Required,
    Optional,
    /// Optional, and left out of the note when it has this value.
    Unless(u64),
    /// Taken, and left out of the note.
    Obsolete,
}

pub(super) struct Key(pub &'static str, pub Presence, pub Shape);

const ROOT: Shape = Shape::Record(
    "the metadata",
    &[
        Key("amdhsa.version", Required, Shape::List(&Shape::Integer, Some(2))),
        Key("amdhsa.printf", Optional, Shape::List(&Shape::Text, None)),
        Key("amdhsa.kernels", Required, Shape::List(&Shape::Record("kernel", KERNEL), None)),
    ],
);

const KERNEL: &[Key] = &[
    Key(".name", Required, Shape::Text),
    Key(".symbol", Required, Shape::Text),
    Key(".language", Optional, Shape::OneOf(&["OpenCL C", "OpenCL C++", "HCC", "HIP", "OpenMP", "Assembler"])),
    Key(".language_version", Optional, Shape::List(&Shape::Integer, Some(2))),
    Key(".args", Optional, Shape::List(&Shape::Record("argument", ARGUMENT), None)),
    Key(".reqd_workgroup_size", Optional, Shape::List(&Shape::Integer, Some(3))),
    Key(".workgroup_size_hint", Optional, Shape::List(&Shape::Integer, Some(3))),
    Key(".vec_type_hint", Optional, Shape::Text),
    Key(".device_enqueue_symbol", Optional, Shape::Text),
    Key(".kernarg_segment_size", Required, Shape::Integer),
    Key(".group_segment_fixed_size", Required, Shape::Integer),
    Key(".private_segment_fixed_size", Required, Shape::Integer),
    Key(".uses_dynamic_stack", Optional, Shape::Bool),
    Key(".workgroup_processor_mode", Optional, Shape::Integer),
    Key(".kernarg_segment_align", Required, Shape::Integer),
    Key(".wavefront_size", Required, Shape::Integer),
    Key(".sgpr_count", Required, Shape::Integer),
    Key(".vgpr_count", Required, Shape::Integer),
    Key(".max_flat_workgroup_size", Required, Shape::Integer),
    Key(".sgpr_spill_count", Optional, Shape::Integer),
    Key(".vgpr_spill_count", Optional, Shape::Integer),
    Key(".uniform_work_group_size", Optional, Shape::Integer),
];

const ACCESS: Shape = Shape::OneOf(&["read_only", "write_only", "read_write"]);

const ARGUMENT: &[Key] = &[
    Key(".name", Optional, Shape::Text),
    Key(".type_name", Optional, Shape::Text),
    Key(".size", Required, Shape::Integer),
    Key(".offset", Required, Shape::Integer),
    Key(".value_kind", Required, Shape::OneOf(VALUE_KINDS)),
    Key(".pointee_align", Optional, Shape::Integer),
    Key(".address_space", Optional, Shape::OneOf(&["private", "global", "constant", "local", "generic", "region"])),
    Key(".access", Optional, ACCESS),
    Key(".actual_access", Optional, ACCESS),
    Key(".is_const", Optional, Shape::Bool),
    Key(".is_restrict", Optional, Shape::Bool),
    Key(".is_volatile", Optional, Shape::Bool),
    Key(".is_pipe", Optional, Shape::Bool),
];

#[rustfmt::skip]
const VALUE_KINDS: &[&str] = &[
    "by_value", "global_buffer", "dynamic_shared_pointer", "sampler", "image", "pipe", "queue",
    "hidden_block_count_x", "hidden_block_count_y", "hidden_block_count_z",
    "hidden_group_size_x", "hidden_group_size_y", "hidden_group_size_z",
    "hidden_remainder_x", "hidden_remainder_y", "hidden_remainder_z",
    "hidden_global_offset_x", "hidden_global_offset_y", "hidden_global_offset_z",
    "hidden_grid_dims", "hidden_none", "hidden_printf_buffer", "hidden_hostcall_buffer", "hidden_heap_v1",
    "hidden_default_queue", "hidden_completion_action", "hidden_multigrid_sync_arg", "hidden_dynamic_lds_size",
    "hidden_private_base", "hidden_shared_base", "hidden_queue_ptr",
];

pub(super) fn verify(root: &Node) -> Result<Value, Vec<MetadataError>> {
    check(root, ROOT, UnknownKeys::Keep)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum UnknownKeys {
    Keep,
    Refuse,
}

/// The value of `root` with the types that `shape` asks for, or all that is wrong with it.
pub(super) fn check(root: &Node, shape: Shape, unknown_keys: UnknownKeys) -> Result<Value, Vec<MetadataError>> {
    let mut checker = Checker { unknown_keys, errors: Vec::new() };
    let value = checker.convert(root, shape, "the metadata", None);
    checker.errors.sort_by_key(|error| error.offset);
    if checker.errors.is_empty() { Ok(value) } else { Err(checker.errors) }
}

/// The record that a node is in, for messages.
struct Owner<'a> {
    noun: &'static str,
    node: &'a Node<'a>,
    name: Option<&'a str>,
    outer: Option<&'a Owner<'a>>,
}

impl<'a> Owner<'a> {
    fn new(noun: &'static str, node: &'a Node<'a>, outer: Option<&'a Owner<'a>>) -> Owner<'a> {
        Owner { noun, node, name: node.get(".name").or_else(|| node.get("Name")).and_then(Node::text), outer }
    }

    /// Such as "argument `x` of kernel `add`".
    fn describe(&self) -> String {
        let Some(outer) = self.outer else { return self.noun.to_owned() };
        let own = match self.name {
            // Many errors may repeat it.
            Some(name) => format!("{} `{name:.400}`", self.noun),
            None => format!("this {}", self.noun),
        };
        if outer.outer.is_some() { format!("{own} of {}", outer.describe()) } else { own }
    }
}

struct Checker {
    unknown_keys: UnknownKeys,
    errors: Vec<MetadataError>,
}

impl Checker {
    fn report(&mut self, offset: usize, error: Error) -> Value {
        self.errors.push(MetadataError { offset, error });
        Value::Nil
    }

    fn convert(&mut self, node: &Node, shape: Shape, key: &str, owner: Option<&Owner>) -> Value {
        let value = match (shape, &node.content) {
            (Shape::Text, Content::Scalar(text, _)) => Some(Value::String(text.to_string())),
            (Shape::Integer, Content::Scalar(text, _)) => scalar::integer(text),
            (Shape::UpTo(max), Content::Scalar(text, _)) => {
                scalar::unsigned(text).filter(|&number| number <= max).map(Value::Unsigned)
            }
            (Shape::Bool, Content::Scalar(text, _)) => scalar::boolean(text).map(Value::Bool),
            (Shape::OneOf(words), Content::Scalar(text, _)) if words.contains(&&**text) => {
                Some(Value::String(text.to_string()))
            }
            (Shape::List(_, None), Content::Empty) => Some(Value::List(Vec::new())),
            (Shape::List(item, length), Content::List(items)) if length.is_none_or(|n| n == items.len()) => {
                Some(Value::List(items.iter().map(|node| self.convert(node, *item, key, owner)).collect()))
            }
            (Shape::Record(noun, keys), Content::Empty) => Some(self.record(&[], keys, &Owner::new(noun, node, owner))),
            (Shape::Record(noun, keys), Content::Map(entries)) => {
                Some(self.record(entries, keys, &Owner::new(noun, node, owner)))
            }
            _ => None,
        };
        value.unwrap_or_else(|| {
            let place = owner.map_or(key.to_owned(), |owner| format!("`{key}` of {}", owner.describe()));
            self.report(node.offset, mismatch(&place, shape, node.text()))
        })
    }

    fn record(&mut self, entries: &[(Node, Node)], keys: &[Key], owner: &Owner) -> Value {
        let mut converted = Vec::with_capacity(entries.len());
        let mut strangers = Vec::new();
        for (name, node) in entries {
            let text = name.text().unwrap_or_default();
            match keys.iter().find(|key| key.0 == text) {
                Some(&Key(name, _, shape)) => {
                    converted.push((Value::String(name.to_owned()), self.convert(node, shape, name, Some(owner))));
                }
                None => {
                    strangers.push((text, name.offset));
                    match name.to_value().and_then(|name| Ok((name, node.to_value()?))) {
                        Ok(entry) => converted.push(entry),
                        Err(error) => self.errors.push(error),
                    }
                }
            }
        }
        for Key(name, ..) in keys.iter().filter(|key| key.1 == Required && owner.node.get(key.0).is_none()) {
            let error = Error::new(format!("{} lacks the key `{name}`", owner.describe()));
            // A misspelled key is one mistake, not a missing and an unknown key.
            match strangers.iter().position(|(text, _)| is_misspelling(text, name, keys)) {
                Some(index) => {
                    let (text, offset) = strangers.swap_remove(index);
                    self.report(offset, error.with_hint(format!("is `{text}` meant to be `{name}`?")))
                }
                None => self.report(owner.node.offset, error),
            };
        }
        if self.unknown_keys == UnknownKeys::Refuse {
            for (text, offset) in strangers {
                let error = Error::new(format!("{} cannot have the key `{text}`", owner.describe()));
                self.report(offset, error.suggesting(text, keys.iter().map(|key| key.0)));
            }
        }
        Value::sorted_map(converted)
    }
}

fn is_misspelling(text: &str, name: &str, keys: &[Key]) -> bool {
    // `.agpr_count` is one letter from two required keys, and is a key in its own right.
    gcn_isa::closest(text, keys.iter().map(|key| key.0).chain([".agpr_count"])) == Some(name)
}

fn mismatch(place: &str, shape: Shape, found: Option<&str>) -> Error {
    let expected = match shape {
        Shape::Text => "text".to_owned(),
        Shape::Integer => "an integer".to_owned(),
        Shape::UpTo(max) => format!("an integer from 0 to {max}"),
        Shape::Bool => "`true` or `false`".to_owned(),
        Shape::OneOf(words) => {
            let error = Error::new(format!("{place} cannot be `{}`", found.unwrap_or_default()));
            return error
                .with_hint(format!("the values are {}", words.join(", ")))
                .suggesting(found.unwrap_or_default(), words.iter().copied());
        }
        Shape::List(_, Some(length)) => format!("a list of {length} integers"),
        Shape::List(_, None) => "a list".to_owned(),
        Shape::Record(..) => "made of `key: value` entries".to_owned(),
    };
    let found = found.map(|text| format!(", not `{text}`")).unwrap_or_default();
    Error::new(format!("{place} must be {expected}{found}"))
}
