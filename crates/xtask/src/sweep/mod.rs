//! The differential sweep. A round trip cannot see a mistake that the encoder and the decoder share, so this
//! sends every form of the table, and every opcode whether the table has it or not, through llvm-mc as well.

mod deliberate;
mod opcodes;
mod reference;
mod rows;

use anyhow::{Result, ensure};
use fastrand::Rng;
use gcn_isa::{Decoder, Encoder, Generation, NoExpressions, Processor, Target, TargetId, WaveSize};
use reference::{Listed, Reference};
use std::collections::{BTreeMap, BTreeSet};

#[derive(clap::Args)]
pub struct Options {
    /// All of them, if none is named
    processors: Vec<TargetId>,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many sets of operands each form gets
    #[arg(long, default_value_t = 4)]
    variations: usize,
    /// The share of all cases to try, from 0 to 1
    #[arg(long, default_value_t = 1.0)]
    share: f64,
    /// An older release, whose spellings must still assemble. It must know the processors.
    #[arg(long, value_name = "RELEASE")]
    llvm: Option<u8>,
    /// Also print the differences that are no failure
    #[arg(long)]
    verbose: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Difference {
    /// Both accept a line, and its bytes differ.
    Bytes,
    /// We refuse a line that LLVM lists and assembles.
    Missing,
    /// We list the bytes of such a line as something else.
    Listing,
    /// No line with this mnemonic of ours is accepted by both.
    Unknown,
    /// No failure: we accept a line that LLVM refuses.
    Lenient,
    /// No failure: we refuse a line that LLVM accepts, and never lists.
    Strict,
}

struct Finding {
    difference: Difference,
    line: String,
    ours: String,
    theirs: String,
}

struct Ours(Target);

impl Ours {
    fn list(&self, code: &[u8]) -> Option<(String, usize)> {
        let instruction = Decoder::new(self.0).decode(code).ok()?;
        let mut text = Vec::new();
        instruction.print(&mut text);
        Some((String::from_utf8(text).ok()?, instruction.size()))
    }

