//! Source that was recovered from a code object. Unedited it always rebuilds; edited, it is held to its original.

mod start;

pub(crate) use start::{Given, Start};

use crate::formula::Value;
use crate::input::Input;
use crate::place::{FileId, Place};
use crate::point::Point;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::reader::Reader;
use crate::sections::{Section, SectionKey};
use crate::symbols::Meaning;
use crate::text::Cursor;
use foldhash::HashMap;
use gcn_check::RuleName;
use gcn_flow::Address;
use gcn_isa::TargetId;
use gcn_object::{CodeObjectVersion, Header, OsAbi, SectionFlags, SectionKind};

/// How recovered source has begun since the first release.
const FIRST_LINE: &[u8] = b"; Recovered by gcn-objdump.";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Provenance {
    #[default]
    Written,
    /// Recovered without a digest, so that an edit cannot be told from the original.
    Unsealed,
    Unedited,
    Edited,
}

/// `.gcn_pin`
struct PinnedDistance {
    between: [Value; 2],
    bytes: i64,
    place: Place,
}

/// `.gcn_body`
struct BodyMark {
    point: Point,
    /// The length and the digest of the code between the kernel's entry and the mark.
    before: (u64, u64),
    place: Place,
}

/// What is to be recorded at a line, so that an edit can be held to the original.
#[derive(Clone, Debug)]
pub enum Landmark {
    Target(TargetId),
    /// Statements to stand in front of it.
    Body(String),
    Start(String),
    /// Findings, for its comment.
    Known(String),
    Allowed(RuleName),
}

#[derive(Default)]
pub(crate) struct Recovery {
    pub provenance: Provenance,
    /// The target of the original, if the source records that.
    pub origin: Option<TargetId>,
    /// `.gcn_inputs`, by the index of the launch that follows it.
    pub starts: HashMap<usize, (Start, Place)>,
    distances: Vec<PinnedDistance>,
    bodies: Vec<BodyMark>,
}

fn header_of(target: TargetId) -> Header {
    Header::new(OsAbi::Hsa, CodeObjectVersion::V6, target)
}

/// A target as the flags of an ELF header. Unlike its name, that stays when the name is replaced throughout a source.
pub(crate) fn origin_number(target: TargetId) -> u32 {
    header_of(target).flags
}

/// The statement that marks where a kernel's body starts, behind this code.
pub(crate) fn body_statement(before: &[u8]) -> String {
    format!(".gcn_body {}, {:#018x}", before.len(), hash(before))
}

