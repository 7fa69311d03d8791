//! The results of ALU instructions that are not ready yet, and what an instruction that reads them has to wait for.

use crate::repair::delays::{Pipe, SALU_CODES};
use gcn_flow::Places;
use gcn_isa::Portion;
use std::collections::BTreeMap;

/// One instruction whose result is on its way.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Producer {
    step: usize,
    cycles_left: u8,
    /// How many instructions its own pipe has taken since, with itself.
    back: u8,
    /// Likewise, of the plain VALU.
    valus_back: u8,
}

impl Producer {
    /// What covers both: a wait for the later of two instructions of a pipe is one for the earlier too.
    fn or(known: Option<Producer>, other: Option<Producer>) -> Option<Producer> {
        let (Some(known), Some(other)) = (known, other) else { return known.or(other) };
        Some(Producer {
            step: if other.back < known.back { other.step } else { known.step },
            cycles_left: known.cycles_left.max(other.cycles_left),
            back: known.back.min(other.back),
            valus_back: known.valus_back.min(other.valus_back),
        })
    }
}

/// Where an ALU instruction runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Alu {
    Scalar,
    Vector(Pipe),
}

const ALUS: [Alu; 3] = [Alu::Vector(Pipe::Transcendental), Alu::Vector(Pipe::Valu), Alu::Scalar];

/// What a value waits for in each of [`ALUS`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Pending([Option<Producer>; 3]);

/// One dependency of an `s_delay_alu`.
#[derive(Clone, Copy)]
pub(super) struct Stall {
    pub code: u8,
    pub producer: usize,
}

impl Pending {
    /// The result of a step that is issued now.
    pub fn new(step: usize, alu: Alu, latency: u8) -> Pending {
        let producer = Producer { step, cycles_left: latency, back: 0, valus_back: 0 };
        Pending(ALUS.map(|it| if it == alu { Some(producer) } else { None }))
    }

    pub fn add(&mut self, other: Pending) {
        for (known, other) in self.0.iter_mut().zip(other.0) {
            *known = Producer::or(*known, other);
        }
    }

    fn valu(self) -> Option<Producer> {
        self.0[1]
    }

    /// At most the two that one instruction can state, with those that are likely to be longer first.
    pub fn stalls(self) -> Vec<Stall> {
        let [transcendental, valu, scalar] = self.0;
        let mut stalls = Vec::new();
        if let Some(it) = transcendental {
            stalls.push(Stall { code: Pipe::Transcendental.codes().start + it.back - 1, producer: it.step });
        }
        // What was issued before a transcendental instruction is done before it.
        if let Some(it) = valu
            && transcendental.is_none_or(|other| it.back <= other.valus_back)
        {
            stalls.push(Stall { code: Pipe::Valu.codes().start + it.back - 1, producer: it.step });
        }
        if let Some(it) = scalar {
            stalls.push(Stall { code: SALU_CODES.start + it.cycles_left - 1, producer: it.step });
        }
        stalls.truncate(2);
        stalls
    }

    /// Forgets what is ready, and what is too far back for a delay to name.
    fn pass(&mut self, issued: Option<Alu>, cycles: u8) {
        for (slot, alu) in self.0.iter_mut().zip(ALUS) {
            let Some(producer) = slot else { continue };
            producer.cycles_left = producer.cycles_left.saturating_sub(cycles);
            producer.back += u8::from(issued == Some(alu));
            producer.valus_back += u8::from(issued == Some(Alu::Vector(Pipe::Valu)));
            let is_out_of_sight = matches!(alu, Alu::Vector(pipe) if usize::from(producer.back) > pipe.codes().len());
            if producer.cycles_left == 0 || is_out_of_sight {
                *slot = None;
            }
        }
    }
}

/// A half of a register, which the VALU tracks by itself.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Half {
    place: u16,
    is_high: bool,
}

fn halves(places: Places, portion: Portion) -> impl Iterator<Item = Half> {
    let sides: &[bool] = match portion {
        Portion::Whole => &[false, true],
        Portion::LowHalf => &[false],
        Portion::HighHalf => &[true],
    };
    places.iter().flat_map(move |place| sides.iter().map(move |&is_high| Half { place, is_high }))
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Results(BTreeMap<Half, Pending>);

impl Results {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Says whether that changed anything.
    pub fn merge(&mut self, other: &Results) -> bool {
        let mut is_changed = false;
        for (&half, &arriving) in &other.0 {
            let known = self.0.entry(half).or_default();
            let before = *known;
            known.add(arriving);
            is_changed |= *known != before;
        }
        is_changed
    }

    /// What an operand waits for. Its next reader finds it ready.
    pub fn read(&mut self, places: Places, portion: Portion) -> Pending {
        let mut all = Pending::default();
        for half in halves(places, portion) {
            all.add(self.0.remove(&half).unwrap_or_default());
        }
        all
    }

    pub fn write(&mut self, places: Places, portion: Portion, pending: Pending) {
        self.0.extend(halves(places, portion).map(|half| (half, pending)));
    }

    /// The plain VALU finishes in order, so all that came before its write of this register is ready with it.
    pub fn finish_up_to(&mut self, register: Places) {
        let written = self.0.get(&Half { place: register.start, is_high: false });
        let Some(last) = written.and_then(|it| it.valu()) else { return };
        self.0.retain(|_, pending| pending.valu().is_none_or(|it| it.back < last.back));
    }

    /// Lets the time of one instruction go by.
    pub fn pass(&mut self, issued: Option<Alu>, cycles: u8) {
        self.0.retain(|_, pending| {
            pending.pass(issued, cycles);
            *pending != Pending::default()
        });
    }
}
