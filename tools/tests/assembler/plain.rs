//! `-E` gives source from which llvm-mc, and `gcn-as` itself, make the same object.

use crate::random_blocks::{RandomSource, random_source};
use crate::support::same_object::differences;
use crate::support::{Sandbox, reference};
use gcn_isa::{Decoder, Processor, Target, TargetId};

/// Each processor with other options. LLVM 16, 19, 22 and 24 all have their share.
const TARGETS: [(&str, &str); 25] = [
    ("gfx803", ""),
    ("gfx803", "--code-object-version=2"),
    ("gfx900", "--code-object-version=2"),
    ("gfx906", "--code-object-version=3"),
    ("gfx908", "--code-object-version=4"),
    ("gfx90a", ""),
    ("gfx940", ""),
    ("gfx942", "--code-object-version=5"),
    ("gfx942", "--syntax=llvm-24"),
    ("gfx950", ""),
    ("gfx1010", ""),
    ("gfx1010", "--syntax=llvm-16"),
    ("gfx1030", "--code-object-version=2"),
    ("gfx1030", "--code-object-version=3"),
    ("gfx1030", "--code-object-version=4"),
    ("gfx1100", ""),
    ("gfx1100", "--code-object-version=3"),
    ("gfx1100", "--triple=amdgpu11.00-amd-amdhsa"),
    ("gfx1151", "--code-object-version=5"),
    ("gfx11-generic", ""),
    ("gfx1170", ""),
    ("gfx1201", ""),
    ("gfx1201", "--syntax=llvm-24 --code-object-version=5"),
    ("gfx1250", ""),
    ("gfx1250", "--syntax=llvm-24"),
];

/// Sources with their options, each of which llvm-mc refuses or reads otherwise.
const CASES: [(&str, &str, &str); 14] = [
    (
        "wave-64",
        "--mcpu=gfx1100",
        ".gcn_kernel k, wavefront_size=64\nv_cmp_eq_u32 vcc, 0, v0\ns_endpgm\n.end_gcn_kernel",
    ),
    (
        "two-wave-sizes",
        "--mcpu=gfx1030 --code-object-version=5",
        "v_cmp_eq_u32 vcc_lo, 0, v0\n.gcn_wavefront_size 64\nk:\nv_cmp_eq_u32 vcc, 0, v0\nv_mov_b32 v9, v0\n\
         v_cmp_eq_u32 vcc, far@abs32@lo+4, v20\ns_endpgm\n.rodata\n.amdhsa_kernel k\n\
         .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel",
    ),
    (
        "values",
        "--mcpu=gfx90a:xnack- --defsym SCALE=-0.125",
        "v_mov_b32 v0, -(0.0)\nv_mul_f32 v0, 1.0/256.0, v0\nv_mul_f32 v0, SCALE, v0\nv_add_f64 v[0:1], (-1.0), v[0:1]\n\
         s_mov_b32 s0, LATE\ns_mov_b32 s0, LATE*100\ns_setreg_imm32_b32 hwreg(HW_REG_MODE), LATE\nLATE = 4\nUP = 0.5\n\
         DOWN = -UP\n.float DOWN/3, 2*3, 1.5\n.double DOWN\n.quad -1.5, far + (UP > 0), min(LAST, 9), '\\0'\nLAST = 2\n\
         .long .gcn.wavefront_size * 2, .option.machine_version_major",
    ),
    (
        "spellings",
        "--mcpu=gfx803",
        ".GLOBL f\nf:\nV_MOV_B32 v0, 1\nS_BRANCH f\nbuffer_load_dword v0, s[0:3], 0\nv_add_i32 v0, vcc, v1, v2\n\
         buffer_load_dword v0, v1, s[0:3], 0 glc offset:4 offen\nv_madmk_f32 v0, v1, v2, 0x41200000\n\
         1:\ns_nop 0\n.p2align 4\n2:\nds_read_b32 v0, v1 offset:2b-1b",
    ),
    (
        "halves",
        "--mcpu=gfx1201",
        "v_add_f16 v0.l, v1.l, v2.l\nv_add_f16 v0.h, v1.l, v2.l\nv_dual_max_f32 v0, v1, v2 :: v_dual_mov_b32 v1, v3\n\
         v_dual_add_f32 v0, v2, v3 :: v_dual_mul_f32 v1, v2, v4\nglobal_load_dword v0, v1, s[0:1]\n\
         global_store_b32 v0, v0, s[0:1] th:TH_STORE_RT_WB\n\
         .gcn_syntax llvm-24\nv_mul_lo_u32 v2, v26, s8\nv_mov_b32 v0, v1",
    ),
    ("whole-registers", "--mcpu=gfx1100", "v_add_f16 v0, v1, v2\nv_add_f16 v0.l, v1.h, v2.l\nv_mov_b32 v0, 1.0"),
    (
        "edits",
        "--mcpu=gfx1201 --insert-waits -w",
        "f:\nS_GETPC_B64 s[2:3]\ns_load_b32 s4, s[0:1], 0\ns_mov_b32 s5, s4\nS_ADD_CO_U32 s2, s2, far@rel32@lo+8\n\
         s_add_co_ci_u32 s3, s3, far@rel32@hi+8*min(2, 3)\ns_setpc_b64 s[30:31]",
    ),
    (
        "older-reading",
        "--mcpu=gfx900 --syntax=llvm-16",
        "v_add_u16 v0, 0.1, v1\n.p2align 4, 0\ns_nop 1\n.p2align 4, 0, 12",
    ),
    (
        "own-wave-size",
        "",
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"\n.gcn_wavefront_size 64\nv_cmp_eq_u32 vcc, 0, v0",
    ),
    (
        "allowed",
        "--mcpu=gfx900",
        ".gcn_kernel k\n.amdhsa_next_free_vgpr 2\n.rept 1 ; gcn-check: allow(vgpr-count)\nv_mov_b32 v20, 0\n.endr\n\
         s_mov_b64 s[2:3], ~0xff ; gcn-check: allow(constant-value)\ns_endpgm\n.end_gcn_kernel",
    ),
    (
        "grouped-section",
        "--mcpu=gfx1100",
        ".section .text.k, \"axG\", @progbits, k, comdat, unique, 2\n.gcn_kernel k\ns_endpgm\n.end_gcn_kernel",
    ),
    ("narrower-target", "--mattr=+xnack", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx90a\"\ns_endpgm"),
    (
        "version-3",
        "",
        ".amdhsa_code_object_version 3\n.amdgcn_target \"amdgcn-amd-amdhsa--gfx906:xnack+\"\n.long max(1, 2)",
    ),
    (
        "own-fields",
        "--mcpu=gfx900 -I folder",
        ".globl \"größe\"\n\"größe\":\ns_endpgm\n.rodata\n.amdhsa_kernel \"größe\"\n.amdhsa_next_free_vgpr 1\n\
         .amdhsa_next_free_sgpr 8\n.gcn_rsrc1_bits 0x100000\n.END_AMDHSA_KERNEL\n.incbin \"bytes\", 1",
    ),
];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("folder/bytes", b"ab\"\\\n\xff\x001");
    sandbox
}

