//! Where we may differ from LLVM, and why. Any other difference fails the tests.

use super::llvm::{Judge, Version};
use super::places::{Place, Shortfall, decode};
use gcn_check::Finding;
use gcn_flow::{Kinds, Places, Steps, Use};
use gcn_isa::{Counter, Name};

/// A place where LLVM has more padding than we insert.
pub struct Difference<'d> {
    pub judge: &'d Judge,
    /// The places that can run before it, with our padding.
    pub path: &'d [Place],
    pub ours: &'d Place,
    pub shortfall: Shortfall,
}

struct Reason<Case> {
    text: &'static str,
    applies: Case,
}

const FOR_SOURCES: [Counter; 3] = [Counter::Export, Counter::VmVsrc, Counter::Translation];
const FOR_RESULTS: [Counter; 7] =
    [Counter::Load, Counter::Store, Counter::Sample, Counter::Bvh, Counter::Lds, Counter::Scalar, Counter::Async];

type ForLessPadding = Reason<fn(&Difference) -> bool>;

const FOR_LESS_PADDING: &[ForLessPadding] = &[
    Reason {
        text: "LDS returns in order, so the later result lands last (RDNA4 and CDNA5, 5.7.1.4; Vega, 4.4)",
        applies: |it| it.is_for(Counter::Lds) && it.overwrites_result_of_lds(),
    },
    Reason {
        text: "each kind of operation on a counter keeps its own order, so a count above 0 covers one (Vega, 4.4)",
        applies: |it| match it.shortfall {
            Shortfall::Wait(counter) => {
                let mut nearest = it.path.last().into_iter().chain([it.ours]);
                nearest.any(|place| it.waits_for(place, counter)) && it.has_several_kinds_on(counter)
            }
            _ => false,
        },
    },
    Reason {
        text: "an operation that has finished has read its sources (Vega, 4.4; RDNA4, 5.7.1)",
        applies: |it| {
            let is_for_sources = FOR_SOURCES.into_iter().any(|counter| it.is_for(counter));
            let finishes_one = |place: &Place| FOR_RESULTS.into_iter().any(|counter| it.waits_for(place, counter));
            is_for_sources && it.path.iter().chain([it.ours]).any(finishes_one)
        },
    },
    Reason {
        text: "`xcnt` counts only accesses that await translation, and none but an atomic is in flight (CDNA5, 5.7)",
        applies: |it| {
            it.is_for(Counter::Translation) && it.ours.instruction.contains("_atomic") && !it.follows_access()
        },
    },
    Reason {
        text: "LLVM gives a direct load its own wait, though an earlier one covers the last VALU use of its register",
        applies: |it| {
            it.is_for(Counter::VaVdst) && it.kinds(it.ours).contains(Kinds::LDS_DIRECT) && it.is_result_free_of_valu()
        },
    },
    Reason {
        text: "a return from a trap does not go on to the next instruction (Vega, 12.3)",
        applies: |it| it.is_behind_return_from_trap(),
    },
    Reason {
        text: "a packed instruction reads only the registers that `op_sel` chooses (CDNA3, 6.7)",
        applies: |it| it.ours.instruction.starts_with("v_pk_mov_b32") && it.shares_only_a_skipped_register(),
    },
    Reason {
        text: "ours is right after the write of the mask, where LLVM 22 has it too, and LLVM 24 moves it on",
        applies: |it| {
            let is_moved = |counter| it.is_for(counter) && it.path.iter().any(|place| it.waits_for(place, counter));
            it.judge.name == "gfx1100/64"
                && [Counter::SaSdst, Counter::VaSdst, Counter::VaVcc].into_iter().any(is_moved)
        },
    },
    Reason {
        text: "what LLVM calls the destination of a copy is its address in LDS, which it only reads (CDNA5, 10.8)",
        applies: |it| {
            let address = it.uses(it.ours).into_iter().find(|it| it.operand == Name::LdsAddress);
            let reads_it = |place: &Place| {
                it.uses(place).iter().any(|it| it.reads && address.is_some_and(|own| own.places.overlaps(it.places)))
            };
            it.shortfall == Shortfall::VectorNops && it.path.iter().any(reads_it)
        },
    },
    Reason {
        text: "LLVM 24 knows that branches, barriers, messages, `s_getreg` and `s_setreg` wait for `xcnt` by themselves",
        applies: |it| {
            let drains = ["s_cbranch", "s_barrier", "s_sendmsg", "s_getreg", "s_setreg"];
            let is_drain = |place: &Place| drains.iter().any(|start| place.instruction.starts_with(start));
            it.judge.version == Version::Llvm22 && it.is_for(Counter::Translation) && it.path.iter().any(is_drain)
        },
    },
    Reason {
        text: "LLVM 22 has the distances after WMMA from before AMD's table, which LLVM 24 follows (CDNA5, 7.12.1)",
        applies: |it| {
            let is_wmma = |place: &Place| it.kinds(place).contains(Kinds::MATRIX);
            it.judge.version == Version::Llvm22 && it.shortfall == Shortfall::VectorNops && it.path.iter().any(is_wmma)
        },
    },
];

