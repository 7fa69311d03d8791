//! Phase 4: decide who applies each relocation, and so what the GOT and the loader must provide.

use crate::program::{InputSection, Place, Program, SymbolRef};
use crate::{Errors, Options, Shape, UndefinedPolicy, fail_if_any, frames};
use gcn_object::{Binding, Relocation, RelocationKind, Section, SectionFlags, SymbolKind, Visibility};
use std::collections::{BTreeMap, BTreeSet};

/// How many references to an undefined symbol a message shows.
const SHOWN_REFERENCES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    /// The linker writes the value.
    Static,
    /// The loader adds its base address.
    Relative,
    /// The loader looks the symbol up in `.dynsym`.
    Symbolic,
}

#[derive(Default)]
pub struct Needs {
    /// The symbols with a GOT slot, sorted.
    pub got: Vec<SymbolRef>,
    /// The relocations that are left to the loader.
    pub deferred: Vec<(InputSection, Relocation, Treatment)>,
}

pub fn scan(program: &Program, options: &Options, shape: Shape, warnings: &mut Vec<String>) -> Result<Needs, Errors> {
    let (mut got, mut deferred, mut errors) = (BTreeSet::new(), Vec::new(), Vec::new());
    let mut undefined: BTreeMap<SymbolRef, Undefined> = BTreeMap::new();
    for (input, section) in program.kept_sections().filter(|(_, s)| s.is_loaded() && shape != Shape::Relocatable) {
        for relocation in section.relocations.iter().filter(|relocation| relocation.kind != RelocationKind::NONE) {
            let symbol = program.reference(input.file, relocation.symbol);
            let outcome = match program.place(symbol) {
                Place::Discarded if frames::is_frame_table(section) => continue,
                Place::Discarded => Err("its section was discarded"),
                Place::Lds => Err("it is in LDS, which no linker allocates; give it an offset with `.set`"),
                _ if shape == Shape::Segmented => Ok(Treatment::Static),
                _ => treatment(program, options, section, relocation.kind, symbol),
            };
            if is_missing(program, symbol) {
                let entry = undefined.entry(symbol).or_default();
                entry.sites.push((input, relocation.offset));
                entry.needed_now |= outcome.is_err();
            }
            match outcome {
                Ok(Treatment::Static) if relocation.kind.uses_got() => drop(got.insert(symbol)),
                Ok(Treatment::Static) => {}
                Ok(treatment) => deferred.push((input, *relocation, treatment)),
                Err(_) if is_missing(program, symbol) => {}
                Err(reason) => errors.push(refusal(program, input, relocation, reason)),
            }
        }
    }
    for (symbol, found) in undefined {
        let is_for_loader =
            program.global(symbol).is_some_and(|global| global.symbol.visibility == Visibility::Default);
        match options.undefined_policy() {
            UndefinedPolicy::Allow if is_for_loader && !found.needed_now => {}
            UndefinedPolicy::Warn if is_for_loader && !found.needed_now => {
                let hint = "the loader must find it in another code object; -shared says that this is meant";
                warnings.push(format!("{}\n  {hint}", found.describe(program, symbol)));
            }
            _ => errors.push(found.describe(program, symbol)),
        }
    }
    fail_if_any(errors)?;
    Ok(Needs { got: got.into_iter().collect(), deferred })
}

/// Code object v1 marks what it means to import with the type `STT_COMMON`.
fn is_missing(program: &Program, reference: SymbolRef) -> bool {
    let symbol = program.symbol(reference);
    !symbol.is_defined() && symbol.binding != Binding::Weak && symbol.kind != SymbolKind::COMMON
}

pub fn refusal(program: &Program, input: InputSection, relocation: &Relocation, reason: &str) -> String {
    let symbol = program.describe_symbol(program.reference(input.file, relocation.symbol));
    let site = program.describe_site(input, relocation.offset);
    format!("{site}: {} cannot refer to {symbol}: {reason}", relocation.kind)
}

/// How a 64-bit address of the symbol comes about, in data or in a GOT slot.
pub fn address_treatment(program: &Program, options: &Options, symbol: SymbolRef) -> Treatment {
    match program.place(symbol) {
        _ if program.global(symbol).is_some_and(|global| global.is_preemptible(options)) => Treatment::Symbolic,
        Place::Input(..) | Place::Anchor(_) => Treatment::Relative,
        _ => Treatment::Static,
    }
}

/// For a relocation in a loaded section; the error is the reason why nobody can apply it.
///
/// ELF lets another file's definition replace one of default visibility, and lld refuses whatever the loader could
/// not redirect. The ROCm loader never replaces a definition, so such references are simply bound here.
pub fn treatment(
    program: &Program,
    options: &Options,
    section: &Section,
    kind: RelocationKind,
    symbol: SymbolRef,
) -> Result<Treatment, &'static str> {
    if kind.uses_got() {
        return Ok(Treatment::Static);
    }
    let (place, address) = (program.place(symbol), address_treatment(program, options, symbol));
    if kind.is_pc_relative() {
        return match place {
            Place::Absolute(_) => Err("it is absolute, so its distance depends on where the code is loaded"),
            Place::Undefined if address == Treatment::Symbolic => Err("only the loader can find it; use `@gotpcrel32`"),
            _ => Ok(Treatment::Static),
        };
    }
    let can_patch = section.flags.contains(SectionFlags::WRITE) || options.text_relocations;
    let is_dynamic = program.global(symbol).is_some_and(|global| global.is_dynamic(options));
    match place {
        _ if address == Treatment::Static || can_patch && kind == RelocationKind::ABS64 => Ok(address),
        Place::Absolute(_) => Ok(Treatment::Static),
        _ if !can_patch => Err("its address is known only at load time, and the section is read-only; \
            use `@rel32` or a writable section, or link with `-z notext`"),
        _ if is_dynamic => Ok(Treatment::Symbolic),
        _ => Err("the loader writes 32 bits of an address only for an exported symbol; use `@rel32` or `.globl`"),
    }
}

#[derive(Default)]
struct Undefined {
    sites: Vec<(InputSection, u64)>,
    /// Whether some reference is one that the loader cannot fill in.
    needed_now: bool,
}

impl Undefined {
    fn describe(&self, program: &Program, symbol: SymbolRef) -> String {
        let visibility = match program.symbol(symbol).visibility {
            Visibility::Default => "",
            Visibility::Protected => "protected ",
            Visibility::Hidden | Visibility::Internal => "hidden ",
        };
        let mut message = format!("undefined {visibility}symbol {}", program.describe_symbol(symbol));
        for &(input, offset) in self.sites.iter().take(SHOWN_REFERENCES) {
            message += &format!("\n  referenced by {}", program.describe_site(input, offset));
        }
        if self.sites.len() > SHOWN_REFERENCES {
            message += &format!("\n  and {} more times", self.sites.len() - SHOWN_REFERENCES);
        }
        message
    }
}
