//! What an editor shows of a source: the meanings of its names, and the code of its lines. Errors leave gaps in it.

use crate::edit::Rewrite;
use crate::formula::Stage;
use crate::input::Input;
use crate::instruction::Record;
use crate::journal::{Given, Naming};
use crate::options::Options;
use crate::place::{Place, Position, StepId};
use crate::point::Point;
use crate::program::Program;
use crate::purpose::Purpose;
use crate::symbols::Meaning;
use crate::text::show;
use foldhash::HashMap;
use gcn_isa::Target;
use gcn_object::Object;
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// As it stood at the end of the source.
    pub target: Option<Target>,
    /// The files that sites are in, as diagnostics name them.
    pub files: Vec<String>,
    /// The assignments, macros and names of blocks in the order in which they were read, and then the other symbols.
    pub bindings: Vec<Binding>,
    /// Those of the source.
    pub instructions: Vec<Encoded>,
    pub insertions: Vec<Inserted>,
    /// The ELF file, even after errors if it could be laid out.
    pub object: Option<Vec<u8>>,
    /// Whether no error kept waits from being inserted, or registers from being counted.
    pub is_sound: bool,
    calls: Vec<Site>,
    code: Vec<u8>,
}

/// A line, and the way by which it was reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// An index of [`Survey::files`].
    pub file: u32,
    /// From 1.
    pub line: u32,
    pub caller: Option<CallId>,
}

/// One macro call, repeat or include.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallId(u32);

