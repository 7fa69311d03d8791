//! The statements that define names, and those that open and close regions.

use super::model::{Include, NameKind, Part, RegionKind, Role, Statement};
use super::tokens::{Kind, Token};
use super::words::{ARGUMENT_PREFIX, Reader, starts_with_equals};
use gcn_toolchain::IncludeKind;

pub(super) fn read_line(reader: &mut Reader, mut tokens: &[Token]) {
    let is_yaml = reader.scopes.kind() == Some(RegionKind::Metadata);
    while let [label, colon, rest @ ..] = tokens
        && matches!(label.kind, Kind::Word | Kind::String)
        && colon.is(b':')
        && !is_yaml
    {
        reader.define(label, NameKind::Label);
        tokens = rest;
    }
    let ([head, rest @ ..], Some(last)) = (tokens, tokens.last()) else { return };
    let statement = Statement { span: head.span.start..last.span.end, head: head.span.clone() };
    reader.syntax.statements.push(statement.clone());
    let word = reader.show(head.span.clone());
    match reader.scopes.kind() {
        _ if head.is(b'#') => preprocessor(reader, rest, statement),
        _ if is_yaml && !word.to_ascii_lowercase().starts_with(".end") => metadata(reader, tokens),
        Some(RegionKind::Header) if starts_with_equals(rest) => {
            reader.keyword(head);
            reader.operands(rest, None);
        }
        _ if starts_with_equals(rest) => definition(reader, tokens, NameKind::Constant),
        _ if head.kind != Kind::Word => reader.operands(tokens, None),
        _ if word.starts_with('.') => directive(reader, &word.to_ascii_lowercase(), head, rest, statement),
        _ => {
            let call = reader.head(head, Part::Instruction);
            reader.operands(rest, call);
        }
    }
}

/// The region that a directive opens.
fn opened_by(name: &str) -> Option<RegionKind> {
    Some(match name {
        ".macro" => RegionKind::Macro,
        ".rept" | ".rep" | ".irp" | ".irpc" => RegionKind::Repeat,
        ".gcn_kernel" => RegionKind::Kernel,
        ".scope" | ".function" => RegionKind::Scope,
        ".amdhsa_kernel" => RegionKind::Descriptor,
        ".amd_kernel_code_t" => RegionKind::Header,
        ".amdgpu_info" => RegionKind::Info,
        ".amdgpu_metadata" | ".amd_amdgpu_hsa_metadata" | ".amdgpu_code_object_metadata" | ".amdgpu_pal_metadata" => {
            RegionKind::Metadata
        }
        _ => return None,
    })
}

fn closed_by(name: &str) -> Option<RegionKind> {
    match name {
        ".endm" | ".endmacro" => Some(RegionKind::Macro),
        ".endr" => Some(RegionKind::Repeat),
        _ => opened_by(&format!(".{}", name.strip_prefix(".end_")?)),
    }
}

fn directive(reader: &mut Reader, name: &str, head: &Token, rest: &[Token], statement: Statement) {
    let (span, opened) = (statement.span.clone(), opened_by(name));
    // What only holds fields cannot go on past another block's start, and nor can a kernel past the next.
    let holds_fields =
        |kind: &RegionKind| matches!(kind, RegionKind::Descriptor | RegionKind::Header | RegionKind::Info);
    let unclosed = [reader.scopes.kind().filter(holds_fields), opened.filter(|&it| it == RegionKind::Kernel)];
    for kind in unclosed.into_iter().flatten().filter(|_| opened.is_some()) {
        reader.scopes.close(kind, span.start.saturating_sub(1));
    }
    let call = reader.head(head, Part::Directive);
    opened.into_iter().for_each(|kind| reader.scopes.open(kind, statement.clone()));
    match (name, rest) {
        (".macro", [name, parameters @ ..]) => {
            reader.define(name, NameKind::Macro);
            macro_parameters(reader, parameters);
        }
        (".purgem", [name, ..]) => _ = reader.head(name, Part::Instruction),
        (".irp" | ".irpc", _) => definition(reader, rest, NameKind::Parameter),
        (".set" | ".equ" | ".equiv" | ".weakref", _) => definition(reader, rest, NameKind::Constant),
        (".comm" | ".common" | ".lcomm" | ".amdgpu_lds", _) => definition(reader, rest, NameKind::Storage),
        (".lds", _) => definition(reader, rest, NameKind::Offset),
        (".arg", [name, rest @ ..]) => {
            reader.define_as(name, ARGUMENT_PREFIX, NameKind::Offset);
            rest.get(1).into_iter().for_each(|kind| reader.keyword(kind));
            reader.operands(rest.get(2..).unwrap_or_default(), None);
        }
        (".input", _) => items(rest).for_each(|item| input(reader, item)),
        (".function", _) => definition(reader, rest, NameKind::Label),
        (".sgpr" | ".vgpr" | ".agpr" | ".mask", _) => {
            items(rest).for_each(|item| definition(reader, item, NameKind::Register))
        }
        (".gcn_kernel", [name, keys @ ..]) => {
            reader.define(name, NameKind::Kernel);
            items(keys).filter_map(<[Token]>::split_first).for_each(|(key, value)| {
                reader.keyword(key);
                reader.operands(value, None);
            });
        }
        (".include", [file, ..]) if file.kind == Kind::String => include(reader, file, IncludeKind::Directive),
        (".amdgcn_target", [name, ..]) if name.kind == Kind::String => {
            let text = reader.show(reader.inside(name));
            reader.syntax.targets.extend(text.splitn(5, '-').nth(4).map(str::to_owned));
            reader.string(name);
        }
        (".altmacro" | ".noaltmacro", _) => reader.has_bare_parameters = name == ".altmacro",
        (
            ".globl" | ".global" | ".weak" | ".protected" | ".hidden" | ".type" | ".size" | ".amdhsa_kernel",
            [name, rest @ ..],
        ) if name.kind == Kind::String => {
            reader.name(name);
            reader.operands(rest, None);
        }
        _ => reader.operands(rest, call),
    }
    closed_by(name).into_iter().for_each(|kind| reader.scopes.close(kind, span.end));
    if gcn_asm::vocabulary::directives()
        .filter(|_| name.starts_with(".if") || name.starts_with(".e"))
        .any(|it| it == name)
    {
        conditional(reader, &name[1..], &statement);
    }
}