/// Of the finding's rule, its instruction and its cause.
type ForAFinding = Reason<fn(&str, &str, &str) -> bool>;

const FOR_A_FINDING: &[ForAFinding] = &[
    Reason { text: "where a return from a trap leads is not known", applies: |rule, _, _| rule == "unchecked" },
    Reason {
        text: "a random program can set half of EXEC, or wait at a barrier with no signal, and no padding mends that",
        applies: |rule, _, _| rule == "wave-size" || rule == "barrier-signal",
    },
    Reason {
        text: "LLVM does not count the register that `s_movreld` names as written, though it is when M0 is 0",
        applies: |_, site, cause| site.starts_with("s_movreld") || cause.starts_with("s_movreld"),
    },
    Reason {
        text: "LLVM forgets that a sample can overtake a flat load, as it can any other",
        applies: |rule, site, cause| rule == "missing-wait" && site.starts_with("image_") && cause.starts_with("flat_"),
    },
    Reason {
        text: "LLVM has this only for the first result, and CDNA5 (5.7.2) makes no exception",
        applies: |rule, site, _| {
            rule == "trans-source-overwrite"
                && ["v_dual_", "v_swap", "v_permlane16_swap"].iter().any(|it| site.starts_with(it))
        },
    },
    Reason {
        text: "the library that takes machine IR is older than LLVM's pull request 214885",
        applies: |rule, _, _| rule == "tensor-depth",
    },
    Reason {
        text: "a generic target runs on gfx950 or gfx1150 too, whose rules LLVM does not give it (pull request 126132)",
        applies: |rule, _, _| rule == "generic",
    },
    Reason {
        text: "LLVM minds the index of a sparse product only from GFX12 on, though gfx1170 has the same instructions",
        applies: |rule, site, _| rule == "gfx1170 wmma-result-factor" && site.starts_with("v_swmmac"),
    },
    Reason {
        text: "LLVM leaves the waits for asynchronous copies to the author",
        applies: |rule, _, cause| {
            rule == "lds-copy-wait" && (cause.contains("_async_") || cause.starts_with("tensor_"))
        },
    },
    Reason {
        text: "LLVM files a load to LDS under VALU, though it reads EXEC as any other load does",
        applies: |rule, _, cause| rule == "exec-overwrite" && cause.ends_with(" lds"),
    },
    Reason {
        text: "LLVM overlooks the interpolations that are encoded as VOP3, which read M0 like the others",
        applies: |rule, site, _| rule == "salu-m0" && site.starts_with("v_interp_"),
    },
    Reason {
        text: "LLVM leaves out this row of the manuals (Vega and CDNA3, 4.5; RDNA4, 5.7.2)",
        applies: |rule, _, cause| rule == "state-getreg" || rule == "setreg-getreg" && cause.starts_with("s_setvskip"),
    },
];

pub fn for_less_padding(difference: &Difference) -> Option<&'static str> {
    FOR_LESS_PADDING.iter().find(|reason| (reason.applies)(difference)).map(|reason| reason.text)
}

/// Why a wait that a performance finding has weakened still suffices.
pub fn for_a_weaker_wait(difference: &Difference) -> Option<&'static str> {
    let is_only_weaker = difference.is_for(Counter::Load) && difference.waits_for(difference.ours, Counter::Load);
    (is_only_weaker && difference.are_flat_accesses_off_vmcnt())
        .then_some("LLVM distrusts `vmcnt` until a flat access has left `lgkmcnt` too")
}

/// Why a finding in what LLVM has padded is no false alarm.
pub fn for_a_finding(judge: &Judge, finding: &Finding) -> Option<&'static str> {
    let site = finding.site.as_ref().and_then(|site| site.instruction.as_deref()).unwrap_or_default();
    let rule = match (judge.name, finding.rule.as_str()) {
        ("gfx9-4-generic", rule) if rule.starts_with("mfma-") => "generic",
        ("gfx11-generic", "missing-wait") if site.starts_with("image_") => "generic",
        ("gfx1170", "wmma-result-factor") => "gfx1170 wmma-result-factor",
        (_, rule) => rule,
    };
    let cause = finding.cause.as_ref().and_then(|cause| cause.0.instruction.as_deref()).unwrap_or_default();
    FOR_A_FINDING.iter().find(|reason| (reason.applies)(rule, site, cause)).map(|reason| reason.text)
}

