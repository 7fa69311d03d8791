//! What the object is for: its target, operating system and code object version.

use super::whole;
use crate::assembler::Assembler;
use crate::cursor::{Cursor, Name, show};
use crate::input::Place;
use crate::report::no_target;
use crate::symbols::EntryId;
use crate::{Options, Result};
use gcn_hsa::metadata::PalMetadata;
use gcn_isa::{Cues, Dialect, ExprId, FormatAge, Problem, Setting, Target, TargetError, TargetId, WaveSize};
use gcn_object::{CodeObjectVersion, OsAbi, Triple};

/// What directives have said about the object as a whole.
#[derive(Default)]
pub(crate) struct ObjectFacts<'a> {
    os_abi: Option<OsAbi>,
    has_amdgpu_triple: bool,
    /// From `.gcn_syntax`.
    pub instruction_syntax: Option<gcn_isa::Syntax>,
    /// From an option or `.amdhsa_code_object_version`.
    stated_version: Option<CodeObjectVersion>,
    /// From the directives that the source uses.
    implied_version: Option<CodeObjectVersion>,
    pub pal: PalMetadata,
    pub has_addrsig: bool,
    pub significant_addresses: Vec<&'a [u8]>,
    pub weak_targets: Vec<EntryId>,
    /// Every `.size`: the symbol's name, and the value.
    pub sizes: Vec<(&'a [u8], ExprId, Place)>,
}

impl ObjectFacts<'_> {
    pub fn new(options: &Options) -> Self {
        ObjectFacts {
            os_abi: options.triple.map(|it| it.os_abi),
            has_amdgpu_triple: options.triple.is_some_and(Triple::is_amdgpu),
            stated_version: options.code_object_version,
            ..ObjectFacts::default()
        }
    }

    pub fn os_abi(&self) -> OsAbi {
        self.os_abi.unwrap_or_default()
    }

    /// Has a meaning only for HSA.
    pub fn version(&self) -> CodeObjectVersion {
        self.stated_version.or(self.implied_version).unwrap_or_default()
    }

    /// Whether kernels have descriptors.
    pub fn is_modern(&self) -> bool {
        self.os_abi() == OsAbi::Hsa && !self.version().is_legacy()
    }

    /// Moves to a legacy `version` unless the source is known to be another, and returns the version that holds.
    pub(super) fn choose_legacy(&mut self, version: CodeObjectVersion) -> CodeObjectVersion {
        if self.os_abi() == OsAbi::Hsa && self.implied_version.is_none_or(|implied| implied == CodeObjectVersion::V2) {
            self.implied_version = Some(version);
        }
        self.version()
    }
}

