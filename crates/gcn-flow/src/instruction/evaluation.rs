//! What a step computes, for an analysis that keeps what it knows by place.

use super::places::{Places, Use};
use super::step::Step;
use gcn_isa::{Name, Operand, OperandValue, Unit};
use gcn_semantics::{LaneQuery, Wave, Word, evaluate};

/// What an analysis knows before a step.
pub trait Knowledge {
    type Word: Word;

    /// For what the analysis does not follow.
    const UNKNOWN: Self::Word;

    fn get(&self, place: u16) -> Self::Word;

    /// As [`Wave::constant`].
    fn constant(&self, _operand: &Operand, bits: u32) -> Self::Word {
        Word::constant(bits)
    }

    fn ask(&self, _query: LaneQuery<Self::Word>) -> Self::Word {
        Self::UNKNOWN
    }
}

/// `s_and_saveexec_b64` writes the most: a pair, EXEC and SCC.
const MOST_RESULTS: usize = 5;

/// The words that a step gives some of the places that it writes. Nothing is said of the others, nor of the lane masks
/// that vector operations write.
pub struct Results<W> {
    words: [Option<(u16, W)>; MOST_RESULTS],
    count: usize,
}

impl<W: Copy> Results<W> {
    pub const NONE: Results<W> = Results { words: [None; MOST_RESULTS], count: 0 };

    pub fn iter(&self) -> impl Iterator<Item = (u16, W)> + '_ {
        self.words[..self.count].iter().flatten().copied()
    }

    pub fn get(&self, place: u16) -> Option<W> {
        self.iter().find(|&(written, _)| written == place).map(|(_, word)| word)
    }

    /// A later word for a place takes over.
    fn add(&mut self, first_place: u16, words: impl IntoIterator<Item = W>) {
        for (place, word) in (first_place..).zip(words) {
            let position = self.iter().position(|(written, _)| written == place).unwrap_or(self.count);
            self.words[position] = Some((place, word));
            self.count = self.count.max(position + 1);
        }
    }
}

/// Finds an operation's registers among its uses, which have their banks.
struct Operands<'o, K> {
    uses: &'o [Use],
    knowledge: &'o K,
}

impl<K: Knowledge> Wave for Operands<'_, K> {
    type Word = K::Word;

    fn register(&self, operand: &Operand, index: u8) -> K::Word {
        // A source such as `src_vccz` changes though nothing writes it.
        if !matches!(operand.value, OperandValue::Registers(_)) {
            return K::UNKNOWN;
        }
        let Some(used) = self.uses.iter().find(|it| it.operand == operand.name) else { return K::UNKNOWN };
        // In a wave of 32, an operation of 64 bits still reads both words of EXEC.
        if u16::from(index) >= used.places.count() && !used.implicit {
            return K::UNKNOWN;
        }
        self.knowledge.get(used.places.start + u16::from(index))
    }

    fn constant(&self, operand: &Operand, _: u8, bits: u32) -> K::Word {
        self.knowledge.constant(operand, bits)
    }

    fn ask(&self, query: LaneQuery<K::Word>) -> K::Word {
        self.knowledge.ask(query)
    }
}

impl Step<'_> {
    pub fn evaluate<K: Knowledge>(&self, knowledge: &K) -> Results<K::Word> {
        let mut results = Results::NONE;
        if !self.has_semantics {
            return results;
        }
        for (operation, uses) in self.operations() {
            let Some(outcome) = evaluate(&operation, &Operands { uses, knowledge }) else { continue };
            let is_scalar = operation.unit() == Unit::Salu;
            let destination = if is_scalar || operation.field(Name::Vdst).is_none() { Name::Sdst } else { Name::Vdst };
            // `null` is no place.
            if let Some(result) = outcome.result
                && let Some(written) = uses.iter().find(|it| it.operand == destination)
            {
                results.add(written.places.start, result.iter());
            }
            if let Some(exec) = outcome.exec {
                results.add(Places::EXEC.start, exec.iter());
            }
            if is_scalar {
                results.add(Places::SCC.start, outcome.flag);
            }
        }
        results
    }
}
