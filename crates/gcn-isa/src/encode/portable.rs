//! Which texts llvm-mc reads as we do. docs/compatibility.md lists what is accepted only here, or gets other bytes.

use super::mnemonic::split_suffix;
use super::search::{Closest, first_fit};
use super::{Encoder, form};
use crate::decode::{Decoder, Instruction, Operand, line};
use crate::operands::matcher::Matcher;
use crate::operands::modifier::answers_to;
use crate::operands::register::{OperandValue, RegisterFile, VCC};
use crate::table::schema::{Access, Traits, Unit};
use crate::table::{Form, Name};
use crate::target::{Dialect, Feature, Generation};
use crate::text::cursor::{Cursor, is_in_word};
use crate::text::expression::Expressions;

impl Encoder {
    /// Whether the release of LLVM that the target's dialect names makes `bytes` of this line, given expressions that
    /// it reads alike. In doubt the answer is no.
    pub fn llvm_gives(&self, bytes: &[u8], line: &[u8], expressions: &mut dyn Expressions) -> bool {
        let Ok(decoded) = Decoder::new(self.target).decode(bytes) else { return false };
        let mut listed = Vec::new();
        let mut expression = None;
        let is_usual = |matcher: &mut Matcher, form: Form| {
            expression = matcher.fixup.as_ref().map(|_| &b"x"[..]);
            form::bytes(&matcher.operation, matcher.stray_bits)[..matcher.operation.size()] == *bytes
                && std::ptr::eq(form.shape(), decoded.form.shape())
                && has_usual_mnemonics(line, &decoded)
                && has_usual_modifiers(matcher)
        };
        if first_fit(self.target, line, expressions, |_| true, &mut Closest::default(), is_usual) != Some(true) {
            return false;
        }
        line::print(&decoded, &mut listed, expression, |_| {}, |_, _| {});
        // We take a register with or without the name of its half, and fold signs into a constant in more places.
        let are_alike = |part: &str| count(line, part) == count(&listed, part);
        [".l", ".h", "lit(", "neg(", "sext("].into_iter().all(are_alike)
            && has_usual_value_names(line, &listed)
            && !needs_own_syntax(&decoded, &listed)
            && !bends_a_rule(&decoded, &listed)
    }
}

/// How often `part` occurs with no letter or digit behind it, or at all if it ends in a bracket.
fn count(text: &[u8], part: &str) -> usize {
    let part = part.as_bytes();
    let is_at = |start: &usize| match text[*start..].strip_prefix(part) {
        Some([next, ..]) => !is_in_word(*next) || part.last().is_some_and(|&last| !is_in_word(last)),
        rest => rest.is_some(),
    };
    (0..text.len()).filter(is_at).count()
}

fn has_usual_mnemonics(line: &[u8], decoded: &Instruction) -> bool {
    let (first, _) = split_suffix(Cursor::new(line).word());
    if let Some(second) = decoded.second_mnemonic() {
        let names = [decoded.mnemonic(), second];
        return names.iter().all(|name| count(line, name) != 0) && !line.windows(2).any(|start| start == b"V_");
    }
    // LLVM keeps the old names of the plain loads and stores that GFX11 renamed. Its other aliases come and go.
    let target = decoded.operation.target;
    let keeps_aliases = target.dialect >= Dialect::Llvm22
        && matches!(target.processor().generation(), Generation::Gfx11 | Generation::Gfx12)
        && !matches!(decoded.unit(), Unit::Valu | Unit::Matrix | Unit::Image | Unit::Interpolation | Unit::Control);
    first == decoded.mnemonic().as_bytes() || keeps_aliases && !first.iter().any(u8::is_ascii_uppercase)
}

/// LLVM wants them under their own names, and in the order of a listing.
fn has_usual_modifiers(matcher: &Matcher) -> bool {
    let shape = matcher.operation.shape;
    if shape.is(Traits::LATE_MODIFIERS) && matcher.given != 0 && matcher.operation.target.dialect < Dialect::Llvm24 {
        return false;
    }
    let mut cursor = Cursor::new(matcher.cursor.line);
    let mut last = 0;
    while !cursor.is_done() {
        let word = cursor.word();
        cursor.advance(word.len().max(1));
        let has_value = cursor.peek() == b':';
        let Some(index) = shape.modifiers().position(|slot| answers_to(slot, word, has_value)) else { continue };
        if index < last || word == b"inst_offset" {
            return false;
        }
        last = index;
    }
    true
}

