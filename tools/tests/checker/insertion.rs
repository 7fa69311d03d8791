//! The edits that insert waits and padding, on seeded programs and on compiler output.

use crate::editing::{is_instruction, padded, round};
use crate::{findings, strict, target};
use gcn_flow::Program;
use gcn_object::Object;
use gcn_toolchain::{Assembly, IncludeFolders, Listing};

/// `/` separates lines, and `+` marks those that are to be inserted.
#[track_caller]
fn assert_inserts(target: &str, code: &str, allowed: Option<&str>) {
    let lines = || code.split('/').map(str::trim);
    let bare: Vec<_> = lines().filter(|line| !line.starts_with('+')).map(str::to_owned).collect();
    let expected: Vec<_> = lines().map(|line| line.trim_start_matches('+')).collect();
    assert_eq!(padded(&bare, target, allowed.map(|name| name.parse().unwrap())), expected);
}

#[test]
fn the_weakest_wait_and_the_shortest_padding() {
    let looping = "global_load_dword v1, v[2:3], off / again: / global_load_dword v4, v[2:3], off / \
        +s_waitcnt vmcnt(1) / v_add_f32 v0, v0, v1 / global_load_dword v1, v[2:3], off / s_cbranch_scc0 again";
    assert_inserts("gfx900:xnack-", looping, None);
    let both = "ds_read_b32 v1, v0 / v_readfirstlane_b32 s4, v0 / +s_waitcnt lgkmcnt(0) / +s_nop 3 / \
        buffer_store_dword v1, off, s[0:3], s4";
    assert_inserts("gfx900", both, None);
    assert_inserts("gfx942", "v_cmp_eq_u32 vcc, v0, v1 / +s_nop 1 / v_cndmask_b32 v0, v0, v1, vcc", None);
}

#[test]
fn a_barrier_waits_for_lds_unless_it_is_told_not_to() {
    assert_inserts(
        "gfx942",
        "ds_read_b32 v1, v0 / global_load_dword v2, v[2:3], off / +s_waitcnt lgkmcnt(0) / s_barrier",
        None,
    );
    assert_inserts("gfx942", "ds_write_b32 v0, v1 / s_barrier / ds_read_b32 v1, v0", Some("lds-race"));
    assert_inserts("gfx1201", "ds_store_b32 v0, v1 / +s_wait_dscnt 0 / s_barrier_signal -1 / s_barrier_wait -1", None);
    let copy = "s_mov_b32 m0, 0 / v_and_b32 v1, 0xfc, v0 / buffer_load_dword v0, s[4:7], 0 offen lds / \
        ds_read_b32 v2, v1 offset:256 / +s_waitcnt vmcnt(0) / ds_read_b32 v3, v0 offset:256";
    assert_inserts("gfx942", copy, None);
}

#[test]
fn what_cannot_be_followed_is_taken_to_be_the_worst() {
    let call = "ds_read_b32 v1, v0 / +s_waitcnt lgkmcnt(0) / +s_nop 0 / s_swappc_b64 s[4:5], s[6:7] / \
        +s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0) / +s_nop 3 / v_mov_b32_dpp v0, v2 row_shr:1";
    assert_inserts("gfx803", call, None);
    assert_inserts("gfx803", "ds_read_b32 v1, v0 / .long 0xffffffff / v_mov_b32 v0, v2", Some("unchecked"));
    assert_inserts("gfx1030", "ds_read_b32 v9, v0 / +s_waitcnt lgkmcnt(0) / v_movrels_b32 v0, v4", None);

    let bytes = gcn_toolchain::assemble("s_endpgm", &crate::options("gfx1310")).unwrap().bytes;
    let program = Program::new(Object::parse(&bytes).unwrap(), Some(target("gfx1310")), false);
    assert!(gcn_check::insertions(&program, &|_| true, &|_, _| false).is_err());
}

