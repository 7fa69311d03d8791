//! Seeded kernels that use LDS, and a simulation of their waves that shares nothing with the checker.

use std::collections::HashMap;

const STAGES: u64 = 3;

struct Writer {
    state: u64,
    is_gfx1250: bool,
    /// Addresses rotate in an SGPR, and comments name them truly.
    rotates: bool,
    lines: Vec<String>,
}

impl Writer {
    fn below(&mut self, limit: u64) -> u64 {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) % limit
    }

    fn access(&mut self, kind: u64) {
        let mut comment = String::new();
        if self.rotates {
            let stage = self.below(STAGES);
            comment = format!(" ; gcn-check: buffer(ring[i+{stage}])");
            self.lines.push(format!("s_add_u32 place, stage, {}", stage * 1024));
            self.lines.push("s_sub_u32 m0, place, 3072 / s_cselect_b32 place, place, m0".into());
        } else {
            // Some lie across two buffers.
            let place = self.below(6) * 1024 + 256 * u64::from(self.below(6) == 0);
            self.lines.push(format!("s_movk_i32 place, {place}"));
        }
        let add = if self.is_gfx1250 { "v_add_nc_u32" } else { "v_add_u32" };
        let code = match kind {
            0 => format!("{add} at, place, other / ds_read_b32 x, at"),
            1 => format!("{add} at, place, own / ds_write_b32 at, y"),
            _ if self.is_gfx1250 => format!("{add} at, place, own / global_load_async_to_lds_b32 at, own, base"),
            _ => "s_add_u32 m0, place, slice / global_load_lds_dword own, base".into(),
        };
        self.lines.push(code + &comment);
    }

    fn barrier(&mut self) {
        if !self.is_gfx1250 {
            return self.lines.push("s_barrier".into());
        }
        self.lines.push("s_barrier_signal -1".into());
        if self.below(3) == 0 {
            let kind = self.below(3);
            self.access(kind);
        }
        self.lines.push("s_barrier_wait -1".into());
    }

    fn rotate(&mut self) {
        let turn = "s_add_u32 stage, stage, 1024 / s_cmp_eq_u32 stage, 3072 / s_cselect_b32 stage, 0, stage";
        self.lines.push(format!("{turn} ; gcn-check: rotate(ring, {STAGES})"));
    }

    fn piece(&mut self, may_branch: bool) {
        match self.below(12) {
            kind @ 0..5 => self.access(kind % 3),
            5 if self.rotates => self.rotate(),
            6 if may_branch => {
                let decider = ["slice", "hidden", "count"][self.below(3) as usize];
                self.lines.push(format!("s_cmp_eq_u32 {decider}, 0 / s_cbranch_scc1 2f"));
                self.piece(false);
                self.lines.push("2:".into());
            }
            5..8 => self.access(2),
            _ => self.barrier(),
        }
    }

    fn pieces(&mut self, most: u64) {
        for _ in 0..=self.below(most) {
            self.piece(true);
        }
    }
}

/// The code for [`crate::buffers::kernel`].
pub fn seeded(target: &str, seed: u64) -> String {
    let mut writer = Writer { state: seed, is_gfx1250: target == "gfx1250", rotates: seed % 4 < 2, lines: Vec::new() };
    writer.lines.push("s_mov_b32 stage, 0 / s_mov_b32 count, hidden".into());
    writer.access(2);
    writer.pieces(4);
    writer.lines.push("1:".into());
    writer.pieces(12);
    if writer.rotates {
        writer.rotate();
    }
    writer.lines.push("s_sub_u32 count, count, 1 / s_cbranch_scc0 1b".into());
    writer.pieces(4);
    writer.access(0);
    writer.lines.join(" / ")
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Read,
    Write,
    Copy,
}

struct Access {
    wave: u32,
    kind: Kind,
    /// Of the first lane. The others follow it, four bytes each.
    address: u32,
    /// How many barriers the wave had signalled, and waited for, when it issued the access.
    signalled: u32,
    passed: u32,
    /// How many it had signalled when a wait, or its end, made sure of the access.
    done: Option<u32>,
}

#[derive(Default)]
pub struct Outcome {
    pub races: usize,
    /// Accesses that were in flight at a barrier.
    pub crossings: usize,
}

fn conflict(first: &Access, second: &Access, bytes: u32) -> bool {
    (first.kind != Kind::Read || second.kind != Kind::Read) && first.address.abs_diff(second.address) < bytes
}

fn number(text: &str) -> Option<u32> {
    text.strip_prefix("0x").map_or(text.parse().ok(), |digits| u32::from_str_radix(digits, 16).ok())
}

