//! The metadata of code object v2. Its note holds YAML, rewritten in the one layout that LLVM 16 gives it.

use super::node::{Content, Node, Tag};
use super::schema::Presence::{Obsolete, Optional, Required, Unless};
use super::schema::{self, Key, Shape, UnknownKeys};
use super::{MetadataError, Value, reader, scalar, writer};

const U16: Shape = Shape::UpTo(u16::MAX as u64);
const U32: Shape = Shape::UpTo(u32::MAX as u64);
const NUMBERS: Shape = Shape::List(&U32, None);
const NO_REGISTER: u64 = u16::MAX as u64;

const ROOT: &[Key] = &[
    Key("Version", Required, NUMBERS),
    Key("Printf", Optional, Shape::List(&Shape::Text, None)),
    Key("Kernels", Optional, Shape::List(&Shape::Record("kernel", KERNEL), None)),
];

const KERNEL: &[Key] = &[
    Key("Name", Required, Shape::Text),
    Key("SymbolName", Required, Shape::Text),
    Key("Language", Optional, Shape::Text),
    Key("LanguageVersion", Optional, NUMBERS),
    Key("Attrs", Optional, Shape::Record("`Attrs`", ATTRIBUTES)),
    Key("Args", Optional, Shape::List(&Shape::Record("argument", ARGUMENT), None)),
    Key("CodeProps", Optional, Shape::Record("`CodeProps`", CODE_PROPERTIES)),
    Key("DebugProps", Optional, Shape::Record("`DebugProps`", DEBUG_PROPERTIES)),
];

const ATTRIBUTES: &[Key] = &[
    Key("ReqdWorkGroupSize", Optional, NUMBERS),
    Key("WorkGroupSizeHint", Optional, NUMBERS),
    Key("VecTypeHint", Optional, Shape::Text),
    Key("RuntimeHandle", Optional, Shape::Text),
];

const ACCESS: Shape = Shape::OneOf(&["Default", "ReadOnly", "WriteOnly", "ReadWrite"]);

const ARGUMENT: &[Key] = &[
    Key("Name", Optional, Shape::Text),
    Key("TypeName", Optional, Shape::Text),
    Key("Size", Required, U32),
    Key("Align", Required, U32),
    Key("ValueKind", Required, Shape::OneOf(VALUE_KINDS)),
    Key("ValueType", Obsolete, Shape::Text),
    Key("PointeeAlign", Unless(0), U32),
    Key("AddrSpaceQual", Optional, Shape::OneOf(&["Private", "Global", "Constant", "Local", "Generic", "Region"])),
    Key("AccQual", Optional, ACCESS),
    Key("ActualAccQual", Optional, ACCESS),
    Key("IsConst", Optional, Shape::Bool),
    Key("IsRestrict", Optional, Shape::Bool),
    Key("IsVolatile", Optional, Shape::Bool),
    Key("IsPipe", Optional, Shape::Bool),
];

#[rustfmt::skip]
const VALUE_KINDS: &[&str] = &[
    "ByValue", "GlobalBuffer", "DynamicSharedPointer", "Sampler", "Image", "Pipe", "Queue",
    "HiddenGlobalOffsetX", "HiddenGlobalOffsetY", "HiddenGlobalOffsetZ", "HiddenNone", "HiddenPrintfBuffer",
    "HiddenHostcallBuffer", "HiddenDefaultQueue", "HiddenCompletionAction", "HiddenMultiGridSyncArg",
];

const CODE_PROPERTIES: &[Key] = &[
    Key("KernargSegmentSize", Required, Shape::UpTo(u64::MAX)),
    Key("GroupSegmentFixedSize", Required, U32),
    Key("PrivateSegmentFixedSize", Required, U32),
    Key("KernargSegmentAlign", Required, U32),
    Key("WavefrontSize", Required, U32),
    Key("NumSGPRs", Unless(0), U16),
    Key("NumVGPRs", Unless(0), U16),
    Key("MaxFlatWorkGroupSize", Unless(0), U32),
    Key("IsDynamicCallStack", Optional, Shape::Bool),
    Key("IsXNACKEnabled", Optional, Shape::Bool),
    Key("NumSpilledSGPRs", Unless(0), U16),
    Key("NumSpilledVGPRs", Unless(0), U16),
];

const DEBUG_PROPERTIES: &[Key] = &[
    Key("DebuggerABIVersion", Optional, NUMBERS),
    Key("ReservedNumVGPRs", Unless(0), U16),
    Key("ReservedFirstVGPR", Unless(NO_REGISTER), U16),
    Key("PrivateSegmentBufferSGPR", Unless(NO_REGISTER), U16),
    Key("WavefrontPrivateSegmentOffsetSGPR", Unless(NO_REGISTER), U16),
];

