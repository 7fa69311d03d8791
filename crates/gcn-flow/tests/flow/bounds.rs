//! Insertion leaves out waits on the strength of what the analysis knows of values, so that must never be wrong.
//! Seeded programs of every integer operation run on numbers here, beside it.

use crate::with_body;
use fastrand::Rng;
use gcn_flow::{Knowledge, Origin, PlaceSet, Places, Step, Value, visit_values};
use gcn_isa::{Access, Argument, Decoder, Family, Flags, Instruction, Name, OperandValue, RegisterFile, Side, Target};
use gcn_semantics::{LaneQuery, Operator, Transform, Word, has_semantics};
use std::collections::HashMap;

/// The lanes that are looked at.
const LANES: [u32; 3] = [0, 7, 31];
/// Of each file. Few, so that results are used again.
const REGISTERS: u16 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Lanes([u32; LANES.len()]);

impl Lanes {
    fn each(number: impl FnMut(usize) -> u32) -> Lanes {
        Lanes(std::array::from_fn(number))
    }
}

impl Word for Lanes {
    fn constant(bits: u32) -> Lanes {
        Lanes::each(|_| bits)
    }

    fn apply(self, operator: Operator, other: Lanes) -> Lanes {
        Lanes::each(|lane| self.0[lane].apply(operator, other.0[lane]))
    }

    fn transform(self, transform: Transform) -> Lanes {
        Lanes::each(|lane| self.0[lane].transform(transform))
    }

    fn select(self, if_set: Lanes, if_zero: Lanes) -> Lanes {
        Lanes::each(|lane| self.0[lane].select(if_set.0[lane], if_zero.0[lane]))
    }
}

struct Registers(HashMap<u16, Lanes>);

impl Knowledge for Registers {
    type Word = Lanes;
    const UNKNOWN: Lanes = Lanes([0; _]);

    fn get(&self, place: u16) -> Lanes {
        self.0.get(&place).copied().unwrap_or(Self::UNKNOWN)
    }

    fn ask(&self, query: LaneQuery<Lanes>) -> Lanes {
        Lanes::each(|lane| match query {
            LaneQuery::OwnBit(mask) => mask.low.0[lane] >> LANES[lane] & 1,
            LaneQuery::CountBelow { mask, side: Side::Low } => (mask.0[lane] & !(u32::MAX << LANES[lane])).count_ones(),
            LaneQuery::CountBelow { side: Side::High, .. } => 0,
            LaneQuery::Read { value, lane } => value.0[lane.map_or(0, |it| it.0[0] as usize % LANES.len())],
        })
    }
}

impl Registers {
    fn run(&mut self, step: Step, random: &mut Rng) {
        let results = step.evaluate(self);
        for place in step.uses.iter().filter(|it| it.writes).flat_map(|it| it.places.iter()) {
            // Lane masks, and the SCC that is not stated.
            let any = Lanes::constant(if place == Places::SCC.start { random.u32(..2) } else { random.u32(..) });
            self.0.insert(place, results.get(place).unwrap_or(any));
        }
    }
}

fn number(random: &mut Rng) -> u32 {
    match random.u8(..6) {
        0 => random.u32(..34),
        1 => 1 << random.u32(..32),
        2 => u32::MAX >> random.u32(..32),
        3 => random.u32(..64).wrapping_neg(),
        4 => random.u32(..256) << random.u32(..25),
        _ => random.u32(..) >> random.u32(..32),
    }
}

/// Some bounds, and numbers within them.
fn input(place: u16, random: &mut Rng) -> (Value, Lanes) {
    let zeros = [0, 0, 2, 4, 9][random.usize(..5)];
    let [a, b] = [number(random), number(random)].map(|bound| bound >> zeros << zeros);
    let low = if random.bool() { 0 } else { a.min(b) };
    let high = a.max(b);
    let mut within = || [low, high, random.u32(low..=high) >> zeros << zeros][random.usize(..3)];
    let lanes = if place < Places::VECTOR.start { Lanes::constant(within()) } else { Lanes::each(|_| within()) };
    (Value { low, high, zeros, ..Value::from(Origin::Entry(place)) }, lanes)
}

/// One instruction for each operation that has semantics and leaves EXEC alone.
fn models(target: Target) -> Vec<Instruction> {
    let mut models = Vec::new();
    for template in gcn_isa::templates(target.processor()) {
        let Ok(model) = Decoder::new(target).decode(&[template.bits.to_le_bytes(), [0; 16]].concat()) else { continue };
        let op = model.op();
        let writes_exec = op.has(Flags::TO_EXEC) || matches!(op.family(), Family::SaveExec(_) | Family::WriteExec(_));
        // There are so many comparisons that they would crowd out the rest.
        let is_vector_comparison = matches!(op.family(), Family::Compare(_)) && model.operand(Name::Exec).is_some();
        if has_semantics(&model) && !model.is_dual() && !writes_exec && !is_vector_comparison {
            models.push(model);
        }
    }
    models.dedup_by_key(|model| model.op());
    models
}

