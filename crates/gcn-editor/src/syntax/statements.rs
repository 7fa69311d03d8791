//! The statements that define names, and those that open and close regions.

use super::model::{Include, MentionId, NameKind, Part, RegionKind, Role, Statement};
use super::tokens::{Token, TokenKind};
use super::words::{Reader, starts_with_equals};
use gcn_asm::grammar::{ARGUMENT_PREFIX, Construct, Effect, Nesting, Shape};
use gcn_preprocess::Directive;
use gcn_toolchain::IncludeKind;

pub(super) fn read_line(reader: &mut Reader, mut tokens: &[Token]) {
    let is_yaml = reader.scopes.kind() == Some(RegionKind::Metadata);
    while let [label, colon, rest @ ..] = tokens
        && matches!(label.kind, TokenKind::Word | TokenKind::String)
        && colon.is(b':')
        && !is_yaml
    {
        reader.define(label, NameKind::Label);
        tokens = rest;
    }
    let ([head, rest @ ..], Some(last)) = (tokens, tokens.last()) else { return };
    let word = reader.show(head.span.clone());
    let shape = Shape::of(word.as_bytes());
    let statement = Statement { span: head.span.start..last.span.end, head: head.span.clone(), shape };
    reader.syntax.statements.push(statement.clone());
    match reader.scopes.kind() {
        _ if head.is(b'#') => preprocessor(reader, rest, statement),
        _ if is_yaml && !matches!(shape.nesting, Nesting::Closes(_)) => metadata(reader, tokens),
        Some(RegionKind::Header) if starts_with_equals(rest) => {
            reader.keyword(head);
            reader.operands(rest, None);
        }
        _ if starts_with_equals(rest) => definition(reader, tokens, NameKind::Constant),
        _ if head.kind != TokenKind::Word => reader.operands(tokens, None),
        _ if word.starts_with('.') => directive(reader, head, rest, statement),
        _ => {
            let call = reader.head(head, Part::Instruction);
            reader.operands(rest, call);
        }
    }
}

/// `None` for a conditional, whose branches need not nest with the regions.
fn region_kind(construct: Construct) -> Option<RegionKind> {
    Some(match construct {
        Construct::Macro => RegionKind::Macro,
        Construct::Repeat => RegionKind::Repeat,
        Construct::KernelBlock => RegionKind::Kernel,
        Construct::Scope => RegionKind::Scope,
        Construct::Descriptor => RegionKind::Descriptor,
        Construct::Header => RegionKind::Header,
        Construct::Info => RegionKind::Info,
        Construct::Metadata => RegionKind::Metadata,
        Construct::Conditional => return None,
    })
}

fn directive(reader: &mut Reader, head: &Token, rest: &[Token], statement: Statement) {
    let Shape { nesting, effect } = statement.shape;
    let opened = match nesting {
        Nesting::Opens(construct, _) => region_kind(construct),
        _ => None,
    };
    if let Some(opened) = opened {
        end_unclosed(reader, opened, statement.span.start.saturating_sub(1));
    }
    let call = reader.head(head, Part::Directive);
    if let Some(opened) = opened {
        reader.scopes.open(opened, statement.clone());
    }
    directive_operands(reader, effect, rest, call);
    if let Nesting::Closes(construct) = nesting
        && let Some(closed) = region_kind(construct)
    {
        reader.scopes.close(closed, statement.span.end);
    }
    follow_branches(reader, nesting, &statement);
}

/// What only holds fields cannot go on past another region's start, and nor can a kernel past the next.
fn end_unclosed(reader: &mut Reader, opened: RegionKind, end: usize) {
    if let Some(kind @ (RegionKind::Descriptor | RegionKind::Header | RegionKind::Info)) = reader.scopes.kind() {
        reader.scopes.close(kind, end);
    }
    if opened == RegionKind::Kernel {
        reader.scopes.close(opened, end);
    }
}

