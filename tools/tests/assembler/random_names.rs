//! Random blocks with scopes, loops, macros and subroutines. Each write gives a name its own number, and each read
//! compares it with that number, so a walk through the plain source shows what a read can get.

use crate::support::Random;
use gcn_toolchain::{AssembleOptions, Assembly, IncludeFolders, assemble};
use std::collections::{HashMap, HashSet};

/// How a block is put together.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// Each name is written where it is declared, loops and scopes nest, and subroutines are functions.
    Careful,
    /// Labels stand anywhere, a name may lack a value, and subroutines are plain labels too.
    Careless,
}

struct Name {
    text: String,
    is_scalar: bool,
    /// What its writes give it.
    number: usize,
}

struct Writer {
    random: Random,
    style: Style,
    lines: Vec<String>,
    /// Innermost last.
    visible: Vec<Name>,
    numbers: usize,
    labels: usize,
}

const SUBROUTINES: usize = 3;
const LOOSE_LABELS: usize = 3;

/// Its `n0` and `n1` are often the caller's too.
const MACRO: &str = ".macro borrow theirs, number, compare\n.scope\n.vgpr n0\n.sgpr n1\nv_mov_b32 n0, 900\ns_mov_b32 n1, 901\n\
                     \\compare \\number, \\theirs\nv_cmp_eq_u32 900, n0\ns_cmp_eq_u32 901, n1\n.end_scope\n.endm";

impl Name {
    fn comparison(&self) -> &'static str {
        if self.is_scalar { "s_cmp_eq_u32" } else { "v_cmp_eq_u32" }
    }

    fn write(&self) -> String {
        format!("{}_mov_b32 {}, {}", if self.is_scalar { 's' } else { 'v' }, self.text, self.number)
    }
}

impl Writer {
    fn line(&mut self, text: impl Into<String>) {
        self.lines.push(text.into());
    }

    fn declare(&mut self) {
        self.numbers += 1;
        let name = Name {
            text: format!("n{}", self.visible.len()),
            is_scalar: self.random.below(3) == 0,
            number: self.numbers,
        };
        self.line(format!(".{}gpr {}", if name.is_scalar { 's' } else { 'v' }, name.text));
        if self.style == Style::Careful || self.random.below(12) != 0 {
            self.line(name.write());
        }
        self.visible.push(name);
    }

    /// Nothing tells the checker which way it goes.
    fn branch(&mut self, label: &str) {
        self.line("s_getreg_b32 coin, hwreg(HW_REG_MODE)");
        self.line("s_bitcmp1_b32 coin, 0");
        self.line(format!("s_cbranch_scc1 {label}"));
    }

    fn new_label(&mut self) -> String {
        self.labels += 1;
        format!(".L{}", self.labels)
    }

    fn scope(&mut self, depth: usize, callees: usize) {
        let outer = self.visible.len();
        self.line(".scope");
        self.declare();
        self.statements(depth + 1, callees);
        self.line(".end_scope");
        self.visible.truncate(outer);
    }

    /// They may call the first so many subroutines.
    fn statements(&mut self, depth: usize, callees: usize) {
        for _ in 0..2 + self.random.below(4) {
            let index = self.random.below(self.visible.len());
            let name = &self.visible[index];
            match self.random.below(if depth < 3 { 11 } else { 7 }) {
                0 => self.line(name.write()),
                1..=3 => self.line(format!("{} {}, {}", name.comparison(), name.number, name.text)),
                4 => self.line(format!("borrow {}, {}, {}", name.text, name.number, name.comparison())),
                5 if callees > 0 => {
                    let callee = self.random.below(callees);
                    match self.is_function(callee) {
                        true => self.line(format!(".call f{callee}")),
                        false => self.line(format!("s_call_b64 back, f{callee}")),
                    }
                }
                6 if self.style == Style::Careless && callees == SUBROUTINES => {
                    let label = format!(".Lloose{}", self.random.below(LOOSE_LABELS));
                    if self.lines.contains(&format!("{label}:")) || self.random.below(3) == 0 {
                        self.branch(&label);
                    } else {
                        self.line(format!("{label}:"));
                    }
                }
                7 | 8 => self.scope(depth, callees),
                9 => {
                    let label = self.new_label();
                    self.line(format!("{label}:"));
                    self.scope(depth, callees);
                    self.branch(&label);
                }
                10 => {
                    let label = self.new_label();
                    self.branch(&label);
                    self.scope(depth, callees);
                    self.line(format!("{label}:"));
                }
                _ => {}
            }
        }
    }

    fn is_function(&self, subroutine: usize) -> bool {
        self.style == Style::Careful || subroutine != 0
    }

    fn subroutine(&mut self, index: usize) {
        if self.is_function(index) {
            self.line(format!(".function f{index}"));
            self.scope(1, index);
            self.line(".end_function");
        } else {
            let over = self.new_label();
            self.line(format!("s_branch {over}\nf{index}:"));
            self.scope(1, index);
            self.line(format!("s_setpc_b64 back\n{over}:"));
        }
    }
}

