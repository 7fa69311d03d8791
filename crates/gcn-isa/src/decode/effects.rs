//! What an instruction reads and writes, in the detail and at the speed that the checker needs.

use super::instruction::Instruction;
use crate::operands::kinds::{export, image};
use crate::operands::operation::Operation;
use crate::operands::register::{Half, OperandValue, Register, Registers};
use crate::operands::source::Source;
use crate::table::Name;
use crate::table::schema::{Access, Class, Kind, Slot, Suffix, Traits, Unit};

/// Something that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Registers(Registers),
    /// What `s_getreg_b32` and `s_setreg_b32` reach, by its number.
    HardwareRegister(u8),
    /// A read-only source such as `src_vccz` or `src_lds_direct`, by its operand number.
    State(u8),
}

/// How much of each register an operand covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Portion {
    Whole,
    LowHalf,
    HighHalf,
}

/// One access of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    pub operand: Name,
    pub location: Location,
    pub portion: Portion,
    pub access: Access,
    pub implicit: bool,
}

impl Instruction {
    /// Calls `visit` for each access, of both halves of a dual instruction.
    #[inline]
    pub fn for_each_effect(&self, mut visit: impl FnMut(Effect)) {
        self.operation.effects(&mut visit);
        if let Some(second) = self.second {
            Operation { shape: second.shape(), ..self.operation }.effects(&mut visit);
        }
    }

    /// A small number that instructions share if they have one mnemonic and one encoding.
    pub fn form_number(&self) -> u16 {
        self.form.index()
    }

    /// The bits of an operand or a modifier, if the instruction has it.
    pub fn field(&self, name: Name) -> Option<u64> {
        self.operation.shape.slot(name).map(|slot| self.operation.get(slot))
    }

    /// What an earlier `s_set_vgpr_msb selection` adds to the number of an operand's VGPR.
    pub fn vgpr_offset(&self, operand: Name, selection: u64) -> u16 {
        let field = match operand {
            Name::Src0 | Name::Vaddr | Name::Addr => 0,
            Name::Vdata if self.unit() == Unit::Buffer => 3,
            // It stands where other stores have their data.
            Name::LdsAddress if self.op().family() == crate::Family::Store => 1,
            // The constant counts as the second source.
            Name::Src1 if self.multiplies_by_constant() => 2,
            Name::Src1 | Name::Data0 | Name::Vdata => 1,
            Name::Src2 | Name::IndexKey | Name::Data1 => 2,
            Name::Vdst | Name::LdsAddress => 3,
            _ => return 0,
        };
        256 * (selection >> (2 * field) & 3) as u16
    }

    fn multiplies_by_constant(&self) -> bool {
        let third = self.operation.shape.operands().nth(2);
        !self.is_dual() && third.is_some_and(|slot| matches!(slot.kind, Kind::Constant(_)))
    }

    /// How many passes of 4 cycles a matrix instruction of CDNA takes.
    pub fn passes(&self) -> Option<u8> {
        let shape = self.operation.shape;
        let is_8_bit = |name| self.operation.register(name).is_some_and(|input| input.count == 8);
        let is_doubled = shape.has_mixed_inputs() && [Name::Src0, Name::Src1].into_iter().any(is_8_bit);
        (shape.passes != 0).then_some(shape.passes << u8::from(is_doubled))
    }

    pub fn is_dpp(&self) -> bool {
        matches!(self.operation.shape.suffix, Suffix::Dpp | Suffix::E64Dpp)
    }

    pub fn is_sdwa(&self) -> bool {
        self.operation.shape.suffix == Suffix::Sdwa
    }

    pub fn is_transcendental(&self) -> bool {
        self.operation.shape.is(Traits::TRANSCENDENTAL)
    }

    /// Whether it is an image instruction that passes through the sampler.
    pub fn is_sampled(&self) -> bool {
        let shape = self.operation.shape;
        shape.slot(Name::Ssamp).is_some() || shape.is(Traits::MULTISAMPLE)
    }
}

impl Operation {
    fn effects(&self, visit: &mut impl FnMut(Effect)) {
        self.shape.operands().for_each(|slot| self.slot_effects(slot, visit));
        for slot in self.shape.implicit() {
            if let Kind::Implicit(register, access) = slot.kind {
                let location = Location::Registers(self.implicit(register));
                visit(Effect { operand: slot.name, location, portion: Portion::Whole, access, implicit: true });
            }
        }
    }

    #[inline]
    fn slot_effects(&self, slot: &Slot, visit: &mut impl FnMut(Effect)) {
        let mut emit = |location, portion, access| {
            visit(Effect { operand: slot.name, location, portion, access, implicit: false })
        };
        match slot.kind {
            Kind::Register(kind) => {
                if let Source::Register(register) = self.source(slot, &kind)
                    && let Some(location) = register.location()
                {
                    emit(location, self.portion(slot, register), kind.access);
                }
            }
            Kind::ImageAddress(..) => (0..)
                .map_while(|part| image::address_part(self, slot, part)?.location())
                .for_each(|location| emit(location, Portion::Whole, Access::Read)),
            Kind::ExportSource(index) => {
                if let Some(location) = export::source(self, index).and_then(Register::location) {
                    emit(location, Portion::Whole, Access::Read);
                }
            }
            Kind::HardwareRegister => {
                // As with any operand, the destination comes first.
                let is_first = self.shape.operands().next().is_some_and(|first| first.name == slot.name);
                let access = if is_first { Access::Write } else { Access::Read };
                emit(Location::HardwareRegister(self.get(slot) as u8 & 0x3f), Portion::Whole, access);
            }
            _ => {}
        }
    }

    #[inline]
    pub(super) fn portion(&self, slot: &Slot, register: Register) -> Portion {
        let is_data = || matches!(slot.name, Name::Vdst | Name::Vdata | Name::Data0);
        match register.half {
            Some(Half::Low) => Portion::LowHalf,
            Some(Half::High) => Portion::HighHalf,
            None if self.shape.is(Traits::LOW_HALF) && is_data() => Portion::LowHalf,
            None if self.shape.is(Traits::HIGH_HALF) && is_data() => Portion::HighHalf,
            None => Portion::Whole,
        }
    }
}

impl Register {
    #[inline]
    fn location(self) -> Option<Location> {
        match self.value() {
            OperandValue::Registers(registers) => Some(Location::Registers(registers)),
            _ => (self.class != Class::NULL).then_some(Location::State(self.number as u8)),
        }
    }
}
