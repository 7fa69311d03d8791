//! The objects that take part in the link, and what their symbols have been resolved to.

pub mod intake;
pub mod pins;
pub mod resolve;
pub mod target;

use crate::{LinkOptions, Symbolic};
use foldhash::HashMap;
use gcn_diagnostic::ObjectPlace;
use gcn_object::{Binding, Definition, Object, Section, SectionId, Symbol, SymbolId, SymbolKind, Visibility};
use gcn_symbols::{NameTable, demangle};
use std::borrow::Cow;
use std::cell::OnceCell;

#[derive(Default)]
pub struct Program<'a> {
    pub files: Vec<File<'a>>,
    pub globals: NameTable<'a, Global<'a>>,
    /// After garbage collection, the offsets that are still used in each loaded mergeable section, in order.
    pub used_offsets: Option<HashMap<InputSection, Vec<u64>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

pub struct File<'a> {
    /// `a.o` or `libx.a(b.o)`.
    pub name: String,
    /// Its relocations have known kinds, lie inside their sections and carry their addends.
    pub object: Object<'a>,
    /// For each symbol, its entry in [`Program::globals`] unless it is local.
    pub globals: Vec<Option<SymbolId>>,
    /// For each section, whether it goes into the output.
    pub kept: Vec<bool>,
    /// Named symbols by section and offset. Only messages need it.
    by_position: OnceCell<Vec<(SectionId, u64, SymbolId)>>,
}

pub struct Global<'a> {
    /// The winning definition, with the strictest visibility that any file gave it.
    pub symbol: Symbol<'a>,
    /// The file that defines it, or else the first to refer to it.
    pub file: Option<FileId>,
    /// Where the linker itself has defined it.
    pub anchor: Option<Anchor<'a>>,
    /// False for a name that only archive members outside the link, or collected sections, have.
    pub is_linked: bool,
    /// Undefined in an executable where nothing that is loaded refers to it, so the loader is not asked for it.
    pub is_idle: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InputSection {
    pub file: FileId,
    pub id: SectionId,
}

/// What a relocation names. GOT slots are given out in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SymbolRef {
    Global(SymbolId),
    Local(FileId, SymbolId),
    /// No symbol: the addend is the whole value.
    Zero,
}

/// What a symbol stands for.
#[derive(Clone, Copy)]
pub enum Place<'p> {
    Undefined,
    Absolute(u64),
    Lds,
    Input(InputSection, u64),
    /// In a section that was dropped.
    Discarded,
    Anchor(&'p Anchor<'p>),
}

/// A place that is known only once the output is laid out.
#[derive(Clone, Debug)]
pub enum Anchor<'a> {
    FileHeader,
    /// The same place, for a symbol that belongs to no section.
    ImageBase,
    /// Of the output section with this name, or the file header if there is none.
    Start(Cow<'a, [u8]>),
    End(Cow<'a, [u8]>),
    EndOfText,
    EndOfData,
    EndOfImage,
}

static ZERO: Symbol = Symbol {
    name: Cow::Borrowed(b""),
    kind: SymbolKind::NONE,
    binding: Binding::Local,
    visibility: Visibility::Default,
    other: 0,
    definition: Definition::Absolute,
    value: 0,
    size: 0,
};

impl<'a> File<'a> {
    pub fn new(name: String, object: Object<'a>, kept: Vec<bool>) -> File<'a> {
        File { name, globals: vec![None; object.symbols.len()], object, kept, by_position: OnceCell::new() }
    }

    pub fn definition(&self, symbol: &Symbol) -> ObjectPlace {
        let mut place = ObjectPlace::new(&self.name);
        place.section = symbol.section().map(|id| (self.object.section(id).display_name().into(), symbol.value));
        place.symbol = Some(symbol.display_name().into());
        place
    }

    /// The function or variable that an offset belongs to, or else the last label before it.
    fn enclosing(&self, section: SectionId, offset: u64) -> Option<&Symbol<'a>> {
        let index = self.by_position.get_or_init(|| {
            let named = (0..).map(SymbolId).zip(&self.object.symbols).filter(|(_, symbol)| {
                !symbol.name.is_empty() && (symbol.kind != SymbolKind::NONE || !symbol.is_local())
            });
            let mut index: Vec<_> = named.filter_map(|(id, s)| Some((s.section()?, s.value, id))).collect();
            index.sort_unstable();
            index
        });
        let &(home, start, id) =
            index[..index.partition_point(|&(s, value, _)| (s, value) <= (section, offset))].last()?;
        Some(self.object.symbol(id))
            .filter(|symbol| home == section && (symbol.size == 0 || offset - start < symbol.size))
    }
}

impl Global<'_> {
    /// Hidden and internal symbols become local in a linked file.
    fn is_visible(&self) -> bool {
        self.is_linked && self.symbol.visibility.is_exported()
    }

    /// Whether it has an entry in `.dynsym`.
    pub fn is_dynamic(&self, options: &LinkOptions) -> bool {
        match self.symbol.definition {
            Definition::Undefined => self.is_preemptible(options),
            _ => self.is_visible() && (options.is_shared() || options.export_dynamic),
        }
    }

    /// Whether ELF's rules leave its address to the loader.
    pub fn is_preemptible(&self, options: &LinkOptions) -> bool {
        let symbol = &self.symbol;
        let is_bound_here = match options.symbolic {
            _ if !symbol.is_defined() => self.is_idle || !options.is_shared() && symbol.binding == Binding::Weak,
            _ if !options.is_shared() => true,
            Symbolic::None => false,
            Symbolic::Functions => symbol.kind == SymbolKind::FUNCTION,
            Symbolic::All => true,
        };
        self.is_linked && symbol.visibility == Visibility::Default && !is_bound_here
    }
}

