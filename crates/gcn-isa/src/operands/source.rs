//! What the register fields of an instruction hold.

use super::constant::{self, LITERAL, LITERAL64};
use super::operation::Operation;
use super::register::{EXEC, FEWEST_SGPRS, Half, Register, RegisterFile, Registers, VCC};
use crate::table::schema::{Class, Coding, ImplicitRegister, Kind, RegisterSlot, Slot, Width};
use crate::table::{Name, SymbolSet};

pub const SOURCES: [Name; 3] = [Name::Src0, Name::Src1, Name::Src2];

pub const FIRST_VGPR: u16 = 256;
/// Where the first half of a two-word dual instruction has the lowest bit of its destination.
pub const FIRST_DESTINATION_BIT: u32 = 56;

/// What a register field holds.
#[derive(Clone, Copy)]
pub enum Source {
    Register(Register),
    Inline(u8),
    /// With its size in bytes.
    Literal(u8),
    Off,
    /// A number that means nothing here.
    Reserved,
}

impl Operation {
    #[inline]
    pub fn is_vector(&self, slot: &Slot, register: &RegisterSlot) -> bool {
        match register.coding {
            Coding::Vgpr => !register.scalar.get(self.bits),
            Coding::OddOrEven => true,
            Coding::Code => slot.field.get_narrow(self.bits) >= FIRST_VGPR,
            Coding::Pair | Coding::Quad | Coding::AlwaysVcc => false,
        }
    }

    /// Whether the field is one of the common ones that are neither a literal nor reserved.
    #[inline(always)]
    pub fn is_surely_valid(&self, slot: &Slot, register: &RegisterSlot) -> bool {
        match register.coding {
            Coding::Code => matches!(slot.field.get_narrow(self.bits), ..FEWEST_SGPRS | VCC | 126..=208 | FIRST_VGPR..),
            Coding::Vgpr => !register.scalar.exists(),
            Coding::AlwaysVcc | Coding::OddOrEven => true,
            Coding::Pair | Coding::Quad => false,
        }
    }

    /// The commonest sources, found in a few steps: a numbered register with no sign or selector.
    #[inline(always)]
    pub fn plain_register(&self, slot: &Slot, register: &RegisterSlot) -> Option<Register> {
        let (value, Width::Words(..)) = (slot.field.get_narrow(self.bits), register.width) else { return None };
        let (class, number) = match register.coding {
            _ if self.bits & register.marks != 0 || register.half.exists() => return None,
            Coding::Code if value < FEWEST_SGPRS => (Class::SGPR, value),
            Coding::Code if value >= FIRST_VGPR => (Class::VGPR, value - FIRST_VGPR),
            Coding::Vgpr => (Class::VGPR, value),
            _ => return None,
        };
        register.class.meets(class).then(|| Register { class, number, count: self.words(register.width), half: None })
    }

    #[inline]
    pub fn source(&self, slot: &Slot, register: &RegisterSlot) -> Source {
        self.plain_register(slot, register).map_or_else(|| self.any_source(slot, register), Source::Register)
    }

    pub fn any_source(&self, slot: &Slot, register: &RegisterSlot) -> Source {
        let value = slot.field.get_narrow(self.bits);
        let words = self.words(register.width);
        if self.is_vector(slot, register) {
            return if words == 0 { Source::Off } else { Source::Register(self.vector(slot, register, value, words)) };
        }
        let number = match register.coding {
            Coding::Pair => value * 2,
            Coding::Quad => value * 4,
            Coding::AlwaysVcc => VCC,
            _ => value,
        };
        match number as u8 {
            LITERAL if register.class.meets(Class::LITERAL) => Source::Literal(4),
            LITERAL64 if register.class.meets(Class::LITERAL64) => Source::Literal(8),
            code if constant::is_inline(self.processor(), code) => Source::Inline(code),
            _ => Register::scalar(self.processor(), number, words).map_or(Source::Reserved, Source::Register),
        }
    }

    #[inline]
    fn vector(&self, slot: &Slot, register: &RegisterSlot, value: u16, words: u8) -> Register {
        let is_agpr = register.acc.get(self.bits) || register.class.0 & Class::VECTOR.0 == Class::AGPR.0;
        let mut number = value % FIRST_VGPR;
        if register.coding == Coding::OddOrEven {
            number = number * 2 + u16::from(self.bits >> FIRST_DESTINATION_BIT & 1 == 0);
        }
        let mut half = None;
        if register.half.exists() {
            half = Some(if register.half.get(self.bits) { Half::High } else { Half::Low });
            number %= if has_half_inside(slot, register) { 128 } else { 256 };
        }
        Register { class: if is_agpr { Class::AGPR } else { Class::VGPR }, number, count: words, half }
    }

    /// The registers that the operand `name` stands for, if it is a register.
    pub fn register(&self, name: Name) -> Option<Register> {
        let slot = self.shape.operands().find(|slot| slot.name == name)?;
        let Kind::Register(register) = &slot.kind else { return None };
        if let Source::Register(register) = self.source(slot, register) { Some(register) } else { None }
    }

    pub fn implicit(&self, register: ImplicitRegister) -> Registers {
        let scalar = |first, count| Registers { file: RegisterFile::Scalar, first, count };
        let mask_words = self.words(Width::Words(1, 2));
        match register {
            ImplicitRegister::Vcc => scalar(VCC, mask_words),
            ImplicitRegister::Exec => scalar(EXEC, mask_words),
            ImplicitRegister::M0 => {
                scalar(SymbolSet::ScalarRegister.value(self.processor(), b"m0").unwrap_or(0) as u16, 1)
            }
            ImplicitRegister::Scc => Registers { file: RegisterFile::Scc, first: 0, count: 1 },
        }
    }

    /// Whether a listing must write `v0.l` and `v0.h`, because a high half is chosen that `op_sel` would not show.
    pub fn needs_half_names(&self) -> bool {
        let is_plain = |slot: &&Slot| {
            slot.name == Name::OpSel && !matches!(slot.kind, Kind::HalfList(_) | Kind::QuietList | Kind::TiedList)
        };
        let shown = self.shape.modifiers().find(is_plain).map_or(0, |slot| slot.field.mask());
        self.high_halves() & !shown != 0
    }

    /// The bits that are set to choose the high half of a VGPR.
    pub fn high_halves(&self) -> u128 {
        self.shape.operands().fold(0, |bits, slot| match &slot.kind {
            Kind::Register(register) if register.half.get(self.bits) && self.is_vector(slot, register) => {
                bits | register.half.mask()
            }
            _ => bits,
        })
    }

    /// The bits of `op_sel` and `op_sel_hi` that are set for a scalar register.
    pub fn scalar_word_selects(&self) -> u128 {
        let is_scalar = |index: &usize| self.register(SOURCES[*index]).is_some_and(|it| it.class != Class::VGPR);
        let scalars = (0..SOURCES.len()).filter(is_scalar).fold(0, |all, index| all | 1 << index);
        let selects = [Name::OpSel, Name::OpSelHi].into_iter().filter_map(|name| self.shape.slot(name));
        selects.fold(0, |bits, slot| bits | slot.field.place(scalars)) & self.bits
    }
}

/// The one-word encodings take a 16-bit operand's half from the top bit of its register number.
pub fn has_half_inside(slot: &Slot, register: &RegisterSlot) -> bool {
    slot.field.mask() & register.half.mask() != 0
}