/// `word` has no `.` or `#`.
fn conditional(reader: &mut Reader, word: &str, statement: &Statement) {
    let is_next = word.starts_with("el");
    if is_next || word == "endif" {
        reader.syntax.branches.extend(reader.open_branches.pop().map(|start| start..statement.span.start));
    }
    if is_next || word.starts_with("if") {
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
            inputs.iter().for_each(|input| reader.keyword(input));
        }
        _ => tokens.iter().for_each(|name| reader.define(name, NameKind::Input)),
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
                _ if token.kind != Kind::Word => reader.operands(&item[index..=index], None),
                Some(Kind::Mark(b':')) => reader.keyword(token),
                None | Some(Kind::Word | Kind::String | Kind::Character | Kind::Mark(b')' | b']')) => {
                    reader.define(token, NameKind::Parameter);
                }
                Some(Kind::Mark(_)) => reader.operands(&item[index..=index], None),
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
    let [directive, rest @ ..] = tokens else { return };
    reader.mark(statement.span.start..directive.span.end, Part::Directive);
    let word = reader.show(directive.span.clone());
    let kind = |kind| if word == "include_next" { IncludeKind::Next } else { kind };
    match (&*word, rest) {
        ("define", [name, rest @ ..]) => {
            let has_parameters = rest.first().is_some_and(|it| it.is(b'(') && it.span.start == name.span.end);
            let count = if has_parameters { rest.iter().take_while(|it| !it.is(b')')).count() } else { 0 };
            reader.scopes.open(RegionKind::Define, statement.clone());
            reader.define(name, NameKind::Define);
            rest[..count].iter().for_each(|parameter| reader.define(parameter, NameKind::Parameter));
            match &rest[count + usize::from(has_parameters && count < rest.len())..] {
                [first, rest @ ..] if gcn_isa::is_mnemonic(reader.show(first.span.clone()).as_bytes()) => {
                    reader.head(first, Part::Instruction);
                    reader.operands(rest, None);
                }
                body => reader.operands(body, None),
            }
            reader.scopes.close(RegionKind::Define, statement.span.end);
        }
        ("include" | "include_next" | "import", [file]) if file.kind == Kind::String => {
            include(reader, file, kind(IncludeKind::Quoted));
        }
        ("include" | "include_next" | "import", [open, .., close]) if open.is(b'<') && close.is(b'>') => {
            let (name, span) = (reader.show(open.span.end..close.span.start).into(), open.span.start..close.span.end);
            reader.mark(span.clone(), Part::String);
            reader.syntax.includes.push(Include { name, span, kind: kind(IncludeKind::Angled) });
        }
        ("error" | "warning" | "pragma", _) => {}
        _ => reader.operands(rest, None),
    }
    conditional(reader, &word, &statement);
}

/// A line of YAML, in which only a kernel's name and symbol are names of the source.
fn metadata(reader: &mut Reader, tokens: &[Token]) {
    for (index, token) in tokens.iter().enumerate().filter(|(_, it)| !matches!(it.kind, Kind::Mark(_))) {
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
