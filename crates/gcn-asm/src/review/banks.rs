//! Recovered source has `/*v261*/` after each operand that `s_set_vgpr_msb` redirects. After an edit, every line must
//! still reach the registers that it says.

use crate::draft::SourceMap;
use crate::problem::Problem;
use crate::reader::Reader;
use gcn_flow::{Places, Step};
use std::collections::BTreeSet;

/// The VGPRs that an operand can name by itself.
const BANK_SIZE: u16 = 256;

pub(super) fn check(map: SourceMap, code: &gcn_flow::Program, reader: &mut Reader) {
    let functions = code.functions();
    let mut bodies = gcn_flow::Reader::new(code, &functions);
    for function in &functions {
        let body = bodies.body(function);
        for step in body.covered_steps() {
            let anchor = map.anchors.at(&map.program.sections, body.address(step.index));
            let Some(anchor) = anchor.filter(|anchor| anchor.inserted.is_none()) else { continue };
            let place = anchor.record.place;
            let reached = reached_by(step);
            let stated = stated_in(reader.input.files().line_text(place.position));
            if reached != stated {
                let message = format!(
                    "of the VGPRs above v255 this reaches {}, but its comments say {}",
                    listed(&reached),
                    listed(&stated)
                );
                let hint = "put the right `s_set_vgpr_msb` around it; if it is meant, write each such register in a \
                    comment, as in `v5 /*v261*/`";
                reader.report_at(place, Problem::whole(message).with_hint(hint));
            }
        }
    }
}

/// The first VGPR of each operand that lies beyond the first bank.
fn reached_by(step: Step) -> BTreeSet<u16> {
    let vgprs = step.uses.iter().filter(|it| Places::VGPR.overlaps(it.places));
    vgprs.map(|it| it.places.start - Places::VGPR.start).filter(|&number| number >= BANK_SIZE).collect()
}

fn stated_in(line: &[u8]) -> BTreeSet<u16> {
    let number = |rest: &str| rest.trim_start_matches('[').split(|it: char| !it.is_ascii_digit()).next()?.parse().ok();
    String::from_utf8_lossy(line).split("/*v").skip(1).filter_map(number).collect()
}

fn listed(vgprs: &BTreeSet<u16>) -> String {
    if vgprs.is_empty() {
        return "none".to_owned();
    }
    vgprs.iter().map(|number| format!("v{number}")).collect::<Vec<_>>().join(", ")
}
