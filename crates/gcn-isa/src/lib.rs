//! Internal to `gcn-toolchain`. AMD GPU processors, and their instructions as text and as bytes.
//!
//! The files in `table/` describe every instruction. The build compiles them to the types of `schema`, and the
//! rest of the crate interprets those: `search` and `matcher` one way, `decoder` and `printer` the other, both
//! through the kinds of operand in `operand`.

mod cursor;
mod decoder;
mod describe;
mod dialect;
mod effects;
mod encoder;
mod explain;
mod expression;
mod hash;
mod hex_float;
mod instruction;
mod matcher;
mod operand;
mod operation;
mod printer;
mod problem;
mod processor;
mod rules;
mod schema;
mod search;
mod suggest;
mod table;
mod target;
mod template;

pub use decoder::{Decoder, Undecodable};
pub use describe::processors as describe_processors;
pub use dialect::{Cues, Dialect, FormatAge, Syntax};
pub use effects::{Effect, Location, Portion};
pub use encoder::{Encoded, Encoder, Fixup, FixupKind, RegisterUse};
pub use explain::{explain, list_targets};
pub use expression::{ExprId, Expressions, Extent, NoExpressions, Number, Value};
pub use hex_float::Float;
pub use instruction::{Flow, Instruction, Literal, Operand, OperandValue, RegisterFile, Registers};
pub use operand::register::starts_with_register;
pub use problem::{Problem, ProblemDetails};
pub use processor::{Feature, Generation, IsaVersion, Processor, TripleVersion, WaveSize};
pub use schema::{Access, Unit};
pub use search::is_mnemonic;
pub use suggest::closest;
pub use table::Name;
pub use target::{Setting, Target, TargetError, TargetId};
pub use template::{Template, aliases, templates};
