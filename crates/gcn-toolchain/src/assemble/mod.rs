//! Source to object: the preprocessor, the assembler with its checks, and the linker, put together.

mod fix;
mod hex;
mod includes;
mod provided;
mod reference;
mod request;

pub use fix::{Fixed, fix};
pub use hex::disassemble_hex;
pub use includes::IncludeFolders;
pub use provided::ProvidedFiles;
pub use reference::{explain, list_targets, parse_float, parse_integer, summarize};
pub use request::AssembleRequest;

use crate::{
    AssembleOptions, Diagnostic, Error, IncludedFile, Includes, LinkInput, LinkOptions, Output, Severity, link,
};
use gcn_options::{NoIncludes, OptionError};
use gcn_preprocess::Definition;
use includes::Recorder;
use std::collections::BTreeMap;
use std::io;

/// All that comes of assembling a source, whether or not that succeeds.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Assembly {
    /// What diagnostics call the source.
    pub name: String,
    /// The relocatable object, unless there was an error.
    pub object: Option<Vec<u8>>,
    /// The errors and warnings, in the order in which they were found.
    pub diagnostics: Vec<Diagnostic>,
    /// What `.print` printed.
    pub printed: Vec<u8>,
    /// The text that [`AssembleOptions::listing`] asks for.
    pub listing: Vec<u8>,
    undefined: Vec<gcn_asm::UndefinedSymbol>,
    insertions: Vec<Diagnostic>,
    survey: Option<Box<gcn_asm::Survey>>,
}

/// What is wanted beside the object.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extra {
    Nothing,
    Insertions,
    Survey,
}

impl Assembly {
    /// Assembles a source. [`assemble`] and [`build`] are this with less to say.
    pub fn new(source: impl AsRef<[u8]>, options: &AssembleOptions, includes: &mut dyn Includes) -> Assembly {
        Assembly::run(source.as_ref(), options, includes, Extra::Nothing)
    }

    /// For the language server. There is no survey if the options or the preprocessor fail.
    #[doc(hidden)]
    pub fn survey(
        source: &[u8],
        options: &AssembleOptions,
        includes: &mut dyn Includes,
    ) -> (Vec<Diagnostic>, Option<Box<gcn_asm::Survey>>) {
        let assembly = Assembly::run(source, options, includes, Extra::Survey);
        (assembly.diagnostics, assembly.survey)
    }

    /// Stands for an object or an archive among the inputs of [`Assembly::link`].
    pub fn of_object(name: impl Into<String>, bytes: Vec<u8>) -> Assembly {
        Assembly { name: name.into(), object: Some(bytes), ..Assembly::default() }
    }

    fn run(text: &[u8], options: &AssembleOptions, includes: &mut dyn Includes, extra: Extra) -> Assembly {
        let name = options.name();
        let failed = |diagnostics| Assembly { name: name.to_owned(), diagnostics, ..Assembly::default() };
        let (assembler, preprocessor) = match stage_options(options, extra) {
            Ok(stages) => stages,
            Err(error) => return failed(Error::from(error).diagnostics),
        };
        let mut included = BTreeMap::new();
        let (preprocessed, mut diagnostics) = match preprocessor {
            Some(preprocessor) => {
                let outcome = gcn_preprocess::preprocess(
                    name,
                    text,
                    &preprocessor,
                    &mut Recorder { includes, originals: &mut included },
                );
                let Some(text) = outcome.text else { return failed(judged(outcome.diagnostics, options)) };
                (Some(text), judged(outcome.diagnostics, options))
            }
            None => (None, judged(unused_macros(options), options)),
        };
        let is_refused = has_errors(&diagnostics);
        let source = gcn_asm::Source { name, text: preprocessed.as_deref().unwrap_or(text) };
        let gcn_asm::Assembled {
            object, diagnostics: own, printed, listing, undefined, mut insertions, survey, ..
        } = gcn_asm::assemble(source, &assembler, includes);
        diagnostics.extend(own);
        if preprocessed.is_some() {
            let mut originals = vec![gcn_asm::Source { name, text }];
            originals.extend(included.iter().map(|(name, text)| gcn_asm::Source { name, text }));
            gcn_asm::place_in_originals(diagnostics.iter_mut().chain(&mut insertions), &source, &originals);
        }
        Assembly {
            name: name.to_owned(),
            object: if is_refused { None } else { object },
            diagnostics,
            printed,
            listing,
            undefined,
            insertions,
            survey,
        }
    }

    /// The object, or the errors.
    pub fn into_output(self) -> Result<Output, Error> {
        match self.object {
            Some(bytes) => Ok(Output { bytes, warnings: self.diagnostics }),
            None => Err(Error { diagnostics: self.diagnostics }),
        }
    }

