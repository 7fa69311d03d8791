//! Sends an operation of the scalar or the vector ALU to its semantics, once for each element if it is packed.

use super::results::{Computed, write_flag, write_result};
use super::site::Site;
use super::sources::Sources;
use super::{conversions, dots, floats, integers, lanes};
use crate::machine::fault::{Fallible, Fault};
use gcn_isa::{DataType, Family, Flags, Name, Side, Unit};

pub fn translate(site: &Site) -> Fallible {
    let computed = match site.op.family() {
        _ if site.modifier(Name::Gds) != 0 => None,
        Family::WriteLane | Family::Swap | Family::SwapLanes | Family::PermuteLanes => lanes::compute(site),
        _ if matches!(site.operands.instruction.unit(), Unit::Salu | Unit::Valu) => compute(site),
        _ => None,
    };
    write_result(site, computed.ok_or_else(Fault::no_semantics)?);
    Ok(())
}

fn compute<'g>(site: &Site<'g>) -> Option<Computed<'g>> {
    let whole = Sources { site, element: None };
    let is_float = site.op.source_type().is_some_and(DataType::is_float);
    let arithmetic = |sources| if is_float { floats::compute(sources) } else { integers::compute(sources) };
    match site.op.family() {
        Family::Compare(_) | Family::Classify if is_float => {
            write_flag(site, floats::test(whole)?);
            Some(Computed::Nothing)
        }
        Family::Convert => conversions::compute(whole),
        Family::Dot(count) => dots::compute(whole, count),
        // Their elements are bytes, with no `op_sel`.
        Family::Average | Family::SumDifferences => arithmetic(whole),
        _ if site.op.has(Flags::PACKED) => {
            let [low, high] = [Side::Low, Side::High].map(|side| arithmetic(Sources { site, element: Some(side) }));
            Some(Computed::packed(low?, high?))
        }
        _ => arithmetic(whole),
    }
}
