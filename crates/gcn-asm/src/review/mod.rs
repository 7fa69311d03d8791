//! Judging a finished object: the checker's findings and the assembler's own, as diagnostics at source lines.

mod blocks;
mod buffers;
mod edits;
mod flags;
mod jumps;
mod kernels;
mod known;
mod names;
mod symbols;

pub(crate) use buffers::BufferComments;
pub(crate) use jumps::report_stray_branches;
pub(crate) use kernels::flag_kernels;
pub(crate) use known::KNOWN;
pub use symbols::UndefinedSymbol;
pub(crate) use symbols::{report_strangers, undefined_symbols};

use crate::anchors::Anchors;
use crate::assembler::Reading;
use crate::block::Closed;
use crate::kernels::{Launch, LaunchRecord};
use crate::options::Options;
use crate::place::Place;
use crate::program::Program;
use crate::recovered::{Landmark, Provenance};
use edits::Reach;
use foldhash::HashMap;
use gcn_check::{Class, Edit, Finding, Level, RuleName, Site};
use gcn_diagnostic::{BaselineState, Diagnostic, Note, Severity, Suggestion};
use gcn_flow::{Address, Function};
use gcn_isa::Feature;
use gcn_object::Object;
use known::Known;

/// What a comment says, in front of the names and a closing bracket, to allow findings on its line.
pub const ALLOW: &str = "gcn-check: allow(";

/// The checker's rules that are errors even where no check is asked for: such a kernel cannot work.
const CANNOT_WORK: [RuleName; 2] = [RuleName::VGPR_COUNT, RuleName::SGPR_COUNT];

/// The rules that the assembler applies itself, at the very field.
const OWN: [RuleName; 4] =
    [RuleName::HARDWARE_LIMIT, RuleName::CODE_SECTION, RuleName::METADATA_TARGET, RuleName::DUPLICATE_KEY];

/// The rules that give a block a finding at each instruction, for what is one mistake in its declaration.
const OF_WHOLE_KERNEL: [RuleName; 2] = [RuleName::LDS_SIZE, RuleName::WAVE_SIZE];

/// The rules that the assembler and the checker can both find broken. The assembler's word is the one reported.
const ALSO_FLAGGED: [RuleName; 3] = [RuleName::WAVE_SIZE, RuleName::ACCUM_OFFSET, RuleName::RUNS_OFF_END];

/// Takes the object for analysis.
pub(crate) fn analysed<'a>(program: &Program, object: Object<'a>) -> gcn_flow::Program<'a> {
    gcn_flow::Program::new(object, program.target.for_instructions(), false)
}

#[derive(Clone, Copy)]
pub(crate) struct Review<'r> {
    anchors: &'r Anchors,
    options: &'r Options,
    provenance: Provenance,
}

