//! Where the fields of a packed word go, until the code has taken one out.
//!
//! Compilers leave out a mask wherever the other fields cannot reach a bit that counts, so this goes bit by bit. It
//! keeps only what holds on every path, and forgets a word at any instruction that it does not know.

use crate::body::Body;
use crate::control::paths::{Ending, NodeId};
use crate::control::solver::{Analysis, solve};
use crate::instruction::evaluation::Knowledge;
use crate::instruction::kinds::Kinds;
use crate::instruction::places::Places;
use crate::instruction::step::Step;
use gcn_isa::Family;
use gcn_semantics::{LaneQuery, Operator, Transform, Word};

/// How many registers are followed at one point.
const MOST_WORDS: usize = 32;

/// A register that starts out with several numbers in it.
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    pub place: u16,
    /// The bits that each number can have set, from the lowest.
    pub fields: [u32; 3],
    /// The step that fills the register, unless the function starts with it.
    pub written_by: Option<usize>,
}

/// A value that depends on more than one field of a [`Packing`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mixture {
    /// A position among the packings.
    pub packing: usize,
    /// The first step that did more with the word than to copy it.
    pub first_use: Option<usize>,
    /// By field, the bits that depend on it.
    fields: [u32; 3],
    is_shifted_down: bool,
}

impl Mixture {
    /// What is left of it in these bits.
    pub fn within(self, bits: u32) -> Option<Mixture> {
        self.map(|field| field & bits)
    }

    /// The lowest bit that depends on the last of its fields.
    pub fn last_field_start(self) -> u32 {
        self.fields.iter().rfind(|&&field| field != 0).map_or(0, |field| field.trailing_zeros())
    }

    /// `None` if that leaves only one field.
    fn map(self, change: impl Fn(u32) -> u32) -> Option<Mixture> {
        let fields = self.fields.map(change);
        let left = fields.iter().filter(|&&field| field != 0).count();
        (left > 1).then_some(Mixture { fields, ..self })
    }

    /// As carries spread it.
    fn spread_up(self) -> Option<Mixture> {
        self.map(|field| field | field.wrapping_neg())
    }

    fn masked(self, mask: u32) -> Option<Mixture> {
        // Whoever keeps some whole fields and no others knows that they are there.
        let picks_fields = self.fields.iter().all(|&field| field & mask == 0 || field & mask == field);
        if picks_fields { None } else { self.within(mask) }
    }
}

#[derive(Clone, Copy)]
pub enum Bits {
    Constant(u32),
    Mixed(Mixture),
    Other,
}

impl Word for Bits {
    fn constant(bits: u32) -> Bits {
        Bits::Constant(bits)
    }

    fn apply(self, operator: Operator, other: Bits) -> Bits {
        use Bits::{Constant, Mixed};
        use Operator::*;
        let is_product = matches!(operator, Multiply | Multiply24 | MultiplySigned24);
        let result = match (operator, self, other) {
            (_, Constant(a), Constant(b)) => return Constant(a.apply(operator, b)),
            (And, Mixed(word), Constant(mask)) | (And, Constant(mask), Mixed(word)) => word.masked(mask),
            (AndNot, Mixed(word), Constant(mask)) => word.masked(!mask),
            (Or, Mixed(word), Constant(ones)) | (Or, Constant(ones), Mixed(word)) => word.within(!ones),
            (ShiftLeft, Mixed(word), Constant(count)) => word.map(|field| field.wrapping_shl(count)),
            (ShiftLeft, Mixed(word), _) => word.spread_up(),
            (ShiftRight, Mixed(word), Constant(count)) => {
                Mixture { is_shifted_down: true, ..word }.map(|field| field.wrapping_shr(count))
            }
            (_, Mixed(word), Constant(factor)) | (_, Constant(factor), Mixed(word)) if is_product => {
                let scaled = word.map(|field| field.unbounded_shl(factor.trailing_zeros()));
                scaled.and_then(Mixture::spread_up)
            }
            (Or | Xor, ..) => self.joined(other),
            _ if is_product || matches!(operator, Add | Subtract) => self.joined(other).and_then(Mixture::spread_up),
            // A mask or a count in a register may be the one that unpacks.
            _ => None,
        };
        result.map_or(Bits::Other, Mixed)
    }

    fn transform(self, transform: Transform) -> Bits {
        match self {
            Bits::Constant(bits) => Bits::Constant(bits.transform(transform)),
            _ => Bits::Other,
        }
    }

    fn select(self, if_set: Bits, if_zero: Bits) -> Bits {
        match (self, if_set, if_zero) {
            (Bits::Constant(0), _, chosen) | (Bits::Constant(_), chosen, _) => chosen,
            // The low word of a wide shift by a register.
            (_, Bits::Constant(0), Bits::Mixed(_)) => if_zero,
            _ => Bits::Other,
        }
    }
}

impl Bits {
    fn mixture(self) -> Option<Mixture> {
        if let Bits::Mixed(mixture) = self { Some(mixture) } else { None }
    }

