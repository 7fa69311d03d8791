//! Metadata as typed values.

use std::cmp::Ordering;

/// A metadata document, or a part of one.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Negative(i64),
    Unsigned(u64),
    Nil,
    Bool(bool),
    Float(f64),
    String(String),
    List(Vec<Value>),
    Map(Vec<(Value, Value)>),
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::String(text.to_owned())
    }
}

impl Value {
    /// A map in the order in which LLVM writes one. Of equal keys the last counts, as up to LLVM 16.
    pub(super) fn sorted_map(mut entries: Vec<(Value, Value)>) -> Value {
        entries.reverse();
        entries.sort_by(|a, b| a.0.key_order(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Value::Map(entries)
    }

    fn key_order(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Value::Negative(a), Value::Negative(b)) => a.cmp(b),
            (Value::Unsigned(a), Value::Unsigned(b)) => a.cmp(b),
            (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
            (Value::Float(a), Value::Float(b)) => a.total_cmp(b),
            (Value::String(a), Value::String(b)) => a.cmp(b),
            _ => self.rank().cmp(&other.rank()),
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Value::Negative(_) => 0,
            Value::Unsigned(_) => 1,
            Value::Nil => 2,
            Value::Bool(_) => 3,
            Value::Float(_) => 4,
            Value::String(_) => 5,
            Value::List(_) | Value::Map(_) => 6,
        }
    }

    /// The value under `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Value> {
        let Value::Map(entries) = self else { return None };
        entries.iter().find(|(name, _)| name.as_str() == Some(key)).map(|(_, value)| value)
    }

    /// The value under `key`, which is added in its place if it is missing. Anything but a map becomes one.
    pub(super) fn entry(&mut self, key: &str) -> &mut Value {
        if !matches!(self, Value::Map(_)) {
            *self = Value::Map(Vec::new());
        }
        let Value::Map(entries) = self else { unreachable!("made a map above") };
        let index = entries.iter().position(|(name, _)| name.as_str() == Some(key)).unwrap_or_else(|| {
            let key = Value::from(key);
            let index = entries.partition_point(|(name, _)| name.key_order(&key).is_lt());
            entries.insert(index, (key, Value::Nil));
            index
        });
        &mut entries[index].1
    }

    /// The items of a list. Anything else becomes an empty one.
    pub(super) fn make_list(&mut self) -> &mut Vec<Value> {
        if !matches!(self, Value::List(_)) {
            *self = Value::List(Vec::new());
        }
        let Value::List(items) = self else { unreachable!("made a list above") };
        items
    }

    pub(super) fn numbers(numbers: impl IntoIterator<Item = u64>) -> Value {
        Value::List(numbers.into_iter().map(Value::Unsigned).collect())
    }

    /// The items of a list; none for any other value.
    pub fn items(&self) -> &[Value] {
        if let Value::List(items) = self { items } else { &[] }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = self { Some(text) } else { None }
    }

    pub fn as_u64(&self) -> Option<u64> {
        if let Value::Unsigned(number) = *self { Some(number) } else { None }
    }
}
