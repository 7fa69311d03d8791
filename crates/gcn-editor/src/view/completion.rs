//! What may be written at an offset.

use super::hover::describe;
use super::names::Spot;
use super::words::kind_of;
use super::{View, WordKind};
use crate::syntax::{NameKind, Part, Region, RegionKind, is_word_byte};
use crate::text::Span;
use foldhash::HashMap;
use gcn_asm::grammar::{self, Effect, Nesting, Shape};
use gcn_asm::vocabulary as language;
use gcn_check::RuleName;
use gcn_hsa::{DescriptorField, KernelCodeField};
use gcn_isa::{Processor, vocabulary as isa};

/// A compiler's output can have a hundred thousand names.
const MOST_NAMES: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    pub text: String,
    pub kind: WordKind,
    pub detail: String,
}

#[derive(Clone, Debug)]
pub struct Completions {
    /// What an item replaces.
    pub span: Span,
    /// The likelier kinds come first.
    pub items: Vec<Completion>,
    /// More letters may bring other items.
    pub is_partial: bool,
}

fn plain<T: Into<String>>(kind: WordKind, words: impl IntoIterator<Item = T>) -> Vec<Completion> {
    words.into_iter().map(|word| Completion { text: word.into(), kind, detail: String::new() }).collect()
}

fn described(kind: WordKind, words: impl IntoIterator<Item = isa::Word>) -> Vec<Completion> {
    words.into_iter().map(|isa::Word { text, detail }| Completion { text, kind, detail }).collect()
}

