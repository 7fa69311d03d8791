//! Look-ups in the compiled table.

pub mod facts;
mod hash;
mod op;
pub mod schema;
mod template;

use crate::target::{Generation, Processor};
pub use generated::{Name, Op, SymbolSet};
use hash::mnemonic_hash;
use schema::{Field, Kind, Shape, Slot, Width};
pub use template::{Template, aliases, templates};

/// A part of `STRINGS`: its start and length.
#[derive(Clone, Copy)]
struct Text(u32, u8);

impl Text {
    #[inline]
    fn bytes(self) -> &'static [u8] {
        &generated::STRINGS.as_bytes()[self.0 as usize..][..usize::from(self.1)]
    }

    fn get(self) -> &'static str {
        &generated::STRINGS[self.0 as usize..][..usize::from(self.1)]
    }
}

/// One bit for each distinct instruction set.
#[derive(Clone, Copy)]
struct Sets(u64);

impl Sets {
    #[inline]
    fn has(self, processor: Processor) -> bool {
        self.0 >> processor.instruction_set() & 1 != 0
    }
}

struct Symbol {
    sets: Sets,
    name: Text,
    value: u16,
}

struct SymbolRange {
    prefix: Text,
    first: u16,
    count: u16,
}

/// The opcodes of one encoding in one generation.
struct Space {
    op: Field,
    first_bucket: u32,
    /// The space of the second half, for dual instructions.
    partner: u8,
}

mod generated {
    use crate::table::schema::{
        Access::*, AddressParts::*, Coding::*, Kind::*, Radix::*, Range::*, Type::*, Width::*, *,
    };
    use crate::table::{Sets, Space, Symbol, SymbolRange, Text, facts};
    use SymbolSet::*;

    include!(concat!(env!("OUT_DIR"), "/table.rs"));
}

impl Name {
    pub fn text(self) -> &'static str {
        generated::NAMES[self as usize].get()
    }

    #[inline]
    pub fn bytes(self) -> &'static [u8] {
        generated::NAMES[self as usize].bytes()
    }
}

/// A name that the assembler knows on some processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mnemonic(u16);

impl Mnemonic {
    pub fn all() -> impl Iterator<Item = Mnemonic> {
        (0..generated::MNEMONICS.len() as u16).map(Mnemonic)
    }

    #[inline]
    pub fn find(name: &[u8]) -> Option<Mnemonic> {
        let mut place = mnemonic_hash(name);
        loop {
            let index = generated::MNEMONIC_PLACES[place % generated::MNEMONIC_PLACES.len()].checked_sub(1)?;
            if generated::MNEMONICS[usize::from(index)].bytes() == name {
                return Some(Mnemonic(index));
            }
            place += 1;
        }
    }

    pub fn text(self) -> &'static str {
        generated::MNEMONICS[usize::from(self.0)].get()
    }

    #[inline]
    pub fn bytes(self) -> &'static [u8] {
        generated::MNEMONICS[usize::from(self.0)].bytes()
    }

    /// In the order in which the assembler tries them.
    #[inline]
    pub fn forms(self, processor: Processor) -> impl Iterator<Item = Form> + Clone {
        let index = usize::from(self.0);
        (generated::FIRST_FORMS[index]..generated::FIRST_FORMS[index + 1])
            .map(Form)
            .filter(move |form| form.is_on(processor))
    }
}

/// One encoding of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form(u16);

impl Form {
    #[inline]
    fn is_on(self, processor: Processor) -> bool {
        Sets(generated::FORM_SETS[usize::from(self.0)]).has(processor)
    }

    #[inline]
    pub fn shape(self) -> &'static Shape {
        &generated::SHAPES[usize::from(generated::FORM_SHAPES[usize::from(self.0)])]
    }

    pub fn index(self) -> u16 {
        self.0
    }

    /// Forms of one row are one instruction, whatever each generation calls it.
    pub fn row(self) -> u16 {
        generated::FORM_ROWS[usize::from(self.0)]
    }

    #[inline]
    pub fn op(self) -> Op {
        generated::OPS[usize::from(generated::FORM_OPS[usize::from(self.0)])]
    }

    pub fn opcode(self) -> u64 {
        generated::FORM_OPCODES[usize::from(self.0)].into()
    }

    /// The instruction's own name, even if the form was found by an alias.
    pub fn mnemonic(self) -> Mnemonic {
        Mnemonic(generated::FORM_MNEMONICS[usize::from(self.0)])
    }

    /// The form that `bits` start with, and the second half of a dual instruction.
    #[inline]
    pub fn decode(processor: Processor, bits: u128) -> Option<(Form, Option<Form>)> {
        let generation: Generation = processor.generation();
        let space = generated::SPACE_BY_TOP_BITS[generation as usize][bits as u32 as usize >> 23];
        let space = generated::SPACES.get(usize::from(space))?;
        let first = space.find(processor, bits)?;
        match generated::SPACES.get(usize::from(space.partner)) {
            Some(partner) => Some((first, Some(partner.find(processor, bits)?))),
            None => Some((first, None)),
        }
    }
}