/// The operation of `model` on other operands, if some form takes them.
fn vary(model: &Instruction, random: &mut Rng) -> Option<Instruction> {
    let mut operands = Vec::new();
    for operand in model.operands().filter(|it| !it.implicit) {
        let is_source = operand.access == Access::Read && operand.name != Name::Carry;
        operands.push(match operand.value {
            OperandValue::Registers(mut registers) if !is_source || random.u8(..3) != 0 => {
                registers.first = random.u16(..REGISTERS) & !(u16::from(registers.count) - 1);
                if is_source && model.operand(Name::Exec).is_some() && random.u8(..4) != 0 {
                    registers.file = RegisterFile::Vector;
                }
                Argument::Registers(registers)
            }
            _ => Argument::Integer((number(random) as i32).into()),
        });
    }
    let table = model.field(Name::Bitop3).map(|_| (Name::Bitop3, random.u64(..256)));
    Instruction::build_with(model.target(), model.op(), &operands, table.as_slice()).ok()
}

fn dual(random: &mut Rng) -> String {
    let second = ["add_nc_u32", "lshlrev_b32", "sub_nc_u32", "lshrrev_b32", "max_i32"][random.usize(..5)];
    let (even, odd) = (2 * random.u16(..3), 2 * random.u16(..3) + 1);
    format!("v_dual_mov_b32 v{even}, v{odd} :: v_dual_{second} v{odd}, {}, v{even}", random.u32(..20))
}

/// Returns how many values had bounds that say something.
fn try_program(processor: &str, source: &str, random: &mut Rng) -> usize {
    let files = [Places::new(0, REGISTERS), Places::new(Places::VGPR.start, REGISTERS)];
    let places: Vec<_> = files.iter().flat_map(|file| file.iter()).collect();
    let inputs: HashMap<_, _> = places.iter().map(|&place| (place, input(place, random))).collect();
    let at_entry = |place| inputs.get(&place).map_or(Value::from(Origin::Entry(place)), |input| input.0);
    let mut registers = Registers(inputs.iter().map(|(&place, input)| (place, input.1)).collect());
    let mut origins = HashMap::from([(Origin::Constant, Lanes::constant(0))]);
    let mut bounded = 0;
    with_body(processor, source, |body| {
        let asked = PlaceSet::from_iter(files.into_iter().chain([Places::SCC]));
        visit_values(body, asked, at_entry, |step, known| {
            for &place in &places {
                let (value, lanes) = (known.get(place), registers.get(place));
                let context = || format!("{source}\nstep {}, place {place}: {value:x?} has {lanes:x?}", step.index);
                let fits =
                    |number: &u32| (value.low..=value.high).contains(number) && number.trailing_zeros() >= value.zeros;
                assert!(lanes.0.iter().all(fits), "{}", context());
                if value.origin != Origin::Unnamed {
                    let origin = lanes.apply(Operator::Subtract, Lanes::constant(value.offset));
                    assert_eq!(*origins.entry(value.origin).or_insert(origin), origin, "{}", context());
                }
                bounded += usize::from(matches!(value.origin, Origin::Derived(_)) && value.high != u32::MAX);
            }
            registers.run(step, random);
        });
    });
    bounded
}

#[test]
fn numbers_within_the_bounds_give_results_within_the_bounds() {
    let mut random = Rng::with_seed(1);
    let mut bounded = 0;
    for processor in ["gfx700", "gfx950", "gfx1250"] {
        let models = models(Target::new(processor.parse().unwrap()));
        for _ in 0..4000 {
            let mut lines = Vec::new();
            while lines.len() < 10 {
                let model = &models[random.usize(..models.len())];
                lines.extend(vary(model, &mut random).map(|instruction| instruction.to_string()));
            }
            if processor == "gfx1250" {
                lines.insert(random.usize(..lines.len()), dual(&mut random));
            }
            bounded += try_program(processor, &format!("{} / s_endpgm", lines.join(" / ")), &mut random);
        }
    }
    assert!(bounded > 50_000, "only {bounded} values had bounds");
}

#[test]
fn both_halves_of_a_dual_instruction_read_before_either_writes() {
    let source = "v_mov_b32 v0, 3 / v_dual_mov_b32 v0, 64 :: v_dual_lshlrev_b32 v1, 2, v0 / s_endpgm";
    let registers = Places::new(Places::VGPR.start, 2);
    let mut last = Vec::new();
    with_body("gfx1100", source, |body| {
        visit_values(
            body,
            PlaceSet::from_iter([registers]),
            |_| Value::UNKNOWN,
            |_, known| {
                last = registers.iter().map(|place| known.get(place).as_constant()).collect();
            },
        );
    });
    assert_eq!(last, [Some(64), Some(12)]);
}
