//! The handle that holds the options.

use crate::pointers::{BadArgument, slice, text};
use crate::result::gcn_status;
use gcn_toolchain::{
    AssembleOptions, BundleOptions, CheckOptions, DumpOptions, LinkOptions, OutputKind, ProvidedFiles, ReplaceOptions,
    catch_panic,
};
use std::borrow::Cow;
use std::ffi::{c_char, c_int, c_void};
use std::num::NonZeroUsize;

/// The options of all jobs. Each job uses those that concern it.
#[derive(Clone, Default)]
pub struct gcn_options {
    pub(crate) assemble: AssembleOptions,
    pub(crate) provided: ProvidedFiles,
    pub(crate) check: CheckOptions,
    pub(crate) link: LinkOptions,
    pub(crate) bundle: BundleOptions,
    pub(crate) replace: ReplaceOptions,
    pub(crate) dump: DumpOptions,
    is_checked: Option<bool>,
    /// The first setting that was not taken.
    mistake: Option<BadArgument>,
}

/// A function takes an option as an integer, since C can pass any.
macro_rules! numbered {
    ($type:ident: $($name:ident),*) => {
        impl $type {
            fn from_number(number: c_int) -> Result<$type, BadArgument> {
                // Stops the build if a name is missing here.
                let _ = |option| match option { $($type::$name)|* => () };
                let found = [$($type::$name),*].into_iter().find(|&option| option as c_int == number);
                found.ok_or_else(|| BadArgument(format!("{number} is no {}", stringify!($type))))
            }
        }
    };
}

/// The options for gcn_options_set_string. Those that add to a list can be set more than once.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum gcn_string_option {
    /// A target ID such as "gfx90a:xnack-". Without it, a source must name its target. Code is decoded as this,
    /// whatever its file says.
    GCN_TARGET = 1,
    /// A list such as "+wavefrontsize64,-xnack".
    GCN_FEATURES = 2,
    /// Such as "amdgcn-amd-amdpal".
    GCN_TRIPLE = 3,
    /// Whose reading to take where releases of LLVM differ: "llvm-3.8", "llvm-16", "llvm-22" or "llvm-24".
    GCN_SYNTAX = 4,
    /// What diagnostics call a source. One that ends in ".S" goes through the C preprocessor.
    GCN_SOURCE_NAME = 5,
    /// Adds a folder to search for included files, as -I does. Without one, no file is opened.
    GCN_INCLUDE_FOLDER = 6,
    /// Adds a rule whose findings are left out.
    GCN_ALLOW = 7,
    /// Adds a rule that is left out by default, or "strict" or "performance". It implies GCN_CHECK.
    GCN_WARN = 8,
    /// Adds a rule whose findings are errors, or "all". It implies GCN_CHECK.
    GCN_DENY = 9,
    /// Adds a symbol that gcn_link takes from archives and keeps, though nothing refers to it.
    GCN_REQUIRED_SYMBOL = 10,
    /// Adds a pattern for the kernels to disassemble or compare. It can have * and ?.
    GCN_SELECT_KERNEL = 11,
    /// The same for the targets of a container's code objects.
    GCN_SELECT_TARGET = 12,
    /// Adds a refusal of gcn_replace_in that is lifted, such as "workgroup-limit", or "all".
    GCN_ALLOW_CHANGE = 13,
}

numbered!(gcn_string_option: GCN_TARGET, GCN_FEATURES, GCN_TRIPLE, GCN_SYNTAX, GCN_SOURCE_NAME, GCN_INCLUDE_FOLDER,
    GCN_ALLOW, GCN_WARN, GCN_DENY, GCN_REQUIRED_SYMBOL, GCN_SELECT_KERNEL, GCN_SELECT_TARGET, GCN_ALLOW_CHANGE);

