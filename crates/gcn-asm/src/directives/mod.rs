//! The directives of the general language. Each handler is given the parts that it may change, reads its operands, and
//! leaves the end of the line to its caller.

pub(crate) mod conditionals;
pub(crate) mod control;
pub(crate) mod data;
pub(crate) mod sections;
pub(crate) mod space;
pub(crate) mod symbols;
pub(crate) mod target;