#[test]
fn a_wait_goes_in_front_of_what_must_stay_together() {
    let sum = "s_load_dword s5, s[0:1], 0 / +s_waitcnt lgkmcnt(0) / s_getpc_b64 s[2:3] / s_add_u32 s2, s2, 0x100 / \
        s_mov_b32 s6, s5 / s_addc_u32 s3, s3, 0";
    assert_inserts("gfx1030", sum, None);
    let delay = "ds_load_b32 v1, v0 / v_mov_b32 v2, 0 / +s_waitcnt lgkmcnt(0) / s_delay_alu instid0(VALU_DEP_1) / v_add_f32 v0, v1, v2";
    assert_inserts("gfx1100", delay, None);
}

/// A capital stands for registers or a label at random, `;` for a new line, and `:` for a bar.
pub const INSTRUCTIONS: &str = "
v_add_f32 V, V, V | v_mov_b32 V, S | v_rcp_f32 V, V | v_readfirstlane_b32 S, V | v_readlane_b32 S, V, S
v_cmp_eq_u32 M, V, V | v_cndmask_b32 V, V, V, M | v_cmpx_eq_u32 V, V | v_cmpx_eq_u32 vcc, V, V | v_div_fmas_f32 V, V, V, V
v_mov_b32_dpp V, V row_shr:1 | v_permlane16_b32 V, V, S, 0 | v_permlane16_swap_b32 V, V | v_pk_mul_f32 W, W, W
v_dot2_f32_f16 V, V, V, V | v_mfma_f32_4x4x1f32 Q, V, V, Q | v_mfma_f32_16x16x4f32 a[0:3], V, V, a[0:3]
v_accvgpr_read_b32 V, a1 | v_accvgpr_write_b32 a2, V | v_wmma_f32_16x16x16_f16 X, v[16:23], X, v[24:31]
v_wmma_f32_16x16x16_f16 X, Q, Q, X | v_wmma_f32_16x16x32_f16 X, X, X, X | v_movrels_b32 V, V
s_mov_b32 S, S | s_add_u32 S, S, 1 | s_mov_b32 S, 0 | s_mov_b32 m0, S | s_mov_b32 vcc_lo, S | s_mov_b64 exec, P
s_cmp_eq_u32 S, 0 | s_setreg_b32 hwreg(1, 0, 4), S | s_getreg_b32 S, hwreg(2) | s_sendmsg 1 | s_nop 1 | s_waitcnt vmcnt(1)
s_load_dword S, P, 0 | s_load_dwordx2 P, P, 0 | s_buffer_load_dword S, R, 0 | s_barrier | s_barrier_signal -1 ; s_barrier_wait -1
ds_read_b32 V, V | ds_write_b32 V, V | ds_read_b64 W, V | lds_direct_load V wait_vdst:15 | ds_direct_load V wait_va_vdst:15
buffer_load_dword V, V, R, S offen | buffer_store_dwordx4 Q, off, R, 0 | buffer_load_dword V, R, 0 offen lds
global_load_dword V, W, off | global_store_dword W, V, off | flat_load_dword V, W | exp mrt0 V, V, V, V
global_load_async_to_lds_b32 V, W, off | s_setreg_imm32_b32 hwreg(26, 0, 2), 2
s_clause 1 ; global_load_dword V, W, off ; global_load_dword V, W, off | s_clause 1 ; s_load_dword S, P, 0 ; s_load_dword S, P, 0
v_mov_b32 v1, V ; s_delay_alu instid0(VALU_DEP_1) : instskip(NEXT) : instid1(VALU_DEP_1) ; v_mov_b32 v2, v1 ; v_add_f32 V, v2, V
s_cbranch_scc0 L | s_cbranch_scc1 L | s_cbranch_vccz L | s_cbranch_execz L | s_call_b64 s[20:21], subroutine";

pub struct Generator {
    pub seed: u64,
    pub lanes: u32,
}

impl Generator {
    pub fn below(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % bound
    }

    fn registers(&mut self, file: char, count: usize) -> String {
        let first = self.below(16 / count.max(2)) * count;
        format!("{file}[{first}:{}]", first + count - 1)
    }

