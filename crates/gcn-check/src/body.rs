//! A function, with each instruction summarised for the analyses.

use crate::counters::Waits;
use crate::hazards::{Parts, Rules};
use crate::kinds::Kinds;
use crate::places::{Footprint, Places, Use};
use crate::waits::Queues;
use crate::{BlockId, Exit, Function, Graph, Placed, Role, Site};
use gcn_isa::{Decoder, Flow, Generation, Instruction, Name, Portion, Processor, Target};
use std::ops::Range;

/// Where the calling convention keeps the return address.
const RETURN_ADDRESS: Places = Places::new(30, 2);

/// What all instructions of one form have in common.
#[derive(Clone, Copy, Default)]
pub(crate) struct Form {
    pub kinds: Kinds,
    pub queues: Queues,
    pub parts: Parts,
    effect: SideEffect,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum SideEffect {
    #[default]
    None,
    Waits,
    Idles,
    SelectsBanks,
}

/// The forms that have been met, for one target.
pub(crate) struct Forms {
    pub target: Target,
    pub rules: Rules,
    /// The first stands for bytes that are no instruction.
    known: Vec<Form>,
    /// From a form's number to its position in `known`, or 0.
    positions: Vec<u16>,
}

impl Forms {
    pub fn new(target: Target, rules: Rules) -> Forms {
        Forms { target, rules, known: vec![Form::default()], positions: Vec::new() }
    }

    #[inline]
    fn position(&mut self, instruction: &Instruction) -> u16 {
        let number = usize::from(instruction.form_number());
        match self.positions.get(number) {
            Some(&position) if position != 0 => position,
            _ => self.learn(instruction, number),
        }
    }

    #[cold]
    fn learn(&mut self, instruction: &Instruction, number: usize) -> u16 {
        let kinds = Kinds::of(instruction);
        let effect = match instruction.mnemonic() {
            "s_nop" => SideEffect::Idles,
            "s_set_vgpr_msb" => SideEffect::SelectsBanks,
            _ if Waits::are_possible(instruction) => SideEffect::Waits,
            _ => SideEffect::None,
        };
        let (queues, parts) = (Queues::of(instruction, kinds, self.target), self.rules.parts(instruction, kinds));
        self.positions.resize(self.positions.len().max(number + 1), 0);
        self.positions[number] = self.known.len() as u16;
        self.known.push(Form { kinds, queues, parts, effect });
        self.positions[number]
    }
}

struct Summary {
    uses: Range<u32>,
    form: u16,
    wait_states: u8,
    waits: Waits,
    touched: Footprint,
    writes_scalar: bool,
}

/// One instruction, as the analyses see it.
#[derive(Clone, Copy)]
pub(crate) struct Step<'b> {
    pub index: usize,
    pub form: &'b Form,
    pub uses: &'b [Use],
    pub waits: &'b Waits,
    pub wait_states: u8,
    /// Of all its operands.
    pub touched: Footprint,
    pub writes_scalar: bool,
    pub instruction: &'b Instruction,
}

impl Step<'_> {
    pub fn is(&self, kinds: Kinds) -> bool {
        self.form.kinds.intersects(kinds)
    }

    pub fn field(&self, name: Name) -> Option<u64> {
        self.instruction.field(name)
    }

    pub fn is_set(&self, name: Name) -> bool {
        self.field(name).is_some_and(|value| value != 0)
    }

    pub fn operand(&self, name: Name) -> Option<Places> {
        self.uses.iter().find(|it| it.operand == name).map(|it| it.places)
    }

    pub fn reads(&self, places: Places) -> bool {
        self.uses.iter().any(|it| it.reads && it.places.overlaps(places))
    }

    pub fn writes(&self, places: Places) -> bool {
        self.uses.iter().any(|it| it.writes && it.places.overlaps(places))
    }
}

pub(crate) struct Body<'f> {
    pub function: &'f Function<'f>,
    pub graph: Graph,
    pub forms: &'f Forms,
    /// The blocks to check: first those that the entry reaches, in reverse postorder.
    pub order: Vec<BlockId>,
    /// How many of them the entry reaches.
    reached: usize,
    /// It returns, or calls another function in its stead, as compiled functions do.
    pub follows_convention: bool,
    summaries: Vec<Summary>,
    uses: Vec<Use>,
}

