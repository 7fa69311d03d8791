//! The code that a line was assembled to, in words.

use super::View;
use super::lines::Lines;
use super::markdown::{markdown_text, source};
use gcn_asm::{CodeAddress, Encoded, Inserted, Site, Survey};
use gcn_check::Awaited;
use gcn_flow::Address;
use gcn_inspect::{CodeObject, KernelReport};
use gcn_isa::{Decoder, Instruction, Op, Target};
use std::collections::BTreeSet;
use std::fmt::Write;

/// How many instructions a list shows.
const MOST_LISTED: usize = 16;

/// What one line became, in all its expansions.
pub(super) struct Code<'c> {
    lines: Lines<'c>,
    object: Option<CodeObject<'c>>,
    target: Target,
    pub encoded: Vec<&'c Encoded>,
}

impl<'v> View<'v> {
    /// `None` if the line has no instruction. An error elsewhere hides the waits that a block would get, so the last
    /// assembly without one counts if this line's own code is the same in it.
    pub(super) fn code(&self, line: usize) -> Option<Code<'v>> {
        let [latest, sound] = [self.latest(), self.sound()].map(|lines| Code::of(lines?, line));
        let bytes =
            |code: &Code| code.encoded.iter().flat_map(|it| code.survey().bytes(it)).copied().collect::<Vec<_>>();
        match (latest, sound) {
            (Some(latest), Some(sound)) if bytes(&latest) == bytes(&sound) => Some(sound),
            (latest, _) => latest,
        }
    }
}

impl<'c> Code<'c> {
    fn of(lines: Lines<'c>, line: usize) -> Option<Code<'c>> {
        let encoded: Vec<_> = lines.survey().instructions.iter().filter(|it| lines.passes(it.site, line)).collect();
        if encoded.is_empty() {
            return None;
        }
        let target = lines.survey().target?;
        Some(Code { object: lines.analysis.object(), lines, target, encoded })
    }

    fn survey(&self) -> &'c Survey {
        self.lines.survey()
    }

    fn address(&self, at: CodeAddress) -> Option<Address> {
        let mut own = self.object.as_ref()?.object.sections_with_ids().filter(|(_, it)| !it.is_derived());
        Some(Address { section: own.nth(at.section)?.0, offset: at.offset })
    }

    pub fn decode(&self, encoded: &Encoded) -> Option<Instruction> {
        let wave_size = || self.object.as_ref()?.wave_size_at(self.address(encoded.address?)?);
        let target = Target { wave_size: wave_size().unwrap_or(self.target.wave_size), ..self.target };
        Decoder::new(target).decode(self.survey().bytes(encoded)).ok()
    }

    fn text(&self, encoded: &Encoded) -> String {
        let mut text = Vec::new();
        if let Some(instruction) = self.decode(encoded) {
            instruction.print(&mut text);
        }
        String::from_utf8_lossy(&text).into_owned()
    }

    /// Each instruction with its words, as a listing has them.
    pub fn listing(&self) -> String {
        let texts: Vec<_> = self.encoded.iter().take(MOST_LISTED).map(|it| self.text(it)).collect();
        let width = texts.iter().map(String::len).max().unwrap_or(0);
        let mut out = String::new();
        for (encoded, text) in self.encoded.iter().zip(texts) {
            let words = self.survey().bytes(encoded).as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
            _ = writeln!(out, "{text:width$}  ;{}", words.map(|word| format!(" {word:08X}")).collect::<String>());
        }
        if let more @ 1.. = self.encoded.len().saturating_sub(MOST_LISTED) {
            _ = writeln!(out, "; and {more} more");
        }
        out
    }

    /// What the line waits for, if it is a wait, and what the waits in front of it do. As Markdown.
    pub fn waits(&self, line: usize) -> Vec<String> {
        let Some(first) = self.encoded.first() else { return Vec::new() };
        let inserted = self.survey().insertions.iter().filter(|it| it.site == first.site);
        let inserted = inserted.filter_map(|it| self.about_insertion(it));
        let is_wait = self.decode(first).is_some_and(|it| it.can_wait());
        let own = match first.address {
            Some(at) if is_wait => self.awaited(at).map(|awaited| self.in_flight(&awaited, at)),
            _ => None,
        };
        let which = if self.encoded.len() > 1 { "In its first expansion: " } else { "" };
        let is_own = self.lines.line_of(first.site) == Some(line);
        let mut parts = Vec::new();
        if is_own {
            parts.extend(own.into_iter().chain(inserted.take(MOST_LISTED)).map(|text| format!("{which}{text}")));
        }
        if self.encoded.len() > 1 {
            parts.extend(self.all_insertions(line));
        }
        parts
    }

    /// What is inserted anywhere in the code that the line expands to. As Markdown.
    pub fn all_insertions(&self, line: usize) -> Option<String> {
        let all: Vec<_> = self.survey().insertions.iter().filter(|it| self.lines.passes(it.site, line)).collect();
        let listed = remarks(&self.lines, &all);
        if listed.is_empty() {
            return None;
        }
        Some(format!("In all the code of this line:\n{}", source(&listed.join("\n"))))
    }

