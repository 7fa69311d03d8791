//! Keyword arguments as the library's options, with errors that name the keyword.

use crate::results::refusal;
use crate::values::option_value;
use gcn_options::{Declaration, OptionSet, Options};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// The default options, with those that `function` was given.
pub fn read<O: Options + Default>(function: &str, set: OptionSet, given: &Bound<PyDict>) -> PyResult<O> {
    let mut options = O::default();
    apply(function, set, given, &mut options)?;
    Ok(options)
}

/// `None` leaves an option as it is. A keyword that is not in `set` is a `TypeError`.
pub fn apply<O: Options>(function: &str, set: OptionSet, given: &Bound<PyDict>, options: &mut O) -> PyResult<()> {
    let known = O::declarations_in(set);
    // Converting a value runs Python code, which might change the dictionary.
    for (keyword, value) in given.copy()? {
        let name: String = keyword.extract()?;
        let Some(option) = known.iter().find(|option| option.name == name) else {
            return Err(PyTypeError::new_err(unknown_keyword(given.py(), function, &name, &known)?));
        };
        if value.is_none() {
            continue;
        }
        let outcome = option_value(&value, option)
            .and_then(|value| options.set(&name, value).map_err(|why| PyValueError::new_err(why.to_string())));
        outcome.map_err(|error| with_keyword(given.py(), error, function, &name))?;
    }
    Ok(())
}

fn unknown_keyword(py: Python, function: &str, name: &str, known: &[&Declaration]) -> PyResult<String> {
    let names: Vec<_> = known.iter().map(|option| option.name).collect();
    let close: Vec<String> = py.import("difflib")?.call_method1("get_close_matches", (name, names))?.extract()?;
    let advice = close.first().map(|name| format!(". Did you mean '{name}'?")).unwrap_or_default();
    Ok(format!("{function}() got an unexpected keyword argument '{name}'{advice}"))
}

/// A value of the right type that cannot be used is a `gcn.Error`.
fn with_keyword(py: Python, error: PyErr, function: &str, name: &str) -> PyErr {
    let message = format!("{function}() argument '{name}': {}", error.value(py));
    if error.is_instance_of::<PyTypeError>(py) {
        PyTypeError::new_err(message)
    } else if error.is_instance_of::<PyValueError>(py) || error.is_instance_of::<PyOverflowError>(py) {
        refusal(py, message)
    } else {
        error
    }
}
