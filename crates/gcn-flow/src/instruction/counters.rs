//! The counters that a wave can wait for, and the instructions that do so.

use gcn_isa::{Generation, Instruction, Name, Processor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    /// `vmcnt`, later `loadcnt`.
    Load,
    /// `vscnt`, later `storecnt`.
    Store,
    Sample,
    Bvh,
    Export,
    /// `lgkmcnt`, later `dscnt`.
    Lds,
    /// `kmcnt`.
    Scalar,
    /// `xcnt`: addresses that are still being translated.
    Translation,
    /// `asynccnt`: copies between memory and LDS.
    Async,
    Tensor,
    // The fields of `s_waitcnt_depctr`.
    VaVdst,
    VmVsrc,
    SaSdst,
    VaSdst,
    VaVcc,
}

/// Each counter's name up to GFX11, and from GFX12 on.
const NAMES: [(Counter, &str, &str); 15] = [
    (Counter::Load, "vmcnt", "loadcnt"),
    (Counter::Store, "vscnt", "storecnt"),
    (Counter::Sample, "", "samplecnt"),
    (Counter::Bvh, "", "bvhcnt"),
    (Counter::Export, "expcnt", "expcnt"),
    (Counter::Lds, "lgkmcnt", "dscnt"),
    (Counter::Scalar, "", "kmcnt"),
    (Counter::Translation, "", "xcnt"),
    (Counter::Async, "", "asynccnt"),
    (Counter::Tensor, "", "tensorcnt"),
    (Counter::VaVdst, "va_vdst", "va_vdst"),
    (Counter::VmVsrc, "vm_vsrc", "vm_vsrc"),
    (Counter::SaSdst, "sa_sdst", "sa_sdst"),
    (Counter::VaSdst, "va_sdst", "va_sdst"),
    (Counter::VaVcc, "va_vcc", "va_vcc"),
];

impl Counter {
    fn named(name: &str) -> Option<Counter> {
        NAMES.iter().find(|&&(_, old, new)| name == old || name == new).map(|&(counter, ..)| counter)
    }

    pub fn all() -> impl Iterator<Item = Counter> {
        NAMES.into_iter().map(|(counter, ..)| counter)
    }

    /// It is a field of `s_waitcnt_depctr`, and counts no memory operations.
    pub fn is_for_alu(self) -> bool {
        self as u8 >= Counter::VaVdst as u8
    }

    /// The most operations that it can count. The hardware issues no more until one is done.
    pub fn capacity(self, processor: Processor) -> u8 {
        match (self, processor.generation()) {
            (Counter::Export | Counter::Bvh | Counter::VmVsrc, _) => 7,
            (Counter::VaVdst, _) => 15,
            (Counter::Load, generation) if generation <= Generation::Gfx8 => 15,
            (Counter::Lds, generation) if generation <= Generation::Gfx9 => 15,
            (Counter::Scalar, _) => 31,
            _ => 63,
        }
    }
}

/// For each counter, how many operations may still be outstanding after a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Waits([u8; NAMES.len()]);

impl Waits {
    pub const NONE: Waits = Waits([u8::MAX; NAMES.len()]);

    pub fn get(&self, counter: Counter) -> u8 {
        self.0[counter as usize]
    }

    /// For the counter with this number.
    pub fn is_zero(&self, counter: u8) -> bool {
        self.0[usize::from(counter)] == 0
    }

    pub fn require(&mut self, counter: Counter, count: u8) {
        self.0[counter as usize] = self.get(counter).min(count);
    }

    /// The weakest wait that does the work of both.
    pub fn and(self, other: Waits) -> Waits {
        Waits(std::array::from_fn(|index| self.0[index].min(other.0[index])))
    }

    /// The counters that it waits for.
    pub fn iter(self) -> impl Iterator<Item = (Counter, u8)> {
        Counter::all().zip(self.0).filter(|&(_, count)| count != u8::MAX)
    }

    /// Whether instructions of this form can wait.
    pub fn are_possible(instruction: &Instruction) -> bool {
        instruction.mnemonic().starts_with("s_wait") || instruction.field(Name::WaitExp).is_some()
    }

    pub fn of(instruction: &Instruction, processor: Processor) -> Waits {
        let mut waits = Waits::NONE;
        let mut set = |name: &str, count: u64| {
            if let Some(counter) = Counter::named(name) {
                waits.require(counter, count.try_into().unwrap_or(u8::MAX));
            }
        };
        let immediate = instruction.field(Name::Simm16).unwrap_or(0);
        let mnemonic = instruction.mnemonic();
        match mnemonic.strip_prefix("s_waitcnt_").or(mnemonic.strip_prefix("s_wait_")).unwrap_or(mnemonic) {
            "idle" => return Waits([0; NAMES.len()]),
            // GFX12 keeps the old instruction, but waits for everything whatever its operand.
            "s_waitcnt" if processor.generation() >= Generation::Gfx12 => return Waits([0; NAMES.len()]),
            "s_waitcnt" | "depctr" | "alu" => instruction.counters().for_each(|(name, count)| set(name, count)),
            name => match (instruction.field(Name::WaitExp), name.split_once('_')) {
                (Some(count), _) => set("expcnt", count),
                (_, Some((high, low))) => {
                    set(high, immediate >> 8 & 0x3f);
                    set(low, immediate & 0x3f);
                }
                // A register operand can only raise the count, and is taken to be 0.
                _ => set(name, immediate),
            },
        }
        waits
    }

    /// The fewest instructions that wait like this.
    pub fn instructions(mut self, processor: Processor) -> Vec<String> {
        let is_split = processor.generation() >= Generation::Gfx12;
        let mut lines = Vec::new();
        let mut take = |counter: Counter| std::mem::replace(&mut self.0[counter as usize], u8::MAX);
        let (stores, lds) = (take(Counter::Store), if is_split { take(Counter::Lds) } else { u8::MAX });
        let loads = if is_split { take(Counter::Load) } else { u8::MAX };
        let mut apart = [("loadcnt", loads), ("storecnt", stores), ("dscnt", lds)];
        if let Some(other) = apart[..2].iter_mut().find(|other| other.1 != u8::MAX && lds != u8::MAX) {
            lines.push(format!("s_wait_{}_dscnt {:#x}", other.0, u16::from(other.1) << 8 | u16::from(lds)));
            other.1 = u8::MAX;
            apart[2].1 = u8::MAX;
        }
        for (name, count) in apart.into_iter().filter(|&(_, count)| count != u8::MAX) {
            lines.push(if is_split {
                format!("s_wait_{name} {count}")
            } else {
                format!("s_waitcnt_vscnt null, {count}")
            });
        }
        let (mut fields, mut alu_fields) = (String::new(), String::new());
        for (counter, count) in self.iter() {
            let (_, old, new) = NAMES[counter as usize];
            match (counter.is_for_alu(), is_split) {
                (true, _) => alu_fields += &format!(" depctr_{new}({count})"),
                (false, true) => lines.push(format!("s_wait_{new} {count}")),
                (false, false) => fields += &format!(" {old}({count})"),
            }
        }
        let joined = [("s_waitcnt", fields), (if is_split { "s_wait_alu" } else { "s_waitcnt_depctr" }, alu_fields)];
        lines.extend(joined.into_iter().filter(|it| !it.1.is_empty()).map(|(name, fields)| name.to_owned() + &fields));
        lines
    }
}
