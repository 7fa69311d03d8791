//! `--fix`. No source is written until all of them are known to be mended.

use crate::jobs::{Job, STANDARD_STREAM};
use crate::transcript::Transcript;
use gcn_toolchain::{AssembleOptions, Fixed, IncludeFolders};
use gcn_tools::{Failure, Input, rewrite_all};
use std::path::{Path, PathBuf};

pub struct Mended {
    name: String,
    fixed: Fixed,
    /// `None` if the file is right as it is.
    output: Option<PathBuf>,
}

pub fn prepare(
    path: &Path,
    job: &Job,
    options: &AssembleOptions,
    mut folders: IncludeFolders,
    transcript: &mut Transcript,
) -> Result<Mended, Failure> {
    let input = Input::open(path)?;
    let mut options = options.clone();
    options.name = Some(input.name().to_owned());
    let fixed = gcn_toolchain::fix(&*input, &options, &mut folders);
    let fixed = fixed.map_err(|error| transcript.refuse(input.name(), &error))?;
    if !fixed.remaining.is_empty() {
        transcript.report(input.name(), &fixed.remaining);
        transcript.say(format_args!("{}: nothing was changed", input.name()));
        return Err(Failure::Reported);
    }
    let output = job.output.as_deref().unwrap_or(path);
    let is_written = fixed.changes != 0 || output != path || path == STANDARD_STREAM;
    Ok(Mended { name: input.name().to_owned(), fixed, output: is_written.then(|| output.to_owned()) })
}

pub fn write(all: &[Mended], transcript: &mut Transcript) -> Result<(), Failure> {
    let files: Vec<_> = all.iter().filter_map(|it| Some((it.output.as_deref()?, &it.fixed.text[..]))).collect();
    rewrite_all(&files)?;
    for Mended { name, fixed, .. } in all {
        let plural = if fixed.changes == 1 { "" } else { "s" };
        transcript.say(format_args!("{name}: fixed {} place{plural}", fixed.changes));
    }
    Ok(())
}
