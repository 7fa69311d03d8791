//! Batches of single instructions through llvm-mc.

use anyhow::{Context, Result, ensure};
use gcn_isa::{Dialect, Feature, Generation, Processor, Target, WaveSize};
use goblin::elf::Elf;
use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;

/// llvm-mc crashes on some input. A batch is halved until that input stands alone, so small batches lose less.
const BATCH: usize = 8192;

/// LLVM 24 has no llvm-mc yet. This stands in for it, with no disassembler and only objects as output.
const LLVM_24_MC: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tools/reference/llvm_24_mc.py");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub u8);

impl Release {
    pub const LISTED: Release = Release(22);
    pub const NEWEST: Release = Release(24);

    /// The release that a source for the processor is read as.
    pub fn usual(processor: Processor) -> Release {
        match () {
            _ if processor.has(Feature::Withdrawn) => Release(19),
            _ if processor.has(Feature::AfterLlvm22) => Release::NEWEST,
            _ => Release::LISTED,
        }
    }

    pub fn has(self, processor: Processor) -> bool {
        if processor.has(Feature::Withdrawn) {
            self <= Release(19)
        } else {
            self == Release::NEWEST || !processor.has(Feature::AfterLlvm22)
        }
    }

    pub fn dialect(self) -> Dialect {
        if self == Release::NEWEST { Dialect::Llvm24 } else { Dialect::Llvm22 }
    }

    fn program(self) -> String {
        if self == Release::NEWEST { LLVM_24_MC.to_owned() } else { format!("llvm-mc-{}", self.0) }
    }

    /// The shared library that holds its assembler.
    pub fn library(self) -> Result<PathBuf> {
        let output = match self {
            Release::NEWEST => Command::new(LLVM_24_MC).arg("--print-library").output()?,
            _ => Command::new("sh").args(["-c", r#"ldd "$(command -v "$0")""#, &self.program()]).output()?,
        };
        let text = String::from_utf8_lossy(&output.stdout);
        let is_library = |word: &&str| word.starts_with('/') && (word.contains("LLVM") || word.contains("triton"));
        let path = text.split_whitespace().find(is_library);
        Ok(path.with_context(|| format!("cannot find the library of LLVM {}", self.0))?.into())
    }
}

pub struct Reference {
    pub target: Target,
    pub release: Release,
}

/// The text of an instruction, and its bytes.
pub type Listed = (String, Vec<u8>);

/// The bytes of a line, or LLVM's reason for giving none.
pub type Verdict = Result<Vec<u8>, String>;

/// LLVM read an operand that it does not know as a symbol.
const AWAITS_SYMBOL: &str = "awaits a symbol";

struct Output {
    written: Vec<u8>,
    messages: String,
}

impl Output {
    fn text(&self) -> String {
        String::from_utf8_lossy(&self.written).into_owned()
    }

    /// Each message of an error, with the number of the case that `numbered` put on its line.
    fn errors(&self) -> impl Iterator<Item = (usize, &str)> {
        self.messages.lines().filter_map(|line| {
            let (place, message) = line.split_once(": error: ")?;
            Some(((place.split(':').nth(1)?.parse::<usize>().ok()?.checked_sub(1)?) / 3, message))
        })
    }
}

/// After an error, the parser may skip the next line, and may write the refused one all the same.
fn numbered<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.enumerate().map(|(index, line)| format!("{line}\n\nend{index}:\n")).collect()
}

impl Reference {
    pub fn can_disassemble(&self) -> bool {
        self.target.processor().generation() >= Generation::Gfx8 && self.release != Release::NEWEST
    }

    /// `None` if it crashed.
    fn run(&self, flags: &[&str], input: &str) -> Result<Option<Output>> {
        let program = self.release.program();
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, input)?;
        // LLVM writes a message in many small pieces, which is slow through a pipe.
        let log = tempfile::NamedTempFile::new()?;
        let wave = if self.target.wave_size == WaveSize::Wave32 { 32 } else { 64 };
        let output = Command::new(&program)
            .args(flags)
            .args((self.release != Release::NEWEST).then_some("--triple=amdgcn-amd-amdhsa"))
            .arg(format!("--mcpu={}", self.target.processor()))
            .arg(format!("--mattr=+wavefrontsize{wave},{}real-true16", if self.target.real_true16 { '+' } else { '-' }))
            .arg(file.path())
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .stderr(log.reopen()?)
            .output()
            .with_context(|| format!("cannot run {program}"))?;
        let messages = String::from_utf8_lossy(&std::fs::read(log)?).replace(&*file.path().to_string_lossy(), "");
        let is_about_input = messages.contains("error: ") || messages.contains("warning: ");
        ensure!(output.status.code() != Some(1) || is_about_input, "{program} failed: {messages}");
        Ok(matches!(output.status.code(), Some(0 | 1)).then_some(Output { written: output.stdout, messages }))
    }

