//! Internal to `gcn-toolchain`. The linker: objects and archives to a loadable code object.
//!
//! Nothing here can be tried on a GPU, so the loaded image is made to be lld's, address for address.
//! That is why the order of symbols, sections and table entries is never left to chance.

mod build_id;
mod bundle;
mod dynamic;
mod frames;
mod gather;
mod image;
mod intake;
mod layout;
mod liveness;
mod loader;
mod map;
mod options;
mod pins;
mod pool;
mod program;
mod provided;
mod resolve;
mod retain;
mod scan;
mod segments;
mod symtab;
mod target;

pub use bundle::bundle;
pub use options::*;

use dynamic::DynamicTables;
use gcn_object::{CodeObjectVersion, FileKind, Header};
use image::Image;
use layout::Layout;

/// An object or an archive.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
    /// Whether it, or each member, is linked only if it defines a symbol that is needed. Usual for archives.
    pub on_demand: bool,
}

#[derive(Debug)]
pub struct Linked {
    pub bytes: Vec<u8>,
    pub warnings: Vec<String>,
    /// The link map, if [`Options::map`] asked for it.
    pub map: Option<String>,
}

/// Every error of the phase that failed. Each message names its file.
#[derive(Debug)]
pub struct Errors(pub Vec<String>);

impl From<String> for Errors {
    fn from(message: String) -> Errors {
        Errors(vec![message])
    }
}

fn fail_if_any(errors: Vec<String>) -> Result<(), Errors> {
    if errors.is_empty() { Ok(()) } else { Err(Errors(errors)) }
}

/// The three shapes of output.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// `-r`: an object again.
    Relocatable,
    /// Code object v1: separately loaded segments, with static relocations that the loader applies.
    Segmented,
    /// Code object v2 and later: one block, with dynamic tables.
    Dynamic,
}

pub fn link(inputs: &[Input], options: &Options) -> Result<Linked, Errors> {
    let mut warnings = Vec::new();
    let mut program = resolve::load(inputs, options)?;
    let hash_style = pins::Pins::of(&program).hash_style().filter(|_| options.hash_style == HashStyle::default());
    let options = &Options { hash_style: hash_style.unwrap_or(options.hash_style), ..options.clone() };
    let (header, version) = target::merge(&program)?;
    let shape = match version {
        _ if options.kind == OutputKind::Relocatable => Shape::Relocatable,
        Some(CodeObjectVersion::V1) => Shape::Segmented,
        _ => Shape::Dynamic,
    };
    provided::add_sections(&mut program, shape);
    let imports = options.gc_sections.then(|| liveness::collect_garbage(&mut program, options));
    provided::define_symbols(&mut program, shape);
    imports.inspect(|imports| liveness::keep_only_imports(&mut program, imports));
    let needs = scan::scan(&program, options, shape, &mut warnings)?;

    let mut sections = gather::gather(&program, shape)?;
    sections.extend(build_id::section(options));
    let tables = (shape == Shape::Dynamic).then(|| DynamicTables::new(&program, options, needs, &mut sections));
    let layout = Layout::new(&program, options, shape, sections)?;

    let symbols = symtab::build(&program, options, &layout);
    let mut image = Image::new(&program, options, &layout, tables.as_ref());
    if shape != Shape::Dynamic {
        retain::keep_relocations(&mut image, &symbols)?;
    }
    image.object.header = Header { kind: file_kind(options, shape), entry: image.entry(&mut warnings), ..header };
    image.object.symbols = symbols.list;
    let map = options.map.then(|| map::describe(&program, &layout, &image.object));
    if shape != Shape::Relocatable && version.is_some() {
        loader::warn(&image, &mut warnings);
    }
    Ok(Linked { bytes: image.write()?, warnings, map })
}

fn file_kind(options: &Options, shape: Shape) -> FileKind {
    match (shape, options.kind) {
        (Shape::Relocatable, _) => FileKind::Relocatable,
        (Shape::Segmented, OutputKind::CodeObject) => FileKind::Executable,
        _ => FileKind::Shared,
    }
}