impl<'r> Review<'r> {
    pub fn new(reading: &Reading, anchors: &'r Anchors, options: &'r Options) -> Review<'r> {
        Review { anchors, options, provenance: reading.recovery.provenance }
    }

    /// The line of the instruction or launch record at an address. For data, that of the instruction before it.
    pub fn place(&self, reading: &Reading, at: Address) -> Option<Place> {
        self.exact_place(reading, at).or_else(|| Some(self.anchors.near(&reading.program.sections, at)?.place))
    }

    fn exact_place(&self, reading: &Reading, at: Address) -> Option<Place> {
        let sections = &reading.program.sections;
        let launch = || reading.kernels.launches.at(sections, at).map(|launch| launch.opening);
        self.anchors.at(sections, at).map(|anchor| anchor.record.place).or_else(launch)
    }

    pub fn block_at<'b>(&self, reading: &'b Reading, at: Address) -> Option<&'b Closed> {
        Some(&reading.blocks.closed[self.block_index_at(reading, at)?])
    }

    pub fn block_index_at(&self, reading: &Reading, at: Address) -> Option<usize> {
        let (sections, closed) = (&reading.program.sections, &reading.blocks.closed);
        let address = |point: crate::point::Point| Address { section: point.section, offset: sections.offset(point) };
        let last = closed.partition_point(|block| address(block.code.start) <= at).checked_sub(1);
        last.filter(|&index| at < address(closed[index].code.end))
    }

    /// The items of the comments that start with `opening`, on a line and on those that led to it.
    fn comment_items(reading: &Reading, place: Option<Place>, opening: &str) -> Vec<String> {
        let input = &reading.reader.input;
        let mut items = Vec::new();
        for position in place.into_iter().flat_map(|place| input.callers(place).chain([place.position])) {
            let line = input.files().whole_line(position);
            for at in memchr::memmem::find_iter(line, opening) {
                if let Some((list, _)) = String::from_utf8_lossy(&line[at + opening.len()..]).split_once(')') {
                    items.extend(list.split(',').map(|item| item.trim().to_owned()));
                }
            }
        }
        items
    }

    /// The names in the allow comments of a line and of those that led to it.
    pub fn allowed_names(reading: &Reading, place: Option<Place>) -> Vec<Result<RuleName, String>> {
        Review::comment_items(reading, place, ALLOW).iter().map(|name| name.parse()).collect()
    }

    fn known_findings(reading: &Reading, place: Option<Place>) -> Vec<Known> {
        Review::comment_items(reading, place, KNOWN).iter().filter_map(|item| Known::parse(item)).collect()
    }

    /// Whether an option or a comment lifts a rule at a place.
    pub fn allows(&self, reading: &Reading, place: Option<Place>, rule: RuleName) -> bool {
        self.options.policy.allows(rule)
            || Review::allowed_names(reading, place).iter().flatten().any(|it| it.covers(rule))
    }

    /// Only a comment takes away what would be inserted. An option that quiets findings changes no code.
    pub fn comment_allows(reading: &Reading, place: Option<Place>, rule: RuleName) -> bool {
        Review::allowed_names(reading, place).iter().flatten().any(|name| name.covers(rule))
            || Review::known_findings(reading, place).iter().any(|known| known.rule == rule)
    }

    /// How severe a rule is that is an error by default.
    fn severity_of_fault(&self, rule: RuleName) -> Severity {
        let is_lowered = self.options.policy.warned.contains(&rule) && !self.options.policy.denied.contains(&rule);
        let is_original = matches!(self.provenance, Provenance::Unsealed | Provenance::Unedited);
        if is_lowered || is_original { Severity::Warning } else { Severity::Error }
    }

    /// Reports the flags and the findings, and gives the object back. If the lines of the instructions were not recorded
    /// and a finding needs one, it gives the findings, which are `known` to the next pass.
    pub fn run<'a>(
        &self,
        reading: &mut Reading,
        object: Object<'a>,
        records: &[Option<LaunchRecord>],
        known: Option<Vec<Finding>>,
    ) -> Result<Object<'a>, Vec<Finding>> {
        let flags = reading.reader.take_flags();
        let is_flagged = |rule: &RuleName| flags.iter().any(|flag| flag.rule == *rule);
        let flagged: Vec<_> = ALSO_FLAGGED.into_iter().filter(is_flagged).collect();
        let is_judged = self.provenance != Provenance::Unedited;
        let is_sound = !reading.reader.has_errors();
        let warnings = if is_judged { self.report_faults(reading, flags) } else { Vec::new() };

        let checks_all = self.options.check || self.provenance == Provenance::Edited;
        let heeds_comments = checks_all || !reading.blocks.closed.is_empty() || self.options.insert_waits;
        let suspects =
            if is_judged && !checks_all && is_sound { kernels::suspects(reading, records) } else { Vec::new() };
        if !is_sound || !heeds_comments && suspects.is_empty() {
            self.report_warnings(reading, warnings);
            return Ok(object);
        }
        // The analysis sorts relocations, and the object must not depend on whether it was checked.
        let mut code = analysed(&reading.program, object.clone());
        let comments = BufferComments::find(reading);
        comments.attach(reading, self.anchors, &mut code);
        self.add_source_facts(reading, &mut code);
        let is_checked = |at: Address| checks_all || self.block_at(reading, at).is_some();
        let is_wanted = |function: &Function| {
            is_checked(function.start()) || function.kernel.is_some_and(|it| suspects.binary_search(&it.place).is_ok())
        };
        let mut findings = known.unwrap_or_else(|| {
            gcn_check::check_only(&code, &self.options.policy, &is_wanted, self.options.most_threads())
        });
        if let Some(origin) = reading.recovery.origin.filter(|_| self.provenance == Provenance::Edited) {
            let is_data = |at| self.anchors.at(&reading.program.sections, at).is_none();
            let changed = gcn_check::changed_meanings(&code, origin, &is_data);
            findings.extend(changed.into_iter().filter(|it| self.options.policy.level_of(it) != Level::Allowed));
        }
        // A block whose descriptor has another wave size than its code is not read as it was meant.
        let is_misread = flagged.contains(&RuleName::WAVE_SIZE) && reading.reader.has_errors();
        findings.retain(|finding| !(is_misread && finding.is_in_block));
        findings.retain(|finding| {
            let is_asked = checks_all || finding.is_in_block;
            let is_repeated = OWN.contains(&finding.rule) || flagged.contains(&finding.rule);
            (is_asked || CANNOT_WORK.contains(&finding.rule)) && !is_repeated
        });
        let checks_banks = self.provenance == Provenance::Edited
            && reading.program.target.processor().is_some_and(|it| it.has(Feature::VgprBanks));
        let is_outside = |finding: &Finding| {
            let mut sites = finding.site.iter().chain(finding.cause.iter().map(|(cause, _)| cause));
            let is_elsewhere =
                |site: &Site| site.instruction.is_some() && self.block_at(reading, site.address).is_none();
            !finding.is_in_block || sites.any(is_elsewhere)
        };
        if !reading.has_all_lines && (checks_banks || findings.iter().any(is_outside)) {
            return Err(findings);
        }
        self.withhold_edits(reading, &mut findings, &code);
        // Only the last pass gets here, so an audit counts nothing twice.
        self.report_warnings(reading, warnings);
        if heeds_comments {
            comments.report(reading, &code);
        }
        if self.options.finds_landmarks {
            findings.retain(|finding| !self.record_as_original(reading, &code, finding));
        }
        findings.retain(|finding| !self.is_allowed_by_comment(reading, &code, finding));
        for diagnostic in self.diagnose(reading, findings) {
            self.report(reading, diagnostic);
        }
        if checks_banks {
            kernels::check_banks(reading, self.anchors, &code);
        }
        Ok(object)
    }

    /// Tells the checker what only the source shows.
    fn add_source_facts(&self, reading: &Reading, code: &mut gcn_flow::Program) {
        code.knows_wave_size |= code.kernels.is_empty() && self.provenance == Provenance::Written;
        for kernel in &mut code.kernels {
            let block = kernel.entry.and_then(|entry| self.block_at(reading, entry));
            let launch = reading.kernels.launches.index_at(&reading.program.sections, kernel.place);
            let start = launch.and_then(|index| reading.recovery.starts.get(&index));
            kernel.has_fixed_lds = start.is_some_and(|(start, _)| start.has_no_lds());
            kernel.block = block.map(|block| blocks::describe(&reading.program.sections, block));
        }
    }

    /// The launch record of the kernel block that a finding is about, or blames.
    fn launch_of_block<'b>(reading: &'b Reading, finding: &Finding) -> Option<&'b Launch> {
        if !finding.is_in_block {
            return None;
        }
        let mut sites = finding.site.iter().chain(finding.cause.iter().map(|(cause, _)| cause));
        sites.find_map(|site| reading.kernels.launches.at(&reading.program.sections, site.address))
    }

    /// What the baseline knows goes to the audit, where no option makes an error of it.
    fn report(&self, reading: &mut Reading, diagnostic: Diagnostic) {
        match &self.options.audit {
            Some(audit) if diagnostic.baseline == Some(BaselineState::Known) => audit.keep_known(diagnostic),
            _ => reading.reader.add_diagnostic(diagnostic),
        }
    }

    fn severity(&self, finding: &Finding, state: Option<BaselineState>) -> Severity {
        let is_denied = self.options.policy.level_of(finding) == Level::Error;
        if is_denied && state != Some(BaselineState::Known) { Severity::Error } else { self.default_severity(finding) }
    }

    /// How severe a finding is that no option denies.
    fn default_severity(&self, finding: &Finding) -> Severity {
        match self.provenance {
            Provenance::Unedited => Severity::Warning,
            _ if CANNOT_WORK.contains(&finding.rule) => self.severity_of_fault(finding.rule),
            // That the checker lost track shows no fault, and allowing it would take inserted waits away.
            _ if finding.is_in_block && finding.class == Class::Usual && finding.rule != RuleName::UNCHECKED => {
                self.severity_of_fault(finding.rule)
            }
            // The original's own findings have their comments, so this one is new.
            Provenance::Edited if gcn_check::Policy::default().level_of(finding) != Level::Allowed => {
                self.severity_of_fault(finding.rule)
            }
            _ => Severity::Warning,
        }
    }

    /// What the baseline says of each finding. It has no say on those that are errors with no option.
    fn judge(&self, findings: &[Finding]) -> Vec<Option<BaselineState>> {
        let Some(audit) = &self.options.audit else { return vec![None; findings.len()] };
        let is_excusable = |finding: &Finding| self.default_severity(finding) == Severity::Warning;
        let excusable = findings.iter().filter(|it| is_excusable(it)).map(|it| (&it.identity, it.distance));
        let mut states = audit.judge(&excusable.collect::<Vec<_>>()).into_iter();
        findings.iter().map(|finding| if is_excusable(finding) { states.next() } else { None }).collect()
    }

    fn place_of(&self, reading: &Reading, finding: &Finding) -> Place {
        finding.site.as_ref().and_then(|site| self.place(reading, site.address)).unwrap_or_default()
    }

    /// The line of a launch record whose comment counts for a rule at an address. A missing prologue is the kernel's
    /// fault, whichever instruction comes first there.
    pub fn launch_that_allows(
        reading: &Reading,
        code: &gcn_flow::Program,
        rule: RuleName,
        at: Address,
    ) -> Option<Place> {
        if rule != RuleName::ENTRY_PROLOGUE {
            return None;
        }
        let kernel = code.kernels.get(code.kernels.binary_search_by_key(&Some(at), |kernel| kernel.entry).ok()?)?;
        Some(reading.kernels.launches.at(&reading.program.sections, kernel.place)?.opening)
    }

    fn launch_without_prologue(reading: &Reading, code: &gcn_flow::Program, finding: &Finding) -> Option<Place> {
        Review::launch_that_allows(reading, code, finding.rule, finding.site.as_ref()?.address)
    }

    /// Makes a landmark of a finding, unless an allow comment on its line is to do. Says whether it has.
    fn record_as_original(&self, reading: &mut Reading, code: &gcn_flow::Program, finding: &Finding) -> bool {
        let landmark = match Review::launch_without_prologue(reading, code, finding) {
            Some(launch) => Some((launch, Landmark::Allowed(finding.rule))),
            None => Known::of(finding).map(|it| (self.place_of(reading, finding), Landmark::Known(it.to_string()))),
        };
        let is_recorded = landmark.is_some();
        reading.recovery.landmarks.extend(landmark);
        is_recorded
    }

    fn is_allowed_by_comment(&self, reading: &Reading, code: &gcn_flow::Program, finding: &Finding) -> bool {
        let place = self.place_of(reading, finding);
        let allows =
            |place| Review::allowed_names(reading, place).iter().flatten().any(|it| it.covers_finding(finding));
        let originals = Review::known_findings(reading, Some(place));
        allows(Some(place))
            || allows(Review::launch_without_prologue(reading, code, finding))
            || Known::of(finding).is_some_and(|found| originals.iter().any(|known| known.excuses(&found)))
    }

    /// Counts what only repeats a mistake in another expansion of the same lines.
    fn diagnose(&self, reading: &Reading, findings: Vec<Finding>) -> Vec<Diagnostic> {
        let states = self.judge(&findings);
        let (input, mut seen, mut diagnostics) = (&reading.reader.input, HashMap::default(), Vec::<Diagnostic>::new());
        for (finding, state) in findings.into_iter().zip(states) {
            let (at, cause_at) =
                (finding.site.as_ref().map(|site| site.address), finding.cause.as_ref().map(|(site, _)| site.address));
            let (exact, earlier) = (
                at.and_then(|at| self.exact_place(reading, at)),
                cause_at.and_then(|at| self.exact_place(reading, at)),
            );
            let place = exact.or_else(|| self.place(reading, at?)).unwrap_or_default();
            let launch = Review::launch_of_block(reading, &finding);
            let is_of_kernel = launch.is_some() && OF_WHOLE_KERNEL.contains(&finding.rule);
            let key = (
                finding.rule,
                // A strict finding must not hide an error.
                self.severity(&finding, state) == Severity::Error,
                if is_of_kernel { None } else { Some(place.position) },
                earlier.map(|it| it.position),
                exact.is_none().then_some(diagnostics.len()),
                // A new finding must not count as a repeat of a known one.
                state.map(BaselineState::name),
            );
            let index = *seen.entry(key).or_insert(diagnostics.len());
            if let Some(first) = diagnostics.get_mut(index) {
                first.repeats += 1;
                continue;
            }
            let rename = |text: &str| self.with_names(reading, text, [at, cause_at]);
            // This rule speaks of names itself, and gives a number only where the source does.
            let has_names = finding.rule == RuleName::FOREIGN_VALUE;
            let message = if has_names { finding.message.clone() } else { rename(&finding.message) };
            let advice = launch.and_then(|it| names::advice_in_block(&finding, it, message != finding.message));
            // An edit of a field would go against what the block derives.
            let edits = if advice.is_some() { &[][..] } else { &finding.edits };
            let mut hint = advice.unwrap_or_else(|| rename(&finding.fix));
            let names = Review::allowed_names(reading, Some(place));
            if let Some(Err(problem)) = names.iter().find(|name| name.is_err()) {
                hint = format!("{hint}; as for the comment, {problem}");
            }
            if let Some(remark) =
                Known::of(&finding).and_then(|it| it.beside(&Review::known_findings(reading, Some(place))))
            {
                hint = format!("{hint}; {remark}");
            }
            let mut notes = exact.map_or(Vec::new(), |place| input.trail(place));
            if let (Some(earlier), Some(note)) = (earlier, finding.cause_note()) {
                let own_trail: Vec<_> = input.trail(earlier).into_iter().filter(|note| !notes.contains(note)).collect();
                notes.push(Note::new(note, input.location(earlier)));
                notes.extend(own_trail);
            }
            for (site, turn) in &finding.route {
                notes.extend(self.place(reading, site.address).map(|place| Note::new(*turn, input.location(place))));
            }
            // An instruction that was written as data has no line of its own.
            let data = finding.site.as_ref().filter(|_| exact.is_none()).map(|site| {
                let function = finding.function.as_ref().map(|name| format!(" in `{name}`")).unwrap_or_default();
                format!(
                    "`{}` at {:#x}{function}: ",
                    site.instruction.as_deref().unwrap_or_default(),
                    site.address.offset
                )
            });
            let diagnostic = Diagnostic::new(self.severity(&finding, state), data.unwrap_or_default() + &message);
            let location =
                exact.or(Some(place).filter(|_| self.options.places_every_finding)).map(|place| input.location(place));
            let mut diagnostic = diagnostic.at(location).with_notes(notes).with_hint(hint).under(finding.rule.as_str());
            let text_edits = |reach| {
                let each =
                    edits.iter().map(|edit| self.text_edit(reading, edit, at.into_iter().chain(cause_at), reach));
                each.collect::<Option<Vec<_>>>().unwrap_or_default().concat()
            };
            diagnostic.edits = text_edits(Reach::Plain);
            // One more wait harms no other expansion of a macro, as a weaker one or a changed clause would.
            let only_adds = finding.edits.iter().all(|edit| matches!(edit, Edit::Insert { .. }));
            if diagnostic.edits.is_empty() && only_adds {
                let in_body = text_edits(Reach::Bodies);
                if self.options.survey {
                    diagnostic.edits = in_body;
                } else if !in_body.is_empty() {
                    diagnostic.suggestions.push(Suggestion::new("Insert it for every expansion", in_body));
                }
            }
            diagnostic.distance = finding.distance;
            diagnostic.identity = Some(Box::new(finding.identity));
            diagnostic.baseline = state;
            diagnostics.push(diagnostic);
        }
        diagnostics
    }
}
