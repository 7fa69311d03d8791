//! One operation while it is translated: its operands as values, and its view of the lanes.

use super::graph::{Graph, Operation, Pair, Slot, Value, ZERO, pair};
use crate::compute::dpp::Dpp;
use crate::machine::fault::{Fallible, Fault};
use crate::machine::operands::{Operands, Place};
use crate::machine::wave::{EXEC, Row, VCC};
use gcn_isa::{DataType, Family, Flags, Generation, Name, Op, Operand, OperandValue};
use gcn_semantics::Word;

/// The widest operand of the ALUs that is not an action's.
pub const MOST_WORDS: usize = 4;

#[derive(Clone, Copy)]
pub struct Located<'g> {
    pub operand: Operand,
    pub place: Place,
    /// As they are in the registers, before any modifier.
    pub words: [Value<'g>; MOST_WORDS],
}

/// What DPP makes of the lanes.
#[derive(Clone, Copy)]
pub struct LaneMove<'g> {
    sources: Value<'g>,
    /// 1 or 0 in each lane.
    has_source: Value<'g>,
    pub writes: Value<'g>,
}

pub struct Site<'g> {
    pub graph: &'g Graph,
    pub operands: Operands<'g>,
    pub op: Op,
    pub lane_move: Option<LaneMove<'g>>,
    located: Vec<Located<'g>>,
}

impl<'g> Site<'g> {
    pub fn new(graph: &'g Graph, operands: Operands<'g>) -> Fallible<Site<'g>> {
        let instruction = operands.instruction;
        let mut site = Site { graph, operands, op: instruction.op(), lane_move: None, located: Vec::new() };
        for operand in instruction.operands() {
            if let Some(located) = site.locate(operand)? {
                site.located.push(located);
            }
        }
        if instruction.is_dpp() {
            let dpp = Dpp::of(instruction).ok_or_else(|| Fault::unsupported("has a DPP pattern that means nothing"))?;
            site.lane_move = Some(site.lane_move(&dpp));
        }
        Ok(site)
    }

    fn locate(&self, operand: Operand) -> Fallible<Option<Located<'g>>> {
        const VCCZ: u8 = 251;
        const EXECZ: u8 = 252;
        let mut words = [ZERO; MOST_WORDS];
        if operand.value == OperandValue::Other
            && let Some(number @ (VCCZ | EXECZ)) = self.operands.state_number(&operand)
        {
            let [low, high] = self.mask(if number == VCCZ { VCC } else { EXEC });
            words[0] = (low | high).equals(0);
            return Ok(Some(Located { operand, place: Place::Constant(0), words }));
        }
        let Some(place) = self.operands.locate(&operand)? else { return Ok(None) };
        for (index, word) in words.iter_mut().enumerate() {
            *word = match place {
                Place::Rows(rows) if index < rows.count => self.graph.read(Slot::Row((rows.first + index) as u16)),
                Place::Rows(_) => ZERO,
                Place::Scalars(first) => self.graph.scalar((first + index).min(255)),
                Place::Constant(bits) => pair(bits)[index & 1],
            };
        }
        Ok(Some(Located { operand, place, words }))
    }

    fn lane_move(&self, dpp: &Dpp) -> LaneMove<'g> {
        let sources = self.graph.table(Row(dpp.sources.map(u32::from)));
        let mut has_source = self.own_bit(pair(dpp.in_range));
        if !dpp.fetches_inactive {
            has_source = self.both(has_source, self.gather(self.active(), sources));
        }
        let enabled = self.own_bit(pair(dpp.enabled));
        let writes = if dpp.reads_zero { enabled } else { self.both(enabled, has_source) };
        LaneMove { sources, has_source, writes }
    }

    fn both(&self, first: Value<'g>, second: Value<'g>) -> Value<'g> {
        first.select(second, ZERO)
    }

    /// A word of a source, after DPP.
    pub fn moved(&self, source: Name, word: Value<'g>) -> Value<'g> {
        match self.lane_move {
            Some(lane_move) if source == self.moving_source() => {
                lane_move.has_source.select(self.gather(word, lane_move.sources), ZERO)
            }
            _ => word,
        }
    }

    /// The manuals say that it is always the first. LLVM and Mesa have both found that the reversed subtractions of
    /// integers, and before GFX11 the reversed shifts, swap their sources before DPP applies.
    fn moving_source(&self) -> Name {
        let swaps_first = match self.op.family() {
            Family::ShiftLeft | Family::ShiftRight => self.operands.generation() < Generation::Gfx11,
            _ => !self.op.source_type().is_some_and(DataType::is_float),
        };
        if self.op.has(Flags::REVERSED) && swaps_first { Name::Src1 } else { Name::Src0 }
    }

    pub fn find(&self, name: Name) -> Option<&Located<'g>> {
        self.located.iter().find(|located| located.operand.name == name)
    }

    /// Zeros if it has no such operand.
    pub fn words(&self, name: Name) -> [Value<'g>; MOST_WORDS] {
        self.find(name).map_or([ZERO; MOST_WORDS], |located| located.words)
    }

    pub fn word(&self, name: Name) -> Value<'g> {
        self.words(name)[0]
    }

    pub fn modifier(&self, name: Name) -> u32 {
        self.operands.modifier(name) as u32
    }

    pub fn clamps(&self) -> bool {
        self.modifier(Name::Clamp) != 0
    }

    /// The lane mask that starts at this scalar.
    pub fn mask(&self, first: usize) -> Pair<'g> {
        [self.graph.scalar(first), if self.operands.lanes() == 64 { self.graph.scalar(first + 1) } else { ZERO }]
    }

    /// Each lane's bit of a mask, as 1 or 0.
    pub fn own_bit(&self, mask: Pair<'g>) -> Value<'g> {
        match mask.map(Value::known) {
            [Some(u32::MAX), Some(u32::MAX)] => 1.into(),
            _ => self.graph.node(Operation::Expand, &mask)[0],
        }
    }

    pub fn active(&self) -> Value<'g> {
        self.own_bit(self.mask(EXEC))
    }

    /// The numbers of the lanes wrap around the wave.
    pub fn gather(&self, value: Value<'g>, lanes: Value<'g>) -> Value<'g> {
        self.graph.node(Operation::Gather, &[value, lanes])[0]
    }
}