    fn assemble(&self, line: &str) -> Result<Vec<u8>, String> {
        let encoded = Encoder::new(self.0).encode(line.as_bytes(), &mut NoExpressions);
        encoded.map(|encoded| encoded.bytes().to_vec()).map_err(|problem| problem.into_details().message)
    }
}

/// An instruction takes its literal, or more addresses, from the words after its own.
fn with_literal(bits: u128, words: u8, literal: u64) -> Vec<u8> {
    let narrow = [literal & 0xffff, literal & 0xffff_ffff, literal >> 32 << 32, literal][literal as usize >> 8 & 3];
    let mut code = bits.to_le_bytes()[..usize::from(words) * 4].to_vec();
    code.extend(narrow.to_le_bytes());
    code.resize(20, 0);
    code
}

fn hex(code: &[u8]) -> String {
    code.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A listing without our marks, which makes it a line that either assembler may or may not take.
fn unmarked(listing: &str) -> String {
    let mut line = listing.split(" stray_bits:").next().unwrap_or_default().replace("_e96 ", " ");
    while let Some((before, rest)) = line.split_once("invalid(") {
        line = before.to_owned() + &rest.replacen(')', "", 1);
    }
    line
}

fn mnemonic(line: &str) -> &str {
    line.split(' ').next().unwrap_or_default()
}

fn targets(processor: Processor) -> Vec<Target> {
    let default = Target::new(TargetId::new(processor));
    let other = Target {
        wave_size: if processor.supports(WaveSize::Wave64) { WaveSize::Wave64 } else { WaveSize::Wave32 },
        real_true16: !default.real_true16 && processor.generation() >= Generation::Gfx11,
        ..default
    };
    if other == default { vec![default] } else { vec![default, other] }
}

pub fn run(options: &Options) -> Result<()> {
    let is_chosen = |processor: &Processor| {
        options.processors.is_empty() || options.processors.iter().any(|id| id.processor == *processor)
    };
    let (mut lines, mut failures) = (0, 0);
    for target in Processor::all().filter(is_chosen).flat_map(targets) {
        let halves = if target.real_true16 { ",true16" } else { "" };
        let name = format!("{},wave{}{halves}", target.processor(), target.wave_size.lanes());
        let (count, findings) = sweep(target, options)?;
        for finding in findings {
            let fails = !matches!(finding.difference, Difference::Lenient | Difference::Strict)
                && !deliberate::explains(target, &finding);
            failures += usize::from(fails);
            if fails || options.verbose {
                let Finding { difference, line, ours, theirs } = finding;
                println!("{difference:?}{}\t{name}\t{line}\t{ours}\t{theirs}", if fails { "!" } else { "" });
            }
        }
        eprintln!("{name}: {count} lines");
        lines += count;
    }
    ensure!(
        failures == 0,
        "{failures} of {lines} lines differ from LLVM; the columns end with our result, then LLVM's"
    );
    eprintln!("{lines} lines, with no difference but the deliberate ones");
    Ok(())
}

/// Returns how many distinct lines it compared.
fn sweep(target: Target, options: &Options) -> Result<(usize, Vec<Finding>)> {
    let (ours, reference, processor) = (Ours(target), Reference::new(target, options.llvm), target.processor());
    let mut random = Rng::with_seed(options.seed << 8 | u64::from(processor.number()));
    let mut codes = Vec::new();
    for template in gcn_isa::templates(processor) {
        if random.f64() < options.share {
            codes.extend((0..options.variations).map(|_| rows::vary(&ours, &template, &mut random)));
        }
    }
    // These crash LLVM's disassembler, and each crash costs a search. The opcodes below have every operand number.
    codes.retain(|code| ours.list(code).is_some_and(|(listing, _)| !listing.contains("_sel:invalid")));
    let opcodes = opcodes::all(processor.generation()).filter(|_| random.f64() < options.share);
    codes.extend(opcodes.map(|bits| with_literal(bits, 4, 0)));

    // Each line, with the bytes that LLVM listed as it.
    let mut lines = BTreeMap::new();
    for code in &mut codes {
        if let Some((listing, size)) = ours.list(code) {
            lines.insert(unmarked(&listing), None);
            code.truncate(size);
        }
    }
    let mut unconfirmed: BTreeSet<_> = lines.keys().map(|line| mnemonic(line).to_owned()).collect();
    if reference.can_disassemble() {
        lines.extend(reference.disassemble(&codes)?.into_iter().map(|(line, code): Listed| (line, Some(code))));
    }
    // LLVM marks its own invalid operands with comments, which only the assembler around the encoder removes.
    lines.retain(|line, _| !line.contains("/*") && !line.is_empty());

    let assembled = reference.assemble(&lines.keys().map(String::as_str).collect::<Vec<_>>())?;
    let mut findings = Vec::new();
    for ((line, listed_from), theirs) in lines.iter().zip(assembled) {
        // Empty code waits for a symbol: LLVM read an operand that it does not know as one.
        let theirs = theirs.filter(|code| !code.is_empty());
        let mine = ours.assemble(line);
        if mine.is_ok() && theirs.is_some() {
            unconfirmed.remove(mnemonic(line));
        }
        let is_canonical = theirs.is_some() && theirs == *listed_from;
        let (difference, mine) = match (mine, &theirs) {
            (Ok(mine), Some(theirs)) if mine != *theirs => (Difference::Bytes, hex(&mine)),
            (Ok(mine), Some(_)) => match ours.list(&mine).map(|(listing, _)| listing).unwrap_or_default() {
                listing if is_canonical && reference.is_current() && listing != *line => (Difference::Listing, listing),
                _ => continue,
            },
            (Ok(mine), None) => (Difference::Lenient, hex(&mine)),
            (Err(message), Some(_)) => (if is_canonical { Difference::Missing } else { Difference::Strict }, message),
            (Err(_), None) => continue,
        };
        findings.push(Finding { difference, line: line.clone(), ours: mine, theirs: hex(&theirs.unwrap_or_default()) });
    }
    // LLVM may have listed a line for bytes with stray bits, and list the line's own bytes otherwise.
    let needs_listing = |finding: &Finding| matches!(finding.difference, Difference::Listing | Difference::Missing);
    let codes: Vec<_> =
        findings.iter().filter(|it| needs_listing(it)).filter_map(|it| lines[&it.line].clone()).collect();
    if !codes.is_empty() {
        let listed: BTreeSet<_> = reference.disassemble(&codes)?.into_iter().map(|(line, _)| line).collect();
        findings.retain(|finding| !needs_listing(finding) || listed.contains(&finding.line));
    }
    // A small share gives a mnemonic too few lines to judge it by.
    for mnemonic in unconfirmed.into_iter().filter(|_| options.share >= 1.0 && reference.is_current()) {
        let (ours, theirs) = ("listed".to_owned(), "no line in common".to_owned());
        findings.push(Finding { difference: Difference::Unknown, line: mnemonic, ours, theirs });
    }
    Ok((lines.len(), findings))
}
