//! The names of the registers at one instruction.

use super::registers::Registers;
use crate::code_object::variables::{Variable, Variables};
use gcn_flow::{Address, Places};
use gcn_isa::Processor;
use serde::Serialize;

/// A run of registers that is a variable, or a part of one.
#[derive(Serialize)]
pub(crate) struct Named {
    /// Such as `v[4:5]`.
    pub registers: String,
    /// Such as `sum[0:1]`.
    pub name: String,
    #[serde(skip)]
    pub places: Places,
}

impl Named {
    fn new(places: Places, variable: &Variable, processor: Processor) -> Named {
        let first = places.start - variable.registers.start;
        let name = match places.count() {
            _ if places == variable.registers => variable.name.clone(),
            1 => format!("{}[{first}]", variable.name),
            count => format!("{}[{first}:{}]", variable.name, first + count - 1),
        };
        Named { registers: places.text(processor), name, places }
    }

    /// Such as `v[4:5]=sum[0:1]`.
    pub fn text(&self) -> String {
        format!("{}={}", self.registers, self.name)
    }
}

#[derive(Serialize)]
pub(crate) struct Names {
    pub live: Vec<Named>,
    pub operands: Vec<Named>,
}

/// Those of `registers` that have names at an instruction, in their order.
pub(super) fn named(registers: &Registers, variables: &Variables, at: Address, processor: Processor) -> Vec<Named> {
    let mut all = Vec::new();
    for run in &registers.0 {
        let holders: Vec<_> = run.iter().map(|register| variables.holder(register, at)).collect();
        let mut start = run.start;
        for part in holders.chunk_by(|a, b| a.map(std::ptr::from_ref) == b.map(std::ptr::from_ref)) {
            let places = Places::new(start, part.len() as u16);
            all.extend(part[0].map(|variable| Named::new(places, variable, processor)));
            start = places.end;
        }
    }
    all
}

/// Such as `v0=lane v[1:2] s4=count`. `names` are those of `registers`.
pub(super) fn text_with_names(registers: &Registers, names: &[Named], processor: Processor) -> String {
    let mut words = Vec::new();
    let mut names = names.iter().peekable();
    for run in &registers.0 {
        let mut rest = *run;
        while let Some(named) = names.next_if(|it| run.contains(it.places)) {
            if rest.start < named.places.start {
                words.push(Places { end: named.places.start, ..rest }.text(processor));
            }
            words.push(named.text());
            rest.start = named.places.end;
        }
        if rest.count() > 0 {
            words.push(rest.text(processor));
        }
    }
    words.join(" ")
}
