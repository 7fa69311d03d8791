//! The input with what is said about it: diagnostics, and the listing.

use crate::input::{Input, Origin};
use crate::listing::ListingText;
use crate::options::Options;
use crate::place::Place;
use crate::problem::{Problem, Result};
use crate::report::Reports;
use crate::text::Cursor;
use gcn_check::RuleName;
use gcn_diagnostic::{Diagnostic, Location, Severity};
use gcn_isa::Hints;

/// What a problem in an expansion takes of the expansion limit, since finding hints is slow.
const PROBLEM_COST: u64 = 16 << 10;

/// A reason to refuse a source that can be assembled, unless its rule is allowed.
pub(crate) struct Flag {
    pub rule: RuleName,
    pub place: Place,
    pub problem: Problem,
    pub is_in_block: bool,
}

pub(crate) struct Reader<'a> {
    pub input: Input<'a>,
    pub listing: Option<ListingText>,
    reports: Reports,
    flags: Vec<Flag>,
}

impl<'a> Reader<'a> {
    pub fn new(input: Input<'a>, options: &Options) -> Reader<'a> {
        Reader {
            input,
            listing: options.listing.map(ListingText::new),
            reports: Reports::new(options),
            flags: Vec::new(),
        }
    }

    pub fn has_errors(&self) -> bool {
        self.reports.has_errors()
    }

    #[inline]
    pub fn hints(&self) -> Hints {
        self.reports.hints()
    }

    pub fn is_stopped(&self) -> bool {
        self.reports.is_stopped()
    }

    pub fn into_parts(self) -> (Input<'a>, Option<ListingText>, Vec<Diagnostic>) {
        (self.input, self.listing, self.reports.into_diagnostics())
    }

    #[inline]
    pub fn list(&mut self, text: &[u8]) {
        if let Some(listing) = &mut self.listing {
            listing.push(text);
        }
    }

    #[inline]
    pub fn list_statement(&mut self, text: &[u8]) {
        if let Some(listing) = &mut self.listing {
            listing.push_statement(text);
        }
    }

    /// Lists a directive with its name in lower case, which is the only one that LLVM has for most.
    #[inline]
    pub fn list_directive(&mut self, name: &[u8], operands: &[u8]) {
        if let Some(listing) = &mut self.listing {
            listing.push_statement(&[&name.to_ascii_lowercase(), operands].concat());
        }
    }

    /// How much has been listed.
    pub fn listed(&self) -> usize {
        self.listing.as_ref().map_or(0, ListingText::end)
    }

    /// Reports an error in `text`, the current line.
    #[cold]
    pub fn report(&mut self, problem: Problem, text: &[u8]) {
        self.report_in_line(Severity::Error, problem, text);
    }

    #[cold]
    pub fn warn(&mut self, problem: Problem, text: &[u8]) {
        self.report_in_line(Severity::Warning, problem, text);
    }

    fn report_in_line(&mut self, severity: Severity, mut problem: Problem, text: &[u8]) {
        if self.input.is_expanding() {
            self.input.spend(PROBLEM_COST);
        }
        if severity == Severity::Error && self.input.has_bare_names() {
            let advice = "`.altmacro` replaced parameter names that have no backslash; `--syntax=llvm-16` leaves them";
            problem = problem.with_hint(advice);
        }
        let span = problem.details().span.clone();
        let place = self.input.place(span.clone());
        let location = if self.input.origin.verbatim {
            self.input.location(place)
        } else {
            let (file, line) = self.input.files().line(place.position);
            Location::new(file, line, text, span)
        };
        self.record(severity, Some((place, location)), problem);
    }

    /// Reports an error at an earlier place. The problem's own span does not count.
    #[cold]
    pub fn report_at(&mut self, place: Place, problem: Problem) {
        self.report_as(Severity::Error, place, problem);
    }

    pub fn report_as(&mut self, severity: Severity, place: Place, problem: Problem) {
        if !self.is_stopped() {
            self.record(severity, Some((place, self.input.location(place))), problem);
        }
    }

    pub fn report_unplaced(&mut self, problem: Problem) {
        self.record(Severity::Error, None, problem);
    }

    pub fn flag(&mut self, rule: RuleName, place: Place, problem: Problem) {
        self.add_flag(Flag { rule, place, problem, is_in_block: false });
    }

    pub fn add_flag(&mut self, flag: Flag) {
        self.flags.push(flag);
    }

    pub fn take_flags(&mut self) -> Vec<Flag> {
        std::mem::take(&mut self.flags)
    }

    pub fn add_diagnostic(&mut self, diagnostic: Diagnostic) {
        self.reports.add(diagnostic);
    }

    fn record(&mut self, severity: Severity, site: Option<(Place, Location)>, problem: Problem) {
        self.reports.record(&self.input, severity, site, problem.into_details());
        if self.is_stopped() {
            self.input.stop();
        }
    }

    /// The problem with a block that began at `origin` and has met the end of its file or macro.
    pub fn unclosed(&mut self, origin: Origin, opening: &Cursor, closer: &str) -> Problem {
        if self.input.interruption().is_some() || self.is_stopped() {
            return Problem::already_reported();
        }
        self.input.origin = origin;
        Problem::new(opening.whole(), format!("this block has no `{closer}`")).fatal()
    }

    /// Calls `read` until it has taken each line up to `closer`. Returns whether all went well; errors are then
    /// `opening`'s again.
    pub fn block(
        &mut self,
        opening: &Cursor,
        closer: &str,
        mut read: impl FnMut(&mut Input<'a>, &mut Cursor) -> Result,
    ) -> Result<bool> {
        let origin = self.input.origin;
        let mut scratch = Vec::new();
        let mut is_sound = true;
        while let Some(text) = self.input.next_line_of_block(&mut scratch) {
            let is_last = Cursor::new(text).word().text.eq_ignore_ascii_case(closer.as_bytes());
            // In metadata, LLVM takes a `/* */` for a part of the value.
            let text = &if closer.ends_with("metadata") && !is_last {
                self.input.with_block_comments(text)
            } else {
                text.into()
            };
            if is_last && self.listing.is_some() {
                self.list(&text.to_ascii_lowercase());
            } else {
                self.list(text);
            }
            let mut line = Cursor::new(text);
            line.word();
            let mut outcome = if is_last { line.expect_end() } else { Ok(()) };
            line.at = 0;
            while !is_last && outcome.is_ok() && !line.at_end() {
                outcome = read(&mut self.input, &mut line);
            }
            if let Err(problem) = outcome {
                self.report(problem, text);
                is_sound = false;
            }
            if is_last {
                self.input.origin = origin;
                return Ok(is_sound);
            }
        }
        Err(self.unclosed(origin, opening, closer))
    }
}
