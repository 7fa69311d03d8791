//! What the object is for: its target, operating system, code object version and dialect.

use crate::options::Options;
use crate::problem::{Problem, Remedy, Result};
use crate::text::{Cursor, Name, show};
use gcn_isa::{Cues, Dialect, Feature, FormatAge, Processor, Setting, Syntax, Target, TargetError, TargetId, WaveSize};
use gcn_object::{CodeObjectVersion, Header, OsAbi, Triple};

pub(crate) struct TargetState<'a> {
    options: &'a Options,
    id: Option<TargetId>,
    triple: Option<Triple>,
    /// From an option or `.amdhsa_code_object_version`.
    stated_version: Option<CodeObjectVersion>,
    /// From the directives that the source uses.
    implied_version: Option<CodeObjectVersion>,
    wave_size: Option<WaveSize>,
    /// From `.gcn_syntax`.
    instruction_syntax: Option<Syntax>,
    /// The source was recovered and shows no edit, so it must give its original, faults included.
    is_original: bool,
    /// What all the above come to.
    settled: Option<Target>,
    dialect: Dialect,
    revision: u32,
}

impl<'a> TargetState<'a> {
    pub fn new(options: &'a Options) -> TargetState<'a> {
        TargetState {
            options,
            id: None,
            triple: options.triple,
            stated_version: options.code_object_version,
            implied_version: None,
            wave_size: None,
            instruction_syntax: None,
            is_original: false,
            settled: None,
            dialect: Dialect::Llvm22,
            revision: 0,
        }
    }

    /// Takes what the options say.
    pub fn begin(&mut self) -> std::result::Result<(), String> {
        self.options.target.map_or(Ok(()), |id| self.set_id(id))?;
        self.settle()?;
        self.require_loadable()
    }

    pub fn set_original(&mut self, is_original: bool) {
        self.is_original = is_original;
        self.resettle();
    }

    /// Only the header of code object v6 has room for a generic target's version, without which the loader refuses it.
    pub fn require_loadable(&self) -> std::result::Result<(), String> {
        let Some(processor) = self.processor() else { return Ok(()) };
        let version = self.version();
        let lacks_room = self.os_abi() == OsAbi::Hsa && version < CodeObjectVersion::V6;
        if processor.generic_version().is_some() && lacks_room && !self.is_original {
            return Err(format!("{processor} is a generic target, which needs code object v6, and this is {version}"));
        }
        Ok(())
    }

    /// `None` until an option or a directive gives it.
    #[inline]
    pub fn get(&self) -> Option<Target> {
        self.settled
    }

    pub fn require(&self, line: &Cursor) -> Result<Target> {
        self.settled.ok_or_else(|| Problem::no_target(line.whole()).fatal())
    }

    pub fn processor(&self) -> Option<Processor> {
        self.settled.map(|target| target.processor())
    }

    /// The target that instructions are encoded for.
    pub fn for_instructions(&self) -> Option<Target> {
        let (target, Some(syntax)) = (self.settled?, self.instruction_syntax) else { return self.settled };
        let other = self.in_dialect(target.id, Dialect::decide(syntax, Cues::default()));
        Some(self.with_faults_of(syntax, other.ok()?))
    }

    /// The faults that LLVM 24 has mended stay only where an older release is named, or has left them in the original.
    fn with_faults_of(&self, syntax: Syntax, target: Target) -> Target {
        if syntax != Syntax::Current || self.is_original { target.as_in_llvm() } else { target }
    }

    /// The target as llvm-mc is to have it, with the newest release that can write the same object as its dialect.
    /// No release has both today's directives and code object v1.
    pub fn for_llvm(&self) -> Option<Target> {
        let target = self.settled?;
        let processor = target.processor();
        let is_hsa = self.os_abi() == OsAbi::Hsa;
        let dialect = match self.version() {
            CodeObjectVersion::V1 if is_hsa => return None,
            CodeObjectVersion::V2 | CodeObjectVersion::V3 if is_hsa => Dialect::Llvm16,
            _ if target.dialect == Dialect::Llvm24 || processor.has(Feature::AfterLlvm22) => Dialect::Llvm24,
            _ if processor.has(Feature::Withdrawn) => Dialect::Llvm19,
            _ => Dialect::Llvm22,
        };
        Some(Target { dialect, real_true16: target.real_true16 && dialect >= Dialect::Llvm22, ..target }.as_in_llvm())
    }

    /// Whether the release of [`TargetState::for_llvm`] is older than this one.
    pub fn llvm_is_before(&self, release: Dialect) -> bool {
        self.for_llvm().is_some_and(|llvm| llvm.dialect < release)
    }

    /// The triple that goes with the target of [`TargetState::for_llvm`].
    pub fn triple_for(&self, llvm: Target) -> Triple {
        let stated = self.triple.filter(|triple| triple.version().is_some() && llvm.dialect == Dialect::Llvm24);
        stated.unwrap_or(Triple::for_target(self.os_abi(), llvm))
    }

    /// Whether llvm-mc takes the text of an `.amdgcn_target`, which must say just what its options do.
    pub fn llvm_agrees_with(&self, text: &str) -> bool {
        let Some(llvm) = self.for_llvm() else { return true };
        let triple = self.triple_for(llvm);
        if llvm.dialect == Dialect::Llvm24 {
            return Triple::with_target(text) == Ok((triple, llvm.id));
        }
        if llvm.dialect != Dialect::Llvm16 {
            return text == triple.name_with(llvm.id);
        }
        let mut expected = triple.name_with(TargetId::new(llvm.processor()));
        for (setting, name) in [(llvm.id.xnack, "+xnack"), (llvm.id.sramecc, "+sram-ecc")] {
            if matches!(setting, Setting::On | Setting::Any) {
                expected += name;
            }
        }
        self.version() == CodeObjectVersion::V3 && text == expected
    }

    /// With the wave size that holds until the source sets another.
    pub fn at_start(&self) -> Option<Target> {
        let mut target = Target::in_dialect(self.settled?.id, self.dialect);
        target.apply_features(&self.options.features).ok()?;
        Some(target)
    }

    /// Changes whenever a line may come to mean something else.
    #[inline]
    pub fn revision(&self) -> u32 {
        self.revision
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub fn os_abi(&self) -> OsAbi {
        self.triple.unwrap_or_default().os_abi
    }

    /// Has a meaning only for HSA.
    pub fn version(&self) -> CodeObjectVersion {
        self.stated_version.or(self.implied_version).unwrap_or_default()
    }

    /// Whether kernels have descriptors.
    pub fn is_modern(&self) -> bool {
        self.os_abi() == OsAbi::Hsa && !self.version().is_legacy()
    }

    pub fn header(&self) -> Option<Header> {
        Some(Header::in_dialect(self.os_abi(), self.version(), self.settled?))
    }

    fn in_dialect(&self, id: TargetId, dialect: Dialect) -> std::result::Result<Target, TargetError> {
        let mut target = Target::in_dialect(id, dialect);
        target.apply_features(&self.options.features)?;
        Ok(Target { wave_size: self.wave_size.unwrap_or(target.wave_size), ..target })
    }

    fn set_id(&mut self, id: TargetId) -> std::result::Result<(), String> {
        self.id = Some(self.in_dialect(id, self.dialect).map_err(|error| error.to_string())?.id);
        Ok(())
    }

    fn settle(&mut self) -> std::result::Result<(), String> {
        let triple = self.triple.unwrap_or_default();
        let id = self.id.or_else(|| triple.version().map(|version| TargetId::new(version.processor())));
        let age = match self.version() {
            CodeObjectVersion::V1 => FormatAge::First,
            CodeObjectVersion::V2 | CodeObjectVersion::V3 => FormatAge::Dropped,
            _ => FormatAge::Current,
        };
        let cues = Cues { processor: id.map(|id| id.processor), has_amdgpu_triple: triple.is_amdgpu(), age };
        (self.dialect, self.revision) = (Dialect::decide(self.options.syntax, cues), self.revision.wrapping_add(1));
        let Some(id) = id else { return Ok(()) };
        let target = self.in_dialect(triple.check(id)?, self.dialect).map_err(|error| error.to_string())?;
        if self.dialect == Dialect::Llvm24 && id.processor.has(Feature::FixedXnack) && target.id.xnack == Setting::Off {
            return Err(format!("{} always replays, so xnack cannot be turned off", id.processor));
        }
        self.settled = Some(self.with_faults_of(self.options.syntax, target));
        Ok(())
    }

    /// After a change that cannot bring a conflict.
    fn resettle(&mut self) {
        _ = self.settle();
    }

    pub fn has_processor(&self) -> bool {
        self.id.is_some()
    }

    /// Takes the source's word for the target, where the options have left it open.
    pub fn agree_on_target(&mut self, stated: TargetId, name: &Name) -> Result {
        if self.id.is_none() {
            self.set_id(stated).map_err(|message| name.problem(message).fatal())?;
        }
        let Some(id) = &mut self.id else { return Ok(()) };
        let narrower = |ours, theirs| match (ours, theirs) {
            (Setting::Any, other) | (other, Setting::Any) => Some(other),
            _ if ours == theirs => Some(ours),
            _ => None,
        };
        let xnack = narrower(id.xnack, stated.xnack);
        let sramecc = narrower(id.sramecc, stated.sramecc);
        let (Some(xnack), Some(sramecc), true) = (xnack, sramecc, id.processor == stated.processor) else {
            let problem = name.problem(format!("the source is for {stated}, but the target is {id}"));
            return Err(problem.with_hint(format!("use `--mcpu={stated}`, or leave `--mcpu` out")).fatal());
        };
        (id.xnack, id.sramecc) = (xnack, sramecc);
        self.settle().and_then(|()| self.require_loadable()).map_err(|message| name.problem(message).fatal())
    }

    /// Takes the triple of `TRIPLE-TARGET_ID`, and returns the target ID's text.
    pub fn agree_on_triple(&mut self, name: &Name) -> Result<String> {
        let (stated, id) = Triple::split(&show(name.text)).map_err(|message| name.problem(message))?;
        let ours = self.triple.get_or_insert(stated);
        if ours.os_abi != stated.os_abi {
            return Err(name.problem(format!("the source is for {stated}, but the triple is {ours}")));
        }
        if ours.version().is_none() && stated.is_amdgpu() {
            *ours = stated;
        }
        id.parse().map_or(Ok(id.clone()), |parsed| stated.check(parsed).map(|_| id)).map_err(|it| name.problem(it))
    }

    /// `.amdgcn_target "TRIPLE-TARGET_ID"`
    pub fn read_target(&mut self, line: &mut Cursor) -> Result {
        let name = line.quoted()?;
        let text = self.agree_on_triple(&name).map_err(Problem::fatal)?;
        let mut id: TargetId = text.parse().map_err(|error: TargetError| {
            // The error's own words have the hint.
            let respelling = TargetId::hint_for(&text).and_then(|hint| hint.respelling);
            name.problem(error.to_string()).with_remedy(respelling.map(Remedy::Respell)).fatal()
        })?;
        let has_v3_spelling = text.contains('+') && !text.contains(':');
        if has_v3_spelling {
            self.implied_version.get_or_insert(CodeObjectVersion::V3);
        }
        // In code object v3, a feature that is not named is off.
        if has_v3_spelling || self.version() == CodeObjectVersion::V3 && !text.contains(':') {
            let given = self.id.unwrap_or(id);
            for (setting, given) in [(&mut id.xnack, given.xnack), (&mut id.sramecc, given.sramecc)] {
                if (*setting, given) == (Setting::Any, Setting::Any) {
                    *setting = Setting::Off;
                }
            }
        }
        self.agree_on_target(id, &name)
    }

    /// `.gcn_syntax RELEASE`
    pub fn read_instruction_syntax(&mut self, line: &mut Cursor) -> Result {
        let start = line.start();
        let syntax = show(line.rest()).parse().map_err(|message: String| Problem::new(line.since(start), message))?;
        self.instruction_syntax = Some(syntax);
        self.resettle();
        Ok(())
    }

    pub fn set_version(&mut self, version: Option<CodeObjectVersion>) {
        self.stated_version = version;
        self.resettle();
    }

    pub fn set_wave_size(&mut self, size: WaveSize) {
        self.wave_size = Some(size);
        self.resettle();
    }

    /// Moves to a legacy `version` unless the source is known to be another, and returns the version that holds.
    pub fn choose_legacy(&mut self, version: CodeObjectVersion) -> CodeObjectVersion {
        if self.os_abi() == OsAbi::Hsa && self.implied_version.is_none_or(|implied| implied == CodeObjectVersion::V2) {
            self.implied_version = Some(version);
            self.resettle();
        }
        self.version()
    }

    /// For a directive that code objects v1 and v2 share.
    pub fn prefer_legacy(&mut self) {
        let is_old = self.dialect == Dialect::Llvm3_8;
        self.choose_legacy(if is_old { CodeObjectVersion::V1 } else { CodeObjectVersion::V2 });
    }

    pub fn require_legacy(&mut self, line: &Cursor) -> Result {
        self.prefer_legacy();
        if self.is_modern() {
            return Err(self.wrong_version(line, "v1 or v2"));
        }
        self.require_loadable().map_err(|message| Problem::new(line.whole(), message).fatal())
    }

    pub fn require_v1(&mut self, line: &Cursor) -> Result {
        match self.choose_legacy(CodeObjectVersion::V1) {
            CodeObjectVersion::V1 => Ok(()),
            _ => Err(self.wrong_version(line, "v1")),
        }
    }

    pub fn require_modern(&mut self, line: &Cursor) -> Result {
        if !self.is_modern() {
            return Err(self.wrong_version(line, "v3 or later"));
        }
        self.triple.get_or_insert_default();
        self.implied_version = Some(self.version());
        Ok(())
    }

    pub fn wrong_version(&self, line: &Cursor, needed: &str) -> Problem {
        let directive = Cursor::new(line.text).word();
        let problem = match self.os_abi() {
            OsAbi::Hsa => {
                let message = format!("`{directive}` is for code object {needed}, and this is {}", self.version());
                directive.problem(message).with_hint(match (self.options.code_object_version, self.stated_version) {
                    (Some(given), Some(stated)) if given == stated => {
                        "leave out `--code-object-version`, and the source decides"
                    }
                    _ => "an earlier directive chose the version",
                })
            }
            other => directive.problem(format!("`{directive}` is for amdhsa, and the triple is {}", other.triple())),
        };
        problem.fatal()
    }

    /// PAL's directives choose its triple, if nothing else has.
    pub fn require_pal(&mut self, line: &Cursor) -> Result {
        match *self.triple.get_or_insert(Triple { os_abi: OsAbi::Pal, ..Triple::default() }) {
            Triple { os_abi: OsAbi::Pal, .. } => Ok(()),
            other => {
                let message = format!("this directive is for amdpal, and the triple is {other}");
                Err(Problem::new(line.whole(), message).fatal())
            }
        }
    }
}
