//! `printf`, and the other calls to the host.

use crate::support::{assert_contains, testdata};
use crate::*;

fn hidden(kind: &str) -> String {
    format!(".kernarg_segment_size: 8, .args: [{{.offset: 0, .size: 8, .value_kind: hidden_{kind}_buffer}}]")
}

/// One wave sends one piece from each lane: the control word, a format of 7 letters, and the lane's number.
/// As no other wave calls, it takes the first free packet with no atomic.
fn calling(service: u32, control: u32, ending: &str) -> Vec<u8> {
    let format = u64::from_le_bytes(*b"at %2d\n\0");
    let (low, high) = (format as u32, format >> 32);
    let code = format!(
        "s_load_dwordx2 s[0:1], s[0:1], 0\ns_load_dwordx8 s[4:11], s[0:1], 0\n\
         s_mul_i32 s2, s10, 24\nv_mov_b32 v1, s2\n\
         v_lshlrev_b32 v2, 6, v0\nv_lshl_add_u32 v2, s10, 12, v2\n\
         v_mov_b32 v4, 3 | 3 << 5\nv_mov_b32 v5, 0\nv_mov_b32 v6, {control}\nv_mov_b32 v7, 0\n\
         global_store_dwordx4 v2, v[4:7], s[6:7]\n\
         v_mov_b32 v4, {low}\nv_mov_b32 v5, {high}\nv_mov_b32 v6, v0\nglobal_store_dwordx4 v2, v[4:7], s[6:7] offset:16\n\
         v_mov_b32 v4, exec_lo\nv_mov_b32 v5, exec_hi\nv_mov_b32 v6, {service}\nv_mov_b32 v7, 1\n\
         global_store_dwordx4 v1, v[4:7], s[4:5] offset:8\n\
         v_mov_b32 v3, 0\nv_mov_b32 v4, 0\nv_mov_b32 v5, 0\nglobal_store_dwordx2 v1, v[4:5], s[4:5]\n\
         v_mov_b32 v4, s10\nglobal_store_dwordx2 v3, v[4:5], s[0:1] offset:32\n\
         1: s_sleep 1\nglobal_load_dword v4, v1, s[4:5] offset:20 sc0 sc1\nv_cmp_ne_u32 vcc, 0, v4\ns_cbranch_vccnz 1b\n{ending}"
    );
    Plain { code: &code, keys: &hidden("hostcall"), ..Plain::default() }.build()
}

#[test]
fn each_active_lane_prints_through_a_host_call() {
    let done = succeed(&calling(2, 0, ""), Arguments::new(), &sized(&[], &[3]));
    assert_eq!((&done.stdout[..], &done.stderr[..]), (&b"at  0\nat  1\nat  2\n"[..], &b""[..]));
}

#[test]
fn a_run_that_stops_keeps_its_output() {
    let code = calling(2, 1, "s_trap 2");
    let stop = run(&code, None, Arguments::new(), &sized(&[], &[1])).unwrap_err();
    assert_eq!((&stop.stderr[..], stop.error.diagnostics[0].rule.as_deref()), (&b"at  0\n"[..], Some("trap")));

    let sandbox = Sandbox::new();
    sandbox.write("k.co", code);
    assert!(sandbox.fails("gcn-run k.co --workgroup 1").starts_with("at  0\nk.co:"));
}

#[test]
fn the_tool_prints_and_compares_what_kernels_print() {
    let sandbox = Sandbox::new();
    sandbox.write("prints.co", calling(2, 0, ""));
    sandbox.write("silent.co", Plain::default().build());
    assert_eq!(sandbox.ok("gcn-run prints.co --workgroup 2 --against prints.co"), "at  0\nat  1\n");
    let message = sandbox.fails("gcn-run silent.co --workgroup 2 --against prints.co");
    assert_contains(&message, "prints.co has one more of `at  0`");
}

#[test]
fn a_request_for_memory_is_unsupported() {
    let message = refusal(&calling(3, 0, ""), Arguments::new(), &sized(&[], &[1]));
    assert_contains(&message, "as `malloc` and `new` do");
    assert_contains(&message, "[unsupported]");
}

fn buffered(format: &str, records: &[u32]) -> gcn_toolchain::Run {
    let mut code = "s_load_dwordx2 s[0:1], s[0:1], 0\nv_mov_b32 v0, 0\n".to_owned();
    let places = [(0, 4 * records.len() as u32)].into_iter().chain((8..).step_by(4).zip(records.iter().copied()));
    for (offset, word) in places {
        code += &format!("v_mov_b32 v1, {word}\nglobal_store_dword v0, v1, s[0:1] offset:{offset}\n");
    }
    let root = format!("amdhsa.printf: ['{format}']");
    let kernel = Plain { code: &code, keys: &hidden("printf"), root: &root, directives: "" };
    succeed(&kernel.build(), Arguments::new(), &sized(&[], &[1]))
}

