//! The words of the language, from the tables that read them.

use gcn_isa::Processor;
use gcn_object::SymbolKind;

pub fn directives() -> impl Iterator<Item = &'static str> {
    crate::assembler::DIRECTIVES.iter().flat_map(|name| str::from_utf8(name))
}

/// Those that only `.amdgpu_info` has.
pub fn info_directives() -> impl Iterator<Item = &'static str> {
    crate::kernels::info_directives()
}

/// Of `.gcn_kernel`.
pub fn block_keys() -> impl Iterator<Item = &'static str> {
    crate::block::keys()
}

/// Of `.input`.
pub fn inputs(processor: Processor) -> impl Iterator<Item = &'static str> {
    crate::block::inputs_on(processor)
}

/// Of `.arg`.
pub fn argument_types() -> impl Iterator<Item = &'static str> {
    crate::block::types()
}

/// The types by which `.type` says that a symbol is code.
pub fn code_types() -> impl Iterator<Item = &'static str> {
    let all = crate::directives::symbols::KINDS.into_iter();
    all.filter(|&(_, kind)| matches!(kind, SymbolKind::FUNCTION | SymbolKind::HSA_KERNEL)).map(|(name, _)| name)
}

pub fn functions() -> impl Iterator<Item = &'static str> {
    crate::formula::FUNCTIONS.into_iter().map(|(name, _)| name)
}

pub fn predefined_symbols() -> impl Iterator<Item = &'static str> {
    crate::predefined::all().map(|(name, _)| name)
}

/// What a predefined symbol says of the target.
pub fn describe_symbol(name: &str) -> Option<&'static str> {
    if name == crate::predefined::WAVEFRONT_SIZE {
        return Some("The lanes of a wave at this line");
    }
    crate::capabilities::CAPABILITIES.iter().find(|it| it.name == name).map(|it| it.description)
}
