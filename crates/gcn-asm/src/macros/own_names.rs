//! The names of a kernel block that a macro declares for itself.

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
        match &directive.text.to_ascii_lowercase()[..] {
            b".scope" => depth += 1,
            b".function" => {
                names.extend((depth > 0).then(|| line.word().text.to_vec()));
                depth += 1;
            }
            b".end_scope" | b".end_function" => depth = depth.saturating_sub(1),
            b".lds" if depth > 0 => names.push(line.word().text.to_vec()),
            b".sgpr" | b".vgpr" | b".agpr" | b".mask" if depth > 0 => {
                let items = line.rest().split(|&byte| byte == b',');
                names.extend(items.map(|item| Cursor::new(item).word().text.to_vec()));
            }
            _ => {}
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}
