//! What depends on the release of LLVM, and on the assembler's expressions.

use crate::{assemble, hex, list};
use gcn_isa::{Decoder, Dialect, Encoder, Expressions, Extent, Number, Problem, Target, Undecodable};

fn target(processor: &str, dialect: Dialect) -> Target {
    Target::in_dialect(processor.parse().unwrap(), dialect)
}

#[test]
fn unused_sources_show_the_release() {
    let line = "v_mul_lo_u32 v2, v26, s8";
    for (dialect, digits) in [(Dialect::Llvm22, "02002cd71a110000"), (Dialect::Llvm24, "02002cd71a110002")] {
        let code = assemble(target("gfx1100", dialect), line).unwrap();
        assert_eq!(hex(&code), digits);
        assert_eq!(list(target("gfx1100", dialect), &code).unwrap().0, line);
        let decoded = Decoder::new(target("gfx1100", Dialect::Llvm22)).decode(&code).unwrap();
        assert_eq!(decoded.convention(), Some(dialect));
    }
    for (processor, line) in [("gfx1100", "v_fma_f32 v0, v1, v2, v3"), ("gfx942", line)] {
        let target = target(processor, Dialect::Llvm24);
        assert_eq!(Decoder::new(target).decode(&assemble(target, line).unwrap()).unwrap().convention(), None);
    }
}

#[test]
fn what_llvm_24_dropped_stays_in_older_dialects() {
    for line in ["v_cubeid_f32 v1, v2, v3, v4", "v_mov_b32 v0, src_pops_exiting_wave_id"] {
        assert!(assemble(target("gfx942", Dialect::Llvm22), line).is_ok());
        assert!(assemble(target("gfx942", Dialect::Llvm24), line).unwrap_err().starts_with("LLVM 24 no longer has"));
    }
}

#[test]
fn an_invalid_instruction_keeps_its_literal() {
    let code = [0x7e0a_02fe_u32, 0x0102_0304, 0x0506_0708, 0xbf80_0000].map(u32::to_le_bytes);
    let decoder = Decoder::new(target("gfx1250", Dialect::Llvm22));
    assert_eq!(decoder.decode(code.as_flattened()).err(), Some(Undecodable { size: 12 }));
    assert_eq!(decoder.decode(code[..2].as_flattened()).err(), Some(Undecodable { size: 8 }));
}

/// Gives every expression up to a comma one value.
struct Always(f64);

impl Expressions for Always {
    fn evaluate(&mut self, line: &[u8], start: usize, _: Extent) -> Result<(Number, usize), Problem> {
        Ok((Number::Real(self.0), (start..line.len()).find(|&at| line[at] == b',').unwrap_or(line.len())))
    }
}

#[test]
fn a_real_expression_is_a_float() {
    let encoder = Encoder::new(target("gfx942", Dialect::Llvm22));
    let encode = |line: &str, value| {
        let encoded = encoder.encode(line.as_bytes(), &mut Always(value));
        encoded.map_or_else(|problem| problem.into_details().message, |encoded| hex(encoded.bytes()))
    };
    assert_eq!(encode("v_mul_f32 v0, 1.0/256.0, v1", 1.0 / 256.0), "ff02000a0000803b");
    assert_eq!(encode("v_mul_f64 v[0:1], (-1.0), v[2:3]", -1.0), "000081d2f3040200");
    assert_eq!(encode("s_movk_i32 s0, S", 2.0), "expected an integer, not a float");
}