    pub fn fill(&mut self, template: &str) -> Vec<String> {
        let mut word = |word: &str| {
            let filled = match word.trim_end_matches(',') {
                "V" => self.registers('v', 1),
                "W" => self.registers('v', 2),
                "Q" => self.registers('v', 4),
                "X" => self.registers('v', 8),
                "S" => self.registers('s', 1),
                "P" => self.registers('s', 2),
                "R" => self.registers('s', 4),
                "M" if self.below(2) == 0 => self.registers('s', self.lanes as usize / 32),
                "M" => (if self.lanes == 32 { "vcc_lo" } else { "vcc" }).to_owned(),
                "L" => format!("label{}", self.below(4)),
                ":" => "|".to_owned(),
                _ => return word.to_owned(),
            };
            filled + if word.ends_with(',') { "," } else { "" }
        };
        template.split(';').map(|line| line.split_whitespace().map(&mut word).collect::<Vec<_>>().join(" ")).collect()
    }

    fn program(&mut self, templates: &[&str], is_murky: bool) -> Vec<String> {
        let mut lines = Vec::new();
        for label in ["label0:", "label1:", "label2:", "label3:", "s_endpgm;subroutine:", "s_setpc_b64 s[20:21]"] {
            for _ in 0..self.below(12) {
                let template = templates[self.below(templates.len())];
                if !(label.starts_with("s_setpc") && (template.contains("s_call") || template.contains("branch"))) {
                    lines.extend(self.fill(template));
                }
                if is_murky && self.below(30) == 0 {
                    lines.push([".long 0xffffffff", "s_swappc_b64 s[22:23], s[24:25]"][self.below(2)].to_owned());
                }
            }
            lines.extend(label.split(';').map(str::to_owned));
        }
        lines
    }
}

/// What insertion may add or change.
fn is_upkeep(line: &str) -> bool {
    let fillers = ["s_mov_b64 vcc, vcc", "s_mov_b32 null, 0", "v_cmp_eq_u32_e64 null, 0, 0", "s_dcache_wb"];
    crate::is_padding(line)
        || line.starts_with("s_clause")
        || line.starts_with("s_delay_alu")
        || line.starts_with("s_setprio")
        || fillers.contains(&line)
}

/// `--insert-waits` and `--fix` both give the object of the padded text, as does the listing of the first.
fn assert_the_assembler_agrees(before: &[String], after: &[String], name: &str) {
    // Data that follows no instruction may be the rest of one, so the assembler refuses to insert in front of it.
    let code = Vec::from_iter(before.iter().filter(|line| is_instruction(line)));
    if (0..code.len()).any(|at| code[at.saturating_sub(1)..=at].iter().all(|line| line.starts_with(".long"))) {
        return;
    }
    let (source, plain) = (before.join("\n"), crate::options(name));
    let mut inserting = plain.clone();
    inserting.insert_waits = true;
    let object = |text: &[u8], options| {
        gcn_toolchain::assemble(text, options).unwrap_or_else(|it| panic!("{source}\n{it}")).bytes
    };
    let fixed = gcn_toolchain::fix(&source, &plain, &mut IncludeFolders::new(["."]))
        .unwrap_or_else(|it| panic!("{name}:\n{source}\n{it}"))
        .text;
    let expected = object(after.join("\n").as_bytes(), &plain);
    assert!(object(&fixed, &plain) == expected, "{name}, fixed:\n{source}");

    let mut listing = inserting.clone();
    listing.listing = Some(Listing::Expanded);
    let listed = Assembly::new(&source, &listing, &mut IncludeFolders::new(["."])).listing;
    let (inserted, text) = (object(source.as_bytes(), &inserting), String::from_utf8(listed).unwrap());
    assert!(
        [&plain, &inserting].map(|options| object(text.as_bytes(), options)) == [&inserted[..]; 2],
        "{name}:\n{text}"
    );
    // In an object, an instruction that is to go becomes `s_nop 0`.
    let has_lost_one = text.lines().any(|line| line.contains("s_nop 0") && line.ends_with("; changed"));
    assert!(has_lost_one || inserted == expected, "{name}:\n{text}");
}

