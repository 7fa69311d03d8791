//! A value for each form of instruction that has been met.

use gcn_isa::Instruction;
use std::num::NonZeroU16;

/// There are some 20,000 forms and a program has a few hundred, so the values lie together.
pub struct FormTable<T> {
    /// By a form's number, one more than its position among `values`.
    positions: Vec<Option<NonZeroU16>>,
    values: Vec<T>,
}

impl<T> Default for FormTable<T> {
    fn default() -> FormTable<T> {
        FormTable { positions: Vec::new(), values: Vec::new() }
    }
}

impl<T: Copy> FormTable<T> {
    #[inline(always)]
    pub fn get(&mut self, instruction: &Instruction, work_out: impl FnOnce() -> T) -> T {
        let number = usize::from(instruction.form_number());
        match self.positions.get(number) {
            Some(Some(position)) => self.values[usize::from(position.get()) - 1],
            _ => self.learn(number, work_out),
        }
    }

    #[cold]
    #[inline(never)]
    fn learn(&mut self, number: usize, work_out: impl FnOnce() -> T) -> T {
        let value = *self.values.push_mut(work_out());
        self.positions.resize(self.positions.len().max(number + 1), None);
        self.positions[number] = NonZeroU16::new(self.values.len() as u16);
        value
    }
}
