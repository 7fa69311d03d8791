//! Source to object.

use crate::{CheckOptions, Error, Limits, LinkInput, LinkOptions, Output, Syntax, link};
use gcn_isa::TargetId;
use gcn_object::CodeObjectVersion;
use std::io;
use std::num::NonZeroUsize;

/// How to assemble. The defaults are those of `gcn-as`, but for `threads`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AssembleOptions {
    /// A target ID such as `gfx90a:xnack-`. Without it, the source must name its target.
    pub target: Option<String>,
    /// A list such as `+wavefrontsize64,-xnack`, as for `--mattr`.
    pub features: String,
    /// Such as `amdgcn-amd-amdpal`. Without it, the source decides, or else `amdgcn-amd-amdhsa`.
    pub triple: Option<String>,
    /// From 1 to 6. Without it, the source decides, or else 6.
    pub code_object_version: Option<u8>,
    /// Whose reading to take where releases of LLVM differ.
    pub syntax: Syntax,
    /// Symbols to define before the first line, as with `--defsym`.
    pub symbols: Vec<(String, i64)>,
    /// Describe the source's lines in DWARF.
    pub debug_info: bool,
    /// What diagnostics, debug information and an include resolver call the source. Without it, `<source>`.
    pub name: Option<String>,
    /// Stop after this many errors; 0 for never. Without it, 20.
    pub error_limit: Option<usize>,
    /// Check the code as `gcn-as --check` does. Findings become warnings, or errors where they are denied.
    pub check: Option<CheckOptions>,
    /// Where a runaway source is stopped.
    ///
    /// ```
    /// # use gcn_toolchain::{AssembleOptions, assemble};
    /// let mut options = AssembleOptions::for_target("gfx942");
    /// options.limits.output = 4096;
    /// assert!(assemble(".zero 4096", &options).is_ok());
    /// assert!(assemble(".zero 4097", &options).unwrap_err().to_string().contains("--max-output"));
    /// ```
    pub limits: Limits,
    /// The most threads that a large source may use. Without it, only the caller's.
    pub threads: Option<NonZeroUsize>,
}

impl AssembleOptions {
    /// The defaults, for a target ID such as `gfx90a:xnack-`.
    pub fn for_target(target: impl Into<String>) -> AssembleOptions {
        AssembleOptions { target: Some(target.into()), ..AssembleOptions::default() }
    }

    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("<source>")
    }

    fn for_assembler(&self) -> Result<gcn_asm::Options, Error> {
        let version = |number: u8| {
            let unknown = || Error::one(format_args!("there is no code object version {number}; they go from 1 to 6"));
            CodeObjectVersion::from_number(number.into()).ok_or_else(unknown)
        };
        Ok(gcn_asm::Options {
            target: parse_target(self.target.as_deref())?,
            features: self.features.clone(),
            triple: self.triple.as_deref().map(str::parse).transpose().map_err(Error::one)?,
            code_object_version: self.code_object_version.map(version).transpose()?,
            syntax: self.syntax,
            symbols: self.symbols.clone(),
            debug: self.debug_info,
            error_limit: self.error_limit,
            limits: self.limits,
            threads: self.threads.or(Some(NonZeroUsize::MIN)),
            ..gcn_asm::Options::default()
        })
    }
}

pub(crate) fn parse_target(target: Option<&str>) -> Result<Option<TargetId>, Error> {
    target.map(str::parse).transpose().map_err(Error::one)
}

/// An include resolver's answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IncludedFile {
    /// What diagnostics call it, and what the resolver is told when this file includes another.
    pub name: String,
    /// Its bytes.
    pub contents: Vec<u8>,
}

impl IncludedFile {
    /// A file with this name and these contents.
    pub fn new(name: impl Into<String>, contents: impl Into<Vec<u8>>) -> IncludedFile {
        IncludedFile { name: name.into(), contents: contents.into() }
    }
}

struct Resolver<F>(F);

impl<F: FnMut(&str, &str) -> io::Result<IncludedFile>> gcn_asm::Includes for Resolver<F> {
    fn read(&mut self, name: &str, from: &str) -> io::Result<gcn_asm::IncludedFile> {
        (self.0)(name, from).map(|IncludedFile { name, contents }| gcn_asm::IncludedFile { name, contents })
    }
}

/// Assembles source to a relocatable object. `.include` and `.incbin` find nothing.
pub fn assemble(source: impl AsRef<[u8]>, options: &AssembleOptions) -> Result<Output, Error> {
    run(source.as_ref(), options, &mut gcn_asm::NoIncludes)
}

/// As [`assemble`], with `.include` and `.incbin` answered by `resolve`.
/// It gets the name as written, and the name of the file that has the directive.
///
/// ```
/// # use gcn_toolchain::{AssembleOptions, IncludedFile, assemble, assemble_with_includes};
/// let options = AssembleOptions::for_target("gfx942");
/// let object = assemble_with_includes(".include \"end.inc\"", &options, |name, _from| match name {
///     "end.inc" => Ok(IncludedFile::new(name, "s_endpgm")),
///     _ => Err(std::io::ErrorKind::NotFound.into()),
/// })?;
/// assert_eq!(object, assemble("s_endpgm", &options)?);
/// # Ok::<(), gcn_toolchain::Error>(())
/// ```
pub fn assemble_with_includes(
    source: impl AsRef<[u8]>,
    options: &AssembleOptions,
    resolve: impl FnMut(&str, &str) -> io::Result<IncludedFile>,
) -> Result<Output, Error> {
    run(source.as_ref(), options, &mut Resolver(resolve))
}

fn run(text: &[u8], options: &AssembleOptions, includes: &mut dyn gcn_asm::Includes) -> Result<Output, Error> {
    let source = gcn_asm::Source { name: options.name(), text };
    let (policy, options) = (options.check.as_ref().map(CheckOptions::policy).transpose()?, options.for_assembler()?);
    let assembly = gcn_inspect::assemble_and_check(source, &options, includes, policy.as_ref());
    let diagnostics = assembly.diagnostics;
    match assembly.object {
        Some(bytes) => Ok(Output { bytes, warnings: diagnostics }),
        None => Err(Error { diagnostics }),
    }
}

/// Source to a loadable code object: [`assemble`], then [`link`] with its defaults.
pub fn build(source: impl AsRef<[u8]>, options: &AssembleOptions) -> Result<Output, Error> {
    let object = assemble(source, options)?;
    match link(&[LinkInput::new(options.name(), &object.bytes)], &LinkOptions::default()) {
        Ok(linked) => Ok(Output { bytes: linked.bytes, warnings: [object.warnings, linked.warnings].concat() }),
        Err(error) => Err(Error { diagnostics: [object.warnings, error.diagnostics].concat() }),
    }
}
