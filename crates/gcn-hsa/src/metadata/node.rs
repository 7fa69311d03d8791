//! YAML as it was read, before any schema has typed it.

use super::scalar::{boolean, float, integer, non_string};
use super::{MetadataError, Value};
use std::borrow::Cow;

#[derive(Debug)]
pub(super) struct Node<'a> {
    pub offset: usize,
    pub content: Content<'a>,
}

#[derive(Debug)]
pub(super) enum Content<'a> {
    Empty,
    Scalar(Cow<'a, str>, Tag),
    List(Vec<Node<'a>>),
    Map(Vec<(Node<'a>, Node<'a>)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tag {
    None,
    String,
    Integer,
    Bool,
    Float,
    Nil,
}

impl<'a> Node<'a> {
    pub fn text(&self) -> Option<&str> {
        if let Content::Scalar(text, _) = &self.content { Some(text) } else { None }
    }

    /// The items of a list; none for any other node.
    pub fn items(&self) -> &[Node<'a>] {
        if let Content::List(items) = &self.content { items } else { &[] }
    }

    /// The last entry with this key, if this is a map.
    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        let Content::Map(entries) = &self.content else { return None };
        entries.iter().rfind(|(name, _)| name.text() == Some(key)).map(|(_, value)| value)
    }

    /// Marks as a boolean every untagged scalar that YAML 1.1 takes for one.
    pub(super) fn tag_booleans(&mut self) {
        match &mut self.content {
            Content::Scalar(text, tag @ Tag::None) if boolean(text).is_some() => *tag = Tag::Bool,
            Content::List(items) => items.iter_mut().for_each(Node::tag_booleans),
            Content::Map(entries) => {
                entries.iter_mut().flat_map(|(key, value)| [key, value]).for_each(Node::tag_booleans);
            }
            Content::Scalar(..) | Content::Empty => {}
        }
    }

    /// The value of a node that no schema speaks of.
    pub(super) fn to_value(&self) -> Result<Value, MetadataError> {
        match &self.content {
            Content::Empty => Ok(Value::List(Vec::new())),
            Content::List(items) => Ok(Value::List(items.iter().map(Node::to_value).collect::<Result<_, _>>()?)),
            Content::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| Ok((key.to_value()?, value.to_value()?)));
                Ok(Value::sorted_map(entries.collect::<Result<_, _>>()?))
            }
            Content::Scalar(text, tag) => {
                let value = match tag {
                    Tag::None => non_string(text).or_else(|| Some(Value::String(text.to_string()))),
                    Tag::String => Some(Value::String(text.to_string())),
                    Tag::Integer => integer(text),
                    Tag::Bool => boolean(text).map(Value::Bool),
                    Tag::Float => float(text).map(Value::Float),
                    Tag::Nil => Some(Value::Nil),
                };
                value.ok_or_else(|| MetadataError::new(self.offset, format!("`{text}` is not what its tag says")))
            }
        }
    }
}
