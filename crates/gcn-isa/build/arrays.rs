//! Rust text for arrays of numbers, and for names.

use std::fmt::Debug;

/// All names, end to end.
#[derive(Default)]
pub struct Strings(pub String);

impl Strings {
    pub fn add(&mut self, text: &str) -> String {
        self.0 += text;
        format!("Text({}, {})", self.0.len() - text.len(), text.len())
    }
}

pub fn numbers(name: &str, ty: &str, values: &[impl Debug]) -> String {
    format!("pub(super) static {name}: [{ty}; {}] = {values:?};\n", values.len())
}
