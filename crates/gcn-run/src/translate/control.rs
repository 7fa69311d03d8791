//! The instructions that steer a wave: branches, barriers, messages, and changes of MODE.

use super::forks;
use super::graph::{Pair, Value, pair};
use super::results::{Computed, write_result, write_scalars};
use super::site::Site;
use crate::actions::hardware::HardwareField;
use crate::machine::fault::{Fallible, Fault, Rule};
use crate::machine::operands::Place;
use crate::machine::wave::{BANKS_IN_MODE, HANDOVER, MODE};
use gcn_flow::VSKIP_BIT;
use gcn_isa::{BarrierStep, Condition, Family, Flow, Name, Op, Unit};
use gcn_semantics::{Operator, Word};

/// The bits of MODE that GFX9 and its forerunners have for indexing VGPRs, and for skipping vector instructions.
pub const INDEXES_VGPRS: u32 = 1 << 27;
pub const SKIPS_VECTORS: u32 = 1 << VSKIP_BIT;

/// What follows an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sequel {
    /// The next instruction, under this MODE.
    Next {
        mode: u32,
    },
    /// The next instruction, under a MODE that only the run will tell.
    NewMode,
    Branch {
        condition: Condition,
        target: u64,
    },
    /// To the address that is handed over.
    Jump,
    Event(Event),
}

/// What a wave needs its workgroup for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    End,
    /// It sleeps or calls the host, so others should run.
    Yield,
    /// Its next instruction copies to LDS. That takes long on a GPU, and kernels count on the other waves to finish
    /// their reads meanwhile, so those first catch up.
    CopyAhead,
    /// The barrier's operand is handed over.
    Barrier {
        step: BarrierStep,
        is_in_m0: bool,
        tells_first: bool,
    },
}

/// `None` for an instruction of another kind.
pub fn translate(site: &Site, mode: u32) -> Fallible<Option<Sequel>> {
    const DEBUG_TRAP: u32 = 3;
    let instruction = site.operands.instruction;
    let next = site.operands.address.wrapping_add(instruction.size() as u64);
    let go_on = Sequel::Next { mode };
    let immediate = site.modifier(Name::Simm16);
    let source = || [site.words(Name::Src0)[0], site.words(Name::Src0)[1]];
    let link = || write_result(site, Computed::of(64, pair(next)));
    let relative = |distance: i32| site.operands.address.wrapping_add_signed(distance.into());
    Ok(Some(match (site.op.family(), instruction.flow()) {
        (Family::Branch(Condition::Debugger), _) => go_on,
        (Family::Branch(Condition::Fork | Condition::Subvector), _) => jump(site, forks::translate(site, mode)),
        (Family::Branch(condition), Flow::Jump(distance) | Flow::ConditionalJump(distance)) => {
            Sequel::Branch { condition, target: relative(distance) }
        }
        (Family::Call, Flow::Call(distance)) => {
            link();
            Sequel::Branch { condition: Condition::Always, target: relative(distance) }
        }
        (Family::Call, _) => {
            link();
            jump(site, source())
        }
        (Family::SetPc, _) => jump(site, source()),
        (Family::AddPc, _) => {
            let ([low, high], [next_low, next_high]) = (source(), pair(next));
            jump(site, [low + next_low, high + next_high + low.apply(Operator::Carry, next_low)])
        }
        (Family::GetPc, _) => {
            link();
            go_on
        }
        (Family::End, _) => Sequel::Event(Event::End),
        (Family::Sleep, _) => Sequel::Event(Event::Yield),
        (Family::Barrier(step), _) => barrier(site, step),
        (Family::Message, _) => return Ok(message(site.op, immediate, go_on)),

        // With no debugger, the runtime's handler returns from this one.
        (Family::Trap, _) if site.op == Op::STrap && immediate & 0xff == DEBUG_TRAP => go_on,
        (Family::Trap, _) if site.op == Op::STrap => return Err(Fault::new(Rule::Trap, "aborts the kernel")),
        (Family::Trap | Family::CodeEnd, _) => return Err(Fault::new(Rule::Trap, "is an illegal instruction")),
        (Family::Halt, _) if immediate & 1 == 0 => go_on,
        (Family::Halt, _) => return Err(Fault::new(Rule::Trap, "halts the wave for good")),

        (Family::SetMode | Family::SetRegister | Family::GetRegister, _) => return Ok(change_mode(site, mode)),

        // These change only when things happen, and here everything happens at once.
        (Family::Wait | Family::WaitFor(_) | Family::WaitWithLds(_) | Family::Delay | Family::Clause, _) => go_on,
        (Family::Nop | Family::SetPriority | Family::Wake | Family::FlushPipeline, _) => go_on,
        (Family::Trace | Family::Version, _) => go_on,
        (Family::Cache(_), _) if instruction.unit() == Unit::Control => go_on,
        _ => return Ok(None),
    }))
}

