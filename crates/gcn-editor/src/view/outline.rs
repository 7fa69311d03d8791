//! The kernels, functions, macros and names of a file, as a tree.

use super::View;
use crate::syntax::{Mention, NameKind, Region, RegionKind, Role, Statement, is_local_label, is_word_byte};
use crate::text::Span;
use foldhash::HashSet;
use gcn_asm::grammar::{Construct, Effect, Nesting, Shape};

#[derive(Clone, Debug)]
pub struct OutlineItem {
    pub name: String,
    /// A function is a `Kernel` too. `None` for a descriptor or for metadata.
    pub kind: Option<NameKind>,
    pub detail: String,
    pub span: Span,
    /// Within `span`.
    pub selection: Span,
    pub children: Vec<OutlineItem>,
}

impl View<'_> {
    pub fn outline(&self) -> Vec<OutlineItem> {
        let mut items = self.named_items();
        items.extend(self.syntax().regions.iter().filter_map(|region| self.unnamed_item(region)));
        items.sort_by_key(|item| item.span.start);
        // Each is open until an item starts beyond its end.
        let mut open = Vec::<OutlineItem>::new();
        let mut top = Vec::new();
        for next in items.into_iter().map(Some).chain([None]) {
            while let Some(done) = open.pop_if(|last| next.as_ref().is_none_or(|it| it.span.start >= last.span.end)) {
                open.last_mut().map_or(&mut top, |parent| &mut parent.children).push(done);
            }
            if let Some(item) = next {
                for parent in open.iter_mut() {
                    parent.span.end = parent.span.end.max(item.span.end);
                }
                open.push(item);
            }
        }
        top
    }

    /// What can be folded, as first and last lines. The line that closes each stays in sight.
    pub fn folds(&self) -> Vec<(usize, usize)> {
        let syntax = self.syntax();
        let text = self.text();
        let closed = syntax.regions.iter().map(|it| &it.span).chain(&syntax.branches);
        let closed = closed.map(|span| (text.line_of(span.start), text.line_of(span.end).saturating_sub(1)));
        let functions = self.functions().into_iter().map(|span| (text.line_of(span.start), text.line_of(span.end)));
        let mut folds: Vec<_> = closed.chain(functions).filter(|(first, last)| first < last).collect();
        folds.sort_unstable();
        folds
    }

    fn named_items(&self) -> Vec<OutlineItem> {
        let syntax = self.syntax();
        let text = self.text();
        let functions = self.functions();
        let mut seen = HashSet::default();
        let item = |mention: &Mention| {
            let Role::Defines(mut kind) = mention.role else { return None };
            let region = syntax.outward(mention.region).next();
            let is_repeated = kind == NameKind::Constant && !seen.insert(mention.name.clone());
            if kind == NameKind::Parameter
                || is_local_label(&mention.name)
                || is_repeated
                || mention.name.trim().is_empty()
            {
                return None;
            }
            let after = match syntax.statement_on(&text.line_around(mention.span.start)) {
                Some(it) if kind != NameKind::Label => text.show(mention.extent.end.min(it.span.end)..it.span.end),
                _ => "".into(),
            };
            let is_in_list = matches!(kind, NameKind::Register | NameKind::Input);
            let detail = if is_in_list { "" } else { after.trim_start_matches([',', '=', ' ', '\t']) };
            let span = match (kind, functions.binary_search_by_key(&mention.extent.start, |it| it.start)) {
                (NameKind::Macro | NameKind::Kernel, _)
                    if let Some(own) = region.filter(|it| it.opening.span.contains(&mention.span.start)) =>
                {
                    own.span.clone()
                }
                (_, Ok(index)) => {
                    kind = NameKind::Kernel;
                    functions[index].clone()
                }
                _ => mention.extent.clone(),
            };
            let name = mention.name.to_string();
            let selection = mention.span.clone();
            Some(OutlineItem {
                name,
                kind: Some(kind),
                detail: detail.to_owned(),
                span,
                selection,
                children: Vec::new(),
            })
        };
        syntax.mentions.iter().filter_map(item).collect()
    }

    fn unnamed_item(&self, region: &Region) -> Option<OutlineItem> {
        use RegionKind::*;
        if !matches!(region.kind, Descriptor | Header | Info | Metadata) {
            return None;
        }
        let name = self.text().show(region.opening.span.clone()).split_whitespace().collect::<Vec<_>>().join(" ");
        let span = region.span.clone();
        let selection = region.opening.span.clone();
        Some(OutlineItem { name, kind: None, detail: String::new(), span, selection, children: Vec::new() })
    }

    /// From each label that a directive declares a function or a kernel, to where its code must end.
    fn functions(&self) -> Vec<Span> {
        let syntax = self.syntax();
        let text = self.text();
        let declared = |statement: &Statement| {
            let declares = match statement.shape.effect {
                Effect::MarksKernel => true,
                Effect::TypesSymbol => ends_with_code_type(&text.bytes()[statement.span.clone()]),
                _ => false,
            };
            if !declares {
                return None;
            }
            Some(&syntax.mention(syntax.mentions_in(statement.span.clone()).nth(1)?).name)
        };
        let names: HashSet<_> = syntax.statements.iter().filter_map(declared).collect();
        let is_function = |it: &&Mention| {
            it.role == Role::Defines(NameKind::Label) && it.region.is_none() && names.contains(&it.name)
        };
        let labels: Vec<_> = syntax.mentions.iter().filter(is_function).map(|it| &it.extent).collect();
        let span = |(index, label): (usize, &&Span)| {
            let limit = labels.get(index + 1).map_or(usize::MAX, |next| next.start);
            let later = &syntax.statements[syntax.statements.partition_point(|it| it.span.start < label.start)..];
            let inside = later.iter().take_while(|it| it.span.start < limit && !ends_function(it.shape));
            let last_code = inside.filter(|it| text.bytes()[it.head.start] != b'.').last();
            label.start..last_code.map_or(label.end, |it| it.span.end)
        };
        labels.iter().enumerate().map(span).collect()
    }
}

/// `statement` is a `.type`.
fn ends_with_code_type(statement: &[u8]) -> bool {
    let last = statement.rsplit(|&byte| !is_word_byte(byte)).find(|word| !word.is_empty());
    gcn_asm::vocabulary::code_types().any(|it| Some(it.as_bytes()) == last)
}

fn ends_function(shape: Shape) -> bool {
    matches!(shape.effect, Effect::SizesSymbol | Effect::LeavesSection)
        || matches!(shape.nesting, Nesting::Opens(Construct::Descriptor, _))
}
