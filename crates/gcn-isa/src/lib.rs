//! Internal to `gcn-toolchain`. AMD GPU processors, and their instructions as text and as bytes.
//!
//! The files in `table/` describe every instruction. The build compiles them to the types of `table::schema`, and the
//! rest of the crate interprets those. Each of these modules uses only those before it: `suggest`, `target`, `table`,
//! `text`, `operands`, `decode`, `encode`, `listing`, `waits`, `explain`, `vocabulary`.

mod decode;
mod encode;
mod explain;
mod listing;
mod operands;
mod suggest;
mod table;
mod target;
mod text;
pub mod vocabulary;
mod waits;

pub use decode::line::TextPart;
pub use decode::memory::{Direction, MemoryAccess, Space};
pub use decode::{Decoder, Effect, Flow, Instruction, Literal, Location, Operand, Portion, Undecodable};
pub use encode::build::{Argument, Unbuildable};
pub use encode::describe::processors as describe_processors;
pub use encode::mnemonic::is_mnemonic;
pub use encode::{Encoded, Encoder};
pub use explain::{explain, list_targets};
pub use operands::constant::Signs;
pub use operands::matcher::{Fixup, FixupKind, RegisterUse};
pub use operands::register::{OperandValue, RegisterFile, Registers, starts_with_register};
pub use suggest::{Hint, Hints, Respelling, closest};
pub use table::facts::{Atomic, BarrierStep, CacheAction, Condition, Counter, DataType, Facts, Family, Flags};
pub use table::facts::{Logic, Pipeline, Relation, Side};
pub use table::schema::{Access, Type as OperandType, Unit};
pub use table::{Name, Op, Template, aliases, templates};
pub use target::{Cues, Dialect, Feature, FormatAge, Generation, IsaVersion, Processor, Setting, Syntax};
pub use target::{Target, TargetError, TargetId, TripleVersion, WaveSize};
pub use text::expression::{ExprId, Expressions, Extent, NoExpressions, Number};
pub use text::float::Float;
pub use text::problem::{Fault, Problem, ProblemDetails};
pub use waits::Waits;