fn directive_operands(reader: &mut Reader, effect: Effect, tokens: &[Token], call: Option<MentionId>) {
    match (effect, tokens) {
        (Effect::DefinesMacro, [name, parameters @ ..]) => {
            reader.define(name, NameKind::Macro);
            macro_parameters(reader, parameters);
        }
        (Effect::PurgesMacro, [name, ..]) => _ = reader.head(name, Part::Instruction),
        (Effect::DefinesParameter, _) => definition(reader, tokens, NameKind::Parameter),
        (Effect::AssignsSymbol, _) => definition(reader, tokens, NameKind::Constant),
        (Effect::ReservesStorage, _) => definition(reader, tokens, NameKind::Storage),
        (Effect::DeclaresLds, _) => definition(reader, tokens, NameKind::Offset),
        (Effect::DefinesFunction, _) => definition(reader, tokens, NameKind::Label),
        (Effect::DeclaresArgument, [name, rest @ ..]) => {
            reader.define_as(name, ARGUMENT_PREFIX, NameKind::Offset);
            if let [_, kind, rest @ ..] = rest {
                reader.keyword(kind);
                reader.operands(rest, None);
            }
        }
        (Effect::DeclaresInputs, _) => {
            for item in items(tokens) {
                input(reader, item);
            }
        }
        (Effect::DeclaresRegisters, _) => {
            for item in items(tokens) {
                definition(reader, item, NameKind::Register);
            }
        }
        (Effect::DefinesKernel, [name, keys @ ..]) => {
            reader.define(name, NameKind::Kernel);
            for (key, value) in items(keys).filter_map(<[Token]>::split_first) {
                reader.keyword(key);
                reader.operands(value, None);
            }
        }
        (Effect::IncludesFile, [file, ..]) if file.kind == TokenKind::String => {
            include(reader, file, IncludeKind::Directive)
        }
        (Effect::NamesTarget, [name, ..]) if name.kind == TokenKind::String => {
            let text = reader.show(reader.inside(name));
            reader.syntax.targets.extend(text.splitn(5, '-').nth(4).map(str::to_owned));
            reader.string(name);
        }
        (Effect::SetsBareParameters(are_bare), _) => reader.has_bare_parameters = are_bare,
        (Effect::MarksSymbol | Effect::TypesSymbol | Effect::SizesSymbol | Effect::MarksKernel, [name, rest @ ..])
            if name.kind == TokenKind::String =>
        {
            reader.name(name);
            reader.operands(rest, None);
        }
        _ => reader.operands(tokens, call),
    }
}

fn follow_branches(reader: &mut Reader, nesting: Nesting, statement: &Statement) {
    if matches!(nesting, Nesting::NextBranch | Nesting::Closes(Construct::Conditional)) {
        reader.syntax.branches.extend(reader.open_branches.pop().map(|start| start..statement.span.start));
    }
    if matches!(nesting, Nesting::NextBranch | Nesting::Opens(Construct::Conditional, _)) {
        reader.open_branches.push(statement.span.start);
    }
}

/// A name, and then operands.
fn definition(reader: &mut Reader, tokens: &[Token], kind: NameKind) {
    if let [name, rest @ ..] = tokens {
        reader.define(name, kind);
        reader.operands(rest, None);
    }
}

/// `INPUT` or `NAME = INPUT`
fn input(reader: &mut Reader, tokens: &[Token]) {
    match tokens {
        [name, equals, inputs @ ..] if equals.is(b'=') => {
            reader.define(name, NameKind::Register);
            for input in inputs {
                reader.keyword(input);
            }
        }
        _ => {
            for name in tokens {
                reader.define(name, NameKind::Input);
            }
        }
    }
}

/// The parts between the commas that no bracket holds.
fn items(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    let mut depth = 0usize;
    tokens.split(move |token| {
        depth += usize::from(token.is(b'[') || token.is(b'('));
        depth = depth.saturating_sub(usize::from(token.is(b']') || token.is(b')')));
        token.is(b',') && depth == 0
    })
}

/// `name:req`, `name=default` and so on, between commas or spaces.
fn macro_parameters(reader: &mut Reader, tokens: &[Token]) {
    for item in items(tokens) {
        for (index, token) in item.iter().enumerate() {
            let before = index.checked_sub(1).map(|index| item[index].kind);
            match before {
                _ if token.kind != TokenKind::Word => reader.operands(&item[index..=index], None),
                Some(TokenKind::Mark(b':')) => reader.keyword(token),
                None
                | Some(TokenKind::Word | TokenKind::String | TokenKind::Character | TokenKind::Mark(b')' | b']')) => {
                    reader.define(token, NameKind::Parameter);
                }
                Some(TokenKind::Mark(_)) => reader.operands(&item[index..=index], None),
            }
        }
    }
}