impl<'f> Body<'f> {
    pub fn new(function: &'f Function<'f>, forms: &'f mut Forms) -> Body<'f> {
        let is_patched = |bytes| function.patch_in(bytes).is_some();
        let graph =
            Graph::build_unlinked(Decoder::new(function.target), function.code, function.range.clone(), is_patched);
        let mut uses = Vec::with_capacity(graph.instructions.len() * 4);
        let mut summarise = |instruction: Option<&Instruction>| match instruction {
            Some(instruction) => summarise(instruction, forms, &mut uses),
            None => {
                Summary { uses: 0..0, form: 0, wait_states: 1, waits: Waits::NONE, touched: 0, writes_scalar: false }
            }
        };
        let summaries = graph.instructions.iter().map(|placed| summarise(placed.instruction.as_ref())).collect();
        let order = graph.reverse_postorder();
        let reached = order.len();
        let mut body = Body { function, graph, forms, order, reached, follows_convention: false, summaries, uses };
        body.add_hidden_blocks();
        if body.processor().generation() >= Generation::Gfx12_5 {
            body.select_banks();
        }
        body.follows_convention = function.role == Role::Function
            && body.reached().iter().any(|&it| body.returns(it) || body.ends_in_tail_call(it));
        body
    }

    pub fn processor(&self) -> Processor {
        self.function.target.processor()
    }

    /// `None` for bytes that are no instruction.
    #[inline]
    pub fn step(&self, index: usize) -> Option<Step<'_>> {
        let Summary { uses, form, wait_states, waits, touched, writes_scalar } = &self.summaries[index];
        Some(Step {
            index,
            form: &self.forms.known[usize::from(*form)],
            uses: &self.uses[uses.start as usize..uses.end as usize],
            waits,
            wait_states: *wait_states,
            touched: *touched,
            writes_scalar: *writes_scalar,
            instruction: self.graph.instructions[index].instruction.as_ref()?,
        })
    }

    pub fn steps(&self, block: BlockId) -> impl DoubleEndedIterator<Item = Step<'_>> {
        self.graph.blocks[block.index()].instructions.clone().filter_map(|index| self.step(index))
    }

    pub fn reached(&self) -> &[BlockId] {
        &self.order[..self.reached]
    }

    pub fn site(&self, index: usize) -> Site {
        self.function.site(&self.graph.instructions[index])
    }

    /// Whether the block ends in a return under the calling convention.
    pub fn returns(&self, block: BlockId) -> bool {
        self.graph.blocks[block.index()].exits.contains(&Exit::Indirect)
            && self.steps(block).next_back().is_some_and(|last| last.reads(RETURN_ADDRESS))
    }

    fn ends_in_tail_call(&self, block: BlockId) -> bool {
        let Some(last) = self.steps(block).next_back().filter(|last| last.is(Kinds::TRANSFER)) else { return false };
        self.graph.blocks[block.index()].exits.iter().any(|exit| match exit {
            Exit::Indirect => self.address_source(last).is_some(),
            Exit::Outside(_) => true,
            Exit::End | Exit::RunsOff => false,
        })
    }

    /// Where a branch or `s_call_b64` goes, unless a relocation decides that.
    pub fn direct_target(&self, placed: &Placed) -> Option<i64> {
        placed.branch_target().filter(|_| self.function.patch_in(placed.offset..placed.end()).is_none())
    }

    /// The `s_getpc_b64` that the address of a call or jump plainly comes from.
    pub fn address_source<'b>(&'b self, transfer: Step<'b>) -> Option<Step<'b>> {
        const WINDOW: usize = 64;
        let pair = transfer.operand(Name::Src0)?;
        let earlier = (transfer.index.saturating_sub(WINDOW)..transfer.index).rev().map_while(|index| self.step(index));
        let mut writers = earlier.take_while(|it| !it.is(Kinds::BRANCH)).filter(|it| it.writes(pair));
        writers
            .find(|it| !it.reads(pair))
            .filter(|it| matches!(it.instruction.mnemonic(), "s_getpc_b64" | "s_get_pc_i64"))
    }

    /// Adds the blocks that only a computed jump, or another way in, could lead to. Without either they may be data.
    fn add_hidden_blocks(&mut self) {
        let is_computed = |step: Step| step.is(Kinds::TRANSFER) && !matches!(step.instruction.flow(), Flow::Call(_));
        if self.reached == self.graph.blocks.len()
            || self.function.role != Role::Fragment && !self.order.iter().any(|&it| self.steps(it).any(is_computed))
        {
            return;
        }
        let mut is_listed = vec![false; self.graph.blocks.len()];
        self.order.iter().for_each(|block| is_listed[block.index()] = true);
        let is_code = |&block: &BlockId| self.graph.instructions_of(block).iter().all(|it| it.instruction.is_some());
        self.order.extend((0..is_listed.len() as u32).map(BlockId).filter(|it| !is_listed[it.index()]).filter(is_code));
    }

    /// Applies `s_set_vgpr_msb`, which gives each operand two more bits of its register number.
    fn select_banks(&mut self) {
        let mut at_start = vec![None; self.graph.blocks.len()];
        for &block in &self.order {
            let mut banks = at_start[block.index()].unwrap_or(0);
            for index in self.graph.blocks[block.index()].instructions.clone() {
                banks = self.step(index).and_then(selected_banks).unwrap_or(banks);
                let Some(instruction) = &self.graph.instructions[index].instruction else { continue };
                let uses = &self.summaries[index].uses;
                let uses = &mut self.uses[uses.start as usize..uses.end as usize];
                for it in uses.iter_mut().filter(|it| banks & 0xff != 0 && Places::VGPR.overlaps(it.places)) {
                    let offset = instruction.vgpr_offset(it.operand, banks);
                    it.places = Places::new(it.places.start + offset, it.places.count());
                }
            }
            let edges = self.graph.blocks[block.index()].successors.iter().map(|edge| edge.to);
            edges.chain(self.graph.callees(block)).for_each(|next| _ = at_start[next.index()].get_or_insert(banks));
        }
    }
}

