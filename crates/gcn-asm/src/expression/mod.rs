//! Reading and evaluating expressions. Constants are folded as they are read; the rest become formulas.

mod evaluate;
mod parse;
mod real;
