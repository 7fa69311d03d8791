//! Compiles symbols.txt.

use crate::arrays::Strings;
use crate::blocks;
use crate::processors::Processors;
use crate::text::{self, Fault, camel_case};
use std::fmt::Write;

pub fn emit(processors: &Processors, strings: &mut Strings) -> Result<String, Fault> {
    let (mut variants, mut ranges, mut symbols, mut count) = (String::new(), String::new(), String::new(), 0);
    let sets = blocks::parse(&text::read("symbols.txt")?, processors)?;
    for (name, block) in &sets {
        // The prefix stands on the set's own line, which is not indented.
        let (heading, words): (Vec<_>, Vec<_>) = block.words.iter().partition(|word| !word.line.text.starts_with(' '));
        let prefix = heading.first().map_or("", |word| word.text.as_str());
        _ = write!(variants, "{},", camel_case(name));
        _ = write!(
            ranges,
            "SymbolRange {{ prefix: {}, first: {count}, count: {} }},",
            strings.add(prefix),
            words.len()
        );
        let mut value = 0;
        for word in &words {
            if let Some(term) = word.condition.other_terms().next() {
                return Err(word.line.fault(format!("`{term}` is not in features.txt")));
            }
            let (name, given) =
                word.text.split_once('=').map_or((word.text.as_str(), None), |(name, value)| (name, Some(value)));
            value = given.map_or(Ok(value + 1), |given| word.line.number(given))?;
            let sets = processors.sets_where(|set| word.condition.holds(set, |_| false));
            let name = strings.add(&format!("{prefix}{name}"));
            _ = writeln!(symbols, "Symbol {{ sets: Sets({sets:#x}), name: {name}, value: {value} }},");
        }
        count += words.len();
    }
    Ok(format!(
        "#[derive(Clone, Copy, Debug, PartialEq, Eq)]\npub enum SymbolSet {{ {variants} }}\n\
         pub(super) static SYMBOL_RANGES: [SymbolRange; {}] = [{ranges}];\npub(super) static SYMBOLS: [Symbol; {count}] = [{symbols}];\n",
        sets.len()
    ))
}
