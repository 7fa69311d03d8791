//! Batches of single instructions through llvm-mc.

use anyhow::{Context, Result, ensure};
use gcn_isa::{Generation, Target, WaveSize};
use std::fmt::Write;
use std::process::Command;

/// llvm-mc crashes on some input. A batch is halved until that input stands alone, so small batches lose less.
const BATCH: usize = 8192;

const CURRENT_RELEASE: u8 = 22;

pub struct Reference {
    target: Target,
    release: u8,
}

/// The text of an instruction, and its bytes.
pub type Listed = (String, Vec<u8>);

struct Output {
    text: String,
    messages: String,
}

impl Reference {
    pub fn new(target: Target, release: Option<u8>) -> Reference {
        let was_dropped = matches!(target.processor().name(), "gfx940" | "gfx941");
        Reference { target, release: release.unwrap_or(if was_dropped { 19 } else { CURRENT_RELEASE }) }
    }

    pub fn is_current(&self) -> bool {
        self.release == CURRENT_RELEASE
    }

    pub fn can_disassemble(&self) -> bool {
        self.target.processor().generation() >= Generation::Gfx8
    }

    /// `None` if it crashed.
    fn run(&self, mode: &str, input: &str) -> Result<Option<Output>> {
        let program = format!("llvm-mc-{}", self.release);
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, input)?;
        let wave = if self.target.wave_size == WaveSize::Wave32 { 32 } else { 64 };
        let output = Command::new(&program)
            .args([mode, "--triple=amdgcn-amd-amdhsa", "--show-encoding"])
            .arg(format!("--mcpu={}", self.target.processor()))
            .arg(format!("--mattr=+wavefrontsize{wave},{}real-true16", if self.target.real_true16 { '+' } else { '-' }))
            .arg(file.path())
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .output()
            .with_context(|| format!("cannot run {program}"))?;
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        let messages = String::from_utf8_lossy(&output.stderr).replace(&*file.path().to_string_lossy(), "");
        Ok(matches!(output.status.code(), Some(0 | 1)).then_some(Output { text, messages }))
    }

    /// For each line its bytes, unless it is refused.
    pub fn assemble(&self, lines: &[&str]) -> Result<Vec<Option<Vec<u8>>>> {
        in_batches(lines, &[None], &|lines| {
            // After an error, the parser may skip the next line, and may write the refused one all the same.
            let source: String =
                lines.iter().enumerate().map(|(index, line)| format!("{line}\n\n.long {index}\n")).collect();
            let Some(output) = self.run("--assemble", &source)? else { return Ok(None) };
            let mut codes: Vec<_> =
                output.text.split(".long").map(|part| Some(part.lines().find_map(parse_line)?.1)).collect();
            codes.pop();
            ensure!(codes.len() == lines.len(), "llvm-mc skipped a line: {}", output.messages);
            let errors = output.messages.lines().filter(|line| line.contains(": error:"));
            for number in errors.filter_map(|line| line.split(':').nth(1)?.parse::<usize>().ok()) {
                codes[(number - 1) / 3] = None;
            }
            Ok(Some(codes))
        })
    }

    /// The instructions that it finds in these pieces of code, each with the bytes that it would write for it.
    pub fn disassemble(&self, codes: &[Vec<u8>]) -> Result<Vec<Listed>> {
        let listed = in_batches(codes, &[], &|codes| {
            let mut input = String::new();
            for code in codes {
                writeln!(input, "{code:?}")?;
            }
            Ok(self.run("--disassemble", &input)?.map(|output| output.text.lines().filter_map(parse_line).collect()))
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