/// What a wait leaves in flight of the copies, or else of the DS instructions.
fn left_by(wait: &str, of_copies: bool) -> Option<u32> {
    let (old, new) = if of_copies { ("vmcnt(", "s_wait_asynccnt ") } else { ("lgkmcnt(", "s_wait_dscnt ") };
    match wait.split_once(old) {
        Some((_, rest)) => number(rest.split_once(')')?.0),
        None => number(wait.strip_prefix(new)?),
    }
}

/// Follows the first lane of one wave. Each access ends as late as the waits let it.
fn run(wave: u32, lanes: u32, lines: &[(u64, String)], outcome: &mut Outcome) -> Vec<Access> {
    let mut registers = HashMap::from([("v0", wave * lanes)]);
    let mut accesses = Vec::<Access>::new();
    let (mut next, mut scc, mut signalled, mut passed) = (0, false, 0, 0);
    loop {
        let (offset, text) = &lines[next];
        next += 1;
        let words: Vec<_> = text.split([' ', ',']).filter(|word| !word.is_empty()).collect();
        let value = |position: usize| number(words[position]).unwrap_or_else(|| registers[words[position]]);
        let (mut result, mut access) = (None, None);
        match words[0].trim_end_matches("_e32") {
            "s_endpgm" => break,
            "s_load_dword" | "s_load_b32" => result = Some(4),
            "s_mov_b32" | "s_movk_i32" | "v_mov_b32" | "v_readfirstlane_b32" => result = Some(value(2)),
            "s_add_u32" | "s_add_co_u32" | "v_add_u32" | "v_add_nc_u32" => result = Some(value(2) + value(3)),
            "s_sub_u32" | "s_sub_co_u32" => {
                (result, scc) = (Some(value(2).wrapping_sub(value(3))), value(2) < value(3))
            }
            "v_lshlrev_b32" => result = Some(value(3) << value(2)),
            "v_xor_b32" => result = Some(value(2) ^ value(3)),
            "v_and_b32" => result = Some(value(2) & value(3)),
            "s_cselect_b32" => result = Some(if scc { value(2) } else { value(3) }),
            "s_cmp_eq_u32" => scc = value(1) == value(2),
            "s_cbranch_scc0" | "s_cbranch_scc1" if scc == words[0].ends_with('1') => {
                let to = (offset + 4).wrapping_add_signed(4 * i64::from(value(1) as i16));
                next = lines.iter().position(|line| line.0 == to).unwrap();
            }
            "s_barrier" => (signalled, passed) = (signalled + 1, passed + 1),
            "s_barrier_signal" => signalled += 1,
            "s_barrier_wait" => passed += 1,
            "ds_read_b32" | "ds_load_b32" => access = Some((Kind::Read, value(2))),
            "ds_write_b32" | "ds_store_b32" => access = Some((Kind::Write, value(1))),
            "global_load_lds_dword" => access = Some((Kind::Copy, registers["m0"])),
            "global_load_async_to_lds_b32" => access = Some((Kind::Copy, value(1))),
            wait if wait.starts_with("s_wait") => {
                for of_copies in [false, true] {
                    let Some(left) = left_by(text, of_copies) else { continue };
                    let queue = accesses.iter_mut().rev().filter(|it| (it.kind == Kind::Copy) == of_copies);
                    for old in queue.skip(left as usize) {
                        old.done.get_or_insert(signalled);
                    }
                }
            }
            "s_cbranch_scc0" | "s_cbranch_scc1" | "s_nop" | "v_nop" | "s_mov_b64" | "s_setreg_imm32_b32" => {}
            "global_prefetch_b8" | "global_wb" | "s_delay_alu" => {}
            _ => panic!("the simulation does not know `{text}`"),
        }
        if let Some(result) = result {
            registers.insert(words[1], result);
        }
        if let Some((kind, address)) = access {
            let new = Access { wave, kind, address, signalled, passed, done: None };
            let is_overtaken = |old: &&Access| old.kind == Kind::Copy && kind != Kind::Copy && old.done.is_none();
            outcome.races += accesses.iter().filter(is_overtaken).filter(|old| conflict(old, &new, 4 * lanes)).count();
            accesses.push(new);
        }
    }
    for access in &mut accesses {
        access.done.get_or_insert(signalled);
    }
    accesses
}

/// A race is an access that a barrier puts before one of another wave, and that was not over at that barrier.
pub fn simulate(target: &str, lines: &[(u64, String)]) -> Outcome {
    let lanes = if target == "gfx1250" { 32 } else { 64 };
    let mut outcome = Outcome::default();
    let accesses: Vec<_> = (0..256 / lanes).flat_map(|wave| run(wave, lanes, lines, &mut outcome)).collect();
    for first in &accesses {
        outcome.crossings += usize::from(first.done > Some(first.signalled));
        for second in accesses.iter().filter(|it| it.wave != first.wave && first.signalled < it.passed) {
            outcome.races += usize::from(first.done >= Some(second.passed) && conflict(first, second, 4 * lanes));
        }
    }
    outcome
}