/// Makes `k.o` and `plain.s`, and returns the text of that.
#[track_caller]
fn expand(sandbox: &Sandbox, flags: &str, source: &str) -> String {
    sandbox.write("k.s", source);
    let outcome = sandbox.run(&format!("gcn-as {flags} k.s -o k.o"));
    assert_eq!(outcome.status, Some(0), "{flags}\n{source}\n{}", outcome.stderr);
    sandbox.ok(&format!("gcn-as {flags} -E k.s -o plain.s"));
    sandbox.read_text("plain.s")
}

/// The program and the options of the first line.
fn first_line(plain: &str) -> (&str, &str) {
    plain.lines().next().unwrap().strip_prefix("; ").unwrap().split_once(' ').unwrap()
}

/// How the object that `command` makes of `plain.s` differs from `k.o`.
fn faults_of(sandbox: &Sandbox, command: &str) -> Vec<String> {
    let outcome = sandbox.run(&format!("{command} plain.s -o again.o"));
    if outcome.status != Some(0) {
        return vec![format!("{command}:\n{}", outcome.stderr)];
    }
    let found = differences(&sandbox.read("again.o"), &sandbox.read("k.o"));
    found.into_iter().map(|difference| format!("{command}: {difference}")).collect()
}

/// With the options that the source had, and with those of the first line.
fn own_faults(sandbox: &Sandbox, flags: &str, plain: &str) -> Vec<String> {
    let commands = [flags, first_line(plain).1].map(|flags| format!("gcn-as {flags}"));
    commands.iter().flat_map(|command| faults_of(sandbox, command)).collect()
}

fn llvms_faults(sandbox: &Sandbox, plain: &str) -> Vec<String> {
    let (program, options) = first_line(plain);
    if program != "llvm-mc-24" {
        return faults_of(sandbox, &format!("{program} {options} -filetype=obj"));
    }
    // Triton's entry to LLVM 24 has no option for the version.
    let (options, version) = options.split_once("--amdhsa-code-object-version=").unwrap_or((options, "6"));
    sandbox.write("plain.s", format!(".amdhsa_code_object_version {version}\n{plain}"));
    faults_of(sandbox, &format!("{} {options}", reference("llvm_24_mc.py")))
}

