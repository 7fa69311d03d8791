//! The counters that a wave can wait for, and the instructions that do so.

use gcn_isa::{Generation, Instruction, Name, Processor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counter {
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
    // The fields of `s_waitcnt_depctr`.
    VaVdst,
    VmVsrc,
    SaSdst,
    VaSdst,
    VaVcc,
}

/// Each counter's name up to GFX11, and from GFX12 on.
const NAMES: [(Counter, &str, &str); 13] = [
    (Counter::Load, "vmcnt", "loadcnt"),
    (Counter::Store, "vscnt", "storecnt"),
    (Counter::Sample, "", "samplecnt"),
    (Counter::Bvh, "", "bvhcnt"),
    (Counter::Export, "expcnt", "expcnt"),
    (Counter::Lds, "lgkmcnt", "dscnt"),
    (Counter::Scalar, "", "kmcnt"),
    (Counter::Translation, "", "xcnt"),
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

    /// The most operations that it can count. The hardware issues no more until one is done.
    pub fn capacity(self, processor: Processor) -> u8 {
        match (self, processor.generation()) {
            (Counter::Export | Counter::Bvh, _) => 7,
            (Counter::Load, generation) if generation <= Generation::Gfx8 => 15,
            (Counter::Lds, generation) if generation <= Generation::Gfx9 => 15,
            (Counter::Scalar, _) => 31,
            _ => 63,
        }
    }
}

/// For each counter, how many operations may still be outstanding after a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Waits([u8; NAMES.len()]);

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

    /// The instructions that wait like this for memory operations.
    pub fn instructions(&self, processor: Processor) -> Vec<String> {
        let wanted = NAMES.iter().filter(|&&(counter, ..)| self.get(counter) != u8::MAX);
        if processor.generation() >= Generation::Gfx12 {
            return wanted.map(|&(counter, _, name)| format!("s_wait_{name} {}", self.get(counter))).collect();
        }
        let fields: Vec<_> = wanted.map(|&(counter, name, _)| format!("{name}({})", self.get(counter))).collect();
        vec![format!("s_waitcnt {}", fields.join(" "))]
    }
}
