//! `.amdgpu_info`, with which LLVM 24 tells a linker what each function needs and calls.
//!
//! The section is a list of entries: a tag, a length and a value. One that names a function opens that function's.

use crate::formula::Value;
use crate::place::Place;
use crate::point::EntryId;
use crate::problem::Result;
use crate::program::Program;
use crate::reader::Reader;
use crate::sections::{Field, Fixup, Section, SectionKey};
use crate::text::Cursor;
use foldhash::HashMap;
use gcn_object::{SectionFlags, SectionKind};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tag {
    Function = 1,
    Flags,
    Sgprs,
    Vgprs,
    Agprs,
    PrivateBytes,
    Use,
    Call,
    IndirectCall,
    TypeId,
}

const DIRECTIVES: [(&str, Tag); 9] = [
    (".amdgpu_flags", Tag::Flags),
    (".amdgpu_num_sgpr", Tag::Sgprs),
    (".amdgpu_num_vgpr", Tag::Vgprs),
    (".amdgpu_num_agpr", Tag::Agprs),
    (".amdgpu_private_segment_size", Tag::PrivateBytes),
    (".amdgpu_use", Tag::Use),
    (".amdgpu_call", Tag::Call),
    (".amdgpu_indirect_call", Tag::IndirectCall),
    (".amdgpu_typeid", Tag::TypeId),
];

pub(crate) fn info_directives() -> impl Iterator<Item = &'static str> {
    DIRECTIVES.into_iter().map(|(name, _)| name)
}

const FIGURES: [Tag; 5] = [Tag::Flags, Tag::Sgprs, Tag::Vgprs, Tag::Agprs, Tag::PrivateBytes];

enum Payload {
    Number(u32),
    Symbol(EntryId, Place),
    Text(Vec<u8>),
}

struct Fact {
    function: (EntryId, Place),
    tag: Tag,
    payload: Payload,
}

#[derive(Default)]
pub(crate) struct FunctionInfo {
    facts: Vec<Fact>,
    /// The functions that have their figures.
    measured: HashMap<EntryId, Place>,
}

impl FunctionInfo {
    pub fn read(&mut self, program: &mut Program, reader: &mut Reader, line: &mut Cursor) -> Result {
        let mut figures = None;
        let name = line.name("the name of a function")?;
        let function = (program.symbols.intern_unlisted(&name.unescaped()), reader.input.place(name.span.clone()));
        reader.block(line, ".end_amdgpu_info", |input, line| {
            let tag = line.word().choose("part of `.amdgpu_info`", &DIRECTIVES)?;
            let payload = match tag {
                Tag::Use | Tag::Call => {
                    let name = line.name("a symbol")?;
                    Payload::Symbol(program.symbols.intern_unlisted(&name.unescaped()), input.place(name.span))
                }
                Tag::IndirectCall | Tag::TypeId => Payload::Text(line.string_without_nul()?),
                _ => {
                    let value = program.constant_in(line, "the value", 0..=u32::MAX)?;
                    figures.get_or_insert([0; FIGURES.len()])[tag as usize - Tag::Flags as usize] = value;
                    return Ok(());
                }
            };
            self.facts.push(Fact { function, tag, payload });
            Ok(())
        })?;
        let Some(figures) = figures else { return Ok(()) };
        if let Some(earlier) = self.measured.insert(function.0, function.1) {
            return Err(name.problem(format!("`{name}` has its figures already")).with_earlier(Some(earlier)));
        }
        let written = FIGURES.into_iter().zip(figures).filter(|&figure| figure != (Tag::Agprs, 0));
        self.facts.extend(written.map(|(tag, value)| Fact { function, tag, payload: Payload::Number(value) }));
        Ok(())
    }

    /// Writes the sections, in LLVM's order: by each function's first kind of fact.
    pub fn close(&mut self, program: &mut Program) -> Result {
        if self.facts.is_empty() {
            return Ok(());
        }
        self.facts.sort_by_key(|fact| fact.tag);
        let mut order = HashMap::default();
        let mut strings = vec![0];
        let mut offsets = HashMap::default();
        for (index, fact) in self.facts.iter_mut().enumerate() {
            order.entry(fact.function.0).or_insert(index);
            if let Payload::Text(text) = &mut fact.payload {
                let add = |text: &Vec<u8>| {
                    strings.extend(text.iter().chain(b"\0"));
                    (strings.len() - text.len() - 1) as u32
                };
                let offset =
                    if text.is_empty() { u32::MAX } else { *offsets.entry(text.clone()).or_insert_with_key(add) };
                fact.payload = Payload::Number(offset);
            }
        }
        self.facts.sort_by_key(|fact| order[&fact.function.0]);
        let section =
            |name, kind| Section::new(SectionKey { name, ..SectionKey::default() }, kind, SectionFlags::EXCLUDE);
        let id = program.sections.add(section(b".amdgpu.info", SectionKind::PROGBITS));
        program.sections.switch_to((id, 0));
        for facts in self.facts.chunk_by(|a, b| a.function.0 == b.function.0) {
            write_entry(program, Tag::Function, &Payload::Symbol(facts[0].function.0, facts[0].function.1))?;
            facts.iter().try_for_each(|fact| write_entry(program, fact.tag, &fact.payload))?;
        }
        if strings.len() > 1 {
            let id = program.sections.add(section(b".amdgpu.strtab", SectionKind::STRTAB));
            program.sections.within(id, |sections| sections.emit(&strings, 0..0))?;
        }
        Ok(())
    }
}

fn write_entry(program: &mut Program, tag: Tag, payload: &Payload) -> Result {
    let value = match *payload {
        Payload::Number(number) => number.to_le_bytes().to_vec(),
        Payload::Text(ref text) => text.clone(),
        Payload::Symbol(id, place) => {
            let value = Value::Deferred(program.refer_to(id, None));
            let point = program.sections.here().plus(2);
            let value = program.formulas.of(value);
            program.sections.add_fixup(Fixup { point, field: Field::Data(8), value, place });
            vec![0; 8]
        }
    };
    program.sections.emit(&[&[tag as u8, value.len() as u8], &value[..]].concat(), 0..0)
}