impl Difference<'_> {
    fn is_for(&self, counter: Counter) -> bool {
        self.shortfall == Shortfall::Wait(counter)
    }

    fn waits_for(&self, place: &Place, counter: Counter) -> bool {
        place.waits(self.judge.target).get(counter) != u8::MAX
    }

    fn kinds(&self, place: &Place) -> Kinds {
        if place.instruction.starts_with("s_cbranch") {
            return Kinds::CONTROL | Kinds::BRANCH;
        }
        Kinds::of(&decode(&place.instruction, self.judge.target))
    }

    fn uses(&self, place: &Place) -> Vec<Use> {
        if place.instruction.starts_with("s_cbranch") {
            return Vec::new();
        }
        let instruction = decode(&place.instruction, self.judge.target);
        let mut steps = Steps::new(self.judge.target.processor());
        steps.push(&instruction);
        steps.get(0, &instruction).uses.to_vec()
    }

    fn results(&self, place: &Place) -> Vec<Places> {
        self.uses(place).iter().filter(|it| it.writes).map(|it| it.places).collect()
    }

    fn overwrites_result_of_lds(&self) -> bool {
        let own = self.results(self.ours);
        let is_overwritten = |place: &Place| {
            let through_lds = self.kinds(place).intersects(Kinds::DS | Kinds::FLAT);
            through_lds && self.results(place).iter().any(|result| own.iter().any(|own| own.overlaps(*result)))
        };
        self.kinds(self.ours).contains(Kinds::DS) && self.path.iter().any(is_overwritten)
    }

    fn has_several_kinds_on(&self, counter: Counter) -> bool {
        let is_other_kind = |place: &Place| {
            let (kinds, text) = (self.kinds(place), &place.instruction);
            match counter {
                Counter::Lds => {
                    kinds.intersects(Kinds::SMEM | Kinds::FLAT)
                        || text.ends_with(" gds")
                        || text.starts_with("s_sendmsg")
                }
                Counter::Load => kinds.contains(Kinds::FLAT),
                Counter::Export => kinds.intersects(Kinds::EXPORT | Kinds::LDS_DIRECT) || text.ends_with(" gds"),
                Counter::VaVdst => {
                    kinds.intersects(Kinds::TRANSCENDENTAL | Kinds::MATRIX)
                        || text.contains("_f64")
                        || text.starts_with("v_dot")
                }
                Counter::VmVsrc => kinds.intersects(Kinds::DS | Kinds::FLAT | Kinds::SEGMENT),
                _ => false,
            }
        };
        self.path.iter().any(is_other_kind)
    }

    /// Whether no VALU instruction has used its destination since the last wait for all of them, with no label between.
    fn is_result_free_of_valu(&self) -> bool {
        let results = self.results(self.ours);
        let uses_result = |place| self.uses(place).iter().any(|it| results.iter().any(|own| own.overlaps(it.places)));
        let mut later = self.ours;
        for place in self.path.iter().rev() {
            let is_in_the_way = self.kinds(place).intersects(Kinds::VALU) && uses_result(place);
            if is_in_the_way || !later.labels.is_empty() {
                return false;
            }
            if place.waits(self.judge.target).get(Counter::VaVdst) == 0 {
                return true;
            }
            later = place;
        }
        false
    }

    /// Whether there has been a flat access, and `vmcnt(0)` since the last.
    fn are_flat_accesses_off_vmcnt(&self) -> bool {
        let Some(last) = self.path.iter().rposition(|place| self.kinds(place).contains(Kinds::FLAT)) else {
            return false;
        };
        self.path[last + 1..].iter().any(|place| place.waits(self.judge.target).get(Counter::Load) == 0)
    }

    /// With no label between, so that no path leads to it.
    fn is_behind_return_from_trap(&self) -> bool {
        let mut later = self.ours;
        for place in self.path.iter().rev() {
            if !later.labels.is_empty() {
                return false;
            }
            if place.instruction.starts_with("s_rfe") {
                return true;
            }
            later = place;
        }
        false
    }

    /// Whether the instruction right before is an access other than an atomic.
    fn follows_access(&self) -> bool {
        let is_access = |place: &Place| {
            let kinds = self.kinds(place);
            let is_exempt =
                ["_atomic", "_async_", "prefetch_b8", "_lds "].iter().any(|part| place.instruction.contains(part));
            kinds.intersects(Kinds::VMEM | Kinds::SMEM) && kinds.contains(Kinds::ADDRESSED) && !is_exempt
        };
        self.ours.labels.is_empty() && self.path.last().is_some_and(is_access)
    }

    fn shares_only_a_skipped_register(&self) -> bool {
        let sources = self.uses(self.ours).into_iter().filter(|it| !it.writes && it.places.count() == 1);
        let skipped: Vec<_> = sources.map(|it| Places::new(it.places.start ^ 1, 1)).collect();
        self.path
            .iter()
            .flat_map(|place| self.results(place))
            .any(|result| skipped.iter().any(|it| it.overlaps(result)))
    }
}
