//! Code objects to facts, listings and source.

pub mod disassemble;
pub mod dump;
pub mod instructions;

use crate::open::open_one;
use crate::{Diagnostic, Error, Output};
use gcn_container::{Format, Part};
use gcn_inspect::{KernelReport, Mix, Patterns, TargetOptions};
use gcn_object::{DEFAULT_UNPACK_LIMIT, FileKind, Object};
use std::borrow::Cow;

/// One AMD GPU ELF file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CodeObject<'a> {
    /// Its place in the list of `gcn-objdump`, which counts bitcode too.
    pub index: usize,
    /// The file: borrowed from the input, unless it was compressed there.
    pub bytes: Cow<'a, [u8]>,
    /// Such as `gfx90a:xnack-`, if the processor is a known one.
    pub target: Option<String>,
    /// From 1 to 6. Objects for PAL and Mesa have none.
    pub version: Option<u8>,
    /// Whether it can be loaded, rather than linked.
    pub is_linked: bool,
    /// In the order of their code.
    pub kernels: Vec<Kernel>,
}

/// A kernel and what it needs to run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// Its symbol, without `.kd`.
    pub name: String,
    /// The size of its code.
    pub code_bytes: u64,
    /// 32 or 64.
    pub wavefront_size: u32,
    /// Vector registers.
    pub vgprs: u32,
    /// Accumulation registers.
    pub agprs: u32,
    /// Scalar registers.
    pub sgprs: u32,
    /// Local data share per workgroup.
    pub lds_bytes: u32,
    /// Scratch memory per work-item.
    pub scratch_bytes: u32,
    /// The size of its argument block.
    pub kernarg_bytes: u64,
    /// The waves that one SIMD can hold.
    pub occupancy: u32,
    /// As its metadata gives them, hidden ones included.
    pub arguments: Vec<Argument>,
}

/// One argument of a [`Kernel`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    /// Its name in the source, if that was kept.
    pub name: Option<String>,
    /// The metadata's value kind, such as `global_buffer`.
    pub kind: Option<String>,
    /// Its place in the argument block.
    pub offset: u64,
    /// In bytes.
    pub size: u64,
}

/// Describes each code object in a file: a bare one, or those in an archive, a bundle, a kpack archive or a host ELF or
/// PE file.
pub fn inspect(file: &[u8]) -> Result<Vec<CodeObject<'_>>, Error> {
    let mut found = Vec::new();
    each_entry(file, DEFAULT_UNPACK_LIMIT, |Payload { index, bytes, .. }| {
        if Format::of(bytes) == Some(Format::CodeObject) {
            let in_file = file.element_offset(&bytes[0]).map(|start| file[start..][..bytes.len()].into());
            found.push(CodeObject { index, ..describe(in_file.unwrap_or_else(|| bytes.to_vec().into()))? });
        }
        Ok(())
    })?;
    Ok(found)
}

/// A payload that is not empty.
pub(crate) struct Payload<'a, 'e> {
    /// As `gcn-objdump` lists it.
    pub index: usize,
    pub part: &'e Part<'a>,
    /// Among the entries of its part.
    pub position: usize,
    pub bytes: &'e [u8],
}

pub(crate) fn each_entry<'a>(
    file: &'a [u8],
    limit: u64,
    mut visit: impl FnMut(Payload<'a, '_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut index = 0;
    for part in &gcn_container::parts(file, limit).map_err(Error::one)? {
        let unpacked = part.unpack(limit).map_err(Error::one)?;
        for (position, entry) in
            unpacked.entries().map_err(Error::one)?.iter().enumerate().filter(|(_, it)| !it.bytes.is_empty())
        {
            if let Some(damage) = entry.damage() {
                return Err(Error::one(format_args!("code object {index}: {damage}")));
            }
            visit(Payload { index, part, position, bytes: entry.bytes })?;
            index += 1;
        }
    }
    Ok(())
}

pub(crate) fn describe(bytes: Cow<[u8]>) -> Result<CodeObject, Error> {
    let object = Object::parse_outline(&bytes).map_err(Error::one)?;
    let opened = gcn_inspect::CodeObject::open(&bytes, &TargetOptions::default()).map_err(Error::one)?;
    Ok(CodeObject {
        index: 0,
        target: object.loader_target().map(|target| target.to_string()),
        version: object.version().map(|version| version.number()),
        is_linked: object.header.kind != FileKind::Relocatable,
        kernels: opened.kernel_reports(&Patterns::default(), Mix::Never).into_iter().map(kernel).collect(),
        bytes,
    })
}

fn kernel(report: KernelReport) -> Kernel {
    let argument = |gcn_inspect::Argument { name, kind, offset, size, .. }| Argument { name, kind, offset, size };
    Kernel {
        name: report.name,
        code_bytes: report.code_bytes,
        wavefront_size: report.wavefront_size,
        vgprs: report.vgprs,
        agprs: report.agprs,
        sgprs: report.sgprs,
        lds_bytes: report.lds_bytes,
        scratch_bytes: report.scratch_bytes,
        kernarg_bytes: report.kernarg_bytes,
        occupancy: report.occupancy,
        arguments: report.arguments.into_iter().map(argument).collect(),
    }
}

/// Source that assembles and links back to this one code object, as from `gcn-objdump --emit-asm`.
/// The warnings name what it has lost.
///
/// ```
/// # use gcn_toolchain::{AssembleOptions, build, recover_source};
/// let original = build("again: s_sleep 1\ns_branch again", &AssembleOptions::for_target("gfx1030"))?.bytes;
/// let source = String::from_utf8(recover_source(&original)?.bytes).unwrap();
/// let patched = build(source.replace("s_sleep 1", "s_sleep 2"), &AssembleOptions::default())?.bytes;
/// assert!(String::from_utf8(recover_source(&patched)?.bytes).unwrap().contains("s_sleep 2"));
/// # Ok::<(), gcn_toolchain::Error>(())
/// ```
pub fn recover_source(code_object: &[u8]) -> Result<Output, Error> {
    let source = open_one(code_object)?.recover_source().map_err(Error::one)?;
    Ok(Output { bytes: source.text, warnings: source.warnings.into_iter().map(Diagnostic::warning).collect() })
}