    /// Links assemblies into one loadable code object, with the linker's defaults. The diagnostics are the linker's
    /// alone; one about an undefined symbol has the line that uses it.
    pub fn link(assemblies: &[Assembly], options: &AssembleOptions) -> Result<Output, Error> {
        fn input(assembly: &Assembly) -> Result<LinkInput<'_>, Error> {
            let bytes =
                assembly.object.as_ref().ok_or_else(|| Error::one(format_args!("{} has errors", assembly.name)))?;
            Ok(LinkInput::new(&assembly.name, bytes))
        }
        let inputs = assemblies.iter().map(input).collect::<Result<Vec<_>, _>>()?;
        let (bytes, diagnostics) = match link(&inputs, &LinkOptions::default()) {
            Ok(linked) => (Some(linked.bytes), linked.warnings),
            Err(error) => (None, error.diagnostics),
        };
        let uses =
            assemblies.iter().flat_map(|assembly| assembly.undefined.iter().map(|it| ((&assembly.name, &it.name), it)));
        let uses: std::collections::HashMap<_, _> = uses.collect();
        let at_line = |diagnostic: Diagnostic| {
            let first_use =
                diagnostic.object.as_ref().and_then(|place| uses.get(&(&place.file, place.symbol.as_ref()?)).copied());
            match first_use {
                Some(it) => diagnostic.at(it.location.clone()).with_notes(it.trail.clone()),
                None => diagnostic,
            }
        };
        let diagnostics = judged(diagnostics.into_iter().map(at_line).collect(), options);
        match bytes {
            Some(bytes) if !has_errors(&diagnostics) => Ok(Output { bytes, warnings: diagnostics }),
            _ => Err(Error { diagnostics }),
        }
    }

    /// [`Assembly::link`] for this one alone, with its own diagnostics in front.
    pub fn into_code_object(self, options: &AssembleOptions) -> Result<Output, Error> {
        let linked = if self.object.is_some() {
            Assembly::link(std::slice::from_ref(&self), options)
        } else {
            return self.into_output();
        };
        match linked {
            Ok(linked) => Ok(Output { bytes: linked.bytes, warnings: [self.diagnostics, linked.warnings].concat() }),
            Err(error) => Err(Error { diagnostics: [self.diagnostics, error.diagnostics].concat() }),
        }
    }
}

/// The options of the assembler, and those of the preprocessor if it runs.
fn stage_options(
    given: &AssembleOptions,
    extra: Extra,
) -> Result<(gcn_asm::Options, Option<gcn_preprocess::Options>), OptionError> {
    let mut assembler = gcn_asm::Options::new(given)?;
    assembler.describe_insertions = extra == Extra::Insertions;
    assembler.survey = extra == Extra::Survey;
    assembler.places_every_finding = extra == Extra::Survey;
    if !assembler.is_preprocessed {
        return Ok((assembler, None));
    }
    let definition = |(name, text): &(String, Option<String>)| match text {
        Some(text) => Definition::Define(format!("{name}={text}")),
        None => Definition::Undefine(name.clone()),
    };
    let preprocessor = gcn_preprocess::Options {
        target: assembler.stated_target()?,
        definitions: given.defines.iter().map(definition).collect(),
        preludes: given.preludes.clone(),
        limits: given.limits,
    };
    Ok((assembler, Some(preprocessor)))
}

fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
}

/// With warnings as the options want them.
fn judged(mut diagnostics: Vec<Diagnostic>, options: &AssembleOptions) -> Vec<Diagnostic> {
    diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error || !options.no_warnings);
    if options.fatal_warnings {
        for diagnostic in &mut diagnostics {
            diagnostic.severity = Severity::Error;
        }
    }
    diagnostics
}

fn unused_macros(options: &AssembleOptions) -> Vec<Diagnostic> {
    if options.defines.is_empty() && options.preludes.is_empty() {
        return Vec::new();
    }
    let hint = "name the file `.S` or pass `-x assembler-with-cpp`; `--defsym` defines a symbol".to_owned();
    vec![Diagnostic::warning("`-D`, `-U` and `-include` have no effect without the C preprocessor").with_hint(hint)]
}

/// Assembles source to a relocatable object. `.include` and `.incbin` find nothing.
///
/// ```
/// # use gcn_toolchain::{AssembleOptions, assemble};
/// let mut options = AssembleOptions::for_target("gfx942");
/// options.float_symbols.push(("SCALE".into(), 0.125));
/// assert!(assemble("v_mul_f32 v0, SCALE, v0", &options).is_ok());
/// assert!(assemble(".long SCALE", &options).is_err());
///
/// options.limits.output = 4096;
/// assert!(assemble(".zero 4096", &options).is_ok());
/// assert!(assemble(".zero 4097", &options).unwrap_err().to_string().contains("--max-output"));
/// ```
pub fn assemble(source: impl AsRef<[u8]>, options: &AssembleOptions) -> Result<Output, Error> {
    Assembly::new(source, options, &mut NoIncludes).into_output()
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
    mut resolve: impl FnMut(&str, &str) -> io::Result<IncludedFile>,
) -> Result<Output, Error> {
    Assembly::new(source, options, &mut resolve).into_output()
}

/// Source to a loadable code object: [`assemble`], then [`link`] with its defaults.
pub fn build(source: impl AsRef<[u8]>, options: &AssembleOptions) -> Result<Output, Error> {
    Assembly::new(source, options, &mut NoIncludes).into_code_object(options)
}

/// For the hook in Triton: a compiler's output with a mark where each kernel's body starts, which an edit is held to.
#[doc(hidden)]
pub fn mark_bodies(source: &[u8], options: &AssembleOptions) -> Result<Vec<u8>, Error> {
    Ok(gcn_asm::mark_bodies(source, &gcn_asm::Options::new(options)?))
}