/// What the instruction selects, as the operand of `s_set_vgpr_msb`.
fn selected_banks(step: Step) -> Option<u64> {
    match step.form.effect {
        SideEffect::SelectsBanks => step.field(Name::Simm16),
        // A constant for MODE always sets the banks too, whichever field it names. There the destination's is first.
        _ if step.is(Kinds::SALU) && step.writes(Places::MODE) => {
            step.instruction.literal().map(|constant| ((constant.value >> 12) as u8).rotate_right(2).into())
        }
        _ => None,
    }
}

#[inline]
fn summarise(instruction: &Instruction, forms: &mut Forms, uses: &mut Vec<Use>) -> Summary {
    let position = forms.position(instruction);
    let (form, processor) = (&forms.known[usize::from(position)], forms.target.processor());
    let first = uses.len();
    instruction.for_each_effect(|effect| uses.push(Use::new(effect)));
    if form.kinds.intersects(Kinds::PACKED | Kinds::RETURNING) {
        uses[first..].iter_mut().for_each(|it| refine(it, instruction, form.kinds));
    }
    // A sparse matrix operation adds to its destination, and its third source is an index.
    if form.kinds.contains(Kinds::MATRIX) && uses[first].reads {
        uses[first..].iter_mut().filter(|it| it.operand == Name::Src2).for_each(|it| it.operand = Name::IndexKey);
    }
    let (mut touched, mut writes_scalar) = (0, false);
    for it in &uses[first..] {
        touched |= it.places.footprint();
        writes_scalar |= it.writes && Places::SCALAR.overlaps(it.places);
    }
    let uses = first as u32..uses.len() as u32;
    let mut summary = Summary { uses, form: position, wait_states: 1, waits: Waits::NONE, touched, writes_scalar };
    match form.effect {
        SideEffect::Waits => summary.waits = Waits::of(instruction, processor),
        SideEffect::Idles => {
            summary.wait_states += instruction.field(Name::Simm16).unwrap_or(0) as u8 % longest_nop(processor);
        }
        SideEffect::None | SideEffect::SelectsBanks => {}
    }
    summary
}

/// Drops what an operand names but does not need.
fn refine(it: &mut Use, instruction: &Instruction, kinds: Kinds) {
    if kinds.contains(Kinds::RETURNING) {
        // A load to one half leaves the other alone without reading it.
        it.reads &= !it.writes || it.portion == Portion::Whole;
    } else if let Some(source) = [Name::Src0, Name::Src1, Name::Src2].iter().position(|&name| name == it.operand)
        && it.places.count() == 2
    {
        let [low, high] = [Name::OpSel, Name::OpSelHi].map(|name| instruction.field(name).unwrap_or(0) >> source & 1);
        // `v_pk_mov_b32` takes one register of each source, by `op_sel` alone.
        if low == high || instruction.mnemonic() == "v_pk_mov_b32" {
            it.places = Places::new(it.places.start + low as u16, 1);
        }
    }
}

/// The most wait states that one `s_nop` gives. Higher bits of its operand are ignored.
pub(crate) fn longest_nop(processor: Processor) -> u8 {
    match processor.generation() {
        Generation::Gfx6 | Generation::Gfx7 => 8,
        Generation::Gfx12 | Generation::Gfx12_5 | Generation::Gfx13 => 128,
        _ => 16,
    }
}
