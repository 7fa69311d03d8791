//! What the caller can choose. `gcn-toolchain` exports these types as they are.

#![warn(missing_docs)]

use gcn_container::Format;
use gcn_diagnostic::Severity;
use gcn_options::{Choice, OptionError, OptionType, Options, Value};

/// An object or an archive to link, or a code object to bundle.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LinkInput<'a> {
    /// What diagnostics call it.
    pub name: &'a str,
    /// Its contents.
    pub bytes: &'a [u8],
    /// Whether it, or each of its members, is linked only if it defines a symbol that is needed.
    pub on_demand: bool,
}

impl<'a> LinkInput<'a> {
    /// An input with this name and these contents. An archive is linked on demand, and an object always.
    pub fn new(name: &'a str, bytes: &'a [u8]) -> LinkInput<'a> {
        LinkInput { name, bytes, on_demand: Format::of(bytes) == Some(Format::Archive) }
    }
}

/// How to link. Each field is named with its option in `gcn-ld`.
#[derive(Clone, Debug, Default, Options)]
#[option(of = Link)]
#[non_exhaustive]
pub struct LinkOptions {
    /// What to make: by default a code object, or as with `-shared`, `-pie` or `-r`.
    #[option(no_c)]
    pub kind: OutputKind,
    /// Leave undefined symbols for the loader to find in other code objects. Otherwise they are errors.
    #[option(c = 112)]
    pub allow_undefined: bool,
    /// Report undefined symbols as this, whatever else is set: `--no-undefined`, `--warn-unresolved-symbols`.
    #[option(c = 17)]
    pub report_undefined: Option<Severity>,
    /// Only warn of output that the loader cannot use: `--noinhibit-exec`.
    #[option(c = 125)]
    pub force: bool,
    /// Put the definitions of a position-independent executable in `.dynsym` too: `--export-dynamic`.
    #[option(c = 126)]
    pub export_dynamic: bool,
    /// The entry point: a symbol or an address. Without it, `_start` if there is one: `--entry`.
    #[option(c = 18)]
    pub entry: Option<String>,
    /// Symbols to take from archives and to keep from garbage collection, though nothing refers to them: `-u`.
    #[option(c = 10, c_name = "GCN_REQUIRED_SYMBOL")]
    pub required: Vec<String>,
    /// Take the first of several definitions: `--allow-multiple-definition`.
    #[option(c = 127)]
    pub allow_multiple_definition: bool,
    /// Which references to bind at link time: `-Bsymbolic`.
    #[option(c = 19)]
    pub symbolic: Symbolic,
    /// Drop sections that nothing reachable refers to: `--gc-sections`.
    #[option(c = 114)]
    pub gc_sections: bool,
    /// Leave out debug sections: `-S`.
    #[option(c = 115)]
    pub strip_debug: bool,
    /// Leave out debug sections, and the symbols that the loader does not read: `-s`.
    #[option(c = 116)]
    pub strip_all: bool,
    /// Which local symbols to leave out: `-x`, `-X`.
    #[option(c = 20)]
    pub discard: Discard,
    /// A note that identifies the output, with a hash of up to 20 bytes or with given bytes: `--build-id`.
    #[option(kind = BuildId, with = set_build_id, no_c)]
    pub build_id: Option<BuildId>,
    /// Which hash tables to make: `--hash-style`.
    #[option(c = 21)]
    pub hash_style: HashStyle,
    /// The name to record as `DT_SONAME`: `-soname`.
    #[option(c = 22)]
    pub soname: Option<String>,
    /// Ask the loader to bind all symbols at once: `-z now`.
    #[option(c = 128)]
    pub bind_now: bool,
    /// Leave writable what the loader has relocated: `-z norelro`.
    #[option(c = 129)]
    pub no_relro: bool,
    /// Let the loader patch read-only sections: `-z notext`.
    #[option(c = 130)]
    pub text_relocations: bool,
    /// Mark the stack as executable: `-z execstack`.
    #[option(c = 131)]
    pub executable_stack: bool,
    /// Start code, and what follows it, on a page of its own in the file too: `-z separate-code`.
    #[option(c = 132)]
    pub separate_code: bool,
    /// What segments are aligned to, a power of two up to 1 GiB: `-z max-page-size`.
    #[option(c = 133)]
    pub max_page_size: Option<u64>,
    /// The usual size of a page, a power of two up to 1 GiB: `-z common-page-size`.
    #[option(c = 134)]
    pub common_page_size: Option<u64>,
}

