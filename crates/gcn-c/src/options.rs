//! The handle that holds the options.

use crate::constants::{self, JobOptions, Setter};
use crate::pointers::{BadArgument, slice, text};
use crate::result::gcn_status;
use gcn_toolchain::catch_panic;
use std::borrow::Cow;
use std::ffi::{c_char, c_int, c_void};

/// The options of all jobs. Each job uses those that concern it.
#[derive(Clone, Default)]
pub struct gcn_options {
    jobs: JobOptions,
    /// The first setting that was not taken.
    mistake: Option<BadArgument>,
}

impl gcn_options {
    /// The defaults for a null pointer.
    pub(crate) unsafe fn read<'a>(pointer: *const gcn_options) -> Result<Cow<'a, JobOptions>, BadArgument> {
        // SAFETY: the caller gives options that have not been freed.
        match unsafe { pointer.as_ref() } {
            Some(gcn_options { mistake: Some(mistake), .. }) => Err(mistake.clone()),
            Some(options) => Ok(Cow::Borrowed(&options.jobs)),
            None => Ok(Cow::default()),
        }
    }
}

/// Makes a change, or keeps why it cannot be made.
unsafe fn change(
    options: *mut gcn_options,
    make: impl FnOnce(&mut JobOptions) -> Result<(), BadArgument>,
) -> gcn_status {
    // SAFETY: the caller gives options that have not been freed, and that no other thread uses.
    let Some(options) = (unsafe { options.as_mut() }) else { return gcn_status::GCN_ERROR_ARGUMENT };
    let (status, mistake) = match catch_panic(|| make(&mut options.jobs)) {
        Ok(Ok(())) => return gcn_status::GCN_OK,
        Ok(Err(mistake)) => (gcn_status::GCN_ERROR_ARGUMENT, mistake),
        Err(panic) => (gcn_status::GCN_ERROR_INTERNAL, BadArgument(panic.to_string())),
    };
    options.mistake.get_or_insert(mistake);
    status
}

/// Options with the defaults, to be freed with gcn_options_free. Never NULL.
///
/// After a setting has been refused, every job with these options fails and says why. So the status of each setting
/// need not be tested.
#[unsafe(no_mangle)]
pub extern "C" fn gcn_options_new() -> *mut gcn_options {
    Box::into_raw(Box::default())
}

/// NULL is ignored. Results do not depend on the options that they were made with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_options_free(options: *mut gcn_options) {
    if !options.is_null() {
        // SAFETY: they came from `Box::into_raw`, and the caller gives them up.
        drop(unsafe { Box::from_raw(options) });
    }
}

/// Sets a gcn_string_option.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_options_set_string(
    options: *mut gcn_options,
    option: c_int,
    value: *const c_char,
) -> gcn_status {
    unsafe {
        change(options, |options| {
            for binding in constants::find(option, Setter::String)? {
                binding.set_string(options, text(value, &format!("the value of {}", binding.constant.name))?)?;
            }
            Ok(())
        })
    }
}

/// Sets a gcn_number_option.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_options_set_number(options: *mut gcn_options, option: c_int, value: u64) -> gcn_status {
    unsafe {
        change(options, |options| {
            for binding in constants::find(option, Setter::Number)? {
                binding.set_number(options, value)?;
            }
            Ok(())
        })
    }
}

/// Defines a symbol before a source's first line, as --defsym does. A later value replaces an earlier one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_options_define_symbol(
    options: *mut gcn_options,
    name: *const c_char,
    value: i64,
) -> gcn_status {
    unsafe {
        change(options, |options| {
            options.assemble.options.define_symbol(text(name, "a symbol's name")?, value);
            Ok(())
        })
    }
}

/// The same for a float, as --defsym SCALE=0.125 does. With one that is not finite, assembling fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_options_define_float_symbol(
    options: *mut gcn_options,
    name: *const c_char,
    value: f64,
) -> gcn_status {
    unsafe {
        change(options, |options| {
            options.assemble.options.define_float_symbol(text(name, "a symbol's name")?, value);
            Ok(())
        })
    }
}

/// Defines a macro of the C preprocessor, as -D does. A later text replaces an earlier one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_options_define_macro(
    options: *mut gcn_options,
    name: *const c_char,
    value: *const c_char,
) -> gcn_status {
    unsafe {
        change(options, |options| {
            options.assemble.options.define_macro(text(name, "a macro's name")?, text(value, "a macro's text")?);
            Ok(())
        })
    }
}

/// Copies in a file for .include, .incbin and #include, under its name as a source writes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_options_add_include(
    options: *mut gcn_options,
    name: *const c_char,
    data: *const c_void,
    size: usize,
) -> gcn_status {
    unsafe {
        change(options, |options| {
            let (name, data) = (text(name, "an include's name")?, slice(data.cast(), size, "an include's data")?);
            options.assemble.provided.files.insert(name.to_owned(), data.to_vec());
            Ok(())
        })
    }
}
