//! Judging a finished object: the checker's findings and the assembler's own, as diagnostics at source lines.

mod edits;
mod kernels;
mod names;
mod symbols;

pub(crate) use kernels::flag_kernels;
pub(crate) use symbols::{report_strangers, undefined_symbols};

use crate::anchors::Anchors;
use crate::assembler::Reading;
use crate::block::Closed;
use crate::kernels::LaunchRecord;
use crate::options::Options;
use crate::place::Place;
use crate::problem::Problem;
use crate::program::Program;
use crate::reader::Flag;
use crate::recovered::Provenance;
use edits::Reach;
use foldhash::HashMap;
use gcn_check::{Edit, Finding, Level, RuleName};
use gcn_diagnostic::{Diagnostic, Note, Severity};
use gcn_flow::{Address, Function};
use gcn_isa::Feature;
use gcn_object::Object;

/// What a comment says, in front of the names and a closing bracket, to allow findings on its line.
pub(crate) const ALLOW: &str = "gcn-check: allow(";

/// The checker's rules that are errors even where no check is asked for: such a kernel cannot work.
const CANNOT_WORK: [RuleName; 2] = [RuleName::VGPR_COUNT, RuleName::SGPR_COUNT];

/// The rules that the assembler applies itself, at the very field.
const OWN: [RuleName; 4] =
    [RuleName::HARDWARE_LIMIT, RuleName::CODE_SECTION, RuleName::METADATA_TARGET, RuleName::DUPLICATE_KEY];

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
        let (sections, closed) = (&reading.program.sections, &reading.blocks.closed);
        let address = |point: crate::point::Point| Address { section: point.section, offset: sections.offset(point) };
        let last = closed[..closed.partition_point(|block| address(block.code.start) <= at)].last();
        last.filter(|block| at < address(block.code.end))
    }

    /// The names in the allow comments of a line and of those that led to it.
    fn allowed_names(reading: &Reading, place: Option<Place>) -> Vec<Result<RuleName, String>> {
        let input = &reading.reader.input;
        let lines = place
            .into_iter()
            .flat_map(|place| input.callers(place).chain([place.position]))
            .map(|it| input.files().line_text(it));
        let lists = lines.flat_map(|line| {
            memchr::memmem::find_iter(line, ALLOW).map(|at| String::from_utf8_lossy(&line[at + ALLOW.len()..]))
        });
        let names = |rest: &str| {
            rest.split_once(')')
                .map_or(Vec::new(), |(list, _)| list.split(',').map(|name| name.trim().parse()).collect())
        };
        lists.flat_map(|rest| names(&rest)).collect()
    }

    /// Whether an option or a comment lifts a rule at a place.
    pub fn allows(&self, reading: &Reading, place: Option<Place>, rule: RuleName) -> bool {
        self.options.policy.allows(rule)
            || Review::allowed_names(reading, place).iter().flatten().any(|name| name.covers(rule))
    }

    /// How severe a rule is that is an error by default.
    fn severity_of_fault(&self, rule: RuleName) -> Severity {
        let is_lowered = self.options.policy.warned.contains(&rule) && !self.options.policy.denied.contains(&rule);
        if is_lowered || self.provenance == Provenance::Unsealed { Severity::Warning } else { Severity::Error }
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
        let flagged: Vec<_> = [RuleName::WAVE_SIZE, RuleName::ACCUM_OFFSET].into_iter().filter(is_flagged).collect();
        let is_judged = self.provenance != Provenance::Unedited;
        let is_sound = !reading.reader.has_errors();
        flags.into_iter().filter(|_| is_judged).for_each(|flag| self.report_flag(reading, flag));

        let checks_all = self.options.check || self.provenance == Provenance::Edited;
        let suspects =
            if is_judged && !checks_all && is_sound { kernels::suspects(reading, records) } else { Vec::new() };
        if !is_sound || !checks_all && suspects.is_empty() && reading.blocks.closed.is_empty() {
            return Ok(object);
        }
        // The analysis sorts relocations, and the object must not depend on whether it was checked.
        let code = analysed(&reading.program, object.clone());
        let is_checked = |at: Address| checks_all || self.block_at(reading, at).is_some();
        let is_wanted = |function: &Function| {
            is_checked(function.start()) || function.kernel.is_some_and(|it| suspects.binary_search(&it.place).is_ok())
        };
        let mut findings = known.unwrap_or_else(|| {
            gcn_check::check_only(&code, &self.options.policy, &is_wanted, self.options.most_threads())
        });
        let blocks: foldhash::HashSet<_> = reading.blocks.closed.iter().map(|block| &block.header.name).collect();
        findings.retain(|finding| {
            let is_asked = checks_all || finding.function.as_ref().is_some_and(|name| blocks.contains(name));
            let is_repeated = OWN.contains(&finding.rule) || flagged.contains(&finding.rule);
            (is_asked || CANNOT_WORK.contains(&finding.rule)) && !is_repeated
        });
        let checks_banks = self.provenance == Provenance::Edited
            && reading.program.target.processor().is_some_and(|it| it.has(Feature::VgprBanks));
        let is_outside = |finding: &Finding| finding.function.as_ref().is_none_or(|name| !blocks.contains(name));
        if !reading.has_all_lines && (checks_banks || findings.iter().any(is_outside)) {
            return Err(findings);
        }
        crate::edit::withhold_edits(&mut findings, &mut reading.program, self.anchors, &code);
        self.diagnose(reading, findings).into_iter().for_each(|diagnostic| reading.reader.add_diagnostic(diagnostic));
        if checks_banks {
            kernels::check_banks(reading, self.anchors, &code);
        }
        Ok(object)
    }

    fn report_flag(&self, reading: &mut Reading, Flag { rule, place, problem }: Flag) {
        let is_warning = [RuleName::MISSPELLED_KEY, RuleName::LITERAL_TYPE].contains(&rule)
            && self.options.policy.level(rule) != Level::Error;
        if !self.allows(reading, Some(place), rule) {
            let severity = if is_warning { Severity::Warning } else { self.severity_of_fault(rule) };
            reading.reader.report_as(severity, place, Problem::under(problem, rule));
        }
    }

    fn severity(&self, finding: &Finding) -> Severity {
        let is_denied = self.options.policy.level_of(finding) == Level::Error;
        match self.provenance {
            _ if is_denied => Severity::Error,
            Provenance::Unedited => Severity::Warning,
            _ if CANNOT_WORK.contains(&finding.rule) => self.severity_of_fault(finding.rule),
            // The original's own findings have their comments, so this one is new.
            Provenance::Edited if gcn_check::Policy::default().level_of(finding) != Level::Allowed => {
                self.severity_of_fault(finding.rule)
            }
            _ => Severity::Warning,
        }
    }

    /// Leaves out what a comment allows, and counts what only repeats a mistake in another expansion of the same lines.
    fn diagnose(&self, reading: &Reading, findings: Vec<Finding>) -> Vec<Diagnostic> {
        let (input, mut seen, mut diagnostics) = (&reading.reader.input, HashMap::default(), Vec::<Diagnostic>::new());
        for finding in findings {
            let (at, cause_at) =
                (finding.site.as_ref().map(|site| site.address), finding.cause.as_ref().map(|(site, _)| site.address));
            let (exact, earlier) = (
                at.and_then(|at| self.exact_place(reading, at)),
                cause_at.and_then(|at| self.exact_place(reading, at)),
            );
            let place = exact.or_else(|| self.place(reading, at?)).unwrap_or_default();
            let names = Review::allowed_names(reading, Some(place));
            if names.iter().flatten().any(|name| name.covers_finding(&finding)) {
                continue;
            }
            let key = (
                finding.rule,
                place.position,
                earlier.map(|it| it.position),
                exact.is_none().then_some(diagnostics.len()),
            );
            let index = *seen.entry(key).or_insert(diagnostics.len());
            if let Some(first) = diagnostics.get_mut(index) {
                first.repeats += 1;
                continue;
            }
            let rename = |text: &str| self.with_names(reading, text, [at, cause_at]);
            let message = rename(&finding.message);
            let in_block = at.and_then(|at| self.block_at(reading, at));
            let advice = in_block.and_then(|_| names::advice_in_block(&finding, message != finding.message));
            let mut hint = advice.unwrap_or_else(|| rename(&finding.fix));
            if let Some(Err(problem)) = names.iter().find(|name| name.is_err()) {
                hint = format!("{hint}; as for the comment, {problem}");
            }
            let mut notes = exact.map_or(Vec::new(), |place| input.trail(place));
            if let (Some(earlier), Some((_, part))) = (earlier, &finding.cause) {
                let own_trail: Vec<_> = input.trail(earlier).into_iter().filter(|note| !notes.contains(note)).collect();
                notes.push(Note::new(*part, input.location(earlier)));
                notes.extend(own_trail);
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
            let diagnostic = Diagnostic::new(self.severity(&finding), data.unwrap_or_default() + &message);
            let location =
                exact.or(Some(place).filter(|_| self.options.places_every_finding)).map(|place| input.location(place));
            let mut diagnostic = diagnostic.at(location).with_notes(notes).with_hint(hint).under(finding.rule.as_str());
            // One more wait harms no other expansion of a macro, as a weaker one or a changed clause would.
            let only_adds = finding.edits.iter().all(|edit| matches!(edit, Edit::Insert { .. }));
            let reach = if self.options.survey && only_adds { Reach::Bodies } else { Reach::Plain };
            diagnostic.edits = finding
                .edits
                .iter()
                .map(|edit| self.text_edit(reading, edit, at.into_iter().chain(cause_at), reach))
                .collect::<Option<_>>()
                .unwrap_or_default();
            diagnostics.push(diagnostic);
        }
        diagnostics
    }
}
