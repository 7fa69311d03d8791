//! Keyword arguments as the library's options. `python/gcn/_options.py` describes each.

use crate::keywords::{Keywords, choice, extract, one_or_many};
use gcn_toolchain::{
    AssembleOptions, Audit, Baseline, BuildId, CheckOptions, Discard, DumpOptions, HashStyle, Job, LinkOptions,
    OutputKind, ProvidedFiles, Severity, Symbolic, Syntax, Views,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyString};

/// Sets the fields that have the names of their keywords.
macro_rules! set_fields {
    ($keywords:ident, $options:expr; $($field:ident),*) => {
        $($keywords.set(stringify!($field), &mut $options.$field)?;)*
    };
}

fn syntax(keywords: &mut Keywords) -> PyResult<Syntax> {
    let parse = |value: &Bound<PyAny>| extract::<String>(value)?.parse().map_err(PyValueError::new_err);
    Ok(keywords.convert("syntax", parse)?.unwrap_or_default())
}

fn features(keywords: &mut Keywords) -> PyResult<String> {
    Ok(keywords.list::<String>("features")?.join(","))
}

enum SymbolValue {
    Integer(i64),
    Float(f64),
}

/// A float, or 64 bits with or without a sign, as a source may write them.
fn symbol_value(value: &Bound<PyAny>) -> PyResult<SymbolValue> {
    // numpy's scalars are registered as these. `__float__` would let in its booleans, and integers that are too large.
    let numbers = value.py().import("numbers")?;
    if value.is_instance(&numbers.getattr("Real")?)? && !value.is_instance(&numbers.getattr("Integral")?)? {
        return value.extract().map(SymbolValue::Float);
    }
    let integer = value.extract().or_else(|error| value.extract().map(u64::cast_signed).map_err(|_| error));
    integer.map(SymbolValue::Integer)
}

fn path_text(value: &Bound<PyAny>) -> PyResult<String> {
    Ok(value.extract::<std::path::PathBuf>()?.display().to_string())
}

fn macro_text(value: &Bound<PyAny>) -> PyResult<Option<String>> {
    let is_text = value.is_instance_of::<PyString>() || value.is_instance_of::<PyFloat>();
    Ok(Some(if is_text { value.str()?.extract()? } else { value.extract::<i128>()?.to_string() }))
}

/// The bytes of a `str` or a bytes-like object, as for a source.
fn contents(value: &Bound<PyAny>) -> PyResult<Vec<u8>> {
    let bytes = value.py().import("gcn._inputs")?.call_method1("contents", (value,))?;
    Ok(bytes.cast::<PyBytes>()?.as_bytes().to_vec())
}

/// A `str` is a path, as for any input that is not a source.
fn audit(value: &Bound<PyAny>) -> PyResult<Audit> {
    let file = value.py().import("gcn._inputs")?.call_method1("binary", (value, "<baseline>"))?;
    let (name, bytes): (String, PyBackedBytes) = file.extract()?;
    let baseline = Baseline::from_json(&*bytes).map_err(|error| PyValueError::new_err(format!("{name}: {error}")))?;
    Ok(Audit::against(baseline))
}

/// Those that choose among the rules.
pub fn rules(keywords: &mut Keywords) -> PyResult<CheckOptions> {
    let mut options = CheckOptions::default();
    (options.allow, options.warn, options.deny) =
        (keywords.list("allow")?, keywords.list("warn")?, keywords.list("deny")?);
    Ok(options)
}

/// Those of [`rules`], and the baseline.
pub fn check(keywords: &mut Keywords) -> PyResult<CheckOptions> {
    let mut options = rules(keywords)?;
    options.audit = keywords.convert("baseline", audit)?;
    Ok(options)
}

/// `path` is that of the source, if it is a file.
pub fn assemble(keywords: &mut Keywords, path: Option<String>) -> PyResult<(AssembleOptions, ProvidedFiles)> {
    let (mut options, mut provided) = (AssembleOptions::default(), ProvidedFiles::default());
    provided.files = keywords.mapping("includes", contents)?.into_iter().collect();
    provided.folders = keywords.convert("include_folders", |value| one_or_many(value, extract))?;
    if let Some(path) = path {
        provided.folders.get_or_insert_default();
        options.compilation_folder = std::env::current_dir().unwrap_or_default().display().to_string();
        options.name = Some(path);
    }
    set_fields!(keywords, options; target, triple, code_object_version, preprocess, debug_info, dwarf5);
    set_fields!(keywords, options; insert_waits, error_limit, fatal_warnings, no_warnings, threads);
    (options.features, options.syntax) = (features(keywords)?, syntax(keywords)?);
    for (name, value) in keywords.mapping("symbols", symbol_value)? {
        match value {
            SymbolValue::Integer(value) => options.symbols.push((name, value)),
            SymbolValue::Float(value) => options.float_symbols.push((name, value)),
        }
    }
    options.defines = keywords.mapping("defines", macro_text)?;
    options.defines.extend(keywords.list("undefines")?.into_iter().map(|name| (name, None)));
    options.name = keywords.convert("name", path_text)?.or(options.name);
    options.compilation_folder =
        keywords.convert("compilation_folder", path_text)?.unwrap_or(options.compilation_folder);
    options.preludes = keywords.convert("preludes", |value| one_or_many(value, path_text))?.unwrap_or_default();
    options.path_prefixes = keywords.mapping("path_prefixes", extract)?;
    keywords.set("max_nesting", &mut options.limits.nesting)?;
    keywords.set("max_expansion", &mut options.limits.expansion)?;
    keywords.set("max_output", &mut options.limits.output)?;
    let rules = check(keywords)?;
    options.allow = rules.allow.clone();
    let implies_check = !rules.warn.is_empty() || !rules.deny.is_empty() || rules.audit.is_some();
    let is_checked = keywords.get("check")?.unwrap_or(implies_check);
    options.check = is_checked.then_some(rules);
    Ok((options, provided))
}

