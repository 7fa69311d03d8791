use crate::support::{Sandbox, assert_contains};
use crate::{Random, built, built_from, instructions};

#[test]
fn lines_have_llvm_objdumps_format() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.s",
        "s_nop 0\n.type f,@function\nf: s_branch plain\ns_cbranch_scc0 .Lx\n.Lx: s_mov_b32 s0, x@rel32@lo+4\n\
         plain: .long 0xffffffff, 0, 0, 0\n.type o,@object\no: .ascii \"data, in text\"\n.size o, 13\n.byte 0, 0, 0, 1, 2",
    );
    sandbox.ok("gcn-as --mcpu=gfx900 k.s -o k.o");
    let expected = "
k.o:\tfile format elf64-amdgpu

Disassembly of section .text:

0000000000000000 <.text>:
\ts_nop 0                                                    // 000000000000: BF800000

0000000000000004 <f>:
\ts_branch plain                                             // 000000000004: BF820003
\ts_cbranch_scc0 0                                           // 000000000008: BF840000 <f+0x8>
\ts_mov_b32 s0, lit(0x0)                                     // 00000000000C: BE8000FF 00000000
\t\t0000000000000010:  R_AMDGPU_REL32_LO\tx+0x4

0000000000000014 <plain>:
\t.long 0xffffffff                                           // 000000000014: FFFFFFFF
\t\t...

0000000000000024 <o>:
      24: 64 61 74 61 2c 20 69 6e         data, in
      2c: 20 74 65 78 74 00 00 00          text...
\t.byte 0x01, 0x02                                           // 000000000034: 01 02
";
    assert_eq!(sandbox.ok("gcn-objdump -dr k.o"), expected);
    assert!(!sandbox.ok("gcn-objdump -dz k.o").contains("\t..."));
    assert_eq!(instructions(&sandbox.ok("gcn-objdump --disassemble-symbols=f k.o")).len(), 3);
    assert_contains(&sandbox.run("gcn-objdump --disassemble-symbols=g k.o").stderr, "no symbol is named `g`");
}

