//! What the metadata of code objects v3 and later must hold. Keys that are not listed here are kept unchecked.

use super::node::{Content, Node};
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
    /// An integer or a boolean, as releases of LLVM differ. It is kept as it is written.
    Flag,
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
    Key(".workgroup_processor_mode", Optional, Shape::Flag),
    Key(".kernarg_segment_align", Required, Shape::Integer),
    Key(".wavefront_size", Required, Shape::Integer),
    Key(".sgpr_count", Required, Shape::Integer),
    Key(".vgpr_count", Required, Shape::Integer),
    Key(".max_flat_workgroup_size", Required, Shape::Integer),
    Key(".sgpr_spill_count", Optional, Shape::Integer),
    Key(".vgpr_spill_count", Optional, Shape::Integer),
    Key(".uniform_work_group_size", Optional, Shape::Flag),
    Key(".cluster_dims", Optional, Shape::List(&Shape::Integer, Some(3))),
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

/// The keys that compilers write and no schema speaks of.
#[rustfmt::skip]
const UNCHECKED_KEYS: [&str; 8] = [
    "amdhsa.target", ".agpr_count", ".kind", ".value_type", ".dynamic_vgpr_saved_count",
    ".max_num_workgroups_x", ".max_num_workgroups_y", ".max_num_workgroups_z",
];

/// The document and its unknown keys that look misspelled, or all that is wrong with it.
pub(super) type Verdict = Result<(Value, Vec<MetadataError>), Vec<MetadataError>>;

pub(super) fn verify(root: &Node) -> Verdict {
    check(root, ROOT, UnknownKeys::Keep)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum UnknownKeys {
    Keep,
    Refuse,
}

/// The value of `root` with the types that `shape` asks for.
pub(super) fn check(root: &Node, shape: Shape, unknown_keys: UnknownKeys) -> Verdict {
    let mut checker = Checker { unknown_keys, errors: Vec::new(), misspelled: Vec::new() };
    let value = checker.convert(root, shape, "the metadata", None);
    checker.errors.sort_by_key(|error| error.offset);
    if checker.errors.is_empty() { Ok((value, checker.misspelled)) } else { Err(checker.errors) }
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
    misspelled: Vec<MetadataError>,
}

impl Checker {
    fn report(&mut self, offset: usize, error: Error) -> Value {
        self.errors.push(MetadataError { offset, error });
        Value::Nil
    }

    fn convert(&mut self, node: &Node, shape: Shape, key: &str, owner: Option<&Owner>) -> Value {
        let value = match (shape, &node.content) {
            (Shape::Text, Content::Scalar(text, _)) => Some(Value::String(text.to_string())),
            (_, Content::Scalar(text, _)) => word(without_comment(text), shape),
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
            match strangers.iter().position(|(text, _)| meant_key(text, keys) == Some(name)) {
                Some(index) => {
                    let (text, offset) = strangers.swap_remove(index);
                    let hint = gcn_isa::Hint::respell(format!("is `{text}` meant to be `{name}`?"), text, &[name]);
                    self.report(offset, error.with_hint(hint))
                }
                None => self.report(owner.node.offset, error),
            };
        }
        for (text, offset) in strangers {
            if self.unknown_keys == UnknownKeys::Refuse {
                let error = Error::new(format!("{} cannot have the key `{text}`", owner.describe()));
                self.report(offset, error.suggesting(text, keys.iter().map(|key| key.0)));
            } else if let Some(meant) = meant_key(text, keys).filter(|meant| owner.node.get(meant).is_none()) {
                let error = Error::new(format!("the runtime ignores the key `{text}` of {}", owner.describe()));
                self.misspelled
                    .push(MetadataError { offset, error: error.with_hint(gcn_isa::Hint::did_you_mean(text, meant)) });
            }
        }
        Value::sorted_map(converted)
    }
}

/// The known key that an unknown one is close to.
fn meant_key(text: &str, keys: &[Key]) -> Option<&'static str> {
    let known = keys.iter().map(|key| key.0).chain(UNCHECKED_KEYS);
    if UNCHECKED_KEYS.contains(&text) { None } else { gcn_isa::closest(text, known) }
}

/// To LLVM a `/* */` is a part of the value. Where the value cannot be text, it can only be a comment.
fn without_comment(text: &str) -> &str {
    text.strip_suffix("*/").and_then(|text| text.split_once("/*")).map_or(text, |(value, _)| value.trim_end())
}

fn word(text: &str, shape: Shape) -> Option<Value> {
    let truth = || scalar::boolean(text).map(Value::Bool);
    match shape {
        Shape::Integer => scalar::integer(text),
        Shape::UpTo(max) => scalar::unsigned(text).filter(|&number| number <= max).map(Value::Unsigned),
        Shape::Bool => truth().or_else(|| scalar::unsigned(text).filter(|&it| it <= 1).map(|it| Value::Bool(it == 1))),
        Shape::Flag => scalar::integer(text).or_else(truth),
        Shape::OneOf(words) => words.contains(&text).then(|| text.into()),
        Shape::Text | Shape::List(..) | Shape::Record(..) => None,
    }
}

fn mismatch(place: &str, shape: Shape, found: Option<&str>) -> Error {
    let expected = match shape {
        Shape::Text => "text".to_owned(),
        Shape::Integer => "an integer".to_owned(),
        Shape::UpTo(max) => format!("an integer from 0 to {max}"),
        Shape::Bool | Shape::Flag => "`true` or `false`".to_owned(),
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
