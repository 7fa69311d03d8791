//! Code knows an instruction by its `Op` and its facts. A mnemonic is written only where text is read or made.

use gcn_isa::{Op, Processor};
use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use syn::visit::Visit;

/// The files and folders that may spell instructions.
const TEXTUAL: [&str; 10] = [
    // Parsing, and hints about what was written.
    "crates/gcn-isa/src/encode",
    // A kernel block comes down to plain source.
    "crates/gcn-asm/src/block/entry.rs",
    "crates/gcn-asm/src/block/functions.rs",
    "crates/gcn-asm/src/block/ids.rs",
    "crates/gcn-asm/src/block/preload.rs",
    // The examples of `--explain` and `--help`, and how padding is listed.
    "crates/gcn-check/src/rules/catalogue.rs",
    "tools/src/assembler/cli.rs",
    "crates/gcn-inspect/src/code_object/mod.rs",
    // These write sources to try.
    "crates/xtask",
    "crates/fuzz",
];

/// Parts of symbols, directives and counters that happen to be in a mnemonic too.
const LOOKALIKES: [&str; 5] = ["_init", "_end", "_pc_", "_bits", "_sat"];

/// The strings of a file, without its comments and its tests.
#[derive(Default)]
struct Strings(Vec<String>);

impl Strings {
    fn add_tokens(&mut self, tokens: TokenStream) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => self.add_tokens(group.stream()),
                TokenTree::Literal(literal) => self.visit_lit(&syn::Lit::new(literal)),
                _ => {}
            }
        }
    }
}

impl Visit<'_> for Strings {
    fn visit_lit_str(&mut self, literal: &syn::LitStr) {
        self.0.push(literal.value());
    }

    fn visit_lit_byte_str(&mut self, literal: &syn::LitByteStr) {
        self.0.push(String::from_utf8_lossy(&literal.value()).into_owned());
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.add_tokens(call.tokens.clone());
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.ident != "tests" {
            syn::visit::visit_item_mod(self, item);
        }
    }
}

struct Mnemonics(BTreeSet<&'static str>);

impl Mnemonics {
    fn of_all_processors() -> Mnemonics {
        Mnemonics(Op::all().flat_map(|op| Processor::all().filter_map(move |it| op.mnemonic(it))).collect())
    }

    /// A message may name an instruction in backticks.
    fn has_whole(&self, text: &str) -> bool {
        let unquoted = text.split('`').step_by(2);
        let mut words = unquoted.flat_map(|part| part.split(|it: char| !it.is_alphanumeric() && it != '_'));
        words.any(|word| word.contains('_') && gcn_isa::is_mnemonic(word.as_bytes()))
    }

    /// Such as `s_wait`, `_f64` or `c_f`. Another name with a `_`, such as a key of the JSON, has longer words.
    fn has_fragment(&self, text: &str) -> bool {
        let has_stub = text.split('_').any(|word| word.len() <= 1);
        if text.len() < 2 || !text.contains('_') || LOOKALIKES.contains(&text) {
            return false;
        }
        has_stub && self.0.iter().any(|mnemonic| mnemonic.contains(text))
    }

    fn spelled_in(&self, source: &str) -> Vec<String> {
        let mut strings = Strings::default();
        strings.visit_file(&syn::parse_file(source).unwrap());
        strings.0.retain(|text| self.has_whole(text) || self.has_fragment(text));
        strings.0
    }
}

fn sources_in(folder: &Path, all: &mut Vec<PathBuf>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            sources_in(&path, all);
        } else if path.extension().is_some_and(|it| it == "rs") {
            all.push(path);
        }
    }
}

#[test]
fn whole_mnemonics_and_fragments_are_seen() {
    let source = r#"
        /// s_endpgm
        fn test(name: &str) {
            name.contains("c_f") || name.starts_with("v_") || name.ends_with("_f64") || matches!(name, "s_nop");
            print(format!("s_branch {label}"), format!("add `s_endpgm`"), json!({"wave_size": 1}));
        }
        mod tests { const LINE: &str = "s_trap 2"; }
    "#;
    let found = Mnemonics::of_all_processors().spelled_in(source);
    assert_eq!(found, ["c_f", "v_", "_f64", "s_nop", "s_branch {label}"]);
}

#[test]
fn no_other_code_spells_an_instruction() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut files = Vec::new();
    sources_in(&checkout.join("tools/src"), &mut files);
    for entry in std::fs::read_dir(checkout.join("crates")).unwrap() {
        let sources = entry.unwrap().path().join("src");
        if sources.is_dir() {
            sources_in(&sources, &mut files);
        }
    }
    assert!(files.len() > 300);
    let mnemonics = Mnemonics::of_all_processors();
    let mut report = String::new();
    for file in files {
        if TEXTUAL.iter().any(|allowed| file.starts_with(checkout.join(allowed))) {
            continue;
        }
        for text in mnemonics.spelled_in(&std::fs::read_to_string(&file).unwrap()) {
            report += &format!("{}: {text:?}\n", file.strip_prefix(&checkout).unwrap().display());
        }
    }
    assert!(report.is_empty(), "ask the instruction for its `Op` or its facts:\n{report}");
}
