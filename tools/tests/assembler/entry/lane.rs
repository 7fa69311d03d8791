//! Runs the straight code at the start of a kernel `k` for one lane, from the registers that its descriptor asks for.

use gcn_isa::{Feature, Generation, Processor};
use std::collections::HashMap;

#[derive(Clone, Copy)]
pub struct Start {
    pub workgroup: [u32; 3],
    pub workitem: [u32; 3],
    /// How many workgroups a cluster has in each dimension.
    pub cluster: Option<[u32; 3]>,
}

/// Each sum with the wave's offset carries into the high word.
const BUFFER: u64 = 0x12_ffff_f000;
const FLAT_BASE: u64 = 0x34_ffff_e000;
const WAVE_OFFSET: u32 = 0x4_0000;

/// Where a wave's scratch memory is.
#[derive(Debug, PartialEq)]
pub struct Scratch {
    is_on: bool,
    buffer: Option<u64>,
    flat: Option<u64>,
}

#[derive(Default)]
pub struct Lane {
    /// A register that is not here has no value.
    registers: HashMap<String, u32>,
    has_scratch: bool,
    has_buffer: bool,
    /// The second operands of the comparisons whose first is 0.
    pub shown: Vec<u32>,
}

/// The names of the registers in an operand.
fn parts(operand: &str) -> Vec<String> {
    match operand.split_once('[') {
        Some((file, range)) => {
            let (first, last) = range.trim_end_matches(']').split_once(':').unwrap();
            (first.parse::<u32>().unwrap()..=last.parse().unwrap()).map(|index| format!("{file}{index}")).collect()
        }
        None if operand == "flat_scratch" => vec!["flat_scratch_lo".into(), "flat_scratch_hi".into()],
        None => vec![
            operand
                .replace("hwreg(HW_REG_FLAT_SCR_LO)", "flat_scratch_lo")
                .replace("hwreg(HW_REG_FLAT_SCR_HI)", "flat_scratch_hi"),
        ],
    }
}

impl Lane {
    pub fn run(processor: &str, source: &str, start: Start) -> Lane {
        let lines = source.lines().map(|line| line.split(';').next().unwrap().trim());
        let mut lane = Lane::launch(Processor::from_name(processor).unwrap(), lines.clone().collect(), start);
        let code = lines.skip_while(|&line| line != "k:").take_while(|&line| line != "s_endpgm");
        for line in code.flat_map(|line| line.split(" :: ")) {
            let (mnemonic, operands) = line.split_once([' ', '\t']).unwrap_or((line, ""));
            let operands: Vec<_> = operands.split(", ").collect();
            if mnemonic.contains("_cmp_eq_u32") && operands[0] == "0" {
                lane.shown
                    .push(lane.value(operands[1]).unwrap_or_else(|| panic!("`{line}` has no value in\n{source}")));
            } else {
                lane.step(mnemonic, &operands);
            }
        }
        lane
    }

    /// As LLVM's AMDGPUUsage and AMD's manuals give it.
    fn launch(processor: Processor, lines: Vec<&str>, start: Start) -> Lane {
        let descriptor = &lines[lines.iter().position(|&line| line == ".amdhsa_kernel k").unwrap()..];
        let field = |name: &str| {
            let value = descriptor.iter().find_map(|line| line.strip_prefix(&format!(".amdhsa_{name} ")));
            value.map(|text| text.parse::<u32>().unwrap())
        };
        let is_on = |name: &str| field(name) == Some(1);
        let halves = |value: u64| vec![value as u32, (value >> 32) as u32];

        let mut sgprs = Vec::new();
        for (name, words) in [
            ("private_segment_buffer", [halves(BUFFER), vec![0, 0]].concat()),
            ("kernarg_segment_ptr", vec![0, 0]),
            ("flat_scratch_init", halves(FLAT_BASE)),
        ] {
            if is_on(&format!("user_sgpr_{name}")) {
                sgprs.extend(words);
            }
        }
        sgprs.resize(field("user_sgpr_count").map_or(sgprs.len(), |count| count as usize), 0);
        let has_id = [true, is_on("system_sgpr_workgroup_id_y"), is_on("system_sgpr_workgroup_id_z")];
        let has_offset = is_on("system_sgpr_private_segment_wavefront_offset");
        let mut lane = Lane {
            has_scratch: has_offset || is_on("enable_private_segment"),
            has_buffer: has_offset && is_on("user_sgpr_private_segment_buffer"),
            ..Lane::default()
        };
        if processor.generation() >= Generation::Gfx12 {
            lane.set_trap_temporaries(start, has_id);
        } else {
            sgprs.extend((0..3).filter(|&axis| has_id[axis]).map(|axis| start.workgroup[axis]));
        }
        if has_offset {
            sgprs.push(WAVE_OFFSET);
        }
        for (index, value) in sgprs.into_iter().enumerate() {
            lane.set(&format!("s{index}"), Some(value));
        }

        let ids = &start.workitem[..=field("system_vgpr_workitem_id").unwrap_or(0) as usize];
        if processor.has(Feature::Cdna2) || processor.generation() >= Generation::Gfx11 {
            lane.set("v0", Some(ids.iter().rev().fold(0, |packed, id| packed << 10 | id)));
        } else {
            for (index, &id) in ids.iter().enumerate() {
                lane.set(&format!("v{index}"), Some(id));
            }
        }
        lane
    }