/// The options for gcn_options_set_number. A switch is off by default, and on for any number but 0.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum gcn_number_option {
    /// From 1 to 6. Without it, the source decides, or else 6.
    GCN_CODE_OBJECT_VERSION = 101,
    /// A switch: run the C preprocessor first, whatever the source's name.
    GCN_PREPROCESS = 102,
    /// A switch: describe the source's lines in DWARF.
    GCN_DEBUG_INFO = 103,
    /// A switch: report the checker's findings as diagnostics at source lines.
    GCN_CHECK = 104,
    /// A switch: insert the waits and the padding that a source lacks.
    GCN_INSERT_WAITS = 105,
    /// A switch: make a source's warnings errors.
    GCN_FATAL_WARNINGS = 106,
    /// Stop after so many errors; 0 for never. By default 20.
    GCN_ERROR_LIMIT = 107,
    /// How deep macro calls, repeats and includes may nest, as for --max-nesting.
    GCN_MAX_NESTING = 108,
    /// The bytes that macros and repeats may produce, as for --max-expansion.
    GCN_MAX_EXPANSION = 109,
    /// The bytes that a source's sections may hold, as for --max-output.
    GCN_MAX_OUTPUT = 110,
    /// The most threads that a large input may use. By default 1, the caller's.
    GCN_THREADS = 111,
    /// A switch for gcn_link: leave undefined symbols for the loader to find.
    GCN_ALLOW_UNDEFINED = 112,
    /// A switch for gcn_link: make one object, to link later.
    GCN_RELOCATABLE = 113,
    /// A switch for gcn_link: drop sections that nothing reachable refers to.
    GCN_GC_SECTIONS = 114,
    /// A switch for gcn_link: leave out debug sections.
    GCN_STRIP_DEBUG = 115,
    /// A switch for gcn_link: also leave out the symbols that the loader does not read.
    GCN_STRIP_ALL = 116,
    /// A switch for gcn_bundle: compress with zstd.
    GCN_COMPRESS = 117,
    /// The one code object of a container to disassemble, compare or replace.
    GCN_INDEX = 118,
    /// A switch: the input to disassemble or compare is bare machine code for GCN_TARGET.
    GCN_RAW = 119,
    /// A switch: write a listing or a comparison as JSON.
    GCN_JSON = 120,
    /// A switch: show C++ names in a listing or a comparison.
    GCN_DEMANGLE = 121,
    /// The most bytes that a compressed bundle may unpack to when it is disassembled, compared or replaced in.
    GCN_MAX_UNPACKED_SIZE = 122,
}

numbered!(gcn_number_option: GCN_CODE_OBJECT_VERSION, GCN_PREPROCESS, GCN_DEBUG_INFO, GCN_CHECK, GCN_INSERT_WAITS,
    GCN_FATAL_WARNINGS, GCN_ERROR_LIMIT, GCN_MAX_NESTING, GCN_MAX_EXPANSION, GCN_MAX_OUTPUT, GCN_THREADS,
    GCN_ALLOW_UNDEFINED, GCN_RELOCATABLE, GCN_GC_SECTIONS, GCN_STRIP_DEBUG, GCN_STRIP_ALL, GCN_COMPRESS, GCN_INDEX,
    GCN_RAW, GCN_JSON, GCN_DEMANGLE, GCN_MAX_UNPACKED_SIZE);

impl gcn_options {
    /// The defaults for a null pointer.
    pub(crate) unsafe fn read<'a>(pointer: *const gcn_options) -> Result<Cow<'a, gcn_options>, BadArgument> {
        // SAFETY: the caller gives options that have not been freed.
        let options = unsafe { pointer.as_ref() }.map(Cow::Borrowed).unwrap_or_default();
        options.mistake.clone().map_or(Ok(options), Err)
    }

    fn set_string(&mut self, option: gcn_string_option, value: String) -> Result<(), BadArgument> {
        use gcn_string_option::*;
        let gcn_options { assemble, check, dump, .. } = self;
        match option {
            GCN_TARGET => (assemble.target, dump.target) = (Some(value.clone()), Some(value)),
            GCN_FEATURES => (assemble.features, dump.features) = (value.clone(), value),
            GCN_TRIPLE => assemble.triple = Some(value),
            GCN_SYNTAX => {
                assemble.syntax = value.parse().map_err(|why| BadArgument(format!("GCN_SYNTAX: {why}")))?;
                dump.syntax = assemble.syntax;
            }
            GCN_SOURCE_NAME => assemble.name = Some(value),
            GCN_INCLUDE_FOLDER => self.provided.folders.get_or_insert_default().push(value.into()),
            GCN_ALLOW => check.allow.push(value),
            GCN_WARN => check.warn.push(value),
            GCN_DENY => check.deny.push(value),
            GCN_REQUIRED_SYMBOL => self.link.required.push(value),
            GCN_SELECT_KERNEL => dump.kernels.push(value),
            GCN_SELECT_TARGET => dump.targets.push(value),
            GCN_ALLOW_CHANGE => self.replace.allow.push(value),
        }
        Ok(())
    }