fn build_id(value: &Bound<PyAny>) -> PyResult<Option<BuildId>> {
    Ok(match value.cast::<PyBool>() {
        Ok(is_wanted) => is_wanted.is_true().then_some(BuildId::Hash(20)),
        Err(_) if let Ok(given) = value.cast::<PyBytes>() => Some(BuildId::Given(given.as_bytes().to_vec())),
        Err(_) => Some(BuildId::Hash(value.extract()?)),
    })
}

pub fn link(keywords: &mut Keywords) -> PyResult<LinkOptions> {
    let kinds = [
        ("code_object", OutputKind::CodeObject),
        ("shared", OutputKind::Shared),
        ("pie", OutputKind::Pie),
        ("relocatable", OutputKind::Relocatable),
    ];
    let discards = [
        ("nothing", Discard::Nothing),
        ("merged_labels", Discard::MergedLabels),
        ("labels", Discard::Labels),
        ("all", Discard::All),
    ];
    let bindings = [("none", Symbolic::None), ("functions", Symbolic::Functions), ("all", Symbolic::All)];
    let styles = [("sysv", HashStyle::Sysv), ("gnu", HashStyle::Gnu), ("both", HashStyle::Both)];
    let severities = [("error", Severity::Error), ("warning", Severity::Warning)];
    let mut options = LinkOptions::default();
    set_fields!(keywords, options; allow_undefined, force, export_dynamic, entry, allow_multiple_definition);
    set_fields!(keywords, options; gc_sections, strip_debug, strip_all, soname, bind_now, no_relro, text_relocations);
    set_fields!(keywords, options; executable_stack, separate_code, max_page_size, common_page_size);
    options.required = keywords.list("required")?;
    options.build_id = keywords.convert("build_id", build_id)?.flatten();
    options.kind = keywords.convert("kind", |value| choice(value, &kinds))?.unwrap_or_default();
    options.discard = keywords.convert("discard", |value| choice(value, &discards))?.unwrap_or_default();
    options.symbolic = keywords.convert("symbolic", |value| choice(value, &bindings))?.unwrap_or_default();
    options.hash_style = keywords.convert("hash_style", |value| choice(value, &styles))?.unwrap_or_default();
    options.report_undefined = keywords.convert("report_undefined", |value| choice(value, &severities))?;
    Ok(options)
}

/// Those that select code and decode it.
pub fn read(keywords: &mut Keywords) -> PyResult<DumpOptions> {
    let mut options = DumpOptions::default();
    set_fields!(keywords, options; target, raw, start_address, stop_address, max_unpacked_size, threads);
    (options.features, options.syntax) = (features(keywords)?, syntax(keywords)?);
    (options.indices, options.targets) = (keywords.list("indices")?, keywords.list("targets")?);
    (options.kernels, options.sections) = (keywords.list("kernels")?, keywords.list("sections")?);
    options.symbols = keywords.list("symbols")?;
    Ok(options)
}

/// Those of [`read`], and what the text looks like.
pub fn print(keywords: &mut Keywords) -> PyResult<DumpOptions> {
    let mut options = read(keywords)?;
    set_fields!(keywords, options; json, demangle);
    Ok(options)
}

/// Those of [`print`], and what a listing looks like.
pub fn list(keywords: &mut Keywords) -> PyResult<DumpOptions> {
    let mut options = print(keywords)?;
    set_fields!(keywords, options.listing; all_sections, zeros, line_numbers, jumps, colour);
    set_fields!(keywords, options.listing; hide_encodings, hide_addresses, symbolize_operands);
    Ok(options)
}

/// Those of [`list`], with the views, the rules and the page.
pub fn dump(keywords: &mut Keywords) -> PyResult<DumpOptions> {
    macro_rules! views {
        ($($view:ident),*) => { [$((stringify!($view), (|views| views.$view = true) as fn(&mut Views))),*] };
    }
    let views = views!(
        file_header,
        summary,
        kernels,
        program_headers,
        sections,
        symbols,
        dynamic_symbols,
        relocations,
        dynamic_relocations,
        notes,
        contents,
        disassembly,
        control_flow,
        liveness,
        check
    );
    let mut options = list(keywords)?;
    let chosen = keywords.convert("views", |value| one_or_many(value, |name| choice(name, &views)))?;
    chosen.into_iter().flatten().for_each(|show| show(&mut options.views));
    options.check = check(keywords)?;
    options.job = if keywords.get("html")? == Some(true) { Job::Html } else { Job::Show };
    Ok(options)
}
