//! Objects to a code object, and code objects to a bundle.

use crate::{Diagnostic, Error, Output};
use gcn_link::{Errors, Strip, UndefinedPolicy};
use gcn_object::container::Format;

/// An object or an archive to link, or a code object to bundle.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LinkInput<'a> {
    /// What diagnostics call it.
    pub name: &'a str,
    /// Its contents.
    pub bytes: &'a [u8],
}

impl<'a> LinkInput<'a> {
    /// An input with this name and these contents.
    pub fn new(name: &'a str, bytes: &'a [u8]) -> LinkInput<'a> {
        LinkInput { name, bytes }
    }
}

fn for_linker<'a>(inputs: &[LinkInput<'a>]) -> Vec<gcn_link::Input<'a>> {
    let is_archive = |bytes| Format::of(bytes) == Some(Format::Archive);
    inputs
        .iter()
        .map(|&LinkInput { name, bytes }| gcn_link::Input { name, bytes, on_demand: is_archive(bytes) })
        .collect()
}

/// How to link.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LinkOptions {
    /// Leave undefined symbols for the loader to find in other code objects. Otherwise they are errors.
    pub allow_undefined: bool,
    /// Drop sections that nothing reachable refers to.
    pub gc_sections: bool,
    /// Leave out debug sections.
    pub strip_debug: bool,
}

/// Links objects, and the members that they need from archives, into a loadable code object.
///
/// ```
/// # use gcn_toolchain::{AssembleOptions, LinkInput, LinkOptions, assemble, link};
/// let options = AssembleOptions::for_target("gfx90a");
/// let user = assemble(".data\n.quad table", &options)?.bytes;
/// let table = assemble(".rodata\n.globl table\n.hidden table\ntable: .long 1, 2, 3", &options)?.bytes;
/// let inputs = [LinkInput::new("user.o", &user), LinkInput::new("table.o", &table)];
///
/// assert!(link(&inputs, &LinkOptions::default())?.warnings.is_empty());
/// assert!(link(&inputs[..1], &LinkOptions::default()).unwrap_err().to_string().contains("`table`"));
/// # Ok::<(), gcn_toolchain::Error>(())
/// ```
pub fn link(inputs: &[LinkInput], options: &LinkOptions) -> Result<Output, Error> {
    let options = gcn_link::Options {
        undefined: Some(if options.allow_undefined { UndefinedPolicy::Allow } else { UndefinedPolicy::Refuse }),
        gc_sections: options.gc_sections,
        strip: if options.strip_debug { Strip::Debug } else { Strip::Nothing },
        ..gcn_link::Options::default()
    };
    let linked = gcn_link::link(&for_linker(inputs), &options).map_err(|Errors(errors)| Error::new(errors))?;
    Ok(Output { bytes: linked.bytes, warnings: linked.warnings.into_iter().map(Diagnostic::warning).collect() })
}

/// How to bundle.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BundleOptions {
    /// Compress the bundle with zstd.
    pub compress: bool,
}

/// Packs code objects for different targets into a clang offload bundle, from which HIP picks one for its device.
///
/// ```
/// # use gcn_toolchain::{AssembleOptions, BundleOptions, LinkInput, build, bundle, inspect};
/// let cdna = build("s_endpgm", &AssembleOptions::for_target("gfx942"))?.bytes;
/// let rdna = build("s_endpgm", &AssembleOptions::for_target("gfx1201"))?.bytes;
/// let both = bundle(&[LinkInput::new("cdna", &cdna), LinkInput::new("rdna", &rdna)], &BundleOptions::default())?;
/// assert_eq!(inspect(&both.bytes)?[1].target.as_deref(), Some("gfx1201"));
/// # Ok::<(), gcn_toolchain::Error>(())
/// ```
pub fn bundle(inputs: &[LinkInput], options: &BundleOptions) -> Result<Output, Error> {
    let bytes = gcn_link::bundle(&for_linker(inputs), options.compress).map_err(|Errors(errors)| Error::new(errors))?;
    Ok(Output { bytes, warnings: Vec::new() })
}
