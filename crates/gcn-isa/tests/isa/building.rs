//! Instructions that are built from an operation and its operands.

use crate::{assemble, decode, every_form, target};
use gcn_isa::Argument::{self, Integer, Literal, Null, Off};
use gcn_isa::{Counter, Dialect, Instruction, Name, Op, OperandValue, Processor, Target, TargetId, Waits};

fn text(processor: &str, op: Op, operands: &[Argument]) -> String {
    match Instruction::build(target(processor), op, operands) {
        Ok(built) => {
            assert_eq!(assemble(target(processor), &built.to_string()), Ok(built.bytes().collect()));
            built.to_string()
        }
        Err(error) => error.to_string(),
    }
}

#[test]
fn the_encoder_picks_the_form_and_the_name() {
    let [v0, v1] = [0, 1].map(|number| Argument::vgprs(number, 1));
    let (s2, pair) = (Argument::scalars(2, 1), Argument::scalars(4, 2));
    assert_eq!(text("gfx900", Op::VAddU32, &[v0, s2, v1]), "v_add_u32_e32 v0, s2, v1");
    assert_eq!(text("gfx1100", Op::VAddU32, &[v0, v1, s2]), "v_add_nc_u32_e64 v0, v1, s2");
    assert_eq!(text("gfx900", Op::SMovB32, &[s2, Integer(65)]), "s_mov_b32 s2, 0x41");
    assert_eq!(text("gfx900", Op::SMovB32, &[s2, Literal(1)]), "s_mov_b32 s2, lit(0x1)");
    assert_eq!(text("gfx1030", Op::SMovB32, &[Null, Integer(0)]), "s_mov_b32 null, 0");
    assert_eq!(text("gfx1250", Op::SGetpcB64, &[pair]), "s_get_pc_i64 s[4:5]");
    assert_eq!(text("gfx900", Op::SEndpgm, &[]), "s_endpgm");
    assert_eq!(text("gfx1201", Op::SNop, &[Integer(100)]), "s_nop 100");
    let address = Argument::vgprs(2, 2);
    assert_eq!(text("gfx900", Op::GlobalLoadDword, &[v0, address, Off]), "global_load_dword v0, v[2:3], off");
}

#[test]
fn what_the_hardware_cannot_do_is_refused() {
    let [s0, s1] = [0, 1].map(|number| Argument::scalars(number, 1));
    assert_eq!(text("gfx900", Op::SDelayAlu, &[Integer(0)]), "gfx900 has no `s_delay_alu`");
    for (op, operands) in [
        (Op::VAddU32, &[Argument::vgprs(0, 1), s0, s1][..]),
        (Op::VMovB32, &[Argument::vgprs(256, 1), s0]),
        (Op::SAddU32, &[s0, Integer(100), Integer(200)]),
        (Op::SMovB64, &[Argument::scalars(1, 2), Integer(0)]),
        (Op::SMovB64, &[Argument::scalars(0, 2), Integer(-100)]),
        (Op::SMovB32, &[Null, s0]),
        (Op::SMovB32, &[s0]),
        (Op::SNop, &[Integer(0x1_0000)]),
    ] {
        assert!(text("gfx900", op, operands).ends_with("does not take the operands that are needed"), "{operands:?}");
    }
}

#[test]
fn modifiers_are_set_by_name() {
    let operands = [Argument::vgprs(0, 1), Argument::scalars(64, 2)];
    let build =
        |scope| Instruction::build_with(target("gfx1250"), Op::GlobalPrefetchB8, &operands, &[(Name::Scope, scope)]);
    assert_eq!(build(1).unwrap().to_string(), "global_prefetch_b8 v0, s[64:65] scope:SCOPE_SE");
    assert!(build(4).is_err());
    let load = decode("gfx1100", "lds_direct_load v0 wait_vdst:15");
    assert_eq!(load.with_field(Name::WaitVdst, 2).unwrap().to_string(), "lds_direct_load v0 wait_vdst:2");
    assert_eq!(load.with_field(Name::WaitVdst, 16), None);
}

#[test]
fn another_dialect_gives_that_releases_bytes() {
    let line = "v_cmp_eq_u32_e64 null, 0, 0";
    let newer = Target::in_dialect(target("gfx1100").id, Dialect::Llvm24);
    assert_ne!(assemble(newer, line), assemble(target("gfx1100"), line));
    assert_eq!(Ok(decode("gfx1100", line).in_dialect(Dialect::Llvm24).bytes().collect()), assemble(newer, line));
}

#[test]
fn whatever_is_built_from_decoded_operands_has_them_and_assembles_to_its_bytes() {
    let mut count = 0;
    for decoded in every_form().filter(|it| !it.is_dual()) {
        let values = |it: &Instruction| it.operands().filter(|it| !it.implicit).map(|it| it.value).collect::<Vec<_>>();
        let argument = |value: &OperandValue| match *value {
            OperandValue::Registers(registers) => Argument::Registers(registers),
            OperandValue::Immediate(value) => Integer(value),
            OperandValue::Literal(value) => Literal(value as i64),
            OperandValue::Other => Off,
        };
        let operands: Vec<_> = values(&decoded).iter().map(argument).collect();
        let Ok(built) = Instruction::build(decoded.target(), decoded.op(), &operands) else { continue };
        assert_eq!((built.op(), values(&built)), (decoded.op(), values(&decoded)));
        assert_eq!(assemble(built.target(), &built.to_string()), Ok(built.bytes().collect()), "{built}");
        count += 1;
    }
    assert!(count > 50_000, "only {count} were built");
}

#[test]
fn built_waits_wait_for_what_was_asked_or_are_refused() {
    let mut count = 0;
    for processor in Processor::all() {
        for (first, second) in Counter::all().flat_map(|first| Counter::all().map(move |second| (first, second))) {
            let mut asked = Waits::NONE;
            asked.require(first, 0);
            asked.require(second, if second.is_for_alu() { 0 } else { 3 });
            let Ok(built) = asked.instructions(Target::new(TargetId::new(processor))) else { continue };
            assert_eq!(built.iter().fold(Waits::NONE, |all, it| all.and(it.waits())), asked, "{processor}");
            count += 1;
        }
    }
    assert!(count > 3_000, "only {count} were built");
}

#[test]
fn waits_take_the_fewest_instructions() {
    let mut waits = Waits::NONE;
    for (counter, count) in [(Counter::Load, 17), (Counter::Lds, 1), (Counter::Store, 2)] {
        waits.require(counter, count);
    }
    let lines = |processor| {
        waits.instructions(target(processor)).map(|all| Vec::from_iter(all.iter().map(|it| it.to_string())))
    };
    assert_eq!(lines("gfx1030").unwrap(), ["s_waitcnt_vscnt null, 2", "s_waitcnt vmcnt(17) lgkmcnt(1)"]);
    assert_eq!(lines("gfx1201").unwrap(), ["s_wait_loadcnt_dscnt 0x1101", "s_wait_storecnt 2"]);
    assert_eq!(lines("gfx900").unwrap_err().to_string(), "gfx900 has no `s_waitcnt_vscnt`");
}
