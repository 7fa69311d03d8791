//! Reads `testdata/checker/members.txt`: instructions in machine IR whose registers can be chosen.

use super::llvm::Judge;
use crate::support::testdata;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    Scalar,
    Vector,
    Accumulator,
}

/// The registers of an operand, or of several that are tied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub file: File,
    pub first: u32,
    pub count: u32,
}

enum Word {
    Text(String),
    /// A position in [`Member::slots`], and the suffix for a half.
    Registers(usize, &'static str),
}

pub struct Member {
    /// With the registers that the list gives them.
    pub slots: Vec<Slot>,
    /// The halves of a dual instruction need their registers in certain banks, and gfx90a wants even ones for some.
    pub keeps_banks: bool,
    words: Vec<Word>,
    memory: String,
}

/// The members that this judge knows on its processor.
pub fn of(judge: &Judge) -> Vec<Member> {
    let list = std::fs::read_to_string(testdata("checker/members.txt")).unwrap();
    let mut members = Vec::new();
    for group in list.split("\n[").skip(1) {
        let (heading, lines) = group.split_once("]\n").unwrap();
        let (versions, targets) = heading.split_once(": ").unwrap_or(("22 24", heading));
        if versions.contains(&(judge.version as u8).to_string())
            && targets.split_whitespace().any(|it| it == judge.name)
        {
            members.extend(lines.lines().filter(|line| !line.is_empty()).map(Member::parse));
        }
    }
    assert!(!members.is_empty(), "{judge}");
    members
}

impl Slot {
    fn parse(word: &str) -> Option<(Slot, &'static str)> {
        let (name, half) = match word.split_once('.') {
            Some((name, "l")) => (name, "_lo16"),
            Some((name, _)) => (name, "_hi16"),
            None => (word, ""),
        };
        let (letter, numbers) = name.split_at_checked(1)?;
        let file = match letter {
            "s" => File::Scalar,
            "v" => File::Vector,
            "a" => File::Accumulator,
            _ => return None,
        };
        let numbers = numbers.trim_matches(['[', ']']);
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
        Some((Slot { file, first, count: last + 1 - first }, half))
    }

    fn name(self, first: u32) -> String {
        let file = match self.file {
            File::Scalar => "sgpr",
            File::Vector => "vgpr",
            File::Accumulator => "agpr",
        };
        let names: Vec<_> = (first..first + self.count).map(|number| format!("{file}{number}")).collect();
        names.join("_")
    }
}

/// `load 1 store 3` as the operands that say so, for those address spaces.
fn memory_operands(accesses: &str, is_scalar: bool) -> String {
    // Otherwise LLVM takes every store for one to the address of a scalar access, and orders the two.
    let flags = if is_scalar { "invariant " } else { "" };
    let words: Vec<_> = accesses.split_whitespace().collect();
    let operand = |pair: &[&str]| {
        let access = match pair[0] {
            "update" => "load store",
            "atomic" => "load store syncscope(\"singlethread-one-as\") monotonic",
            plain => plain,
        };
        format!("({flags}{access} (s32), addrspace {})", pair[1])
    };
    let operands: Vec<_> = words.chunks(2).map(operand).collect();
    if operands.is_empty() { String::new() } else { format!(" :: {}", operands.join(", ")) }
}

impl Member {
    fn parse(line: &str) -> Member {
        let (instruction, accesses) = line.split_once(" :: ").unwrap_or((line, ""));
        let (mut slots, mut words) = (Vec::new(), Vec::new());
        for piece in instruction.split_inclusive([' ', ',']) {
            let word = piece.trim_end_matches([' ', ',']);
            if let Some((slot, half)) = Slot::parse(word) {
                if !slots.contains(&slot) {
                    slots.push(slot);
                }
                words.push(Word::Registers(slots.iter().position(|it| *it == slot).unwrap(), half));
            } else {
                words.push(Word::Text(word.replace('<', "implicit $").replace('>', "implicit-def $")));
            }
            words.push(Word::Text(piece[word.len()..].to_owned()));
        }
        let is_scalar = instruction.split(' ').any(|word| word.starts_with("S_"));
        let memory = memory_operands(accesses, is_scalar);
        Member {
            slots,
            keeps_banks: ["V_DUAL_", "_gfx90a ", "DS_GWS_"].iter().any(|it| line.contains(it)),
            words,
            memory,
        }
    }

    /// What the first register of a slot must leave when divided by 4.
    pub fn bank(&self, slot: usize) -> u32 {
        if self.keeps_banks { self.slots[slot].first % 4 } else { 0 }
    }

    /// With each slot starting at the register that `firsts` gives.
    pub fn text(&self, firsts: &[u32]) -> String {
        let mut text = String::new();
        for word in &self.words {
            match word {
                Word::Text(word) => text += word,
                Word::Registers(slot, half) => text += &format!("${}{half}", self.slots[*slot].name(firsts[*slot])),
            }
        }
        text + &self.memory
    }

    /// With the registers that the list gives it.
    pub fn as_listed(&self) -> String {
        self.text(&Vec::from_iter(self.slots.iter().map(|slot| slot.first)))
    }
}
