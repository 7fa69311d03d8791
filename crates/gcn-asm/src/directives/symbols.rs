//! Labels, assignments and the attributes of symbols.

use super::space::Unit;
use super::whole;
use crate::Result;
use crate::assembler::Assembler;
use crate::cursor::{Cursor, Name};
use crate::sections::Filler;
use crate::symbols::{EntryId, Meaning, more_specific};
use gcn_isa::{RegisterUse, Value};
use gcn_object::{Binding, CodeObjectVersion, Scope, SymbolKind, Visibility};

const KINDS: [(&str, SymbolKind); 12] = [
    ("function", SymbolKind::FUNCTION),
    ("STT_FUNC", SymbolKind::FUNCTION),
    ("object", SymbolKind::OBJECT),
    ("STT_OBJECT", SymbolKind::OBJECT),
    ("common", SymbolKind::OBJECT),
    ("STT_COMMON", SymbolKind::OBJECT),
    ("tls_object", SymbolKind::TLS),
    ("STT_TLS", SymbolKind::TLS),
    ("notype", SymbolKind::NONE),
    ("STT_NOTYPE", SymbolKind::NONE),
    ("gnu_indirect_function", SymbolKind::HSA_KERNEL),
    ("gnu_unique_object", SymbolKind::OBJECT),
];

