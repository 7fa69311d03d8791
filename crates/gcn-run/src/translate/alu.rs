//! Sends an operation of the scalar or the vector ALU to its semantics, once for each element if it is packed.

use super::results::{Computed, write_flag, write_result};
use super::site::Site;
use super::sources::Sources;
use super::{conversions, dots, floats, integers, lanes};
use gcn_isa::{DataType, Family, Flags, Name, Side, Unit};

/// `None` if it has no semantics here.
pub fn translate(site: &Site) -> Option<()> {
    if site.modifier(Name::Gds) != 0 {
        return None;
    }
    if lanes::translate(site).is_some() {
        return Some(());
    }
    if !matches!(site.operands.instruction.unit(), Unit::Salu | Unit::Valu) {
        return None;
    }
    let whole = Sources { site, element: None };
    let is_float = site.op.source_type().is_some_and(DataType::is_float);
    let element = |sources| if is_float { floats::compute(sources).map(Some) } else { integers::compute(sources) };
    let computed = match site.op.family() {
        Family::Compare(_) | Family::Classify if is_float => {
            return floats::test(whole).map(|flag| write_flag(site, flag));
        }
        Family::Convert => Some(conversions::compute(whole)?),
        Family::Dot(count) => Some(dots::compute(whole, count)?),
        Family::Average | Family::SumDifferences => element(whole)?,
        _ if site.op.has(Flags::PACKED) => {
            let [low, high] = [Side::Low, Side::High].map(|side| element(Sources { site, element: Some(side) }));
            Some(Computed::packed(low??, high??))
        }
        _ => element(whole)?,
    };
    if let Some(computed) = computed {
        write_result(site, computed);
    }
    Some(())
}
