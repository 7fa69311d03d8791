//! Outputs that keep static relocations: `-r` for the next link, and code object v1 for its loader.

use crate::layout::Location;
use crate::layout::segments;
use crate::output::image::{Image, Patch};
use crate::output::symtab::SymbolTable;
use crate::program::{InputSection, Place, SymbolRef};
use crate::selection::scan;
use crate::{Errors, Shape, fail_if_any};
use gcn_object::{Group, Relocation, RelocationFormat, RelocationKind, SymbolId, SymbolKind};

enum Outcome {
    Keep(Relocation),
    Apply(Patch),
}

pub fn keep_relocations(image: &mut Image, symbols: &SymbolTable) -> Result<(), Errors> {
    let program = image.program;
    let layout = image.layout;
    if layout.shape == Shape::Relocatable {
        image.object.relocation_format = RelocationFormat::of(program.files[0].object.header.os_abi);
        image.object.groups = groups(image, symbols);
    }
    let mut errors = Vec::new();
    for (input, section) in program.kept_sections() {
        if !image.keeps_relocations_of(input) {
            continue;
        }
        for relocation in &section.relocations {
            let Some(site) = layout.locate(input, relocation.offset) else { continue };
            let symbol = program.reference(input.file, relocation.symbol);
            let outcome = match layout.shape {
                Shape::Segmented => for_loader(image, symbols, site, relocation, symbol),
                _ => Ok(Outcome::Keep(renumber(image, site, relocation, symbol, symbols.ids.get(&symbol).copied()))),
            };
            match outcome {
                Ok(Outcome::Keep(kept)) => {
                    if image.object.relocation_format == RelocationFormat::Rel {
                        let Some(stored) = kept.kind.field_for(kept.addend) else {
                            let reason = format!("its field cannot hold the addend {}", kept.addend);
                            errors.push(scan::refusal(program, input, relocation, &reason));
                            continue;
                        };
                        image.patches[site.section.index()].push(Patch::raw(site.offset, kept.kind, stored));
                    }
                    image.object.sections[site.section.index()].relocations.push(kept);
                }
                Ok(Outcome::Apply(patch)) => image.patches[site.section.index()].push(patch),
                Err(reason) => errors.push(scan::refusal(program, input, relocation, &reason)),
            }
        }
    }
    fail_if_any(errors)
}

/// The relocation in the output's terms. Without `listed`, it names its target by section and offset.
fn renumber(
    image: &Image,
    site: Location,
    relocation: &Relocation,
    symbol: SymbolRef,
    listed: Option<SymbolId>,
) -> Relocation {
    let moved = Relocation { offset: site.offset, symbol: listed, ..*relocation };
    if listed.is_some() || symbol == SymbolRef::Zero {
        return moved;
    }
    match image.layout.locate_symbol(symbol, relocation.addend) {
        Some(target) => Relocation { symbol: Some(SymbolId(target.section.0)), addend: target.offset as i64, ..moved },
        None => Relocation { kind: RelocationKind::NONE, addend: 0, ..moved },
    }
}

/// The v1 loader places each segment on its own, and writes only whole addresses or their halves.
fn for_loader(
    image: &Image,
    symbols: &SymbolTable,
    site: Location,
    relocation: &Relocation,
    symbol: SymbolRef,
) -> Result<Outcome, String> {
    use {RelocationKind as Kind, SymbolKind as Type};
    let layout = image.layout;
    let kind = relocation.kind;
    let listed = symbols.ids.get(&symbol).copied();
    let symbol_type = listed.map_or(Type::NONE, |id| symbols.list[id.index()].kind);
    let apply = || image.patch(site, kind, layout.value(symbol, relocation.addend).unwrap_or(0)).map(Outcome::Apply);
    let segment = |location: Location| segments::hsa_segment(layout.header(location.section).flags);
    let is_number = match image.program.place(symbol) {
        Place::Undefined => symbol_type != Type::COMMON,
        place => matches!(place, Place::Absolute(_)),
    };
    match kind {
        Kind::V1_INIT_SAMPLER | Kind::V1_INIT_IMAGE if symbol_type == Type::HSA_METADATA => {
            Ok(Outcome::Keep(renumber(image, site, relocation, symbol, listed)))
        }
        _ if kind.uses_got() => Err("code object v1 has no GOT; use `@abs32@lo` and `@abs32@hi`".into()),
        _ if kind.is_pc_relative() => match layout.locate_symbol(symbol, relocation.addend) {
            Some(target) if segment(target) == segment(site) => apply(),
            _ => Err("code object v1 loads each segment apart, so no distance between them is fixed; \
                use `@abs32@lo` and `@abs32@hi`"
                .into()),
        },
        _ if is_number || kind == Kind::NONE => apply(),
        _ => {
            let is_accepted =
                matches!(symbol_type, Type::OBJECT | Type::COMMON | Type::HSA_KERNEL | Type::HSA_INDIRECT_FUNCTION);
            let relocation =
                Relocation { kind: if kind == Kind::ABS32 { Kind::ABS32_LO } else { kind }, ..*relocation };
            Ok(Outcome::Keep(renumber(image, site, &relocation, symbol, if is_accepted { listed } else { None })))
        }
    }
}

fn groups(image: &Image, symbols: &SymbolTable) -> Vec<Group> {
    let program = image.program;
    let layout = image.layout;
    let all = program.files_with_ids().flat_map(|(id, file)| file.object.groups.iter().map(move |group| (id, group)));
    let renumbered = all.filter_map(|(file, group)| {
        let symbol = program.reference(file, Some(group.signature));
        let by_section = || layout.locate_symbol(symbol, 0).map(|location| SymbolId(location.section.0));
        let members = group.members.iter().filter_map(|&id| layout.output_of(InputSection { file, id })).collect();
        Some(Group { signature: symbols.ids.get(&symbol).copied().or_else(by_section)?, comdat: group.comdat, members })
    });
    renumbered.filter(|group| !group.members.is_empty()).collect()
}