    fn set_number(&mut self, option: gcn_number_option, value: u64) -> Result<(), BadArgument> {
        use gcn_number_option::*;
        let gcn_options { assemble, link, dump, replace, .. } = self;
        let out_of_range = || BadArgument(format!("{option:?} cannot be {value}"));
        let (is_on, count) = (value != 0, || usize::try_from(value).map_err(|_| out_of_range()));
        match option {
            GCN_CODE_OBJECT_VERSION => {
                assemble.code_object_version = Some(value.try_into().map_err(|_| out_of_range())?)
            }
            GCN_PREPROCESS => assemble.preprocess = Some(is_on),
            GCN_DEBUG_INFO => assemble.debug_info = is_on,
            GCN_CHECK => self.is_checked = Some(is_on),
            GCN_INSERT_WAITS => assemble.insert_waits = is_on,
            GCN_FATAL_WARNINGS => assemble.fatal_warnings = is_on,
            GCN_ERROR_LIMIT => assemble.error_limit = Some(count()?),
            GCN_MAX_NESTING => assemble.limits.nesting = count()?,
            GCN_MAX_EXPANSION => assemble.limits.expansion = value,
            GCN_MAX_OUTPUT => assemble.limits.output = value,
            GCN_THREADS => {
                assemble.threads = Some(NonZeroUsize::new(count()?).ok_or_else(out_of_range)?);
                dump.threads = assemble.threads;
            }
            GCN_ALLOW_UNDEFINED => link.allow_undefined = is_on,
            GCN_RELOCATABLE => link.kind = if is_on { OutputKind::Relocatable } else { OutputKind::CodeObject },
            GCN_GC_SECTIONS => link.gc_sections = is_on,
            GCN_STRIP_DEBUG => link.strip_debug = is_on,
            GCN_STRIP_ALL => link.strip_all = is_on,
            GCN_COMPRESS => self.bundle.compress = is_on,
            GCN_INDEX => (replace.index, dump.indices) = (Some(count()?), vec![count()?]),
            GCN_RAW => dump.raw = is_on,
            GCN_JSON => dump.json = is_on,
            GCN_DEMANGLE => dump.demangle = is_on,
            GCN_MAX_UNPACKED_SIZE => (replace.max_unpacked_size, dump.max_unpacked_size) = (Some(value), Some(value)),
        }
        Ok(())
    }

    /// With the rules in their places.
    pub(crate) fn for_source(&self) -> AssembleOptions {
        let (mut options, rules) = (self.assemble.clone(), &self.check);
        options.allow = rules.allow.clone();
        let is_checked = self.is_checked.unwrap_or(!rules.warn.is_empty() || !rules.deny.is_empty());
        options.check = is_checked.then(|| rules.clone());
        options
    }
}

/// Makes a change, or keeps why it cannot be made.
unsafe fn change(
    options: *mut gcn_options,
    make: impl FnOnce(&mut gcn_options) -> Result<(), BadArgument>,
) -> gcn_status {
    // SAFETY: the caller gives options that have not been freed, and that no other thread uses.
    let Some(options) = (unsafe { options.as_mut() }) else { return gcn_status::GCN_ERROR_ARGUMENT };
    let (status, mistake) = match catch_panic(|| make(options)) {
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
            let option = gcn_string_option::from_number(option)?;
            options.set_string(option, text(value, &format!("the value of {option:?}"))?.to_owned())
        })
    }
}

/// Sets a gcn_number_option.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_options_set_number(options: *mut gcn_options, option: c_int, value: u64) -> gcn_status {
    unsafe { change(options, |options| options.set_number(gcn_number_option::from_number(option)?, value)) }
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
            options.assemble.define_symbol(text(name, "a symbol's name")?, value);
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
            options.assemble.define_float_symbol(text(name, "a symbol's name")?, value);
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
            let (name, value) = (text(name, "a macro's name")?, text(value, "a macro's text")?);
            define(&mut options.assemble.defines, name, Some(value.to_owned()));
            Ok(())
        })
    }
}

fn define<T>(definitions: &mut Vec<(String, T)>, name: &str, value: T) {
    match definitions.iter_mut().find(|known| known.0 == name) {
        Some(known) => known.1 = value,
        None => definitions.push((name.to_owned(), value)),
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
            options.provided.files.insert(name.to_owned(), data.to_vec());
            Ok(())
        })
    }
}
