//! The rules that span several operands, checked once the text of a form is read.

use crate::operands::kinds::{check_bypass, export, image, misread};
use crate::operands::matcher::Matcher;
use crate::operands::modifier::is_required;
use crate::operands::operation::Operation;
use crate::operands::register::{EXEC, OperandValue, Register};
use crate::operands::source::SOURCES;
use crate::table::Name;
use crate::table::schema::{Access, Class, ImplicitRegister, Kind, Shape, Slot, Traits, Unit, Width};
use crate::target::{Feature, Generation, WaveSize};
use crate::text::problem::{Fault, Mismatch, Parse, Problem};

impl Matcher<'_> {
    #[inline]
    pub fn check(&mut self) -> Parse<()> {
        let shape = self.operation.shape;
        if self.operation.bits & shape.select != shape.pattern {
            return Err(self.wrong_variant());
        }
        if shape.is(Traits::REQUIRES_MODIFIER | Traits::WAVE32) {
            if shape.is(Traits::WAVE32) && self.operation.target.wave_size != WaveSize::Wave32 {
                return Err(self.whole("this instruction runs only in wave32"));
            }
            self.required_modifiers()?;
        }
        if self.notes.inline_bf16.is_some() {
            misread::check_inline_bf16(self);
        }
        if self.notes.mixed_literals != 0 {
            misread::check_mixed_literals(self);
        }
        match shape.unit {
            Unit::Salu | Unit::Control | Unit::Ds if !shape.is(Traits::EVEN_DATA) => Ok(()),
            Unit::Valu | Unit::Interpolation
                if !shape.is(Traits::SEPARATE_RESULT | Traits::ONE_SCALAR_WORD | Traits::SAYS_SIGNED) =>
            {
                self.constant_bus()
            }
            _ => self.rarer_rules(),
        }
    }

    fn whole(&self, why: &'static str) -> Mismatch {
        Mismatch::new(self.cursor.since(0), why)
    }

    fn rarer_rules(&mut self) -> Parse<()> {
        let shape = self.operation.shape;
        if matches!(shape.unit, Unit::Valu | Unit::Matrix) {
            self.constant_bus()?;
        }
        let operation = &self.operation;
        let overlaps_result =
            |name| operation.register(Name::Vdst).zip(operation.register(name)).is_some_and(|(a, b)| overlap(a, b));
        if shape.is(Traits::SEPARATE_RESULT) && SOURCES.into_iter().any(overlaps_result) {
            let problem = Problem::new(self.span_of(0), "this is written before the sources that it overlaps are read");
            self.flag(problem.with_hint("give the result registers of its own").with_fault(Fault::OverlappingResult));
        }
        if shape.is(Traits::SAYS_SIGNED)
            && self.operation.target.keeps_old_faults
            && self.operation.value(Name::NegLo) & 3 != 3
        {
            let problem = Problem::new(self.cursor.since(0), "as in LLVM 22, these inputs are read as unsigned");
            self.flag(problem.with_hint("add `neg_lo:[1,1,0]` for signed ones"));
        }
        if shape.unit == Unit::Image {
            image_modifiers(&self.operation).map_err(|why| self.whole(why))?;
        }
        if matches!(shape.unit, Unit::Buffer | Unit::Image | Unit::Matrix) {
            self.sizes_by_modifiers()?;
        }
        if shape.unit == Unit::Export && self.operation.is_set(Name::Compr) {
            export::compress(self).map_err(|why| self.whole(why))?;
        }
        check_bypass(self).and_then(|()| register_placement(&self.operation)).map_err(|why| self.whole(why))
    }

    /// A modifier that chooses between forms disagrees with the operands.
    #[cold]
    fn wrong_variant(&self) -> Mismatch {
        let shape = self.operation.shape;
        let wrong = (self.operation.bits ^ shape.pattern) & shape.select;
        let Some(slot) = shape.modifiers().find(|slot| slot.field.mask() & wrong != 0) else {
            return self.whole("these operands do not fit together");
        };
        let name = if slot.name == Name::Th { "th:TH_ATOMIC_RETURN" } else { slot.name.text() };
        let verb = if shape.pattern & wrong & slot.field.mask() != 0 { "needs" } else { "cannot take" };
        Mismatch::formatted(self.cursor.since(0), format!("with these operands, the instruction {verb} `{name}`"))
    }

    fn required_modifiers(&self) -> Parse<()> {
        let mut modifiers = self.operation.shape.modifiers().enumerate();
        match modifiers.find(|(index, slot)| is_required(slot.kind) && !self.was_given(*index)) {
            Some((_, Slot { name: Name::DppCtrl, .. })) => {
                Err(self.whole("DPP needs a pattern, such as `quad_perm:[0,1,2,3]`"))
            }
            Some((_, slot)) => {
                Err(Mismatch::formatted(self.cursor.since(0), format!("`{}` is missing", slot.name.text())))
            }
            None => Ok(()),
        }
    }

    /// The scalar registers and the literal of a vector instruction all come over one narrow bus.
    #[inline]
    fn constant_bus(&mut self) -> Parse<()> {
        let operation = &self.operation;
        if self.scalar_reads.count == 0 && !operation.shape.is(Traits::PARTNER) {
            return Ok(());
        }
        let last_operand = self.scalar_reads.last_operand;
        for slot in operation.shape.implicit() {
            if let Kind::Implicit(
                register @ (ImplicitRegister::Vcc | ImplicitRegister::M0),
                Access::Read | Access::ReadWrite,
            ) = slot.kind
            {
                let registers = operation.implicit(register);
                if !self.scalar_reads.registers[..self.scalar_reads.count].contains(&(registers.first, 2)) {
                    self.scalar_reads.add(registers.first, registers.count, last_operand);
                }
            }
        }
        let limit = constant_bus_width(operation.generation(), operation.shape);
        if self.scalar_reads.count <= limit {
            return Ok(());
        }
        // The lane number of v_writelane does not use the bus when it is in M0.
        if operation.shape.is(Traits::LANE_IN_M0)
            && operation.register(Name::Src1).is_some_and(|lane| lane.class == Class::M0)
        {
            return Ok(());
        }
        let span = if operation.shape.is(Traits::SECOND) { self.cursor.since(0) } else { self.span_of(last_operand) };
        let limit = ["one scalar register or literal", "two scalar registers or literals"][limit - 1];
        let problem = Problem::new(span, format!("this instruction can read only {limit} (the constant bus limit)"));
        Err(problem.with_hint("VCC and M0 count where they are read; move one value into a VGPR first").into())
    }

    fn sizes_by_modifiers(&self) -> Parse<()> {
        for (index, slot) in self.operation.shape.operands().enumerate() {
            match slot.kind {
                Kind::Register(register) if !matches!(register.width, Width::Words(..)) => {
                    let (needed, written) = (self.operation.words(register.width), self.written[index].words);
                    if needed != written {
                        return Err(Mismatch::formatted(self.span_of(index), wrong_size(register.width, needed)));
                    }
                }
                Kind::ImageAddress(..) => {
                    image::check_address(self, slot).map_err(|why| Mismatch::formatted(self.span_of(index), why))?
                }
                _ => {}
            }
        }
        let operation = &self.operation;
        if operation.is_set(Name::Addr64) && (operation.is_set(Name::Offen) || operation.is_set(Name::Idxen)) {
            return Err(self.whole("`addr64` cannot be combined with `offen` or `idxen`"));
        }
        Ok(())
    }
}