fn jump<'g>(site: &Site<'g>, target: Pair<'g>) -> Sequel {
    write_scalars(site, HANDOVER, &target);
    Sequel::Jump
}

fn barrier(site: &Site, step: BarrierStep) -> Sequel {
    let operand = site.find(Name::Src0).or_else(|| site.find(Name::Simm16));
    if let Some(operand) = operand {
        site.graph.write_scalar(HANDOVER, operand.words[0]);
    }
    // The engine writes the state to the register whose number follows.
    if step == BarrierStep::GetState {
        let result =
            if let Some(Place::Scalars(first)) = site.find(Name::Sdst).map(|it| it.place) { first } else { HANDOVER };
        site.graph.write_scalar(HANDOVER + 1, (result as u32).into());
    }
    let is_in_m0 = operand.is_some_and(|operand| matches!(operand.place, Place::Scalars(_)));
    Sequel::Event(Event::Barrier { step, is_in_m0, tells_first: site.op == Op::SBarrierSignalIsfirst })
}

fn message(op: Op, number: u32, go_on: Sequel) -> Option<Sequel> {
    const INTERRUPT: u32 = 1;
    const DEALLOCATE_VGPRS: u32 = 3;
    match number {
        INTERRUPT if op == Op::SSendmsg => Some(Sequel::Event(Event::Yield)),
        DEALLOCATE_VGPRS if op == Op::SSendmsg => Some(go_on),
        _ => None,
    }
}

fn change_mode<'g>(site: &Site<'g>, mode: u32) -> Option<Sequel> {
    const INDEX: u32 = 0xff;
    const INDEXED_OPERANDS: u32 = 0xf000;
    const BANKS: u32 = 0xff << BANKS_IN_MODE;
    let old = Value::from(mode);
    let immediate = site.word(Name::Simm16);
    let source = site.word(Name::Src0);
    let field = HardwareField::of(&site.operands);
    let m0 = site.graph.scalar(site.operands.m0());
    let set_m0 = |value| site.graph.write_scalar(site.operands.m0(), value);
    let indexed_operands = site.word(Name::Mode) << 12;
    let new = match site.op {
        Op::SRoundMode => insert(old, 0xf, immediate),
        Op::SDenormMode => insert(old, 0xf0, immediate << 4),
        Op::SSetVgprMsb => insert(old, BANKS, (immediate << 2 | immediate >> 6 & 3) << BANKS_IN_MODE),
        Op::SSetvskip => insert(old, SKIPS_VECTORS, source >> site.word(Name::Src1) << SKIPS_VECTORS.ilog2()),
        Op::SSetGprIdxOff => old & !INDEXES_VGPRS,
        Op::SSetGprIdxOn => {
            set_m0(insert(insert(m0, INDEX, source), INDEXED_OPERANDS, indexed_operands));
            old | INDEXES_VGPRS
        }
        Op::SSetGprIdxIdx => {
            set_m0(insert(m0, INDEX, source));
            old
        }
        Op::SSetGprIdxMode => {
            set_m0(insert(m0, INDEXED_OPERANDS, indexed_operands));
            old
        }
        Op::SGetregB32 => {
            write_result(site, Computed::word((old & field.mask) >> field.offset));
            old
        }
        // The other registers that can be written and have no action change nothing here.
        Op::SSetregB32 | Op::SSetregImm32B32 if field.register != HardwareField::MODE => old,
        Op::SSetregB32 => insert(old, field.mask, site.word(Name::Sdst) << field.offset),
        Op::SSetregImm32B32 => {
            let constant = site.word(Name::Constant);
            let named = insert(old, field.mask, constant << field.offset);
            // On gfx1250 the constant always sets the banks too, whichever field it names.
            if site.operands.files.has_banks { insert(named, BANKS, constant) } else { named }
        }
        // They are about the cache of instructions, and the flags of exceptions.
        Op::SInstPrefetch | Op::VClrexcp => old,
        _ => return None,
    };
    if new.known() != Some(mode) {
        site.graph.write_scalar(MODE, new);
    }
    Some(new.known().map_or(Sequel::NewMode, |mode| Sequel::Next { mode }))
}

/// `old`, with the bits of `new` where `mask` has ones.
fn insert<'g>(old: Value<'g>, mask: u32, new: Value<'g>) -> Value<'g> {
    old & !mask | new & mask
}
