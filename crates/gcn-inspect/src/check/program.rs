//! A code object in the checker's terms.

use crate::code_object::CodeObject;
use crate::code_object::resources::by_symbol;
use gcn_check::{Address, Argument, Function, Metadata, Patch, Program, Resources, Role};
use gcn_flow::{Address as Place, Content, Cutter, Kernel, Launch, Piece};
use gcn_hsa::metadata::{self, Figure};
use gcn_isa::{Generation, Target};
use gcn_object::{CodeObjectVersion, SymbolKind};

/// What the loader aligns a linked file to.
const LOAD_ALIGNMENT: u64 = 256;

fn address(place: Place) -> Address {
    Address { section: place.section, offset: place.offset }
}

impl CodeObject<'_> {
    pub(super) fn program(&self, target: Target) -> Program<'_> {
        let cutter = Cutter::new(self, target);
        let mut functions = Vec::new();
        for (section, _) in self.object.sections_with_ids().filter(|(_, section)| section.is_code()) {
            let pieces = cutter.cut(section, false);
            let runs = pieces.chunk_by(|before, piece| piece.continues && before.decoder().is_some());
            functions.extend(runs.filter_map(|run| self.function(run)));
        }

        let documents = self.metadata();
        let mut by_symbol = by_symbol(&documents);
        let kernel = |kernel: &Kernel| {
            let metadata = by_symbol.remove(&*self.object.symbol(kernel.symbol).name).map(metadata);
            gcn_check::Kernel {
                name: String::from_utf8_lossy(&kernel.name).into_owned(),
                launch: self.launch(kernel, target),
                // Objects with and without metadata can be linked together.
                is_left_out: metadata.is_none() && !documents.is_empty() && !self.is_linked(),
                metadata,
            }
        };
        let kernels = self.kernels.iter().map(kernel).collect();
        let mut missing_kernels: Vec<_> =
            by_symbol.into_keys().map(|symbol| String::from_utf8_lossy(symbol).into_owned()).collect();
        missing_kernels.sort();
        Program { functions, kernels, missing_kernels }
    }

    fn function<'c>(&'c self, run: &[Piece<'c>]) -> Option<Function<'c>> {
        let (first, last) = (run.first()?, run.last()?);
        let Content::Code(target) = first.content else { return None };
        let mut symbols = first.labels.iter().map(|label| self.symbol(label));
        let (role, name) = match self.kernel_at(first.start()).filter(|kernel| kernel.entry == Some(first.start())) {
            Some(kernel) => (Role::Kernel, &kernel.name[..]),
            None => match symbols.clone().find(|symbol| symbol.kind == SymbolKind::FUNCTION) {
                Some(symbol) => (Role::Function, &*symbol.name),
                None => (Role::Fragment, symbols.next().map_or(&[][..], |symbol| &symbol.name)),
            },
        };
        let range = first.range.start..last.range.end;
        let relocations = self.relocations_from(first.start()).iter().take_while(|it| it.offset < range.end as u64);
        let patch = |relocation: &gcn_object::Relocation| {
            let symbol = relocation.symbol.and_then(|id| self.place_of(self.object.symbol(id)));
            Patch { offset: relocation.offset as usize, target: symbol.map(|it| address(it.plus(relocation.addend))) }
        };
        let patches = relocations.filter(|_| !self.is_linked()).map(patch).collect();
        let code = self.object.section(first.section).bytes();
        Some(Function { name, role, target, section: first.section, code, range, patches })
    }

    /// The largest power of two that the place is sure to be a multiple of in memory.
    fn alignment_of(&self, place: Place) -> u64 {
        let base = if self.is_linked() { LOAD_ALIGNMENT } else { self.object.section(place.section).alignment.max(1) };
        1 << (self.address_of(place) | base).trailing_zeros()
    }

    fn launch(&self, kernel: &Kernel, target: Target) -> gcn_check::Launch {
        let ((vgprs, sgprs), accum_offset, lds_bytes, scratch_bytes, kernarg_bytes) = match &kernel.launch {
            Launch::Descriptor(it) => (
                (it.vgprs(), it.sgprs()),
                it.accum_offset(),
                it.lds_bytes(),
                it.scratch_bytes(),
                it.kernarg_bytes().into(),
            ),
            Launch::Header(it) => {
                (it.allocated_registers(), None, it.lds_bytes(), it.scratch_bytes(), it.kernarg_bytes())
            }
        };
        let resources = Resources {
            vgprs: Some(vgprs.into()),
            // From GFX10 on, every wave has all the SGPRs.
            sgprs: (target.processor().generation() < Generation::Gfx10).then_some(sgprs.into()),
            lds_bytes: Some(lds_bytes.into()),
            scratch_bytes: Some(scratch_bytes.into()),
            // A size of 0 leaves it to the metadata.
            kernarg_bytes: Some(kernarg_bytes).filter(|&size| size != 0),
            lanes: Some(kernel.wave_size().lanes().into()),
        };
        // The tools of code object v1 leave the alignment of `.hsatext` to its segment.
        let entry_alignment = |entry: Place| match self.version {
            Some(CodeObjectVersion::V1) => 1 << (entry.offset | LOAD_ALIGNMENT).trailing_zeros(),
            _ => self.alignment_of(entry),
        };
        gcn_check::Launch {
            address: address(kernel.place),
            is_descriptor: matches!(kernel.launch, Launch::Descriptor(_)),
            alignment: self.alignment_of(kernel.place),
            entry: kernel.entry.map(|entry| (address(entry), entry_alignment(entry))),
            wave_size: kernel.wave_size(),
            accum_offset,
            resources,
        }
    }
}

fn metadata(entry: metadata::Kernel) -> Metadata {
    let resources = Resources {
        vgprs: entry.figure(Figure::Vgprs),
        sgprs: entry.figure(Figure::Sgprs),
        lds_bytes: entry.figure(Figure::LdsBytes),
        scratch_bytes: entry.figure(Figure::ScratchBytes),
        kernarg_bytes: entry.figure(Figure::KernargBytes),
        lanes: entry.figure(Figure::WavefrontSize),
    };
    let argument =
        |metadata::Argument { name, offset, size, .. }| Argument { name: name.map(str::to_owned), offset, size };
    Metadata { resources, arguments: entry.arguments().map(argument).collect() }
}
