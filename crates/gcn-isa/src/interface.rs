//! The interface for instructions, ahead of the table that will serve it.
#![allow(unused)]

use crate::{Processor, Target};
use std::ops::Range;

/// Decides the spellings that mean one thing in LLVM 3.8 and another since.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Current,
    /// As `Current`, with a warning where LLVM 3.8 read a line differently. For code object v1 sources.
    CurrentWithWarnings,
    Llvm38,
}

/// The caller's handle on an expression whose value is not known yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExprId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Known(i64),
    Deferred(ExprId),
}

/// How much of the text an expression may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// One term with its unary operators: inside `|...|`, a bar ends the operand.
    Primary,
}

/// The assembler's expression language. Plain integers and floats do not come here.
pub trait Expressions {
    /// Reads the expression that starts at `line[start]`, and returns it with the offset of its end.
    fn parse(&mut self, line: &[u8], start: usize, extent: Extent) -> Result<(Value, usize), Problem>;
}

/// An error or a warning about a part of an instruction's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem(Box<ProblemDetails>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProblemDetails {
    /// Byte offsets in the text of the instruction.
    pub span: Range<usize>,
    pub message: String,
    pub hint: Option<String>,
}

impl Problem {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Problem {
        Problem(Box::new(ProblemDetails { span, message: message.into(), hint: None }))
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Problem {
        self.0.hint = Some(hint.into());
        self
    }

    pub fn into_details(self) -> ProblemDetails {
        *self.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupKind {
    /// The 16-bit distance of a branch, in words from the next instruction.
    Branch,
    Literal32,
    Literal64,
}

/// A field that was left zero for an expression with no value yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fixup {
    /// From the start of the instruction.
    pub offset: u8,
    pub kind: FixupKind,
    pub expression: ExprId,
    pub span: Range<usize>,
}

/// One more than the highest register of each file that the text names; 0 for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterUse {
    pub sgprs: u16,
    pub vgprs: u16,
    pub agprs: u16,
}

#[derive(Clone, Debug)]
pub struct Encoded {
    bytes: [u8; 24],
    size: u8,
    pub fixup: Option<Fixup>,
    pub registers: RegisterUse,
    pub warning: Option<Problem>,
}

impl Encoded {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.size)]
    }
}

/// Turns the text of instructions into bytes.
#[derive(Clone, Debug)]
pub struct Encoder {
    target: Target,
    dialect: Dialect,
}

impl Encoder {
    pub fn new(target: Target, dialect: Dialect) -> Encoder {
        Encoder { target, dialect }
    }

    /// `line` is one instruction from its mnemonic on, with no label, comment or line end.
    pub fn encode(&mut self, line: &[u8], expressions: &mut dyn Expressions) -> Result<Encoded, Problem> {
        Err(Problem::new(0..line.len(), "the instruction table is empty"))
    }
}

/// Turns bytes into instructions.
#[derive(Clone, Copy, Debug)]
pub struct Decoder {
    target: Target,
}

/// Bytes that are no instruction: a multiple of 4, or all that is left of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undecodable {
    pub size: usize,
}

impl Decoder {
    pub fn new(target: Target) -> Decoder {
        Decoder { target }
    }

    /// The instruction at the start of `code`.
    pub fn decode(&self, code: &[u8]) -> Result<Instruction, Undecodable> {
        Err(Undecodable { size: code.len().min(4) })
    }
}

/// The part of the processor that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    Salu,
    /// SOPP and the waits: flow control, messages and no-ops.
    Control,
    Smem,
    Valu,
    /// MFMA, SMFMAC, WMMA and SWMMAC.
    Matrix,
    Interpolation,
    LdsDirect,
    Ds,
    Buffer,
    Image,
    Flat,
    Global,
    Scratch,
    Export,
}

/// Where execution goes after an instruction. Distances are bytes from the start of the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    Jump(i32),
    ConditionalJump(i32),
    Call(i32),
    IndirectCall,
    /// `s_setpc_b64` and its kin: a return, a tail call or a long jump.
    IndirectJump,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegisterFile {
    /// By operand number: SGPRs, then VCC, trap temporaries, M0 and EXEC.
    Scalar,
    Vector,
    Accumulator,
    /// The scalar condition code.
    Scc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Registers {
    pub file: RegisterFile,
    pub first: u16,
    pub count: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandValue {
    Registers(Registers),
    /// An inline constant, or an immediate field.
    Immediate(i64),
    /// The constant that follows the instruction.
    Literal(u64),
    /// `off`, `null`, and sources such as `src_shared_base`.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// The name of its field, such as `vdst`, `src0` or `saddr`; for an implicit operand, of the register.
    pub name: &'static str,
    pub value: OperandValue,
    pub access: Access,
    pub implicit: bool,
}

/// The constant that follows an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Literal {
    /// From the start of the instruction.
    pub offset: u8,
    /// 4 or 8.
    pub size: u8,
    pub value: u64,
}

/// A decoded instruction.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    size: u8,
}

impl Instruction {
    pub fn size(&self) -> usize {
        self.size.into()
    }

    /// Its name on this processor, without `_e32`, `_e64`, `_dpp` or `_sdwa`.
    pub fn mnemonic(&self) -> &'static str {
        ""
    }

    pub fn unit(&self) -> Unit {
        Unit::Control
    }

    pub fn flow(&self) -> Flow {
        Flow::Next
    }

    pub fn literal(&self) -> Option<Literal> {
        None
    }

    /// The operands in the order of the text, without modifiers; then the implicit ones.
    pub fn operands(&self) -> impl Iterator<Item = Operand> + '_ {
        std::iter::empty()
    }

    /// The value of a modifier's field, such as `offset` or `glc`, if the instruction has that modifier.
    pub fn modifier(&self, name: &str) -> Option<i64> {
        None
    }

    /// Appends llvm-objdump's text, or other text where that would assemble to different bytes.
    pub fn print(&self, out: &mut Vec<u8>) {}

    /// As `print`, with `expression` in the place of the branch distance or the literal.
    pub fn print_symbolic(&self, out: &mut Vec<u8>, expression: &[u8]) {}

    /// Whether the printed text is ordinary source that assembles to exactly these bytes.
    pub fn round_trips(&self) -> bool {
        false
    }
}