impl<'a> Program<'a> {
    /// The global with this name, which is added if it is new.
    pub fn intern(&mut self, name: Cow<'a, [u8]>) -> SymbolId {
        // A name stays weak until a strong reference comes.
        self.globals.intern(name.clone(), || Global {
            symbol: Symbol { name, binding: Binding::Weak, ..Symbol::default() },
            file: None,
            anchor: None,
            is_linked: false,
            is_idle: false,
        })
    }

    pub fn file(&self, id: FileId) -> &File<'a> {
        &self.files[id.0 as usize]
    }

    pub fn files_with_ids(&self) -> impl Iterator<Item = (FileId, &File<'a>)> {
        (0..).map(FileId).zip(&self.files)
    }

    pub fn section(&self, input: InputSection) -> &Section<'a> {
        self.file(input.file).object.section(input.id)
    }

    /// In the order of the link.
    pub fn kept_sections(&self) -> impl Iterator<Item = (InputSection, &Section<'a>)> {
        self.files_with_ids().flat_map(|(file_id, file)| {
            let kept = file.object.sections_with_ids().filter(|(id, _)| file.kept[id.index()]);
            kept.map(move |(id, section)| (InputSection { file: file_id, id }, section))
        })
    }

    pub fn reference(&self, file: FileId, symbol: Option<SymbolId>) -> SymbolRef {
        let Some(symbol) = symbol else { return SymbolRef::Zero };
        self.file(file).globals[symbol.index()].map_or(SymbolRef::Local(file, symbol), SymbolRef::Global)
    }

    /// A linked, defined global.
    pub fn defined(&self, name: &str) -> Option<SymbolRef> {
        let is_defined = |&id: &SymbolId| self.globals[id].is_linked && self.globals[id].symbol.is_defined();
        self.globals.find(name.as_bytes()).filter(is_defined).map(SymbolRef::Global)
    }

    pub fn global(&self, reference: SymbolRef) -> Option<&Global<'a>> {
        match reference {
            SymbolRef::Global(id) => Some(&self.globals[id]),
            _ => None,
        }
    }

    fn symbol_and_file(&self, reference: SymbolRef) -> (&Symbol<'a>, Option<FileId>) {
        match reference {
            SymbolRef::Global(id) => (&self.globals[id].symbol, self.globals[id].file),
            SymbolRef::Local(file, id) => (self.file(file).object.symbol(id), Some(file)),
            SymbolRef::Zero => (&ZERO, None),
        }
    }

    pub fn symbol(&self, reference: SymbolRef) -> &Symbol<'a> {
        self.symbol_and_file(reference).0
    }

    pub fn place(&self, reference: SymbolRef) -> Place<'_> {
        if let Some(Global { anchor: Some(anchor), .. }) = self.global(reference) {
            return Place::Anchor(anchor);
        }
        let (symbol, file) = self.symbol_and_file(reference);
        match (symbol.definition, file) {
            (Definition::Absolute, _) => Place::Absolute(symbol.value),
            (Definition::Lds, _) => Place::Lds,
            (Definition::Section(id), Some(file)) if self.file(file).kept[id.index()] => {
                Place::Input(InputSection { file, id }, symbol.value)
            }
            (Definition::Section(_), _) => Place::Discarded,
            (Definition::Undefined | Definition::Common, _) => Place::Undefined,
        }
    }

    /// The symbol's name for a message.
    pub fn describe_symbol(&self, reference: SymbolRef) -> String {
        match self.symbol_and_file(reference) {
            (symbol, Some(file)) => quoted(self.file(file).object.name_of(symbol)),
            (symbol, None) => quoted(&symbol.name),
        }
    }

    pub fn site(&self, input: InputSection, offset: u64) -> ObjectPlace {
        let mut place = ObjectPlace::new(&self.file(input.file).name);
        place.section = Some((self.section(input).display_name().into(), offset));
        place
    }

    /// `` in `main` ``, or nothing outside a function.
    pub fn describe_function(&self, input: InputSection, offset: u64) -> String {
        let function = self.file(input.file).enclosing(input.id, offset);
        function.map(|symbol| format!(" in {}", quoted(&symbol.name))).unwrap_or_default()
    }

    /// Where the symbol is defined, or else the first file to refer to it.
    pub fn definition(&self, reference: SymbolRef) -> ObjectPlace {
        let (symbol, file) = self.symbol_and_file(reference);
        file.map_or(&self.files[0], |file| self.file(file)).definition(symbol)
    }

    /// Whether the link rebuilds a file from recovered source, which must work whatever was wrong with that file.
    pub fn is_recovered(&self) -> bool {
        self.files.iter().any(|file| file.object.section_named(pins::SECTION).is_some())
    }
}

/// A name in quotes, followed by its meaning if it is a C++ name.
pub fn quoted(name: &[u8]) -> String {
    let escaped = |text: &[u8]| String::from_utf8_lossy(text).escape_debug().to_string();
    match demangle::fully(name) {
        Some(meaning) => format!("`{}` ({})", escaped(name), escaped(&meaning)),
        None => format!("`{}`", escaped(name)),
    }
}
