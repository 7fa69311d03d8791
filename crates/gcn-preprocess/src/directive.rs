//! The words that may follow a `#`. Any other makes a comment of its line.

/// What a directive does. An editor reads a source by this too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive {
    /// `#if`, `#ifdef` or `#ifndef`
    If(Condition),
    /// `#elif`, `#elifdef` or `#elifndef`
    Elif(Condition),
    /// `#else`
    Else,
    /// `#endif`
    Endif,
    /// `#define`
    Define,
    /// `#undef`
    Undef,
    /// `#include`
    Include,
    /// `#include_next`
    IncludeNext,
    /// `#import`, which includes a file once.
    Import,
    /// `#line`
    Line,
    /// `#error`
    Error,
    /// `#warning`
    Warning,
    /// `#pragma`
    Pragma,
    /// `#embed`, which is refused.
    Embed,
    /// `#ident` or `#sccs`, which are dropped.
    Ident,
}

/// When a branch is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// An expression is not 0.
    Expression,
    /// A macro is defined.
    Defined,
    /// A macro is not defined.
    Undefined,
}

impl Directive {
    /// `word` is without the `#`.
    pub fn of(word: &[u8]) -> Option<Directive> {
        Some(match word {
            b"if" => Directive::If(Condition::Expression),
            b"ifdef" => Directive::If(Condition::Defined),
            b"ifndef" => Directive::If(Condition::Undefined),
            b"elif" => Directive::Elif(Condition::Expression),
            b"elifdef" => Directive::Elif(Condition::Defined),
            b"elifndef" => Directive::Elif(Condition::Undefined),
            b"else" => Directive::Else,
            b"endif" => Directive::Endif,
            b"define" => Directive::Define,
            b"undef" => Directive::Undef,
            b"include" => Directive::Include,
            b"include_next" => Directive::IncludeNext,
            b"import" => Directive::Import,
            b"line" => Directive::Line,
            b"error" => Directive::Error,
            b"warning" => Directive::Warning,
            b"pragma" => Directive::Pragma,
            b"embed" => Directive::Embed,
            b"ident" | b"sccs" => Directive::Ident,
            _ => return None,
        })
    }

    /// Whether the name of a file follows it, which is read in its place.
    pub fn includes_file(self) -> bool {
        matches!(self, Directive::Include | Directive::IncludeNext | Directive::Import)
    }
}
