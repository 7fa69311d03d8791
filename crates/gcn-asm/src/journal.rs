//! What names stood for as the source was read. It is kept only for a [`crate::Survey`].

use crate::place::Place;
use crate::symbols::Meaning;

pub(crate) enum Given {
    /// By an assignment.
    Value(Meaning),
    /// By a kernel block: registers, or an offset.
    Operand(String),
    /// With its parameters as they were written.
    Macro(String),
}

pub(crate) struct Naming {
    pub name: Box<[u8]>,
    pub place: Place,
    pub given: Given,
}

#[derive(Default)]
pub(crate) struct Journal(Option<Vec<Naming>>);

impl Journal {
    pub fn new(is_kept: bool) -> Journal {
        Journal(is_kept.then(Vec::new))
    }

    #[inline]
    pub fn is_kept(&self) -> bool {
        self.0.is_some()
    }

    #[cold]
    pub fn add(&mut self, name: &[u8], place: Place, given: Given) {
        if let Some(all) = &mut self.0 {
            all.push(Naming { name: name.into(), place, given });
        }
    }

    pub fn take(&mut self) -> Vec<Naming> {
        self.0.take().unwrap_or_default()
    }
}