    pub fn assemble(&self, lines: &[&str]) -> Result<Vec<Verdict>> {
        in_batches(lines, &[Err("crashes".to_owned())], &|lines| match self.release {
            Release::NEWEST => self.assemble_to_object(lines),
            _ => self.assemble_to_text(lines),
        })
    }

    fn assemble_to_text(&self, lines: &[&str]) -> Result<Option<Vec<Verdict>>> {
        let Some(output) = self.run(&["--show-encoding"], &numbered(lines.iter().copied()))? else { return Ok(None) };
        let code = |part: &str| part.lines().find_map(parse_line).map(|(_, code)| code).filter(|code| !code.is_empty());
        let text = output.text();
        let mut verdicts: Vec<_> = text.split("\nend").map(|part| code(part).ok_or(AWAITS_SYMBOL.to_owned())).collect();
        verdicts.pop();
        if verdicts.len() != lines.len() {
            return Ok(None);
        }
        output.errors().for_each(|(index, message)| verdicts[index] = Err(message.to_owned()));
        Ok(Some(verdicts))
    }

    /// One error leaves no object, so the refused lines are found first and then left out.
    fn assemble_to_object(&self, lines: &[&str]) -> Result<Option<Vec<Verdict>>> {
        let mut verdicts: Vec<Verdict> = vec![Ok(Vec::new()); lines.len()];
        let object = loop {
            let kept = lines.iter().zip(&verdicts).map(|(line, verdict)| if verdict.is_ok() { *line } else { "" });
            let Some(output) = self.run(&[], &numbered(kept))? else { return Ok(None) };
            if !output.written.is_empty() {
                break output.written;
            } else if output.errors().all(|(index, _)| verdicts[index].is_err()) {
                return Ok(None);
            }
            output.errors().for_each(|(index, message)| verdicts[index] = Err(message.to_owned()));
        };
        let elf = Elf::parse(&object)?;
        let text = elf.section_headers.iter().find(|section| section.is_executable()).context("no code")?;
        let mut ends = vec![0; lines.len()];
        for symbol in &elf.syms {
            if let Some(index) = elf.strtab.get_at(symbol.st_name).and_then(|name| name.strip_prefix("end")) {
                ends[index.parse::<usize>()?] = symbol.st_value as usize;
            }
        }
        for relocation in elf.shdr_relocs.iter().flat_map(|(_, relocations)| relocations) {
            verdicts[ends.partition_point(|&end| end as u64 <= relocation.r_offset)] = Err(AWAITS_SYMBOL.to_owned());
        }
        let (code, mut start) = (&object[text.sh_offset as usize..], 0);
        for (verdict, end) in verdicts.iter_mut().zip(ends) {
            verdict.iter_mut().for_each(|bytes| bytes.extend(&code[start..end]));
            start = end;
        }
        Ok(Some(verdicts))
    }

    /// The instructions that it finds in these pieces of code, each with the bytes that it would write for it.
    pub fn disassemble(&self, codes: &[Vec<u8>]) -> Result<Vec<Listed>> {
        let listed = in_batches(codes, &[], &|codes| {
            let mut input = String::new();
            for code in codes {
                writeln!(input, "{code:?}")?;
            }
            let output = self.run(&["--disassemble", "--show-encoding"], &input)?;
            Ok(output.map(|output| output.text().lines().filter_map(parse_line).collect()))
        })?;
        ensure!(!listed.is_empty(), "llvm-mc listed nothing for {}", self.target.processor());
        Ok(listed)
    }
}

type Attempt<'a, In, Out> = &'a dyn Fn(&[In]) -> Result<Option<Vec<Out>>>;

/// `lost` stands for the result of an input on which `attempt` fails.
fn in_batches<In, Out: Clone>(inputs: &[In], lost: &[Out], attempt: Attempt<In, Out>) -> Result<Vec<Out>> {
    if inputs.len() <= BATCH
        && let Some(outputs) = attempt(inputs)?
    {
        return Ok(outputs);
    } else if inputs.len() <= 1 {
        return Ok(lost.to_vec());
    }
    let (first, second) = inputs.split_at(inputs.len() / 2);
    let mut outputs = in_batches(first, lost, attempt)?;
    outputs.append(&mut in_batches(second, lost, attempt)?);
    Ok(outputs)
}

/// `s_nop 0   ; encoding: [0x00,0x00,0x80,0xbf]`. A byte that waits for a symbol leaves the code empty.
fn parse_line(line: &str) -> Option<Listed> {
    let (text, bytes) = line.split_once("; encoding: [")?;
    let byte = |byte: &str| u8::from_str_radix(byte.strip_prefix("0x")?, 16).ok();
    let code: Option<_> = bytes.trim_end_matches(']').split(',').map(byte).collect();
    Some((text.split_whitespace().collect::<Vec<_>>().join(" "), code.unwrap_or_default()))
}