fn include(reader: &mut Reader, file: &Token, kind: IncludeKind) {
    let name = reader.show(reader.inside(file)).into_owned();
    reader.syntax.includes.push(Include { name, span: file.span.clone(), kind });
    reader.string(file);
}

/// `tokens` follow the `#`.
fn preprocessor(reader: &mut Reader, tokens: &[Token], statement: Statement) {
    let [name, rest @ ..] = tokens else { return };
    reader.mark(statement.span.start..name.span.end, Part::Directive);
    let Some(directive) = Directive::of(reader.show(name.span.clone()).as_bytes()) else { return };
    let kind = |usual| if directive == Directive::IncludeNext { IncludeKind::Next } else { usual };
    match (directive, rest) {
        (Directive::Define, [name, rest @ ..]) => define(reader, name, rest, &statement),
        (_, [file]) if directive.includes_file() && file.kind == TokenKind::String => {
            include(reader, file, kind(IncludeKind::Quoted));
        }
        (_, [open, .., close]) if directive.includes_file() && open.is(b'<') && close.is(b'>') => {
            let name = reader.show(open.span.end..close.span.start).into();
            let span = open.span.start..close.span.end;
            reader.mark(span.clone(), Part::String);
            reader.syntax.includes.push(Include { name, span, kind: kind(IncludeKind::Angled) });
        }
        (Directive::Error | Directive::Warning | Directive::Pragma, _) => {}
        _ => reader.operands(rest, None),
    }
    let nesting = match directive {
        Directive::If(_) => Nesting::Opens(Construct::Conditional, "#endif"),
        Directive::Elif(_) | Directive::Else => Nesting::NextBranch,
        Directive::Endif => Nesting::Closes(Construct::Conditional),
        _ => Nesting::Flat,
    };
    follow_branches(reader, nesting, &statement);
}

/// `rest` follows the name of a `#define`.
fn define(reader: &mut Reader, name: &Token, rest: &[Token], statement: &Statement) {
    let has_parameters = rest.first().is_some_and(|it| it.is(b'(') && it.span.start == name.span.end);
    let count = if has_parameters { rest.iter().take_while(|it| !it.is(b')')).count() } else { 0 };
    reader.scopes.open(RegionKind::Define, statement.clone());
    reader.define(name, NameKind::Define);
    for parameter in &rest[..count] {
        reader.define(parameter, NameKind::Parameter);
    }
    match &rest[count + usize::from(has_parameters && count < rest.len())..] {
        [first, rest @ ..] if gcn_isa::is_mnemonic(reader.show(first.span.clone()).as_bytes()) => {
            reader.head(first, Part::Instruction);
            reader.operands(rest, None);
        }
        body => reader.operands(body, None),
    }
    reader.scopes.close(RegionKind::Define, statement.span.end);
}

/// A line of YAML, in which only a kernel's name and symbol are names of the source.
fn metadata(reader: &mut Reader, tokens: &[Token]) {
    for (index, token) in tokens.iter().enumerate().filter(|(_, it)| !matches!(it.kind, TokenKind::Mark(_))) {
        let key =
            index.checked_sub(2).filter(|&at| tokens[at + 1].is(b':')).map(|at| reader.show(tokens[at].span.clone()));
        let is_number = reader.show(token.span.clone()).starts_with(|it: char| it.is_ascii_digit());
        match key.as_deref() {
            _ if tokens.get(index + 1).is_some_and(|next| next.is(b':')) => reader.keyword(token),
            _ if reader.take_parameters(token, Some(Part::String)) => {}
            Some(".symbol") => reader.name(token),
            Some(".name" | "Name") => _ = reader.mention_token(token, Role::KernelName),
            _ => reader.mark(token.span.clone(), if is_number { Part::Number } else { Part::String }),
        }
    }
}