impl Space {
    #[inline]
    fn find(&self, processor: Processor, bits: u128) -> Option<Form> {
        let bucket = self.first_bucket as usize + self.op.get(bits) as usize;
        let places = generated::BUCKET_STARTS[bucket] as usize..generated::BUCKET_STARTS[bucket + 1] as usize;
        // A mask and a value for the first word rule out most forms without a look at their shapes.
        let entries = generated::BUCKET_TESTS[places.clone()].iter().zip(&generated::BUCKET_FORMS[places]);
        let likely = entries.filter(|&(&test, _)| bits as u32 & (test >> 32) as u32 == test as u32);
        likely.map(|(_, &form)| Form(form)).find(|form| {
            form.is_on(processor) && {
                let shape = form.shape();
                bits & shape.select == shape.pattern && shape.op.get(bits) == form.opcode()
            }
        })
    }
}

impl Shape {
    #[inline]
    fn slots(&self, skip: u8, count: u8) -> impl ExactSizeIterator<Item = &'static Slot> + Clone + use<> {
        let members = &generated::SHAPE_SLOTS[self.first_slot as usize + usize::from(skip)..][..usize::from(count)];
        members.iter().map(|&index| &generated::SLOTS[usize::from(index)])
    }

    #[inline]
    pub fn operands(&self) -> impl ExactSizeIterator<Item = &'static Slot> + Clone + use<> {
        self.slots(0, self.operands)
    }

    /// In the order of a listing.
    #[inline]
    pub fn modifiers(&self) -> impl ExactSizeIterator<Item = &'static Slot> + Clone + use<> {
        self.slots(self.operands, self.modifiers)
    }

    #[inline]
    pub fn implicit(&self) -> impl ExactSizeIterator<Item = &'static Slot> + Clone + use<> {
        self.slots(self.operands + self.modifiers, self.implicit)
    }

    /// Whether it is a matrix instruction whose modifiers choose the formats of its inputs.
    pub fn has_mixed_inputs(&self) -> bool {
        self.operands().any(|slot| matches!(slot.kind, Kind::Register(it) if it.width == Width::MatrixA))
    }

    pub fn slot(&self, name: Name) -> Option<&'static Slot> {
        self.slots(0, self.operands + self.modifiers + self.implicit).find(|slot| slot.name == name)
    }
}

impl SymbolSet {
    fn symbols(self) -> &'static [Symbol] {
        let range = &generated::SYMBOL_RANGES[self as usize];
        &generated::SYMBOLS[usize::from(range.first)..][..usize::from(range.count)]
    }

    /// What all names of the set start with.
    pub fn prefix(self) -> &'static str {
        generated::SYMBOL_RANGES[self as usize].prefix.get()
    }

    pub fn on(self, processor: Processor) -> impl Iterator<Item = (&'static str, u64)> + Clone {
        let available = self.symbols().iter().filter(move |symbol| symbol.sets.has(processor));
        available.map(|symbol| (symbol.name.get(), symbol.value.into()))
    }

    #[inline]
    pub fn value(self, processor: Processor, name: &[u8]) -> Option<u64> {
        let mut named = self.symbols().iter().filter(|symbol| usize::from(symbol.name.1) == name.len());
        named.find(|symbol| symbol.sets.has(processor) && symbol.name.bytes() == name).map(|symbol| symbol.value.into())
    }

    #[inline]
    pub fn name(self, processor: Processor, value: u64) -> Option<&'static str> {
        let mut valued = self.symbols().iter().filter(|symbol| u64::from(symbol.value) == value);
        valued.find(|symbol| symbol.sets.has(processor)).map(|symbol| symbol.name.get())
    }

    pub fn is_on_any_processor(self, name: &[u8]) -> bool {
        self.symbols().iter().any(|symbol| usize::from(symbol.name.1) == name.len() && symbol.name.bytes() == name)
    }
}