#[inline]
pub fn constant_bus_width(generation: Generation, shape: &Shape) -> usize {
    if generation >= Generation::Gfx10 && !shape.is(Traits::ONE_SCALAR) { 2 } else { 1 }
}

fn wrong_size(width: Width, needed: u8) -> String {
    let modifiers = match width {
        Width::BufferAddress => "`offen`, `idxen` and `addr64`",
        Width::WithStatus(_) | Width::Words(..) => "`tfe`",
        Width::ImageData => "`dmask`, `d16` and `tfe`",
        Width::Gathered => "`d16` and `tfe`",
        Width::MatrixA | Width::MatrixB => "the matrix's format",
    };
    let needed = match needed {
        0 => "`off`".to_owned(),
        1 => "one register".to_owned(),
        _ => format!("{needed} registers"),
    };
    format!("expected {needed}, going by the instruction and {modifiers}")
}

fn image_modifiers(operation: &Operation) -> Result<(), &'static str> {
    let (shape, dmask) = (operation.shape, operation.value(Name::Dmask));
    if shape.is(Traits::GATHER) && !dmask.is_power_of_two() {
        Err("this instruction reads one channel, so `dmask` must have one bit set")
    } else if shape.is(Traits::COMPARE_SWAP) && !matches!(dmask, 3 | 15) {
        Err("a compare-and-swap has two values, so it needs `dmask:0x3` or `dmask:0xf`")
    } else if shape.is(Traits::IMAGE_ATOMIC) && !shape.is(Traits::COMPARE_SWAP) && !matches!(dmask, 1 | 3) {
        Err("an image atomic needs `dmask:0x1` or `dmask:0x3`")
    } else if shape.is(Traits::MULTISAMPLE) && operation.value(Name::Dim) < 6 {
        Err("this instruction needs a multisampled dimension")
    } else {
        Ok(())
    }
}

