//! Source that was recovered from a code object. Unedited it always rebuilds; edited, it is held to its original.

use crate::formula::Value;
use crate::input::Input;
use crate::place::{FileId, Place};
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::reader::Reader;
use crate::sections::{Section, SectionKey};
use crate::symbols::Meaning;
use crate::text::Cursor;
use gcn_object::{SectionFlags, SectionKind};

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
struct Distance {
    between: [Value; 2],
    bytes: i64,
    place: Place,
}

#[derive(Default)]
pub(crate) struct Recovery {
    pub provenance: Provenance,
    distances: Vec<Distance>,
}

/// FNV-1a of all but white space, which editors and version control may change.
pub(crate) fn digest(text: &[u8]) -> u64 {
    let bytes = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

impl Recovery {
    pub fn of(program: &mut Program, input: &Input) -> Recovery {
        let is_recovered = input.main_file().0.starts_with(FIRST_LINE);
        let mut recovery = Recovery::default();
        if is_recovered {
            recovery.set(program, Provenance::Unsealed);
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

    /// `.gcn_recovered DIGEST`, of the text that follows it.
    pub fn read_seal(&mut self, program: &mut Program, input: &Input, line: &mut Cursor) -> Result {
        let (stated, position) = (program.constant(line)? as u64, input.origin.position);
        let rest =
            &input.files().text(position.file)[position.offset as usize + input.files().line_text(position).len()..];
        self.set(program, if digest(rest) == stated { Provenance::Unedited } else { Provenance::Edited });
        Ok(())
    }

    /// `.gcn_pin FROM, TO, DISTANCE`
    pub fn read_pin(&mut self, program: &mut Program, input: &mut Input, line: &mut Cursor) -> Result {
        let mut label = || program.expression(line).and_then(|label| line.expect(b',').map(|()| label));
        let between = [label()?, label()?];
        self.distances.push(Distance { between, bytes: program.constant(line)?, place: input.place(line.whole()) });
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
        for &Distance { between, bytes, place } in &self.distances {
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