    fn set_trap_temporaries(&mut self, start: Start, has_id: [bool; 3]) {
        let sizes = start.cluster.unwrap_or([1; 3]);
        let [x, y, z] = [0, 1, 2].map(|axis| start.workgroup[axis] / sizes[axis]);
        self.set("ttmp9", Some(x));
        if has_id[1] || has_id[2] {
            self.set("ttmp7", Some(y | if has_id[2] { z << 16 } else { 0 }));
        }
        let fields = (0..3).map(|axis| start.workgroup[axis] % sizes[axis]).chain(sizes.map(|size| size - 1));
        let in_cluster = fields.rev().fold(0, |word, field| word << 4 | field);
        self.set("ttmp6", Some(if start.cluster.is_some() { in_cluster } else { 0xdead_beef }));
        self.set("hwreg(HW_REG_IB_STS2", Some(if start.cluster.is_some() { 5 } else { 0 }));
    }

    pub fn value(&self, operand: &str) -> Option<u32> {
        match operand.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None => operand.parse().ok().or_else(|| self.registers.get(operand).copied()),
        }
    }

    fn set(&mut self, register: &str, value: Option<u32>) {
        match value {
            Some(value) => self.registers.insert(register.to_owned(), value),
            None => self.registers.remove(register),
        };
    }

    /// Whatever it does not know leaves its first operand with no value.
    fn step(&mut self, mnemonic: &str, operands: &[&str]) {
        let operation = mnemonic.trim_end_matches("_e32").replace("dual_", "").replace("_co_", "_");
        let source = |index: usize| self.value(operands.get(index)?);
        let [a, b, c, scc] = [source(1), source(2), source(3), self.value("scc")];
        let mut carry = None;
        let mut result = || {
            Some(match &operation[..] {
                "s_mov_b32" | "s_movk_i32" | "v_mov_b32" | "s_setreg_b32" | "s_getreg_b32" => a?,
                "s_and_b32" | "v_and_b32" => a? & b?,
                "s_lshr_b32" => a? >> b?,
                "s_mul_i32" => a?.wrapping_mul(b?),
                "s_add_i32" => a?.wrapping_add(b?),
                "s_bfe_u32" => a? >> (b? & 31) & ((1 << (b? >> 16)) - 1),
                "v_bfe_u32" => a? >> b? & ((1 << c?) - 1),
                "s_pack_ll_b32_b16" => a? & 0xffff | b? << 16,
                "s_cselect_b32" => {
                    if scc? != 0 {
                        a?
                    } else {
                        b?
                    }
                }
                "s_add_u32" | "s_addc_u32" => {
                    let sum =
                        u64::from(a?) + u64::from(b?) + u64::from(if operation == "s_addc_u32" { scc? } else { 0 });
                    carry = Some((sum >> 32) as u32);
                    sum as u32
                }
                _ => return None,
            })
        };
        let result = result();
        match &operation[..] {
            "s_cmp_eq_u32" => {
                self.set("scc", self.value(operands[0]).zip(a).map(|(left, right)| (left == right).into()))
            }
            "s_mov_b64" => {
                for (to, from) in parts(operands[0]).iter().zip(parts(operands[1])) {
                    self.set(to, self.value(&from));
                }
            }
            _ if ["store", "prefetch"].iter().any(|part| operation.contains(part)) || operation.starts_with('.') => {}
            _ => {
                for register in parts(operands[0]) {
                    self.set(&register, result);
                }
            }
        }
        if carry.is_some() {
            self.set("scc", carry);
        }
    }

    fn pair(&self, low: &str, high: &str) -> Option<u64> {
        Some(u64::from(self.value(low)?) | u64::from(self.value(high)?) << 32)
    }

    pub fn scratch(&self) -> Scratch {
        let buffer = if self.has_buffer { self.pair("s0", "s1") } else { None };
        Scratch { is_on: self.has_scratch, buffer, flat: self.pair("flat_scratch_lo", "flat_scratch_hi") }
    }

    /// What [`Lane::scratch`] must be.
    pub fn working_scratch(processor: &str) -> Scratch {
        let processor = Processor::from_name(processor).unwrap();
        let offset = u64::from(WAVE_OFFSET);
        let flat = match processor.generation() {
            _ if processor.has(Feature::ArchitectedFlatScratch) => {
                return Scratch { is_on: true, buffer: None, flat: None };
            }
            Generation::Gfx6 => None,
            // The size, and the offset in units of 256 bytes.
            Generation::Gfx7 | Generation::Gfx8 => {
                Some(FLAT_BASE >> 32 | u64::from((FLAT_BASE + offset) as u32 >> 8) << 32)
            }
            _ => Some(FLAT_BASE + offset),
        };
        Scratch { is_on: true, buffer: Some(BUFFER + offset), flat }
    }
}
