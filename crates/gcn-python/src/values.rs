//! Python's objects as the values of options. `tests/signatures.rs` has the type of each kind.

use gcn_options::{Declaration, Kind, Value};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyMapping, PyString};

pub fn option_value(object: &Bound<PyAny>, option: &Declaration) -> PyResult<Value> {
    if option.is_list { list(object, option.kind) } else { one(object, option.kind) }
}

fn one(object: &Bound<PyAny>, kind: Kind) -> PyResult<Value> {
    match kind {
        Kind::Switch => object.extract().map(Value::Switch),
        Kind::Integer => object.extract().map(Value::Integer),
        Kind::Text | Kind::Choice(_) => text(object),
        Kind::CommaList => list(object, Kind::Text),
        Kind::Path => object.extract().map(Value::Path),
        Kind::File => file(object),
        Kind::Symbols => map(object, number),
        Kind::Macros => map(object, macro_text),
        Kind::Texts => map(object, text),
        Kind::Contents => map(object, contents),
        Kind::BuildId => build_id(object),
    }
}

/// The items of an iterable. A string is one item, and so is anything that cannot be iterated.
fn list(object: &Bound<PyAny>, kind: Kind) -> PyResult<Value> {
    let is_string = object.is_instance_of::<PyString>() || object.is_instance_of::<PyBytes>();
    let items = match object.try_iter() {
        Ok(items) if !is_string => items.map(|item| one(&item?, kind)).collect::<PyResult<_>>()?,
        _ => vec![one(object, kind)?],
    };
    Ok(Value::List(items))
}

/// The items of a mapping with strings for keys, in order.
fn map(object: &Bound<PyAny>, convert: fn(&Bound<PyAny>) -> PyResult<Value>) -> PyResult<Value> {
    let mut entries = Vec::new();
    for item in object.cast::<PyMapping>()?.items()? {
        entries.push((item.get_item(0)?.extract()?, convert(&item.get_item(1)?)?));
    }
    Ok(Value::Map(entries))
}

fn text(object: &Bound<PyAny>) -> PyResult<Value> {
    object.extract().map(Value::Text)
}

fn number(object: &Bound<PyAny>) -> PyResult<Value> {
    // numpy's scalars are registered as these. `__float__` would let in its booleans, and integers that are too large.
    let numbers = object.py().import("numbers")?;
    if object.is_instance(&numbers.getattr("Real")?)? && !object.is_instance(&numbers.getattr("Integral")?)? {
        return object.extract().map(Value::Float);
    }
    object.extract().map(Value::Integer)
}

fn macro_text(object: &Bound<PyAny>) -> PyResult<Value> {
    if object.is_instance_of::<PyString>() || object.is_instance_of::<PyFloat>() {
        return text(object.str()?.as_any());
    }
    Ok(Value::Text(object.extract::<i128>()?.to_string()))
}

/// The bytes of a `str` or a bytes-like object, as for a source.
fn contents(object: &Bound<PyAny>) -> PyResult<Value> {
    let bytes = object.py().import("gcn._inputs")?.call_method1("contents", (object,))?;
    Ok(Value::Bytes(bytes.cast::<PyBytes>()?.as_bytes().to_vec()))
}

/// A `str` is a path, as for any input that is not a source.
fn file(object: &Bound<PyAny>) -> PyResult<Value> {
    let file = object.py().import("gcn._inputs")?.call_method1("binary", (object,))?;
    let (name, bytes): (String, PyBackedBytes) = file.extract()?;
    Ok(Value::File { name, contents: bytes.to_vec() })
}

fn build_id(object: &Bound<PyAny>) -> PyResult<Value> {
    if let Ok(is_wanted) = object.cast::<PyBool>() {
        return Ok(Value::Switch(is_wanted.is_true()));
    }
    match object.cast::<PyBytes>() {
        Ok(given) => Ok(Value::Bytes(given.as_bytes().to_vec())),
        Err(_) => object.extract().map(Value::Integer),
    }
}
