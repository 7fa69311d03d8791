//! What C passes, as Rust values. A pointer that is not null must be valid for as long as the value is used.

use gcn_toolchain::{Diagnostic, Error, LinkInput};
use std::ffi::{CStr, c_char, c_void};

/// A file in memory.
#[repr(C)]
pub struct gcn_input {
    /// What diagnostics call it, or NULL.
    pub name: *const c_char,
    pub data: *const c_void,
    pub size: usize,
}

/// A mistake in the call itself.
#[derive(Clone)]
pub(crate) struct BadArgument(pub String);

impl From<BadArgument> for Error {
    fn from(BadArgument(message): BadArgument) -> Error {
        Diagnostic::error(message).into()
    }
}

/// `what` names the argument in an error.
pub(crate) unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Result<&'a str, BadArgument> {
    if pointer.is_null() {
        return Err(BadArgument(format!("{what} is NULL")));
    }
    // SAFETY: the caller gives a string that ends in a zero.
    unsafe { CStr::from_ptr(pointer) }.to_str().map_err(|_| BadArgument(format!("{what} is not UTF-8")))
}

/// A null pointer is an empty slice if `count` is 0, as the `data()` of an empty vector can be.
pub(crate) unsafe fn slice<'a, T>(pointer: *const T, count: usize, what: &str) -> Result<&'a [T], BadArgument> {
    match count {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err(BadArgument(format!("{what} is NULL"))),
        _ if count > isize::MAX as usize / size_of::<T>() => {
            Err(BadArgument(format!("the size of {what} is too large")))
        }
        // SAFETY: the caller gives so many values.
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer, count) }),
    }
}

impl gcn_input {
    pub(crate) unsafe fn read<'a>(&self, default_name: &'a str) -> Result<LinkInput<'a>, BadArgument> {
        // SAFETY: the caller gives valid fields.
        unsafe {
            let name = if self.name.is_null() { default_name } else { text(self.name, "an input's name")? };
            Ok(LinkInput::new(name, slice(self.data.cast(), self.size, &format!("the data of {name}"))?))
        }
    }
}
