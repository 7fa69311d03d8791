//! What to say of a symbol that no file defines.

use crate::program::{InputSection, Program, SymbolRef, quoted};
use gcn_diagnostic::{Diagnostic, Severity};
use gcn_object::{Symbol, SymbolKind, Visibility};

/// How many references a message shows.
const SHOWN_REFERENCES: usize = 3;
/// Comparing two names takes the product of their lengths.
const LONGEST_COMPARED: usize = 256;

#[derive(Default)]
pub struct Undefined {
    /// There is at least one.
    pub sites: Vec<(InputSection, u64)>,
    /// Whether some reference is one that the loader cannot fill in.
    pub needed_now: bool,
}

impl Undefined {
    /// Its place is the first reference.
    pub fn describe(&self, program: &Program, symbol: SymbolRef, severity: Severity) -> Diagnostic {
        let visibility = match program.symbol(symbol).visibility {
            Visibility::Default => "",
            Visibility::Protected => "protected ",
            Visibility::Hidden | Visibility::Internal => "hidden ",
        };
        let (input, offset) = self.sites[0];
        let name = program.describe_symbol(symbol);
        let function = program.describe_function(input, offset);
        let mut message = format!("undefined {visibility}symbol {name}{function}");
        for (index, &(input, offset)) in self.sites.iter().enumerate().take(SHOWN_REFERENCES).skip(1) {
            let joint = if index == 1 { "; also referenced by" } else { "," };
            message += &format!("{joint} {}{}", program.site(input, offset), program.describe_function(input, offset));
        }
        if self.sites.len() > SHOWN_REFERENCES {
            message += &format!(" and {} more times", self.sites.len() - SHOWN_REFERENCES);
        }
        let mut place = program.site(input, offset);
        place.symbol = Some(program.symbol(symbol).display_name().into());
        Diagnostic::new(severity, message).in_object(place)
    }

    /// A definition that lacks only `.globl`, or one with a name like it that the reference could reach.
    pub fn suggestion(&self, program: &Program, symbol: SymbolRef) -> Option<String> {
        let name = &program.symbol(symbol).name;
        let is_definition = |it: &&Symbol| it.is_defined() && it.kind != SymbolKind::FILE;
        let has_local =
            |symbols: &[Symbol]| symbols.iter().filter(is_definition).any(|it| it.is_local() && it.name == *name);
        if let Some(file) = program.files.iter().find(|file| has_local(&file.object.symbols)) {
            return Some(format!("{} has a local symbol of this name; make it `.globl` there", file.name));
        }
        let own = &program.file(self.sites[0].0.file).object.symbols;
        let visible = own.iter().chain(program.globals.iter().map(|(_, global)| &global.symbol));
        let names = visible.filter(is_definition).filter_map(|it| str::from_utf8(&it.name).ok());
        let name = str::from_utf8(name).ok().filter(|name| name.len() <= LONGEST_COMPARED)?;
        let near = gcn_isa::closest(name, names.filter(|other| !other.is_empty() && *other != name))?;
        Some(format!("did you mean {}?", quoted(near.as_bytes())))
    }
}
