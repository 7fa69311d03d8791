//! Keyword arguments as Rust values, with errors that name the keyword.

use crate::results::refusal;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyMapping, PyString};

pub struct Keywords<'py> {
    function: &'static str,
    /// Those that have not been taken.
    left: Bound<'py, PyDict>,
    known: Vec<&'static str>,
}

impl<'py> Keywords<'py> {
    /// Lets `read` take what it knows of `given`. Any other keyword is a `TypeError`.
    pub fn read<T>(
        function: &'static str,
        given: &Bound<'py, PyDict>,
        read: impl FnOnce(&mut Keywords<'py>) -> PyResult<T>,
    ) -> PyResult<T> {
        let mut keywords = Keywords { function, left: given.copy()?, known: Vec::new() };
        let options = read(&mut keywords)?;
        let Some((unknown, _)) = keywords.left.iter().next() else { return Ok(options) };
        let difflib = given.py().import("difflib")?;
        let close: Vec<String> = difflib.call_method1("get_close_matches", (&unknown, keywords.known))?.extract()?;
        let advice = close.first().map(|name| format!(". Did you mean '{name}'?")).unwrap_or_default();
        Err(PyTypeError::new_err(format!("{function}() got an unexpected keyword argument '{unknown}'{advice}")))
    }

    /// `None` if it is missing or is `None`. A value of the right type that cannot be used is a `gcn.Error`.
    pub fn convert<T>(
        &mut self,
        name: &'static str,
        convert: impl FnOnce(&Bound<'py, PyAny>) -> PyResult<T>,
    ) -> PyResult<Option<T>> {
        self.known.push(name);
        let Some(value) = self.left.get_item(name)? else { return Ok(None) };
        self.left.del_item(name)?;
        let py = value.py();
        (!value.is_none()).then(|| convert(&value)).transpose().map_err(|error| {
            let message = format!("{}() argument '{name}': {}", self.function, error.value(py));
            if error.is_instance_of::<PyTypeError>(py) {
                PyTypeError::new_err(message)
            } else if error.is_instance_of::<PyValueError>(py) || error.is_instance_of::<PyOverflowError>(py) {
                refusal(py, message)
            } else {
                error
            }
        })
    }

    pub fn get<T: FromPyObjectOwned<'py>>(&mut self, name: &'static str) -> PyResult<Option<T>> {
        self.convert(name, extract)
    }

    /// Leaves `field` as it is unless the keyword is given.
    pub fn set<T: FromPyObjectOwned<'py>>(&mut self, name: &'static str, field: &mut T) -> PyResult<()> {
        if let Some(value) = self.get(name)? {
            *field = value;
        }
        Ok(())
    }

    pub fn list<T: FromPyObjectOwned<'py>>(&mut self, name: &'static str) -> PyResult<Vec<T>> {
        Ok(self.convert(name, |value| one_or_many(value, extract))?.unwrap_or_default())
    }

    /// The items of a mapping with strings for keys, in order.
    pub fn mapping<T>(
        &mut self,
        name: &'static str,
        convert: impl Fn(&Bound<'py, PyAny>) -> PyResult<T>,
    ) -> PyResult<Vec<(String, T)>> {
        let item = |item: Bound<'py, PyAny>| Ok((extract(&item.get_item(0)?)?, convert(&item.get_item(1)?)?));
        Ok(self
            .convert(name, |value| value.cast::<PyMapping>()?.items()?.iter().map(item).collect())?
            .unwrap_or_default())
    }
}

pub fn extract<'py, T: FromPyObjectOwned<'py>>(value: &Bound<'py, PyAny>) -> PyResult<T> {
    value.extract().map_err(Into::into)
}

/// The items of an iterable. A string is one item, and so is anything that cannot be iterated.
pub fn one_or_many<'py, T>(
    value: &Bound<'py, PyAny>,
    convert: impl Fn(&Bound<'py, PyAny>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    match value.try_iter() {
        Ok(items) if !value.is_instance_of::<PyString>() && !value.is_instance_of::<PyBytes>() => {
            items.map(|item| convert(&item?)).collect()
        }
        _ => Ok(vec![convert(value)?]),
    }
}

/// The value that a string names.
pub fn choice<T: Clone>(value: &Bound<PyAny>, choices: &[(&str, T)]) -> PyResult<T> {
    let name: String = value.extract()?;
    choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1.clone()).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        PyValueError::new_err(format!("`{name}` is none of {}", names.join(", ")))
    })
}
