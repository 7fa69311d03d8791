//! Expressions whose value was not known when they were read, and what they can come to.

mod functions;
mod operators;
mod quotient;
mod term;

pub(crate) use functions::{Builtin, FUNCTIONS};
pub(crate) use operators::{Binary, Unary};
pub(crate) use quotient::Quotient;
pub(crate) use term::{Evaluation, Fault, Stage, Term};

use crate::point::EntryId;
use gcn_isa::ExprId;
use gcn_object::RelocationKind;

/// An integer expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Known(i64),
    Deferred(ExprId),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Node {
    Constant(i64),
    /// With the relocation that a specifier such as `@rel32@lo` asks for.
    Symbol(EntryId, Option<RelocationKind>),
    Unary(Unary, ExprId),
    Binary(Binary, ExprId, ExprId),
    /// Its arguments are `count` of [`Formulas::arguments`], from `first` on.
    Call {
        function: Builtin,
        first: u32,
        count: u32,
    },
}

/// The state of evaluation, which is kept so that no node is computed twice.
#[derive(Default)]
pub(crate) struct Memo {
    /// For each node, the round in which it was last visited, and its outcome then.
    pub slots: Vec<(u64, Evaluation)>,
    /// For each node, what that outcome owes to a division.
    pub quotients: Vec<Quotient>,
    pub round: u64,
    /// Nodes to visit, and whether their operands have been.
    pub stack: Vec<(ExprId, bool)>,
    pub visits: u64,
    /// Every symbol on a cycle fails alike, so only the first is reported.
    pub cycle_reported: bool,
}

#[derive(Default)]
pub(crate) struct Formulas {
    nodes: Vec<Node>,
    /// For each node, see [`Formulas::is_pc_relative`].
    pc_relative: Vec<bool>,
    arguments: Vec<ExprId>,
    pub memo: Memo,
}

impl Formulas {
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    pub fn node(&self, id: ExprId) -> Node {
        self.nodes[id.0 as usize]
    }

    pub fn add(&mut self, node: Node) -> ExprId {
        self.pc_relative.push(match node {
            Node::Constant(_) | Node::Call { .. } | Node::Binary(Binary::Subtract, ..) => false,
            Node::Symbol(..) => true,
            Node::Unary(_, operand) => self.is_pc_relative(operand),
            Node::Binary(_, left, right) => self.is_pc_relative(left) || self.is_pc_relative(right),
        });
        self.nodes.push(node);
        ExprId(self.nodes.len() as u32 - 1)
    }

    pub fn add_call(&mut self, function: Builtin, arguments: &[Value]) -> ExprId {
        let first = self.arguments.len() as u32;
        let count = arguments.len() as u32;
        for &argument in arguments {
            let id = self.of(argument);
            self.arguments.push(id);
        }
        self.add(Node::Call { function, first, count })
    }

    pub fn plus(&mut self, formula: ExprId, addend: i64) -> ExprId {
        let addend = self.add(Node::Constant(addend));
        self.add(Node::Binary(Binary::Add, formula, addend))
    }

    pub fn minus(&mut self, left: ExprId, right: ExprId) -> ExprId {
        self.add(Node::Binary(Binary::Subtract, left, right))
    }

    /// The nodes that were added after the first `count`.
    pub fn nodes_from(&mut self, count: usize) -> &mut [Node] {
        &mut self.nodes[count..]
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
    pub fn arguments(&self, first: u32, count: u32) -> &[ExprId] {
        &self.arguments[first as usize..][..count as usize]
    }
}
