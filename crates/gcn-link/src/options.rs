//! What the caller can choose.

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub kind: OutputKind,
    /// Put the definitions of a [`OutputKind::Pie`] in `.dynsym` too.
    pub export_dynamic: bool,
    /// A symbol or an address. Without it, `_start` if there is one.
    pub entry: Option<String>,
    /// Symbols to take from archives and to keep from garbage collection, though nothing refers to them.
    pub required: Vec<String>,
    /// `None` leaves the choice to the kind of output.
    pub undefined: Option<UndefinedPolicy>,
    pub allow_multiple_definition: bool,
    pub symbolic: Symbolic,
    pub gc_sections: bool,
    pub strip: Strip,
    pub discard: Discard,
    pub build_id: Option<BuildId>,
    pub hash_style: HashStyle,
    pub soname: Option<String>,
    pub bind_now: bool,
    pub no_relro: bool,
    /// Let the loader patch read-only sections.
    pub text_relocations: bool,
    pub executable_stack: bool,
    /// Start code, and what follows it, on a page of its own in the file too.
    pub separate_code: bool,
    /// A power of two.
    pub max_page_size: Option<u64>,
    /// A power of two.
    pub common_page_size: Option<u64>,
    pub map: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OutputKind {
    /// What a loader takes: as `Shared`, but an executable for code object v1, and undefined symbols get a warning.
    #[default]
    CodeObject,
    Shared,
    Pie,
    Relocatable,
}

/// What to do about a symbol that is left for the loader to find.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UndefinedPolicy {
    Allow,
    Warn,
    Refuse,
}

/// Which exported definitions the file's own references are bound to at link time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Symbolic {
    #[default]
    None,
    Functions,
    All,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strip {
    #[default]
    Nothing,
    Debug,
    All,
}

/// Which local symbols to leave out of `.symtab`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Discard {
    Nothing,
    /// The `.L` labels of merged strings and constants.
    #[default]
    MergedLabels,
    Labels,
    All,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BuildId {
    /// So many bytes, up to 20, of a hash of the output.
    Hash(usize),
    Given(Vec<u8>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HashStyle {
    Sysv,
    Gnu,
    #[default]
    Both,
}

const PAGE_SIZE: u64 = 4096;

impl Options {
    pub(crate) fn is_shared(&self) -> bool {
        matches!(self.kind, OutputKind::CodeObject | OutputKind::Shared)
    }

    pub(crate) fn is_relocatable(&self) -> bool {
        self.kind == OutputKind::Relocatable
    }

    pub(crate) fn undefined_policy(&self) -> UndefinedPolicy {
        self.undefined.unwrap_or(match self.kind {
            OutputKind::CodeObject => UndefinedPolicy::Warn,
            OutputKind::Shared | OutputKind::Relocatable => UndefinedPolicy::Allow,
            OutputKind::Pie => UndefinedPolicy::Refuse,
        })
    }

    pub(crate) fn entry_name(&self) -> Option<&str> {
        self.entry.as_deref().or((!self.is_relocatable()).then_some("_start"))
    }

    pub(crate) fn max_page_size(&self) -> u64 {
        self.max_page_size.unwrap_or(PAGE_SIZE)
    }

    pub(crate) fn common_page_size(&self) -> u64 {
        self.common_page_size.unwrap_or(PAGE_SIZE).min(self.max_page_size())
    }
}