    fn about_insertion(&self, inserted: &Inserted) -> Option<String> {
        let remark = markdown_text(&self.lines.remark(inserted)?);
        let mut text = format!("In front of it, `{}` is {remark}.", inserted_text(inserted));
        // A wait for a hazard has no operation in flight to list.
        if let Some(awaited) = self.awaited(inserted.address).filter(|it| !it.done.is_empty()) {
            _ = write!(text, " {}", self.in_flight(&awaited, inserted.address));
        }
        Some(text)
    }

    fn awaited(&self, at: CodeAddress) -> Option<Awaited> {
        gcn_check::awaited(self.object.as_ref()?, self.address(at)?)
    }

    fn in_flight(&self, awaited: &Awaited, at: CodeAddress) -> String {
        let mut text = match awaited.done.is_empty() {
            true => "It waits for nothing that is known to be in flight.\n".to_owned(),
            false => format!("It waits for:\n{}", self.list(&awaited.done, at.section)),
        };
        if !awaited.left.is_empty() {
            _ = write!(text, "\nThese may stay in flight:\n{}", self.list(&awaited.left, at.section));
        }
        text
    }

    fn list(&self, operations: &BTreeSet<Option<Address>>, section: usize) -> String {
        let instructions = &self.survey().instructions;
        let describe = |operation: &Option<Address>| {
            let Some(Address { offset, .. }) = *operation else {
                return "- what the caller has left in flight\n".to_owned();
            };
            match instructions.binary_search_by_key(&Some(CodeAddress { section, offset }), |it| it.address) {
                Ok(index) => format!("- {}\n", self.describe(&instructions[index])),
                Err(_) => format!("- the instruction at {offset:#x}\n"),
            }
        };
        let more = operations.len().checked_sub(MOST_LISTED + 1).map(|count| format!("- and {} more\n", count + 1));
        operations.iter().take(MOST_LISTED).map(describe).chain(more).collect()
    }

    /// In the author's own words, unless it comes from a macro.
    fn describe(&self, encoded: &Encoded) -> String {
        let analysis = self.lines.analysis;
        let survey = self.survey();
        let file = |site: Site| &survey.files[site.file as usize];
        let written = || {
            let document = analysis.named(file(encoded.site))?;
            let statement =
                analysis.statement(document, document.text.line(encoded.site.line.checked_sub(1)? as usize));
            let text = document.text.show(statement).split_whitespace().collect::<Vec<_>>().join(" ");
            Some(text).filter(|text| !text.contains(['\\', '`']))
        };
        let own = survey.trail(encoded.site).filter_map(|site| self.lines.line_of(site)).last();
        let place = match own {
            Some(line) => format!("line {}", line + 1),
            None => {
                format!("`{}:{}`", file(encoded.site).rsplit(['/', '\\']).next().unwrap_or_default(), encoded.site.line)
            }
        };
        format!("`{}`, {place}", written().unwrap_or_else(|| self.text(encoded)))
    }
}

/// A line for each different insertion, which says what it is for.
pub(super) fn remarks(lines: &Lines, all: &[&Inserted]) -> Vec<String> {
    let mut listed = Vec::new();
    for inserted in all {
        let Some(remark) = lines.remark(inserted) else { continue };
        let line = format!("{} ; {remark}", inserted_text(inserted));
        if listed.contains(&line) {
            continue;
        }
        if listed.len() == MOST_LISTED {
            listed.push("; and more".to_owned());
            break;
        }
        listed.push(line);
    }
    listed
}

/// The distance of a link in a long branch says nothing to the reader.
pub(super) fn inserted_text(inserted: &Inserted) -> String {
    let instruction = inserted.instruction;
    if instruction.op() == Op::SBranch { instruction.mnemonic().to_owned() } else { instruction.to_string() }
}

/// A kernel's registers, memory and occupancy, on one line.
pub(super) fn figures(kernel: &KernelReport) -> String {
    let counts = [
        (kernel.vgprs, "VGPRs", true),
        (kernel.agprs, "AGPRs", false),
        (kernel.sgprs, "SGPRs", true),
        (kernel.lds_bytes, "bytes of LDS", false),
        (kernel.scratch_bytes, "bytes of scratch", false),
    ];
    let shown = counts.into_iter().filter(|&(count, _, is_always)| is_always || count != 0);
    let counts: String = shown.map(|(count, what, _)| format!("{count} {what}, ")).collect();
    let in_words = |limit| match limit {
        "vgprs" => "VGPRs",
        "sgprs" => "SGPRs",
        "lds" => "LDS",
        _ => "the size of its workgroups",
    };
    let limit =
        kernel.occupancy_limited_by.map(|limit| format!(", limited by {}", in_words(limit))).unwrap_or_default();
    format!("{counts}occupancy {} of {}{limit}", kernel.occupancy, kernel.max_occupancy)
}
