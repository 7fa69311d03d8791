//! Labels, assignments and the attributes of symbols.

use super::space::{Unit, boundary, move_to};
use crate::formula::Quotient;
use crate::input::Input;
use crate::journal::Given;
use crate::point::EntryId;
use crate::predefined::{Predefined, Quantity};
use crate::problem::Result;
use crate::program::Program;
use crate::sections::Filler;
use crate::symbols::{Entry, Meaning, Symbols, more_specific};
use crate::text::{Cursor, Name, show};
use gcn_isa::{Number, RegisterUse};
use gcn_object::{Binding, CodeObjectVersion, Scope, SymbolKind, Visibility};

pub(crate) const KINDS: [(&str, SymbolKind); 12] = [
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

pub(crate) fn symbol<'l>(symbols: &mut Symbols, line: &mut Cursor<'l>) -> Result<(EntryId, Name<'l>)> {
    let name = line.name("a symbol")?;
    let id = symbols.intern(&name.unescaped());
    symbols[id].is_named_directly = true;
    Ok((id, name))
}

pub(crate) fn label(program: &mut Program, input: &mut Input, name: &Name) -> Result {
    let id = program.symbols.intern(&name.unescaped());
    let entry = &mut program.symbols[id];
    // A variable may become a label, unless an expression is still waiting for its value.
    if matches!(entry.meaning, Meaning::Constant(_) | Meaning::Real(_) | Meaning::Formula(_)) && !entry.awaited {
        entry.meaning = Meaning::Undefined;
    }
    if !entry.is_temporary() {
        program.sections.start_run(id);
    }
    program.symbols.define(id, name, Meaning::Label(program.sections.here()), input.place(name.span.clone()))
}

pub(crate) fn set(program: &mut Program, input: &mut Input, line: &mut Cursor) -> Result {
    let name = line.name("a symbol")?;
    line.expect(b',')?;
    assign(program, input, &name, line)
}

pub(crate) fn set_once(program: &mut Program, input: &mut Input, line: &mut Cursor) -> Result {
    let name = line.clone().name("a symbol")?;
    if let Some(id) = program.symbols.find(&name.unescaped()) {
        program.symbols.require_undefined(id, &name, input.place(name.span.clone()))?;
    }
    set(program, input, line)
}

/// A new value would not change the target, and later tests of the symbol would be wrong about it.
#[inline]
pub(crate) fn require_assignable(entry: &Entry) -> std::result::Result<(), String> {
    match entry.meaning {
        Meaning::Predefined(Predefined { quantity: Quantity::WavefrontSize | Quantity::Capability(_), .. }) => {
            Err(format!("`{}` describes the target, and cannot be assigned", show(entry.name)))
        }
        _ => Ok(()),
    }
}

pub(crate) fn assign(program: &mut Program, input: &mut Input, name: &Name, line: &mut Cursor) -> Result {
    if name.text == b"." {
        let offset = program.expression(line)?;
        move_to(program, input, offset, Filler::ZEROS, line.whole());
        return line.expect_end();
    }
    program.quotient = Quotient::None;
    let value = program.number(line).and_then(|value| line.expect_end().map(|()| value));
    let meaning = match value {
        Ok(Number::Integer(value)) => Meaning::Constant(value),
        Ok(Number::Real(value)) => Meaning::Real(value.to_bits()),
        Ok(Number::Deferred(formula)) => Meaning::Formula(formula),
        Err(_) => Meaning::Poisoned,
    };
    if input.journal.is_kept() {
        let place = input.place(name.span.clone());
        input.journal.add(&name.unescaped(), place, Given::Value(meaning));
    }
    let mut id = program.symbols.intern(&name.unescaped());
    let entry = &mut program.symbols[id];
    require_assignable(entry).map_err(|message| name.problem(message))?;
    match (entry.meaning, meaning) {
        (Meaning::Constant(_), Meaning::Constant(_)) if !entry.awaited => entry.meaning = meaning,
        (Meaning::Predefined(symbol), Meaning::Constant(value))
            if let Some(count) = program.registers.resettable(symbol.quantity) =>
        {
            (*count, entry.listed) = (value, true);
        }
        (
            Meaning::Constant(_) | Meaning::Real(_) | Meaning::Formula(_) | Meaning::Predefined(_) | Meaning::Poisoned,
            _,
        ) => {
            id = program.symbols.assign(id, Meaning::Undefined);
            program.symbols.define(id, name, meaning, input.place(name.span.clone()))?;
        }
        _ => program.symbols.define(id, name, meaning, input.place(name.span.clone()))?,
    }
    program.symbols[id].quotient = program.quotient.in_symbol(value?);
    Ok(())
}

