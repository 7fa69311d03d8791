//! Expressions. Constants are folded as they are read; the rest become formulas, to be evaluated later.

mod evaluate;
mod functions;
mod number;
mod operators;
mod parse;

pub(crate) use evaluate::{Fault, Stage, Term};
pub(crate) use number::{float, integer};

use crate::symbols::EntryId;
use functions::Function;
use gcn_isa::{ExprId, Value};
use gcn_object::RelocationKind;
use operators::{Binary, Unary};

#[derive(Clone, Copy, Debug)]
enum Node {
    Constant(i64),
    /// With the relocation that a specifier such as `@rel32@lo` asks for.
    Symbol(EntryId, Option<RelocationKind>),
    Unary(Unary, ExprId),
    Binary(Binary, ExprId, ExprId),
    /// Its arguments are `count` of [`Formulas::arguments`], from `first` on.
    Call {
        function: Function,
        first: u32,
        count: u32,
    },
}

/// The expressions whose value was not known when they were read.
#[derive(Default)]
pub(crate) struct Formulas {
    nodes: Vec<Node>,
    /// For each node, see [`Formulas::is_pc_relative`].
    pc_relative: Vec<bool>,
    arguments: Vec<ExprId>,
    memo: evaluate::Memo,
}

impl Formulas {
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    fn node(&self, id: ExprId) -> Node {
        self.nodes[id.0 as usize]
    }

    fn add(&mut self, node: Node) -> ExprId {
        self.pc_relative.push(match node {
            Node::Constant(_) | Node::Call { .. } | Node::Binary(Binary::Subtract, ..) => false,
            Node::Symbol(..) => true,
            Node::Unary(_, operand) => self.is_pc_relative(operand),
            Node::Binary(_, left, right) => self.is_pc_relative(left) || self.is_pc_relative(right),
        });
        self.nodes.push(node);
        ExprId(self.nodes.len() as u32 - 1)
    }

    pub fn of(&mut self, value: Value) -> ExprId {
        match value {
            Value::Known(constant) => self.add(Node::Constant(constant)),
            Value::Deferred(id) => id,
        }
    }

    /// LLVM's rule for an address in an instruction: it means a distance from the literal, unless it is the operand of
    /// a subtraction.
    pub fn is_pc_relative(&self, id: ExprId) -> bool {
        self.pc_relative[id.0 as usize]
    }

    /// The arguments of a [`Node::Call`].
    fn arguments(&self, first: u32, count: u32) -> &[ExprId] {
        &self.arguments[first as usize..][..count as usize]
    }
}
