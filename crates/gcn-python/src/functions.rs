//! The module. `python/gcn/_native.pyi` has its types.

use crate::keywords::Keywords;
use crate::options;
use crate::results::{Converted, ToPython, exception, record};
use gcn_toolchain as library;
use library::{AssembleOptions, Assembly, Audit, Dump, DumpOptions, Error, Includes, LinkInput, Sarif, Verdict};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;

/// What diagnostics call a file, and its contents. A `bytes` cannot change while the GIL is released.
type Input = (String, PyBackedBytes);

/// The path of a source if it is a file, and its text.
type Source = (Option<String>, PyBackedBytes);

/// An input of the linker, and whether it is a member of a thin archive.
type Object = (Input, bool);

type Given<'a, 'py> = &'a Bound<'py, PyDict>;

fn link_input((name, bytes): &Input) -> LinkInput<'_> {
    LinkInput::new(name, bytes)
}

fn link_object((input, is_member): &Object) -> LinkInput<'_> {
    let mut input = link_input(input);
    input.on_demand |= *is_member;
    input
}

/// Runs a job of the library, and makes a panic an error.
fn contain<T>(job: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    library::catch_panic(|| {
        #[cfg(feature = "always-panic")]
        std::hint::black_box(None::<()>).expect("this build always panics");
        job()
    })?
}

/// As [`contain`], with the GIL released and `gcn.Error` for an error.
fn run<T: Send>(py: Python, job: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    py.detach(|| contain(job)).map_err(|error| exception(py, error))
}

fn run_on_source<T: Send>(
    function: &'static str,
    (path, text): Source,
    given: Given,
    job: fn(&[u8], &AssembleOptions, &mut dyn Includes) -> Result<T, Error>,
) -> PyResult<T> {
    let (options, provided) = Keywords::read(function, given, |keywords| options::assemble(keywords, path))?;
    run(given.py(), || job(&text, &options, &mut provided.includes(&options)))
}

/// Unless the job has failed.
fn succeeded(dump: Dump) -> Result<Dump, Error> {
    if dump.verdict == Verdict::Failed { Err(dump.diagnostics.into()) } else { Ok(dump) }
}

fn run_dump<'py>(py: Python<'py>, options: &DumpOptions, job: impl FnOnce() -> Dump + Send) -> Converted<'py> {
    let (text, Dump { verdict, diagnostics, .. }) = run(py, || {
        let done = succeeded(job())?;
        Ok((String::from_utf8_lossy(&done.output).into_owned(), done))
    })?;
    record!(py, Report(text, verdict == Verdict::Findings, diagnostics, options.audit_summary()))
}

#[pymodule(name = "_native")]
mod native {
    use super::*;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn assemble<'py>(source: Source, given: Given<'_, 'py>) -> Converted<'py> {
        run_on_source("assemble", source, given, |text, options, includes| {
            Assembly::new(text, options, includes).into_output()
        })?
        .to_python(given.py())
    }

    #[pyfunction]
    fn build<'py>(source: Source, given: Given<'_, 'py>) -> Converted<'py> {
        run_on_source("build", source, given, |text, options, includes| {
            Assembly::new(text, options, includes).into_code_object(options)
        })?
        .to_python(given.py())
    }

    #[pyfunction]
    fn mark_bodies(source: Source, given: Given) -> PyResult<String> {
        let marked =
            run_on_source("mark_bodies", source, given, |text, options, _| library::mark_bodies(text, options))?;
        Ok(String::from_utf8_lossy(&marked).into_owned())
    }

