//! Phase 4: decide who applies each relocation, and so what the GOT and the loader must provide.

use super::undefined::Undefined;
use crate::program::{InputSection, Place, Program, SymbolRef};
use crate::sections::frames;
use crate::{Errors, LinkOptions, Shape, fail_if_any};
use gcn_diagnostic::{Diagnostic, Severity};
use gcn_object::{Binding, Relocation, RelocationKind, Section, SectionFlags, SymbolKind, Visibility};
use std::collections::{BTreeMap, BTreeSet};

/// Each suggestion takes a pass over all symbols, so only the first messages get one.
const MOST_SUGGESTIONS: usize = 20;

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

pub fn scan(
    program: &Program,
    options: &LinkOptions,
    shape: Shape,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Needs, Errors> {
    let mut got = BTreeSet::new();
    let mut deferred = Vec::new();
    let mut errors = Vec::new();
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
        let is_for_loader = !found.needed_now
            && program.global(symbol).is_some_and(|global| global.symbol.visibility == Visibility::Default);
        let Some(severity) = (if is_for_loader { options.undefined_severity() } else { Some(Severity::Error) }) else {
            continue;
        };
        let list = if severity == Severity::Error { &mut errors } else { &mut *warnings };
        let mut hint = if list.len() < MOST_SUGGESTIONS { found.suggestion(program, symbol) } else { None };
        if hint.is_none() && is_for_loader && options.report_undefined.is_none() {
            hint = Some("if the loader is to find it in another code object, link with `gcn-ld -shared`".to_owned());
        }
        list.push(found.describe(program, symbol, severity).with_hint(hint));
    }
    fail_if_any(errors)?;
    Ok(Needs { got: got.into_iter().collect(), deferred })
}

/// Code object v1 marks what it means to import with the type `STT_COMMON`.
fn is_missing(program: &Program, reference: SymbolRef) -> bool {
    let symbol = program.symbol(reference);
    !symbol.is_defined() && symbol.binding != Binding::Weak && symbol.kind != SymbolKind::COMMON
}

pub fn refusal(program: &Program, input: InputSection, relocation: &Relocation, reason: &str) -> Diagnostic {
    let reference = program.reference(input.file, relocation.symbol);
    let symbol = program.describe_symbol(reference);
    let function = program.describe_function(input, relocation.offset);
    let mut site = program.site(input, relocation.offset);
    site.symbol = Some(program.symbol(reference).display_name().into_owned()).filter(|name| !name.is_empty());
    Diagnostic::error(format!("{}{function} cannot refer to {symbol}: {reason}", relocation.kind)).in_object(site)
}

/// How a 64-bit address of the symbol comes about, in data or in a GOT slot.
pub fn address_treatment(program: &Program, options: &LinkOptions, symbol: SymbolRef) -> Treatment {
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
    options: &LinkOptions,
    section: &Section,
    kind: RelocationKind,
    symbol: SymbolRef,
) -> Result<Treatment, &'static str> {
    if kind.uses_got() {
        return Ok(Treatment::Static);
    }
    let place = program.place(symbol);
    let address = address_treatment(program, options, symbol);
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