#[test]
fn seeded_programs_keep_their_instructions_and_end_up_clean() {
    let targets = "gfx600 gfx700 gfx803 gfx900 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030/64 gfx1100 gfx1100/64 gfx1170 gfx1201 gfx1250";
    let mut options = strict();
    options.allow.push("unchecked".into());
    for name in targets.split(' ') {
        let mut generator =
            Generator { seed: name.bytes().map(u64::from).sum(), lanes: target(name).wave_size.lanes() };
        let mut templates: Vec<_> =
            INSTRUCTIONS.split(['|', '\n']).map(str::trim).filter(|it| !it.is_empty()).collect();
        templates.retain(|template| {
            let source = generator.fill(template).join("\n") + "\nlabel0:\nlabel1:\nlabel2:\nlabel3:\nsubroutine:";
            gcn_toolchain::assemble(source, &crate::options(name)).is_ok()
        });
        assert!(templates.len() > 25, "{name}");
        let mut added = 0;
        for number in 0..std::env::var("ROUNDS").map_or(400, |rounds| rounds.parse().unwrap()) {
            let before = generator.program(&templates, number % 4 == 0);
            if gcn_toolchain::assemble(before.join("\n"), &crate::options(name)).is_err() {
                continue;
            }
            let after = padded(&before, name, None);
            let text = format!("{name}:\n{}\n", after.join("\n"));
            let others = |lines: &[String]| {
                Vec::from_iter(lines.iter().filter(|it| !is_upkeep(it) && !it.contains("_direct_load")).cloned())
            };
            assert_eq!(others(&after), others(&before), "{text}");
            let mut kept = after.iter();
            assert!(before.iter().filter(|it| crate::is_padding(it)).all(|line| kept.any(|it| it == line)), "{text}");
            let left = findings(&after.join("\n"), name, &options);
            assert!(left.is_empty(), "{text}{}", left[0]);
            assert_eq!(round(&after, name, None).0.join("\n"), after.join("\n"), "{name}");
            assert_the_assembler_agrees(&before, &after, name);
            added += after.len() - before.len();
        }
        assert!(added > 40, "{name} needs only {added} lines");
    }
}

#[test]
fn an_option_that_quiets_findings_changes_no_code() {
    let source = "global_load_dword v1, v[2:3], off\nv_mov_b32 v0, v1";
    let object = |source: &str, allowed: &[&str]| {
        let mut options = crate::options("gfx942");
        options.insert_waits = true;
        options.allow = allowed.iter().map(|&name| name.to_owned()).collect();
        gcn_toolchain::assemble(source, &options).unwrap().bytes
    };
    assert!(object(source, &["all"]) == object(source, &[]));
    assert!(object(&format!("{source} ; gcn-check: allow(missing-wait)"), &[]) != object(source, &[]));
}

#[test]
fn a_caller_counts_on_the_convention_only_where_its_callee_shows_it() {
    let calling = |callee: &str| {
        format!(
            ".type f,@function\nf:\nglobal_load_dword v4, v0, s[0:1]\ns_call_b64 s[30:31], g\nv_mov_b32 v2, v1\ns_endpgm\n\
            .type g,@function\ng:\n{callee}"
        )
    };
    let waits_before = |callee: &str, user: &str| {
        let lines = padded(&Vec::from_iter(calling(callee).lines().map(str::to_owned)), "gfx942", None);
        let used = lines.iter().position(|line| line == user).unwrap();
        lines[..used].iter().rev().take_while(|line| crate::is_padding(line)).any(|line| line.contains("vmcnt(0)"))
    };
    let through_copy = "s_mov_b64 s[10:11], s[30:31]\nglobal_load_dword v1, v0, s[0:1]\ns_setpc_b64 s[10:11]";
    assert!(waits_before(through_copy, "s_setpc_b64 s[10:11]"));
    assert!(waits_before(&format!("s_waitcnt 0\n{through_copy}"), "s_setpc_b64 s[10:11]"));
    assert!(waits_before("v_mov_b32 v1, v4\ns_endpgm", "v_mov_b32 v1, v4"));
    for callee in [through_copy, "v_mov_b32 v1, v4\ns_endpgm"] {
        assert!(!findings(&calling(callee), "gfx942", &Default::default()).is_empty(), "{callee}");
    }
}