#[test]
fn buffered_records_are_printed_after_the_kernel() {
    let text = u32::from_le_bytes(*b"ab\0\0");
    let opencl = buffered(r"1:3:4:4:4:%s\72 %.1f %v2hd\n", &[1, text, 1.5_f32.to_bits(), 0xffff_0007]);
    assert_eq!(opencl.stdout, b"ab: 1.5 7,-1\n");
    let hip = buffered("0:0:c00000001,%s, %d", &[28 << 2 | 2, 1, 0xc, text, 0, 9, 0, 12 << 2 | 1, text, 0]);
    assert_eq!((&hip.stdout[..], &hip.stderr[..]), (&b"ab, 9"[..], &b"ab"[..]));
    let damaged = buffered("1:0:x", &[1, 2]);
    assert_eq!(damaged.stdout, b"x");
    assert_contains(&damaged.warnings[0].message, "unfinished or damaged");
}

/// Compiles a file of `testdata/runner` to `k.co`, with the device library that Triton carries.
fn compile(sandbox: &Sandbox, name: &str, processor: &str, options: &str) {
    let triton = sandbox.ok("python3 -c 'import importlib.util as u; print(u.find_spec(\"triton\").origin)'");
    let library = triton.trim().replace("__init__.py", "backends/amd/lib/ockl.bc");
    let version = processor.trim_start_matches("gfx");
    let (major, rest) = version.split_at(version.len() - 2);
    let number = major.parse::<u32>().unwrap() * 1000
        + u32::from_str_radix(&rest[1..], 16).unwrap()
        + rest[..1].parse::<u32>().unwrap() * 100;
    let controls = format!(
        "@__oclc_ABI_version = hidden addrspace(4) constant i32 600\n\
         @__oclc_ISA_version = hidden addrspace(4) constant i32 {number}\n\
         @__oclc_wavefrontsize64 = hidden addrspace(4) constant i8 {}\n",
        u8::from(major.len() == 1)
    );
    sandbox.write("controls.ll", controls);
    let target = format!("-target amdgcn-amd-amdhsa -mcpu={processor} -nogpulib");
    let front = if name.ends_with(".hip") {
        format!("--cuda-device-only --offload-arch={processor} -nogpulib -nogpuinc")
    } else {
        target.clone()
    };
    sandbox.script(&format!(
        "clang-22 {front} {options} -O2 -S -emit-llvm '{}' -o k.ll\n\
         opt-22 -passes=amdgpu-printf-runtime-binding k.ll -o k.bc\n\
         llvm-link-22 --only-needed --internalize k.bc '{library}' controls.ll -o all.bc 2> warnings\n\
         clang-22 {target} -w -O2 -c all.bc -o k.o\ngcn-ld k.o -o k.co",
        testdata(&format!("runner/{name}"))
    ));
}

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}

#[test]
#[ignore = "needs LLVM and Triton"]
fn compiled_printf_gives_the_text_that_c_does() {
    let sandbox = Sandbox::new();
    let line = |id: u32| {
        let (half, negative) = (f64::from(id) * 0.5, -i64::from(id));
        format!("{id:03} of a format that needs more than one piece: {half:.2} {negative} words {id:#x}|\n")
            .replace("0x0|", "0|")
    };
    let expected: String = (0..300).map(line).collect();
    for processor in ["gfx803", "gfx942", "gfx1100", "gfx1201"] {
        for (name, options) in [("print.hip", ""), ("print.hip", "-mprintf-kind=buffered"), ("print.cl", "")] {
            compile(&sandbox, name, processor, options);
            let printed = sandbox.ok("gcn-run k.co --kernel greet --grid 3 --workgroup 100 0.5");
            assert_eq!(sorted_lines(&printed), sorted_lines(&expected), "{processor} {name} {options}");
        }
    }
}

#[test]
#[ignore = "needs LLVM and Triton"]
fn compiled_malloc_is_unsupported() {
    let sandbox = Sandbox::new();
    compile(&sandbox, "allocate.hip", "gfx942", "");
    for size in [16, 100_000] {
        let message = sandbox.fails(&format!("gcn-run k.co --workgroup 64 'zeros(u64,64)' {size}"));
        assert_contains(&message, "as `malloc` and `new` do");
    }
}