impl View<'_> {
    pub fn completions(&self, offset: usize) -> Completions {
        let bytes = self.text().bytes();
        let line = self.text().line_around(offset);
        let before = &bytes[line.start.min(offset)..offset];
        let mut span = offset - before.iter().rev().take_while(|&&byte| is_word_byte(byte)).count()..offset;
        let string = self.syntax().lexeme_at(offset).filter(|it| it.part == Part::String && it.span.start < offset);
        let head = self.head_before(span.start).filter(|head| head.end < span.start);
        let mut is_partial = false;
        let mut items = if let Some(comment) = self.comment_at(offset) {
            let rule = self.rule_at(comment, offset).inspect(|rule| span = rule.start..offset);
            plain(WordKind::Modifier, rule.into_iter().flat_map(|_| RuleName::list()).map(|it| it.to_string()))
        } else if bytes[..span.start].ends_with(b"\\") {
            self.parameters_at(offset)
        } else if let Some(string) = string {
            span = string.span.start + 1..offset;
            let is_inside = !bytes[span.clone()].contains(&b'"');
            let statement = self.syntax().statement_on(&line);
            if is_inside && statement.is_some_and(|it| it.shape.effect == Effect::NamesTarget) {
                plain(WordKind::String, Processor::all().map(|it| format!("amdgcn-amd-amdhsa--{it}")))
            } else {
                Vec::new()
            }
        } else if bytes[span.clone()].first().is_some_and(u8::is_ascii_digit) {
            Vec::new()
        } else {
            let (mut items, wants) = match head {
                _ if before[..before.len() - span.len()].trim_ascii_end().ends_with(b"::") => {
                    (self.mnemonics("v_dual_"), Wants::Nothing)
                }
                Some(head) => self.operand_words(&self.text().show(head.clone()), &bytes[head.end..span.start]),
                None => self.heads(span.clone()),
            };
            let mut names = self.names_at(span.clone(), wants);
            is_partial = names.len() > MOST_NAMES;
            names.truncate(MOST_NAMES);
            items.splice(..0, names);
            items
        };
        let mut seen = foldhash::HashSet::default();
        items.retain(|it| seen.insert(it.text.clone()));
        Completions { span, items, is_partial }
    }

    pub(super) fn comment_at(&self, offset: usize) -> Option<Span> {
        let lexeme = self.syntax().lexeme_at(offset.checked_sub(1)?).filter(|it| it.part == Part::Comment)?;
        let is_over = offset > lexeme.span.end
            || offset == lexeme.span.end && self.text().bytes()[lexeme.span.clone()].ends_with(b"*/");
        (!is_over).then(|| lexeme.span.clone())
    }

    fn parameters_at(&self, offset: usize) -> Vec<Completion> {
        let syntax = self.syntax();
        let all = syntax.regions_at(offset).flat_map(|region| syntax.parameters(region));
        plain(WordKind::Name(NameKind::Parameter), all.map(|id| &*syntax.mention(id).name))
    }

    fn mnemonics(&self, start: &str) -> Vec<Completion> {
        let all = self.target().into_iter().flat_map(isa::mnemonics);
        described(WordKind::Instruction, all.filter(|it| it.text.starts_with(start)))
    }

    /// What a statement can start with.
    fn heads(&self, word: Span) -> (Vec<Completion>, Wants) {
        let regions = self.syntax().regions_at(word.start).filter(|it| it.opening.span.end < word.start);
        let fields =
            || self.target().into_iter().flat_map(|it| DescriptorField::all(it.processor())).map(|it| it.name());
        let only = |mut words: Vec<&str>, region: &Region| {
            if let Nesting::Opens(_, closer) = region.opening.shape.nesting {
                words.push(closer);
            }
            (plain(WordKind::Directive, words), Wants::Nothing)
        };
        match regions.clone().next() {
            Some(region) if region.kind == RegionKind::Descriptor => return only(fields().collect(), region),
            Some(region) if region.kind == RegionKind::Header => {
                return only(KernelCodeField::all().map(|it| it.name()).collect(), region);
            }
            Some(region) if region.kind == RegionKind::Info => {
                return only(language::info_directives().collect(), region);
            }
            Some(region) if region.kind == RegionKind::Metadata => return only(Vec::new(), region),
            _ => {}
        }
        let may_be_in_block = regions.clone().any(|it| matches!(it.kind, RegionKind::Kernel | RegionKind::Macro));
        let directives = || {
            let mut names = Vec::new();
            if may_be_in_block {
                names.extend(grammar::block_directives().chain(fields()));
            }
            names.extend(language::directives());
            plain(WordKind::Directive, names)
        };
        let items = match self.text().bytes()[word].first() {
            Some(b'.') => directives(),
            Some(_) => self.mnemonics(""),
            None => [self.mnemonics(""), directives()].concat(),
        };
        (items, Wants::Macros)
    }

    /// The words of the language that may follow `head` and the `earlier` operands.
    fn operand_words(&self, head: &str, earlier: &[u8]) -> (Vec<Completion>, Wants) {
        let last = earlier.trim_ascii_end().last();
        let keywords = |words: Vec<String>| plain(WordKind::Modifier, words);
        let owned = |words: &mut dyn Iterator<Item = &str>| keywords(words.map(str::to_owned).collect());
        let functions = || keywords(language::functions().map(|name| format!("{name}(")).collect());
        if let Some(&definition) = self.names().macros(head).first() {
            let keys = self.names().parameters(definition).map(|it| format!("{}=", self.names().mention(it).name));
            return (plain(WordKind::Name(NameKind::Parameter), keys), Wants::Values);
        }
        match (Shape::of(head.as_bytes()).effect, last, self.target()) {
            (Effect::DeclaresInputs, _, Some(target)) => {
                (owned(&mut language::inputs(target.processor())), Wants::Nothing)
            }
            (Effect::DeclaresArgument, Some(b','), _) if !earlier.contains(&b'(') => {
                (owned(&mut language::argument_types()), Wants::Nothing)
            }
            (Effect::DefinesKernel, Some(b','), _) if open_key(earlier).is_none() => {
                (keywords(language::block_keys().map(|key| format!("{key}=")).collect()), Wants::Nothing)
            }
            (Effect::PurgesMacro, ..) => (Vec::new(), Wants::Macros),
            (Effect::DefinesMacro, ..)
            | (Effect::DefinesKernel | Effect::DeclaresArgument | Effect::DeclaresLds, None, _)
            | (Effect::DeclaresRegisters | Effect::DefinesFunction, None | Some(b','), _) => {
                (Vec::new(), Wants::Nothing)
            }
            (_, _, Some(target)) if gcn_isa::is_mnemonic(head.as_bytes()) => match open_key(earlier) {
                Some(key) => {
                    let values = isa::values(head, &String::from_utf8_lossy(key), target);
                    let wants = if values.is_empty() { Wants::Values } else { Wants::Nothing };
                    (owned(&mut values.into_iter()), wants)
                }
                None => {
                    let own = keywords(isa::operand_words(head, target));
                    let modifiers = described(WordKind::Modifier, isa::modifiers(head, target));
                    // After a whole operand and a space, only a modifier or another counter can come.
                    match last.is_some_and(|&byte| is_word_byte(byte) || b"])".contains(&byte)) {
                        true => (
                            [modifiers, own.into_iter().filter(|it| it.text.ends_with('(')).collect()].concat(),
                            Wants::Nothing,
                        ),
                        false => (
                            [own, plain(WordKind::Register, isa::registers(target.processor())), modifiers].concat(),
                            Wants::Values,
                        ),
                    }
                }
            },
            _ => (functions(), Wants::Values),
        }
    }

    /// The source's own names that can be seen from a word, and have its letters in their order.
    fn names_at(&self, word: Span, wants: Wants) -> Vec<Completion> {
        let names = self.names();
        let syntax = self.syntax();
        let typed = self.text().show(word.clone()).to_ascii_lowercase();
        let fits = |name: &str, kind: NameKind| {
            let mut letters = name.chars().map(|it| it.to_ascii_lowercase());
            let is_wanted = match wants {
                Wants::Nothing => false,
                Wants::Macros => matches!(kind, NameKind::Macro | NameKind::Define),
                Wants::Values => !matches!(kind, NameKind::Macro | NameKind::Parameter),
            };
            is_wanted && typed.chars().all(|letter| letters.any(|it| it == letter)) && name.bytes().all(is_word_byte)
        };
        let regions: Vec<_> = syntax.regions_at(word.start).collect();
        let start = regions.last().map_or(word.start, |outermost| outermost.span.start);
        let is_visible = |spot: &Spot| {
            let scope = syntax.outward(names.mention(*spot).region).find(|it| it.kind != RegionKind::Repeat);
            names.kind(*spot).is_some_and(NameKind::is_of_block) && scope.is_some_and(|it| word.start <= it.span.end)
        };
        let local = syntax.mentions_in(start..word.start).map(|id| Spot { file: 0, id }).filter(is_visible);
        let mut shared: Vec<_> = names.shared(regions.iter().any(|it| it.kind == RegionKind::Macro)).collect();
        shared.sort_unstable_by_key(|it| (it.file, it.id));

        let bindings = self
            .unit
            .into_iter()
            .flat_map(|unit| unit.sound.iter().chain([&unit.latest]))
            .flat_map(|it| &it.survey.bindings);
        // A name with several values shows none.
        let mut details = HashMap::<&str, Option<&gcn_asm::Value>>::default();
        for binding in bindings.clone().filter(|it| {
            matches!(it.value, gcn_asm::Value::Integer(_) | gcn_asm::Value::Operand(_) | gcn_asm::Value::Macro(_))
        }) {
            details
                .entry(&binding.name)
                .and_modify(|it| _ = it.take_if(|it| **it != binding.value))
                .or_insert(Some(&binding.value));
        }
        let written = local.chain(shared).filter_map(|spot| Some((&*names.mention(spot).name, names.kind(spot)?)));
        // Those that are predefined would fill every list, so they come only once their start is typed.
        let is_predefined = |name: &str| language::predefined_symbols().any(|it| it == name);
        let is_described = |name: &str| language::describe_symbol(name).is_some();
        let computed = bindings.filter(|it| !is_predefined(&it.name) || it.site.is_some() && !is_described(&it.name));
        let computed = computed.map(|it| (&*it.name, kind_of(&it.value))).filter(|(_, kind)| !kind.is_of_block());
        let is_begun =
            |name: &&str| !word.is_empty() && name.as_bytes().starts_with(&self.text().bytes()[word.clone()]);
        let predefined = language::predefined_symbols().filter(is_begun).map(|name| (name, NameKind::Constant));
        let mut seen = foldhash::HashSet::default();
        let all =
            written.chain(computed).chain(predefined).filter(|&(name, kind)| fits(name, kind) && seen.insert(name));
        let item = |(name, kind): (&str, NameKind)| Completion {
            text: name.to_owned(),
            kind: WordKind::Name(kind),
            detail: details.get(name).copied().flatten().and_then(describe).unwrap_or_default(),
        };
        all.take(MOST_NAMES + 1).map(item).collect()
    }
}

/// Which of the source's own names belong at a place.
#[derive(Clone, Copy)]
enum Wants {
    Nothing,
    Macros,
    Values,
}

/// The word in front of the `:` or the open bracket that `text` ends after, as `th` in `th:` and `hwreg` in `hwreg(a, `.
fn open_key(text: &[u8]) -> Option<&[u8]> {
    let mut depth = 0;
    let is_open = |byte: &u8| {
        depth += i32::from(matches!(byte, b']' | b')')) - i32::from(matches!(byte, b'[' | b'('));
        depth < 0
    };
    let before = match text.iter().rposition(is_open) {
        Some(bracket) => text[..bracket].strip_suffix(b":").unwrap_or(&text[..bracket]),
        None => text.strip_suffix(b":")?,
    };
    before.rsplit(|&byte| !is_word_byte(byte)).next()
}
