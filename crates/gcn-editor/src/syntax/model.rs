//! What is known of one file from its text alone.

use crate::text::Span;
use gcn_asm::grammar::Shape;
use gcn_toolchain::IncludeKind;

#[derive(Debug, Default)]
pub(crate) struct Syntax {
    /// The words whose part is plain from their place, and the comments. Like all below, in the order of the text.
    pub lexemes: Vec<Lexeme>,
    /// The words that define a name, or may use one.
    pub mentions: Vec<Mention>,
    pub statements: Vec<Statement>,
    pub regions: Vec<Region>,
    /// The branches of conditionals, in the order of their ends.
    pub branches: Vec<Span>,
    pub includes: Vec<Include>,
    /// The target IDs of its `.amdgcn_target` lines.
    pub targets: Vec<String>,
    pub has_blocks: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Lexeme {
    pub span: Span,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Comment,
    String,
    Number,
    Directive,
    Instruction,
    /// A key, a qualifier or a type.
    Keyword,
    Register,
    /// `\@` and its kin.
    Escape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Label,
    /// Of a kernel block.
    Kernel,
    /// A symbol that is assigned.
    Constant,
    Storage,
    Macro,
    Parameter,
    /// A macro of the C preprocessor.
    Define,
    Register,
    Input,
    /// Of an argument, or in LDS.
    Offset,
}

impl NameKind {
    pub(crate) fn is_of_block(self) -> bool {
        matches!(self, NameKind::Register | NameKind::Input | NameKind::Offset)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Defines(NameKind),
    /// A mnemonic, a directive or a macro.
    Head,
    /// In front of `(` or `:`, where only the preprocessor has names.
    Key,
    /// `name=` in a call of the macro that this mention names.
    Argument(MentionId),
    Operand,
    /// In a macro, the `a` of `a[0:3]`, which a block may have as a name.
    RegisterFile,
    /// A value of `.name` in the metadata, which may be a kernel's or an argument's.
    KernelName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct MentionId(pub usize);

#[derive(Clone, Debug)]
pub(crate) struct Mention {
    pub name: Box<str>,
    /// What a new name would replace.
    pub span: Span,
    /// With what is joined to that, such as `\`, `arg.` or `.kd`.
    pub extent: Span,
    pub role: Role,
    /// Its definition, if a scope of this file settles that. A definition in such a scope is its own.
    pub local: Option<MentionId>,
    pub region: Option<RegionId>,
}

/// What follows the labels of a line, without its comment.
#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub span: Span,
    pub head: Span,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RegionId(pub usize);

/// The lines from one directive to its partner, or as far as they can go without one.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub kind: RegionKind,
    pub span: Span,
    /// Its first statement.
    pub opening: Statement,
    pub parent: Option<RegionId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RegionKind {
    Macro,
    Repeat,
    /// The one line of a `#define`.
    Define,
    Kernel,
    Scope,
    Descriptor,
    /// `.amd_kernel_code_t`
    Header,
    Info,
    Metadata,
}

#[derive(Clone, Debug)]
pub(crate) struct Include {
    pub name: String,
    pub span: Span,
    pub kind: IncludeKind,
}

/// The item that has `offset` in it, or else ends there.
fn around<T>(items: &[T], offset: usize, span: impl Fn(&T) -> &Span) -> Option<usize> {
    let index = items.partition_point(|it| span(it).start <= offset).checked_sub(1)?;
    (offset <= span(&items[index]).end).then_some(index)
}

impl Syntax {
    pub fn mention(&self, id: MentionId) -> &Mention {
        &self.mentions[id.0]
    }

    pub fn mention_ids(&self) -> impl Iterator<Item = MentionId> + use<> {
        (0..self.mentions.len()).map(MentionId)
    }

    pub fn mention_at(&self, offset: usize) -> Option<MentionId> {
        around(&self.mentions, offset, |it| &it.extent).map(MentionId)
    }

    pub fn mentions_in(&self, span: Span) -> impl Iterator<Item = MentionId> + use<> {
        let [first, end] = [span.start, span.end].map(|at| self.mentions.partition_point(|it| it.extent.start < at));
        (first..end).map(MentionId)
    }

    pub fn lexeme_at(&self, offset: usize) -> Option<&Lexeme> {
        Some(&self.lexemes[around(&self.lexemes, offset, |it| &it.span)?])
    }

    /// The statement that is on a line, in whole or in part.
    pub fn statement_on(&self, line: &Span) -> Option<&Statement> {
        let next = self.statements.get(self.statements.partition_point(|it| it.span.end <= line.start));
        next.filter(|it| it.span.start <= line.end)
    }

    /// A region and those around it.
    pub fn outward(&self, region: Option<RegionId>) -> impl Iterator<Item = &Region> + Clone {
        let get = |id: Option<RegionId>| id.map(|id| &self.regions[id.0]);
        std::iter::successors(get(region), move |inner| get(inner.parent))
    }

    /// The regions around an offset, innermost first.
    pub fn regions_at(&self, offset: usize) -> impl Iterator<Item = &Region> + Clone {
        let last = self.regions.partition_point(|it| it.span.start <= offset).checked_sub(1);
        self.outward(last.map(RegionId)).filter(move |it| offset <= it.span.end)
    }

    /// Whether the text at an offset may be read more than once, or not where it stands.
    pub fn is_in_body(&self, offset: usize) -> bool {
        let is_body = |it: &Region| matches!(it.kind, RegionKind::Macro | RegionKind::Repeat | RegionKind::Define);
        self.regions_at(offset).any(|it| is_body(it) && (it.kind == RegionKind::Define || it.opening.span.end < offset))
    }

    /// Those that a region's first statement defines.
    pub fn parameters(&self, region: &Region) -> impl Iterator<Item = MentionId> {
        let all = self.mentions_in(region.opening.span.clone());
        all.filter(|&id| self.mention(id).role == Role::Defines(NameKind::Parameter))
    }
}