/// Releases have renamed cache hints, hardware registers and messages, and we take all their names.
fn has_usual_value_names(line: &[u8], listed: &[u8]) -> bool {
    let words = |text| <[u8]>::split(text, |&byte| !is_in_word(byte));
    let is_value_name =
        |word: &&[u8]| ["TH_", "HW_REG_", "MSG_"].iter().any(|start| word.starts_with(start.as_bytes()));
    words(line).filter(is_value_name).all(|name| words(listed).any(|word| word == name))
}

/// Whether even a listing has words that this release lacks, or reads otherwise.
fn needs_own_syntax(decoded: &Instruction, listed: &[u8]) -> bool {
    let target = decoded.operation.target;
    let generation = target.processor().generation();
    let has = |part: &str| listed.windows(part.len()).any(|window| window == part.as_bytes());
    let reads_lit_alike = target.dialect >= Dialect::Llvm22
        && !has("|lit(")
        && generation < Generation::Gfx12_5
        && matches!(decoded.unit(), Unit::Valu | Unit::Salu);
    let names_a_half = count(listed, ".l") + count(listed, ".h") != 0;
    let needs_halves = generation >= Generation::Gfx11 && (has("v_mov_b16") || has("v_swap_b16"));
    let extends_a_constant = has("sext(") && decoded.operands().any(is_constant_source);
    ["stray_bits", "_e96", "invalid(", "s_wait_event", "_mov_fed_"].into_iter().any(has)
        || has("lit(") && !reads_lit_alike
        || (names_a_half || needs_halves) && !target.real_true16
        || extends_a_constant
        || has("neg(") && decoded.second.is_some()
        || has("|0x") && has("_f64")
}

fn is_constant_source(operand: Operand) -> bool {
    matches!(operand.name, Name::Src0 | Name::Src1 | Name::Src2)
        && matches!(operand.value, OperandValue::Immediate(_) | OperandValue::Literal(_))
}

/// Whether the encoding has room for these operands, but LLVM refuses them or encodes them otherwise.
fn bends_a_rule(decoded: &Instruction, listed: &[u8]) -> bool {
    let target = decoded.operation.target;
    let has = |part: &str| listed.windows(part.len()).any(|window| window == part.as_bytes());
    let mut vectors = Vec::new();
    let mut scalars = usize::from(decoded.literal().is_some());
    let mut reads_of_vcc = 0;
    for operand in decoded.operands().filter(|operand| operand.access != Access::Write) {
        let OperandValue::Registers(registers) = operand.value else { continue };
        if registers.file == RegisterFile::Vector {
            vectors.push((operand.name, registers));
        } else if registers.file == RegisterFile::Scalar && registers.first == VCC {
            reads_of_vcc += 1;
        } else if !operand.implicit {
            scalars += 1;
        }
    }
    let has_constant = decoded.operands().any(is_constant_source);
    if decoded.second.is_some() {
        // The VGPR that `fmamk` adds is read through the port of the other half's sum.
        let port = |name| if has("_fmamk_") && name != Name::Src0 { Name::Src2 } else { name };
        let reads: Vec<_> = vectors.into_iter().map(|(name, registers)| (port(name), registers)).collect();
        let shares_a_source = (0..reads.len()).any(|index| reads[..index].contains(&reads[index]));
        let is_dot = has("v_dual_dot2acc") && target.processor().generation() >= Generation::Gfx12_5;
        if shares_a_source || is_dot {
            return true;
        }
    }
    let is_packed_dpp = has("_dpp") && (has("v_dot") || has("v_fma_mix"));
    reads_of_vcc > 1 && (scalars != 0 || has("_sdwa"))
        || decoded.form.shape().is(Traits::NO_INLINE) && has_constant
        || has("_sdwa") && has_constant && (has("0.15915494") || has("_class_"))
        || is_packed_dpp && (scalars != 0 || has_constant)
        || has("v_mfma_scale") && (scalars != 0 || has_constant)
        || target.processor().has(Feature::Cdna3) && has("_f64") && has(" a[") && has(" sc1")
        || has("buffer_store") && has(" tfe")
}
