//! The symbols with which a portable kernel tests its target.

use crate::support::{Sandbox, assert_contains, root};
use crate::{errors_of, object_of, text_of};
use gcn_isa::{Processor, Target, TargetId, WaveSize, vocabulary};
use gcn_toolchain::{AssembleOptions, assemble};

fn value_of(symbol: &str, options: &AssembleOptions) -> u32 {
    let built = assemble(format!(".long .gcn.{symbol}"), options).unwrap();
    let object = gcn_object::Object::parse(&built.bytes).unwrap();
    u32::from_le_bytes(object.section_named(".text").unwrap().bytes().try_into().unwrap())
}

/// Each processor in each of its wave sizes.
fn targets() -> Vec<(Target, AssembleOptions)> {
    let mut targets = Vec::new();
    for processor in Processor::all() {
        for wave_size in [WaveSize::Wave32, WaveSize::Wave64].into_iter().filter(|&size| processor.supports(size)) {
            let mut options = AssembleOptions::for_target(processor.name());
            options.features = format!("+wavefrontsize{}", wave_size.lanes());
            targets.push((Target { wave_size, ..Target::new(TargetId::new(processor)) }, options));
        }
    }
    targets
}

#[test]
fn each_says_what_assembles_on_every_processor() {
    let lines = [
        ("has_agprs", "v_accvgpr_write_b32 a255, v1"),
        ("has_global", "global_store_dword v[2:3], v1, off"),
        ("has_scratch", "scratch_store_dword v1, v2, off"),
        ("has_buffer_load_lds", "buffer_load_ubyte v1, s[4:7], s1 offen lds"),
        ("has_global_load_lds", "global_load_lds_ubyte v1, s[2:3]"),
        ("has_async_load_lds", "global_load_async_to_lds_b128 v1, v2, s[2:3]"),
        ("has_dpp", "v_add_f32 v1, v2, v3 quad_perm:[1,0,3,2]"),
        ("has_dual", "v_dual_add_f32 v0, v1, v2 :: v_dual_mul_f32 v3, v4, v5"),
        ("has_packed_f16", "v_pk_fma_f16 v1, v2, v3, v4"),
        ("has_packed_f32", "v_pk_mul_f32 v[2:3], v[4:5], v[6:7]"),
        ("has_scalar_floats", "s_mul_f32 s1, s2, s3"),
        ("has_fp8", "v_cvt_pk_bf8_f32 v1, v2, v3"),
        ("has_split_barriers", "s_barrier_wait -1"),
        ("has_split_waits", "s_wait_dscnt 1"),
    ];
    let mut faults = Vec::new();
    for (target, options) in targets() {
        let mnemonics: Vec<_> = vocabulary::mnemonics(target).map(|word| word.text).collect();
        let has_any = |start| u32::from(mnemonics.iter().any(|mnemonic| mnemonic.starts_with(start)));
        let mut expected = lines.map(|(symbol, line)| (symbol, u32::from(assemble(line, &options).is_ok()))).to_vec();
        expected.push(("has_mfma", has_any("v_mfma_")));
        expected.push(("has_wmma", has_any("v_wmma_")));
        expected.push(("has_fp8_fnuz", u32::from(["gfx940", "gfx941", "gfx942"].contains(&target.processor().name()))));
        expected.push(("wavefront_size", target.wave_size.lanes()));
        expected.retain(|&(symbol, value)| value_of(symbol, &options) != value);
        faults.extend(expected.iter().map(|wrong| format!("{} {:?}: {wrong:?}", target.id, target.wave_size)));

        let block =
            |body| assemble(format!(".gcn_kernel k, waits=manual\n{body}\ns_endpgm\n.end_gcn_kernel"), &options);
        assert!(block(".lds all, .gcn.lds_bytes").is_ok(), "{}", target.id);
        assert!(block(".lds all, .gcn.lds_bytes + 1").is_err(), "{}", target.id);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
#[ignore = "needs LLVM"]
fn the_ids_are_packed_where_clang_unpacks_them() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global int *out) { *out = __builtin_amdgcn_workitem_id_y(); }");
    for processor in Processor::all().filter(|&it| gcn_isa::Dialect::usual(it) == gcn_isa::Dialect::Llvm22) {
        let text =
            sandbox.ok(&format!("clang-22 --target=amdgcn-amd-amdhsa -mcpu={processor} -nogpulib -O1 -S k.cl -o -"));
        let value = value_of("has_packed_workitem_ids", &AssembleOptions::for_target(processor.name()));
        assert_eq!(value == 1, text.contains("v0, 10, 10"), "{processor}");
    }
}

#[test]
fn the_wave_size_is_that_of_its_line() {
    let source = "A = .gcn.wavefront_size\n.gcn_kernel k, wavefront_size=64\nB = .gcn.wavefront_size\nC = .gcn.has_dual\n\
                  s_endpgm\n.end_gcn_kernel\n.data\n.byte A, B, C, .gcn.wavefront_size, .gcn.has_dual\n\
                  .gcn_wavefront_size 64\n.byte .gcn.wavefront_size";
    let file = object_of("--mcpu=gfx1100", source);
    let object = gcn_object::Object::parse(&file).unwrap();
    assert_eq!(object.section_named(".data").unwrap().bytes(), [32, 64, 0, 32, 1, 64]);
}

#[test]
fn a_misspelled_or_assigned_one_is_an_error() {
    for (source, expected) in [
        ("s_mov_b32 s0, .gcn.wavefront_sise", "did you mean `.gcn.wavefront_size`?"),
        (".long .gcn.has_mfam", "did you mean `.gcn.has_mfma`?"),
        (".if .gcn.mfma\n.endif", "did you mean `.gcn.has_mfma`?"),
        (".ifdef .gcn.asembler\n.endif", "did you mean `.gcn.assembler`?"),
        (".quad .gcn.nothing", ".gcn.lds_bytes, .gcn.has_agprs"),
        (".gcn.wavefront_size = 32", "cannot be assigned"),
    ] {
        assert_contains(&errors_of("--mcpu=gfx942", source), expected);
    }
    assert_contains(&errors_of("--mcpu=gfx942 --defsym .gcn.has_mfma=0", ""), "cannot be assigned");
    assert_contains(&errors_of("", ".if .gcn.has_mfma\n.endif"), "--mcpu");
    assert_eq!(text_of("--mcpu=gfx942", ".ifndef .gcn.of_a_later_release\n.byte 1\n.endif"), [1]);
}

#[test]
fn the_manual_describes_each_as_the_editor_does() {
    let page = std::fs::read_to_string(root().join("docs/language.md")).unwrap();
    for name in gcn_asm::vocabulary::predefined_symbols() {
        if let Some(description) = gcn_asm::vocabulary::describe_symbol(name) {
            assert_contains(&page, &format!("| `{name}` | {description} |"));
        }
    }
}
