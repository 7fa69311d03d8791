//! The names of a kernel block that a macro declares for itself.

use crate::grammar::{Construct, Effect, Nesting, Shape};
use crate::input::Body;
use crate::text::Cursor;

/// Those that are written out in a scope or a function of `body`, in alphabetical order.
pub(super) fn of(body: &Body) -> Vec<Vec<u8>> {
    let mut names = Vec::new();
    let mut depth = 0_usize;
    for text in body.lines() {
        let mut line = Cursor::new(text);
        let mut directive = line.word();
        while line.eat(b':') {
            directive = line.word();
        }
        let shape = Shape::of(directive.text);
        match shape.effect {
            _ if depth == 0 => {}
            Effect::DefinesFunction | Effect::DeclaresLds => names.push(line.word().text.to_vec()),
            Effect::DeclaresRegisters => {
                let items = line.rest().split(|&byte| byte == b',');
                names.extend(items.map(|item| Cursor::new(item).word().text.to_vec()));
            }
            _ => {}
        }
        match shape.nesting {
            Nesting::Opens(Construct::Scope, _) => depth += 1,
            Nesting::Closes(Construct::Scope) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}
