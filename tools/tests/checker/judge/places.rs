//! Code as its instructions, each with the padding in front of it.

use super::llvm::{FIRST_INSTRUCTION, MachineProgram, is_label};
use super::traces::Trace;
use gcn_isa::{Counter, Decoder, Encoder, Instruction, NoExpressions, Target, Waits};

const IDLE_VALU: &str = "$vgpr99 = V_MOV_B32_e32 $vgpr99, implicit $exec";

/// What LLVM or gcn inserts besides waits and no-ops, with its machine IR.
const FILLERS: [(&str, &str); 4] = [
    ("s_mov_b64 vcc, vcc", "$vcc = S_MOV_B64 $vcc"),
    ("s_mov_b32 null, 0", "$sgpr_null = S_MOV_B32 0"),
    ("v_cmp_eq_u32_e64 null, 0, 0", IDLE_VALU),
    ("s_dcache_wb", "S_DCACHE_WB"),
];

/// The operands through which an instruction waits by itself, with the value that does not.
const OWN_WAITS: [(&str, Counter, u8); 4] = [
    ("wait_vdst:", Counter::VaVdst, 15),
    ("wait_va_vdst:", Counter::VaVdst, 15),
    ("wait_vm_vsrc:", Counter::VmVsrc, 1),
    ("wait_exp:", Counter::Export, 7),
];

#[derive(Clone)]
pub struct Place {
    /// The labels in front of it.
    pub labels: Vec<String>,
    pub padding: Vec<String>,
    pub instruction: String,
}

/// How one place has less padding than another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    Wait(Counter),
    WaitStates,
    VectorNops,
    Filler,
}

pub fn decode(line: &str, target: Target) -> Instruction {
    let encoded = Encoder::new(target).encode(line.as_bytes(), &mut NoExpressions);
    let encoded = encoded.unwrap_or_else(|problem| panic!("{line}: {problem:?}"));
    Decoder::new(target).decode(encoded.bytes()).unwrap()
}

fn is_filler(line: &str) -> bool {
    // LLVM's way to reach the VALU.
    let moves_to_itself =
        line.strip_prefix("v_mov_b32_e32 ").and_then(|it| it.split_once(", ")).is_some_and(|it| it.0 == it.1);
    moves_to_itself || FILLERS.iter().any(|filler| filler.0 == line)
}

/// What LLVM puts at the entry, and the places after it. `s_clause` and `s_delay_alu` stay out.
pub fn split(lines: &[String]) -> (Vec<String>, Vec<Place>) {
    let start = lines.iter().position(|line| line == FIRST_INSTRUCTION).unwrap() + 1;
    let (mut labels, mut padding, mut places) = (Vec::new(), Vec::new(), Vec::new());
    for line in &lines[start..] {
        if is_label(line) {
            labels.push(line.clone());
        } else if crate::is_padding(line) || is_filler(line) {
            padding.push(line.clone());
        } else if !line.starts_with("s_clause") && !line.starts_with("s_delay_alu") {
            let (labels, padding) = (std::mem::take(&mut labels), std::mem::take(&mut padding));
            places.push(Place { labels, padding, instruction: line.clone() });
        }
    }
    (lines[..start].to_vec(), places)
}

impl Place {
    /// Its labels and its instruction, which no longer waits by itself.
    pub fn stripped(&self) -> Vec<String> {
        let without_wait = |word: &str| match OWN_WAITS.iter().find(|it| word.starts_with(it.0)) {
            Some((name, _, none)) => format!("{name}{none}"),
            None => word.to_owned(),
        };
        let words: Vec<_> = self.instruction.split(' ').map(without_wait).collect();
        [self.labels.clone(), vec![words.join(" ")]].concat()
    }

    pub fn waits(&self, target: Target) -> Waits {
        let mut waits = Waits::NONE;
        for line in self.padding.iter().filter(|line| line.starts_with("s_wait")) {
            waits = waits.and(decode(line, target).waits());
        }
        for word in self.instruction.split(' ') {
            for (name, counter, none) in OWN_WAITS {
                match word.strip_prefix(name).map(|count| count.parse().unwrap()) {
                    Some(count) if count < none => waits.require(counter, count),
                    _ => {}
                }
            }
        }
        waits
    }

    fn wait_states(&self) -> u32 {
        let length = |line: &String| 1 + line.strip_prefix("s_nop ").map_or(0, |count| count.parse().unwrap());
        self.padding.iter().map(length).sum()
    }

    fn count(&self, is_counted: impl Fn(&str) -> bool) -> usize {
        self.padding.iter().filter(|line| is_counted(line)).count()
    }

    /// What it lacks of the padding that `other` has.
    pub fn shortfalls(&self, other: &Place, target: Target) -> Vec<Shortfall> {
        let mut shortfalls = Vec::new();
        if other.padding.is_empty() && !other.instruction.contains("wait_") {
            return shortfalls;
        }
        let own_waits = self.waits(target);
        for (counter, count) in other.waits(target).iter() {
            if own_waits.get(counter) > count && count < counter.capacity(target.processor()) {
                shortfalls.push(Shortfall::Wait(counter));
            }
        }
        if other.count(|line| line.starts_with("s_nop")) > 0 && self.wait_states() < other.wait_states() {
            shortfalls.push(Shortfall::WaitStates);
        }
        let is_valu = |line: &str| line.starts_with("v_");
        if other.count(|line| line == "v_nop") > 0 && self.count(is_valu) < other.count(is_valu) {
            shortfalls.push(Shortfall::VectorNops);
        }
        if self.count(is_filler) < other.count(is_filler) {
            shortfalls.push(Shortfall::Filler);
        }
        shortfalls
    }
}

fn machine_ir(padding: &str, target: Target) -> String {
    if let Some((_, filler)) = FILLERS.iter().find(|filler| filler.0 == padding) {
        return (*filler).to_owned();
    }
    let encoded = Encoder::new(target).encode(padding.as_bytes(), &mut NoExpressions).unwrap();
    let count = u16::from_le_bytes([encoded.bytes()[0], encoded.bytes()[1]]);
    match decode(padding, target).mnemonic() {
        "v_nop" => "V_NOP_e32 implicit $exec".to_owned(),
        "s_wait_idle" => "S_WAIT_IDLE".to_owned(),
        "v_mov_b32" => IDLE_VALU.to_owned(),
        // Without an access of its own, LLVM would take it for an atomic one.
        "s_waitcnt_vscnt" => format!("S_WAITCNT_VSCNT $sgpr_null, {count} :: (load store (s32), addrspace 1)"),
        "s_wait_alu" => format!("S_WAITCNT_DEPCTR {count}"),
        name @ ("s_wait_asynccnt" | "s_wait_tensorcnt") => {
            let counter = name.trim_start_matches("s_wait_");
            format!("{} {count}, implicit-def ${counter}, implicit ${counter}", name.to_uppercase())
        }
        name => format!("{} {count}", name.to_uppercase()),
    }
}

/// The instructions with the padding of the places that they stand for.
pub fn weave(trace: &Trace, places: &[Place], target: Target) -> MachineProgram {
    let mut origins = trace.origins.iter();
    let mut woven = Vec::new();
    for line in &trace.lines {
        if !is_label(line)
            && let Some(&origin) = origins.next()
        {
            woven.extend(places[origin].padding.iter().map(|padding| machine_ir(padding, target)));
        }
        woven.push(line.clone());
    }
    woven
}