/// The kind of a linker's output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Choice)]
#[non_exhaustive]
pub enum OutputKind {
    /// What a loader takes: as `Shared`, but an executable for code object v1.
    #[default]
    CodeObject,
    /// A shared object.
    Shared,
    /// A position-independent executable.
    Pie,
    /// One object, to link later.
    Relocatable,
}

/// Which exported definitions the file's own references are bound to at link time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Choice)]
#[non_exhaustive]
pub enum Symbolic {
    /// Only those that are protected.
    #[default]
    None,
    /// Functions too.
    Functions,
    /// All of them.
    All,
}

/// Which local symbols to leave out of `.symtab`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Choice)]
#[non_exhaustive]
pub enum Discard {
    /// None of them.
    Nothing,
    /// The `.L` labels of merged strings and constants.
    #[default]
    MergedLabels,
    /// All `.L` labels.
    Labels,
    /// All of them.
    All,
}

/// The contents of a build ID.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildId {
    /// So many bytes, up to 20, of a hash of the output.
    Hash(usize),
    /// These bytes.
    Given(Vec<u8>),
}

/// The hash tables over the dynamic symbols.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Choice)]
#[non_exhaustive]
pub enum HashStyle {
    /// `.hash`.
    Sysv,
    /// `.gnu.hash`.
    Gnu,
    /// Both.
    #[default]
    Both,
}

/// The three shapes of output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// `-r`: an object again.
    Relocatable,
    /// Code object v1: separately loaded segments, with static relocations that the loader applies.
    Segmented,
    /// Code object v2 and later: one block, with dynamic tables.
    Dynamic,
}

const PAGE_SIZE: u64 = 4096;

impl LinkOptions {
    /// The largest page size.
    pub const MAX_PAGE_SIZE: u64 = 1 << 30;

    pub(crate) fn is_shared(&self) -> bool {
        matches!(self.kind, OutputKind::CodeObject | OutputKind::Shared)
    }

    pub(crate) fn is_relocatable(&self) -> bool {
        self.kind == OutputKind::Relocatable
    }

    /// How to report what would keep the output from working.
    pub(crate) fn fault_severity(&self) -> Severity {
        if self.force { Severity::Warning } else { Severity::Error }
    }

    /// How to report a symbol that is left for the loader to find, if at all.
    pub(crate) fn undefined_severity(&self) -> Option<Severity> {
        match self.report_undefined {
            None if !self.allow_undefined => Some(self.fault_severity()),
            stated => stated,
        }
    }

    fn set_build_id(&mut self, value: Value) -> Result<(), OptionError> {
        self.build_id = match value {
            Value::Switch(false) => None,
            Value::Switch(true) => Some(BuildId::Hash(20)),
            Value::Bytes(given) => Some(BuildId::Given(given)),
            size => Some(BuildId::Hash(usize::from_value(size)?)),
        };
        Ok(())
    }

    /// Fails if nothing could be linked with these options.
    pub fn validate(&self) -> Result<(), OptionError> {
        let is_page = |size: &u64| size.is_power_of_two() && *size <= Self::MAX_PAGE_SIZE;
        if !self.max_page_size.iter().chain(&self.common_page_size).all(is_page) {
            return Err(OptionError::new("a page size must be a power of two up to 1 GiB"));
        }
        match self.build_id {
            Some(BuildId::Hash(21..)) => Err(OptionError::new("the hash of a build ID has 20 bytes at most")),
            _ => Ok(()),
        }
    }

    pub(crate) fn entry_name(&self) -> Option<&str> {
        match self.entry.as_deref() {
            None if !self.is_relocatable() => Some("_start"),
            stated => stated,
        }
    }

    pub(crate) fn max_page_size(&self) -> u64 {
        self.max_page_size.unwrap_or(PAGE_SIZE)
    }

    pub(crate) fn common_page_size(&self) -> u64 {
        self.common_page_size.unwrap_or(PAGE_SIZE).min(self.max_page_size())
    }
}
