//! The options of all jobs, and the constants that C sets them by. The header's lists of those are made from here.

use crate::pointers::BadArgument;
use gcn_options::{CConstant, Declaration, Kind, OptionError, OptionSet, Options, Value};
use gcn_toolchain::{AssembleRequest, BundleOptions, DumpOptions, LinkOptions, OutputKind, ReplaceOptions, RunOptions};
use std::ffi::c_int;

#[derive(Clone, Default)]
pub(crate) struct JobOptions {
    pub assemble: AssembleRequest,
    pub link: Linking,
    pub bundle: BundleOptions,
    pub replace: ReplaceOptions,
    pub dump: DumpOptions,
    pub run: RunOptions,
}

/// C has a switch in the place of the linker's `kind`.
#[derive(Clone, Default, Options)]
#[option(of = Link)]
pub(crate) struct Linking {
    /// Make one object, to link later.
    #[option(c = 113)]
    relocatable: bool,
    #[option(flatten)]
    options: LinkOptions,
}

impl Linking {
    pub fn resolve(&self) -> LinkOptions {
        let mut options = self.options.clone();
        if self.relocatable {
            options.kind = OutputKind::Relocatable;
        }
        options
    }
}

/// The function that sets a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setter {
    String,
    Number,
}

impl Setter {
    /// The enumeration that lists its constants.
    pub fn enumeration(self) -> &'static str {
        match self {
            Setter::String => "gcn_string_option",
            Setter::Number => "gcn_number_option",
        }
    }

    /// `None` for a kind that needs a function of its own.
    pub fn of(kind: Kind) -> Option<Setter> {
        match kind {
            Kind::Text | Kind::CommaList | Kind::Choice(_) | Kind::Path => Some(Setter::String),
            Kind::Switch | Kind::Integer => Some(Setter::Number),
            Kind::File | Kind::Symbols | Kind::Macros | Kind::Texts | Kind::Contents | Kind::BuildId => None,
        }
    }
}

/// An option that has a constant. One constant may stand for an option of each of several jobs.
pub struct Binding {
    pub constant: CConstant,
    pub option: &'static Declaration,
    /// The jobs that take it.
    pub jobs: &'static str,
    set: Set,
}

type Set = fn(&mut JobOptions, &str, Value) -> Result<(), OptionError>;

pub fn bindings() -> Vec<Binding> {
    let mut all = Vec::new();
    let mut add = |jobs, options: Vec<&'static Declaration>, set: Set| {
        all.extend(options.into_iter().filter_map(|option| Some(Binding { constant: option.c?, option, jobs, set })));
    };
    let listing = DumpOptions::declarations_in(OptionSet::Disassemble);
    add("a source", AssembleRequest::declarations(), |all, name, value| all.assemble.set(name, value));
    add("gcn_link", Linking::declarations(), |all, name, value| all.link.set(name, value));
    add("gcn_bundle", BundleOptions::declarations(), |all, name, value| all.bundle.set(name, value));
    add("gcn_replace_in", ReplaceOptions::declarations(), |all, name, value| all.replace.set(name, value));
    add("a listing or a comparison", listing, |all, name, value| all.dump.set(name, value));
    add("a run", RunOptions::declarations(), |all, name, value| all.run.set(name, value));
    all
}

/// The options that a number stands for: at least one. A function takes an integer, since C can pass any.
pub(crate) fn find(number: c_int, setter: Setter) -> Result<Vec<Binding>, BadArgument> {
    let mut found = bindings();
    found.retain(|binding| binding.constant.number == number && Setter::of(binding.option.kind) == Some(setter));
    if found.is_empty() {
        return Err(BadArgument(format!("{number} is no {}", setter.enumeration())));
    }
    Ok(found)
}

impl Binding {
    /// A list grows by it.
    pub(crate) fn set_string(&self, options: &mut JobOptions, text: &str) -> Result<(), BadArgument> {
        let outcome = (self.set)(options, self.option.name, Value::Text(text.to_owned()));
        outcome.map_err(|why| BadArgument(format!("{}: {why}", self.constant.name)))
    }

    /// A list is left with it alone.
    pub(crate) fn set_number(&self, options: &mut JobOptions, number: u64) -> Result<(), BadArgument> {
        let mut value = match self.option.kind {
            Kind::Switch => Value::Switch(number != 0),
            _ => Value::Integer(number.into()),
        };
        if self.option.is_list {
            value = Value::List(vec![value]);
        }
        let outcome = (self.set)(options, self.option.name, value);
        outcome.map_err(|_| BadArgument(format!("{} cannot be {number}", self.constant.name)))
    }
}