pub(super) fn verify(root: &Node) -> schema::Verdict {
    schema::check(root, Shape::Record("the metadata", ROOT), UnknownKeys::Refuse)
}

pub(super) fn to_text(document: &Value) -> String {
    let mut out = String::from("---\n");
    write_record(&mut out, document, ROOT, 0);
    out + "...\n"
}

/// The document in a v2 metadata note, unchecked.
pub fn parse_legacy(contents: &[u8]) -> Result<Value, MetadataError> {
    let mut root = reader::read(contents.strip_suffix(&[0]).unwrap_or(contents))?;
    tag_text(&mut root, Shape::Record("the metadata", ROOT));
    root.to_value()
}

/// Keeps a name such as `inf` or `010` from being read as a number.
fn tag_text(node: &mut Node, shape: Shape) {
    match (&mut node.content, shape) {
        (Content::Scalar(_, tag), Shape::Text) => *tag = Tag::String,
        (Content::List(items), Shape::List(&shape, _)) => items.iter_mut().for_each(|item| tag_text(item, shape)),
        (Content::Map(entries), Shape::Record(_, keys)) => {
            for (name, value) in entries {
                let is_named = |key: &&Key| matches!(&name.content, Content::Scalar(text, _) if text == key.0);
                keys.iter().find(is_named).inspect(|key| tag_text(value, key.2));
            }
        }
        _ => {}
    }
}

fn is_written(key: &Key, value: &Value) -> bool {
    match (key, value) {
        (Key(_, Required, _), _) | (Key("CodeProps", ..), _) => true,
        (Key(_, Obsolete, _), _) => false,
        (Key(_, Unless(usual), _), _) => value.as_u64() != Some(*usual),
        (Key("DebugProps", ..), _) => value.get("DebuggerABIVersion").is_some_and(|list| !list.items().is_empty()),
        (Key(_, _, Shape::Record(_, keys)), _) => {
            keys.iter().any(|key| value.get(key.0).is_some_and(|inner| is_written(key, inner)))
        }
        (_, Value::Bool(truth)) => *truth,
        (_, Value::String(text)) => !text.is_empty(),
        (_, _) => !value.items().is_empty(),
    }
}

fn write_record(out: &mut String, record: &Value, keys: &[Key], indent: usize) {
    for key in keys {
        let Key(name, presence, shape) = *key;
        // `CodeProps` is written even if the source has none, with zeros.
        let stand_in = (presence == Required || name == "CodeProps").then_some(&Value::Unsigned(0));
        let Some(value) = record.get(name).or(stand_in).filter(|value| is_written(key, value)) else { continue };
        let margin = if out.ends_with('\n') { indent } else { 0 };
        out.push_str(&format!("{:margin$}{name}:", ""));
        match shape {
            Shape::Record(_, keys) => {
                out.push('\n');
                write_record(out, value, keys, indent + 2);
            }
            Shape::List(Shape::Record(_, keys), _) => {
                out.push('\n');
                for item in value.items() {
                    out.push_str(&format!("{:indent$}  - ", ""));
                    write_record(out, item, keys, indent + 4);
                }
            }
            Shape::List(Shape::Text, _) => {
                out.push('\n');
                for item in value.items() {
                    out.push_str(&format!("{:indent$}  - {}\n", "", inline(item)));
                }
            }
            _ => out.push_str(&format!("{:1$}{2}\n", "", 16_usize.saturating_sub(name.len()).max(1), inline(value))),
        }
    }
}

fn inline(value: &Value) -> String {
    match value {
        Value::Unsigned(number) => number.to_string(),
        Value::Bool(truth) => truth.to_string(),
        Value::String(text) => quoted_if_needed(text),
        list => format!("[ {} ]", list.items().iter().map(inline).collect::<Vec<_>>().join(", ")),
    }
}

fn quoted_if_needed(text: &str) -> String {
    if text.chars().any(|character| !character.is_ascii() || (character.is_control() && character != '\t')) {
        let mut out = String::new();
        writer::write_double_quoted(&mut out, text);
        return out;
    }
    let is_number = scalar::unsigned(text).is_some()
        || (text.parse::<f64>().is_ok() && text.contains(|character: char| character.is_ascii_digit()));
    let is_keyword = ["null", "true", "false", ".inf", ".nan"].iter().any(|word| text.eq_ignore_ascii_case(word));
    let is_safe = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-^., \t".contains(&byte));
    let has_plain_ends = !text.is_empty() && text.trim_ascii() == text && !text.starts_with(['-', ',']);
    match is_safe && has_plain_ends && !is_number && !is_keyword {
        true => text.to_owned(),
        false => format!("'{}'", text.replace('\'', "''")),
    }
}