#[test]
fn the_default_view_names_the_targets_of_branches() {
    let sandbox = built("branches.s");
    let code = |arguments: &str| {
        let listing = sandbox.ok(&format!("gcn-objdump --no-show-raw-insn --no-leading-addr {arguments}"));
        listing.split_once("section .text:").unwrap().1.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let named = code("k.o");
    assert_contains(&named, "<first>: s_cbranch_execz L0 s_branch L3 L0: s_nop 0 s_cbranch_scc1 named ");
    assert_contains(&named, "s_call_b64 s[4:5], second s_cbranch_scc0 Upper ");
    assert_contains(&named, "<second>: s_nop 0 L3: s_branch first <Upper>: s_endpgm");
    assert_contains(&named, "<.text.loop>: L0: s_branch L0");
    // No label can stand outside the code.
    assert_contains(&named, "s_branch 100 // <Upper+0x");
    assert_contains(&code("--visualize-jumps k.o"), "│ L0: ");
    assert_contains(&code("-d k.o"), "<first>: s_cbranch_execz 1 // <first+0x8>");
    assert_contains(&code("-d --symbolize-operands k.o"), "<first>: s_cbranch_execz L0 s_branch L3 <L0>: s_nop 0 ");
    assert_contains(&code("--disassemble-symbols=first --symbolize-operands k.o"), " <L0>: s_nop 0 ");

    let sandbox = built_from("--mcpu=gfx900", "s_branch 1\nv_mov_b32 v0, 0x12345");
    assert_eq!(instructions(&sandbox.ok("gcn-objdump k.o")), ["s_branch 1", "v_mov_b32_e32 v0, 0x12345"]);
}

#[test]
fn listings_neither_crash_nor_lie() {
    for (processor, source, expected) in [
        ("gfx900", ".long 0xd1010003, 0x0001ff04\ns_endpgm", &[".long 0xd1010003", ".long 0x0001ff04", "s_endpgm"][..]),
        ("gfx700", "s_endpgm", &["s_endpgm"]),
        ("gfx1201", ".long 0xd5350806, 0x00021107", &["v_mul_f16_e64 v6.l, v7.h, v8.l op_sel:[1,0,0]"]),
        ("gfx1201", ".long 0x7f0a3906", &["v_mov_b16_e32 v5.h, v6.l"]),
        (
            "gfx1100",
            ".long 0xca101305, 0x02020106",
            &["v_dual_mov_b32 v2, v5 :: v_dual_mov_b32 v3, v6 stray_bits:[0x1200,0x0]"],
        ),
    ] {
        let sandbox = built_from(&format!("--mcpu={processor}"), source);
        assert_eq!(instructions(&sandbox.ok("gcn-objdump -d k.o")), expected);
        crate::source::assert_comes_back(&sandbox, "k.o");
    }
}

#[test]
fn each_kernel_is_read_with_its_own_wave_size() {
    let kernel = |name, lanes, mask| {
        format!(
            ".text\n.gcn_wavefront_size {lanes}\n.globl {name}\n.p2align 8\n{name}: v_cmp_eq_u32_e64 {mask}, v0, v1\n\
             v_cmp_eq_u32 v0, v1\ns_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel {name}\n.amdhsa_next_free_vgpr 2\n\
             .amdhsa_next_free_sgpr 6\n.amdhsa_wavefront_size32 {}\n.end_amdhsa_kernel\n",
            u8::from(lanes == 32)
        )
    };
    let sandbox = built_from("--mcpu=gfx1030", &(kernel("wide", 64, "s[4:5]") + &kernel("narrow", 32, "s4")));
    for file in ["k.o", "k.co"] {
        let listing = |flags| instructions(&sandbox.ok(&format!("gcn-objdump -d {flags} {file}")))[..2].join("; ");
        assert_eq!(listing("--kernel wide"), "v_cmp_eq_u32_e64 s[4:5], v0, v1; v_cmp_eq_u32_e32 vcc, v0, v1");
        assert_eq!(listing("--kernel narrow"), "v_cmp_eq_u32_e64 s4, v0, v1; v_cmp_eq_u32_e32 vcc_lo, v0, v1");
        assert_eq!(listing("--kernel wide --mattr=+wavefrontsize32"), listing("--kernel narrow"));
        crate::source::assert_comes_back(&sandbox, file);
    }
}

#[test]
fn a_legacy_header_is_shown_field_by_field() {
    for name in ["v1.s", "v2.s"] {
        let listing = built(name).ok("gcn-objdump --disassemble-symbols count k.co");
        assert_contains(&listing, "<count>:\n\t.amd_kernel_code_t\n\t\tamd_code_version_major = 1\n");
        assert_contains(&listing, "\t.end_amd_kernel_code_t\n\ts_sub_u32 s0, s0, 1 ");
        assert_contains(&listing, "<count+0x100>\n");
    }
}

#[test]
fn tables_and_contents() {
    let sandbox = built("calls.s");
    for (flags, expected) in [
        ("-h k.o", " .bss          00000064 0000000000000000 BSS\n"),
        ("-tC k.o", "0000000000000100 g     F .text\t000000000000004c .protected scale(float*, int)\n"),
        ("-T k.co", "  w   D  *UND*\t0000000000000000 imported\n"),
        (
            "-r -j .data k.o",
            "[.data]:\nOFFSET           TYPE                     VALUE\n0000000000000000 R_AMDGPU_ABS64           .rodata+0x84\n",
        ),
        ("-R k.co", " R_AMDGPU_ABS64           shared+0x8\n"),
        ("-s -j .rodata k.o", " 0080 11111111 22222222 33333333 44444444  ....\"\"\"\"3333DDDD\n"),
        ("-D -j .rodata k.co", "<far.kd>:\n.amdhsa_kernel far\n\t.amdhsa_group_segment_fixed_size 0\n"),
        ("--notes k.co", "    .symbol: _Z5scalePfi.kd\n"),
    ] {
        assert_contains(&sandbox.ok(&format!("gcn-objdump {flags}")), expected);
    }
    assert_contains(&built("v1.s").ok("gcn-objdump -r --notes k.co"), "R_AMDGPU_64 ");
}

#[test]
fn arrows_join_branches_to_their_targets() {
    let listing = built("calls.s").ok("gcn-objdump -d --visualize-jumps --kernel scale k.co");
    let expected = ["╭─> s_cmp_eq_u32 s2, 0", "╭┼── s_cbranch_scc1 3", "││   s_swappc_b64 s[30:31], s[6:7]"];
    let lines = instructions(&listing);
    assert_eq!(lines[8..11], expected);
    assert_eq!(lines[12..], ["│╰── s_branch 65531", "╰──> s_endpgm"]);
}

#[test]
fn colour_adds_only_escapes() {
    let sandbox = built("calls.s");
    let coloured = sandbox.ok("gcn-objdump -d --color=always k.co");
    assert_contains(&coloured, "\x1b[1mv_add_u32_e32\x1b[0m \x1b[36mv0\x1b[0m, \x1b[35m1\x1b[0m");
    let mut parts = coloured.split('\x1b');
    let first = parts.next().unwrap().to_owned();
    assert_eq!(
        parts.fold(first, |text, part| text + part.split_once('m').unwrap().1),
        sandbox.ok("gcn-objdump -d k.co")
    );
}

#[test]
fn source_lines_come_from_the_line_table() {
    let sandbox = built_from("--mcpu=gfx900 -g", ".type f,@function\nf: s_nop 1 ; first\n\ns_endpgm ; last\n");
    for file in ["k.o", "k.co"] {
        let listing = sandbox.ok(&format!("gcn-objdump -lS {file}"));
        assert_contains(&listing, "<f>:\n; f():\n; /");
        assert_contains(&listing, "/k.s:4\n; s_endpgm ; last\n\ts_endpgm ");
    }
    std::fs::remove_file(sandbox.path("k.s")).unwrap();
    assert_contains(&sandbox.run("gcn-objdump -S k.o").expect_status(0).stderr, "cannot read /");
    assert_contains(&built("v2.s").run("gcn-objdump -l k.o").expect_status(0).stderr, "no line information");
}

#[test]
fn bare_machine_code_needs_a_processor() {
    let sandbox = Sandbox::new();
    let code = [0x7e00_0280_u32, 0xbf81_0000].map(u32::to_le_bytes).concat();
    let listing = sandbox.run_with_input("gcn-objdump --raw --mcpu=fiji -", &code).expect_status(0).text();
    assert_eq!(instructions(&listing), ["v_mov_b32_e32 v0, 0", "s_endpgm"]);
    sandbox.run_with_input("gcn-objdump --raw -", &code).expect_status(2);
}

#[test]
fn the_output_is_the_same_for_any_number_of_threads() {
    let functions = ".rept 200\n.type f\\+,@function\nf\\+: .fill 200, 4, 0x7e020280\ns_branch f\\+\n.endr\n";
    let sandbox = built_from("--mcpu=gfx900", functions);
    let listing = |threads| sandbox.ok(&format!("gcn-objdump -d --threads {threads} k.co"));
    assert_eq!(instructions(&listing(1)).len(), 200 * 201);
    assert!([2, 3, 16].into_iter().all(|threads| listing(threads) == listing(1)));
}

#[test]
fn high_vgprs_are_named_in_comments() {
    let lines = [
        "s_set_vgpr_msb 57",
        "v_add_f64_e64 v[0:1], -v[2:3] /*v[258:259]*/, |v[4:5] /*v[516:517]*/|",
        "v_fmamk_f32 v0, v1 /*v257*/, 0x1234, v3 /*v771*/",
        "global_store_b32 v[2:3] /*v[258:259]*/, v1 /*v513*/, off",
        "buffer_store_b32 v0, v1 /*v257*/, s[0:3], null offen",
        "s_endpgm",
        "v_mov_b32_e32 v0, v1",
    ];
    let sandbox = built_from("--mcpu=gfx1250", &lines.join("\n"));
    assert_eq!(instructions(&sandbox.ok("gcn-objdump -d k.o")), lines);
    crate::source::assert_comes_back(&sandbox, "k.o");
    assert_contains(&sandbox.read_text("again.s"), &lines.join("\n\t"));
}

#[test]
fn a_repeated_line_is_the_line_that_decoding_gives() {
    // Alone, the first is an instruction. In front of the second, it is half of one.
    let (scales, product) = ("v_mfma_ld_scale_b32 v1, v2", "v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[8:15], v[16:23], 0");
    let lines = [
        scales,
        product,
        "s_nop 1",
        "v_add_f32 v0, v1, v2",
        "v_add_f32 v0, 0x1234, v2",
        "v_add_f32 v0, 0x4321, v2",
        "v_add_f32_e64 v0, v1, v2",
        "v_add_f32_e64 v0, v1, v3",
        "buffer_load_dwordx4 v[100:103], v[200:201], s[96:99], s100 idxen offen offset:4095",
        "s_branch 1",
        ".long 0xffffffff",
    ];
    let mut random = Random(7);
    let source: Vec<_> = (0..20_000).map(|_| lines[random.below(lines.len())]).collect();
    let sandbox = built_from("--mcpu=gfx950", &source.join("\n"));
    let plain = sandbox.ok("gcn-objdump -d k.o");
    assert_contains(&plain, "v_mfma_scale_f32");
    // A coloured listing decodes every instruction.
    let coloured = sandbox.ok("gcn-objdump -d --color=always k.o");
    let uncoloured = ["0", "1", "2", "33", "35", "36"]
        .iter()
        .fold(coloured, |text, code| text.replace(&format!("\x1b[{code}m"), ""));
    assert!(plain == uncoloured);
}

#[test]
fn addresses_choose_instructions_and_flags_leave_out_columns() {
    let sandbox = built("calls.s");
    let listing =
        |flags: &str| sandbox.ok(&format!("gcn-objdump {flags} k.o")).split_once(".text:\n\n").unwrap().1.to_owned();
    let part = "-dr --start-address=0x204 --stop-address 518";
    let (text, relocation) = (format!("\t{:59}", "s_add_u32 s4, s4, lit(0x0)"), "R_AMDGPU_GOTPCREL32_LO\tshared+0x4");
    for (flags, expected) in [
        (
            "",
            format!(
                "0000000000000200 <far>:\n{text}// 000000000204: 8004FF04 00000000\n\t\t0000000000000208:  {relocation}\n"
            ),
        ),
        (
            "--no-show-raw-insn",
            format!("0000000000000200 <far>:\n{text}// 000000000204:\n\t\t0000000000000208:  {relocation}\n"),
        ),
        ("--no-leading-addr", format!("<far>:\n{text}// 000000000204: 8004FF04 00000000\n\t\t{relocation}\n")),
        ("--no-leading-addr --no-show-raw-insn", format!("<far>:\n{}\n\t\t{relocation}\n", text.trim_end())),
    ] {
        assert_eq!(listing(&format!("{part} {flags}")), expected);
    }
    assert_eq!(listing("-C '--disassemble=scale(float*, int)'"), listing("-C --disassemble-symbols _Z5scalePfi"));
    assert_contains(&sandbox.run("gcn-objdump -d --start-address 0x9999 k.o").stderr, "no section has an address");
    sandbox.run("gcn-objdump -d --start-address 8 --stop-address 4 k.o").expect_status(2);
}

#[test]
fn headers_have_llvm_objdumps_format() {
    let sandbox = built("calls.s");
    let all = sandbox.ok("gcn-objdump -x k.co");
    assert_eq!(all, sandbox.ok("gcn-objdump -fphtr k.co"));
    assert_contains(
        &all,
        "elf64-amdgpu\narchitecture: amdgcn\nstart address: 0x0000000000000000\n\nProgram Header:\n    PHDR off ",
    );
    assert_contains(&all, "filesz 0x0000000000000240 memsz 0x0000000000000240 flags r-x\n");
    assert_contains(&all, "\n  RELACOUNT 0x0000000000000002\n");
    assert_contains(&built("v1.s").ok("gcn-objdump -p k.co"), "\nAMDGPU_HSA_LOAD_CODE_AGENT off ");
}

#[test]
fn the_code_shows_its_convention() {
    let (old, new) = ("0xd72c0002, 0x0000111a", "0xd72c0002, 0x0200111a");
    let (clean, stray) = ("v_mul_lo_u32 v2, v26, s8", "v_mul_lo_u32 v2, v26, s8 stray_bits:[0x0,0x2000000]");
    let function = |name: &str, words: &[&str]| format!(".type {name},@function\n{name}: .long {}\n", words.join(", "));
    for (source, expected, statements) in [
        (function("f", &[old, old, new]), vec![clean, clean, stray], 0),
        (function("f", &[old, new, new]), vec![stray, clean, clean], 1),
        (function("f", &[old, old]) + &function("g", &[new]) + &function("h", &[old]), vec![clean; 4], 2),
    ] {
        let sandbox = built_from("--mcpu=gfx1100", &source);
        let listing = sandbox.ok("gcn-objdump -d k.o");
        assert_eq!(instructions(&listing), expected);
        crate::source::assert_comes_back(&sandbox, "k.co");
        let again = sandbox.read_text("again.s");
        assert_eq!(again.matches(".gcn_syntax").count() + again.matches("amdgpu11").count(), statements, "{again}");
        assert_eq!(again.matches("stray_bits").count(), expected.iter().filter(|&&line| line == stray).count());
    }
    let sandbox = built_from("--mcpu=gfx1100", &function("f", &[new]));
    assert_eq!(instructions(&sandbox.ok("gcn-objdump -d --syntax llvm-22 k.o")), [stray]);
    assert_eq!(instructions(&sandbox.ok("gcn-objdump -d --mcpu amdgpu11.00-amd-amdhsa-- k.o")), [clean]);
}

#[test]
fn header_flags_and_convention_come_back_in_every_pairing() {
    for (triple, flags) in [("amdgcn-amd-amdhsa-", 0x549), ("amdgpu12.50-amd-amdhsa-unknown", 0x449)] {
        for release in [22, 24] {
            let source =
                format!(".amdgcn_target \"{triple}-gfx1250\"\n.gcn_syntax llvm-{release}\nv_mul_lo_u32 v2, v26, s8");
            let sandbox = built_from("", &source);
            assert_eq!(crate::json(&sandbox, "-f k.co")[0]["file_header"]["flags"], flags);
            crate::source::assert_comes_back(&sandbox, "k.co");
            assert!(!sandbox.read_text("again.s").contains("stray_bits"));
        }
    }
}