/// FNV-1a
fn hash<'b>(bytes: impl IntoIterator<Item = &'b u8>) -> u64 {
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// Of all but white space, which editors and version control may change.
pub(crate) fn digest(text: &[u8]) -> u64 {
    hash(text.iter().filter(|byte| !byte.is_ascii_whitespace()))
}

impl Recovery {
    /// The labels of each `.gcn_pin`.
    pub fn pins(&self) -> impl Iterator<Item = [Value; 2]> {
        self.distances.iter().map(|distance| distance.between)
    }

    pub fn of(program: &mut Program, input: &Input) -> Recovery {
        let is_recovered = input.main_file().0.starts_with(FIRST_LINE);
        let mut recovery = Recovery::default();
        if is_recovered {
            // Only sealed source has `.gcn_inputs`, so to take its seal away is an edit.
            let has = |word: &str| memchr::memmem::find(input.main_file().0, word.as_bytes()).is_some();
            let has_lost_seal = !has(".gcn_recovered") && has(".gcn_inputs");
            recovery.set(program, if has_lost_seal { Provenance::Edited } else { Provenance::Unsealed });
        }
        recovery
    }

    fn set(&mut self, program: &mut Program, provenance: Provenance) {
        let id = program.symbols.intern_unlisted(b".gcn.edited");
        program.symbols[id].meaning = Meaning::Constant((provenance == Provenance::Edited).into());
        program.target.set_original(provenance != Provenance::Edited);
        self.provenance = provenance;
    }

    /// Whether the source has the original's line table as data, which its `.loc` directives would only repeat.
    pub fn has_own_line_table(&self, program: &Program) -> bool {
        let table = program.sections.find(&SectionKey { name: b".debug_line", ..SectionKey::default() });
        matches!(self.provenance, Provenance::Unsealed | Provenance::Unedited)
            && table.is_some_and(|id| program.sections[id].size() != 0)
    }

    /// `.gcn_recovered DIGEST[, TARGET]`, with the digest of the text that follows it.
    pub fn read_seal(&mut self, program: &mut Program, input: &Input, line: &mut Cursor) -> Result {
        let stated = program.constant(line)? as u64;
        let position = input.origin.position;
        let rest =
            &input.files().text(position.file)[position.offset as usize + input.files().line_text(position).len()..];
        self.set(program, if digest(rest) == stated { Provenance::Unedited } else { Provenance::Edited });
        if line.eat(b',') {
            let start = line.start();
            let flags = program.constant_in(line, "the target", 0..=u32::MAX)?;
            let any = header_of(TargetId::new(gcn_isa::Processor::all().next().expect("there are processors")));
            self.origin = Header { flags, ..any }.target();
            if self.origin.is_none() {
                return Err(Problem::new(line.since(start), "this number stands for no known target"));
            }
        }
        Ok(())
    }

    /// `.gcn_inputs NAME=PLACE, ...`, in front of the launch with this index.
    pub fn read_start(&mut self, program: &mut Program, input: &mut Input, line: &mut Cursor, launch: usize) -> Result {
        let start = Start::read(program, line)?;
        self.starts.insert(launch, (start, input.place(line.whole())));
        Ok(())
    }

    /// `.gcn_body LENGTH, DIGEST`
    pub fn read_body(&mut self, program: &mut Program, input: &mut Input, line: &mut Cursor) -> Result {
        let length = program.constant(line)? as u64;
        line.expect(b',')?;
        let before = (length, program.constant(line)? as u64);
        self.bodies.push(BodyMark { point: program.sections.here(), before, place: input.place(line.whole()) });
        Ok(())
    }

    pub fn marks_bodies(&self) -> bool {
        !self.bodies.is_empty() && self.provenance != Provenance::Unedited
    }

    /// Reports each kernel whose code in front of its body has changed.
    pub fn check_bodies(&self, program: &Program, reader: &mut Reader, code: &gcn_flow::Program) {
        for mark in &self.bodies {
            let body = Address { section: mark.point.section, offset: program.sections.offset(mark.point) };
            let Some(kernel) = code.kernels[..code.kernels.partition_point(|it| it.entry <= Some(body))].last() else {
                continue;
            };
            let Some(entry) = kernel.entry.filter(|entry| entry.section == body.section) else { continue };
            let before = &code.bytes_from(entry)[..(body.offset - entry.offset) as usize];
            if (before.len() as u64, hash(before)) == mark.before {
                continue;
            }
            let reason = if kernel.launch.has_preload_prologue() {
                "firmware that preloads arguments skips the first 256 bytes"
            } else {
                "the hardware needs the prologue first"
            };
            let name = String::from_utf8_lossy(&kernel.name);
            let problem =
                Problem::whole(format!("the body of `{name}` starts here, and the code before it has changed"));
            let hint =
                format!("{reason}, so put new code below this line; to change the entry on purpose, remove the line");
            reader.report_at(mark.place, problem.with_hint(hint));
        }
    }

    /// `.gcn_pin FROM, TO, DISTANCE`
    pub fn read_pin(&mut self, program: &mut Program, input: &mut Input, line: &mut Cursor) -> Result {
        let mut label = || program.expression(line).and_then(|label| line.expect(b',').map(|()| label));
        let between = [label()?, label()?];
        self.distances.push(PinnedDistance {
            between,
            bytes: program.constant(line)?,
            place: input.place(line.whole()),
        });
        Ok(())
    }

    /// The linker takes this section for a sign that what it makes was shipped as it is. The first release left it out
    /// where it had no addresses to keep.
    pub fn close(&self, program: &mut Program, input: &Input) {
        let first_line =
            || input.files().text(FileId::default()).split(|&byte| byte == b'\n').next().unwrap_or_default();
        if self.provenance == Provenance::Unsealed && memchr::memmem::find(first_line(), b"gcn-ld").is_some() {
            let key = SectionKey { name: b".gcn.layout", ..SectionKey::default() };
            program.sections.add(Section::new(key, SectionKind::PROGBITS, SectionFlags::EXCLUDE));
        }
    }

    pub fn check_distances(&self, program: &mut Program, reader: &mut Reader) {
        for &PinnedDistance { between, bytes, place } in &self.distances {
            let [from, to] = between.map(|label| program.formulas.of(label));
            let difference = program.formulas.minus(to, from);
            program.forget_results();
            match program.final_value(Value::Deferred(difference)) {
                Ok(actual) if actual == bytes => {}
                Ok(actual) => {
                    let problem = Problem::whole(format!(
                        "these labels are {actual} bytes apart, but the code counts on {bytes}"
                    ));
                    let hint = "an address between them is computed with plain numbers: keep the size of that code, or write the address with labels and remove this line";
                    reader.report_at(place, problem.with_hint(hint));
                }
                Err(problem) => reader.report_at(place, problem),
            }
        }
    }
}