    fn joined(self, other: Bits) -> Option<Mixture> {
        let (Some(first), Some(second)) = (self.mixture(), other.mixture()) else {
            return self.mixture().or(other.mixture());
        };
        // Two fields may have been lined up, for one mask to serve both.
        if first.is_shifted_down || second.is_shifted_down || first.packing != second.packing {
            return None;
        }
        let fields = [0, 1, 2].map(|field| first.fields[field] | second.fields[field]);
        Some(Mixture { fields, first_use: first.first_use.or(second.first_use), ..first })
    }
}

/// The registers that hold a [`Mixture`] before one step.
#[derive(Clone, Default)]
pub struct Mixtures(Vec<(u16, Mixture)>);

impl Mixtures {
    pub fn get(&self, place: u16) -> Option<Mixture> {
        self.0.iter().find(|it| it.0 == place).map(|it| it.1)
    }

    fn set(&mut self, place: u16, mixture: Mixture) {
        self.0.retain(|it| it.0 != place);
        if self.0.len() < MOST_WORDS {
            self.0.push((place, mixture));
        }
    }

    fn advance(&mut self, step: Step) {
        if step.is(Kinds::INDEXED) {
            self.0.clear();
            return;
        }
        let results = step.evaluate(self);
        self.0.retain(|&(place, _)| !step.writes(Places::new(place, 1)));
        for (place, bits) in results.iter() {
            let Bits::Mixed(mut mixture) = bits else { continue };
            if !copies_to(step, place) {
                mixture.first_use.get_or_insert(step.index);
            }
            self.set(place, mixture);
        }
    }

    fn is_touched_by(&self, step: Step) -> bool {
        step.is(Kinds::INDEXED) || self.0.iter().any(|it| Places::new(it.0, 1).footprint() & step.touched != 0)
    }
}

impl Knowledge for Mixtures {
    type Word = Bits;
    const UNKNOWN: Bits = Bits::Other;

    fn get(&self, place: u16) -> Bits {
        self.get(place).map_or(Bits::Other, Bits::Mixed)
    }

    fn ask(&self, query: LaneQuery<Bits>) -> Bits {
        if let LaneQuery::Read { value, .. } = query { value } else { Bits::Other }
    }
}

fn copies_to(step: Step, place: u16) -> bool {
    let written = step.uses.iter().find(|it| it.writes && it.places.iter().contains(&place));
    written.is_some_and(|it| matches!(step.op_of(it).family(), Family::Move | Family::ReadLane | Family::ReadFirstLane))
}

struct Unpacking<'b> {
    body: &'b Body<'b>,
    packings: &'b [Packing],
}

impl Unpacking<'_> {
    fn fill(&self, state: &mut Mixtures, writer: Option<usize>) {
        for (packing, it) in self.packings.iter().enumerate() {
            if it.written_by == writer {
                state.set(it.place, Mixture { packing, first_use: None, fields: it.fields, is_shifted_down: false });
            }
        }
    }

    fn walk(&self, id: NodeId, state: &mut Mixtures, mut visit: impl FnMut(Step, &Mixtures)) {
        let node = self.body.paths.node(id);
        for index in node.steps.clone() {
            match self.body.step(index) {
                Some(step) if state.is_touched_by(step) => {
                    visit(step, state);
                    state.advance(step);
                }
                Some(_) => {}
                None => state.0.clear(),
            }
            self.fill(state, Some(index));
        }
        if node.ending != Ending::Plain {
            state.0.clear();
        }
    }
}

impl Analysis for Unpacking<'_> {
    type State = Mixtures;

    fn pass(&mut self, node: NodeId, state: &mut Mixtures) {
        self.walk(node, state, |_, _| {});
    }

    fn merge(&self, known: &mut Mixtures, arriving: &Mixtures) -> bool {
        let common = |&(place, ours): &(u16, Mixture)| {
            let theirs = arriving.get(place).filter(|theirs| theirs.packing == ours.packing)?;
            let fields = [0, 1, 2].map(|field| ours.fields[field] & theirs.fields[field]);
            let is_shifted_down = ours.is_shifted_down || theirs.is_shifted_down;
            Some((place, Mixture { fields, is_shifted_down, ..ours }.within(u32::MAX)?))
        };
        let merged: Vec<_> = known.0.iter().filter_map(common).collect();
        let is_changed = merged != known.0;
        known.0 = merged;
        is_changed
    }
}

/// Calls `visit` before each step that may name a register with a [`Mixture`], once for each node that has it.
pub fn visit_mixtures(body: &Body, packings: &[Packing], mut visit: impl FnMut(Step, &Mixtures)) {
    if packings.is_empty() || !body.knows_all_ways_in() {
        return;
    }
    let paths = &body.paths;
    let mut unpacking = Unpacking { body, packings };
    let mut entry = Mixtures::default();
    unpacking.fill(&mut entry, None);
    let states = solve(paths, &mut unpacking, paths.entries.iter().map(|&root| (root, entry.clone())));
    for (node, state) in paths.ids().zip(states) {
        if let Some(mut state) = state {
            unpacking.walk(node, &mut state, &mut visit);
        }
    }
}
