//! Writing the waits that a source lacks into its text.

use super::{AssembleOptions, Assembly, Extra, Includes};
use crate::{Diagnostic, Error, Severity, TextEdit};

const LEFT: &str = "macros, repeats and included files are not edited, nor what would change a distance; \
    write this yourself and fix again, or use `--insert-waits`";

/// A source with its waits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fixed {
    /// The whole text, with its layout and line ends as they were.
    pub text: Vec<u8>,
    /// How many places were changed.
    pub changes: usize,
    /// An error for each place that cannot be written, such as one in a macro or an included file. If there is any,
    /// nothing was changed: `text` is the source as it was given.
    pub remaining: Vec<Diagnostic>,
}

/// Writes into a source what [`AssembleOptions::insert_waits`] would insert, as `gcn-as --fix` does.
///
/// ```
/// # use gcn_toolchain::{AssembleOptions, IncludeFolders, fix};
/// let source = "  global_load_dword v1, v[2:3], off\n  v_mov_b32 v0, v1\n";
/// let fixed = fix(source, &AssembleOptions::for_target("gfx90a"), &mut IncludeFolders::new(["."]))?;
/// assert_eq!(fixed.text, source.replace("  v_mov", "  s_waitcnt vmcnt(0)\n  v_mov").as_bytes());
/// # Ok::<(), gcn_toolchain::Error>(())
/// ```
pub fn fix(source: impl AsRef<[u8]>, options: &AssembleOptions, includes: &mut dyn Includes) -> Result<Fixed, Error> {
    if options.check.as_ref().is_some_and(|check| check.audit.is_some()) {
        // Each round would count the same findings again.
        return Err(Error::one("a baseline cannot be used while fixing a source; check the result with it"));
    }
    let mut options = options.clone();
    options.insert_waits = true;
    options.listing = None;
    options.debug_info = false;
    let mut insertions = |text: &[u8]| match Assembly::run(text, &options, includes, Extra::Insertions) {
        Assembly { object: Some(_), insertions, .. } => Ok(insertions),
        failed => Err(Error { diagnostics: failed.diagnostics }),
    };
    let is_own = |insertion: &Diagnostic| {
        !insertion.edits.is_empty() && insertion.edits.iter().all(|edit| edit.file == options.name())
    };
    let mut text = source.as_ref().to_vec();
    let mut changes = 0;
    let (mut own, mut remaining): (Vec<_>, Vec<_>) = insertions(&text)?.into_iter().partition(is_own);
    // A line that goes can leave a new hazard. But each round must gain ground, so that this ends.
    while !own.is_empty() && remaining.is_empty() {
        let edited = apply(&text, own.iter().flat_map(|insertion| &insertion.edits).collect());
        let left = edited.as_deref().and_then(|text| insertions(text).ok());
        let left = left.filter(|left| left.iter().filter(|it| is_own(it)).count() < own.len());
        let (Some(edited), Some(left)) = (edited, left) else {
            let refusal =
                Diagnostic::error("the waits cannot be written into this source, whose lines are not as they are read");
            return Err(Error {
                diagnostics: [vec![refusal.with_hint("use `--insert-waits`".to_owned())], own].concat(),
            });
        };
        text = edited;
        changes += own.len();
        (own, remaining) = left.into_iter().partition(is_own);
    }
    if remaining.is_empty() {
        return Ok(Fixed { text, changes, remaining });
    }
    let mut seen = std::collections::HashSet::new();
    remaining.retain(|it| seen.insert((it.location.as_ref().map(|at| (at.file.clone(), at.line)), it.message.clone())));
    for diagnostic in &mut remaining {
        diagnostic.severity = Severity::Error;
        diagnostic.hint = Some(LEFT.into());
    }
    Ok(Fixed { text: source.as_ref().to_vec(), changes: 0, remaining })
}

/// `None` if an edit lies outside its line.
fn apply(source: &[u8], mut edits: Vec<&TextEdit>) -> Option<Vec<u8>> {
    let is_line_end = |&at: &usize| match source[at] {
        b'\r' => !matches!(source.get(at + 1), Some(b'\n' | b'\r')),
        byte => byte == b'\n',
    };
    let first = if source.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let starts: Vec<_> = [first].into_iter().chain((0..source.len()).filter(is_line_end).map(|at| at + 1)).collect();
    edits.sort_by_key(|edit| (edit.line, edit.columns.start, edit.columns.end));
    let mut text = Vec::with_capacity(source.len());
    let mut copied = 0;
    for edit in edits {
        let start = *starts.get(edit.line as usize - 1)?;
        let next = starts.get(edit.line as usize).copied();
        text.extend(source.get(copied..start + edit.columns.start as usize - 1)?);
        // A last line without an end goes by the one before it.
        let line_end = match &source[..next.unwrap_or(start)] {
            [.., b'\r', b'\n'] => "\r\n",
            [.., b'\r'] => "\r",
            _ => "\n",
        };
        text.extend(edit.text.replace("\r\n", "\n").replace('\n', line_end).bytes());
        copied = start + edit.columns.end as usize - 1;
        if copied > next.unwrap_or(source.len()) {
            return None;
        }
    }
    text.extend(source.get(copied..)?);
    Some(text)
}