impl Assembler<'_> {
    pub fn set_target(&mut self, id: TargetId) -> std::result::Result<(), TargetError> {
        let mut target = Target::new(id);
        target.apply_features(&self.options.features)?;
        (self.program.target, self.encoder) = (Some(target), None);
        Ok(())
    }

    pub(super) fn target(&mut self, line: &Cursor) -> Result<Target> {
        self.program.target.ok_or_else(|| self.fatal(no_target(whole(line))))
    }

    /// Takes the source's word for the target, where the options have left it open.
    pub(super) fn agree_on_target(&mut self, stated: TargetId, name: &Name) -> Result {
        if self.program.target.is_none() {
            self.set_target(stated).map_err(|error| self.fatal(name.problem(error.to_string())))?;
        }
        let Some(target) = &mut self.program.target else { return Ok(()) };
        let narrower = |ours, theirs| match (ours, theirs) {
            (Setting::Any, other) | (other, Setting::Any) => Some(other),
            _ => Some(ours).filter(|_| ours == theirs),
        };
        let (xnack, sramecc) = (narrower(target.id.xnack, stated.xnack), narrower(target.id.sramecc, stated.sramecc));
        let (Some(xnack), Some(sramecc), true) = (xnack, sramecc, target.processor() == stated.processor) else {
            let problem = name.problem(format!("the source is for {stated}, but the target is {}", target.id));
            return Err(self.fatal(problem.with_hint(format!("use `--mcpu={stated}`, or leave `--mcpu` out"))));
        };
        (target.id.xnack, target.id.sramecc, self.encoder) = (xnack, sramecc, None);
        Ok(())
    }

    /// Takes the operating system from `TRIPLE-TARGET_ID`, and returns the target ID's text.
    pub(super) fn agree_on_triple(&mut self, name: &Name) -> Result<String> {
        let (triple, id) = Triple::split(&show(name.text)).map_err(|message| name.problem(message))?;
        let os_abi = triple.os_abi;
        self.facts.has_amdgpu_triple |= triple.is_amdgpu();
        let ours = *self.facts.os_abi.get_or_insert(os_abi);
        if ours != os_abi {
            return Err(name.problem(format!(
                "the source is for {}, but the triple is {}",
                os_abi.triple(),
                ours.triple()
            )));
        }
        Ok(id)
    }

    pub(super) fn amdgcn_target(&mut self, line: &mut Cursor) -> Result {
        let name = line.quoted()?;
        let text = self.agree_on_triple(&name).map_err(|problem| self.fatal(problem))?;
        let mut id: TargetId =
            text.parse().map_err(|error: TargetError| self.fatal(name.problem(error.to_string())))?;
        let has_v3_spelling = text.contains('+') && !text.contains(':');
        if has_v3_spelling {
            self.facts.implied_version.get_or_insert(CodeObjectVersion::V3);
        }
        // In code object v3, a feature that is not named is off.
        if has_v3_spelling || self.facts.version() == CodeObjectVersion::V3 && !text.contains(':') {
            let given = self.program.target.map_or(id, |target| target.id);
            for (setting, given) in [(&mut id.xnack, given.xnack), (&mut id.sramecc, given.sramecc)] {
                if (*setting, given) == (Setting::Any, Setting::Any) {
                    *setting = Setting::Off;
                }
            }
        }
        self.agree_on_target(id, &name)
    }

    pub(super) fn code_object_version(&mut self, line: &mut Cursor) -> Result {
        let number = self.program.constant_in(line, "the code object version", 1..=6)?;
        (self.facts.stated_version, self.encoder) = (CodeObjectVersion::from_number(number), None);
        Ok(())
    }

    pub(super) fn instruction_syntax(&mut self, line: &mut Cursor) -> Result {
        let start = line.start();
        let syntax = show(line.rest()).parse().map_err(|message: String| Problem::new(line.since(start), message))?;
        (self.facts.instruction_syntax, self.encoder) = (Some(syntax), None);
        Ok(())
    }

    pub(super) fn wavefront_size(&mut self, line: &mut Cursor) -> Result {
        let (start, mut target) = (line.start(), self.target(line)?);
        let lanes = self.program.constant(line)?;
        let is_meant = |size: &WaveSize| i64::from(size.lanes()) == lanes && target.processor().supports(*size);
        let size = [WaveSize::Wave32, WaveSize::Wave64].into_iter().find(is_meant);
        target.wave_size = size
            .ok_or_else(|| Problem::new(start..line.at, format!("{} has no {lanes}-lane waves", target.processor())))?;
        (self.program.target, self.encoder) = (Some(target), None);
        Ok(())
    }

    /// The reading that the options and the source so far ask for.
    pub fn dialect(&self) -> Dialect {
        let age = match self.facts.version() {
            CodeObjectVersion::V1 => FormatAge::First,
            CodeObjectVersion::V2 | CodeObjectVersion::V3 => FormatAge::Dropped,
            _ => FormatAge::Current,
        };
        let processor = self.program.target.map(|target| target.processor());
        Dialect::decide(self.options.syntax, Cues { processor, has_amdgpu_triple: self.facts.has_amdgpu_triple, age })
    }

    /// For a directive that code objects v1 and v2 share.
    pub(super) fn prefer_legacy(&mut self) {
        let is_old = self.dialect() == Dialect::Llvm3_8;
        self.facts.choose_legacy(if is_old { CodeObjectVersion::V1 } else { CodeObjectVersion::V2 });
        self.encoder = None;
    }

    pub(super) fn require_legacy(&mut self, line: &Cursor) -> Result {
        self.prefer_legacy();
        if self.facts.is_modern() { Err(self.wrong_version(line, "v1 or v2")) } else { Ok(()) }
    }

    pub(super) fn require_v1(&mut self, line: &Cursor) -> Result {
        self.encoder = None;
        match self.facts.choose_legacy(CodeObjectVersion::V1) {
            CodeObjectVersion::V1 => Ok(()),
            _ => Err(self.wrong_version(line, "v1")),
        }
    }

    pub(super) fn require_modern(&mut self, line: &Cursor) -> Result {
        if !self.facts.is_modern() {
            return Err(self.wrong_version(line, "v3 or later"));
        }
        (self.facts.os_abi, self.facts.implied_version) = (Some(OsAbi::Hsa), Some(self.facts.version()));
        Ok(())
    }

    fn wrong_version(&mut self, line: &Cursor, needed: &str) -> Problem {
        let directive = Cursor::new(line.text).word();
        let problem = match self.facts.os_abi() {
            OsAbi::Hsa => {
                let problem = directive.problem(format!(
                    "`{directive}` is for code object {needed}, and this is {}",
                    self.facts.version()
                ));
                problem.with_hint(match (self.options.code_object_version, self.facts.stated_version) {
                    (Some(given), Some(stated)) if given == stated => {
                        "leave out `--code-object-version`, and the source decides"
                    }
                    _ => "an earlier directive chose the version",
                })
            }
            other => directive.problem(format!("`{directive}` is for amdhsa, and the triple is {}", other.triple())),
        };
        self.fatal(problem)
    }

    /// PAL's directives choose its triple, if nothing else has.
    pub(super) fn require_pal(&mut self, line: &Cursor) -> Result {
        match *self.facts.os_abi.get_or_insert(OsAbi::Pal) {
            OsAbi::Pal => Ok(()),
            other => {
                let message = format!("this directive is for amdpal, and the triple is {}", other.triple());
                Err(self.fatal(Problem::new(whole(line), message)))
            }
        }
    }
}
