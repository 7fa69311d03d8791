//! The functions that others call under the calling convention. Bodies do not take those in.

use crate::body::Reader;
use crate::program::{Function, Program, Role};

/// For each of `functions`, whether one that `is_caller` leads to it by such calls.
pub fn callees_of<'p>(
    program: &'p Program<'p>,
    functions: &'p [Function<'p>],
    is_caller: impl Fn(&Function) -> bool,
) -> Vec<bool> {
    let mut is_called = vec![false; functions.len()];
    if functions.iter().all(|function| function.role != Role::Function || is_caller(function)) {
        return is_called;
    }
    let mut reader = Reader::new(program, functions);
    let mut due: Vec<_> = functions.iter().filter(|function| is_caller(function)).collect();
    while let Some(caller) = due.pop() {
        for callee in reader.rough_body(caller).callees {
            if let Ok(position) = functions.binary_search_by_key(&callee, Function::start)
                && !is_called[position]
            {
                is_called[position] = true;
                due.push(&functions[position]);
            }
        }
    }
    is_called
}
