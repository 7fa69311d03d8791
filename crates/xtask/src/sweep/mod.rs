//! The differential sweep. A round trip cannot see a mistake that the encoder and the decoder share, so this
//! sends every form of the table, and every opcode whether the table has it or not, through llvm-mc as well.

mod deliberate;
mod opcodes;
mod reference;
mod rows;
mod spellings;
mod vocabulary;

use anyhow::{Result, ensure};
use fastrand::Rng;
use gcn_isa::{Decoder, Encoder, Generation, NoExpressions, Processor, Target, TargetId, WaveSize};
use reference::{Listed, Reference, Release};
use spellings::Line;
use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};
use vocabulary::Vocabulary;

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
    /// 24, or an older release whose spellings must still assemble. By default, the one that each processor is read as.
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
    /// LLVM has this mnemonic on the processor, and the table does not.
    Absent,
    /// We refuse an alias, a named value, a modifier or a shorter line that LLVM takes.
    Spelling,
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

/// Faults are let pass, since their bytes must be LLVM's too.
impl Ours {
    fn list(&self, code: &[u8]) -> Option<(String, usize)> {
        let instruction = Decoder::new(self.0).decode(code).ok()?;
        let mut text = Vec::new();
        instruction.print(&mut text);
        Some((String::from_utf8(text).ok()?, instruction.size()))
    }

    fn assemble(&self, line: &str) -> Result<Vec<u8>, String> {
        let encoded = Encoder::new(self.0).encode_anyway(line.as_bytes(), &mut NoExpressions);
        encoded.map(|encoded| encoded.bytes().to_vec()).map_err(|problem| problem.into_details().message)
    }

    fn try_assemble(&self, line: &str) -> Option<Vec<u8>> {
        Some(Encoder::new(self.0).try_encode_anyway(line.as_bytes(), &mut NoExpressions)?.bytes().to_vec())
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
    line = line.replace("inline(", "invalid(");
    while let Some((before, rest)) = line.split_once("invalid(") {
        line = before.to_owned() + &rest.replacen(')', "", 1);
    }
    line
}

fn mnemonic(line: &str) -> &str {
    line.split(' ').next().unwrap_or_default()
}

fn references(processor: Processor, release: Release) -> Vec<Reference> {
    let default = Target::in_dialect(TargetId::new(processor), release.dialect()).as_in_llvm();
    let other = Target {
        wave_size: if processor.supports(WaveSize::Wave64) { WaveSize::Wave64 } else { WaveSize::Wave32 },
        real_true16: !default.real_true16 && processor.generation() >= Generation::Gfx11,
        ..default
    };
    let targets = if other == default { vec![default] } else { vec![default, other] };
    targets.into_iter().map(|target| Reference { target, release }).collect()
}

pub fn run(options: &Options) -> Result<()> {
    let is_chosen = |processor: &Processor| {
        options.processors.is_empty() || options.processors.iter().any(|id| id.processor == *processor)
    };
    let (mut lines, mut failures) = (0, 0);
    let mut vocabularies = BTreeMap::new();
    let releases = Processor::all().filter(is_chosen).map(|it| (it, options.llvm.map_or(Release::usual(it), Release)));
    let known = releases.filter(|&(processor, release)| release.has(processor));
    for reference in known.flat_map(|(processor, release)| references(processor, release)) {
        let target = reference.target;
        let vocabulary = match vocabularies.entry(reference.release) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(Vocabulary::read(&reference, options.share, &mut Rng::with_seed(options.seed))?)
            }
        };
        let halves = if target.real_true16 { ",true16" } else { "" };
        let name = format!("{},wave{}{halves}", target.processor(), target.wave_size.lanes());
        let (count, findings) = sweep(&reference, vocabulary, options)?;
        for finding in findings {
            let fails = !matches!(finding.difference, Difference::Lenient | Difference::Strict)
                && !deliberate::explains(&Ours(target), &finding);
            failures += usize::from(fails);
            if fails || options.verbose {
                let Finding { difference, line, ours, theirs } = finding;
                println!("{difference:?}{}\t{name}\t{line}\t{ours}\t{theirs}", if fails { "!" } else { "" });
            }
        }
        eprintln!("{name}: {count} lines");
        lines += count;
    }
    ensure!(lines != 0, "that release of LLVM has none of these processors");
    ensure!(
        failures == 0,
        "{failures} of {lines} lines differ from LLVM; the columns end with our result, then LLVM's"
    );
    eprintln!("{lines} lines, with no difference but the deliberate ones");
    Ok(())
}

