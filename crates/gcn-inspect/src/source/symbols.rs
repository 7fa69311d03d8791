//! The directives that give symbols their attributes.

use super::{Writer, end_of, statement};
use crate::code_object::visibility_name;
use gcn_object::{Binding, Definition, SectionKind, SymbolId, SymbolKind};

impl Writer<'_> {
    /// Binding and visibility come first: this keeps the order of the symbol table, and an `.amdhsa_kernel` block
    /// copies them from its function as they are when it is read.
    pub(super) fn declarations(&mut self) {
        let names = self.names;
        self.blank_line();
        for (id, symbol, name) in names.symbols() {
            match symbol.binding {
                Binding::Local => {}
                Binding::Global => statement!(self, ".globl {name}"),
                Binding::Weak => statement!(self, ".weak {name}"),
                Binding::Unique => statement!(self, ".type {name}, @gnu_unique_object"),
            }
            let is_implied =
                self.references.implicitly_protected.contains(&id) || self.references.blocks.contains_key(&id);
            if !is_implied && let Some(visibility) = visibility_name(symbol.visibility) {
                statement!(self, ".{visibility} {name}");
            }
        }
    }

    /// The type, and a size that is not the distance to a place in the source.
    pub(super) fn attributes(&mut self, id: SymbolId) {
        let symbol = self.owner.object.symbol(id);
        let name = self.names.symbol(id).unwrap_or_default();
        match symbol.kind {
            SymbolKind::NONE => {}
            SymbolKind::FUNCTION => statement!(self, ".type {name}, @function"),
            SymbolKind::OBJECT => statement!(self, ".type {name}, @object"),
            SymbolKind::COMMON => statement!(self, ".type {name}, @common"),
            SymbolKind::TLS => statement!(self, ".type {name}, @tls_object"),
            SymbolKind::HSA_KERNEL => statement!(self, ".amdgpu_hsa_kernel {name}"),
            SymbolKind(other) => self.source.warnings.push(format!("no directive gives {name} its type, {other}")),
        }
        if symbol.size > 0 && end_of(self.owner, symbol).is_none() {
            statement!(self, ".size {name}, {}", symbol.size);
        }
    }

    /// The symbols outside the sections. Constants come last, so that none can change how an operand reads.
    pub(super) fn closing_symbols(&mut self) {
        let object = &self.owner.object;
        let names = self.names;
        self.blank_line();
        for (id, symbol, name) in names.symbols() {
            match symbol.definition {
                Definition::Section(_) => {}
                Definition::Undefined => self.attributes(id),
                Definition::Common => {
                    statement!(self, ".comm {name}, {}, {}", symbol.size, symbol.value.max(1).ilog2())
                }
                Definition::Lds => statement!(self, ".amdgpu_lds {name}, {}, {}", symbol.size, symbol.value),
                Definition::Absolute => {
                    self.attributes(id);
                    statement!(self, ".set {name}, {}", symbol.value as i64);
                }
            }
        }
        for table in object.sections.iter().filter(|it| it.kind == SectionKind::LLVM_ADDRSIG && it.link.is_some()) {
            statement!(self, ".addrsig");
            let mut indices = gimli::EndianSlice::new(table.bytes(), gimli::LittleEndian);
            while let Ok(index) = gimli::leb128::read::unsigned(&mut indices) {
                // The model has no null symbol.
                if (1..=object.symbols.len() as u64).contains(&index)
                    && let Some(name) = names.symbol(SymbolId(index as u32 - 1))
                {
                    statement!(self, ".addrsig_sym {name}");
                }
            }
        }
        self.source.text.truncate(self.source.text.trim_ascii_end().len() + 1);
    }
}
