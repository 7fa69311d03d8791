//! The library's functions. Each passes on the caller's promise that its pointers are valid.

use crate::constants::JobOptions;
use crate::options::gcn_options;
use crate::pointers::{BadArgument, gcn_input, slice};
use crate::result::{Failure, Product, gcn_result};
use gcn_toolchain::{self as library, AssembleOptions, Assembly, Dump, Error, LinkInput, Output, Verdict};
use std::ffi::{c_char, c_void};

/// What diagnostics call a file that has no name.
const NAME: &str = "<input>";

unsafe fn with_file<'a>(
    data: *const c_void,
    size: usize,
    options: *const gcn_options,
    job: impl FnOnce(&'a [u8], &JobOptions) -> Result<Product<'a>, Error>,
) -> *mut gcn_result {
    gcn_result::of(|| unsafe { Ok(job(slice(data.cast(), size, "the input")?, &*gcn_options::read(options)?)?) })
}

unsafe fn with_source(
    source: *const c_char,
    size: usize,
    options: *const gcn_options,
    finish: fn(Assembly, &AssembleOptions) -> Result<Output, Error>,
) -> *mut gcn_result {
    let job = |source, all: &JobOptions| {
        let options = all.assemble.resolve();
        finish(Assembly::new(source, &options, &mut all.assemble.provided.includes(&options)), &options)
            .map(Product::from)
    };
    unsafe { with_file(source.cast(), size, options, job) }
}

unsafe fn with_inputs(
    inputs: *const gcn_input,
    count: usize,
    options: *const gcn_options,
    job: fn(&[LinkInput], &JobOptions) -> Result<Output, Error>,
) -> *mut gcn_result {
    gcn_result::of(|| unsafe {
        let inputs = slice(inputs, count, "the list of inputs")?;
        let names: Vec<_> = (0..count).map(|index| format!("<input {index}>")).collect();
        let inputs = inputs.iter().zip(&names).map(|(input, name)| input.read(name)).collect::<Result<Vec<_>, _>>()?;
        Ok(job(&inputs, &*gcn_options::read(options)?)?.into())
    })
}

unsafe fn with_pair(
    [old, new]: [*const gcn_input; 2],
    options: *const gcn_options,
    job: fn(LinkInput, LinkInput, &JobOptions) -> Result<Product<'static>, Error>,
) -> *mut gcn_result {
    let read = |input: *const gcn_input, name| -> Result<LinkInput, Failure> {
        unsafe { Ok(input.as_ref().ok_or_else(|| BadArgument("an input is NULL".into()))?.read(name)?) }
    };
    gcn_result::of(|| Ok(job(read(old, "<old>")?, read(new, "<new>")?, &*unsafe { gcn_options::read(options) }?)?))
}

fn printed(dump: Dump) -> Result<Product<'static>, Error> {
    let Dump { output, diagnostics, verdict, .. } = dump.into_result()?;
    Ok(Product { bytes: Some(output), diagnostics, differs: verdict == Verdict::Findings, ..Product::default() })
}

/// The version of the library, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn gcn_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Assembles and links a source of `size` bytes, which needs no zero. The data is ready for hipModuleLoadData.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_build(source: *const c_char, size: usize, options: *const gcn_options) -> *mut gcn_result {
    unsafe { with_source(source, size, options, Assembly::into_code_object) }
}

/// Assembles a source. The data is an object for gcn_link.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_assemble(
    source: *const c_char,
    size: usize,
    options: *const gcn_options,
) -> *mut gcn_result {
    unsafe { with_source(source, size, options, |assembly, _| assembly.into_output()) }
}

/// Links objects, and the members that they need from archives. The data is a loadable code object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_link(
    inputs: *const gcn_input,
    count: usize,
    options: *const gcn_options,
) -> *mut gcn_result {
    unsafe { with_inputs(inputs, count, options, |inputs, options| library::link(inputs, &options.link.resolve())) }
}

/// Packs code objects for different targets. The data is an offload bundle, from which HIP picks one for its device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_bundle(
    inputs: *const gcn_input,
    count: usize,
    options: *const gcn_options,
) -> *mut gcn_result {
    unsafe { with_inputs(inputs, count, options, |inputs, options| library::bundle(inputs, &options.bundle)) }
}

/// Describes each code object in a file: a bare one, or those in an archive, a bundle or a host library.
/// gcn_result_code_object gives them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_inspect(data: *const c_void, size: usize, options: *const gcn_options) -> *mut gcn_result {
    let job = |file, _: &_| Ok(Product { code_objects: library::inspect(file)?, ..Product::default() });
    unsafe { with_file(data, size, options, job) }
}

/// Lists any file that gcn_inspect takes, or bare machine code. The data is the text of gcn-objdump -d.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_disassemble(
    data: *const c_void,
    size: usize,
    options: *const gcn_options,
) -> *mut gcn_result {
    let job = |file, options: &JobOptions| {
        let mut options = options.dump.clone();
        options.views.disassembly = true;
        printed(library::dump(NAME, file, &options))
    };
    unsafe { with_file(data, size, options, job) }
}

/// The data is source that builds back to this one code object. The warnings name what it has lost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_recover_source(
    data: *const c_void,
    size: usize,
    options: *const gcn_options,
) -> *mut gcn_result {
    unsafe { with_file(data, size, options, |file, _| library::recover_source(file).map(Product::from)) }
}

/// Looks for missing waits, hazards and wrong declarations in one code object. gcn_result_finding gives them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_check(data: *const c_void, size: usize, options: *const gcn_options) -> *mut gcn_result {
    let job = |file, options: &JobOptions| {
        Ok(Product { findings: library::check(file, &options.assemble.rules)?, ..Product::default() })
    };
    unsafe { with_file(data, size, options, job) }
}

/// The data is a copy of a bundle, an archive or a host library, with `code_object` in place of its original. It must
/// have the old one's kernels, with their arguments, and its variables. Its target and kernels choose, or GCN_INDEX.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_replace_in(
    file: *const gcn_input,
    code_object: *const gcn_input,
    options: *const gcn_options,
) -> *mut gcn_result {
    unsafe {
        with_pair([file, code_object], options, |file, new, options| {
            let bytes = library::replace_in(file, new, &options.replace)?.to_vec();
            Ok(Product { bytes: Some(bytes), ..Product::default() })
        })
    }
}

/// Compares two code objects or containers. The data is the text of gcn-objdump --diff; see gcn_result_differs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcn_diff(
    before: *const gcn_input,
    after: *const gcn_input,
    options: *const gcn_options,
) -> *mut gcn_result {
    unsafe { with_pair([before, after], options, |old, new, options| printed(library::diff(old, new, &options.dump))) }
}