/// `SEEDS` sets how many there are for each target.
fn random_sources(usual_count: u64) -> impl Iterator<Item = RandomSource> {
    let count = std::env::var("SEEDS").map_or(usual_count, |count| count.parse().unwrap());
    (0..count * TARGETS.len() as u64).map(|seed| {
        let (processor, flags) = TARGETS[seed as usize % TARGETS.len()];
        random_source(seed, processor, &format!("--mcpu={processor} {flags}"))
    })
}

#[test]
fn what_llvm_reads_otherwise_is_listed_as_recorded() {
    let sandbox = sandbox();
    for (name, flags, source) in CASES {
        let plain = expand(&sandbox, flags, source);
        assert_eq!(own_faults(&sandbox, flags, &plain), [""; 0], "{plain}");
        insta::assert_snapshot!(name, plain.split("\t.amdgpu_metadata").next().unwrap());
    }
}

#[test]
fn source_that_llvm_reads_alike_stays_as_it_is() {
    let source = "\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"\n\tN = 4\n\tHALF = 0.5\nf:\n\tv_mul_f32 v[N], -0.5, v1\n\
                  \ts_load_dwordx2 s[0:1], s[2:3], N*4 glc\n\ts_mov_b32 s0, .Lend-f\n\ts_add_u32 s0, s0, far@rel32@lo+4\n\
                  \ts_branch f\n.Lend:\n\t.set most, max(LATE, 3)\n\t.long LATE\n\t.float 1.5\n\tLATE = 2\n";
    assert_eq!(expand(&sandbox(), "", source), source);
}

#[test]
fn a_rewritten_branch_still_follows_its_chain() {
    let source = "S_CBRANCH_SCC0 .Lfar\n.rept 33000\nv_nop\n.endr\n.Lfar:\ns_endpgm";
    let sandbox = sandbox();
    let plain = expand(&sandbox, "--mcpu=gfx900", source);
    assert!(plain.lines().nth(1).unwrap().starts_with("\ts_cbranch_scc0 .Lgcn_link"));
    assert_eq!(faults_of(&sandbox, "gcn-as --mcpu=gfx900"), [""; 0]);
}

#[test]
fn random_blocks_are_made_again_from_their_plain_source() {
    let sandbox = sandbox();
    for RandomSource { flags, text } in random_sources(2) {
        let plain = expand(&sandbox, &flags, &text);
        assert_eq!(own_faults(&sandbox, &flags, &plain), [""; 0], "{flags}\n{text}");
    }
}

#[test]
#[ignore = "needs LLVM and Triton"]
fn llvm_makes_the_same_object_of_the_cases_and_of_random_blocks() {
    let sandbox = sandbox();
    let cases = CASES.map(|(_, flags, text)| RandomSource { flags: flags.into(), text: text.into() });
    let mut faults = Vec::new();
    for (index, RandomSource { flags, text }) in cases.into_iter().chain(random_sources(6)).enumerate() {
        let plain = expand(&sandbox, &flags, &text);
        faults.extend(llvms_faults(&sandbox, &plain).iter().map(|fault| format!("source {index}, {fault}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// A line for each form that the processor has, and for each of its other names.
fn every_form(processor: Processor) -> Vec<String> {
    let target = Target::new(TargetId::new(processor));
    let aliases = gcn_isa::aliases(processor);
    let mut lines = Vec::new();
    for template in gcn_isa::templates(processor) {
        let code = [template.bits.to_le_bytes(), [0; 16]].concat();
        let Ok(instruction) = Decoder::new(target).decode(&code) else { continue };
        let mut text = Vec::new();
        instruction.print(&mut text);
        let text = String::from_utf8(text).unwrap();
        for (alias, own) in aliases.iter().filter(|(_, own)| *own == instruction.mnemonic()) {
            lines.push(text.replacen(own, alias, 1));
        }
        lines.push(text);
    }
    let encoder = gcn_isa::Encoder::new(target);
    lines.retain(|line| encoder.try_encode(line.as_bytes(), &mut gcn_isa::NoExpressions).is_some());
    lines
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_makes_the_same_object_of_every_form_and_alias() {
    let sandbox = sandbox();
    let mut faults = Vec::new();
    for processor in ["gfx600", "gfx803", "gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250"] {
        let source = every_form(Processor::from_name(processor).unwrap()).join("\n");
        let plain = expand(&sandbox, &format!("--mcpu={processor}"), &source);
        faults.extend(llvms_faults(&sandbox, &plain));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
