//! One function, and why its rules are being applied.

use super::addresses::{Addresses, Overlap, Waves, WorkItems};
use super::buffers::Buffers;
use super::declared::Declared;
use crate::repair::changes::Changes;
use crate::repair::padding::Padding;
use crate::repair::runs::Runs;
use crate::report::finding::{Finding, Site};
use crate::rules::name::RuleName;
use crate::rules::policy::{Class, Policy};
use gcn_flow::{Address, Body, Kinds, Places, Program, Step, Value};
use gcn_hsa::resources::Demand;
use gcn_isa::{Generation, Instruction, Setting, WaveSize};
use std::cell::OnceCell;

/// The bit of MODE that turns on the replay of memory accesses after a page fault.
pub(crate) const REPLAY_BIT: u16 = 25;

#[derive(Clone, Copy)]
pub(crate) enum Purpose<'c> {
    Check(&'c Policy),
    /// Every rule counts, but where this allows it. What is not known is taken to be the worst.
    Insert(&'c dyn Fn(Address, RuleName) -> bool),
}

pub(crate) struct Context<'c> {
    pub body: &'c Body<'c>,
    pub purpose: Purpose<'c>,
    pub kernel: Option<&'c Declared<'c>>,
    /// Unless that is a guess.
    pub wave_size: Option<WaveSize>,
    pub runs: Runs,
    pub buffers: Buffers<'c>,
    /// The target or the code asks for instructions to be replayed after a page fault.
    pub replays: bool,
    /// The analyses note what each insertion is for.
    pub explains: bool,
    addresses: OnceCell<Addresses>,
    by_wave: OnceCell<Vec<Addresses>>,
}

/// The constant that a step gives these bits of a hardware register.
pub(crate) fn sets_bits(step: Step, register: Places, low: u64, width: u64) -> Option<u64> {
    if !step.is(Kinds::SALU) || !step.writes(register) {
        return None;
    }
    let bits = step.hardware_bits();
    if low < bits.start || low + width > bits.end {
        return None;
    }
    Some(step.instruction.literal()?.value >> (low - bits.start) & ((1 << width) - 1))
}

impl<'c> Context<'c> {
    pub fn new(
        body: &'c Body<'c>,
        purpose: Purpose<'c>,
        kernel: Option<&'c Declared<'c>>,
        program: &'c Program,
    ) -> Context<'c> {
        let turns_on = |step| sets_bits(step, Places::MODE, REPLAY_BIT.into(), 1) == Some(1);
        let has_mode = matches!(purpose, Purpose::Check(_)) && body.processor().generation() == Generation::Gfx12_5;
        let replays = body.function.target.id.xnack == Setting::On || has_mode && body.covered_steps().any(turns_on);
        let target = body.function.target;
        let has_one_size = [WaveSize::Wave32, WaveSize::Wave64].iter().any(|&it| !target.processor().supports(it));
        let wave_size = match kernel {
            Some(kernel) => Some(kernel.launch.wave_size),
            None => (has_one_size || program.knows_wave_size).then_some(target.wave_size),
        };
        Context {
            body,
            purpose,
            kernel,
            wave_size,
            runs: Runs::of(body),
            buffers: Buffers::find(body, &program.buffer_comments),
            replays,
            explains: false,
            addresses: OnceCell::new(),
            by_wave: OnceCell::new(),
        }
    }

    pub fn is_inserting(&self) -> bool {
        matches!(self.purpose, Purpose::Insert(_))
    }

    pub fn wants(&self, rule: RuleName, class: Class, index: usize) -> bool {
        match self.purpose {
            Purpose::Check(policy) => policy.wants(rule, class),
            Purpose::Insert(is_allowed) => !is_allowed(self.body.address(index), rule),
        }
    }

    /// Whether work on a rule can come to anything.
    pub fn may_want(&self, rule: RuleName) -> bool {
        match self.purpose {
            Purpose::Check(policy) => policy.wants(rule, Class::Usual) || policy.wants(rule, Class::Strict),
            Purpose::Insert(_) => true,
        }
    }

    pub fn is_one_wave(&self) -> bool {
        let size = self.kernel.and_then(Declared::workgroup_size);
        size.is_some_and(|size| size <= self.body.function.target.wave_size.lanes())
    }

    /// What all work-items know of a register at the first instruction.
    pub fn at_entry(&self) -> impl Fn(u16) -> Value {
        |place| WorkItems::All.at_entry(place, self.kernel)
    }

    pub fn addresses(&self) -> &Addresses {
        self.addresses.get_or_init(|| Addresses::find(self.body, self.kernel, WorkItems::All))
    }

    /// Of two steps that reach LDS.
    pub fn overlap_in_any_waves(&self, first: usize, second: usize) -> Overlap {
        self.addresses().overlap(first, self.addresses(), second)
    }

    /// Of two steps that reach LDS. Waves often have a slice each, which only their own bounds show.
    pub fn overlap(&self, first: usize, second: usize, waves: Waves) -> Overlap {
        let overall = self.overlap_in_any_waves(first, second);
        let size = self.kernel.filter(|it| it.inputs.dimensions.0 == 1).and_then(Declared::workgroup_size);
        let Some(size) = size.filter(|&size| overall == Overlap::Yes && size < Demand::MAX_WORKGROUP_SIZE) else {
            return overall;
        };
        let count = size.div_ceil(self.body.function.target.wave_size.lanes());
        let all = self.by_wave.get_or_init(|| {
            (0..count).map(|wave| Addresses::find(self.body, self.kernel, WorkItems::Wave(wave))).collect()
        });
        let pairs = (0..all.len()).flat_map(|ours| (0..all.len()).map(move |theirs| (ours, theirs)));
        let pairs = pairs.filter(|(ours, theirs)| (ours == theirs) == (waves == Waves::Same));
        pairs.map(|(ours, theirs)| all[ours].overlap(first, &all[theirs], second)).fold(Overlap::No, Overlap::max)
    }

    pub fn site(&self, index: usize) -> Site {
        Site { address: self.body.address(index), instruction: self.body.placed(index).text() }
    }

    pub fn finding(&self, rule: RuleName, index: usize, message: impl Into<String>) -> Finding {
        Finding::new(rule, self.site(index), message)
    }

    /// Adds edits to a finding about step `index`.
    pub fn fixed(&self, finding: Finding, index: usize, changes: Changes) -> Finding {
        changes.into_edits().fold(finding, |finding, (at, edit)| {
            finding.with_edit(edit, self.body.step(at).filter(|_| at != index).map(|other| other.mnemonic()))
        })
    }

    /// Adds the edits that put `padding` in front of step `at`.
    pub fn padded(&self, finding: Finding, index: usize, at: usize, padding: Padding) -> Finding {
        match Changes::padding(self.body, &self.runs, &[(at, padding)]) {
            Ok(changes) => self.fixed(finding, index, changes),
            Err(error) => finding.advising(&format!("no edit can mend this, since {error}")),
        }
    }

    /// Adds the edits that put other instructions, or none, in the place of step `index`.
    pub fn replaced(
        &self,
        finding: Finding,
        index: usize,
        instructions: impl IntoIterator<Item = Instruction>,
    ) -> Finding {
        self.fixed(finding, index, Changes::replacing(self.body, index, instructions))
    }
}