fn overlap(first: Register, second: Register) -> bool {
    matches!((first.value(), second.value()), (OperandValue::Registers(a), OperandValue::Registers(b)) if a.overlaps(b))
}

fn register_placement(operation: &Operation) -> Result<(), &'static str> {
    let shape = operation.shape;
    let with_result = |name| operation.register(Name::Vdst).zip(operation.register(name));
    if shape.is(Traits::ONE_SCALAR_WORD) && operation.scalar_word_selects() != 0 {
        return Err("only the first word of a scalar source is read, so its `op_sel` and `op_sel_hi` must be 0");
    }
    if shape.unit == Unit::Scratch && operation.register(Name::Saddr).is_some_and(|base| base.number == EXEC + 1) {
        return Err("`exec_hi` cannot be an address: its number stands for `off`");
    }
    if shape.is(Traits::WHOLE_ACCUMULATOR)
        && with_result(Name::Src2)
            .is_some_and(|(result, sum)| result.count > 4 && result != sum && overlap(result, sum))
    {
        return Err("the third source must be the destination itself, or lie apart from it");
    }
    if shape.is(Traits::EVEN_DATA)
        && operation.processor().has(Feature::AlignedVgprs)
        && !operation.value(Name::Data0).is_multiple_of(2)
    {
        return Err("on this processor, the data register must have an even number");
    }
    Ok(())
}

/// The two halves read their sources through the same register banks.
pub fn dual_registers(matcher: &Matcher, first_shape: &'static Shape) -> Parse<()> {
    let second = matcher.operation;
    let halves = [Operation { shape: first_shape, ..second }, second];
    let fault = |why| Err(matcher.whole(why));
    if second.target.wave_size != WaveSize::Wave32 {
        return fault("dual instructions run only in wave32");
    }
    let is_wide = second.shape.words == 3;
    let [first_result, second_result] = halves.map(|half| half.register(Name::Vdst));
    if first_result.zip(second_result).is_some_and(|(first, second)| overlap(first, second)) {
        return fault("the two destinations must not overlap");
    }
    let is_move = |half: &Operation| half.shape.operands == 2;
    if second.processor().has(Feature::DualMovePort) && halves.iter().all(is_move) {
        return Ok(());
    }
    let ports = [
        (Name::Src0, 4, "the first sources are in the same VGPR bank: their numbers must differ modulo 4"),
        (Name::Src1, 4, "the second sources are in the same VGPR bank: their numbers must differ modulo 4"),
        (Name::Src2, if is_wide { 4 } else { 2 }, "the third sources are in the same VGPR bank"),
    ];
    for (name, banks, why) in ports {
        let [Some(first), Some(other)] = halves.map(|half| dual_source(&half, name)) else { continue };
        let is_one_read =
            first.number == other.number && second.generation() >= Generation::Gfx12 && first.count == other.count;
        let banks_of = |register: Register| {
            (0..register.count).fold(0, |all, word| all | 1 << ((register.number + u16::from(word)) % banks))
        };
        if banks_of(first) & banks_of(other) != 0 && !is_one_read {
            return fault(why);
        }
    }
    Ok(())
}

/// A destination that is added to is read as the third source.
fn dual_source(half: &Operation, name: Name) -> Option<Register> {
    let accumulates =
        |slot: &Slot| matches!(slot.kind, Kind::Register(register) if register.access == Access::ReadWrite);
    let name = if name == Name::Src2 && half.shape.operands().any(accumulates) { Name::Vdst } else { name };
    half.register(name).filter(|register| register.class == Class::VGPR)
}
