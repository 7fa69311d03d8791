//! One run of the assembler over a source and its includes.

mod fragment;
mod problems;
mod reads;

pub use problems::PlacedDiagnostic;
pub(crate) use problems::find_word;

use crate::files::{Command, Document, Files};
use gcn_asm::Survey;
use gcn_inspect::{CodeObject, KernelReport, Mix, Patterns, TargetOptions};
use gcn_toolchain::{AssembleOptions, Assembly, Diagnostic, DiagnosticKind, Limits};
use reads::Reads;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// In the place of the assembler's own limits, so that a runaway source ends in a moment.
const MAX_EXPANSION: u64 = 16 << 20;
const MAX_OUTPUT: u64 = 4 << 20;

/// More would be of no use to anyone, and slow down the editor.
const MAX_ERRORS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RootKind {
    Source,
    /// It is meant to be included, and nothing is known to include it.
    Fragment,
}

pub(crate) struct Analysis {
    pub root: Arc<Document>,
    pub command: Arc<Command>,
    pub problems: Vec<PlacedDiagnostic>,
    pub survey: Survey,
    /// Nothing names a processor, so nothing could be judged.
    pub lacks_target: bool,
    reads: Reads,
    kernels: OnceLock<Vec<KernelReport>>,
}

impl Analysis {
    pub fn of(root: Arc<Document>, root_kind: RootKind, files: &dyn Files) -> Analysis {
        let command = files.command(&root.path);
        let mut options = options_for(&root, root_kind, &command);
        let mut reads = Reads::new(&root);
        let mut run = |options: &AssembleOptions| {
            let (diagnostics, survey) =
                Assembly::survey(root.text.bytes(), options, &mut reads.resolver(&command, files));
            (diagnostics, survey.map(|survey| *survey))
        };
        let asks_for_target =
            |diagnostics: &[Diagnostic]| diagnostics.iter().any(|it| it.kind == Some(DiagnosticKind::NoTarget));
        let (mut diagnostics, mut survey) = run(&options);
        let has_target = survey.as_ref().is_some_and(|it| it.target.is_some()) && !asks_for_target(&diagnostics);
        if !has_target && options.target.is_none() {
            options.target = fallback_target(&root, &command);
            if options.target.is_some() {
                (diagnostics, survey) = run(&options);
            }
        }
        let lacks_target = asks_for_target(&diagnostics);
        if lacks_target {
            diagnostics.clear();
        }
        for diagnostic in &mut diagnostics {
            explain_limit(diagnostic);
        }
        reads.follow_markers(&diagnostics, &command, files);
        let survey = survey.unwrap_or_default();
        let kernels = OnceLock::new();
        let mut analysis = Analysis { root, command, problems: Vec::new(), survey, lacks_target, reads, kernels };
        analysis.problems = problems::place(&analysis, root_kind, diagnostics, files);
        analysis
    }

    /// Whether another run would read the same.
    pub fn is_current(&self, files: &dyn Files) -> bool {
        Arc::ptr_eq(&files.command(&self.root.path), &self.command) && self.reads.are_current(files)
    }

    pub fn is_preprocessed(&self) -> bool {
        self.command.preprocesses(&self.root.path)
    }

    /// The version that was read of each file, the root first.
    pub fn documents(&self) -> impl Iterator<Item = &Arc<Document>> {
        self.reads.documents()
    }

    pub fn document(&self, path: &Path) -> Option<&Arc<Document>> {
        self.documents().find(|it| it.path == path)
    }

    /// The file that the assembler calls `name`.
    pub fn named(&self, name: &str) -> Option<&Arc<Document>> {
        self.reads.named(name)
    }

    pub fn object(&self) -> Option<CodeObject<'_>> {
        CodeObject::open(self.survey.object.as_ref()?, &TargetOptions::default()).ok()
    }

    /// The figures that `gcn-objdump` would give.
    pub fn kernels(&self) -> &[KernelReport] {
        let report = |object: CodeObject| object.kernel_reports(&Patterns::default(), Mix::Never);
        self.kernels.get_or_init(|| self.object().map(report).unwrap_or_default())
    }
}

fn options_for(root: &Document, root_kind: RootKind, command: &Command) -> AssembleOptions {
    let mut options = command.options.clone();
    let usual = Limits::default();
    options.name = Some(root.path.to_string_lossy().into_owned());
    options.preprocess = Some(command.preprocesses(&root.path));
    (options.listing, options.threads, options.error_limit) = (None, None, Some(MAX_ERRORS));
    if !command.is_listed && options.preprocess == Some(false) {
        // They are meant for the other files, and would get a warning here.
        (options.defines, options.preludes) = Default::default();
    }
    if root_kind == RootKind::Fragment {
        (options.check, options.insert_waits) = (None, false);
    }
    if options.limits.expansion == usual.expansion {
        options.limits.expansion = MAX_EXPANSION;
    }
    if options.limits.output == usual.output {
        options.limits.output = MAX_OUTPUT + root.text.bytes().len() as u64;
    }
    options
}

/// The build may well have room for what the editor refuses.
fn explain_limit(diagnostic: &mut Diagnostic) {
    let is_lowered = matches!(diagnostic.kind, Some(DiagnosticKind::ExpansionLimit | DiagnosticKind::OutputLimit));
    if is_lowered && let Some(hint) = &mut diagnostic.hint {
        *hint += " in the setting `extraArguments`; the editor's limit is lower than that of gcn-as";
    }
}

/// For a source that names no target, or needs one before its own line gives it, as a condition of the preprocessor does.
fn fallback_target(root: &Document, command: &Command) -> Option<String> {
    let processor = |id: &str| Some(id.parse::<gcn_isa::TargetId>().ok()?.processor);
    let stated = &root.syntax(command.preprocesses(&root.path)).targets;
    let given = command.fallback_target.as_ref();
    let agreeing = stated.iter().find(|id| given.is_some_and(|given| processor(id) == processor(given)));
    agreeing.or(stated.iter().find(|id| processor(id).is_some())).or(given).cloned()
}