/// Returns how many distinct lines it compared.
fn sweep(reference: &Reference, vocabulary: &Vocabulary, options: &Options) -> Result<(usize, Vec<Finding>)> {
    let (ours, processor) = (Ours(reference.target), reference.target.processor());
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
    // Each mnemonic, with one of its lines.
    let mut unconfirmed: BTreeMap<_, _> = lines.keys().map(|line| (mnemonic(line).to_owned(), line.clone())).collect();
    if reference.can_disassemble() {
        lines.extend(reference.disassemble(&codes)?.into_iter().map(|(line, code): Listed| (line, Some(code))));
    }
    // LLVM marks its own invalid operands with comments, which only the assembler around the encoder removes.
    lines.retain(|line, _| !line.contains("/*") && !line.is_empty());

    let assembled = reference.assemble(&lines.keys().map(String::as_str).collect::<Vec<_>>())?;
    let (mut findings, mut agreed) = (Vec::new(), Vec::new());
    for ((line, listed_from), theirs) in lines.iter().zip(assembled) {
        let (mine, theirs) = (ours.assemble(line), theirs.ok());
        if mine.is_ok() && mine.as_ref().ok() == theirs.as_ref() {
            agreed.push(line.as_str());
        }
        if mine.is_ok() && theirs.is_some() {
            unconfirmed.remove(mnemonic(line));
        }
        let is_canonical = theirs.is_some() && theirs == *listed_from;
        let (difference, mine) = match (mine, &theirs) {
            (Ok(mine), Some(theirs)) if mine != *theirs => (Difference::Bytes, hex(&mine)),
            (Ok(mine), Some(_)) => match ours.list(&mine).map(|(listing, _)| listing).unwrap_or_default() {
                listing if is_canonical && reference.release == Release::LISTED && listing != *line => {
                    (Difference::Listing, listing)
                }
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
    for line in unconfirmed.into_values().filter(|_| options.share >= 1.0 && reference.release >= Release::LISTED) {
        let (ours, theirs) = (ours.assemble(&line).err().unwrap_or_default(), "no line in common".to_owned());
        findings.push(Finding { difference: Difference::Unknown, line, ours, theirs });
    }
    let lacking = vocabulary.mnemonics.iter().map(String::as_str);
    let lacking: Vec<_> = lacking.filter(|name| gcn_isa::explain(name, Some(ours.0)).is_err()).collect();
    for mnemonic in vocabulary::available(reference, &lacking)? {
        let (ours, theirs) = ("unknown".to_owned(), "an instruction".to_owned());
        findings.push(Finding { difference: Difference::Absent, line: mnemonic.to_owned(), ours, theirs });
    }
    // Spellings are many, and do not depend on the wave size.
    agreed.retain(|_| random.f64() < options.share.sqrt());
    let is_default = ours.0 == Target::in_dialect(ours.0.id, ours.0.dialect).as_in_llvm();
    let respelled = if is_default { respell(reference, vocabulary, agreed, &mut findings)? } else { 0 };
    Ok((lines.len() + respelled, findings))
}

/// Compares other spellings of the shortest agreed line of each form. Returns how many.
fn respell(
    reference: &Reference,
    vocabulary: &Vocabulary,
    mut agreed: Vec<&str>,
    findings: &mut Vec<Finding>,
) -> Result<usize> {
    let (ours, aliases) = (Ours(reference.target), gcn_isa::aliases(reference.target.processor()));
    agreed.retain(|line| !line.contains("::"));
    agreed.sort_by_cached_key(|line| (Line::split(line).form(), line.len()));
    agreed.dedup_by_key(|line| Line::split(line).form());
    // Each line, with the line that it is if LLVM drops the modifier that was added.
    let mut lines: BTreeMap<_, _> = vocabulary.lines_with_names.iter().map(|line| (line.clone(), None)).collect();
    for text in agreed {
        let line = Line::split(text);
        lines.extend(line.modified().into_iter().map(|modified| (modified, Some(text))));
        lines.extend(line.renamed(&aliases).into_iter().chain(line.shortened()).map(|other| (other, None)));
    }
    let assembled = reference.assemble(&lines.keys().map(String::as_str).collect::<Vec<_>>())?;
    for ((line, unmodified), theirs) in lines.iter().zip(assembled) {
        let (difference, mine) = match (ours.try_assemble(line), &theirs) {
            (Some(mine), Ok(theirs)) if mine != *theirs => (Difference::Bytes, hex(&mine)),
            (Some(mine), Err(_)) => (Difference::Lenient, hex(&mine)),
            (None, Ok(theirs)) => {
                let is_dropped = unmodified.is_some_and(|text| {
                    let bare = Line::split(text).bare();
                    [text, &bare, &line.replace("1]", "0]")]
                        .iter()
                        .any(|line| ours.try_assemble(line).as_ref() == Some(theirs))
                });
                let message = ours.assemble(line).err().unwrap_or_default();
                (if is_dropped { Difference::Strict } else { Difference::Spelling }, message)
            }
            _ => continue,
        };
        let theirs = theirs.map_or_else(|why| why, |code| hex(&code));
        findings.push(Finding { difference, line: line.clone(), ours: mine, theirs });
    }
    Ok(lines.len())
}