#[derive(Clone, Debug)]
pub struct Binding {
    pub name: String,
    /// `None` for a symbol that is predefined, or given by an option.
    pub site: Option<Site>,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Integer(i64),
    Real(f64),
    Address {
        section: String,
        offset: u64,
    },
    /// What a kernel block puts in the place of a name: registers, or an offset.
    Operand(String),
    /// With its parameters as they were written.
    Macro(String),
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Encoded {
    pub site: Site,
    /// `None` if there is no object.
    pub address: Option<CodeAddress>,
    bytes: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CodeAddress {
    /// Among the sections that the ELF writer does not derive.
    pub section: usize,
    pub offset: u64,
}

/// An instruction that the assembler has put in front of the one at `site`, or in its place.
#[derive(Clone, Debug)]
pub struct Inserted {
    pub site: Site,
    pub instruction: gcn_isa::Instruction,
    pub replaces: bool,
    /// `None` if it replaces.
    pub purpose: Option<Purpose<Site>>,
    pub address: CodeAddress,
}

/// What there is only if the source could be laid out.
pub(crate) struct Finished<'f, 'a> {
    pub object: &'f Object<'a>,
    pub rewrites: &'f [Rewrite],
    /// The lines of data that an instruction can be inserted in front of.
    pub data: &'f [Record],
    pub is_sound: bool,
}

impl Survey {
    pub fn bytes(&self, instruction: &Encoded) -> &[u8] {
        &self.code[instruction.bytes.clone()]
    }

    /// `site`, and then the calls that led to it.
    pub fn trail(&self, site: Site) -> impl Iterator<Item = Site> + Clone {
        std::iter::successors(Some(site), |inner| inner.caller.map(|call| self.calls[call.0 as usize]))
    }

    pub(crate) fn take(
        program: &mut Program,
        input: &mut Input,
        options: &Options,
        records: &[Record],
        finished: Option<Finished>,
    ) -> Box<Survey> {
        let namings = input.journal.take();
        let mut sites = Sites { input, numbers: HashMap::default(), files: Vec::new() };
        let mut survey = Survey {
            target: program.target.for_instructions(),
            bindings: bindings(program, options, namings, &mut sites, finished.is_some()),
            calls: input.all_calls().map(|(position, outer)| sites.at(position, outer)).collect(),
            ..Survey::default()
        };
        match finished {
            Some(finished) => survey.add_finished_code(program, records, &mut sites, finished),
            None => {
                for record in records.iter().filter(|record| record.size != 0) {
                    let bytes = program.sections[record.point.section].bytes.get(record.point.bytes as usize..);
                    survey.add_instruction(record, sites.of(record.place), None, bytes);
                }
            }
        }
        Box::new(Survey { files: sites.files, ..survey })
    }

    fn add_instruction(&mut self, record: &Record, site: Site, address: Option<CodeAddress>, code: Option<&[u8]>) {
        let start = self.code.len();
        self.code.extend(code.and_then(|code| code.get(..record.size.into())).unwrap_or_default());
        self.instructions.push(Encoded { site, address, bytes: start..self.code.len() });
    }

    fn add_finished_code(&mut self, program: &Program, records: &[Record], sites: &mut Sites, finished: Finished) {
        let Finished { object, rewrites, data, is_sound } = finished;
        let sections = &program.sections;
        let counts = object
            .sections
            .iter()
            .scan(0, |count, section| Some(std::mem::replace(count, *count + usize::from(!section.is_derived()))));
        let numbers: Vec<usize> = counts.collect();
        let rewrites: HashMap<Point, _> = rewrites.iter().map(|it| (it.point, it.instruction)).collect();
        for record @ &Record { point, place, size } in records.iter().chain(data) {
            let site = sites.of(place);
            let offset = sections.byte_offset(point);
            let at = |offset| CodeAddress { section: numbers[point.section.index()], offset };
            if size != 0 {
                let bytes = object.section(point.section).bytes().get(offset as usize..);
                self.add_instruction(record, site, Some(at(offset)), bytes);
            }
            for (id, insertion) in sections[point.section].insertions.within(point.bytes..point.bytes + 1) {
                let address = at(sections.inserted_offset(point.section, id));
                let purpose = Some(insertion.purpose.map_lines(|position| sites.at(position, None)));
                self.insertions.push(Inserted {
                    site,
                    instruction: insertion.instruction,
                    replaces: false,
                    purpose,
                    address,
                });
            }
            if let Some(&instruction) = rewrites.get(&point) {
                self.insertions.push(Inserted {
                    site,
                    instruction,
                    replaces: true,
                    purpose: None,
                    address: at(offset),
                });
            }
        }
        (self.object, self.is_sound) = (object.write().ok(), is_sound);
    }
}

/// Numbers the files as their lines are met.
struct Sites<'s, 'a> {
    input: &'s Input<'a>,
    numbers: HashMap<&'s str, u32>,
    files: Vec<String>,
}

impl Sites<'_, '_> {
    fn of(&mut self, place: Place) -> Site {
        self.at(place.position, place.trail)
    }

    fn at(&mut self, position: Position, caller: Option<StepId>) -> Site {
        let (name, line) = self.input.files().line(position);
        let file = *self.numbers.entry(name).or_insert_with(|| {
            self.files.push(name.to_owned());
            self.files.len() as u32 - 1
        });
        Site { file, line, caller: caller.map(|step| CallId(step.0)) }
    }
}

fn bindings(
    program: &mut Program,
    options: &Options,
    namings: Vec<Naming>,
    sites: &mut Sites,
    is_laid_out: bool,
) -> Vec<Binding> {
    let mut bindings = Vec::new();
    let mut add = |name: &[u8], place: Option<Place>, value| {
        bindings.push(Binding {
            name: String::from_utf8_lossy(name).into(),
            site: place.map(|it| sites.of(it)),
            value,
        });
    };
    for (name, value) in &options.symbols {
        add(name.as_bytes(), None, Value::Integer(*value));
    }
    for (name, value) in &options.float_symbols {
        add(name.as_bytes(), None, Value::Real(*value));
    }
    for (name, value) in program.target.at_start().into_iter().flat_map(crate::predefined::of_wave_size) {
        add(name.as_bytes(), None, Value::Integer(value));
    }
    for Naming { name, place, given } in namings {
        let value = match given {
            Given::Value(meaning) => value_of(program, meaning, is_laid_out),
            Given::Operand(text) => Value::Operand(text),
            Given::Macro(parameters) => Value::Macro(parameters),
        };
        add(&name, Some(place), value);
    }
    for id in program.symbols.ids() {
        let name = program.symbols[id].name;
        let meaning = program.symbols[id].meaning;
        let place = program.symbols[id].place;
        let is_assigned = matches!(meaning, Meaning::Constant(_) | Meaning::Real(_) | Meaning::Formula(_));
        if !name.is_empty() && meaning != Meaning::Undefined && !is_assigned {
            add(name, place, value_of(program, meaning, is_laid_out));
        }
    }
    bindings
}

fn value_of(program: &mut Program, meaning: Meaning, is_laid_out: bool) -> Value {
    let address = match meaning {
        Meaning::Constant(value) => return Value::Integer(value),
        Meaning::Real(bits) => return Value::Real(f64::from_bits(bits)),
        Meaning::Predefined(symbol) if !symbol.quantity.counts_registers() => {
            return program.quantity(symbol.quantity).map_or(Value::Unknown, Value::Integer);
        }
        Meaning::Label(point) if is_laid_out => Some((point.section, program.sections.offset(point))),
        Meaning::Formula(formula) if is_laid_out => match program.evaluate(formula, Stage::LaidOut) {
            Ok(term) if let Ok(value) = term.to_constant() => return Value::Integer(value),
            term => term.ok().and_then(|term| program.address_of(term)).map(|(id, offset)| (id, offset as u64)),
        },
        _ => None,
    };
    address.map_or(Value::Unknown, |(id, offset)| Value::Address {
        section: show(program.sections[id].key.name).into_owned(),
        offset,
    })
}
