//! Objects to a code object, and code objects to a bundle.

mod interface;
mod replace;

pub use replace::{ReplaceOptions, Replaced, replace_in};

use crate::{Error, LinkInput, LinkOptions, Output};
use gcn_container::{Format, archive};
use gcn_link::Linked;
use gcn_options::Options;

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
    let Linked { bytes, warnings, .. } =
        gcn_link::link(inputs, options, false).map_err(|diagnostics| Error { diagnostics })?;
    Ok(Output { bytes, warnings })
}

/// As [`link`], with the text of `gcn-ld -Map`: where each section and symbol went.
pub fn link_with_map(inputs: &[LinkInput], options: &LinkOptions) -> Result<(Output, String), Error> {
    let Linked { bytes, warnings, map } =
        gcn_link::link(inputs, options, true).map_err(|diagnostics| Error { diagnostics })?;
    Ok((Output { bytes, warnings }, map.unwrap_or_default()))
}

/// The paths that a thin archive holds in place of its members, relative to its own folder, or `None` for any other
/// file. Link those files [on demand](LinkInput::on_demand).
pub fn thin_archive_members(file: &[u8]) -> Result<Option<Vec<String>>, Error> {
    if Format::of(file) != Some(Format::ThinArchive) {
        return Ok(None);
    }
    let members = archive::members(file).map_err(Error::one)?;
    Ok(Some(members.into_iter().map(|member| member.name.into_owned()).collect()))
}

/// How to bundle.
#[derive(Clone, Debug, Default, Options)]
#[option(of = Bundle)]
#[non_exhaustive]
pub struct BundleOptions {
    /// Compress the bundle with zstd.
    #[option(c = 117)]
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
    let bytes = gcn_link::bundle(inputs, options.compress).map_err(|diagnostics| Error { diagnostics })?;
    Ok(Output { bytes, warnings: Vec::new() })
}
