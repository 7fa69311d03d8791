//! The instructions that move values between lanes, or swap registers.

use super::graph::{Operation, Slot, Value, ZERO};
use super::results::{Computed, write_to};
use super::site::{Located, Site};
use super::sources::Sources;
use crate::machine::operands::Place;
use crate::machine::wave::Row;
use gcn_isa::{Family, Generation, Name, Op};
use gcn_semantics::Word;

/// It makes the writes that are not to the destination's active lanes itself.
pub fn compute<'g>(site: &Site<'g>) -> Option<Computed<'g>> {
    match site.op.family() {
        Family::WriteLane => write_lane(site),
        Family::Swap => swap(site),
        Family::SwapLanes => swap_lanes(site),
        _ if site.op == Op::VPermlane64B32 && site.operands.lanes() == 32 => Some(Computed::Nothing),
        _ => permute(site).map(Computed::word),
    }
}

/// It ignores EXEC.
fn write_lane<'g>(site: &Site<'g>) -> Option<Computed<'g>> {
    if let Place::Rows(rows) = site.find(Name::Vdst)?.place {
        let is_chosen = site.graph.lane().equals(site.word(Name::Src1) & (site.operands.lanes() as u32 - 1));
        let word = is_chosen.select(site.word(Name::Src0), site.word(Name::Vdst));
        site.graph.write(Slot::Row(rows.first as u16), word, false);
    }
    Some(Computed::Nothing)
}

fn swap<'g>(site: &Site<'g>) -> Option<Computed<'g>> {
    let first = site.find(Name::Vdst)?;
    let second = site.find(Name::Src0)?;
    let bits = site.op.result_type()?.bits();
    if first.place == second.place && first.operand.portion != second.operand.portion {
        return Some(Computed::word(first.words[0] >> 16 | first.words[0] << 16));
    }
    let sources = Sources { site, element: None };
    write_to(site, second, Computed::of(bits, sources.get(Name::Vdst)));
    Some(Computed::of(bits, sources.get(Name::Src0)))
}

/// The odd rows or the high half of the first register change places with the even rows or the low half of the second.
fn swap_lanes<'g>(site: &Site<'g>) -> Option<Computed<'g>> {
    let first = site.find(Name::Vdst)?;
    let second = site.find(Name::Src0)?;
    let distance = if site.op == Op::VPermlane16SwapB32 { 16 } else { 32 };
    let is_upper = site.graph.lane() & distance;
    let opposite = |register: &Located<'g>| site.gather(register.words[0], site.graph.lane() ^ distance);
    if first.place == second.place {
        return Some(Computed::word(opposite(first)));
    }
    write_to(site, second, Computed::word(is_upper.select(second.words[0], opposite(first))));
    Some(Computed::word(is_upper.select(opposite(second), first.words[0])))
}

fn permute<'g>(site: &Site<'g>) -> Option<Value<'g>> {
    let lane = site.graph.lane();
    let [data, first, second] = [Name::Src0, Name::Src1, Name::Src2].map(|name| site.word(name));
    let from = |lanes| site.gather(data, lanes);
    // gfx1250's permutes work within groups of lanes, whose size is their last source.
    let in_group = lane & (second - 1);
    Some(match site.op {
        Op::DsSwizzleB32 => {
            let lanes = Row(std::array::from_fn(|lane| swizzle(site.modifier(Name::Offset), lane as u32)));
            from_active(site, site.word(Name::Addr), site.graph.table(lanes), ZERO)
        }
        Op::DsBpermuteB32 => from_active(site, site.word(Name::Data0), addressed_lane(site), ZERO),
        Op::DsBpermuteFiB32 => site.gather(site.word(Name::Data0), addressed_lane(site)),
        Op::DsPermuteB32 => site.graph.node(Operation::Scatter, &[site.word(Name::Data0), addressed_lane(site)])[0],
        Op::VPermlane16B32 | Op::VPermlanex16B32 => within_rows(site, (lane & 8).select(second, first) >> (lane << 2)),
        Op::VPermlane16VarB32 | Op::VPermlanex16VarB32 => within_rows(site, first),
        Op::VPermlane64B32 => from(lane ^ 32),
        Op::VPermlaneBcastB32 => from(lane - in_group + (first & (second - 1))),
        Op::VPermlaneUpB32 => from(in_group.is_below(first).select(lane, lane - first)),
        Op::VPermlaneDownB32 => from(first.is_below(second - in_group).select(lane + first, lane)),
        Op::VPermlaneXorB32 => from((lane ^ first).is_below(lane - in_group + second).select(lane ^ first, lane)),
        Op::VPermlaneIdxGenB32 => ((data & 63 & (first - 1)) + (lane & !(first - 1))) << 2,
        _ => return None,
    })
}

/// A lane whose source is not active gets `otherwise`.
fn from_active<'g>(site: &Site<'g>, data: Value<'g>, lanes: Value<'g>, otherwise: Value<'g>) -> Value<'g> {
    match otherwise.known() {
        Some(_) => site.gather(site.active().select(data, otherwise), lanes),
        None => site.gather(site.active(), lanes).select(site.gather(data, lanes), otherwise),
    }
}

/// On GFX10 and GFX11, each half of a wave of 64 permutes within itself.
fn addressed_lane<'g>(site: &Site<'g>) -> Value<'g> {
    let lane = (site.word(Name::Addr) + site.modifier(Name::Offset)) >> 2;
    let works_in_halves = (Generation::Gfx10..=Generation::Gfx11).contains(&site.operands.generation());
    if works_in_halves && site.operands.lanes() == 64 { lane & 31 | site.graph.lane() & 32 } else { lane }
}

/// Each lane reads the chosen one of its own row of 16, or of the row beside it. `op_sel` holds `fi` and `bound_ctrl`.
fn within_rows<'g>(site: &Site<'g>, choice: Value<'g>) -> Value<'g> {
    let crosses = matches!(site.op, Op::VPermlanex16B32 | Op::VPermlanex16VarB32);
    let lanes = (site.graph.lane() & !15 ^ u32::from(crosses) << 4) | choice & 15;
    let data = site.word(Name::Src0);
    match site.modifier(Name::OpSel) {
        0 => from_active(site, data, lanes, site.word(Name::Vdst)),
        2 => from_active(site, data, lanes, ZERO),
        _ => site.gather(data, lanes),
    }
}

/// The lane that `lane` reads, by the pattern in the offset of `ds_swizzle_b32`.
fn swizzle(pattern: u32, lane: u32) -> u32 {
    let [low, middle, high] = [0, 5, 10].map(|shift| pattern >> shift & 31);
    let source = match pattern {
        0xe000.. => lane.reverse_bits() >> 27 >> low.count_ones() | lane & low,
        0xc000.. => {
            let distance = if high & 1 == 0 { middle } else { 32 - middle };
            lane & low | (lane + distance) & !low
        }
        0x8000.. => lane & !3 | pattern >> (2 * (lane & 3)) & 3,
        _ => (lane & low | middle) ^ high,
    };
    lane & 32 | source & 31
}
