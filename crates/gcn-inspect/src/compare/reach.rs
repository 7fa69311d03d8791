//! The functions and the data that some kernels can get at.

use super::code::ComparedCode;
use super::places::Places;
use crate::Patterns;
use gcn_flow::{Address, Function, Loss, Reader, Role};
use gcn_isa::Flow;
use std::collections::{HashMap, HashSet};

/// By the name that it is compared under.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Item {
    Code(Vec<u8>),
    Data(Vec<u8>),
    /// What a call through a pointer may lead to.
    EveryFunction,
    /// What an address that cannot be followed may.
    Everything,
}

/// The name that each function is compared under.
pub(super) fn unit_names<'c>(places: &Places<'c>, functions: &[Function<'c>]) -> Vec<&'c [u8]> {
    let mut names = Vec::new();
    let mut current = &[][..];
    for function in functions {
        // Code without a name goes on from the function before it.
        if function.role != Role::Fragment || !function.name.is_empty() {
            current = function.name;
        } else if function.range.start == 0 {
            current = &places.owner.object.section(function.section).name;
        }
        names.push(current);
    }
    names
}

/// What leads where in one code object.
pub(super) struct Graph<'g> {
    places: &'g Places<'g>,
    functions: &'g [Function<'g>],
    names: Vec<&'g [u8]>,
    /// The positions of the functions or the regions that make up each item.
    parts: HashMap<Item, Vec<usize>>,
    /// By the places of their launch records.
    kernels: HashMap<Address, &'g [u8]>,
    reader: Reader<'g>,
}

impl<'g> Graph<'g> {
    pub fn new(places: &'g Places<'g>, functions: &'g [Function<'g>]) -> Graph<'g> {
        let names = unit_names(places, functions);
        let mut parts = HashMap::<_, Vec<_>>::new();
        for (index, name) in names.iter().enumerate() {
            parts.entry(Item::Code(name.to_vec())).or_default().push(index);
        }
        for (index, region) in places.regions.iter().enumerate() {
            parts.entry(Item::Data(places.key(region).to_vec())).or_default().push(index);
        }
        let kernels = places.owner.kernels.iter().map(|kernel| (kernel.place, &kernel.name[..])).collect();
        Graph { places, functions, names, parts, kernels, reader: Reader::new(places.owner, functions) }
    }

    fn item_at(&self, place: Address) -> Option<Item> {
        let places = self.places;
        if let Some(index) = places.region_at(place) {
            return Some(Item::Data(places.key(&places.regions[index]).to_vec()));
        }
        if let Some(name) = self.kernels.get(&place) {
            return Some(Item::Code(name.to_vec()));
        }
        let index = self.functions.partition_point(|function| function.start() <= place).checked_sub(1)?;
        self.functions[index].contains(place).then(|| Item::Code(self.names[index].to_vec()))
    }

    /// With what a slot of the global offset table there points to.
    fn add_place(&self, place: Address, found: &mut Vec<Item>) {
        let pointed = || self.item_at(self.places.pointers.get(&place)?.target?);
        found.extend(self.item_at(place).or_else(pointed));
    }

    fn add_from_code(&mut self, index: usize, found: &mut Vec<Item>) {
        let function = &self.functions[index];
        let code = ComparedCode::of(self.places, function);
        for place in code.targets() {
            self.add_place(place, found);
        }
        if code.has_loose_address {
            found.push(Item::Everything);
        }
        if code.instructions.iter().any(|it| matches!(it.flow(), Flow::IndirectCall | Flow::IndirectJump)) {
            let body = self.reader.body(function);
            let is_lost = body.losses.iter().any(|(_, loss)| matches!(loss, Loss::Call | Loss::Jump | Loss::Limit));
            if body.has_unknown_callee || is_lost {
                found.push(Item::EveryFunction);
            }
        }
    }

    fn add_from_data(&self, index: usize, found: &mut Vec<Item>) {
        let places = self.places;
        let region = &places.regions[index];
        for place in places.pointers.range(region.start..region.end).filter_map(|(_, pointer)| pointer.target) {
            self.add_place(place, found);
        }
        let next = places.regions.get(index + 1);
        if region.is_open && next.is_some_and(|next| next.is_open && next.start == region.end) {
            self.add_place(region.end, found);
        }
    }

    fn add_successors(&mut self, item: &Item, found: &mut Vec<Item>) {
        let parts = self.parts.get(item).cloned().unwrap_or_default();
        match item {
            Item::Code(_) => {
                for index in parts {
                    self.add_from_code(index, found);
                }
            }
            Item::Data(_) => {
                for index in parts {
                    self.add_from_data(index, found);
                }
            }
            Item::EveryFunction => {
                let callable = self.functions.iter().zip(&self.names).filter(|(it, _)| it.role != Role::Kernel);
                found.extend(callable.map(|(_, name)| Item::Code(name.to_vec())));
            }
            Item::Everything => {
                found.push(Item::EveryFunction);
                found.extend(self.parts.keys().filter(|item| matches!(item, Item::Data(_))).cloned());
            }
        }
    }
}

/// What matches, and all that it leads to on either side.
pub(super) fn reached(graphs: &mut [Graph], kernels: &Patterns) -> HashSet<Item> {
    let mut due = Vec::new();
    for graph in graphs.iter() {
        let names = graph.names.iter().chain(graph.kernels.values());
        due.extend(names.filter(|name| kernels.match_kernel(name)).map(|name| Item::Code(name.to_vec())));
    }
    let mut reached = HashSet::new();
    while let Some(item) = due.pop() {
        if reached.insert(item.clone()) {
            for graph in graphs.iter_mut() {
                graph.add_successors(&item, &mut due);
            }
        }
    }
    reached
}
