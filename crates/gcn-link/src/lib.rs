//! Internal to `gcn-toolchain`. The linker: objects and archives to a loadable code object.
//!
//! Nothing here can be tried on a GPU, so the loaded image is made to be lld's, address for address.
//! That is why the order of symbols, sections and table entries is never left to chance.
//!
//! Each folder uses only those before it: `program`, `sections`, `selection`, `layout`, `output`.

mod bundle;
mod errors;
mod layout;
mod options;
mod output;
mod program;
mod sections;
mod selection;

pub use bundle::bundle;
pub use options::{BuildId, Discard, HashStyle, LinkInput, LinkOptions, OutputKind, Symbolic};

use errors::{Errors, fail_if_any};
use gcn_diagnostic::{Diagnostic, Severity};
use gcn_object::{CodeObjectVersion, FileKind, Header};
use layout::Layout;
use options::Shape;
use output::dynamic::DynamicTables;
use output::image::Image;
use output::{build_id, loader, map, retain, symtab};
use program::{pins, resolve, target};
use sections::gather;
use selection::{liveness, provided, scan};

#[derive(Debug)]
pub struct Linked {
    pub bytes: Vec<u8>,
    pub warnings: Vec<Diagnostic>,
    /// The link map, if it was asked for.
    pub map: Option<String>,
}

/// A failure has the warnings so far, and every error of the phase that failed.
pub fn link(inputs: &[LinkInput], options: &LinkOptions, with_map: bool) -> Result<Linked, Vec<Diagnostic>> {
    let mut warnings = Vec::new();
    match run_phases(inputs, options, with_map, &mut warnings) {
        Ok((bytes, map)) => Ok(Linked { bytes, warnings, map }),
        Err(Errors(errors)) => Err([warnings, errors].concat()),
    }
}

fn run_phases(
    inputs: &[LinkInput],
    options: &LinkOptions,
    with_map: bool,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(Vec<u8>, Option<String>), Errors> {
    options.validate().map_err(|error| error.to_string())?;
    let mut program = resolve::load(inputs, options)?;
    let hash_style = match pins::Pins::of(&program).hash_style() {
        Some(pinned) if options.hash_style == HashStyle::default() => pinned,
        _ => options.hash_style,
    };
    let force = options.force || program.is_recovered();
    let options = &LinkOptions { hash_style, force, ..options.clone() };
    let (header, version) = target::merge(&program)?;
    let shape = match version {
        _ if options.kind == OutputKind::Relocatable => Shape::Relocatable,
        Some(CodeObjectVersion::V1) => Shape::Segmented,
        _ => Shape::Dynamic,
    };
    provided::add_sections(&mut program, shape);
    let imports = options.gc_sections.then(|| liveness::collect_garbage(&mut program, options));
    provided::define_symbols(&mut program, shape);
    if let Some(imports) = &imports {
        liveness::keep_only_imports(&mut program, imports);
    }
    if shape == Shape::Dynamic && !options.is_shared() {
        liveness::mark_idle_imports(&mut program);
    }
    let needs = scan::scan(&program, options, shape, warnings)?;

    let mut sections = gather::gather(&program, shape)?;
    build_id::add_section(&mut sections, options, version);
    let tables = (shape == Shape::Dynamic).then(|| DynamicTables::new(&program, options, needs, &mut sections));
    let layout = Layout::new(&program, options, shape, sections)?;

    let symbols = symtab::build(&program, options, &layout);
    let mut image = Image::new(&program, options, &layout, tables.as_ref());
    if shape != Shape::Dynamic {
        retain::keep_relocations(&mut image, &symbols)?;
    }
    image.object.header = Header { kind: file_kind(options, shape), entry: image.entry(warnings), ..header };
    let is_for_loader = shape != Shape::Relocatable && version.is_some();
    let objections = if is_for_loader { loader::objections(&image, &symbols) } else { Vec::new() };
    image.object.symbols = symbols.list;
    let map = with_map.then(|| map::describe(&program, &layout, &image.object));
    if options.strip_all && shape == Shape::Dynamic {
        image.object.symbols.retain(|symbol| is_for_loader && loader::is_registered(symbol, shape));
    }
    let bytes = image.write()?;
    let (errors, others): (Vec<_>, Vec<_>) = objections.into_iter().partition(|it| it.severity == Severity::Error);
    warnings.extend(others);
    fail_if_any(errors).map(|()| (bytes, map))
}

fn file_kind(options: &LinkOptions, shape: Shape) -> FileKind {
    match (shape, options.kind) {
        (Shape::Relocatable, _) => FileKind::Relocatable,
        (Shape::Segmented, OutputKind::CodeObject) => FileKind::Executable,
        _ => FileKind::Shared,
    }
}