    #[pyfunction]
    fn fix<'py>(py: Python<'py>, source: Source, given: Given) -> Converted<'py> {
        let fixed =
            run_on_source("fix", source, given, |text, options, includes| library::fix(text, options, includes))?;
        record!(py, Fixed(fixed.text, Vec::<library::Diagnostic>::new(), fixed.changes, fixed.remaining))
    }

    #[pyfunction]
    fn link<'py>(py: Python<'py>, inputs: Vec<Object>, given: Given) -> Converted<'py> {
        let options = Keywords::read("link", given, options::link)?;
        run(py, || library::link(&inputs.iter().map(link_object).collect::<Vec<_>>(), &options))?.to_python(py)
    }

    #[pyfunction]
    fn link_with_map<'py>(py: Python<'py>, inputs: Vec<Object>, given: Given) -> Converted<'py> {
        let options = Keywords::read("link_with_map", given, options::link)?;
        let (output, map) =
            run(py, || library::link_with_map(&inputs.iter().map(link_object).collect::<Vec<_>>(), &options))?;
        record!(py, Linked(output.bytes, output.warnings, map))
    }

    #[pyfunction]
    fn thin_archive_members(py: Python, file: &[u8]) -> PyResult<Option<Vec<String>>> {
        run(py, || library::thin_archive_members(file))
    }

    #[pyfunction]
    fn bundle<'py>(py: Python<'py>, inputs: Vec<Input>, given: Given) -> Converted<'py> {
        let mut options = library::BundleOptions::default();
        Keywords::read("bundle", given, |keywords| keywords.set("compress", &mut options.compress))?;
        run(py, || library::bundle(&inputs.iter().map(link_input).collect::<Vec<_>>(), &options))?.to_python(py)
    }

    #[pyfunction]
    fn replace_in<'py>(py: Python<'py>, file: Input, new: Input, given: Given) -> Converted<'py> {
        let mut options = library::ReplaceOptions::default();
        Keywords::read("replace_in", given, |keywords| {
            options.index = keywords.get("index")?;
            options.max_unpacked_size = keywords.get("max_unpacked_size")?;
            options.allow = keywords.list("allow")?;
            Ok(())
        })?;
        let (bytes, index) = run(py, || {
            library::replace_in(link_input(&file), link_input(&new), &options).map(|it| (it.to_vec(), it.index))
        })?;
        record!(py, Replaced(bytes, Vec::<library::Diagnostic>::new(), index))
    }

    #[pyfunction]
    fn inspect(py: Python<'_>, file: Input) -> Converted<'_> {
        run(py, || library::inspect(&file.1).map_err(|error| error.in_file(&file.0)))?.to_python(py)
    }

    #[pyfunction]
    fn recover_source(py: Python<'_>, file: Input) -> Converted<'_> {
        let source = run(py, || library::recover_source(&file.1).map_err(|error| error.in_file(&file.0)))?;
        record!(py, Source(source.bytes, source.warnings))
    }

    #[pyfunction]
    fn check<'py>(py: Python<'py>, file: Input, given: Given) -> Converted<'py> {
        let options = Keywords::read("check", given, options::check)?;
        run(py, || library::check(&file.1, &options).map_err(|error| error.in_file(&file.0)))?.to_python(py)
    }

    #[pyfunction]
    fn make_baseline<'py>(py: Python<'py>, files: Vec<Input>, given: Given) -> Converted<'py> {
        let mut options = Keywords::read("make_baseline", given, |keywords| {
            let mut options = options::read(keywords)?;
            options.check = options::rules(keywords)?;
            Ok(options)
        })?;
        let audit = Audit::accepting_all();
        options.check.audit = Some(audit.clone());
        options.views.check = true;
        let (text, warnings) = run(py, || {
            let mut warnings = Vec::new();
            for (name, file) in &files {
                warnings.extend(succeeded(library::dump(name, file, &options))?.diagnostics);
            }
            Ok((audit.found().to_json(), warnings))
        })?;
        record!(py, Output(text.as_bytes(), warnings))
    }

    #[pyfunction]
    fn sarif<'py>(py: Python<'py>, files: Vec<Input>, given: Given) -> Converted<'py> {
        let mut options = Keywords::read("sarif", given, |keywords| {
            let mut options = options::read(keywords)?;
            options.check = options::check(keywords)?;
            Ok(options)
        })?;
        options.views.check = true;
        run_dump(py, &options, || Sarif::of_files("gcn", &files.iter().map(link_input).collect::<Vec<_>>(), &options))
    }

    #[pyfunction]
    fn disassemble<'py>(py: Python<'py>, file: Input, given: Given) -> Converted<'py> {
        let mut options = Keywords::read("disassemble", given, options::list)?;
        options.views.disassembly = true;
        run_dump(py, &options, || library::dump(&file.0, &file.1, &options))
    }

    #[pyfunction]
    fn dump<'py>(py: Python<'py>, file: Input, given: Given) -> Converted<'py> {
        let options = Keywords::read("dump", given, options::dump)?;
        run_dump(py, &options, || library::dump(&file.0, &file.1, &options))
    }

    #[pyfunction]
    fn diff<'py>(py: Python<'py>, old: Input, new: Input, given: Given) -> Converted<'py> {
        let options = Keywords::read("diff", given, options::print)?;
        run_dump(py, &options, || library::diff(link_input(&old), link_input(&new), &options))
    }

    #[pyfunction]
    fn instructions<'py>(py: Python<'py>, file: Input, given: Given) -> PyResult<(Instructions, Bound<'py, PyAny>)> {
        let options = Keywords::read("instructions", given, options::read)?;
        let (all, warnings) = run(py, || library::instructions(&file.0, &file.1, &options))?;
        Ok((Instructions(all), warnings.to_python(py)?))
    }

    #[pyclass(module = "gcn._native")]
    struct Instructions(library::Instructions);

    #[pymethods]
    impl Instructions {
        fn __iter__(this: Py<Self>) -> Py<Self> {
            this
        }

        fn __next__<'py>(this: &Bound<'py, Self>) -> PyResult<Option<Bound<'py, PyAny>>> {
            // The borrow ends before Python code runs, at which another thread may come in.
            let next = contain(|| Ok(this.borrow_mut().0.next()));
            next.map_err(|error| exception(this.py(), error))?.map(|next| next.to_python(this.py())).transpose()
        }
    }

    #[pyfunction]
    fn explain(py: Python, name: &str, given: Given) -> PyResult<String> {
        let mut options = AssembleOptions::default();
        options.target = Keywords::read("explain", given, |keywords| keywords.get("target"))?;
        run(py, || library::explain(name, &options))
    }

    #[pyfunction]
    fn list_targets(py: Python) -> PyResult<String> {
        run(py, || Ok(library::list_targets()))
    }
}