impl Assembler<'_> {
    pub(super) fn symbol<'l>(&mut self, line: &mut Cursor<'l>) -> Result<(EntryId, Name<'l>)> {
        let name = line.name("a symbol")?;
        Ok((self.program.symbols.intern(&name.unescaped()), name))
    }

    /// Gives a symbol that has no meaning yet its one and only.
    pub(super) fn define(&mut self, id: EntryId, name: &Name, meaning: Meaning) -> Result {
        self.require_undefined(id, name)?;
        let entry = &mut self.program.symbols[id];
        (entry.meaning, entry.place) = (meaning, Some(self.input.place(name.span.clone())));
        entry.listed |= !entry.is_temporary();
        Ok(())
    }

    fn require_undefined(&mut self, id: EntryId, name: &Name) -> Result {
        let entry = &self.program.symbols[id];
        if !entry.is_defined() {
            return Ok(());
        }
        let mut problem = name.problem(format!("`{}` is already defined", crate::cursor::show(entry.name)));
        if entry.place.is_some_and(|place| place.position == self.input.origin.position) {
            problem = problem
                .with_hint("a label that is expanded more than once needs `\\@` in its name, or a number as its name");
            return Err(problem);
        }
        Err(self.with_earlier(problem, entry.place))
    }

    pub fn label(&mut self, name: &Name) -> Result {
        let id = self.program.symbols.intern(&name.unescaped());
        let entry = &mut self.program.symbols[id];
        // A variable may become a label, unless an expression is still waiting for its value.
        if matches!(entry.meaning, Meaning::Constant(_) | Meaning::Formula(_)) && !entry.awaited {
            entry.meaning = Meaning::Undefined;
        }
        self.define(id, name, Meaning::Label(self.program.sections.here()))
    }

    pub(super) fn set(&mut self, line: &mut Cursor) -> Result {
        let name = line.name("a symbol")?;
        line.expect(b',')?;
        self.assignment(&name, line)
    }

    pub(super) fn set_once(&mut self, line: &mut Cursor) -> Result {
        let name = line.clone().name("a symbol")?;
        if let Some(id) = self.program.symbols.find(&name.unescaped()) {
            self.require_undefined(id, &name)?;
        }
        self.set(line)
    }

    pub fn assignment(&mut self, name: &Name, line: &mut Cursor) -> Result {
        let value = self.program.expression(line).and_then(|value| line.expect_end().map(|()| value));
        if name.text == b"." {
            self.move_to(value?, Filler::ZEROS, whole(line));
            return Ok(());
        }
        let meaning = match value {
            Ok(Value::Known(value)) => Meaning::Constant(value),
            Ok(Value::Deferred(formula)) => Meaning::Formula(formula),
            Err(_) => Meaning::Poisoned,
        };
        let id = self.program.symbols.intern(&name.unescaped());
        let entry = &mut self.program.symbols[id];
        match (entry.meaning, meaning) {
            (Meaning::Constant(_), Meaning::Constant(_)) if !entry.awaited => entry.meaning = meaning,
            (Meaning::Predefined(symbol), Meaning::Constant(value))
                if let Some(count) = self.program.registers.resettable(symbol.quantity) =>
            {
                (*count, entry.listed) = (value, true);
            }
            (Meaning::Constant(_) | Meaning::Formula(_) | Meaning::Predefined(_) | Meaning::Poisoned, _) => {
                let id = self.program.symbols.assign(id, Meaning::Undefined);
                self.define(id, name, meaning)?;
            }
            _ => self.define(id, name, meaning)?,
        }
        value.map(drop)
    }

    pub(super) fn bind(&mut self, line: &mut Cursor, binding: Binding) -> Result {
        line.list(|line| {
            let (id, name) = self.symbol(line)?;
            let entry = &mut self.program.symbols[id];
            match (entry.binding.replace(binding), binding) {
                (Some(earlier), Binding::Global | Binding::Local) if earlier != binding => {
                    let earlier = format!("{earlier:?}").to_lowercase();
                    Err(name.problem(format!("`{name}` has already been declared {earlier}")))
                }
                _ => {
                    entry.listed |= binding != Binding::Local || !entry.is_temporary();
                    Ok(())
                }
            }
        })
    }

    /// `.weakref ALIAS, TARGET`
    pub(super) fn weak_reference(&mut self, line: &mut Cursor) -> Result {
        let (alias, name) = self.symbol(line)?;
        line.expect(b',')?;
        let known_symbols = self.program.symbols.ids().len();
        let (target, _) = self.symbol(line)?;
        self.program.symbols.unlist_from(known_symbols);
        let formula = self.program.refer_to(target, None);
        self.define(alias, &name, Meaning::Formula(formula))?;
        self.program.symbols[alias].listed = false;
        self.facts.weak_targets.push(target);
        Ok(())
    }

    pub(super) fn set_visibility(&mut self, line: &mut Cursor, visibility: Visibility) -> Result {
        line.list(|line| {
            let (id, _) = self.symbol(line)?;
            let entry = &mut self.program.symbols[id];
            entry.visibility = visibility;
            entry.listed |= !entry.is_temporary();
            Ok(())
        })
    }

    pub(super) fn set_type(&mut self, line: &mut Cursor) -> Result {
        let (id, _) = self.symbol(line)?;
        line.eat(b',');
        let _has_sigil = line.eat(b'@') || line.eat(b'%') || line.eat(b'#');
        let name = line.name("a type such as `@function`")?;
        let kind = name.choose("symbol type", &KINDS)?;
        let entry = &mut self.program.symbols[id];
        entry.kind = more_specific(entry.kind, kind);
        if name.text == b"gnu_unique_object" {
            entry.binding = Some(Binding::Unique);
        }
        Ok(())
    }

    pub(super) fn set_size(&mut self, line: &mut Cursor) -> Result {
        let name = self.program.symbols.keep(&line.name("a symbol")?.unescaped());
        line.expect(b',')?;
        let start = line.start();
        let size = self.program.expression(line)?;
        let size = self.program.formulas.of(size);
        self.facts.sizes.push((name, size, self.input.place(start..line.at)));
        Ok(())
    }

    /// `.comm NAME, SIZE[, LOG2_ALIGNMENT]`
    pub(super) fn common(&mut self, line: &mut Cursor, binding: Option<Binding>) -> Result {
        let (id, name) = self.symbol(line)?;
        line.expect(b',')?;
        let size = self.program.constant_in(line, "the size", 0..=i64::MAX as u64)?;
        let alignment = if line.eat(b',') { self.boundary(line, Unit::Log2)? } else { 1 };
        if binding.or(self.program.symbols[id].binding) != Some(Binding::Local) {
            return self.define_storage(id, &name, Meaning::Common { alignment }, size);
        }
        let bss = self.program.sections.standard(b".bss");
        self.in_section(bss, |asm| {
            asm.pad_with_zeros(alignment, whole(line))?;
            asm.define_storage(id, &name, Meaning::Label(asm.program.sections.here()), size)?;
            asm.emit_filler(Filler::ZEROS, size, whole(line))
        })
    }

    /// `.amdgpu_lds NAME, SIZE[, ALIGNMENT]`
    pub(super) fn lds(&mut self, line: &mut Cursor) -> Result {
        let is_mentioned = self.program.symbols.find(&line.clone().name("a symbol")?.unescaped()).is_some();
        let (id, name) = self.symbol(line)?;
        line.expect(b',')?;
        let processor = self.target(line)?.processor();
        // A workgroup processor pools the memory of its two compute units.
        let pooled = processor.supports(gcn_isa::WaveSize::Wave32) && processor.supports(gcn_isa::WaveSize::Wave64);
        let most = u64::from(processor.lds_bytes_per_workgroup()) << u8::from(pooled);
        let size = self.program.constant_in(line, "the size", 0..=most)?;
        let alignment = if line.eat(b',') { self.boundary(line, Unit::Bytes)? } else { 4 };
        self.define_storage(id, &name, Meaning::Lds { alignment }, size)?;
        // As in LLVM, it takes another mention to put the symbol in the table.
        self.program.symbols[id].listed &= is_mentioned;
        Ok(())
    }

    /// Declaring the same storage again is harmless.
    pub(super) fn define_storage(&mut self, id: EntryId, name: &Name, meaning: Meaning, size: u64) -> Result {
        let entry = &self.program.symbols[id];
        if matches!(meaning, Meaning::Label(_)) || (entry.meaning, entry.size) != (meaning, Some(size)) {
            self.define(id, name, meaning)?;
        }
        let entry = &mut self.program.symbols[id];
        (entry.kind, entry.size) = (SymbolKind::OBJECT, Some(size));
        Ok(())
    }

    pub(super) fn address_significance(&mut self, name: Option<Name>) -> Result {
        match name {
            Some(name) => self.facts.significant_addresses.push(self.arena.alloc_slice_copy(&name.unescaped())),
            None => self.facts.has_addrsig = true,
        }
        Ok(())
    }

    pub(super) fn hsa_kernel(&mut self, line: &mut Cursor) -> Result {
        let (id, _) = self.symbol(line)?;
        self.prefer_legacy();
        self.program.symbols[id].kind = SymbolKind::HSA_KERNEL;
        self.program.registers.kernel = RegisterUse::default();
        Ok(())
    }

    pub(super) fn hsa_global(&mut self, line: &mut Cursor, scope: Scope) -> Result {
        let (id, _) = self.symbol(line)?;
        if !self.facts.version().is_legacy() {
            self.facts.choose_legacy(CodeObjectVersion::V1);
            self.require_legacy(line)?;
        }
        let entry = &mut self.program.symbols[id];
        (entry.kind, entry.binding) = (SymbolKind::OBJECT, Some(scope.binding()));
        Ok(())
    }
}
