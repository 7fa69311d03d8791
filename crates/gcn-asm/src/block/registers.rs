//! `.sgpr`, `.vgpr`, `.agpr` and `.mask`.

use super::Block;
use super::allocation::{Lifetime, Obstacle};
use super::declaration::{list_name, new_name};
use super::names::{Lookup, NameMeaning};
use crate::place::Place;
use crate::point::Point;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::reader::Reader;
use crate::text::{Cursor, File, Name, Registers};
use gcn_flow::Placement;

/// What a directive asks for.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Of(File),
    /// A bit for each lane.
    Mask,
}

/// What a name is to stand for.
enum Choice {
    Own(Registers, Placement),
    /// What another name stands for, or a part of that.
    Shared(Registers),
    Special(&'static str),
}

impl Block {
    /// `NAME`, `NAME:COUNT`, `NAME = v[8:11]` or `NAME = OTHER[0:1]`
    pub(super) fn registers(
        &mut self,
        program: &mut Program,
        reader: &mut Reader,
        line: &mut Cursor,
        wanted: Wanted,
    ) -> Result {
        self.place_inputs(program, reader);
        let name = new_name(line)?;
        let place = reader.input.place(name.span.clone());
        self.require_free(program, reader, name.text, &name)?;
        let choice = self.choose(program, &name, line, wanted);
        self.names.define(&reader.input, name.text, NameMeaning::Poisoned, place);
        self.names.note_author(&name);
        self.functions.require_no_link(&name)?;
        let name = name.to_string();
        match choice? {
            Choice::Own(registers, placement) => {
                self.name_registers(reader, &name, (registers, placement), place, self.here(program));
            }
            Choice::Shared(registers) => self.name_again(reader, &name, registers, place),
            Choice::Special(register) => self.name_special(reader, &name, register, place),
        }
        Ok(())
    }

    /// Gives a name that has been defined registers of its own, from `start` on.
    pub(super) fn name_registers(
        &mut self,
        reader: &mut Reader,
        name: &str,
        (registers, placement): (Registers, Placement),
        place: Place,
        start: Point,
    ) {
        let lifetime = self.allocation.add(Lifetime::new(name.to_owned(), registers, placement, place, start));
        self.functions.note_use(registers);
        self.names.settle(name.as_bytes(), NameMeaning::Registers(registers, Some(lifetime)));
        list_name(reader, name, place, registers);
    }

    pub(super) fn name_again(&mut self, reader: &mut Reader, name: &str, registers: Registers, place: Place) {
        self.names.settle(name.as_bytes(), NameMeaning::Registers(registers, None));
        list_name(reader, name, place, registers);
    }

    pub(super) fn name_special(&mut self, reader: &mut Reader, name: &str, register: &'static str, place: Place) {
        self.names.settle(name.as_bytes(), NameMeaning::Special(register));
        list_name(reader, name, place, register);
    }

    fn choose(&mut self, program: &mut Program, name: &Name, line: &mut Cursor, wanted: Wanted) -> Result<Choice> {
        let file = if let Wanted::Of(file) = wanted { file } else { File::Scalar };
        let size = self.allocation.size(file);
        if size == 0 {
            return Err(name.problem(format!("{} has no {}", self.header.target.processor(), file.plural())));
        }
        let count = match wanted {
            Wanted::Mask => Some((self.header.target.wave_size.lanes() / 32) as u16),
            Wanted::Of(_) if line.eat(b':') => {
                Some(self.names.with_constants(line, |line| program.constant_in(line, "the count", 1..=size))?)
            }
            Wanted::Of(_) => None,
        };
        if !line.eat(b'=') {
            let registers = self.allocation.lowest_free(file, count.unwrap_or(1));
            let registers =
                registers.ok_or_else(|| self.allocation.no_room(&format!("`{name}`"), file).at(name.span.clone()))?;
            return Ok(Choice::Own(registers, Placement::Allocated));
        }

        let start = line.start();
        let choice = self.read_place(program, line, file)?;
        let refuse = |message: String| Problem::new(start..line.at, message);
        let (given_file, given_count) = match choice {
            Choice::Own(registers, _) | Choice::Shared(registers) => (registers.file, registers.count),
            Choice::Special(_) => (File::Scalar, 1),
        };
        if given_file != file {
            return Err(refuse(format!("these are {}, not {}", given_file.plural(), file.plural())));
        }
        match (wanted, count) {
            (Wanted::Mask, Some(count)) if count != given_count => {
                let lanes = self.header.target.wave_size.lanes();
                Err(refuse(format!(
                    "a mask for {lanes} lanes has {}",
                    if count == 1 { "one SGPR" } else { "two SGPRs" }
                )))
            }
            (_, Some(count)) if count != given_count => {
                Err(refuse(format!("this is not as many {} as the count says", file.plural())))
            }
            _ => match choice {
                Choice::Own(registers, _) => {
                    self.require_unused(registers).map(|()| choice).map_err(|it| it.at(start..line.at))
                }
                _ => Ok(choice),
            },
        }
    }

    /// Reads registers by their numbers, or by another name.
    fn read_place(&mut self, program: &mut Program, line: &mut Cursor, file: File) -> Result<Choice> {
        let mut after = line.clone();
        let word = after.word();
        let lookup = self.names.look_up(&word);
        if let Lookup::Bound(binding, "") = lookup {
            *line = after;
            return match binding.meaning {
                NameMeaning::Registers(all, _) => self.names.part(all, &word, line, program).map(Choice::Shared),
                NameMeaning::Special(register) => Ok(Choice::Special(register)),
                NameMeaning::Constant(_) => Err(word.problem(format!("`{word}` is an offset, not a register"))),
                NameMeaning::Overwritten(other) => Err(super::replace::overwritten(&word, other)),
                NameMeaning::Poisoned => Err(Problem::already_reported()),
            };
        }
        let numbered =
            self.names.with_constants(line, |line| Ok(Registers::read(line, |index| program.constant(index).ok())))?;
        if let Some(registers) = numbered {
            return Ok(Choice::Own(registers, Placement::Pinned));
        }
        self.names.refuse(&word, lookup)?;
        let problem = line.expected(&format!("{} by their numbers, or by another name", file.plural()));
        Err(self.unknown_words.explain(&self.names, program, line, &[], problem))
    }

    /// Fails unless a name can be pinned to these registers.
    pub(super) fn require_unused(&mut self, registers: Registers) -> Result {
        let size = self.allocation.size(registers.file);
        let kind = registers.file.plural();
        if registers.end() > size {
            return Err(Problem::whole(format!("{} has {size} {kind}", self.header.target.processor())));
        }
        let alignment = self.allocation.alignment(registers.file, registers.count);
        if !registers.first.is_multiple_of(alignment) {
            return Err(Problem::whole(format!("so many {kind} must start at a multiple of {alignment}")));
        }
        match self.allocation.obstacle(registers) {
            Some(Obstacle::Named(owner)) if owner.placement == Placement::Input => {
                let hint = format!(
                    "for a second name, write `{}` here; to move the input, write `.input NAME = INPUT in PLACE`",
                    owner.name
                );
                Err(owner.collision(registers).with_hint(hint))
            }
            Some(Obstacle::Named(owner)) => Err(owner.collision(registers)),
            Some(Obstacle::Numbered(place)) => Err(Problem::whole(format!("`{registers}` is in use without a name"))
                .with_note(Some(place), "it is used here")),
            None => Ok(()),
        }
    }
}
