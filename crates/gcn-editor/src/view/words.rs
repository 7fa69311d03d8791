//! What each word is, for colouring.

use super::View;
use super::names::Spot;
use crate::syntax::{MentionId, NameKind, Part, Role};
use crate::text::Span;
use foldhash::HashMap;
use gcn_isa::vocabulary;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordKind {
    Comment,
    String,
    Number,
    Directive,
    Instruction,
    /// Or a key, a qualifier or a type.
    Modifier,
    /// One that the hardware names or numbers.
    Register,
    Name(NameKind),
}

impl View<'_> {
    /// The words that start in a span, in order, each on one line and with whether it is a definition.
    pub fn words(&self, within: Span) -> Vec<(Span, WordKind, bool)> {
        let syntax = self.syntax();
        let text = self.text();
        let mut known = Vocabulary { view: self, modifiers: HashMap::default(), computed: self.computed_names() };
        let named = syntax.mentions_in(within.clone()).filter_map(|id| {
            let mention = syntax.mention(id);
            Some((mention.extent.clone(), known.kind(id)?, matches!(mention.role, Role::Defines(_))))
        });
        let mut words: Vec<_> = named.collect();
        let first = syntax.lexemes.partition_point(|it| it.span.end <= within.start);
        for lexeme in syntax.lexemes[first..].iter().take_while(|it| it.span.start < within.end) {
            let Span { start, end } = lexeme.span;
            let lines = (text.line_of(start)..=text.line_of(end)).map(|line| text.line(line));
            let pieces = lines.map(|line| line.start.max(start)..line.end.min(end)).filter(|it| !it.is_empty());
            words.extend(pieces.map(|span| (span, of_part(lexeme.part), false)));
        }
        // A name comes before the part that its place would give it.
        words.sort_by_key(|word| word.0.start);
        words.dedup_by(|later, earlier| later.0.start < earlier.0.end);
        words
    }

    /// With those that only the assembler knows, since macros make them or options give them.
    pub(super) fn computed_names(&self) -> HashMap<&str, NameKind> {
        let analyses = self.unit.into_iter().flat_map(|unit| unit.sound.iter().chain([&unit.latest]));
        analyses.flat_map(|it| &it.survey.bindings).map(|it| (&*it.name, kind_of(&it.value))).collect()
    }
}

pub(super) fn kind_of(value: &gcn_asm::Value) -> NameKind {
    match value {
        gcn_asm::Value::Macro(_) => NameKind::Macro,
        gcn_asm::Value::Address { .. } => NameKind::Label,
        gcn_asm::Value::Operand(_) => NameKind::Register,
        _ => NameKind::Constant,
    }
}

fn of_part(part: Part) -> WordKind {
    match part {
        Part::Comment => WordKind::Comment,
        Part::String => WordKind::String,
        Part::Number => WordKind::Number,
        Part::Directive => WordKind::Directive,
        Part::Instruction => WordKind::Instruction,
        Part::Keyword => WordKind::Modifier,
        Part::Register => WordKind::Register,
        Part::Escape => WordKind::Name(NameKind::Parameter),
    }
}

struct Vocabulary<'v> {
    view: &'v View<'v>,
    /// By mnemonic.
    modifiers: HashMap<&'v [u8], Vec<String>>,
    computed: HashMap<&'v str, NameKind>,
}

impl Vocabulary<'_> {
    fn kind(&mut self, id: MentionId) -> Option<WordKind> {
        let view = self.view;
        let spot = Spot { file: 0, id };
        let names = view.names();
        let mention = view.syntax().mention(id);
        let is_its_sort = |kind: &NameKind| match mention.role {
            Role::Head => *kind == NameKind::Macro,
            _ => mention.role == Role::Operand && *kind != NameKind::Macro,
        };
        let written = names.kind(spot).or_else(|| names.kind(*names.resolve(spot).first()?));
        if let Some(kind) = written.or_else(|| self.computed.get(&*mention.name).copied().filter(is_its_sort)) {
            return Some(WordKind::Name(kind));
        }
        if mention.role != Role::Operand {
            return None;
        }
        let target = view.target()?;
        let head = view.head_before(mention.span.start)?;
        let known = self.modifiers.entry(&view.text().bytes()[head.clone()]).or_insert_with(|| {
            let mnemonic = view.text().show(head);
            let modifiers = vocabulary::modifiers(&mnemonic, target).into_iter().map(|it| it.text);
            modifiers.chain(vocabulary::operand_words(&mnemonic, target)).collect()
        });
        known.iter().any(|word| **word == *mention.name).then_some(WordKind::Modifier)
    }
}
