//! Finds the functions of a code object.

use super::kernel::Kernel;
use super::pieces::{Content, Cutter, Piece};
use super::{Address, Program};
use gcn_isa::Target;
use gcn_object::{Relocation, SectionId, SymbolKind};
use std::ops::Range;

/// Code from one symbol that has a type up to the next.
pub struct Function<'p> {
    pub name: &'p [u8],
    pub role: Role,
    pub kernel: Option<&'p Kernel>,
    pub target: Target,
    pub section: SectionId,
    /// The whole section.
    pub code: &'p [u8],
    pub range: Range<usize>,
    /// By offset.
    pub patches: Vec<Patch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A launch record points to it.
    Kernel,
    /// It has a function's symbol.
    Function,
    /// Nothing says how it is entered.
    Fragment,
}

/// Bytes that a relocation has yet to fill in.
pub struct Patch {
    pub offset: usize,
    /// The relocation's symbol plus its addend, if the object defines the symbol.
    pub target: Option<Address>,
}

impl Function<'_> {
    pub fn start(&self) -> Address {
        self.address(self.range.start)
    }

    pub fn address(&self, offset: usize) -> Address {
        Address::new(self.section, offset)
    }

    pub fn contains(&self, address: Address) -> bool {
        (self.start()..self.address(self.range.end)).contains(&address)
    }

    pub fn patch_in(&self, bytes: Range<usize>) -> Option<&Patch> {
        let first = self.patches.partition_point(|patch| patch.offset < bytes.start);
        self.patches.get(first).filter(|patch| patch.offset < bytes.end)
    }
}

impl Program<'_> {
    /// By address.
    pub fn functions(&self) -> Vec<Function<'_>> {
        let Some(target) = self.target else { return Vec::new() };
        let cutter = Cutter::new(self, target);
        let mut functions = Vec::new();
        for (section, _) in self.object.sections_with_ids().filter(|(_, section)| section.is_code()) {
            let pieces = cutter.cut(section, false);
            let runs = pieces.chunk_by(|before, piece| piece.continues && before.decoder().is_some());
            functions.extend(runs.filter_map(|run| self.function(run)));
        }
        functions
    }

    /// The function that adjacent pieces make up, if they are code.
    pub fn function<'p>(&'p self, run: &[Piece<'p>]) -> Option<Function<'p>> {
        let (first, last) = (run.first()?, run.last()?);
        let Content::Code(target) = first.content else { return None };
        let mut symbols = first.labels.iter().map(|label| self.symbol(label));
        let kernel = self.kernel_at(first.start()).filter(|kernel| kernel.entry == Some(first.start()));
        let (role, name) = match kernel {
            Some(kernel) => (Role::Kernel, &kernel.name[..]),
            None => match symbols.clone().find(|symbol| symbol.kind == SymbolKind::FUNCTION) {
                Some(symbol) => (Role::Function, &*symbol.name),
                None => (Role::Fragment, symbols.next().map_or(&[][..], |symbol| &symbol.name)),
            },
        };
        let range = first.range.start..last.range.end;
        let relocations = self.relocations_from(first.start()).iter().take_while(|it| it.offset < range.end as u64);
        let patch = |relocation: &Relocation| {
            let symbol = relocation.symbol.and_then(|id| self.place_of(self.object.symbol(id)));
            Patch { offset: relocation.offset as usize, target: symbol.map(|it| it.plus(relocation.addend)) }
        };
        let patches = relocations.filter(|_| !self.is_linked()).map(patch).collect();
        let code = self.object.section(first.section).bytes();
        Some(Function { name, role, kernel, target, section: first.section, code, range, patches })
    }
}