pub(crate) fn bind(symbols: &mut Symbols, line: &mut Cursor, binding: Binding) -> Result {
    line.list(|line| {
        let (id, name) = symbol(symbols, line)?;
        let entry = &mut symbols[id];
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
pub(crate) fn weak_reference(program: &mut Program, input: &mut Input, line: &mut Cursor) -> Result {
    let (alias, name) = symbol(&mut program.symbols, line)?;
    line.expect(b',')?;
    let target = program.symbols.intern_unlisted(&line.name("a symbol")?.unescaped());
    let formula = program.refer_to(target, None);
    program.symbols.define(alias, &name, Meaning::Formula(formula), input.place(name.span.clone()))?;
    program.symbols[alias].listed = false;
    program.symbols.attributes.weak_targets.push(target);
    Ok(())
}

pub(crate) fn set_visibility(symbols: &mut Symbols, line: &mut Cursor, visibility: Visibility) -> Result {
    line.list(|line| {
        let (id, _) = symbol(symbols, line)?;
        let entry = &mut symbols[id];
        entry.visibility = visibility;
        entry.listed |= !entry.is_temporary();
        Ok(())
    })
}

pub(crate) fn set_type(symbols: &mut Symbols, line: &mut Cursor) -> Result {
    let (id, _) = symbol(symbols, line)?;
    line.eat(b',');
    let _has_sigil = line.eat(b'@') || line.eat(b'%') || line.eat(b'#');
    let name = line.name("a type such as `@function`")?;
    let kind = name.choose("symbol type", &KINDS)?;
    let entry = &mut symbols[id];
    entry.kind = more_specific(entry.kind, kind);
    if name.text == b"gnu_unique_object" {
        entry.binding = Some(Binding::Unique);
    }
    Ok(())
}

pub(crate) fn set_size(program: &mut Program, input: &mut Input, line: &mut Cursor) -> Result {
    let name = program.symbols.keep(&line.name("a symbol")?.unescaped());
    line.expect(b',')?;
    let start = line.start();
    let size = program.expression(line)?;
    let size = program.formulas.of(size);
    program.symbols.attributes.sizes.push((name, size, input.place(start..line.at)));
    Ok(())
}

/// `.comm NAME, SIZE[, LOG2_ALIGNMENT]`
pub(crate) fn common(program: &mut Program, input: &mut Input, line: &mut Cursor, binding: Option<Binding>) -> Result {
    let (id, name) = symbol(&mut program.symbols, line)?;
    line.expect(b',')?;
    let size = program.constant_in(line, "the size", 0..=i64::MAX as u64)?;
    let alignment = if line.eat(b',') { boundary(program, line, Unit::Log2)? } else { 1 };
    if binding.or(program.symbols[id].binding) != Some(Binding::Local) {
        return program.symbols.define_storage(
            id,
            &name,
            (Meaning::Common { alignment }, size),
            input.place(name.span.clone()),
        );
    }
    let bss = program.sections.standard(b".bss");
    program.sections.within(bss, |sections| {
        sections.pad_with_zeros(alignment, line.whole())?;
        program.symbols.define_storage(
            id,
            &name,
            (Meaning::Label(sections.here()), size),
            input.place(name.span.clone()),
        )?;
        sections.emit_filler(Filler::ZEROS, size, line.whole())
    })
}

/// `.amdgpu_lds NAME, SIZE[, ALIGNMENT]`
pub(crate) fn lds(program: &mut Program, input: &mut Input, line: &mut Cursor) -> Result {
    let is_mentioned = program.symbols.find(&line.clone().name("a symbol")?.unescaped()).is_some();
    let (id, name) = symbol(&mut program.symbols, line)?;
    line.expect(b',')?;
    let processor = program.target.require(line)?.processor();
    // A workgroup processor pools the memory of its two compute units.
    let pooled = processor.supports(gcn_isa::WaveSize::Wave32) && processor.supports(gcn_isa::WaveSize::Wave64);
    let most = u64::from(processor.lds_bytes_per_workgroup()) << u8::from(pooled);
    let size = program.constant_in(line, "the size", 0..=most)?;
    let alignment = if line.eat(b',') { boundary(program, line, Unit::Bytes)? } else { 4 };
    program.symbols.define_storage(id, &name, (Meaning::Lds { alignment }, size), input.place(name.span.clone()))?;
    // As in LLVM, it takes another mention to put the symbol in the table.
    program.symbols[id].listed &= is_mentioned;
    Ok(())
}

pub(crate) fn address_significance(symbols: &mut Symbols, name: Option<Name>) -> Result {
    match name {
        Some(name) => {
            let name = symbols.keep(&name.unescaped());
            symbols.attributes.significant_addresses.push(name);
        }
        None => symbols.attributes.has_addrsig = true,
    }
    Ok(())
}

pub(crate) fn hsa_kernel(program: &mut Program, line: &mut Cursor) -> Result {
    let (id, _) = symbol(&mut program.symbols, line)?;
    program.target.prefer_legacy();
    program.symbols[id].kind = SymbolKind::HSA_KERNEL;
    program.registers.kernel = RegisterUse::default();
    Ok(())
}

pub(crate) fn hsa_global(program: &mut Program, line: &mut Cursor, scope: Scope) -> Result {
    let (id, _) = symbol(&mut program.symbols, line)?;
    if !program.target.version().is_legacy() {
        program.target.choose_legacy(CodeObjectVersion::V1);
        program.target.require_legacy(line)?;
    }
    let entry = &mut program.symbols[id];
    (entry.kind, entry.binding) = (SymbolKind::OBJECT, Some(scope.binding()));
    Ok(())
}