fn random_block(seed: u64, style: Style) -> String {
    let random = Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1);
    let mut writer = Writer { random, style, lines: Vec::new(), visible: Vec::new(), numbers: 0, labels: 0 };
    writer.line(format!("{MACRO}\n.gcn_kernel k\n.sgpr back:2, coin"));
    writer.declare();
    // The subroutines stand above, among and below their callers, in any order.
    let mut parts: Vec<_> = (0..SUBROUTINES + 2).collect();
    while !parts.is_empty() {
        match parts.swap_remove(writer.random.below(parts.len())) {
            index @ ..SUBROUTINES => writer.subroutine(index),
            _ => writer.scope(0, SUBROUTINES),
        }
    }
    for label in (0..LOOSE_LABELS).map(|index| format!(".Lloose{index}:")) {
        if !writer.lines.contains(&label) {
            writer.line(label);
        }
    }
    writer.line("s_endpgm\n.end_gcn_kernel\n");
    writer.lines.join("\n")
}

/// What the reads of a block can get, at worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Verdict {
    Own,
    Missing,
    Foreign,
}

/// The two registers of `s[4:5]`.
fn halves(pair: &str) -> Vec<String> {
    pair.trim_start_matches("s[").trim_end_matches(']').split(':').map(|index| format!("s{index}")).collect()
}

/// Follows every path through plain source, for one register at a time.
fn walk(plain: &str) -> Verdict {
    let lines: Vec<Vec<_>> = plain
        .lines()
        .map(|line| line.split(';').next().unwrap().split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect())
        .collect();
    let labels: HashMap<_, _> =
        lines.iter().enumerate().filter_map(|(at, words)| Some((words.first()?.strip_suffix(':')?, at))).collect();
    let is_read = |words: &[&str]| words.len() == 3 && words[0].ends_with("_cmp_eq_u32");
    let mut registers = HashSet::new();
    for words in &lines {
        match words[..] {
            [_, _, register] if is_read(words) => registers.extend([register.to_owned()]),
            ["s_setpc_b64", link] => registers.extend(halves(link)),
            _ => {}
        }
    }

    assert_eq!(
        lines.iter().filter(|words| is_read(words)).count(),
        plain.lines().filter(|it| it.contains("_cmp_eq")).count()
    );

    let mut verdict = Verdict::Own;
    for register in registers {
        let mut seen = HashSet::new();
        let mut due = vec![(labels["k"], Vec::new(), None)];
        while let Some((at, mut returns, mut value)) = due.pop() {
            if !seen.insert((at, returns.clone(), value)) {
                continue;
            }
            let mut next = at + 1;
            match lines[at][..] {
                ["s_endpgm"] => continue,
                ["s_mov_b32" | "v_mov_b32", to, number] if to == register => value = Some(number),
                [_, number, from] if is_read(&lines[at]) && from == register && value != Some(number) => {
                    verdict = verdict.max(if value.is_none() { Verdict::Missing } else { Verdict::Foreign });
                }
                ["s_branch", label] => next = labels[label],
                ["s_cbranch_scc1", label] => due.push((labels[label], returns.clone(), value)),
                ["s_call_b64", link, label] => {
                    if halves(link).contains(&register) {
                        value = Some(label);
                    }
                    returns.push((next, label));
                    next = labels[label];
                }
                ["s_setpc_b64", link] => {
                    let (back, callee) = returns.pop().unwrap();
                    if halves(link).contains(&register) && value != Some(callee) {
                        verdict = Verdict::Foreign;
                    }
                    next = back;
                }
                _ => {}
            }
            due.push((next, returns, value));
        }
    }
    verdict
}

/// The verdict of the walk, and the assembler's messages if it refuses the block.
fn try_block(source: &str, processor: &str) -> (Verdict, Option<String>) {
    let mut options = AssembleOptions::for_target(processor);
    let refusal = assemble(source, &options).err().map(|error| error.to_string());

    options.allow = vec!["foreign-value".to_owned(), "no-value".to_owned()];
    options.listing = Some(gcn_toolchain::Listing::Encodings);
    let plain = Assembly::new(source, &options, &mut IncludeFolders::new(["."]));
    assert!(plain.object.is_some(), "{source}\n{:#?}", plain.diagnostics);
    (walk(&String::from_utf8(plain.listing).unwrap()), refusal)
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("PROGRAMS").map_or(400, |count| count.parse().unwrap())
}

fn processor_of(seed: u64) -> &'static str {
    ["gfx900", "gfx942", "gfx1100", "gfx1250"][seed as usize % 4]
}

#[test]
fn a_careful_block_is_taken_and_each_read_gets_its_own_value() {
    for seed in seeds() {
        let source = random_block(seed, Style::Careful);
        assert_eq!(try_block(&source, processor_of(seed)), (Verdict::Own, None), "{source}");
    }
}

#[test]
fn any_block_is_refused_if_a_read_can_get_anothers_value_and_taken_if_it_is_sound() {
    let mut counts = HashMap::<_, u64>::new();
    for seed in seeds() {
        let source = random_block(seed, Style::Careless);
        let (verdict, refusal) = try_block(&source, processor_of(seed));
        *counts.entry(verdict).or_default() += 1;
        match verdict {
            Verdict::Own => assert_eq!(refusal, None, "{source}"),
            Verdict::Foreign => assert!(refusal.is_some(), "{source}"),
            // Only the checker's strict rule knows a value that is missing on just some paths.
            Verdict::Missing => assert!(refusal.is_none_or(|text| text.contains("[no-value]")), "{source}"),
        }
    }
    for verdict in [Verdict::Own, Verdict::Foreign] {
        assert!(counts[&verdict] > seeds().end / 5, "{counts:?}");
    }
}
