//! Whether code follows LLVM 24, which writes 0x80 in an unused source field, or earlier releases, which write 0.
//!
//! Nothing in a header says, so the instructions vote.

use super::CodeObject;
use gcn_flow::{Content, Piece, decode_range};
use gcn_isa::{Cues, Decoder, Dialect, Feature, Generation, Instruction, Setting, Syntax, Target, TargetId};
use gcn_object::Object;

/// An object is judged by so many votes, among so many bytes. About one instruction in seven has a vote.
const SAMPLE_VOTES: usize = 15;
const SAMPLE_BYTES: usize = 32 << 10;

fn dialect(id: TargetId, is_llvm_24: bool) -> Dialect {
    let syntax = if is_llvm_24 { Syntax::Llvm24 } else { Syntax::Llvm22 };
    Dialect::decide(syntax, Cues { processor: Some(id.processor), ..Cues::default() })
}

fn votes(target: Target, code: &[u8]) -> impl Iterator<Item = bool> {
    let size = if target.processor().generation() >= Generation::Gfx10 { code.len() } else { 0 };
    decode_range(Decoder::new(target), code, 0..size)
        .filter_map(|placed| Some(placed.instruction?.convention()? == Dialect::Llvm24))
}

fn majority(votes: impl Iterator<Item = bool>) -> Option<bool> {
    let lead: i64 = votes.map(|is_llvm_24| if is_llvm_24 { 1 } else { -1 }).sum();
    (lead != 0).then_some(lead > 0)
}

pub(super) fn of(object: &Object, id: TargetId, syntax: Syntax) -> Dialect {
    if syntax != Syntax::Current {
        return dialect(id, syntax == Syntax::Llvm24);
    }
    let mut budget = SAMPLE_BYTES;
    let sample = object.sections.iter().filter(|section| section.is_code()).flat_map(|section| {
        let code = &section.bytes()[..section.bytes().len().min(budget)];
        budget -= code.len();
        votes(Target::new(id), code)
    });
    let by_header = || {
        Dialect::usual(id.processor) == Dialect::Llvm24
            || id.processor.has(Feature::FixedXnack) && id.xnack == Setting::Unsupported
    };
    dialect(id, majority(sample.take(SAMPLE_VOTES)).unwrap_or_else(by_header))
}

impl CodeObject<'_> {
    /// Whether an instruction follows another convention than `target`, which its piece as a whole may do too.
    #[inline]
    pub(crate) fn dissents(&self, target: Target, instruction: &Instruction) -> bool {
        let is_llvm_24 = |dialect| dialect == Dialect::Llvm24;
        instruction.convention().is_some_and(|it| is_llvm_24(it) != is_llvm_24(target.dialect))
            && !self.dialect_is_fixed
    }

    /// A linked file can have functions from both kinds of assembler. Finding out takes a pass over the piece.
    pub(crate) fn own_target(&self, piece: &Piece) -> Option<Target> {
        let Content::Code(target) = piece.content else { return None };
        let code = &self.object.section(piece.section).bytes()[piece.range.clone()];
        let is_llvm_24 = if self.dialect_is_fixed { None } else { majority(votes(target, code)) };
        Some(Target { dialect: is_llvm_24.map_or(target.dialect, |it| dialect(target.id, it)), ..target })
    }

    /// Gives each piece its [`CodeObject::own_target`].
    pub(crate) fn settle_conventions(&self, pieces: &mut [Piece]) {
        for piece in pieces {
            piece.content = self.own_target(piece).map_or(piece.content, Content::Code);
        }
    }
}
